"""Identities that only change how a formula is written."""

from __future__ import annotations

import sympy as sp

from symprior.core.display import Held, Inert, Terms

_CLEARED = 10  # a coefficient this large inside a bracket comes from clearing fractions


class NormalCdf(Inert):
    """Φ, which statistics has in place of erf."""


def as_in_books(expr: sp.Basic, *, in_decimals: bool) -> sp.Basic:
    if expr.has(sp.erf, sp.erfc):
        expr = _with_phi(expr, in_decimals)
    if expr.has(sp.Piecewise):
        expr = expr.replace(lambda node: isinstance(node, sp.Integral | sp.Sum), _over_the_event)
    if in_decimals and expr.has(sp.exp):
        expr = expr.replace(sp.exp, lambda exponent: sp.exp(_uncleared(exponent), evaluate=False))
    return expr.replace(_is_a_cleared_power, _from_one) if expr.has(sp.Pow) else expr


def _is_a_cleared_power(node: sp.Basic) -> bool:
    if not (node.is_Pow and node.base.is_Add and node.exp.is_Rational and node.exp < -1):
        return False
    constant, term = node.base.as_coeff_Add()
    return bool(constant > 0 and not term.is_Add and term.as_coeff_Mul()[0] >= _CLEARED**2)


def _from_one(power: sp.Pow) -> sp.Expr:
    """(1000 u + 20)^-4 as a constant times (1 + 50 u)^-4."""
    constant, term = power.base.as_coeff_Add()
    return constant**power.exp * Terms(sp.S.One, term / constant) ** power.exp


def _with_phi(expr: sp.Basic, in_decimals: bool) -> sp.Basic:
    def phi(u: sp.Expr) -> sp.Expr:
        z = sp.factor_terms(sp.sqrt(2) * u) if u.free_symbols else sp.sqrt(2) * u
        return NormalCdf(
            z.evalf(30) if z.is_number and not z.is_Rational and (in_decimals or z.is_algebraic) else z
        )

    return expr.replace(sp.erf, lambda u: 2 * phi(u) - 1).replace(sp.erfc, lambda u: 2 - 2 * phi(u))


def _over_the_event(total: sp.Integral | sp.Sum) -> sp.Expr:
    """An indicator of an interval, whose ends are numbers, goes into the limits."""
    cuts = [f for f in sp.Mul.make_args(total.function) if isinstance(f, sp.Piecewise)]
    if len(total.limits) != 1 or len(cuts) != 1:
        return total
    ((x, low, high),), ((inside, condition), *others) = total.limits, cuts[0].args
    bounds = [b.canonical if isinstance(b, sp.Rel) else b for b in sp.And.make_args(condition)]
    is_simple = all(
        isinstance(b, sp.Lt | sp.Le | sp.Gt | sp.Ge) and b.lhs == x and b.rhs.is_Rational for b in bounds
    )
    if others != [(0, True)] or not is_simple or not (low.is_number and high.is_number):
        return total
    for bound in bounds:
        end = bound.rhs
        if isinstance(total, sp.Sum):
            ends = {
                sp.Gt: sp.floor(end) + 1,
                sp.Ge: sp.ceiling(end),
                sp.Lt: sp.ceiling(end) - 1,
                sp.Le: sp.floor(end),
            }
            end = ends[type(bound)]
        low, high = (max(low, end), high) if isinstance(bound, sp.Gt | sp.Ge) else (low, min(high, end))
    rest = inside * sp.Mul(*(f for f in sp.Mul.make_args(total.function) if f is not cuts[0]))
    return (
        total.func(rest, (x, low, high))
        if low <= high and (low.is_Integer or total.func is sp.Integral)
        else total
    )


def _uncleared(exponent: sp.Expr) -> sp.Expr:
    """-(11250 u + 170)/(2500 v) as -(9u + 0.136)/(2v)."""
    number, factors = exponent.as_coeff_mul()
    sums = [f for f in factors if f.is_Add and any(abs(t.as_coeff_Mul()[0]) >= _CLEARED for t in f.args)]
    if len(sums) != 1 or not number.is_Rational or number.q < _CLEARED:
        return exponent
    inside = sp.Add(*(2 * abs(number) * term for term in sums[0].args))
    return sp.sign(number) * Held(inside) * sp.Mul(*(f for f in factors if f is not sums[0])) / 2
