"""What it is for a rule to be invariant under a map."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import sympy as sp
from sympy.core.function import AppliedUndef

from symprior.algebra.conditions import beyond_the_design
from symprior.algebra.identities import are_equal
from symprior.algebra.kernels import Variables
from symprior.checking import trials
from symprior.checking.conditions import same_support
from symprior.checking.outcomes import Outcome, combined, required, weakest
from symprior.checking.premises import Premises, last
from symprior.checking.theories.base import Meaning, is_the_map
from symprior.checking.theories.information import Fisher
from symprior.core.arrays import stem
from symprior.core.claims import Bijection, Claim, Conditions, Decision, FreeOf, HasDensity, Varies
from symprior.core.context import Context
from symprior.core.display import Expectation, Label, Partial
from symprior.core.functions import unspecified_densities
from symprior.core.joint import Belief
from symprior.core.questions import OfDensity, OfModel
from symprior.core.repeats import put_throughout


def route(number: int, parameters: Sequence[sp.Symbol]) -> Label:
    return Label.named("route", parameters, index=[sp.Integer(number)])


class Invariance(Fisher):
    """The premises are three answers: the rule's prior, that prior carried over, and the rule's prior afresh."""

    cites_other_questions = True

    def moving(self, at: Premises) -> Variables:
        return self.model.data  # their ends may be written in the new parameters

    def _answers(self, at: Premises) -> list[tuple[Claim, Belief]]:
        return [(at.behind(step)[0], answer.density) for answer, step in at.stating(HasDensity)]

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        if name.kind != "route":
            return []
        densities = [density for _, density in self._answers(at)[1:]]
        return [Meaning(last(densities[name.index[0] - 1 : name.index[0]]).formula, up_to_constant=True)]

    def statement(self, claim: Claim, at: Premises) -> Outcome:
        if not isinstance(claim, Bijection):
            return super().statement(claim, at)
        return weakest([is_the_map(claim, self.question.to, at), super().statement(claim, at)])

    def needs(self, at: Premises) -> Iterable[sp.Basic]:
        return beyond_the_design(self._answers(at)[-1][1].conditions)

    def decision(self, answer: Decision, at: Premises) -> Outcome:
        if len(answers := self._answers(at)) != 3:
            return "failed"
        (first, old), (carrying, carried), (second, afresh) = answers
        to = tuple((new, old.context.adopt(formula)) for new, formula in self.question.to)
        found = [
            required(carrying == OfDensity("transform", old, to=to)),
            self._is_one_rule(first, second, at),
        ]
        supports = same_support(carried.domains, afresh.domains, at.context)
        new = tuple(map(at.context.adopt, afresh.variables))
        ratio = route(1, new) / route(2, new)
        if answer.witness is None:
            return weakest([*found, supports, required(last(at.claims(FreeOf)) == FreeOf(ratio, new))])
        if supports == "failed":
            return weakest(found)
        here, there = points = answer.witness.points
        moves_only_them = all(stem(x) in map(stem, new) or value == there.get(x) for x, value in here.items())
        return weakest(
            [*found, required(moves_only_them and last(at.claims(Varies)) == Varies(ratio, points))]
        )

    def _is_one_rule(self, first: Claim, second: Claim, at: Premises) -> Outcome:
        """A rule of the user's own is a black box. One of ours must have been put to the same model both times."""
        if not (isinstance(first, OfModel) and isinstance(second, OfModel)):
            return "proved"
        inverse, new = last(at.claims(Bijection)).inverse, second.model
        both = Context.of([*self.model.context.declarations.values(), *new.context.declarations.values()])
        moved = new.context.adopt(put_throughout(self.model.formula, inverse, both))
        is_same = combined(
            are_equal(moved, new.formula, new.context), trials.agree(moved, new.formula, new.context)
        )
        return weakest([required(first.topic == second.topic and first.model is self.model), is_same])


class UnspecifiedMap(Fisher):
    """Of a density that is unspecified too, the theorem's own statement says what is assumed."""

    @property
    def is_flat(self) -> bool:
        return self.question.topic == "any-map-flat"

    def doubts(self) -> Conditions:
        return () if unspecified_densities(self.model.formula) else super().doubts()

    def needs(self, at: Premises) -> Iterable[sp.Basic]:
        return () if self.model.formula.atoms(AppliedUndef) else super().needs(at)


class AnyMap(UnspecifiedMap):
    """For φ = g(θ), with g smooth, one-to-one and otherwise unknown."""

    def __init__(self, question: OfModel) -> None:
        super().__init__(question)
        ((new, self.map),), (self.theta,) = question.to, self.parameters
        self.phi = new.symbol

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        theta, phi = self.theta, at.context.adopt(self.phi)
        slope, stretch = (Label.named(kind, [theta], [phi]) for kind in ("derivative", "jacobian"))
        score = Label.named("slope", [phi], index=[phi])
        old, new = (
            sp.S.One if self.is_flat else sp.sqrt(Label.named("information", [x])) for x in (theta, phi)
        )
        g = sp.Function(self.map.func.__name__, real=True)(theta)
        known = {
            slope: 1 / Partial(g, theta),
            stretch: sp.Abs(slope, evaluate=False),
            score: Partial(sp.log(self.model.whole_name), theta) / Partial(g, theta),
            Label.named("information", [phi]): Expectation(score**2),
            route(1, [phi]): old * stretch,
            route(2, [phi]): new,
        }
        if self.model.is_structured and name.key == self.whole.key and at.knows(self.model.whole_name):
            return [Meaning(Expectation(self.score(theta) ** 2))]
        return [Meaning(known[name])] if name in known else super().meanings(name, at)

    def matrix(self, at: Premises) -> sp.ImmutableMatrix:
        """As it was worked out, before the theorem's own line for it."""
        return sp.ImmutableMatrix([[last([k.value for k in at.lines if k.line.name == self.whole][:1])]])

    def decision(self, answer: Decision, at: Premises) -> Outcome:
        first, second = (route(k, [at.context.adopt(self.phi)]) for k in (1, 2))
        if self.is_flat:  # the ratio of the routes is 1/|g′|
            is_affine = answer.condition == sp.Eq(sp.Derivative(self.map, (self.theta, 2)), 0)
            return required(is_affine and at.knows(first / second))
        claim = last(at.claims(FreeOf))
        return required(
            answer.status != "refuted" and claim.expr == first / second and self.theta in claim.variables
        )
