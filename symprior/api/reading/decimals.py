"""Whether a caller works in decimals. They are read as exact fractions, so only the arguments can tell."""

from __future__ import annotations

import re
from collections.abc import Mapping
from decimal import Decimal

import numpy as np
import sympy as sp

_DECIMAL = re.compile(r"(?<!\.)\.\d|\d[eE][-−]\d")  # but not the range 0..1


def has_decimals(given: object) -> bool:
    """A model or a result remembers its own answer."""
    if isinstance(given, str):
        return bool(_DECIMAL.search(given))
    if isinstance(given, float | np.floating | Decimal):
        return bool(np.isfinite(float(given)) and given % 1)
    if isinstance(given, sp.Basic):
        return bool(given.has(sp.Float))
    if isinstance(given, list | tuple | set | Mapping):
        return any(map(has_decimals, given.values() if isinstance(given, Mapping) else given))
    if hasattr(given, "__array__"):
        values = np.asarray(given)
        return bool((np.modf(values)[0] != 0).any()) if values.dtype.kind == "f" else False
    return bool(getattr(given, "in_decimals", False))
