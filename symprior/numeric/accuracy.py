"""A numerical integral, with an estimate of its error."""

from __future__ import annotations

from typing import NamedTuple

import mpmath
import numpy as np

from symprior.numeric.floats import Array
from symprior.numeric.precise import Number

TRUSTED_ERROR = 2e-6  # that of the coarse rule; the rule that is used is far closer


class Estimate(NamedTuple):
    """An integral is `exp(scale) * value`. `size` is that of its absolute value, and `error` is relative."""

    value: Array
    size: Array
    scale: Array
    error: Array

    @property
    def trusted(self) -> bool:
        return bool(np.all(self.error < TRUSTED_ERROR))

    def number(self) -> Number:
        return mpmath.mpf(float(self.value[0])) * mpmath.exp(float(self.scale[0]))

    def magnitude(self) -> Number:
        return mpmath.mpf(float(self.size[0])) * mpmath.exp(float(self.scale[0]))
