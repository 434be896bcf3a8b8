"""Probability functions of new variables, under an affine map or any map of a few points. No Jacobian enters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from symprior.algebra.cases import listed
from symprior.algebra.kernels import coefficients
from symprior.algebra.signs import direction
from symprior.algebra.tidy import tidy
from symprior.core.claims import Bijection, ByTheorem
from symprior.core.contents import UNDEFINED
from symprior.core.context import Context
from symprior.core.display import At, Relation
from symprior.core.domains import Domain, Span
from symprior.core.errors import InputError
from symprior.core.integrals import put
from symprior.core.joint import Belief
from symprior.core.questions import NewVariables
from symprior.core.run import Run
from symprior.core.witness import Point

_MOST_POINTS = 400


def relabelled(
    density: Belief, variables: NewVariables, run: Run
) -> tuple[sp.Expr, tuple[sp.Symbol, ...]] | None:
    """The new formula and its variables; None if the map is of neither kind."""
    old, context = density.variables, run.context
    formulas = [formula for _, formula in variables]
    if not all(context[x].discrete for x in old) or any(formula in old for formula in formulas):
        return None
    if len(old) == 1 and set(terms := coefficients(formulas[0], old, context)) <= {1, old[0]}:
        (y,) = new = _declared(
            density, variables, [_affine_image(formulas[0], terms[old[0]], old[0], context)], run
        )
        inverse = {old[0]: (y - terms.get(1, 0)) / terms[old[0]]}
        run.establish(Bijection({y: formulas[0]}, inverse))
        return _concluded(density, new, put(density.formula, inverse), _at(density, inverse), run)
    points = all_points(old, context)
    if points is None or not sp.Tuple(*formulas).free_symbols <= set(old):
        return None
    groups: dict[tuple[sp.Expr, ...], list[Point]] = {}
    for point in points:
        image = tuple(tidy(formula.xreplace(point), context) for formula in formulas)
        if sp.Tuple(*image).has(*UNDEFINED, sp.oo, -sp.oo, sp.I):
            raise InputError(f"The map has no real value at {point}.")
        groups.setdefault(image, []).append(point)
    axes = [
        Domain(tuple(map(Span.point, sorted(set(axis), key=float)))) for axis in zip(*groups, strict=True)
    ]
    new = _declared(density, variables, axes, run)
    places = [sp.And(*map(sp.Eq, new, image)) for image in groups]
    sources = [sp.Add(*(_at(density, point) for point in group)) for group in groups.values()]
    masses = [
        tidy(sp.Add(*(put(density.formula, point) for point in group)), context) for group in groups.values()
    ]
    return _concluded(density, new, _table(masses, places), _table(sources, places), run)


def _table(values: list[sp.Expr], places: list[sp.Basic]) -> sp.Expr:
    if isinstance(places[0], sp.And):  # one Piecewise would have SymPy multiply the conditions out
        return sp.Add(
            *(
                value * sp.Piecewise((1, place), (0, True))
                for value, place in zip(values, places, strict=True)
            )
        )
    return sp.Piecewise(*zip(values, [*places[:-1], sp.true], strict=True))


def _affine_image(formula: sp.Expr, slope: sp.Expr, x: sp.Symbol, context: Context) -> Domain:
    way = direction(slope, context)

    def image(end: sp.Expr) -> sp.Expr:
        return end * way if end.is_infinite else tidy(formula.xreplace({x: end}), context)

    spans = []
    for span in context[x].spans:
        low, high = [image(span.low), image(span.high)][::way]
        spans.append(Span.lattice(low, high, span.step * slope * way))
    domain = Domain(tuple(spans[::way]))
    points = listed(domain)
    return (
        Domain(tuple(map(Span.point, points))) if points and not all(p.is_integer for p in points) else domain
    )


def all_points(variables: Sequence[sp.Symbol], context: Context) -> list[Point] | None:
    points: list[Point] = [{}]
    for x in context.ordered(variables):
        rows = [listed(context[x].at(point)) for point in points]
        if any(row is None or not all(value.is_number for value in row) for row in rows):
            return None
        points = [{**point, x: value} for point, row in zip(points, rows, strict=True) for value in row or ()]
        if len(points) > _MOST_POINTS:
            return None
    return points


def _at(density: Belief, point: Point) -> sp.Expr:
    return At(density.name, sp.Tuple(*point), sp.Tuple(*point.values()))


def _declared(
    density: Belief, variables: NewVariables, domains: list[Domain], run: Run
) -> tuple[sp.Symbol, ...]:
    context, role = run.context, run.context.declarations[density.variables[0]].role
    fresh = [replace(d, domain=domain, role=role) for (d, _), domain in zip(variables, domains, strict=True)]
    run.context = Context.of([*context.declarations.values(), *fresh]).assuming(*context.facts)
    new = tuple(run.context.named[d.symbol.name] for d in fresh)
    run.remark("map", map=tuple(Relation(y, "=", f) for y, (_, f) in zip(new, variables, strict=True)))
    run.add("new-values", run.support(density.name_for(new, run.context)), support=run.context.members(new))
    return new


def _concluded(
    density: Belief, new: tuple[sp.Symbol, ...], value: sp.Expr, source: sp.Expr, run: Run
) -> tuple[sp.Expr, tuple[sp.Symbol, ...]]:
    claim = ByTheorem(value, density.name_for(new, run.context), source, theorem="relabelling")
    run.add("relabel", claim, shows_source=isinstance(source, At))
    run.mark_result()
    run.context = run.context.without(density.variables)
    return value, new
