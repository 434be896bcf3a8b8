"""Weighted points that outline a density, for finding where its mass lies."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import sympy as sp
from scipy import special

from symprior.core.integrals import Ranges
from symprior.numeric.floats import Array
from symprior.numeric.quadrature import Rows, WithIntegrals, grid_of, one_row


class Cloud(NamedTuple):
    """Points that stand for a density: their coordinates, the log of its height at each, and each one's mass."""

    points: Rows
    heights: Array
    shares: Array


def cloud(weight: sp.Expr, ranges: Ranges, point: Mapping[sp.Basic, float], level: int) -> Cloud:
    grid = grid_of(weight, ranges, one_row(point), level, aim=True)
    heights = np.broadcast_to(WithIntegrals(grid.rows).logged(weight)[1], grid.origin.shape)
    heights = np.nan_to_num(heights, nan=-np.inf, posinf=-np.inf, neginf=-np.inf)
    return Cloud(grid.rows, heights, special.softmax(heights + grid.weights))
