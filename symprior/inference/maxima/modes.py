"""The highest point of a density."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.signs import is_nonnegative
from symprior.core.display import Label
from symprior.core.joint import Belief
from symprior.core.questions import OfDensity
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.inference.maxima.profiling import Profile
from symprior.probability.beliefs import open_with, valued


def mode(density: Belief, run: Run) -> Record:
    _, top = with_its_mode(density, run)
    return valued(run, (*density.conditions, *top.conditions))


def with_its_mode(density: Belief, run: Run) -> tuple[sp.Expr, Profile]:
    """Open the derivation, and take it as far as the mode. The kernel comes first."""
    formula, variables = open_with(OfDensity(run.topic, density), run), density.variables
    kernel = formula.as_independent(*variables, as_Add=False)[1]
    kernel = kernel if is_nonnegative(kernel, run.context) else formula
    top = Profile(kernel, density.name, sp.log(density.name), variables, "density", run)
    top.highest(Label.named("mode", variables, density.name.given))
    return kernel, top
