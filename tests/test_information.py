"""Fisher information and the priors built on it."""

import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

import symprior.algebra.masters
from symprior import (
    DoesNotExistError,
    InputError,
    Model,
    UndecidedError,
    cramer_rao_bound,
    fisher_information,
    independence_jeffreys_prior,
    jeffreys_prior,
    reference_prior,
)

x, y, n, p, a, b, u, v, mu, sigma = sp.symbols("x y n p a b u v mu sigma")
POSITIVE = sp.Interval.open(0, sp.oo)
BINOMIAL = Model("y ~ Binomial(n, p)", params="p")
NORMAL = Model("x ~ Normal(mean=mu, sd=sigma)", params="mu, sigma")
ON_THE_HALF_LINE = [
    b**a * x ** (a - 1) * sp.exp(-b * x) / sp.gamma(a),
    a * b**a / (b + x) ** (a + 1),
    (a / b) * (x / b) ** (a - 1) * sp.exp(-((x / b) ** a)),
    sp.exp(-((sp.log(x) - a) ** 2) / (2 * b)) / (x * sp.sqrt(2 * sp.pi * b)),
]
SPELLINGS = [
    sp.expand,
    lambda f: sp.exp(sp.expand_log(sp.log(f), force=True)),
    lambda f: sp.Mul(f * (x + a), 1 / (x + b), (x**2 + b * x) / (x**2 + a * x)),
    lambda f: sp.sqrt(sp.expand_power_base(f**2, force=True)),
    lambda f: f.subs(sp.gamma(a), sp.gamma(a + 1) / a),
]


def matrix_at(density, point):
    model = Model(density, data={x: POSITIVE}, params={a: POSITIVE, b: POSITIVE})
    return np.array(fisher_information(model, time_limit=60).at(point), dtype=float)


@given(st.sampled_from(ON_THE_HALF_LINE), st.sampled_from(SPELLINGS))
def test_an_equal_spelling_gives_the_same_matrix(density, respell):
    point = {a: 1.7, b: 0.6}
    assert matrix_at(respell(density), point) == pytest.approx(matrix_at(density, point), rel=1e-6, abs=1e-9)


