"""Cutting domains into cells, on each of which a formula has no kink and a sign is settled."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable
from typing import TypeVar

import sympy as sp

from symprior.algebra.equations import Unsolved, solve
from symprior.algebra.kernels import depends
from symprior.algebra.positivity import NEGATIVE, NONPOSITIVE, ZERO
from symprior.algebra.products import factored, product
from symprior.algebra.signs import NeedSign, compare, direction, sampled_signs, sign
from symprior.algebra.tidy import tidy
from symprior.core import build
from symprior.core.arrays import OverIndex
from symprior.core.clock import tick
from symprior.core.contents import has, nodes_in, symbols_in
from symprior.core.context import Context
from symprior.core.data_product import NUMERICAL
from symprior.core.domains import Domain, Span
from symprior.core.functions import KINKS, STAIRS, calls

T = TypeVar("T")
_DEEPEST_SPLIT = 40
_MOST_LISTED_POINTS = 400


class Tie(NeedSign):
    """A condition changes exactly at some values of the constants, which no cell of a split would hold."""


def holds(condition: sp.Basic, context: Context) -> bool:
    """Whether a condition is true on the context, or false on it; NeedSign if that varies.

    For a continuous variable a boundary has measure 0, and is ignored. A known constant may sit on one.
    """
    if condition in (sp.true, sp.false):
        return bool(condition)
    if isinstance(condition, sp.Not):
        return not holds(condition.args[0], context)
    if isinstance(condition, sp.And | sp.Or):
        decisive, pending = isinstance(condition, sp.Or), None
        for part in condition.args:
            try:
                if holds(part, context) == decisive:
                    return decisive
            except NeedSign as need:
                pending = pending or need
        if pending:
            raise pending
        return not decisive
    if not condition.is_Relational:
        return holds(condition.to_nnf(), context)
    gap = condition.lhs - condition.rhs
    signs = sign(gap, context)
    if len(signs) > 1 and not product(gap, context).number:
        signs = ZERO
    roles = {
        context.declarations[s].role for s in symbols_in(gap) if s in context and not context[s].discrete
    }
    if len(signs) > 1 and roles - {"known"}:
        signs -= ZERO
    truths = {bool(condition.func(s, 0)) for s in signs}
    if len(truths) > 1:
        raise (Tie if roles == {"known"} else NeedSign)(gap)
    return truths.pop()


def smoothed(expr: sp.Basic, variables: Iterable[sp.Symbol], context: Context) -> sp.Expr:
    """`expr` with each kink in `variables` resolved on the context; NeedSign if one lies inside it."""
    variables = tuple(variables)
    if not has(expr, *KINKS) or not depends(expr, variables):
        return expr
    if isinstance(expr, sp.Piecewise):
        for k, (piece, condition) in enumerate(expr.args):
            if holds(smoothed(condition, variables, context), context):
                return smoothed(piece, variables, context)
            if k + 1 == len(expr.args):
                return sp.S.Zero
    if expr.is_Mul:  # a factor that is 0 here spares us the kinks of the others
        factors = []
        for factor in sorted(expr.args, key=lambda f: not isinstance(f, sp.Piecewise)):
            factors.append(smoothed(factor, variables, context))
            if factors[-1] == 0:
                return sp.S.Zero
        return build.mul(*factors)
    if isinstance(
        expr, (*NUMERICAL, OverIndex)
    ):  # each term has a kink of its own, which no one case settles
        return expr
    args = [smoothed(arg, variables, context) for arg in expr.args]
    if isinstance(expr, sp.Abs | sp.sign):
        side = direction(args[0], context)
        if isinstance(expr, sp.sign) and not holds(sp.Ne(args[0], 0, evaluate=False), context):
            return sp.S.Zero
        return build.mul(sp.Integer(side), args[0]) if isinstance(expr, sp.Abs) else sp.Integer(side)
    if isinstance(expr, sp.Max | sp.Min):
        fixed = [arg for arg in args if not depends(arg, variables)]
        args = [arg for arg in args if arg not in fixed] + ([expr.func(*fixed)] if fixed else [])
        way = 1 if isinstance(expr, sp.Max) else -1
        return functools.reduce(lambda a, b: a if way * compare(a, b, context) >= 0 else b, args)
    return build.rebuilt(expr, args)


def by_cases(
    compute: Callable[[Context], T],
    context: Context,
    variables: Iterable[sp.Symbol] | None = None,
    depth: int = 0,
) -> list[tuple[Context, T]]:
    """Run `compute` on each cell of a split fine enough for it. Only `variables` are split, if given."""
    tick()
    try:
        return [(context, compute(context))]
    except NeedSign as need:
        variables = None if variables is None else tuple(variables)
        if depth == _DEEPEST_SPLIT:
            raise
        cells = _split(need, context, variables)
    return [case for cell in cells for case in by_cases(compute, cell, variables, depth + 1)]


def pieces(expr: sp.Expr, variables: Iterable[sp.Symbol], context: Context) -> list[tuple[Context, sp.Expr]]:
    """Cells of `variables`, in order, with the smooth formula that `expr` is on each."""
    variables = tuple(variables)
    cells = single_spans(context, variables)
    return [p for cell in cells for p in by_cases(lambda c: smoothed(expr, variables, c), cell, variables)]


def single_spans(context: Context, variables: Iterable[sp.Symbol]) -> list[Context]:
    cells = [context]
    for x in variables:
        cells = [cell.narrowed(x, Domain((span,))) for cell in cells for span in context[x].spans]
    return cells


def _split(need: NeedSign, context: Context, variables: tuple[sp.Symbol, ...] | None) -> list[Context]:
    symbols = context.ordered(need.expr.free_symbols)
    if not symbols or (variables is not None and symbols[-1] not in variables):
        raise need
    x = symbols[-1]
    if isinstance(need, Tie) and variables is not None:
        raise need
    if len(context[x].spans) > 1:
        return single_spans(context, [x])
    try:
        return _split_one(need, x, context)
    except NeedSign as earlier:
        if earlier.expr == need.expr:
            raise
        return _split(earlier, context, variables)
    except Unsolved:
        raise need from None


def _split_one(need: NeedSign, x: sp.Symbol, context: Context) -> list[Context]:
    smooth = smoothed(need.expr, [x], context)
    if smooth != need.expr:
        direction(smooth, context)  # split by the smooth form first, if that is needed
    elif (
        len(spans := (_cut_lattice if context[x].discrete else _cut)(context[x].spans[0], smooth, x, context))
        > 1
    ):
        return [context.narrowed(x, Domain((span,))) for span in spans]
    return [_with_sign_of(need.expr, x, context, need)]


def _with_sign_of(expr: sp.Expr, x: sp.Symbol, context: Context, need: NeedSign) -> Context:
    """`expr` has no zero, pole or jump as x crosses this cell, so its value at one x gives its sign."""
    (span,) = context[x].spans
    inside = next(
        (end for end in (span.low, span.high) if span.discrete and end.is_finite), middle(span.low, span.high)
    )
    value = factored(expr.xreplace({x: inside}), context)
    way = direction(value, context)  # which may itself call for a split of an earlier variable
    if not way or (fact := way * expr) in context.facts or -way in sampled_signs(expr, context):
        raise need
    return context.assuming(fact)


def middle(low: sp.Expr, high: sp.Expr) -> sp.Expr:
    """A point between two ends, either of which may be infinite."""
    if low == -sp.oo:
        return sp.S.Zero if high == sp.oo else high - 1
    return low + 1 if high == sp.oo else (low + high) / 2


def _cut(span: Span, expr: sp.Expr, x: sp.Symbol, context: Context) -> list[Span]:
    inside = []
    for root in breaks(expr, x, context):
        if compare(root, span.low, context) > 0 and compare(root, span.high, context) < 0:
            inside.append(root)
    ends = [span.low, *in_order(inside, context), span.high]
    return [Span(low, high) for low, high in itertools.pairwise(ends)]


def in_order(values: Iterable[sp.Expr], context: Context) -> list[sp.Expr]:
    ordered = sorted(dict.fromkeys(values), key=functools.cmp_to_key(lambda a, b: compare(a, b, context)))
    return [v for k, v in enumerate(ordered) if k == 0 or compare(v, ordered[k - 1], context) != 0]


def breaks(expr: sp.Expr, x: sp.Symbol, context: Context, *, touching: bool = False) -> list[sp.Expr]:
    """Every x at which `expr` may be zero, be singular or jump.

    A zero that exists only on a boundary of the other symbols, as for x² + a with a ≥ 0, changes no
    sign. It is asked about only if `touching`.
    """
    if has(expr, *STAIRS, sp.atan2, sp.Piecewise):
        raise Unsolved(f"The places where {expr} changes sign could not be found.")
    guards = list(product(expr, context).powers)
    guards += [p.base for p in nodes_in(expr, sp.Pow) if not (p.exp.is_Integer and p.exp > 0)]
    guards += [call.args[0] for call in nodes_in(expr, sp.Abs)]
    guards += [function.breaks(*args) for function, args in calls(expr) if function.breaks]
    found = []
    for guard in dict.fromkeys(guards):
        if depends(guard, [x]) and 0 in sign(guard, context):
            for root in solve(guard, sp.S.Zero, x, context):
                for need in root.needs if touching else ():
                    if sign(need, context) == NONPOSITIVE:
                        raise NeedSign(need)
                if all(direction(need, context) >= 0 for need in root.needs):
                    found.append(tidy(root.value, context))
    return list(dict.fromkeys(found))


def _cut_lattice(span: Span, expr: sp.Expr, x: sp.Symbol, context: Context) -> list[Span]:
    start = span.low if span.low != -sp.oo else 0
    for root in () if span.is_point else breaks(expr, x, context):
        steps = factored((root - start) / span.step, context)
        if not (steps.is_integer or steps.is_number):
            raise Unsolved(f"Which points of {x} lie below {root} could not be decided.")
        if compare(root, span.low, context) >= 0 and compare(root, span.high, context) <= 0:
            below, above = (
                start + (sp.ceiling(steps) - 1) * span.step,
                start + (sp.floor(steps) + 1) * span.step,
            )
            parts = [(span.low, below), *([(root, root)] if steps.is_integer else []), (above, span.high)]
            return [Span.lattice(a, b, span.step) for a, b in parts if not _is_empty(a, b, context)]
    return [span]


def _is_empty(low: sp.Expr, high: sp.Expr, context: Context) -> bool:
    return low != -sp.oo and high != sp.oo and sign(high - low, context) == NEGATIVE


def listed(domain: Domain) -> list[sp.Expr] | None:
    """The points of a small finite domain."""
    if not domain.discrete:
        return None
    counts = [
        sp.S.One
        if span.is_point
        else build.add(build.div(build.sub(span.high, span.low), span.step), sp.S.One)
        for span in domain.spans
    ]
    if not all(count.is_Integer for count in counts) or sum(counts) > _MOST_LISTED_POINTS:
        return None
    return [
        span.low + k * span.step
        for span, count in zip(domain.spans, counts, strict=True)
        for k in range(count)
    ]


def cell_condition(cell: Context, whole: Context) -> sp.Basic:
    """What singles a cell out from the context that was split."""
    parts = []
    for x in whole.declarations:
        if cell[x] != whole[x]:
            (span,) = cell[x].spans
            if span.is_point:
                parts.append(sp.Eq(x, span.low))
                continue
            if span.low != whole[x].low:
                parts.append(x >= span.low)
            if span.high != whole[x].high:
                parts.append(x <= span.high if span.discrete else x < span.high)
    return sp.And(*parts)


def joined(cases: list[tuple[Context, sp.Expr]], whole: Context) -> sp.Expr:
    """One formula from the values on the cells of a split, which are in order."""
    if len({value for _, value in cases}) == 1:
        return cases[0][1]
    split = [x for x in whole.declarations if any(cell[x] != whole[x] for cell, _ in cases)]
    if len(split) == 1 and not whole[split[0]].discrete:  # in order, so only the upper ends are needed
        conditions = [split[0] < cell[split[0]].high for cell, _ in cases[:-1]]
    else:
        conditions = [cell_condition(cell, whole) for cell, _ in cases[:-1]]
    return sp.Piecewise(*zip((value for _, value in cases), [*conditions, sp.true], strict=True))
