"""The log-likelihood and its derivatives, term by term and grouped as a person would keep them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import sympy as sp

from symprior.algebra.derivatives import derivative
from symprior.algebra.kernels import depends, split_product
from symprior.algebra.products import product
from symprior.algebra.signs import is_nonnegative
from symprior.algebra.tidy import size, tidy
from symprior.core import build
from symprior.core.arrays import OverIndex
from symprior.core.build import base_and_exponent
from symprior.core.contents import (
    has,
    is_polynomial,
    nodes_in,
    symbols_in,
)
from symprior.core.context import Context
from symprior.core.data_product import DataProduct
from symprior.core.display import Terms
from symprior.core.repeats import throughout

Linear = dict[sp.Expr, sp.Expr]  # statistic of the data to its coefficient; the statistic 1 is the constant


def in_order(terms: Iterable[sp.Expr]) -> sp.Expr:
    terms = [term for term in terms if term is not sp.S.Zero]
    return Terms(*terms) if len(terms) > 1 else build.add(*terms)


def log_terms(
    density: sp.Expr, parameters: Sequence[sp.Symbol], data: Sequence[sp.Symbol], context: Context
) -> list[sp.Expr]:
    """The logarithm of each factor: constants first, unless that would open with a minus sign."""
    if has(density, sp.Piecewise) and depends(sp.Tuple(*density.atoms(sp.Piecewise)), data):
        folded = sp.piecewise_fold(density)
        if isinstance(folded, sp.Piecewise):
            logs = (
                (sp.Add(*log_terms(f, parameters, data, context)) if f != 0 else 0, where)
                for f, where in folded.args
            )
            return [sp.Piecewise(*logs)]
    number, rest = split_product(density, symbols_in(density))
    factors = [base_and_exponent(factor) for factor in sp.Mul.make_args(rest) if factor != 1]
    number, terms = number if is_nonnegative(number, context) else abs(number), []
    if (
        number.has(sp.pi) and build.div(build.power(number, sp.Integer(-2)), sp.pi).is_Rational
    ):  # -(1/2) log(2πσ²), and not three terms
        under_root = [b for b, e in factors if e == -sp.S.Half and b.is_Symbol and b not in data]
        factors = [(b, e) for b, e in factors if b not in under_root]
        terms.append(
            build.mul(
                -sp.S.Half,
                build.bare_call(sp.log, build.mul(build.power(number, sp.Integer(-2)), *under_root)),
            )
        )
    elif number != 1:
        terms.append(sp.log(number) if number.as_numer_denom()[0] != 1 else -sp.log(1 / number))
    for base, exponent in factors:
        if base is sp.E:
            terms += sp.Add.make_args(exponent)
        elif (
            isinstance(base, sp.Mul)
            and (exponent.is_Rational or not data)
            and all(is_nonnegative(f, context) for f in base.args)
        ):
            terms += [build.mul(exponent, term) for term in log_terms(base, parameters, data, context)]
        else:
            terms.append(build.mul(exponent, build.call(sp.log, _positive(base, exponent, context))))
    terms.sort(key=lambda term: (depends(term, parameters), depends(term, data), size(term)))
    starts_badly = terms and _has_a_minus(terms[0]) and not _has_a_minus(terms[-1])
    return terms[::-1] if starts_badly else terms


def _has_a_minus(term: sp.Expr) -> bool:
    return bool(term.could_extract_minus_sign() if term.is_Add else term.as_coeff_Mul(rational=True)[0].p < 0)


def _positive(base: sp.Expr, exponent: sp.Expr, context: Context) -> sp.Expr:
    if not exponent.is_Integer or is_nonnegative(base, context):
        return base
    return -base if is_nonnegative(-base, context) else sp.Abs(base, evaluate=False)


def differentiated(
    terms: Iterable[sp.Expr], by: sp.Symbol, data: Sequence[sp.Symbol], context: Context
) -> Linear:
    return collected((derivative(term, by) for term in terms), data, context)


def collected(terms: Iterable[sp.Expr], data: Sequence[sp.Symbol], context: Context) -> Linear:
    found: Linear = {}
    for term in terms:
        for part in _spread(term, data, context):
            coefficient, statistic = split_product(part, data)
            found[statistic] = build.add(found.get(statistic, sp.S.Zero), coefficient)
    tidied = {statistic: _light(coefficient, context) for statistic, coefficient in found.items()}
    return {statistic: coefficient for statistic, coefficient in tidied.items() if coefficient != 0}


def _light(coefficient: sp.Expr, context: Context) -> sp.Expr:
    return tidy(coefficient, context) if has(coefficient, sp.Add) else coefficient


def _spread(term: sp.Expr, data: Sequence[sp.Symbol], context: Context) -> list[sp.Expr]:
    """Split a term at sums of unlike things, and keep polynomials such as x - μ whole."""
    if term.is_Add and not (depends(term, data) and is_polynomial(term) and len(term.args) == 2):
        return [part for arg in term.args for part in _spread(arg, data, context)]
    factors = sp.Mul.make_args(term)
    for k, factor in enumerate(factors):
        if factor.is_Add and depends(factor, data) and not is_polynomial(factor) and len(factors) > 1:
            rest = build.mul(*factors[:k], *factors[k + 1 :])
            return [part for arg in factor.args for part in _spread(build.mul(rest, arg), data, context)]
    parts = []
    for factor in factors:
        base, power = factor.as_base_exp()
        is_linear = (
            base.is_Add and is_polynomial(base) and not any(p.base.is_Add for p in nodes_in(base, sp.Pow))
        )
        if is_linear and power.is_Integer and depends(base, data):
            form = product(factor, context)
            parts += [form.number, *(build.power(b, e) for b, e in form.powers.items())]
        else:
            parts.append(factor)
    return [build.mul(*parts)] if term != 0 else []


def terms_of(linear: Linear) -> list[sp.Expr]:
    return [_times(coefficient, statistic) for statistic, coefficient in linear.items()]


def _times(coefficient: sp.Expr, statistic: sp.Expr) -> sp.Expr:
    """A product that SymPy has not multiplied out, as it does 2(x - μ)."""
    if coefficient.is_Rational and coefficient != 1 and statistic.is_Add:
        return sp.Mul(coefficient, statistic, evaluate=False)
    return build.mul(coefficient, statistic)


def log_slope(formula: sp.Expr, by: sp.Symbol, context: Context) -> sp.Expr:
    """The derivative of the logarithm, with a term for each factor."""
    return slopes(log_terms(formula, [by], (), context), by, context)


def slopes(terms: Iterable[sp.Expr], by: sp.Symbol, context: Context) -> sp.Expr:
    return in_order(_tidy_in_sums(derivative(term, by), context) for term in terms)


def _tidy_in_sums(expr: sp.Expr, context: Context) -> sp.Expr:
    """A sum over data stays one, with its term made tidy."""
    sums = {
        log: table.total(tidy(table.term.args[0], table.inside(context)))
        for log in expr.atoms(sp.log)
        if isinstance(table := log.args[0], DataProduct) and isinstance(table.term, sp.exp)
    }
    if expr.has(DataProduct):
        return expr.xreplace(sums)
    return throughout(expr, lambda part, inside: part if part.has(OverIndex) else tidy(part, inside), context)
