"""Numbers from real data: long samples, large counts, decimals and far tails."""

import pickle

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, optimize, special, stats

from symprior import (
    Density,
    DoesNotExistError,
    InputError,
    Model,
    UndecidedError,
    evidence,
    figures,
    jeffreys_prior,
    posterior,
)
from symprior.core.data_product import DataProduct
from symprior.numeric.crosscheck import value_at
from symprior.numeric.data_product import log_product
from symprior.parsing.formulas import parse_formula

FIVE = np.array([1.234, 2.71, 3.1, 0.7, 5.55])
CAUCHY = Model("x ~ Cauchy(t, 1)", params="t")


def by_quadrature(log_height, low, high, points=None):
    """The mean, the variance and the distribution function."""
    top = max(map(log_height, np.linspace(low, high, 41)[1:-1]))

    def total(statistic, end=high):
        inner = None if points is None else [p for p in points if low < p < end]
        return integrate.quad(
            lambda t: statistic(t) * np.exp(log_height(t) - top), low, end, points=inner, limit=200
        )[0]

    mass = total(lambda t: 1)
    mean = total(lambda t: t) / mass
    return mean, total(lambda t: (t - mean) ** 2) / mass, lambda end: total(lambda t: 1, end) / mass


@pytest.mark.parametrize(
    ("family", "prior", "log_height", "low", "high"),
    [
        ("Cauchy(t, 1)", "1", lambda t: stats.cauchy.logpdf(FIVE, t).sum(), -200, 200),
        ("Logistic(t, 1)", "1", lambda t: stats.logistic.logpdf(FIVE, t).sum(), -20, 30),
        (
            "Laplace(t, 1)",
            "N(0.3, 2.7^2)",
            lambda t: -np.abs(FIVE - t).sum() + stats.norm.logpdf(t, 0.3, 2.7),
            -20,
            30,
        ),
        (
            "Gumbel(t, 1.7)",
            "Cauchy(0, 2.5)",
            lambda t: stats.gumbel_r.logpdf(FIVE, t, 1.7).sum() + stats.cauchy.logpdf(t, 0, 2.5),
            -20,
            20,
        ),
        (
            "Weibull(shape=t, scale=2)",
            "1/t",
            lambda t: stats.weibull_min.logpdf(FIVE, t, scale=2).sum() - np.log(t),
            0,
            8,
        ),
        (
            "Log-logistic(shape=2.2, scale=t)",
            "1/t",
            lambda t: stats.fisk.logpdf(FIVE, 2.2, scale=t).sum() - np.log(t),
            0,
            100,
        ),
    ],
)
def test_a_posterior_in_one_unknown_gives_its_numbers(family, prior, log_height, low, high):
    belief = posterior(Model(f"x ~ {family}", params="t"), prior, FIVE)
    mean, variance, cdf = by_quadrature(log_height, low, high, FIVE)
    mode = optimize.minimize_scalar(lambda t: -log_height(t), bounds=(0.1, 6), options={"xatol": 1e-9}).x
    assert [float(belief.mean()), float(belief.variance()), float(belief.mode())] == pytest.approx(
        [mean, variance, mode], rel=1e-5
    )
    assert [cdf(belief.quantile(0.9)), float(belief.probability("t < 2"))] == pytest.approx(
        [0.9, cdf(2)], rel=1e-5
    )
    assert not belief.conditions


@pytest.mark.parametrize("family", ["Cauchy", "Logistic", "Laplace"])
def test_a_hundred_thousand_distinct_observations(family):
    law = getattr(stats, family.lower())
    data = law.rvs(3, size=100_000, random_state=1)
    belief = posterior(Model(f"x ~ {family}(t, 1)", params="t"), "1", data)
    grid = np.median(data) + np.linspace(-0.05, 0.05, 401)
    heights = np.array([law.logpdf(data, t).sum() for t in grid])
    weights = np.exp(heights - heights.max())
    mean = np.average(grid, weights=weights)
    assert float(belief.mean()) == pytest.approx(mean, abs=1e-6)
    assert float(belief.variance()) == pytest.approx(
        np.average((grid - mean) ** 2, weights=weights), rel=1e-3
    )


def test_one_more_is_refused():
    with pytest.raises(InputError, match="100,000"):
        posterior(CAUCHY, "1", np.arange(100_001) / 7)


def test_every_peak_counts():
    data = np.array([-1000, 0, 1, 1000, 1000.5, 5000])
    cuts = np.concatenate([data + shift for shift in (-20, 0, 20)])
    mean, *_ = by_quadrature(lambda t: stats.cauchy.logpdf(data, t).sum(), -1e4, 1e4, cuts)
    assert float(posterior(CAUCHY, "1", data).mean()) == pytest.approx(mean)
    mirrored = posterior(Model("x ~ N(t^2, 1)", params="t real"), "1", np.linspace(3, 5, 10_000))
    assert float(mirrored.probability("t > 0")) == pytest.approx(0.5)


