"""Answers given as decimals, which claim no more than their digits."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import Any

import sympy as sp

from symprior.algebra.identities import constant_factor
from symprior.algebra.signs import is_nonnegative
from symprior.base.numeric.crosscheck import value_at
from symprior.base.numeric.quadrature import TRUSTED_ERROR
from symprior.base.samples import NUMERICAL
from symprior.base.scope import Scope

_DECIMAL = re.compile(r"(?<![\w.])(\d*\.\d+)(?:[eE]([-+]?\d{1,3})\b|\s*[*×·]\s*10\^[({]?([-+]?\d{1,3})\b)?")

Places = dict[sp.Rational, sp.Rational]  # each decimal, with the value of a 1 in its last place


def decimals_in(claim: Any) -> Places:
    if isinstance(claim, list | tuple | sp.MatrixBase):
        return {value: unit for part in claim for value, unit in decimals_in(part).items()}
    if isinstance(claim, float | sp.Float):
        claim = "" if float(claim).is_integer() else repr(float(claim))
    found = {}
    for digits, *powers in (
        _DECIMAL.findall(str(claim).replace("−", "-")) if isinstance(claim, str | Decimal) else ()
    ):
        scale = sp.Integer(10) ** int("".join(powers) or 0)
        found[sp.Rational(digits) * scale] = scale / 10 ** len(digits.partition(".")[2])
    return found


def rounded_from(claimed: sp.Expr, right: sp.Expr, places: Places, scope: Scope) -> sp.Float | None:
    """The true value of the claim's one number, if that was typed as a decimal and is right to its digits."""
    number, rest = claimed.as_coeff_Mul()
    if abs(number) not in places:
        return None
    free = (rest.free_symbols | right.free_symbols) - scope.numbers.keys()
    truth = constant_factor(right / rest, scope.ordered(free), scope) if free else right / rest
    if truth is None:
        return None
    room, value = places[abs(number)] / 2, value_at(truth, scope.numbers)
    if truth.has(*NUMERICAL):
        is_right = abs(value - float(number)) + TRUSTED_ERROR * abs(value) <= float(room)
    else:
        is_right = is_nonnegative(room + truth - number, scope) and is_nonnegative(
            room - truth + number, scope
        )
    return sp.Float(value, 15) if is_right else None
