"""Every real solution of an equation, each with the conditions under which it is one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import sympy as sp

from symprior.algebra import polynomials
from symprior.algebra.affine import affine_in
from symprior.algebra.kernels import coefficients, depends
from symprior.algebra.lambert import as_lambert
from symprior.algebra.polynomials import Ring
from symprior.algebra.positivity import NEGATIVE, NONNEGATIVE, NONPOSITIVE, POSITIVE
from symprior.algebra.products import Product, factored, product
from symprior.algebra.signs import is_nonnegative, sign
from symprior.core.clock import tick
from symprior.core.context import Context
from symprior.core.errors import UndecidedError
from symprior.core.functions import EVEN, facts, lambert
from symprior.core.inverses import Curve, inverses_in, inverted

_MOST_TURNS = 8


class Unsolved(UndecidedError):
    pass


@dataclass(frozen=True)
class Root:
    """A solution wherever each of `needs` is positive (or, on a boundary, zero), taken in order."""

    value: sp.Expr
    needs: tuple[sp.Expr, ...] = ()


Solver = Callable[[sp.Expr, sp.Expr, sp.Symbol, Context], list[Root]]


def solve(expr: sp.Expr, target: sp.Expr, x: sp.Symbol, context: Context) -> list[Root]:
    """All x with `expr` = `target`. Some may lie outside x's domain; none inside it is missed."""
    roots = []
    for root in _solve(expr, sp.S(target), x, context, 12):
        needs = [need for need in root.needs if sign(need, context) != POSITIVE]
        possible = not any(sign(need, context) == NEGATIVE for need in needs)
        if possible and not root.value.has(sp.zoo, sp.nan, sp.oo, -sp.oo, sp.I):
            roots.append(Root(root.value, tuple(dict.fromkeys(needs))))
    return list(dict.fromkeys(roots))


def _solve(expr: sp.Expr, target: sp.Expr, x: sp.Symbol, context: Context, depth: int) -> list[Root]:
    tick()
    if expr == x:
        return [Root(target)]
    if target.has(sp.zoo, sp.nan, sp.I):
        return []
    moving = [arg for arg in expr.args if depends(arg, [x])]
    options: list[tuple[sp.Expr, Root]] | None = None
    if depth and len(moving) == 1:
        inner = _peeled(expr, moving[0], target, context)
        options = None if inner is None else [(moving[0], root) for root in inner]
    if depth and moving and options is None:
        options = _gathered(expr, target, x, context)
        depth -= 3 if depth > 3 else depth
    if options is None:
        raise Unsolved(f"The equation {expr} = {target} could not be solved for {x}.")
    return [
        Root(root.value, tuple(need.xreplace({x: root.value}) for need in (*outer.needs, *root.needs)))
        for part, outer in options
        if not any(sign(need, context) == NEGATIVE for need in outer.needs)
        for root in _solve(part, outer.value, x, context, depth)
    ]


def _peeled(expr: sp.Expr, inner: sp.Expr, y: sp.Expr, context: Context) -> list[Root] | None:
    """The values of the one argument that holds the unknown."""
    if expr.is_Add:
        return [Root(y - (expr - inner))]
    if expr.is_Mul:
        return [Root(y / sp.Mul(*(factor for factor in expr.args if factor != inner)))]
    if expr.is_Pow:
        if inner == expr.exp:
            return [Root(sp.log(y) / sp.log(expr.base), (y,))]
        return _roots_of(inner, expr.exp, y, context)
    if isinstance(expr, sp.sin | sp.cos | sp.tan):
        return _angles(expr, inner, y, context)
    if found := inverted(expr):
        curve, height = found
        return None if inner != height or curve.parts.has(inner) else [_on_the_curve(curve, y)]
    function = facts(expr)
    if function.inverse is None:
        return None
    ends = ((function.values.low, 1), (function.values.high, -1))
    root = Root(function.inverse(y), tuple(side * (y - end) for end, side in ends if end.is_finite))
    return _either_sign(inner, root, context) if function.parity == EVEN else [root]


def _on_the_curve(curve: Curve, t: sp.Expr) -> Root:
    """The height at which an inverse is t."""
    ends = zip((1, -1), curve.ends, strict=True)
    return Root(curve.at(t), tuple(side * (t - end) for side, end in ends if not end.is_infinite))


def _either_sign(inner: sp.Expr, size: Root, context: Context) -> list[Root]:
    signs = sign(inner, context)
    return [Root(side * size.value, size.needs) for side in (-1, 1) if side in signs]


def _roots_of(base: sp.Expr, power: sp.Expr, y: sp.Expr, context: Context) -> list[Root]:
    if y == 0:
        return [] if sign(power, context) == NEGATIVE else [Root(y)]
    if power == -1:
        return [Root(1 / y)]
    if (not power.is_Integer or power.is_even) and sign(y, context) == NONPOSITIVE:
        return [Root(sp.S.Zero, (y,))]  # a double root, where y is 0
    if not power.is_Integer or is_nonnegative(base, context):
        return [Root(y ** (1 / power), (y,))]
    if power.is_even:
        return _either_sign(base, Root(y ** (1 / power), (y,)), context)
    return [Root(sp.sign(y) * sp.Abs(y) ** (1 / power))]


