"""The masters are taken on trust everywhere else, so each is held against mpmath here."""

import itertools

import mpmath
import pytest
import sympy as sp

from symprior.algebra import masters
from symprior.base.scope import Scope

R = sp.Rational
USUAL = {
    "a": R(7, 5),
    "b": R(9, 4),
    "c": R(2, 5),
    "d": R(-1, 3),
    "s": R(13, 3),
    "n": sp.Integer(5),
    "z": R(3, 10),
}
SPECIAL = {
    "Gauss sum": {"c": R(19, 2)},
    "Vandermonde sum (binomial)": {"a": sp.Integer(7), "b": sp.Integer(3)},
}


@pytest.mark.parametrize("master", [*masters.integrals(), *masters.series()], ids=lambda m: m.name)
def test_value_and_tilts(master):
    values = USUAL | SPECIAL.get(master.name, {})
    symbols = (master.integrand.free_symbols | master.domain.free_symbols) - {masters.u}
    arguments = {symbol: values[symbol.name] for symbol in symbols}
    low, high = (
        mpmath.mpf(float(end.xreplace(arguments))) for end in (master.domain.low, master.domain.high)
    )
    for orders in itertools.product(range(3), repeat=len(master.tilts)):
        assert all(gap > 0 for gap in master.conditions(arguments, orders))
        tilted = master.integrand * sp.prod(
            statistic**k for (statistic, _), k in zip(master.tilts, orders, strict=True)
        )
        term = sp.lambdify(masters.u, tilted.xreplace(arguments), "mpmath")
        if master.domain.discrete:
            wanted = mpmath.nsum(term, [low, high], method="e" if "zeta" in master.name else "r+s")
        else:
            wanted = mpmath.quad(term, [low, (low + 1) / 2 if high == 1 else max(low, 0) + 1, high])
        found = complex(sp.N(master.evaluated(arguments, orders, Scope()).doit(), 20))
        assert found == pytest.approx(complex(wanted), rel=1e-7), orders
