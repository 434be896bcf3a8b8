"""The region of highest density that has a given probability."""

from __future__ import annotations

import itertools

import numpy as np
import sympy as sp

from symprior.core.claims import ByTheorem
from symprior.core.display import Label, Member, Relation
from symprior.core.errors import UndecidedError
from symprior.core.joint import Belief
from symprior.core.questions import OfDensity
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.core.sizes import exact_number
from symprior.inference.summaries.quantiles import Distribution
from symprior.numeric.floats import Array
from symprior.probability.beliefs import open_with, valued

Pieces = list[tuple[float, float]]
_TIE = 1e-10  # in logarithms
_MISS = 1e-6  # of the probability
_NOTHING = -1e6  # the logarithm of 0, for a search that needs finite values


def highest_density(density: Belief, level: float, run: Run) -> Record:
    """Its value has a row for each piece."""
    law = Distribution(density)
    open_with(OfDensity(run.topic, density, exact_number(level)), run)
    cut, pieces, mass = _highest_terms(law, level) if law.discrete else _level_set(law, level)
    run.places = run.places or 1
    number = exact_number if law.discrete else lambda end: sp.Float(end, 15) if end % 1 else sp.Integer(end)
    ends = sp.ImmutableMatrix([list(map(number, piece)) for piece in pieces])
    run.remark(
        "above-the-cut",
        cut=sp.Float(np.exp(cut)),
        mass=sp.Float(mass) if law.discrete else exact_number(level),
    )
    name = Label.named("region", density.variables, index=[exact_number(level)])
    line = run.establish(ByTheorem(ends, name, theorem="level-set"))
    first, *others = (_between(law.x, *row) for row in ends.tolist())
    run.remark("region", where=first, others=tuple(others), level=f"{100 * level:g}%")
    return valued(run, density.conditions, line)


def _between(x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> Relation | Member:
    return Relation(x, "=", low) if low == high else Member(x, sp.Interval(low, high))


def _runs(is_inside: Array) -> list[tuple[int, int]]:
    """The first and the last place of each."""
    changes = np.flatnonzero(np.diff(is_inside, prepend=False, append=False))
    return list(zip(changes[::2], changes[1::2] - 1, strict=True))


def _highest_terms(law: Distribution, level: float) -> tuple[float, Pieces, float]:
    """The fewest values that reach the level, and any that tie with the last of them."""
    places = law.outline.points[law.x]
    heights = np.nan_to_num(law.logpdf(places), nan=-np.inf)
    falling = np.sort(heights)[::-1]
    cut = falling[min(int(np.searchsorted(np.cumsum(np.exp(falling)), level - _TIE)), len(falling) - 1)]
    pieces = [(float(places[a]), float(places[b])) for a, b in _runs(heights >= cut - _TIE)]
    mass = float(np.exp(heights[heights >= cut - _TIE]).sum())
    if (
        mass < level - _TIE
        or abs(mass - sum(law.cdf(b) - law.cdf(a) + law.pdf(a) for a, b in pieces)) > _MISS
    ):
        raise UndecidedError("The region has too many values to list.")
    return cut, pieces, mass


def _level_set(law: Distribution, level: float) -> tuple[float, Pieces, float]:
    from scipy.optimize import brentq  # slow to import, and seldom needed

    def height(x: Array) -> Array:
        return np.clip(np.nan_to_num(law.logpdf(x, exactly=False), nan=_NOTHING), _NOTHING, -_NOTHING)

    gaps = [float(a.high + b.low) / 2 for a, b in itertools.pairwise(law.domain.spans)]
    places = np.union1d(law.outline.points[law.x], gaps)
    places = places[law.covers(places)]
    heights = height(places)

    def pieces_above(cut: float) -> Pieces:
        def crossing(inside: int, outside: int) -> float:
            if not 0 <= outside < len(places):
                return law.low if outside < 0 else law.high
            return float(
                brentq(
                    lambda x: height(x) - cut,
                    places[inside],
                    places[outside],
                    xtol=1e-300,
                    rtol=1e-13,
                    maxiter=1200,
                )
            )

        return [(crossing(a, a - 1), crossing(b, b + 1)) for a, b in _runs(heights >= cut)]

    def excess(cut: float) -> float:
        return sum(law.cdf(b) - law.cdf(a) for a, b in pieces_above(cut)) - level

    order = np.argsort(-(own := height(law.outline.points[law.x])))
    marks = np.searchsorted(np.cumsum(law.outline.shares[order]), [0.7 * level, 1 - 0.3 * (1 - level)])
    high, low = own[order[np.minimum(marks, len(order) - 1)]] + [_TIE, -_TIE]
    if excess(high) > 0 or excess(low) < 0:
        high, low = heights.max() + _TIE, heights[heights > _NOTHING].min() - _TIE
    cut = brentq(excess, low, high, xtol=1e-13)
    if abs(excess(cut)) > _MISS * min(level, 1 - level) + 1e-9:
        raise UndecidedError(
            "The density is level at the height that would give this probability, so no one region is the highest. "
            "credible_interval gives the one with equal tails."
        )
    return cut, pieces_above(cut), level
