"""How the slope of a map is written, in a formula that holds its inverse."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.products import factored
from symprior.algebra.tidy import size, tidy
from symprior.core.contents import nodes_in
from symprior.core.context import Context
from symprior.core.data_product import NUMERICAL
from symprior.core.inverses import Inverse


def in_sech(slope: sp.Expr) -> sp.Expr:
    """1 - tanh² loses every digit in the tails."""
    written = slope.xreplace({call**2: 1 - sp.sech(*call.args) ** 2 for call in slope.atoms(sp.tanh)})
    return min(sp.expand_mul(written), written, key=size)


def with_slopes_apart(expr: sp.Expr, context: Context) -> sp.Expr:
    """A density with each 1/g′ written as the map was, where the canonical form has made exponentials of tanh."""
    for call in sorted(nodes_in(expr, Inverse), key=str):
        curve = call.curve
        slope = curve.way * curve.slope.xreplace({curve.x: call})
        if slope.is_Add and not expr.has(sp.Piecewise, *NUMERICAL):
            expr = min(expr, tidy(factored(expr * slope, context), context) / slope, key=size)
    return expr
