"""Narrowing the parameters' domains by inequalities, as when a support moves."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import sympy as sp

from symprior.algebra.cases import holds, listed, smoothed
from symprior.algebra.conditions import parts_of
from symprior.algebra.derivatives import derivative
from symprior.algebra.equations import Unsolved, solve
from symprior.algebra.kernels import depends
from symprior.algebra.limits import value_or_limit
from symprior.algebra.positivity import NEGATIVE, NONPOSITIVE, POSITIVE
from symprior.algebra.products import product
from symprior.algebra.signs import NeedSign, compare, sign
from symprior.algebra.tidy import tidy
from symprior.analysis.regions import region
from symprior.core.context import Context, Variable
from symprior.core.display import SampleMax, SampleMin
from symprior.core.domains import Domain, End, Span
from symprior.core.errors import InputError, UndecidedError
from symprior.core.functions import KINKS, STAIRS
from symprior.core.joint import Sampling


def widest(domain: Domain, parameters: Sequence[sp.Symbol], context: Context) -> Domain:
    """A domain that moves with the parameters, widened to hold every place that it can reach."""

    def reach(end: sp.Expr, way: int) -> sp.Expr:
        for theta in reversed(context.ordered(parameters)):
            if depends(end, [theta]):
                slope = sign(way * derivative(end, theta), context)
                if slope not in (POSITIVE, NEGATIVE):
                    return way * sp.oo
                far = (
                    End(theta, context[theta].high, -1)
                    if slope == POSITIVE
                    else End(theta, context[theta].low, 1)
                )
                end = value_or_limit(end, far, context)
        return end

    if not domain.free_symbols.intersection(parameters):
        return domain
    first, last = domain.spans[0], domain.spans[-1]
    low, high = reach(first.low, -1), reach(last.high, 1)
    return Domain(
        (Span(low, high, first.step, first.low_closed and low != -sp.oo, last.high_closed and high != sp.oo),)
    )


def without_indicators(formula: sp.Expr) -> tuple[sp.Expr, list[sp.Basic]]:
    """A formula that is 0 unless some inequalities hold, as the formula where they do, and the inequalities."""
    factors, conditions = [], []
    for factor in sp.Mul.make_args(formula):
        if isinstance(factor, sp.Piecewise) and len(factor.args) == 2 and factor.args[1].cond is sp.true:
            (first, condition), (second, _) = factor.args
            parts = sp.And.make_args(condition if second == 0 else sp.Not(condition).to_nnf())
            if 0 in (first, second) and all(
                isinstance(part, sp.Lt | sp.Le | sp.Gt | sp.Ge) for part in parts
            ):
                conditions += parts
                factor = first + second
        factors.append(factor)
    return sp.Mul(*factors), conditions


def where_positive(density: sp.Expr, model: Sampling, context: Context) -> tuple[sp.Expr, list[sp.Basic]]:
    """With the data on their widest domains, in `context`: the density, and the conditions under which it is that."""
    formula, conditions = without_indicators(context.adopt(density))
    parameters = [context.adopt(theta) for theta in model.parameters]
    bounds = (model.context.stated(x).map(context.adopt).contains(context.adopt(x)) for x in model.data)
    return formula, [*conditions, *(c for c in parts_of(*bounds) if depends(c, parameters))]


def parameter_space(model: Sampling, context: Context) -> list[sp.Basic]:
    """Its inequalities, with the ends allowed."""
    return [
        model.context.stated(theta).map(context.adopt).closure().contains(context.adopt(theta))
        for theta in model.parameters
    ]


def where_it_counts(model: Sampling, bounds: Iterable[sp.Basic], context: Context) -> tuple[sp.Basic, ...]:
    """What an estimate must meet: the parameters' own ends, open or closed, and the `bounds` that the data set."""
    parameters, found = list(map(context.adopt, model.parameters)), list[sp.Basic]()
    for theta, own in zip(parameters, model.parameters, strict=True):
        spans = model.context.stated_for_each(own).map(context.adopt).spans
        first, last = spans[0], spans[-1]
        ends = (
            (sp.Ge if first.low_closed else sp.Gt, first.low),
            (sp.Le if last.high_closed else sp.Lt, last.high),
        )
        found += (
            order(context.typical(theta), end, evaluate=False) for order, end in ends if not end.is_infinite
        )  # θ > 0 would vanish
    return *found, *(bound for bound in parts_of(*bounds) if depends(bound, parameters))


def with_widest_data(model: Sampling) -> list[Variable]:
    own = model.context
    return [
        replace(own.declarations[x], stated=widest(own.stated(x), model.parameters, own)) for x in model.data
    ]


def for_every_observation(
    condition: sp.Basic,
    data: Sequence[sp.Symbol],
    context: Context,
    extreme: Callable[[sp.Symbol, type[SampleMax]], sp.Expr],
) -> sp.Basic:
    """An inequality holds for every observation when it holds for the most extreme."""
    involved = [x for x in data if depends(condition, [x])]
    if not involved:
        return condition
    x = involved[0]
    slope = sign(derivative(condition.gts - condition.lts, x), context) if condition.is_Relational else None
    if len(involved) > 1 or slope not in (POSITIVE, NEGATIVE):
        raise UndecidedError(
            f"No one extreme of the sample decides whether {condition} for every observation."
        )
    return condition.xreplace({x: extreme(x, SampleMin if slope == POSITIVE else SampleMax)})


