"""What the statistics of arrays are, and the likelihood of a model with indices or censoring."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from symprior.algebra.kernels import Variables
from symprior.algebra.signs import sign
from symprior.analysis.extremes import with_bounds_apart
from symprior.analysis.on_the_data import on_the_data, with_observed_entries
from symprior.analysis.summarised import from_summaries
from symprior.checking.outcomes import Outcome, required, weakest
from symprior.checking.premises import Established, Premises
from symprior.checking.theories.base import (
    Judgement,
    Meaning,
    Theory,
    given,
    given_line,
    has_its_tails,
    tails,
)
from symprior.checking.theories.updating import Updating
from symprior.core.claims import ByTheorem, Claim, Statistics
from symprior.core.context import Context
from symprior.core.display import Label
from symprior.core.observations import Summaries
from symprior.core.questions import OfUpdate
from symprior.numeric.columns import Columns


def statistics_hold(claim: Statistics, at: Premises, summaries: Summaries | None = None) -> Outcome:
    """Each symbol has the stated meaning, or the value that this has in the data; and a set that holds it."""
    context, found = at.context, []
    for symbol, definition in claim.definitions.items():
        meaning = context.declarations[symbol].meaning if symbol in context else None
        if meaning is not None and meaning.is_number and summaries is not None:
            found += [required(from_summaries(definition, summaries, context) == meaning)]
        elif meaning is not None and meaning.is_number:
            value = float(Columns(context).statistic(definition))
            found += [required(math.isclose(value, meaning, rel_tol=1e-11))]
        else:
            found += [required(meaning is not None and context.adopt(meaning) == definition)]
            found += [_is_inside(definition, symbol, context)]
    return weakest(found)


def _is_inside(definition: sp.Expr, symbol: sp.Symbol, context: Context) -> Outcome:
    return required(
        sign(definition, context) <= sign(symbol, context) and context[symbol].free_symbols == set()
    )


def by_their_names(conditions: Sequence[sp.Basic], at: Premises) -> list[sp.Basic]:
    names = {meaning: s for claim in at.claims(Statistics) for s, meaning in claim.definitions.items()}
    return [condition.xreplace(names) for condition in conditions]


class UpdatingOverIndices(Updating):
    def __init__(self, question: OfUpdate) -> None:
        super().__init__(question)
        self.given_names = [*(part.name for part in self.model.parts), self.prior.name]
        self.is_sample, self.likelihood = True, Label.named("likelihood", self.model.parameters)

    def assumed(self, known: Established, at: Premises) -> Judgement:
        is_prior = known.line.name is not None and known.line.name.key == self.prior.name.key
        return (
            given(self.prior, self.prior.name, known, at) if is_prior else given_line(self.model, known, at)
        )

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        if name.kind == "likelihood":
            return (
                [Meaning(self.model.by_lines)]
                if has_its_tails(self.model, at) != "failed"
                else [Meaning(sp.nan)]
            )
        return tails(self.model, name, at) if name.kind == "probability" else super().meanings(name, at)

    def link(self, left: sp.Basic, right: sp.Basic, at: Premises, variables: Variables) -> Outcome:
        if (
            at.step.line.name is not None and at.step.line.name.kind == "likelihood"
        ):  # the support has its bounds
            left, right = (with_observed_entries(side, at.context) for side in (left, right))
            left = with_bounds_apart(left, tuple(map(at.context.adopt, self.model.parameters)), at.context)[0]
        return Theory.link(self, left, right, at, variables)

    def _positive_where(self, at: Premises) -> list[sp.Basic]:
        context = at.context
        parameters = tuple(map(context.adopt, self.model.parameters))
        return by_their_names(
            with_bounds_apart(context.adopt(self.model.formula), parameters, context)[1], at
        )

    def statement(self, claim: Claim, at: Premises) -> Outcome:
        return (
            statistics_hold(claim, at, self.model.summaries)
            if isinstance(claim, Statistics)
            else super().statement(claim, at)
        )

    def by_the_data(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        """The same likelihood, with a table of the observations in place of their names."""
        before = at.named(self.likelihood)
        tabled = on_the_data(before.value, Columns(at.context))
        return required(line.name == before.line.name and _alike(tabled, first)), replace(
            known, is_exact=before.is_exact
        )


def _alike(first: sp.Expr, second: sp.Basic) -> bool:
    """But for the dummy symbols that stand for the columns."""
    return bool(
        first.xreplace({s: sp.Symbol(s.name) for s in first.atoms(sp.Dummy)})
        == second.xreplace({s: sp.Symbol(s.name) for s in second.atoms(sp.Dummy)})
    )
