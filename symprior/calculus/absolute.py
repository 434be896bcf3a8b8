"""Integrals of a weight, which is never negative, times a statistic, which may change sign.

Such an integral exists only if it converges absolutely. Otherwise the order of integration decides the value,
and an odd inner integral gives 0 where there is nothing to be had.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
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
    is_finite = all(
        scope[x].discrete and not sp.Tuple(scope[x].low, scope[x].high).has(sp.oo, -sp.oo) for x in variables
    )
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

    def bound(part: Any) -> sp.Expr:
        if not depends(part, variables) or isinstance(part, _BOUNDED):
            return sp.S.One
        if part.is_Mul:
            return sp.Mul(*map(bound, part.args))
        if part.is_Pow and part.exp.is_Rational and part.exp > 0:
            return bound(part.base) ** sp.ceiling(part.exp) + int(not part.exp.is_Integer)
        if part.is_Add or isinstance(part, sp.Abs | sp.Max | sp.Min):
            return sp.Add(*map(bound, part.args))
        if isinstance(part, sp.floor | sp.ceiling):
            return 1 + bound(part.args[0])
        if isinstance(part, sp.Piecewise):
            return sp.Add(*(bound(piece) for piece, _ in part.args))
        return part if is_nonnegative(part, scope) else sp.Abs(part)

    yield bound(statistic)
    yield 1 + statistic**2
    yield bound(statistic).replace(sp.Abs, lambda inside: 1 + inside**2)
