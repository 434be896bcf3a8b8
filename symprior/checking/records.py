"""Checking a record: every step in order, each from its premises alone."""

from __future__ import annotations

import contextlib
from collections import Counter

import sympy as sp

from symprior.checking import ranges
from symprior.checking.answers import answer_outcome
from symprior.checking.conditions import implied
from symprior.checking.lines import check_line
from symprior.checking.outcomes import Outcome, weakest
from symprior.checking.premises import Established, Premises, Unfounded
from symprior.checking.theories import theory_of
from symprior.checking.theories.base import Theory
from symprior.core import clock
from symprior.core.claims import Answer, Claim, Line, Provided
from symprior.core.context import Context
from symprior.core.errors import InputError, UndecidedError
from symprior.core.questions import Question
from symprior.core.record import Record, Step
from symprior.core.run import Run
from symprior.core.witness import Witness

Report = list[tuple[Step, Outcome]]


def verify(record: Record, report: Report, run: Run) -> Record:
    """The verdict. `report` is filled as the check goes, so that it survives a time limit."""
    run.ask(Question(run.topic), Context())
    checker = _Checker(record)
    try:
        report += ((step, checker.outcome(place, step)) for place, step in enumerate(record.steps))
    except clock.OutOfTime:
        if all(outcome != "failed" for _, outcome in report):
            raise
    counts = Counter(outcome for _, outcome in report)
    end = len(record.steps) - 1
    is_answered = end >= 0 and isinstance(record.steps[end].claim, Answer) and checker.asked.get(end, 0) == 0
    run.remark(
        "verified", total=len(record.steps), proved=counts["proved"], consistent=counts["numerically consistent"],
        unchecked=counts["unchecked"], failed=counts["failed"],
        missing=None if is_answered else "No step gives the result.",
    )  # fmt: skip
    worst = weakest(counts)
    first = next((step for step, outcome in report if outcome == worst != "proved"), None)
    if first is not None:
        run.mark_result()
        _point_out(first, "first-failed" if worst == "failed" else "first-open", run)
    if worst == "failed" or not is_answered:
        return run.decided(
            "refuted", witness=Witness((), line=first.id if first and worst == "failed" else None)
        )
    return run.decided("proved" if first is None else "undecided")


def _point_out(step: Step, rule: str, run: Run) -> None:
    run.context, claim = step.context, step.claim
    name = "the result" if isinstance(claim, Answer) else f'"{step.rule or type(claim).__name__}"'
    run.remark(rule, id=step.id, name=name, value=claim.value if isinstance(claim, Line) else None)


class _Checker:
    def __init__(self, record: Record) -> None:
        self.record, self.known = record, dict[int, Established]()
        self.asked: dict[int, int] = {}  # the question that each step belongs to; a lemma has none

    def outcome(self, place: int, step: Step) -> Outcome:
        if step.id != place or not all(0 <= k < place for k in step.premises):
            return "failed"
        questions = (k for k in (place, *step.premises) if isinstance(self.record.steps[k].claim, Question))
        if (question := next(questions, None)) is not None:
            self.asked[place] = question
        theory = theory_of(None if question is None else self.record.steps[question].claim)
        if not self._keeps_to_its_question(step, theory):
            return "failed"
        at = Premises(step, self.record, self.known)
        try:
            scope = [ranges.lemmas_cover_the_step(at)]
            if question is not None:
                scope.append(ranges.covers_the_question(self.record.steps[question].context, at, theory))
            return "failed" if "failed" in scope else weakest([self._checked(step.claim, at, theory), *scope])
        except (Unfounded, InputError):  # the second for an empty set, or a symbol that is not declared
            return "failed"
        except UndecidedError:
            if isinstance(step.claim, Line):
                self._take_on_trust(step, at)
            return "unchecked"

    def _keeps_to_its_question(self, step: Step, theory: Theory) -> bool:
        """A name means something only under a question, so a lemma has none, and cites no step that has."""
        question = self.asked.get(step.id)
        if question is None and isinstance(step.claim, Line) and step.line.name is not None:
            return False
        return theory.cites_other_questions or all(
            self.asked.get(k, question) == question for k in step.premises
        )

    def _take_on_trust(self, step: Step, at: Premises) -> None:
        """So that the later steps are still judged on their own merits."""
        with contextlib.suppress(UndecidedError, Unfounded):
            source = step.line.source and at.resolved(step.line.source)
            self.known[step.id] = Established(
                step.line, step.context, at.resolved(step.line.value), source, is_answer=True
            )

    def _checked(self, claim: Claim, at: Premises, theory: Theory) -> Outcome:
        place = at.step.id
        if isinstance(claim, Question | Provided):
            return "proved"  # the answer is held to them
        if isinstance(claim, Line):
            outcome, self.known[place] = check_line(claim, at, theory)
            if place in self.asked:
                return outcome
            needed = sp.And(*(c for known in at.lines for c in known.line.conditions))
            return weakest([outcome, implied(needed, claim.conditions, at.context)])
        if isinstance(claim, Answer):
            own = [self.record.steps[k] for k, asked in self.asked.items() if asked == self.asked.get(place)]
            return answer_outcome(claim, at, theory, own)
        return theory.statement(claim, at)
