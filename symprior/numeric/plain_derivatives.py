"""ζ′(s) and its like, in SymPy's own classes.

SymPy can write such a derivative at a number, as a `Subs`, but cannot evaluate it: `evalf` leaves it standing in a
formula, and recurses without end on it alone. So the first such result gives `Subs` the evaluation that it lacks.
Every other `Subs` behaves as before.
"""

from __future__ import annotations

import functools

import sympy as sp

from symprior.core.contents import has
from symprior.core.slopes import Slope, as_slope


def with_plain_derivatives(expr: sp.Basic) -> sp.Basic:
    if not has(expr, Slope):
        return expr
    _teach_subs_to_evaluate()
    return expr.replace(lambda node: isinstance(node, Slope), _as_derivative)


def _as_derivative(slope: Slope) -> sp.Expr:
    """In the argument itself where that is a symbol of its own, and else at a point."""
    places, by, point = list(slope.arguments), [], {}
    for k, (argument, order) in enumerate(zip(slope.arguments, slope.orders, strict=True)):
        if order and not (argument.is_Symbol and sp.Tuple(*slope.arguments).count(argument) == 1):
            places[k] = sp.Dummy("xi")
            point[places[k]] = argument
        by += [(places[k], order)] if order else []
    return sp.Subs(sp.Derivative(slope.kind(*places), *by), list(point), list(point.values()))


@functools.cache
def _teach_subs_to_evaluate() -> None:
    by_sympy = sp.Subs.evalf

    def value(self: sp.Subs, prec: int) -> sp.Expr | None:
        slope = as_slope(self)
        return None if slope is None else slope._eval_evalf(prec)

    def evalf(self: sp.Subs, prec: int | None = None, **options: object) -> sp.Expr:
        if as_slope(self) is None or self.doit() != self:
            return by_sympy(self, prec, **options)
        return sp.Expr.evalf(self, prec or 15, **options)

    sp.Subs._eval_evalf, sp.Subs.evalf, sp.Subs.n = value, evalf, evalf
