"""Derivatives of special functions that have no name of their own, such as ζ′(s)."""

from __future__ import annotations

from typing import Any

import mpmath
import sympy as sp
from sympy.core.symbol import Str


class Slope(sp.Function):
    """Slope(Str(name), Tuple(orders), *arguments). SymPy's own Derivative takes no numbers or formulas."""

    is_real = True

    @staticmethod
    def of(call: sp.Function, place: int) -> Slope:
        """The derivative of a call in its argument at `place`."""
        if not isinstance(call, Slope):
            call = Slope(Str(type(call).__name__), sp.Tuple(*[0] * len(call.args)), *call.args)
        name, orders, *arguments = call.args
        return Slope(name, sp.Tuple(*(order + int(k == place) for k, order in enumerate(orders))), *arguments)

    def _eval_derivative(self, x: sp.Symbol) -> sp.Expr:
        return sp.Add(*(Slope.of(self, k) * argument.diff(x) for k, argument in enumerate(self.args[2:])))

    def number(self, context: Any, arguments: list[Any]) -> Any:
        name, orders = self.args[0].name, [int(order) for order in self.args[1]]
        if name == "zeta" and len(orders) == 1:
            return context.zeta(*arguments, derivative=orders[0])
        return context.diff(getattr(context, name), arguments, orders)

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        if not all(argument.is_number for argument in self.args[2:]):
            return None
        with mpmath.workprec(prec + 10):
            value = self.number(mpmath.mp, [argument._to_mpmath(prec + 10) for argument in self.args[2:]])
        return sp.Expr._from_mpmath(value, prec)

    @property
    def is_number(self) -> bool:
        return all(argument.is_number for argument in self.args[2:])
