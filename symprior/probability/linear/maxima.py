"""The highest point of a kernel with matrices in one unknown, and the curvature of a logarithm."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import sympy as sp

from symprior.algebra.linear.coordinates import block
from symprior.algebra.linear.differentials import along, differential
from symprior.algebra.linear.kernels import collected, gathered, logarithm
from symprior.algebra.linear.masters import Moment
from symprior.algebra.linear.scopes import Scope
from symprior.algebra.linear.squares import put_in
from symprior.core.claims import HasValue
from symprior.core.errors import UndecidedError
from symprior.core.matrices import Partitioned, Positive, Stacked, shape_of
from symprior.core.questions import OfDensity
from symprior.core.shapes import substituted, whole
from symprior.probability.linear.totals import Solver, flat_density, master_of_a_kernel, typical


def best(formula: sp.Expr, x: sp.Symbol, scope: Scope, solve: Solver) -> Moment:
    """Inside its space, with the other unknowns fixed."""
    if scope.context.is_array(x):
        raise UndecidedError(f"With matrices, a highest point is not found for an array such as {x}.")
    if scope.context.space_of(x):
        try:
            master = master_of_a_kernel(formula, x, scope)
        except UndecidedError as doubt:
            raise UndecidedError(
                f"The highest point in {x} has no closed form. A column of real coefficients is searched for, "
                "given numbers for the data and the constants."
            ) from doubt
        if (found := master.mode()) is None:
            raise UndecidedError(f"The highest point in {x} was not found.")
        needs = tuple(
            Positive(scope.tidy(c.args[0])) if isinstance(c, Positive) else c
            for c in (*master.where_it_peaks(), *found.conditions)
        )
        return Moment(scope.tidy(found.value), needs)
    flat, own = flat_density(typical(formula, x, (), scope).kernel, [x], scope)
    if not isinstance(answer := solve(OfDensity("mode", own)).steps[-1].claim, HasValue):
        raise UndecidedError(f"No highest point was found in {x}.")
    place, *conditions = flat.restored(sp.Tuple(answer.formula, *answer.conditions), scope.context)
    inside = (sp.Gt(end.gap(place), 0) for end in scope.context.finite_ends(x))
    return Moment(place, (*conditions, *inside))


def profiled(formula: sp.Expr, x: sp.Symbol, place: sp.Expr, scope: Scope) -> sp.Expr:
    return collected(put_in(formula, whole(x, scope.context), place, scope), scope)


def stacked(places: Mapping[sp.Symbol, sp.Expr], variables: Sequence[sp.Symbol], scope: Scope) -> sp.Expr:
    """One below another. `places` are in the order in which they were found, so each may hold the later ones."""
    found: dict[sp.Symbol, sp.Expr] = {}
    for x, place in reversed(list(places.items())):
        for y, value in found.items():
            place = scope.tidy(substituted(place, y, value)) if place.has(y) else place
        found[x] = place
    if len(variables) == 1:
        return found[variables[0]]
    return Partitioned(
        *(sp.Tuple(found[x] if shape_of(found[x])[1] == 1 else Stacked(found[x])) for x in variables)
    )


def minus_the_hessian(formula: sp.Expr, a: sp.Expr, b: sp.Expr, scope: Scope) -> sp.Expr:
    """One block of it, for the logarithm of the formula."""
    first = along(-logarithm(formula, scope), a, differential(a, 1), scope.context)
    return block(gathered(along(first, b, differential(b, 2), scope.context)), a, b, scope)
