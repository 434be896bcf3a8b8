"""Posteriors in two and three unknowns with no closed form, against plain sums on fine grids."""

import numpy as np
import pytest
from scipy import integrate, interpolate, optimize, special, stats

from symprior import Density, InputError, Model, UndecidedError, figures, maximum_likelihood, posterior

RANDOM = np.random.default_rng(3)
TIMES, YEARS = (300 * RANDOM.weibull(2, 60)).round(1), np.arange(1990.0, 2020)
DRAWS, COUNTS = (RANDOM.standard_t(4, 15) + 50).round(2), RANDOM.poisson(np.exp(1 + (YEARS - 2005) / 20))
GROUPS = np.array([-0.4, 0.3, 1.1, -0.9, 0.2, 7.5, 8.3, 9.0])
LOGISTIC = Model(
    "y[i] ~ Binomial(m[i], 1/(1 + exp(-a - b x[i]))) for i in 1..n",
    params="a real, b real",
    known="x[i] real, m[i] in 1..oo",
)
DOSES = {"y": [0, 1, 3, 5], "m": [5, 5, 5, 5], "x": [-0.86, -0.3, -0.05, 0.73]}


def _weibull(k, c):
    return sum(stats.weibull_min.logpdf(x, k, scale=c) for x in TIMES) - k - c / 500


def _bioassay(b, a):
    return sum(
        y * special.log_expit(a + b * x) + (m - y) * special.log_expit(-a - b * x)
        for y, m, x in zip(*DOSES.values(), strict=True)
    )


def _trend(b, level):
    """The grid is in the level at 2005, which the model does not have."""
    return sum(
        stats.poisson.logpmf(y, np.exp(level + b * (x - 2005))) for x, y in zip(YEARS, COUNTS, strict=True)
    )


def _student(m, log_nu, log_c):
    nu, c = np.exp(log_nu), np.exp(log_c)
    prior = 2 * log_nu - nu / 10 + log_c - c - m**2 / 20_000
    return prior + sum(stats.t.logpdf((x - m) / c, nu) - log_c for x in DRAWS)


def _mixture(a, b):
    return (
        sum(np.logaddexp(np.log(2) - (x - a) ** 2 / 2, -((x - b) ** 2) / 2) for x in GROUPS)
        - (a**2 + b**2) / 200
    )


