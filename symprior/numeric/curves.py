"""A marginal density that is an integral, tabulated once so that quantiles and plots need no more of them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import sympy as sp
from numpy.polynomial import chebyshev

from symprior.core.display import Inert
from symprior.core.domains import Span
from symprior.core.integrals import Ranges
from symprior.numeric.accuracy import TRUSTED_ERROR
from symprior.numeric.centred import PROBES, RULES, Lines, stretched, unstretched
from symprior.numeric.floats import Array, Floats
from symprior.numeric.landscape import Rows, from_the_line, to_the_line

_NODES = chebyshev.chebpts1(13)
_TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1))
_MOST_HALVINGS, _MOST_PANELS = 6, 400


@dataclass(frozen=True, eq=False)
class _Panels:
    """On each, a Chebyshev series in t for the logarithm of the mass per unit of t."""

    span: Span
    centre: float
    spread: float
    ends: Array  # (panels, 2), in order
    series: Array
    floor: float

    def logged(self, x: Array) -> tuple[Array, Array]:
        """And whether a panel holds x. If none does, the height is negligible, and slopes towards the mass."""
        with np.errstate(all="ignore"):
            u = to_the_line(np.asarray(x, float), self.span, Floats({}))
            t = unstretched((u - self.centre) / self.spread)
            panel = np.clip(np.searchsorted(self.ends[:, 0], t, "right") - 1, 0, None)
            low, high = np.moveaxis(self.ends[panel], -1, 0)
            series = np.moveaxis(self.series[panel], -1, 0)
            mass = chebyshev.chebval((2 * t - low - high) / (high - low), series, tensor=False)
            rate = stretched(t)[1] + np.log(self.spread) + from_the_line(u, self.span, Floats({}))[1]
            is_held = (low <= t) & (t <= high)
            return np.nan_to_num(
                np.where(is_held, mass, self.floor - 10 * np.abs(t)) - rate, nan=-np.inf, neginf=-np.inf
            ), is_held


class _Held(Inert, sp.Atom):
    def __new__(cls, panels: _Panels) -> _Held:
        atom = super().__new__(cls)
        atom.panels = panels
        return atom

    def _hashable_content(self) -> tuple[int]:
        return (id(self.panels),)


class Curve(Inert):
    """Curve(x, table): the tabulated density. It leaves out the tails where too little mass lies to matter."""

    def logged(self, x: Array) -> Array:
        return self.args[1].panels.logged(x)[0]

    def covers(self, x: Array) -> Array:
        return self.args[1].panels.logged(x)[1]

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return self.args[0].free_symbols

    def _sympystr(self, printer: sp.StrPrinter) -> str:
        return f"curve({self.args[0]})"


def tabulated(
    integrand: sp.Expr, ranges: Ranges, row: Rows, evaluator: Callable[[Rows], Floats]
) -> Curve | None:
    """The integral over all ranges but the first, whose ends are numbers. None if it cannot be trusted."""
    joint = Lines.of(integrand, ranges, row, evaluator)
    (centres,), (spreads,) = joint.centres
    top, centre, spread = joint.masses.max(), centres[0], spreads[0]
    if not np.isfinite(top):
        return None

    def lines_at(t: Array) -> Lines:
        z, rate = stretched(t)
        floor = np.full(len(t), top - RULES[-1].depth)
        lines = joint.at(np.zeros(len(t), int), centre + spread * z, rate + np.log(spread), floor)
        return replace(lines, origin=np.arange(len(t)))

    others = (centres[1:, None] + spreads[1:, None] * np.array([-8, -3, 0, 3, 8])).ravel()
    marks = unstretched((np.concatenate([others, joint.cuts()[0]]) - centre) / spread)
    edges = np.unique(np.concatenate([PROBES, PROBES[1:] - 1.5, marks[np.abs(marks) < PROBES[-1]]]))
    matters = lines_at(edges).shares() > top - RULES[1].depth
    if matters[0] or matters[-1]:
        return None
    pending, done = np.stack([edges[:-1], edges[1:]], axis=1)[matters[:-1] | matters[1:]], []
    for _ in range(_MOST_HALVINGS):
        t = pending[:, :1] + np.diff(pending) * (1 + _NODES) / 2
        if len(pending) > _MOST_PANELS or (masses := _masses(lines_at(t.ravel()), top)) is None:
            return None
        masses = np.maximum(masses.reshape(t.shape), top - 10 * RULES[-1].depth)
        series, share = masses @ _TO_COEFFICIENTS.T, np.exp(masses.max(axis=1) - top)
        unresolved = np.abs(series[:, -2:]).sum(axis=1)
        is_done = (unresolved * share < TRUSTED_ERROR / 4) & (unresolved < 1)
        done.append((pending[is_done], series[is_done]))
        low, high = pending[~is_done & (share > 1e-9)].T
        pending = np.stack([np.r_[low, (low + high) / 2], np.r_[(low + high) / 2, high]], axis=1)
        if not len(pending):
            ends, series = map(np.concatenate, zip(*done, strict=True))
            order, (x, domain) = np.argsort(ends[:, 0]), ranges[0]
            return Curve(
                x,
                _Held(
                    _Panels(
                        domain.spans[0], centre, spread, ends[order], series[order], top - RULES[-1].depth
                    )
                ),
            )
    return None


def _masses(lines: Lines, top: float) -> Array | None:
    """In logarithms, each as accurate as its share of the whole asks."""
    for found in lines.estimates():
        with np.errstate(all="ignore"):
            masses = np.log(found.size) + found.scale
            if (found.error * np.exp(np.minimum(masses - top, 0)) < TRUSTED_ERROR).all():
                return masses
    return None
