"""The highest point of a formula, by a search that says when it has found none."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import sympy as sp

from symprior.core.errors import UndecidedError
from symprior.core.functions import KINKS
from symprior.core.integrals import Ranges
from symprior.numeric.climbing import Tops, climb
from symprior.numeric.floats import Array
from symprior.numeric.landscape import Landscape, are_distinct
from symprior.numeric.nodes import kinks_of
from symprior.numeric.quadrature import WithIntegrals, one_row

SCATTERED, STARTS = 1_500, 24
_LEVEL = 1e-7  # in the logarithm of the height
_CLEAR_FALL = 1e-3  # likewise, a few standard deviations away
_MOST_LANDMARKS = 40


class Summit(NamedTuple):
    """Where the search ended. With a `doubt`, the height is only the greatest that was seen."""

    place: dict[sp.Symbol, sp.Expr]
    height: float
    doubt: str | None = None


def summit(formula: sp.Expr, ranges: Ranges, point: Mapping[sp.Basic, float]) -> Summit:
    """Inside the ranges, each of which is one interval."""
    land, row = Landscape(formula, ranges, WithIntegrals, has_jacobian=False), one_row(point)

    def heights(_: Array, free: Array) -> Array:
        return land.heights(row)(np.zeros(len(free), int), free)

    if not ranges:
        return Summit({}, float(heights(None, np.zeros((1, 1, 0)))[0, 0]))
    if any(len(gap.free_symbols.intersection(dict(ranges))) > 1 for gap in kinks_of(formula)):
        raise UndecidedError(
            "There are kinks that move with several unknowns at once, where a numerical search can stall."
        )
    tops = land.tops(row, SCATTERED, STARTS)
    if not np.isfinite(tops.height[0, 0]):
        raise UndecidedError("No point was found at which the formula is positive.")
    tops = tops.only((0, are_distinct(tops)[0] & (tops.height[0] > tops.height[0, 0] - 1)))
    for probe in (1e-2, 1e-3):
        tops = climb(heights, tops.place, tops.axes, probe=probe, gain=1e-17)
    best, *rivals = (tops.only(k) for k in np.argsort(-tops.height))
    place, height, doubt = _rounded(best, land, row), float(best.height), None
    if not _falls_all_round(best, functools.partial(heights, None), formula.has(*KINKS)):
        doubt = f"it is level, or goes on rising, near {described(place)}"
    elif ties := [r for r in rivals if r.height > height - _LEVEL and _lies_apart(r, best)]:
        doubt = f"it is as high at {described(_rounded(ties[0], land, row))} as at {described(place)}"
    elif (spike := _highest_spike(best, land, row)) > height + _LEVEL:
        height, doubt = (
            spike,
            "it has a spike, which may be unbounded, where a location meets a datum and a scale vanishes",
        )
    return Summit(place, height, doubt)


def _lies_apart(rival: Tops, best: Tops) -> bool:
    return bool(np.linalg.norm(np.linalg.pinv(best.axes) @ (rival.place - best.place)) > 0.1)


def _falls_all_round(best: Tops, heights: Callable[[Array], Array], has_kinks: bool) -> bool:
    """Along its own axes and the coordinates'. At a kink the axes say nothing of the scale, so many are tried."""
    ways = np.concatenate([best.axes.T, np.diag(np.linalg.norm(best.axes, axis=1))])
    distances = np.geomspace(1e-4, 1e7, 12) if has_kinks else np.array([0.3, 1, 3])
    falls = best.height - heights(best.place + np.concatenate([ways, -ways])[:, None] * distances[:, None])
    is_near = np.cumsum(falls > _CLEAR_FALL, axis=1) == 0
    is_strict = (falls > 1e-14 * (1 + abs(best.height)))[is_near].all()
    return bool(
        is_strict and not is_near[:, -1].any() and np.isfinite(falls[:, 0]).all()
    )  # an overflow is no fall


def _highest_spike(best: Tops, land: Landscape, row: Mapping[sp.Basic, Array]) -> float:
    """As a mixture has. No climb finds one, since it is narrower than any step."""
    marks = land.landmarks[np.linspace(0, len(land.landmarks) - 1, _MOST_LANDMARKS).astype(int)]
    found = [-np.inf]
    for (j, (_, line)), (k, (_, scale)) in itertools.permutations(enumerate(land.ranges), 2):
        if line.low.is_infinite and line.high.is_infinite and scale.low.is_finite:
            free = np.tile(best.place, (len(marks), 1))
            free[:, j], free[:, k] = marks, -330
            found.append(land.heights(row)(np.zeros(1, int), free[None]).max())
    return float(max(found))


def _rounded(top: Tops, land: Landscape, row: Mapping[sp.Basic, Array]) -> dict[sp.Symbol, sp.Expr]:
    """To the digits that rounding leaves: about a ten-millionth of a standard deviation."""
    own = {s: values[0] for s, values in row.items()}
    here, near = (land.located(free, own)[0] for free in (top.place, top.place + 1e-4 * top.axes.T))
    found = {}
    for x, _ in land.ranges:
        unit = float(np.nan_to_num(np.abs(near[x] - here[x]).max())) * 1e-3
        found[x] = sp.Float(
            round(float(here[x]), -math.floor(math.log10(unit))) if unit else float(here[x]), 15
        )
    return found


def described(place: Mapping[sp.Symbol, sp.Expr]) -> str:
    return ", ".join(f"{x} = {float(value):.4g}" for x, value in place.items())
