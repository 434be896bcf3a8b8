"""The posterior, the evidence and the marginals of a hierarchical model."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace

import sympy as sp

from symprior.algebra.identities import constant_factor
from symprior.algebra.kernels import constant_and_kernel
from symprior.algebra.tidy import tidy_kernel
from symprior.analysis.on_the_data import with_observed_entries
from symprior.core import clock
from symprior.core.arrays import reindexed, stem
from symprior.core.claims import Assume, Equal, HasDensity, IsOneEntry, Proportional
from symprior.core.data_product import NUMERICAL
from symprior.core.display import Label, SideBySide
from symprior.core.errors import InputError, UndecidedError
from symprior.core.joint import Hierarchy
from symprior.core.questions import OfDensity, OfHierarchy
from symprior.core.record import Record
from symprior.core.repeats import is_under_an_index
from symprior.core.run import Run
from symprior.inference.hierarchies.integrating import Integration
from symprior.inference.hierarchies.opening import open_with_the_joint
from symprior.inference.hierarchies.propriety import by_its_lines
from symprior.probability import totals
from symprior.probability.beliefs import derived, valued
from symprior.probability.proper_lines import prior_is_a_law

_EFFORT = 12_000  # ticks, in the search for the constant of a joint posterior


def normalised(joint: Hierarchy, run: Run) -> Record:
    """The joint density over its total. Where that cannot be found, a posterior is given up to a constant."""
    line = open_with_the_joint(question := OfHierarchy(run.topic, joint), run)
    if joint.model is None:
        return _over_its_total(Integration(question, line, run, exact=True))
    with contextlib.suppress(UndecidedError):
        if found := clock.within(
            _EFFORT, lambda: _over_its_total(Integration(question, line, run.fork(), exact=True))
        ):
            return found
    run.mark_result()
    run.remark("no-joint-constant")
    if by_its_lines(joint, run) is None:
        run.remark("joint-undecided", what="posterior")
    run.mark_result()
    return derived(
        run, line.output, question.name(joint.unknowns), joint.prior.conditions, up_to_constant=True
    )


def _over_its_total(integration: Integration) -> Record:
    run, first, joint = integration.run, integration.line, integration.question.joint
    name, constant = integration.question.name(joint.unknowns), Label.named("normaliser")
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
    """The mass; or under a prior of mass 1 the evidence, or as a function of new data their predictive density."""
    question = OfHierarchy(run.topic, joint)
    integration = Integration(question, open_with_the_joint(question, run), run, exact=True)
    integration.down_to(())
    conditions = (*joint.prior.conditions, *integration.conditions)
    if run.topic != "predictive":
        return valued(run, conditions, integration.line)
    run.mark_result(integration.line)
    return derived(run, integration.formula, question.name(()), conditions, is_normalised=True)


def marginal(joint: Hierarchy, kept: Sequence[sp.Symbol], run: Run) -> Record:
    """It is normalised if the joint density is known to be proper, and otherwise keeps that one's constant."""
    question, prior = OfHierarchy(run.topic, joint, tuple(kept)), joint.prior
    first = open_with_the_joint(question, run)
    has_mass_one = prior_is_a_law(joint)
    is_a_law = has_mass_one and not any(map(joint.context.is_array, kept))
    if prior.up_to_constant or is_a_law:
        attempt = Integration(question, first, run.fork(), exact=False)
        name, kernel = _down_to(kept, attempt)
        with contextlib.suppress(UndecidedError):  # the joint density's own constant will do
            return _up_to_a_constant(kernel, name, attempt, is_a_law)
    integration = Integration(question, first, run, exact=True)
    name, kernel = _down_to(kept, integration)
    if (constant := constant_factor(joint.formula / first.output, joint.unknowns, run.context)) is None:
        raise UndecidedError("The constant of the joint density was lost.")
    run.add("constants-back", Equal(constant * integration.shown, name, constant * name), because=[first])
    run.mark_result()
    conditions = (*prior.conditions, *integration.conditions)
    return derived(run, constant * kernel, name, conditions, is_normalised=has_mass_one)


def of_one_entry(record: Record, places: Mapping[str, sp.Expr]) -> Record:
    """A typical entry's marginal, said of a numbered one."""
    typical, context = (
        record.answer(HasDensity).density.spelt_out(),
        record.answer(HasDensity).density.context,
    )
    indices = {
        i.symbol.name: i
        for x in typical.variables
        if stem(x) != x.name
        for i in context.arrays[stem(x)].indices
    }
    beyond = (context.adopt(indices[letter].last) - place + 1 for letter, place in places.items())
    inside = [gap > 0 for gap in beyond] + [
        place >= indices[letter].first for letter, place in places.items()
    ]
    if sp.false in (condition.xreplace(context.numbers) for condition in inside):
        raise InputError(f"There is no entry {', '.join(map(str, places.values()))}.")
    needed = tuple(c for c in inside if c.xreplace(context.numbers) is not sp.true)
    one = typical.changed(lambda formula: reindexed(formula, places))
    one = one.changed(functools.partial(with_observed_entries, context=one.context))
    run = Run("density", places=record.places)
    one = replace(one, conditions=one.conditions + needed)
    run.ask(OfDensity(run.topic, one), one.context)
    is_one = run.establish(IsOneEntry(places), [run.include(record)])
    line = run.add(
        "one-entry",
        Assume(one.formula, one.name),
        because=[is_one],
        entry=one.variables,
        up_to_constant=one.up_to_constant,
    )
    run.mark_result()
    return run.answered(HasDensity(one), [line])


def _down_to(kept: Sequence[sp.Symbol], integration: Integration) -> tuple[Label, sp.Expr]:
    integration.down_to(kept)
    integration.collect()
    return integration.question.name(integration.left), integration.formula


def _up_to_a_constant(formula: sp.Expr, name: Label, integration: Integration, is_a_law: bool) -> Record:
    run, variables = integration.run, tuple(name.of)
    conditions, kernel = (*integration.question.joint.prior.conditions, *integration.conditions), formula
    if not is_under_an_index(formula, variables) and not formula.has(*NUMERICAL):
        kernel = tidy_kernel(constant_and_kernel(formula, variables, run.context)[1], variables, run.context)[
            1
        ]
    if kernel != formula:
        run.add("drop-constants", Proportional(kernel, name, name, variables=variables), parameters=variables)
    if not is_a_law:
        run.mark_result()
        return derived(run, kernel, name, conditions, up_to_constant=True)
    run.stand_on(line := run.line(name))
    formula, more = totals.normalise(kernel, line.line.value, name, run, integration.what)
    return derived(run, formula, name, (*conditions, *more), is_normalised=True)
