"""Exponential families, sufficient statistics, data given by their summaries, and families of any density."""

from dataclasses import replace

import numpy as np
import pytest
import sympy as sp
from scipy import stats

from symprior import (
    Derivation,
    DoesNotExistError,
    InputError,
    Model,
    UndecidedError,
    check_answer,
    check_invariance,
    cramer_rao_bound,
    exponential_family,
    fisher_information,
    jeffreys_prior,
    maximum_likelihood,
    posterior,
    reference_prior,
    sufficient_statistic,
)

X = np.array([0.31, 0.62, 0.15, 0.88, 0.47])
NORMAL = Model("x ~ N(mean=mu, variance=v)", params="mu, v")


def values(result, point):
    return np.ravel(np.array(result.at(point), dtype=float))


@pytest.mark.parametrize(
    ("model", "point", "size", "density"),
    [
        (
            lambda: Model("x ~ Beta(a, b)", params="a, b").iid("n"),
            {"a": 2, "b": 3.5, "x": X},
            2,
            stats.beta.pdf(X, 2, 3.5).prod(),
        ),
        (lambda: Model("x ~ Beta(a, a)", params="a"), {"a": 2, "x": 0.3}, 1, stats.beta.pdf(0.3, 2, 2)),
        (lambda: Model("x ~ N(t, sd=t)", params="t > 0"), {"t": 2, "x": 0.3}, 2, stats.norm.pdf(0.3, 2, 2)),
        (lambda: Model("y ~ Poisson(t)", params="t"), {"t": 2, "y": 4}, 1, stats.poisson.pmf(4, 2)),
        (
            lambda: Model(
                "piecewise(p^2, y = 0, 2 p (1 - p), y = 1, (1 - p)^2)", data="y in 0..2", params="0 < p < 1"
            ),
            {"p": 0.3, "y": 1},
            1,
            0.42,
        ),
        (
            lambda: Model(
                "y[i] ~ Poisson(exp(a + b x[i])) for i in 1..n", params="a real, b real", known="x[i] real"
            ),
            {"a": 0.2, "b": 1, "x": X[:3], "y": [2, 0, 3]},
            2,
            stats.poisson.pmf([2, 0, 3], np.exp(0.2 + X[:3])).prod(),
        ),
    ],
)
def test_the_parts_multiply_back_to_the_density(model, point, size, density):
    form = exponential_family(model())
    parts = (form.natural, form.statistic, form.log_partition, form.base)
    natural, statistic, (log_partition,), (base,) = (values(part, point) for part in parts)
    assert len(natural) == size
    assert base * np.exp(natural @ statistic - log_partition) == pytest.approx(density)
    assert {part.derivation.verify().status for part in parts} == {"proved"}


@pytest.mark.parametrize(
    ("density", "params"),
    [
        ("x ~ Logistic(m, 1)", "m"),
        ("x ~ t(df=5, location=0, scale=s)", "s"),
        ("x ~ Pareto(shape=2, scale=c)", "c"),
    ],
)
def test_shown_not_to_be_an_exponential_family(density, params):
    with pytest.raises(DoesNotExistError) as found:
        exponential_family(Model(density, params=params))
    assert found.value.derivation.verify().status == "proved"


def test_a_rational_score_on_two_points_is_no_obstacle():
    model = Model("(1 + t y)/(2 + t)", data="y in 0..1", params="t > 0")
    assert exponential_family(model).natural.at({"t": 3}) == pytest.approx(np.log(4))


@pytest.mark.parametrize(
    ("density", "tables", "wanted"),
    [
        ("x ~ Lognormal(mu=m, sigma=s)", {"params": "m, s"}, [np.log(X).sum(), (np.log(X) ** 2).sum()]),
        ("x ~ Uniform(t, t + 1)", {"params": "t real"}, [X.max(), X.min()]),
        ("x ~ Uniform(-t, t)", {"params": "t > 0"}, [X.max()]),
        ("x ~ Uniform(0, t)", {"params": "t > 5"}, [5]),
        ("r exp(-r (x - m))", {"data": "x > m", "params": "m real, r > 0"}, [X.sum(), X.min()]),
    ],
)
def test_sufficient_statistics(density, tables, wanted):
    statistic = sufficient_statistic(Model(density, **tables).iid("n"))
    assert sorted(values(statistic, {"x": X})) == pytest.approx(sorted(wanted))
    assert statistic.derivation.verify().status == "proved"


