"""Integrals over two or three intervals, for an integrand with its mass about a few peaks, as a posterior has.

One variable at a time, the nodes are centred on the top of what is left, and spaced by its curvature there. So the
rule follows a ridge or a funnel. On the whole line the trapezoid rule converges exponentially. Its error is taken to
be the change from the last rule, which had wider steps, shorter tails and dropped more.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import sympy as sp

from symprior.core.data_product import NUMERICAL, DataProduct, Table
from symprior.core.domains import REAL_LINE
from symprior.core.errors import UndecidedError
from symprior.core.functions import KINKS, STAIRS
from symprior.core.integrals import Ranges
from symprior.numeric.accuracy import TRUSTED_ERROR, Estimate
from symprior.numeric.climbing import Tops, climb
from symprior.numeric.data_product import kinks
from symprior.numeric.floats import Array, Floats
from symprior.numeric.landscape import Landscape, Rows, are_distinct, from_the_line, to_the_line
from symprior.numeric.library import LIBRARY
from symprior.numeric.nodes import cut_points, kinks_of

MOST_VARIABLES = 3
PROBES = np.arange(-18.0, 19.0, 3.0)  # of t, to see how far the mass reaches
_MOST_NODES = 2_500_000
_MOST_PEAKS = 6
_SLACK = 15  # in logarithms: a low top may be a wide one
_FEW_DATA = 8
_MOST_GROWTH = 0.05  # of the absolute size, from rule to rule: tails that diverge may cancel in the value


class Rule(NamedTuple):
    step: float
    depth: float  # in logarithms: a line whose share is smaller is dropped
    reach: float  # of t
    order: int  # of Gauss's rule. It grows too, since a narrow panel between two cuts stays as it is


RULES = (
    Rule(0.75, 19, 15, 7),
    Rule(0.55, 23, 16, 8),
    Rule(0.4, 28, 16.5, 9),
    Rule(0.28, 35, 17, 10),
    Rule(0.19, 45, 17.5, 11),
    Rule(0.11, 60, 18, 12),
)


def stretched(t: Array) -> tuple[Array, Array]:
    """Standard deviations from the top, and the logarithm of their rate. Even near it, and a billion at the ends."""
    inner = 2 * np.sinh(t / 6)
    return 3 * np.sinh(inner), np.log(np.cosh(inner) * np.cosh(t / 6))


def unstretched(z: Array) -> Array:
    return 6 * np.arcsinh(np.arcsinh(z / 3) / 2)


def suits(integrand: sp.Expr, ranges: Ranges) -> bool:
    are_intervals = all(len(domain.spans) == 1 and not domain.discrete for _, domain in ranges)
    return are_intervals and 0 < len(ranges) <= MOST_VARIABLES and not integrand.has(*STAIRS)


def _is_a_weight(factor: sp.Expr) -> bool:
    """As against a statistic or an indicator, which may vanish where the mass is."""
    base, power = factor.as_base_exp()
    if isinstance(base, sp.Piecewise):
        return all(piece != 0 for piece, _ in base.args)
    is_low = power.is_Integer and 0 < power <= 4
    return bool(
        isinstance(base, NUMERICAL)
        or not is_low
        or base.is_positive
        or (base.is_Add and base.has(sp.exp) and not base.has(sp.Integral, sp.log))
    )


def _with_its_event_apart(integrand: sp.Expr) -> sp.Expr:
    """SymPy moves an integrand inside its indicator."""
    if not isinstance(integrand, sp.Piecewise) or len(pieces := {p for p, _ in integrand.args} - {0}) != 1:
        return integrand
    return pieces.pop() * sp.Piecewise(*((int(piece != 0), holds) for piece, holds in integrand.args))


class _TooManyNodes(UndecidedError):
    pass


@dataclass(frozen=True)
class Lines:
    """Values for the outer variables. For each, the tops of the integrand over those that are left."""

    integrand: sp.Expr
    land: Landscape
    rows: Rows
    origin: Array  # the integral that each belongs to
    weight: Array  # in logarithms
    tops: Tops  # (lines, peaks, ...)
    marks: tuple[float, ...] = ()  # further cuts for the next variable

    @staticmethod
    def of(integrand: sp.Expr, ranges: Ranges, rows: Rows, evaluator: Callable[[Rows], Floats]) -> Lines:
        integrand = _with_its_event_apart(integrand)
        guide = sp.Mul(*filter(_is_a_weight, sp.Mul.make_args(integrand)))
        land, count = Landscape(guide, ranges, evaluator, has_jacobian=True), len(next(iter(rows.values())))
        tops = land.tops(rows, *((600, 20) if count == 1 else (150, 6)))
        lines = Lines(integrand, land, rows, np.arange(count), np.zeros(count), tops)
        with np.errstate(invalid="ignore"):
            matters = are_distinct(tops) & (
                lines.masses > lines.masses.max(axis=1, keepdims=True) - RULES[1].depth
            )
        order = np.argsort(~matters, axis=1, kind="stable")[:, : np.clip(matters.sum(axis=1).max(), 1, None)]
        tops = tops._replace(height=np.where(matters, tops.height, -np.inf))
        return replace(lines, tops=tops.only((np.arange(count)[:, None], order)))

    @property
    def masses(self) -> Array:
        """Laplace's estimate for each top, in logarithms."""
        with np.errstate(all="ignore"):
            found = self.weight[:, None] + self.tops.height + np.linalg.slogdet(self.tops.axes)[1]
        return np.where(np.isfinite(found), found, -np.inf)

    def only(self, which: Array) -> Lines:
        rows = {s: values[which] for s, values in self.rows.items()}
        own = self.origin[which], self.weight[which], self.tops.only(which)
        return Lines(self.integrand, self.land, rows, *own)

    @property
    def centres(self) -> tuple[Array, Array]:
        """Of the next variable's free coordinate, for each top; and its standard deviation."""
        return self.tops.place[..., 0], np.linalg.norm(self.tops.axes[..., 0, :], axis=-1)

    def at(self, which: Array, u: Array, weight: Array, floor: Array) -> Lines:
        """The lines that go on from these, with the next variable at u."""
        (x, domain), *rest = self.land.ranges
        old, land = self.only(which), replace(self.land, ranges=rest)
        value, stretch = from_the_line(u, domain.spans[0], Floats(old.rows))
        rows, weight = (
            {**old.rows, x: value},
            np.where(np.isnan(value), -np.inf, old.weight + weight + stretch),
        )
        count, peaks = old.tops.height.shape
        if not rest:
            return Lines(self.integrand, land, rows, old.origin, weight, old.tops)
        with np.errstate(all="ignore"):
            lower = np.asarray(np.linalg.qr(np.nan_to_num(self.tops.axes).mT, mode="r")).mT[which]
            shift = lower[..., 1:, 0] * ((u[:, None] - old.tops.place[..., 0]) / lower[..., 0, 0])[..., None]
        heights = land.heights({s: np.repeat(own, peaks) for s, own in rows.items()})
        starts = np.stack([old.tops.place[..., 1:] + shift, old.tops.place[..., 1:]], axis=2).reshape(
            -1, 2, len(rest)
        )
        starts[~np.isfinite(old.tops.height + weight[:, None]).ravel()] = np.nan
        everyone = np.arange(count * peaks)
        start = starts[everyone, heights(everyone, starts).argmax(axis=1)]
        with np.errstate(invalid="ignore"):
            low = np.repeat(floor - weight - _SLACK, peaks)
        found = climb(heights, start, lower[..., 1:, 1:].reshape(-1, len(rest), len(rest)), floor=low)
        tops = Tops(*(part.reshape(count, peaks, *part.shape[1:]) for part in found))
        return Lines(self.integrand, land, rows, old.origin, weight, tops)

    def shares(self) -> Array:
        """The logarithm of each line's mass, roughly."""
        if self.land.ranges:
            return self.masses.max(axis=1)
        return (
            self.land.heights(self.rows)(np.arange(len(self.weight)), np.zeros((len(self.weight), 1, 0)))[
                :, 0
            ]
            + self.weight
        )

    def cuts(self) -> Array:
        """Where the integrand bends or jumps, in the next variable's free coordinate."""
        (x, domain), *inner = self.land.ranges
        span, columns = domain.spans[0], {s: values[:, None] for s, values in self.rows.items()}
        found = cut_points(sp.Tuple(*self.integrand.atoms(*KINKS)), x, span, inner, columns)
        for product in self.integrand.atoms(DataProduct) if len(self.weight) == 1 else ():
            found.append(kinks(product, x, span, columns)[None])
        places = np.concatenate([np.tile(self.marks, (len(self.weight), 1)), *found], axis=1)
        return to_the_line(places, span, Floats(columns))

    def _leading(self, floor: Array) -> Array:
        """The tops that need nodes of their own in the next variable."""
        (centre, spread), masses = self.centres, self.masses
        with np.errstate(all="ignore"):
            matters = masses > floor[:, None]
            ratio = spread[:, :, None] / spread[:, None]
            is_near = (np.abs(centre[:, :, None] - centre[:, None]) < 2 * spread[:, None]) & (ratio > 0.6)
        return matters & ~np.tril(is_near & matters[:, None], -1).any(axis=2)

    def _spread_out(self, rule: Rule, floor: Array) -> Lines:
        """With nodes for the next variable. `floor` has, for each integral, the mass that is too small to matter."""
        leads, (centres, spreads) = self._leading(floor[self.origin]), self.centres
        line, peak = np.nonzero(leads)
        centre, spread = centres[line, peak], spreads[line, peak]

        def going_on(k: Array, t: Array, weights: Array) -> Lines:
            z, rate = stretched(t)
            u, weight = centre[k] + spread[k] * z, np.log(spread[k] * weights) + rate
            if (
                leads.sum(axis=1).max(initial=0) > 1
            ):  # each top takes the part of the integrand that lies near it
                with np.errstate(all="ignore"):
                    far = ((u[:, None] - centres[line[k]]) / spreads[line[k]]) ** 2
                    claims = np.where(
                        leads[line[k]], -8 * np.log1p(far / 16) - np.log(spreads[line[k]]), -np.inf
                    )
                weight += LIBRARY.log_softmax(claims, axis=1)[np.arange(len(k)), peak[k]]
            if self.land.ranges[0][1].low.is_finite:  # beyond this, differences of log-gammas are noise
                weight[u > centre[k] + 2 * rule.reach] = -np.inf
            return self.at(line[k], u, weight, floor[self.origin[line[k]]])

        k, t = np.repeat(np.arange(len(line)), len(PROBES)), np.tile(PROBES, len(line))
        seen = going_on(k, t, 1.0).shares().reshape(-1, len(PROBES)) > floor[self.origin[line], None]
        seen[:, len(PROBES) // 2] = True
        low = np.maximum(PROBES[seen.argmax(axis=1)] - 3, -rule.reach)[:, None]
        high = np.minimum(PROBES[::-1][seen[:, ::-1].argmax(axis=1)] + 3, rule.reach)[:, None]
        cuts = unstretched((self.cuts()[line] - centre[:, None]) / spread[:, None])
        inner = [y for y, _ in self.land.ranges[1:]]
        is_curved = any(
            gap.diff(y).has(y) for gap in kinks_of(self.integrand) for y in inner if gap.is_polynomial(y)
        )
        t, weights = _nodes(low, high, cuts, rule, is_curved)
        k, column = np.nonzero(weights > 0)
        if len(k) * leads.shape[1] > _MOST_NODES:
            raise _TooManyNodes("The density is too rough to integrate numerically.")
        return going_on(k, t[k, column], weights[k, column])

    def nodes(self, rule: Rule) -> Lines:
        floor, lines = np.full(self.origin.max() + 1, -np.inf), self
        while lines.land.ranges and len(lines.origin):
            np.maximum.at(floor, lines.origin, lines.shares() - rule.depth)
            lines = lines._spread_out(rule, floor)
        return lines

    def _sums(self, rule: Rule) -> Estimate:
        lines, count = self.nodes(rule), self.origin.max() + 1
        if not len(lines.origin):
            return Estimate(*np.zeros((4, count)))
        sign, size = lines.land.evaluator(lines.rows).logged(self.integrand)
        with np.errstate(all="ignore"):
            sizes, scale = size + lines.weight, np.full(count, -np.inf)
            is_kept = np.isfinite(sizes + sign)
            origin, sizes = lines.origin[is_kept], sizes[is_kept]
            np.maximum.at(scale, origin, sizes)
            terms = np.broadcast_to(sign, is_kept.shape)[is_kept] * np.exp(sizes - scale[origin])
        value, total = (np.bincount(origin, part, count) for part in (terms, np.abs(terms)))
        return Estimate(value, total, np.nan_to_num(scale, neginf=0.0), np.zeros(count))

    def estimates(self) -> Iterator[Estimate]:
        """Ever finer, until the nodes would be too many."""
        if self.tops.height.shape[1] > _MOST_PEAKS:
            return
        try:
            rough = self._sums(RULES[0])
            for rule in RULES[1:]:
                fine = self._sums(rule)
                with np.errstate(all="ignore"):
                    change = np.abs(fine.value - rough.value * np.exp(rough.scale - fine.scale)) / fine.size
                    growth = np.abs(1 - rough.size * np.exp(rough.scale - fine.scale) / fine.size)
                yield fine._replace(error=np.fmin(np.where(growth < _MOST_GROWTH, change, growth), 1))
                rough = fine
        except _TooManyNodes:
            return


@functools.cache
def _panel(order: int, is_curved: bool) -> tuple[Array, Array]:
    """On [-1, 1]. Where a curved edge turns back the integrand is like a square root, which a sine straightens."""
    nodes, weights = np.polynomial.legendre.leggauss(order + order // 2 * is_curved)
    angles = np.pi / 2 * nodes
    return (np.sin(angles), np.pi / 2 * np.cos(angles) * weights) if is_curved else (nodes, weights)


def _nodes(low: Array, high: Array, cuts: Array, rule: Rule, is_curved: bool) -> tuple[Array, Array]:
    """The trapezoid rule, or with cuts Gauss's on panels that end at them."""
    cuts = cuts[:, ((low < cuts) & (cuts < high)).any(axis=0)]
    step = rule.step * (4.5 if cuts.size else 1)
    even = step * np.arange(-round(rule.reach / step) - 1, round(rule.reach / step) + 2)
    if not cuts.size:
        return np.broadcast_to(even, (len(low), len(even))), step * ((low < even) & (even < high))
    edges = np.sort(np.clip(np.concatenate([even + 0 * low, np.nan_to_num(cuts)], axis=1), low, high), axis=1)
    half = np.diff(edges, axis=1)[..., None] / 2
    nodes, shares = _panel(rule.order, is_curved)
    t, weights = edges[:, :-1, None] + half * (1 + nodes), half * shares
    return t.reshape(len(low), -1), weights.reshape(len(low), -1)


def kinks_first(integrand: sp.Expr, ranges: Ranges) -> Ranges:
    """An inner integral smooths nothing that only the outer variables enter, so they are the ones to cut."""
    if any(domain.free_symbols.intersection(dict(ranges)) for _, domain in ranges):
        return ranges
    bent = sp.Tuple(*kinks_of(integrand)).free_symbols
    has_funnels = _is_a_small_sample(integrand)
    return sorted(ranges, key=lambda pair: (has_funnels and pair[1] != REAL_LINE, pair[0] not in bent))


def _is_a_small_sample(integrand: sp.Expr) -> bool:
    return 0 < sum(table.tally[0].size for table in integrand.atoms(Table)) <= _FEW_DATA


def centred(
    integrand: sp.Expr, ranges: Ranges, rows: Rows, evaluator: Callable[[Rows], Floats]
) -> Estimate | None:
    """None unless it can be trusted."""
    lines, before = Lines.of(integrand, kinks_first(integrand, ranges), rows, evaluator), np.inf
    for found in replace(lines, marks=_funnels(lines.land)).estimates():
        if found.trusted:
            return found
        if before < 3 * found.error.max() > 1e4 * TRUSTED_ERROR:  # it is not settling down
            break
        before = found.error.max()
    return None


def _funnels(land: Landscape) -> tuple[float, ...]:
    """As a scale vanishes, a small sample may leave a funnel at each observation, and so a kink in the location."""
    (_, first), *others = land.ranges
    has_a_scale = any(domain.low.is_finite for _, domain in others)
    return (
        tuple(land.landmarks)
        if _is_a_small_sample(land.formula) and has_a_scale and first == REAL_LINE
        else ()
    )
