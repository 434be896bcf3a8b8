"""What a mode must be like for a density to be a bell about it."""

from __future__ import annotations

from collections.abc import Mapping

import sympy as sp

from symprior.algebra.identities import is_zero
from symprior.algebra.kernels import depends
from symprior.core.context import Context
from symprior.core.data_product import DataProduct
from symprior.core.errors import UndecidedError
from symprior.core.functions import KINKS, STAIRS
from symprior.numeric.crosscheck import value_at
from symprior.numeric.nodes import kinks_of

_NEAR = 1e-5  # of a kink to a numerical mode


def requirements_of_a_bell(
    formula: sp.Expr, mode: Mapping[sp.Symbol, sp.Expr], context: Context, is_rounded: bool
) -> list[tuple[sp.Expr, str]]:
    """Formulas that must be positive, each with what is wrong if it is not."""
    rough = (node for node in formula.atoms(*STAIRS, DataProduct) if node.has(*KINKS, *STAIRS))
    gaps = [gap.xreplace(mode) for gap in kinks_of(formula) if depends(gap, mode)]
    if any(depends(node, mode) for node in rough) or any(
        is_zero(gap, context) or (is_rounded and abs(value_at(gap, context.numbers)) < _NEAR) for gap in gaps
    ):
        raise UndecidedError(
            "The formula has a kink or a jump at its mode, so may have no second derivative there."
        )
    ends = (end for x in mode for end in context.finite_ends(x))
    return [
        *(
            (end.gap(end.variable).xreplace(mode), f"it lies at an end of the range of {end.variable}")
            for end in ends
        ),
        *((gap**2, "the formula has a kink or a jump there") for gap in gaps),
    ]
