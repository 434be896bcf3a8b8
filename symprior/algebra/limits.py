"""How a formula behaves at an end: its leading term, and its limit."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import sympy as sp

from symprior.algebra import special
from symprior.algebra.derivatives import derivative
from symprior.algebra.growth import STEADY, Growth, T
from symprior.algebra.positivity import POSITIVE
from symprior.algebra.products import expanded, product
from symprior.algebra.series import Arithmetic, NeedMoreTerms, Series
from symprior.algebra.signs import NeedSign, direction, sign
from symprior.core import build
from symprior.core.contents import UNDEFINED
from symprior.core.context import Context
from symprior.core.domains import End
from symprior.core.errors import UndecidedError
from symprior.core.functions import FUNCTIONS, STAIRS, facts
from symprior.core.inverses import INVERSES, Inverse, inverted
from symprior.core.known import require_known

R = TypeVar("R")
_U = sp.Dummy("u", positive=True)
_JUMPS = [kind for kind, function in FUNCTIONS.items() if function.breaks and function.is_bounded]
_NOT_PLAIN = (sp.Piecewise, sp.atan, sp.gamma, *STAIRS, *_JUMPS, *INVERSES)


class NoExpansion(UndecidedError):
    pass


def leading_term(
    expr: sp.Expr, end: End, context: Context, *, generic: bool = False
) -> tuple[sp.Expr, Growth]:
    """(c, growth) with expr ~ c × growth, where t is `scale_at(end)`. Unless `generic`, c is shown not to vanish."""
    return _with_enough_terms(expr, end, context, generic, lambda walk, series: walk.math.leading(series))


def limit(expr: sp.Expr, end: End, context: Context) -> sp.Expr:
    """The one-sided limit, for generic values of the other symbols."""

    def read(walk: _Expansion, series: Series) -> sp.Expr:
        if any(error.trend(context) >= 0 for error in series.errors):  # as in x + sin x
            coefficient, growth = walk.math.leading(series)
            if growth.trend(context) > 0:
                return direction(coefficient, context) * sp.oo
        large, constant, _ = walk.math.parts(series)
        return direction(walk.math.leading(Series(large))[0], context) * sp.oo if large else constant

    require_known(expr)
    if not expr.has_free(end.variable):
        return expr
    if (found := inverted(expr)) and not found[0].parts.has(end.variable):
        return _limit_of_an_inverse(expr, limit(found[1], end, context), context)
    return _with_enough_terms(expr, end, context, True, read)


def _limit_of_an_inverse(call: sp.Expr, height: sp.Expr, context: Context) -> sp.Expr:
    """As its argument tends to `height`. An end of the image gives an end of the range."""
    curve, _ = inverted(call)  # type: ignore[misc]
    for end, reached in zip(curve.ends, curve.limits, strict=True):
        if height == reached or not (
            sp.Tuple(height, reached).has(sp.oo, -sp.oo) or product(height - reached, context).number
        ):
            return end
        if height.is_infinite or reached.is_infinite:
            continue
        if 0 in sign(height - reached, context):
            raise NeedSign(height - reached)
    if height.is_infinite:
        raise NoExpansion(f"{call} is not real so far out.")
    place = 0 if isinstance(call, sp.LambertW) else len(call.args) - 1
    return product(call.func(*call.args[:place], height, *call.args[place + 1 :]), context).expr


def series_terms(expr: sp.Expr, end: End, context: Context, order: int) -> list[sp.Expr]:
    """The terms of an asymptotic series that no error term swamps."""
    require_known(expr)
    try:
        series = _Expansion(end, Arithmetic(context, order, True)).of(expr)
    except NeedMoreTerms:
        raise NoExpansion(f"Every term of the series for {expr} cancelled.") from None
    return [coefficient * growth.expr(scale_at(end)) for growth, coefficient in series.terms.items()]


def scale_at(end: End) -> sp.Expr:
    """The quantity that tends to +∞ at this end."""
    if end.point.is_infinite:
        return -end.side * end.variable
    return 1 / (end.side * (end.variable - end.point))


def _with_enough_terms(
    expr: sp.Expr, end: End, context: Context, generic: bool, read: Callable[[_Expansion, Series], R]
) -> R:
    require_known(expr)
    for order in (2, 4, 7):
        walk = _Expansion(end, Arithmetic(context, order, generic))
        try:
            return read(walk, walk.of(expr))
        except NeedMoreTerms:
            continue
    raise NoExpansion(f"How {expr} behaves as {end.variable} tends to {end.point} could not be found.")


class _Expansion:
    def __init__(self, end: End, math: Arithmetic) -> None:
        self.math, self.context, self.x = math, math.context, end.variable
        if end.point.is_infinite:
            start = Series({T: sp.Integer(-end.side)})
        else:
            start = math.add(math.constant(end.point), Series({T.inverse(): sp.Integer(end.side)}))
        self.seen = {self.x: start}

    def of(self, expr: sp.Expr) -> Series:
        if expr not in self.seen:
            self.seen[expr] = self._expand(expr)
        return self.seen[expr]

    def _expand(self, expr: sp.Expr) -> Series:
        math = self.math
        if not expr.has_free(self.x):
            return math.constant(expr)
        if expr.is_Add or expr.is_Mul:
            return (math.add if expr.is_Add else math.multiply)(*map(self.of, expr.args))
        if expr.is_Pow:
            if expr.exp.has_free(self.x):
                return math.exp(math.multiply(self.of(expr.exp), math.log(self.of(expr.base))))
            return math.power(self.of(expr.base), expr.exp)
        if isinstance(expr, sp.exp | sp.log):
            return (math.exp if isinstance(expr, sp.exp) else math.log)(self.of(expr.args[0]))
        if isinstance(expr, sp.Abs):
            return self.of(self._side(expr.args[0]) * expr.args[0])
        if isinstance(expr, sp.Max | sp.Min):
            return self.of(expr.rewrite(sp.Piecewise))
        if isinstance(expr, sp.Piecewise):
            return self.of(next(piece for piece, holds in expr.args if self._eventually(holds)))
        if expansion := facts(expr).expansion:
            return self.of(expansion(*expr.args))
        if (simpler := special.by_definition(expr)) is not None:
            return self.of(simpler)
        if isinstance(expr, sp.Function) and not any(arg.has_free(self.x) for arg in expr.args[:-1]):
            return self._of_function(expr)
        raise NoExpansion(f"No expansion of {expr} in {self.x} is known.")

    def _side(self, expr: sp.Expr) -> int:
        series = self.of(expr)
        return direction(self.math.leading(series)[0], self.context) if series.terms or series.errors else 0

    def _eventually(self, condition: sp.Basic) -> bool:
        if condition.is_Relational:
            return bool(condition.func(self._side(condition.lhs - condition.rhs), 0))
        return bool(condition.func(*map(self._eventually, condition.args)) if condition.args else condition)

    def _of_function(self, call: sp.Function) -> Series:
        z = call.args[-1]
        if isinstance(call, sp.sin | sp.cos) and self._grows(z):
            return Series({}, (STEADY,))
        if self._grows(z):
            return self._at_infinity(call, z, self._side(z))
        _, point, small = self.math.parts(self.of(z))
        if point.is_Integer and point <= 0 and isinstance(call, sp.gamma | sp.polygamma):
            return self.of(_past_pole(call))
        if point == 0 and isinstance(call, sp.besseli | sp.besselk | sp.uppergamma):
            return self._at_zero(call, z)
        if isinstance(call, Inverse) and not self._is_smooth_at(call, point):
            raise NoExpansion(f"{call} may not be smooth at {point}.")
        if isinstance(call, sp.polylog) and point == 0:
            return self._in_powers(z, lambda k: sp.Integer(k) ** -call.args[0] if k else sp.S.Zero)
        if isinstance(call, sp.polylog) and point == 1 and call.args[0] == 2:
            return self.of(sp.pi**2 / 6 - sp.log(z) * sp.log(1 - z) - sp.polylog(2, 1 - z))
        breaks = facts(call).breaks
        if isinstance(call, (*STAIRS, sp.atan2)) or (breaks and breaks(*call.args[:-1], point) == 0):
            raise NoExpansion(f"{call.func} is not smooth at {point}.")
        derivatives = [call.func(*call.args[:-1], _U)]

        def coefficient(k: int) -> sp.Expr:
            while len(derivatives) <= k:
                derivatives.append(derivative(derivatives[-1], _U))
            value = derivatives[k].subs(_U, point)
            if value.has(*UNDEFINED, sp.oo, -sp.oo):
                raise NoExpansion(f"{call.func} is not smooth at {point}.")
            return value / sp.factorial(k)

        if isinstance(call, sp.gamma | sp.polygamma) and not self.math.generic and not point.is_number:
            direction(point, self.context)  # a pole may lie at some value of the symbols
        return self.math.taylor(coefficient, small)

    def _is_smooth_at(self, call: Inverse, point: sp.Expr) -> bool:
        """Inside the image, where the curve's slope is not 0."""
        curve, there = call.curve, Inverse(*call.args[:-1], point)
        gaps = (point - end for end in curve.limits if not end.is_infinite)
        return all(
            0 not in sign(part, self.context) for part in (*gaps, curve.slope.xreplace({curve.x: there}))
        )

    def _grows(self, z: sp.Expr) -> bool:
        return any(growth.trend(self.context) > 0 for growth in self.of(z).terms)

    def _in_powers(self, small: sp.Expr, coefficient: Callable[[int], sp.Expr]) -> Series:
        return self.math.taylor(coefficient, self.of(small))

    def _at_infinity(self, call: sp.Function, z: sp.Expr, side: int) -> Series:
        math, order = self.math, call.args[0]
        if isinstance(call, sp.atan):
            return self.of(side * sp.pi / 2 - sp.atan(1 / z, evaluate=False))
        if side < 0 and isinstance(call, sp.polylog) and order == 2:
            return self.of(-(sp.pi**2) / 6 - sp.log(-z) ** 2 / 2 - sp.polylog(2, 1 / z))
        if isinstance(call, sp.erf):
            tail = self._in_powers(1 / z**2, lambda k: (-1) ** k * sp.rf(sp.S.Half, k))
            return math.add(
                math.constant(side), math.multiply(self.of(-sp.exp(-(z**2)) / (z * sp.sqrt(sp.pi))), tail)
            )
        if side > 0 and isinstance(call, sp.gamma):
            stirling = self._in_powers(
                1 / z, lambda k: sp.bernoulli(k + 1) / (k * (k + 1)) if k else sp.S.Zero
            )
            return math.exp(
                math.add(self.of((z - sp.S.Half) * sp.log(z) - z + sp.log(2 * sp.pi) / 2), stirling)
            )
        if side > 0 and isinstance(call, sp.polygamma) and order.is_Integer:
            if order == 0:
                rest = self._in_powers(1 / z, lambda k: -sp.bernoulli(k, 1) / k if k else sp.S.Zero)
                return math.add(self.of(sp.log(z)), rest)
            rest = self._in_powers(
                1 / z, lambda k: sp.bernoulli(k, 1) * sp.gamma(k + order) / sp.factorial(k)
            )
            return math.multiply(self.of((-1) ** (order + 1) / z**order), rest)
        if side > 0 and isinstance(call, sp.uppergamma):
            rest = self._in_powers(1 / z, lambda k: sp.ff(order - 1, k))
            return math.multiply(self.of(z ** (order - 1) * sp.exp(-z)), rest)
        if side > 0 and isinstance(call, sp.besseli | sp.besselk):
            way = 1 if isinstance(call, sp.besselk) else -1

            def hankel(k: int) -> sp.Expr:
                return sp.Mul(*(way * (4 * order**2 - (2 * j + 1) ** 2) / (8 * j + 8) for j in range(k)))

            front = sp.exp(-way * z) * sp.sqrt(sp.pi**way / (2 * z))
            return math.multiply(self.of(front), self._in_powers(1 / z, hankel))
        if side > 0 and isinstance(call, sp.zeta) and len(call.args) == 1:
            return math.add(self.of(1 + 2**-z), Series({}, (math.leading(self.of(3**-z))[1],)))
        raise NoExpansion(f"No expansion of {call} for large arguments is known.")

    def _at_zero(self, call: sp.Function, z: sp.Expr) -> Series:
        math, order = self.math, call.args[0]
        if isinstance(call, sp.besseli):
            rest = self._in_powers(z**2 / 4, lambda k: 1 / (sp.factorial(k) * sp.gamma(order + k + 1)))
            return math.multiply(self.of((z / 2) ** order), rest)
        if order == 0:
            start = -sp.log(z / 2 if isinstance(call, sp.besselk) else z) - sp.EulerGamma
            return math.add(self.of(start), Series({}, (math.leading(self.of(sp.sqrt(z)))[1],)))
        if isinstance(call, sp.uppergamma) and sign(order, self.context) == POSITIVE:
            rest = self._in_powers(z, lambda k: -((-1) ** k) / (sp.factorial(k) * (order + k)))
            return math.add(math.constant(sp.gamma(order)), math.multiply(self.of(z**order), rest))
        if isinstance(call, sp.besselk):
            size = direction(order, self.context) * order
            front = self.of(sp.gamma(size) / 2 * (z / 2) ** -size)
            slower = math.leading(self.of(z ** expanded(size / (1 + size), self.context)))[1]
            return math.multiply(front, Series({STEADY: sp.S.One}, (slower,)))
        raise NoExpansion(f"No expansion of {call} at 0 is known.")


def _past_pole(call: sp.Function) -> sp.Expr:
    z = call.args[-1]
    if isinstance(call, sp.gamma):
        return sp.gamma(z + 1) / z
    order = call.args[0]
    return sp.polygamma(order, z + 1) - (-1) ** order * sp.factorial(order) / z ** (order + 1)


def value_or_limit(expr: sp.Expr, end: End, context: Context) -> sp.Expr:
    """`limit`, by plain substitution where the formula is plainly continuous."""
    require_known(expr)
    if end.point.is_finite is not False and not expr.has(*_NOT_PLAIN):
        singular = [p.base for p in expr.atoms(sp.Pow) if not p.exp.is_Rational or p.exp < 0]
        singular += [call.args[0] for call in expr.atoms(sp.log)]
        at_end = {end.variable: end.point}
        if all(product(part.xreplace(at_end), context).number for part in singular):
            value = build.replaced(expr, at_end)
            if value in (sp.oo, -sp.oo) or not value.has(*UNDEFINED, sp.oo, -sp.oo):
                return value
    return limit(expr, end, context)
