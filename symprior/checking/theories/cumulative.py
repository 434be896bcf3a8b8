"""What a distribution function is."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symprior.algebra.kernels import Variables
from symprior.analysis.cumulative import on_the_whole_line, pieces
from symprior.checking.premises import Established, Premises, Unfounded, last
from symprior.checking.theories.base import Judgement, Meaning, giving
from symprior.checking.theories.summaries import Summaries
from symprior.core.claims import ByTheorem, HasValue
from symprior.core.display import At, Label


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
