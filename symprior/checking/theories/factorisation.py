"""What an exponential family and a minimal sufficient statistic are."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.analysis.factorisation import (
    are_independent,
    edge_statistics,
    has_a_travelling_pole,
    inner_product,
    positive_part,
)
from symprior.checking.outcomes import Outcome, required, weakest
from symprior.checking.premises import Established, Premises, last
from symprior.checking.theories.base import Judgement, giving, unproved
from symprior.checking.theories.information import Fisher
from symprior.core.claims import ByTheorem, Claim, Conditions, Factorised
from symprior.core.display import Label, entries_of
from symprior.core.errors import Reason


class Factorisation(Fisher):
    def doubts(self) -> Conditions:
        return unproved(self.model)

    def statement(self, claim: Claim, at: Premises) -> Outcome:
        if not isinstance(claim, Factorised):
            return super().statement(claim, at)
        context = at.context
        data, parameters = (list(map(context.adopt, own)) for own in (self.model.data, self.model.parameters))
        is_parted = not depends(sp.Tuple(*claim.natural, claim.log_partition), data) and not depends(
            sp.Tuple(*claim.statistic, claim.base), parameters
        )
        exponent = (
            sp.Add(*inner_product(claim.natural, claim.statistic, self.model, context)) - claim.log_partition
        )
        return weakest(
            [required(is_parted), self.link(self._density(at), claim.base * sp.exp(exponent), at, ())]
        )

    def _density(self, at: Premises) -> sp.Expr:
        return at.context.adopt(positive_part(self.model).formula)

    @giving("density")
    def by_exponential_form(
        self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises
    ) -> Judgement:
        return self.link(self._density(at), first, at, ()), known

    def _column(self, entries: tuple[sp.Expr, ...], first: sp.Basic, at: Premises) -> Outcome:
        return self.link(
            at.context.adopt(sp.ImmutableMatrix(entries)), sp.ImmutableMatrix(entries_of(first)), at, ()
        )

    def by_its_part(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        kind = "" if line.name is None else line.name.kind
        if (part := last(at.claims(Factorised)).parts.get(kind)) is None or positive_part(self.model).bounds:
            return "failed", known
        is_asked = (self.question.topic, self.question.target) == ("exponential-family", Label.named(kind))
        return self._column(part, first, at), replace(known, is_answer=is_asked)

    @giving("statistic")
    def by_minimal(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        """Lehmann and Scheffé: the ratio for two samples is free of the parameters just when they share these."""
        form = last(at.claims(Factorised))
        same = self._column((*form.statistic, *edge_statistics(self.model)), first, at)
        outcome = weakest([same, required(are_independent(form.natural, self.model, at.context))])
        return outcome, replace(known, is_answer=self.question.topic == "sufficient")

    def does_not_exist(self, reason: Reason, at: Premises) -> Outcome:
        is_none = any(map(has_a_travelling_pole, self.model.parts)) or bool(edge_statistics(self.model))
        return required(reason == "no-solution" and self.question.topic == "exponential-family" and is_none)
