"""The logarithm of a formula, in coordinates that each run over the whole line, and the search for its tops."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import sympy as sp

from symprior.core.data_product import Table
from symprior.core.domains import Span
from symprior.core.integrals import Ranges
from symprior.numeric.climbing import Heights, Tops, climb
from symprior.numeric.floats import Array, Floats
from symprior.numeric.library import LIBRARY

Rows = Mapping[sp.Basic, Array]
_SPREADS = (0.5, 1.5, 4.0, 10.0)  # of the scattered points, in the free coordinates
_LARGEST_LOGARITHM = 700


def from_the_line(u: Array, span: Span, known: Floats) -> tuple[Array, Array]:
    """The point of an interval whose logarithm or logit is u, and the logarithm of dx/du."""
    low, high = known(span.low), known(span.high)
    with np.errstate(all="ignore"):
        if span.low.is_infinite and span.high.is_infinite:
            return u, np.zeros_like(u)
        if span.low.is_infinite:
            x, stretch = high - np.exp(-u), -u
        elif span.high.is_infinite:
            x, stretch = low + np.exp(u), u
        else:
            x = low + (high - low) * LIBRARY.expit(u)
            stretch = np.log(high - low) + LIBRARY.log_expit(u) + LIBRARY.log_expit(-u)
        return np.where((low < x) & (x < high) & (np.abs(u) < _LARGEST_LOGARITHM), x, np.nan), stretch


def to_the_line(x: Array, span: Span, known: Floats) -> Array:
    """NaN outside the interval."""
    with np.errstate(all="ignore"):
        if span.low.is_infinite and span.high.is_infinite:
            return x
        above = 0 if span.low.is_infinite else np.log(x - known(span.low))
        return above - (0 if span.high.is_infinite else np.log(known(span.high) - x))


@dataclass(frozen=True)
class Landscape:
    """Each range is one interval. A density in the free coordinates has their Jacobian; a function to maximise not."""

    formula: sp.Expr
    ranges: Ranges
    evaluator: Callable[[Rows], Floats]
    has_jacobian: bool

    def located(self, free: Array, rows: Rows) -> tuple[dict[sp.Basic, Array], Array]:
        values, stretch = dict(rows), np.zeros(free.shape[:-1])
        for k, (x, domain) in enumerate(self.ranges):
            values[x], own = from_the_line(free[..., k], domain.spans[0], Floats(values))
            if (
                not self.has_jacobian and domain.low.is_finite
            ):  # beyond this, differences of log-gammas are noise
                values[x] = np.where(free[..., k] > self._farthest, np.nan, values[x])
            stretch = stretch + np.where(np.isnan(values[x]), np.nan, own if self.has_jacobian else 0)
        return values, stretch

    def heights(self, rows: Rows) -> Heights:
        """For climbers that each have a row of the other symbols."""

        def at(which: Array, free: Array) -> Array:
            values, stretch = self.located(free, {s: own[which, None] for s, own in rows.items()})
            with np.errstate(all="ignore"):
                found = self.evaluator(values).logged(self.formula)[1] + stretch
            return np.where(np.isfinite(found), found, -np.inf)

        return at

    @functools.cached_property
    def landmarks(self) -> Array:
        """The numbers in the formula and its data: a location is likely to lie among them."""
        tables = [table.tally[0].ravel() for table in self.formula.atoms(Table)]
        terms = (
            t for total in self.formula.atoms(sp.Add) for t in total.args if t.is_Rational and abs(t) < 1e300
        )
        own = np.array([float(t) for t in terms] or [1.0])
        return np.unique(np.concatenate(tables or [own, -own]))

    @functools.cached_property
    def _farthest(self) -> float:
        return 20 + 2 * float(np.abs(np.log(np.abs(self.landmarks[self.landmarks != 0]))).max(initial=0))

    def scattered(self, count: int) -> Array:
        """Seeded points: some at every scale about 0, and some at the landmarks and the gaps between them."""
        random, shape = np.random.default_rng(0), (count, len(self.ranges))
        free = random.normal(size=shape) * random.choice(_SPREADS, (count, 1))
        marks, others = (random.choice(self.landmarks, shape) for _ in range(2))
        gaps = np.abs(marks - others) * random.uniform(0.1, 1, shape)
        for k, (_, domain) in enumerate(self.ranges):
            if domain.low.is_infinite and domain.high.is_infinite:
                free[:, k] = np.where(np.arange(count) % 3, marks[:, k], np.sinh(free[:, k]))
            elif domain.low.is_infinite or domain.high.is_infinite:
                sizes = random.choice([0, 1], count).choose([np.abs(marks[:, k]), gaps[:, k]])
                powers = random.choice([1, 1, 1, 2, -1, -2], count)
                is_marked = (random.random(count) < 0.5) & (sizes > 0)
                free[is_marked, k] = (powers * np.log(np.where(is_marked, sizes, 1)))[is_marked]
        return free

    def tops(self, rows: Rows, scattered: int, starts: int) -> Tops:
        """For each row, where climbs from the best of the scattered points end, the highest first."""
        count, size, free = len(next(iter(rows.values()))), len(self.ranges), self.scattered(scattered)
        seen = self.heights(rows)(np.arange(count), np.broadcast_to(free, (count, *free.shape)))
        # The very best crowd round one top, so the ranks thin out.
        ranks = np.unique(np.geomspace(1, scattered / 3, 2 * starts).astype(int) - 1)[: 2 * starts]
        ranks = ranks[np.linspace(0, len(ranks) - 1, starts).astype(int)]
        chosen = free[np.argsort(-seen, axis=1)[:, ranks]].reshape(-1, size)
        repeated = {s: np.repeat(own, starts) for s, own in rows.items()}
        axes = np.broadcast_to(np.eye(size) / 3, (len(chosen), size, size))
        found = Tops(
            *(
                p.reshape(count, starts, *p.shape[1:])
                for p in climb(self.heights(repeated), chosen, axes, probe=0.1, gain=1e-3)
            )
        )
        return found.only((np.arange(count)[:, None], np.argsort(-found.height, axis=1)))


def are_distinct(tops: Tops) -> Array:
    """For each row's tops, whether no higher one lies within about a standard deviation."""
    gaps = tops.place[:, :, None] - tops.place[:, None]
    with np.errstate(all="ignore"):
        inverse = np.linalg.pinv(np.where(np.isfinite(tops.axes), tops.axes, 0))
        distances = np.linalg.norm(inverse[:, None] @ gaps[..., None], axis=(-1, -2))
    return ~np.tril(distances < 1, -1).any(axis=2) & np.isfinite(tops.height)
