"""Formulas as quotients of polynomials, whose arithmetic FLINT does.

Whatever is not a sum, a product or a whole power becomes a generator. Powers of one base share a
generator where they can, so that e^(2x) is the square of e^x and x that of √x.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import flint
import sympy as sp

from symprior.core import build
from symprior.core.build import base_and_exponent
from symprior.core.clock import tick
from symprior.core.errors import UndecidedError
from symprior.core.known import require_known

Polynomial: TypeAlias = flint.fmpq_mpoly
Fraction = tuple[Polynomial, Polynomial]
Direction = tuple[sp.Expr, sp.Expr]  # (base, monomial of the exponent)

LARGEST_EXPANDED_POWER = 120
_HIGHEST_DEGREE = 240
_MOST_TERMS = 2_000_000


class TooLarge(UndecidedError):
    pass


@functools.cache
def context(size: int) -> flint.fmpq_mpoly_ctx:
    return flint.fmpq_mpoly_ctx.get(("g", max(size, 1)), "lex")


def rational(number: flint.fmpq) -> sp.Rational:
    return sp.Integer(int(number.p)) if number.q == 1 else sp.Rational(int(number.p), int(number.q))


def add(a: Fraction, b: Fraction) -> Fraction:
    if a[1] == b[1]:
        return a[0] + b[0], a[1]
    _refuse_beyond(max(len(a[0]), len(a[1])) * max(len(b[0]), len(b[1])))
    common = a[1].gcd(b[1])
    return a[0] * (b[1] / common) + b[0] * (a[1] / common), a[1] * (b[1] / common)


def multiply(a: Fraction, b: Fraction) -> Fraction:
    _refuse_beyond(max(len(a[0]) * len(b[0]), len(a[1]) * len(b[1])))
    return a[0] * b[0], a[1] * b[1]


def _refuse_beyond(terms: int) -> None:
    """FLINT cannot be interrupted, so it is never given a job that could outlast the time limit."""
    if terms > _MOST_TERMS:
        raise TooLarge("An intermediate formula grew too large to work with.")


def reduced(fraction: Fraction) -> Fraction:
    common = fraction[0].gcd(fraction[1])
    return fraction[0] / common, fraction[1] / common


def coefficients(polynomial: Polynomial, index: int) -> dict[int, Polynomial]:
    """The coefficient of each power of one generator."""
    parts: dict[int, dict[tuple[int, ...], flint.fmpq]] = {}
    for powers, number in polynomial.terms():
        parts.setdefault(int(powers[index]), {})[(*powers[:index], 0, *powers[index + 1 :])] = number
    return {power: polynomial.context().from_dict(part) for power, part in parts.items()}


def directions(base: sp.Expr, exponent: sp.Expr) -> Iterator[tuple[Direction, sp.Rational]]:
    for term in exponent.args if exponent.is_Add else (exponent,):
        amount, monomial = term.as_coeff_Mul(rational=True)
        if base.is_Rational and base.p > 0:
            yield from (((prime, monomial), amount * count) for prime, count in prime_powers(base).items())
        else:
            yield (base, monomial), amount


@sp.cacheit
def prime_powers(number: sp.Rational) -> dict[sp.Integer, sp.Integer]:
    """Small primes are split off; what is left stays whole, since factoring it could take years."""
    found = {}
    for part, side in ((number.p, 1), (number.q, -1)):
        for prime, count in flint.fmpz(part).factor(trial_limit=200):
            found[sp.Integer(int(prime))] = sp.Integer(side * int(count))
    return found


def _is_compound(base: sp.Expr) -> bool:
    return bool(base.is_Add or base.is_Mul or base.is_Rational)


class Ring:
    """The polynomial ring in which some given formulas, or powers, are quotients."""

    def __init__(self, exprs: Iterable[sp.Expr] = (), powers: Iterable[tuple[sp.Expr, sp.Expr]] = ()) -> None:
        self._amounts: dict[Direction, dict[sp.Rational, None]] = {}
        self._scanned: set[sp.Expr] = set()
        for expr in exprs:
            self._scan(expr)
        for base, exponent in powers:
            self._scan_power(base, exponent)
        self._units: list[tuple[Direction, sp.Rational]] = []
        self._places: dict[tuple[Direction, sp.Rational], int] = {}
        for direction, amounts in self._amounts.items():
            self._allot(direction, list(amounts))
        self.context = context(len(self._units))
        self.one = self.context.constant(1)
        self._fractions: dict[sp.Expr, Fraction] = {}

    def _allot(self, direction: Direction, amounts: list[sp.Rational]) -> None:
        """One generator for all the powers, unless e^x beside e^(1000x) would make the degree huge."""
        sizes = [*amounts, sp.S.One] if direction[1] is sp.S.One else amounts
        unit = sp.Rational(math.gcd(*(a.p for a in sizes)), math.lcm(*(a.q for a in sizes)))
        for amount in amounts:
            entry = direction, unit if amount.p * unit.q <= _HIGHEST_DEGREE * unit.p * amount.q else amount
            if entry not in self._units:
                self._units.append(entry)
            self._places[direction, amount] = self._units.index(entry)

    def _scan(self, expr: sp.Expr) -> None:
        if expr.is_Rational or expr in self._scanned:
            return
        self._scanned.add(expr)
        if expr.is_Add or expr.is_Mul:
            for arg in expr.args:
                self._scan(arg)
        else:
            self._scan_power(*base_and_exponent(expr))

    def _scan_power(self, base: sp.Expr, exponent: sp.Expr) -> None:
        require_known(base)
        require_known(exponent)
        for direction, amount in directions(base, exponent):
            whole, amount = self._split(direction, amount)
            if whole:
                self._scan(base)
            if amount:
                self._amounts.setdefault(direction, {})[abs(amount)] = None

    @staticmethod
    def _split(direction: Direction, amount: sp.Rational) -> tuple[int, sp.Rational]:
        """The part of a power that is multiplied out, and the part left to a generator."""
        base, monomial = direction
        if monomial is sp.S.One and _is_compound(base) and abs(amount.p) <= LARGEST_EXPANDED_POWER * amount.q:
            return int(amount.p // amount.q), sp.Rational(amount.p % amount.q, amount.q)
        return 0, amount

    @functools.cached_property
    def generators(self) -> list[sp.Expr]:
        return [build.power(base, build.mul(monomial, unit)) for (base, monomial), unit in self._units]

    def overflows(self, polynomial: Polynomial) -> bool:
        """Whether a root of a sum or number has reached a whole power, and should be multiplied out."""
        return any(
            monomial is sp.S.One and _is_compound(base) and unit.p < unit.q <= unit.p * int(degree)
            for ((base, monomial), unit), degree in zip(self._units, polynomial.degrees(), strict=False)
        )

    def fraction(self, expr: sp.Expr) -> Fraction:
        found = self._fractions.get(expr)
        if found is None:
            tick()
            if expr.is_Rational:
                found = self.context.constant(flint.fmpq(expr.p, expr.q)), self.one
            elif expr.is_Add or expr.is_Mul:
                found = functools.reduce(add if expr.is_Add else multiply, map(self.fraction, expr.args))
            else:
                found = self.power(*base_and_exponent(expr))
            self._fractions[expr] = found
        return found

    def power(self, base: sp.Expr, exponent: sp.Expr) -> Fraction:
        result = self.one, self.one
        for direction, amount in directions(base, exponent):
            whole, amount = self._split(direction, amount)
            if whole:
                result = multiply(result, power_of(self.fraction(base), whole))
            if amount:
                place = self._places[direction, abs(amount)]
                count = (amount.p * (unit := self._units[place][1]).q) // (amount.q * unit.p)
                result = multiply(result, power_of((self.context.gen(place), self.one), count))
        return result

    def monomial(self, powers: Iterable[int]) -> list[sp.Expr]:
        return [
            build.power(g, sp.Integer(int(k))) for g, k in zip(self.generators, powers, strict=False) if k
        ]

    def expr(self, polynomial: Polynomial) -> sp.Expr:
        return build.add(
            *(build.mul(rational(number), *self.monomial(powers)) for powers, number in polynomial.terms())
        )


def power_of(fraction: Fraction, power: int) -> Fraction:
    top, bottom = fraction if power >= 0 else fraction[::-1]
    _refuse_beyond(math.comb(max(len(top), len(bottom)) + abs(power) - 1, abs(power)))
    return top ** abs(power), bottom ** abs(power)
