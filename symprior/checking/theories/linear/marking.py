"""What it is for a person's answer with matrices, or their chain of lines, to be right."""

from __future__ import annotations

from symprior.checking.outcomes import Outcome, required
from symprior.checking.premises import Premises
from symprior.checking.theories.linear.base import Linear
from symprior.core.claims import Answer, Decision, Define, Disputed, Equal, Proportional
from symprior.core.display import Label


class Marking(Linear):
    may_quote = True

    def gives(self, name: Label) -> bool:
        return False

    def defines(self, line: Define) -> bool:
        return True

    def answer(self, answer: Answer, at: Premises) -> Outcome:
        if not isinstance(answer, Decision) or answer.status == "undecided":
            return "unchecked"
        kind = Disputed if answer.status == "refuted" else Equal | Proportional
        known = next((known for known in reversed(at.lines) if isinstance(known.line, kind)), None)
        if known is None or self.question.subject not in (None, known.source):
            return "failed"
        return required(
            answer.status != "refuted"
            or self.link(known.source, known.value, at, known.line.variables) == "failed"
        )
