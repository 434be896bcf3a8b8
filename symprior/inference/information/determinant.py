"""The determinant of the information, and the refusal of one that is 0."""

from __future__ import annotations

from typing import NamedTuple

import sympy as sp

from symprior.algebra.blocks import volume_of
from symprior.algebra.conditions import where_not_zero
from symprior.algebra.elimination import null_vector
from symprior.algebra.linearity import by_linearity
from symprior.algebra.signs import is_positive
from symprior.algebra.tidy import tidy
from symprior.core.arrays import OverIndex
from symprior.core.claims import Equal, Provided, Sign
from symprior.core.display import Det
from symprior.core.errors import UndecidedError
from symprior.core.joint import Sampling
from symprior.core.run import Run
from symprior.inference.information.expected import Information
from symprior.numeric.crosscheck import value_at
from symprior.numeric.points import points


class Determinant(NamedTuple):
    value: sp.Expr
    name: sp.Expr
    conditions: tuple[sp.Basic, ...]  # under which it exists and is not identically 0


def nonsingular_determinant(information: Information, model: Sampling, run: Run) -> Determinant:
    """A singular matrix is refused, with the direction that the data cannot see."""
    context, matrix = run.context, information.matrix
    run.stand_on(run.line(information.name))
    volume, name = volume_of(information.blocks or matrix, context), information.name
    if matrix.rows > 1 or information.blocks:
        name = Det(information.name)
        run.add("determinant", Equal(volume, source=name))
    if volume == 0 and information.blocks:
        step = run.add("singular-blocks", Sign(name, frozenset({0})))
        raise run.impossible(
            "singular", "The information is singular: the data cannot identify every parameter.", [step]
        )
    if volume == 0:
        matrix = by_linearity(matrix, context)
        direction = tidy(sp.Matrix(null_vector(matrix, context)), context)
        run.establish(Equal(sp.ImmutableMatrix.zeros(matrix.rows, 1), source=matrix * direction))
        zero = Sign(name, frozenset({0}))
        step = run.add("singular", zero, direction=direction.T, parameters=model.parameters)
        move = ", ".join(
            f"{theta} by {step}" for theta, step in zip(model.parameters, direction, strict=True)
        )
        raise run.impossible(
            "singular",
            f"The information is singular: the data cannot identify a move of {move}. Use fewer parameters.",
            [step],
        )
    # A zero that the algebra missed would make a false prior.
    if volume.has(sp.Function, sp.Integral, sp.Sum, OverIndex) and not is_positive(volume, context):
        scale = sp.S.One if information.blocks else sp.Mul(*matrix.diagonal())
        floor = 1e-7 if volume.has(sp.Integral, sp.Sum) else 0
        if not any(value_at(volume / scale, point) > floor for point in points(context, 4)):
            raise UndecidedError("The information matrix is numerically singular, but was not shown to be.")
    if not_zero := where_not_zero(volume, model.parameters, context):
        run.add("nonsingular-if", Provided(sp.And(*not_zero)))
        run.mark_result()
    return Determinant(volume, name, (*information.conditions, *not_zero))
