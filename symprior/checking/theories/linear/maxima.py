"""What a joint mode, a maximum likelihood estimate and the observed information are, with matrices."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.algebra.linear.coordinates import partitioned
from symprior.algebra.linear.kernels import logarithm
from symprior.checking.outcomes import combined, required, weakest
from symprior.checking.premises import Established, Premises, last
from symprior.checking.theories.base import Judgement, Meaning, giving
from symprior.checking.theories.linear.base import Linear
from symprior.checking.theories.linear.densities import Densities
from symprior.core.claims import ByTheorem
from symprior.core.display import Label
from symprior.core.joint import Sampling
from symprior.core.shapes import transposed, whole
from symprior.numeric.linear import trials
from symprior.probability.linear import maxima


class Highest(Densities):
    def asked(self) -> Label:
        return self.question.highest

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        if tuple(name.of) != self.question.variables:
            return []
        if self.model is not None and name.key == self.question.name(name.of).key:
            return [Meaning(self.model.name, up_to_constant=True)]
        return super().meanings(name, at)

    def _height(self, variables: set[sp.Symbol], at: Premises) -> sp.Expr:
        return at.resolved(self.question.name([x for x in self.question.variables if x in variables]))

    def _places(self, at: Premises) -> list[tuple[Label, sp.Expr]]:
        return [
            (k.line.name, k.value) for k in at.lines if k.line.name is not None and k.line.name.kind == "best"
        ]

    def by_best(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        name = last(
            own for own in [line.name] if own is not None and own.kind == "best" and not line.variables
        )
        height = self._height({*name.of, *name.given}, at)
        place, conditions = self.with_lemmas(
            lambda scope, solve: maxima.best(height, name.of[0], scope, solve), at
        )
        is_fixed = not any(depends(c, name.given) for c in self.scope(at).assumed)
        return weakest(
            [required(is_fixed), self.link(place, first, at, ()), self.are_stated(conditions, at)]
        ), known

    def by_profile(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        name, place = last(self._places(at))
        value = maxima.profiled(self._height({*name.of, *name.given}, at), name.of[0], place, self.scope(at))
        is_named = line.name == self.question.name(name.given) and line.variables == tuple(name.given)
        return weakest([required(is_named), self.link(value, first, at, line.variables)]), known

    @giving("mode", "estimate")
    def by_highest(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        found, variables = self._places(at), self.question.variables
        order = [name.of[0] for name, _ in found]
        are_in_turn = len(order) == len(variables) and all(
            {*name.of, *name.given} == set(variables) - set(order[:k]) for k, (name, _) in enumerate(found)
        )
        if not are_in_turn:
            return "failed", known
        point = maxima.stacked({name.of[0]: place for name, place in found}, variables, self.scope(at))
        return self.link(point, first, at, ()), replace(known, is_exact=not line.variables)


class Observed(Linear):
    model: Sampling

    def asked(self) -> Label:
        return Label.named("observed", self.model.parameters)

    @giving("log-likelihood")
    def by_log_likelihood(
        self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises
    ) -> Judgement:
        scope, formula = self.scope(at), self.model.formula
        tried = trials.tried(
            lambda n: (trials.log_of(formula, n), n.value(first)), scope.context, scope.assumed
        )
        return weakest([self.link(logarithm(formula, scope), first, at, ()), combined(True, tried)]), known

    @giving("observed")
    def by_block(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        by, scope = (
            [whole(x, at.context) for x in last(name.index for name in [line.name] if name is not None)],
            self.scope(at),
        )
        sides = trials.in_two_directions(
            first, by, lambda way, numbers: -trials.bend(self.model.formula, way, numbers)
        )
        tried = trials.tried(sides, scope.context, scope.assumed, tolerance=1e-5)
        block = maxima.minus_the_hessian(self.model.formula, by[0], by[1], scope)
        return weakest([self.link(block, first, at, ()), combined(True, tried)]), known

    @giving("observed")
    def by_blocks(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        def block(a: sp.Symbol, b: sp.Symbol) -> sp.Expr:
            name = Label.named("observed", index=[a, b])
            return (
                at.resolved(name)
                if at.knows(name)
                else transposed(at.resolved(Label.named("observed", index=[b, a])))
            )

        matrix = partitioned([[block(a, b) for b in self.model.parameters] for a in self.model.parameters])
        return self.link(matrix, first, at, ()), known
