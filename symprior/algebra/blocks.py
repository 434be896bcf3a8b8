"""Eliminating the rows of arrays from a matrix of symbolic size."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.elimination import determinant, schur_complement
from symprior.algebra.identities import is_zero
from symprior.algebra.linearity import product_over, sum_over
from symprior.algebra.tidy import tidy, with_no_minus_in_front
from symprior.core.arrays import Blocks, Index, OverIndex
from symprior.core.context import Context
from symprior.core.errors import UndecidedError


def volume_of(matrix: sp.MatrixBase | Blocks, context: Context) -> sp.Expr:
    """The determinant: of each entry's own block, and then of what is left for the single numbers."""
    if not isinstance(matrix, Blocks):
        found = tidy(determinant(matrix, context), context)
        if not found.has(OverIndex):
            return found
        return sp.S.Zero if is_zero(found, context) else with_no_minus_in_front(found)
    single, repeated, indices = _parted(matrix)
    own = volume_of(matrix.typical.extract(repeated, repeated), context)
    if own == 0 or not single:
        return own if own == 0 else product_over(own, indices, context)
    left = matrix.typical.extract(single, single) - _summed(_share(matrix, context), indices, context)
    return product_over(own, indices, context) * volume_of(left, context)


def for_one_entry(matrix: Blocks, context: Context) -> sp.ImmutableMatrix:
    """With every entry but the typical one eliminated. Its inverse is that part of the whole inverse."""
    single, _, indices = _parted(matrix)
    share, found = _share(matrix, context), matrix.typical.as_mutable()
    others = _summed(share, indices, context) - share
    for k, row in enumerate(single):
        for m, column in enumerate(single):
            found[row, column] -= others[k, m]
    return tidy(found, context)


def _parted(matrix: Blocks) -> tuple[list[int], list[int], tuple[Index, ...]]:
    repeated = [k for k, indices in enumerate(matrix.rows) if indices]
    if len({matrix.rows[k] for k in repeated}) > 1:
        raise UndecidedError(
            "The information has arrays over different indices, and its determinant was not found."
        )
    return [k for k in range(len(matrix.rows)) if k not in repeated], repeated, matrix.rows[repeated[0]]


def _share(matrix: Blocks, context: Context) -> sp.ImmutableMatrix:
    """BᵀD⁻¹B, where D is one entry's own block and B ties it to the single numbers."""
    single, repeated, _ = _parted(matrix)
    ordered = matrix.typical.extract(single + repeated, single + repeated).as_mutable()
    ordered[: len(single), : len(single)] = sp.zeros(len(single))
    return -schur_complement(ordered, len(single), context) if single else sp.ImmutableMatrix(0, 0, [])


def _summed(share: sp.ImmutableMatrix, indices: tuple[Index, ...], context: Context) -> sp.ImmutableMatrix:
    return share.applyfunc(lambda entry: sum_over(entry, indices, context))
