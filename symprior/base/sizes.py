"""Numbers too large to hand to SymPy, which works out a factorial or a power of any number at sight."""

from __future__ import annotations

import sympy as sp

_LARGEST_ON_A_PAGE = 300
LARGEST_WORKED_OUT = 1_200


def is_unwieldy(number: sp.Expr) -> bool:
    """Whether its factorial would not fit on a page."""
    return bool(number.is_Rational and (abs(number) > _LARGEST_ON_A_PAGE or number.q > 10**9))


def large_part(expr: sp.Expr) -> sp.Rational | None:
    """The size of the constant term, if its factorial would have more digits than a number may."""
    size = abs(expr.as_coeff_Add(rational=True)[0])
    return size if size > LARGEST_WORKED_OUT else None
