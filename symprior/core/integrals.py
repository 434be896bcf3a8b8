"""Integrals and sums that are written down and not worked out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import sympy as sp

from symprior.core import build
from symprior.core.arrays import OverIndex
from symprior.core.contents import has
from symprior.core.context import Context
from symprior.core.display import At, Case, Label
from symprior.core.domains import Domain, Span

Ranges = Sequence[tuple[sp.Symbol, Domain]]  # outermost first


def accumulated(integrand: sp.Expr, x: sp.Symbol, span: Span) -> sp.Expr:
    """The unevaluated integral or sum."""
    # SymPy lifts a Piecewise out through an inner sum, bound variable and all.
    is_one_more_range = type(integrand) is (sp.Sum if span.discrete else sp.Integral)
    if not is_one_more_range and has(integrand, sp.Integral, sp.Sum, OverIndex):
        integrand = integrand.replace(sp.Piecewise, _by_indicators)
    if not span.discrete:
        return build.over(sp.Integral, integrand, x, span.low, span.high)
    if span.step == 1:
        return build.over(sp.Sum, integrand, x, span.low, span.high)
    k = sp.Dummy("k", integer=True)
    start = span.low if span.low != -sp.oo else span.high if span.high != sp.oo else 0
    ends = ((end - start) / span.step for end in (span.low, span.high))
    point = start + span.step * k
    named = {name: At(name, sp.Tuple(x), sp.Tuple(point)) for name in integrand.atoms(Label) if name.has(x)}
    return sp.Sum(integrand.xreplace({x: point, **named}), (k, *ends))


def exclusive(cases: Sequence[sp.Tuple]) -> list[tuple[sp.Expr, sp.Basic]]:
    """A Piecewise's pieces, each with a condition that rules out the earlier ones."""
    return [
        (piece, sp.And(where, *(~earlier for _, earlier in cases[:k])))
        for k, (piece, where) in enumerate(cases)
    ]


def _by_indicators(*cases: sp.Tuple) -> sp.Expr:
    return sp.Add(*(piece * Case(where) for piece, where in exclusive(cases)))


def unevaluated(integrand: sp.Expr, variables: Sequence[sp.Symbol], context: Context) -> sp.Expr:
    context.require_single(variables)
    for x in reversed(context.ordered(variables)):
        integrand = build.add(*(accumulated(integrand, x, span) for span in context[x].spans))
    return integrand


def integrand_and_ranges(expr: sp.Expr) -> tuple[sp.Expr, Ranges]:
    ranges = []
    while isinstance(expr, sp.Integral | sp.Sum):
        make = Domain.interval if isinstance(expr, sp.Integral) else Domain.lattice
        ranges += [(x, make(low, high)) for x, low, high in reversed(expr.limits)]
        expr = expr.function
    return expr.xreplace({case: case.doit() for case in expr.atoms(Case)}), ranges


def put(expr: sp.Basic, values: Mapping[sp.Symbol, sp.Expr]) -> sp.Basic:
    """Substitute, leaving alone a variable that an inner integral or sum has bound."""
    if isinstance(expr, sp.Integral | sp.Sum | sp.Product):
        return expr.xreplace({x: value for x, value in values.items() if x in expr.free_symbols})
    if not has(expr, sp.Integral, sp.Sum, sp.Product):
        return build.replaced(expr, values)
    return expr.func(*(put(arg, values) for arg in expr.args))


def ranges_of(variables: Sequence[sp.Symbol], context: Context) -> Ranges:
    context.require_single(variables)
    return [(x, context[x]) for x in context.ordered(variables)]


def with_inner_ranges(integrand: sp.Expr, ranges: Ranges) -> tuple[sp.Expr, Ranges]:
    """A factor that is itself an integral, as a marginal density is, joins the outer one."""
    outer = set(dict(ranges))
    for factor in sp.Mul.make_args(integrand):
        if isinstance(factor, sp.Integral | sp.Sum) and not outer.isdisjoint(factor.free_symbols):
            inner, more = integrand_and_ranges(factor)
            if (rest := integrand / factor).free_symbols.union(outer).isdisjoint(dict(more)):
                return with_inner_ranges(rest * inner, [*ranges, *more])
    return integrand, ranges
