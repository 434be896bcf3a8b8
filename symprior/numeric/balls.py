"""Formulas in FLINT's ball arithmetic, where each value carries a bound on its error.

A formula is turned once into nested closures, which take about a microsecond for each node. Whatever the balls cannot
settle, such as a pole or a point on a boundary, raises `Unsure`.
"""

from __future__ import annotations

import functools
import operator
import threading
from collections.abc import Callable, Mapping
from typing import TypeAlias, TypeVar

import sympy as sp
from flint import arb, ctx, fmpq

from symprior.core.domains import Domain, Span
from symprior.core.functions import Untyped, facts

T = TypeVar("T")
Ball: TypeAlias = Untyped
Balls = Mapping[sp.Basic, Ball]
Formula = Callable[[Balls], Ball]
Condition = Callable[[Balls], bool]

BITS = (128, 1024, 4096, 16384)  # each is tried where the last was too few
_LARGEST_ORDER = 1_000  # of a hypergeometric series
_CONSTANTS = {
    sp.pi: arb.pi,
    sp.E: arb.const_e,
    sp.EulerGamma: arb.const_euler,
    sp.oo: arb.pos_inf,
    -sp.oo: arb.neg_inf,
}
_OPPOSITES = {
    sp.Lt: (operator.lt, operator.ge), sp.Le: (operator.le, operator.gt), sp.Eq: (operator.eq, operator.ne),
    sp.Gt: (operator.gt, operator.le), sp.Ge: (operator.ge, operator.lt), sp.Ne: (operator.ne, operator.eq),
}  # fmt: skip
_precision_is_ours = threading.RLock()  # FLINT has one precision for the whole process


class Unsure(Exception):
    pass


class TooWide(Unsure):
    """So much cancelled that more bits are needed."""


def with_bits(bits: int, work: Callable[[], T]) -> T:
    with _precision_is_ours:
        before, ctx.prec = ctx.prec, bits
        try:
            return work()
        finally:
            ctx.prec = before


def of_ratio(top: int, bottom: int) -> Ball:
    return arb(top) if bottom == 1 else arb(fmpq(top, bottom))


def about(value: float, relative_error: float) -> Ball:
    return arb(value) * _near_one(relative_error) if relative_error else arb(value)


@functools.cache
def _near_one(radius: float) -> Ball:
    return arb(1, radius)


def as_float(ball: Ball, bits: int) -> float:
    """If so many bits of it are right, and a float has room for it."""
    value = float(ball)
    if ball.is_zero() or (1e-300 < abs(value) < 1e300 and ball.rel_accuracy_bits() >= bits):
        return value
    is_wide = ball.is_finite() and ball.rel_accuracy_bits() < bits and ball.rad() > 1e-300
    raise TooWide if is_wide else Unsure


def formula(expr: sp.Expr) -> Formula:
    if expr.is_Symbol:
        return operator.itemgetter(expr)
    if expr.is_Rational or expr in _CONSTANTS:
        return _constant(of_ratio(int(expr.p), int(expr.q)) if expr.is_Rational else _CONSTANTS[expr]())
    if expr.is_Float:
        sign, mantissa, exponent, _ = expr._mpf_
        return _constant(arb(((-1) ** sign * int(mantissa), int(exponent))))
    if isinstance(expr, sp.expint) and expr.args[0] == 1:
        inside = formula(expr.args[1])
        return lambda balls: -(-u).ei() if (u := inside(balls)) > 0 else u.nan()
    if isinstance(expr, sp.Tuple):
        members = list(map(formula, expr))
        return lambda balls: [member(balls) for member in members]
    if isinstance(expr, sp.Piecewise):
        return _first_of([(formula(piece), condition(where)) for piece, where in expr.args])
    if expr.is_Pow and expr.exp.is_Integer:
        base, power = formula(expr.base), int(expr.exp)
        return lambda balls: base(balls) ** power
    if expr.is_Add or expr.is_Mul or expr.is_Pow:
        operation = operator.add if expr.is_Add else operator.mul if expr.is_Mul else operator.pow
        return functools.reduce(functools.partial(_of_two, operation), (formula(a) for a in expr.args))
    if function := _function(expr):
        if isinstance(expr, sp.hyper):
            function = functools.partial(_series, function)
        elif len(expr.args) > 1 and ctx.prec > BITS[0]:
            raise Unsure  # FLINT may then fall back on quadrature, and cannot be interrupted
        first, *others = parts = [formula(arg) for arg in expr.args]
        if others:
            return lambda balls: function(*[part(balls) for part in parts])
        return lambda balls: function(first(balls))
    if (define := facts(expr).definition) and (defined := define(*expr.args)) != expr:
        return formula(defined)
    raise Unsure


def _function(call: sp.Expr) -> Callable[..., Ball] | None:
    form = facts(call).ball
    return getattr(arb, form) if form and isinstance(form, str) else form or None


def _series(total: Callable[..., Ball], upper: list[Ball], lower: list[Ball], z: Ball) -> Ball:
    """FLINT gives no value if that takes many more terms than there are bits. One that is entire has one."""
    is_entire = len(upper) <= len(lower) and all(b > 0 for b in lower)
    if not all(abs(a) < _LARGEST_ORDER for a in (*upper, *lower)) or not (is_entire or ctx.prec == BITS[0]):
        raise Unsure
    if not (value := total(upper, lower, z)).is_finite() and is_entire and z.is_finite():
        raise TooWide
    return value


def _constant(ball: Ball) -> Formula:
    return lambda balls: ball


def _of_two(operation: Callable[[Ball, Ball], Ball], first: Formula, second: Formula) -> Formula:
    return lambda balls: operation(first(balls), second(balls))


def _first_of(cases: list[tuple[Formula, Condition]]) -> Formula:
    def value(balls: Balls) -> Ball:
        for piece, holds in cases:
            if holds(balls):
                return piece(balls)
        raise Unsure

    return value


def condition(expr: sp.Basic) -> Condition:
    if expr in (sp.true, sp.false):
        return _constant(bool(expr))
    if isinstance(expr, sp.And | sp.Or):
        parts, joined = (
            [condition(arg) for arg in expr.args],
            all if isinstance(expr, sp.And) else any,
        )
        return lambda balls: joined(part(balls) for part in parts)
    if type(expr) not in _OPPOSITES:
        raise Unsure
    return _of_two(functools.partial(_is_so, type(expr)), *(formula(side) for side in expr.args))


def _is_so(relation: type, left: Ball, right: Ball) -> bool:
    """Between balls, a comparison is true only where it is certain."""
    holds, fails = _OPPOSITES[relation]
    if holds(left, right):
        return True
    if left.is_finite() and fails(left, right):
        return False
    raise Unsure


def membership(x: sp.Symbol, domain: Domain) -> Condition:
    spans = [_in_span(x, span) for span in domain.spans]
    return spans[0] if len(spans) == 1 else lambda balls: any(span(balls) for span in spans)


def _in_span(x: sp.Symbol, span: Span) -> Condition:
    low, high, step, origin = (formula(end) for end in (span.low, span.high, span.step, span.origin))
    above, below = sp.Ge if span.low_closed else sp.Gt, sp.Le if span.high_closed else sp.Lt

    def holds(balls: Balls) -> bool:
        value = balls[x]
        if not (_is_so(above, value, low(balls)) and _is_so(below, value, high(balls))):
            return False
        if not span.discrete or (steps := (value - origin(balls)) / step(balls)).is_integer():
            return True
        if steps.contains_integer():
            raise Unsure
        return False

    return holds
