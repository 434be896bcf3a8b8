"""Regions, conditionals, covariances, distribution functions, entropies and Bayes factors."""

from pathlib import Path

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, special, stats

from symprior import (
    Density,
    DoesNotExistError,
    Handout,
    InputError,
    Model,
    UndecidedError,
    bayes_factor,
    check_answer,
    kl_divergence,
    maximum_entropy,
    posterior,
)


def proved(result):
    assert result.derivation.verify().status == "proved"
    return result


@pytest.mark.parametrize(
    ("density", "law"),
    [
        (lambda: Density("x exp(-x^2/2)", over="x > 0"), stats.rayleigh()),
        (lambda: Density("Cauchy(1, 2)", over="x"), stats.cauchy(1, 2)),
        (lambda: Density("1 - abs(x - 1)", over="0 < x < 2"), stats.triang(0.5, scale=2)),
        (lambda: Density("Pareto(shape=3, scale=1)", over="x"), stats.pareto(3)),
        (lambda: Density("Beta(5/2, 1/3)", over="x"), stats.beta(2.5, 1 / 3)),
        (lambda: Density("Binomial(4, 3/10)", over="x"), stats.binom(4, 0.3)),
        (lambda: Density("2^(-x)", over="x in 1..oo"), stats.geom(0.5)),
        (
            lambda: Density("x + 2", over="x in {-1, 1, 3}"),
            stats.rv_discrete(values=([-1, 1, 3], [1 / 9, 3 / 9, 5 / 9])),
        ),
    ],
)
def test_a_distribution_function_on_the_whole_line_and_an_entropy(density, law):
    cdf, places = proved(density().cdf()), [-3, -1, 0, 0.4, 1, 1.5, 2, 3.9, 4, 50]
    assert [cdf.at({"x": x}) for x in places] == pytest.approx(law.cdf(places))
    entropy = density().entropy()
    assert float(entropy) == pytest.approx(law.entropy())
    assert entropy.derivation.verify().status != "refuted"


def test_a_distribution_function_is_level_across_a_gap():
    cdf = Density("1", over={"x": sp.Union(sp.Interval(0, 1), sp.Interval(2, 5))}).cdf()
    assert [proved(cdf).at({"x": x}) for x in (0.5, 1.5, 3)] == [0.125, 0.25, 0.5]


def test_divergences():
    normals = kl_divergence(Density("N(m, sd=s)", over="x"), Density("N(0, sd=2)", over="z"))
    assert proved(normals).at({"m": 1, "s": 3}) == pytest.approx(np.log(2 / 3) + 10 / 8 - 0.5)
    counts, y = (
        kl_divergence(Density("Binomial(6, 1/2)", over="y"), Density("Poisson(3)", over="y")),
        np.arange(7),
    )
    assert float(counts) == pytest.approx(
        special.rel_entr(stats.binom.pmf(y, 6, 0.5), stats.poisson.pmf(y, 3)).sum()
    )
    nested = kl_divergence(*(Density(f"Uniform(0, {t})", over="x", known=f"{t} > 0") for t in "ab"))
    assert proved(nested).at({"a": 1, "b": 2}) == pytest.approx(np.log(2))
    with pytest.raises(InputError, match="holds only"):
        nested.at({"a": 2, "b": 1})


@pytest.mark.parametrize(
    ("first", "second"), [("N(1, 1)", "Exponential(rate=1)"), ("Cauchy(0, 1)", "N(0, 1)")]
)
def test_an_infinite_divergence(first, second):
    with pytest.raises(DoesNotExistError) as found:
        kl_divergence(Density(first, over="x"), Density(second, over="x"))
    assert found.value.reason == "infinite"
    proved(found.value)


def test_a_divergence_needs_densities_of_one_kind():
    with pytest.raises(InputError, match="discrete"):
        kl_divergence(Density("Poisson(1)", over="x"), Density("Exponential(rate=1)", over="x"))


def test_summaries_with_matrices():
    first, second = (
        Density(f"MVN(mean={m}, covariance={S})", over="x in R^d", known=f"{m} in R^d, {S} in PD(d)")
        for m, S in ("aA", "bB")
    )
    a, b, A, B = (
        np.array([1, 0.0]),
        np.array([0, 2.0]),
        np.array([[2, 0.5], [0.5, 1]]),
        np.array([[1, 0], [0, 3.0]]),
    )
    point, inverse = {"a": a, "A": A}, np.linalg.inv(B)
    assert proved(first.entropy()).at(point) == pytest.approx(stats.multivariate_normal(a, A).entropy())
    assert proved(first.covariance("x[1]", "x[1] + x[2]")).at(point) == pytest.approx(2.5)
    wanted = (np.trace(inverse @ A) + (a - b) @ inverse @ (a - b) - 2 + np.log(3 / 1.75)) / 2
    assert proved(kl_divergence(first, second)).at({**point, "b": b, "B": B}) == pytest.approx(wanted)


