"""Exact numbers, and those too large for SymPy, which works out any factorial or power at sight."""

from __future__ import annotations

from decimal import Decimal
from fractions import Fraction

import sympy as sp

from symprior.core.errors import InputError

_LARGEST_ON_A_PAGE = 300
LARGEST_WORKED_OUT = 1_200
FLOAT_ROUNDING = 4.5e-16  # what an operation or two can leave, as in 0.1 + 0.2
_SURELY_TYPED = 11  # characters: no other simple fraction is within rounding of so short a decimal


def exact_number(value: float) -> sp.Rational:
    return sp.Rational(*exact_ratio(value))


def exact_ratio(value: float) -> tuple[int, int]:
    """The short decimal or simple fraction that a float stands for."""
    if value != value or abs(value) == float("inf"):
        raise InputError(f"{value} is not a finite number.")
    typed = repr(value)
    if len(typed) > _SURELY_TYPED or "e" in typed:
        simple = Fraction(value).limit_denominator(1000)
        if abs(simple - Fraction(value)) <= abs(value) * FLOAT_ROUNDING:
            return simple.as_integer_ratio()
    return Decimal(typed).as_integer_ratio()


def as_short_decimal(value: float) -> sp.Expr:
    """Exact if it is a short decimal, as a sum of counts or of prices is."""
    short = float(f"{value:.9g}")
    if value.is_integer() or abs(short - value) <= abs(value) * 1e-15:
        return exact_number(value if value.is_integer() else short)
    return sp.Float(value, 17)


def is_unwieldy(number: sp.Expr) -> bool:
    """Whether its factorial would not fit on a page."""
    return bool(number.is_Rational and (abs(number) > _LARGEST_ON_A_PAGE or number.q > 10**9))


def large_part(expr: sp.Expr) -> sp.Rational | None:
    """The size of the constant term, if its factorial would have more digits than a number may."""
    size = abs(expr.as_coeff_Add(rational=True)[0])
    return size if size > LARGEST_WORKED_OUT else None


def as_printed(number: sp.Expr) -> sp.Expr:
    """A Float as the decimal that it prints as. Anything else is exact already."""
    return sp.Rational(str(number)) if number.is_Float else number
