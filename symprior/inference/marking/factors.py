"""Marking a sufficient statistic or a part of an exponential family, each of which has many right forms."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from symprior.algebra.linearity import by_linearity
from symprior.algebra.signs import sign
from symprior.algebra.tidy import tidy
from symprior.analysis.statistics import weights_in
from symprior.core.arrays import stem
from symprior.core.claims import Factorised
from symprior.core.context import Context
from symprior.core.questions import OfModel, Question
from symprior.core.record import Record
from symprior.core.repeats import outermost


def are_one_to_one(
    claims: Sequence[sp.Expr], ours: Sequence[sp.Expr], record: Record, context: Context
) -> bool:
    """Whether each list is shown to be an invertible function of the same sums, extremes or single observations."""
    both = by_linearity(sp.Tuple(sp.Tuple(*claims), sp.Tuple(*ours)), context)
    data = set(map(stem, _model(record).model.data))
    names = {node: sp.Dummy() for node in outermost(both)}
    both = both.xreplace(names)
    unknown = {*names.values(), *(s for s in both.free_symbols if stem(s) in data)}
    return all(_is_triangular(list(side), unknown, context) for side in both)


def _is_triangular(formulas: list[sp.Expr], unknown: set[sp.Symbol], context: Context) -> bool:
    """In some order, each is linear in one more unknown, with a constant slope that is not 0."""
    left = set(unknown)
    for formula in sorted(formulas, key=lambda formula: len(formula.free_symbols & unknown)):
        if len(new := formula.free_symbols & left) != 1:
            return False
        slope = sp.expand(formula.diff(*new))
        if slope.free_symbols & unknown or 0 in sign(tidy(slope, context).as_numer_denom()[0], context):
            return False
        left -= new
    return not left


def may_be_another_form(
    claims: Sequence[sp.Expr], ours: Sequence[sp.Expr], record: Record, context: Context
) -> bool:
    """A family is the same after a linear change of η and T, which A and h make up for."""
    question, (form,) = _model(record), record.claims(Factorised)
    is_of_data = question.target is not None and question.target.kind in ("statistic", "base")
    basis = [sp.S.One, *(form.statistic if is_of_data else form.natural)]
    if question.target is not None and question.target.kind == "base":
        claims, ours = ([sp.expand_log(sp.log(own)) for own in side] for side in (claims, ours))
    gaps = by_linearity(sp.Tuple(*(a - b for a, b in zip(claims, ours, strict=True)), *basis), context)
    names = {node: sp.Dummy() for node in outermost(gaps)}
    gaps, own = (
        gaps.xreplace(names),
        set(map(stem, question.model.data if is_of_data else question.model.parameters)),
    )
    variables = [s for s in gaps.free_symbols if stem(s) in own or s in names.values()]
    return all(
        weights_in(gap, gaps[len(claims) :], variables, context) is not None for gap in gaps[: len(claims)]
    )


def _model(record: Record) -> OfModel:
    question = record.claims(Question)[0]
    assert isinstance(question, OfModel)
    return question
