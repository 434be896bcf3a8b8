"""Quadrature nodes for one variable, for many values of the others at once.

The rule is double-exponential, on pieces cut at the integrand's kinks and at its peak.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import sympy as sp
from sympy.core.relational import Relational

from symprior.core.contents import has, nodes_in, symbols_in
from symprior.core.data_product import NUMERICAL
from symprior.core.domains import Span
from symprior.core.integrals import Ranges
from symprior.numeric.floats import Array, Floats

Profile = Callable[[Array], Array]  # the log of the integrand on a (rows, points) grid
_SCAN = np.linspace(-1, 1, 49)
_ZOOM = np.linspace(0, 1, 17)
_DISTANCES = np.exp(np.linspace(-24, 24, 25))
_FARTHEST_TERM = 1e11  # beyond it, differences of log-gammas are noise
_MOST_SMOOTH_CUTS = 6
_MOST_STAIRS = 1_000  # on each side of the peak
_NEGLIGIBLE_STAIR = 30  # in logarithms
_MOST_PEAKS = 24
_FULL_REACH = 5.5
_MOST_ZOOMS = 14
_FAR_BELOW = 200  # in logarithms


class Nodes(NamedTuple):
    """Arrays of shape (rows, nodes)."""

    points: Array
    weights: Array
    coarse: Array  # multiplies the weights to give the rule with half as many nodes
    edge: Array  # nodes whose contribution must be negligible for the rule to hold


def concatenated(parts: list[Nodes]) -> Nodes:
    full = [
        part if all(np.shape(a) == np.shape(part.points) for a in part) else np.broadcast_arrays(*part)
        for part in parts
    ]
    if len(full) == 1:
        return Nodes(*full[0])
    return Nodes(*(np.concatenate(arrays, axis=1) for arrays in zip(*full, strict=True)))


def terms_kept(level: int) -> int:
    return 8 * 3**level


def lattice_nodes(low: Array, high: Array, step: Array, level: int) -> Nodes:
    """The terms of a sum; those beyond `terms_kept` are replaced by an integral."""
    if np.isinf(low).any():
        return lattice_nodes_around(np.where(np.isinf(high), 0.0, high), low, high, step, level)
    counts = np.round((high - low) / step) + 1
    most = terms_kept(level)
    index = np.arange(int(np.clip(np.nanmax(counts), 1, most)))
    head = Nodes(low + step * index, (index < counts) * 1.0, 1.0, False)
    if (counts <= most).all():
        return head
    start = low + step * (most - 0.5)
    tail = _piece(start, np.maximum(start, high + step / 2), np.abs(start), min(level, 3))
    far = np.abs(tail.points) > _FARTHEST_TERM
    tail = tail._replace(weights=np.where(far, 0, tail.weights / step), edge=np.roll(far, -1, axis=1))
    # The integral stands in for the terms only where they change slowly, so the last one counts as error.
    head = head._replace(coarse=np.where(index == most - 1, 1 + 1 / most, 1.0))
    return concatenated([head, tail])


def lattice_nodes_around(top: Array, low: Array, high: Array, step: Array, level: int) -> Nodes:
    """The same, with the terms that are kept lying on both sides of `top`."""
    origin = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high, 0.0))
    start = np.clip(origin + step * np.round((top - origin) / step), low, high - step)
    down = lattice_nodes(-start, -low, step, level)
    return concatenated([down._replace(points=-down.points), lattice_nodes(start + step, high, step, level)])


def stretches(low: Array, high: Array, step: Array, cuts: list[Array]) -> list[tuple[Array, Array]]:
    """The first and the last point of each part of a lattice. The point nearest to a cut is a part of its own."""
    if not cuts:
        return [(low, high)]
    origin = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high, 0.0))
    nearest = [
        origin + step * np.round(np.nan_to_num((cut - origin) / step, posinf=0, neginf=0)) for cut in cuts
    ]
    starts = np.sort(
        np.concatenate([low, *nearest, *(own + step for own in nearest), high + step], axis=1), axis=1
    )
    starts = np.clip(starts, low, high + step)
    parts = [(starts[:, k : k + 1], starts[:, k + 1 : k + 2] - step) for k in range(starts.shape[1] - 1)]
    return [(first, last) for first, last in parts if (first <= last).any()]


def interval_nodes(
    low: Array, high: Array, cuts: list[Array], profile: Profile | None, level: int, hints: Array = ()
) -> Nodes:
    high = np.maximum(low, high)
    top, *others = _peaks(low, high, profile, hints) if profile else [_spread(low, high, np.zeros(1))]
    cuts = cuts + others
    inner = [np.clip(np.where(np.isfinite(cut), cut, top), low, high) for cut in cuts]
    ends = np.sort(np.concatenate([low, top, *inner, high], axis=1), axis=1)
    parts: list[Nodes] = []
    for k in range(ends.shape[1] - 1):
        left, right = ends[:, k : k + 1], ends[:, k + 1 : k + 2]
        if (left < right).any() or not parts:
            parts.append(_piece(left, right, _tail_width(left, right, profile), level))
    return concatenated(parts)


def kinks_of(expr: sp.Expr) -> Iterator[sp.Expr]:
    """Formulas at whose zeros `expr` may bend or jump."""
    may_bend = has(expr, sp.Abs, sp.sign, sp.atan, Relational, sp.Max, sp.Min)
    for node in sp.preorder_traversal(expr) if may_bend else ():
        if isinstance(node, sp.Abs | sp.sign):
            yield node.args[0]
        elif isinstance(node, sp.atan):
            yield node.args[0].as_numer_denom()[1]
        elif node.is_Relational:
            yield node.lhs - node.rhs
        elif isinstance(node, sp.Max | sp.Min):
            yield from (a - b for a in node.args for b in node.args if a.compare(b) < 0)


def cut_points(
    expr: sp.Expr, x: sp.Symbol, span: Span, inner: Ranges, rows: Mapping[sp.Basic, Array]
) -> list[Array]:
    """Where `expr` may have a kink, a pole or a separate bump, as x runs over `span`."""
    usable = {x, *rows}
    kinks = dict.fromkeys(g for kink in kinks_of(expr) for g in _branches(kink))  # ordered sets
    smooth: dict[sp.Expr, None] = {}
    for node in sp.preorder_traversal(expr):
        if node.is_Pow and node.base.is_Add:
            smooth[node.base] = None
            if (
                not node.exp.is_Integer
                and node.exp.is_Number
                and node.base.has(x**2)
                and node.base.is_polynomial(x)
            ):
                smooth[node.base.diff(x)] = None  # √(x² + y²) bends sharply where x is 0
    for y, domain in reversed(
        inner
    ):  # where a kink meets an end of an inner range, the inner integral has one
        ends = [end for end in (domain.low, domain.high) if not end.is_infinite]
        kinks.update({g.xreplace({y: end}): None for g in kinks if g.has(y) for end in ends})
        turning = (q for g in list(kinks) if (q := _quadratic(g, y)))  # and where a kink turns back
        kinks.update({b**2 - 4 * a * c: None for a, b, c in turning})
    smooth = {g: None for g in smooth if x in symbols_in(g) and _is_linear(g, x)}
    if not (kinks or smooth):
        return []
    at_rows = Floats(rows)
    low, high = np.broadcast_arrays(at_rows(span.low), at_rows(span.high), rows[sp.S.Zero])[:2]
    found = []
    for g in kinks | (smooth if len(smooth) <= _MOST_SMOOTH_CUTS else {}):
        if x not in symbols_in(g) or not symbols_in(g) <= usable or g.has(*NUMERICAL, sp.zoo, sp.nan):
            continue
        along = lambda grid, g=g: Floats({**rows, x: grid})(g)  # noqa: E731
        if _is_linear(g, x):
            zero = np.zeros_like(low)
            with np.errstate(all="ignore"):
                found.append(along(zero) / (along(zero) - along(zero + 1)))
        else:
            found += _crossings(low, high, along, _turns(g, x, low, high, rows))
    return found


def _branches(gap: sp.Expr) -> list[sp.Expr]:
    """|x - 2| - ε has the zeros of x - 2 - ε and of 2 - x - ε, which no grid would part."""
    sizes = sorted(nodes_in(gap, sp.Abs), key=str)
    if not 0 < len(sizes) <= 2:
        return [gap]
    return [g for way in (1, -1) for g in _branches(gap.xreplace({sizes[0]: way * sizes[0].args[0]}))]


def _quadratic(g: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    """Its three coefficients, if it is one."""
    is_one = x in symbols_in(g) and not _is_linear(g, x) and g.is_polynomial(x) and sp.degree(g, x) == 2
    return [g.diff(x, 2) / 2, *(own.xreplace({x: sp.S.Zero}) for own in (g.diff(x), g))] if is_one else []


def _turns(g: sp.Expr, x: sp.Symbol, low: Array, high: Array, rows: Mapping[sp.Basic, Array]) -> list[Array]:
    """Where a rational function turns. Two zeros that lie close together have such a point between them."""
    if not g.is_rational_function(x):
        return []
    return _crossings(low, high, lambda grid: Floats({**rows, x: grid})(g.diff(x)))


def stairs(
    expr: sp.Expr, x: sp.Symbol, low: Array, high: Array, profile: Profile, row: Mapping[sp.Basic, Array]
) -> list[Array]:
    """For a single integral, the evenly spaced kinks of ⌊a + bx⌋ or |sin x| that lie where the integrand matters."""
    found = []
    waves = (
        call.args[0] for call in nodes_in(expr, sp.Abs, sp.sign) if isinstance(call.args[0], sp.sin | sp.cos)
    )
    counters = [call.args[0] for call in nodes_in(expr, sp.floor, sp.ceiling)] + [
        2 * w.args[0] / sp.pi for w in waves
    ]
    for g in counters:
        if x in symbols_in(g) and symbols_in(g) <= {x, *row} and _is_linear(g, x):
            top = peak(low, high, profile)
            here, further = (Floats({**row, x: top + shift})(g) for shift in (0, 1))
            cuts = top + (np.round(here) + np.arange(-_MOST_STAIRS, _MOST_STAIRS) - here) / (further - here)
            found += that_matter(cuts, low, high, profile, _NEGLIGIBLE_STAIR)
    return found


def that_matter(cuts: Array, low: Array, high: Array, profile: Profile, depth: float) -> list[Array]:
    """For a single integral, those of many cuts at which the log of the integrand is within `depth` of its best."""
    cuts = cuts[(low < cuts) & (cuts < high)][None]
    if not cuts.size:
        return []
    heights = np.nan_to_num(profile(cuts), nan=-np.inf)
    return list(cuts[heights > heights.max() - depth].reshape(-1, 1, 1))


def _is_linear(g: sp.Expr, x: sp.Symbol) -> bool:
    moving = [arg for arg in g.args if x in symbols_in(arg)]
    return g == x or ((g.is_Add or (g.is_Mul and len(moving) == 1)) and all(_is_linear(a, x) for a in moving))


def _spread(low: Array, high: Array, t: Array) -> Array:
    """Map t in [-1, 1] to the interval, reaching very near its ends and very far out."""
    with np.errstate(all="ignore"):
        far = np.exp(np.sinh(4 * t))
        finite = low + (high - low) / (1 + 1 / far)
        one_end = np.where(np.isinf(high), low + far, high - 1 / far)
        both = np.isinf(low) & np.isinf(high)
        return np.where(both, far - 1 / far, np.where(np.isinf(low) | np.isinf(high), one_end, finite))


def peak(low: Array, high: Array, profile: Profile) -> Array:
    """Where the mass lies: the top of the integrand, weighted so that a pole at an end does not count."""
    heights, grid = _weighted(low, high, profile), _spread(low, high, _SCAN)
    return _sharpened(grid, heights(grid), heights, _FAR_BELOW)[0]


def _peaks(low: Array, high: Array, profile: Profile, hints: Array) -> list[Array]:
    """For a single integral, every peak that the scan or the hints show, the highest first."""
    if len(low) > 1:
        return [peak(low, high, profile)]
    heights = _weighted(low, high, profile)
    hints = np.unique(np.clip(hints, low[0], high[0]))
    between = (hints[1:] + hints[:-1]) / 2  # so that the valley between two peaks shows
    grid = np.unique(np.concatenate([_spread(low, high, _SCAN)[0], hints, between]))[None]
    if grid.size < 3:
        return [low]
    (height,) = heights(grid)
    with np.errstate(invalid="ignore"):
        rises = np.diff(height) > 1e-9 * (1 + np.abs(height[1:]))
    tops = {
        int(np.clip(np.argmax(height), 1, len(height) - 2)),
        *(np.flatnonzero(rises[:-1] & ~rises[1:]) + 1),
    }
    around = np.array(sorted(tops, key=lambda k: -height[k])[:_MOST_PEAKS])[:, None] + np.arange(-1, 2)
    places, tallest = _sharpened(grid[0, around], height[around], heights, np.inf)
    order = np.argsort(-tallest[:, 0])
    return [places[k][None] for k in order if k == order[0] or tallest[k, 0] > tallest.max() - _FAR_BELOW]


def _if_finite(heights: Array) -> Array:
    return np.where(np.isfinite(heights), heights, -np.inf)


def _weighted(low: Array, high: Array, profile: Profile) -> Profile:
    def heights(grid: Array) -> Array:
        with np.errstate(all="ignore"):
            weight = sum(np.log(np.where(np.isinf(end), 1, np.abs(grid - end))) for end in (low, high))
            return _if_finite(profile(grid) + weight)

    return heights


def _sharpened(grid: Array, height: Array, heights: Profile, depth: float) -> tuple[Array, Array]:
    """Zoom in on each row's top, and give its place and height. Rows `depth` below the highest are left blunt."""
    rows = np.arange(len(grid))[:, None]
    for _ in range(_MOST_ZOOMS):
        best = np.clip(np.argmax(height, axis=1), 1, grid.shape[1] - 2)[:, None]
        top, tallest = grid[rows, best], height[rows, best]
        with np.errstate(all="ignore"):
            drop = tallest - np.minimum(height[rows, best - 1], height[rows, best + 1])
            if not ((drop > 1) & (tallest > height.max() - depth)).any():
                break
        left, right = grid[rows, best - 1], grid[rows, best + 1]
        grid = left + (right - left) * _ZOOM
        height = heights(grid)
    return top, tallest


