"""Checking an answer: that it is what was asked for, as its premises left it, with every condition they need."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence

import sympy as sp

from symprior.algebra.conditions import parts_of
from symprior.checking.conditions import implied, is_inside, same_support
from symprior.checking.links import link
from symprior.checking.outcomes import Outcome, required, weakest
from symprior.checking.premises import Established, Premises
from symprior.checking.theories.base import Theory
from symprior.core.claims import (
    Answer,
    Assume,
    Conditions,
    Converges,
    Decision,
    DoesNotExist,
    Equal,
    HasConditionals,
    HasDensity,
    HasValue,
    Line,
    Provided,
    Regular,
)
from symprior.core.context import Context
from symprior.core.joint import Belief
from symprior.core.record import Record, Step


def answer_outcome(answer: Answer, at: Premises, theory: Theory, steps: Sequence[Step]) -> Outcome:
    """`steps` are all of those that belong to the same question."""
    if (own := theory.answer(answer, at)) is not None:
        return own
    if isinstance(answer, DoesNotExist):
        return weakest([theory.does_not_exist(answer.reason, at), _are_stated(theory, steps)])
    if isinstance(answer, HasConditionals):
        return theory.has_every_conditional(at)
    if isinstance(answer, Decision):
        if answer.status == "undecided":
            return "unchecked"  # there is no result to cover
        is_consistent = (answer.status == "conditional") == (answer.condition is not sp.true)
        found = [
            theory.decision(answer, at),
            required(is_consistent and (answer.status == "refuted") == bool(answer.witness)),
        ]
        if answer.status == "refuted":
            return weakest([*found, _are_stated(theory, steps)])
        return weakest([*found, _carried((answer.condition,), at, theory, steps)])
    lines = [known for known in at.lines if known.line is at.steps[-1].claim]
    if lines and not theory.has_definitions:
        formula = (
            answer.density.formula if isinstance(answer, HasDensity) else at.record.answer(HasValue).formula
        )
        return weakest([link(at.resolved(lines[0].value), formula, at), "unchecked"])
    if not (lines and lines[0].is_answer):
        return "failed"
    if isinstance(answer, HasValue):
        value = link(at.resolved(lines[0].value), answer.formula, at)
        return weakest([value, required(lines[0].is_exact), _carried(answer.conditions, at, theory, steps)])
    assert isinstance(answer, HasDensity)
    density = answer.density
    return weakest(
        [_density(density, lines[0], at, theory, steps), _carried(density.conditions, at, theory, steps)]
    )


def _density(
    density: Belief, known: Established, at: Premises, theory: Theory, steps: Sequence[Step]
) -> Outcome:
    context, variables = at.context, tuple(map(at.context.adopt, density.variables))
    support, value = theory.support(at), at.resolved(known.value)
    declared = density.context.declarations.items()
    new = {
        s: density.context.adopt(d.meaning)
        for s, d in declared
        if d.meaning is not None and s.name not in context.named
    }
    found = [
        required(known.line.name is not None and known.line.name.key == density.name.key),
        required(known.is_exact or density.up_to_constant),
        link(
            value,
            context.adopt(density.formula.xreplace(new)),
            at,
            variables if density.up_to_constant else (),
        ),
        *(
            implied(context.adopt(density.context[s].contains(meaning)), (), context)
            for s, meaning in new.items()
        ),
        same_support(density.domains, support, context),
    ]
    if density.as_shown is not None:
        found.append(link(value, at.resolved(density.as_shown), at))
    if density.is_normalised:
        found.append(is_inside(support, known.has_mass_one_on or {}, context))
    for step in (
        () if theory.outgrows_its_lines else _named_lines(steps)
    ):  # each must hold on all of the support
        if all(x.name in step.context.named for x in variables):
            found.append(
                is_inside(support, {x: step.context[step.context.adopt(x)] for x in variables}, context)
            )
    return weakest(found)


def _named_lines(steps: Sequence[Step]) -> list[Step]:
    """But for the given ones, and the Jacobians of branches, which hold on their own parts."""
    lines = (step for step in steps if isinstance(step.claim, Line) and not isinstance(step.claim, Assume))
    return [step for step in lines if step.line.name is not None and step.line.name.kind != "jacobian"]


def _are_stated(theory: Theory, steps: Sequence[Step]) -> Outcome:
    """A negative answer carries no conditions, so each assumption must be a step on its page."""
    stated = {step.claim.condition for step in steps if isinstance(step.claim, Provided)}
    return required(stated.issuperset(theory.doubts()))


def _carried(conditions: Conditions, at: Premises, theory: Theory, steps: Sequence[Step]) -> Outcome:
    """Whether the answer's conditions include all that were stated, and imply all that were used."""
    context = Context(at.context.declarations)
    stated = parts_of(
        *(context.adopt(step.claim.condition) for step in steps if isinstance(step.claim, Provided))
    )
    carried = parts_of(*map(context.adopt, conditions))
    granted = steps[0].context.facts if theory.grants_its_facts else ()
    needed = [*theory.doubts(), *theory.needs(at), *_used(steps, at.record, granted)]
    wider = functools.reduce(Context.merged, (step.context for step in steps), context)
    wider = Context({s: d for s, d in wider.declarations.items() if context.adopt(s) == s})
    found = (implied(theory.settled(condition, at), carried, wider) for condition in dict.fromkeys(needed))
    return weakest([required(set(stated) <= set(carried)), *found])


def _used(steps: Sequence[Step], record: Record, granted: Sequence[sp.Expr]) -> Iterator[sp.Basic]:
    """The conditions of the steps and of their premises, and the facts that those were worked out under."""
    facts = [fact for step in _named_lines(steps) for fact in step.context.facts]
    for step in steps:
        premises = [record.steps[k] for k in step.premises]
        if isinstance(step.claim, Line):
            yield from (c for s in (step, *premises) if isinstance(s.claim, Line) for c in s.claim.conditions)
        if isinstance(step.claim, Equal):
            facts += (fact for premise in premises for fact in premise.context.facts)
        if isinstance(step.claim, Provided | Line):
            yield from (s.claim.condition for s in premises if isinstance(s.claim, Regular | Converges))
    yield from (sp.Gt(fact, 0) for fact in facts if fact not in granted)
