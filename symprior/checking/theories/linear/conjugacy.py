"""What it is for a family of priors with matrices to be conjugate."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.checking.outcomes import Outcome, required, weakest
from symprior.checking.premises import Established, Premises, last
from symprior.checking.theories.base import Judgement
from symprior.checking.theories.linear.base import Linear
from symprior.core.claims import Answer, ByTheorem, HasDensity
from symprior.core.joint import Belief
from symprior.core.matrices import written_out
from symprior.core.questions import OfMatrices
from symprior.core.shapes import all_substituted


class Conjugacy(Linear):
    prior: Belief

    def by_closure(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        """The posterior's laws are the prior's, at other values that are free of the parameters."""
        claim, step = last(at.stating(HasDensity))
        asked, after = at.behind(step)[0], claim.density.laws
        is_the_posterior = (
            isinstance(asked, OfMatrices)
            and asked.key == OfMatrices("posterior", self.model, self.prior, self.prior.variables).key
        )
        names = [[(law.variables, law.family.name) for law in own] for own in (self.prior.laws, after)]
        is_free = not depends(written_out(sp.Tuple(*line.values.values())), self.prior.variables)
        if not (is_the_posterior and is_free and names[0] == names[1]):
            return "failed", known
        links = (
            self.link(all_substituted(old, line.values), new, at, ())
            for before, own in zip(self.prior.laws, after, strict=True)
            for old, new in zip(before.family.args.values(), own.family.args.values(), strict=True)
        )
        return weakest([self.link(self.prior.formula, first, at, ()), *links]), known

    def answer(self, answer: Answer, at: Premises) -> Outcome:
        is_closed = isinstance(line := last(at.lines).line, ByTheorem) and line.theorem == "closure"
        return required(is_closed and isinstance(answer, HasDensity) and answer.density.key == self.prior.key)
