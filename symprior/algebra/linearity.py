"""What passes through a sum or a product over an index."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from symprior.algebra.kernels import Kernel, coefficients, depends, separate
from symprior.algebra.products import factored, product
from symprior.algebra.tidy import tidy, tidy_kernel
from symprior.core.arrays import Index, IndexProduct, IndexSum, OverIndex
from symprior.core.context import Context, remembered
from symprior.core.repeats import closed, moving, opened, outermost


def sum_over(term: sp.Expr, indices: Sequence[Index], context: Context, *, as_it_is: bool = False) -> sp.Expr:
    """With constant factors outside, and Σ 1 or Σ t worked out. `as_it_is` keeps the term's own form."""
    for index in reversed(indices):
        constant, kernel = _outside_and_inside(term, index, context, as_it_is)
        if moving(kernel, [index]) in ((), (index.symbol,)) and kernel.is_polynomial(index.symbol):
            term = constant * sp.factor(sp.summation(kernel, index.limits) if kernel != 1 else index.count)
        else:
            term = constant * closed(IndexSum, kernel, [index], context)
    return term


def product_over(term: sp.Expr, indices: Sequence[Index], context: Context) -> sp.Expr:
    """Of a term that is never negative, with constant factors outside."""
    for index in reversed(indices):
        constant, kernel = _outside_and_inside(term, index, context)
        term = tidy(constant**index.count, context) * (
            1 if kernel == 1 else closed(IndexProduct, kernel, [index], context)
        )
    return term


def _outside_and_inside(
    term: sp.Expr, index: Index, context: Context, as_it_is: bool = False
) -> tuple[sp.Expr, sp.Expr]:
    if not (variables := moving(term, [index])):
        return term, sp.S.One
    return (
        term.as_independent(*variables, as_Add=False)
        if as_it_is or term.has(sp.exp)
        else tidy_kernel(term, variables, context)
    )


@remembered
def by_linearity(expr: sp.Basic, context: Context) -> sp.Basic:
    """In sums that cannot be taken apart, so that equal formulas mostly come to hold the same ones."""
    return expr.xreplace({node: _taken_apart(node, context) for node in outermost(expr)})


def _taken_apart(node: OverIndex, context: Context) -> sp.Expr:
    term, (index,), inside = opened(node, context)
    term = by_linearity(term, inside)
    variables = moving(term, [index])

    def total(statistic: sp.Expr) -> sp.Expr:
        if moving(statistic, [index]) in ((), (index.symbol,)) and not statistic.has(OverIndex):
            if statistic.is_polynomial(index.symbol):
                return sum_over(statistic, [index], inside)
            at = lambda place: statistic.xreplace({index.symbol: place})  # noqa: E731
            if not depends(
                ratio := factored(sp.powsimp(at(index.symbol + 1) / statistic), inside), variables
            ):
                return (at(index.last + 1) - at(index.first)) / (ratio - 1)  # at a ratio of 1, its limit
        return closed(IndexSum, statistic, [index], context)

    def summed(part: sp.Expr) -> sp.Expr:
        return sp.Add(
            *(c * total(factored(t, inside)) for t, c in coefficients(part, variables, inside).items())
        )

    if isinstance(node, IndexSum):
        return summed(term)
    if not isinstance(node, IndexProduct):
        return node
    cases = sp.Mul(*(factor for factor in sp.Mul.make_args(term) if isinstance(factor, sp.Piecewise)))
    form = product(term / cases, inside)
    exponent = sp.Add(*(c * summed(t) for t, c in Kernel.of(form, variables, inside).statistics.items()))
    constant = separate(form, variables)[0].expr ** index.count
    return constant * sp.exp(exponent) * (1 if cases == 1 else closed(IndexProduct, cases, [index], context))
