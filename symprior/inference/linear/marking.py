"""Marking a person's answer, or their chain of lines, where there are matrices."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import sympy as sp

from symprior.algebra.linear.identities import are_equal, are_proportional
from symprior.algebra.linear.scopes import Scope
from symprior.core.claims import Define, Disputed, HasDensity, HasValue, Line
from symprior.core.context import Context
from symprior.core.display import Label
from symprior.core.errors import InputError, UndecidedError
from symprior.core.matrices import described, shape_of
from symprior.core.questions import OfMatrices
from symprior.core.record import Record, Step
from symprior.core.run import Run
from symprior.inference.linear.working import Working
from symprior.inference.marking.answers import following
from symprior.inference.marking.chains import Written
from symprior.numeric.linear import trials
from symprior.numeric.linear.witnesses import witness_to

Variables = tuple[sp.Symbol, ...]


def _follows(new: sp.Expr, old: sp.Expr, variables: Variables, scope: Scope) -> bool | None:
    """None if it was neither proved nor refuted."""
    if trials.agree(new, old, scope.context, scope.assumed, variables) is False:
        return False
    return (are_proportional(new, old, variables, scope) if variables else are_equal(new, old, scope)) or None


def _refuted(
    step: Step, new: sp.Expr, old: sp.Expr, variables: Variables, work: Working, line: int | None = None
) -> Record:
    what = "The claim is wrong" if line is None else f"Line {line} does not follow"
    witness = witness_to(new, old, variables, work.scope.context, work.scope.assumed)
    if shape_of(new) != shape_of(old):
        work.run.remark("other-shape", what=what, found=described(new), wanted=described(old))
    elif variables:
        first, second = (a / b for a, b in zip(witness.left, witness.right, strict=True))
        work.run.remark("other-kernel", what=what, variables=variables, first=first, second=second)
    else:
        work.run.remark("other-value", what=what, found=witness.left[0], wanted=witness.right[0])
    return work.run.decided("refuted", [step], replace(witness, line=line))


def check_answer(record: Record, claim: sp.Expr, run: Run, *, is_kernel: bool) -> Record:
    """The claim has been read in the result's context."""
    answer = record.steps[-1].claim
    right = answer.density if isinstance(answer, HasDensity) else record.answer(HasValue)
    variables = answer.density.variables if isinstance(answer, HasDensity) and is_kernel else ()
    work = Working(OfMatrices(run.topic, subject=right.formula, symbols=record.steps[-1].context), run)
    work.provide((*right.conditions, *work.scope.assuming(*right.conditions).where_defined(claim)))
    name = [Label.named("answer"), *(line.name for line in record.claims(Line) if line.name is not None)][-1]
    run.add("derived", Define(right.formula, name))
    run.add("claimed", Define(claim, theirs := Label.named("claim")), up_to_constant=is_kernel)
    holds = _follows(claim, right.formula, variables, work.scope)
    if holds is None:
        raise UndecidedError(
            "The claim agrees with the result on random matrices, but was not proved equal to it."
        )
    if not holds:
        step = run.establish(Disputed(theirs, source=name, variables=variables))
        return _refuted(step, claim, right.formula, variables, work)
    run.remark("answer-right-kernel" if variables else "answer-right")
    step = run.establish(following(theirs, name, variables or None, sp.true))
    beyond = work.scope.beyond(Scope(run.context, right.conditions))
    return run.decided("conditional" if beyond else "proved", [step], condition=sp.And(*beyond))


def check_chain(lines: Iterable[Written], over: Variables, context: Context, run: Run) -> Record:
    work, steps, doubt = Working(OfMatrices(run.topic, symbols=context), run), [], None
    run.remark("symbols", symbols=work.members(context.declarations))
    for line in lines:
        new, old = (None if f is None else run.context.adopt(f) for f in (line.formula, line.previous))
        work.move_to(run.context)
        work.provide(work.scope.where_defined(new))
        if old is None:
            run.add(
                "first-line",
                Define(new, line.name or Label.named("unnamed")),
                up_to_constant=line.is_proportional,
            )
            continue
        if line.is_proportional and not over:
            raise InputError(
                f"Line {line.number}: ∝ needs `over`, the variables that the dropped factor must be free of."
            )
        variables = over if line.is_proportional else ()
        claim = following(new, line.name and old, variables or None, sp.true, line.name)
        if (holds := _follows(new, old, variables, work.scope)) is False:
            return _refuted(
                run.add("does-not-follow", Disputed(**vars(claim))), new, old, variables, work, line.number
            )
        steps.append(run.add("follows" if holds else "not-shown", claim))
        doubt = doubt or (
            None if holds else f"Line {line.number} holds on random matrices, but was not proved."
        )
    if not steps:
        raise InputError("There is nothing to check: a chain needs at least two formulas.")
    if doubt:
        raise UndecidedError(doubt)
    run.remark("chain-right")
    return work.affirmed(steps)
