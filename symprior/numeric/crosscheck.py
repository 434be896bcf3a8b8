"""Holding a derived formula against quadrature. Agreement is never a proof, but disagreement is final."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

import mpmath
import numpy as np
import sympy as sp

from symprior.core.contents import has, symbols_in
from symprior.core.context import Context
from symprior.core.data_product import NUMERICAL
from symprior.core.errors import UndecidedError
from symprior.core.integrals import Ranges
from symprior.numeric.accuracy import TRUSTED_ERROR
from symprior.numeric.floats import Floats, is_vectorised
from symprior.numeric.points import Point, points
from symprior.numeric.precise import Number, precise
from symprior.numeric.quadrature import Inaccurate, estimate, integral_value, roughly

TOLERANCE = 2e-5
_POINTS_TRIED = 5
_DIGITS = (60, 240, 960, 1100)
NOTHING = 1e-300


class Disagreement(UndecidedError):
    pass


def value_at(expr: sp.Expr, point: Mapping[sp.Basic, Number]) -> Number:
    """A value that is stable under more digits. At a removable pole it is the limit, at a true one NaN."""
    if has(expr, *NUMERICAL):
        return precise(expr, point, 30, integral_value)
    previous = precise(expr, point, 30)
    if expr == 0:
        return previous
    for digits in _DIGITS:
        value = precise(expr, point, digits)
        if _close(value, previous, 1e-17) and value != 0:
            return value
        if not mpmath.isfinite(value):
            break
        # A far tail, as 1 less a number near 1, looks like 0 or like rounding error until the digits reach it.
        if digits == _DIGITS[-1] and (previous == 0 or abs(value) <= abs(previous) * 1e-100):
            return value * (0 if abs(value) < NOTHING else mpmath.nan)
        previous = value
    limit = _limit_at(expr, point, ())
    whole = [s for s in point if s.is_integer]  # (-1)ⁿ is real only while n stays whole
    return limit if mpmath.isfinite(limit) or not whole else _limit_at(expr, point, whole)


def _limit_at(expr: sp.Expr, point: Mapping[sp.Basic, Number], fixed: Collection[sp.Basic]) -> Number:
    def nudged(power: int, digits: int = 400) -> Number:
        shift = sp.Rational(1, 10**power)
        moved = {s: sp.Rational(v) if isinstance(v, float) else sp.S(v) for s, v in point.items()}
        return precise(
            expr,
            {s: v if s in fixed else v + shift * sp.prime(k + 1) for k, (s, v) in enumerate(moved.items())},
            digits,
        )

    near, nearer = nudged(25), nudged(50)
    if abs(nearer) > NOTHING and not _close(nearer, nudged(50, 450), 1e-12):
        return mpmath.nan  # rounding error, and no limit
    if _close(near, nearer, 1e-12):
        return nearer
    return nearer * (0 if abs(nearer) < abs(near) * 1e-5 else mpmath.nan)


def _close(a: Number, b: Number, tolerance: float) -> bool:
    return bool(mpmath.isfinite(a) and mpmath.isfinite(b) and abs(a - b) <= tolerance * abs(b))


def differ(a: Number, b: Number, tolerance: float) -> bool:
    return bool(mpmath.isfinite(a) and mpmath.isfinite(b) and abs(a - b) > tolerance * max(abs(a), abs(b)))


def lies_in(symbol: sp.Symbol, values: Mapping[sp.Basic, sp.Expr], context: Context) -> bool | None:
    """Whether a symbol's value is in its stated domain; None if that needs values that are not given."""
    domain = context.stated(symbol)
    if not domain.free_symbols <= values.keys():
        return None
    x = precise(symbol, values)
    for span in domain.spans:
        low, high, step = (precise(end, values) for end in (span.low, span.high, span.step))
        if (low < x or (span.low_closed and low == x)) and (x < high or (span.high_closed and x == high)):
            steps = (x - (low if mpmath.isfinite(low) else high if mpmath.isfinite(high) else 0)) / (
                step or 1
            )
            if not span.discrete or abs(steps - round(steps)) < 1e-25:
                return True
    return False


def points_where(conditions: Sequence[sp.Basic], context: Context, count: int) -> list[Point]:
    if not conditions:
        return points(context, count)
    candidates = points(context, 48) + points(context, 48, wide=True)
    return [p for p in candidates if all(precise(c, p, 20) is True for c in conditions)][:count]


def cross_check(
    weight: sp.Expr,
    ranges: Ranges,
    claimed: Mapping[sp.Expr, sp.Expr],
    context: Context,
    conditions: Sequence[sp.Basic] = (),
    *,
    is_density: bool = False,
    wanted: int = 2,
) -> int:
    """Check that `weight` times each key of `claimed` integrates to its value; count the points compared.

    A point counts only if the quadrature's error is small and, for a density, its mass is 1.
    """
    if any(has(value, type(sp.I)) for value in claimed.values()):
        raise Disagreement("A derived formula is not plainly real, so it is withheld.")
    bound, compared, wanted = {x for x, _ in ranges}, 0, wanted if len(ranges) == 1 else 1
    used = symbols_in(weight).union(*(d.free_symbols for _, d in ranges), *(symbols_in(f) for f in claimed))
    tried = [
        {s: value for s, value in point.items() if s not in bound}
        for point in points_where(conditions, context, _POINTS_TRIED if used - bound else 1)
    ]
    if is_density and tried and _agree_at_once(weight, ranges, claimed, tried[:wanted]):
        return len(tried[:wanted])
    for point in tried:
        mass, *found = estimate(weight, ranges, point, [sp.S.One, *claimed])
        if is_density and not (mass.trusted and abs(mass.number() - 1) < TOLERANCE / 10):
            continue
        complete = True
        for integral, formula in zip(found, claimed.values(), strict=True):
            agrees = (
                _agrees(formula, point, integral.number(), integral.magnitude()) if integral.trusted else None
            )
            complete &= agrees is not None
            if agrees is False:
                raise Disagreement(
                    "A derived formula disagrees with numerical integration, so it is withheld. "
                    f"Quadrature gives {mpmath.nstr(integral.number(), 8)} at {point}."
                )
        compared += complete
        if compared == wanted:
            break
    return compared


def _agree_at_once(
    density: sp.Expr, ranges: Ranges, claimed: Mapping[sp.Expr, sp.Expr], tried: list[Point]
) -> bool:
    """The same test in doubles, by a rule that needs no search. A mass of 1 shows that it missed no peak."""
    formulas = [sp.S.One, *claimed.values()]
    if not all(is_vectorised(formula) and not has(formula, *NUMERICAL) for formula in formulas):
        return False
    if (found := roughly(density, ranges, tried, [sp.S.One, *claimed])) is None:
        return False
    at_points = Floats({s: np.array([point[s] for point in tried]) for s in tried[0]})
    value, size, scale, error = np.array(found).swapaxes(0, 1)
    wanted = np.array([at_points(formula) + np.zeros(len(tried)) for formula in formulas])
    with np.errstate(all="ignore"):
        gap = np.abs(wanted * np.exp(-scale) - value)
    return bool(np.all(error < TRUSTED_ERROR) and np.all(gap <= TOLERANCE / 10 * size))


def _agrees(formula: sp.Expr, point: Point, wanted: Number, size: Number) -> bool | None:
    """None if the formula holds an integral that quadrature cannot do either."""

    def near(value: Number) -> bool:
        return bool(abs(value - wanted) <= TOLERANCE * size + (1e-13 if size < 1e-9 and value == 0 else 0))

    try:
        return near(precise(formula, point, 30, integral_value)) or near(value_at(formula, point))
    except Inaccurate:
        return None
