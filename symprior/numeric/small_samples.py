"""Short arrays at a sample point, so that a formula with sums over an index can be tried there."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import mpmath
import sympy as sp

from symprior.core.arrays import Element, OverIndex
from symprior.numeric.precise import precise

LARGEST_SIZE = 4  # that a symbol takes at a sample point
MOST_ENTRIES = 12  # along an index whose range is a number


def with_entries(symbols: Iterable[sp.Basic], point: Iterable[sp.Basic]) -> list[sp.Basic]:
    """These symbols, and the point's entries of those that are arrays."""
    names = set(map(str, symbols := list(symbols)))
    return [*symbols, *(key for key in point if isinstance(key, Element) and key.name in names)]


def written_out(expr: sp.Basic, point: Mapping[sp.Basic, float]) -> sp.Basic:
    """Term by term, with the point's entries put in. NaN stands for what it does not reach."""
    if not expr.has(OverIndex, Element):
        return expr
    if isinstance(expr, Element):
        return sp.Float(precise(expr, point), 17)
    if not isinstance(expr, OverIndex):
        args = [written_out(arg, point) for arg in expr.args]
        return sp.nan if sp.nan in args else expr.func(*args)
    first, last = (precise(end, point) for end in expr.limits[1:])
    if not mpmath.isfinite(last) or last - first > MOST_ENTRIES:
        return sp.nan
    terms = [written_out(expr.term_at(sp.Integer(k)), point) for k in range(int(first), int(last) + 1)]
    return sp.nan if sp.nan in terms else expr.combine(*terms)
