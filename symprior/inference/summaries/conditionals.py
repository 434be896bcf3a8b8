"""The density of some single numbers, given the others."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from symprior.algebra.tidy import tidy_kernel
from symprior.analysis.supports import without_indicators
from symprior.core.claims import Proportional, Provided
from symprior.core.errors import UndecidedError
from symprior.core.joint import Belief
from symprior.core.questions import OfDensity
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.probability import totals
from symprior.probability.beliefs import derived, open_with
from symprior.probability.given_the_rest import slice_of


def conditional(density: Belief, kept: Sequence[sp.Symbol], run: Run) -> Record:
    formula = open_with(OfDensity(run.topic, density, sp.Tuple(*kept)), run)
    name, run.context, indicator, needed = slice_of(density, kept)
    variables, context = tuple(name.of), run.context
    fixed = tuple(context.adopt(x) for x in density.variables if x not in kept)
    run.add("hold-fixed", run.support(name, indicator), fixed=fixed, support=context.members(variables))
    if needed:
        run.add("provided", Provided(sp.And(*needed)))
    kernel = tidy_kernel(without_indicators(context.adopt(formula))[0] * indicator, variables, context)[1]
    source = context.adopt(density.name) * indicator
    run.stand_on(
        run.add(
            "keep",
            Proportional(kernel, name, source, variables=variables),
            variable=variables,
            shows_source=True,
        )
    )
    formula, more = totals.normalise(kernel, kernel, name, run, "conditional")
    if formula.has(sp.zoo):
        raise UndecidedError(
            f"The values that {', '.join(map(str, fixed))} can take were not found. "
            "Declare their sets first, and the rest in terms of them."
        )
    return derived(
        run, formula, name, (*map(context.adopt, density.conditions), *needed, *more), is_normalised=True
    )
