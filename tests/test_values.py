"""`.at`, at one point and at arrays of them."""

import pickle
from fractions import Fraction

import flint
import mpmath
import numpy as np
import pytest
from scipy import integrate, special, stats

from symprior import (
    Density,
    InputError,
    Model,
    fisher_information,
    jeffreys_prior,
    maximum_likelihood,
    posterior,
)

COIN = posterior(Model("y ~ Binomial(20, p)", params="p"), "Beta(2, 3)", 7)
GAMMA = Model("x ~ Gamma(shape=a, rate=b)", params="a, b")


def test_an_array_gives_an_array_that_is_0_off_the_support():
    grid = np.array([[-1, 0, 1e-9, 0.3], [1 / 3, 0.999, 1, 2]])
    np.testing.assert_allclose(COIN.at({"p": grid}), stats.beta(9, 16).pdf(grid), rtol=1e-11)
    assert COIN.at({"p": []}).shape == (0,)


def test_arrays_are_broadcast_and_a_matrix_adds_its_own_axes():
    a, b = np.array([[0.01], [1.5], [3000]]), np.array([0.5, 2])
    found = fisher_information(GAMMA).at({"a": a, "b": b})
    assert found.shape == (3, 2, 2, 2)
    np.testing.assert_allclose(found[..., 0, 0], special.polygamma(1, a) + 0 * b, rtol=1e-11)
    np.testing.assert_allclose(found[..., 1, 1], a / b**2, rtol=1e-11)


def test_a_likelihood_curve_and_a_lattice():
    model, shares = Model("y ~ Binomial(n, p)", params="p"), np.linspace(0.1, 0.9, 5)
    np.testing.assert_allclose(
        model.at({"n": 9, "y": 2, "p": shares}), stats.binom(9, shares).pmf(2), rtol=1e-11
    )
    counts = [-1, 0, 2.5, 9, 10]
    np.testing.assert_allclose(
        model.at({"n": 9, "y": counts, "p": 0.3}), stats.binom(9, 0.3).pmf(counts), rtol=1e-11
    )


def test_a_list_is_still_a_sample_where_the_formula_has_one():
    belief = posterior(Model("x ~ Poisson(t)", params="t").iid("n"), "Gamma(shape=2, rate=1)")
    np.testing.assert_allclose(belief.at({"x": [3, 4], "t": [1, 2]}), stats.gamma(9, scale=1 / 3).pdf([1, 2]))


def test_a_normaliser_with_no_closed_form():
    kernel = lambda x: np.exp(-(x**4) - np.sin(x) ** 2)  # noqa: E731
    law, grid = Density("exp(-x^4 - sin(x)^2)", over="x real").normalized(), np.array([-1, 0.2])
    np.testing.assert_allclose(
        law.at({"x": grid}), kernel(grid) / integrate.quad(kernel, -9, 9)[0], rtol=1e-7
    )


@pytest.mark.parametrize("x", [1e-3, 1e-12, 1e-30, 1e-80])
def test_cancellation_costs_no_digit(x):
    law = Density("(exp(x) - 1 - x)/x^2", over="x > 0")
    with mpmath.workdps(300):
        wanted = float((mpmath.expm1(x) - x) / mpmath.mpf(x) ** 2)
    assert law.at({"x": x}) == pytest.approx(wanted, rel=1e-15)
    assert law.at({"x": [x]})[0] == pytest.approx(wanted, rel=1e-12)


def test_a_float_on_a_boundary_is_the_fraction_that_it_stands_for():
    steps = Density("piecewise(1, x <= 1/3; 2, x < 3/5; 3)", over="0 < x < 1")
    assert [steps.at({"x": x}) for x in (1 / 3, 0.6)] == [1, 3]
    assert list(steps.at({"x": [1 / 3, 0.6]})) == [1, 3]


def test_a_removable_pole_is_its_limit_and_a_true_one_is_refused():
    assert list(Density("sin(x)^2/x^2", over="x real").at({"x": [0, 1]})) == pytest.approx(
        [1, np.sin(1) ** 2]
    )
    with pytest.raises(InputError, match="no finite value"):
        Density("1/x^2", over="x real").at({"x": [1, 0]})


