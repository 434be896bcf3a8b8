"""Partial fractions, with symbolic coefficients, over linear and quadratic factors."""

from __future__ import annotations

import sympy as sp

from symprior.algebra import polynomials
from symprior.algebra.kernels import coefficients
from symprior.algebra.polynomials import Fraction, Polynomial, Ring, add, multiply, reduced
from symprior.algebra.products import Product
from symprior.core.clock import tick
from symprior.core.context import Context

_HIGHEST_POLE = 12


def degree(base: sp.Expr, x: sp.Symbol, context: Context) -> int | None:
    """The degree of a polynomial in x; None for anything else."""
    powers = [monomial.as_base_exp() for monomial in coefficients(base, (x,), context) if monomial != 1]
    is_polynomial = all(b == x and e.is_Integer and e > 0 for b, e in powers)
    return int(max((e for _, e in powers), default=0)) if is_polynomial else None


def rational_part(kernel: Product, x: sp.Symbol, context: Context) -> Product:
    """The polynomial factors, and the poles that partial fractions can separate."""

    def belongs(base: sp.Expr, power: sp.Expr) -> bool:
        if not (power.is_Integer and -_HIGHEST_POLE <= power <= polynomials.LARGEST_EXPANDED_POWER):
            return False
        order = degree(base, x, context)
        return order is not None and (power > 0 or order <= 2)

    return kernel.only(base for base, power in kernel.powers.items() if belongs(base, power))


def partial_fractions(form: Product, x: sp.Symbol) -> list[tuple[sp.Expr, sp.Expr, int]]:
    """A rational `form` as terms (numerator, base, order), each numerator/base**order."""
    ring = Ring([x, *form.powers], form.powers.items())
    index, one = ring.generators.index(x), ring.one
    top, poles = (one, one), {}
    for base, power in form.powers.items():
        if power > 0:
            top = multiply(top, ring.power(base, power))
        else:
            poles[base] = -int(power)
    terms = []
    while poles:
        base, order = poles.popitem()
        modulus, others = ring.fraction(base)[0], one
        for other, count in poles.items():
            others *= ring.fraction(other)[0] ** count
        inverse = _inverse(_remainder((others, one), modulus, index), modulus, index)
        for level in range(order, 0, -1):
            tick()
            part = _remainder(multiply(_remainder(top, modulus, index), inverse), modulus, index)
            terms.append((ring.expr(part[0]) / ring.expr(part[1]), base, level))
            left = add(top, (-part[0] * others, part[1]))
            top = reduced((left[0] / modulus, left[1]))
    terms.append((ring.expr(top[0]) / ring.expr(top[1]), sp.S.One, 0))
    return [term for term in terms if term[0] != 0]


def _remainder(fraction: Fraction, modulus: Polynomial, index: int) -> Fraction:
    """Modulo a polynomial in one generator, for a fraction whose denominator is free of it."""
    top, bottom = fraction
    order, x = int(modulus.degrees()[index]), modulus.context().gen(index)
    lead = polynomials.coefficients(modulus, index)[order]
    while not top.is_zero() and (excess := int(top.degrees()[index]) - order) >= 0:
        head = polynomials.coefficients(top, index)[order + excess]
        top, bottom = top * lead - head * x**excess * modulus, bottom * lead
    return reduced((top, bottom))


def _inverse(fraction: Fraction, modulus: Polynomial, index: int) -> Fraction:
    top, bottom = fraction
    if top.degrees()[index] < 1:
        return bottom, top
    zero, x = top * 0, top.context().gen(index)
    r, q = polynomials.coefficients(top, index), polynomials.coefficients(modulus, index)
    conjugate = r.get(0, zero) * q[2] - r[1] * q.get(1, zero) - r[1] * q[2] * x
    norm = _remainder((top * conjugate, zero + 1), modulus, index)
    return reduced((bottom * conjugate * norm[1], norm[0]))
