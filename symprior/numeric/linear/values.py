"""The value of a formula with matrices. A matrix is an array's last two axes, after one for the rows of any index.

An inverse is only ever solved for, and a diagonal or an identity is never written out inside a product.
"""

from __future__ import annotations

import copy
import zlib
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import sympy as sp

from symprior.core import matrices as m
from symprior.core.arrays import Element, Stored, element_of, letters_in, stem
from symprior.core.clock import tick
from symprior.core.context import Context
from symprior.core.errors import InputError
from symprior.core.matrices import Matrix
from symprior.core.shapes import transposed
from symprior.numeric.columns import Columns, Places, Rows
from symprior.numeric.floats import Array
from symprior.numeric.library import LIBRARY

MOST_ENTRIES = 25_000_000  # of a matrix that has to be formed
_CANCELLED, _SINGULAR = 1e-13, 1e-11
_LAZY = (m.Inverse, m.Diagonal, m.Identity)


class MatrixValues(Columns):
    """`matrices` has those outside any array, by name. The numbers of an array of them are a stack."""

    def __init__(
        self,
        context: Context,
        arrays: Mapping[str, Stored] | None = None,
        scalars: Mapping[str, float] | None = None,
        matrices: Mapping[str, Array] | None = None,
    ) -> None:
        super().__init__(context, arrays, scalars)
        self.matrices = dict(matrices or {})
        self.constants: dict[sp.Basic, Array] = {}  # the parts that are the same in every row

    @staticmethod
    def observed(context: Context, more: Mapping[str, Stored] | None = None) -> MatrixValues:
        stored = {s.name: d.values for s, d in context.declarations.items() if d.values is not None} | dict(
            more or {}
        )
        arrays = {name: values for name, values in stored.items() if name in context.arrays}
        others = {name: values.numbers[0] for name, values in stored.items() if name not in arrays}
        return MatrixValues(context, arrays).changed(others)

    def evaluator(self, places: Places) -> Rows:
        return _MatrixRows(self, places)

    def changed(self, values: Mapping[str, Array]) -> MatrixValues:
        """With other values for some symbols, which may be single entries of arrays."""
        other = copy.copy(self)
        other.constants = {}
        other.matrices = self.matrices | {name: value for name, value in values.items() if np.ndim(value)}
        other.scalars = self.scalars | {name: value for name, value in values.items() if not np.ndim(value)}
        return other

    def has_numbers_for(self, expr: sp.Basic, letters: Iterable[str] = ()) -> bool:
        given = {*letters, *self.scalars, *self.arrays, *self.matrices}
        names = {s.name if s.name in given else stem(s) for s in expr.free_symbols}
        return names | (letters_in(expr) & self.context.letters) <= given

    def number(self, expr: sp.Expr) -> sp.Expr:
        sign, size = self.evaluator({}).logged(expr)
        if abs(size) < 600:
            return sp.Float(float(self.value(expr)), 17)
        return sp.Float(float(sign)) * sp.exp(sp.Float(float(size), 30))

    def holds(self, condition: sp.Basic) -> bool:
        """For every value of any index that has none."""
        letters = letters_in(condition) & self.context.letters - self.scalars.keys()
        arrays = self.context.arrays.values()
        indices = {i.symbol.name: i for array in arrays for i in array.indices if i.symbol.name in letters}
        return bool(np.all(self.value(condition, self.rows(tuple(indices.values())))))


def _flip(matrix: Array) -> Array:
    return np.swapaxes(matrix, -1, -2)


def _framed(number: Array) -> Array:
    return np.asarray(number)[..., None, None]


def least_eigenvalue(matrix: Array) -> Array:
    """Once its diagonal is scaled to 1. It is -∞ for a matrix that is not symmetric."""
    diagonal = np.abs(np.diagonal(matrix, axis1=-2, axis2=-1))
    scale = np.sqrt(np.where(diagonal > 0, diagonal, 1))
    scaled = matrix / (scale[..., None] * scale[..., None, :])
    if not (np.isfinite(scaled).all() and np.allclose(scaled, _flip(scaled), rtol=0, atol=1e-8)):
        return np.float64(-np.inf)
    return np.linalg.eigvalsh(scaled)[..., 0]


def is_definite(matrix: Array) -> Array:
    """By a margin that leaves a solution some five digits."""
    return least_eigenvalue(matrix) > _SINGULAR


def _is_invertible(matrix: Array) -> Array:
    for axis in (-1, -2):
        matrix = matrix / np.maximum(np.abs(matrix).max(axis, keepdims=True), np.finfo(float).tiny)
    return np.linalg.cond(matrix) < 1 / _SINGULAR


def basis_of(kind: str, rows: int) -> Array:
    if kind == "simplex":
        return np.vstack([np.eye(rows - 1), -np.ones(rows - 1)])
    columns, lower = np.triu_indices(rows)
    found, places = np.zeros((rows * rows, len(lower))), np.arange(len(lower))
    found[columns * rows + lower, places] = found[lower * rows + columns, places] = 1
    return found


