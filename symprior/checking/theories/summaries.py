"""What a density's total, mean, variance, covariances and probabilities are, and when it is proper."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import sympy as sp

from symprior.algebra.conditions import parts_of, where_not_zero
from symprior.analysis.on_the_data import with_observed_entries
from symprior.analysis.supports import indicator
from symprior.analysis.unwinding import on_the_old_scale
from symprior.checking.conditions import equivalent
from symprior.checking.outcomes import Outcome, required, strongest, weakest
from symprior.checking.premises import Domains, Established, Premises, Unfounded, last
from symprior.checking.theories.base import (
    Judgement,
    Meaning,
    Theory,
    diverges,
    divided_by_total,
    given,
    is_about,
    unproved,
)
from symprior.core.arrays import reindexed
from symprior.core.claims import (
    Claim,
    Conditions,
    Converges,
    Decision,
    HasDensity,
    Integrable,
    IsOneEntry,
)
from symprior.core.display import Assumed, Label
from symprior.core.errors import Reason
from symprior.core.questions import OfDensity


class Summaries(Theory):
    def __init__(self, question: OfDensity) -> None:
        self.question, self.density = question, question.density
        self.kernel = Label.named("kernel", self.density.variables)
        self.given_names = [self.kernel, self.density.name]
        self.cites_other_questions = question.topic == "density"

    def statement(self, claim: Claim, at: Premises) -> Outcome:
        if not isinstance(claim, IsOneEntry):
            return super().statement(claim, at)
        typical, context = last(at.claims(HasDensity)).density.spelt_out(), at.context
        moved = reindexed(sp.Tuple(typical.formula, *typical.variables), claim.places)
        formula, *variables = with_observed_entries(context.having(moved).adopt(moved), context.having(moved))
        return weakest(
            [
                required(tuple(variables) == self.density.variables),
                self.link(formula, self.density.formula, at, ()),
            ]
        )

    def assumed(self, known: Established, at: Premises) -> Judgement:
        name = self.kernel if known.line.name == self.kernel else self.density.name
        outcome, known = given(self.density, name, known, at)
        is_answer = self.question.topic == "density" or (
            self.question.topic == "normalise" and self.density.is_normalised
        )
        return outcome, replace(known, is_answer=is_answer)

    def doubts(self) -> Conditions:
        return () if self.question.topic == "density" else unproved(self.density)

    def needs(self, at: Premises) -> Iterable[sp.Basic]:
        return self.density.assumed if self.question.topic == "propriety" else self.density.conditions

    def support(self, at: Premises) -> Domains:
        return self.density.domains

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        density, topic, subject = self.density, self.question.topic, self.question.subject
        if name.key == density.name.key:
            kernel = density.as_kernel().name
            return [divided_by_total(kernel, density.domains, at, is_answer=topic == "normalise")]
        if name.kind == "answer":
            return [Meaning(at.total(at.context.adopt(density.formula), density.domains), topic == "mass")]
        if name.kind not in ("mean", "variance", "covariance", "probability"):
            return []
        if at.named(density.name).has_mass_one_on is None:
            raise Unfounded
        is_answer = name.kind == topic and name.of == (
            subject if topic == "covariance" else sp.Tuple(subject)
        )
        if name.kind in ("mean", "probability"):
            (of,) = name.of
            inside = indicator([of]) if name.kind == "probability" else of
            return [Meaning(at.total(inside * density.name, density.domains), is_answer)]
        x, y = name.of[0], name.of[-1]
        a, b, both = (Label.named("mean", [t], name.given) for t in (x, y, x * y))
        spread = at.total((x - a) * (y - b) * density.name, density.domains)
        return [Meaning(both - a * b, is_answer), Meaning(spread, is_answer)]

    def decision(self, answer: Decision, at: Premises) -> Outcome:
        density, condition = self.density, last(at.claims(Converges)).condition
        found = [
            is_about(density.formula, density.domains, at),
            required((condition is sp.false) == (answer.status == "refuted")),
        ]
        if answer.witness is not None:
            ends = [c for c in at.behind(last(at.stating(Converges))[1]) if isinstance(c, Integrable)]
            culprits = [c.end for c in ends if c.condition is sp.false]
            x = last(at.claims(Converges)).order[0]
            moved = (
                on_the_old_scale(end, density.formula, x, at.context)
                for end in culprits
                if end.variable.is_Dummy
            )
            places = [{end.variable: end.point} for end in (*culprits, *moved) if end is not None]
            return weakest([*found, required(all(dict(point) in places for point in answer.witness.points))])
        not_zero = (
            where_not_zero(density.formula, density.variables, at.context) if condition is sp.true else []
        )
        exact = sp.And(*(part for part in parts_of(answer.condition) if not isinstance(part, Assumed)))
        return weakest([*found, equivalent(sp.And(condition, *not_zero), exact, at.context)])

    def does_not_exist(self, reason: Reason, at: Premises) -> Outcome:
        formula, domains, subject = self.density.formula, self.density.domains, self.question.subject
        if reason == "improper":
            return diverges(formula, domains, at)
        if reason == "infinite" and subject is not None:
            factors = {"variance": [subject] * 2, "covariance": subject}.get(self.question.topic, [subject])
            return strongest(diverges(sp.Abs(t) * formula, domains, at) for t in {*factors, sp.Mul(*factors)})
        return "failed"
