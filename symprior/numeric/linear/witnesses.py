"""Matrices at which two formulas differ."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import sympy as sp

from symprior.core.claims import Conditions
from symprior.core.context import Context
from symprior.core.matrices import Matrix, shape_of
from symprior.core.witness import Witness
from symprior.numeric.linear.publishing import point_of
from symprior.numeric.linear.samples import redrawn, samples
from symprior.numeric.linear.trials import SIZES_TRIED, log_of
from symprior.numeric.linear.values import Matrices


def witness_to(
    a: sp.Expr, b: sp.Expr, variables: Sequence[sp.Symbol], context: Context, conditions: Conditions
) -> Witness:
    """One point, or given `variables` two at which the ratio differs. A matrix's value is its worst entry."""
    if shape_of(a) != shape_of(b):
        return Witness(({},))
    tried = [
        (own, *[redrawn(own, variables)][: bool(variables)])
        for own in samples(context, conditions, SIZES_TRIED)
    ]

    def gap(numbers: tuple[Matrices, ...]) -> float:
        if variables:
            return abs(np.subtract(*(log_of(a / b, own) for own in numbers)))
        left, right = numbers[0].value(a), numbers[0].value(b)
        return np.max(abs(left - right)) / np.max(abs(left) + abs(right))

    with np.errstate(all="ignore"):
        worst = max(tried, key=lambda numbers: np.nan_to_num(gap(numbers)))
    points = tuple(point_of(own, sp.Tuple(a, b, *variables)) for own in worst)
    if not isinstance(a, Matrix):
        return Witness(points, tuple(own.number(a) for own in worst), tuple(own.number(b) for own in worst))
    left, right = (worst[0].value(side).ravel() for side in (a, b))
    k = abs(left - right).argmax()
    return Witness(points, (sp.Float(left[k]),), (sp.Float(right[k]),))
