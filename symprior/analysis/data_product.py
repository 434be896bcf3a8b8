"""How a product over observations behaves at an end, from how its factors do."""

from __future__ import annotations

import numpy as np
import sympy as sp

from symprior.algebra.cases import by_cases
from symprior.algebra.growth import STEADY, Growth
from symprior.algebra.kernels import depends
from symprior.algebra.limits import NoExpansion, leading_term, scale_at
from symprior.algebra.signs import NeedSign
from symprior.core.context import Context
from symprior.core.data_product import DataProduct, as_typed
from symprior.core.domains import Domain, End
from symprior.core.sizes import large_part
from symprior.numeric.floats import Array, Floats

_MOST_TAKEN_SINGLY = 24


def _order_at(row: Array, product: DataProduct, end: End, context: Context) -> Growth:
    values = {}
    for x, value in zip(product.variables, map(as_typed, row), strict=True):
        values[x] = value
        if large_part(value) and product.term.has(sp.gamma, sp.factorial, sp.binomial, sp.beta):
            values[x], context = context.extended(
                x.name, Domain.interval(value - sp.S.Half, value + sp.S.Half)
            )
    growth = leading_term(product.term.xreplace(values), end, context)[1]
    exact = {
        symbol: as_typed(value)
        for symbol, value in zip(values.values(), row, strict=True)
        if symbol.is_Symbol
    }
    return Growth(frozenset((scale, rate.xreplace(exact)) for scale, rate in growth.rates))


def order_of(product: DataProduct, end: End, context: Context) -> tuple[sp.Expr, bool]:
    """A formula whose multiple bounds the product near `end`, and whether one bounds it from below too.

    Observations whose factors have the same order are counted. Those whose order varies from one to the next
    are left out, once they are shown to stay bounded. The extremes, and any on a border, are taken singly.
    """
    (rows, counts), variables = product.table.tally, product.variables
    at_rows = Floats(dict(zip(variables, rows.T, strict=True)))

    def on(cell: Context) -> Growth | None:
        growth = leading_term(product.term, end, cell)[1]
        if not depends(growth.expr(end.variable), variables):
            return growth
        if growth.trend(cell) > 0:
            raise NoExpansion(
                f"How the likelihood grows as {end.variable} tends to {end.point} was not found."
            )
        return None

    total, is_exact, is_single = STEADY, True, np.ones(len(rows), bool)
    try:
        cells = by_cases(on, product.inside(context, closed=False), variables)
    except NeedSign as need:
        if not depends(need.expr, variables):
            raise
        raise NoExpansion(
            "Which observations make the likelihood grow depends on the other symbols."
        ) from None
    for cell, growth in cells:
        inside = sp.And(*(cell[x].contains(x) for x in variables))
        if not inside.free_symbols <= set(variables):
            raise NoExpansion("Which observations make the likelihood grow depends on the other symbols.")
        members = np.broadcast_to(at_rows(inside), is_single.shape)
        is_single &= ~members
        if members.any():
            is_exact &= growth is not None
            total *= (growth or STEADY).power(sp.Integer(counts[members].sum()), context)
    if is_single.sum() > _MOST_TAKEN_SINGLY:
        raise NoExpansion("Too many observations have a factor of an order of its own.")
    for row, count in zip(rows[is_single], counts[is_single], strict=True):
        total *= _order_at(row, product, end, context).power(sp.Integer(count), context)
    return total.expr(scale_at(end)), is_exact
