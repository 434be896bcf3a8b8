"""Derivatives of real formulas, almost everywhere: a kink or a jump adds no delta function."""

from __future__ import annotations

import sympy as sp
from sympy.core.function import AppliedUndef, ArgumentIndexError

from symprior.base.slopes import Slope


@sp.cacheit
def derivative(expr: sp.Expr, x: sp.Symbol) -> sp.Expr:
    if expr == x:
        return sp.S.One
    if not expr.has_free(x) or isinstance(expr, sp.sign | sp.floor | sp.ceiling):
        return sp.S.Zero
    args = expr.args
    if expr.is_Add:
        return sp.Add(*(derivative(term, x) for term in args))
    if expr.is_Mul:
        slopes = ((k, derivative(factor, x)) for k, factor in enumerate(args))
        return sp.Add(*(sp.Mul(*args[:k], slope, *args[k + 1 :]) for k, slope in slopes if slope != 0))
    if expr.is_Pow:
        return _of_power(expr, x)
    if isinstance(expr, sp.log):
        return log_derivative(args[0], x)
    if isinstance(expr, sp.Abs):
        return sp.sign(args[0]) * derivative(args[0], x)
    if isinstance(expr, sp.Piecewise):
        return sp.Piecewise(*((derivative(piece, x), holds) for piece, holds in args))
    if isinstance(expr, sp.Max | sp.Min):
        return derivative(expr.rewrite(sp.Piecewise), x)
    if isinstance(expr, sp.Sum) and not sp.Tuple(*expr.limits).has(x, sp.oo, -sp.oo):
        return sp.Sum(derivative(expr.function, x), *expr.limits)
    if isinstance(expr, Slope):
        return sp.Add(*(Slope.of(expr, k) * derivative(a, x) for k, a in enumerate(args[2:])))
    if isinstance(expr, sp.Function) and not isinstance(expr, AppliedUndef | sp.hyper | sp.meijerg):
        return sp.Add(*(_partial(expr, k) * derivative(a, x) for k, a in enumerate(args) if a.has_free(x)))
    return sp.diff(expr, x)


def _partial(call: sp.Function, k: int) -> sp.Expr:
    try:
        return call.fdiff(k + 1)
    except ArgumentIndexError:
        return Slope.of(call, k)


def log_derivative(expr: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """The derivative of log|expr|, one factor at a time."""
    if not expr.has_free(x):
        return sp.S.Zero
    if expr.is_Mul:
        return sp.Add(*(log_derivative(factor, x) for factor in expr.args))
    if isinstance(expr, sp.exp):
        return derivative(expr.args[0], x)
    if isinstance(expr, sp.Abs):
        return log_derivative(expr.args[0], x)
    if expr.is_Pow and not expr.exp.has_free(x):
        return expr.exp * log_derivative(expr.base, x)
    return derivative(expr, x) / expr


def _of_power(expr: sp.Pow, x: sp.Symbol) -> sp.Expr:
    base, exponent = expr.args
    if not base.has_free(x):
        through_base = sp.S.Zero
    elif base.is_Mul and not exponent.is_Integer:
        through_base = exponent * expr * log_derivative(base, x)  # keeps (x/λ)^k whole
    else:
        through_base = exponent * base ** (exponent - 1) * derivative(base, x)
    if not exponent.has_free(x):
        return through_base
    return through_base + expr * sp.log(base) * derivative(exponent, x)


def jacobian(formulas: list[sp.Expr], variables: list[sp.Symbol]) -> sp.ImmutableMatrix:
    return sp.ImmutableMatrix([[derivative(formula, x) for x in variables] for formula in formulas])