def _crossings(
    low: Array, high: Array, along: Callable[[Array], Array], marks: Sequence[Array] = ()
) -> list[Array]:
    grid = np.sort(np.concatenate([_spread(low, high, np.linspace(-1, 1, 401)), *marks], axis=1), axis=1)
    changes = np.diff(np.broadcast_to(along(grid) > 0, grid.shape), axis=1)
    rows, found = np.arange(len(low))[:, None], []
    for count in range(1, min(int(changes.sum(axis=1).max()), 8) + 1):
        at = np.argmax(np.cumsum(changes, axis=1) >= count, axis=1)[:, None]
        left, right = grid[rows, at], grid[rows, at + 1]
        for _ in range(13):
            fine = left + (right - left) * _ZOOM
            at = np.argmax(np.diff(along(fine) > 0, axis=1), axis=1)[:, None]
            left, right = fine[rows, at], fine[rows, at + 1]
        found.append(right)
    return found


def _tail_width(left: Array, right: Array, profile: Profile | None) -> Array:
    """How far from its finite end an endless piece has its mass."""
    if profile is None or not np.isinf(right - left).any():
        return np.ones_like(left)
    distance = _DISTANCES
    grid = np.where(np.isinf(left), right - distance, left + distance)
    height = _if_finite(profile(grid) + np.log(distance))
    return distance[np.argmax(height, axis=1)][:, None]


