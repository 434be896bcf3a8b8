"""Numerical integrals and sums over several variables, each with an estimate of its error."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import mpmath
import numpy as np
import sympy as sp

from symprior.core.arrays import Element
from symprior.core.caches import cached
from symprior.core.clock import tick
from symprior.core.contents import has, nodes_in
from symprior.core.data_product import NUMERICAL, DataProduct
from symprior.core.domains import Span
from symprior.core.errors import UndecidedError
from symprior.core.integrals import Ranges, integrand_and_ranges, with_inner_ranges
from symprior.numeric.accuracy import TRUSTED_ERROR, Estimate
from symprior.numeric.centred import MOST_VARIABLES, centred, suits
from symprior.numeric.curves import Curve
from symprior.numeric.data_product import favourites, kinks, log_product
from symprior.numeric.floats import Array, Floats
from symprior.numeric.landscape import Rows
from symprior.numeric.nodes import (
    Nodes,
    concatenated,
    cut_points,
    interval_nodes,
    lattice_nodes,
    lattice_nodes_around,
    peak,
    stairs,
    stretches,
    terms_kept,
    that_matter,
)
from symprior.numeric.precise import Number, precise
from symprior.numeric.small_samples import with_entries, written_out
from symprior.numeric.waves import oscillating_tails

_MOST_NODES = 1_500_000
_MANY_NODES = 3_000
_AT_A_TIME = 20_000  # nodes
_MOST_LISTED = 200  # integrals that each get a search for peaks
_EVERY_TERM = 4  # a level that keeps so many terms
_HEAVIEST = 5  # nodes
_NEGLIGIBLE = 50  # in logarithms
_SLIGHT_BEND = 12  # likewise
_ROW = sp.S.Zero  # a key that every table of rows has, so that its length is known


class Inaccurate(UndecidedError):
    pass


class WithIntegrals(Floats):
    """Evaluates unevaluated integrals and sums too; NaN where their value cannot be trusted."""

    def rare(self, expr: sp.Expr) -> tuple[Array, Array]:
        if isinstance(expr, Curve):
            return 1.0, expr.logged(self(expr.args[0]))
        if not isinstance(expr, NUMERICAL):
            return super().rare(expr)
        symbols = [s for s in self.values if s in expr.free_symbols]
        arrays = np.broadcast_arrays(0.0, *(self.values[s] for s in symbols))
        rows = {s: array.ravel() for s, array in zip([_ROW, *symbols], arrays, strict=True)}
        if not arrays[0].size:
            return arrays[0], arrays[0]
        if isinstance(expr, DataProduct):
            return 1.0, log_product(expr, rows, arrays[0].size).reshape(arrays[0].shape)
        if all((values == values[0]).all() for values in rows.values()):
            found = _at_one_point(expr, tuple((s, float(rows[s][0])) for s in symbols))
            shape: tuple[int, ...] = ()
        else:
            found, shape = _at_rows(expr, rows), arrays[0].shape
        size = np.where(found.error < TRUSTED_ERROR, np.log(np.abs(found.value)) + found.scale, np.nan)
        return np.sign(found.value).reshape(shape), size.reshape(shape)


def _about_its_peaks(expr: sp.Expr, rows: Rows) -> Estimate | None:
    """A few values of a discrete variable are taken one by one."""
    integrand, ranges = with_inner_ranges(*integrand_and_ranges(expr))
    bound = set(dict(ranges))
    listed = [
        (x, domain) for x, domain in ranges if domain.is_finite and bound.isdisjoint(domain.free_symbols)
    ]
    rest = [pair for pair in ranges if pair not in listed]
    if len(rest) < 2 or not suits(integrand, rest) or has(integrand, Element, sp.Indexed):
        return None
    if not listed:
        return centred(integrand, rest, rows, WithIntegrals)
    grid = grid_of(sp.S.One, listed, rows, _EVERY_TERM, aim=False)
    if (
        len(grid.origin) > _MOST_LISTED
        or (each := centred(integrand, rest, grid.rows, WithIntegrals)) is None
    ):
        return None
    sizes, coarse = np.log(each.size) + each.scale, 1 + each.error
    nowhere = np.zeros(len(sizes), bool)
    return _totaller(grid.origin, coarse, len(rows[_ROW]))(each.value / each.size, sizes, nowhere, nowhere)


def _at_rows(expr: sp.Expr, rows: Rows) -> Estimate:
    found = _about_its_peaks(expr, rows) if len(rows[_ROW]) <= _MOST_LISTED else None
    return found or _refine(*integrand_and_ranges(expr), [sp.S.One], rows)[0]


def estimate_of(expr: sp.Expr, point: Mapping[sp.Basic, float]) -> Estimate:
    """Of an unevaluated integral or sum."""
    used = set(with_entries(expr.free_symbols, point))
    return _at_one_point(expr, tuple((s, float(value)) for s, value in point.items() if s in used))


@cached
def _at_one_point(expr: sp.Expr, point: tuple[tuple[sp.Basic, float], ...]) -> Estimate:
    """Remembered, since a normaliser inside an integrand is asked for at every pass over the nodes."""
    if found := _about_its_peaks(expr, one_row(dict(point))):
        return found
    integrand, ranges = integrand_and_ranges(expr)
    (found,) = estimate(integrand, ranges, dict(point))
    if (
        found.trusted
        or not found.size[0] > 0
        or len(ranges) > 1
        or not has(integrand, sp.sin, sp.cos)
        or has(integrand, *NUMERICAL)
    ):
        return found
    ((x, domain),), log_size = ranges, float(np.log(found.size[0]) + found.scale[0])
    if (tails := oscillating_tails(integrand, x, domain, dict(point), log_size)) is None:
        return found
    (middle,) = estimate(integrand, [(x, tails.between)], dict(point))
    unit = np.exp(middle.scale - log_size)
    error = middle.error * middle.size * unit + tails.error
    return Estimate(middle.value * unit + tails.value, np.ones(1), np.array([log_size]), error)


def estimate(
    weight: sp.Expr, ranges: Ranges, point: Mapping[sp.Basic, float], factors: Sequence[sp.Expr] = (sp.S.One,)
) -> list[Estimate]:
    """The integrals of `weight` times each factor, on shared nodes."""
    if any(isinstance(key, Element) for key in point):
        write = functools.partial(written_out, point=point)
        weight, factors, ranges = (
            write(weight),
            list(map(write, factors)),
            [(x, d.map(write)) for x, d in ranges],
        )
    if weight is sp.nan:
        return [Estimate(*np.full((4, 1), np.nan))] * len(factors)
    return _refine(weight, ranges, factors, one_row(point))


def roughly(
    weight: sp.Expr, ranges: Ranges, points: Sequence[Mapping[sp.Basic, float]], factors: Sequence[sp.Expr]
) -> list[Estimate] | None:
    """`estimate` at several points at once, by one rule that looks for no peak, and so may miss some mass."""
    is_discrete = all(domain.discrete for _, domain in ranges)
    if len(ranges) > 1 + is_discrete or any(
        has(part, Element, *NUMERICAL) for part in (weight, *factors, *points[0])
    ):
        return None
    rows = {s: np.array([float(point[s]) for point in points]) for s in points[0]}
    level = 4 - len(ranges) if is_discrete else 5
    try:
        return _sums(weight, ranges, factors, {_ROW: np.zeros(len(points)), **rows}, level, aim=False)
    except _TooManyNodes:
        return None


def one_row(point: Mapping[sp.Basic, float]) -> Rows:
    return {
        symbol: np.array([float(value)])
        for symbol, value in {_ROW: 0, **point}.items()
        if not isinstance(symbol, Element)
    }


def integral_value(expr: sp.Expr, point: Mapping[sp.Basic, float]) -> Number:
    if isinstance(expr, DataProduct):
        return mpmath.exp(float(WithIntegrals(point).logged(expr)[1]))
    if not (found := estimate_of(expr, point)).trusted:
        require_few_variables(integrand_and_ranges(expr)[1])
        raise Inaccurate("An integral could not be evaluated accurately at this point; it may diverge.")
    return found.number()


def require_few_variables(ranges: Ranges) -> None:
    if len(ranges) > MOST_VARIABLES:
        raise Inaccurate(
            f"No closed form was found, and numerical integration takes up to {MOST_VARIABLES} unknowns, not "
            f"{len(ranges)}. Export the density with .to_stan() or .to_pymc(), or with -o FILE.stan, and sample it."
        )


def loses_digits(expr: sp.Expr, point: Mapping[sp.Basic, float]) -> bool:
    """Whether doubles get the integrand wrong where it matters most, which no estimate of the error can see."""
    integrand, ranges = integrand_and_ranges(expr)
    if has(integrand, *NUMERICAL):
        return False
    try:
        grid = grid_of(integrand, ranges, one_row(point), 2, aim=len(ranges) <= 2)
    except _TooManyNodes:
        return False  # no loss is shown, so a disagreement stands
    sizes = np.broadcast_to(Floats(grid.rows).logged(integrand)[1], grid.weights.shape)
    for k in np.argsort(np.nan_to_num(sizes + grid.weights, nan=-np.inf))[-_HEAVIEST:]:
        exact = precise(integrand, {s: float(values[k]) for s, values in grid.rows.items() if s is not _ROW})
        if np.isfinite(sizes[k]) and abs(mpmath.log(abs(exact)) - sizes[k]) > TRUSTED_ERROR:
            return True
    return False


def _refine(weight: sp.Expr, ranges: Ranges, factors: Sequence[sp.Expr], rows: Rows) -> list[Estimate]:
    endless = sum(not domain.discrete or domain.high == sp.oo for _, domain in ranges)
    levels = {0: (4, 7, 10), 1: (4, 6, 9, 11), 2: (3, 4, 5, 6), 3: (2, 3)}.get(endless, (1, 2))
    best = [Estimate(*np.full((4, len(rows[_ROW])), np.nan))] * len(factors)
    for level in levels:
        try:
            best = _sums(weight, ranges, factors, rows, level, aim=endless <= 2)
        except _TooManyNodes:
            break
        has_no_value = endless > 1 and level > 3 and all(np.isinf(found.error).all() for found in best)
        is_out_of_reach = level == 9 and not all((found.error < 30 * TRUSTED_ERROR).all() for found in best)
        if has_no_value or is_out_of_reach or all(found.trusted for found in best):
            break
    return best


class _TooManyNodes(Exception):
    pass


class Grid(NamedTuple):
    """The nodes of every variable together, as flat arrays."""

    rows: Rows
    origin: Array  # the integral that each node belongs to
    row: Array  # its line along the innermost variable
    weights: Array  # in logarithms
    coarse: Array
    edge: Array


def grid_of(weight: sp.Expr, ranges: Ranges, rows: Rows, level: int, aim: bool) -> Grid:
    count = len(rows[_ROW])
    origin, weights, coarse, edge = np.arange(count), np.zeros(count), np.ones(count), np.zeros(count, bool)
    for k, (x, domain) in enumerate(ranges):
        tick()
        nodes = concatenated(
            [_nodes(weight, x, span, ranges[k + 1 :], rows, level, aim) for span in domain.spans]
        )
        kept = nodes.weights > 0
        row = kept.nonzero()[0]
        rows = {**_taken(rows, row), x: nodes.points[kept]}
        origin, weights = origin[row], weights[row] + np.log(nodes.weights[kept])
        coarse, edge = coarse[row] * nodes.coarse[kept], edge[row] | nodes.edge[kept]
        if not len(origin):
            break
    return Grid(rows, origin, row, weights, coarse, edge)


def _sums(
    weight: sp.Expr, ranges: Ranges, factors: Sequence[sp.Expr], rows: Rows, level: int, aim: bool
) -> list[Estimate]:
    count = len(rows[_ROW])
    rows, origin, row, weights, coarse, edge = grid_of(weight, ranges, rows, level, aim)
    if not len(origin):
        return [Estimate(*np.zeros((4, count)))] * len(factors)
    ((sign, size),) = _logged_at(rows, [weight])
    if count == 1 and len(origin) > _MANY_NODES and len(factors) > 1:
        with np.errstate(invalid="ignore"):
            depth = np.nanmax(size + weights) - (size + weights)
        kept, edge = (
            ~(depth > _NEGLIGIBLE),
            edge | (depth > _NEGLIGIBLE - 8),
        )  # a fast-growing factor shows there
        sign, size, origin, weights, coarse, edge, row = (
            a[kept] for a in (sign, size, origin, weights, coarse, edge, row)
        )
        rows = _taken(rows, kept.nonzero()[0])
    found, is_zero, total = [], size == -np.inf, _totaller(origin, coarse, count)
    with np.errstate(all="ignore"):
        for extra_sign, extra_size in _logged_at(rows, factors):
            signs, sizes = sign * extra_sign, size + extra_size + weights
            signs[is_zero], sizes[is_zero] = 0, -np.inf
            # A node with no value may be dropped only where its neighbours add nothing.
            lost, doubtful = np.isnan(signs) | ~(sizes < np.inf), edge
            for k in (1, -1) if lost.any() else ():
                doubtful = doubtful | (np.roll(lost, k) & (np.roll(row, k) == row))
            found.append(total(signs, sizes, lost, doubtful))
    return found


def _taken(rows: Rows, places: Array) -> Rows:
    """A value that all the nodes share is stored once."""
    return {
        s: np.broadcast_to(values[:1], places.shape)
        if len(values) == 1 or values.strides == (0,)
        else values[places]
        for s, values in rows.items()
    }


def _logged_at(rows: Rows, formulas: Sequence[sp.Expr]) -> Iterator[tuple[Array, Array]]:
    """The sign and the log size of each at every node. `Floats` keeps the values of all parts, hence the slices."""
    count = len(rows[_ROW])
    together = max(1, _MOST_NODES // 2 // max(count, 1))
    for group in (formulas[k : k + together] for k in range(0, len(formulas), together)):
        found = np.empty((len(group), 2, count))
        for start in range(0, count, _AT_A_TIME):
            some = slice(start, start + _AT_A_TIME)
            at_nodes = WithIntegrals({s: v[:1] if v.strides == (0,) else v[some] for s, v in rows.items()})
            for k, formula in enumerate(group):
                found[k, 0, some], found[k, 1, some] = at_nodes.logged(formula)
        yield from ((sign, size) for sign, size in found)


def _totaller(origin: Array, coarse: Array, count: int) -> Callable[[Array, Array, Array, Array], Estimate]:
    """Adds up terms by the integral that they belong to, from their signs and the logarithms of their sizes."""
    starts = np.concatenate(
        [[0], (origin[1:] != origin[:-1]).nonzero()[0] + 1]
    )  # each one's nodes lie together
    present = origin[starts]

    def by_row(values: Array, reduce: np.ufunc = np.add) -> Array:
        found = np.zeros(count)
        found[present] = reduce.reduceat(values, starts)
        return found

    def total(signs: Array, sizes: Array, lost: Array, doubtful: Array) -> Estimate:
        if is_any_lost := lost.any():
            signs, sizes = np.where(lost, 0, signs), np.where(lost, -np.inf, sizes)
        scale = by_row(sizes, np.maximum)
        scale[scale == -np.inf] = 0
        terms = signs * np.exp(sizes - scale[origin])
        absolute = np.abs(terms)
        value, size = by_row(terms), by_row(absolute)
        error = (np.abs(value - by_row(terms * coarse)) + by_row(absolute * doubtful)) / size
        if_empty = np.where(by_row(lost) > 0, np.inf, 0) if is_any_lost else 0
        return Estimate(value, size, scale, np.where(size > 0, error, if_empty))

    return total


def _nodes(
    weight: sp.Expr, x: sp.Symbol, span: Span, inner: Ranges, rows: Rows, level: int, aim: bool
) -> Nodes:
    count = len(rows[_ROW])
    columns = {symbol: values[:, None] for symbol, values in rows.items()}
    at_rows = Floats(columns)
    low, high, step = (at_rows(end) + np.zeros((count, 1)) for end in (span.low, span.high, span.step))
    width = min(np.nanmax(high - low) + 1, terms_kept(level)) if span.discrete else 14 * 2**level
    if count * width > _MOST_NODES:
        raise _TooManyNodes

    def profile(grid: Array, weight: sp.Expr = weight) -> Array:
        if not inner:
            return np.broadcast_to(WithIntegrals({**columns, x: grid}).logged(weight)[1], grid.shape)
        flat = {s: np.broadcast_to(values, grid.shape).ravel() for s, values in {**columns, x: grid}.items()}
        (marginal,) = _sums(weight, inner, [sp.S.One], flat, 2, aim)
        with np.errstate(all="ignore"):
            return (np.log(marginal.size) + marginal.scale).reshape(grid.shape)

    is_single = count == 1 and not inner

    def on_a_lattice(low: Array, high: Array) -> Nodes:
        is_long = is_single and (high - low > step * terms_kept(level)).all()
        top = peak(low, high, profile) if is_long else low
        is_far = is_long and (np.abs(top - np.where(np.isfinite(low), low, 0)) > step * width / 2).all()
        return (
            lattice_nodes_around(top, low, high, step, level)
            if is_far
            else lattice_nodes(low, high, step, level)
        )

    if span.discrete:
        is_short = (high - low <= step * terms_kept(level)).all()
        jumps = (
            () if is_short else nodes_in(weight, sp.Piecewise)
        )  # a window may lie between all the far nodes
        cuts = cut_points(
            sp.Tuple(*(holds for own in jumps for _, holds in own.args)), x, span, inner, columns
        )
        return concatenated([on_a_lattice(*ends) for ends in stretches(low, high, step, cuts)])
    cuts = cut_points(weight, x, span, inner, columns)
    if aim and not inner:  # each part of a mixture has a peak of its own
        cuts += [peak(low, high, functools.partial(profile, weight=part)) for part in _parts(weight, x)]
    hints: list[float] = []
    if is_single:
        cuts += stairs(weight, x, low, high, profile, columns)
        for product in (p for p in nodes_in(weight, DataProduct) if p.free_symbols <= {x, *columns}):
            hints += list(favourites(product, x, low, high, columns))
            cuts += that_matter(kinks(product, x, span, columns)[None], low, high, profile, _SLIGHT_BEND)
    return interval_nodes(low, high, cuts, profile if aim else None, level, hints)


def _parts(weight: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    factors = sp.Mul.make_args(weight)
    sums = [
        f
        for f in factors
        if f.is_Add and len(f.args) <= 6 and any(e.has_free(x) for e in nodes_in(f, sp.exp))
    ]
    return [
        sp.Mul(*(term if f is total else f for f in factors)) for total in sums[:2] for term in total.args
    ]
