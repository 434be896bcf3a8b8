"""Integrals of a slowly falling function times sines and cosines, whose tails no fixed set of nodes can follow."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import sympy as sp
from sympy.simplify.fu import TR8

from symprior.core.clock import tick
from symprior.core.domains import Domain
from symprior.numeric.floats import Floats
from symprior.numeric.nodes import peak

_REACH = 10  # from the peak to where a tail starts
_TOLERANCE = 1e-10  # against the largest that the integral could be


class Tails(NamedTuple):
    between: Domain  # what is left to the usual rule
    value: float
    error: float


def oscillating_tails(
    integrand: sp.Expr, x: sp.Symbol, domain: Domain, point: Mapping[sp.Basic, float], log_size: float
) -> Tails | None:
    """The endless parts of the integral, in units of exp(`log_size`); None if they are not of this form."""
    ends = np.array([float(Floats(point)(end)) for end in (domain.low, domain.high)])
    if domain.discrete or np.isfinite(ends).all():
        return None
    low, high = ends.reshape(2, 1, 1)
    top = peak(low, high, lambda grid: Floats({**point, x: grid}).logged(integrand)[1]).item()
    starts = np.where(np.isfinite(ends), ends, top + _REACH * np.sign(ends))
    parts = [
        _tail(integrand, x, start, int(np.sign(end)), point, log_size)
        for start, end in zip(starts, ends, strict=True)
        if np.isinf(end)
    ]
    return None if None in parts else Tails(Domain.interval(*starts), *np.sum(np.array(parts), axis=0))


def _tail(
    integrand: sp.Expr, x: sp.Symbol, start: float, way: int, point: Mapping[sp.Basic, float], log_size: float
) -> tuple[float, float] | None:
    """From `start` to ±∞ by QUADPACK's Fourier rule: the value and its error."""
    from scipy.integrate import IntegrationWarning, quad  # slow to import, and seldom needed

    t = sp.Dummy(positive=True)
    envelope, waves = integrand.xreplace({x: start + way * t}).as_independent(sp.sin, sp.cos, as_Add=False)
    while (flatter := sp.expand_mul(sp.expand_multinomial(TR8(waves)))) != waves:
        waves = flatter
    total = error = 0.0
    for term in sp.Add.make_args(waves):
        amount, wave = term.as_independent(sp.sin, sp.cos, as_Add=False)
        if wave != 1 and not (isinstance(wave, sp.sin | sp.cos) and not wave.args[0].diff(t).has(t)):
            return None

        def height(at: float, smooth: sp.Expr = amount * envelope) -> float:
            tick()
            sign, size = Floats({**point, t: at}).logged(smooth)
            return float(sign * np.exp(size - log_size))

        angle = sp.S.Zero if wave == 1 else wave.args[0] - int(isinstance(wave, sp.sin)) * sp.pi / 2
        phase, speed = (float(Floats({**point, t: 0.0})(part)) for part in (angle, angle.diff(t)))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", IntegrationWarning)  # its estimate of the error says as much
            for weight, share in (
                (("cos", np.cos(phase)), ("sin", -np.sin(phase))) if speed else ((None, np.cos(phase)),)
            ):
                value, doubt = quad(height, 0, np.inf, weight=weight, wvar=speed, epsabs=_TOLERANCE)
                total, error = total + share * value, error + doubt
    return total, error
