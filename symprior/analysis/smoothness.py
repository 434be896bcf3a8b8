"""What a mode must be like for a density to be a bell about it."""

from __future__ import annotations

from collections.abc import Mapping

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.core.context import Context
from symprior.core.data_product import DataProduct
from symprior.core.errors import UndecidedError
from symprior.core.functions import KINKS, STAIRS
from symprior.numeric.nodes import kinks_of

_NEAR = 1e-5  # of a kink to a numerical mode


def requirements_of_a_bell(
    formula: sp.Expr, mode: Mapping[sp.Symbol, sp.Expr], context: Context
) -> list[tuple[sp.Expr, str]]:
    """Formulas that must be positive, each with what is wrong if it is not."""
    rough = (node for node in formula.atoms(*STAIRS, DataProduct) if node.has(*KINKS, *STAIRS))
    if any(depends(node, mode) for node in rough):
        raise UndecidedError(
            "The density has many kinks or jumps, and may have no second derivative at its mode."
        )
    ends = ((x, end, side) for x in mode for end, side in ((context[x].low, 1), (context[x].high, -1)))
    found = [
        ((side * (x - end)).xreplace(mode), f"it lies at an end of the range of {x}")
        for x, end, side in ends
        if not end.is_infinite
    ]
    for gap in (g.xreplace(mode) for g in kinks_of(formula) if depends(g, mode)):
        is_rounding = gap.is_Rational and gap.q > 1 / _NEAR and abs(gap) < _NEAR
        found.append((sp.S.Zero if is_rounding else gap**2, "the density has a kink or a jump there"))
    return found
