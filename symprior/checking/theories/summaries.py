"""What a density's total, mean, variance, probabilities and mode are, and when it is proper."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import sympy as sp

from symprior.algebra.conditions import parts_of, where_not_zero
from symprior.algebra.derivatives import log_derivative
from symprior.algebra.identities import are_equal
from symprior.algebra.kernels import Variables
from symprior.algebra.signs import compare, is_continuous
from symprior.analysis.on_the_data import with_observed_entries
from symprior.analysis.supports import indicator
from symprior.checking import trials
from symprior.checking.conditions import equivalent, implied, membership
from symprior.checking.outcomes import Outcome, combined, required, strongest, weakest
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
    ByTheorem,
    Claim,
    Conditions,
    Converges,
    Decision,
    HasDensity,
    Integrable,
    IsOneEntry,
    Sign,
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

    def moving(self, at: Premises) -> Variables:
        """A slope's sign is about one cell. `by_highest` checks that the cells join up."""
        return self.density.variables if isinstance(at.step.claim, Sign) else ()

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
        if name.kind not in ("mean", "variance", "probability"):
            return []
        if at.named(density.name).has_mass_one_on is None:
            raise Unfounded
        (of,), is_answer = name.of, name.kind == topic and name.of == sp.Tuple(subject)
        if name.kind != "variance":
            inside = indicator([of]) if name.kind == "probability" else of
            return [Meaning(at.total(inside * density.name, density.domains), is_answer)]
        first, second = (Label.named("mean", [of**k], name.given) for k in (1, 2))
        spread = at.total((of - first) ** 2 * density.name, density.domains)
        return [Meaning(second - first**2, is_answer), Meaning(spread, is_answer)]

    def by_highest(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        """A continuous density that rises up to a point, and falls after it, is highest there."""
        (x,), formula, context = self.density.variables, self.density.formula, at.context
        slope, runs = log_derivative(formula, x), []
        for claim, step in at.stating(Sign):
            is_slope, cell = are_equal(claim.expr, slope, step.context), step.context[x]
            runs.append((cell.low, cell.high, claim.signs - {0} if is_slope else None))
        ends = [context[x].low, *(end for low, high, _ in runs for end in (low, high)), context[x].high]
        is_proved = bool(runs) and ends[::2] == ends[1::2] and is_continuous(formula, x, context)
        for low, high, signs in runs:
            is_proved &= (signs == {1} and compare(high, first, context) <= 0) or (
                signs == {-1} and compare(low, first, context) >= 0
            )
        is_inside = implied(membership({x: first}, self.density.domains), (), context)
        tried = trials.is_highest(formula, x, first, context)
        is_answer = self.question.topic == "mode"
        return weakest([combined(is_proved, tried), is_inside]), replace(known, is_answer=is_answer)

    def decision(self, answer: Decision, at: Premises) -> Outcome:
        density, condition = self.density, last(at.claims(Converges)).condition
        found = [
            is_about(density.formula, density.domains, at),
            required((condition is sp.false) == (answer.status == "refuted")),
        ]
        if answer.witness is not None:
            ends = [c for c in at.behind(last(at.stating(Converges))[1]) if isinstance(c, Integrable)]
            places = [{c.end.variable: c.end.point} for c in ends if c.condition is sp.false]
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
            powers = (1, 2) if self.question.topic == "variance" else (1,)
            return strongest(diverges(sp.Abs(subject**k) * formula, domains, at) for k in powers)
        return "unchecked" if self.question.topic == "mode" else "failed"
