"""The highest point of a density whose symbols all have values, found numerically."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import sympy as sp

from symprior.core.errors import UndecidedError
from symprior.inference.summaries.quantiles import Distribution
from symprior.numeric.floats import Array

# Differences in the logarithm of the height.
_CLEARLY_LOWER, _LEVEL = 1e-6, 1e-9
_RIVALS = 4
_ZOOMS, _POINTS = 4, 201


class _Summit(NamedTuple):
    place: sp.Expr | None  # None where the top is level
    height: float
    is_end: bool = False


def highest_point(law: Distribution) -> sp.Expr:
    places, heights = law.outline.points[law.x], law.outline.heights
    summits, is_free = list[_Summit](), np.isfinite(heights)
    while is_free.any() and len(summits) < _RIVALS:
        best = int(np.argmax(np.where(is_free, heights, -np.inf)))
        summits.append(_near(best, places, heights, law))
        is_free[_hill(best, heights)] = False
    first, *rivals = sorted(summits, key=lambda summit: -summit.height)
    # At an end the density may be unbounded, which no height at a node shows.
    if any(first.height - rival.height < _LEVEL or (first.is_end and rival.is_end) for rival in rivals):
        raise UndecidedError("The density has peaks whose heights could not be told apart.")
    if first.place is None:
        raise UndecidedError("The density is level at its top, as far as numbers can tell.")
    return first.place


def _hill(top: int, heights: Array) -> slice:
    """The nodes from which the density climbs to `top` without a dip."""

    def reach(side: Array) -> int:
        rises = np.flatnonzero(side > np.minimum.accumulate(side) + _CLEARLY_LOWER)
        return int(rises[0]) if len(rises) else len(side)

    return slice(top + 1 - reach(heights[top::-1]), top + reach(heights[top:]))


def _near(best: int, places: Array, heights: Array, law: Distribution) -> _Summit:
    if law.discrete:
        if places[best] % 1 or np.sum(heights > heights[best] - _LEVEL) > 1:
            return _Summit(None, heights[best])
        return _Summit(sp.Integer(int(places[best])), heights[best])
    lower = np.flatnonzero(heights < heights[best] - _CLEARLY_LOWER)
    below, above = lower[lower < best], lower[lower > best]
    if not (len(below) and len(above)):
        end, outermost = (law.high, -1) if len(below) else (law.low, 0)
        is_flat = np.ptp(places[heights >= heights[best] - _LEVEL]) > 1e-3 * np.ptp(
            np.quantile(places, [0.25, 0.75])
        )
        if np.isfinite(end) and heights[outermost] >= heights[best] - _LEVEL and not is_flat:
            return _Summit(sp.nsimplify(end, rational=True), heights[best], is_end=True)
        return _Summit(None, heights[best])
    low, high = places[below[-1]], places[above[0]]
    for _ in range(_ZOOMS):
        grid = np.linspace(low, high, _POINTS)
        values = np.nan_to_num(law.logpdf(grid) + law.log_mass, nan=-np.inf)
        top = np.flatnonzero(values >= values.max() - _CLEARLY_LOWER / 10)
        low, high = grid[max(top[0] - 1, 0)], grid[min(top[-1] + 1, _POINTS - 1)]
        if len(top) > _POINTS // 4:
            break
    if np.sum(values >= values.max() - _LEVEL / 1000) > len(top) * 0.9 > 5:
        return _Summit(None, values.max())
    # Rounding hides the very top, but the points a little below it lie evenly on both sides.
    weights = values[top] - (values.max() - _CLEARLY_LOWER / 10)
    place = np.average(grid[top], weights=weights) if np.isfinite(weights).all() else grid[top].mean()
    return _Summit(sp.Float(round(place, 3 - math.floor(math.log10(high - low)))), values.max())
