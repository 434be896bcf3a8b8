"""Maximum likelihood, observed information, modes and the Laplace approximation."""

from dataclasses import replace

import numpy as np
import pytest
import sympy as sp
from scipy import optimize, special, stats
from tampering import with_steps

from symprior import (
    Density,
    DoesNotExistError,
    InputError,
    Model,
    UndecidedError,
    check_answer,
    laplace_approximation,
    maximum_likelihood,
    observed_information,
    posterior,
)

X = np.array([1.3, 0.6, 2.9, 2.1, 0.8, 4.4, 1.7])
N = len(X)
DOSES = {"y": [1, 4, 9, 13], "m": [20, 20, 20, 15], "x": [0.0, 1.0, 2.0, 3.0]}
LOGISTIC = "y[i] ~ Binomial(m[i], 1/(1 + exp(-a - b x[i]))) for i in 1..n"
NORMAL = Model("x ~ N(mean=mu, variance=v)", params="mu, v")
LINEAR = Model("y ~ MVN(mean=X*beta, covariance=v*eye(n))", params="beta in R^p, v > 0", known="X in R^(n,p)")
DESIGN = np.column_stack([np.ones(N), np.arange(N), np.arange(N) % 3])


def logistic():
    return Model(LOGISTIC, params="a real, b real", known="x[i] real, m[i] in 1..oo")


def values(result, point=None):
    return np.ravel(np.array(result.at(point or {}), dtype=float))


@pytest.mark.parametrize(
    ("density", "tables", "estimate"),
    [
        ("(x/s^2) exp(-x^2/(2 s^2))", {"data": "x > 0", "params": "s > 0"}, [np.sqrt((X**2).mean() / 2)]),
        ("x ~ Lognormal(mu=m, sigma=s)", {"params": "m, s"}, [np.log(X).mean(), np.log(X).std()]),
        (
            "sqrt(k/(2 pi x^3)) exp(-k (x - m)^2/(2 m^2 x))",
            {"data": "x > 0", "params": "m > 0, k > 0"},
            [X.mean(), 1 / (1 / X - 1 / X.mean()).mean()],
        ),
        ("x ~ Pareto(shape=a, scale=c)", {"params": "a, c"}, [N / np.log(X / X.min()).sum(), X.min()]),
        ("x ~ Uniform(a, b)", {"params": "a real, b > a"}, [X.min(), X.max()]),
        ("2 x/t^2", {"data": "0 < x <= t", "params": "t > 0"}, [X.max()]),
        ("x ~ N(m, sd=1)", {"params": "m <= 1"}, [1]),
        ("x ~ N(t, variance=t)", {"params": "t > 0"}, [(np.sqrt(1 + 4 * (X**2).mean()) - 1) / 2]),
    ],
)
def test_in_symbols_and_in_numbers(density, tables, estimate):
    model = Model(density, **tables)
    general, particular = maximum_likelihood(model.iid("n")), maximum_likelihood(model, X)
    assert values(general, {"x": X}) == pytest.approx(estimate)
    assert values(particular) == pytest.approx(estimate)
    assert general.derivation.verify().status == particular.derivation.verify().status == "proved"


def test_a_closed_end_needs_no_condition_and_an_open_one_does():
    closed, open_ = (
        maximum_likelihood(Model("y ~ Poisson(t)", params=own).iid("n")) for own in ("t >= 0", "t > 0")
    )
    assert closed.at({"y": [0, 0]}) == 0
    with pytest.raises(InputError, match="holds only"):
        open_.at({"y": [0, 0]})


