"""The value of a formula at one point, to many digits and without overflow."""

from __future__ import annotations

import operator
import threading
from collections import ChainMap
from collections.abc import Callable, Mapping, MutableMapping
from typing import Any

import mpmath
import sympy as sp

from symprior.base.clock import tick
from symprior.base.data_product import DataProduct
from symprior.base.display import Assumed, Indicator, SampleMax
from symprior.base.errors import InputError, UndecidedError
from symprior.base.slopes import Slope

Integrator = Callable[[sp.Expr, Mapping[sp.Basic, float]], Any]

COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    sp.Eq: operator.eq, sp.Ne: operator.ne, sp.Lt: operator.lt,
    sp.Le: operator.le, sp.Gt: operator.gt, sp.Ge: operator.ge,
}  # fmt: skip
_MPMATH_NAMES = {
    "Abs": "fabs", "ceiling": "ceil", "polygamma": "psi", "uppergamma": "gammainc", "LambertW": "lambertw",
    "Ei": "ei", "elliptic_k": "ellipk", "elliptic_e": "ellipe", "RisingFactorial": "rf",
    "FallingFactorial": "ff", "Exp1": "e", "EulerGamma": "euler", "Catalan": "catalan", "Infinity": "inf",
    "NegativeInfinity": "ninf", "NaN": "nan", "ComplexInfinity": "nan", "Pi": "pi", "ImaginaryUnit": "j",
    "Mod": "fmod", "GoldenRatio": "phi",
}  # fmt: skip
_LONGEST_WRITTEN_SUM = 20_000
_per_thread = threading.local()  # mpmath's global precision is not safe to share


def precise(
    expr: sp.Basic, point: Mapping[sp.Basic, Any], digits: int = 40, integrator: Integrator | None = None
) -> Any:
    """An mpmath number, NaN where the formula is singular or not real; a bool for a condition."""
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


class _Walk:
    def __init__(self, context: Any, point: Mapping[sp.Basic, Any], integrator: Integrator | None) -> None:
        self.mp, self.integrator = context, integrator
        self.point: MutableMapping[sp.Basic, Any] = {key: self._number(value) for key, value in point.items()}
        self.seen: dict[sp.Basic, Any] = {}

    def _number(self, value: Any) -> Any:
        return _Walk(self.mp, {}, None).of(value) if isinstance(value, sp.Basic) else self.mp.convert(value)

    def _moved(self, changes: Mapping[sp.Basic, Any]) -> _Walk:
        moved = _Walk(self.mp, changes, self.integrator)
        moved.point = ChainMap(moved.point, self.point)  # not a copy: a sample may be long
        return moved

    def of(self, expr: Any) -> Any:
        if expr not in self.seen:
            self.seen[expr] = self.point[expr] if expr in self.point else self._evaluate(expr)
        return self.seen[expr]

    def _evaluate(self, expr: Any) -> Any:
        mp = self.mp
        if expr.is_Rational:
            return mp.mpf(int(expr.p)) / int(expr.q)
        if expr.is_Float:
            return mp.mpf(expr._mpf_)
        if expr in (sp.true, sp.false):
            return bool(expr)
        if isinstance(expr, sp.Indexed) and not all(index.is_Integer for index in expr.indices):
            return self.of(expr.base[tuple(int(self.of(index)) for index in expr.indices)])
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
        if isinstance(expr, sp.Subs):
            return self._moved(dict(zip(expr.variables, map(self.of, expr.point), strict=True))).of(expr.expr)
        return self._apply(expr, [self.of(arg) for arg in expr.args])

    def _apply(self, expr: Any, args: list[Any]) -> Any:
        mp, name = self.mp, type(expr).__name__
        if expr.is_Add:
            return mp.fsum(args)
        if expr.is_Mul:
            return mp.fprod(args)
        if expr.is_Pow:
            return args[0] ** args[1]
        if isinstance(expr, sp.Tuple):
            return args
        if type(expr) in COMPARISONS:
            return COMPARISONS[type(expr)](*args)
        if isinstance(expr, sp.Max | sp.Min):
            return (max if isinstance(expr, sp.Max) else min)(args)
        if isinstance(expr, sp.Not):
            return not args[0]
        # These round to their limits, so 1 - erf(30) would be a steady, false 0. A visible error asks for more digits.
        if isinstance(expr, sp.erf):
            return mp.erf(args[0]) * (1 - 64 * mp.eps)
        if isinstance(expr, sp.lowergamma):
            return mp.gammainc(args[0], 0, args[1]) * (1 - 64 * mp.eps)
        if isinstance(expr, sp.gamma | sp.factorial) and mp.isnpint(args[0] + isinstance(expr, sp.factorial)):
            return mp.inf  # so that 1/(-1)! is 0, as in a probability function
        known = getattr(mp, _MPMATH_NAMES.get(name, name), None)
        if known is None or isinstance(expr, sp.core.function.AppliedUndef):
            raise UndecidedError(f"{expr} has no numerical value that symprior can compute.")
        tick()
        return known(*args) if args else +known

    def _accumulate(self, expr: Any) -> Any:
        *inner, (index, first, last) = expr.limits
        if not isinstance(expr, sp.Integral) and self.of(last) - self.of(first) <= _LONGEST_WRITTEN_SUM:
            term = expr.func(expr.function, *inner) if inner else expr.function
            counts = range(int(self.mp.floor(self.of(last) - self.of(first) + 1e-20)) + 1)
            values = [self._moved({index: self.of(first) + k}).of(term) for k in counts]
            return self.mp.fsum(values) if isinstance(expr, sp.Sum) else self.mp.fprod(values)
        return self._in_floating_point(expr)

    def _in_floating_point(self, expr: Any) -> Any:
        if self.integrator is None or isinstance(expr, sp.Product):
            raise UndecidedError(f"{expr} has no numerical value that symprior can compute.")
        return self.mp.convert(self.integrator(expr, {key: float(v) for key, v in self.point.items()}))
