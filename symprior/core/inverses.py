"""Functions that are known only as the inverse of a monotone formula. Lambert's W is one that has a name."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple

import sympy as sp

from symprior.core.contents import nodes_in


class Curve(NamedTuple):
    """`formula` is smooth, and rises (`way` 1) or falls (-1) strictly as `x` runs between `ends`."""

    x: sp.Symbol
    formula: sp.Expr
    slope: sp.Expr
    way: int
    ends: tuple[sp.Expr, sp.Expr]
    limits: tuple[sp.Expr, sp.Expr]  # of the formula, at those ends

    def at(self, value: sp.Expr) -> sp.Expr:
        return self.formula.xreplace({self.x: value})

    def map(self, change: Callable[[sp.Expr], sp.Expr]) -> Curve:
        x, formula, slope, low, high, first, last = map(change, self.parts)
        return Curve(x, formula, slope, self.way, (low, high), (first, last))

    @property
    def parts(self) -> sp.Tuple:
        return sp.Tuple(self.x, self.formula, self.slope, *self.ends, *self.limits)


def _place(k: int) -> sp.Symbol:
    return sp.Symbol(f"_{k}", real=True)


class Definition(sp.Atom):
    """A curve in numbered symbols. SymPy sees an atom, so no substitution or search reaches inside."""

    def __new__(cls, name: str, curve: Curve) -> Definition:
        definition = super().__new__(cls)
        definition.name, definition.curve = name, curve
        return definition

    def __getnewargs__(self) -> tuple[str, Curve]:
        return self.name, self.curve

    @property
    def constants(self) -> list[sp.Symbol]:
        return [_place(k) for k in range(1, len(self.curve.parts.free_symbols))]

    def _hashable_content(self) -> tuple[object, ...]:
        return self.name, self.curve.way, self.curve.parts

    def _sympystr(self, printer: sp.StrPrinter) -> str:
        return f"{self.name}: {self.curve.formula} on {self.curve.ends}"


class Inverse(sp.Function):
    """Inverse(definition, *constants, y): the one x at which a curve has the height y."""

    is_real = is_commutative = True

    @staticmethod
    def of(name: str, curve: Curve, y: sp.Expr) -> Inverse:
        constants = sorted(curve.parts.free_symbols - {curve.x}, key=str)
        places = {s: _place(k) for k, s in enumerate([curve.x, *constants])}
        return Inverse(Definition(name, curve.map(lambda part: part.xreplace(places))), *constants, y)

    @property
    def name(self) -> str:
        return str(self.args[0].name)

    @functools.cached_property
    def curve(self) -> Curve:
        values = dict(zip(self.args[0].constants, self.args[1:-1], strict=True))
        return self.args[0].curve.map(lambda part: part.xreplace(values))

    @property
    def is_number(self) -> bool:
        return False  # SymPy would ask for a value, which only `numeric` can find

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        """By the inverse function theorem, and in a constant by the implicit one."""
        own, values = self.args[0].curve, {_place(k): v for k, v in enumerate([self, *self.args[1:-1]])}
        rise = 1 if argindex == len(self.args) else -own.formula.diff(_place(argindex - 1))
        return (rise / own.slope).xreplace(values)

    def _eval_derivative(self, x: sp.Symbol) -> sp.Expr:
        moving = ((k, arg) for k, arg in enumerate(self.args[1:], 2) if arg.has_free(x))
        return sp.Add(*(self.fdiff(k) * arg.diff(x) for k, arg in moving))

    def _eval_evalf(self, prec: int) -> None:
        return None

    def as_undefined(self) -> sp.Expr:
        """In plain SymPy: a function named after the old variable."""
        return sp.Function(self.name)(self.args[-1], *self.args[1:-1])

    def _sympystr(self, printer: sp.StrPrinter) -> str:
        return str(printer.doprint(self.as_undefined()))


INVERSES = (Inverse, sp.LambertW)
_W = _place(0)
_UPPER, _LOWER = (
    Curve(_W, _W * sp.exp(_W), (1 + _W) * sp.exp(_W), way, ends, limits)
    for way, ends, limits in (
        (1, (sp.S.NegativeOne, sp.oo), (-sp.exp(-1), sp.oo)),
        (-1, (-sp.oo, sp.S.NegativeOne), (sp.S.Zero, -sp.exp(-1))),
    )
)


def inverted(call: sp.Basic) -> tuple[Curve, sp.Expr] | None:
    """The curve that a call is the inverse of, and the height that it asks about."""
    if isinstance(call, Inverse):
        return call.curve, call.args[-1]
    if isinstance(call, sp.LambertW) and call.args[1:] in ((), (-1,)):  # the other branches are not real
        return _LOWER if call.args[1:] else _UPPER, call.args[0]
    return None


def inverses_in(expr: sp.Basic) -> list[tuple[sp.Expr, Curve, sp.Expr]]:
    """Each call, with its curve and its height. One that lies inside another comes first."""
    calls = sorted(nodes_in(expr, *INVERSES), key=lambda call: (len(nodes_in(call, *INVERSES)), str(call)))
    return [(call, *found) for call in calls if (found := inverted(call))]


def with_distinct_names(expr: sp.Basic) -> sp.Basic:
    """Two maps of one variable would both have the inverse x(y). They become x_1(y) and x_2(y)."""
    by_name: dict[str, list[Definition]] = {}
    for definition in sorted(nodes_in(expr, Definition), key=str):
        by_name.setdefault(definition.name, []).append(definition)
    clashes = (enumerate(group, 1) for group in by_name.values() if group[1:])
    return expr.xreplace(
        {own: Definition(f"{own.name}_{k}", own.curve) for group in clashes for k, own in group}
    )


def equations_of(expr: sp.Basic) -> tuple[sp.Basic, ...]:
    """What defines each nameless inverse in a formula: its equation, and the finite ends of its range."""
    found = []
    for call, curve, y in inverses_in(with_distinct_names(expr)):
        if isinstance(call, Inverse):
            bounds = zip((sp.Gt, sp.Lt), curve.ends, strict=True)
            found.append(sp.Eq(curve.at(call), y, evaluate=False))
            found += (order(call, end, evaluate=False) for order, end in bounds if not end.is_infinite)
    return tuple(found)