def test_a_narrow_posterior_far_from_zero():
    near, far = (
        posterior(Model("x ~ Logistic(t, 0.01)", params="t"), "1", shift + FIVE / 100)
        for shift in (0, 25_000)
    )
    assert float(far.mean()) - 25_000 == pytest.approx(float(near.mean()), rel=1e-5)
    assert float(far.variance()) == pytest.approx(float(near.variance()), rel=1e-5)


def test_the_tails_of_a_product_decide_what_exists():
    belief = posterior(CAUCHY, "1", FIVE)  # it falls as 1/t^10
    assert float(belief.mean("t^8")) > 0
    with pytest.raises(DoesNotExistError):
        belief.mean("t^9")
    scale = Model("x ~ Cauchy(0, s)", params="s")  # as s → 0, a zero brings 1/s and any other value s
    assert not posterior(scale, "1/s", [0, 0, 1, 2, 3]).conditions
    with pytest.raises(DoesNotExistError, match="improper"):
        posterior(scale, "1/s", [0, 0, 0, 1, 2, 3])


def test_a_product_over_data_is_plain_sympy_and_pickles():
    belief = pickle.loads(pickle.dumps(posterior(CAUCHY, "1", FIVE)))
    assert float(belief.kernel.doit().subs("t", 2)) == pytest.approx(1 / np.prod(1 + (FIVE - 2) ** 2))
    assert belief.derivation.verify().status != "refuted"


def test_factorials_in_the_millions():
    model = Model("choose(3000000, y) p^y (1-p)^(3000000-y)", data="y in 0..3000000", params="0 < p < 1")
    assert float(evidence(model, "Beta(2, 3)", 1234567)) == pytest.approx(
        stats.betabinom.pmf(1234567, 3e6, 2, 3)
    )
    typed = Density("Gamma(3000000)/(Gamma(1000000) Gamma(2000000)) p^999999 (1-p)^1999999", over="0 < p < 1")
    assert (typed.mass().expr, typed.mean().expr) == (1, sp.Rational(1, 3))
    assert Density("choose(1000000, y) 0.3^y 0.7^(1000000-y)", over="y in 0..1000000").mean().expr == 300_000


@pytest.mark.parametrize(
    ("law", "over", "event", "wanted"),
    [
        ("Beta(2000500, 1999500)", "p", "p > 1/2", stats.beta.sf(0.5, 2000500, 1999500)),
        ("Binomial(2000000, 0.3)", "y", "y > 600500", stats.binom.sf(600500, 2000000, 0.3)),
        ("Dirichlet(728, 584, 138)", "p, q", "p > q", stats.beta.sf(0.5, 728, 584)),
        ("Log-logistic(shape=2.2, scale=1)", "x", "x > 0.681", stats.fisk.sf(0.681, 2.2)),
        ("Gamma(shape=3, rate=1)", "x", "x < 10^-90", 1e-270 / 6),
        ("Uniform(0, 1)", "0 < x < 2", "x < 1/2", 0.5),
    ],
)
def test_probabilities(law, over, event, wanted):
    assert float(Density(law, over=over).probability(event)) == pytest.approx(wanted, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("formula", "over", "oracle", "low", "high"),
    [
        ("6 x^2 exp(-x^3) (1 - exp(-x^3))", "x > 0", stats.exponweib(2, 3), 1e-7, 3.2),
        ("exp(-x^2/2) Phi(3x)", "x real", stats.skewnorm(3), -4, 9),
    ],
)
def test_tails_keep_their_relative_accuracy(formula, over, oracle, low, high):
    law = Density(formula, over=over).to_scipy()
    found = [law.cdf(low), law.pdf(low), law.sf(high), law.isf(oracle.sf(high)), law.std()]
    assert found == pytest.approx(
        [oracle.cdf(low), oracle.pdf(low), oracle.sf(high), high, oracle.std()], rel=1e-6, abs=0
    )


@pytest.mark.parametrize(("power", "limits"), [(2, None), (2, [(-6, 6), (-6, 6)]), (1.5, None)])
def test_contours_hold_their_share_of_the_whole_mass(power, limits):
    density = Density(f"(1 + x^2 + y^2)^(-{power})", over="x real, y real")
    (lines,) = figures.contours(density, limits=limits).axes[0].collections
    radii = np.array([np.hypot(*path.vertices.T).mean() for path in lines.get_paths()])
    assert 1 - (1 + radii**2) ** (1 - power) == pytest.approx([0.95, 0.8, 0.5, 0.2], abs=0.004)


@pytest.mark.parametrize(
    ("factor", "log_factor"),
    [
        (
            "exp(-x^2/2) + 1000 exp(-10^8 (x - t)^2)",
            lambda x, t: np.log(np.exp(-(x**2) / 2) + 1000 * np.exp(-1e8 * (x - t) ** 2)),
        ),
        ("piecewise(2, |x - t| < 1/500, 1)", lambda x, t: np.log(1 + (np.abs(x - t) < 1 / 500))),
        ("exp(-|x - t|)", lambda x, t: -np.abs(x - t)),
    ],
)
def test_bins_of_observations_miss_no_narrow_feature(factor, log_factor):
    (x, t), data, places = (
        sp.symbols("x t", real=True),
        stats.norm.rvs(size=5000, random_state=0),
        np.linspace(-2, 2, 41),
    )
    term = parse_formula(factor).subs({"x": x, "t": t})
    found = log_product(DataProduct.of(term, [x], data[:, None]), {t: places}, len(places))
    assert found == pytest.approx([log_factor(data, place).sum() for place in places], abs=1e-8)