def test_conditionals_and_a_covariance_on_a_simplex():
    joint = Density("Dirichlet(2, 3, 4, 5)", over="p, q, r")
    assert proved(joint.conditional("p")).at({"p": 0.1, "q": 0.2, "r": 0.3}) == pytest.approx(
        stats.beta.pdf(0.2, 2, 5) * 2
    )
    pair = proved(joint.conditional("p", "r"))
    assert pair.at({"p": 0.1, "q": 0.5, "r": 0.3}) == pytest.approx(
        stats.dirichlet.pdf([0.2, 0.6, 0.2], [2, 4, 5]) * 4
    )
    assert pair.at({"p": 0.3, "q": 0.5, "r": 0.3}) == 0
    assert float(proved(joint.covariance("p", "q"))) == pytest.approx(stats.dirichlet.cov([2, 3, 4, 5])[0, 1])


def test_a_discrete_variable_given_a_continuous_one():
    joint = Density("binomial(5, y) p^y (1 - p)^(5 - y)", over="0 < p < 1, y in 0..5")
    assert proved(joint.conditional("y")).at({"y": 2, "p": 0.3}) == pytest.approx(stats.binom.pmf(2, 5, 0.3))
    assert float(joint.conditional("p").mean().at({"y": 2})) == pytest.approx(3 / 7)


def test_a_covariance_that_does_not_exist():
    with pytest.raises(DoesNotExistError):
        Density("Cauchy(0, 1)", over="x").covariance("x", "atan(x)")


def test_a_region_in_two_pieces_has_one_height_at_its_ends():
    density = Density("2 exp(-x^2/2) + exp(-(x - 6)^2/2)", over="x real")
    ends = np.array(region := density.highest_density(0.9))
    heights = 2 * stats.norm.pdf(ends) + stats.norm.pdf(ends, 6)
    assert ends.shape == (2, 2)
    assert heights == pytest.approx(np.full((2, 2), heights[0, 0]))
    assert np.diff(2 * stats.norm.cdf(ends) + stats.norm.cdf(ends, 6)).sum() / 3 == pytest.approx(0.9)
    assert check_answer(region, ", ".join(f"{end:.2f}" for end in ends.ravel())).status == "proved"
    (handout := Handout()).derivation(region)
    assert "highest-density region" in handout.files(Path("page.md")).popitem()[1].decode()


def test_other_regions():
    assert Density("Beta(1, 9)", over="p").highest_density(0.5) == [
        pytest.approx((0, stats.beta.median(1, 9)))
    ]
    assert Density("Binomial(10, 1/2)", over="y").highest_density(0.7) == [(3, 7)]
    with pytest.raises(UndecidedError, match="level"):
        Density("1", over="0 < p < 1").highest_density(0.5)
    with pytest.raises(InputError, match=r"0\.95"):
        Density("1", over="0 < p < 1").highest_density(95)


def test_a_bayes_factor_in_symbols():
    model = Model("x ~ N(mu, variance=v)", params="mu", known="v > 0").iid("n")
    factor, x = proved(bayes_factor((model, "mu = m"), (model, "N(m, variance=w)"))), [0.3, 1.9, 1.1]
    wanted = stats.norm.pdf(np.mean(x), 0.5, np.sqrt(2 / 3)) / stats.norm.pdf(
        np.mean(x), 0.5, np.sqrt(2 / 3 + 4)
    )
    assert factor.at({"x": x, "m": 0.5, "v": 2, "w": 4}) == pytest.approx(wanted)


def test_a_bayes_factor_between_two_families():
    y = np.array([0, 3, 1, 2, 7] * 8)
    poisson, geometric = (
        Model("y ~ Poisson(t)", params="t"),
        Model("t (1 - t)^y", data="y in 0..oo", params="0 < t < 1"),
    )
    first = integrate.quad(lambda t: stats.poisson.pmf(y, t).prod() * np.exp(-t), 0, 9, epsabs=0)[0]
    factor = bayes_factor((poisson, "exp(-t)"), (geometric, "1"), y)
    assert float(proved(factor)) == pytest.approx(first / special.beta(len(y) + 1, y.sum() + 1))


