"""NumPy and scipy.special as one library. SciPy takes as long to import as SymPy, so it waits until it is needed."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from symprior.core.functions import Untyped

_FEW = 2_000
_LOG_GAMMA = np.vectorize(math.lgamma, otypes=[float])


class _Library:
    def __getattr__(self, name: str) -> Callable[..., Untyped]:
        found = vars(self)[name] = getattr(np, name, None) or getattr(self.special, name)
        return found

    @property
    def special(self) -> Untyped:
        from scipy import special

        return special

    def signed_log_gamma(self, x: Untyped) -> tuple[Untyped, Untyped]:
        """The standard library will do for the factorials of a short sum."""
        if np.size(x) <= _FEW and np.all((x > 0) & (x < 1e300)):
            return 1.0, _LOG_GAMMA(x)
        return np.where(self.gammasgn(x) < 0, -1.0, 1.0), self.gammaln(x)


LIBRARY = _Library()
