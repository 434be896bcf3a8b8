"""What the score, the information and the Cramér-Rao bound are."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import sympy as sp

from symprior.algebra.conditions import parts_of, where_not_zero
from symprior.algebra.derivatives import log_derivative
from symprior.algebra.matrices import determinant
from symprior.algebra.tidy import tidy
from symprior.analysis.convergence import at_one_end
from symprior.analysis.seams import moving_kinks, seams
from symprior.analysis.statistics import constant_beyond
from symprior.checking import trials
from symprior.checking.conditions import equivalent
from symprior.checking.outcomes import Outcome, combined, required, strongest, weakest
from symprior.checking.premises import Established, Premises, differentiated, last
from symprior.checking.theories.base import (
    Judgement,
    Meaning,
    Theory,
    diverges,
    divided_by_total,
    given,
    has_mass_one,
    unproved,
)
from symprior.core.claims import ByTheorem, Claim, Conditions, Regular, Sign
from symprior.core.display import Det, Expectation, Label, Partial
from symprior.core.errors import Reason
from symprior.core.questions import OfModel


class Fisher(Theory):
    def __init__(self, question: OfModel) -> None:
        self.question, self.model = question, question.model
        self.parameters, self.given_names = self.model.parameters, [self.model.name]
        self.one = Label.named("information", self.parameters)
        size = self.model.size
        self.whole = self.one if size is None else Label.named("information", self.parameters, index=[size])

    def assumed(self, known: Established, at: Premises) -> Judgement:
        outcome, known = given(self.model, self.model.name, known, at)
        return outcome, replace(known, is_answer=self.question.topic == "model")

    def doubts(self) -> Conditions:
        is_exempt = self.question.topic in ("model", "flat", "any-map-flat", "invariance")
        return () if is_exempt else unproved(self.model)

    def needs(self, at: Premises) -> Iterable[sp.Basic]:
        """A bound, or a prior that is a root of the information, needs that not to be a multiple of 0."""
        if self.question.topic in ("fisher", "invariance") or not at.claims(Regular):
            return ()
        matrix = self.matrix(at)
        is_whole = self.question.topic != "independence-jeffreys"
        sizes = [tidy(determinant(matrix, at.context), at.context)] if is_whole else matrix.diagonal()
        return (c for size in sizes for c in where_not_zero(size, self.parameters, self.model.context))

    def score(self, *by: sp.Symbol) -> Label:
        return Label.named("slope", self.parameters, index=by)

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        model, index = self.model, tuple(name.index)
        if name.key == model.name.key:  # a constant that was rounded is mended by the total
            return [divided_by_total(model.name, model.domains, at)]
        if name.kind == "log-likelihood":
            return [Meaning(sp.log(model.name))]
        if name.kind == "slope":
            before = self.score(*index[:-1]) if index[1:] else Label.named("log-likelihood", self.parameters)
            return [Meaning(Partial(before, index[-1])), Meaning(Partial(sp.log(model.name), *index))]
        if name.kind == "bound":
            return [Meaning(self._bound(at), name.of == sp.Tuple(self.question.target))]
        if name.kind not in ("entry", "information"):
            return []
        is_answer = self.question.topic == "fisher" and name.key == self.whole.key
        return [Meaning(formula, is_answer) for formula in self._information(name, at)]

    def _information(self, name: Label, at: Premises) -> list[sp.Basic]:
        is_smooth = last(at.claims(Regular)).is_smooth
        if name.key == self.whole.key != self.one.key:
            return [self.model.size * self.one]
        if name.kind == "information" and len(self.parameters) > 1:

            def entry(*places: int) -> Label:
                return Label.named("entry", index=[self.parameters[k] for k in sorted(places)])

            return [sp.ImmutableMatrix(len(self.parameters), len(self.parameters), entry)]
        a, b = name.index if name.kind == "entry" else self.parameters * 2
        by_score = Expectation(self.score(a) * self.score(b))
        return [by_score, -Expectation(self.score(a, b))] if is_smooth else [by_score]

    def matrix(self, at: Premises) -> sp.ImmutableMatrix:
        value = at.resolved(self.whole)
        return value if isinstance(value, sp.MatrixBase) else sp.ImmutableMatrix([[value]])

    def _bound(self, at: Premises) -> sp.Expr:
        """gᵀI⁻¹g, for the gradient g of what is estimated."""
        slopes = sp.Matrix([differentiated(self.question.target, theta) for theta in self.parameters])
        if len(slopes) == 1:
            return slopes[0] ** 2 / self.whole
        bordered = sp.ImmutableMatrix([[sp.zeros(1), slopes.T], [slopes, self.matrix(at)]])
        return -Det(bordered) / Det(self.whole)

    def true_score(self, theta: sp.Symbol, at: Premises) -> sp.Expr:
        return log_derivative(at.resolved(self.model.name), theta)

    def by_mean_score(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        """In a regular model every score has mean 0."""
        if not isinstance(first, Expectation) or line.name is not None or not at.claims(Regular):
            return "failed", known
        scores = [self.true_score(theta, at) for theta in self.parameters]
        if (mean := constant_beyond(first.args[0], scores, self.model.data, at.context)) is None:
            return "failed", known
        integral = at.total(first.args[0] * at.resolved(self.model.name), self.model.domains)
        tried = trials.agree(integral, known.value, at.context)
        return weakest([self.link(mean, known.value, at, ()), combined(True, tried)]), known

    def statement(self, claim: Claim, at: Premises) -> Outcome:
        if not isinstance(claim, Regular):
            return super().statement(claim, at)
        density = at.resolved(self.model.name)
        condition = self._where_regular(density, at)
        is_smooth = not moving_kinks(density, self.model)
        found = [equivalent(condition, claim.condition, at.context), required(claim.is_smooth == is_smooth)]
        if not density.atoms(sp.core.function.AppliedUndef):
            mean = at.total(self.true_score(self.parameters[0], at) * density, self.model.domains)
            tried = trials.agree(mean, sp.S.Zero, at.context, conditions=parts_of(condition))
            found += required(has_mass_one(self.model, at)), combined(True, tried)
        return weakest(found)

    def _where_regular(self, density: sp.Expr, at: Premises) -> sp.Basic:
        conditions = []
        for seam in seams(density, self.model, self.model.context):
            conditions.append(sp.false if seam.fading is None else at_one_end(*seam.fading)[0])
            if conditions[-1] is sp.false:
                break
        return sp.And(*conditions)

    def does_not_exist(self, reason: Reason, at: Premises) -> Outcome:
        density = at.resolved(self.model.name)
        if reason == "nonregular":
            return required(self._where_regular(density, at) is sp.false)
        if reason == "infinite":
            squares = (self.true_score(theta, at) ** 2 * density for theta in self.parameters)
            return strongest(diverges(square, self.model.domains, at) for square in squares)
        zero = last(at.claims(Sign))
        is_volume = zero.expr in (self.whole, Det(self.whole)) and zero.signs == {0}
        return required(reason == "singular" and is_volume)
