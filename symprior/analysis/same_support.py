"""Whether two densities are positive on the same set, holes and spacing included."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import sympy as sp

from symprior.algebra.cases import listed, pieces, single_spans
from symprior.algebra.identities import is_zero
from symprior.algebra.products import factored
from symprior.algebra.signs import is_nonnegative, is_positive, sign
from symprior.analysis.regions import merged
from symprior.core.context import Context
from symprior.core.domains import Span
from symprior.core.errors import UndecidedError
from symprior.core.functions import STAIRS
from symprior.core.joint import Joint
from symprior.core.witness import Witness
from symprior.numeric.crosscheck import lies_in, value_at
from symprior.numeric.points import Point, corners, exact, points

_POINTS_TRIED = 48


def support_witness(first: Joint, second: Joint) -> Witness | None:
    """A point at which only one is positive; None if there is shown to be none."""
    open_ = [(a, b) for a, b in ((first, second), (second, first)) if not lies_within(a, b)]
    names = [x.name for x in first.variables]
    for own, other in open_:
        variables = own.variables
        for point in _trial_points(own.context, variables):
            at = exact(point, set(point))
            theirs = {other.context.adopt(s): value for s, value in at.items()} | other.context.numbers
            is_outside = any(
                lies_in(other.context.named[name], theirs, other.context) is False for name in names
            )
            if is_outside and (height := value_at(own.formula, point)) > 0:
                left, right = (sp.Float(height, 20), sp.S.Zero)[:: 1 if own is first else -1]
                used = own.formula.free_symbols.union(
                    variables, *(own.context[x].free_symbols for x in variables)
                )
                return Witness((exact(point, used - own.context.numbers.keys()),), (left,), (right,))
    if open_:
        raise UndecidedError("The two supports were not shown to be the same.")
    return None


def where_covered(own: Joint, other: Joint) -> sp.Basic:
    """When the second is positive wherever the first is: always, never, or on a condition between their ends."""
    if lies_within(own, other):
        return sp.true
    (x, *rest), context = own.variables, own.context
    ours, theirs = context[x], other.context[other.context.adopt(x)].map(context.adopt)
    if (
        not rest
        and len(ours.spans) == len(theirs.spans) == 1
        and ours.spans[0].step == theirs.spans[0].step in (0, 1)
    ):
        ends = [
            (a, b)
            for a, b in ((theirs.low, ours.low), (ours.high, theirs.high))
            if a != -sp.oo and b != sp.oo
        ]
        if any(a == sp.oo or b == -sp.oo or is_positive(a - b, context) for a, b in ends) and fills_its_set(
            own
        ):
            return sp.false
        if fills_its_set(own) and (not ours.discrete or (ours.low - theirs.low).is_integer):
            return sp.And(*(a <= b for a, b in ends if not is_nonnegative(b - a, context)))
    if context.has_numbers_for(sp.Tuple(own.formula, *theirs.free_symbols), own.variables):
        witness = support_witness(own, other)
        if witness is not None and witness.left[0] > 0:
            return sp.false
    raise UndecidedError("Whether the second density is positive wherever the first is could not be decided.")


def fills_its_set(density: Joint) -> bool:
    """Whether it is shown to be positive at every point of a lattice, or on every smooth piece of an interval."""
    formula, variables, context = density.formula, density.variables, density.context
    kernel = formula.as_independent(*variables, as_Add=False)[1]
    if 0 not in sign(kernel, context):
        return True
    if any(context[x].discrete for x in variables) or kernel.has(*STAIRS):
        return False
    return not any(is_zero(piece, cell) for cell, piece in pieces(kernel, variables, context))


def lies_within(own: Joint, other: Joint) -> bool:
    variables = own.variables
    for x in variables:
        theirs = other.context[other.context.named[x.name]].map(own.context.adopt)
        if theirs == own.context[x]:
            continue
        if theirs.discrete != own.context[x].discrete:
            return False
        spans = merged(list(theirs.spans), own.context).spans
        values = listed(own.context[x]) if theirs.free_symbols.isdisjoint(variables) else None
        for cell in single_spans(own.context, [x]) if values is None else ():
            if not any(_is_inside(x, cell[x].spans[0], span, cell) for span in spans):
                return False
        for value in values or ():
            is_inside = any(_is_inside(value, Span.point(value), span, own.context) for span in spans)
            if not (is_inside or is_zero(own.formula.xreplace({x: value}), own.context)):
                return False
    return True


def _is_inside(x: sp.Expr, own: Span, other: Span, context: Context) -> bool:
    gaps = [gap for gap in (x - other.low, other.high - x) if not gap.has(sp.oo, -sp.oo)]
    if not all(is_nonnegative(gap, context) for gap in gaps):
        return False
    if not own.discrete or other.is_point:
        return True
    offset = own.origin - other.origin
    strides = [offset] if own.is_point else [offset, own.step]
    return all(factored(stride / other.step, context).is_integer for stride in strides)


def _trial_points(context: Context, variables: Sequence[sp.Symbol]) -> Iterator[Point]:
    x, extreme = variables[0], corners(context)
    for point in points(context, 1) if len(variables) == 1 and not context[x].free_symbols else ():
        yield from ({**point, x: float(value)} for value in listed(context[x]) or ())
    yield from itertools.chain(points(context, _POINTS_TRIED), points(context, _POINTS_TRIED, wide=True))
    rows = itertools.islice(zip(*extreme.values(), strict=True), _POINTS_TRIED)
    yield from (dict(zip(extreme, map(float, row), strict=True)) for row in rows)
