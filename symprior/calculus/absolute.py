"""Integrals of a weight, which is never negative, times a statistic, which may change sign.

Such an integral exists only if it converges absolutely. Otherwise the order of integration decides the value,
and an odd inner integral gives 0 where there is nothing to be had.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.kernels import depends, keeps_one_sign
from symprior.algebra.signs import is_nonnegative
from symprior.base.derivation import Step
from symprior.base.errors import UndecidedError
from symprior.base.evidence import Iteration
from symprior.base.scope import Scope
from symprior.calculus.integration import integrate
from symprior.calculus.mass import Mass, total_mass

_BOUNDED = (sp.sin, sp.cos, sp.tanh, sp.erf, sp.erfc, sp.atan, sp.asin, sp.acos, sp.atan2, sp.sign)


def integrate_signed(
    statistic: sp.Expr, weight: sp.Expr, variables: Sequence[sp.Symbol], scope: Scope
) -> Step | None:
    """Like `integrate`, and None too where absolute convergence is not shown."""
    step = integrate(statistic * weight, variables, scope)
    if step is None or not order_matters(statistic, variables, scope):
        return step
    scope = scope.assuming(*positive_parts(step.conditions))
    bound = integrate((1 + statistic**2) * weight, variables, scope)
    if bound is not None and not bound.conditions:
        claim = replace(step.claim, evidence=Iteration(statistic))
        return replace(step, claim=claim, substeps=(bound, *step.substeps))
    try:
        return step if absolute_mass(statistic, weight, variables, scope).condition is sp.true else None
    except UndecidedError:
        return None


def order_matters(statistic: sp.Expr, variables: Sequence[sp.Symbol], scope: Scope) -> bool:
    is_finite = all(scope[x].is_finite for x in variables)
    return len(variables) > 1 and not is_finite and not keeps_one_sign(statistic, variables, scope)


def absolute_mass(statistic: sp.Expr, weight: sp.Expr, variables: Sequence[sp.Symbol], scope: Scope) -> Mass:
    """Exactly when the weight times |statistic| has a finite total."""
    try:
        return total_mass(sp.Abs(statistic) * weight, variables, scope, value=False)
    except UndecidedError as error:
        failure = error
    for bound in _bounds(statistic, variables, scope):
        try:
            mass = total_mass(bound * weight, variables, scope, value=False)
        except UndecidedError:
            continue
        if mass.condition is sp.true:
            return mass
    raise failure


def _bounds(statistic: sp.Expr, variables: Sequence[sp.Symbol], scope: Scope) -> Iterator[sp.Expr]:
    """Smoother formulas, of which some multiple is never below |statistic|."""
    yield _bound(statistic, sp.Abs, variables, scope)
    yield 1 + statistic**2
    yield _bound(statistic, lambda part: 1 + part**2, variables, scope)


def _bound(
    expr: Any, size: Callable[[sp.Expr], sp.Expr], variables: Sequence[sp.Symbol], scope: Scope
) -> sp.Expr:
    """By the triangle inequality, with `size` above each part that it does not reach into."""

    def of(part: sp.Expr) -> sp.Expr:
        return _bound(part, size, variables, scope)

    if not depends(expr, variables) or isinstance(expr, _BOUNDED):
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
    return expr if is_nonnegative(expr, scope) else size(expr)
