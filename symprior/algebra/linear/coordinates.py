"""Matrices and volumes in a space's coordinates: a symmetric matrix's lower triangle, a simplex's first entries."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from symprior.algebra.linear.differentials import differential, gradient, jacobian
from symprior.algebra.linear.normal import monomial
from symprior.algebra.linear.scopes import Scope
from symprior.core import matrices as m
from symprior.core.arrays import IndexProduct, IndexSum
from symprior.core.errors import UndecidedError
from symprior.core.matrices import Matrix, shape_of
from symprior.core.shapes import determinant, identity, inverse, minus, times, transposed, zeros


def basis(x: sp.Expr) -> sp.Expr:
    is_free = not isinstance(x, m.MatrixVariable) or x.space.kind == "real"
    return identity(sp.Mul(*shape_of(x))) if is_free else m.Basis(x.space)


def block(bilinear: sp.Expr, a: sp.Expr, b: sp.Expr, scope: Scope) -> sp.Expr:
    """The matrix of a form in the first differential of a and the second of b."""
    context = scope.context
    rows = gradient(bilinear, differential(a, 1), context) if isinstance(a, Matrix) else bilinear
    if isinstance(b, Matrix):
        whole = jacobian(rows, differential(b, 2), context)
    else:
        whole = rows if shape_of(rows)[1] == 1 else m.Stacked(rows)
    return scope.tidy(times(transposed(basis(a)), whole, basis(b)))


def partitioned(blocks: list[list[sp.Expr]]) -> sp.Expr:
    return m.Partitioned(*(sp.Tuple(*row) for row in blocks)) if blocks[1:] else blocks[0][0]


def blocks_of(matrix: sp.Expr) -> list[list[sp.Expr]]:
    return [list(row) for row in matrix.args] if isinstance(matrix, m.Partitioned) else [[matrix]]


def pivots(matrix: sp.Expr, scope: Scope) -> Iterator[sp.Expr]:
    """Schur complements. A semidefinite matrix is definite if they all are, and its determinant is their product."""
    (first, *beside), *others = blocks_of(matrix)
    yield first
    if others:
        rest = [
            [
                own
                if zeros(shape_of(right)) == right
                else scope.tidy(minus(own, times(left, inverse(first), right)))
                for own, right in zip(row, beside, strict=True)
            ]
            for left, *row in others
        ]
        yield from pivots(partitioned(rest), scope)


def volume(matrix: sp.Expr, scope: Scope) -> sp.Expr:
    """The determinant of a semidefinite matrix, which may be in blocks."""
    return sp.Mul(*(_of_a_block(pivot, scope) for pivot in pivots(matrix, scope)))


def _of_a_block(matrix: sp.Expr, scope: Scope) -> sp.Expr:
    number, word = monomial(matrix, scope.context)
    if len(word) == 3 and isinstance(word[2], m.Basis) and word[0] == m.Transposed(word[2]):
        space, middle = word[2].args[0], word[1]
        if space.kind == "definite" and isinstance(middle, m.Kronecker) and middle.args[0] == middle.args[1]:
            off_diagonal = 2 ** (space.dimension - space.shape[0])
            return number**space.dimension * off_diagonal * _of_a_congruence(middle.args[0], scope)
        if space.kind == "simplex" and isinstance(middle, m.Diagonal):
            own = IndexProduct(*middle.args) * IndexSum(1 / middle.term, middle.limits)
            return number**space.dimension * scope.tidy(own)
    if len(word) == 1 and isinstance(word[0], m.Kronecker):
        left, right = word[0].args
        own = determinant(left) ** right.shape[0] * determinant(right) ** left.shape[0]
        return number ** word[0].shape[0] * scope.tidy(own)
    return scope.tidy(determinant(matrix))


def _of_a_congruence(matrix: sp.Expr, scope: Scope) -> sp.Expr:
    """The map S → ASA′ multiplies volumes by |A|^(d + 1)."""
    return _size(scope.tidy(determinant(matrix)), scope) ** (matrix.shape[0] + 1)


def _size(number: sp.Expr, scope: Scope) -> sp.Expr:
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(number))
    return sp.Mul(*((base if scope.is_positive(base) else sp.Abs(base)) ** power for base, power in powers))


def stretch(image: sp.Expr, x: m.MatrixVariable, scope: Scope) -> sp.Expr:
    """The absolute Jacobian of a map from the space of x to itself."""
    slope = jacobian(image, x, scope.context)
    if x.space.kind == "real":
        return _size(_of_a_block(slope, scope), scope)
    number, word = monomial(slope, scope.context)
    scaled = _size(number, scope) ** x.space.dimension
    if x.space.kind == "definite" and not word:
        return scaled
    if (
        x.space.kind == "definite"
        and [type(w) for w in word] == [m.Kronecker]
        and len(set(word[0].args)) == 1
    ):
        return scaled * _of_a_congruence(word[0].args[0], scope)
    raise UndecidedError(f"The Jacobian of this map of {x} was not found.")
