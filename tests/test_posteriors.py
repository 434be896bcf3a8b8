"""Posteriors, predictives, conjugate families, maximum entropy, and what people do next."""

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, special, stats

from symprior import (
    Density,
    DoesNotExistError,
    InputError,
    Model,
    conjugate_prior,
    evidence,
    maximum_entropy,
    posterior,
    predictive,
)

BINOMIAL = Model("y ~ Binomial(n, p)", params="p")
POISSON = Model("x ~ Poisson(t)", params="t")
NORMAL = Model("x ~ Normal(mean=mu, variance=v)", params="mu, v")
COUNTS, SIZES = st.integers(0, 9), st.integers(1, 40).map(lambda k: k / 10)
PAIRS = [
    (POISSON, "Gamma(shape=2, rate=3)", COUNTS),
    (Model("x ~ Bernoulli(t)", params="t"), "Beta(2, 3)", st.integers(0, 1)),
    (Model("x ~ Geometric(t, start=0)", params="t"), "Beta(2, 3)", COUNTS),
    (Model("x ~ Exponential(rate=t)", params="t"), "Gamma(shape=2, rate=3)", SIZES),
    (Model("x ~ Normal(mean=t, sd=2)", params="t"), "Normal(mean=1, sd=3)", SIZES),
    (Model("x ~ Uniform(0, t)", params="t"), "Pareto(shape=2, scale=1)", SIZES),
    (NORMAL, "Normal-inverse-gamma(0, 2, 3, 4)", SIZES),
]


@given(
    st.sampled_from(PAIRS).flatmap(
        lambda p: st.tuples(st.just(p[:2]), st.lists(p[2], min_size=2, max_size=4))
    )
)
def test_batch_sequence_and_symbolic_size_agree(case):
    (model, prior), data = case
    batch, stepwise = posterior(model, prior, data), prior
    for value in data:
        stepwise = posterior(model, stepwise, [value])
    point = {"t": 4.5 if batch.family.name == "Pareto" else 0.4, "mu": 0.7, "v": 1.3}
    wanted = batch.at(point)
    assert wanted > 0
    assert stepwise.at(point) == pytest.approx(wanted)
    assert posterior(model.iid("n"), prior).at({**point, "n": len(data), "x": data}) == pytest.approx(wanted)
    assert Density(batch.family, over=list(batch.support)).at(point) == pytest.approx(wanted)


def test_the_survey():
    belief = posterior(Model("y ~ Binomial(50, p)", params="p"), "Beta(10, 40)", [7])
    oracle = stats.beta(17, 83)
    assert belief.family.args == {"alpha": 17, "beta": 83}
    assert predictive(Model("z ~ Bernoulli(p)", params="p"), belief).family.args == {
        "p": sp.Rational(17, 100)
    }
    assert belief.mean().expr == sp.Rational(17, 100)
    assert belief.mode().expr == sp.Rational(16, 98)
    assert float(belief.variance()) == pytest.approx(oracle.var())
    assert belief.credible_interval(0.9) == pytest.approx(oracle.interval(0.9))
    assert belief.to_scipy().cdf(0.2) == pytest.approx(oracle.cdf(0.2))


@pytest.mark.parametrize(
    ("model", "prior", "data", "name", "height"),
    [
        (POISSON, "Gamma(shape=2, rate=1)", [1], "Negative binomial", stats.nbinom(3, 2 / 3).pmf(2)),
        (
            Model("x ~ Binomial(5, t)", params="t"),
            "flat",
            [0],
            "Beta-binomial",
            stats.betabinom(5, 1, 6).pmf(2),
        ),
        (
            Model("x ~ Exponential(rate=t)", params="t"),
            "jeffreys",
            [1, 3],
            "Lomax",
            stats.lomax(2, scale=4).pdf(2),
        ),
        (NORMAL, "1/v", [0, 1, 5], "Student t", stats.t(2, 2, np.sqrt(7 * 4 / 3)).pdf(2)),
    ],
)
def test_predictives_are_named(model, prior, data, name, height):
    future = predictive(model, posterior(model, prior, data), new="z")
    assert future.family.name == name
    assert future.at({"z": 2}) == pytest.approx(height)


def test_a_future_sample_of_any_size():
    future = predictive(POISSON.iid("m"), "Gamma(shape=2, rate=1)", new="z")
    wanted = integrate.quad(lambda t: stats.poisson(t).pmf([1, 3]).prod() * stats.gamma(2).pdf(t), 0, np.inf)[
        0
    ]
    assert future.at({"m": 2, "z": [1, 3]}) == pytest.approx(wanted)


