"""The sign of a polynomial whose generators each have a known sign."""

from __future__ import annotations

import functools
import random
from collections.abc import Iterable, Sequence

import flint
import sympy as sp

from symprior.algebra.polynomials import Polynomial, coefficients, rational
from symprior.core.clock import tick

Signs = frozenset[int]  # the signs that a quantity may take
POSITIVE, ZERO, NEGATIVE = frozenset({1}), frozenset({0}), frozenset({-1})
NONNEGATIVE, NONPOSITIVE, ANY = POSITIVE | ZERO, NEGATIVE | ZERO, POSITIVE | ZERO | NEGATIVE


@functools.cache
def _times(first: Signs, second: Signs) -> Signs:
    return frozenset(i * j for i in first for j in second)


def times(*factors: Signs) -> Signs:
    return functools.reduce(_times, factors, POSITIVE)


def plus(terms: Iterable[Signs]) -> Signs:
    terms = list(terms)
    seen = frozenset().union(*terms)
    if {1, -1} <= seen:
        return ANY
    return seen if all(0 in term for term in terms) else seen - ZERO


@functools.cache
def to_the_power(signs: Signs, power: int) -> Signs:
    found = frozenset(s ** abs(power) for s in signs)
    return (found - ZERO or ANY) if power < 0 else found


def polynomial_sign(polynomial: Polynomial, generators: Sequence[Signs], depth: int = 3) -> Signs:
    tick()
    if polynomial.is_zero():
        return ZERO
    found = plus(
        times(
            POSITIVE if number > 0 else NEGATIVE,
            *(to_the_power(g, int(k)) for g, k in zip(generators, powers, strict=False) if k),
        )
        for powers, number in polynomial.terms()
    )
    if found != ANY or depth == 0 or len(polynomial) > 400:
        return found
    if _takes_both_signs(polynomial, generators):
        return ANY
    number, factors = polynomial.factor()
    if len(factors) > 1 or factors[0][1] > 1:
        parts = (to_the_power(polynomial_sign(factor, generators, depth), int(k)) for factor, k in factors)
        return times(POSITIVE if number > 0 else NEGATIVE, *parts)
    present = [index for index, degree in enumerate(polynomial.degrees()) if degree]
    if len(present) == 1:
        return _by_counting_roots(polynomial, present[0], generators[present[0]])
    for index in present[:6]:
        found = _by_one_generator(polynomial, index, generators, depth - 1)
        if found != ANY:
            break
    return found


def _takes_both_signs(polynomial: Polynomial, generators: Sequence[Signs]) -> bool:
    """A few exact values spare the search for a proof that cannot exist."""
    choose, seen = random.Random(0).choice, set()
    sizes = [flint.fmpq(1, 50), flint.fmpq(2, 7), flint.fmpq(1), flint.fmpq(11, 3), flint.fmpq(60)]
    for _ in range(24):
        value = polynomial(*(choose(sizes) * (choose((-1, 1)) if -1 in signs else 1) for signs in generators))
        seen.add((value > 0) - (value < 0))
        if {-1, 1} <= seen:
            return True
    return False


def _by_counting_roots(polynomial: Polynomial, index: int, where: Signs) -> Signs:
    terms = {(int(powers[index]),): rational(number) for powers, number in polynomial.terms()}
    if polynomial.total_degree() > 60 or sp.Poly(terms, sp.Dummy()).count_roots(None if -1 in where else 0):
        return ANY
    return POSITIVE if terms[max(terms)] > 0 else NEGATIVE


def _by_one_generator(polynomial: Polynomial, index: int, generators: Sequence[Signs], depth: int) -> Signs:
    parts = coefficients(polynomial, index)
    signs = {power: polynomial_sign(part, generators, depth) for power, part in parts.items()}
    found = plus(times(signs[power], to_the_power(generators[index], power)) for power in parts)
    if found == ANY and set(parts) == {0, 1, 2} and signs[2] in (POSITIVE, NEGATIVE):
        room = polynomial_sign(4 * parts[2] * parts[0] - parts[1] ** 2, generators, depth)
        if room <= NONNEGATIVE:
            return times(signs[2], room | POSITIVE)
    return found
