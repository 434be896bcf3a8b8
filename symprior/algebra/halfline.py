"""Carrying a polynomial's ranges onto t > 0, where its sign can be read off its coefficients."""

from __future__ import annotations

import flint
import sympy as sp

from symprior.algebra import polynomials
from symprior.algebra.polynomials import Fraction, Polynomial, Ring
from symprior.algebra.positivity import (
    ANY,
    NONNEGATIVE,
    POSITIVE,
    ZERO,
    Signs,
    polynomial_sign,
    times,
    to_the_power,
)
from symprior.core.clock import tick
from symprior.core.domains import Span


class HalfLineMap:
    """Each generator of a ring as a fraction in new generators, which take the same places."""

    def __init__(self, ring: Ring, ranges: list[Span]) -> None:
        self.ring, self.ranges = ring, ranges
        self.signs = [
            ANY
            if (r.low, r.high) == (-sp.oo, sp.oo)
            else NONNEGATIVE
            if r.low_closed or r.high_closed
            else POSITIVE
            for r in ranges
        ]
        self.images: dict[int, Fraction] = {}

    def sign(self, polynomial: Polynomial) -> Signs:
        top, bottom = polynomials.reduced(self.image(polynomial))
        found = times(polynomial_sign(top, self.signs), to_the_power(polynomial_sign(bottom, self.signs), -1))
        # One end of a closed range is reached only as t → ∞, where the sign may weaken.
        closed = any(self.ranges[k].low_closed and self.ranges[k].high_closed for k in self.images
                     if not self.ranges[k].is_point and self.ranges[k].high != sp.oo)  # fmt: skip
        return found | ZERO if closed and not self._keeps_degree(top, bottom) else found

    def _keeps_degree(self, top: Polynomial, bottom: Polynomial) -> bool:
        closed = [k for k in self.images if self.ranges[k].low_closed and self.ranges[k].high_closed]
        closed = [k for k in closed if top.degrees()[k] or bottom.degrees()[k]]
        if len(closed) != 1:
            return not closed
        leading = polynomials.coefficients(top, closed[0]).get(int(bottom.degrees()[closed[0]]))
        return leading is not None and 0 not in polynomial_sign(leading, self.signs)

    def image(self, polynomial: Polynomial) -> Fraction:
        one = self.ring.one
        total = one * 0, one
        for powers, number in polynomial.terms():
            tick()
            term = one * number, one
            for index, power in enumerate(powers):
                if power:
                    term = polynomials.multiply(
                        term, polynomials.power_of(self._of_generator(index), int(power))
                    )
            total = polynomials.add(total, term)
        return total

    def _of_generator(self, index: int) -> Fraction:
        if index not in self.images:
            span, t, one = self.ranges[index], self.ring.context.gen(index), self.ring.one
            self.images[index] = t, one  # stands while the ends, which are simpler, are mapped
            if span.low == -sp.oo and span.high != sp.oo:
                self.images[index] = polynomials.add(self._of_end(span.high), (-t, one))
            elif span.high == sp.oo and span.low != -sp.oo:
                self.images[index] = polynomials.add(self._of_end(span.low), (t, one))
            elif span.high != sp.oo:
                near, far = (span.high, span.low) if span.high_closed else (span.low, span.high)
                total = polynomials.add(self._of_end(near), polynomials.multiply(self._of_end(far), (t, one)))
                self.images[index] = polynomials.reduced((total[0], total[1] * (1 + t)))
        return self.images[index]

    def _of_end(self, end: sp.Expr) -> Fraction:
        if end.is_Rational:
            return self.ring.one * flint.fmpq(end.p, end.q), self.ring.one
        top, bottom = self.ring.fraction(end)
        return polynomials.multiply(self.image(top), self.image(bottom)[::-1])
