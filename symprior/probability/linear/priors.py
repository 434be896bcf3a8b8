"""What follows from the blocks of an information matrix: the priors that go group by group, and the bound."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.algebra.linear.coefficients import neat
from symprior.algebra.linear.coordinates import basis, blocks_of, partitioned, pivots, volume
from symprior.algebra.linear.differentials import jacobian
from symprior.algebra.linear.kernels import collected, separated
from symprior.algebra.linear.scopes import Scope
from symprior.core.errors import UndecidedError
from symprior.core.matrices import Matrix, shape_of
from symprior.core.questions import OfMatrices
from symprior.core.shapes import times, transposed, zeros


def _places(question: OfMatrices) -> list[list[int]]:
    assert question.model is not None
    return [list(map(question.model.parameters.index, group)) for group in question.groups]


def blocks_by_group(information: sp.Expr, question: OfMatrices) -> list[sp.Expr]:
    blocks = blocks_of(information)
    return [partitioned([[blocks[a][b] for b in own] for a in own]) for own in _places(question)]


def by_groups(information: sp.Expr, question: OfMatrices, scope: Scope) -> sp.Expr:
    """The product of the factor that each group has in the root of its own block's determinant.

    Each determinant must be that factor times one in the other groups. If the blocks between groups are 0 too, it is
    the reference prior for any order, by a theorem of Datta and Ghosh.
    """
    blocks, factors = blocks_of(information), []
    between = (
        blocks[a][b]
        for pair in itertools.combinations(_places(question), 2)
        for a, b in itertools.product(*pair)
    )
    if question.topic == "reference" and any(block != zeros(shape_of(block)) for block in between):
        raise UndecidedError(
            "With matrices, a reference prior is found only where the groups are orthogonal."
        )
    for group, own in zip(question.groups, blocks_by_group(information, question), strict=True):
        factors.append(separated(sp.sqrt(collected(volume(own, scope), scope)), group, scope)[1])
        if depends(factors[-1], (x for other in question.groups if other != group for x in other)):
            raise UndecidedError(
                f"The information in {', '.join(map(str, group))} was not found to split into factors."
            )
    return sp.Mul(*factors)


def bound(information: sp.Expr, target: sp.Expr, parameters: Sequence[sp.Expr], scope: Scope) -> sp.Expr:
    """G I⁻¹ G′, for the slopes G of the target: it is minus the last pivot of the bordered matrix."""
    slopes = [scope.tidy(times(jacobian(target, theta, scope.context), basis(theta))) for theta in parameters]
    size = shape_of(slopes[0])[0]
    rows = [[*row, transposed(slope)] for row, slope in zip(blocks_of(information), slopes, strict=True)]
    *_, last = pivots(partitioned([*rows, [*slopes, zeros((size, size))]]), scope)
    return scope.tidy(times(-sp.S.One, last)) if isinstance(last, Matrix) else neat(-last)
