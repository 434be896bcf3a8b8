"""Showing that a formula is real and never negative, or else saying that this is assumed."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator

import mpmath
import numpy as np
import sympy as sp
from sympy.core.function import AppliedUndef

from symprior.algebra.cases import by_cases, listed, smoothed
from symprior.algebra.kernels import depends
from symprior.algebra.products import factored
from symprior.algebra.signs import direction, is_nonnegative, is_positive
from symprior.core.claims import Provided
from symprior.core.contents import has, is_whole, nodes_in, symbols_in
from symprior.core.context import Context
from symprior.core.data_product import NUMERICAL
from symprior.core.display import Assumed
from symprior.core.errors import InputError, UndecidedError
from symprior.core.functions import calls
from symprior.core.run import Run
from symprior.numeric.crosscheck import value_at
from symprior.numeric.floats import Array, Floats
from symprior.numeric.points import Point, corners, described, sample
from symprior.numeric.precise import precise


def require_nonnegative(
    formula: sp.Expr, variables: Iterable[sp.Symbol], context: Context, what: str, run: Run
) -> None:
    """Prove it; or refuse the formula at a point where it fails; or state it as a condition on the result."""
    for doubt in doubts_about(formula, context, what):
        claim = Provided(assumed := nonnegative(doubt, variables))
        run.add(
            "assume-nonnegative",
            claim,
            condition=assumed.args[0],
            what=what.lower(),
            variables=tuple(assumed.args[1]),
        )


def nonnegative(formula: sp.Expr, variables: Iterable[sp.Symbol]) -> Assumed:
    return Assumed(
        sp.Ge(formula, 0, evaluate=False), sp.Tuple(*(x for x in variables if depends(formula, [x])))
    )


def doubts_about(formula: sp.Expr, context: Context, what: str) -> list[sp.Expr]:
    """The parts that were not shown to be nonnegative."""
    if nodes_in(formula, AppliedUndef) or all(
        is_nonnegative(part, context) for part in (formula, *_roots(formula))
    ):
        return []  # an unspecified function stands for any density
    _refuse_at_a_point(formula, context, what)
    doubts: dict[sp.Expr, None] = {}
    for cell, piece in _smooth_pieces(formula, context):
        unsigned = sp.Mul(*(factor for factor in sp.Mul.make_args(piece) if not is_positive(factor, cell)))
        for part in (unsigned, *_roots(piece)):
            if not _is_shown(part, formula, cell, what):
                doubts[part if piece == formula else formula] = None
    return list(doubts)


def require_real(formula: sp.Expr, weight: sp.Expr, context: Context) -> None:
    """Refuse a statistic or a map that has no real value somewhere that `weight` is positive."""
    if has(formula, *NUMERICAL) or all(is_nonnegative(root, context) for root in _roots(formula)):
        return
    for point in _suspects(formula, context, np.isnan):
        if _is_unreal(formula, point) and (has(weight, *NUMERICAL) or value_at(weight, point) != 0):
            raise InputError(f"{formula} is not a real number at {described(point, formula.free_symbols)}.")


def _roots(formula: sp.Expr) -> list[sp.Expr]:
    """What must not be negative for the formula to be real."""
    found = [p.base for p in nodes_in(formula, sp.Pow) if not is_whole(p.exp)]
    found += [function.real(*args) for function, args in calls(formula) if function.real]
    found = [part for part in found if symbols_in(part) <= symbols_in(formula)]
    return sorted(found, key=functools.cmp_to_key(sp.Basic.compare))


def _smooth_pieces(formula: sp.Expr, context: Context) -> list[tuple[Context, sp.Expr]]:
    try:
        return by_cases(lambda cell: smoothed(formula, formula.free_symbols, cell), context)
    except UndecidedError:
        return [(context, formula)]


def _is_shown(part: sp.Expr, formula: sp.Expr, context: Context, what: str) -> bool:
    if is_nonnegative(part, context) or is_nonnegative(factored(part, context), context):
        return True
    for x in reversed(context.ordered(part.free_symbols)):
        if (values := listed(context[x])) is not None:
            return all(_is_shown(part.xreplace({x: value}), formula, context, what) for value in values)
    try:
        cells = by_cases(lambda cell: direction(part, cell), context)
    except UndecidedError:
        return False
    for cell in (cell for cell, way in cells if way < 0):
        _refuse_at_a_point(formula, cell, what)
    return all(way >= 0 for _, way in cells)


def _refuse_at_a_point(formula: sp.Expr, context: Context, what: str) -> None:
    if has(formula, *NUMERICAL, sp.Product):
        return
    for point in _suspects(formula, context, lambda signs: ~np.greater_equal(signs, 0)):
        if (is_unreal := _is_unreal(formula, point)) or value_at(formula, point) < 0:
            problem = "not a real number" if is_unreal else "negative"
            raise InputError(f"{what} is {problem} at {described(point, formula.free_symbols)}.")


def _suspects(formula: sp.Expr, context: Context, is_bad: Callable[[Array], Array]) -> Iterator[Point]:
    """A few points where floating point finds a bad sign, or no value."""
    for values in filter(None, (sample(context), sample(context, wide=True), corners(context))):
        signs, sizes = Floats(values).logged(formula)
        for k in np.flatnonzero(is_bad(signs) | np.isnan(sizes))[:4]:
            yield {s: float(array[k]) for s, array in values.items()}


def _is_unreal(formula: sp.Expr, point: Point) -> bool:
    return bool(mpmath.isnan(precise(formula, point))) and any(
        precise(root, point) < 0 for root in _roots(formula)
    )
