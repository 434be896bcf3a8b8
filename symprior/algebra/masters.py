"""The standard integrals and series that every other one is reduced to.

These are the only integrals taken on trust; the tests hold each against quadrature. A tilt says how
the value changes when the integrand is multiplied by a statistic, so that one declaration covers
every polynomial and logarithmic factor.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import sympy as sp
from sympy import besseli, besselk, cos, erf, erfc, exp, gamma, hyper, log, pi, sin, sqrt

from symprior.algebra.derivatives import derivative
from symprior.algebra.limits import limit
from symprior.core import build
from symprior.core.contents import is_undefined
from symprior.core.context import Context
from symprior.core.domains import HALF_LINE, REAL_LINE, UNIT_INTERVAL, Domain, End
from symprior.core.errors import UndecidedError

u = sp.Dummy("u", real=True)  # the variable
a, b, c, d, s, n = (sp.Dummy(name, real=True) for name in "abcdsn")
z = sp.Dummy("z", positive=True)  # enters through its logarithm, so a negative value matches too
ORDERS = j1, j2 = sp.Dummy("j1"), sp.Dummy("j2")  # how often each tilt is applied

Operator = Callable[[sp.Expr], sp.Expr]


@dataclass(frozen=True, eq=False)
class Master:
    name: str
    domain: Domain
    integrand: sp.Expr
    value: sp.Expr
    converges: tuple[sp.Expr, ...] = ()  # where each of these is positive
    tilts: tuple[tuple[sp.Expr, Operator], ...] = ()
    needs: tuple[sp.Expr, ...] = ()  # the formula is used only if none of these can be negative
    last_resort: bool = False  # its value is a function that few readers know

    def conditions(self, arguments: Mapping[sp.Symbol, sp.Expr], orders: tuple[int, ...]) -> list[sp.Expr]:
        values = {**arguments, **{j: sp.Integer(k) for j, k in zip(ORDERS, orders, strict=False)}}
        return [build.replaced(condition, values) for condition in self.converges]

    def evaluated(
        self, arguments: Mapping[sp.Symbol, sp.Expr], orders: tuple[int, ...], context: Context
    ) -> sp.Expr:
        formula = _tilted(self, orders)
        value = build.replaced(formula, arguments)
        if not is_undefined(value):
            return value
        epsilon, wider = context.extended("epsilon", HALF_LINE)
        for symbol in sorted(arguments, key=str):  # a removable pole
            nearby = formula.xreplace({**arguments, symbol: arguments[symbol] + epsilon})
            if not is_undefined(nearby):
                return limit(nearby, End(epsilon, sp.S.Zero, 1), wider)
        raise UndecidedError(f"The {self.name} formula is singular at these arguments.")


@functools.cache  # a part of the table, which is too long to write out
def _tilted(master: Master, orders: tuple[int, ...]) -> sp.Expr:
    for k, order in enumerate(orders):
        if order:
            return master.tilts[k][1](_tilted(master, (*orders[:k], order - 1, *orders[k + 1 :])))
    return master.value


def _by(symbol: sp.Symbol, scale: sp.Expr | int = 1) -> Operator:
    return lambda value: build.mul(sp.S(scale), derivative(value, symbol))


def _by_shifting(symbol: sp.Symbol, step: int) -> Operator:
    return lambda value: value.xreplace({symbol: symbol + step}) - symbol * value


def _one_more_power(value: sp.Expr) -> sp.Expr:
    """The derivative in a of Σ cⁿ/(n! (n + a)ᵏ), which is a hypergeometric series over aᵏ."""
    (series,) = value.atoms(hyper)
    return -len(series.ap) / a * value.xreplace({series: hyper((*series.ap, a), (*series.bq, a + 1), c)})


def _one_power_less(value: sp.Expr) -> sp.Expr:
    """In Abel's series, by a = (u + a) - u. The factor u cancels against u!, and moves a on by 1."""
    return (value - c * exp(-c) * value.xreplace({a: a + 1})) / a


def _beta(first: sp.Expr, second: sp.Expr) -> sp.Expr:
    return gamma(first) * gamma(second) / gamma(first + second)


