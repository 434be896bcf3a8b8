"""What a formula holds, worked out once for each node. SymPy walks the whole tree at every asking."""

from __future__ import annotations

import functools
import itertools
import operator
from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp

from symprior.core.caches import as_sympy_does

UNDEFINED = (type(sp.nan), type(sp.zoo), sp.AccumBounds)
_UNUSUAL = (
    sp.Float,
    type(sp.oo),
    type(-sp.oo),
    type(sp.zoo),
    type(sp.nan),
    type(sp.I),
    sp.AccumBounds,
    sp.Order,
)
_IS_ORDINARY = operator.attrgetter("is_ordinary")
_BITS: dict[type, int] = {}
_UNUSED_BITS = itertools.count()


@dataclass(slots=True)
class _Contents:
    symbols: frozenset[sp.Basic]
    kinds: int  # a bit for each class that a node belongs to
    is_ordinary: bool


class _Kind(NamedTuple):
    bits: int
    has_own_symbols: bool  # it is a symbol, or binds one
    is_ordinary: bool | None  # None if its arguments decide


@functools.cache
def _bits(*kinds: type) -> int:
    return functools.reduce(
        operator.or_, (_BITS.setdefault(kind, 1 << next(_UNUSED_BITS)) for kind in kinds), 0
    )


@functools.cache
def _kind(kind: type[sp.Basic]) -> _Kind:
    is_operation = kind in (sp.Add, sp.Mul, sp.Pow) or issubclass(kind, sp.Function)
    is_scalar = issubclass(kind, sp.Expr) and not kind.is_Matrix and not issubclass(kind, _UNUSUAL)
    has_own_symbols = kind.free_symbols is not sp.Basic.free_symbols
    return _Kind(_bits(*kind.__mro__), has_own_symbols, None if is_operation else is_scalar)


@as_sympy_does
def _contents(expr: sp.Basic) -> _Contents:
    kinds, has_own_symbols, is_ordinary = _kind(expr.__class__)
    symbols: frozenset[sp.Basic] = frozenset()
    are_ordinary = True
    for part in map(_contents, expr.args):
        symbols, kinds = symbols | part.symbols, kinds | part.kinds
        are_ordinary = are_ordinary and part.is_ordinary
    if is_ordinary is not None:
        are_ordinary = is_ordinary and bool(expr.is_commutative)
    return _Contents(_own_symbols(expr) if has_own_symbols else symbols, kinds, are_ordinary)


def _own_symbols(expr: sp.Basic) -> frozenset[sp.Basic]:
    if isinstance(expr, sp.Symbol):
        return frozenset([expr])
    if type(expr) not in (sp.Integral, sp.Sum) or not all(
        len(own) == 3 and own[0].is_Symbol for own in expr.limits
    ):
        return frozenset(expr.free_symbols)
    found = symbols_in(
        expr.function
    )  # SymPy would rebuild the whole integrand, with a dummy for each variable
    for x, low, high in expr.limits:
        found = found.difference([x]).union(symbols_in(low), symbols_in(high))
    return found


def symbols_in(expr: sp.Basic) -> frozenset[sp.Basic]:
    """Its `free_symbols`."""
    return _contents(expr).symbols


def has(expr: sp.Basic, *kinds: type) -> bool:
    """`expr.has`, for classes."""
    return _contents(expr).kinds & _bits(*kinds) != 0


def is_made_of(expr: sp.Basic, kinds: frozenset[type]) -> bool:
    """Whether no node is of a class beyond these and their bases."""
    return _contents(expr).kinds & ~_bits_with_bases(kinds) == 0


@functools.cache
def _bits_with_bases(kinds: frozenset[type]) -> int:
    return functools.reduce(operator.or_, (_kind(kind).bits for kind in kinds))


def nodes_in(expr: sp.Basic, *kinds: type) -> set[sp.Basic]:
    """`expr.atoms`, passing over the branches that have none."""
    wanted, found, pending = _bits(*kinds), set(), [expr]
    for node in pending:
        if _contents(node).kinds & wanted:
            pending += node.args
            if isinstance(node, kinds):
                found.add(node)
    return found


def is_ordinary(*exprs: sp.Basic) -> bool:
    """Whether they are built of exact and finite parts that commute, so that the usual rules of algebra hold."""
    return all(map(_IS_ORDINARY, map(_contents, exprs)))


def is_undefined(expr: sp.Basic) -> bool:
    return has(expr, *UNDEFINED)


def is_infinite(expr: sp.Expr) -> bool:
    return not is_ordinary(expr) and bool(expr.is_infinite)


def is_whole(expr: sp.Expr) -> bool:
    """Whether it is shown to be a whole number. Arithmetic on a symbol that need not be one is not."""
    if expr.is_Rational:
        return expr.q == 1
    may_be = has(expr, sp.Function) or all(symbol.is_integer for symbol in symbols_in(expr))
    return may_be and bool(expr.is_integer)


def is_linear_form(expr: sp.Expr) -> bool:
    """Whether each term is a fraction, or a fraction times a symbol."""
    if expr.is_Add:
        return all(not term.is_Add and is_linear_form(term) for term in expr.args)
    if expr.is_Mul:
        return len(expr.args) == 2 and expr.args[0].is_Rational and expr.args[1].is_Symbol
    return bool(expr.is_Rational or expr.is_Symbol)


@as_sympy_does
def is_polynomial(expr: sp.Expr) -> bool:
    return is_linear_form(expr) or bool(expr.is_polynomial())
