"""Whether two densities are positive on the same set, holes and spacing included."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sympy as sp

from symprior.algebra.cases import listed, single_spans
from symprior.algebra.identities import is_zero
from symprior.algebra.products import factored
from symprior.algebra.signs import is_nonnegative
from symprior.base.derivation import Witness
from symprior.base.domains import Span
from symprior.base.errors import UndecidedError
from symprior.base.numeric.crosscheck import value_at
from symprior.base.numeric.points import Point, corners, exact, points
from symprior.base.scope import Scope
from symprior.probability.regions import merged
from symprior.probability.results import lies_in, published

_POINTS_TRIED = 48


class Supported(NamedTuple):
    """A formula on the sets that its scope gives the variables."""

    formula: sp.Expr
    scope: Scope


def support_witness(first: Supported, second: Supported, names: Sequence[str]) -> Witness | None:
    """A point at which only one is positive; None if there is shown to be none."""
    open_ = [(a, b) for a, b in ((first, second), (second, first)) if not _lies_within(a, b, names)]
    for own, other in open_:
        variables = [own.scope.named[name] for name in names]
        for point in _trial_points(own.scope, variables):
            at = exact(point, set(point))
            theirs = {other.scope.adopt(s): value for s, value in at.items()} | other.scope.numbers
            is_outside = any(lies_in(other.scope.named[name], theirs, other.scope) is False for name in names)
            if is_outside and (height := value_at(own.formula, point)) > 0:
                left, right = (sp.Float(height, 20), sp.S.Zero)[:: 1 if own is first else -1]
                used = own.formula.free_symbols.union(
                    variables, *(own.scope[x].free_symbols for x in variables)
                )
                return published(Witness((exact(point, used),), (left,), (right,)), own.scope)
    if open_:
        raise UndecidedError("The two supports were not shown to be the same.")
    return None


def _lies_within(own: Supported, other: Supported, names: Sequence[str]) -> bool:
    variables = [own.scope.named[name] for name in names]
    for x in variables:
        theirs = other.scope[other.scope.named[x.name]].map(own.scope.adopt)
        if theirs == own.scope[x]:
            continue
        if theirs.discrete != own.scope[x].discrete:
            return False
        spans = merged(list(theirs.spans), own.scope).spans
        values = listed(own.scope[x]) if theirs.free_symbols.isdisjoint(variables) else None
        for cell in single_spans(own.scope, [x]) if values is None else ():
            if not any(_is_inside(x, cell[x].spans[0], span, cell) for span in spans):
                return False
        for value in values or ():
            is_inside = any(_is_inside(value, Span.point(value), span, own.scope) for span in spans)
            if not (is_inside or is_zero(own.formula.xreplace({x: value}), own.scope)):
                return False
    return True


def _is_inside(x: sp.Expr, own: Span, other: Span, scope: Scope) -> bool:
    gaps = [gap for gap in (x - other.low, other.high - x) if not gap.has(sp.oo, -sp.oo)]
    if not all(is_nonnegative(gap, scope) for gap in gaps):
        return False
    if not own.discrete or other.is_point:
        return True
    offset = own.origin - other.origin
    strides = [offset] if own.is_point else [offset, own.step]
    return all(factored(stride / other.step, scope).is_integer for stride in strides)


def _trial_points(scope: Scope, variables: Sequence[sp.Symbol]) -> Iterator[Point]:
    x, extreme = variables[0], corners(scope)
    for point in points(scope, 1) if len(variables) == 1 and not scope[x].free_symbols else ():
        yield from ({**point, x: float(value)} for value in listed(scope[x]) or ())
    yield from itertools.chain(points(scope, _POINTS_TRIED), points(scope, _POINTS_TRIED, wide=True))
    rows = itertools.islice(zip(*extreme.values(), strict=True), _POINTS_TRIED)
    yield from (dict(zip(extreme, map(float, row), strict=True)) for row in rows)
