"""What a density's entropy is, and its divergence from another."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.algebra.signs import sign
from symprior.analysis.same_support import fills_its_set, where_covered
from symprior.checking.outcomes import Outcome, required, strongest, weakest
from symprior.checking.premises import Established, Premises, Unfounded, last
from symprior.checking.theories.base import Judgement, Meaning, diverges, given
from symprior.checking.theories.summaries import Summaries
from symprior.core.claims import ByTheorem
from symprior.core.display import Label, Terms, plain
from symprior.core.errors import Reason
from symprior.core.questions import OfTwoDensities


class Entropies(Summaries):
    kind = "entropy"

    def statistic(self) -> sp.Expr:
        return -sp.log(self.density.name)

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        if name.kind != self.kind:
            return super().meanings(name, at)
        if at.named(self.density.name).has_mass_one_on is None:
            raise Unfounded
        return [Meaning(at.total(self.statistic() * self.density.name, self.density.domains), is_answer=True)]

    def by_linearity(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        """The mean of a combination of statistics is that combination of their means."""
        source = sp.S.Zero if line.source is None else plain(line.source)
        means = {name: sp.Dummy() for name in source.atoms(Label) if name.kind == "mean"}
        hidden = source.xreplace(means)
        is_linear = not depends(hidden, self.density.variables) and not any(
            hidden.diff(m).has(*means.values()) for m in means.values()
        )
        inside = at.resolved(source.xreplace({name: name.of[0] for name in means}))
        is_named = (
            line.name is not None and bool(self.meanings(line.name, at)) and line.name.kind == self.kind
        )
        outcome = weakest(
            [required(is_linear and is_named), self.link(at.resolved(self.statistic()), inside, at, ())]
        )
        return outcome, replace(known, is_answer=True)

    def does_not_exist(self, reason: Reason, at: Premises) -> Outcome:
        if reason != "infinite":
            return super().does_not_exist(reason, at)
        whole = diverges(sp.Abs(self.statistic()) * self.density.name, self.density.domains, at)
        return "proved" if whole == "proved" else strongest([whole, self._one_term_diverges(at)])

    def _one_term_diverges(self, at: Premises) -> Outcome:
        """While every other has a mean."""
        logs = last(
            k.line.value for k in at.lines if k.line.name is None and k.line.source == self.statistic()
        )
        finite = {
            k.line.name.of[0] for k in at.lines if k.line.name is not None and k.line.name.kind == "mean"
        }
        terms = (
            term.as_independent(*self.density.variables, as_Add=False)
            for term in logs.args
            if isinstance(logs, Terms)
        )
        open_ = [(c, t) for c, t in terms if t not in {sp.S.One, *finite}]
        if len(open_) != 1 or 0 in sign(open_[0][0], at.context):
            return "failed"
        return diverges(sp.Abs(open_[0][1]) * self.density.name, self.density.domains, at)


class Divergences(Entropies):
    kind = "divergence"

    def __init__(self, question: OfTwoDensities) -> None:
        super().__init__(question)
        self.other, self.given_names = question.other, [*self.given_names, question.other.name]

    def statistic(self) -> sp.Expr:
        return sp.log(self.density.name / self.other.name)

    def assumed(self, known: Established, at: Premises) -> Judgement:
        if known.line.name is not None and known.line.name.key == self.other.name.key:
            return given(self.other, self.other.name, known, at)
        return super().assumed(known, at)

    def needs(self, at: Premises) -> Iterable[sp.Basic]:
        is_a_density = self.other.is_normalised and fills_its_set(self.other)
        covered = where_covered(self.density, self.other) if is_a_density else sp.false
        return *super().needs(at), *self.other.conditions, covered

    def does_not_exist(self, reason: Reason, at: Premises) -> Outcome:
        is_uncovered = reason == "infinite" and where_covered(self.density, self.other) is sp.false
        return "proved" if is_uncovered else super().does_not_exist(reason, at)
