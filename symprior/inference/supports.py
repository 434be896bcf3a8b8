"""Narrowing the parameters' domains by inequalities, as when a support moves."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import sympy as sp

from symprior.algebra.cases import holds, smoothed
from symprior.algebra.derivatives import derivative
from symprior.algebra.equations import Unsolved, solve
from symprior.algebra.kernels import depends
from symprior.algebra.limits import value_or_limit
from symprior.algebra.positivity import NEGATIVE, NONPOSITIVE, POSITIVE
from symprior.algebra.products import product
from symprior.algebra.signs import NeedSign, compare, sign
from symprior.algebra.tidy import tidy
from symprior.base.domains import Domain, Span
from symprior.base.errors import InputError
from symprior.base.evidence import End
from symprior.base.scope import Scope
from symprior.probability.regions import region


def widest(domain: Domain, parameters: Sequence[sp.Symbol], scope: Scope) -> Domain:
    """A domain that moves with the parameters, widened to hold every place that it can reach."""

    def reach(end: sp.Expr, way: int) -> sp.Expr:
        for theta in reversed(scope.ordered(parameters)):
            if depends(end, [theta]):
                slope = sign(way * derivative(end, theta), scope)
                if slope not in (POSITIVE, NEGATIVE):
                    return way * sp.oo
                far = (
                    End(theta, scope[theta].high, -1)
                    if slope == POSITIVE
                    else End(theta, scope[theta].low, 1)
                )
                end = value_or_limit(end, far, scope)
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


def indicator(conditions: Iterable[sp.Basic]) -> sp.Expr:
    return sp.Piecewise((1, sp.And(*conditions)), (0, True))


def restricted(
    conditions: Iterable[sp.Basic], parameters: Sequence[sp.Symbol], scope: Scope
) -> tuple[Scope, sp.Expr, list[sp.Basic]]:
    """The narrowed scope; an indicator for what is not a simple bound; and what the other symbols must meet."""
    leftover, needed = [], []
    for condition in (part for c in conditions for part in sp.And.make_args(c)):
        try:
            if holds(condition, scope):
                continue
            raise impossible_data()
        except NeedSign:
            pass  # it holds on part of the scope
        involved = scope.ordered(condition.free_symbols.intersection(parameters))
        if not involved:
            needed.append(condition)
        elif (domain := _bounded(condition, involved[-1], scope)) is None:
            leftover.append(condition)
        else:
            scope = scope.narrowed(involved[-1], domain)
    for theta in parameters:
        width = scope[theta].high - scope[theta].low + scope[theta].spans[0].step
        if not width.has(sp.oo) and sign(width, scope) != POSITIVE and len(scope[theta].spans) == 1:
            if sign(width, scope) <= NONPOSITIVE:
                raise impossible_data()
            if not depends(width, parameters):
                needed.append(sp.Gt(width, 0))
    return scope, indicator(leftover), needed


def impossible_data() -> InputError:
    return InputError(
        "The observations are impossible for every value of the parameters that the prior allows."
    )


def _bounded(condition: sp.Basic, theta: sp.Symbol, scope: Scope) -> Domain | None:
    domain = scope[theta]
    if all(span.is_point for span in domain.spans):
        try:
            kept = tuple(span for span in domain.spans if holds(condition.xreplace({theta: span.low}), scope))
        except NeedSign:
            return None
        if not kept:
            raise impossible_data()
        return Domain(kept)
    if not isinstance(condition, sp.Lt | sp.Le | sp.Gt | sp.Ge):
        return None
    gap = condition.gts - condition.lts
    slope = sign(derivative(gap, theta), scope)
    try:
        roots = solve(gap, sp.S.Zero, theta, scope)
    except Unsolved:
        return None
    poles = any(0 in sign(b, scope) for b, e in product(gap, scope).powers.items() if e.is_negative)
    if (
        slope not in (POSITIVE, NEGATIVE)
        or len(roots) != 1
        or roots[0].needs
        or len(domain.spans) > 1
        or poles
    ):
        return None
    (span,), root, way = domain.spans, tidy(roots[0].value, scope), max(slope)
    if span.discrete:
        strict = isinstance(condition, sp.Lt | sp.Gt)
        if not theta.is_integer or span.step != 1:
            return None
        root = way * (sp.floor(way * root) + 1 if strict else sp.ceiling(way * root))
    old = span.low if way > 0 else span.high
    try:
        end = root if way * compare(root, old, scope) > 0 else old
    except NeedSign:
        end = (sp.Max if way > 0 else sp.Min)(old, root)
    return Domain(
        (
            replace(span, low=end, low_closed=span.discrete)
            if way > 0
            else replace(span, high=end, high_closed=span.discrete),
        )
    )


def trimmed(formula: sp.Expr, variables: Sequence[sp.Symbol], scope: Scope) -> tuple[sp.Expr, Scope]:
    """Leave out of the support the pieces on which a piecewise formula is 0, where they can be located."""
    if not any(piece == 0 for p in formula.atoms(sp.Piecewise) for piece, _ in p.args):
        return formula, scope
    try:
        found = region(
            lambda cell: f if (f := smoothed(formula, variables, cell)) != 0 else None, variables, scope
        )
    except NeedSign:
        return formula, scope  # still right, on a support that is wider than it need be
    if found is None:
        raise impossible_data()
    scope = scope.on(found.domains)
    return (found.cells[0][1] if len({f for _, f in found.cells}) == 1 else formula), scope
