"""The signs that a formula can take on a scope. The answer may be too wide, and never too narrow."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import mpmath
import numpy as np
import sympy as sp

from symprior.algebra import polynomials
from symprior.algebra.derivatives import derivative
from symprior.algebra.halfline import HalfLineMap
from symprior.algebra.polynomials import Ring
from symprior.algebra.positivity import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    ZERO,
    Signs,
    plus,
    raised,
    times,
)  # fmt: skip
from symprior.base.clock import tick
from symprior.base.data_product import NUMERICAL, DataProduct
from symprior.base.domains import Span
from symprior.base.errors import UndecidedError
from symprior.base.integrals import integrand_and_ranges
from symprior.base.numeric.floats import Floats, is_vectorised
from symprior.base.numeric.points import sample
from symprior.base.numeric.precise import precise
from symprior.base.scope import Scope, remembered
from symprior.base.sizes import is_unwieldy

UNDEFINED = (sp.nan, sp.zoo, sp.AccumBounds)
_FEW_SYMBOLS = 6
_ODD_AND_INCREASING = (sp.sinh, sp.tanh, sp.asinh, sp.atanh, sp.atan, sp.asin, sp.erf, sp.erfinv, sp.sign)
_INCREASING = (sp.exp, sp.log, *_ODD_AND_INCREASING[:-1])
_POSITIVE_ON_POSITIVES = (sp.gamma, sp.beta, sp.lowergamma)
_CONTINUOUS = (
    sp.Add, sp.Mul, sp.exp, sp.sin, sp.cos, sp.sinh, sp.cosh, sp.tanh, sp.sech, sp.asinh, sp.acosh, sp.atan,
    sp.asin, sp.acos, sp.erf, sp.erfc, sp.Abs, sp.Max, sp.Min,
)  # fmt: skip
_CONTINUOUS_IF_NOT_ZERO: dict[type, Callable[..., sp.Expr]] = {
    **dict.fromkeys((sp.log, sp.sign, sp.acot, sp.coth, sp.csch), lambda u: u),
    **dict.fromkeys((sp.tan, sp.sec), sp.cos),
    **dict.fromkeys((sp.cot, sp.csc), sp.sin),
    **dict.fromkeys((sp.atanh, sp.erfinv), lambda u: 1 - u**2),
    sp.erfcinv: lambda u: u * (2 - u),
    sp.atan2: lambda y, x: y,
}
_CONTINUOUS_IF_POSITIVE: dict[type, Callable[..., tuple[sp.Expr, ...]]] = {
    **dict.fromkeys((sp.gamma, sp.loggamma, sp.beta, sp.lowergamma), lambda *args: args),
    **dict.fromkeys((sp.polygamma, sp.besseli, sp.besselk, sp.uppergamma, sp.expint), lambda _, u: (u,)),
    **dict.fromkeys((sp.factorial, sp.binomial), lambda n, *_: (n + 1,)),
    sp.zeta: lambda s, *shift: (s - 1, *shift),
}
_RANGES = {
    sp.sin: (-1, 1, True), sp.cos: (-1, 1, True), sp.sign: (-1, 1, True), sp.erf: (-1, 1, False),
    sp.tanh: (-1, 1, False), sp.erfc: (0, 2, False), sp.cosh: (1, sp.oo, True), sp.acos: (0, sp.pi, True),
    sp.atan: (-sp.pi / 2, sp.pi / 2, False), sp.asin: (-sp.pi / 2, sp.pi / 2, True),
    sp.atan2: (-sp.pi, sp.pi, False),  # π itself is taken on a set of measure 0
}  # fmt: skip


class NeedSign(UndecidedError):
    """The next move depends on the sign of `expr`. A caller may split into cases and try again."""

    def __init__(self, expr: sp.Expr) -> None:
        super().__init__(expr)
        self.expr = expr

    def __str__(self) -> str:
        factors = (factor.as_base_exp()[0] for factor in sp.Mul.make_args(self.expr) if not factor.is_number)
        doubtful = sp.Mul(*(factor for factor in factors if not factor.is_positive))
        subject = self.expr if doubtful == 1 else doubtful
        return f"The sign of {subject} could not be decided. Declaring where its symbols lie would settle it."


def is_positive(expr: sp.Expr, scope: Scope) -> bool:
    return sign(expr, scope) == POSITIVE


def is_nonnegative(expr: sp.Expr, scope: Scope) -> bool:
    return sign(expr, scope) <= NONNEGATIVE


def direction(expr: sp.Expr, scope: Scope) -> int:
    """+1 if `expr` is never negative, -1 if never positive, 0 if it is zero; otherwise NeedSign."""
    signs = sign(expr, scope) - ZERO
    if len(signs) > 1:
        raise NeedSign(expr)
    return next(iter(signs), 0)


def compare(a: sp.Expr, b: sp.Expr, scope: Scope) -> int:
    """`direction(a - b)`, for ends that may be infinite."""
    if a == b:
        return 0
    if a == sp.oo or b == -sp.oo:
        return 1
    return -1 if a == -sp.oo or b == sp.oo else direction(a - b, scope)


def is_continuous(expr: Any, x: sp.Symbol, scope: Scope, effort: int = 3) -> bool:
    """Whether no part is able to jump or blow up as x moves. A smooth slope hides a jump in arctan(1/x)."""
    if expr.is_Atom or not expr.has_free(x):
        return True
    if isinstance(expr, DataProduct):
        return is_continuous(expr.term, x, expr.inside(scope), effort)
    kind, signs = type(expr), lambda part: _sign(part, scope, effort)
    if expr.is_Pow:
        is_safe = signs(expr.exp) == POSITIVE or 0 not in signs(expr.base)
        is_safe = is_safe or (signs(expr.exp) <= NONNEGATIVE and not expr.exp.has_free(x))
    elif kind in _CONTINUOUS_IF_NOT_ZERO:
        is_safe = 0 not in signs(_CONTINUOUS_IF_NOT_ZERO[kind](*expr.args))
    elif kind in _CONTINUOUS_IF_POSITIVE:
        is_safe = all(signs(part) == POSITIVE for part in _CONTINUOUS_IF_POSITIVE[kind](*expr.args))
    else:
        is_safe = kind in _CONTINUOUS
    return is_safe and all(is_continuous(arg, x, scope, effort) for arg in expr.args)


def is_free_of_poles(expr: Any, x: sp.Symbol, scope: Scope) -> bool:
    """Whether it is continuous but for finite jumps."""
    if isinstance(expr, sp.Piecewise):
        return all(is_free_of_poles(piece, x, scope) for piece, _ in expr.args)
    has_jumps = expr.has(sp.Piecewise, sp.sign, sp.floor, sp.ceiling)
    is_power = expr.is_Pow and (is_nonnegative(expr.exp, scope) or 0 not in sign(expr.base, scope))
    if has_jumps and (is_power or isinstance(expr, (*_CONTINUOUS, sp.sign, sp.floor, sp.ceiling))):
        return all(is_free_of_poles(arg, x, scope) for arg in expr.args)
    return is_continuous(expr, x, scope)


def sampled_signs(expr: sp.Expr, scope: Scope) -> Signs:
    """The signs seen at sample points: a hint for appearance and for what is worth trying, not a proof."""
    if not expr.free_symbols <= scope.declarations.keys() or expr.has(*NUMERICAL, sp.Derivative):
        return ANY
    seen: set[int] = set()
    for wide in (False, True):
        if (values := sample(scope, wide=wide)) and not expr.atoms(sp.core.function.AppliedUndef):
            floats = Floats(values if is_vectorised(expr) else {s: array[:2] for s, array in values.items()})
            with np.errstate(all="ignore"):
                noise = 1e-9 * sum(np.abs(floats(term)) for term in sp.Add.make_args(expr))
                seen.update(s for s in (1, -1) if np.any(s * floats(expr) > noise))
    return frozenset(seen)


def sign(expr: sp.Expr, scope: Scope) -> Signs:
    return _sign(expr, scope, 3)


@remembered
def _sign(expr: sp.Expr, scope: Scope, effort: int) -> Signs:
    tick()
    if expr.is_Number:
        return ANY if expr is sp.nan else ZERO if expr.is_zero else POSITIVE if expr > 0 else NEGATIVE
    found = _by_structure(expr, scope, effort)
    if len(found) == 1:
        return found
    if expr.free_symbols <= scope.numbers.keys():
        return found & _of_number(expr, scope)
    methods = (
        (_by_facts, _by_linear_bounds, _by_order, _by_mapping, _by_monotony, _by_tangents)
        if expr.is_Add
        else (_by_facts,)
    )
    for method in methods:
        if len(found - ZERO) > 1 or (0 in found and method in (_by_facts, _by_linear_bounds)):
            found = found & method(expr, scope, effort) or found
    return found


def _of_number(expr: sp.Expr, scope: Scope) -> Signs:
    if expr.has(*NUMERICAL):
        return ANY
    point = {s: scope.numbers[s] for s in expr.free_symbols}
    rough, fine = precise(expr, point, 40), precise(expr, point, 120)
    if mpmath.isfinite(fine) and fine != 0 and abs(rough - fine) < abs(fine) * 1e-6:
        return POSITIVE if fine > 0 else NEGATIVE
    return ZERO if expr.is_polynomial() and expr.xreplace(point) == 0 else ANY


def _by_structure(expr: Any, scope: Scope, effort: int) -> Signs:
    def of(part: sp.Expr) -> Signs:
        return _sign(part, scope, effort)

    if expr.is_Symbol:
        return _of_symbol(expr, scope, effort)
    if expr.is_Add:
        return plus(map(of, expr.args))
    if expr.is_Mul:
        return times(*map(of, expr.args))
    if expr.is_Pow:
        if expr.exp.is_Integer:
            return raised(of(expr.base), int(expr.exp))
        if expr.exp.is_integer and -1 in of(expr.base):
            return ANY
        # A real power has no negative base.
        return POSITIVE if 0 not in of(expr.base) or of(expr.exp) == NEGATIVE else NONNEGATIVE
    if isinstance(expr, sp.exp | sp.cosh | sp.erfc | sp.NumberSymbol):
        return POSITIVE
    if isinstance(expr, sp.Piecewise):
        return frozenset().union(*(of(piece) for piece, _ in expr.args))
    if isinstance(expr, sp.floor | sp.ceiling):
        return of(expr.args[0]) | ZERO
    if isinstance(expr, sp.Max | sp.Min):
        pick = max if isinstance(expr, sp.Max) else min
        return functools.reduce(lambda a, b: frozenset(pick(i, j) for i in a for j in b), map(of, expr.args))
    if isinstance(expr, sp.Integral | sp.Sum):
        return _of_accumulation(expr, scope, effort)
    if isinstance(expr, DataProduct):
        factor = _sign(expr.term, expr.inside(scope), effort)
        return factor if factor <= NONNEGATIVE else ANY
    return _of_function(expr, scope, effort) if isinstance(expr, sp.Function) else ANY


def _of_accumulation(expr: sp.Expr, scope: Scope, effort: int) -> Signs:
    """That of the integrand, over ranges that run upwards."""
    integrand, ranges = integrand_and_ranges(expr)
    widths = []
    for x, domain in ranges:
        width = domain.high - domain.low + domain.spans[0].step
        widths.append(POSITIVE if width.has(sp.oo) and domain.low != sp.oo else _sign(width, scope, effort))
        scope = scope.including(x, domain)
    if not all(width <= NONNEGATIVE for width in widths) or integrand.has(sp.Indexed):
        return ANY
    found = _sign(integrand, scope, effort)
    return ANY if len(found - ZERO) > 1 else times(found, *widths)


def _of_symbol(x: sp.Symbol, scope: Scope, effort: int) -> Signs:
    if x.is_positive or x not in scope:
        return POSITIVE if x.is_positive else ANY
    found: set[int] = set()
    for span in scope[x].spans:
        above = plus([_sign(span.low, scope, effort), NONNEGATIVE if span.low_closed else POSITIVE])
        below = plus([_sign(span.high, scope, effort), NONPOSITIVE if span.high_closed else NEGATIVE])
        found |= above & below
    return frozenset(found) or ANY


def _of_function(expr: Any, scope: Scope, effort: int) -> Signs:
    def of(part: sp.Expr) -> Signs:
        return _sign(part, scope, effort)

    def positive(*parts: sp.Expr) -> bool:
        return all(of(part) == POSITIVE for part in parts)

    first, last = expr.args[0], expr.args[-1]
    if isinstance(expr, _ODD_AND_INCREASING):
        return of(first)
    if isinstance(expr, sp.Abs):
        return raised(of(first), 2)
    if isinstance(expr, sp.log):
        return of(first - 1)
    if isinstance(expr, sp.KroneckerDelta):
        return NONNEGATIVE if 0 in of(first - last) else ZERO
    if isinstance(expr, sp.acos | sp.acosh):
        return NONNEGATIVE if 0 in of(first - 1) else POSITIVE
    if isinstance(expr, sp.tan | sp.cot):
        return times(of(sp.sin(first)), of(sp.cos(first)))
    if isinstance(expr, sp.sin | sp.cos):
        angle = first + (sp.pi / 2 if isinstance(expr, sp.cos) else 0)
        for turn in (0, 1, -1, 2, -2):
            inside = times(of(angle - turn * sp.pi), of((turn + 1) * sp.pi - angle))
            if inside <= NONNEGATIVE:
                return times(inside, NEGATIVE if turn % 2 else POSITIVE)
    if isinstance(expr, sp.polygamma) and first.is_Integer and first > 0 and positive(last):
        return POSITIVE if first % 2 else NEGATIVE
    if isinstance(expr, sp.binomial) and positive(first + 1):
        if positive(last + 1, first - last + 1):
            return POSITIVE
        return NONNEGATIVE if first.is_integer and last.is_integer else ANY
    always = (
        (isinstance(expr, _POSITIVE_ON_POSITIVES) and positive(*expr.args))
        or (isinstance(expr, sp.factorial) and positive(first + 1))
        or (isinstance(expr, sp.besselk | sp.uppergamma | sp.expint) and positive(last))
        or (isinstance(expr, sp.besseli) and (first == 0 or positive(first + 1, last)))
        or (isinstance(expr, sp.zeta) and positive(first - 1, last))
    )
    return POSITIVE if always else ANY


def _by_facts(expr: sp.Expr, scope: Scope, effort: int) -> Signs:
    """A multiple of a known positive fact, plus something of the same sign."""
    terms = expr.as_coefficients_dict()
    for fact in scope.facts:
        if fact.is_Pow and fact.exp == 2 and fact.base in (expr, -expr):
            return ANY - ZERO
        for term, amount in fact.as_coefficients_dict().items():
            if term != 1 and terms.get(term):
                multiple = terms[term] / amount
                rest = expr - multiple * fact
                if rest.is_Number or effort > 1:
                    found = plus([_sign(multiple, scope, 0), _sign(rest, scope, effort - 1)])
                    if found != ANY:
                        return found
    return ANY


def _by_order(expr: sp.Add, scope: Scope, effort: int) -> Signs:
    """F(a) - F(b) has the sign of a - b, where F is increasing."""
    (c, first), (d, second) = (term.as_coeff_Mul() for term in expr.args[:2])
    if len(expr.args) > 2 or c != -d or type(first) is not type(second) or not isinstance(first, _INCREASING):
        return ANY
    return _sign(sp.expand_mul(c * (first.args[0] - second.args[0])), scope, effort)


def _by_tangents(expr: sp.Add, scope: Scope, effort: int) -> Signs:
    """e^u is never below 1 + u, nor log u above u - 1."""
    for term in expr.args if effort == 3 else ():
        amount, call = term.as_coeff_Mul()
        if isinstance(call, sp.exp | sp.log) and (expr - term).has(*call.free_symbols):
            line, side = (1 + call.args[0], 1) if isinstance(call, sp.exp) else (call.args[0] - 1, -1)
            gap = NONNEGATIVE if side * amount > 0 else NONPOSITIVE
            if (found := plus([_sign(expr - term + amount * line, scope, 0), gap])) != ANY:
                return found
    return ANY


def _hull(x: sp.Symbol, scope: Scope) -> Span:
    if x in scope.numbers:
        return Span.point(sp.Rational(scope.numbers[x]))
    if x not in scope or (len(scope[x].spans) > 1 and scope[x].free_symbols):
        return Span(sp.S.Zero if x.is_positive else -sp.oo, sp.oo)
    first, last = scope[x].spans[0], scope[x].spans[-1]
    return Span(first.low, last.high, sp.S.Zero, first.low_closed, last.high_closed)


def _between_ends(expr: sp.Expr, x: sp.Symbol, slope: Signs, scope: Scope, effort: int) -> Signs:
    """The sign of a continuous formula that is monotone in x, from its values at the ends."""
    span, found = _hull(x, scope), ANY
    for end, closed, inward in (
        (span.low, span.low_closed, POSITIVE),
        (span.high, span.high_closed, NEGATIVE),
    ):
        if is_unwieldy(end) and expr.has(*_CONTINUOUS_IF_POSITIVE):
            continue
        value = expr.xreplace({x: end})
        if not value.has(*UNDEFINED, sp.oo, -sp.oo, sp.I):
            found &= plus([_sign(value, scope, effort), times(slope, inward | (ZERO if closed else inward))])
    return found or ANY


def _by_linear_bounds(expr: sp.Expr, scope: Scope, effort: int) -> Signs:
    for extreme in sorted(expr.atoms(sp.Max, sp.Min), key=sp.default_sort_key)[:1]:
        options = [_sign(expr.xreplace({extreme: arg}), scope, effort) for arg in extreme.args]
        found = frozenset().union(*options)
        slope = expr.coeff(extreme)
        if slope != 0 and not (expr - slope * extreme).has(extreme):
            gain = times(
                _sign(slope, scope, effort), NONNEGATIVE if isinstance(extreme, sp.Max) else NONPOSITIVE
            )
            found = found.intersection(*(plus([option, gain]) for option in options))
        if found != ANY:
            return found
    symbols = scope.ordered(expr.free_symbols)
    if not symbols:
        return ANY
    x = symbols[-1]
    moving = [term.as_coeff_Mul() for term in expr.args if term.has_free(x)]
    if len(moving) != 1 or moving[0][1] != x:
        return ANY
    return _between_ends(expr, x, _sign(moving[0][0], scope, 0), scope, effort)


def _by_monotony(expr: sp.Expr, scope: Scope, effort: int) -> Signs:
    symbols = scope.ordered(expr.free_symbols)
    if effort == 0 or not symbols or len(sampled_signs(expr, scope)) != 1:
        return ANY
    x = symbols[-1]
    if len(scope[x].spans) > 1 or not is_continuous(expr, x, scope, effort - 1):
        return ANY
    slope = _sign(derivative(expr, x), scope, effort - 1)
    return _between_ends(expr, x, slope, scope, effort - 1) if len(slope - ZERO) == 1 else ANY


def _by_mapping(expr: sp.Expr, scope: Scope, effort: int) -> Signs:
    """Write each generator as a function of a new one that runs over t > 0, and read off the polynomial."""
    # The polynomial doubles in length with each nested range, and e^1.63 is a high power of e^0.01.
    is_costly = len(expr.free_symbols) > _FEW_SYMBOLS or any(call.is_number for call in expr.atoms(sp.exp))
    if is_costly and sampled_signs(expr, scope) == POSITIVE | NEGATIVE:
        return ANY
    ranges: dict[sp.Expr, Span] = {}
    exprs = [expr]
    while True:
        ring = Ring(exprs)
        new = [g for g in ring.generators if g not in ranges]
        if not new:
            break
        ranges.update((g, _range_of(g, scope, effort)) for g in new)
        exprs += [end for g in new for end in (ranges[g].low, ranges[g].high) if not end.is_Number]
    top, bottom = polynomials.reduced(ring.fraction(expr))
    if top.is_zero() or bottom.is_zero():
        return ZERO if not bottom.is_zero() else ANY
    mapping = HalfLineMap(ring, [ranges[g] for g in ring.generators])
    number, factors = top.factor()
    parts = [(f, int(k)) for f, k in factors] + [(f, -int(k)) for f, k in bottom.factor()[1]]
    try:
        signs = [raised(mapping.sign(factor), power) for factor, power in parts]
    except polynomials.TooLarge:
        return ANY
    if len(parts) > 1 and effort > 0:
        direct = (raised(_sign(ring.expr(f), scope, effort - 1), k) if len(s) > 1 else s
                  for (f, k), s in zip(parts, signs, strict=True))  # fmt: skip
        signs = [a & b or a for a, b in zip(signs, direct, strict=True)]
    return times(POSITIVE if number * bottom.factor()[0] > 0 else NEGATIVE, *signs)


def _range_of(generator: sp.Expr, scope: Scope, effort: int) -> Span:
    if generator.is_Symbol:
        return _hull(generator, scope)
    if (
        generator.is_number
        and mpmath.isfinite(value := precise(generator, {}, 40))
        and 1e-30 < abs(value) < 1e30
    ):
        middle = sp.Rational(mpmath.nstr(value, 20))
        return Span(middle - abs(middle) / 10**15, middle + abs(middle) / 10**15)
    low, high, closed = _RANGES.get(type(generator), (-sp.oo, sp.oo, False))
    span = Span(sp.S(low), sp.S(high), sp.S.Zero, closed, closed and high != sp.oo)
    span = _cut(span, sp.S.Zero, _sign(generator, scope, effort))
    base, exponent = polynomials.base_and_exponent(generator)
    if exponent != 1 and span.low == 0:
        past_one = times(_sign(base - 1, scope, effort), _sign(exponent, scope, effort))
        return _cut(span, sp.S.One, past_one) if _sign(base, scope, effort) <= NONNEGATIVE else span
    return span


def _cut(span: Span, at: sp.Expr, side: Signs) -> Span:
    if side <= NONNEGATIVE and span.low < at:
        return Span(at, span.high, sp.S.Zero, 0 in side, span.high_closed)
    if side <= NONPOSITIVE and span.high > at:
        return Span(span.low, at, sp.S.Zero, span.low_closed, 0 in side)
    return span
