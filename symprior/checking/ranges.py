"""A step holds only on its own context, so that must be as wide as whatever relies on it."""

from __future__ import annotations

from collections.abc import Iterable

import sympy as sp

from symprior.checking.conditions import is_inside
from symprior.checking.outcomes import Outcome, required, weakest
from symprior.checking.premises import Premises
from symprior.checking.theories.base import Theory
from symprior.core.claims import Asymptotic, Claim, Converges, Integrable, Integral, OfOrder
from symprior.core.context import Context
from symprior.core.moves import Cases
from symprior.core.questions import Question


def covers_the_question(asked: Context, at: Premises, theory: Theory) -> Outcome:
    moving = {x.name for x in theory.moving(at)}
    return _covers(at.step.context, asked, (x for x in asked.declarations if x.name not in moving))


def lemmas_cover_the_step(at: Premises) -> Outcome:
    if isinstance(claim := at.step.claim, Integral) and isinstance(claim.move, Cases):
        return "proved"  # together they do, as the move checks
    lemmas = [
        step for step in at.steps if not any(isinstance(c, Question) for c in (step.claim, *at.behind(step)))
    ]
    found = ((step, _covers(step.context, at.step.context, _relied_on(step.claim, at))) for step in lemmas)
    # One lemma that was found on several parts of the range may cover it between them.
    return weakest(
        "unchecked" if own == "failed" and [other.claim for other in lemmas].count(step.claim) > 1 else own
        for step, own in found
    )


def _relied_on(lemma: Claim, at: Premises) -> set[sp.Symbol]:
    """The symbols for whose every value a lemma must hold."""
    symbols = sp.Tuple(*(part for part in vars(lemma).values() if isinstance(part, sp.Basic))).free_symbols
    if isinstance(lemma, Asymptotic | OfOrder | Integrable):
        return symbols - {lemma.end.variable}
    if isinstance(lemma, Converges):
        return symbols - set(lemma.order)
    return symbols - sp.Tuple(*at.cases).free_symbols  # `links.py` holds it to the piece that it serves


def _covers(wide: Context, narrow: Context, symbols: Iterable[sp.Symbol]) -> Outcome:
    if wide.declarations is narrow.declarations:
        return "proved"
    found: list[Outcome] = []
    for name in sorted({x.name for x in symbols if not x.is_Dummy} & wide.named.keys() & narrow.named.keys()):
        x = narrow.named[name]
        inner, outer = narrow[x], wide[wide.named[name]].map(narrow.adopt)
        if inner != outer:
            loses_an_end = narrow.declarations[x].role == "known" and inner.interior() == outer != inner
            both = narrow.merged(wide.without(s for s in wide.declarations if s.name in narrow.named))
            found += required(not loses_an_end), is_inside({x: inner}, {x: outer}, both)
    return weakest(found)
