"""The value of a formula at one point, to many digits and without overflow."""

from __future__ import annotations

import operator
import threading
from collections import ChainMap
from collections.abc import Callable, Mapping, MutableMapping
from typing import TypeAlias

import mpmath
import sympy as sp

from symprior.core.arrays import Element, OverIndex
from symprior.core.caches import as_sympy_does
from symprior.core.clock import tick
from symprior.core.data_product import DataProduct
from symprior.core.display import Assumed, Indicator, SampleMax
from symprior.core.errors import InputError, UndecidedError
from symprior.core.functions import FUNCTIONS, Untyped, evaluated
from symprior.core.inverses import Inverse
from symprior.core.known import require_known
from symprior.core.slopes import Slope
from symprior.numeric.roots import precise_root

Number: TypeAlias = Untyped  # mpmath's, or what it converts; the value of a condition is a bool
Integrator = Callable[[sp.Expr, Mapping[sp.Basic, float]], Number]

COMPARISONS: dict[type, Callable[[Number, Number], Number]] = {
    sp.Eq: operator.eq, sp.Ne: operator.ne, sp.Lt: operator.lt,
    sp.Le: operator.le, sp.Gt: operator.gt, sp.Ge: operator.ge,
}  # fmt: skip
_CONSTANTS = {
    sp.E: "e", sp.pi: "pi", sp.EulerGamma: "euler", sp.Catalan: "catalan", sp.GoldenRatio: "phi", sp.I: "j",
    sp.oo: "inf", -sp.oo: "ninf", sp.nan: "nan", sp.zoo: "nan",
}  # fmt: skip
_BY_THEIR_ARGUMENTS = {sp.Add, sp.Mul, sp.Pow, *FUNCTIONS, *COMPARISONS}
_COPIED = 50  # values in a point
_LONGEST_WRITTEN_SUM = 20_000
_per_thread = threading.local()  # mpmath's global precision is not safe to share


def precise(
    expr: sp.Basic, point: Mapping[sp.Basic, Number], digits: int = 40, integrator: Integrator | None = None
) -> Number:
    """An mpmath number, NaN where the formula is singular or not real; a bool for a condition."""
    require_known(expr)
    if not hasattr(_per_thread, "context"):
        _per_thread.context = mpmath.MPContext()
    context = _per_thread.context
    with context.workdps(digits):
        try:
            value = _Walk(context, point, integrator).of(expr)
        except (ZeroDivisionError, ValueError, OverflowError, TypeError, mpmath.libmp.NoConvergence):
            return context.nan  # mpmath's ways of reporting a pole, or a comparison of complex numbers
        if isinstance(value, context.mpc):
            return value.real if abs(value.imag) <= abs(value.real) * 1e-20 else context.nan
        return value


@as_sympy_does
def _inside_the_last_range(total: sp.Expr) -> sp.Expr:
    return total.func(*total.args[:-1]) if len(total.limits) > 1 else total.function


