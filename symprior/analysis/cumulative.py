"""The pieces of a distribution function: one inside each part of the support, and one after it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symprior.algebra.cases import listed
from symprior.core.context import Context, Variable
from symprior.core.domains import Domain, Span

_MOST_STEPS = 12


class Piece(NamedTuple):
    """The function is the total over the range that `context` gives to u. If there is a `span`, x lies in it."""

    u: sp.Symbol
    context: Context
    span: Span | None
    until: sp.Basic  # where the next piece takes over


def _before(x: sp.Symbol, span: Span) -> sp.Basic:
    return sp.Lt(x, span.low, evaluate=False) if span.discrete else sp.Le(x, span.low, evaluate=False)


def _spans(x: sp.Symbol, context: Context) -> Sequence[Span]:
    """A few values get a step each."""
    values = listed(context[x])
    return context[x].spans if values is None or len(values) > _MOST_STEPS else list(map(Span.point, values))


def pieces(x: sp.Symbol, context: Context) -> Iterator[Piece]:
    spans, name = _spans(x, context), context.fresh_name(*"kju" if context[x].discrete else "utv")

    def piece(parts: Sequence[Span], span: Span | None, until: sp.Basic) -> Piece:
        cell = context if span is None else context.narrowed(x, Domain((span,)))
        cell = Context(cell.declarations, cell.facts)  # u has another range in each, so they share no results
        cell = cell.declaring(Variable(sp.Symbol(name), Domain(tuple(parts)), "data"))
        return Piece(cell.named[name], cell, span, until)

    for k, span in enumerate(spans):
        if not span.is_point:
            until = sp.true if span.high.is_infinite else sp.Lt(x, span.high, evaluate=False)
            yield piece([*spans[:k], replace(span, high=x, high_closed=span.discrete)], span, until)
        if k + 1 < len(spans):
            yield piece(spans[: k + 1], None, _before(x, spans[k + 1]))


def on_the_whole_line(x: sp.Symbol, values: Sequence[sp.Expr], context: Context, wide: Context) -> sp.Expr:
    """From each piece's value. In the `wide` context x is any real number."""
    first, real, cases = context[x].spans[0], wide.adopt(x), []
    if not first.low.is_infinite:
        cases.append((sp.S.Zero, _before(x, first)))
    for (_, _, span, until), value in zip(pieces(x, context), values, strict=True):
        if span is not None and span.discrete:
            value = value.xreplace({x: span.origin + span.step * sp.floor((real - span.origin) / span.step)})
        cases.append((value, until))
    return sp.Piecewise(*((wide.adopt(value), wide.adopt(until)) for value, until in cases), (1, True))
