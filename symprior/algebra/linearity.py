"""What passes through a sum or a product over an index."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from symprior.algebra.cases import listed
from symprior.algebra.kernels import Kernel, coefficients, depends, separate
from symprior.algebra.products import factored, product
from symprior.algebra.tidy import tidy, tidy_kernel
from symprior.core.arrays import (
    Index,
    IndexProduct,
    IndexSum,
    OverIndex,
    element_of,
    entries_in,
    letters_in,
    reindexed,
)
from symprior.core.contents import UNDEFINED
from symprior.core.context import Context, remembered
from symprior.core.display import Indicator
from symprior.core.integrals import exclusive
from symprior.core.repeats import closed, factors_of, moving, opened, outermost


def sum_over(term: sp.Expr, indices: Sequence[Index], context: Context, *, as_it_is: bool = False) -> sp.Expr:
    """With constant factors outside, and Σ 1 or Σ t worked out. `as_it_is` keeps the term's own form."""
    term = _without_idle_powers(term, context)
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
        variables = moving(term, [index])
        rest, exponential = without_exponentials(term)
        parts = (
            _outside_and_inside(rest, index, context),
            exponential.as_independent(*variables, as_Add=False) if variables else (exponential, 1),
        )
        constant, kernel = map(sp.Mul, *parts)
        term = tidy(constant**index.count, context) * (
            1 if kernel == 1 else closed(IndexProduct, kernel, [index], context)
        )
    return term


def regrouped(whole: sp.Expr, context: Context) -> sp.Expr:
    """With one product for each range."""
    terms: dict[tuple[Index, ...], sp.Expr] = {}
    for term, indices, inside in factors_of(whole, context):
        terms[indices], context = terms.get(indices, 1) * term, context.merged(inside)
    return sp.Mul(*(product_over(term, indices, context) for indices, term in terms.items()))


def without_exponentials(term: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The other factors, which gain by tidying, and the exponentials, whose squares it would multiply out."""
    exponentials, others = sp.sift(
        sp.Mul.make_args(term), lambda factor: isinstance(factor, sp.exp), binary=True
    )
    return sp.Mul(*others), sp.Mul(*exponentials)


def _without_idle_powers(term: sp.Expr, context: Context) -> sp.Expr:
    """z² is z, where z is 0 or 1."""
    powers = (p for p in term.atoms(sp.Pow) if p.exp.is_Integer and p.exp > 0)
    is_a_switch = lambda z: isinstance(z, Indicator) or (z in context and listed(context[z]) == [0, 1])  # noqa: E731
    return term.xreplace({power: power.base for power in powers if is_a_switch(power.base)})


def _outside_and_inside(
    term: sp.Expr, index: Index, context: Context, as_it_is: bool = False
) -> tuple[sp.Expr, sp.Expr]:
    if not (variables := moving(term, [index])):
        return term, sp.S.One
    term = sp.factor_terms(term) if term.is_Add and not as_it_is else term
    return (
        term.as_independent(*variables, as_Add=False)
        if as_it_is or term.has(sp.exp)
        else tidy_kernel(term, variables, context)
    )


@remembered
def by_linearity(expr: sp.Basic, context: Context) -> sp.Basic:
    """In sums that cannot be taken apart, so that equal formulas mostly come to hold the same ones."""
    return expr.xreplace({node: _taken_apart(node, context) for node in outermost(expr)})


def by_shares(term: sp.Expr) -> sp.Expr:
    """A formula with cases, none of them 0, as a factor for each, raised to 1 where it holds and to 0 elsewhere."""
    cases = sp.piecewise_fold(term) if term.has(sp.Piecewise) else term
    if (
        not isinstance(cases, sp.Piecewise)
        or cases.args[-1].cond is not sp.true
        or 0 in (p for p, _ in cases.args)
    ):
        return term
    return sp.Mul(*(piece ** Indicator(holds) for piece, holds in exclusive(cases.args)))


def by_two_values(term: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """Likewise, for an x that is 0 or 1."""
    on, off = (term.xreplace({x: value}) for value in (sp.S.One, sp.S.Zero))
    return term if any(side == 0 or side.has(*UNDEFINED) for side in (on, off)) else on**x * off ** (1 - x)


def _usual_letter(term: sp.Expr, index: Index, context: Context) -> sp.Symbol:
    """That of an array in the term, so that Σ yₖ is Σ yᵢ."""
    own = index.symbol
    for entry in filter(None, map(element_of, entries_in(term))):
        for place, usual in zip(entry.places, context.arrays[entry.name].entry.places, strict=True):
            if str(place.as_coeff_Add()[1]) == own.name:
                is_taken = usual.name in letters_in(term) | {bound.name for bound in term.atoms(sp.Dummy)}
                return own if is_taken else usual
    return own


def _taken_apart(node: OverIndex, context: Context) -> sp.Expr:
    if not isinstance(node, IndexSum | IndexProduct):
        return node
    term, (index,), inside = opened(node, context)
    apart = _sum_apart if isinstance(node, IndexSum) else _product_apart
    return context.adopt(apart(by_linearity(term, inside), index, inside))


def _sum_apart(term: sp.Expr, index: Index, context: Context) -> sp.Expr:
    parts = coefficients(term, moving(term, [index]), context).items()
    return sp.Add(
        *(
            c * _plain_sum(_without_idle_powers(factored(t, context), context), index, context)
            for t, c in parts
        )
    )


def _plain_sum(statistic: sp.Expr, index: Index, context: Context) -> sp.Expr:
    """Polynomial and geometric sums are worked out. At a ratio of 1 the geometric formula has a removable pole."""
    t = index.symbol
    if moving(statistic, [index]) in ((), (t,)) and not statistic.has(OverIndex):
        if statistic.is_polynomial(t):
            return sum_over(statistic, [index], context)
        after, first, following = (statistic.xreplace({t: k}) for k in (index.last + 1, index.first, t + 1))
        if not depends(ratio := factored(sp.powsimp(following / statistic), context), [t]):
            return (after - first) / (ratio - 1)
    letter = _usual_letter(statistic, index, context)
    return closed(IndexSum, reindexed(statistic, {t.name: letter}), [replace(index, symbol=letter)], context)


def _product_apart(term: sp.Expr, index: Index, context: Context) -> sp.Expr:
    """As the exponential of sums. Only a factor that may be 0 stays a product."""
    variables = moving(term, [index])
    cuts = sp.Mul(
        *(f for f in sp.Mul.make_args(term) if isinstance(f, sp.Piecewise) and f.args[-1].expr == 0)
    )
    term = by_shares(term / cuts)
    for x in (x for x in variables if x in context and listed(context[x]) == [0, 1]):
        term = by_two_values(term, x)
    form = product(term, context)
    statistics = Kernel.of(form, variables, context).statistics
    exponent = sp.Add(*(c * _sum_apart(t, index, context) for t, c in statistics.items()))
    constant = separate(form, variables)[0].expr ** index.count
    return constant * sp.exp(exponent) * (1 if cuts == 1 else closed(IndexProduct, cuts, [index], context))