class _Walk:
    def __init__(
        self, context: mpmath.MPContext, point: Mapping[sp.Basic, Number], integrator: Integrator | None
    ) -> None:
        self.mp, self.integrator = context, integrator
        self.point: MutableMapping[sp.Basic, Number] = {
            key: self._number(value) for key, value in point.items()
        }
        self.seen: dict[sp.Basic, Number] = {}

    def _number(self, value: Number) -> Number:
        return _Walk(self.mp, {}, None).of(value) if isinstance(value, sp.Basic) else self.mp.convert(value)

    def _moved(self, changes: Mapping[sp.Basic, Number]) -> _Walk:
        moved = _Walk(self.mp, changes, self.integrator)
        is_long = len(self.point) > _COPIED if isinstance(self.point, dict) else True  # as with a sample
        moved.point = ChainMap(moved.point, self.point) if is_long else {**self.point, **moved.point}
        return moved

    def of(self, expr: sp.Basic) -> Number:
        if (found := self.seen.get(expr)) is None:
            found = self.seen[expr] = self.point[expr] if expr in self.point else self._evaluate(expr)
        return found

    def _evaluate(self, expr: sp.Basic) -> Number:
        mp = self.mp
        if expr.is_Rational:
            return mp.mpf(int(expr.p)) if expr.q == 1 else mp.mpf(int(expr.p)) / int(expr.q)
        if type(expr) in _BY_THEIR_ARGUMENTS:
            return self._apply(expr, [self.of(arg) for arg in expr.args])
        if expr.is_Float:
            return mp.mpf(expr._mpf_)
        if expr is sp.true or expr is sp.false:
            return bool(expr)
        if isinstance(expr, sp.Indexed) and not all(index.is_Integer for index in expr.indices):
            if not all(map(mp.isint, places := [self.of(index) for index in expr.indices])):
                raise UndecidedError(f"An index of {expr} is not a whole number.")
            return self.of(expr.base[tuple(map(int, places))])
        if isinstance(expr, Element):  # NaN where the point's small sample has no such entry
            return self.point.get(Element.of(expr.name, *(int(self.of(k)) for k in expr.places)), mp.nan)
        if isinstance(expr, OverIndex):
            return self._over_an_index(expr)
        if isinstance(expr, Assumed):
            return True
        if isinstance(expr, DataProduct):
            return self._in_floating_point(expr)
        if isinstance(expr, SampleMax):
            term, (index, first, last) = expr.args
            terms = (self._moved({index: k}).of(term) for k in range(int(first), int(self.of(last)) + 1))
            return (max if expr.pick is sp.Max else min)(terms)
        if expr.is_Symbol or isinstance(expr, sp.Indexed):
            raise InputError(f"A value for {expr} is needed.")
        if isinstance(expr, sp.Piecewise):
            return next((self.of(piece) for piece, holds in expr.args if self.of(holds)), mp.nan)
        if isinstance(expr, sp.And | sp.Or):
            return (all if isinstance(expr, sp.And) else any)(self.of(part) for part in expr.args)
        if isinstance(expr, sp.Integral | sp.Sum | sp.Product):
            return self._accumulate(expr)
        if isinstance(expr, sp.Derivative):
            variables, orders = zip(*expr.variable_count, strict=True)
            at = [self.of(v) for v in variables]
            function = lambda *moved: self._moved(dict(zip(variables, moved, strict=True))).of(expr.expr)  # noqa: E731
            return mp.diff(function, at, [int(order) for order in orders])
        if isinstance(expr, Indicator):
            return self.of(expr.doit())
        if isinstance(expr, Slope):
            return expr.number(mp, [self.of(argument) for argument in expr.args[2:]])
        if isinstance(expr, Inverse):
            return self._inverse(expr)
        if isinstance(expr, sp.Subs):
            return self._moved(dict(zip(expr.variables, map(self.of, expr.point), strict=True))).of(expr.expr)
        return self._apply(expr, [self.of(arg) for arg in expr.args])

    def _apply(self, expr: sp.Basic, args: list[Number]) -> Number:
        mp, kind = self.mp, type(expr)
        if expr.is_Add:
            return mp.fsum(args)
        if expr.is_Mul:
            return mp.fprod(args)
        if expr.is_Pow:
            return args[0] ** args[1]
        if isinstance(expr, sp.Tuple):
            return args
        if kind in COMPARISONS:
            return COMPARISONS[kind](*args)
        if isinstance(expr, sp.Not):
            return not args[0]
        if kind in FUNCTIONS:
            tick()
            return evaluated(FUNCTIONS[kind].mpmath or kind.__name__, mp, *args)
        if expr in _CONSTANTS:
            return +getattr(mp, _CONSTANTS[expr])
        raise UndecidedError(f"{expr} has no numerical value that symprior can compute.")

    def _inverse(self, call: Inverse) -> Number:
        curve, y = call.curve, self.of(call.args[-1])
        first, last = (curve.way * (y - self.of(limit)) for limit in curve.limits)
        low, high = map(self.of, curve.ends)
        if not first > 0 > last:
            return low if first == 0 else high if last == 0 else self.mp.nan

        def rising(formula: sp.Expr, less: Number) -> Callable[[Number], Number]:
            return lambda x: curve.way * (self._moved({curve.x: x}).of(formula) - less)

        return precise_root(self.mp, rising(curve.formula, y), rising(curve.slope, 0), low, high)

    def _over_an_index(self, node: OverIndex) -> Number:
        index, first, last = node.limits
        terms = []
        for k in range(int(self.of(first)), int(self.of(last)) + 1):
            terms.append(self._moved({index: k}).of(node.term))
            if self.mp.isnan(terms[-1]):
                return self.mp.nan
        return {sp.Add: self.mp.fsum, sp.Mul: self.mp.fprod, sp.Max: max, sp.Min: min}[node.combine](terms)

    def _accumulate(self, expr: sp.Basic) -> Number:
        index, first, last = expr.limits[-1]
        if not isinstance(expr, sp.Integral) and self.of(last) - self.of(first) <= _LONGEST_WRITTEN_SUM:
            term = _inside_the_last_range(expr)
            counts = range(int(self.mp.floor(self.of(last) - self.of(first) + 1e-20)) + 1)
            values = [self._moved({index: self.of(first) + k}).of(term) for k in counts]
            return self.mp.fsum(values) if isinstance(expr, sp.Sum) else self.mp.fprod(values)
        return self._in_floating_point(expr)

    def _in_floating_point(self, expr: sp.Basic) -> Number:
        if self.integrator is None or isinstance(expr, sp.Product):
            raise UndecidedError(f"{expr} has no numerical value that symprior can compute.")
        return self.mp.convert(self.integrator(expr, {key: float(v) for key, v in self.point.items()}))
