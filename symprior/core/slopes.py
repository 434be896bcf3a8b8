"""Derivatives of special functions that have no name of their own, such as ζ′(s)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import mpmath
import sympy as sp
from sympy.core.symbol import Str

from symprior.core.contents import has
from symprior.core.functions import FUNCTIONS, evaluated


class Slope(sp.Function):
    """Slope(Str(name), Tuple(orders), *arguments). SymPy's own Derivative takes no numbers or formulas."""

    is_real = True

    @staticmethod
    def with_orders(kind: type[sp.Function], orders: Sequence[int], *arguments: sp.Expr) -> sp.Expr:
        return Slope(Str(kind.__name__), sp.Tuple(*orders), *arguments) if any(orders) else kind(*arguments)

    @staticmethod
    def of(call: sp.Function, place: int) -> Slope:
        """The derivative of a call in its argument at `place`."""
        if not isinstance(call, Slope):
            call = Slope(Str(type(call).__name__), sp.Tuple(*[0] * len(call.args)), *call.args)
        orders = [order + (k == place) for k, order in enumerate(call.orders)]
        return Slope.with_orders(call.kind, orders, *call.arguments)

    @property
    def kind(self) -> type[sp.Function]:
        return getattr(sp, self.args[0].name)

    @property
    def orders(self) -> list[int]:
        return [int(order) for order in self.args[1]]

    @property
    def arguments(self) -> tuple[sp.Expr, ...]:
        return self.args[2:]

    def _eval_derivative(self, x: sp.Symbol) -> sp.Expr:
        return sp.Add(*(Slope.of(self, k) * argument.diff(x) for k, argument in enumerate(self.arguments)))

    def number(self, context: Any, arguments: list[Any]) -> Any:
        if self.kind is sp.zeta and not any(self.orders[1:]):
            return context.zeta(*arguments, derivative=self.orders[0])
        form = FUNCTIONS[self.kind].mpmath or self.kind.__name__
        return context.diff(lambda *at: evaluated(form, context, *at), arguments, self.orders)

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        if not self.is_number:
            return None
        with mpmath.workprec(prec + 10):
            value = self.number(mpmath.mp, [argument._to_mpmath(prec + 10) for argument in self.arguments])
        return sp.Expr._from_mpmath(value, prec)

    @property
    def is_number(self) -> bool:
        return all(argument.is_number for argument in self.arguments)


def as_slope(node: sp.Subs | sp.Derivative) -> Slope | None:
    """The same derivative, if it is of one call in that call's own arguments."""
    inner, point = node, {}
    if isinstance(node, sp.Subs):
        inner, point = node.expr, dict(zip(node.variables, node.point, strict=True))
    if not isinstance(inner, sp.Derivative) or type(call := inner.expr) not in FUNCTIONS:
        return None
    orders = [inner.variables.count(argument) for argument in call.args]
    if not all(x in call.args and sp.Tuple(*call.args).count(x) == 1 for x in inner.variables):
        return None
    if not has(call.diff(*inner.variables), sp.Derivative, sp.meijerg):
        return None  # it has a formula, and was only not worked out
    return Slope.with_orders(type(call), orders, *(argument.subs(point) for argument in call.args))