@pytest.mark.parametrize(
    ("model", "observed", "reason"),
    [
        (lambda: Model("y ~ Binomial(9, p)", params="0 < p < 1"), 9, "leaves that end out"),
        (lambda: Model("1/t", data="0 < x < t", params="t > 0"), X, "leaves that end out"),
        (lambda: Model("x ~ N(0, variance=v)", params="v >= 0"), [0], "without bound"),
        (lambda: Model("x ~ Uniform(t - 1, t + 1)", params="t real"), [0.5, 1], "level"),
        (lambda: Model("x ~ Laplace(m, 1)", params="m"), [1, 2, 5, 9], "level"),
        (lambda: Model("y ~ Bernoulli(1/(1 + exp(-z)))", params="z real"), [1, 1], "never falls"),
        (lambda: Model("y ~ Binomial(k, 1/2)", params="k"), 4, "as high"),
    ],
)
def test_no_single_maximum(model, observed, reason):
    with pytest.raises(DoesNotExistError, match=reason) as found:
        maximum_likelihood(model(), observed)
    assert found.value.derivation.verify().status == "proved"


def test_numbers_where_there_is_no_closed_form():
    shape, _, scale = stats.weibull_min.fit(X, floc=0)
    estimate = maximum_likelihood(Model("x ~ Weibull(shape=k, scale=c)", params="k, c"), 1e6 * X)
    assert values(estimate) == pytest.approx([shape, 1e6 * scale], rel=1e-4)
    assert "numerical search" in estimate.derivation.text()
    assert estimate.derivation.verify().status == "undecided"


def test_the_higher_of_two_peaks():
    data, grid = [-30.0, -29.5, 12.0, 40.0, 40.1], np.linspace(-50, 50, 2_000_001)
    best = grid[stats.cauchy.logpdf(np.array(data)[:, None], grid).sum(axis=0).argmax()]
    assert float(maximum_likelihood(Model("x ~ Cauchy(m, 1)", params="m"), data)) == pytest.approx(
        best, abs=1e-4
    )


def test_a_regression_solves_its_score_equations():
    a, b = values(maximum_likelihood(logistic(), DOSES))
    y, m, x = map(np.array, DOSES.values())
    residuals = y - m * special.expit(a + b * x)
    assert [residuals.sum(), residuals @ x] == pytest.approx([0, 0], abs=1e-5)


def test_the_median_is_found_at_a_kink():
    estimate = maximum_likelihood(Model("x ~ Laplace(m, c)", params="m, c"), X)
    assert values(estimate) == pytest.approx([np.median(X), np.abs(X - np.median(X)).mean()], rel=1e-6)


@pytest.mark.parametrize(
    ("model", "observed"),
    [
        (logistic, {**DOSES, "y": [0, 0, 20, 15]}),
        (lambda: Model("x ~ Laplace(m, c)", params="m, c"), [*X, 9]),
        (lambda: Model("x ~ Cauchy(m, 1)", params="m"), [-7, 7]),
        (
            lambda: Model(
                "(exp(-x^2/2) + exp(-(x - m)^2/(2 s^2))/s)/sqrt(8 pi)", data="x real", params="m real, s > 0"
            ),
            X,
        ),
        (lambda: Model("k (x - m)^(k - 1) exp(-(x - m)^k)", data="x >= m", params="m real, k > 0"), X),
    ],
    ids=["separated", "level", "tied", "spike", "threshold"],
)
def test_a_search_gives_no_number_where_there_is_no_maximum(model, observed):
    with pytest.raises((UndecidedError, DoesNotExistError)):
        maximum_likelihood(model(), observed)


def test_with_matrices():
    beta, squares, *_ = np.linalg.lstsq(DESIGN, X)
    estimate = maximum_likelihood(LINEAR, {"X": DESIGN, "y": X})
    assert values(estimate) == pytest.approx([*beta, squares[0] / N])
    mode = posterior(LINEAR, "1/v", {"X": DESIGN, "y": X}).mode()
    assert values(mode) == pytest.approx([*beta, squares[0] / (N + 2)])
    sample = Model("x ~ MVN(mean=mu, covariance=S)", params="mu in R^d, S in PD(d)").iid("n")
    rows, general = np.column_stack([X, X**2]), maximum_likelihood(sample)
    assert values(general, {"x": rows}) == pytest.approx(
        [*rows.mean(axis=0), *np.cov(rows.T, ddof=0).ravel()]
    )
    assert {own.derivation.verify().status for own in (estimate, mode, general)} == {"proved"}


