"""How a product is set out: what goes above the bar, below it, and after it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field

import sympy as sp

from symprior.core.arrays import OverIndex
from symprior.core.context import Context
from symprior.core.display import Expectation, Held, Label
from symprior.core.matrices import Inner, MatrixSum, as_entry, numbers_of_matrices
from symprior.rendering.ordering import factor_key, is_negative

Power = tuple[sp.Expr, sp.Expr]
_WIDE = (Expectation, sp.Integral, sp.Sum, sp.Product, OverIndex)


@dataclass
class Arrangement:
    """± before × above/below × after. For a density, the fraction is the constant and `after` is the kernel."""

    negative: bool = False
    before: list[Power] = field(default_factory=list)
    above: list[Power] = field(default_factory=list)
    below: list[Power] = field(default_factory=list)
    after: list[Power] = field(default_factory=list)


def set_out(
    expr: sp.Expr, focus: Collection[sp.Basic], squares: Collection[sp.Basic], context: Context
) -> Arrangement:
    """`focus` holds the variables of the line, whose powers belong to the kernel."""
    number, powers = _powers(expr)
    found = Arrangement(bool(number.is_negative))
    if (
        sum(not b.free_symbols.isdisjoint(focus) and not e.is_Integer and b is not sp.E for b, e in powers)
        > 1
    ):
        powers = [
            (b, Held(e) if e == sp.S.Half and b in focus else e) for b, e in powers
        ]  # θ^(1/2) (1 - θ)^(5/2)
    number = _gather_roots(abs(number), powers, focus, squares)
    _gather_constants(powers)
    moves = lambda e: not e.free_symbols.isdisjoint(focus)  # noqa: E731
    is_ratio = any(b.is_Add and moves(b) and e.is_Integer and e < 0 for b, e in powers)
    counts = {bool(e.is_negative) for b, e in powers if _is_a_count(b, e, focus)}
    is_ratio |= counts == {True}  # with one above too, they make a coefficient: n!/(y₁! y₂!)
    is_ratio |= any(b.is_Add and b.has(sp.exp) and is_negative(e) for b, e in powers)
    has_roots = any(moves(b) and e.is_Rational and e < 0 and e.q > 1 and b not in squares for b, e in powers)
    for base, exponent in sorted(powers, key=lambda power: factor_key(power[0], power[1], context)):
        is_kernel = (
            (moves(base) or moves(exponent)) and not exponent.is_Integer and not isinstance(base, Held)
        )
        is_kernel |= bool(focus) and not exponent.is_number and _is_a_fraction(base)
        is_kernel |= has_roots and moves(base) and not isinstance(base, sp.Function)
        is_kernel &= not (exponent == sp.S.Half or (base in squares and exponent == -sp.S.Half))
        downward = all(map(is_negative, sp.Add.make_args(exponent))) and (base is not sp.E or exponent == -1)
        if (_is_wide(base) and exponent == 1) or (
            (is_kernel or (base is sp.E and not exponent.is_number)) and not is_ratio
        ):
            found.after.append((base, exponent))
        elif downward:
            found.below.append((base, -exponent))
        else:
            found.above.append((base, exponent))
    top, bottom = number.as_numer_denom()
    found.above[:0], found.below[:0] = ([] if part == 1 else [(part, sp.S.One)] for part in (top, bottom))
    _keep_kernel_together(found, focus, context)
    if found.above and not any(isinstance(base, sp.binomial) for base, _ in found.below):
        found.before = [power for power in found.above if isinstance(power[0], sp.binomial)]
        found.above = [power for power in found.above if power not in found.before]
    return found


def _is_a_count(base: sp.Expr, exponent: sp.Expr, focus: Collection[sp.Basic]) -> bool:
    is_moving_gamma = isinstance(base, sp.gamma) and not base.free_symbols.isdisjoint(focus)
    return isinstance(base, sp.factorial) or (is_moving_gamma and bool(exponent.is_positive))


def _is_a_fraction(base: sp.Expr) -> bool:
    inner = base.args[0] if isinstance(base, Held) else base
    return not inner.is_Add and inner.as_numer_denom()[1] != 1


def _is_wide(base: sp.Expr) -> bool:
    """An integral, a sum or an expectation follows a fraction, and does not sit on top of it."""
    if isinstance(base, Inner) and as_entry(base) is None and base.has(MatrixSum):
        return True  # so does a quadratic form
    is_a_long_sum = base.is_Add and any(map(_is_wide, numbers_of_matrices(base)))
    return (
        isinstance(base, sp.Piecewise)
        or is_a_long_sum
        or (base.has(*_WIDE) and not isinstance(base, sp.Function | Label))
    )


def _keep_kernel_together(found: Arrangement, focus: Collection[sp.Basic], context: Context) -> None:
    in_kernel = [p for p in found.after if not _is_wide(p[0])]
    late = [
        p
        for p in found.above
        if (in_kernel and not p[0].free_symbols.isdisjoint(focus) and (p[0].is_Symbol or p[0].is_Add))
    ]
    if found.below:  # (1/2) log x, and not a logarithm squeezed into the numerator
        late += [
            p
            for p in found.above
            if isinstance(p[0], sp.log) and p not in late and all(b.is_Number for b, _ in found.below)
        ]
    if not found.below:
        late = list(found.above)
    found.above = [p for p in found.above if p not in late]

    def is_constant(power: Power) -> bool:
        return bool(in_kernel) and sp.Tuple(*power).free_symbols.isdisjoint(focus) and power[0] is not sp.E

    found.after = sorted(
        late + found.after,
        key=lambda power: (not is_constant(power), factor_key(power[0], power[1], context)),
    )


def _powers(expr: sp.Expr) -> tuple[sp.Expr, list[Power]]:
    number, exponent = sp.S.One, sp.S.Zero
    powers: list[Power] = []
    for factor in sp.Mul.make_args(expr):
        if factor.is_Number:
            number *= factor
        elif isinstance(factor, sp.exp):
            exponent += factor.args[0]
        elif factor.is_Add and factor.is_number and factor.is_negative:
            number, powers = -number, [*powers, (-factor, sp.S.One)]
        elif factor.is_Mul:  # left unevaluated
            inner_number, inner = _powers(factor)
            number, powers = number * inner_number, powers + inner
        else:
            powers.append(factor.args if factor.is_Pow else (factor, sp.S.One))
    return number, powers if exponent == 0 else [*powers, (sp.E, exponent)]


def _gather_roots(
    number: sp.Expr, powers: list[Power], focus: Collection[sp.Basic], squares: Collection[sp.Basic]
) -> sp.Expr:
    """√2/(2√π√v) is 1/√(2πv). Returns what is left of the number."""
    halves = [(b, e) for b, e in powers if abs(e) == sp.S.Half and b is not sp.E]
    has_surd = any(b.is_number for b, _ in halves)
    chosen = [
        (b, e)
        for b, e in halves
        if (has_surd and not b.is_Add)
        or (b.free_symbols.isdisjoint(focus) and b not in squares)
        or (e > 0 and b not in squares)
    ]
    if not number.is_Rational or not chosen:
        return number
    sides: dict[bool, list[sp.Expr]] = {True: [], False: []}
    for base, exponent in chosen:
        powers.remove((base, exponent))
        if base.is_Integer and exponent > 0:
            shared = sp.gcd(base, number.q)
            number, base = number * shared, base / shared
            if shared != 1:
                sides[False].append(shared)
        if base != 1:
            sides[bool(exponent > 0)].append(base)
    top, bottom = (
        sp.Mul(*side, evaluate=False) if len(side) > 1 and any(f.is_Add for f in side) else sp.Mul(*side)
        for side in sides.values()
    )
    if top != 1 and bottom != 1:
        powers.append(
            (Held(sp.Mul(top, sp.Pow(bottom, -1), evaluate=not (top.is_Number and bottom.is_Add))), sp.S.Half)
        )
    else:
        powers.append((Held(top), sp.S.Half) if bottom == 1 else (Held(bottom), -sp.S.Half))
    return number


def _gather_constants(powers: list[Power]) -> None:
    """2^(-n/2) π^(-n/2) v^(-n/2) is (2πv)^(-n/2)."""
    for exponent in [e for b, e in powers if b is sp.pi and not e.is_number]:
        alike = [(b, e) for b, e in powers if e == exponent and b.is_Atom and b is not sp.E]
        for power in alike:
            powers.remove(power)
        powers.append((sp.Mul(*(b for b, _ in alike)), exponent))
