"""What a density's entropy, divergence, distribution function, conditionals and highest region are."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import sympy as sp

from symprior.algebra.kernels import Variables, depends
from symprior.algebra.signs import sign
from symprior.analysis.cumulative import on_the_whole_line, pieces
from symprior.analysis.same_support import fills_its_set, where_covered
from symprior.checking import trials
from symprior.checking.conditions import same_support
from symprior.checking.outcomes import Outcome, combined, required, strongest, weakest
from symprior.checking.premises import Domains, Established, Premises, Unfounded, last
from symprior.checking.theories.base import Judgement, Meaning, diverges, divided_by_total, given, giving
from symprior.checking.theories.summaries import Summaries
from symprior.core.claims import ByTheorem, Claim, HasValue, Support
from symprior.core.display import At, Label, Terms, plain
from symprior.core.errors import Reason
from symprior.core.questions import OfDensity, OfTwoDensities
from symprior.probability.given_the_rest import slice_of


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


class Cumulative(Summaries):
    def moving(self, at: Premises) -> Variables:
        """A line is about one piece. `by_whole_line` checks that it has them all."""
        name = getattr(at.step.claim, "name", None)
        is_cumulative = isinstance(at.step.claim, HasValue) or (
            name is not None and name.kind == "cumulative"
        )
        return self.density.variables if is_cumulative else ()

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        if name.kind != "cumulative":
            return super().meanings(name, at)
        if at.named(self.density.name).has_mass_one_on is None:
            raise Unfounded
        (x,) = self.density.variables
        return [
            Meaning(at.total(At(self.density.name, sp.Tuple(x), sp.Tuple(u)), {u: cell[u]}))
            for u, cell, _, _ in pieces(x, self.density.context)
            if u in at.context and at.context[u] == cell[u]
        ] or [Meaning(sp.nan)]

    @giving("cumulative")
    def by_whole_line(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        (x,), own = self.density.variables, self.density.context
        lines = [k for k in at.lines if k.line.name is not None and k.line.name.kind == "cumulative"]
        values = [
            last(
                k.value
                for k in lines
                if u in k.context and (k.context[u], k.context[x]) == (cell[u], cell[x])
            )
            for u, cell, _, _ in pieces(x, own)
        ]
        return self.link(on_the_whole_line(x, values, own, at.context), first, at, ()), replace(
            known, is_answer=True
        )


class Conditionals(Summaries):
    def __init__(self, question: OfDensity) -> None:
        super().__init__(question)
        self.slice = slice_of(self.density, question.subject or ())

    def moving(self, at: Premises) -> Variables:
        return self.density.variables

    def needs(self, at: Premises) -> Iterable[sp.Basic]:
        return *super().needs(at), *self.slice.conditions

    def support(self, at: Premises) -> Domains:
        return {x: self.slice.context[x] for x in self.slice.name.of}

    def statement(self, claim: Claim, at: Premises) -> Outcome:
        if not isinstance(claim, Support):
            return super().statement(claim, at)
        same = same_support(claim.domains, self.support(at), at.context)
        return weakest([required(claim.indicator == self.slice.indicator), same])

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        if name.key != self.slice.name.key:
            return []
        if at.knows(name):
            return [divided_by_total(name, self.support(at), at, is_answer=at.named(name).is_answer)]
        return [Meaning(self.density.name * self.slice.indicator, is_answer=True, up_to_constant=True)]

    def does_not_exist(self, reason: Reason, at: Premises) -> Outcome:
        return weakest([required(reason == "improper"), diverges(self.slice.name, self.support(at), at)])


class Regions(Summaries):
    @giving("region")
    def by_level_set(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        (x,), level = self.density.variables, self.question.subject
        tried = trials.is_the_highest_region(
            self.density.formula, x, first.tolist(), float(sp.S(level)), at.context
        )
        return combined(False, tried), replace(known, is_answer=True)