def by_differences(log, at):
    steps = 1e-4 * np.eye(len(at))
    return [
        -(log(at + a + b) - log(at + a - b) - log(at - a + b) + log(at - a - b)) / 4e-8
        for a in steps
        for b in steps
    ]


def test_observed_information():
    cauchy, wanted = (
        Model("x ~ Cauchy(m, c)", params="m, c"),
        by_differences(lambda t: stats.cauchy.logpdf(X, *t).sum(), np.array([1, 2.0])),
    )
    for found, given in (
        (observed_information(cauchy, X), {}),
        (observed_information(cauchy.iid("n")), {"x": X}),
    ):
        assert values(found, {"m": 1, "c": 2, **given}) == pytest.approx(wanted, rel=1e-5)
        assert found.derivation.verify().status != "refuted"
    found, at = observed_information(LINEAR, {"X": DESIGN, "y": X}), np.array([1, 0.5, -0.2, 2])
    wanted = by_differences(lambda t: stats.norm.logpdf(X, DESIGN @ t[:3], np.sqrt(t[3])).sum(), at)
    assert values(found, {"beta": at[:3], "v": 2}) == pytest.approx(wanted, rel=1e-5, abs=1e-6)
    assert found.derivation.verify().status == "proved"


def test_a_kink_has_no_observed_information():
    with pytest.raises(UndecidedError, match="kinks"):
        observed_information(Model("x ~ Laplace(m, 1)", params="m"), X)


def test_rounding_at_the_edge_of_a_simplex_refutes_no_mode():
    mode = Density("Dirichlet(2, 3, 4, 5, 6, 7)", over="p1, p2, p3, p4, p5").mode()
    assert list(mode.expr) == [sp.Rational(k, 21) for k in range(1, 6)]
    assert mode.derivation.verify().status == "proved"


def test_a_joint_mode_on_a_simplex():
    mode = Density("Dirichlet(a, b, c)", over="p, q", known="a > 1, b > 1, c > 1").mode()
    assert values(mode, {"a": 2, "b": 4, "c": 7}) == pytest.approx([0.1, 0.3])
    assert check_answer(mode, "(a - 1)/(a + b + c - 3), (b - 1)/(a + b + c - 3)").status == "proved"


def test_laplace_in_one_variable():
    normal = laplace_approximation(Density("Beta(a, b)", over="p", known="a > 1, b > 1"))
    assert normal.at({"p": 1.1, "a": 5, "b": 3}) == pytest.approx(stats.norm.pdf(1.1, 2 / 3, np.sqrt(1 / 27)))
    assert normal.support == {sp.Symbol("p"): sp.S.Reals}
    assert normal.derivation.verify().status == "proved"


def test_laplace_for_a_numerical_posterior():
    y, m, x = map(np.array, DOSES.values())

    def log(t):
        return stats.binom.logpmf(y, m, special.expit(t[0] + t[1] * x)).sum()

    top = optimize.minimize(lambda t: -log(t), [0, 0], tol=1e-12).x
    law = stats.multivariate_normal(top, np.linalg.inv(np.reshape(by_differences(log, top), (2, 2))))
    normal = laplace_approximation(posterior(logistic(), "flat", DOSES))
    assert normal.at({"a": -2.5, "b": 1.2}) == pytest.approx(law.pdf([-2.5, 1.2]), rel=1e-4)
    assert float(normal.covariance("a", "b")) == pytest.approx(law.cov[0, 1], rel=1e-4)


@pytest.mark.parametrize(
    ("density", "over", "reason"),
    [
        ("(1 - p)^4", "0 < p < 1", "at an end"),
        ("exp(-x^4)", "x real", "flat"),
    ],
)
def test_no_laplace_approximation(density, over, reason):
    with pytest.raises(DoesNotExistError, match=reason) as found:
        laplace_approximation(Density(density, over=over))
    assert found.value.derivation.verify().status == "proved"


