"""Proving that a product over a sample is a formula in its statistics, whatever the sample's size."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import sympy as sp

from symprior.algebra.entries import Totals
from symprior.algebra.identities import are_equal, are_proportional
from symprior.algebra.kernels import Kernel, Variables, depends, separate
from symprior.algebra.products import product
from symprior.analysis.statistics import by_categories
from symprior.analysis.summarised import from_summaries
from symprior.checking import trials
from symprior.checking.links import link
from symprior.checking.outcomes import Outcome, combined, required, weakest
from symprior.checking.premises import Premises
from symprior.core.arrays import Index
from symprior.core.claims import Statistics
from symprior.core.context import Context
from symprior.core.data_product import DataProduct
from symprior.core.joint import Sampling
from symprior.core.observations import Observations
from symprior.numeric.floats import Array, Floats


def with_definitions(at: Premises) -> Context:
    """Each statistic stands for its definition, and not for its value in the data."""
    defined = {s: d for claim in at.claims(Statistics) for s, d in claim.definitions.items()}
    declarations = at.context.declarations.items()
    return Context(
        {s: replace(d, meaning=defined.get(s, d.meaning)) for s, d in declarations}, at.context.facts
    )


def product_is(
    density: sp.Expr, data: Variables, index: Index, value: sp.Expr, variables: Variables, at: Premises
) -> Outcome:
    """Whether the product of `density` over a sample equals `value`, or given `variables` is a multiple of it."""
    context, i, size = with_definitions(at), index.symbol, index.last
    entries = {x: sp.IndexedBase(x.name)[i] for x in data}
    if isinstance(value, DataProduct | sp.Product):
        if isinstance(value, DataProduct):
            return link(
                density, value.term.xreplace(dict(zip(value.variables, data, strict=True))), at, variables
            )
        term = value.function.xreplace({entry: x for x, entry in entries.items()})
        return weakest([required(value.limits == ((i, 1, size),)), link(density, term, at, variables)])
    whole = sp.Product(density.xreplace(entries), (i, 1, size))
    small = (
        context
        if not size.is_Symbol
        else Context(
            {**context.declarations, size: replace(context.declarations[size], meaning=None)}, context.facts
        )
    )
    tried = trials.agree(whole, value, small, variables)
    forms = (density, by_categories(density, data, context))
    return combined(
        any(
            _by_logarithms(f, entries, size, value, variables, context)
            for f in forms
            if f is not None and are_equal(f, density, context)
        ),
        tried,
    )


def _by_logarithms(
    density: sp.Expr,
    entries: Mapping[sp.Symbol, sp.Indexed],
    size: sp.Expr,
    value: sp.Expr,
    variables: Variables,
    context: Context,
) -> bool:
    """The density is c exp(Σ a t(x)), so the product is cⁿ exp(Σ a Σᵢ t(xᵢ)), and sums are linear."""
    form, (i,), totals = product(density, context), next(iter(entries.values())).indices, Totals(context)
    if variables:
        form = separate(form, variables)[1]
    terms = Kernel.of(form, tuple(entries), context).statistics
    if any(depends(statistic, variables) for statistic in terms):
        return False
    exponent = sp.Add(
        *(a * totals.hidden(sp.Sum(t.xreplace(entries), (i, 1, size))) for t, a in terms.items())
    )
    whole = separate(form, tuple(entries))[0].expr ** size * sp.exp(exponent)
    return (
        are_proportional(whole, value, variables, totals.context)
        if variables
        else are_equal(whole, value, totals.context)
    )


def statistics_hold(
    claim: Statistics, model: Sampling, observed: Observations | None, context: Context
) -> Outcome:
    """Each symbol has the stated meaning, or the value that this has in the data, to the digits kept."""
    for symbol, definition in claim.definitions.items():
        meaning = context.declarations[symbol].meaning if symbol in context else None
        if meaning is not None and meaning.is_number and model.summaries is not None:
            if from_summaries(definition, model.summaries, context) != meaning:
                return "failed"
        elif meaning is None or (observed is None and context.adopt(meaning) != definition):
            return "failed"
        if observed is not None:
            columns = {x.name: column for x, column in zip(model.data, observed.numbers.T, strict=True)}
            if not math.isclose(*_in_the_data(definition, meaning, columns, context), rel_tol=1e-11):
                return "failed"
    return "proved"


def _in_the_data(
    expr: sp.Expr, claimed: sp.Expr, columns: Mapping[str, Array], context: Context
) -> tuple[float, float]:
    """Its value and the claimed one, both beside the size of the terms, against which rounding counts."""
    numbers, sizes = {s: float(value) for s, value in context.numbers.items()}, []

    def summed(total: sp.Sum) -> sp.Float:
        entries = {entry: columns[entry.base.name] for entry in total.function.atoms(sp.Indexed)}
        terms = Floats({**numbers, **entries})(total.function)
        sizes.append(float(np.abs(terms).max()))
        return sp.Float(math.fsum(terms), 17)

    value = float(Floats(numbers)(expr.replace(lambda node: isinstance(node, sp.Sum), summed)))
    return abs(value) + sizes[-1], abs(value) + sizes[-1] + float(claimed) - value
