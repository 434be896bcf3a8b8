"""A bound on an unknown for every entry of an array, as one bound for the most extreme."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.analysis.supports import bounded, indicator, without_indicators
from symprior.core.arrays import (
    IndexMax,
    IndexMin,
    IndexProduct,
)
from symprior.core.context import Context
from symprior.core.domains import Domain, Span
from symprior.core.errors import UndecidedError
from symprior.core.repeats import Repeated, closed, factors_of, moving
from symprior.core.sizes import exact_number
from symprior.numeric.columns import Columns


def with_bounds_apart(
    whole: sp.Expr, variables: Sequence[sp.Symbol], context: Context
) -> tuple[sp.Expr, list[sp.Basic]]:
    """As `without_indicators`."""
    if not whole.has(sp.Piecewise):
        return whole, []
    factors, bounds = [], list[sp.Basic]()
    for line in factors_of(whole, context):
        formula, conditions = without_indicators(line.term)
        constant = indicator(c for c in conditions if not depends(c, variables))
        factors.append(
            closed(IndexProduct, formula * constant, line.indices, context) if formula * constant != 1 else 1
        )
        bounds += (_for_every_entry(c, line, variables, context) for c in conditions if depends(c, variables))
    return sp.Mul(*factors), bounds


def _for_every_entry(
    condition: sp.Basic, line: Repeated, variables: Sequence[sp.Symbol], context: Context
) -> sp.Basic:
    if not moving(condition, line.indices):
        return condition
    x, *others = (x for x in variables if depends(condition, [x]))
    everywhere = Domain((Span(-sp.oo, sp.oo, context[x].spans[0].step),))
    found = None if others else bounded(condition, x, line.context.narrowed(x, everywhere))
    if found is None or found == everywhere:
        raise UndecidedError(f"No one extreme decides whether {condition} for every entry.")
    is_lower = found.high == sp.oo
    end = found.low if is_lower else found.high
    shift, term = end.as_independent(*moving(end, line.indices), as_Add=True)
    scale, term = term.as_coeff_Mul()  # max(x) - 1, and not max(x - 1)
    kind = IndexMax if is_lower == scale.is_positive else IndexMin
    extreme = context.adopt(shift) + scale * closed(kind, term, line.indices, context)
    if (columns := Columns(context)).has_numbers_for(extreme):
        extreme = exact_number(float(columns.value(extreme)))
    above = sp.Gt if isinstance(condition, sp.Gt | sp.Lt) else sp.Ge
    return above(x, extreme) if is_lower else above(extreme, x).reversed
