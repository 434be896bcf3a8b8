"""What the density of some single numbers is, given the others."""

from __future__ import annotations

from collections.abc import Iterable

import sympy as sp

from symprior.algebra.kernels import Variables
from symprior.checking.conditions import same_support
from symprior.checking.outcomes import Outcome, required, weakest
from symprior.checking.premises import Domains, Premises
from symprior.checking.theories.base import Meaning, diverges, divided_by_total
from symprior.checking.theories.summaries import Summaries
from symprior.core.claims import Claim, Support
from symprior.core.display import Label
from symprior.core.errors import Reason
from symprior.core.questions import OfDensity
from symprior.probability.given_the_rest import slice_of


class Slices(Summaries):
    def __init__(self, question: OfDensity) -> None:
        super().__init__(question)
        self.slice = slice_of(self.density, question.subject or ())

    def moving(self, at: Premises) -> Variables:
        return self.density.variables

    def needs(self, at: Premises) -> Iterable[sp.Basic]:
        return *super().needs(at), *self.slice.conditions

    def support(self, at: Premises) -> Domains:
        return {x: self.slice.context[x] for x in self.slice.name.of}

    def statement(self, claim: Claim, at: Premises) -> Outcome:
        if not isinstance(claim, Support):
            return super().statement(claim, at)
        same = same_support(claim.domains, self.support(at), at.context)
        return weakest([required(claim.indicator == self.slice.indicator), same])

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        if name.key != self.slice.name.key:
            return []
        if at.knows(name):
            return [divided_by_total(name, self.support(at), at, is_answer=at.named(name).is_answer)]
        return [Meaning(self.density.name * self.slice.indicator, is_answer=True, up_to_constant=True)]

    def does_not_exist(self, reason: Reason, at: Premises) -> Outcome:
        return weakest([required(reason == "improper"), diverges(self.slice.name, self.support(at), at)])
