"""Numerical summaries of a density in one variable whose other symbols all have values."""

from __future__ import annotations

import bisect
import functools
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import sympy as sp

from symprior.calculus.mass import total_mass
from symprior.core.clock import tick
from symprior.core.domains import Domain, Span
from symprior.core.errors import InputError, UndecidedError
from symprior.core.integrals import with_inner_ranges
from symprior.core.joint import Belief
from symprior.core.questions import OfDensity
from symprior.core.run import Run
from symprior.numeric.centred import suits
from symprior.numeric.clouds import Cloud, cloud
from symprior.numeric.curves import Curve, tabulated
from symprior.numeric.floats import Array, Floats
from symprior.numeric.quadrature import Estimate, WithIntegrals, estimate, one_row, require_few_variables
from symprior.probability import totals
from symprior.probability.beliefs import open_with

_OUTLINE_LEVEL = 6
_TIE = 1e-12  # so that rounding does not pass over an exact tie
_THIN = 0.1  # below this a, much of the mass of x^(a - 1) lies closer to 0 than a float can say


def constants_of(density: Belief) -> dict[sp.Symbol, float]:
    """The values of the named numbers; an error if any other symbol is still free."""
    numbers = {s: float(value) for s, value in density.context.numbers.items()}
    if free := sorted(map(str, density.constants - numbers.keys())):
        raise InputError(
            f"Numbers are needed here, but the density still has the symbol(s) {', '.join(free)}."
        )
    return numbers


def require_proper(density: Belief) -> None:
    if density.is_normalised:
        return
    run = Run("quantile")
    open_with(OfDensity(run.topic, density), run)
    if density.formula.as_independent(*density.variables, as_Add=False)[1].has(sp.Integral):
        return  # of a marginal with no closed form, only quadrature can tell
    mass = total_mass(density.formula, density.variables, run.context, value=False)
    if mass.condition is sp.false:
        raise totals.improper(mass, "density", run)