class _Rule(NamedTuple):
    """The double-exponential rule, on an endless piece of width 1 and on a finite one of length 1."""

    far: Array
    far_weights: Array
    near: Array  # from the nearer end
    near_weights: Array
    is_upper: Array
    coarse: Array
    edge: Array


@functools.cache
def _rule(level: int) -> _Rule:
    step, reach = 2.0**-level, 3.5 if level < 4 else _FULL_REACH
    index = np.arange(-round(reach / step), round(reach / step) + 1)
    t = index * step
    stretch, speed = np.pi / 2 * np.sinh(t), np.pi / 2 * np.cosh(t) * step
    far, near = np.exp(stretch), 1 / (1 + np.exp(2 * np.abs(stretch)))
    # What lies beyond the last node does not shrink with the step, so neither may its share of the error.
    coarse = np.where(index % 2, 0.0, 2.0) + (np.abs(t) >= _FULL_REACH) / step
    return _Rule(far, far * speed, near, speed / 2 / np.cosh(stretch) ** 2, t > 0, coarse, np.abs(t) >= reach)


def _piece(left: Array, right: Array, width: Array, level: int) -> Nodes:
    rule = _rule(level)
    with np.errstate(all="ignore"):
        length = right - left
        endless = np.isinf(length)
        distance = np.where(endless, width * rule.far, length * rule.near)
        from_right = np.where(endless, np.isinf(left), rule.is_upper)
        end = np.where(from_right, right, left)
        points = end + np.where(from_right, -distance, distance)
        weights = np.where(endless, width * rule.far_weights, length * rule.near_weights)
    weights[points == end] = 0
    edge = rule.edge | (distance < 4e-15 * np.abs(end))
    return Nodes(points, weights, rule.coarse[None].repeat(len(points), axis=0), edge)
