"""Recognising a problem as one of the masters."""

from __future__ import annotations

import functools

import sympy as sp

from symprior.algebra import masters, special
from symprior.algebra.conditions import relation, undecided_part
from symprior.algebra.kernels import Kernel, separate
from symprior.algebra.masters import Master
from symprior.algebra.matching import Shape, as_gammas, matches
from symprior.algebra.positivity import NONNEGATIVE, NONPOSITIVE, POSITIVE
from symprior.algebra.products import Product, multiplied, product, raised
from symprior.algebra.signs import is_positive, sign
from symprior.calculus.problems import Diverges, Problem
from symprior.core import build, clock
from symprior.core.contents import has, is_infinite, symbols_in
from symprior.core.context import Context, Variable, remembered
from symprior.core.domains import REAL_LINE
from symprior.core.moves import MasterUse
from symprior.core.record import Lemma
from symprior.core.sizes import large_part

_HIGHEST_TILT = 12


@functools.cache
def _pattern(master: Master) -> tuple[Shape, tuple[sp.Symbol, ...]]:
    symbols = master.integrand.free_symbols | master.domain.free_symbols
    unknowns = tuple(sorted(symbols - {masters.u}, key=str))
    declared = {s: Variable(s, REAL_LINE) for s in unknowns}
    context = Context({**declared, masters.u: Variable(masters.u, master.domain)})
    with clock.uncounted():  # only the first search pays for this
        kernel = Kernel.of(product(master.integrand, context), (masters.u,), context)
        return Shape.of(kernel, {masters.u: masters.u}, context), unknowns


@remembered
def _shape(
    powers: tuple[tuple[sp.Expr, sp.Expr], ...], context: Context, x: sp.Symbol, gammas: bool
) -> Shape:
    kernel = Kernel.of(Product(powers=dict(powers)), (x,), context)
    return Shape.of(as_gammas(kernel, x, context) if gammas else kernel, {x: masters.u}, context)


def by_master(problem: Problem, *, last_resort: bool = False) -> Lemma | None:
    span = problem.span
    high = masters.n if span.discrete and not is_infinite(span.high) else span.high
    for master in _on_each_range(span.discrete).get((span.low, high, span.step), ()):
        if master.last_resort == last_resort and (step := _apply(master, problem)) is not None:
            return step
    return None


@functools.cache
def _on_each_range(is_discrete: bool) -> dict[tuple[sp.Expr, ...], list[Master]]:
    found: dict[tuple[sp.Expr, ...], list[Master]] = {}
    for master in masters.series() if is_discrete else masters.integrals():
        (span,) = master.domain.spans
        found.setdefault((span.low, span.high, span.step), []).append(master)
    return found


def _apply(master: Master, problem: Problem) -> Lemma | None:
    x, context = problem.x, problem.context
    pattern, unknowns = _pattern(master)
    statistics = [build.replaced(statistic, {masters.u: x}) for statistic, _ in master.tilts]
    orders = tuple(_order(problem.kernel.powers.get(s, sp.S.Zero)) for s in statistics)
    rest = problem.kernel.without(*(s for s, order in zip(statistics, orders, strict=True) if order))
    if pattern.exponent and not pattern.factors and not any(x in symbols_in(p) for p in rest.powers.values()):
        return None  # a bare polynomial, which is better done directly
    gammas = any(factor.head is sp.gamma for factor in pattern.factors) and has(rest.expr, sp.gamma)
    actual = _shape(tuple(rest.powers.items()), context, x, gammas)
    ends = [(masters.n, problem.span.high)] if masters.n in unknowns else []
    for arguments in matches(pattern, unknowns, actual, ends, context):
        if master.last_resort and any(_is_huge(value, context) for value in arguments.values()):
            continue
        needs = [build.replaced(need, arguments) for need in master.needs]
        if not all(sign(need, context) in (POSITIVE, NONNEGATIVE) for need in needs):
            continue
        standard = product(build.replaced(master.integrand, {**arguments, masters.u: x}), context)
        constant, left = separate(
            multiplied([rest, raised(standard, sp.S.NegativeOne, context)], context), (x,)
        )
        if left.powers and product(special.with_angles_expanded(left.expr), context).powers:
            continue
        conditions = [
            c for c in (*needs, *master.conditions(arguments, orders)) if not is_positive(c, context)
        ]
        if any(sign(condition, context) <= NONPOSITIVE for condition in conditions):
            raise Diverges
        value = master.evaluated(arguments, orders, problem.outer)
        return problem.solved(
            "tilted-master" if any(orders) else "master",
            build.mul(constant.expr, value),
            MasterUse(master.name, {s.name: v for s, v in arguments.items()}, orders),
            [relation(undecided_part(condition, context)) for condition in conditions],
            name=master.name.split(" (")[0] + ("" if problem.span.discrete else " integral"),
        )
    return None


def _is_huge(argument: sp.Expr, context: Context) -> bool:
    """A hypergeometric series in such a number takes longer to add up than the integral does."""
    value = argument.xreplace(context.numbers) if argument.is_polynomial() else argument
    return bool(large_part(value))


def _order(power: sp.Expr) -> int:
    return int(power) if power.is_Integer and 0 < power.p <= _HIGHEST_TILT else 0
