"""Which of many values lie outside a domain."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import sympy as sp

from symprior.core.domains import Domain
from symprior.numeric.floats import Array


def outside(values: Array, domain: Domain, end_at: Callable[[sp.Expr], Array]) -> Array:
    """An end that is not known is NaN, and excludes nothing. Nor is a value of NaN ever outside."""
    inside = np.isnan(values)
    for span in domain.spans:
        low, high, step = map(end_at, (span.low, span.high, span.step))
        with np.errstate(all="ignore"):
            beyond = (values < low) | (values > high)
            beyond |= (values == low) & (not span.low_closed) | (values == high) & (not span.high_closed)
            steps = (values - np.where(np.isfinite(low), low, 0)) / step
            inside = inside | ~beyond & ~(span.discrete & (np.abs(steps - np.round(steps)) > 1e-9))
    return ~inside