GROUPS = np.array([[1.0, 2.0, 4.0], [2.0, 5.0, 3.5]])


def test_an_array_of_means_with_one_variance():
    model = Model("y[i,j] ~ N(mu[j], variance=v) for j in 1..J for i in 1..n", params="mu[j], v")
    estimate = maximum_likelihood(model)
    wanted = [GROUPS[1].mean(), GROUPS.var(axis=1).mean()]
    assert list(estimate.at({"y": GROUPS, "j": 2})) == pytest.approx(wanted)
    assert estimate.derivation.verify().status == "proved"


def test_an_array_of_rates():
    model = Model("y[j] ~ Poisson(t[j] e[j]) for j in 1..J", params="t[j] > 0", known="e[j] > 0")
    data = {"y": [1, 6], "e": [2, 3]}
    assert maximum_likelihood(model, data).at({"j": 2}) == pytest.approx(2)
    assert list(observed_information(model, data).at({"t": [1, 2]})) == pytest.approx([1, 0, 0, 6 / 4])
    with pytest.raises(UndecidedError, match="some entry"):
        maximum_likelihood(model, {"y": [0, 6], "e": [2, 3]})


def test_the_observed_information_of_an_array_and_a_number():
    model = Model("y[i,j] ~ N(mu[j], variance=v) for j in 1..J for i in 1..n", params="mu[j], v")
    found = observed_information(model, {"y": GROUPS}).at({"mu": [1, 2], "v": 2})
    a, b, v = symbols = sp.symbols("a b v")
    loss = sum(
        (y - m) ** 2 / (2 * v) + sp.log(v) / 2 for m, row in zip((a, b), GROUPS, strict=True) for y in row
    )
    assert list(found) == pytest.approx(list(sp.hessian(loss, symbols).subs({a: 1, b: 2, v: 2})))


@pytest.mark.parametrize(
    ("text", "params"),
    [
        ("y[i,j] ~ N(a[i] + b[j], 1) for j in 1..J for i in 1..n", "a[i] real, b[j] real"),
        ("y[j] ~ N(a[j] - a[j-1], 1) for j in 2..J", "a[j] real"),
        ("y[j] ~ Uniform(0, t[j]) for j in 1..J", "t[j] > 0"),
    ],
)
def test_entries_that_cannot_be_taken_singly(text, params):
    with pytest.raises(UndecidedError):
        maximum_likelihood(Model(text, params=params))


@pytest.mark.parametrize(
    ("result", "wanted"),
    [
        (lambda: maximum_likelihood(Model("x ~ U(m - s, m + s)", params="s > 0, m real"), [1, 2, 5]), [2, 3]),
        (lambda: maximum_likelihood(Model("x ~ U(a, a + w)", params="w > 0, a real"), [1, 2, 5]), [4, 1]),
        (lambda: Density("x", over="0 <= x <= 1, 0 <= y <= 1 - x").mode(), [1, 0]),
        (lambda: Density("exp(x^2 - y)", over="0 <= y <= 1/2, -y <= x <= y").mode(), [0, 0]),
    ],
)
def test_ties_that_close_at_the_top(result, wanted):
    assert list((found := result()).expr) == wanted
    assert found.derivation.verify().status == "proved"


@pytest.mark.parametrize("params", ["s > 0, m real", "m real, s > 0"])
def test_a_range_that_is_empty_for_some_values_of_another(params):
    """The marginal of s is proportional to (s - 2)/s⁴ on s > 2."""
    assert posterior(Model("x ~ U(m - s, m + s)", params=params), "1/s", [1, 2, 5]).mean("s").expr == 6


