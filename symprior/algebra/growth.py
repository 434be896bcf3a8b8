"""Orders of growth as t → ∞, such as t^a (log t)^b e^(ct²), and how to compare them."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import TypeAlias

import sympy as sp

from symprior.algebra.positivity import ZERO
from symprior.algebra.products import expanded
from symprior.algebra.signs import NeedSign, sign
from symprior.core.context import Context

Scale: TypeAlias = "int | Growth"  # k stands for the k-th iterated logarithm of t


@dataclass(frozen=True)
class Growth:
    """exp(Σ rate × scale), where every scale tends to ∞. So t^a has the scale 1 and the rate a."""

    rates: frozenset[tuple[Scale, sp.Expr]] = frozenset()

    @staticmethod
    def of(scale: Scale, rate: sp.Expr = sp.S.One) -> Growth:
        if isinstance(scale, Growth) and len(scale.rates) == 1:
            ((inner, power),) = scale.rates
            if isinstance(inner, int) and inner > 1 and power == 1:
                scale = inner - 1
        return Growth(frozenset({(scale, rate)}))

    def __mul__(self, other: Growth) -> Growth:
        rates = dict(self.rates)
        for scale, rate in other.rates:
            rates[scale] = rates.get(scale, 0) + rate
        return Growth(frozenset(item for item in rates.items() if item[1] != 0))

    def power(self, exponent: sp.Expr, context: Context) -> Growth:
        return Growth(
            frozenset((s, expanded(rate * exponent, context)) for s, rate in self.rates if exponent != 0)
        )

    def inverse(self) -> Growth:
        return Growth(frozenset((scale, -rate) for scale, rate in self.rates))

    def fastest_first(self, context: Context) -> list[tuple[Scale, sp.Expr]]:
        def slower(a: tuple[Scale, sp.Expr], b: tuple[Scale, sp.Expr]) -> int:
            if isinstance(a[0], int) and isinstance(b[0], int):
                return a[0] - b[0]
            return (as_growth(b[0]) * as_growth(a[0]).inverse()).trend(context)

        return sorted(sorted(self.rates, key=str), key=functools.cmp_to_key(slower))

    def trend(self, context: Context) -> int:
        """+1 if this tends to ∞, -1 if to 0, and 0 if it is 1."""
        for _, rate in self.fastest_first(context) if len(self.rates) > 1 else self.rates:
            signs = sign(rate, context)
            if len(signs) > 1:
                raise NeedSign(rate)
            if signs != ZERO:
                return max(signs)
        return 0

    def expr(self, t: sp.Expr) -> sp.Expr:
        factors = []
        for scale, rate in self.rates:
            if isinstance(scale, Growth):
                factors.append(sp.exp(rate * scale.expr(t)))
            else:
                factors.append(functools.reduce(lambda u, _: sp.log(u), range(scale - 1), t) ** rate)
        return sp.Mul(*factors)


STEADY = Growth()
T = Growth.of(1)


def as_growth(scale: Scale) -> Growth:
    return Growth.of(scale + 1) if isinstance(scale, int) else scale