@pytest.mark.parametrize(
    ("point", "complaint"),
    [
        ({"a": [1, -1], "b": 1}, "outside its range"),
        ({"a": -1.0, "b": 1}, "outside its range"),
        ({"a": [1, 2]}, "value for b is needed"),
        ({"a": [1, 2], "b": [1, 2, 3]}, "broadcast"),
        ({"a": [1, np.nan], "b": 1}, "finite"),
        ({"a": [1j], "b": 1}, "not complex"),
        ({"a": [[1], [2, 3]], "b": 1}, "real numbers"),
        ({"a": np.ma.array([1, 2], mask=[0, 1]), "b": 1}, "masked"),
        ({"a": np.array([1j]), "b": 1}, "real numbers"),
        ({"a": np.ones((1000, 1)), "b": np.ones(1000)}, "more than"),
    ],
)
def test_bad_points(point, complaint):
    with pytest.raises(InputError, match=complaint):
        fisher_information(GAMMA).at(point)


def test_it_leaves_flint_and_pickling_as_they_were():
    before, prior = flint.ctx.prec, jeffreys_prior(GAMMA)
    for item, point in ((prior, {"a": 2, "b": 1.5}), (GAMMA, {"a": 2, "b": 1.5, "x": 1})):
        assert item.at(point) == pickle.loads(pickle.dumps(item)).at(point)
    assert flint.ctx.prec == before


def test_exact_numbers_stay_exact_in_an_array():
    assert list(Density("(-1)^k + 2", over="k integer").at({"k": [2**53 + 1, 2.0]})) == [1, 3]
    assert list(Density("exp(-x)", over="x > 0").at({"x": [Fraction(1, 10**400), 10**400]})) == [1, 0]


def test_a_float_keeps_its_last_digits():
    law = Density("Normal(mean=m, sd=s)", over="x")
    assert law.at({"x": 1700000000.000001, "m": 1700000000, "s": 1e-6}) == pytest.approx(
        1e6 * stats.norm.pdf(1)
    )
    assert Density("piecewise(1, x <= 3/10, 2)", over="0 < x < 1").at({"x": 0.1 + 0.2}) == 1


@pytest.mark.parametrize(
    ("law", "sample"),
    [("Exponential(rate=t)", [-3, -2]), ("Poisson(t)", [1, 2.5]), ("Uniform(0, t)", [-1, 2])],
)
def test_a_sample_must_lie_in_the_support(law, sample):
    with pytest.raises(InputError, match="outside the support"):
        maximum_likelihood(Model(f"x ~ {law}", params="t").iid("n")).at({"x": sample})


@pytest.mark.parametrize(("size", "chance"), [(2, 3e-3), (10, 1e-3), (2, 1e-5)])
def test_a_series_that_converges_slowly(size, chance):
    counts = np.arange(int(30 * size / chance))
    wanted = special.polygamma(1, size) - stats.nbinom(size, chance).pmf(counts) @ special.polygamma(
        1, size + counts
    )
    information = fisher_information(Model("x ~ NB(r=r, p=p)", params="r", known="0 < p < 1"))
    assert information.at({"r": size, "p": chance}, time_limit=60) == pytest.approx(wanted, rel=1e-9)


@pytest.mark.parametrize("shape", [50, 1500, 5000])
def test_thousands_of_digits_may_cancel(shape):
    def square(u):  # of the score for b = 1, where u = h(eˣ - 1) is exponential
        x = np.log1p(u / shape)
        return (1 + x - (u + shape) * x) ** 2 * np.exp(-u)

    model = Model("b h exp(h + b x - h exp(b x))", data="x > 0", params="b > 0", known="h > 0")
    found = fisher_information(model).at({"h": shape, "b": 1}, time_limit=60)
    assert found == pytest.approx(integrate.quad(square, 0, np.inf)[0], rel=1e-8)
