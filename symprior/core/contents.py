"""What a formula holds, worked out once for each node. SymPy walks the whole tree at every asking."""

from __future__ import annotations

import sympy as sp

_UNUSUAL = (sp.Float, type(sp.oo), type(-sp.oo), type(sp.zoo), type(sp.nan), type(sp.I), sp.AccumBounds)
_ARITHMETIC = (sp.Add, sp.Mul, sp.Pow)


@sp.cacheit
def symbols_in(expr: sp.Basic) -> frozenset[sp.Basic]:
    """Its `free_symbols`."""
    if type(expr).free_symbols is sp.Basic.free_symbols:
        return frozenset().union(*map(symbols_in, expr.args))
    return frozenset(expr.free_symbols)


@sp.cacheit
def _kinds_in(expr: sp.Basic) -> frozenset[type]:
    return frozenset([type(expr)]).union(*map(_kinds_in, expr.args))


def has(expr: sp.Basic, *kinds: type) -> bool:
    """`expr.has`, for classes."""
    return _any_is(_kinds_in(expr), kinds)


def nodes_in(expr: sp.Basic, *kinds: type) -> set[sp.Basic]:
    """`expr.atoms`, which is quick where there is none."""
    return expr.atoms(*kinds) if has(expr, *kinds) else set()


@sp.cacheit
def _any_is(present: frozenset[type], kinds: tuple[type, ...]) -> bool:
    return any(issubclass(kind, kinds) for kind in present)


@sp.cacheit
def is_ordinary(expr: sp.Basic) -> bool:
    """Whether it is built of exact and finite parts that commute, so that the usual rules of algebra hold."""
    if type(expr) in _ARITHMETIC or isinstance(expr, sp.Function):
        return all(map(is_ordinary, expr.args))
    is_scalar = isinstance(expr, sp.Expr) and expr.is_commutative and not expr.is_Matrix
    return bool(is_scalar) and not isinstance(expr, (*_UNUSUAL, sp.Order))


def is_undefined(expr: sp.Basic) -> bool:
    return has(expr, type(sp.nan), type(sp.zoo), sp.AccumBounds)


def is_infinite(expr: sp.Expr) -> bool:
    return not is_ordinary(expr) and bool(expr.is_infinite)


def is_whole(expr: sp.Expr) -> bool:
    """Whether it is shown to be a whole number. Arithmetic on a symbol that need not be one is not."""
    if expr.is_Rational:
        return expr.q == 1
    may_be = has(expr, sp.Function) or all(symbol.is_integer for symbol in symbols_in(expr))
    return may_be and bool(expr.is_integer)
