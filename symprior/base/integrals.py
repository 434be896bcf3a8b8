"""Integrals and sums that are written down and not worked out."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from symprior.base.domains import Domain, Span
from symprior.base.scope import Scope

Ranges = Sequence[tuple[sp.Symbol, Domain]]  # outermost first


def accumulated(integrand: sp.Expr, x: sp.Symbol, span: Span) -> sp.Expr:
    """The unevaluated integral or sum."""
    if not span.discrete:
        return sp.Integral(integrand, (x, span.low, span.high))
    if span.step == 1:
        return sp.Sum(integrand, (x, span.low, span.high))
    k = sp.Dummy("k", integer=True)
    start = span.low if span.low != -sp.oo else span.high if span.high != sp.oo else 0
    ends = ((end - start) / span.step for end in (span.low, span.high))
    return sp.Sum(integrand.xreplace({x: start + span.step * k}), (k, *ends))


def unevaluated(integrand: sp.Expr, variables: Sequence[sp.Symbol], scope: Scope) -> sp.Expr:
    for x in reversed(scope.ordered(variables)):
        integrand = sp.Add(*(accumulated(integrand, x, span) for span in scope[x].spans))
    return integrand


def integrand_and_ranges(expr: sp.Expr) -> tuple[sp.Expr, Ranges]:
    ranges = []
    while isinstance(expr, sp.Integral | sp.Sum):
        make = Domain.interval if isinstance(expr, sp.Integral) else Domain.lattice
        ranges += [(x, make(low, high)) for x, low, high in reversed(expr.limits)]
        expr = expr.function
    return expr, ranges


def ranges_of(variables: Sequence[sp.Symbol], scope: Scope) -> Ranges:
    return [(x, scope[x]) for x in scope.ordered(variables)]
