"""Truncated expansions as t → ∞, which carry their own error terms."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import sympy as sp

from symprior.algebra.growth import STEADY, Growth, as_growth
from symprior.algebra.products import factored
from symprior.algebra.signs import NeedSign, sign
from symprior.core.clock import tick
from symprior.core.context import Context


class NeedMoreTerms(Exception):
    """Everything that was kept has cancelled."""


@dataclass(frozen=True)
class Series:
    """Σ coefficient × growth, plus O(growth) for each of `errors`."""

    terms: dict[Growth, sp.Expr]
    errors: tuple[Growth, ...] = ()


class Arithmetic:
    """Operations on series, keeping `order` terms of each Taylor expansion.

    If `generic`, a coefficient that is not identically zero is taken not to vanish.
    """

    def __init__(self, context: Context, order: int, generic: bool) -> None:
        self.context, self.order, self.generic = context, order, generic

    @staticmethod
    def constant(value: sp.Expr) -> Series:
        return Series({STEADY: sp.S(value)} if value != 0 else {})

    def _surely(self, a: Growth, b: Growth, trends: tuple[int, ...]) -> bool:
        try:
            return (a * b.inverse()).trend(self.context) in trends
        except NeedSign:
            return False  # the term is then kept, which is always safe

    def _collected(self, terms: Iterable[tuple[Growth, sp.Expr]], errors: Iterable[Growth]) -> Series:
        tick()
        kept: list[Growth] = []
        for error in dict.fromkeys(errors):
            if not any(self._surely(error, other, (-1, 0)) for other in kept):
                kept = [other for other in kept if not self._surely(other, error, (-1,))] + [error]
        totals: dict[Growth, sp.Expr] = {}
        for growth, coefficient in terms:
            totals[growth] = totals.get(growth, 0) + coefficient
        visible = (g for g in totals if not any(self._surely(g, error, (-1, 0)) for error in kept))
        simplified = ((g, factored(totals[g], self.context)) for g in visible)
        return Series({g: c for g, c in simplified if c != 0}, tuple(kept))

    def add(self, *parts: Series) -> Series:
        return self._collected(
            (t for p in parts for t in p.terms.items()), (e for p in parts for e in p.errors)
        )

    def multiply(self, *parts: Series) -> Series:
        def pair(a: Series, b: Series) -> Series:
            terms = ((g * h, c * d) for g, c in a.terms.items() for h, d in b.terms.items())
            errors = [e * g for e in a.errors for g in (*b.terms, *b.errors)]
            return self._collected(terms, errors + [e * g for e in b.errors for g in a.terms])

        return functools.reduce(pair, parts)

    def leading(self, series: Series) -> tuple[sp.Expr, Growth]:
        if not series.terms:
            raise NeedMoreTerms
        beats = lambda g, others: all(g == h or self._surely(h, g, (-1,)) for h in others)  # noqa: E731
        best = next((g for g in series.terms if beats(g, series.terms)), None)
        if best is None:  # no clear winner: compare in earnest, which asks for the sign that decides
            best = functools.reduce(
                lambda g, h: g if (g * h.inverse()).trend(self.context) >= 0 else h, series.terms
            )
        if any((error * best.inverse()).trend(self.context) >= 0 for error in series.errors):
            raise NeedMoreTerms
        if not self.generic and 0 in sign(series.terms[best], self.context):
            raise NeedSign(series.terms[best])
        return series.terms[best], best

    def parts(self, series: Series) -> tuple[dict[Growth, sp.Expr], sp.Expr, Series]:
        """The terms that tend to ∞, the constant, and what tends to 0."""
        if any(error.trend(self.context) >= 0 for error in series.errors):
            raise NeedMoreTerms
        trends = {growth: growth.trend(self.context) for growth in series.terms}
        large, small = ({g: c for g, c in series.terms.items() if trends[g] == way} for way in (1, -1))
        constant = sp.Add(*(c for g, c in series.terms.items() if trends[g] == 0))
        return large, constant, Series(small, series.errors)

    def taylor(self, coefficient: Callable[[int], sp.Expr], small: Series) -> Series:
        """Σ coefficient(k) × small^k."""
        parts, power = [self.constant(coefficient(0))], small
        if not (small.terms or small.errors):
            return parts[0]
        errors = [g.power(sp.Integer(self.order), self.context) for g in (*small.terms, *small.errors)]
        for k in range(1, self.order):
            parts.append(self.multiply(self.constant(coefficient(k)), power))
            power = self.add(self.multiply(power, small), Series({}, tuple(errors)))
        return self.add(*parts, Series({}, tuple(errors)))

    def _relative(self, series: Series) -> tuple[sp.Expr, Growth, Series]:
        """`series` as coefficient × growth × (1 + small)."""
        coefficient, growth = self.leading(series)
        rest = Series({g: c for g, c in series.terms.items() if g != growth}, series.errors)
        return coefficient, growth, self.multiply(rest, Series({growth.inverse(): 1 / coefficient}))

    def power(self, series: Series, exponent: sp.Expr) -> Series:
        if exponent.is_Integer and 0 < exponent <= 4:
            return self.multiply(*[series] * int(exponent))
        coefficient, growth, small = self._relative(series)
        front = Series({growth.power(exponent, self.context): coefficient**exponent})
        choose = lambda k: sp.Mul(*((exponent - j) / (j + 1) for j in range(k)))  # noqa: E731
        return self.multiply(front, self.taylor(choose, small))

    def log(self, series: Series) -> Series:
        coefficient, growth, small = self._relative(series)
        scales = Series({as_growth(scale): rate for scale, rate in growth.rates})
        near_one = self.taylor(lambda k: sp.Rational((-1) ** (k + 1), k) if k else sp.S.Zero, small)
        return self.add(self.constant(sp.log(coefficient)), scales, near_one)

    def exp(self, series: Series) -> Series:
        large, constant, small = self.parts(series)
        growth = functools.reduce(Growth.__mul__, (Growth.of(g, c) for g, c in large.items()), STEADY)
        return self.multiply(
            Series({growth: sp.exp(constant)}), self.taylor(lambda k: 1 / sp.factorial(k), small)
        )
