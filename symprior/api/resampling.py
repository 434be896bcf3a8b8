"""The bootstrap against subsampling: exact laws with their steps, and seeded simulation."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import sympy as sp

from symprior.api.density import Density
from symprior.api.derivation import calling
from symprior.api.reading import observations
from symprior.api.reading.inputs import FormulaLike, as_formula
from symprior.api.results import Result
from symprior.core.errors import InputError
from symprior.inference import resampling as exact
from symprior.inference.resampling import Scheme
from symprior.numeric.floats import Array
from symprior.parsing.formulas import Vocabulary

MOST_DRAWS = 1_000_000
_BATCH_VALUES = 2_000_000  # resampled values held at once


def _count(count: FormulaLike) -> sp.Expr:
    return as_formula(count, Vocabulary())


def _drawn(scheme: Scheme, n: FormulaLike, b: FormulaLike) -> tuple[sp.Expr, sp.Expr]:
    return _count(n), _count(b if scheme == "subsampling" else n)


def subsample_count(n: FormulaLike = "n", b: FormulaLike = "b", *, time_limit: float | None = None) -> Result:
    """How many subsamples of size b there are."""
    with calling("resampling", time_limit) as run:
        return Result(exact.subsample_count(_count(n), _count(b), run))


def order_statistic(
    scheme: Scheme,
    *,
    n: FormulaLike = "n",
    b: FormulaLike = "b",
    rank: FormulaLike = "r",
    time_limit: float | None = None,
) -> Density:
    """The law of j, where the `rank`-th smallest of the draw is the j-th smallest of a sample without ties."""
    with calling("resampling", time_limit) as run:
        return Density.of(exact.order_statistic(scheme, *_drawn(scheme, n, b), _count(rank), run))


def mass_on_maximum(
    scheme: Scheme, *, n: FormulaLike = "n", b: FormulaLike = "b", time_limit: float | None = None
) -> Result:
    """The probability that the draw's maximum is the sample's."""
    with calling("resampling", time_limit) as run:
        return Result(exact.mass_on_maximum(scheme, *_drawn(scheme, n, b), run))


def limiting_mass_on_maximum(scheme: Scheme, *, time_limit: float | None = None) -> Result:
    """`mass_on_maximum` as n grows, with b = n^a for some 0 < a < 1."""
    with calling("resampling", time_limit) as run:
        return Result(exact.limiting_mass_on_maximum(scheme, run))


def limit_of_uniform_maximum(*, time_limit: float | None = None) -> Density:
    """The limiting density of n(θ − max)/θ for a sample from U(0, θ)."""
    with calling("resampling", time_limit) as run:
        return Density.of(exact.limit_of_uniform_maximum(run))


@dataclass(frozen=True, eq=False)
class Replicates:
    """A statistic of the data (`estimate`), and of each of many draws of `size` values."""

    scheme: Scheme
    size: int
    estimate: float
    values: Array

    def roots(self, rate: Callable[[int], float] = np.sqrt) -> Array:
        """rate(size) × (replicate − estimate), which stands in for rate(n) × (estimate − truth)."""
        return rate(self.size) * (self.values - self.estimate)


def resample(
    data: object,
    statistic: Callable[[Array], float],
    *,
    scheme: Scheme,
    seed: int,
    b: int | None = None,
    draws: int = 2000,
) -> Replicates:
    """Apply `statistic` to `draws` resamples of one-dimensional data. The same seed gives the same replicates."""
    from scipy import stats  # slow to import, and seldom needed

    table = observations.read(data, 1, Vocabulary()).numbers
    if table is None or len(table) < 2:
        raise InputError("Resampling needs at least two numerical observations.")
    sample, random = table[:, 0], np.random.default_rng(seed)
    if not isinstance(draws, numbers.Integral) or not 2 <= draws <= MOST_DRAWS:
        raise InputError(f"draws must be a whole number from 2 to {MOST_DRAWS:,}, not {draws}.")
    if scheme == "bootstrap" and b is None:
        batch = max(1, _BATCH_VALUES // len(sample))
        found = stats.bootstrap(
            (sample,),
            statistic,
            n_resamples=draws,
            batch=batch,
            vectorized=False,
            method="percentile",
            rng=random,
        )
        return Replicates(scheme, len(sample), float(statistic(sample)), found.bootstrap_distribution)
    if scheme != "subsampling" or not isinstance(b, numbers.Integral) or not 1 <= b < len(sample):
        raise InputError(
            f'Use scheme="bootstrap" without b, or scheme="subsampling" with b from 1 to {len(sample) - 1}.'
        )
    values = np.array([statistic(random.choice(sample, b, replace=False)) for _ in range(draws)], dtype=float)
    return Replicates(scheme, b, float(statistic(sample)), values)
