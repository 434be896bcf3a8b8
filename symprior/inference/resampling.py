"""The bootstrap against subsampling: exact laws with their steps, and seeded simulation.

The bootstrap draws n values with replacement; subsampling draws b without.
"""

from __future__ import annotations

import numbers
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import sympy as sp

from symprior.algebra.derivatives import derivative, log_derivative
from symprior.algebra.equations import solve
from symprior.algebra.limits import limit
from symprior.algebra.tidy import tidy
from symprior.base.clock import DEFAULT_TIME_LIMIT
from symprior.base.derivation import Claim
from symprior.base.display import At, Label, NamedLaw, Partial, Relation
from symprior.base.domains import HALF_LINE, UNIT_INTERVAL, Domain
from symprior.base.errors import InputError
from symprior.base.evidence import Asserted, End
from symprior.base.scope import Declaration, Scope
from symprior.base.work import Work, working
from symprior.inference import observations
from symprior.parsing.formulas import Vocabulary
from symprior.probability import inputs
from symprior.probability.density import Density
from symprior.probability.results import Result, members

Scheme = Literal["bootstrap", "subsampling"]
MOST_DRAWS = 1_000_000
_LARGEST_EXACT_SAMPLE = 1_500
_BATCH_VALUES = 2_000_000  # resampled values held at once


def _setting(scheme: Scheme, n: Any, b: Any, work: Work, *more: Any) -> list[sp.Expr]:
    """Declare n, the number drawn, and further counts that are each at most the one before."""
    if scheme not in ("bootstrap", "subsampling"):
        raise InputError(f'The scheme must be "bootstrap" or "subsampling", not {scheme!r}.')
    counts = [
        inputs.as_formula(count, Vocabulary())
        for count in (n, *([b] if scheme == "subsampling" else []), *more)
    ]
    declared: dict[str, Declaration] = {}
    most = sp.oo
    for count in counts:
        if count.is_Symbol:
            declared.setdefault(count.name, Declaration(count, Domain.lattice(1, most)))
        elif not (count.is_Integer and 0 < count <= _LARGEST_EXACT_SAMPLE) or (most - count).is_negative:
            largest = min(most, _LARGEST_EXACT_SAMPLE) if most.is_number else most
            raise InputError(f"{count} must be a symbol, or a whole number from 1 to {largest}.")
        most = count
    work.scope = Scope.of(declared.values())
    counts = [work.scope.adopt(count) for count in counts]
    counts = counts if scheme == "subsampling" else [counts[0], *counts]
    how = "with replacement" if scheme == "bootstrap" else "without replacement"
    work.remark("resample-setting", size=counts[1], total=counts[0], scheme=how)
    return counts


def _declare(name: str, domain: Domain, work: Work) -> sp.Symbol:
    symbol = sp.Symbol(work.scope.fresh_name(name))
    work.scope = Scope.of([*work.scope.declarations.values(), Declaration(symbol, domain, "parameter")])
    return work.scope.adopt(symbol)


def subsample_count(n: Any = "n", b: Any = "b", *, time_limit: float = DEFAULT_TIME_LIMIT) -> Result:
    """How many subsamples of size b there are."""
    with working("resampling", time_limit) as work:
        n, b = _setting("subsampling", n, b, work)
        name, ordered = Label.named("user", index=[sp.Symbol("N")]), sp.factorial(n) / sp.factorial(n - b)
        work.add("count-subsamples", Claim("given", ordered / sp.factorial(b), name), size=b)
        work.add("definition", Claim("equal", sp.binomial(n, b)))
        return Result.of(work)


def order_statistic(
    scheme: Scheme, *, n: Any = "n", b: Any = "b", rank: Any = "r", time_limit: float = DEFAULT_TIME_LIMIT
) -> Density:
    """The law of j, where the `rank`-th smallest of the draw is the j-th smallest of a sample without ties."""
    with working("resampling", time_limit) as work:
        n, size, rank = _setting(scheme, n, b, work, rank)
        is_bootstrap = scheme == "bootstrap"
        j = _declare(
            "j", Domain.lattice(1, n) if is_bootstrap else Domain.lattice(rank, n - size + rank), work
        )
        work.remark("order-setting", variable=j, rank=rank)
        name = Label.named("density", [j])
        if is_bootstrap:
            k = sp.Dummy("k", integer=True)
            term = sp.binomial(size, k) * (j / n) ** k * (1 - j / n) ** (size - k)
            below = Label.named("user", [j], index=[sp.Symbol("F")])
            value = term.xreplace({k: size}) if rank == size else sp.Sum(term, (k, rank, size))
            value = work.add(
                "bootstrap-order",
                Claim("given", value, below, evidence=Asserted()),
                rank=rank,
                size=size,
                variable=j,
            )
            source = below - At(below, sp.Tuple(j), sp.Tuple(j - 1))
            claim = Claim("equal", value - value.xreplace({j: j - 1}), name, source, show_source=True)
            formula = work.add("difference", claim)
        else:
            value = sp.binomial(j - 1, rank - 1) * sp.binomial(n - j, size - rank) / sp.binomial(n, size)
            formula = work.add(
                "subsample-order",
                Claim("given", value, name, evidence=Asserted()),
                below=rank - 1,
                above=size - rank,
            )
        work.mark_result()
        return Density.derived(work, formula, name, is_normalised=True)


def mass_on_maximum(
    scheme: Scheme, *, n: Any = "n", b: Any = "b", time_limit: float = DEFAULT_TIME_LIMIT
) -> Result:
    """The probability that the draw's maximum is the sample's."""
    with working("resampling", time_limit) as work:
        _hit(scheme, n, b, work)
        return Result.of(work)