def test_the_marginal_of_a_normal_mean_is_a_t():
    data = [4, 5, 7, 8, 11]
    marginal = posterior(NORMAL, "1/v", data).marginal("mu")
    assert marginal.family.name == "Student t"
    assert marginal.credible_interval() == pytest.approx(
        stats.t(4, np.mean(data), stats.sem(data)).interval(0.95)
    )


def test_a_hundred_thousand_observations():
    data = np.random.default_rng(0).normal(1000, 2, 100_000)
    belief = posterior(NORMAL, "Normal-inverse-gamma(1000, 1, 2, 3)", pd.Series(data))
    n, mean = len(data), data.mean()
    scale = 3 + n * data.var() / 2 + n * (mean - 1000) ** 2 / (2 * (n + 1))
    wanted = [(1000 + n * mean) / (n + 1), n + 1, 2 + n / 2, scale]
    assert [float(value) for value in belief.family.args.values()] == pytest.approx(wanted, rel=1e-12)
    oracle = stats.norm(wanted[0], np.sqrt(4 / wanted[1])).pdf(mean) * stats.invgamma(
        wanted[2], scale=scale
    ).pdf(4)
    assert belief.at({"mu": mean, "v": 4}) == pytest.approx(oracle, rel=1e-5)
    assert len(str(belief.expr)) < 300
    assert len(belief.derivation.text()) < 3000


def test_large_counts_stay_short():
    belief = posterior(Model("y ~ Binomial(1000000, p)", params="p"), "Beta(2, 2)", [250_000])
    assert belief.family.args == {"alpha": 250_002, "beta": 750_002}
    assert belief.quantile(0.9) == pytest.approx(stats.beta(250_002, 750_002).ppf(0.9))
    assert len(str(belief.expr)) < 100


def test_the_evidence_of_a_long_sample():
    data = np.random.default_rng(0).poisson(3, 2000)
    total = data.sum()
    wanted = (
        special.gammaln(2 + total) - (2 + total) * np.log(1 + len(data)) - special.gammaln(data + 1).sum()
    )
    assert float(sp.log(evidence(POISSON, "Gamma(shape=2, rate=1)", data).at({}))) == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([1, np.nan], "index 1"),
        ([], "empty"),
        ([1, 2, -3], "index 2"),
        ([2.5], "index 0"),
        ([1, None], "index 1"),
    ],
)
def test_bad_observations_are_placed(data, message):
    with pytest.raises(InputError, match=message):
        posterior(POISSON, "jeffreys", data)


def test_haldane():
    with pytest.raises(DoesNotExistError) as caught:
        posterior(Model("y ~ Binomial(10, p)", params="p"), "Beta(0, 0)", [0])
    assert caught.value.reason == "improper"
    symbolic = posterior(BINOMIAL, "Beta(0, 0)")
    assert "0 < y < n" in repr(symbolic)
    assert symbolic.mean().expr == sp.Symbol("y") / sp.Symbol("n")
    with pytest.raises(InputError, match="holds only"):
        symbolic.at({"n": 5, "y": 0, "p": 0.5})
    with pytest.raises(DoesNotExistError):
        evidence(BINOMIAL, "Beta(0, 0)")


def test_an_observation_cannot_count_twice():
    once = posterior(POISSON, "Gamma(shape=2, rate=1)")
    with pytest.raises(InputError, match="count twice"):
        posterior(POISSON, once)
    x, w = sp.symbols("x w")
    assert posterior(POISSON, once, [w]).family.args == {"shape": x + w + 2, "rate": 3}


def test_a_discrete_prior_keeps_its_atoms_on_the_boundary():
    belief = posterior(Model("x ~ Bernoulli(p)", params="p"), Density("1", over="p in {1/2, 1}"))
    assert belief.at({"x": 1, "p": 1}) == pytest.approx(2 / 3)
    trials = Model("y ~ Binomial(N, 1/2)", params="N")
    assert evidence(trials, "Poisson(3)", [0]).expr == sp.exp(-sp.Rational(3, 2))
    assert posterior(trials, "Poisson(30)").at({"y": 20, "N": 35}) == pytest.approx(stats.poisson(15).pmf(15))


