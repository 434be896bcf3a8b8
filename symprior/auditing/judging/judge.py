"""The verdict on one step, by every means that there is and within its time."""

from __future__ import annotations

from dataclasses import replace

from symprior.auditing.judging import reasons
from symprior.auditing.judging.rules import by_general_rules
from symprior.auditing.judging.steps import Typed, Verdict, unchecked
from symprior.auditing.judging.verdicts import Judge
from symprior.auditing.meaning.laws import family_of
from symprior.core import clock

_JUDGED = ("=", ":=", "∝", "≈", "~")


def judge(step: Typed, seconds: float) -> Verdict:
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


def _verdict(step: Typed) -> Verdict:
    stated = Judge(step)
    general = by_general_rules(step)
    verdict = (
        general
        if general and general.status == "correct"
        else stated.confirmed() or general or stated.refuted()
    )
    if verdict.status == "wrong" and step.before_slip is not None:
        side, place = step.before_slip
        if Judge(replace(step, left=side, sign="∝" if "∝" in step.earlier_signs else step.sign)).confirmed():
            return unchecked(f"carried forward from {reasons.line_of(place)}")
    return verdict