class _MatrixRows(Rows):
    columns: MatrixValues

    def __call__(self, expr: sp.Basic) -> Array:
        with np.errstate(all="ignore"):
            return self._value(expr)

    def logged(self, expr: sp.Expr) -> tuple[Array, Array]:
        with np.errstate(all="ignore"):
            return self._log(expr)

    def _size(self, size: sp.Expr) -> int:
        return int(self._value(size))

    def _evaluate(self, expr: sp.Basic) -> Array:
        if not isinstance(expr, Matrix | m.OfMatrix | m.Condition):
            return super()._evaluate(expr)
        is_constant = letters_in(expr).isdisjoint(self.places)
        if is_constant and expr in self.columns.constants:
            return self.columns.constants[expr]
        tick()
        found = self._of_a_matrix(expr) if isinstance(expr, Matrix) else self._of_a_number(expr)
        return self.columns.constants.setdefault(expr, found) if is_constant else found

    def _evaluate_log(self, expr: sp.Basic) -> tuple[Array, Array]:
        if isinstance(expr, m.Determinant):
            return tuple(np.linalg.slogdet(self._value(expr.args[0])))
        if isinstance(expr, m.MultiGamma):
            a, d = self._value(expr.args[0]), self._size(expr.args[1])
            terms = LIBRARY.gammaln(np.subtract.outer(a, np.arange(d) / 2))
            return np.float64(1), d * (d - 1) / 4 * np.log(np.pi) + terms.sum(-1)
        if isinstance(expr, m.OfMatrix):
            return np.sign(value := self._value(expr)), np.log(np.abs(value))
        return super()._evaluate_log(expr)

    def _of_symbol(self, symbol: sp.Symbol) -> Array:
        entry, columns = element_of(symbol), self.columns
        if entry is not None and symbol.name not in columns.scalars and entry.name in columns.matrices:
            return self._rows(columns.matrices[entry.name], entry.places[0])[..., 0, 0]
        return super()._of_symbol(symbol)

    def rare(self, expr: sp.Expr) -> tuple[Array, Array]:
        hidden = {node: sp.Dummy() for node in m.numbers_of_matrices(expr)}
        self._plain |= {dummy: self._value(node) for node, dummy in hidden.items()}
        return super().rare(expr.xreplace(hidden))

    def _of_a_number(self, expr: sp.Basic) -> Array:
        if isinstance(expr, m.Determinant | m.MultiGamma):
            sign, size = self._log(expr)
            return sign * np.exp(size)
        if isinstance(expr, m.Trace):
            return np.trace(self._value(self._turned(expr.args[0])), axis1=-2, axis2=-1)
        inner = self._value(expr.args[-1])
        tests = {m.Definite: is_definite, m.Invertible: _is_invertible, m.Positive: lambda c: np.all(c > 0)}
        return inner if isinstance(expr, m.Named) else tests[type(expr)](inner)

    def _turned(self, matrix: Matrix) -> Matrix:
        """Under a trace, a product may start at its narrowest place."""
        word = matrix.args if isinstance(matrix, m.MatrixProduct) else (matrix,)
        start = min(
            range(len(word)),
            key=lambda k: self._size(word[k].shape[0]) if not word[k].is_commutative else np.inf,
        )
        return m.MatrixProduct(*word[start:], *word[:start])

    def _of_a_matrix(self, expr: Matrix) -> Array:
        if isinstance(expr, m.MatrixVariable):
            return self._variable(expr)
        rows, columns = map(self._size, expr.shape)
        if rows * columns > MOST_ENTRIES:
            raise InputError(
                f"This needs a {rows:,}×{columns:,} matrix; the limit is {MOST_ENTRIES:,} entries."
            )
        match expr:
            case m.Named():
                return self._value(expr.definition)
            case m.Transposed():
                return _flip(self._value(expr.args[0]))
            case m.Zeros():
                return np.zeros((rows, columns))
            case m.Identity() | m.Inverse() | m.Diagonal():
                return self._applied(expr, np.eye(rows))
            case m.Unit():
                return (np.arange(1, rows + 1) == np.asarray(self._value(expr.place))[..., None])[
                    ..., None
                ] * 1.0
            case m.Column():
                return self._entries(expr)[..., None]
            case m.MatrixSum():
                terms = list(map(self._value, expr.args))
                return np.where(abs(total := sum(terms)) < _CANCELLED * sum(map(abs, terms)), 0.0, total)
            case m.MatrixProduct():
                return self._product(expr.args)
            case m.MatrixIndexSum():
                return self._index_sum(expr)
            case m.Kronecker():
                found = np.einsum("...ij,...kl->...ikjl", *map(self._value, expr.args))
                return found.reshape(*found.shape[:-4], rows, columns)
            case m.Stacked():
                return (found := _flip(self._value(expr.args[0]))).reshape(*found.shape[:-2], rows, 1)
            case m.Basis():
                return basis_of(expr.args[0].kind, self._size(expr.args[0].shape[0]))
        return np.block([[np.atleast_2d(self._value(block)) for block in row] for row in expr.args])

    def _variable(self, x: m.MatrixVariable) -> Array:
        if isinstance(x, m.Differential):
            return self._direction(x)
        if (name := str(x.symbol)) in self.columns.matrices and x.symbol.is_Symbol:
            return self.columns.matrices[name]
        if (entry := x.symbol if isinstance(x.symbol, Element) else element_of(x.symbol)) is None:
            raise InputError(f"A value for {name} is needed.")
        return self._value(entry)

    def _direction(self, dx: m.Differential) -> Array:
        """Arbitrary, and within its space."""
        rows, columns = map(self._size, dx.shape)
        found = np.random.default_rng(zlib.crc32(f"{dx.symbol} {dx.args[2]}".encode())).normal(
            size=(rows, columns)
        )
        return {"definite": found + found.T, "real": found}.get(dx.space.kind, found - found.mean())

    def _entries(self, node: m.Column | m.Diagonal) -> Array:
        inner, counts = self._inside(node)
        found = np.broadcast_to(inner._value(node.term), np.sum(counts))
        return found.reshape(len(counts), -1) if np.ndim(counts) else found

    def _rows(self, matrix: Array, place: sp.Expr) -> Array:
        k = np.asarray(self._value(place)).astype(np.intp) - 1
        if np.any((k < 0) | (k >= matrix.shape[-2])):
            raise InputError(f"There is no entry {place} among {matrix.shape[-2]}.")
        return (matrix[np.arange(len(matrix)), k] if matrix.ndim > 2 else matrix[k])[..., None, :]

    def _product(self, factors: Sequence[sp.Expr]) -> Array:
        number = _framed(self._value(sp.Mul(*(f for f in factors if not isinstance(f, Matrix)))))
        return number * self._chain([f for f in factors if isinstance(f, Matrix)])

    def _chain(self, word: Sequence[Matrix]) -> Array:
        """From its narrower end."""
        first, last = word[0], word[-1]
        if word[1:] and isinstance(first, m.Transposed) and isinstance(first.args[0], m.Unit):
            return self._rows(self._chain(word[1:]), first.args[0].place)
        rows, columns = self._size(first.shape[0]), self._size(last.shape[1])
        ends_lazily = rows == columns and isinstance(last, _LAZY) and not isinstance(first, _LAZY)
        if word[1:] and (isinstance(last, m.Unit) or rows < columns or ends_lazily):
            return _flip(self._chain([transposed(letter) for letter in reversed(word)]))
        found = self._value(last)
        for letter in reversed(word[:-1]):
            found = self._applied(letter, found)
        return found

    def _applied(self, letter: Matrix, matrix: Array) -> Array:
        bare = letter.args[0] if isinstance(letter, m.Transposed) else letter
        if isinstance(bare, m.Named):
            return self._applied(bare.definition if bare is letter else transposed(bare.definition), matrix)
        if isinstance(bare, m.Identity | m.Diagonal):
            return matrix if isinstance(bare, m.Identity) else self._entries(bare)[..., None] * matrix
        if not isinstance(bare, m.Inverse):
            return self._value(letter) @ matrix
        inner = bare.args[0] if bare is letter else transposed(bare.args[0])
        if isinstance(inner, m.Named) and isinstance(inner.definition, m.Inverse):
            return self._applied(inner.definition.args[0], matrix)
        return _solved(self._value(inner), matrix)

    def _index_sum(self, node: m.MatrixIndexSum) -> Array:
        """A sum of outer products is one product of two tables."""
        inner, counts = self._inside(node)
        assert isinstance(inner, _MatrixRows)
        factors = node.term.args if isinstance(node.term, m.MatrixProduct) else (node.term,)
        cuts = [
            k
            for k, f in enumerate(factors)
            if k and isinstance(factors[k - 1], Matrix) and isinstance(f, Matrix)
        ]
        if cuts and not np.ndim(counts):
            cut = min(cuts, key=lambda k: self._size(factors[k].shape[0]))
            left, right = (inner._product(part) for part in (factors[:cut], factors[cut:]))
            left, right = (np.broadcast_to(side, (counts, *side.shape[-2:])) for side in (left, right))
            return np.tensordot(left, right, ([0, 2], [0, 1]))
        terms = inner._value(node.term)
        terms = np.broadcast_to(terms, (np.sum(counts), *terms.shape[-2:]))
        if not np.ndim(counts):
            return terms.sum(0)
        found = np.zeros((len(counts), *terms.shape[-2:]))
        np.add.at(found, np.repeat(np.arange(len(counts)), counts), terms)
        return found


def _solved(matrix: Array, right: Array) -> Array:
    """One factorisation serves for all the rows of an index."""
    try:
        if matrix.ndim == 2 < right.ndim:
            wide = np.moveaxis(right, 0, -1)
            return np.moveaxis(
                np.linalg.solve(matrix, wide.reshape(len(matrix), -1)).reshape(wide.shape), -1, 0
            )
        return np.linalg.solve(matrix, np.broadcast_to(right, (*matrix.shape[:-2], *right.shape[-2:])))
    except np.linalg.LinAlgError:
        raise InputError("A matrix that the formula inverts is singular at this point.") from None