@given(
    st.sampled_from(ON_THE_HALF_LINE),
    st.sampled_from([a, sp.log(a), 1 / a, a**2, 3 * a + 1]),
    st.sampled_from([b, a * b, a / b, sp.log(b), sp.sqrt(b)]),
)
def test_information_transforms_as_a_tensor(density, first, second):
    model = Model(density, data={x: POSITIVE}, params={a: POSITIVE, b: POSITIVE})
    point = {a: sp.Rational(17, 10), b: sp.Rational(3, 5)}
    image = {u: first.subs(point), v: second.subs(point)}
    new = np.array(
        fisher_information(model.reparameterize({u: first, v: second}), time_limit=60).at(image), dtype=float
    )
    jacobian = np.linalg.inv(np.array(sp.Matrix([first, second]).jacobian([a, b]).subs(point), dtype=float))
    assert new == pytest.approx(jacobian.T @ matrix_at(density, point) @ jacobian, rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("method", ["score", "hessian", "both"])
def test_either_definition(method):
    assert fisher_information(BINOMIAL, method=method).expr == n / (p * (1 - p))


def test_the_hessian_is_refused_at_a_kink():
    with pytest.raises(InputError, match="kink"):
        fisher_information(Model("x ~ Laplace(mu, 1)", params="mu"), method="hessian")


def test_a_sample_has_n_times_the_information():
    assert fisher_information(NORMAL.iid(n)).matrix == sp.diag(n / sigma**2, 2 * n / sigma**2)


def test_the_sample_size_may_not_reuse_a_name():
    with pytest.raises(InputError, match="already"):
        BINOMIAL.iid("n")


def test_results_are_in_the_callers_own_symbols():
    rate = sp.Symbol("lam", positive=True)
    model = Model(rate * sp.exp(-rate * x), data={x: POSITIVE}, params={rate: POSITIVE})
    assert fisher_information(model).expr == rate**-2


def test_two_symbols_of_one_name_are_refused():
    with pytest.raises(InputError, match="Two different symbols"):
        Model(a * sp.exp(-a * x), data={x: POSITIVE}, params={sp.Symbol("a", positive=True): POSITIVE})


def test_folded_floats_are_renormalised_in_a_visible_step():
    density = sp.exp(-((x - mu) ** 2) / (2 * 0.3)) / sp.sqrt(2 * sp.pi * 0.3)
    result = fisher_information(Model(density, data={x: sp.Reals}, params={mu: sp.Reals}))
    assert result.expr == sp.Rational(10, 3)
    assert "renormalise" in [step.rule for step in result.derivation.steps]


def test_a_removable_pole_gives_the_limit():
    found = fisher_information(Model("x ~ Kumaraswamy(a, b)", params="a, b")).at({a: 3, b: 2})[0, 0]
    score = lambda t: 1 / 3 + np.log(t) - t**3 * np.log(t) / (1 - t**3)  # noqa: E731
    assert float(found) == pytest.approx(
        integrate.quad(lambda t: score(t) ** 2 * 6 * t**2 * (1 - t**3), 0, 1)[0]
    )


def test_without_a_closed_form_the_prior_is_still_evaluated():
    prior = jeffreys_prior(
        Model("2*exp(-x^2/2)*Phi(a*x)/sqrt(2*pi)", data="x real", params="a real"), time_limit=60
    )

    def information(at):
        def term(t):
            return (
                2
                * t**2
                * stats.norm.pdf(t)
                * np.exp(2 * stats.norm.logpdf(at * t) - special.log_ndtr(at * t))
            )

        return integrate.quad(term, -12, 12)[0]

    assert prior.expr.has(sp.Integral)
    assert prior.at({a: 2}) / prior.at({a: 0.5}) == pytest.approx(
        np.sqrt(information(2) / information(0.5)), rel=1e-6
    )


def test_a_failed_cross_check_withholds_the_formula(monkeypatch):
    evaluated = symprior.algebra.masters.Master.evaluated
    monkeypatch.setattr(
        symprior.algebra.masters.Master,
        "evaluated",
        lambda m, values, orders, context: evaluated(m, values, orders, context) * (1 + any(orders)),
    )
    with pytest.raises(UndecidedError, match="withheld"):
        fisher_information(Model("x ~ Poisson(a)", params="a"))


def test_a_moving_jump_is_not_regular():
    with pytest.raises(DoesNotExistError, match="jumps") as caught:
        fisher_information(
            Model("piecewise(1/(2a), x < a, 1/(2(1-a)))", data="0 < x < 1", params="0 < a < 1")
        )
    assert caught.value.reason == "nonregular"


def test_a_singular_matrix_names_the_direction():
    with pytest.raises(DoesNotExistError, match="a by -1, b by 1") as caught:
        jeffreys_prior(Model("x ~ Normal(a + b, 1)", params="a real, b real"))
    assert caught.value.reason == "singular"


def test_joint_independence_and_reference_priors_of_the_normal():
    joint = jeffreys_prior(NORMAL)
    assert joint.expr == sigma**-2
    assert "independence" in joint.derivation.text()
    assert (
        independence_jeffreys_prior(NORMAL).expr
        == reference_prior(NORMAL, order=[[mu], [sigma]]).expr
        == 1 / sigma
    )


def test_the_independence_rule_may_define_no_prior():
    with pytest.raises(DoesNotExistError) as caught:
        independence_jeffreys_prior(Model("x ~ Beta(a, b)", params="a, b"))
    assert caught.value.reason == "no-solution"


def test_priors_say_whether_they_are_proper():
    assert str(jeffreys_prior(BINOMIAL).family) == "Beta(alpha=1/2, beta=1/2)"
    assert "is proper" in jeffreys_prior(BINOMIAL).derivation.text()
    assert "improper" in jeffreys_prior(NORMAL).derivation.text()


def test_cramer_rao_bound():
    bound = cramer_rao_bound(NORMAL.iid(n), mu / sigma).expr
    assert sp.simplify(bound - (1 + mu**2 / (2 * sigma**2)) / n) == 0


def test_a_bare_kernel_is_refused_with_the_reason():
    with pytest.raises(InputError, match="expectation"):
        fisher_information(Model("p^3*(1-p)^4", params="0 < p < 1"))


@pytest.mark.parametrize(
    ("density", "low", "high"),
    [
        (3 / (2 * sp.pi * b * (1 + ((x - a) / b) ** 6)), -sp.oo, sp.oo),  # a sum of powers that factors
        (3 * a * b ** (3 * a) * x**2 / (b**3 + x**3) ** (a + 1), 0, sp.oo),
        (a * (a + b) * (sp.exp(-a * x) - sp.exp(-(a + b) * x)) / b, 0, sp.oo),  # two rates
        (b * (1 + a) * sp.exp(b * x) / ((1 + a) * sp.exp(b * x) - a) ** 2, 0, sp.oo),  # a dilogarithm
    ],
)
def test_closed_forms_that_factoring_hides(density, low, high):
    model = Model(density, data={x: sp.Interval.open(low, high)}, params={a: POSITIVE, b: POSITIVE})
    found, point = fisher_information(model, time_limit=60), {a: 1.7, b: 0.6}
    assert not found.matrix.has(sp.Integral)
    slopes = sp.Matrix([density]).jacobian([a, b])
    integrand = sp.lambdify(x, (slopes.T * slopes / density).subs(point))
    wanted = integrate.quad_vec(integrand, float(max(low, -60)), 60)[0]
    assert np.array(found.at(point), dtype=float) == pytest.approx(wanted, rel=1e-4, abs=1e-8)


def test_derivatives_of_zeta_are_evaluated_and_rechecked():
    found = fisher_information(Model("x ~ Zeta(s)", params="s"))
    k = np.arange(1.0, 100_000)
    weights = k**-4 / special.zeta(4)
    assert found.at({"s": 4}) == pytest.approx(weights @ (np.log(k) - weights @ np.log(k)) ** 2, rel=1e-6)
    assert found.derivation.verify().status != "refuted"