def test_a_point_for_one_of_two_parameters():
    x, model = np.array([1.2, 0.7, 3.1, 2.2]), Model("x ~ Weibull(shape=k, scale=c)", params="k, c")
    factor = bayes_factor((model, "k = 1; c ~ Exponential(rate=1)"), (model, "exp(-k - c)"), x)

    def at(k):
        return integrate.quad(
            lambda c: stats.weibull_min.pdf(x, k, scale=c).prod() * np.exp(-c), 0.01, 30, points=[2], epsabs=0
        )[0]

    assert float(factor) == pytest.approx(
        at(1) / integrate.quad(lambda k: at(k) * np.exp(-k), 0, 12, epsabs=0)[0], rel=1e-5
    )


def test_what_a_bayes_factor_refuses():
    normal, counts = Model("y ~ N(t, 1)", params="t"), Model("y ~ Poisson(t)", params="t")
    with pytest.raises(DoesNotExistError, match=r"Model 1.*improper"):
        bayes_factor((normal, "flat"), (normal, "t = 0"), 1)
    with pytest.raises(InputError, match="same data"):
        bayes_factor((normal, "t = 1"), (counts, "t = 1"), 1)
    with pytest.raises(InputError, match="same data"):
        bayes_factor((counts.iid(2), "t = 1"), (counts.iid(3), "t = 2"))
    with pytest.raises(InputError):
        bayes_factor((counts, "t = -1"), (counts, "t = 2"), 1)


def test_a_point_prior_stays_where_it_is():
    assert float(posterior(Model("y ~ Poisson(t)", params="t"), "t = 3/2", 4).mean()) == 1.5


@pytest.mark.parametrize(
    ("arguments", "right", "wrong"),
    [
        (
            ["mle", "x ~ Exponential(rate=r)", "--params", "r", "--observed", "n = 20; mean(x) = 5"],
            "1/5",
            "5",
        ),
        (["observed-information", "y ~ Poisson(t)", "--params", "t"], "y/t^2", "1/t"),
        (["exponential-family", "y ~ Poisson(t)", "--params", "t", "--part", "log-partition"], "t", "log(t)"),
        (
            [
                "bayes-factor",
                "y ~ Binomial(3, p)",
                "--params",
                "p",
                "--prior",
                "p = 1/2",
                "--against",
                "1",
                "--observed",
                "3",
            ],
            "1/2",
            "2",
        ),
        (
            ["mode", "y ~ Binomial(9, p)", "--params", "p", "--prior", "Beta(2, 2)", "--observed", "3"],
            "4/11",
            "5/13",
        ),
        (["laplace", "Gamma(shape=5, rate=2)", "--over", "t"], "N(2, variance=1)", "N(5/2, variance=5/4)"),
        (["highest-density", "N(0, 1)", "--over", "x"], "-1.96, 1.96", "-1.64, 1.64"),
        (["conditional", "exp(-y)", "--over", "y > 0, 0 < x < y", "--of", "x"], "Uniform(0, y)", "exp(-x)"),
        (["covariance", "2", "--over", "0 < y < 1, 0 < x < y", "--of", "x", "y"], "1/36", "1/18"),
        (["cdf", "exp(-x)", "--over", "x > 0"], "piecewise(1 - exp(-x), x > 0, 0)", "exp(-x)"),
        (["entropy", "Exponential(rate=r)", "--over", "x"], "1 - log(r)", "1 + log(r)"),
        (
            ["divergence", "Poisson(a)", "--over", "y", "--from", "Poisson(b)"],
            "a log(a/b) + b - a",
            "a log(a/b)",
        ),
        (["mean", "Beta(2, 3)", "--over", "p", "--variance"], "1/25", "2/5"),
        (["probability", "Beta(2, 1)", "--over", "p", "--event", "p > 1/2"], "3/4", "1/4"),
        (["jeffreys", "f(x/s)/s", "--data", "x real", "--params", "s > 0", "--densities", "f"], "1/s", "1"),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_each_command_marks_a_claim(cli, arguments, right, wrong):
    assert cli(*arguments, "--claim", right, "-o", "page.html")[0] == 0
    assert cli(*arguments, "--claim", wrong, "--json")[0] == 1


def test_the_command_marks_a_statistic(cli):
    arguments = ["sufficient", "y ~ Poisson(t)", "--params", "t", "--iid", "n", "--claim"]
    assert cli(*arguments, "sum(y[i], i, 1, n)/n", "-o", "page.html")[0] == 0
    assert cli(*arguments, "y[1]")[0] == 3


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("max(0, 1 - abs(x))", "x real"), ("Uniform(-1, 1)", "x")),
        (("x 2^(-x - 1)", "x in 0..oo"), ("2^(-x)", "x in 1..oo")),
        (("1", "-1 < x < 1"), ("max(x, 0)", "-1 < x < 1")),
    ],
)
def test_a_density_that_does_not_fill_its_set(first, second):
    with pytest.raises(UndecidedError):
        kl_divergence(*(Density(formula, over=over) for formula, over in (first, second)))


