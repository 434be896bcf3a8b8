"""What a density in new variables is, what invariance is, and what the summaries of a law are."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symprior.algebra.linear.scopes import Scope
from symprior.checking.outcomes import Outcome, combined, required, weakest
from symprior.checking.premises import Established, Premises
from symprior.checking.theories.base import Judgement
from symprior.checking.theories.linear.base import Linear
from symprior.core.claims import ByTheorem, Decision, HasDensity
from symprior.core.display import Label
from symprior.core.errors import Reason
from symprior.core.joint import Belief, Sampling
from symprior.core.questions import OfMatrices
from symprior.core.shapes import substituted, symbol_of
from symprior.numeric.linear import trials
from symprior.probability.linear import lines, maps
from symprior.probability.linear.summaries import summary_of
from symprior.probability.linear.totals import Solver


class Maps(Linear):
    prior: Belief

    def asked(self) -> Label:
        return Label.named(
            self.prior.name.kind, [new.symbol for new, _ in self.question.to], self.prior.name.given
        )

    def _chart(self, at: Premises) -> maps.Chart:
        def found(scope: Scope, solve: Solver) -> maps.Chart:
            return maps.chart(
                self.question.to, self.prior.variables, replace(scope, context=self.prior.context), solve
            )

        return self.with_lemmas(found, at)

    def _has_its_sets(self, scope: Scope, variables: tuple[sp.Symbol, ...], at: Premises) -> Outcome:
        return weakest(
            [
                required(scope.context.key(variables) == at.context.key(variables)),
                self.are_stated(scope.assumed, at),
            ]
        )

    def by_jacobian(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        own = [
            c for c in self._chart(at).changes if line.name is not None and symbol_of(c.old) in line.name.of
        ]
        if not own:
            return "failed", known
        tried = maps.is_borne_out(own[0], self.scope(at), trials.SIZES_TRIED)
        return weakest([self.link(own[0].stretch, first, at, ()), combined(True, tried)]), known

    def by_carried(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        chart = self._chart(at)
        outcome = self.link(chart.carried(at.resolved(self.prior.name)), first, at, ())
        return weakest([outcome, self._has_its_sets(chart.scope, chart.variables, at)]), known

    def by_image(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        scope = replace(self.scope(at), context=self.prior.context)
        found = maps.image(self.prior, *self.question.to[0], scope)
        outcomes = [required(lines.has_mass_one(self.prior, scope)), self.link(found.density, first, at, ())]
        return weakest([*outcomes, self._has_its_sets(found.scope, (found.variable,), at)]), known

    def has_mass_one(self, known: Established, at: Premises) -> bool:
        return lines.has_mass_one(self.prior, Scope(self.prior.context))


class Invariance(Linear):
    model: Sampling

    def decision(self, answer: Decision, at: Premises) -> Outcome:
        """The premises are a rule's prior, that prior carried over, and the same rule's prior afresh."""
        routes = [(at.behind(step)[0], claim.density) for claim, step in at.stating(HasDensity)][-3:]
        if len(routes) < 3 or not isinstance(mapped := routes[1][0], OfMatrices) or mapped.prior is None:
            return "failed"
        (rule, old), (_, carried), (again, afresh) = routes
        if not (
            isinstance(rule, OfMatrices) and isinstance(again, OfMatrices) and rule.model and again.model
        ):
            return "unchecked"  # a rule of the caller's own
        same = self.link(carried.formula, at.context.adopt(afresh.formula), at, carried.variables)
        return weakest([
            required(mapped.to == self.question.to and mapped.prior.key == old.key),
            required(rule.topic == again.topic and rule.model.key == self.model.key),
            required(self._is_the_model(again.model, self.scope(at))),
            required(same == "failed") if answer.status == "refuted" else same,
        ])  # fmt: skip

    def _is_the_model(self, other: Sampling, scope: Scope) -> bool:
        """In the new parameters."""
        density = other.formula
        for new, formula in self.question.to:
            density = substituted(density, other.context.named[new.symbol.name], formula)
        sides = scope.context.adopt(sp.Tuple(density, self.model.formula))
        return bool(trials.agree(sides[0], sides[1], scope.context, scope.assumed))


class Summaries(Linear):
    prior: Belief

    def asked(self) -> Label:
        return self.question.summary

    def by_summary(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        found = self.with_lemmas(lambda scope, solve: summary_of(self.question, scope, solve), at)
        if found is None:
            return "failed", known
        return weakest([self.link(found.value, first, at, ()), self.are_stated(found.conditions, at)]), known

    def does_not_exist(self, reason: Reason, at: Premises) -> Outcome:
        return required(
            self.with_lemmas(lambda scope, solve: summary_of(self.question, scope, solve), at) is None
        )
