"""Derivatives of real formulas, almost everywhere: a kink or a jump adds no delta function."""

from __future__ import annotations

import functools

import sympy as sp
from sympy.core.function import AppliedUndef, ArgumentIndexError

from symprior.core import build
from symprior.core.arrays import Element, IndexProduct, IndexSum
from symprior.core.caches import cached
from symprior.core.contents import has, symbols_in
from symprior.core.data_product import DataProduct
from symprior.core.display import SampleMax
from symprior.core.errors import UndecidedError
from symprior.core.functions import facts
from symprior.core.known import require_known
from symprior.core.slopes import Slope

_BY_FORMULA = (sp.gamma, sp.factorial, sp.polygamma, sp.erf, sp.erfc)


def derivative(expr: sp.Expr, x: sp.Symbol) -> sp.Expr:
    _require_independent(expr, x)
    return _derivative(expr, x)


def log_derivative(expr: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """The derivative of log|expr|, one factor at a time."""
    _require_independent(expr, x)
    return _log_derivative(expr, x)


def _require_independent(expr: sp.Expr, x: sp.Symbol | sp.Indexed) -> None:
    """What is not spelt x is taken not to move with it. But t[i] may be t[j], and is a part of t."""
    require_known(expr)
    require_known(x)
    if not isinstance(x, sp.Symbol | sp.Indexed):
        raise UndecidedError(f"symprior cannot differentiate with respect to {x}.")
    if not has(expr, Element, sp.Indexed):
        return
    if any(element.name == x.name for element in expr.atoms(Element)):
        raise UndecidedError(f"symprior cannot differentiate with respect to the whole array {x}.")
    for entry in expr.atoms(sp.Indexed):
        if x.is_Symbol:
            is_tied = str(entry.base) == x.name or x in entry.free_symbols
        else:
            is_bound = any(total.has(entry) for total in expr.atoms(sp.Sum, sp.Product, SampleMax))
            is_tied = str(entry.base) == str(x.base) and (
                is_bound
                or not all((i - j).is_Integer for i, j in zip(entry.indices, x.indices, strict=False))
            )
        if is_tied:
            raise UndecidedError(f"How {entry} moves with {x} could not be decided.")


def _derivative(expr: sp.Expr, x: sp.Symbol) -> sp.Expr:
    if x not in symbols_in(expr):
        return sp.S.Zero
    return _of_a_formula(expr, x) if expr.args and expr != x else sp.S.One


@cached
def _of_a_formula(expr: sp.Expr, x: sp.Symbol) -> sp.Expr:
    args = expr.args
    if expr.is_Add:
        return build.add(*(_derivative(term, x) for term in args))
    if expr.is_Mul:
        slopes = ((k, _derivative(factor, x)) for k, factor in enumerate(args))
        return build.add(
            *(build.mul(*args[:k], slope, *args[k + 1 :]) for k, slope in slopes if slope is not sp.S.Zero)
        )
    if expr.is_Pow:
        return _of_power(expr, x)
    if isinstance(expr, sp.exp):
        return build.mul(expr, _derivative(args[0], x))
    if isinstance(expr, sp.log):
        return _log_derivative(args[0], x)
    if slopes_of := facts(expr).slopes:
        return sp.Add(*(s * _derivative(a, x) for s, a in zip(slopes_of(*args), args, strict=True) if s != 0))
    if isinstance(expr, sp.Piecewise):
        return sp.Piecewise(*((_derivative(piece, x), holds) for piece, holds in args))
    if isinstance(expr, sp.Max | sp.Min):
        return _derivative(expr.rewrite(sp.Piecewise), x)
    if isinstance(expr, sp.Sum) and not sp.Tuple(*expr.limits).has(x, sp.oo, -sp.oo):
        return sp.Sum(_derivative(expr.function, x), *expr.limits)
    if isinstance(expr, IndexSum):
        return IndexSum(_derivative(expr.term, x), expr.limits)
    if isinstance(expr, IndexProduct | DataProduct):
        return expr * _log_derivative(expr, x)
    if isinstance(expr, Slope):
        moving = ((k, a) for k, a in enumerate(expr.arguments) if a.has_free(x))
        return sp.Add(*(_partial_of_slope(expr, k) * _derivative(a, x) for k, a in moving))
    if isinstance(expr, sp.Function) and not isinstance(expr, AppliedUndef | sp.hyper | sp.meijerg):
        return build.add(
            *(
                build.mul(_partial(expr, k), _derivative(a, x))
                for k, a in enumerate(args)
                if x in symbols_in(a)
            )
        )
    return sp.diff(expr, x)


@functools.cache
def _formula(function: type[sp.Function], count: int) -> tuple[tuple[sp.Dummy, ...], sp.Expr]:
    """Its derivative in its last argument."""
    letters = tuple(sp.Dummy() for _ in range(count))
    return letters, function(*letters).fdiff(count)


def _partial(call: sp.Function, k: int) -> sp.Expr:
    if type(call) in _BY_FORMULA and k == len(call.args) - 1:
        letters, formula = _formula(call.func, len(call.args))
        return build.replaced(formula, dict(zip(letters, call.args, strict=True)))
    try:
        found = call.fdiff(k + 1)
    except ArgumentIndexError:
        return Slope.of(call, k)
    return Slope.of(call, k) if found.has(sp.meijerg) else found  # which tells a reader less


def _partial_of_slope(slope: Slope, k: int) -> sp.Expr:
    """Derivatives commute, so one that has a formula is taken first."""
    places = [sp.Dummy() for _ in slope.arguments]
    found = _partial(slope.kind(*places), k)
    if isinstance(found, Slope):
        return Slope.of(slope, k)
    for place, order in zip(places, slope.orders, strict=True):
        for _ in range(order):
            found = _derivative(found, place)
    return found.xreplace(dict(zip(places, slope.arguments, strict=True)))


def _log_derivative(expr: sp.Expr, x: sp.Symbol) -> sp.Expr:
    if x not in symbols_in(expr):
        return sp.S.Zero
    if expr.is_Mul:
        return build.add(*(_log_derivative(factor, x) for factor in expr.args))
    if isinstance(expr, sp.exp):
        return _derivative(expr.args[0], x)
    if isinstance(expr, IndexProduct):
        return IndexSum(_log_derivative(expr.term, x), expr.limits)
    if isinstance(expr, DataProduct):
        return expr.total(_log_derivative(expr.term, x))
    if isinstance(expr, sp.Abs):
        return _log_derivative(expr.args[0], x)
    if expr.is_Pow and x not in symbols_in(expr.exp):
        return build.mul(expr.exp, _log_derivative(expr.base, x))
    if expr.is_Pow:  # and not a quotient of two powers, either of which may overflow
        return _derivative(build.mul(expr.exp, build.call(sp.log, expr.base)), x)
    return build.div(_derivative(expr, x), expr)


def _of_power(expr: sp.Pow, x: sp.Symbol) -> sp.Expr:
    base, exponent = expr.args
    if x not in symbols_in(base):
        through_base = sp.S.Zero
    elif base.is_Mul and not exponent.is_Integer:
        through_base = build.mul(exponent, expr, _log_derivative(base, x))  # keeps (x/λ)^k whole
    else:
        through_base = build.mul(
            exponent, build.power(base, build.sub(exponent, sp.S.One)), _derivative(base, x)
        )
    if x not in symbols_in(exponent):
        return through_base
    return build.add(through_base, build.mul(expr, build.call(sp.log, base), _derivative(exponent, x)))


def jacobian(formulas: list[sp.Expr], variables: list[sp.Symbol]) -> sp.ImmutableMatrix:
    return sp.ImmutableMatrix([[derivative(formula, x) for x in variables] for formula in formulas])
