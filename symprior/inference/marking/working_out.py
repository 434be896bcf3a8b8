"""Carrying out the derivatives, integrals and sums that a person has written down."""

from __future__ import annotations

import itertools
from collections.abc import Iterable

import sympy as sp

from symprior.algebra.cases import pieces
from symprior.algebra.conditions import positive_parts
from symprior.algebra.derivatives import derivative
from symprior.algebra.identities import are_equal
from symprior.algebra.positivity import NEGATIVE
from symprior.algebra.signs import is_continuous, is_nonnegative, sign
from symprior.analysis.seams import heights_between
from symprior.calculus.absolute import absolute_mass
from symprior.calculus.integration import integrate
from symprior.core.contents import UNDEFINED
from symprior.core.context import Context
from symprior.core.domains import Domain, Span
from symprior.core.errors import InputError, UndecidedError
from symprior.core.functions import KINKS, STAIRS
from symprior.core.integrals import integrand_and_ranges


def worked_out(expr: sp.Expr, context: Context) -> sp.Expr:
    """Carry out the derivatives, and those integrals and sums that have a closed form."""
    if not expr.has(sp.Derivative, sp.Integral, sp.Sum):
        return expr
    if isinstance(expr, sp.Derivative):
        value = worked_out(expr.expr, context)
        for x in expr.variables:
            for inner in value.atoms(sp.Integral, sp.Sum):
                if x in inner.free_symbols and not _takes_a_derivative(inner, x, context):
                    raise UndecidedError(f"Differentiation was not shown to pass inside {inner}.")
            if _may_jump(value, x, context):
                raise UndecidedError(f"{value} may jump, and has no derivative where it does.")
            value = derivative(value, x)
        return value
    if not isinstance(expr, sp.Integral | sp.Sum):
        return expr.func(*(worked_out(arg, context) for arg in expr.args))
    *inner, limits = expr.limits
    if len(limits) != 3:
        raise InputError(f"{expr} needs both its limits.")
    x, low, high = limits
    low, high = worked_out(low, context), worked_out(high, context)
    if not is_nonnegative(high - low + int(isinstance(expr, sp.Sum)), context):
        if isinstance(expr, sp.Sum):
            return expr
        backwards = sp.Integral(expr.function, *inner, (x, high, low))
        if is_nonnegative(low - high, context):
            return -worked_out(backwards, context)
        up, down = (
            worked_out(way, context.assuming(width))
            for way, width in ((expr, high - low), (backwards, low - high))
        )
        return sp.Piecewise((up, high > low), (-down, high < low), (0, True))
    bound, inside = context.extended(
        "t", (Domain.interval if isinstance(expr, sp.Integral) else Domain.lattice)(low, high)
    )
    body = worked_out(
        (expr.func(expr.function, *inner) if inner else expr.function).xreplace({x: bound}), inside
    )
    step = None if body.has(sp.Indexed) else integrate(body, [bound], inside)
    return expr.func(body, (bound, low, high)) if step is None or step.conditions else step.output


def _may_jump(expr: sp.Expr, x: sp.Symbol, context: Context) -> bool:
    if not any(call.has_free(x) for call in expr.atoms(sp.Piecewise, sp.sign, *STAIRS)):
        return False
    if expr.has(*STAIRS, sp.Indexed) or x not in context:
        return True
    return not all(
        are_equal(*heights_between(*pair, x), context)
        for pair in itertools.pairwise(pieces(expr, [x], context.with_last(x)))
    )


def _takes_a_derivative(total: sp.Expr, x: sp.Symbol, context: Context) -> bool:
    """The hypotheses of Leibniz's rule: a bounded range, on whose closure the integrand is smooth."""
    body, ranges = integrand_and_ranges(total)
    if not body.has_free(x):
        return isinstance(total, sp.Integral) and not body.has(*KINKS, *STAIRS)
    if any(end.is_infinite for _, domain in ranges for end in (domain.low, domain.high)):
        return False
    if all(domain.discrete for _, domain in ranges):
        return True
    for t, domain in ranges:
        closed, context = context.extended(
            t.name, Domain((Span(domain.low, domain.high, sp.S.Zero, True, True),))
        )
        body = body.xreplace({t: closed})
    parts = (body, derivative(body, x))
    return all(is_continuous(part, v, context) for part in parts for v in part.free_symbols)


def require_convergence(typed: sp.Expr, context: Context) -> None:
    """An integral that diverges is no number, so it neither cancels nor equals itself."""
    value = worked_out(typed, context) if typed.free_symbols <= _usable(typed, context) else sp.nan
    if value.has(*UNDEFINED) or not _converges(value, context):
        raise UndecidedError(f"{typed} is not shown to converge absolutely.")


def _usable(expr: sp.Expr, context: Context) -> set[sp.Basic]:
    return {
        *context.declarations,
        *expr.atoms(sp.Indexed),
        *(base.label for base in expr.atoms(sp.IndexedBase)),
    }


def _converges(expr: sp.Expr, context: Context) -> bool:
    if isinstance(expr, sp.Piecewise):
        return all(
            _converges(piece, context.assuming(*positive_parts([holds]))) for piece, holds in expr.args
        )
    if not isinstance(expr, sp.Integral | sp.Sum):
        return not expr.has(sp.Integral, sp.Sum) or all(_converges(arg, context) for arg in expr.args)
    body, ranges = integrand_and_ranges(expr)
    for x, domain in ranges:
        context = context.including(x, domain)
    if all(domain.is_finite for _, domain in ranges):
        return _converges(body, context)
    if body.has(sp.Indexed):
        return False
    try:
        return absolute_mass(body, sp.S.One, [x for x, _ in ranges], context).condition is sp.true
    except UndecidedError:
        return False


def where_real(radicands: Iterable[sp.Expr], formula: sp.Expr, context: Context) -> list[sp.Basic]:
    """Where a typed formula has a value. SymPy reads (√x)² as x, which would hide that."""
    if (
        formula.has(sp.Piecewise, sp.Integral, sp.Sum) or context.spaces
    ):  # a root there may have a range of its own
        return []
    own = [r for r in map(context.adopt, radicands) if r.free_symbols <= context.declarations.keys()]
    if any(sign(radicand, context) == NEGATIVE for radicand in own):
        raise InputError(
            "The formula is not a real number: it takes the root or logarithm of something negative."
        )
    return [sp.Ge(r, 0) for r in own if not is_nonnegative(r, context)]
