"""Formulas with matrices as a caller gets them: in SymPy's matrix expressions, with any observed numbers put in."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from symprior.core import matrices as m
from symprior.core.arrays import Element, IndexProduct, IndexSum, OverIndex, element_of
from symprior.core.context import Context
from symprior.core.display import Assumed
from symprior.core.sizes import as_short_decimal
from symprior.numeric.linear.values import MatrixValues
from symprior.numeric.publishing import public, public_table

_LARGEST_LISTED = 2_500  # entries
_ROW, _COLUMN = sp.Dummy("row", integer=True), sp.Dummy("column", integer=True)
_DIRECT = {
    m.MatrixSum: sp.MatAdd, m.MatrixProduct: sp.MatMul, m.Transposed: sp.Transpose, m.Inverse: sp.Inverse,
    m.Identity: sp.Identity, m.Zeros: sp.ZeroMatrix, m.Kronecker: sp.KroneckerProduct, m.Trace: sp.Trace,
    m.Inner: sp.Trace, m.Determinant: sp.Determinant, m.Definite: sp.Q.positive_definite,
    m.Invertible: sp.Q.invertible, m.Positive: sp.Q.positive,
}  # fmt: skip


def published(expr: sp.Basic, context: Context) -> sp.Basic:
    """For any context."""
    return _Publisher(context)(expr) if context.spaces else public(expr, context)


def published_table(symbols: Iterable[sp.Symbol], context: Context) -> dict[sp.Basic, sp.Set]:
    """A column or a matrix is there with its space."""
    if not context.spaces:
        return public_table(symbols, context)
    publish = _Publisher(Context({s: replace(d, values=None) for s, d in context.declarations.items()}))
    found: dict[sp.Basic, sp.Set] = {}
    for symbol in (s for s in symbols if s.name not in context.letters):
        own = context.typical(symbol)
        space = context.space_of(own)
        found |= public_table([symbol], context) if space is None else {publish(own): publish(space)}
    return found


def as_numbers(value: object) -> sp.ImmutableMatrix:
    return sp.ImmutableMatrix(value).applyfunc(lambda entry: as_short_decimal(float(entry)))


def point_of(numbers: MatrixValues, formulas: sp.Basic) -> dict[sp.Symbol, sp.Expr]:
    """The values of the symbols that some formulas hold, but for arrays."""
    found = {
        s: numbers.matrices.get(s.name, numbers.scalars.get(s.name))
        for s in sorted(formulas.free_symbols, key=str)
    }
    return {
        s: as_numbers(v) if np.ndim(v) else shortened(sp.Float(v)) for s, v in found.items() if v is not None
    }


class _Publisher:
    def __init__(self, context: Context) -> None:
        self.context, self.observed = context, MatrixValues.observed(context)

    def __call__(self, expr: sp.Basic) -> sp.Basic:
        if (known := self._observed(expr)) is not None:
            return known
        if isinstance(expr, m.Named):
            return self(expr.definition)
        if isinstance(expr, m.Matrix | m.OfMatrix | OverIndex) and (own := self._spelt(expr)) is not None:
            return own
        if isinstance(expr, Element):
            return sp.IndexedBase(expr.name)[tuple(map(self, expr.places))]
        if isinstance(expr, Assumed):
            return self(expr.args[0].doit())
        if expr.is_Symbol and self.context.space_of(expr) and not self.context.is_array(expr):
            return self._variable(m.MatrixVariable(expr, self.context.space_of(expr)))
        if not expr.args:
            return public(expr, self.context)
        args = list(map(self, expr.args))
        return _DIRECT.get(type(expr), expr.func)(*args)

    def _observed(self, expr: sp.Basic) -> sp.Basic | None:
        is_whole = isinstance(expr, m.Matrix | m.OfMatrix | OverIndex) or expr.is_Symbol
        if not (is_whole and expr.free_symbols and self.observed.has_numbers_for(expr)):
            return None
        if not isinstance(expr, m.Matrix):
            is_one_number = not expr.is_Symbol or expr.name in self.observed.scalars
            return shortened(self.observed.number(expr)) if is_one_number else None
        is_small = self.observed.value(sp.Mul(*expr.shape)) <= _LARGEST_LISTED
        return as_numbers(self.observed.value(expr)) if is_small else None

    def _by_entries(self, expr: m.Matrix, entry: sp.Expr) -> sp.FunctionMatrix:
        return sp.FunctionMatrix(*map(self, expr.shape), sp.Lambda((_ROW, _COLUMN), entry))

    def _spelt(self, expr: sp.Expr) -> sp.Basic | None:
        """Whatever SymPy has no node of its own for."""
        if isinstance(expr, OverIndex):
            letter = sp.Symbol(expr.limits[0].name)
            term, limits = self(expr.term_at(letter)), (letter, *map(self, expr.limits[1:]))
            if isinstance(expr, IndexSum | IndexProduct):
                return (sp.Sum if isinstance(expr, IndexSum) else sp.Product)(term, limits)
            if isinstance(expr, m.MatrixIndexSum):
                return self._by_entries(expr, sp.Sum(MatrixElement(term, _ROW, _COLUMN), limits))
            on_the_diagonal = sp.KroneckerDelta(_ROW, _COLUMN) if isinstance(expr, m.Diagonal) else 1
            return self._by_entries(expr, term.xreplace({letter: _ROW + 1}) * on_the_diagonal)
        match expr:
            case m.MatrixVariable():
                return self._variable(expr)
            case m.Inner() if (found := m.as_entry(expr)) is not None:
                return MatrixElement(self(found[0]), *(self(k) - 1 for k in (*found[1], sp.S.One)[:2]))
            case m.Unit():
                return self._by_entries(expr, sp.KroneckerDelta(_ROW + 1, self(expr.place)))
            case m.Stacked():
                rows = self(expr.args[0].shape[0])
                return self._by_entries(expr, MatrixElement(self(expr.args[0]), _ROW % rows, _ROW // rows))
            case m.Basis():
                return sp.MatrixSymbol(
                    "D" if expr.args[0].kind == "definite" else "E", *map(self, expr.shape)
                )
            case m.Partitioned():
                rows = ([self(block) for block in row] for row in expr.args)
                return sp.BlockMatrix(
                    [[b if b.is_Matrix else sp.ImmutableMatrix([b]) for b in row] for row in rows]
                )
            case m.MultiGamma():
                (a, d), k = map(self, expr.args), sp.Dummy("k", integer=True)
                return sp.pi ** (d * (d - 1) / 4) * sp.Product(sp.gamma(a + (1 - k) / 2), (k, 1, d))
        return None

    def _variable(self, x: m.MatrixVariable) -> sp.Basic:
        """A sample of columns is a matrix with a row for each."""
        entry, shape = (
            x.symbol if isinstance(x.symbol, Element) else element_of(x.symbol),
            list(map(self, x.shape)),
        )
        if entry is None:
            return sp.MatrixSymbol(x.symbol.name, *shape)
        index, *others = self.context.arrays[entry.name].indices
        places = list(map(self, entry.places))
        if others or shape[1] != 1 or index.first != 1:
            return self._by_entries(x, sp.IndexedBase(entry.name)[(*places, _ROW + 1, _COLUMN + 1)])
        table = sp.MatrixSymbol(entry.name, self(index.last), shape[0])
        return sp.MatrixSlice(table, (places[0] - 1, places[0]), (0, shape[0])).T


def shortened(number: sp.Expr) -> sp.Expr:
    return as_short_decimal(float(number)) if number == 0 or 1e-300 < abs(number) < 1e300 else number
