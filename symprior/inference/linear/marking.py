"""Marking a person's answer, or their chain of lines, where there are matrices."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symprior.algebra.linear.identities import are_the_same
from symprior.algebra.linear.kernels import powers_of, separated
from symprior.algebra.linear.scopes import Scope
from symprior.core.claims import Define, Disputed, HasDensity, HasValue, Line
from symprior.core.context import Context
from symprior.core.display import Label
from symprior.core.domains import Domain
from symprior.core.errors import UndecidedError
from symprior.core.joint import Joint
from symprior.core.matrices import described, shape_of
from symprior.core.questions import OfMatrices
from symprior.core.record import Record, Step
from symprior.core.run import Run
from symprior.core.witness import Witness
from symprior.inference.linear.working import Working
from symprior.inference.marking.answers import following
from symprior.inference.marking.chains import Written, conclude
from symprior.inference.marking.rounding import rounded_from
from symprior.numeric.linear.conditions import in_fractions
from symprior.numeric.linear.values import MatrixValues
from symprior.numeric.linear.witnesses import counterexample
from symprior.parsing.formulas import Places

Variables = tuple[sp.Symbol, ...]
_ROUGHLY = 0.2


class Typed(NamedTuple):
    """A person's answer, read in the result's context."""

    formula: sp.Expr
    is_kernel: bool
    law: Joint | None  # if it came with a support of its own
    places: Places
    has_decimals: bool  # anywhere in it


def _drop(formula: sp.Expr, variables: Variables, work: Working) -> None:
    """The factor that ∝ drops is assumed to be positive, unless it plainly is."""
    constant = separated(formula, variables, work.scope)[0]
    parts = [
        p.base if not p.exponent.is_Integer else p.whole(work.scope) for p in powers_of(constant, work.scope)
    ]
    needed = tuple(sp.Gt(part, 0, evaluate=False) for part in parts)
    if sp.false in work.scope.supposing(needed).assumed:
        raise UndecidedError("The factor that ∝ drops was not shown to be positive.")
    work.provide(needed)


def _refuted(step: Step, new: sp.Expr, old: sp.Expr, witness: Witness, run: Run) -> Record:
    what = "The claim is wrong" if witness.line is None else f"Line {witness.line} does not follow"
    where = "with these data" if run.context.has_values else "on random matrices"
    if shape_of(new) != shape_of(old):
        run.remark("other-shape", what=what, found=described(new), wanted=described(old))
    elif variables := step.line.variables:
        first, second = (a / b for a, b in zip(witness.left, witness.right, strict=True))
        run.remark("other-kernel", what=what, where=where, variables=variables, first=first, second=second)
    else:
        run.remark("other-value", what=what, where=where, found=witness.left[0], wanted=witness.right[0])
    return run.decided("refuted", [step], witness)


def _right_on_the_data(claim: sp.Expr, right: sp.Expr, places: Places, run: Run) -> Record | None:
    """If both are numbers for these data, and equal in exact fractions or to the last digit of a decimal."""
    numbers = MatrixValues.observed(run.context)
    has_numbers = run.context.has_values and numbers.has_numbers_for(sp.Tuple(claim, right))
    if not has_numbers or shape_of(claim) != shape_of(right):
        return None
    exact = in_fractions(right, numbers)
    if exact is not None and exact == in_fractions(claim, numbers):
        run.remark("answer-on-the-data")
        return run.decided("proved")
    if not (claim.is_Rational and places.get(abs(claim))):
        return None
    value = numbers.number(right) if exact is None else sp.Rational(str(exact[0, 0]))
    if (truth := rounded_from(claim, value, places, run.context)) is None:
        return None
    run.remark("answer-rounded", values=(truth,), how=None)
    return run.decided("proved")


def _has_the_support(law: Joint, context: Context) -> bool:
    """Whether each variable has the same space and set in both. Equal kernels say nothing of that."""

    def set_of(name: str, own: Context) -> tuple[object, Domain]:
        x = own.named[name]
        domain = own.stated_for_each(x) if own.is_array(x) else own[x]
        return context.adopt(own.spaces.get(name, sp.S.Reals)), domain.interior().map(context.adopt)

    return all(set_of(x.name, law.context) == set_of(x.name, context) for x in law.variables)


def check_answer(record: Record, typed: Typed, run: Run) -> Record:
    claim, is_kernel = typed.formula, typed.is_kernel
    answer = record.steps[-1].claim
    right = answer.density if isinstance(answer, HasDensity) else record.answer(HasValue)
    variables = answer.density.variables if isinstance(answer, HasDensity) and is_kernel else ()
    work = Working(
        OfMatrices(
            run.topic, subject=right.formula, symbols=record.steps[-1].context, granted=right.conditions
        ),
        run,
    )
    work.provide((*right.conditions, *work.scope.assuming(*right.conditions).where_defined(claim)))
    name = [Label.named("answer"), *(line.name for line in record.claims(Line) if line.name is not None)][-1]
    run.add("derived", Define(right.formula, name))
    run.add("claimed", Define(claim, theirs := Label.named("claim")), up_to_constant=is_kernel)
    differs = functools.partial(
        counterexample, claim, right.formula, variables, run.context, work.scope.assumed
    )
    witness = differs()
    is_proved = not witness and are_the_same(claim, right.formula, variables, work.scope)
    if not is_proved and (verdict := _right_on_the_data(claim, right.formula, typed.places, run)):
        return verdict
    if witness:
        may_be_rounded = typed.has_decimals and not (claim.is_Rational and typed.places.get(abs(claim)))
        if may_be_rounded and run.context.has_values and not differs(least_gap=_ROUGHLY):
            raise UndecidedError(
                "The claim is near the result, and its rounded decimals may account for the gap."
            )
        step = run.establish(Disputed(theirs, source=name, variables=variables))
        return _refuted(step, claim, right.formula, witness, run)
    if not is_proved:
        raise UndecidedError("The claim was neither proved equal to the result nor refuted.")
    if typed.law is not None and not _has_the_support(typed.law, run.context):
        raise UndecidedError("The two supports were not shown to be the same.")
    drops_a_factor = variables and typed.law is None
    if drops_a_factor:
        _drop(claim, variables, work)
    run.remark("answer-right-kernel" if drops_a_factor else "answer-right")
    step = run.establish(following(theirs, name, variables or None, sp.true))
    beyond = work.scope.beyond(Scope(run.context, right.conditions))
    return run.decided("conditional" if beyond else "proved", [step], condition=sp.And(*beyond))


def check_chain(lines: Iterable[Written], over: Variables, context: Context, run: Run) -> Record:
    work, steps, doubt = Working(OfMatrices(run.topic, symbols=context), run), [], None
    run.remark("symbols", symbols=work.members(context.declarations))
    for line in lines:
        new, old = (None if f is None else run.context.adopt(f) for f in (line.formula, line.previous))
        doubt = doubt or line.doubt
        work.move_to(run.context)
        work.provide(work.scope.where_defined(new))
        if old is None:
            run.add(
                "first-line",
                Define(new, line.name or Label.named("unnamed")),
                up_to_constant=line.is_proportional,
            )
            continue
        variables = line.variables_among(over)
        claim = following(new, line.name and old, variables or None, sp.true, line.name)
        if witness := counterexample(new, old, variables, run.context, work.scope.assumed):
            step = run.add("does-not-follow", Disputed(**vars(claim)))
            return _refuted(step, new, old, replace(witness, line=line.number), run)
        if (holds := are_the_same(new, old, variables, work.scope)) and variables:
            _drop(old / new, variables, work)

        steps.append(run.add("follows" if holds else "not-shown", claim))
        doubt = doubt or (
            None if holds else f"Line {line.number} holds on random matrices, but was not proved."
        )
    conclude(steps, doubt, run)
    return work.affirmed(steps)
