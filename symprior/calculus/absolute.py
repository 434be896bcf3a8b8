"""Integrals of a weight, which is never negative, times a statistic, which may change sign.

Such an integral exists only if it converges absolutely. Otherwise the order of integration decides the value,
and an odd inner integral gives 0 where there is nothing to be had.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.kernels import depends, keeps_one_sign
from symprior.algebra.signs import is_nonnegative
from symprior.calculus.integration import integrate
from symprior.calculus.mass import Mass, total_mass
from symprior.calculus.polar import polar_coordinates
from symprior.core import build
from symprior.core.claims import Integral
from symprior.core.context import Context
from symprior.core.errors import UndecidedError
from symprior.core.functions import facts
from symprior.core.moves import Iteration
from symprior.core.record import Lemma


def integrate_signed(
    statistic: sp.Expr, weight: sp.Expr, variables: Sequence[sp.Symbol], context: Context
) -> Lemma | None:
    """Like `integrate`, and None too where absolute convergence is not shown."""
    integrand = build.mul(statistic, weight)
    if (polar := polar_coordinates(integrand, variables, context)) is not None:
        inner = integrate_signed(polar.of(statistic), polar.of_weight(weight), polar.move.new, polar.context)
        return polar.step(integrand, inner)
    step = integrate(integrand, variables, context)
    if step is None or not order_matters(statistic, variables, context):
        return step
    context = context.assuming(*positive_parts(step.conditions))
    bound = integrate((1 + statistic**2) * weight, variables, context)
    if bound is not None and not bound.conditions:
        claim = Integral(
            step.output, source=step.claim.source, move=Iteration(statistic), conditions=step.conditions
        )
        return replace(step, claim=claim, lemmas=(bound, *step.lemmas))
    try:
        return step if absolute_mass(statistic, weight, variables, context).condition is sp.true else None
    except UndecidedError:
        return None


def order_matters(statistic: sp.Expr, variables: Sequence[sp.Symbol], context: Context) -> bool:
    is_finite = all(context[x].is_finite for x in variables)
    return len(variables) > 1 and not is_finite and not keeps_one_sign(statistic, variables, context)


def absolute_mass(
    statistic: sp.Expr, weight: sp.Expr, variables: Sequence[sp.Symbol], context: Context
) -> Mass:
    """Exactly when the weight times |statistic| has a finite total."""
    try:
        return total_mass(sp.Abs(statistic) * weight, variables, context, value=False)
    except UndecidedError as error:
        failure = error
    for bound in _bounds(statistic, variables, context):
        try:
            mass = total_mass(bound * weight, variables, context, value=False)
        except UndecidedError:
            continue
        if mass.condition is sp.true:
            return mass
    raise failure


def _bounds(statistic: sp.Expr, variables: Sequence[sp.Symbol], context: Context) -> Iterator[sp.Expr]:
    """Smoother formulas, of which some multiple is never below |statistic|."""
    yield _bound(statistic, sp.Abs, variables, context)
    yield 1 + statistic**2
    yield _bound(statistic, lambda part: 1 + part**2, variables, context)


def _bound(
    expr: sp.Expr, size: Callable[[sp.Expr], sp.Expr], variables: Sequence[sp.Symbol], context: Context
) -> sp.Expr:
    """By the triangle inequality, with `size` above each part that it does not reach into."""

    def of(part: sp.Expr) -> sp.Expr:
        return _bound(part, size, variables, context)

    if not depends(expr, variables) or facts(expr).is_bounded:
        return sp.S.One
    if expr.is_Mul:
        return sp.Mul(*map(of, expr.args))
    if expr.is_Pow and expr.exp.is_Rational and expr.exp > 0:
        return of(expr.base) ** sp.ceiling(expr.exp) + int(not expr.exp.is_Integer)
    if expr.is_Add or isinstance(expr, sp.Abs | sp.Max | sp.Min):
        return sp.Add(*map(of, expr.args))
    if isinstance(expr, sp.floor | sp.ceiling):
        return 1 + of(expr.args[0])
    if isinstance(expr, sp.Piecewise):
        return sp.Add(*(of(piece) for piece, _ in expr.args))
    return expr if is_nonnegative(expr, context) else size(expr)
