"""Arithmetic on numbers and matrices alike. Nothing is simplified, and shapes that do not fit are refused."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping

import sympy as sp

from symprior.core.arrays import Index, IndexSum, OverIndex, letters_in
from symprior.core.context import Context
from symprior.core.errors import InputError
from symprior.core.matrices import (
    NUMBER,
    Column,
    Determinant,
    Identity,
    Inner,
    Inverse,
    Matrix,
    MatrixIndexSum,
    MatrixProduct,
    MatrixSum,
    MatrixVariable,
    Shape,
    Trace,
    Transposed,
    Unit,
    Zeros,
    described,
    shape_of,
    written_out,
)
from symprior.core.repeats import bound_index, closed

_HIGHEST_POWER = 8


class Misfit(InputError):
    """The reader adds the place in the text."""


def zeros(shape: Shape) -> sp.Expr:
    return sp.S.Zero if shape == NUMBER else Zeros(*shape)


def identity(size: sp.Expr) -> sp.Expr:
    return sp.S.One if size == 1 else Identity(size)


def plus(*terms: sp.Expr) -> sp.Expr:
    if not any(isinstance(term, Matrix) for term in terms):
        return sp.Add(*terms)
    for a, b in itertools.pairwise(terms):
        if shape_of(a) != shape_of(b):
            hint = (
                " For a number in every entry, write ones(n) times it."
                if NUMBER in map(shape_of, (a, b))
                else ""
            )
            raise Misfit(f"A {described(a)} and a {described(b)} cannot be added.{hint}")
    own = [term for term in terms if not isinstance(term, Zeros)] or terms[:1]
    return own[0] if len(own) == 1 else MatrixSum(*own)


def minus(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    return plus(a, times(sp.S.NegativeOne, b))


def times(*factors: sp.Expr) -> sp.Expr:
    """From left to right. A row times a column is a number, which then goes in front."""
    number, word = sp.S.One, list[Matrix]()
    for factor in (p for f in factors for p in (f.args if isinstance(f, MatrixProduct) else (f,))):
        if not isinstance(factor, Matrix):
            number *= factor
            continue
        if word and word[-1].shape[1] != factor.shape[0]:
            raise Misfit(
                f"A {described(MatrixProduct(*word))} cannot be multiplied by a {described(factor)}."
            )
        word.append(factor)
        start = next((k for k in reversed(range(len(word))) if word[k].shape[0] == 1), None)
        if start is not None and factor.shape[1] == 1:
            number, word = number * Inner(MatrixProduct(*word[start:])), word[:start]
    if not word:
        return number
    if number != 1:
        return MatrixProduct(number, *word)
    return MatrixProduct(*word) if word[1:] else word[0]


def transposed(expr: sp.Expr) -> sp.Expr:
    if isinstance(expr, Transposed):
        return expr.args[0]
    return Transposed(expr) if isinstance(expr, Matrix) else expr


def _square(expr: sp.Expr, what: str) -> sp.Expr:
    if len(set(shape_of(expr))) > 1:
        raise Misfit(f"Only a square matrix has {what}, and this is {described(expr)}.")
    return expr


def inverse(expr: sp.Expr) -> sp.Expr:
    return Inverse(_square(expr, "an inverse")) if isinstance(expr, Matrix) else 1 / expr


def raised(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    if not (exponent.is_Integer and 0 < abs(exponent) <= _HIGHEST_POWER):
        raise Misfit(
            f"A matrix may be raised only to a whole power, from -{_HIGHEST_POWER} to {_HIGHEST_POWER}."
        )
    return times(*[_square(base, "powers") if exponent > 0 else inverse(base)] * abs(int(exponent)))


def trace(expr: sp.Expr) -> sp.Expr:
    return Trace(_square(expr, "a trace")) if isinstance(expr, Matrix) else expr


def determinant(expr: sp.Expr) -> sp.Expr:
    return Determinant(_square(expr, "a determinant")) if isinstance(expr, Matrix) else expr


def form(column: sp.Expr, weight: sp.Expr) -> sp.Expr:
    """x′Ax."""
    return times(transposed(column), weight, column)


def entry(matrix: sp.Expr, *places: sp.Expr) -> sp.Expr:
    """With one place, a column's entry or a matrix's row."""
    units = [Unit(place, size) for place, size in zip(places, shape_of(matrix), strict=False)]
    return times(Transposed(units[0]), matrix, *units[1:])


def unused_index(*formulas: sp.Basic) -> sp.Dummy:
    """k, unless the formulas mention that letter."""
    taken = letters_in(sp.Tuple(*formulas))
    spare = (letter + "_prime" * primes for primes in itertools.count() for letter in "kjlmrs")
    return bound_index(next(letter for letter in spare if letter not in taken))


def entrywise(kind: type[OverIndex], term: Callable[..., sp.Expr], *columns: sp.Expr) -> OverIndex:
    """A sum, a product, a column or a diagonal, whose typical term is a function of the columns' entries."""
    k = unused_index(*columns)
    return kind(term(*(entry(column, k) for column in columns)), sp.Tuple(k, 1, shape_of(columns[0])[0]))


def total_of(column: sp.Expr) -> sp.Expr:
    return entrywise(IndexSum, sp.S, column)


def ones(size: sp.Expr) -> sp.Expr:
    return sp.S.One if size == 1 else Column(sp.S.One, sp.Tuple(bound_index("_"), 1, size))


def summed(term: sp.Expr, indices: tuple[Index, ...], context: Context) -> sp.Expr:
    return closed(MatrixIndexSum if isinstance(term, Matrix) else IndexSum, term, indices, context)


def over(term: sp.Expr, limits: sp.Tuple) -> OverIndex:
    """The sum of a term whose index is bound already."""
    return (MatrixIndexSum if isinstance(term, Matrix) else IndexSum)(term, limits)


def whole(x: sp.Symbol, context: Context) -> sp.Expr:
    """A declared symbol as it stands in a formula."""
    space = context.space_of(x)
    return x if space is None else MatrixVariable(x, space)


def substituted(expr: sp.Expr, x: sp.Symbol, value: sp.Expr) -> sp.Expr:
    """A name that holds x would no longer mean what the page says, so it is written out."""
    expr = written_out(expr, x)
    own = (v for v in expr.atoms(MatrixVariable) if type(v) is MatrixVariable and v.symbol == x)
    return expr.xreplace(dict.fromkeys(own, value) if isinstance(value, Matrix) else {x: value})


def all_substituted(expr: sp.Expr, values: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr:
    """At once, in a formula that has no names."""
    whole = {v: values[v.symbol] for v in expr.atoms(MatrixVariable) if v.symbol in values}
    return expr.xreplace({**values, **whole})


def symbol_of(x: sp.Expr) -> sp.Symbol:
    return x.symbol if isinstance(x, MatrixVariable) else x
