"""Newton's method with exact derivatives, from a top that a search has found."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import sympy as sp

from symprior.algebra.derivatives import derivative, log_derivative
from symprior.core.context import Context
from symprior.core.functions import KINKS, STAIRS
from symprior.numeric.crosscheck import value_at
from symprior.numeric.linear.values import is_definite

DIGITS = 10  # that are kept
_STEPS = 6
_NEARBY = 1e-4
_SETTLED = 1e-7  # a step, in standard deviations
_STEADY = 1e-3  # a change in the logarithm of the curvature's determinant


def has_derivatives(formula: sp.Expr) -> bool:
    return not formula.has(*KINKS, *STAIRS, sp.Integral, sp.Sum)


def polished(
    formula: sp.Expr, start: Mapping[sp.Symbol, sp.Expr], context: Context
) -> dict[sp.Symbol, sp.Expr] | None:
    """None unless the steps settle where the curvature is definite.

    On a ridge that rises for ever, as under separation, the slope also vanishes, but the curvature never settles.
    """
    slopes = [log_derivative(formula, x) for x in start]
    bends = [[-derivative(slope, x) for x in start] for slope in slopes]
    place, before = np.array(list(start.values()), dtype=float), np.inf
    for _ in range(_STEPS):
        point = {**context.numbers, **dict(zip(start, place, strict=True))}
        slope, *rows = (
            np.array([float(value_at(entry, point)) for entry in row]) for row in (slopes, *bends)
        )
        if not (np.isfinite(slope).all() and is_definite(bend := np.array(rows))):
            return None
        step, volume = np.linalg.solve(bend, slope), np.linalg.slogdet(bend)[1]
        place = place + step
        if step @ slope < _SETTLED**2 and abs(volume - before) < _STEADY:
            place[np.abs(place) < 1e-12 * np.sqrt(np.diag(np.linalg.inv(bend)))] = 0
            return {x: sp.Float(f"{value:.{DIGITS + 2}g}", 15) for x, value in zip(start, place, strict=True)}
        before = volume
    return None


def polished_between_kinks(
    formula: sp.Expr, start: dict[sp.Symbol, sp.Expr], context: Context
) -> dict[sp.Symbol, sp.Expr]:
    """At a kink the steps do not settle, and the search is sharp there. Elsewhere it has only half its digits."""
    better = None if formula.has(*STAIRS, sp.Integral, sp.Sum) else polished(formula, start, context)
    if better is None:
        return start
    after, before = (np.array(list(place.values()), dtype=float) for place in (better, start))
    return better if np.allclose(after, before, rtol=_NEARBY, atol=_NEARBY**2) else start
