"""Trying claims at ordinary, extreme and boundary values. Nothing here uses the symbolic algebra.

Each trial gives True if the claim held wherever it could be tried, False if it failed somewhere, and None if it
could be tried nowhere.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import mpmath
import numpy as np
import sympy as sp
from sympy.core.function import AppliedUndef

from symprior.core.arrays import Index, OverIndex, element_of, entries_in
from symprior.core.build import base_and_exponent
from symprior.core.caches import cached
from symprior.core.claims import Conditions
from symprior.core.contents import has, nodes_in, symbols_in
from symprior.core.context import Context
from symprior.core.data_product import NUMERICAL, DataProduct
from symprior.core.domains import End
from symprior.core.integrals import integrand_and_ranges
from symprior.numeric.clouds import cloud
from symprior.numeric.crosscheck import NOTHING, TOLERANCE, differ, value_at
from symprior.numeric.floats import Floats
from symprior.numeric.points import Point, corners, points
from symprior.numeric.precise import precise
from symprior.numeric.quadrature import Estimate, WithIntegrals, estimate, integral_value, loses_digits
from symprior.numeric.small_samples import LARGEST_SIZE, MOST_ENTRIES, with_entries

_SAMPLE_SIZE = 6  # at least as large as a size is at an ordinary point
_LARGEST = 300  # of a coordinate at a boundary point: special functions are slow beyond it
_LARGEST_LOGARITHM = 1e8  # of an integral: beyond it, rounding spoils the leading digits
_NEARLY_WHOLE = 1e-4
_LONGEST_NESTED_SUM = 40
_DISTANCES = (8, 16, 32)  # from an end, in powers of ten


def summed_up(results: Iterable[bool | None]) -> bool | None:
    found = None
    for result in results:
        if result is False:
            return False
        found = found or result
    return found


def places(context: Context, conditions: Sequence[sp.Basic] = (), each: int = 2) -> Iterator[list[Point]]:
    """Some ordinary points, then some extreme ones, then some on or beside the ends."""
    for kind in ("ordinary", "wide", "corners"):
        allowed = (p for p in _usable(context, kind) if all(precise(c, p, 20) is True for c in conditions))
        if kind == "corners":
            allowed = (p for p in allowed if not _is_past_an_end(p, context))
        yield list(itertools.islice(allowed, each))


def _is_past_an_end(point: Point, context: Context) -> bool:
    """As rounding can leave it, beside an end such as 1 - p - q."""
    ends = (end for x in context.declarations for end in context.finite_ends(x) if end.point.is_Add)
    return any(precise(end.gap(end.variable), point) < 0 for end in ends)


@cached
def _usable(context: Context, kind: str) -> list[Point]:
    values = corners(context) if kind == "corners" else {}
    rows = zip(*(column.tolist() for column in values.values()), strict=True)
    found = (
        (dict(zip(values, row, strict=True)) for row in rows)
        if kind == "corners"
        else points(context, 48, wide=kind == "wide")
    )
    endless = [x for x in context.declarations if x not in context.numbers and context[x].high.is_infinite]
    return [point for point in found if all(abs(point[x]) <= _LARGEST for x in endless)]


def agree(
    left: sp.Expr,
    right: sp.Expr,
    context: Context,
    variables: Sequence[sp.Symbol] = (),
    conditions: Conditions = (),
) -> bool | None:
    """Or, given `variables`, whether one is a positive multiple of the other."""
    both = sp.Tuple(left, right)
    sizes = (
        total.limits[-1][-1].xreplace(context.numbers)
        for total in nodes_in(both, sp.Sum, sp.Product)
        if has(total, sp.Indexed)
    )
    is_long = any(size.is_number and size >= _SAMPLE_SIZE for size in sizes)
    if (
        nodes_in(both, AppliedUndef)
        or is_long
        or any(has(total, sp.Indexed) for total in nodes_in(both, sp.Integral))
    ):
        return None
    ranges = max((len(total.limits) for total in nodes_in(both, sp.Integral, sp.Sum)), default=0)
    ends = (limit[2].xreplace(context.numbers) for total in nodes_in(both, sp.Sum) for limit in total.limits)
    if ranges > 1 and any(end.is_Integer and end > _LONGEST_NESTED_SUM for end in ends):
        return None
    groups = places(
        context, conditions, 1 if has(both, *NUMERICAL) else LARGEST_SIZE if has(both, OverIndex) else 2
    )
    if ranges > 1 or has(both, sp.Indexed, DataProduct, OverIndex):  # dear, or in need of a small sample size
        groups = itertools.islice(groups, 1)
    tried = (
        _with_entries(_off_jumps(point, both, context), both, context) for group in groups for point in group
    )
    return summed_up(_agree_at(left, right, point, variables, context) for point in tried)


def _off_jumps(point: Point, expr: sp.Basic, context: Context) -> Point:
    """Two continuous variables are equal only on a set with no mass, where cases may be written either way."""
    if not has(expr, sp.Piecewise, sp.sign):
        return point
    free = [x for x, d in context.declarations.items() if d.role != "known" and not d.domain.discrete]
    tied = [x for k, x in enumerate(free) if point[x] in (point[y] for y in free[:k])]
    moved = point | {x: point[x] * (1 - 1e-3 * k) for k, x in enumerate(tied, 1)}
    return moved if _is_inside(moved, tied, context) else point


def _agree_at(
    left: sp.Expr, right: sp.Expr, point: Point, variables: Sequence[sp.Symbol], context: Context
) -> bool | None:
    slack = 1e-9 if any(value.is_Float for value in context.numbers.values()) else 1e-13
    for exactly in (False, True):
        (a, doubt_a), (b, doubt_b) = (_value(side, point, exactly) for side in (left, right))
        if variables:
            if (other := _moved(point, variables, context)) is None or not (a or b):
                return None
            (c, doubt_c), (d, doubt_d) = (_value(side, other, exactly) for side in (left, right))
            doubt_a, doubt_b = abs(d) * doubt_a + abs(a) * doubt_d, abs(c) * doubt_b + abs(b) * doubt_c
            a, b = abs(a) * d, abs(b) * c  # so that a negative multiple differs
        if not all(map(mpmath.isfinite, (a, b, doubt_a, doubt_b))):
            return None
        if abs(a - b) <= doubt_a + doubt_b + slack * max(abs(a), abs(b)):
            return True
    totals = (t for t in sp.Tuple(left, right).atoms(sp.Integral, sp.Sum) if symbols_in(t) <= point.keys())
    return None if any(loses_digits(t, point) for t in totals if not has(t, sp.Indexed)) else False


@functools.partial(cached, key_of=lambda expr, point, exactly: (expr, tuple(point.items()), exactly))
def _value(expr: sp.Expr, point: Point, exactly: bool) -> tuple[mpmath.mpf, mpmath.mpf]:
    """With a bound on what quadrature and rounding could do to it. Digits are spent only if `exactly`."""
    if not _is_within_reach(expr, point) or _has_an_endless_tail(expr, point):
        return mpmath.nan, 0
    if not has(expr, *NUMERICAL):
        value = value_at(expr, point) if exactly else precise(expr, point, 40)
        # A far tail may come out as 0. All that is known of it then is that it lies within the rounding error.
        rough = precise(expr, point, 40) if exactly and value == 0 else 0
        unseen = NOTHING if exactly and abs(value) < NOTHING else 0  # no digits reach so far
        return value, unseen + (10 * abs(rough) if mpmath.isfinite(rough) else 0)

    def at(signs: Sequence[int], digits: int) -> mpmath.mpf:
        shifts = itertools.cycle(signs)
        return precise(
            expr, point, digits, lambda total, where: _shifted(total, where, next(shifts) * TOLERANCE)
        )

    value = at([0], 70)
    return value, 2 * max(abs(at(signs, 35) - value) for signs in ([1], [1, -1]))


def _has_an_endless_tail(expr: sp.Expr, point: Point) -> bool:
    """Nearly all the mass of x^(-1 - ε) lies beyond the largest float, where quadrature cannot even miss it."""
    if not has(expr, sp.Integral, sp.Sum):
        return False
    powers = (
        power for total in nodes_in(expr, sp.Integral, sp.Sum) for power in nodes_in(total.function, sp.Pow)
    )
    bound = {x for total in nodes_in(expr, sp.Integral, sp.Sum) for x in total.variables}
    exponents = {p.exp for p in powers if p.base.has(*bound) and symbols_in(p.exp) <= point.keys() - bound}
    values = (precise(exponent, point, 20) for exponent in exponents if not has(exponent, *NUMERICAL))
    return any(0 < abs(value - mpmath.nint(value)) < _NEARLY_WHOLE for value in values)


@cached
def _towers(expr: sp.Expr) -> list[sp.Expr]:
    exponents = (base_and_exponent(power)[1] for power in nodes_in(expr, sp.exp, sp.Pow))
    return [
        exponent for exponent in exponents if has(exponent, sp.exp, sp.Pow) and not has(exponent, *NUMERICAL)
    ]


def _is_within_reach(expr: sp.Expr, point: Point) -> bool:
    """mpmath cannot be interrupted, and would never finish exp(-exp(10⁸))."""
    towers = [exponent for exponent in _towers(expr) if symbols_in(exponent) <= point.keys()]
    floats = Floats({x: np.float64(value) for x, value in point.items()})
    return all(np.isfinite(floats(exponent)) for exponent in towers)


def _shifted(total: sp.Expr, point: Mapping[sp.Basic, float], share: float) -> mpmath.mpf:
    if isinstance(total, DataProduct):
        return integral_value(total, point) * (1 + share)
    used = set(with_entries(symbols_in(total), point))
    found = _integral(total, tuple((s, value) for s, value in point.items() if s in used))
    is_usable = found.trusted and found.size[0] and abs(found.scale[0]) < _LARGEST_LOGARITHM
    return found.number() + share * found.magnitude() if is_usable else mpmath.nan


@cached
def _integral(total: sp.Expr, point: tuple[tuple[sp.Basic, float], ...]) -> Estimate:
    return estimate(*integrand_and_ranges(total), dict(point))[0]


def _is_inside(point: Point, symbols: Iterable[sp.Symbol], context: Context) -> bool:
    inside = (precise(context[x].contains(x), point, 20) is True for x in symbols)
    return all(inside) and all(precise(fact, point, 20) > 0 for fact in context.facts)


def _moved(point: Point, variables: Sequence[sp.Symbol], context: Context) -> Point | None:
    others = (
        {**point, **{x: other[x] for x in with_entries(variables, other)}} for other in points(context, 12)
    )
    return next((other for other in others if other != point and _is_inside(other, variables, context)), None)


def _with_entries(point: Point, expr: sp.Basic, context: Context) -> Point:
    """With a small sample for each x[i], and the statistics that follow from it."""
    if not has(expr, sp.Indexed):
        return point
    declared = ((s, d.meaning) for s, d in context.declarations.items() if d.meaning is not None)
    meanings = {
        s: context.adopt(m) for s, m in declared if s in context.numbers or context.has_the_sample_of(m)
    }
    for base in sp.Tuple(expr, *meanings.values()).atoms(sp.IndexedBase):
        x = context.named[base.name]
        values = [p[x] for p in points(context, 24) if _is_inside({**point, x: p[x]}, [x], context)]
        point = point | {base[k]: value for k, value in zip(range(_SAMPLE_SIZE), itertools.cycle(values))}
    return point | {
        s: precise(meaning, point, 60) for s, meaning in meanings.items() if s not in context.numbers
    }


def is_the_conditional(
    joint: sp.Expr, kept: sp.Expr, x: sp.Symbol, ranges: Sequence[Index], context: Context
) -> bool | None:
    """Whether the joint density and `kept` change alike when x alone does: at several sizes, and for every entry."""
    ranges = [replace(index, symbol=context.adopt(index.symbol)) for index in ranges]
    as_elements = {
        s: context.adopt(element_of(s))
        for s in entries_in(sp.Tuple(joint, kept, x, *(index.last for index in ranges)))
    }
    joint, kept = joint.xreplace(as_elements), kept.xreplace(as_elements)
    tried = next(places(context, each=LARGEST_SIZE + 1))

    def entries(point: Point, left: Sequence[Index]) -> Iterator[Point]:
        if not left:
            yield point
            return
        last = precise(left[0].last.xreplace(as_elements), point)
        for k in range(left[0].first, int(last) + 1) if last <= MOST_ENTRIES else ():
            yield from entries({**point, left[0].symbol: k}, left[1:])

    def agrees(point: Point, other: Point) -> bool | None:
        own = as_elements.get(x, x).xreplace(
            {index.symbol: sp.Integer(point[index.symbol]) for index in ranges}
        )
        (a, b), (c, d) = (
            [precise(f, at) for f in (joint, kept)] for at in (point, {**point, own: other[own]})
        )
        return (
            not differ(a * d, b * c, 1e-25) if a and c and all(map(mpmath.isfinite, (a, b, c, d))) else None
        )

    return summed_up(
        agrees(at, other) for point, other in itertools.pairwise(tried) for at in entries(point, ranges)
    )


def implies(premises: Conditions, conclusion: sp.Basic, context: Context) -> bool | None:
    if sp.Tuple(conclusion).atoms(AppliedUndef) or has(conclusion, sp.Indexed):
        return None
    tried = [point for group in places(context, premises, 24) for point in group]
    constants = symbols_in(conclusion).intersection(context.with_role("known")) - context.numbers.keys()
    at_zero = (
        {**point, x: 0.0}
        for point in tried[:1]
        for x in constants
        if context[x].contains(sp.S.Zero) is sp.true
    )
    tried += (point for point in at_zero if all(precise(c, point, 20) is True for c in premises))
    found = (precise(conclusion, point, 30) for point in tried)
    return summed_up(truth if isinstance(truth, bool) else None for truth in found)


def has_signs(expr: sp.Expr, signs: Collection[int], context: Context) -> bool | None:
    values = (_value(expr, point, True) for group in places(context, each=4) for point in group)
    return summed_up(
        (0 if abs(value) <= doubt else int(mpmath.sign(value))) in signs if mpmath.isfinite(value) else None
        for value, doubt in values
    )


def is_highest(formula: sp.Expr, x: sp.Symbol, place: sp.Expr, context: Context) -> bool | None:
    def at(point: Point) -> bool | None:
        here, top = (_value(formula, p, True)[0] for p in (point, {**point, x: precise(place, point)}))
        return bool(here <= top * (1 + 1e-6)) if mpmath.isfinite(here) and mpmath.isfinite(top) else None

    return summed_up(at(point) for group in places(context, each=4) for point in group)


def _near(expr: sp.Expr, end: End, point: Point) -> Iterator[tuple[mpmath.mpf, sp.Expr]]:
    """Ever nearer to an end: the value, and the distance (or at infinity the size)."""
    exact = {s: sp.Rational(value) for s, value in point.items()}
    for power in _DISTANCES:
        is_far = end.point.is_infinite
        scale = sp.Integer(10) ** (power if is_far else -power)
        at = -end.side * scale if is_far else end.point.xreplace(exact) + end.side * scale
        near = {**exact, end.variable: at}
        yield precise(expr, near, 150) if _is_within_reach(expr, near) else mpmath.nan, scale


def seems_integrable(function: sp.Expr, end: End, point: Point) -> bool | None:
    """From how the mass of a decade changes; None where that is too slow to tell."""
    if has(function, *NUMERICAL, sp.sin, sp.cos, sp.Product):
        return None
    first, second, third = (abs(value) * float(scale) for value, scale in _near(function, end, point))
    if third <= second * 1e-3 and second <= first * 1e-2:
        return True
    return False if third >= second * 0.999 > first * 0.998 > 0 else None


def tends_to_one(ratio: sp.Expr, end: End, context: Context) -> bool | None:
    def at(point: Point) -> bool | None:
        *_, second, third = (value for value, _ in _near(ratio, end, point))
        is_settled = mpmath.isfinite(third) and third and abs(third - second) < 1e-9 * abs(third)
        return bool(abs(third - 1) < 1e-6) if is_settled else None

    if has(ratio, *NUMERICAL, OverIndex):
        return None
    return summed_up(at(p) for group in places(context, each=1) for p in group)


def has_divergent_place(integrand: sp.Expr, x: sp.Symbol, point: Point, context: Context) -> bool:
    """At an end, or at a zero of a linear factor inside the range."""
    if has(integrand, sp.Piecewise, sp.Product, OverIndex, *NUMERICAL):
        return False
    ends = [End(x, *end) for span in context[x].spans for end in ((span.low, 1), (span.high, -1))]
    if context[x].discrete:
        ends = [end for end in ends if end.point.is_infinite]
    exact = {s: sp.Rational(value) for s, value in point.items() if s != x}
    factors = {node for node in nodes_in(integrand, sp.Add) if node.has_free(x)} | {x}
    for base in () if context[x].discrete else factors:
        if not (slope := base.diff(x)).has_free(x) and slope != 0:
            root = (x - base / slope).expand().xreplace(exact)
            if root.is_number and precise(context[x].contains(root), exact, 30) is True:
                ends += End(x, root, 1), End(x, root, -1)
    return any(seems_integrable(integrand, end, point) is False for end in ends)


def is_a_summit(formula: sp.Expr, place: Mapping[sp.Symbol, sp.Expr], context: Context) -> bool | None:
    """Whether no point nearby, or among the samples, is higher. All the other symbols have numbers."""
    here = {**context.numbers, **{x: float(value) for x, value in place.items()}}
    nearby = (
        {**here, x: here[x] + side * (1 if context[x].discrete else max(abs(here[x]), 1e-3) * 10.0**-power)}
        for x in place
        for side in (-1, 1)
        for power in (1, 3, 5)
    )
    far = ({**here, **{x: point[x] for x in place}} for group in places(context, each=4) for point in group)
    others = [p for p in (*nearby, *far) if _is_inside(p, place, context)]

    def height(point: Point) -> float:
        if has(formula, *NUMERICAL):
            return float(WithIntegrals({x: np.float64(v) for x, v in point.items()}).logged(formula)[1])
        return float(mpmath.log(abs(precise(formula, point))))  # doubles would cancel for large parameters

    top, *heights = map(height, (here, *others))
    return None if np.isnan(top) else not any(height > top + 1e-9 * (1 + abs(top)) for height in heights)


def is_the_highest_region(
    formula: sp.Expr, x: sp.Symbol, pieces: Sequence[Sequence[sp.Expr]], level: float, context: Context
) -> bool | None:
    """Whether the pieces have this probability, and the density is nowhere higher outside them than in."""
    kernel, domain = formula.as_independent(x, as_Add=False)[1], context[x]
    if has(kernel, sp.Integral, sp.Sum):
        return None
    inside = sp.Or(*((low <= x) & (x <= high) for low, high in pieces))
    part, whole = (
        estimate(kernel * f, [(x, domain)], context.numbers)[0]
        for f in (sp.Piecewise((1, inside), (0, True)), 1)
    )
    if not (part.trusted and whole.trusted):
        return None
    nodes, excess = (
        cloud(kernel, [(x, domain)], context.numbers, 4),
        float(part.number() / whole.number()) - level,
    )
    is_in = np.broadcast_to(Floats(nodes.points)(inside), nodes.heights.shape)
    lowest, highest = (
        nodes.heights[is_in & (nodes.shares > 1e-12)].min(initial=np.inf),
        nodes.heights[~is_in & (nodes.shares > 1e-12)].max(initial=-np.inf),
    )
    spare = TOLERANCE
    if domain.discrete:  # the least of its values, and any that tie with it
        ends = np.array(pieces, dtype=float).ravel()
        least = Floats({**{s: float(v) for s, v in context.numbers.items()}, x: ends}).logged(kernel)[1]
        at_an_end = len(ends) * float(mpmath.exp(float(np.min(least))) / whole.number())
        spare = max(at_an_end, nodes.shares[is_in & (nodes.heights < lowest + 1e-9)].sum())
    return bool(-TOLERANCE < excess < spare and highest < lowest + 1e-6)