CASES = {
    "weibull": (
        lambda: posterior(Model("x ~ Weibull(shape=k, scale=c)", params="k, c"), "exp(-k - c/500)", TIMES),
        "k",
        _weibull,
        [(0.5, 4.5, 400), (150, 600, 400)],
    ),
    "bioassay": (
        lambda: posterior(LOGISTIC, "flat", DOSES),
        "b",
        _bioassay,
        [(-10, 130, 1400), (-10, 35, 450)],
    ),
    "ridge": (
        lambda: posterior(
            Model(
                "y[i] ~ Poisson(exp(a + b x[i])) for i in 1..n", params="a real, b real", known="x[i] real"
            ),
            "flat",
            {"y": COUNTS, "x": YEARS},
        ),
        "b",
        _trend,
        [(-0.06, 0.17, 400), (-0.5, 2.5, 200)],
    ),
    "student": (
        lambda: posterior(
            Model("x ~ t(df=nu, location=m, scale=c)", params="nu, m, c"),
            "nu ~ Gamma(shape=2, rate=0.1); m ~ N(0, sd=100); c ~ Exponential(rate=1)",
            DRAWS,
        ),
        "m",
        _student,
        [(45, 55, 300), (-3, 5.6, 50), (-3.5, 2.2, 70)],
    ),
    "two peaks": (
        lambda: posterior(
            Model(
                "(2 exp(-(x - a)^2/2) + exp(-(x - b)^2/2))/sqrt(18 pi)",
                data="x real",
                params="a real, b real",
            ),
            "exp(-(a^2 + b^2)/200)",
            GROUPS,
        ),
        "a",
        _mixture,
        [(-5, 14, 900), (-5, 14, 200)],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_six_digits(name):
    make, x, log, grids = CASES[name]
    axes = [np.linspace(*grid) for grid in grids]
    heights = special.softmax(log(*np.ix_(*axes))).sum(axis=tuple(range(1, len(axes))))
    mean = heights @ axes[0]
    spread = np.sqrt(heights @ (axes[0] - mean) ** 2)
    area = interpolate.make_interp_spline(axes[0], heights / (axes[0][1] - axes[0][0]), k=7).antiderivative()
    belief, cut = make(), round(mean + spread / 2, 3)
    assert float(belief.mean(x)) == pytest.approx(mean, abs=2e-6 * (spread + abs(mean)))
    assert float(belief.variance(x)) == pytest.approx(spread**2, rel=2e-6)
    assert float(belief.probability(f"{x} < {cut}")) == pytest.approx(area(cut), abs=2e-6)
    ends = [optimize.brentq(lambda t, p=p: area(t) - p, *grids[0][:2]) for p in (0.05, 0.95)]
    assert belief.marginal(x).credible_interval(0.9) == pytest.approx(ends, abs=5e-6 * spread)
    assert belief.derivation.verify().status != "refuted"


def test_an_event_in_two_unknowns_and_the_page():
    def inner(b, top):
        return integrate.quad(lambda a: np.exp(_bioassay(b, a)), -15, top, epsabs=0)[0]

    part, whole = (
        integrate.quad(lambda b, top=top: inner(b, top(b)), -10, 140, epsabs=0, points=[8, 30])[0]
        for top in (lambda b: b / 10, lambda b: 40)
    )
    belief = posterior(LOGISTIC, "flat", DOSES)
    assert float(belief.probability("a < b/10")) == pytest.approx(part / whole, abs=2e-6)
    assert "by numerical integration; relative error below" in belief.derivation.text()
    assert figures.densities(belief).axes and figures.densities(belief.marginal("a")).axes


def test_an_improper_posterior_gets_no_numbers():
    with pytest.raises(UndecidedError, match="may diverge"):
        posterior(LOGISTIC, "flat", {**DOSES, "y": [0, 0, 5, 5]})


def test_past_three_unknowns_it_points_to_the_export():
    model = Model(
        "y[i] ~ Poisson(exp(a + b x[i] + c x[i]^2 + d x[i]^3)) for i in 1..n",
        params="a real, b real, c real, d real",
        known="x[i] real",
    )
    belief = posterior(model, "exp(-a^2 - b^2 - c^2 - d^2)", {"y": COUNTS[:8], "x": GROUPS / 9})
    with pytest.raises(UndecidedError, match="to_stan"):
        belief.mean("b")
    assert "prior_lpdf(real a, real b, real c, real d)" in belief.to_stan()


def _small_weibull():
    times = np.array([0.8, 1.9, 1.1, 2.7, 0.6, 1.4])
    belief = posterior(Model("x ~ Weibull(shape=k, scale=c)", params="k, c"), "exp(-k - c)", times)

    def mass(low, high):
        def joint(c, k):
            return np.exp(np.sum(np.log(k / c) + (k - 1) * np.log(times / c) - (times / c) ** k) - k - c)

        return integrate.dblquad(joint, low, high, 0.05, 40, epsabs=0, epsrel=1e-8)[0]

    return belief, lambda low, high: mass(low, high) / mass(1e-3, 15)


@pytest.mark.parametrize("event", ["|k - 2| < 0.01", "(k - 2)^2 < 0.0001"])
def test_a_narrow_event(event):
    belief, share = _small_weibull()
    assert float(belief.probability(event)) == pytest.approx(share(1.99, 2.01), rel=1e-5)


def test_a_region_has_no_piece_in_a_tail_that_was_left_out():
    belief, share = _small_weibull()
    (piece,) = belief.marginal("k").highest_density()
    assert share(*piece) == pytest.approx(0.95, abs=1e-5)


def test_a_curved_event():
    def mass(end):
        return integrate.dblquad(
            lambda r, a: r * np.exp(np.sin(r * r * np.sin(2 * a) / 2)), 0, np.pi / 4, 0, end
        )[0]

    found = Density("exp(sin(x y))", over="0 < x < 3, 0 < y < x").probability("x^2 + y^2 < 1")
    assert float(found) == pytest.approx(mass(1) / mass(lambda a: 3 / np.cos(a)), rel=1e-6)


def test_tails_that_cancel_give_no_mean():
    with pytest.raises(UndecidedError):
        float(Density("(1 + x^2 + y^2 + exp(-x^2 - y^2))^(-2)", over="x real, y real").mean("x y"))


def test_a_funnel_at_each_observation():
    """The data are symmetric about 3."""
    belief = posterior(Model("x ~ Cauchy(m, s)", params="m, s"), "1/s", [1, 3, 5])
    assert float(belief.probability("m > 3")) == pytest.approx(0.5, abs=1e-6)


def test_the_entropy_of_a_density_with_a_numerical_constant():
    total, loss = (
        integrate.dblquad(lambda x, y, k=k: (x * y) ** k * np.exp(-x * y), 0, 1, 0, 1)[0] for k in (0, 1)
    )
    entropy = Density("exp(-x y)", over="0 < x < 1, 0 < y < 1").entropy()
    assert float(entropy) == pytest.approx(loss / total + np.log(total), rel=1e-6)
    assert entropy.derivation.verify().status != "refuted"


@pytest.mark.parametrize(("row", "known"), [("X[i]", "X in R^(n,p)"), ("X[i]'", "X[i] in R^p")])
def test_a_column_of_coefficients(row, known):
    model = Model(f"y[i] ~ Poisson(exp({row}*beta)) for i in 1..n", params="beta in R^p", known=known)
    design, counts = np.column_stack([np.ones(5), [-1, 0, 0.5, 1, 2]]), np.array([1, 3, 2, 6, 9])
    grid = np.stack(np.meshgrid(np.linspace(-2, 3, 500), np.linspace(-1, 2.5, 500)), axis=-1)

    def log_likelihood(beta):
        return stats.poisson.logpmf(counts, np.exp(beta @ design.T)).sum(axis=-1)

    information = np.einsum("...i,ij,ik->...jk", np.exp(grid @ design.T), design, design)
    weights = np.exp(log_likelihood(grid)) * np.sqrt(np.linalg.det(information))
    belief = posterior(model, "jeffreys", data := {"X": design, "y": counts})
    assert float(belief.mean("beta[2]")) == pytest.approx(np.average(grid[..., 1], weights=weights), rel=1e-6)
    low, high = belief.marginal("beta[2]").credible_interval(0.9)
    assert np.average((low < grid[..., 1]) & (grid[..., 1] < high), weights=weights) == pytest.approx(
        0.9, abs=0.005
    )
    best = optimize.minimize(lambda beta: -log_likelihood(beta), [0, 0], method="Nelder-Mead", tol=1e-12).x
    assert [float(entry) for entry in maximum_likelihood(model, data).expr] == pytest.approx(best, rel=1e-6)
    with pytest.raises(UndecidedError, match="one entry"):
        belief.mean()
    with pytest.raises(InputError, match="beyond the end"):
        belief.mean("beta[3]")


def test_the_mean_of_zero():
    assert float(_small_weibull()[0].mean("0")) == 0
