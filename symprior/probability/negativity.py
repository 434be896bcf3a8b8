"""Showing that a formula is real and never negative, or else saying that this is assumed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

import mpmath
import numpy as np
import sympy as sp
from sympy.core.function import AppliedUndef

from symprior.algebra.cases import by_cases, listed, smoothed
from symprior.algebra.kernels import depends
from symprior.algebra.products import factored
from symprior.algebra.signs import direction, is_nonnegative, is_positive
from symprior.base.data_product import NUMERICAL
from symprior.base.errors import InputError, UndecidedError
from symprior.base.numeric.crosscheck import value_at
from symprior.base.numeric.floats import Array, Floats
from symprior.base.numeric.points import Point, corners, described, sample
from symprior.base.numeric.precise import precise
from symprior.base.scope import Scope
from symprior.base.work import Work


def require_nonnegative(
    formula: sp.Expr, variables: Iterable[sp.Symbol], scope: Scope, what: str, work: Work
) -> None:
    """Prove it; or refuse the formula at a point where it fails; or state it as a condition on the result."""
    if formula.atoms(AppliedUndef) or all(
        is_nonnegative(part, scope) for part in (formula, *_roots(formula))
    ):
        return  # an unspecified function stands for any density
    _refuse_at_a_point(formula, scope, what)
    doubts: dict[sp.Expr, None] = {}
    for cell, piece in _smooth_pieces(formula, scope):
        unsigned = sp.Mul(*(factor for factor in sp.Mul.make_args(piece) if not is_positive(factor, cell)))
        for part in (unsigned, *_roots(piece)):
            if not _is_shown(part, formula, cell, what):
                doubts[part if piece == formula else formula] = None
    for doubt in doubts:
        bound = [x for x in variables if depends(doubt, [x])]
        condition = sp.Ge(doubt, 0, evaluate=False)
        work.assume("assume-nonnegative", condition, bound, what=what.lower(), variables=tuple(bound))


def require_real(formula: sp.Expr, weight: sp.Expr, scope: Scope) -> None:
    """Refuse a statistic or a map that has no real value somewhere that `weight` is positive."""
    if formula.has(*NUMERICAL) or all(is_nonnegative(root, scope) for root in _roots(formula)):
        return
    for point in _suspects(formula, scope, np.isnan):
        if _is_unreal(formula, point) and (weight.has(*NUMERICAL) or value_at(weight, point) != 0):
            raise InputError(f"{formula} is not a real number at {described(point, formula.free_symbols)}.")


def _roots(formula: sp.Expr) -> list[sp.Expr]:
    """What must not be negative for the formula to be real."""
    found = [p.base for p in formula.atoms(sp.Pow) if not p.exp.is_integer]
    found += [call.args[0] for call in formula.atoms(sp.log)]
    found += [1 - call.args[0] ** 2 for call in formula.atoms(sp.asin, sp.acos, sp.atanh, sp.erfinv)]
    return sorted(
        (part for part in found if part.free_symbols <= formula.free_symbols), key=sp.default_sort_key
    )


def _smooth_pieces(formula: sp.Expr, scope: Scope) -> list[tuple[Scope, sp.Expr]]:
    try:
        return by_cases(lambda cell: smoothed(formula, formula.free_symbols, cell), scope)
    except UndecidedError:
        return [(scope, formula)]


def _is_shown(part: sp.Expr, formula: sp.Expr, scope: Scope, what: str) -> bool:
    if is_nonnegative(part, scope) or is_nonnegative(factored(part, scope), scope):
        return True
    for x in reversed(scope.ordered(part.free_symbols)):
        if (values := listed(scope[x])) is not None:
            return all(_is_shown(part.xreplace({x: value}), formula, scope, what) for value in values)
    try:
        cells = by_cases(lambda cell: direction(part, cell), scope)
    except UndecidedError:
        return False
    for cell in (cell for cell, way in cells if way < 0):
        _refuse_at_a_point(formula, cell, what)
    return all(way >= 0 for _, way in cells)


def _refuse_at_a_point(formula: sp.Expr, scope: Scope, what: str) -> None:
    if formula.has(*NUMERICAL, sp.Product):
        return
    for point in _suspects(formula, scope, lambda signs: ~np.greater_equal(signs, 0)):
        if (is_unreal := _is_unreal(formula, point)) or value_at(formula, point) < 0:
            problem = "not a real number" if is_unreal else "negative"
            raise InputError(f"{what} is {problem} at {described(point, formula.free_symbols)}.")


def _suspects(formula: sp.Expr, scope: Scope, is_bad: Callable[[Array], Array]) -> Iterator[Point]:
    """A few points where floating point finds a bad sign, or no value."""
    for values in filter(None, (sample(scope), sample(scope, wide=True), corners(scope))):
        signs, sizes = Floats(values).logged(formula)
        for k in np.flatnonzero(is_bad(signs) | np.isnan(sizes))[:4]:
            yield {s: float(array[k]) for s, array in values.items()}


def _is_unreal(formula: sp.Expr, point: Point) -> bool:
    return bool(mpmath.isnan(precise(formula, point))) and any(
        precise(root, point) < 0 for root in _roots(formula)
    )
