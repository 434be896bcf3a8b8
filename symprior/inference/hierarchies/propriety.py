"""Whether a joint density has a finite total. Proper conditionals do not show that it has."""

from __future__ import annotations

import contextlib
from dataclasses import replace

import sympy as sp

from symprior.calculus.mass import total_mass
from symprior.core import clock
from symprior.core.claims import Decision, ProperByItsLines
from symprior.core.errors import DoesNotExistError, UndecidedError
from symprior.core.joint import Belief, Hierarchy
from symprior.core.questions import OfHierarchy
from symprior.core.record import Record, Step
from symprior.core.repeats import spelt_out
from symprior.core.run import Run
from symprior.core.witness import Witness
from symprior.inference.hierarchies.integrating import Integration
from symprior.inference.hierarchies.opening import open_with_the_joint
from symprior.probability import totals
from symprior.probability.joining import hierarchy
from symprior.probability.proper_lines import ceiling, left_of

_EFFORT = 6_000  # ticks: about a second


def check_proper(joint: Hierarchy, run: Run) -> Record:
    """DoesNotExistError if it is shown not to be."""
    line = open_with_the_joint(question := OfHierarchy("propriety", joint), run)
    if (step := by_its_lines(joint, run)) is not None:
        return run.affirmed([step], joint.prior.conditions)
    with contextlib.suppress(UndecidedError):
        attempt = run.fork()
        if (
            record := clock.within(
                _EFFORT, lambda: _by_integrating(Integration(question, line, attempt, exact=False))
            )
        ) is not None:
            return record
    run.remark("joint-undecided", what="posterior" if joint.given else "density")
    run.mark_result()
    return run.answered(Decision("undecided"))


def verdict(density: Belief, run: Run) -> Record:
    try:
        return check_proper(hierarchy(density), run)
    except DoesNotExistError as error:
        *steps, last = error.record.steps
        return replace(error.record, steps=(*steps, replace(last, claim=Decision("refuted", Witness(({},))))))


def by_its_lines(joint: Hierarchy, run: Run) -> Step | None:
    """Under a proper prior the evidence is finite for almost all data. Observed data need a bounded likelihood."""
    model, context = joint.model, run.context
    if model is not None and not model.data:
        return None
    is_discrete, is_observed = joint.has_discrete_data, joint.is_observed
    rest, variables = left_of(joint.prior, ceiling(joint) if is_observed else sp.S.One, context)
    grounds = []
    if variables:
        if any(map(context.is_array, variables)):
            return None
        mass = clock.if_quick(lambda: total_mass(rest, variables, context, value=False))
        if mass is None or mass.condition is not sp.true:
            return None
        grounds = [run.establish(mass.claim, mass.grounds)]
    rule = (
        "proper-by-prior" if is_discrete else "proper-by-ceiling" if is_observed else "proper-almost-surely"
    )
    return run.add(
        rule if model else "proper-lines", ProperByItsLines(is_discrete or is_observed), because=grounds
    )


def _by_integrating(integration: Integration) -> Record:
    integration.all_arrays()
    run, gone = integration.run, integration.closed_forms()
    conditions, steps = integration.conditions, [integration.line]
    if gone:
        mass = total_mass(integration.formula, gone, run.context, value=False)
        if mass.condition is sp.false:
            run.stand_on(integration.line)
            raise totals.improper(mass, integration.what, run)
        totals.show_decisive(mass, run)
        conditions, steps = conditions + mass.conditions, [*steps, run.establish(mass.claim, mass.grounds)]
    condition = sp.And(*conditions, *integration.question.joint.prior.conditions, *run.assumed)
    run.remark(
        "joint-proper" if condition is sp.true else "proper-if",
        what=integration.what,
        condition=spelt_out(condition, run.context),
    )
    return run.decided("proved" if condition is sp.true else "conditional", steps, condition=condition)
