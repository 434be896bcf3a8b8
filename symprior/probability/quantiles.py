"""Numerical summaries of a density in one variable whose other symbols all have values."""

from __future__ import annotations

import bisect
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp

from symprior.algebra.cases import listed
from symprior.base.clock import tick
from symprior.base.domains import Domain, Span
from symprior.base.errors import InputError, UndecidedError
from symprior.base.numeric.floats import Array, Floats
from symprior.base.numeric.quadrature import WithIntegrals, estimate
from symprior.base.work import Work
from symprior.calculus.mass import total_mass
from symprior.probability import totals

if TYPE_CHECKING:
    from symprior.probability.density import Density


def constants_of(density: Density) -> dict[sp.Symbol, float]:
    """The values of the named numbers; an error if any other symbol is still free."""
    meanings = {s: d.meaning for s, d in density.scope.declarations.items() if d.meaning is not None}
    numbers = {s: float(meaning) for s, meaning in meanings.items() if meaning.is_number}
    used = density.formula.free_symbols.union(*(density.scope[x].free_symbols for x in density.variables))
    if free := sorted(map(str, used - numbers.keys() - set(density.variables))):
        raise InputError(
            f"Numbers are needed here, but the density still has the symbol(s) {', '.join(free)}."
        )
    return numbers


class Distribution:
    """The normalised density and the distribution function, by quadrature."""

    def __init__(self, density: Density) -> None:
        if len(density.variables) > 1:
            raise InputError("This needs a density in one variable. Take a marginal first.")
        self.constants, self.formula, (self.x,) = constants_of(density), density.formula, density.variables
        self.formula = self.formula.as_independent(self.x, as_Add=False)[1]  # its constant may underflow
        self.domain = density.scope[self.x].map(lambda end: sp.S(float(Floats(self.constants)(end))))
        self.domain = Domain(
            tuple(Span(s.low, s.high, s.step if s.step != 0.0 else sp.S.Zero) for s in self.domain.spans)
        )
        self.discrete = density.scope[self.x].discrete
        self.low, self.high = float(self.domain.low), float(self.domain.high)
        if not density.is_normalised:
            mass = total_mass(density.formula, density.variables, density.scope, value=False)
            if mass.condition is sp.false:
                raise totals.improper(mass, "density", Work("quantile", density.scope))
        (whole,) = estimate(self.formula, [(self.x, self.domain)], self.constants)
        if not whole.trusted or whole.value[0] <= 0:
            raise UndecidedError("The density could not be integrated accurately.")
        self.log_mass = float(np.log(whole.value[0]) + whole.scale[0])

    def pdf(self, x: Array) -> Array:
        x = np.asarray(x, float)
        sign, size = WithIntegrals({**self.constants, self.x: x}).logged(self.formula)
        inside = np.any([(float(s.low) <= x) & (x <= float(s.high)) for s in self.domain.spans], axis=0)
        return np.where(inside, sign * np.exp(size - self.log_mass), 0.0)

    def cdf(self, x: float) -> float:
        tick()
        if not self.low < x < self.high and not (self.discrete and x == self.low):
            return float(x >= self.high)
        below = Domain(
            tuple(Span(s.low, sp.S(min(float(s.high), x)), s.step) for s in self.domain.spans if s.low <= x)
        )
        (part,) = estimate(self.formula, [(self.x, below)], self.constants)
        share = float(part.value[0] * np.exp(part.scale[0] - self.log_mass))
        if not part.trusted and not share * part.error[0] < 1e-7:
            raise UndecidedError("The density could not be integrated accurately.")
        return share

    def ppf(self, level: float) -> float:
        from scipy.optimize import brentq  # slow to import, and seldom needed

        if level in (0, 1):
            return self.high if level else self.low
        if self.discrete:
            return self._lattice_ppf(level)
        low, high = self._bracket(level)
        return float(brentq(lambda x: self.cdf(x) - level, low, high, xtol=1e-300, rtol=1e-12, maxiter=1200))

    def _bracket(self, level: float) -> tuple[float, float]:
        start, reach = min(max(0.0, self.low), self.high), 1.0
        while (
            self.cdf(max(self.low, start - reach) - self.discrete) >= level
            or self.cdf(min(self.high, start + reach)) < level
        ):
            reach *= 4
        return max(self.low, start - reach), min(self.high, start + reach)

    def _lattice_ppf(self, level: float) -> float:
        """The first point at which the distribution function reaches the level."""
        level -= 1e-12  # so that rounding does not pass over an exact tie
        if len(self.domain.spans) > 1:
            ends = next(s for s in self.domain.spans if self.cdf(float(s.high)) >= level)
        else:
            ends = self.domain.spans[0]
        low, high = self._bracket(level)
        step = float(ends.step)
        origin = next((float(end) for end in (ends.low, ends.high) if end.is_finite), 0.0)
        first = int(np.floor((max(low, float(ends.low)) - origin) / step))
        counts = range(first, int(np.ceil((min(high, float(ends.high)) - origin) / step)) + 1)
        return (
            origin
            + step * counts[bisect.bisect_left(counts, level, key=lambda k: self.cdf(origin + step * k))]
        )