def test_a_mixture_prior_by_name():
    belief = posterior(Model("y ~ Binomial(10, p)", params="p"), "0.3*Beta(10, 2) + 0.7 Beta(2, 10)", [3])
    weights = [w * stats.betabinom(10, a, b).pmf(3) for w, a, b in ((0.3, 10, 2), (0.7, 2, 10))]
    heights = [stats.beta(13, 9).pdf(0.4), stats.beta(5, 17).pdf(0.4)]
    assert belief.at({"p": 0.4}) == pytest.approx(np.average(heights, weights=weights))


@pytest.mark.parametrize("data", [["3", "NA"], ["3", "1O"], ["H", "T", "H"]])
def test_stray_words_are_not_symbols(data):
    with pytest.raises(InputError, match="not a number"):
        posterior(POISSON, "flat", data)


@pytest.mark.parametrize("constraints", ["x = 0, x^2 = 1, (x - 1)^2 = 2", "x = 0, x^2 = 1, x^3 = 0"])
def test_a_constraint_that_costs_nothing(constraints):
    assert maximum_entropy(over="x real", constraints=constraints).family.args == {"mean": 0, "variance": 1}


def test_a_bare_kernel():
    assert posterior(Model("p^3*(1-p)^4", params="0 < p < 1"), "flat").family.args == {"alpha": 4, "beta": 5}


def test_a_pair_that_is_not_conjugate():
    belief = posterior(Model("x ~ Cauchy(t, 1)", params="t"), "Normal(0, 1)", [1, 3], time_limit=60)
    kernel = lambda t: stats.cauchy(t).pdf([1, 3]).prod() * stats.norm.pdf(t)  # noqa: E731
    total = integrate.quad(kernel, -12, 12)[0]
    assert belief.family is None
    assert belief.at({"t": 0.5}) == pytest.approx(kernel(0.5) / total)
    assert belief.to_scipy().cdf(0.5) == pytest.approx(integrate.quad(kernel, -12, 0.5)[0] / total)


def test_discrete_quantiles():
    assert Density("Poisson(7)", over="k").quantile([0.05, 0.5, 0.95]) == list(
        stats.poisson(7).ppf([0.05, 0.5, 0.95])
    )


def test_the_conjugate_update():
    alpha, beta, n, y = sp.symbols("alpha beta n y")
    assert conjugate_prior(BINOMIAL).update == {alpha: alpha + y, beta: beta + n - y}


def test_the_loaded_die():
    faces = np.arange(1, 7)
    weights = lambda tilt: special.softmax(tilt * faces)  # noqa: E731
    tilt = optimize.brentq(lambda t: weights(t) @ faces - 4.5, 0, 2)
    die = maximum_entropy(over="k in 1..6", constraints="E[k] = 4.5")
    assert [die.at({"k": int(k)}) for k in faces] == pytest.approx(weights(tilt))


def test_an_unreachable_mean():
    with pytest.raises(DoesNotExistError, match="one side"):
        maximum_entropy(over="0 < x < 1", constraints="x = 2")


def test_multipliers_that_must_both_be_negative():
    found = maximum_entropy(over="x > 0", constraints="x = 1, 1/x = 2")
    a, c = (-float(found.kernel.args[0].expand().coeff(sp.Symbol("x"), k)) for k in (1, -1))
    law = stats.geninvgauss(1, 2 * np.sqrt(a * c), scale=np.sqrt(c / a))
    assert [law.mean(), law.expect(lambda t: 1 / t)] == pytest.approx([1, 2], rel=1e-6)


def test_a_mixture_prior_gives_weighted_components():
    prior = Density(
        "w p^(a-1) (1-p)^(b-1)/B(a, b) + 1 - w", over="0 < p < 1", known="0 < w < 1, a > 0, b > 0"
    )
    found = posterior(Model("y ~ Binomial(n, p)", params="p"), prior)
    assert not found.conditions
    assert "a mixture of Beta" in found.derivation.text()
    odds = np.array([0.8 * stats.betabinom(5, 3, 2).pmf(5), 0.2 / 6])
    wanted = odds / odds.sum() @ [stats.beta(8, 2).pdf(0.7), stats.beta(6, 1).pdf(0.7)]
    assert found.at({"w": 0.8, "a": 3, "b": 2, "n": 5, "y": 5, "p": 0.7}) == pytest.approx(wanted)
    assert found.derivation.verify().status == "proved"


def test_a_model_of_two_lines_is_updated():
    model = Model("x ~ Poisson(r); y ~ Poisson(2*r)", params="r > 0")
    assert posterior(model, "Gamma(shape=1, rate=1)", [(1, 2)]).family.args == {"shape": 4, "rate": 4}
