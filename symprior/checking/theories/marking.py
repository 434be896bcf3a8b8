"""What it is for a person's answer, or their chain of lines, to be right."""

from __future__ import annotations

import sympy as sp

from symprior.checking.outcomes import Outcome, required, strongest, weakest
from symprior.checking.premises import Established, Premises, last
from symprior.checking.theories.base import Theory
from symprior.core.claims import Decision, Define, Disputed, Equal, Proportional, Varies
from symprior.core.questions import OfWork


class Work(Theory):
    """Their formulas, as they were read, are part of the question."""

    may_quote = True
    grants_its_facts = True  # they say where the result that is marked against holds

    def __init__(self, question: OfWork) -> None:
        self.question = question

    def decision(self, answer: Decision, at: Premises) -> Outcome:
        kind = Disputed if answer.status == "refuted" else Equal | Proportional
        lines = [known for known in at.lines if isinstance(known.line, kind)]
        if not lines:  # as for a rounded answer, or a wrong support
            return "unchecked"
        right, given = self.question.right, at.record.claims(Define)
        is_theirs = all(lines[-1].line.value == own.name for own in given[1:])
        is_asked = required(right is None or (lines[-1].source == at.resolved(right) and is_theirs))
        if answer.status == "refuted":
            return weakest([is_asked, self._is_false(lines[-1], last(at.claims(Varies)), at)])
        return weakest([is_asked, required(len(given) + len(lines) >= self.question.formulas)])

    def _is_false(self, disputed: Established, varies: Varies, at: Premises) -> Outcome:
        """A difference that is not 0 refutes =. It takes a ratio that moves with the variables to refute ∝."""
        here, *others = varies.points
        moved = {x.name for there in others for x in here if here[x] != there.get(x)}
        if (variables := disputed.line.variables) and not (moved and moved <= {x.name for x in variables}):
            return "unchecked"
        pairs = zip(sp.flatten([disputed.value]), sp.flatten([disputed.source]), strict=True)
        return strongest(
            self.link(a / b if others else a - b, at.resolved(varies.expr), at, ()) for a, b in pairs
        )