def _polylogarithm(order: int) -> Master:
    """Expanding the pole in powers of u leaves a Lerch series for each power of (k + a)."""
    weights = sp.Poly(sp.Mul(*((u - a + k) / k for k in range(1, order))), u).all_coeffs()[::-1]
    value = gamma(s) * sp.Add(*(w * sp.lerchphi(c, s - k, a) for k, w in enumerate(weights)))
    integrand = (-log(u)) ** (s - 1) * u ** (a - 1) / (1 - c * u) ** order
    converges = (a, s - order * sp.KroneckerDelta(c, 1), 1 - c + sp.KroneckerDelta(c, 1))
    return Master(f"polylogarithm ({order})", UNIT_INTERVAL, integrand, value, converges, needs=(s - 1,))


@functools.cache
def integrals() -> tuple[Master, ...]:
    beyond_one, circle = Domain.interval(1, sp.oo), Domain.interval(-pi, pi)
    bell, height = exp(-a * u**2 + b * u), sqrt(pi / a) * exp(b**2 / (4 * a))
    centre, by_u = b / (2 * sqrt(a)), ((u, _by(b)),)
    decay, arch = u ** (a - 1) * exp(-b * u), u ** (a - 1) * (1 - u) ** (b - 1)
    return (
        *map(_polylogarithm, range(1, 5)),
        Master("gamma", HALF_LINE, decay, gamma(a) / b**a, (a, b), ((log(u), _by(a)),)),
        Master(
            "beta", UNIT_INTERVAL, arch, _beta(a, b), (a + j2, b + j1), ((log(u), _by(a)), (log(1 - u), _by(b)))
        ),
        Master(
            "beta prime", HALF_LINE, u ** (a - 1) * (1 + u) ** -s, _beta(a, s - a), (a + j2, s - a),
            ((log(u), _by(a)), (log(1 + u), _by(s, -1))),
        ),
        Master("Gaussian", REAL_LINE, bell, height, (a,), by_u),
        Master("error function (tail)", HALF_LINE, bell, height * erfc(-centre) / 2, (), by_u, needs=(a,)),
        Master(
            "error function", UNIT_INTERVAL, bell, height * (erf(sqrt(a) - centre) + erf(centre)) / 2, (), by_u,
            needs=(a,),
        ),
        Master(
            "Gaussian (skewed)", REAL_LINE, bell * erf(c * u + d),
            height * erf((d + b * c / (2 * a)) / sqrt(1 + c**2 / a)), (a,), by_u,
        ),
        Master("incomplete gamma (lower)", UNIT_INTERVAL, decay, sp.lowergamma(a, b) / b**a, (a,), needs=(b,)),
        Master(
            "incomplete gamma (upper)", beyond_one, decay, sp.uppergamma(a, b) / b**a, (), ((log(u), _by(a)),), (b,)
        ),
        Master(
            "Stieltjes", HALF_LINE, decay / (1 + u), gamma(a) * exp(b) * sp.uppergamma(1 - a, b), (a,),
            ((log(u), _by(a)),), (b,),
        ),
        Master(
            "Bessel K", HALF_LINE, decay * exp(-c / u), 2 * (c / b) ** (a / 2) * besselk(a, 2 * sqrt(b * c)),
            needs=(b, c),
        ),
        Master(
            "Bessel I", circle, exp(a * cos(u) + b * sin(u)), 2 * pi * besseli(0, sqrt(a**2 + b**2)), (),
            ((cos(u), _by(a)), (sin(u), _by(b))),
        ),
        Master(
            "Euler", UNIT_INTERVAL, arch * (1 - c * u) ** -s, _beta(a, b) * hyper((s, a), (a + b,), c), (a, b),
            needs=(1 - c,), last_resort=True,
        ),
        Master(
            "Kummer", UNIT_INTERVAL, arch * exp(c * u), _beta(a, b) * hyper((a,), (a + b,), c), (a, b),
            last_resort=True,
        ),
        Master(
            "Kummer (logarithmic)", UNIT_INTERVAL, u ** (a - 1) * exp(c * u), hyper((a,), (a + 1,), c) / a, (a,),
            ((log(u), _one_more_power),), last_resort=True,
        ),
        Master(
            "Tricomi", HALF_LINE, decay * (1 + u) ** -s, gamma(a) / b**a * hyper((a, s), (), -1 / b), (a,),
            needs=(b,), last_resort=True,
        ),
        Master(
            "sine and cosine", HALF_LINE, exp(-b * u) / (1 + u**2), sp.Ci(b) * sin(b) + (pi / 2 - sp.Si(b)) * cos(b),
            (), ((u, _by(b, -1)),), (b,), last_resort=True,
        ),
    )  # fmt: skip