class Distribution:
    """The normalised density and the distribution function, by quadrature."""

    def __init__(self, density: Belief) -> None:
        if len(density.variables) > 1:
            raise InputError("This needs a density in one variable. Take a marginal first.")
        self.constants, self.formula, (self.x,) = constants_of(density), density.formula, density.variables
        self.formula = self.formula.as_independent(self.x, as_Add=False)[1]  # its constant may underflow
        self.domain = density.context[self.x].map(lambda end: sp.S(float(Floats(self.constants)(end))))
        self.domain = Domain(
            tuple(Span(s.low, s.high, s.step if s.step != 0.0 else sp.S.Zero) for s in self.domain.spans)
        )
        self.discrete = density.context[self.x].discrete
        self.low, self.high = float(self.domain.low), float(self.domain.high)
        require_proper(density)
        self.exactly, self.formula = self.formula, self._tabulated()
        whole = self._integral(self.domain.spans)
        if not whole.trusted or whole.value[0] <= 0:
            raise UndecidedError("The density could not be integrated accurately.")
        self.log_mass = float(np.log(whole.value[0]) + whole.scale[0])

    def _tabulated(self) -> sp.Expr:
        integrand, ranges = with_inner_ranges(self.formula, [(self.x, self.domain)])
        if len(ranges) == 1 or not suits(integrand, ranges):
            return self.formula
        return tabulated(integrand, ranges, one_row(self.constants), WithIntegrals) or self.formula

    @functools.cached_property
    def _power_at_zero(self) -> float:
        """The a for which the density is like x^(a - 1) at an end at 0; otherwise 1."""
        if self.discrete or self.low != 0 or isinstance(self.formula, Curve):
            return 1.0
        near, nearer = WithIntegrals({**self.constants, self.x: np.array([1e-200, 1e-300])}).logged(
            self.formula
        )[1] + np.zeros(2)
        return 1 + (near - nearer) / np.log(1e100) if np.isfinite(near) and np.isfinite(nearer) else 1.0

    def _integral(self, spans: Sequence[Span]) -> Estimate:
        formula, x, a = self.formula, self.x, self._power_at_zero
        if 0 < a < _THIN and spans[0].low.is_zero:  # in u = x^a there is no pole
            formula = formula.xreplace({x: sp.Pow(x, 1 / a, evaluate=False)}) * x ** (1 / a - 1) / a
            spans = [span.map(lambda end: sp.S(float(end) ** a) if end else end) for span in spans]
        integrand, ranges = with_inner_ranges(formula, [(x, Domain(tuple(spans)))])
        require_few_variables(ranges)
        return estimate(integrand, ranges, self.constants)[0]

    def logpdf(self, x: Array, *, exactly: bool = True) -> Array:
        """Unless `exactly`, a marginal density may be 0 in tails that hold next to no mass."""
        x = np.asarray(x, float)
        size = WithIntegrals({**self.constants, self.x: x}).logged(self.formula)[1]
        inside = np.any([(float(s.low) <= x) & (x <= float(s.high)) for s in self.domain.spans], axis=0)
        if isinstance(self.formula, Curve) and exactly and (beyond := inside & ~self.formula.covers(x)).any():
            size[beyond] = WithIntegrals({**self.constants, self.x: x[beyond]}).logged(self.exactly)[1]
        return np.where(inside, size - self.log_mass, -np.inf)

    def covers(self, x: Array) -> Array:
        """False in the tails that a tabulated density leaves out, where its rough height means nothing."""
        return self.formula.covers(x) if isinstance(self.formula, Curve) else np.ones(np.shape(x), bool)

    def pdf(self, x: Array) -> Array:
        return np.exp(self.logpdf(x, exactly=False))

    def logcdf(self, x: float) -> float:
        spans = [replace(s, high=sp.S(min(float(s.high), _last_up_to(x, s)))) for s in self.domain.spans]
        return self._log_share(spans) if x < self.high else 0.0

    def logsf(self, x: float) -> float:
        """From the upper tail itself: 1 less the lower would keep none of a small tail's digits."""
        spans = [
            replace(s, low=sp.S(max(float(s.low), _last_up_to(x, s) + float(s.step))))
            for s in self.domain.spans
        ]
        return self._log_share(spans) if x >= self.low else 0.0

    def cdf(self, x: float) -> float:
        return float(np.exp(self.logcdf(x)))

    def sf(self, x: float) -> float:
        return float(np.exp(self.logsf(x)))

    def _log_share(self, spans: list[Span]) -> float:
        tick()
        spans = [
            s for s in spans if s.low < s.high or (self.discrete and s.low == s.high and s.low.is_finite)
        ]
        if not spans:
            return -np.inf
        part = self._integral(spans)
        with np.errstate(divide="ignore"):
            share = min(0.0, float(np.log(part.size[0]) + part.scale[0] - self.log_mass))
        if not part.trusted and not (part.error[0] < 1e-3 and np.exp(share) * part.error[0] < 1e-7):
            raise UndecidedError("The density could not be integrated accurately.")
        return share

    def ppf(self, level: float) -> float:
        if level in (0, 1):
            return self.high if level else self.low
        if self.discrete:
            return self._first_point(lambda x: self.cdf(x) >= level * (1 - _TIE))
        return self._crossing(level, 1) if level <= 0.5 else self._crossing(1 - level, -1)

    def isf(self, level: float) -> float:
        if not 0 < level <= 0.5:
            return self.ppf(1 - level)
        if self.discrete:
            return self._first_point(lambda x: self.sf(x) <= level * (1 + _TIE))
        return self._crossing(level, -1)

    @functools.cached_property
    def outline(self) -> Cloud:
        """Nodes in increasing order, close together wherever the mass is."""
        found = cloud(self.formula, [(self.x, self.domain)], self.constants, _OUTLINE_LEVEL)
        places, first = np.unique(found.points[self.x], return_index=True)
        shares = np.bincount(np.searchsorted(places, found.points[self.x]), found.shares)
        return Cloud({self.x: places}, found.heights[first], shares)

    def _crossing(self, share: float, way: int) -> float:
        """Where the lower tail (`way` 1) or the upper (-1) holds this share."""
        from scipy.optimize import brentq  # slow to import, and seldom needed

        tail = functools.cache(self.cdf if way > 0 else self.sf)
        start, end = (self.low, self.high)[::way]
        places = np.concatenate([[start], self.outline.points[self.x][::way], [end]])
        near, reach = int(np.searchsorted(np.cumsum(self.outline.shares[::way]), share)) + 1, 1
        while True:
            first, last = max(near - reach, 0), min(near + reach, len(places) - 1)
            if tail(places[first]) <= share <= tail(places[last]):
                break
            reach *= 4
        after = bisect.bisect_left(places, share, first + 1, last, key=tail)
        a, b = places[after - 1], places[after]
        if not np.isfinite(a - b):
            raise UndecidedError("This quantile lies too far out to be found.")
        return float(brentq(lambda x: tail(x) - share, a, b, xtol=1e-320, rtol=1e-12, maxiter=1200))

    def _first_point(self, is_reached: Callable[[float], bool]) -> float:
        """On a lattice, the first point at which a condition holds that goes on holding."""
        span = next(s for s in self.domain.spans if s is self.domain.spans[-1] or is_reached(float(s.high)))
        low, high, step = float(span.low), float(span.high), float(span.step)
        start, reach = _last_up_to(min(max(0.0, low), high), span), 1
        while is_reached(start - step * (reach + 1)) or not is_reached(min(high, start + step * reach)):
            reach *= 4
        counts = range(-reach, reach + 1)
        return max(
            low,
            start
            + step * counts[bisect.bisect_left(counts, True, key=lambda k: is_reached(start + step * k))],
        )


def _last_up_to(x: float, span: Span) -> float:
    """`x` itself on an interval, and on a lattice the last point that is not beyond it."""
    if not span.discrete or np.isinf(x):
        return x
    origin, step = float(span.origin), float(span.step)
    return origin + step * float(np.floor((x - origin) / step + 1e-9))


def quantile(density: Belief, level: float | Sequence[float]) -> float | list[float]:
    levels = np.asarray(level, dtype=float)
    if not ((levels >= 0) & (levels <= 1)).all():
        raise InputError(f"A level must lie between 0 and 1, not {level}.")
    distribution = Distribution(density)
    return (
        distribution.ppf(float(levels)) if levels.ndim == 0 else [distribution.ppf(float(q)) for q in levels]
    )