def test_a_censored_sample_adds_a_count():
    statistic = sufficient_statistic(Model("x ~ Exponential(rate=r)", params="r").censored(above=3).iid("n"))
    assert values(statistic, {"x": [1, 3, 2, 3]}).tolist() == [9, 2]


def test_statistics_that_two_parameter_values_cannot_tell_apart_are_not_called_minimal():
    with pytest.raises(UndecidedError, match="minimal"):
        sufficient_statistic(Model("x ~ N(t, sd=t)", params="t in {1, 2}").iid("n"))


@pytest.mark.parametrize(
    "summaries",
    [
        {"mean(x)": X.mean(), "sd(x)": X.std(ddof=1)},
        {"sum(x)": X.sum(), "var(x)": X.var(ddof=1)},
        {"sum(x^2)": X @ X, "mean(x)": X.mean()},
        {"sum((x - mean(x))^2)": 5 * X.var(), "mean(x)": X.mean()},
    ],
)
def test_summaries_serve_as_the_data_do(summaries):
    belief = posterior(NORMAL, "1/v", {"n": 5, **summaries})
    interval = stats.t.interval(0.9, 4, X.mean(), stats.sem(X))
    assert belief.marginal("mu").credible_interval(0.9) == pytest.approx(interval)
    assert belief.derivation.verify().status == "proved"


def test_summaries_with_covariates_and_extremes():
    rates = Model("y[i] ~ Poisson(r t[i]) for i in 1..n", params="r > 0", known="t[i] > 0")
    assert float(maximum_likelihood(rates, {"n": 4, "sum(y)": 9, "sum(t)": 2.5})) == pytest.approx(3.6)
    belief = posterior(Model("x ~ Uniform(0, t)", params="t > 0"), "1/t", {"n": 5, "max(x)": 3})
    assert float(belief.mean()) == pytest.approx(stats.pareto.mean(5, scale=3))


@pytest.mark.parametrize(
    ("density", "summaries", "message"),
    [
        ("x ~ N(1, variance=t)", {"n": 5, "mean(x)": 2}, "not sufficient"),
        ("x ~ Cauchy(0, t)", {"n": 5, "mean(x)": 2}, "observations themselves"),
        ("x ~ Poisson(t)", {"mean(x)": 2}, "number of observations"),
        ("x ~ Poisson(t)", {"n": 5, "mean(x)": -2}, "No observations"),
        ("x ~ Poisson(t)", {"n": 5, "mean(x)": 2.1}, "no data"),
        ("x ~ Poisson(t)", {"n": 5, "mean(x)": 2, "sum(x)": 11}, "contradicts"),
        ("x ~ Poisson(t)", {"n": 5, "median(x)": 2}, "not a summary"),
        ("x ~ N(1, variance=t)", {"n": 5, "sum(x)": 10, "sum(x^2)": 3}, "No observations"),
    ],
)
def test_bad_summaries(density, summaries, message):
    with pytest.raises(InputError, match=message):
        posterior(Model(density, params="t > 0"), "exp(-t)", summaries)


def any_density(formula, params, data="x real"):
    return Model(formula, data=data, params=params, densities="f")


@pytest.mark.parametrize(
    ("model", "kernel"),
    [
        (("f(x/s)/s", "s > 0", "x > 0"), "1/s"),
        (("r f(r x)", "r > 0"), "1/r"),
        (("f((x - t)/t)/t", "t > 0"), "1/t"),
        (("k f(k (log(x) - m))/x", "m real, k > 0", "x > 0"), "1"),
    ],
)
def test_the_jeffreys_prior_of_any_location_or_scale_family(model, kernel):
    prior = jeffreys_prior(any_density(*model))
    assert check_answer(prior, kernel).status == "proved"
    assert len(prior.conditions) >= 2
    assert prior.derivation.verify().status == "proved"


