"""Reading a kernel as an instance of a pattern, whose unknown arguments are then solved for."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import sympy as sp

from symprior.algebra.equations import Unsolved, solve
from symprior.algebra.kernels import Kernel, Variables, coefficients, depends
from symprior.algebra.products import expanded, factored, product
from symprior.algebra.signs import sign
from symprior.core import build
from symprior.core.clock import tick
from symprior.core.contents import is_infinite, is_undefined, symbols_in
from symprior.core.context import Context

Equation = tuple[sp.Expr, sp.Expr]  # a formula in the unknowns, and its value


@dataclass(frozen=True)
class ShapeFactor:
    """head(Σ coefficient × monomial) ** power. Without a head, only the ratios of the coefficients matter."""

    head: type | None
    inside: Mapping[sp.Expr, sp.Expr]
    power: sp.Expr


@dataclass(frozen=True)
class Shape:
    """A kernel taken apart for matching, with its variables renamed to the pattern's."""

    factors: tuple[ShapeFactor, ...]
    exponent: Mapping[sp.Expr, sp.Expr]

    @staticmethod
    def of(kernel: Kernel, renaming: Mapping[sp.Symbol, sp.Symbol], context: Context) -> Shape:
        variables = tuple(renaming)
        factors = [
            f for base, power in kernel.powers.items() for f in _factors(base, power, variables, context)
        ]

        def renamed(terms: Mapping[sp.Expr, sp.Expr]) -> dict[sp.Expr, sp.Expr]:
            return {build.replaced(key, renaming): value for key, value in terms.items()}

        return Shape(
            tuple(ShapeFactor(f.head, renamed(f.inside), f.power) for f in factors), renamed(kernel.exponent)
        )


def _factors(base: sp.Expr, power: sp.Expr, variables: Variables, context: Context) -> list[ShapeFactor]:
    if isinstance(base, sp.gamma | sp.erf) and power.is_Integer and abs(power) <= 4:
        return [
            ShapeFactor(type(base), coefficients(base.args[0], variables, context), sp.sign(power))
        ] * abs(int(power))
    if isinstance(base, sp.polygamma) and base.args[0] == power == 1:
        return [ShapeFactor(sp.trigamma, coefficients(base.args[1], variables, context), power)]
    inside = coefficients(base, variables, context) if base.is_Add or base.is_Mul else {base: sp.S.One}
    return [ShapeFactor(None, inside, power)]


def as_gammas(kernel: Kernel, x: sp.Symbol, context: Context) -> Kernel:
    """On a lattice, (x + 1)(x + 2) is Γ(x + 3)/Γ(x + 1): the ratio of successive terms decides."""
    powers: dict[sp.Expr, sp.Expr] = {}
    for base, power in kernel.powers.items():
        terms = coefficients(base, (x,), context)
        parts = {base: power}
        if power.is_Integer and set(terms) - {1} == {x} and terms[x].is_Rational:
            unit = base / abs(terms[x])
            parts = {sp.gamma(unit + 1): power, sp.gamma(unit): -power}
        for part, amount in parts.items():
            powers[part] = powers.get(part, sp.S.Zero) + amount
    return Kernel({base: power for base, power in powers.items() if power != 0}, kernel.exponent)


def matches(
    pattern: Shape, unknowns: Sequence[sp.Symbol], actual: Shape, ends: Sequence[Equation], context: Context
) -> Iterator[dict[sp.Symbol, sp.Expr]]:
    """Each choice of the unknowns that makes the pattern proportional to the actual kernel."""
    if len(actual.factors) > len(pattern.factors) or not actual.exponent.keys() <= pattern.exponent.keys():
        return
    shared = [*ends, *((c, actual.exponent.get(key, sp.S.Zero)) for key, c in pattern.exponent.items())]
    options = [[(k, _pairing(p, f)) for k, p in enumerate(pattern.factors)] for f in actual.factors]
    for choice in itertools.product(*([o for o in row if o[1] is not None] for row in options)):
        tick()
        used = {k for k, _ in choice}
        if len(used) < len(choice):
            continue
        spare = [factor for k, factor in enumerate(pattern.factors) if k not in used]
        for vanishing in _ways_to_vanish(spare):
            equations = [*shared, *(e for _, pairs in choice for e in pairs or ()), *vanishing]
            if (found := _solved(equations, unknowns, context)) is not None:
                yield found


def _pairing(pattern: ShapeFactor, actual: ShapeFactor) -> list[Equation] | None:
    if pattern.head is not actual.head or not actual.inside.keys() <= pattern.inside.keys():
        return None
    scale = sp.S.One
    if pattern.head is None:
        fixed = [key for key in pattern.inside if key in actual.inside]
        anchor = min(fixed, key=lambda key: not pattern.inside[key].is_number)
        scale = build.div(pattern.inside[anchor], actual.inside[anchor])
    equations = [
        (build.div(c, scale), actual.inside.get(key, sp.S.Zero)) for key, c in pattern.inside.items()
    ]
    equations.append((pattern.power, actual.power))
    return None if any(a.is_number and b.is_number and a != b for a, b in equations) else equations


def _ways_to_vanish(spare: list[ShapeFactor]) -> Iterator[list[Equation]]:
    """Equations under which the pattern's unmatched factors are 1."""
    if not spare:
        yield []
        return
    first, *rest = spare
    if first.head is None and not first.power.is_number:
        yield from ([(first.power, sp.S.Zero), *more] for more in _ways_to_vanish(rest))
    for k, other in enumerate(rest):
        if first.head is other.head is sp.gamma and first.power == -other.power:
            keys = dict.fromkeys([*first.inside, *other.inside])
            equal = [(first.inside.get(key, sp.S.Zero) - other.inside.get(key, 0), sp.S.Zero) for key in keys]
            yield from (equal + more for more in _ways_to_vanish(rest[:k] + rest[k + 1 :]))


def _solved(
    equations: list[Equation], unknowns: Sequence[sp.Symbol], context: Context
) -> dict[sp.Symbol, sp.Expr] | None:
    """Solve for one unknown at a time, and check the equations that are left over."""
    found: dict[sp.Symbol, sp.Expr] = {}
    while True:
        waiting = []
        for formula, value in equations:
            if depends(formula, unknowns):
                waiting.append((formula, value))
            elif formula != value and (
                is_infinite(formula)
                or is_infinite(value)
                or product(build.sub(formula, value), context).number
            ):
                return None
        if not waiting:
            return found if len(found) == len(unknowns) else None
        formula, value = min(waiting, key=lambda e: len(symbols_in(e[0]).intersection(unknowns)))
        x, *others = (symbol for symbol in unknowns if symbol in symbols_in(formula))
        if others or is_infinite(value) or (root := _only_root(formula, value, x, context)) is None:
            return None
        found[x] = root
        equations = [(build.replaced(f, {x: root}), v) for f, v in waiting if (f, v) != (formula, value)]
        if any(is_undefined(f) for f, _ in equations):
            return None


def _only_root(formula: sp.Expr, value: sp.Expr, x: sp.Symbol, context: Context) -> sp.Expr | None:
    shift, rest = formula.as_coeff_Add()
    slope, rest = rest.as_coeff_Mul()
    if rest == x:
        return build.div(build.sub(value, shift), slope)
    if formula == build.call(sp.log, x):
        return factored(factored(build.call(sp.exp, expanded(value, context)), context), context)
    try:
        roots = [root.value for root in solve(formula, value, x, context)]
    except Unsolved:
        return None
    roots = [root for root in roots if not x.is_positive or 1 in sign(root, context)]
    return factored(roots[0], context) if len(roots) == 1 else None
