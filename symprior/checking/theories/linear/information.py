"""What the information of a model with matrices is, and the priors and the bound that it gives."""

from __future__ import annotations

import numpy as np
import sympy as sp

from symprior.algebra.kernels import depends
from symprior.algebra.linear.coordinates import pivots, volume
from symprior.algebra.linear.differentials import differential, gradient
from symprior.algebra.linear.scopes import Scope
from symprior.checking.outcomes import Outcome, combined, required, weakest
from symprior.checking.premises import Established, Premises, Unfounded, last
from symprior.checking.theories.base import Judgement, Meaning
from symprior.checking.theories.linear.base import Linear
from symprior.core.claims import Answer, ByTheorem
from symprior.core.display import Label
from symprior.core.errors import Reason
from symprior.core.joint import Sampling
from symprior.core.matrices import Definite, Determinant, Matrix
from symprior.core.shapes import whole
from symprior.numeric.linear import trials
from symprior.numeric.linear.values import MatrixValues
from symprior.probability.linear import information, priors
from symprior.probability.linear.information import Observation, OfAMatrix

_PRIORS = {
    "jeffreys": "jeffreys",
    "independence-jeffreys": "independence",
    "reference": "reference",
    "flat": "prior",
}


class Information(Linear):
    model: Sampling

    def asked(self) -> Label:
        topic = self.question.topic
        if topic in _PRIORS:
            return Label.named(_PRIORS[topic], self.model.parameters)
        return self.model.information if topic == "fisher" else Label.named("bound", [self.question.subject])

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        if name.key != self.asked().key or self.question.topic not in ("jeffreys", "flat"):
            return []
        if self.question.topic == "flat":
            return [Meaning(sp.S.One, up_to_constant=True)]
        own = self.model.information
        return [
            Meaning(
                sp.sqrt(Determinant(own) if isinstance(at.resolved(own), Matrix) else own),
                up_to_constant=True,
            )
        ]

    def is_proved(
        self, left: sp.Expr, right: sp.Expr, variables: tuple[sp.Symbol, ...], scope: Scope
    ) -> bool:
        left = left.xreplace({d: volume(d.args[0], scope) for d in left.atoms(Determinant)})
        return super().is_proved(left, right, variables, scope)

    def _lines(self, at: Premises) -> list[Observation]:
        return self.with_lemmas(lambda scope, solve: information.observations(self.model, scope, solve), at)

    def _line(self, line: ByTheorem, at: Premises) -> tuple[OfAMatrix, list[sp.Expr]]:
        """The observation that a step is about, and the parameters that its name has below it."""
        own = dict(enumerate(self._lines(at))).get(line.values.get(information.LINE, 0))
        if (
            not isinstance(own, OfAMatrix)
            or line.name is None
            or line.name.kind != line.theorem
            or line.variables
        ):
            raise Unfounded
        return own, [whole(theta, at.context) for theta in line.name.index]

    def _is(
        self, expected: sp.Expr, first: sp.Basic, by_differences: trials.Sides | None, at: Premises
    ) -> Outcome:
        scope = self.scope(at)
        tried = by_differences and trials.tried(by_differences, scope.context, scope.assumed, tolerance=1e-5)
        return weakest([self.link(expected, first, at, ()), combined(True, tried)])

    def by_log_likelihood(
        self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises
    ) -> Judgement:
        own, _ = self._line(line, at)
        return self._is(
            own.log, first, lambda n: (trials.log_of(own.factor.density, n), n.value(first)), at
        ), known

    def by_slope(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        own, by = self._line(line, at)
        if by[1:]:
            return self._is(own.hessian(*by), first, trials.in_two_directions(first, by, own.bend), at), known

        def slopes(numbers: MatrixValues) -> trials.Pair:
            change = numbers.value(differential(by[0]))
            return np.sum(numbers.value(first) * change), trials.slope_along(
                own.log, [(by[0], change)], numbers
            )

        return self._is(gradient(own.log, by[0], at.context), first, slopes, at), known

    def by_curvature(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        own, by = self._line(line, at)
        sides = trials.in_two_directions(own.hessian(*by), by, own.bend)
        return self._is(own.second_differential(*by), first, sides, at), known

    def by_entry(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        own, by = self._line(line, at)
        sides = trials.in_two_directions(first, by, own.numerically)
        return self._is(information.block_of(own, *by), first, sides, at), known

    def by_scores_add(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        lines, scope = self._lines(at), self.scope(at)
        found = [
            required(line.name == self.model.information and not line.variables),
            self.are_stated(tuple(c for own in lines for c in own.conditions), at),
            self.link(information.added_up(self.model, lines, scope), first, at, ()),
        ]
        if "failed" not in found:
            found.append(
                combined(True, information.is_the_information(first, lines, scope, trials.SIZES_TRIED))
            )
        return weakest(found), known

    def by_own_factors(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        expected = priors.by_groups(at.resolved(self.model.information), self.question, self.scope(at))
        is_named = line.name == self.asked() and line.variables == self.model.parameters
        return weakest([required(is_named), self.link(expected, first, at, self.model.parameters)]), known

    def by_bound(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        matrix, target = at.resolved(self.model.information), self.question.subject
        parameters = information.parameters_of(self.model)

        def sides(numbers: MatrixValues) -> trials.Pair:
            moves = ((theta, move) for theta in parameters for move in trials.moves_of(theta, numbers))
            slopes = np.array([np.ravel(trials.slope_along(target, [move], numbers), "F") for move in moves])
            expected = slopes.T @ np.linalg.solve(np.atleast_2d(numbers.value(matrix)), slopes)
            return expected, np.atleast_2d(numbers.value(first))

        expected = priors.bound(matrix, target, parameters, self.scope(at))
        return self._is(expected, first, sides, at), known

    def answer(self, answer: Answer, at: Premises) -> Outcome | None:
        """A prior or a bound needs an information that is not singular."""
        outcome = super().answer(answer, at)
        if outcome is None or self.question.topic in ("fisher", "flat"):
            return outcome
        needed = self.scope(at).supposing(map(Definite, self._pivots(at))).beyond(self.scope(at))
        return weakest([outcome, required(all(depends(c, self.model.parameters) for c in needed))])

    def _pivots(self, at: Premises) -> list[sp.Expr]:
        own = (step.claim for step in at.record.steps[at.step.premises[0] : at.step.id])
        matrix = last(
            [claim for claim in own if isinstance(claim, ByTheorem) and claim.name == self.model.information]
        ).value
        blocks = priors.blocks_by_group(matrix, self.question) if self.question.groups else [matrix]
        return [pivot for own in blocks for pivot in pivots(own, self.scope(at))]

    def does_not_exist(self, reason: Reason, at: Premises) -> Outcome:
        is_singular = any(sp.false in self.scope(at).needs(Definite(pivot)) for pivot in self._pivots(at))
        return required(reason == "singular" and is_singular)
