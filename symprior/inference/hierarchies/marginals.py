"""The posterior, the evidence and the marginals of a hierarchical model."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

import sympy as sp

from symprior.algebra.identities import constant_factor
from symprior.algebra.tidy import tidy_kernel
from symprior.core import clock
from symprior.core.claims import Equal, Proportional
from symprior.core.display import Label, SideBySide
from symprior.core.errors import UndecidedError
from symprior.core.joint import Hierarchy
from symprior.core.questions import OfHierarchy
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.inference.hierarchies.integrating import Integration
from symprior.inference.hierarchies.opening import open_with_the_joint
from symprior.inference.hierarchies.propriety import by_its_lines
from symprior.probability import totals
from symprior.probability.beliefs import derived, valued
from symprior.probability.proper_lines import has_mass_one

_EFFORT = 12_000  # ticks, in the search for the constant of a joint posterior


def normalised(joint: Hierarchy, run: Run) -> Record:
    """The joint density over its total. Where that cannot be found, a posterior is given up to a constant."""
    line = open_with_the_joint(question := OfHierarchy(run.topic, joint), run)
    if joint.model is None:
        return _over_its_total(Integration(question, line, run))
    with contextlib.suppress(UndecidedError):
        if found := clock.within(_EFFORT, lambda: _over_its_total(Integration(question, line, run.fork()))):
            return found
    run.mark_result()
    run.remark("no-joint-constant")
    if by_its_lines(joint, run) is None:
        run.remark("joint-undecided", what="posterior")
    run.mark_result()
    return derived(run, line.output, line.line.name, joint.prior.conditions, up_to_constant=True)


def _over_its_total(integration: Integration) -> Record:
    run, first, joint = integration.run, integration.line, integration.question.joint
    name, constant = first.line.name, Label.named("normaliser")
    integration.down_to(())
    run.add(
        "normalise",
        Equal(SideBySide(1 / constant, first.line.value), name, first.output / constant),
        because=[first],
    )
    run.mark_result()
    conditions = (*joint.prior.conditions, *integration.conditions)
    return derived(run, first.output / integration.formula, name, conditions, is_normalised=True)


def total(joint: Hierarchy, run: Run) -> Record:
    """The evidence, or as a function of new data their predictive density. The prior must have mass 1."""
    question = OfHierarchy(run.topic, joint)
    integration = Integration(question, open_with_the_joint(question, run), run)
    integration.down_to(())
    conditions = (*joint.prior.conditions, *integration.conditions)
    if run.topic == "evidence":
        return valued(run, conditions, integration.line)
    run.mark_result(integration.line)
    return derived(run, integration.formula, question.name(()), conditions, is_normalised=True)


def marginal(joint: Hierarchy, kept: Sequence[sp.Symbol], run: Run) -> Record:
    """It is normalised if the joint density is known to be proper, and otherwise keeps that one's constant."""
    question, prior = OfHierarchy(run.topic, joint, tuple(kept)), joint.prior
    first = open_with_the_joint(question, run)
    integration = Integration(question, first, run)
    integration.down_to(kept)
    integration.collect([x for x in integration.left if not run.context.is_array(x)])
    name, variables = question.name(integration.left), tuple(integration.left)
    conditions = (*prior.conditions, *integration.conditions)
    if prior.up_to_constant or (has_mass_one(joint) and not any(map(run.context.is_array, variables))):
        kernel = tidy_kernel(integration.formula, variables, run.context)[1]
        if kernel != integration.formula:
            run.add(
                "drop-constants", Proportional(kernel, name, name, variables=variables), parameters=variables
            )
        if not prior.up_to_constant:
            formula, more = totals.normalise(kernel, kernel, name, run, integration.what)
            return derived(run, formula, name, (*conditions, *more), is_normalised=True)
        run.mark_result()
        return derived(run, kernel, name, conditions, up_to_constant=True)
    constant = constant_factor(joint.formula / first.output, joint.unknowns, run.context)
    if constant is None:
        raise UndecidedError("The constant of the joint density was lost.")
    run.add("constants-back", Equal(constant * integration.formula, name, constant * name), because=[first])
    run.mark_result()
    return derived(run, constant * integration.formula, name, conditions, is_normalised=has_mass_one(joint))
