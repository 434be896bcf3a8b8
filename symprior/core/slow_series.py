"""A hypergeometric series just below 1, over which mpmath takes minutes."""

from __future__ import annotations

import itertools
from typing import Any

from symprior.core.clock import tick

_TICKS_AT_THE_EDGE = 150  # what one such sum costs, so that a search which needs many of them gives up


def hyper(mp: Any, upper: list[Any], lower: list[Any], z: Any) -> Any:
    """The terms change slowly there, so Euler and Maclaurin's formula gives the tail."""
    is_at_the_edge = len(upper) == len(lower) + 1 > 2 and 0.99 < z <= 1
    for _ in range(_TICKS_AT_THE_EDGE * is_at_the_edge):
        tick()
    if not (is_at_the_edge and z < 1 and min(*upper, *lower) > 0):
        return mp.hyper(upper, lower, z)

    def log_term(k: Any, order: int = 0) -> Any:
        """Or a derivative of it."""
        of = mp.loggamma if order == 0 else lambda u: mp.psi(order - 1, u)
        above, below = (mp.fsum(of(a + k) for a in side) for side in (upper, [*lower, 1]))
        return above - below + (k if order == 0 else order == 1) * mp.log(z)

    with mp.extradps(10):
        first, start = log_term(0), 3 * mp.dps
        slopes = (log_term(start, order) - first * (order == 0) for order in itertools.count())
        scales = [start * 30**k for k in range(int(mp.log(mp.dps / (1 - z) / start, 30)) + 2)]

        def term(k: Any) -> Any:
            return mp.exp(log_term(k) - first)

        integral = mp.quad(term, [*scales, mp.inf])
        tail = mp.sumem(term, [start, mp.inf], integral=integral, adiffs=mp.diffs_exp(slopes))
        return mp.fsum(map(term, range(start))) + tail
