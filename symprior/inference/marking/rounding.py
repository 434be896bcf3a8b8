"""Answers given as decimals, which claim no more than their digits."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.identities import constant_factor
from symprior.algebra.signs import is_nonnegative
from symprior.core.context import Context
from symprior.core.data_product import NUMERICAL
from symprior.numeric.crosscheck import value_at
from symprior.numeric.quadrature import TRUSTED_ERROR
from symprior.parsing.formulas import Places


def rounded_from(
    claimed: sp.Expr, right: sp.Expr, places: Places, context: Context, is_searched: bool = False
) -> sp.Float | None:
    """The true value of the claim's one number, if that was typed as a decimal and is right to its digits."""
    number, rest = claimed.as_coeff_Mul()
    if not places.get(abs(number)):
        return None
    free = (rest.free_symbols | right.free_symbols) - context.numbers.keys()
    truth = constant_factor(right / rest, context.ordered(free), context) if free else right / rest
    if truth is None:
        return None
    room, value = places[abs(number)] / 2, value_at(truth, context.numbers)
    if is_searched or truth.has(*NUMERICAL):
        is_right = abs(value - float(number)) + TRUSTED_ERROR * abs(value) <= float(room)
    else:
        is_right = is_nonnegative(room + truth - number, context) and is_nonnegative(
            room - truth + number, context
        )
    return sp.Float(value, 15) if is_right else None
