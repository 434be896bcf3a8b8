"""The logarithm of a product over observations, at many values of the parameters at once.

Sorted observations are grouped in bins. Where a factor's logarithm is a polynomial across a bin, to
rounding error, and no kink or bump lies inside, its values at a few nodes give the bin's sum. Any other
bin is opened, down to the observations themselves. So a kink costs one path through the bins, and not
a pass over the data.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import sympy as sp
from numpy.polynomial import chebyshev

from symprior.core.caches import cached
from symprior.core.data_product import DataProduct, Table
from symprior.core.domains import Span
from symprior.core.functions import KINKS, STAIRS
from symprior.numeric.floats import Array, Floats, is_vectorised
from symprior.numeric.nodes import cut_points, kinks_of, peak

_LEAF, _FAN_OUT = 16, 4  # observations in the smallest bin, and bins in the next larger
_FEWEST_BINS = 32  # so that a narrow feature does not pass between the nodes
_NODES = chebyshev.chebpts2(_LEAF + 1)
_TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(_NODES, _LEAF))
_ROUNDING = 2e-14
_MOST_FAVOURITES = 64
_MOST_BENDING = 1_000
_VALUES_AT_ONCE = 100_000


class _Level(NamedTuple):
    """For each bin, places at which to take a function, and weights that give its sum over the bin."""

    places: Array  # (columns, bins, nodes)
    weights: Array  # (bins, nodes)


@cached
def _levels(table: Table, in_bins: bool) -> list[_Level]:
    """From the largest bins to the observations themselves."""
    rows, counts = table.tally
    sizes = [_LEAF]
    while in_bins and sizes[0] * _FAN_OUT * _FEWEST_BINS <= len(rows):
        sizes.insert(0, sizes[0] * _FAN_OUT)
    if len(sizes) == 1:
        return [_Level(rows.T[:, None, :], counts[None, :])]
    spare = -len(rows) % sizes[0]
    values, counts = np.pad(rows[:, 0], (0, spare), "edge"), np.pad(counts, (0, spare))
    levels = [_interpolating(values.reshape(-1, size), counts.reshape(-1, size)) for size in sizes[:-1]]
    return [*levels, _Level(values.reshape(1, -1, _LEAF), counts.reshape(-1, _LEAF))]


@cached
def _signposts(term: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    """Formulas that change sign at each kink, and at the top of each bump, however narrow it is."""
    kinks = [g for g in kinks_of(term) if g.has(x)]
    insides = [call.args[-1] for call in term.atoms(sp.Function) if not isinstance(call, sp.Piecewise)]
    insides += [power.base for power in term.atoms(sp.Pow) if power.base.is_Add]
    slopes = [g.diff(x) for g in (*kinks, *insides) if not g.has(*KINKS)]
    return [
        g
        for g in dict.fromkeys((*kinks, *slopes))
        if g.has(x) and is_vectorised(g) and not g.has(sp.Derivative)
    ]


def _interpolating(bins: Array, counts: Array) -> _Level:
    low, width = bins[:, :1], bins[:, -1:] - bins[:, :1]
    scaled = 2 * (bins - low) / np.where(width > 0, width, 1) - 1
    moments = np.einsum("bn,bnk->bk", counts, chebyshev.chebvander(scaled, _LEAF))
    return _Level((low + width * (_NODES + 1) / 2)[None], moments @ _TO_COEFFICIENTS)


def log_product(product: DataProduct, values: Mapping[sp.Basic, Array], count: int) -> Array:
    """Each of `values` holds `count` numbers. The factors are densities, so their signs are not kept."""
    levels = _levels(product.table, len(product.variables) == 1 and not product.has(*STAIRS))
    batch = max(1, _VALUES_AT_ONCE // levels[0].weights.size)
    return np.concatenate(
        [
            _summed(
                product,
                {s: v[start : start + batch] for s, v in values.items()},
                min(batch, count - start),
                levels,
            )
            for start in range(0, count, batch)
        ]
    )


def _summed(
    product: DataProduct, values: Mapping[sp.Basic, Array], count: int, levels: list[_Level]
) -> Array:
    if len(levels) == 1:  # broadcasting works out what holds only the data, or only the point, once
        at = {s: v[:, None] for s, v in values.items()} | dict(
            zip(product.variables, levels[0].places, strict=True)
        )
        logs = np.broadcast_to(Floats(at).logged(product.term)[1], (count, levels[0].weights.size))
        with np.errstate(all="ignore"):
            return logs @ levels[0].weights[0].astype(float)
    total = np.zeros(count)
    point, bin_ = (index.ravel() for index in np.indices((count, len(levels[0].weights))))
    for level in levels:
        at = {s: v[point, None] for s, v in values.items()}
        at |= dict(zip(product.variables, level.places[:, bin_], strict=True))
        weights = level.weights[bin_]
        floats = Floats(at)
        logs = np.broadcast_to(floats.logged(product.term)[1], weights.shape)
        with np.errstate(all="ignore"):
            sums = np.where(weights == 0, 0, logs * weights).sum(axis=1)
            if level is levels[-1]:
                return total + np.bincount(point, sums, count)
            unresolved = np.abs(logs @ _TO_COEFFICIENTS[-3:].T).sum(axis=1)
            is_done = unresolved <= _ROUNDING * (10 + np.abs(logs).max(axis=1))
            is_done &= np.isfinite(sums)
            for signpost in _signposts(product.term, product.variables[0]):
                is_done &= np.ptp(np.broadcast_to(floats.logged(signpost)[0], weights.shape), axis=1) == 0
        total += np.bincount(point[is_done], sums[is_done], count)
        # The first node of a bin is an observation, so a factor that is 0 or undefined there settles the product.
        settled = ~np.isfinite(logs[:, 0])
        total[point[settled]] = logs[settled, 0]
        left = ~is_done & np.isfinite(total[point])
        point = np.repeat(point[left], _FAN_OUT)
        bin_ = (bin_[left, None] * _FAN_OUT + np.arange(_FAN_OUT)).ravel()
    return total


def kinks(product: DataProduct, x: sp.Symbol, span: Span, columns: Mapping[sp.Basic, Array]) -> Array:
    """Where the factors bend; nothing for a long sample, which has too many bends to cut at."""
    rows = product.table.tally[0]
    if len(rows) > _MOST_BENDING or not list(kinks_of(product.term)):
        return np.zeros(0)
    at = {s: np.broadcast_to(value, (len(rows), 1)) for s, value in columns.items()}
    at |= {v: column[:, None] for v, column in zip(product.variables, rows.T, strict=True)}
    return np.unique(cut_points(product.term, x, span, [], at))


def favourites(
    product: DataProduct, x: sp.Symbol, low: Array, high: Array, columns: Mapping[sp.Basic, Array]
) -> Array:
    """The x that each of some observations favours alone. Far apart, each makes a peak of its own."""
    rows = product.table.tally[0]
    rows = rows[np.unique(np.linspace(0, len(rows) - 1, _MOST_FAVOURITES).astype(int))]
    at = {**columns, **{v: column[:, None] for v, column in zip(product.variables, rows.T, strict=True)}}
    low, high = (np.broadcast_to(end, (len(rows), 1)) for end in (low, high))
    return peak(low, high, lambda grid: Floats({**at, x: grid}).logged(product.term)[1]).ravel()
