"""Antiderivatives that a simple pole makes special: Ei beside an exponential, and Li₂ beside a logarithm."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.derivatives import derivative
from symprior.algebra.kernels import coefficients, linear_terms
from symprior.algebra.products import factored
from symprior.algebra.signs import direction, is_positive
from symprior.calculus.antiderivatives import elementary_antiderivative
from symprior.calculus.fractions import degree, partial_fractions, rational_part
from symprior.calculus.problems import Problem


def special_antiderivative(problem: Problem) -> sp.Expr | None:
    """Of a sum of rational functions, each times at most one exponential or logarithm of a linear formula."""
    x, context, kernel = problem.x, problem.context, problem.kernel
    calls = [call for call in kernel.expr.atoms(sp.Function) if call.has_free(x)]
    is_endless = problem.span.low == -sp.oo or problem.span.high == sp.oo
    kinds = (sp.log,) if is_endless else (sp.exp, sp.log)  # the masters have the exponentials there
    if not calls or not all(isinstance(f, kinds) and degree(f.args[0], x, context) == 1 for f in calls):
        return None
    poles = {
        base: power for base, power in kernel.powers.items() if base.has_free(x) and not power.is_positive
    }
    if not poles or not all(e.is_Integer and degree(b, x, context) == 1 for b, e in poles.items()):
        return None
    parts = []
    for constant, term in linear_terms(kernel, (x,), context):
        rational = rational_part(term, x, context)
        factor = term.without(*rational.powers).expr
        if factor != 1 and not isinstance(factor, sp.exp | sp.log):
            return None
        for top, base, order in partial_fractions(rational, x):
            if (part := _of_term(top, base, order, factor, problem)) is None:
                return None
            parts.append(constant.expr * part)
    return sp.Add(*parts)


def _of_term(top: sp.Expr, base: sp.Expr, order: int, factor: sp.Expr, problem: Problem) -> sp.Expr | None:
    """Of factor × top/base**order."""
    x, context = problem.x, problem.context
    if order and isinstance(factor, sp.exp):
        return top * _of_exponential(factor, base, order, problem)
    if order == 1 and isinstance(factor, sp.log):
        found = _of_logarithm(factor.args[0], base, problem)
        return found and top * found
    parts = []
    for monomial, amount in coefficients(top, (x,), context).items():
        constant, rest = problem.with_integrand(factor * monomial / base**order)
        if (found := elementary_antiderivative(rest)) is None:
            return None
        parts.append(amount * constant.expr * found)
    return sp.Add(*parts)


def _of_exponential(growth: sp.exp, base: sp.Expr, order: int, problem: Problem) -> sp.Expr:
    """By parts, down to a simple pole."""
    slope = derivative(base, problem.x)
    rate = derivative(growth.args[0], problem.x) / slope
    found = factored(growth * sp.exp(-rate * base), problem.context) * sp.Ei(rate * base)
    for k in range(1, order):
        found = (rate * found - growth / base**k) / k
    return found / slope


def _of_logarithm(inside: sp.Expr, base: sp.Expr, problem: Problem) -> sp.Expr | None:
    """The sign of `inside` at the pole picks the form whose dilogarithm is real."""
    context, slope = problem.context, derivative(base, problem.x)
    if not is_positive(inside, context):
        return None
    at_pole = factored(inside - derivative(inside, problem.x) * base / slope, context)
    if at_pole == 0:
        return sp.log(inside) ** 2 / (2 * slope)
    ratio = inside / at_pole
    if direction(at_pole, context) < 0:
        return (sp.log(inside) * sp.log(1 - ratio) + sp.polylog(2, ratio)) / slope
    level = sp.log(at_pole) * sp.log(direction(base, context) * base)
    return (level - sp.polylog(2, factored(1 - ratio, context))) / slope
