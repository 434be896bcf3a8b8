"""The value of a formula at many points at once, in floating point.

Formulas are walked, never compiled to code. `logged` works with logarithms throughout, so that a
density neither overflows nor underflows.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np
import sympy as sp

from symprior.core.arrays import OverIndex
from symprior.core.caches import as_sympy_does, cached, using
from symprior.core.clock import tick
from symprior.core.contents import has, nodes_in
from symprior.core.display import Case, Indicator
from symprior.core.functions import FUNCTIONS, Untyped, evaluated, facts
from symprior.core.inverses import Definition, Inverse
from symprior.core.known import require_known
from symprior.numeric.library import LIBRARY
from symprior.numeric.precise import COMPARISONS, precise
from symprior.numeric.roots import float_roots

Array: TypeAlias = Untyped  # a NumPy array or scalar; the two broadcast alike


def _folded(function: Callable[[Array, Array], Array]) -> Callable[..., Array]:
    return lambda *args: functools.reduce(function, args)


_FAR = 600  # a logarithm that is near the end of a float's range
_CONSTANTS = {sp.pi: math.pi, sp.oo: math.inf, -sp.oo: -math.inf}
_FUNCTIONS: dict[type, Callable[..., Array]] = {
    sp.Add: _folded(np.add), sp.Mul: _folded(np.multiply), sp.Pow: np.power,
    **dict.fromkeys((Indicator, Case), lambda holds: np.where(holds, 1.0, 0.0)),
    sp.And: _folded(np.logical_and), sp.Or: _folded(np.logical_or), sp.Not: np.logical_not, **COMPARISONS,
    **{kind: functools.partial(evaluated, f.floats, LIBRARY) for kind, f in FUNCTIONS.items() if f.floats},
}  # fmt: skip


@as_sympy_does
def _as_float(number: sp.Expr) -> np.float64:
    if number.is_Rational and max(abs(number.p), number.q) < 1e300:
        return np.float64(number.p / number.q)
    return np.float64(_CONSTANTS.get(number, number))


def is_vectorised(expr: sp.Basic) -> bool:
    """Whether many points cost about as much as one."""
    calls = nodes_in(expr, sp.Function)
    return all(facts(call).floats or isinstance(call, sp.Piecewise | Inverse) for call in calls)


@as_sympy_does
def _near_one(expr: sp.Basic) -> tuple[float, int, sp.Expr] | None:
    """(c, ±1, g) if `expr` is c(1 ± g), for a g whose distance from 1 its logarithm keeps: 1 - e^(-x)."""
    if not (expr.is_Add and len(expr.args) == 2 and expr.args[0].is_Rational):
        return None
    amount, other = expr.args[1].as_coeff_Mul()
    is_suitable = has(other, sp.exp, sp.erf, sp.tanh) or (
        other.is_Pow and (other.base.is_Add or not other.exp.is_Number)
    )
    if abs(amount) != abs(expr.args[0]) or not is_suitable or not 1e-300 < abs(amount) < 1e300:
        return None
    return float(expr.args[0]), int(amount / expr.args[0]), other


@cached
def _inverter() -> Callable[[Definition, bytes], Array]:
    """For one run, and with room for a few grids only."""
    return functools.lru_cache(maxsize=64)(_inverse_at)


def _inverse_at(definition: Definition, rows: bytes) -> Array:
    """`rows` has the values of each constant, and then the heights."""
    curve, constants = definition.curve, definition.constants
    *columns, y = np.frombuffer(rows).reshape(len(constants) + 1, -1)
    fixed = Floats(dict(zip(constants, columns, strict=True)))
    found = float_roots(
        lambda x: curve.way * (Floats({**fixed.values, curve.x: x})(curve.formula) - y),
        *map(fixed, curve.ends),
    )
    first, last = (curve.way * (y - fixed(limit)) for limit in curve.limits)
    return np.where((first >= 0) & (last <= 0), found, np.nan)


@cached  # a constant is repeated at every node, and each question about a sign tries the same points
def _logged_at(expr: sp.Expr, symbols: tuple[sp.Basic, ...], *values: float) -> tuple[float, float]:
    found = precise(expr, dict(zip(symbols, values, strict=True)), 20)
    return float(found.context.sign(found)), float(found.context.log(abs(found)))


class Floats:
    """Evaluates formulas where each symbol has an array of values."""

    def __init__(self, values: Mapping[sp.Basic, Array]) -> None:
        self.values = values
        self._plain: dict[sp.Basic, Array] = dict(values)
        self._logged: dict[sp.Basic, tuple[Array, Array]] = {}

    def __call__(self, expr: sp.Basic) -> Array:
        if expr.is_Number:
            return _as_float(expr)
        require_known(expr)
        with np.errstate(all="ignore"):
            return self._value(expr)

    def logged(self, expr: sp.Expr) -> tuple[Array, Array]:
        """The sign, and the logarithm of the absolute value."""
        require_known(expr)
        with np.errstate(all="ignore"):
            return self._log(expr)

    def _value(self, expr: sp.Basic) -> Array:
        found = self._plain.get(expr)
        if found is None:
            found = self._plain[expr] = self._evaluate(expr)
        return found

    def _evaluate(self, expr: sp.Basic) -> Array:
        if expr.is_Number or expr.is_NumberSymbol:
            return _as_float(expr)
        if expr is sp.true or expr is sp.false:
            return np.bool_(bool(expr))
        if _near_one(expr) is not None:
            sign, size = self._log(expr)
            return sign * np.exp(size)
        if isinstance(expr, sp.log):
            sign, size = self._log(expr.args[0])
            return np.where(sign < 0, np.nan, size)
        if isinstance(expr, sp.LambertW):
            return self._lambert(expr)
        if type(expr) in _FUNCTIONS:
            return _FUNCTIONS[type(expr)](*map(self._value, expr.args))
        if isinstance(expr, sp.Piecewise):
            return self._choose(expr, [self._value(piece) for piece, _ in expr.args])
        if isinstance(expr, Inverse):
            return self._inverse(expr)
        sign, size = self.rare(expr)
        return sign * np.exp(size)

    def _lambert(self, call: sp.LambertW) -> Array:
        """Its argument may be beyond a float, as in W(e^y). There w = log|z| - log|w| settles in a few rounds."""
        (sign, size), is_lower = self._log(call.args[0]), call.args[1:] == (-1,)
        far = functools.reduce(lambda w, _: size - np.log(np.abs(w)), range(6), size)
        is_far = (
            (sign < 0) & (size < -_FAR) if is_lower else (sign > 0) & (size > _FAR) & (len(call.args) == 1)
        )
        return np.where(
            is_far & np.isfinite(size), far, _FUNCTIONS[sp.LambertW](*map(self._value, call.args))
        )

    def _inverse(self, call: Inverse) -> Array:
        """A grid repeats each value many times, and each is solved for once."""
        columns = np.broadcast_arrays(*map(self._value, call.args[1:]))
        rows = np.array(columns, np.float64).reshape(len(columns), -1)
        if len(rows) == 1:  # much faster than by columns
            rows, places = np.unique(rows[0], return_inverse=True)
        else:
            rows, places = np.unique(rows, axis=1, return_inverse=True)
        return _inverter()(call.args[0], rows.tobytes())[places].reshape(columns[0].shape)

    def _choose(self, expr: sp.Piecewise, choices: list[Array]) -> Array:
        return np.select([self._value(holds) for _, holds in expr.args], choices, np.nan)

    def _log(self, expr: sp.Basic) -> tuple[Array, Array]:
        found = self._logged.get(expr)
        if found is None:
            tick()
            found = self._logged[expr] = self._evaluate_log(expr)
        return found

    def _evaluate_log(self, expr: sp.Basic) -> tuple[Array, Array]:
        kind = type(expr)
        if expr.is_Rational and 0 < abs(expr.p) < 1e300 and expr.q < 1e300:
            return np.float64(math.copysign(1, expr.p)), np.float64(math.log(abs(expr.p / expr.q)))
        if expr.is_Mul:
            signs, sizes = zip(*map(self._log, expr.args), strict=True)
            return functools.reduce(np.multiply, signs), functools.reduce(np.add, sizes)
        if expr.is_Pow:
            (sign, size), power = self._log(expr.base), self._value(expr.exp)
            if expr.exp.is_Integer:
                return np.where(sign < 0, -1.0, 1.0) if expr.exp.p % 2 else 1.0, power * size
            return np.where(sign < 0, np.power(sign, power), 1.0), np.where(power == 0, 0.0, power * size)
        if (parts := _near_one(expr)) is not None:
            return self._log_beside_one(*parts)
        if kind is sp.LambertW and len(expr.args) == 1:  # near 0 it is its argument, which may underflow
            (sign, size), value = self._log(expr.args[0]), self._value(expr)
            return np.where(np.isnan(value), np.nan, sign), np.where(
                size < -_FAR, size, np.log(np.abs(value))
            )
        if logged := facts(expr).logged:
            return evaluated(logged, LIBRARY, *map(self._value, expr.args))
        if kind is sp.Piecewise:
            signs, sizes = zip(*(self._log(piece) for piece, _ in expr.args), strict=True)
            return self._choose(expr, list(signs)), self._choose(expr, list(sizes))
        if expr.is_Rational and max(abs(expr.p), expr.q) > 1e300:
            return self.rare(expr)
        if not (expr.is_Atom or kind in _FUNCTIONS or kind is Inverse or expr in self.values):
            return self.rare(expr)
        value = self._value(expr)
        sign, size = np.sign(value), np.log(np.abs(value))
        if expr.is_Add and not np.isfinite(size).all():
            return self._log_of_sum(expr, sign, size)
        return sign, size

    def _log_beside_one(self, constant: float, way: int, other: sp.Expr) -> tuple[Array, Array]:
        """Of constant × (1 + way × other), with nothing lost where the two terms nearly cancel."""
        if isinstance(other, sp.erf | sp.tanh):
            u = way * self._value(other.args[0])
            share = (
                LIBRARY.log_ndtr(u * np.sqrt(2)) if isinstance(other, sp.erf) else LIBRARY.log_expit(2 * u)
            )
            return np.sign(constant), np.log(2 * abs(constant)) + share
        if way < 0 and other.is_Pow and other.exp == 2 and isinstance(other.base, sp.erf | sp.tanh):
            below, above = (self._log_beside_one(1.0, side, other.base)[1] for side in (-1, 1))
            return np.sign(constant), np.log(abs(constant)) + below + above
        sign, size = self._log(other)
        small = -np.abs(size)
        gap = np.where(small < -1, np.log1p(-np.exp(small)), np.log(-np.expm1(small)))
        adds = way * sign >= 0
        return (
            np.sign(constant) * np.where(adds, 1.0, np.sign(-size)),
            np.log(abs(constant)) + np.where(adds, np.logaddexp(0, size), gap + np.maximum(size, 0)),
        )

    def _log_of_sum(self, expr: sp.Add, sign: Array, size: Array) -> tuple[Array, Array]:
        """Mend the places where adding the terms directly overflowed or underflowed."""
        terms = [self._log(term) for term in expr.args]
        top = np.nan_to_num(functools.reduce(np.maximum, (s for _, s in terms)), nan=np.nan, neginf=0.0)
        total = sum(g * np.exp(s - top) for g, s in terms)
        fine = np.isfinite(size)
        return np.where(fine, sign, np.sign(total)), np.where(fine, size, np.log(np.abs(total)) + top)

    def rare(self, expr: sp.Expr) -> tuple[Array, Array]:
        """`logged` for a function that SciPy lacks: one point at a time, by mpmath."""
        if has(expr, OverIndex):  # these values hold no arrays
            return np.float64(np.nan), np.float64(np.nan)
        symbols = tuple(s for s in self.values if s in expr.free_symbols)
        one = functools.partial(_logged_at, expr, symbols)
        if not symbols:
            return one()
        with using(None):
            return np.vectorize(one, otypes=[float, float])(*(self.values[s] for s in symbols))
