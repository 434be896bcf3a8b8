"""Posteriors, marginals, predictives and totals."""

from __future__ import annotations

import contextlib
from dataclasses import replace

import sympy as sp

from symprior.core import clock
from symprior.core.claims import Decision, Equal, HasDensity, ProperByItsLines
from symprior.core.display import Factors
from symprior.core.errors import DoesNotExistError, UndecidedError
from symprior.core.joint import Belief, Sampling
from symprior.core.questions import OfMatrices
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.core.witness import Witness
from symprior.inference.linear.eliminating import Elimination
from symprior.inference.linear.working import Working
from symprior.probability.linear import lines

_EFFORT = 12_000  # ticks: a second or two, for a search that the result can do without


def as_given(model: Sampling | None, density: Belief | None, *, places: int = 0) -> Record:
    run = Run("density" if model is None else "model", places=places)
    work = Working(OfMatrices(run.topic, model, density), run, is_lenient=True)
    if density is None:
        assert model is not None
        return work.valued(work.introduce_model(model))
    run.mark_result(step := work.introduce(density, density.name))
    return run.answered(HasDensity(density), [step])


def _normalised(joint: Elimination) -> Record:
    """As a product of conditional densities."""
    name, work = joint.name, joint.work
    steps, factors = zip(*joint.factorise(), strict=True)
    line = steps[0]
    if steps[1:]:
        names = Factors(*(step.line.name for step in steps))
        claim = Equal(Factors(*(step.output for step in steps)), name, names)
        line = work.run.add("multiply", claim, shows_source=True, minor=True)
        work.run.remark("product-of", product=sp.Eq(name, names, evaluate=False))
        work.run.mark_result()
    return work.derived(line, factors, is_normalised=True)


def _as_a_kernel(joint: Elimination) -> Record:
    work, question = joint.work, joint.question
    work.run.mark_result(joint.line)
    if not joint.is_exact:
        is_proper = lines.is_proper(question, work.scope) and question.topic == "posterior"
        work.run.remark("no-joint-constant" if is_proper else "joint-undecided", what=work.what)
        work.run.mark_result()
    return work.derived(joint.line, is_normalised=joint.is_exact)


def density_of(question: OfMatrices, run: Run) -> Record:
    """Of the variables that are kept: normalised and named if it can be, and otherwise as a kernel."""
    assert question.prior is not None
    gone = [x for x in question.variables if x not in question.kept]
    work = Working(question, run)
    joint = Elimination(work.fork(), is_exact=False)
    joint.integrate_all(gone)
    with contextlib.suppress(UndecidedError):
        if record := clock.within(_EFFORT, lambda: _normalised(joint.fork())):
            return record
    if question.topic != "posterior" and lines.has_mass_one(question.prior, work.scope):
        joint = Elimination(work, is_exact=True)
        joint.integrate_all(gone)
    elif question.topic == "normalise":
        raise UndecidedError("The total of this density was not found.")
    return _as_a_kernel(joint)


def total(question: OfMatrices, run: Run) -> Record:
    """The evidence, or a density's mass."""
    assert question.prior is not None
    joint = Elimination(Working(question, run), is_exact=True)
    joint.integrate_all(question.prior.variables)
    return joint.work.valued(joint.line)


def propriety(question: OfMatrices, run: Run) -> Record:
    """DoesNotExistError if it is shown to be improper."""
    joint = Elimination(work := Working(question, run), is_exact=True)
    if lines.is_proper(question, work.scope):
        model = question.model
        is_for_all = model is None or lines.is_discrete(model)
        rule = (
            "proper-lines" if model is None else "proper-by-prior" if is_for_all else "proper-almost-surely"
        )
        return work.affirmed([run.add(rule, ProperByItsLines(is_for_all))])
    with contextlib.suppress(UndecidedError):
        if record := clock.within(_EFFORT, lambda: _with_a_total(joint.fork())):
            return record
    run.remark("joint-undecided", what=work.what)
    run.mark_result()
    return run.answered(Decision("undecided"))


def _with_a_total(joint: Elimination) -> Record:
    joint.integrate_all(joint.variables)
    joint.work.run.remark("joint-proper", what=joint.work.what)
    return joint.work.affirmed([joint.line])


def verdict(density: Belief, run: Run) -> Record:
    try:
        return propriety(OfMatrices(run.topic, prior=density), run)
    except DoesNotExistError as error:
        *steps, last = error.record.steps
        return replace(error.record, steps=(*steps, replace(last, claim=Decision("refuted", Witness(({},))))))