def quantile(density: Density, level: float | Sequence[float]) -> Any:
    levels = np.asarray(level, dtype=float)
    if not ((levels >= 0) & (levels <= 1)).all():
        raise InputError(f"A level must lie between 0 and 1, not {level}.")
    distribution = Distribution(density)
    return (
        distribution.ppf(float(levels)) if levels.ndim == 0 else [distribution.ppf(float(q)) for q in levels]
    )


_SCIPY = {
    "Beta": lambda alpha, beta: ("beta", alpha, beta),
    "Uniform": lambda low, high: ("uniform", low, high - low),
    "Gamma": lambda shape, rate: ("gamma", shape, 0, 1 / rate),
    "Inverse gamma": lambda shape, scale: ("invgamma", shape, 0, scale),
    "Normal": lambda mean, variance: ("norm", mean, variance**0.5),
    "Lognormal": lambda mu, sigma: ("lognorm", sigma, 0, np.exp(mu)),
    "Pareto": lambda shape, scale: ("pareto", shape, 0, scale),
    "Lomax": lambda shape, scale: ("lomax", shape, 0, scale),
    "Beta prime": lambda alpha, beta: ("betaprime", alpha, beta),
    "Cauchy": lambda location, scale: ("cauchy", location, scale),
    "Student t": lambda df, location, scale: ("t", df, location, scale),
    "Bernoulli": lambda p: ("bernoulli", p),
    "Binomial": lambda n, p: ("binom", int(n), p),
    "Poisson": lambda rate: ("poisson", rate),
    "Negative binomial": lambda r, p: ("nbinom", r, p),
    "Beta-binomial": lambda n, alpha, beta: ("betabinom", int(n), alpha, beta),
    "Dirichlet": lambda **weights: ("dirichlet", list(weights.values())),
}


def to_scipy(density: Density) -> Any:
    from scipy import stats  # slow to import, and seldom needed

    constants_of(density)
    if (law := density.family) is not None and law.name in _SCIPY:
        name, *arguments = _SCIPY[law.name](**{key: float(value) for key, value in law.args.items()})  # type: ignore[operator]
        return getattr(stats, name)(*arguments)
    own = Distribution(density)
    methods = {"_cdf": lambda _, x: np.vectorize(own.cdf)(x), "_ppf": lambda _, q: np.vectorize(own.ppf)(q)}
    if not own.discrete:
        kind = type("Derived", (stats.rv_continuous,), {**methods, "_pdf": lambda _, x: own.pdf(x)})
        return kind(a=own.low, b=own.high, name="derived")()
    if (values := listed(density.scope[own.x])) is not None:
        points = np.array(values, dtype=float)
        return stats.rv_discrete(values=(points, own.pdf(points) / own.pdf(points).sum()))()
    if not own.x.is_integer or any(span.step != 1 for span in density.scope[own.x].spans):
        raise InputError("SciPy has no distribution on an endless set of points other than whole numbers.")
    kind = type("Derived", (stats.rv_discrete,), {**methods, "_pmf": lambda _, x: own.pdf(x)})
    return kind(a=own.low, b=own.high, name="derived")()
