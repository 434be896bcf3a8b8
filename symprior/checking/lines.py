"""Reading a displayed line back: names become their values, and inert nodes are carried out."""

from __future__ import annotations

from typing import Any

import sympy as sp

from symprior.algebra.limits import limit
from symprior.base.display import At, Det, Label, Partial, plain
from symprior.base.errors import UndecidedError
from symprior.base.evidence import End
from symprior.base.integrals import put
from symprior.base.scope import Scope


class Names:
    """What each name stands for, by the latest line that defined it."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self.density: sp.Expr | None = None  # what an expectation is taken under
        self.data: tuple[sp.Symbol, ...] = ()

    def define(self, name: Any, value: Any) -> None:
        if isinstance(name, Label):
            self.values[str(name.args)] = value
            if name.kind == "density" and len(name.given):
                self.density, self.data = value, tuple(name.of)

    def resolved(self, shown: Any, scope: Scope) -> Any:
        return self._carried_out(scope.adopt(plain(shown)), scope)

    def _carried_out(self, expr: Any, scope: Scope) -> Any:
        if isinstance(expr, Label):
            if str(expr.args) not in self.values:
                raise UndecidedError("A line uses a name that no earlier line defines.")
            return scope.adopt(self.values[str(expr.args)])
        if not expr.has(Label, Partial, Det, At, sp.Limit):
            return expr
        if isinstance(expr, sp.MatrixBase):
            return expr.applyfunc(lambda entry: self._carried_out(entry, scope))
        args = [self._carried_out(arg, scope) for arg in expr.args]
        if isinstance(expr, Partial):
            return differentiated(*args)
        if isinstance(expr, Det):
            return args[0].det(method="berkowitz")
        if isinstance(expr, At):
            return put(args[0], dict(zip(args[1], args[2], strict=True)))
        if isinstance(expr, sp.Limit):
            return limit(args[0], End(args[1], args[2], -1), scope)
        if expr.is_Mul and any(isinstance(arg, sp.MatrixBase) for arg in args):
            return sp.prod(args)
        return expr.func(*args)


def differentiated(expr: sp.Expr, *by: sp.Symbol) -> sp.Expr:
    """By SymPy's own rules, almost everywhere."""
    for x in by:
        expr = _derivative(expr, x)
    return expr


def _derivative(expr: sp.Expr, x: sp.Symbol) -> sp.Expr:
    # SymPy differentiates |u| through re and im unless it can see that u is real.
    real = {node: sp.Dummy(real=True) for node in expr.atoms(sp.Abs, sp.sign) if node.has_free(x)}
    outermost = {
        node: d for node, d in real.items() if not any(node != other and other.has(node) for other in real)
    }
    hidden = expr.xreplace(outermost)
    total = hidden.diff(x)
    for node, dummy in outermost.items():
        if isinstance(node, sp.Abs):
            total += hidden.diff(dummy) * sp.sign(node.args[0]) * _derivative(node.args[0], x)
    return total.xreplace({dummy: node for node, dummy in outermost.items()})
