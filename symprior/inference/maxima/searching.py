"""A highest point by numbers, where no equation was solved."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
import sympy as sp

from symprior.analysis.polishing import has_derivatives, polished, polished_between_kinks
from symprior.core.contents import UNDEFINED
from symprior.core.context import Context
from symprior.core.display import Label
from symprior.core.errors import UndecidedError
from symprior.core.integrals import ranges_of
from symprior.core.joint import Belief, Factor
from symprior.core.run import Run
from symprior.inference.maxima.summits import highest_point
from symprior.inference.summaries.quantiles import Distribution
from symprior.numeric import maxima

Point = dict[sp.Symbol, sp.Expr]
_LEVEL = 1e-7  # in the logarithm of the height


def over_the_faces(
    formula: sp.Expr, closed: Mapping[sp.Symbol, Sequence[sp.Expr]], what: str, run: Run
) -> Point:
    """The inside of the ranges is searched, and so is each face that the `closed` ends give."""
    faces = (
        {x: end for x, end in zip(closed, face, strict=True) if end is not None}
        for face in itertools.product(*([None, *ends] for ends in closed.values()))
    )
    found = [_summit_of(formula, list(closed), face, run.context) for face in faces]
    highest = max(found, key=lambda summit: summit.height)
    best = next((own for own in found if own.doubt is None and own.height > highest.height - _LEVEL), None)
    if best is None:
        raise UndecidedError(
            f"A numerical search found no single highest point of the {what}: {highest.doubt}."
        )
    where = run.context.members(closed)
    run.remark("searched", what=what, where=where, points=maxima.SCATTERED, starts=maxima.STARTS)
    return best.place


def _summit_of(formula: sp.Expr, variables: list[sp.Symbol], face: Point, context: Context) -> maxima.Summit:
    ranges = [(x, domain.at(face)) for x, domain in ranges_of(variables, context) if x not in face]
    if (formula := formula.xreplace(face)).has(*UNDEFINED) or formula == 0:
        where = " and ".join(f"{x} = {end}" for x, end in face.items())
        return maxima.Summit({}, -np.inf if formula == 0 else np.inf, f"it has no value where {where}")
    place, height, doubt = maxima.summit(formula, ranges, context.numbers)
    if doubt is None and place and has_derivatives(formula):
        if (better := polished(formula, place, context)) is None:
            doubt = f"it is level, or goes on rising, near {maxima.described(place)}"
        place = better or place
    elif doubt is None and place:
        place = polished_between_kinks(formula, place, context)
    return maxima.Summit({**place, **face}, height, doubt)


def along_the_mass(formula: sp.Expr, x: sp.Symbol, what: str, run: Run) -> Point:
    """A search that takes lattices, ranges in pieces and poles, but needs a finite total."""
    density = Belief((Factor(formula, (x,)),), (x,), run.context, Label.named("kernel", [x]), is_derived=True)
    place = {x: highest_point(Distribution(density))}
    run.remark("searched-the-mass", what=what, where=run.context.members([x]))
    if place[x].is_Float and not has_derivatives(formula):
        return polished_between_kinks(formula, place, run.context)
    is_smooth = place[x].is_Float
    return (polished(formula, place, run.context) if is_smooth else None) or place  # a flat top is one too
