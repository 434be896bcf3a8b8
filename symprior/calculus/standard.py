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
from symprior.base import clock
from symprior.base.derivation import Step
from symprior.base.domains import REAL_LINE
from symprior.base.evidence import MasterUse
from symprior.base.scope import Declaration, Scope, remembered
from symprior.base.sizes import large_part
from symprior.calculus.problems import Diverges, Problem

_HIGHEST_TILT = 12


@functools.cache
def _pattern(master: Master) -> tuple[Shape, tuple[sp.Symbol, ...]]:
    symbols = master.integrand.free_symbols | master.domain.free_symbols
    unknowns = tuple(sorted(symbols - {masters.u}, key=str))
    declared = {s: Declaration(s, REAL_LINE) for s in unknowns}
    scope = Scope({**declared, masters.u: Declaration(masters.u, master.domain)})
    with clock.uncounted():  # only the first search pays for this
        kernel = Kernel.of(product(master.integrand, scope), (masters.u,), scope)
        return Shape.of(kernel, {masters.u: masters.u}, scope), unknowns


@remembered
def _shape(powers: tuple[tuple[sp.Expr, sp.Expr], ...], scope: Scope, x: sp.Symbol, gammas: bool) -> Shape:
    kernel = Kernel.of(Product(powers=dict(powers)), (x,), scope)
    return Shape.of(as_gammas(kernel, x, scope) if gammas else kernel, {x: masters.u}, scope)


def by_master(problem: Problem, *, last_resort: bool = False) -> Step | None:
    span = problem.span
    for master in masters.series() if span.discrete else masters.integrals():
        (standard,) = master.domain.spans
        fits = span.high.is_finite is not False if standard.high == masters.n else span.high == standard.high
        if (
            master.last_resort != last_resort
            or span.low != standard.low
            or span.step != standard.step
            or not fits
        ):
            continue
        if (step := _apply(master, problem)) is not None:
            return step
    return None


def _apply(master: Master, problem: Problem) -> Step | None:
    x, scope = problem.x, problem.scope
    pattern, unknowns = _pattern(master)
    statistics = [statistic.xreplace({masters.u: x}) for statistic, _ in master.tilts]
    orders = tuple(_order(problem.kernel.powers.get(s, sp.S.Zero)) for s in statistics)
    rest = problem.kernel.without(*(s for s, order in zip(statistics, orders, strict=True) if order))
    if pattern.exponent and not pattern.factors and not any(p.has_free(x) for p in rest.powers.values()):
        return None  # a bare polynomial, which is better done directly
    gammas = any(factor.head is sp.gamma for factor in pattern.factors) and rest.expr.has(sp.gamma)
    actual = _shape(tuple(rest.powers.items()), scope, x, gammas)
    ends = [(masters.n, problem.span.high)] if masters.n in unknowns else []
    for arguments in matches(pattern, unknowns, actual, ends, scope):
        if master.last_resort and any(_is_huge(value, scope) for value in arguments.values()):
            continue
        needs = [need.xreplace(arguments) for need in master.needs]
        if not all(sign(need, scope) in (POSITIVE, NONNEGATIVE) for need in needs):
            continue
        standard = product(master.integrand.xreplace({**arguments, masters.u: x}), scope)
        constant, left = separate(multiplied([rest, raised(standard, sp.S.NegativeOne, scope)], scope), (x,))
        if left.powers and product(special.with_angles_expanded(left.expr), scope).powers:
            continue
        conditions = [c for c in (*needs, *master.conditions(arguments, orders)) if not is_positive(c, scope)]
        if any(sign(condition, scope) <= NONPOSITIVE for condition in conditions):
            raise Diverges
        value = master.evaluated(arguments, orders, problem.outer)
        return problem.solved(
            "tilted-master" if any(orders) else "master",
            constant.expr * value,
            MasterUse(master.name, {s.name: v for s, v in arguments.items()}, orders),
            [relation(undecided_part(condition, scope)) for condition in conditions],
            name=master.name.split(" (")[0] + ("" if problem.span.discrete else " integral"),
        )
    return None


def _is_huge(argument: sp.Expr, scope: Scope) -> bool:
    """A hypergeometric series in such a number takes longer to add up than the integral does."""
    value = argument.xreplace(scope.numbers) if argument.is_polynomial() else argument
    return bool(large_part(value))


def _order(power: sp.Expr) -> int:
    return int(power) if power.is_Integer and 0 < power <= _HIGHEST_TILT else 0