def may_rest_on_an_edge(statistics: Iterable[sp.Expr], context: Context) -> bool:
    """Whether a density could put all its mass where the statistics are at an extreme, as on one point or step."""
    return any(t.has(*KINKS, *STAIRS) or any(context[x].discrete for x in t.free_symbols) for t in statistics)


def indicator(conditions: Iterable[sp.Basic]) -> sp.Expr:
    return sp.Piecewise((1, sp.And(*conditions)), (0, True))


def restricted(
    conditions: Iterable[sp.Basic], parameters: Sequence[sp.Symbol], context: Context
) -> tuple[Context, sp.Expr, list[sp.Basic]]:
    """The narrowed context; an indicator for what is not a simple bound; and what the other symbols must meet."""
    leftover, needed = [], []
    for condition in (part for c in conditions for part in sp.And.make_args(c)):
        try:
            if holds(condition, context):
                continue
            raise ImpossibleData
        except NeedSign:
            pass  # it holds on part of the context
        involved = context.ordered(condition.free_symbols.intersection(parameters))
        if not involved:
            needed.append(condition)
        elif (domain := bounded(condition, involved[-1], context)) is None:
            leftover.append(condition)
        else:
            context = context.narrowed(involved[-1], domain)
    for theta in reversed(context.ordered(parameters)):
        width = context[theta].high - context[theta].low + context[theta].spans[0].step
        if not width.has(sp.oo) and sign(width, context) != POSITIVE and len(context[theta].spans) == 1:
            if sign(width, context) <= NONPOSITIVE:
                raise ImpossibleData
            if not depends(width, parameters):
                needed.append(sp.Gt(width, 0))
            elif -1 in sign(width, context):
                context = _where_there_is_room(theta, width, parameters, context)
    return context, indicator(leftover), needed


def _where_there_is_room(
    theta: sp.Symbol, width: sp.Expr, parameters: Sequence[sp.Symbol], context: Context
) -> Context:
    """θ's ends cross for some values of an earlier parameter, which are then ruled out."""
    other = context.ordered(width.free_symbols.intersection(parameters))[-1]
    lows, highs = (
        end.args if isinstance(end, kind) else [end]
        for end, kind in ((context[theta].low, sp.Max), (context[theta].high, sp.Min))
    )
    for low, high in itertools.product(lows, highs):
        if -1 in sign(gap := high - low + context[theta].spans[0].step, context):
            if (domain := bounded(sp.Gt(gap, 0), other, context)) is None:
                raise UndecidedError(f"The values of {other} that leave room for {theta} could not be found.")
            context = context.narrowed(other, domain)
    return context


class ImpossibleData(InputError):
    def __str__(self) -> str:
        return "The observations are impossible for every value of the parameters that the prior allows."


def bounded(condition: sp.Basic, theta: sp.Symbol, context: Context) -> Domain | None:
    """The part of θ's domain where the condition holds, if that is a simple bound."""
    domain = context[theta]
    if all(span.is_point for span in domain.spans):
        try:
            kept = tuple(
                span for span in domain.spans if holds(condition.xreplace({theta: span.low}), context)
            )
        except NeedSign:
            return None
        if not kept:
            raise ImpossibleData
        return Domain(kept)
    if not isinstance(condition, sp.Lt | sp.Le | sp.Gt | sp.Ge):
        values = listed(domain) if condition.free_symbols == {theta} else None
        if values is None or all(condition.xreplace({theta: value}) is sp.true for value in values):
            return None if values is None else domain
        return bounded(condition, theta, context.narrowed(theta, Domain(tuple(map(Span.point, values)))))
    gap = condition.gts - condition.lts
    slope = sign(derivative(gap, theta), context)
    try:
        roots = solve(gap, sp.S.Zero, theta, context)
    except Unsolved:
        return None
    poles = any(0 in sign(b, context) for b, e in product(gap, context).powers.items() if e.is_negative)
    if (
        slope not in (POSITIVE, NEGATIVE)
        or len(roots) != 1
        or roots[0].needs
        or len(domain.spans) > 1
        or poles
    ):
        return None
    (span,), root, way = domain.spans, tidy(roots[0].value, context), max(slope)
    if span.discrete:
        strict = isinstance(condition, sp.Lt | sp.Gt)
        if not theta.is_integer or span.step != 1:
            return None
        root = way * (sp.floor(way * root) + 1 if strict else sp.ceiling(way * root))
    old = span.low if way > 0 else span.high
    try:
        end = root if way * compare(root, old, context) > 0 else old
    except NeedSign:
        end = (sp.Max if way > 0 else sp.Min)(old, root)
    return Domain(
        (
            replace(span, low=end, low_closed=span.discrete)
            if way > 0
            else replace(span, high=end, high_closed=span.discrete),
        )
    )


def trimmed(formula: sp.Expr, variables: Sequence[sp.Symbol], context: Context) -> tuple[sp.Expr, Context]:
    """Leave out of the support the pieces on which a piecewise formula is 0, where they can be located."""
    if not any(piece == 0 for p in formula.atoms(sp.Piecewise) for piece, _ in p.args):
        return formula, context
    try:
        found = region(
            lambda cell: f if (f := smoothed(formula, variables, cell)) != 0 else None, variables, context
        )
    except NeedSign:
        return formula, context  # still right, on a support that is wider than it need be
    if found is None:
        raise ImpossibleData
    context = context.on(found.domains)
    return (found.cells[0][1] if len({f for _, f in found.cells}) == 1 else formula), context
