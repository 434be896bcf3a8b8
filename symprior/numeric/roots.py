"""Where a strictly rising function of one variable is 0, between two ends that may be infinite."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from symprior.core.clock import tick
from symprior.core.functions import Untyped

Rising = Callable[[Untyped], Untyped]
_DOUBLINGS = 13  # so as far as e^4096, or that near to an end: mpmath cannot be interrupted beyond
_HALVINGS = 8  # of the logarithm's bracket, before Newton's method starts
_SIGN_BIT = np.int64(-(2**63))


def precise_root(mp: Untyped, gap: Rising, slope: Rising, low: Untyped, high: Untyped) -> Untyped:
    """To the working precision, by Newton's method inside a bracket. NaN if there is none within reach."""
    if (bracket := _bracket(mp, gap, low, high)) is None:
        return mp.nan
    (below, above), moved = bracket, mp.inf
    x = (below + above) / 2
    for _ in range(4 * mp.prec):
        tick()
        if not (height := gap(x)):
            return x
        below, above = (x, above) if height < 0 else (below, x)
        step = height / rise if (rise := slope(x)) else mp.inf
        if abs(step) <= 4 * mp.eps * abs(x) or above - below <= 4 * mp.eps * abs(x):
            return x
        if not (below < x - step < above and 2 * abs(step) <= moved):
            step = x - (below + above) / 2
        x, moved = x - step, abs(step)
    return mp.nan


def _bracket(mp: Untyped, gap: Rising, low: Untyped, high: Untyped) -> tuple[Untyped, Untyped] | None:
    """Sought on a scale that is logarithmic towards each end."""

    def place(s: float) -> Untyped:
        if mp.isinf(low):
            return mp.sinh(s) if mp.isinf(high) else high - mp.exp(-s)
        return low + (mp.exp(s) if mp.isinf(high) else (high - low) / (1 + mp.exp(-s)))

    if not (side := -int(mp.sign(gap(place(0))))):
        return place(0), place(0)
    far = next((side * 2.0**k for k in range(_DOUBLINGS) if side * gap(place(side * 2.0**k)) >= 0), None)
    if far is None:
        return None
    near = far / 2 if abs(far) > 1 else 0.0
    for _ in range(_HALVINGS):
        middle = (near + far) / 2
        near, far = (near, middle) if side * gap(place(middle)) >= 0 else (middle, far)
    return min(place(near), place(far)), max(place(near), place(far))


def float_roots(gap: Rising, low: Untyped, high: Untyped) -> Untyped:
    """At many points at once. Halving the count of floats in the bracket reaches the last bit in 64 steps."""
    below, above = (_in_order(np.asarray(end, np.float64).view(np.int64)) for end in (low, high))
    for _ in range(64):
        tick()
        middle = (below >> 1) + (above >> 1) + (below & above & 1)
        height = gap(x := _in_order(middle).view(np.float64))
        # Far out a formula may overflow to ∞ - ∞. The root is then taken to lie inwards, and must be bracketed there.
        is_short = np.where(np.isnan(height), x < 0, height < 0)
        below, above = np.where(is_short, middle, below), np.where(is_short, above, middle)
    left, right = (_in_order(end).view(np.float64) for end in (below, above))
    is_lost = (np.isnan(gap(left)) & (left != low)) | (np.isnan(gap(right)) & (right != high))
    is_zero = (low < 0) & (high > 0) & (gap(np.zeros_like(right)) == 0)  # x³ underflows all around it
    return np.where(is_lost, np.nan, np.where(is_zero, 0, np.where(right == high, left, right)))


def _in_order(bits: Untyped) -> Untyped:
    """A float's bits as an integer that rises with it, and back again."""
    return np.where(bits < 0, _SIGN_BIT - bits, bits)
