"""Carrying out the derivatives, integrals and sums that a person has written down."""

from __future__ import annotations

import itertools
from collections.abc import Iterable

import sympy as sp

from symprior.algebra.cases import KINKS, STAIRS, pieces
from symprior.algebra.conditions import positive_parts
from symprior.algebra.derivatives import derivative
from symprior.algebra.identities import are_equal
from symprior.algebra.limits import value_or_limit
from symprior.algebra.positivity import NEGATIVE
from symprior.algebra.signs import UNDEFINED, is_continuous, is_nonnegative, sign
from symprior.base.domains import Domain, Span
from symprior.base.errors import InputError, UndecidedError
from symprior.base.evidence import End
from symprior.base.integrals import integrand_and_ranges
from symprior.base.scope import Scope
from symprior.calculus.absolute import absolute_mass
from symprior.calculus.integration import integrate


def worked_out(expr: sp.Expr, scope: Scope) -> sp.Expr:
    """Carry out the derivatives, and those integrals and sums that have a closed form."""
    if not expr.has(sp.Derivative, sp.Integral, sp.Sum):
        return expr
    if isinstance(expr, sp.Derivative):
        value = worked_out(expr.expr, scope)
        for x in expr.variables:
            for inner in value.atoms(sp.Integral, sp.Sum):
                if x in inner.free_symbols and not _takes_a_derivative(inner, x, scope):
                    raise UndecidedError(f"Differentiation was not shown to pass inside {inner}.")
            if _may_jump(value, x, scope):
                raise UndecidedError(f"{value} may jump, and has no derivative where it does.")
            value = derivative(value, x)
        return value
    if not isinstance(expr, sp.Integral | sp.Sum):
        return expr.func(*(worked_out(arg, scope) for arg in expr.args))
    *inner, limits = expr.limits
    if len(limits) != 3:
        raise InputError(f"{expr} needs both its limits.")
    x, low, high = limits
    low, high = worked_out(low, scope), worked_out(high, scope)
    if not is_nonnegative(high - low + int(isinstance(expr, sp.Sum)), scope):
        if isinstance(expr, sp.Sum):
            return expr
        backwards = sp.Integral(expr.function, *inner, (x, high, low))
        if is_nonnegative(low - high, scope):
            return -worked_out(backwards, scope)
        up, down = (
            worked_out(way, scope.assuming(width))
            for way, width in ((expr, high - low), (backwards, low - high))
        )
        return sp.Piecewise((up, high > low), (-down, high < low), (0, True))
    bound, inside = scope.extended(
        "t", (Domain.interval if isinstance(expr, sp.Integral) else Domain.lattice)(low, high)
    )
    body = worked_out(
        (expr.func(expr.function, *inner) if inner else expr.function).xreplace({x: bound}), inside
    )
    step = None if body.has(sp.Indexed) else integrate(body, [bound], inside)
    return expr.func(body, (bound, low, high)) if step is None or step.conditions else step.output


def _may_jump(expr: sp.Expr, x: sp.Symbol, scope: Scope) -> bool:
    if not any(call.has_free(x) for call in expr.atoms(sp.Piecewise, sp.sign, *STAIRS)):
        return False
    if expr.has(*STAIRS, sp.Indexed) or x not in scope:
        return True
    return not all(
        are_equal(
            value_or_limit(left, End(x, before[x].high, -1), before),
            value_or_limit(right, End(x, after[x].low, 1), after),
            scope,
        )
        for (before, left), (after, right) in itertools.pairwise(pieces(expr, [x], scope.with_last(x)))
    )


def _takes_a_derivative(total: sp.Expr, x: sp.Symbol, scope: Scope) -> bool:
    """The hypotheses of Leibniz's rule: a bounded range, on whose closure the integrand is smooth."""
    body, ranges = integrand_and_ranges(total)
    if not body.has_free(x):
        return isinstance(total, sp.Integral) and not body.has(*KINKS, *STAIRS)
    if any(end.is_infinite for _, domain in ranges for end in (domain.low, domain.high)):
        return False
    if all(domain.discrete for _, domain in ranges):
        return True
    for t, domain in ranges:
        closed, scope = scope.extended(
            t.name, Domain((Span(domain.low, domain.high, sp.S.Zero, True, True),))
        )
        body = body.xreplace({t: closed})
    parts = (body, derivative(body, x))
    return all(is_continuous(part, v, scope) for part in parts for v in part.free_symbols)


def require_convergence(typed: sp.Expr, scope: Scope) -> None:
    """An integral that diverges is no number, so it neither cancels nor equals itself."""
    value = worked_out(typed, scope) if typed.free_symbols <= _usable(typed, scope) else sp.nan
    if value.has(*UNDEFINED) or not _converges(value, scope):
        raise UndecidedError(f"{typed} is not shown to converge absolutely.")


def _usable(expr: sp.Expr, scope: Scope) -> set[sp.Basic]:
    return {
        *scope.declarations,
        *expr.atoms(sp.Indexed),
        *(base.label for base in expr.atoms(sp.IndexedBase)),
    }


def _converges(expr: sp.Expr, scope: Scope) -> bool:
    if isinstance(expr, sp.Piecewise):
        return all(_converges(piece, scope.assuming(*positive_parts([holds]))) for piece, holds in expr.args)
    if not isinstance(expr, sp.Integral | sp.Sum):
        return not expr.has(sp.Integral, sp.Sum) or all(_converges(arg, scope) for arg in expr.args)
    body, ranges = integrand_and_ranges(expr)
    for x, domain in ranges:
        scope = scope.including(x, domain)
    if all(domain.is_finite for _, domain in ranges):
        return _converges(body, scope)
    if body.has(sp.Indexed):
        return False
    try:
        return absolute_mass(body, sp.S.One, [x for x, _ in ranges], scope).condition is sp.true
    except UndecidedError:
        return False


def where_real(radicands: Iterable[sp.Expr], formula: sp.Expr, scope: Scope) -> list[sp.Basic]:
    """Where a typed formula has a value. SymPy reads (√x)² as x, which would hide that."""
    if formula.has(sp.Piecewise, sp.Integral, sp.Sum):  # a root there may have a range of its own
        return []
    own = [r for r in map(scope.adopt, radicands) if r.free_symbols <= scope.declarations.keys()]
    if any(sign(radicand, scope) == NEGATIVE for radicand in own):
        raise InputError(
            "The formula is not a real number: it takes the root or logarithm of something negative."
        )
    return [sp.Ge(r, 0) for r in own if not is_nonnegative(r, scope)]
