"""Weighted points that outline a density, for finding where its mass lies."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import sympy as sp

from symprior.core.integrals import Ranges
from symprior.numeric.centred import RULES, Lines, suits
from symprior.numeric.floats import Array
from symprior.numeric.library import LIBRARY
from symprior.numeric.quadrature import Inaccurate, Rows, WithIntegrals, grid_of, one_row


class Cloud(NamedTuple):
    """Points that stand for a density: their coordinates, the log of its height at each, and each one's mass."""

    points: Rows
    heights: Array
    shares: Array


def cloud(weight: sp.Expr, ranges: Ranges, point: Mapping[sp.Basic, float], level: int) -> Cloud:
    if len(ranges) > 1 and suits(weight, ranges):
        lines = Lines.of(weight, ranges, one_row(point), WithIntegrals).nodes(
            RULES[min(level, len(RULES)) - 1]
        )
        return _weighed(weight, lines.rows, lines.weight)
    grid = grid_of(weight, ranges, one_row(point), level, aim=True)
    return _weighed(weight, grid.rows, grid.weights)


def _weighed(weight: sp.Expr, points: Rows, weights: Array) -> Cloud:
    heights = np.broadcast_to(WithIntegrals(points).logged(weight)[1], weights.shape)
    heights = np.nan_to_num(heights, nan=-np.inf, posinf=-np.inf, neginf=-np.inf)
    if not np.isfinite(heights + weights).any():
        raise Inaccurate("Where the density has its mass was not found.")
    return Cloud(points, heights, LIBRARY.softmax(heights + weights))
