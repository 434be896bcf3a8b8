"""The set on which something is not zero, as a domain for each variable in turn."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import sympy as sp

from symprior.algebra.cases import by_cases, joined, single_spans
from symprior.algebra.identities import are_equal
from symprior.algebra.signs import is_nonnegative
from symprior.core.context import Context
from symprior.core.domains import Domain, Span
from symprior.core.errors import UndecidedError

T = TypeVar("T")


@dataclass(frozen=True)
class Region(Generic[T]):
    domains: dict[sp.Symbol, Domain]
    cells: list[tuple[Context, T]]  # in order, each with its own value


def region(
    value_on: Callable[[Context], T | None], variables: Sequence[sp.Symbol], context: Context
) -> Region[T] | None:
    """Split until `value_on` can answer, and gather the cells where it has a value."""
    if not variables:
        value = value_on(context)
        return None if value is None else Region({}, [(context, value)])
    x, *inner = variables
    split = (
        c
        for part in single_spans(context, [x])
        for c in by_cases(lambda s: region(value_on, inner, s), part, [x])
    )
    slices = [(cell, found) for cell, found in split if found is not None]
    if not slices:
        return None
    domains = {x: merged([cell[x].spans[0] for cell, _ in slices], context)}
    outer = context.narrowed(x, domains[x])
    for y in inner:
        domains[y] = _across([(cell, found.domains[y]) for cell, found in slices], outer)
    return Region(domains, [leaf for _, found in slices for leaf in found.cells])


def merged(spans: list[Span], context: Context) -> Domain:
    """With each span joined to the one before it, where they touch."""
    found = [spans[0]]
    for span in spans[1:]:
        last = found[-1]
        if last.step == span.step and are_equal(last.high + last.step, span.low, context):
            found[-1] = Span(last.low, span.high, last.step, last.low_closed, span.high_closed)
        else:
            found.append(span)
    return Domain(tuple(found))


def _across(slices: list[tuple[Context, Domain]], outer: Context) -> Domain:
    """One domain for an inner variable whose ends have a different formula in each slice."""
    if len({domain for _, domain in slices}) == 1:
        return slices[0][1]
    if any(len(domain.spans) > 1 for _, domain in slices):
        raise UndecidedError(
            "The new support cannot be written as one range for each variable. Try another order."
        )
    ends = []
    for name, pick, way in (("low", sp.Max, 1), ("high", sp.Min, -1)):
        values = [(cell, getattr(domain, name)) for cell, domain in slices]
        options = list(dict.fromkeys(value for _, value in values))
        finite = not any(option.is_infinite for option in options)
        tightest = finite and all(is_nonnegative(way * (v - o), cell) for cell, v in values for o in options)
        ends.append(pick(*options) if tightest else joined(values, outer))
    return Domain.lattice(*ends) if slices[0][1].discrete else Domain.interval(*ends)


def one_formula(cells: list[tuple[Context, sp.Expr]], whole: Context) -> sp.Expr:
    """A formula for values on cells: one that serves them all if there is one, else a piecewise one."""
    for _, candidate in cells:
        if all(_serves(candidate, value, cell) for cell, value in cells):
            return candidate
    return joined(cells, whole)


def _serves(candidate: sp.Expr, value: sp.Expr, cell: Context) -> bool:
    points = {
        x: cell[x].low
        for x in cell.ordered(candidate.free_symbols | value.free_symbols)
        if cell[x].low == cell[x].high
    }
    return are_equal(candidate.xreplace(points), value.xreplace(points), cell)
