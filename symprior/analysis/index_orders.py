"""How a formula with sums and products over an index behaves at an end.

There are finitely many terms, so a limit passes through. A sum is c(x) g(x), where g is the order of its typical term
and c(x) has a finite limit. That limit is positive if each term's is, and otherwise g is only a bound.
"""

from __future__ import annotations

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.algebra.limits import NoExpansion, leading_term, scale_at
from symprior.algebra.linearity import by_linearity
from symprior.algebra.products import product
from symprior.algebra.signs import is_nonnegative, is_positive, sign
from symprior.core.arrays import IndexProduct, IndexSum
from symprior.core.context import Context
from symprior.core.domains import HALF_LINE, REAL_LINE, End
from symprior.core.repeats import closed, is_under_an_index, moving, opened, outermost
from symprior.numeric.columns import Columns


def order_over_indices(factor: sp.Expr, end: End, context: Context) -> tuple[sp.Expr, bool]:
    """A formula whose multiple bounds the factor near `end`, and whether one bounds it from below too."""
    try:
        return _order(factor, end, context)
    except NoExpansion:
        if isinstance(factor, sp.exp) and is_nonnegative(-factor.args[0], context):
            return sp.S.One, False
        raise


def _counted(order: sp.Expr, context: Context) -> sp.Expr:
    """With the observed value of each sum of whole numbers, which floats hold exactly."""
    columns, sums = (
        Columns(context),
        (node for node in outermost(order) if isinstance(node, IndexSum)),
    )
    whole = (node for node in sums if context.has_data and opened(node, context).term.is_integer)
    return order.xreplace({node: columns.number(node) for node in whole if columns.has_numbers_for(node)})


def _order(expr: sp.Expr, end: End, context: Context) -> tuple[sp.Expr, bool]:
    limits, orders = [], {}
    for node in (node for node in outermost(expr) if depends(node, [end.variable])):
        term, indices, inside = opened(node, context)
        order, is_exact = _order(term, end, inside)
        if isinstance(node, IndexProduct):
            order = _counted(by_linearity(closed(IndexProduct, order, indices, context), context), context)
        elif not isinstance(node, IndexSum) or moving(order, indices):
            raise NoExpansion(
                f"The terms of {node} are not all of one order as {end.variable} tends to {end.point}."
            )
        is_exact &= is_positive(indices[0].count, context)
        limit, context = context.extended(
            f"limit{len(context.declarations)}", HALF_LINE if is_exact else REAL_LINE
        )
        orders[node] = limit * order
        limits.append(limit)
    coefficient, growth = leading_term(expr.xreplace(orders), end, context, generic=True)
    order, powers = growth.expr(scale_at(end)), product(coefficient, context).powers
    may_be_infinite = any(
        0 in sign(base, context) and not is_nonnegative(k, context) for base, k in powers.items()
    )
    if may_be_infinite or depends(order, limits) or is_under_an_index(order, [end.variable]):
        raise NoExpansion(f"How {expr} behaves as {end.variable} tends to {end.point} could not be found.")
    return order, is_positive(coefficient, context)