@pytest.mark.parametrize(
    ("text", "params", "observed"),
    [
        ("x ~ N(piecewise(t, t < 1, t + 1), variance=v)", "0 < t < 2, v > 0", [1.1, 1.3]),
        ("x ~ N(t + sign(t), 1)", "t real", [0.9]),
        ("x ~ Poisson(a b)", "1 <= b <= 2, a >= 0", [0, 0]),
        ("x ~ Pareto(shape=a, scale=k)", "a, k", {"n": 4, "min(x)": 2, "prod(x)": 16}),
    ],
    ids=["jump", "lone point", "idle on a face", "a denominator of 0"],
)
def test_no_estimate_is_given_where_there_is_no_single_one(text, params, observed):
    with pytest.raises(UndecidedError):
        maximum_likelihood(Model(text, params=params), observed)


@pytest.mark.parametrize("x", [[1, 2, 2, 4], [1, 3, 3, 7], [-1, 0, 0, 2], [-5, 1e-6, 1e-6, 1]])
def test_quasi_separation(x):
    with pytest.raises(UndecidedError, match="goes on rising"):
        maximum_likelihood(logistic(), {"y": [0, 0, 1, 1], "m": [1] * 4, "x": x})


def test_a_flat_top_keeps_its_digits():
    """The root of log a - ψ(a) = log x̄ - mean(log x), by mpmath."""
    estimate = maximum_likelihood(Model("x ~ Gamma(shape=a, rate=b)", params="a, b"), [100, 100.1, 99.9])
    assert float(estimate.expr[0]) == pytest.approx(1499999.41667, rel=1e-8)
    assert estimate.derivation.verify().status == "undecided"


@pytest.mark.parametrize(
    ("claim", "status"),
    [("[-log(2), log(4)]", "undecided"), ("[-0.693, 1.386]", "proved"), ("[-0.694, 1.386]", "refuted")],
)
def test_a_searched_number_is_marked_with_its_error(claim, status):
    estimate = maximum_likelihood(logistic(), {"y": [1, 2], "m": [3, 3], "x": [0, 1]})
    assert check_answer(estimate, claim).status == status


def test_a_claim_may_use_the_sample_mean():
    estimate = maximum_likelihood(Model("x ~ Poisson(t)", params="t").iid("n"))
    assert [check_answer(estimate, claim).status for claim in (r"\bar x", "2 x_bar")] == ["proved", "refuted"]


def test_a_kink_matters_to_laplace_only_at_the_mode():
    with pytest.raises(UndecidedError, match="kink"):
        laplace_approximation(Density("exp(-abs(x) - x^2)", over="x real"))
    normal = laplace_approximation(Density("exp(-(x - 1/1000000)^2*10^14 - abs(x))", over="x real"))
    assert normal.family.args["variance"] == sp.Rational(1, 2 * 10**14)


def test_the_mode_cannot_stand_for_the_curvature():
    derivation = laplace_approximation(Density("x^2 exp(-x)", over="x > 0")).derivation
    mode, precision = (
        next(s for s in derivation.steps if s.rule == rule) for rule in ("mode", "at-the-mode")
    )
    forged = replace(precision, claim=replace(mode.claim, name=precision.claim.name), premises=mode.premises)
    report = (
        with_steps(derivation, [forged if s is precision else s for s in derivation.steps]).verify().report
    )
    assert report[forged.id][1] == "failed"


@pytest.mark.parametrize(
    ("claim", "status"),
    [("N(0, variance=1/2)", "undecided"), ("∝ exp(-x^2)", "undecided"), ("N(0, variance=2)", "refuted")],
)
def test_a_searched_approximation_proves_no_exact_claim(claim, status):
    normal = laplace_approximation(Density("exp(-x^2/2) (2 + cos(x))^3", over="x real"))
    assert check_answer(normal, claim).status == status


def test_a_searched_zero_is_not_exact():
    model, draws = Model("x ~ Cauchy(m, 1)", params="m"), [-0.5, -0.25, 0, 0.25, 0.5]
    assert check_answer(maximum_likelihood(model, draws), "0").status == "undecided"
    assert laplace_approximation(posterior(model, "flat", draws)).derivation.verify().status == "undecided"