def _hit(scheme: Scheme, n: Any, b: Any, work: Work) -> tuple[Label, sp.Expr, sp.Expr]:
    n, size = _setting(scheme, n, b, work)
    name = Label.named("user", index=[sp.Symbol("P")])
    if scheme == "bootstrap":
        work.add("miss-maximum", Claim("given", 1 - (1 - 1 / n) ** size, name, evidence=Asserted()))
    else:
        share = sp.binomial(n - 1, size - 1) / sp.binomial(n, size)
        work.add("hit-maximum", Claim("given", share, name, evidence=Asserted()))
        work.add("cancel", Claim("equal", tidy(share, work.scope)))
    return name, n, size


def limiting_mass_on_maximum(scheme: Scheme, *, time_limit: float = DEFAULT_TIME_LIMIT) -> Result:
    """`mass_on_maximum` as n grows, with b = n^a for some 0 < a < 1."""
    with working("resampling", time_limit) as work:
        name, n, size = _hit(scheme, "n", "b", work)
        mass = work.steps[-1].output
        if scheme == "subsampling":
            power = _declare("a", UNIT_INTERVAL, work)
            growth = n**power
            mass = work.add(
                "grow-slowly",
                Claim(
                    "equal", mass.xreplace({size: growth}), name, At(name, sp.Tuple(size), sp.Tuple(growth))
                ),
                power=members([power], work.scope),
                size=Relation(size, "=", growth),
            )
        value = sp.expand(limit(mass, End(n, sp.oo, -1), work.scope))
        work.add(
            "take-limit",
            Claim("equal", value, source=sp.Limit(name, n, sp.oo)),
            place=Relation(n, "→", sp.oo),
        )
        return Result.of(work)


def limit_of_uniform_maximum(*, time_limit: float = DEFAULT_TIME_LIMIT) -> Density:
    """The limiting density of n(θ − max)/θ for a sample from U(0, θ)."""
    with working("resampling", time_limit) as work:
        n, theta = _declare("n", Domain.lattice(1, sp.oo), work), _declare("theta", HALF_LINE, work)
        m, t = _declare("M", Domain.interval(0, theta), work), _declare("t", HALF_LINE, work)
        root, big_t = n * (theta - m) / theta, sp.Symbol("T")
        work.remark(
            "uniform-maximum",
            size=n,
            law=NamedLaw("Uniform", {"low": sp.S.Zero, "high": theta}),
            maximum=m,
            root=Relation(big_t, "=", root),
        )
        (bound,) = solve(root, t, m, work.scope)
        tail, name = Label.named("probability", [sp.Gt(big_t, t)]), Label.named("density", [t])
        finite = work.add(
            "maximum-law",
            Claim("given", sp.expand(bound.value / theta) ** n, tail, evidence=Asserted()),
            bound=theta * sp.expand(bound.value / theta),
        )
        survival = Label.named("user", [t], index=[sp.Symbol("S")])
        value = limit(finite, End(n, sp.oo, -1), work.scope)
        work.add(
            "take-limit",
            Claim("equal", value, survival, sp.Limit(tail, n, sp.oo), show_source=True),
            place=Relation(n, "→", sp.oo),
        )
        formula = work.add(
            "differentiate",
            Claim("equal", -derivative(value, t), name, -Partial(survival, t), show_source=True),
        )
        work.mark_result()
        work.remark(
            "exponential-limit",
            statistic=big_t,
            law=NamedLaw("Exponential", {"rate": -log_derivative(formula, t)}),
        )
        return Density.derived(work, formula, name, is_normalised=True)


@dataclass(frozen=True, eq=False)
class Replicates:
    """A statistic of the data (`estimate`), and of each of many draws of `size` values."""

    scheme: Scheme
    size: int
    estimate: float
    values: Any

    def roots(self, rate: Callable[[int], float] = np.sqrt) -> Any:
        """rate(size) × (replicate − estimate), which stands in for rate(n) × (estimate − truth)."""
        return rate(self.size) * (self.values - self.estimate)


def resample(
    data: Any,
    statistic: Callable[[Any], float],
    *,
    scheme: Scheme,
    seed: int,
    b: int | None = None,
    draws: int = 2000,
) -> Replicates:
    """Apply `statistic` to `draws` resamples of one-dimensional data. The same seed gives the same replicates."""
    from scipy import stats  # slow to import, and seldom needed

    table = observations.read(data, 1, Vocabulary()).numbers
    if table is None or len(table) < 2:
        raise InputError("Resampling needs at least two numerical observations.")
    sample, random = table[:, 0], np.random.default_rng(seed)
    if not isinstance(draws, numbers.Integral) or not 2 <= draws <= MOST_DRAWS:
        raise InputError(f"draws must be a whole number from 2 to {MOST_DRAWS:,}, not {draws}.")
    if scheme == "bootstrap" and b is None:
        batch = max(1, _BATCH_VALUES // len(sample))
        found = stats.bootstrap(
            (sample,),
            statistic,
            n_resamples=draws,
            batch=batch,
            vectorized=False,
            method="percentile",
            rng=random,
        )
        return Replicates(scheme, len(sample), float(statistic(sample)), found.bootstrap_distribution)
    if scheme != "subsampling" or not isinstance(b, numbers.Integral) or not 1 <= b < len(sample):
        raise InputError(
            f'Use scheme="bootstrap" without b, or scheme="subsampling" with b from 1 to {len(sample) - 1}.'
        )
    values = np.array([statistic(random.choice(sample, b, replace=False)) for _ in range(draws)], dtype=float)
    return Replicates(scheme, b, float(statistic(sample)), values)