def test_scipy_gets_no_mean_that_does_not_exist():
    assert np.isnan(Density("exp(-x^2) + 10^-30/(1 + x^2)", over="x real").to_scipy().mean())


def test_scipy_gets_the_moments_that_exist():
    found = Density("1/(1 + x^4)", over="x real").to_scipy()
    assert (found.var(), found.moment(4)) == pytest.approx((1, np.nan), nan_ok=True)


def test_a_far_quantile_on_a_lattice():
    k = np.arange(400.0)
    mass = k / 3**k + 1 / 2**k
    above = np.cumsum(mass[::-1])[::-1][1:] / mass.sum()
    levels = [1e-15, 1e-17, 1e-25]
    found = Density("k/3^k + 1/2^k", over="k in 0..oo").to_scipy().isf(levels)
    assert list(found) == [np.argmax(above <= level) for level in levels]


@pytest.mark.parametrize("shape", [0.01, 0.001])
def test_the_quantiles_of_a_vague_gamma(shape):
    levels = [0.5, 0.9, 0.99]
    found = Density(f"Gamma(shape={shape}, rate={shape})", over="x").quantile(levels)
    assert found == pytest.approx(stats.gamma.ppf(levels, shape, scale=1 / shape), rel=1e-6, abs=0)


def test_long_decimals_in_exponents():
    mean = Density("Frechet(shape=3.14159, scale=2.71828)", over="x").mean()
    assert float(mean) == pytest.approx(stats.invweibull.mean(3.14159, scale=2.71828))
    tail = Density("x^1.37/(1 + x^2.37)^2.41", over="x > 0").probability("x > 3.5")
    assert float(tail) == pytest.approx(stats.burr12.sf(3.5, 2.37, 1.41))


def test_observations_far_apart():
    data = np.array([120, 450, 800, 1500, 2300])
    cuts = [x + gap for x in data for gap in (-30, 0, 30)]
    mean, _, _ = by_quadrature(lambda t: stats.cauchy.logpdf(data, t).sum() + 60, -20_000, 20_000, cuts)
    assert float(posterior(CAUCHY, "1", observed=list(data)).mean()) == pytest.approx(mean, rel=1e-5)


def test_a_multinomial_of_many_cells():
    counts, shares = (", ".join(f"{letter}{k}" for k in range(1, 12)) for letter in "yp")
    prior = jeffreys_prior(Model(f"{counts} ~ Multinomial(n, {shares})", params=shares))
    assert list(prior.family.args.values()) == [sp.S.Half] * 12


@pytest.mark.parametrize(
    "data", [[3.9, 4.7, 2.6], [4, 6, 5, 2, 7], stats.logistic.rvs(3, size=25, random_state=1).round(2)]
)
def test_a_posterior_that_bends_at_each_observation(data):
    found = posterior(Model("x ~ Laplace(t, 0.7)", params="t"), "Normal(mean=0, sd=10)", observed=data)
    mean, variance, _ = by_quadrature(
        lambda t: stats.laplace.logpdf(data, t, 0.7).sum() + stats.norm.logpdf(t, 0, 10), -15, 20, data
    )
    assert (float(found.mean()), float(found.variance())) == pytest.approx((mean, variance), rel=1e-5)


def test_an_error_function_that_rounds_to_one_loses_no_term():
    expr = parse_formula("1 + exp(x^2) - exp(x^2) erf(x)")
    assert float(value_at(expr, {sp.Symbol("x"): 21})) == pytest.approx(1 + special.erfcx(21))
    assert np.isnan(float(value_at(expr, {sp.Symbol("x"): 200})))  # beyond the digits that are tried


def test_thousands_of_slight_bends():
    data = np.random.default_rng(3).laplace(3, 1, 5000)
    grid = np.linspace(2.85, 3.15, 3001)
    logs = np.array([-np.abs(data - t).sum() for t in grid])
    wanted = np.cov(grid, aweights=np.exp(logs - logs.max()), ddof=0)
    found = posterior(Model("x ~ Laplace(t, 1)", params="t"), "1", observed=data)
    assert float(found.variance()) == pytest.approx(wanted, rel=1e-4)


def test_mass_beyond_the_last_node_counts_as_error():
    def mass(power):
        return float(Density(f"1/(x (-log(x))^{power} (2 + sin(x)))", over="0 < x < 1/2").mass())

    wanted = integrate.quad(lambda u: u**-6 / (2 + np.sin(np.exp(-u))), np.log(2), np.inf)[0]
    assert mass(6) == pytest.approx(wanted, rel=2e-6)
    with pytest.raises(UndecidedError):
        mass(2.3)
