"""Identities that only change how a formula is written."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from symprior.core.data_product import with_sums_over_data
from symprior.core.display import Factors, Held, Indicator, Inert, Terms
from symprior.core.matrices import has_matrices

_CLEARED = 10  # a coefficient this large inside a bracket comes from clearing fractions


class NormalCdf(Inert):
    """Φ, which statistics has in place of erf."""


class SumOver(Inert):
    """SumOver(term, x, Tuple(values))"""


def as_in_books(expr: sp.Basic, *, places: int) -> sp.Basic:
    if expr.has(sp.erf, sp.erfc):
        expr = _with_phi(expr, places)
    expr = with_sums_over_data(expr)
    if expr.has(sp.Sum):
        expr = expr.replace(_is_value_by_value, _as_one_sum).replace(_has_one_term, _its_term)
    if expr.has(sp.Piecewise):
        expr = expr.replace(lambda node: isinstance(node, sp.Integral | sp.Sum), _over_the_event)
        expr = expr.replace(_is_a_multiple_of_cases, sp.piecewise_fold)
    if places and expr.has(sp.exp):
        expr = expr.replace(
            sp.exp,
            lambda exponent: sp.exp(
                _over_twice_the_variance(_uncleared(exponent.replace(_is_a_cleared_square, _centred))),
                evaluate=False,
            ),
        )
    return expr.replace(_is_a_cleared_power, _from_one) if expr.has(sp.Pow) else expr


def without_constants(expr: sp.Expr, variables: Sequence[sp.Symbol]) -> sp.Expr:
    """For a line with ∝. Of a sum, nothing can be dropped."""
    if isinstance(expr, Factors):
        return expr.func(*(without_constants(factor, variables) for factor in expr.args))
    if isinstance(expr, sp.Integral):
        return sp.Integral(without_constants(expr.function, [*variables, *expr.variables]), *expr.limits)
    return sp.Mul(
        *(factor for factor in sp.Mul.make_args(expr) if not factor.free_symbols.isdisjoint(variables)),
        evaluate=False,
    )


def _is_value_by_value(node: sp.Basic) -> bool:
    sums = node.args if node.is_Add and all(isinstance(term, sp.Sum) for term in node.args) else ()
    is_alike = len({(total.function, *total.variables) for total in sums}) == 1
    return is_alike and all(
        len(total.limits) == 1 and total.limits[0][1] == total.limits[0][2] for total in sums
    )


def _has_one_term(node: sp.Basic) -> bool:
    return isinstance(node, sp.Sum) and node.limits[0][1] == node.limits[0][2] and not node.has(sp.Indexed)


def _its_term(total: sp.Sum) -> sp.Expr:
    (x, value, _), *others = total.limits
    term = total.function.xreplace({x: value if value.is_Symbol else Held(value)})
    return sp.Sum(term, *others) if others else term


def _as_one_sum(terms: sp.Add) -> SumOver:
    values = sorted((total.limits[0][1] for total in terms.args), key=sp.default_sort_key)
    return SumOver(terms.args[0].function, *terms.args[0].variables, sp.Tuple(*values))


def _is_a_multiple_of_cases(node: sp.Basic) -> bool:
    cases = [factor for factor in node.args if isinstance(factor, sp.Piecewise)] if node.is_Mul else []
    return len(node.args) == 2 and len(cases) == 1 and node.args[0].is_Rational and cases[0].args[0].expr != 1


def _is_a_cleared_power(node: sp.Basic) -> bool:
    """A negative power of a quadratic with no real root, whose numbers are large."""
    if not (node.is_Pow and node.base.is_Add and node.exp.is_Rational and node.exp < -1):
        return False
    quadratic = node.base.as_poly(*node.base.free_symbols) if len(node.base.free_symbols) == 1 else None
    if quadratic is None:
        return False
    is_rational = quadratic.degree() == 2 and all(c.is_Rational for c in quadratic.coeffs())
    return bool(is_rational and quadratic.LC() >= _CLEARED**2 and quadratic.discriminant() < 0)


def _from_one(power: sp.Pow) -> sp.Expr:
    """(1000 (u - 2)² + 20)^-4 as a constant times (1 + 50 (u - 2)²)^-4."""
    (x,) = power.base.free_symbols
    a, b, c = power.base.as_poly(x).all_coeffs()
    least = c - b**2 / (4 * a)
    return least**power.exp * Terms(sp.S.One, a / least * (x + b / (2 * a)) ** 2) ** power.exp


def _with_phi(expr: sp.Basic, places: int) -> sp.Basic:
    def phi(u: sp.Expr) -> sp.Expr:
        z = sp.factor_terms(sp.sqrt(2) * u) if u.free_symbols else sp.sqrt(2) * u
        return NormalCdf(
            z.evalf(30) if z.is_number and not z.is_Rational and (places or z.is_algebraic) else z
        )

    found = expr.replace(sp.erf, lambda u: 2 * phi(u) - 1).replace(sp.erfc, lambda u: 2 - 2 * phi(u))
    if not has_matrices(found):
        return found
    tails = {2 - 2 * own: sp.Mul(2, 1 - own, evaluate=False) for own in found.atoms(NormalCdf)}
    return found.xreplace(tails)


def _over_the_event(total: sp.Integral | sp.Sum) -> sp.Expr:
    """An indicator of an interval, whose ends are numbers, goes into the limits. Any other is a factor."""
    cuts = [f for f in sp.Mul.make_args(total.function) if isinstance(f, sp.Piecewise)]
    if len(total.limits) != 1 or len(cuts) != 1:
        return total
    ((x, low, high),), ((inside, condition), *others) = total.limits, cuts[0].args
    bounds = [b.canonical if isinstance(b, sp.Rel) else b for b in sp.And.make_args(condition)]
    is_simple = all(
        isinstance(b, sp.Lt | sp.Le | sp.Gt | sp.Ge) and b.lhs == x and b.rhs.is_Rational for b in bounds
    )
    if others != [(0, True)]:
        return total
    rest = inside * sp.Mul(*(f for f in sp.Mul.make_args(total.function) if f is not cuts[0]))
    if isinstance(condition, sp.Eq) and condition.lhs == x and isinstance(total, sp.Sum):
        is_a_term = (
            (condition.rhs - low).is_Integer
            and condition.rhs >= low
            and (high - condition.rhs).is_extended_nonnegative
        )
        if is_a_term:
            return rest.xreplace({x: condition.rhs})
    marked = total.func(rest * Indicator(condition), *total.limits)
    if not is_simple or not (low.is_number and high.is_number):
        return marked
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
    is_in_step = low.is_Integer or total.func is sp.Integral
    return total.func(rest, (x, low, high)) if low <= high and is_in_step else marked


def _is_a_cleared_square(node: sp.Basic) -> bool:
    if not (node.is_Pow and node.exp == 2 and node.base.is_Add):
        return False
    constant, term = node.base.as_coeff_Add()
    return bool(constant and not term.is_Add and abs(term.as_coeff_Mul()[0]) > 1)


def _centred(square: sp.Pow) -> sp.Expr:
    """(6u - 21)² as 36(u - 3.5)²."""
    constant, term = square.base.as_coeff_Add()
    slope, u = term.as_coeff_Mul()
    return slope**2 * (u + constant / slope) ** 2


def _over_twice_the_variance(exponent: sp.Expr) -> sp.Expr:
    """-0.0078125 u² as -u²/(2 · 64), if that variance is whole or the precision has many digits."""
    number, square = exponent.as_coeff_Mul()
    if not (number.is_Rational and number < 0 and square.is_Pow and square.exp == 2):
        return exponent
    variance = -1 / (2 * number)
    is_plainer = (variance.is_Integer and variance > 1) or variance.p > 1000
    return -square / (2 * Held(variance)) if is_plainer else exponent


def _uncleared(exponent: sp.Expr) -> sp.Expr:
    """-(11250 u + 170)/(2500 v) as -(9u + 0.136)/(2v)."""
    number, factors = exponent.as_coeff_mul()
    sums = [f for f in factors if f.is_Add and any(abs(t.as_coeff_Mul()[0]) >= _CLEARED for t in f.args)]
    if len(sums) != 1 or not number.is_Rational or number.q < _CLEARED:
        return exponent
    inside = sp.Add(*(2 * abs(number) * term for term in sums[0].args))
    return sp.sign(number) * Held(inside) * sp.Mul(*(f for f in factors if f is not sums[0])) / 2
