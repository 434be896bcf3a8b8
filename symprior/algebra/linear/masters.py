"""The standard integrals and sums over a column or a matrix. Each owns the exact conditions for its convergence.

A master is written in the arguments of the law whose density is its kernel over its total.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import sympy as sp

from symprior.algebra.linear.differentials import degree
from symprior.algebra.linear.kernels import Power, gathered, powers_of
from symprior.algebra.linear.scopes import Scope
from symprior.algebra.linear.squares import put_in, square_of, trace_of
from symprior.core import matrices as m
from symprior.core.arrays import IndexProduct
from symprior.core.claims import Conditions
from symprior.core.display import NamedLaw
from symprior.core.matrices import Definite, Kind, MatrixVariable, MultiGamma, Positive
from symprior.core.repeats import closed
from symprior.core.shapes import (
    determinant,
    entrywise,
    form,
    inverse,
    minus,
    ones,
    plus,
    summed,
    times,
    total_of,
    trace,
    transposed,
)

HALF = sp.S.Half


class Moment(NamedTuple):
    value: sp.Expr
    conditions: Conditions = ()  # exactly those under which it exists


@dataclass(frozen=True)
class Master:
    x: MatrixVariable
    name: ClassVar[str]  # of the integral
    family: ClassVar[str]
    kind: ClassVar[Kind]

    @classmethod
    def match(cls, powers: Sequence[Power], x: MatrixVariable, scope: Scope) -> tuple[sp.Expr, Self] | None:
        """The master, and the factor by which these powers exceed its kernel. Each of them holds x."""
        raise NotImplementedError

    @property
    def size(self) -> sp.Expr:
        return self.x.shape[0]

    @property
    def arguments(self) -> Mapping[str, sp.Expr]:
        return {key: value for key, value in vars(self).items() if key != "x"}

    @property
    def law(self) -> NamedLaw:
        return NamedLaw(self.family, self.arguments)

    @property
    def density(self) -> sp.Expr:
        return self.kernel() / self.total()

    def kernel(self) -> sp.Expr:
        raise NotImplementedError

    def total(self) -> sp.Expr:
        raise NotImplementedError

    def conditions(self) -> Conditions:
        raise NotImplementedError

    def mean(self) -> Moment:
        raise NotImplementedError

    def variance(self) -> Moment | None:
        """The covariance matrix of a column."""
        return None

    def mode(self) -> Moment | None:
        return None

    def where_it_peaks(self) -> Conditions:
        """With those of `mode`, under which the kernel is highest there. Its total need not be finite."""
        return tuple(c for c in self.conditions() if isinstance(c, Definite))


@dataclass(frozen=True)
class Gaussian(Master):
    location: sp.Expr
    covariance: sp.Expr
    name, family, kind = "the Gaussian integral", "Multivariate normal", "real"

    @classmethod
    def match(cls, powers: Sequence[Power], x: MatrixVariable, scope: Scope) -> tuple[sp.Expr, Self] | None:
        if [power.base for power in powers] != [sp.E] or not (
            square := square_of(powers[0].exponent, x, scope)
        ):
            return None
        centre, covariance = square.centre(scope), scope.tidy(times(-HALF, inverse(square.weight)))
        return sp.exp(put_in(powers[0].exponent, x, centre, scope)), cls(x, centre, covariance)

    @property
    def arguments(self) -> Mapping[str, sp.Expr]:
        return {"mean": self.location, "covariance": self.covariance}

    def kernel(self) -> sp.Expr:
        return sp.exp(-form(minus(self.x, self.location), inverse(self.covariance)) / 2)

    def total(self) -> sp.Expr:
        return (2 * sp.pi) ** (self.size / 2) * sp.sqrt(determinant(self.covariance))

    def conditions(self) -> Conditions:
        return (Definite(self.covariance),)

    def mean(self) -> Moment:
        return Moment(self.location)

    mode = mean

    def variance(self) -> Moment:
        return Moment(self.covariance)


@dataclass(frozen=True)
class Student(Master):
    df: sp.Expr
    location: sp.Expr
    scale: sp.Expr
    name, family, kind = "the multivariate t integral", "Multivariate t", "real"

    @classmethod
    def match(cls, powers: Sequence[Power], x: MatrixVariable, scope: Scope) -> tuple[sp.Expr, Self] | None:
        base, exponent, indices = powers[0]
        if powers[1:] or indices or exponent.has(x) or not (square := square_of(base, x, scope)):
            return None
        centre, df = square.centre(scope), gathered(-2 * exponent - x.shape[0], is_of_e=False)
        least = put_in(base, x, centre, scope)
        if least == 0 or not scope.is_semidefinite(square.weight):
            return None
        return least**exponent, cls(
            x, df, centre, scope.tidy(times(least / (df or 1), inverse(square.weight)))
        )

    def kernel(self) -> sp.Expr:
        distance = form(minus(self.x, self.location), inverse(self.scale))
        return (1 + distance / self.df) ** (-(self.df + self.size) / 2)

    def total(self) -> sp.Expr:
        ratio = sp.gamma(self.df / 2) / sp.gamma((self.df + self.size) / 2)
        return ratio * (self.df * sp.pi) ** (self.size / 2) * sp.sqrt(determinant(self.scale))

    def conditions(self) -> Conditions:
        return sp.Gt(self.df, 0), Definite(self.scale)

    def mean(self) -> Moment:
        return Moment(self.location, (sp.Gt(self.df, 1),))

    def variance(self) -> Moment:
        return Moment(times(self.df / (self.df - 2), self.scale), (sp.Gt(self.df, 2),))

    def mode(self) -> Moment:
        return Moment(self.location)

    def where_it_peaks(self) -> Conditions:
        return self.conditions()


@dataclass(frozen=True)
class Wishart(Master):
    df: sp.Expr
    scale: sp.Expr
    name, family, kind = "the Wishart integral", "Wishart", "definite"
    power: ClassVar[int] = 1  # of x, in the exponent

    @classmethod
    def match(cls, powers: Sequence[Power], x: MatrixVariable, scope: Scope) -> tuple[sp.Expr, Self] | None:
        exponents = {power.base: power.exponent for power in powers if not power.indices}
        order = exponents.pop(m.Determinant(x), sp.S.Zero)
        found = trace_of(exponents[sp.E], x, scope) if list(exponents) == [sp.E] else None
        if (
            found is None
            or found.power != cls.power
            or order.has(x)
            or any(power.indices for power in powers)
        ):
            return None
        df = gathered(cls.power * (2 * order + x.shape[0] + 1), is_of_e=False)
        return sp.exp(found.rest), cls(
            x, df, scope.tidy(inverse(found.matrix)) if cls.power > 0 else found.matrix
        )

    def kernel(self) -> sp.Expr:
        pair = (inverse(self.scale), self.x) if self.power > 0 else (self.scale, inverse(self.x))
        order = (self.power * self.df - self.size - 1) / 2
        return determinant(self.x) ** order * sp.exp(-trace(times(*pair)) / 2)

    def total(self) -> sp.Expr:
        spread = 2 ** (self.df * self.size / 2) * determinant(self.scale) ** (self.power * self.df / 2)
        return spread * MultiGamma(self.df / 2, self.size)

    def conditions(self) -> Conditions:
        return sp.Gt(self.df, self.size - 1), Definite(self.scale)

    def mean(self) -> Moment:
        return Moment(times(self.df, self.scale))

    def mode(self) -> Moment:
        return Moment(times(self.df - self.size - 1, self.scale), (sp.Gt(self.df, self.size + 1),))


class InverseWishart(Wishart):
    family, power = "Inverse Wishart", -1

    def mean(self) -> Moment:
        return Moment(times(1 / (self.df - self.size - 1), self.scale), (sp.Gt(self.df, self.size + 1),))

    def mode(self) -> Moment:
        return Moment(times(1 / (self.df + self.size + 1), self.scale))

    def where_it_peaks(self) -> Conditions:
        return sp.Gt(self.df + self.size + 1, 0), Definite(self.scale)


def _unit_of(number: sp.Expr, x: MatrixVariable) -> m.Unit | None:
    """eₖ, if the number is xₖ."""
    found = m.as_entry(number)
    return m.Unit(*found[1], x.shape[0]) if found and found[0] == x else None


def _spread_of(shares: sp.Expr) -> sp.Expr:
    return minus(entrywise(m.Diagonal, sp.S, shares), times(shares, transposed(shares)))


@dataclass(frozen=True)
class Dirichlet(Master):
    alpha: sp.Expr
    name, family, kind = "the Dirichlet integral", "Dirichlet", "simplex"

    @classmethod
    def match(cls, powers: Sequence[Power], x: MatrixVariable, scope: Scope) -> tuple[sp.Expr, Self] | None:
        units = [_unit_of(power.base, x) for power in powers]
        if None in units or any(power.exponent.has(x) for power in powers):
            return None
        counts = (
            summed(times(p.exponent, u), p.indices, scope.context) for p, u in zip(powers, units, strict=True)
        )
        return sp.S.One, cls(x, scope.tidy(plus(ones(x.shape[0]), *counts)))

    def kernel(self) -> sp.Expr:
        return entrywise(IndexProduct, lambda x, a: x ** (a - 1), self.x, self.alpha)

    def total(self) -> sp.Expr:
        return entrywise(IndexProduct, sp.gamma, self.alpha) / sp.gamma(total_of(self.alpha))

    def conditions(self) -> Conditions:
        return (Positive(self.alpha),)

    def mean(self) -> Moment:
        return Moment(times(1 / total_of(self.alpha), self.alpha))

    def variance(self) -> Moment:
        return Moment(times(1 / (total_of(self.alpha) + 1), _spread_of(self.mean().value)))

    def mode(self) -> Moment:
        excess = minus(self.alpha, ones(self.size))
        return Moment(times(1 / total_of(excess), excess), (Positive(excess),))


@dataclass(frozen=True)
class Multinomial(Master):
    n: sp.Expr
    p: sp.Expr  # adds up to 1
    name, family, kind = "the multinomial theorem", "Multinomial", "counts"

    @classmethod
    def match(cls, powers: Sequence[Power], x: MatrixVariable, scope: Scope) -> tuple[sp.Expr, Self] | None:
        below = [p for p in powers if isinstance(p.base, sp.factorial) and p.exponent == -1]
        unit = _unit_of(below[0].base.args[0], x) if len(below) == 1 else None
        above = [power for power in powers if power not in below]
        if unit is None or [tuple(index.limits) for index in below[0].indices] != [
            (unit.place, 1, x.shape[0])
        ]:
            return None
        if any(
            p.indices != below[0].indices or p.base.has(x) or _unit_of(p.exponent, x) != unit for p in above
        ):
            return None
        weights = closed(m.Column, sp.Mul(*(power.base for power in above)), below[0].indices, scope.context)
        if scope.needs(Positive(weights)):  # the sum is finite all the same, but is not that of a law
            return None
        total = scope.tidy(total_of(weights))
        return total**x.space.total, cls(x, x.space.total, scope.tidy(times(1 / total, weights)))

    def kernel(self) -> sp.Expr:
        return entrywise(IndexProduct, lambda x, p: p**x / sp.factorial(x), self.x, self.p)

    def total(self) -> sp.Expr:
        return 1 / sp.factorial(self.n)

    def conditions(self) -> Conditions:
        return (Positive(self.p),)

    def mean(self) -> Moment:
        return Moment(times(self.n, self.p))

    def variance(self) -> Moment:
        return Moment(times(self.n, _spread_of(self.p)))


MASTERS: tuple[type[Master], ...] = (Gaussian, Student, Wishart, InverseWishart, Dirichlet, Multinomial)


def matched(kernel: sp.Expr, x: MatrixVariable, scope: Scope) -> tuple[sp.Expr, Master] | None:
    """Every factor of the kernel must hold x."""
    powers = powers_of(kernel, scope)
    own = (master for master in MASTERS if master.kind == x.space.kind and (powers or master is Dirichlet))
    return next(filter(None, (master.match(powers, x, scope) for master in own)), None)


def never_dies_away(kernel: sp.Expr, x: MatrixVariable, scope: Scope) -> bool:
    """On all of a real space, the exponential of a linear form has no finite total; nor has a power of |x|."""
    powers = powers_of(kernel, scope)
    if x.space.kind == "real":
        return all(power.base is sp.E and degree(power.exponent, x) <= 1 for power in powers)
    is_a_power = all(p.base == m.Determinant(x) and not p.exponent.has(x) for p in powers)
    return x.space.kind == "definite" and is_a_power
