"""What a Bayes factor is."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.linear.identities import are_the_same
from symprior.algebra.linear.scopes import Scope
from symprior.checking.outcomes import Outcome, combined, required, weakest
from symprior.checking.premises import Established, Premises, last
from symprior.checking.theories.base import Judgement, Meaning, Theory
from symprior.core.claims import ByTheorem, HasValue
from symprior.core.display import Label
from symprior.core.questions import OfTwoModels
from symprior.numeric.linear import trials
from symprior.probability.pairs import in_one_context

_NAMES = OfTwoModels.evidences()


class Comparison(Theory):
    cites_other_questions = True
    given_names = _NAMES

    def __init__(self, question: OfTwoModels) -> None:
        self.questions = (question.first, question.second)

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        return [Meaning(_NAMES[0] / _NAMES[1], is_answer=True)] if name.kind == "bayes-factor" else []

    def by_as_found(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        """A marginal likelihood is the answer to its own question, which the record has checked in its turn."""
        answers = [step for step in at.record.steps if isinstance(step.claim, HasValue) and step.premises]
        steps = [last(s for s in answers if at.behind(s)[0] == question) for question in self.questions]
        if line.name not in _NAMES or any(question.topic != "evidence" for question in self.questions):
            return "failed", known
        own = in_one_context(*steps)[_NAMES.index(line.name)]
        assert isinstance(own, HasValue)
        return weakest(
            [required(set(own.conditions) <= set(line.conditions)), self.link(own.formula, first, at, ())]
        ), known

    def link(
        self, left: sp.Basic, right: sp.Basic, at: Premises, variables: tuple[sp.Symbol, ...]
    ) -> Outcome:
        if not at.context.spaces or left == right:
            return super().link(left, right, at, variables)
        scope = Scope(at.context, tuple(c for known in at.lines for c in known.line.conditions))
        return combined(
            are_the_same(left, right, (), scope), trials.agree(left, right, scope.context, scope.assumed, ())
        )
