"""How many decimal places a caller works to. Decimals are read as exact fractions, so only the arguments can tell."""

from __future__ import annotations

import re
from collections.abc import Mapping
from decimal import Decimal

import numpy as np
import sympy as sp

from symprior.core.contents import nodes_in

_DECIMAL = re.compile(r"(?<!\.)\.(\d+)|\d[eE][-−]\d")  # but not the range 0..1
_MOST_PLACES = 8  # a float with more was computed, and says nothing of what its reader wants
_MOST_READ = 1000  # of a sample


def places_in(given: object) -> int:
    """0 if there is no decimal. A model or a result remembers its own."""
    if isinstance(given, str):
        return max((len(digits) or 1 for digits in _DECIMAL.findall(given)), default=0)
    if isinstance(given, float | np.floating | Decimal):
        places = places_in(str(given)) if np.isfinite(float(given)) and given % 1 else 0
        return places if places <= _MOST_PLACES else 1
    if isinstance(given, sp.Basic):
        return max((places_in(float(number)) for number in nodes_in(given, sp.Float)), default=0)
    if isinstance(given, list | tuple | Mapping):
        parts = list(given.values()) if isinstance(given, Mapping) else given[:_MOST_READ]
        return max(map(places_in, parts), default=0)
    if hasattr(given, "__array__") and not isinstance(given, np.generic):
        return places_in(list(np.asarray(given).flat[:_MOST_READ]))
    return int(getattr(given, "places", 0))
