"""A density whose symbols all have values, as a frozen `scipy.stats` distribution."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, SupportsFloat

import numpy as np
import sympy as sp

from symprior.algebra.cases import listed
from symprior.core.display import NamedLaw
from symprior.core.errors import DoesNotExistError, InputError
from symprior.core.joint import Belief
from symprior.inference.summaries.quantiles import Distribution
from symprior.numeric.floats import Array

Frozen = Any  # SciPy has no public type for one
Summary = Callable[..., SupportsFloat]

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


def _method(function: Callable[[Array], Array]) -> Callable[[object, Array], Array]:
    return lambda _, x: function(x)  # SciPy reads the shape parameters off the signature


def _number(summary: Summary, *arguments: sp.Expr) -> float:
    """A moment as SciPy takes it: NaN if it does not exist."""
    try:
        return float(summary(*arguments))
    except DoesNotExistError:
        return np.nan


def to_scipy(density: Belief, law: NamedLaw | None, mean: Summary, variance: Summary) -> Frozen:
    from scipy import stats  # slow to import, and seldom needed

    if law is not None and law.name in _SCIPY:
        name, *arguments = _SCIPY[law.name](**{key: float(value) for key, value in law.args.items()})  # type: ignore[operator]
        return getattr(stats, name)(*arguments)
    own = Distribution(density)
    names = ("cdf", "sf", "logcdf", "logsf", "ppf", "isf")
    methods: dict[str, Callable[..., object]] = {
        f"_{name}": _method(np.vectorize(getattr(own, name), otypes=[float])) for name in names
    }
    methods["_munp"] = lambda _, order: _number(mean, own.x ** int(order))
    methods["_stats"] = lambda _, moments="mv": (
        None,
        None if moments == "m" else _number(variance),
        None,
        None,
    )
    if not own.discrete:
        kind = type(
            "Derived",
            (stats.rv_continuous,),
            {**methods, "_pdf": _method(own.pdf), "_logpdf": _method(own.logpdf)},
        )
        return kind(a=own.low, b=own.high, name="derived")()
    if (values := listed(density.context[own.x])) is not None:
        points = np.array(values, dtype=float)
        return stats.rv_discrete(values=(points, own.pdf(points) / own.pdf(points).sum()))()
    if not own.x.is_integer or any(span.step != 1 for span in density.context[own.x].spans):
        raise InputError("SciPy has no distribution on an endless set of points other than whole numbers.")
    kind = type(
        "Derived", (stats.rv_discrete,), {**methods, "_pmf": _method(own.pdf), "_logpmf": _method(own.logpdf)}
    )
    return kind(a=own.low, b=own.high, name="derived")()
