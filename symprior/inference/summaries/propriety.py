"""Whether a density has a finite total."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.conditions import positive_parts, where_not_zero
from symprior.algebra.products import product
from symprior.calculus.checked import integral
from symprior.calculus.mass import Mass, total_mass
from symprior.core import clock
from symprior.core.claims import Equal
from symprior.core.errors import InputError
from symprior.core.integrals import unevaluated
from symprior.core.joint import Belief
from symprior.core.questions import OfDensity
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.core.witness import Witness
from symprior.probability.beliefs import open_with


def check_proper(density: Belief, run: Run) -> Record:
    """Proved, refuted with the place where the integral diverges, or the exact condition."""
    formula, context = open_with(OfDensity(run.topic, density), run), run.context
    if not product(formula, context).number:
        raise InputError("The density is 0 everywhere.")
    mass = total_mass(formula, density.variables, context, value=False)
    run.show(mass.comparisons)
    if mass.condition is sp.false:
        step = run.add("improper", mass.claim, because=mass.grounds, what="density")
        return run.decided(
            "refuted", [step], Witness(({mass.culprit.variable: mass.culprit.point},) if mass.culprit else ())
        )
    _show_value(formula, density, mass, run)
    run.context = context
    step = run.add(
        "proper" if mass.condition is sp.true else "proper-if",
        mass.claim,
        because=mass.grounds,
        what="density",
    )
    if mass.condition is sp.true:
        return run.affirmed([step], (*density.assumed, *where_not_zero(formula, density.variables, context)))
    return run.decided("conditional", [step], condition=sp.And(mass.condition, *run.assumed))


def _show_value(formula: sp.Expr, density: Belief, mass: Mass, run: Run) -> None:
    """The verdict stands without the value, unless the value is what proved it."""
    context = run.context = run.context.assuming(*positive_parts(mass.conditions))
    lemma = mass.integral or clock.if_quick(lambda: total_mass(formula, density.variables, context).integral)
    if lemma is not None:
        value, method = integral(lemma, formula, density.variables, run, conditions=mass.conditions)
        claim = Equal(
            value, source=unevaluated(density.name, density.variables, context), conditions=mass.conditions
        )
        run.add("total", claim, because=[lemma], method=method)
