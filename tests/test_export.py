"""Exported code, as far as it can be tried without Stan or PyMC. tests/samplers has the rest."""

import runpy

import mpmath as mp
import numpy as np
import pytest
from exported import CASES, DESIGN, OTHER, SLOPES, SPREAD, density, expected
from scipy import special, stats

from symprior import Density, InputError, Model, UndecidedError, flat_prior, jeffreys_prior, posterior


@pytest.mark.parametrize("name", CASES)
def test_numpy_is_accurate_over_the_support(name):
    _, _, points, outside = CASES[name]
    log = density(name).to_numpy()
    found = np.array([log(*variables, **known) for variables, known in points])
    assert found - found[0] == pytest.approx(expected(name), rel=1e-9, abs=1e-8)
    assert outside is None or log(*outside, **points[0][1]) == -np.inf


@pytest.mark.parametrize("name", CASES)
def test_the_written_module_stands_alone(name, tmp_path):
    (path := tmp_path / "prior.py").write_text(code := density(name).to_python())
    log, points = runpy.run_path(path)["prior"], CASES[name][2]
    found = np.array([log(*variables, **known) for variables, known in points])
    assert found - found[0] == pytest.approx(expected(name), rel=1e-9, abs=1e-7)
    assert "import symprior" not in code


def test_numpy_takes_more_digits_where_several_variables_cancel():
    log, a, b = density("shapes").to_numpy(), np.array([2.0, 1e-12, 1e13]), np.array([3.0, 5e3, 4e13])
    with mp.workdps(80):
        exact = [float(CASES["shapes"][1](mp.mpf(x), mp.mpf(y))) for x, y in zip(a, b, strict=True)]
    assert log(a, b) == pytest.approx(exact, abs=1e-8)
    assert "terms cancel" in density("shapes").to_stan()


def test_the_constant_is_kept_and_arrays_broadcast():
    log, y, p = (
        Density("Binomial(n, p)", over="y").to_numpy(),
        np.array([[0], [3], [2.5], [11]]),
        np.array([0.2, 0.9]),
    )
    assert log(y, n=10, p=p) == pytest.approx(stats.binom.logpmf(y, 10, p))


def test_a_closed_end_has_its_value():
    log = Density("Beta(a, 2)", over="p").to_numpy()
    assert log([0, 1], a=1).tolist() == pytest.approx([np.log(2), -np.inf])


def test_a_flat_prior_has_the_shape_of_its_arguments():
    log = flat_prior(Model("x ~ N(mu, variance=v)", params="mu, v")).to_numpy()
    assert log([1, 2, 3], [1, -1, 2]).tolist() == [0, -np.inf, 0]


def test_a_posterior_from_many_data():
    counts = np.arange(100_000) % 7
    log = posterior(Model("y ~ Poisson(t)", params="t"), "Gamma(shape=2, rate=1)", counts).to_numpy()
    assert log(3.01) == pytest.approx(stats.gamma.logpdf(3.01, 2 + counts.sum(), scale=1 / 100_001), abs=1e-7)


def test_covariates_are_known_arrays():
    model = Model("y[i] ~ Poisson(exp(b x[i])) for i in 1..n", params="b real", known="x[i] real")
    x, b = np.array([0.5, -1, 2]), np.array([0.3, -1.0])
    exact = np.log((x**2 * np.exp(b[:, None] * x)).sum(axis=1)) / 2
    assert jeffreys_prior(model).to_numpy()(b, x=x) == pytest.approx(exact)


def test_a_prior_with_no_closed_form_serves_numpy_alone():
    prior = jeffreys_prior(Model("r B(y, r + 1)", data="y in 1..oo", params="r > 0"))
    y = np.arange(1, 5000)
    information = 1 / 9 - special.polygamma(1, 4) + stats.yulesimon.pmf(y, 3) @ special.polygamma(1, 4 + y)
    assert prior.to_numpy()(3.0) == pytest.approx(np.log(information) / 2, abs=1e-6)
    with pytest.raises(UndecidedError, match="no closed form"):
        prior.to_stan()


def test_a_function_that_stan_lacks_is_named():
    with pytest.raises(UndecidedError, match="zeta"):
        jeffreys_prior(Model("y^(-s)/zeta(s)", data="y in 1..oo", params="s > 1")).to_stan()


@pytest.mark.parametrize(
    ("variables", "known", "message"),
    [
        ((1.0,), {}, "value for c"),
        ((1.0, 2.0), {"c": 1}, "by keyword"),
        ((1.0,), {"c": -1}, "outside"),
        ((1.0,), {"c": 1, "d": 1}, "not among"),
    ],
)
def test_bad_arguments(variables, known, message):
    with pytest.raises(InputError, match=message):
        density("window").to_numpy()(*variables, **known)


def test_names_are_never_code(tmp_path):
    import sympy as sp

    x = sp.Symbol("x):\n    raise SystemExit(*/")
    prior = Density(sp.exp(-x), over={x: sp.Interval(0, sp.oo)})
    (path := tmp_path / "own.py").write_text(prior.to_python("import os; 1"))
    assert runpy.run_path(path)["import_os_1"](2.0) == prior.to_numpy()(2.0) == -2
    assert "*/" not in prior.to_stan()


def test_reserved_names_are_changed():
    assert "real target_)" in density("reserved").to_stan()
    assert "real beta_prior_lpdf(" in density("shapes").to_stan("beta")


def test_from_the_command_line(cli, tmp_path):
    for suffix in ("stan", "py"):
        assert cli("jeffreys", "y ~ Binomial(n, p)", "--params", "p", "-o", f"coin.{suffix}")[0] == 0
    assert "real<lower=0, upper=1> p;" in (tmp_path / "coin.stan").read_text()
    assert runpy.run_path(tmp_path / "coin.py")["coin"](0.2) == pytest.approx(-np.log(0.16) / 2)
    assert cli("fisher", "y ~ Binomial(n, p)", "--params", "p", "-o", "other.stan")[0] == 2
    assert cli("jeffreys", "x ~ Uniform(0, t)", "--params", "t > 0", "-o", "other.stan")[0] == 1
    assert not (tmp_path / "other.stan").exists()


def test_a_negative_support():
    assert Density("x y", over="x < 0, y < 0").to_numpy()(-2.0, -3.0) == pytest.approx(np.log(6))


def test_stan_takes_whole_numbers_as_data():
    code = Density("Binomial(n, p)", over="x").to_stan()
    assert "int<lower=1> n;" in code
    assert "parameters {" not in code


def test_many_columns_at_once():
    found = density("design").to_numpy()(np.array(SLOPES[:2]), X=DESIGN)
    assert found - found[0] == pytest.approx(expected("design"))


def test_the_constant_of_a_law_with_matrices():
    log = Density("Sigma ~ IW(df=nu, scale=W)", known="W in PD(d)").to_numpy()
    assert log(SPREAD, W=OTHER, nu=4.5) == pytest.approx(stats.invwishart.logpdf(SPREAD, 4.5, OTHER))
    assert [log(own, W=OTHER, nu=4.5) for own in ([[1, 1], [1, 1]], [[2, 0.3], [0, 1]])] == [-np.inf] * 2