@functools.cache
def series() -> tuple[Master, ...]:
    counts, up_to_n = Domain.lattice(0, sp.oo), Domain.lattice(0, n)
    by_u, inside = ((u, _by(z, z)),), (1 - z, 1 + z)
    taylor, choices = z**u / gamma(u + 1), 1 / (gamma(u + 1) * gamma(n - u + 1))
    return (
        Master("exponential series", counts, taylor, exp(z), (), by_u),
        Master("binomial series", up_to_n, z**u * choices, (1 + z) ** n / gamma(n + 1), (), by_u),
        Master("geometric series", counts, z**u, 1 / (1 - z), inside, by_u),
        Master("geometric series (finite)", up_to_n, z**u, (1 - z ** (n + 1)) / (1 - z), (), by_u),
        Master("negative binomial series", counts, gamma(u + a) * taylor, gamma(a) * (1 - z) ** -a, inside, by_u),
        Master("logarithmic series", counts, z**u / (u + 1), -log(1 - z) / z, inside, by_u),
        Master("zeta series", counts, (u + 1) ** -s, sp.zeta(s), (s - 1,), ((log(u + 1), _by(s, -1)),)),
        Master("zeta series (Hurwitz)", counts, (u + a) ** -s, sp.zeta(s, a), (s - 1,), needs=(a,)),
        Master(
            "Vandermonde sum", up_to_n, gamma(u + a) * gamma(n - u + b) * choices,
            _beta(a, b) * gamma(a + b + n) / gamma(n + 1), (), ((u, _by_shifting(a, 1)),), (a, b),
        ),
        Master(
            "Vandermonde sum (binomial)", up_to_n, choices / (gamma(a - u + 1) * gamma(b + u + 1)),
            gamma(a + b + n + 1) / (gamma(n + 1) * gamma(a + 1) * gamma(b + n + 1) * gamma(a + b + 1)), (),
            ((u, _by_shifting(b, -1)),),
        ),
        Master(
            "Gauss sum", counts, gamma(u + a) * gamma(u + b) / (gamma(u + 1) * gamma(u + c)),
            gamma(a) * gamma(b) * gamma(c - a - b) / (gamma(c - a) * gamma(c - b)), (c - a - b - j1,),
            ((u, _by_shifting(a, 1)),), (a, b),
        ),
        Master(
            "Bessel series", counts, taylor / gamma(u + a), z ** ((1 - a) / 2) * besseli(a - 1, 2 * sqrt(z)), (),
            by_u, (z,),
        ),
        Master(
            "exponential series (tail)", counts, z**u / gamma(u + a),
            exp(z) * z ** (1 - a) * sp.lowergamma(a - 1, z) / gamma(a - 1), (), by_u, (z, a - 1),
        ),
        Master(
            "exponential series (finite)", up_to_n, taylor, exp(z) * sp.uppergamma(n + 1, z) / gamma(n + 1), (),
            by_u, (z,),
        ),
        Master(
            "Lerch series", counts, z**u * (u + a) ** -s, sp.lerchphi(z, s, a), (), by_u, (a, *inside),
            last_resort=True,
        ),
        Master(
            "hypergeometric series", counts, gamma(u + a) * gamma(u + b) / gamma(u + c) * taylor,
            gamma(a) * gamma(b) / gamma(c) * hyper((a, b), (c,), z), (), by_u, (a, b, c, *inside), last_resort=True,
        ),
        Master(
            "Kummer series", counts, gamma(u + a) / gamma(u + c) * taylor, gamma(a) / gamma(c) * hyper((a,), (c,), z),
            (), by_u, (a, c), last_resort=True,
        ),
        Master(
            "negative binomial series (trigamma)", counts, gamma(u + a) * sp.trigamma(u + a) * taylor,
            gamma(a) * (1 - z) ** -a * (sp.trigamma(a) - z / a * hyper((1, 1, 1), (2, a + 1), z)), (), by_u,
            (a, *inside), last_resort=True,
        ),
        Master(
            "Abel series", counts, (u + a) ** u * (c * exp(-c)) ** u / gamma(u + 1), exp(a * c) / (1 - c), (),
            ((u, _by(c, c / (1 - c))), (1 / (u + a), _one_power_less)), (a, c, 1 - c), last_resort=True,
        ),
    )  # fmt: skip


def by_name(name: str) -> Master:
    return next(master for master in (*integrals(), *series()) if master.name == name)
