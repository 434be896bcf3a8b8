"""A density's statistics: dependence among them, and those that a few categories have."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from symprior.algebra.cases import listed
from symprior.algebra.kernels import coefficients, depends
from symprior.algebra.tidy import tidy
from symprior.core.context import Context

_MOST_CATEGORIES = 12


def by_categories(density: sp.Expr, data: Sequence[sp.Symbol], context: Context) -> sp.Expr | None:
    """On a few values, any density is a product of each value's probability to the power 0 or 1."""
    values = listed(context[data[0]]) if len(data) == 1 else None
    if values is None or len(values) > _MOST_CATEGORIES:
        return None
    (x,) = data
    powers = (1 - x, x) if values == [0, 1] else [sp.Piecewise((1, sp.Eq(x, v)), (0, True)) for v in values]
    return sp.Mul(
        *(tidy(density.xreplace({x: v}), context) ** k for v, k in zip(values, powers, strict=True))
    )


def weights_in(
    statistic: sp.Expr, others: Sequence[sp.Expr], variables: Sequence[sp.Symbol], context: Context
) -> list[sp.Expr] | None:
    """Weights, free of the variables, that make `statistic` a combination of `others`."""
    *rows, wanted = (coefficients(row, tuple(variables), context) for row in (*others, statistic))
    weights = sp.symbols(f"w:{len(rows)}", cls=sp.Dummy)
    keys = {key for row in (*rows, wanted) for key in row}
    gaps = [
        sum(w * row.get(key, 0) for w, row in zip(weights, rows, strict=True)) - wanted.get(key, sp.S.Zero)
        for key in keys
    ]
    found = next(iter(sp.linsolve(gaps, weights)), None) if gaps else weights
    return (
        None
        if found is None
        else [tidy(w.xreplace(dict.fromkeys(weights, sp.S.Zero)), context) for w in found]
    )


def constant_beyond(
    statistic: sp.Expr, others: Sequence[sp.Expr], data: Sequence[sp.Symbol], context: Context
) -> sp.Expr | None:
    """c, if `statistic` is c plus a combination of `others` whose weights are free of the data."""
    variables, rows = tuple(data), [*others, statistic]
    while len(rows) > 1:
        first, *rest = (coefficients(row, variables, context) for row in rows)
        pivot = next((key for key in first if key != 1), None)
        weights = (0 if pivot is None else row.get(pivot, 0) / first[pivot] for row in rest)
        rows = [row - weight * rows[0] for row, weight in zip(rows[1:], weights, strict=True)]
    left = tidy(rows[0], context)
    return None if depends(left, data) else left
