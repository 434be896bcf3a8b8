"""The verdict on one step, by every means that there is and within its time."""

from __future__ import annotations

from dataclasses import replace

from symprior.auditing.judging import reasons
from symprior.auditing.judging.confirming import confirmed
from symprior.auditing.judging.joint_laws import by_joint_laws
from symprior.auditing.judging.matrices import by_random_matrices, has_matrices
from symprior.auditing.judging.meanings import Meanings
from symprior.auditing.judging.refuting import refuted
from symprior.auditing.judging.stand_ins import by_stand_ins, needs_stand_ins
from symprior.auditing.judging.steps import Verdict, WrittenStep, unchecked
from symprior.auditing.meaning.laws import family_of
from symprior.core import clock

_JUDGED = ("=", ":=", "∝", "≈", "~")


def judge(step: WrittenStep, seconds: float) -> Verdict:
    if step.sign not in _JUDGED or (step.sign == "~" and not any(map(family_of, step.right.readings))):
        return unchecked("not an equality")
    if not (step.left.readings and step.right.readings):
        return unchecked("unreadable")
    try:
        with clock.limit(seconds):
            return _verdict(step)
    except clock.OutOfTime:
        return unchecked("out of time")
    except RecursionError:
        return unchecked("unreadable")


def _verdict(step: WrittenStep) -> Verdict:
    may_be_a_rule, meanings = step.sign in ("=", "∝", ":="), Meanings(step)
    general = by_joint_laws(step) if may_be_a_rule and not needs_stand_ins(step) else None
    if general is not None and general.status == "correct":
        return general
    verdict = confirmed(meanings) or general
    if verdict is None and may_be_a_rule and needs_stand_ins(step):
        verdict = by_stand_ins(step)
    verdict = _with_matrices(step, verdict or refuted(meanings))
    if verdict.status == "wrong" and step.before_slip is not None:
        side, place = step.before_slip
        again = replace(step, left=side, sign="∝" if "∝" in step.earlier_signs else step.sign)
        if _with_matrices(again, confirmed(Meanings(again)) or verdict).status == "correct":
            return reasons.carried_forward(place)  # the author has recovered
    return verdict


def _with_matrices(step: WrittenStep, in_numbers: Verdict) -> Verdict:
    return (
        by_random_matrices(step, in_numbers) if step.sign in ("=", "∝") and has_matrices(step) else in_numbers
    )
