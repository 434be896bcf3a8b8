"""The mean of a polynomial under a master's law."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.linear.differentials import degree, hessian
from symprior.algebra.linear.masters import Master
from symprior.algebra.linear.scopes import Scope
from symprior.algebra.linear.squares import put_in
from symprior.core.claims import Conditions
from symprior.core.errors import UndecidedError
from symprior.core.matrices import Matrix
from symprior.core.shapes import times, trace


def mean_of(polynomial: sp.Expr, master: Master, scope: Scope) -> tuple[sp.Expr, Conditions]:
    """Of a number of degree at most 2, or of a matrix of degree 1, under a master's law."""
    y, order = master.x, degree(polynomial, master.x)
    spread = master.variance() if order == 2 and not isinstance(polynomial, Matrix) else None
    if order == 0:
        return polynomial, ()
    if order > 1 and spread is None:
        raise UndecidedError(f"The mean of this function of {y} was not found.")
    found, conditions = put_in(polynomial, y, master.mean().value, scope), master.mean().conditions
    if spread is None:
        return found, conditions
    return found + scope.tidy(
        trace(times(hessian(polynomial, y, scope.context), spread.value)) / 2
    ), spread.conditions
