"""Gaussian elimination on factored entries, which stay small where expanded ones explode."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import sympy as sp

from symprior.algebra.products import Product, multiplied, product, raised, summed
from symprior.core import build
from symprior.core.context import Context

_Entries = list[list[Product]]


def _rows(rows: list[list[sp.Expr]], context: Context) -> _Entries:
    return [[product(entry, context) for entry in row] for row in rows]


def _eliminate(rows: _Entries, row: int, column: int, targets: Sequence[int], context: Context) -> None:
    inverse = raised(rows[row][column], sp.S.NegativeOne, context)
    done: dict[tuple[sp.Expr, ...], Product] = {}  # patterned matrices repeat their entries
    for i in targets:
        if rows[i][column].number:
            scale = multiplied([Product(sp.S.NegativeOne), rows[i][column], inverse], context)
            for j, (entry, pivot) in enumerate(zip(rows[i], rows[row], strict=True)):
                if not pivot.number:
                    continue
                key = entry.expr, scale.expr, pivot.expr
                if key not in done:
                    done[key] = summed([entry, multiplied([scale, pivot], context)], context)
                rows[i][j] = done[key]


def _with_like_rows_subtracted(matrix: sp.MatrixBase) -> list[list[sp.Expr]]:
    """A row less the next has the same determinant, and is mostly 0 where the two are mostly the same."""
    rows = matrix.tolist()
    for row, below in itertools.pairwise(rows):
        if sum(a == b != 0 for a, b in zip(row, below, strict=True)) > len(row) / 2:
            row[:] = map(build.sub, row, below)
    return rows


def determinant(matrix: sp.MatrixBase, context: Context) -> sp.Expr:
    rows, factors = _rows(_with_like_rows_subtracted(matrix), context), []
    for k in range(len(rows)):
        pivot = next((i for i in range(k, len(rows)) if rows[i][k].number), None)
        if pivot is None:
            return sp.S.Zero
        rows[k], rows[pivot] = rows[pivot], rows[k]
        factors += [rows[k][k], Product(sp.S.One if pivot == k else sp.S.NegativeOne)]
        _eliminate(rows, k, k, range(k + 1, len(rows)), context)
    return multiplied(factors, context).expr


def schur_complement(matrix: sp.MatrixBase, kept: int, context: Context) -> sp.ImmutableMatrix:
    """A - B D⁻¹ C, where A is the leading block of size `kept` and D is positive definite."""
    rows = _rows(matrix.tolist(), context)
    for k in reversed(range(kept, len(rows))):
        _eliminate(rows, k, k, range(k), context)
    return sp.ImmutableMatrix([[entry.expr for entry in row[:kept]] for row in rows[:kept]])


def null_vector(matrix: sp.MatrixBase, context: Context) -> list[sp.Expr]:
    """A direction that a singular positive semidefinite matrix sends to 0."""
    rows = _rows(matrix.tolist(), context)
    size = len(rows)
    for k in range(size):
        if not rows[k][k].number:
            head = [product(-rows[i][k].expr / rows[i][i].expr, context).expr for i in range(k)]
            return [*head, sp.S.One, *[sp.S.Zero] * (size - k - 1)]
        _eliminate(rows, k, k, [i for i in range(size) if i != k], context)
    raise ValueError("the matrix is not singular")
