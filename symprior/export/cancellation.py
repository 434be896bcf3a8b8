"""Finding where a formula in one variable loses its digits, and switching to a series there."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import sympy as sp

from symprior.algebra.kernels import constant_and_kernel
from symprior.algebra.limits import series_terms
from symprior.algebra.signs import is_positive
from symprior.core import clock
from symprior.core.arrays import OverIndex
from symprior.core.context import Context
from symprior.core.data_product import NUMERICAL
from symprior.core.domains import HALF_LINE, End
from symprior.core.errors import UndecidedError
from symprior.export.logarithms import Rewriter
from symprior.export.nodes import Switch
from symprior.export.python import compiled
from symprior.numeric.crosscheck import value_at
from symprior.numeric.floats import Array

_SCALES = np.concatenate(
    [2.0 ** np.arange(0, 8, 0.5), 10.0 ** np.array([2.7, 3, 3.5, 4, 5, 6, 8, 10, 13, 16])]
)  # 1/distance
_GOOD = 1e-11
_ORDER = 14
_EFFORT = 20_000  # ticks, for one series


def error_of(found: Array, exact: Array, is_a_log: bool) -> Array:
    """A logarithm's error counts as it is, until the logarithm is large. 0 where there is no exact value."""
    with np.errstate(all="ignore"):
        error = np.abs(found - exact) / (np.abs(exact) + (1 if is_a_log else 1e-300))
    return np.where(np.isfinite(exact), np.nan_to_num(error, nan=np.inf, posinf=np.inf), 0)


def mended(part: sp.Expr, rewriter: Rewriter, is_a_log: bool) -> sp.Expr | None:
    """None unless the part is in one variable, or in one product such as λc, and may cancel."""
    context = rewriter.context
    if part.has(OverIndex, sp.Piecewise, *NUMERICAL) or not _may_cancel(part):
        return None
    if len(part.free_symbols) > 1:
        return _in_one_product(part, rewriter) if is_a_log else None
    (x,) = part.free_symbols
    code = direct = rewriter.plain.value(part)
    for end in _ends(x, context):
        with contextlib.suppress(UndecidedError):  # then the code's own note says how far it can be trusted
            if switch := _near(end, part, direct, rewriter, is_a_log):
                code = Switch(x, *switch, code)
    return code


def _may_cancel(part: sp.Expr) -> bool:
    is_a_sum = any(
        len([t for t in total.args if t.free_symbols]) > 1 or total.has(sp.Function)
        for total in part.atoms(sp.Add)
    )
    return bool(part.free_symbols) and is_a_sum and not part.is_polynomial()


def _in_one_product(part: sp.Expr, rewriter: Rewriter) -> sp.Expr | None:
    """For terms of the logarithm."""
    calls, context = part.atoms(sp.Function) - part.atoms(sp.log, sp.Abs), rewriter.context
    product, *others = {call.args[-1].as_coeff_Mul()[1] for call in calls} or [sp.S.One]
    x = next((s for s in sp.Mul.make_args(product) if s.is_Symbol), None)
    if others or x is None or not product.is_Mul or not is_positive(product, context):
        return None
    w, wider = context.extended("w", HALF_LINE)
    constant, kernel = constant_and_kernel(
        sp.Mul(*map(sp.exp, sp.Add.make_args(part))).xreplace({x: w * x / product}), [w], wider
    )
    if kernel.free_symbols != {w}:
        return None
    own = replace(rewriter, context=wider)
    return own.plain.logged(constant) + own.logged(kernel).xreplace({w: product})


def _ends(x: sp.Symbol, context: Context) -> Iterator[End]:
    """Of its range; and both sides of 0 and of 1, where a removable singularity is likely to lie."""
    low, high = (
        end if end.is_number else way * sp.oo for end, way in ((context[x].low, -1), (context[x].high, 1))
    )
    inside = [point for point in (sp.S.Zero, sp.S.One) if low < point < high and not context[x].discrete]
    ends = [End(x, low, 1), End(x, high, -1), *(End(x, point, side) for point in inside for side in (1, -1))]
    return (end for end in ends if end.point.is_infinite or not context[x].discrete)


def _near(
    end: End, part: sp.Expr, direct: sp.Expr, rewriter: Rewriter, is_a_log: bool
) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
    """Between which values a series does better, and its code."""
    x, domain = end.variable, rewriter.context[end.variable]
    places = -end.side * _SCALES if end.point.is_infinite else float(end.point) + end.side / _SCALES
    bounds = [float(e) if e.is_number else way * np.inf for e, way in ((domain.low, -1), (domain.high, 1))]
    places = places[(bounds[0] < places) & (places < bounds[1]) & (places != float(end.point))]
    exact = np.array([_exactly(part, x, place) for place in places])
    rough = error_of(compiled(direct, [x])(places), exact, is_a_log)
    if not (rough > _GOOD).any():
        return None
    if (
        terms := clock.within(_EFFORT, functools.partial(series_terms, part, end, rewriter.context, _ORDER))
    ) is None:
        return None
    series = sp.Add(*(rewriter.plain.value(_with_a_float(term, x)) for term in terms))
    fine = error_of(compiled(series, [x])(places), exact, is_a_log)
    worst = np.maximum(np.maximum.accumulate(rough), np.maximum.accumulate(fine[::-1])[::-1])
    if worst.min() >= rough.max() / 10:
        return None
    return *sorted([sp.Float(places[worst.argmin()], 3), end.point]), series


def _with_a_float(term: sp.Expr, x: sp.Symbol) -> sp.Expr:
    coefficient, rest = term.as_independent(x, as_Add=False)
    return sp.Mul(coefficient.evalf(17), rest, evaluate=False)


def _exactly(part: sp.Expr, x: sp.Symbol, place: float) -> float:
    return float(value_at(part, {x: sp.Rational(float(place))}))