def _angles(wave: sp.Expr, angle: sp.Expr, y: sp.Expr, context: Context) -> list[Root] | None:
    def first_turn(side: int) -> int | None:
        limits = range(-_MOST_TURNS, _MOST_TURNS + 1)
        beyond = (k for k in limits if sign(side * angle - k * sp.pi / 2, context) <= NONPOSITIVE)
        return next(beyond, None)

    high, low = first_turn(1), first_turn(-1)
    if high is None or low is None:
        return None
    # The k-th branch covers a half turn; `quarter` is where it starts, in quarter turns.
    start = 0 if isinstance(wave, sp.cos) else -1
    branches = [
        k for k in range(-_MOST_TURNS, _MOST_TURNS) if 2 * k + start < high and 2 * k + start + 2 > -low
    ]
    if isinstance(wave, sp.tan):
        return [Root(sp.atan(y) + k * sp.pi) for k in branches]
    if isinstance(wave, sp.sin):
        return [Root(k * sp.pi + (-1) ** (k % 2) * sp.asin(y), (1 + y, 1 - y)) for k in branches]
    return [Root((k + k % 2) * sp.pi + (-1) ** (k % 2) * sp.acos(y), (1 + y, 1 - y)) for k in branches]


def _gathered(
    expr: sp.Expr, target: sp.Expr, x: sp.Symbol, context: Context
) -> list[tuple[sp.Expr, Root]] | None:
    """Equations in parts of `expr`, when the unknown stands in several places."""
    for kink in sorted((a for a in expr.atoms(sp.Abs) if depends(a, [x])), key=sp.default_sort_key)[:1]:
        sides = (kink.args[0], -kink.args[0])
        return [(expr.xreplace({kink: side}), Root(target, (side,))) for side in sides]
    if expr.is_Pow and all(depends(part, [x]) for part in expr.args) and sign(expr.base, context) == POSITIVE:
        return [(expr.exp * sp.log(expr.base), Root(sp.log(target), (target,)))]
    options = []
    for base, exponent in product(expr - target, context).powers.items():
        if not depends(base, [x]) or sign(exponent, context) == NEGATIVE or 0 not in sign(base, context):
            continue
        found = (
            _zeros_of_sum(base, x, context)
            if base.is_Add
            else None
            if base == expr
            else [(base, Root(sp.S.Zero))]
        )
        if found is None:
            return None
        options += found
    return options


def _zeros_of_sum(total: sp.Add, x: sp.Symbol, context: Context) -> list[tuple[sp.Expr, Root]] | None:
    ring = Ring([total])
    polynomial = ring.fraction(total)[0]
    moving = [k for k, g in enumerate(ring.generators) if depends(g, [x])]
    if len(moving) == 1:
        parts = {power: ring.expr(c) for power, c in polynomials.coefficients(polynomial, moving[0]).items()}
        return _of_polynomial(ring.generators[moving[0]], parts, context)
    terms = coefficients(total, (x,), context)
    constant = terms.pop(sp.S.One, sp.S.Zero)
    if all(isinstance(statistic, sp.log) for statistic in terms):
        unit = next(iter(terms.values()))
        powers = {statistic.args[0]: factored(c / unit, context) for statistic, c in terms.items()}
        if all(power.is_Rational for power in powers.values()):
            return [
                (sp.Mul(*(b**e for b, e in powers.items())), Root(sp.exp(-constant / unit), tuple(powers)))
            ]
    if len(terms) + (constant != 0) == 2:
        (first, c1), (second, c2) = [*terms.items(), (sp.S.One, constant)][:2]
        ratio = product(first / second, context)
        if (joined := _as_one_power(ratio, context)) is not None:
            return [(joined, Root(-c2 / (c1 * ratio.number)))]
    for k in moving:
        radical = ring.generators[k]
        parts = {power: ring.expr(c) for power, c in polynomials.coefficients(polynomial, k).items()}
        if radical.is_Pow and radical.exp == sp.S.Half and set(parts) == {0, 1}:
            squared = parts[1] ** 2 * radical.base - parts[0] ** 2
            return [(squared, Root(sp.S.Zero, (-parts[0] * parts[1],)))]
    return _beside_an_inverse(total, x, context) or _by_lambert(constant, terms, x, context)


def _beside_an_inverse(total: sp.Add, x: sp.Symbol, context: Context) -> list[tuple[sp.Expr, Root]] | None:
    """W(z) = t is z = t e^t, where z and t both hold the unknown."""
    calls = [found for found in inverses_in(total) if depends(found[0], [x])]
    if len(calls) != 1 or depends(calls[0][1].parts, [x]):
        return None
    call, curve, height = calls[0]
    if (line := affine_in(total, call)) is None or 0 in sign(line[1], context):
        return None
    root = _on_the_curve(curve, -line[0] / line[1])
    return [(height - root.value, Root(sp.S.Zero, root.needs))]


