"""Matrices at which two formulas differ."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

import numpy as np
import sympy as sp

from symprior.core.claims import Conditions
from symprior.core.context import Context
from symprior.core.errors import InputError
from symprior.core.matrices import Matrix, shape_of
from symprior.core.witness import Witness
from symprior.numeric.linear.publishing import point_of
from symprior.numeric.linear.samples import in_general, redrawn, samples
from symprior.numeric.linear.trials import SIZES_TRIED, log_of
from symprior.numeric.linear.values import MatrixValues


def counterexample(
    a: sp.Expr,
    b: sp.Expr,
    variables: Sequence[sp.Symbol],
    context: Context,
    conditions: Conditions,
    least_gap: float = 1e-7,
) -> Witness | None:
    """One point, or given `variables` two at which the ratio differs. What was observed keeps its values."""
    if shape_of(a) != shape_of(b):
        return Witness(({},))
    own = samples(context, (*conditions, *in_general(a, b)), SIZES_TRIED, keeps_data=True)
    tried = [(numbers, redrawn(numbers, variables)) if variables else (numbers,) for numbers in own]
    gaps = [_gap(a, b, points) for points in tried]
    if max(gaps, default=0) <= least_gap:
        return None
    worst = tried[np.argmax(gaps)]
    points = tuple(point_of(numbers, sp.Tuple(a, b, *variables)) for numbers in worst)
    if not isinstance(a, Matrix):
        return Witness(points, tuple(own.number(a) for own in worst), tuple(own.number(b) for own in worst))
    left, right = (worst[0].value(side).ravel() for side in (a, b))
    k = abs(left - right).argmax()
    return Witness(points, (sp.Float(left[k]),), (sp.Float(right[k]),))


def _gap(a: sp.Expr, b: sp.Expr, points: tuple[MatrixValues, ...]) -> float:
    """Relative, and 0 where a side has no value."""
    with np.errstate(all="ignore"), contextlib.suppress(InputError):  # a singular matrix
        if points[1:]:
            first, second = (log_of(a, numbers) - log_of(b, numbers) for numbers in points)
            return float(np.nan_to_num(abs(first - second), posinf=0))
        if (
            not isinstance(a, Matrix)
            and 0 not in (a, b)
            and np.isfinite(ratio := log_of(a, points[0]) - log_of(b, points[0]))
        ):
            return float(abs(ratio))
        left, right = points[0].value(a), points[0].value(b)
        return float(np.nan_to_num(np.max(abs(left - right)) / max(np.max(abs(left) + abs(right)), 1e-5)))
    return 0