@pytest.mark.parametrize(
    ("event", "first", "last"),
    [("9805 <= x <= 10196", 9805, 10196), ("|x - 10000| < 3", 9998, 10002), ("x < 9900.5", 0, 9900)],
)
def test_a_window_far_out_on_a_lattice(event, first, last):
    law = stats.poisson(10_000)
    found = Density("Poisson(10000)", over="x").probability(event)
    assert float(found) == pytest.approx(law.cdf(last) - law.cdf(first - 1), rel=1e-7)


def test_right_results_that_the_checker_must_not_refute():
    x = sp.Symbol("x")
    results = [
        Density("Poisson(10000)", over="x").highest_density().result,
        Density("1", over={x: sp.Range(0, 10, 3)}).cdf(),
        Density("1", over="-1 < x < 1, -sqrt(1 - x^2) < y < sqrt(1 - x^2)").marginal("y"),
    ]
    assert "refuted" not in [result.derivation.verify().status for result in results]


def test_a_few_values_give_a_step_each():
    cdf = Density("Bernoulli(p)", over="x").cdf()
    assert check_answer(cdf, "piecewise(0, x < 0, 1 - p, x < 1, 1)").status == "proved"


def test_a_point_null_in_symbols():
    coin = Model("y ~ Binomial(n, p)", params="p")
    factor = bayes_factor((coin, "p = p0"), (coin, "Beta(1, 1)"))
    assert factor.at({"n": 9, "y": 2, "p0": 0.3}) == pytest.approx(10 * stats.binom.pmf(2, 9, 0.3))
    assert "p₀" in factor.derivation.text()


def test_summaries_must_fix_a_bayes_factor():
    counts, waits = Model("x ~ Poisson(t)", params="t"), Model("x ~ Geometric(p=p, start=0)", params="p")
    with pytest.raises(InputError, match="also needs"):
        bayes_factor((counts, "t = 2"), (waits, "p = 1/3"), {"n": 5, "sum(x)": 10})
    normal, positive = Model("x ~ N(m, 1)", params="m"), Model("x ~ Exponential(rate=t)", params="t")
    with pytest.raises(InputError, match=r"min\(x\)"):
        bayes_factor((normal, "m = 0"), (positive, "t = 1"), {"n": 4, "sum(x)": 3, "sum(x^2)": 30})


def test_a_huge_power_is_not_worked_out():
    assert float(Density("Gamma(shape=10^6, rate=10^12)", over="x").mean()) == pytest.approx(1e-6)


def test_each_observation_needs_its_own_extreme():
    both = Model("x ~ N(m, 1); y ~ N(m, 1)", params="m")
    positive = Model("x ~ N(t, 1); y ~ Exponential(rate=t)", params="t > 0")
    summaries = {"n": 4, "sum(x)": 1, "sum(x^2)": 5, "min(x)": -1, "sum(y)": 3, "sum(y^2)": 5}
    with pytest.raises(InputError, match=r"min\(y\)"):
        bayes_factor((both, "m = 0"), (positive, "t = 1"), summaries)
    factor = bayes_factor((both, "m = 0"), (positive, "t = 1"), summaries | {"min(y)": 0.1})
    assert float(factor) == pytest.approx(np.exp(-5 / 2 - 5 / 2 + 7 / 2 + 3) / (2 * np.pi) ** 2)


def test_the_greatest_entropy_on_many_values():
    law, values = maximum_entropy(over="x in 1..60", constraints="x = 20, x^2 = 500"), np.arange(1, 61)
    chances = law.at({"x": values})
    assert [chances @ values**k for k in range(3)] == pytest.approx([1, 20, 500])
    assert np.diff(np.log(chances), 3) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("formula", "kernel"),
    [("exp(-h x)", lambda x: np.exp(2 * x)), ("1/(1 + exp(h x))", lambda x: 1 / (1 + np.exp(-2 * x)))],
)
def test_an_entropy_for_a_constant_of_either_sign(formula, kernel):
    total = integrate.quad(kernel, 0, 1)[0]
    wanted = integrate.quad(lambda x: -kernel(x) / total * np.log(kernel(x) / total), 0, 1)[0]
    assert Density(formula, over="0 < x < 1", known="h real").entropy().at({"h": -2}) == pytest.approx(wanted)
