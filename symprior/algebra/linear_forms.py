"""The sign of a linear form, on ranges whose ends are linear too. A simplex of many cells asks for thousands."""

from __future__ import annotations

from collections.abc import Callable

import flint
import sympy as sp

from symprior.algebra.positivity import ANY, NEGATIVE, NONNEGATIVE, NONPOSITIVE, POSITIVE, Signs
from symprior.core.caches import as_sympy_does
from symprior.core.contents import is_linear_form
from symprior.core.context import Context
from symprior.core.domains import Span

_Amounts = dict[sp.Expr, flint.fmpq]  # of each symbol, and of 1


class _NotLinear(Exception):
    pass


@as_sympy_does
def _amounts(expr: sp.Expr) -> _Amounts:
    if not is_linear_form(expr):
        raise _NotLinear
    found: _Amounts = {}
    for amount, symbol in (term.as_coeff_Mul() for term in sp.Add.make_args(expr)):
        found[symbol] = found.get(symbol, 0) + flint.fmpq(amount.p, amount.q)
    return found


def linear_sign(expr: sp.Expr, context: Context, range_of: Callable[[sp.Symbol], Span]) -> Signs | None:
    """None unless the formula and all the ends behind it are linear."""
    try:
        return (
            _from_below(_amounts(expr), 1, context, range_of)
            & _from_below(_amounts(expr), -1, context, range_of)
            or ANY
        )
    except _NotLinear:
        return None


def _from_below(
    amounts: _Amounts, way: int, context: Context, range_of: Callable[[sp.Symbol], Span]
) -> Signs:
    """What the least value of way × form shows. The last symbol goes to an end first, since no range mentions it."""
    left, is_reached = {symbol: way * amount for symbol, amount in amounts.items()}, True
    for x in reversed(context.declarations):
        if not (amount := left.pop(x, 0)):
            continue
        span = range_of(x)
        end, is_closed = (span.low, span.low_closed) if amount > 0 else (span.high, span.high_closed)
        if end is sp.oo or end is sp.S.NegativeInfinity:
            return ANY
        is_reached &= is_closed
        for symbol, share in _amounts(end).items():
            left[symbol] = left.get(symbol, 0) + amount * share
    least = left.pop(sp.S.One, 0)
    if any(left.values()):
        raise _NotLinear  # a symbol that the context lacks, or has in another order
    if least < 0:
        return ANY
    if least == 0 and is_reached:
        return NONNEGATIVE if way > 0 else NONPOSITIVE
    return POSITIVE if way > 0 else NEGATIVE
