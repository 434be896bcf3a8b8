"""Averages under an improper weight, as limits over growing compact sets."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.conditions import is_integrable
from symprior.algebra.identities import are_proportional
from symprior.algebra.kernels import Variables, depends
from symprior.algebra.limits import leading_term
from symprior.algebra.signs import sign
from symprior.core.context import Context
from symprior.core.errors import UndecidedError


def is_tied(prior: sp.Expr, group: Variables, others: Variables, context: Context) -> bool:
    """Whether a group's prior moves with other parameters, in its formula or in its range."""
    return depends(prior, others) or any(context[x].free_symbols.intersection(others) for x in group)


def at_divergent_ends(
    factor: sp.Expr, weight: sp.Expr, over: Variables, others: Variables, context: Context
) -> sp.Expr:
    """As the compact sets grow, an improper weight piles up at its divergent ends; this is `factor` there."""
    found: list[sp.Expr | None] = []
    if (
        len(over) == 1
        and not context[over[0]].free_symbols.intersection(others)
        and 0 not in sign(1 / weight, context) | sign(weight, context)
    ):
        (x,) = over
        for end in context.ends(x):
            if not is_integrable(leading_term(weight, end, context)[1], end, context):
                coefficient, growth = leading_term(factor, end, context)
                found.append(None if depends(growth.expr(x), others) else coefficient)
    if not found or None in found or not are_proportional(found[0], found[-1], others, context):
        raise UndecidedError("The reference prior depends on how fast the compact sets grow at each end.")
    return found[0]
