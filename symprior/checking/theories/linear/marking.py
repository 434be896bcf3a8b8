"""What it is for a person's answer with matrices, or their chain of lines, to be right."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.linear.scopes import Scope
from symprior.checking.outcomes import Outcome, required, weakest
from symprior.checking.premises import Premises
from symprior.checking.theories.linear.base import Linear
from symprior.core.claims import Answer, Decision, Define, Disputed, Equal, Proportional
from symprior.core.display import Label
from symprior.numeric.linear.witnesses import counterexample


class Marking(Linear):
    may_quote = True

    def gives(self, name: Label) -> bool:
        return False

    def defines(self, line: Define) -> bool:
        return True

    def answer(self, answer: Answer, at: Premises) -> Outcome:
        kind = (
            Disputed if isinstance(answer, Decision) and answer.status == "refuted" else Equal | Proportional
        )
        known = next((known for known in reversed(at.lines) if isinstance(known.line, kind)), None)
        if known is None or not isinstance(answer, Decision) or answer.status == "undecided":
            return "unchecked"  # as for an answer that was rounded
        if self.question.subject not in (None, known.source):
            return "failed"
        scope, sides = self.scope(at), (known.value, known.source)
        if answer.status == "refuted":
            return required(
                counterexample(*sides, known.line.variables, at.context, scope.assumed) is not None
            )
        needed = sp.And(*scope.beyond(Scope(at.context, self.question.granted)))
        is_carried = answer.condition == needed and (answer.status == "proved") == (needed is sp.true)
        return weakest([required(is_carried), self.are_stated(scope.where_defined(*sides), at)])