def _by_lambert(
    constant: sp.Expr, terms: dict[sp.Expr, sp.Expr], x: sp.Symbol, context: Context
) -> list[tuple[sp.Expr, Root]] | None:
    """w e^w = z has the root W(z) if z ≥ -1/e, and if z < 0 as well, the root W₋₁(z)."""
    if (forms := as_lambert(constant, terms, x, context)) is None:
        return None
    options = []
    for w, z, needs in forms:
        real, side = (*needs, z + sp.exp(-1)), sign(w + 1, context)
        if side != NEGATIVE:
            options.append((w, Root(sp.LambertW(z), real)))
        if -1 in side and -1 in sign(z, context):
            options.append((w, Root(lambert(z, -1), (*real, -z))))
    return options


def _as_one_power(form: Product, context: Context) -> sp.Expr | None:
    """The powers a^k b^(-k) as (a/b)^k, and e^u as itself: forms from which the outer function peels."""
    unit = next(iter(form.powers.values()))
    if list(form.powers) == [sp.E]:
        return sp.exp(unit)
    waves = {type(base): exponent for base, exponent in form.powers.items()}
    if waves.keys() == {sp.sin, sp.cos} and waves[sp.sin] == -waves[sp.cos]:
        angles = {base.args[0] for base in form.powers}
        return sp.tan(angles.pop()) ** waves[sp.sin] if len(angles) == 1 else None
    ratios = {base: factored(exponent / unit, context) for base, exponent in form.powers.items()}
    if unit.is_Integer or not all(r.is_Integer and is_nonnegative(b, context) for b, r in ratios.items()):
        return None
    return sp.Pow(sp.Mul(*(base**ratio for base, ratio in ratios.items())), unit, evaluate=False)


def _of_polynomial(
    g: sp.Expr, parts: dict[int, sp.Expr], context: Context
) -> list[tuple[sp.Expr, Root]] | None:
    degree = max(parts)
    if set(parts) == {0, degree}:
        power = factored(-parts[0] / parts[degree], context)
        roots = _roots_of(g, sp.Integer(degree), power, context) if degree > 1 else [Root(power)]
        return [(g, root) for root in roots]
    if degree % 2 == 0 and set(parts) == {0, degree // 2, degree}:
        a, b, c = parts[degree], parts[degree // 2], parts[0]
        room = factored(b**2 - 4 * a * c, context)
        values = [factored((-b + side * sp.sqrt(room)) / (2 * a), context) for side in (-1, 1)]
        if sign(room, context) == NEGATIVE:
            return []
        if sign(room, context) == NONPOSITIVE:
            values = [factored(-b / (2 * a), context)]
        signs = sign(g ** (degree // 2), context)
        return [(g ** (degree // 2), Root(v, (room,))) for v in values if sign(v, context) & signs]
    return None


def solve_system(
    equations: Sequence[tuple[sp.Expr, sp.Expr]],
    unknowns: Sequence[sp.Symbol],
    context: Context,
    solver: Solver = solve,
) -> list[tuple[dict[sp.Symbol, sp.Expr], tuple[sp.Expr, ...]]]:
    """All solutions of (formula, value) pairs, by elimination, each with what it needs to be positive."""
    if not unknowns:
        return [({}, ())]
    attempts = [(k, x) for k, (formula, _) in enumerate(equations) for x in unknowns if depends(formula, [x])]
    attempts.sort(
        key=lambda a: (len(equations[a[0]][0].free_symbols & set(unknowns)), equations[a[0]][0].count(a[1]))
    )
    for k, x in attempts:
        try:
            return _eliminating(x, k, equations, unknowns, context, solver)
        except Unsolved:
            continue  # another order of elimination may do
    names = ", ".join(map(str, unknowns))
    raise Unsolved(
        f"The equations {'; '.join(f'{b} = {a}' for a, b in equations)} could not be solved for {names}."
    )


def _eliminating(
    x: sp.Symbol,
    k: int,
    equations: Sequence[tuple[sp.Expr, sp.Expr]],
    unknowns: Sequence[sp.Symbol],
    context: Context,
    solver: Solver,
) -> list[tuple[dict[sp.Symbol, sp.Expr], tuple[sp.Expr, ...]]]:
    solutions = []
    for root in solver(*equations[k], x, context):
        if sign(x, context) <= NONNEGATIVE and sign(root.value, context) == NEGATIVE:
            continue
        others = [(a.xreplace({x: root.value}), b) for j, (a, b) in enumerate(equations) if j != k]
        others = [(factored(a, context) if a.count(x) != 1 and a.has(sp.Add) else a, b) for a, b in others]
        for found, needs in solve_system(others, [u for u in unknowns if u != x], context, solver):
            own = tuple(need.xreplace(found) for need in root.needs)
            solutions.append(({x: root.value.xreplace(found), **found}, needs + own))
    return solutions