def test_the_information_of_any_density_has_the_logistic_for_an_instance():
    information = fisher_information(any_density("f((x - m)/s)/s", "m real, s > 0").iid("n")).expr
    z = sp.Symbol("z")
    (f,) = {call.func for call in information.atoms(sp.core.function.AppliedUndef)}
    logistic = information.replace(f, sp.Lambda(z, 1 / (4 * sp.cosh(z / 2) ** 2))).subs({"s": 2, "n": 4})
    found = [entry.replace(sp.Derivative, sp.diff).evalf(10) for entry in logistic.diagonal()]
    assert found == pytest.approx([1 / 3, (np.pi**2 + 3) / 9])


def test_what_follows_from_the_information():
    model = any_density("f((x - m)/s)/s", "m real, s > 0")
    assert check_answer(reference_prior(model, order="m; s"), "1/s").status == "proved"
    assert check_invariance(jeffreys_prior, model, "u = m/s, w = log(s)").status == "conditional"
    assert cramer_rao_bound(model, "m").derivation.verify().status == "proved"


@pytest.mark.parametrize(
    ("model", "error"),
    [
        (("f(x/s)", "s > 0"), InputError),
        (("f(x - m)", "m real", "x > m"), UndecidedError),
        (("f(x - m)", "m real", "x > 0"), UndecidedError),
        (("f(x^k) k x^(k - 1)", "k > 0", "x > 0"), UndecidedError),
    ],
)
def test_a_model_that_is_not_a_location_or_scale_family(model, error):
    with pytest.raises(error):
        jeffreys_prior(any_density(*model))


@pytest.mark.parametrize(
    ("text", "known"), [("x ~ N(t, variance=1 + c t^2)", "c >= 0"), ("x ~ N(c t, 1)", "c real")]
)
def test_minimality_must_hold_for_every_value_of_a_constant(text, known):
    with pytest.raises(UndecidedError, match="minimal"):
        sufficient_statistic(Model(text, params="t real", known=known).iid("n"))


def test_a_pole_does_not_travel_where_the_data_enter_by_two_values():
    with pytest.raises(UndecidedError):
        exponential_family(Model("(1 + t (-1)^x) 2^(-x)/(1 - t/3)", data="x in 1..oo", params="0 < t < 1"))


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("[sum(x[i]^2, i, 1, n), sum(x[i], i, 1, n)]", "proved"),
        ("[sum(x[i], i, 1, n)/n, sum(x[i]^2, i, 1, n)/n - (sum(x[i], i, 1, n)/n)^2]", "proved"),
        ("sum(x[i], i, 1, n)", "undecided"),
        ("[sum(x[i], i, 1, n)^2, sum(x[i]^2, i, 1, n)]", "undecided"),
        ("[sum(x[i], i, 1, n), sum(x[i]^3, i, 1, n)]", "undecided"),
    ],
)
def test_any_one_to_one_function_of_a_statistic_is_right(claim, status):
    statistic = sufficient_statistic(Model("x ~ N(m, variance=v)", params="m, v").iid("n"))
    assert check_answer(statistic, claim).status == status


def test_another_form_of_a_family_is_not_called_wrong():
    form = exponential_family(Model("x ~ Exponential(rate=t)", params="t"))
    assert [check_answer(form.natural, c).status for c in ("-t", "t", "1/t")] == [
        "proved",
        "undecided",
        "refuted",
    ]


def test_one_part_does_not_answer_for_another():
    form = exponential_family(Model("x ~ Poisson(t)", params="t"))
    steps = (form.natural.record.steps[0], *form.log_partition.record.steps[1:])
    assert Derivation(replace(form.log_partition.record, steps=steps)).verify().status == "refuted"


@pytest.mark.parametrize(
    "summaries",
    [
        {"n": 5, "min(x)": 3, "max(x)": 1},
        {"n": 5, "max(x)": 3, "mean(x)": 5},
        {"n": 5, "mean(x)": 1, "mean(log(x))": 1},
        {"n": 4, "min(x)": 2, "prod(x)": 10},
        {"n": 1, "mean(x)": 3, "var(x)": 2},
    ],
)
def test_summaries_that_no_sample_has(summaries):
    with pytest.raises(InputError):
        posterior(Model("x ~ Exponential(rate=t)", params="t"), "flat", {"mean(x)": 2.5} | summaries)
