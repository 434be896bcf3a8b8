"""What a highest-density region is."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symprior.checking import trials
from symprior.checking.outcomes import combined
from symprior.checking.premises import Established, Premises
from symprior.checking.theories.base import Judgement, giving
from symprior.checking.theories.summaries import Summaries
from symprior.core.claims import ByTheorem


class Regions(Summaries):
    @giving("region")
    def by_level_set(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        (x,), level = self.density.variables, self.question.subject
        tried = trials.is_the_highest_region(
            self.density.formula, x, first.tolist(), float(sp.S(level)), at.context
        )
        return combined(False, tried), replace(known, is_answer=True)
