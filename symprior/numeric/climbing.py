"""Newton's method for the top of a function, from many starts at once and with no derivatives."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from symprior.core.clock import tick
from symprior.numeric.floats import Array

Heights = Callable[
    [Array, Array], Array
]  # of which climbers (c), and of their points (c, points, coordinates)

_STRIDES = np.array([1.0, 3.0, 12.0, 0.3, 0.05, 0.003])  # of Newton's step
_MOST_STEPS = 80
_FLATTEST, _STEEPEST = 1 / 25, 1e6  # the curvatures that one step's differences are believed for
_PATIENCE = 60  # steps at its present pace, within which a climber must be able to matter


class Tops(NamedTuple):
    """For each climber. A unit step along a column of `axes` loses about 1/2 in height."""

    place: Array
    axes: Array
    height: Array
    is_settled: Array

    def only(self, which: Array) -> Tops:
        return Tops(*(part[which] for part in self))


@functools.cache
def _stencil(size: int) -> tuple[Array, list[tuple[int, int]]]:
    pairs, unit = list(itertools.combinations(range(size), 2)), np.eye(size)
    forward = np.array([*unit, *(unit[a] + unit[b] for a, b in pairs)])
    return np.concatenate([forward, -forward]), pairs


def _slope_and_bend(around: Array, here: Array, size: int) -> tuple[Array, Array]:
    ahead, behind = np.split(around, 2, axis=1)
    drops = 2 * here[:, None] - ahead - behind
    bend = drops[:, :size, None] * np.eye(size)
    for k, (a, b) in enumerate(_stencil(size)[1], size):
        bend[:, a, b] = bend[:, b, a] = (drops[:, k] - drops[:, a] - drops[:, b]) / 2
    return (ahead - behind)[:, :size] / 2, bend


def climb(
    heights: Heights, start: Array, axes: Array, *, probe: float = 0.5, gain: float = 0.02, floor: Array = -np.inf
) -> Tops:  # fmt: skip
    """Differences are `probe` axes apart. A climber stops once it gains under `gain`, or cannot reach its `floor`."""
    count, size = start.shape
    place, axes, everyone = start.copy(), axes.copy(), np.arange(count)
    height, is_settled = heights(everyone, place[:, None])[:, 0], np.zeros(count, bool)
    active, floor = everyone[np.isfinite(height)], np.broadcast_to(floor, count)
    for _ in range(_MOST_STEPS):
        if not len(active):
            break
        tick()
        here, frame, level = place[active], axes[active], height[active]
        around = heights(active, here[:, None] + probe * _stencil(size)[0] @ frame.mT)
        with np.errstate(all="ignore"):
            slope, bend = _slope_and_bend(around, level, size)
            is_blind = ~(np.abs(bend) < _STEEPEST * probe**2).all(axis=(1, 2))
            slope[is_blind], bend[is_blind] = 0, np.eye(size) * 100 * probe**2
            bends, turn = np.linalg.eigh(bend / probe**2)
            frame = frame @ turn / np.sqrt(np.maximum(np.abs(bends), _FLATTEST))[:, None]
            pull = (slope[:, None] @ turn)[:, 0] / probe / np.sqrt(np.maximum(np.abs(bends), _FLATTEST))
            promised = (pull**2).sum(axis=1) / 2
        axes[active], is_scaled = frame, ((bends > 0.3) & (bends < 3)).all(axis=1)
        moves = promised > gain
        tried = here[moves, None] + _STRIDES[:, None] * (pull[moves, None] @ frame[moves].mT)
        found = heights(active[moves], tried)
        best, rise = found.argmax(axis=1), np.zeros(len(active))
        rise[moves] = np.maximum(found.max(axis=1) - level[moves], 0)
        rises = rise[moves] > 0
        place[active[rise > 0]] = tried[rises, best[rises]]
        height[active[rise > 0]] = found[rises, best[rises]]
        is_settled[active] = is_scaled & (rise <= gain)
        is_hopeless = ~is_blind & (
            height[active] + _PATIENCE * (1 + np.maximum(rise, promised)) < floor[active] + _PATIENCE
        )
        is_lost = ~(np.abs(frame) < 1e150).all(axis=(1, 2)) | (
            np.abs(frame) <= 1e-15 * np.abs(here[..., None])
        ).all(axis=(1, 2))
        active = active[~(is_settled[active] | is_hopeless | is_lost)]
    return Tops(place, axes, height, is_settled)
