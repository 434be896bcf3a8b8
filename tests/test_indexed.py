"""Models with indices: their densities, information and posteriors, against SciPy and textbook formulas."""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats
from scipy.special import expit
from tampering import assert_is_checked

from symprior import (
    Density,
    DoesNotExistError,
    InputError,
    Model,
    UndecidedError,
    change_variables,
    check_answer,
    check_invariance,
    conjugate_prior,
    cramer_rao_bound,
    evidence,
    fisher_information,
    flat_prior,
    jeffreys_prior,
    posterior,
    predictive,
)

X, T, Y = np.array([-0.8, 0.1, 0.5, 1.4]), np.array([1.5, 2, 0.4, 3]), np.array([3, 0, 1, 5])
DESIGN, REAL = np.c_[np.ones(4), X], np.array([0.3, 1.9, 1.1, 3.6])
LINK = DESIGN @ [0.2, 0.7]
POINT = {"a": 0.2, "b": 0.7, "v": 1.3, "theta": 0.6, "x": X, "t": T, "m": [5, 4, 6, 7]}


def exposures():
    return Model("y[i] ~ Poisson(t[i]*theta) for i in 1..n", params="theta > 0", known="t[i] > 0")


def regression(law, more=""):
    return Model(
        f"y[i] ~ {law} for i in 1..n{more}", params="a real, b real", known="x[i] real, m[i] in 1..oo"
    )


def line():
    return Model(
        "y[i] ~ N(a + b*x[i], variance=v) for i in 1..n", params="a real, b real, v > 0", known="x[i] real"
    )


def groups():
    return Model(
        "y[i, j] ~ N(theta[j], variance=v) for j in 1..J, i in 1..n[j]", params="theta[j] real, v > 0"
    )


def lives():
    return Model("y[i] ~ Exponential(rate=theta) for i in 1..n", params="theta > 0", known="t[i] > 0")


def as_array(matrix):
    return np.array(matrix, float)


@pytest.mark.parametrize(
    ("law", "more", "weights"),
    [
        ("Binomial(m[i], p[i])", "; logit(p[i]) = a + b*x[i]", POINT["m"] * expit(LINK) * expit(-LINK)),
        ("Poisson(mu[i])", "\nlog(mu[i]) = a + b*x[i]", np.exp(LINK)),
        (
            "Bernoulli(Phi(a + b*x[i]))",
            "",
            stats.norm.pdf(LINK) ** 2 / stats.norm.cdf(LINK) / stats.norm.sf(LINK),
        ),
        ("Gamma(shape=3, rate=3*exp(-a - b*x[i]))", "", 3),
        ("Cauchy(a + b*x[i], 2)", "", 1 / 8),
    ],
)
def test_the_information_of_a_regression_is_a_weighted_cross_product(law, more, weights):
    wanted, model = (DESIGN.T * weights) @ DESIGN, regression(law, more)
    assert as_array(fisher_information(model).at(POINT)) == pytest.approx(wanted)
    prior, other = jeffreys_prior(model), POINT | {"b": -0.4}
    volumes = [np.linalg.det(as_array(fisher_information(model).at(point))) for point in (POINT, other)]
    assert (prior.at(POINT) / prior.at(other)) ** 2 == pytest.approx(volumes[0] / volumes[1])
    assert_is_checked(prior)


def test_ragged_groups_have_a_block_for_their_means():
    found = fisher_information(groups())
    assert as_array(found.at({"n": [2, 1, 4], "v": 2, "theta": [0, 0, 0]})) == pytest.approx(
        np.diag([1, 0.5, 2, 7 / 8])
    )
    assert cramer_rao_bound(groups(), "theta[j]").at({"n": [2, 1, 4], "v": 2, "j": 3}) == pytest.approx(0.5)
    assert_is_checked(found)


def test_a_look_up_counts_each_group():
    found = fisher_information(
        Model("y[i] ~ Poisson(r[g[i]]) for i in 1..n", params="r[j] > 0", known="g[i] in 1..J")
    )
    assert as_array(found.at({"g": [2, 1, 2], "r": [0.5, 4]})) == pytest.approx(np.diag([2, 0.5]))
    assert "j" not in map(str, found.expr.atoms(sp.Symbol))
    assert_is_checked(found)


def test_a_line_with_no_parameter_must_be_a_density_too():
    def model(covariate):
        text = f"{covariate} for i in 1..n; y[i] ~ N(b*x[i], 1) for i in 1..n"
        return Model(text, data="x[i] > 0", params="b real")

    found = fisher_information(model("2*exp(-2*x[i])"))
    assert found.at({"n": 3}) == pytest.approx(3 * stats.expon(scale=0.5).moment(2))
    assert_is_checked(found)
    with pytest.raises(InputError, match="not a density"):
        fisher_information(model("exp(-2*x[i])"))


def test_a_lag_is_averaged_over():
    model = Model("y[t] ~ N(r*y[t-1], 1) for t in 1..n", params="r real")
    squares = [4.0]
    for _ in range(4):
        squares.append(0.36 * squares[-1] + 1)
    found = fisher_information(model)
    assert found.at({"r": 0.6, "y": [2, 0, 0, 0, 0, 0]}) == pytest.approx(sum(squares))
    assert found.at({"r": -1, "y": [2, 0, 0, 0]}) == pytest.approx(4 + 5 + 6)
    assert_is_checked(found)


def test_a_design_that_cannot_identify_is_singular():
    with pytest.raises(DoesNotExistError, match="singular"):
        jeffreys_prior(regression("Poisson(exp((a + b)*x[i]))"))


def test_a_support_that_moves_has_no_information():
    with pytest.raises(DoesNotExistError) as error:
        fisher_information(
            Model("y[i] ~ Uniform(0, theta*t[i]) for i in 1..n", params="theta > 0", known="t[i] > 0")
        )
    assert error.value.reason == "nonregular"


def test_text_and_sympy_give_one_model():
    (y, t), (i, n), theta = map(sp.IndexedBase, "yt"), sp.symbols("i n", integer=True), sp.Symbol("theta")
    term, positive = (
        (t[i] * theta) ** y[i] * sp.exp(-t[i] * theta) / sp.factorial(y[i]),
        sp.Interval.open(0, sp.oo),
    )
    built = Model(
        sp.Product(term, (i, 1, n)),
        data={y[i]: sp.S.Naturals0},
        params={theta: positive},
        known={t[i]: positive},
    )
    typed = Model("y_i ~ Poisson(t_i theta) for i = 1, ..., n  # counts", params="theta > 0", known="t_i > 0")
    for model in (built, typed, exposures()):
        assert model.at(POINT | {"y": Y}) == pytest.approx(stats.poisson(0.6 * T).pmf(Y).prod())


def test_exposures_update_a_gamma():
    general = posterior(exposures(), "Gamma(shape=a, rate=b)")
    wanted = stats.gamma(0.2 + Y.sum(), scale=1 / (0.7 + T.sum()))
    assert general.at(POINT | {"y": Y}) == pytest.approx(wanted.pdf(0.6))
    assert (
        check_answer(general, "Gamma(shape=a + sum(y[k], k, 1, n), rate=b + sum(t[i], i, 1, n))").status
        == "proved"
    )
    assert check_answer(general, "Gamma(shape=a + sum(y[k], k, 1, n), rate=b + n)").status == "refuted"
    assert conjugate_prior(exposures()).family.name == "Gamma"
    assert_is_checked(general)


def test_updating_twice_is_updating_once():
    first = posterior(exposures(), "Gamma(shape=2, rate=1)", {"y": Y[:2], "t": T[:2]})
    second = posterior(exposures(), first, {"y": Y[2:], "t": T[2:]})
    assert float(second.mean()) == pytest.approx((2 + Y.sum()) / (1 + T.sum()))


def test_evidence_and_prediction_agree_with_quadrature():
    data, prior = {"y": Y, "t": T}, "Gamma(shape=2, rate=1)"
    joint = lambda theta: stats.poisson.pmf(Y, theta * T).prod() * stats.gamma.pdf(theta, 2)  # noqa: E731
    total = integrate.quad(joint, 0, 30)[0]
    assert float(evidence(exposures(), prior, data)) == pytest.approx(total)
    ahead = predictive(
        Model("z ~ Poisson(2*theta)", params="theta > 0"), posterior(exposures(), prior, data), new="z"
    )
    wanted = integrate.quad(lambda theta: joint(theta) * stats.poisson.pmf(3, 2 * theta), 0, 30)[0] / total
    assert ahead.at({"z": 3}) == pytest.approx(wanted)


def test_a_slope_has_the_interval_of_least_squares():
    fit, belief = stats.linregress(X, REAL), posterior(line(), "1/v", {"x": X, "y": REAL})
    assert belief.marginal("b").credible_interval() == pytest.approx(
        stats.t(2, fit.slope, fit.stderr).interval(0.95)
    )
    assert_is_checked(belief)


@pytest.mark.parametrize(
    "data",
    [{"x": [0.1, 0.2, 0.3, 0.7], "y": [0.31, 0.52, 0.73, 1.57]}, {"x": [0.1, 0.1, 0.1], "y": [3, 1, 2]}],
)
def test_a_perfect_fit_or_a_constant_covariate_leaves_the_posterior_improper(data):
    with pytest.raises(DoesNotExistError, match="improper") as error:
        posterior(line(), "1/v", data)
    assert error.value.derivation.latex(detail="full")


def test_a_posterior_with_no_closed_form_has_numbers():
    model = Model(
        "y[i] ~ Binomial(m[i], expit(b*x[i])) for i in 1..n",
        params="b real",
        known="x[i] real, m[i] in 1..oo",
    )
    weight = lambda b: stats.binom.pmf(Y, POINT["m"], expit(b * X)).prod() * stats.norm.pdf(b)  # noqa: E731
    total, first = (integrate.quad(lambda b, k=k: b**k * weight(b), -9, 9)[0] for k in (0, 1))
    assert float(posterior(model, "N(0, 1)", {"y": Y, "x": X, "m": POINT["m"]}).mean()) == pytest.approx(
        first / total
    )


def test_each_observation_has_a_kink_of_its_own():
    model = Model("y[i] ~ Laplace(b*x[i], 1) for i in 1..n", params="b real", known="x[i] real")
    weight = lambda b: stats.laplace.pdf(REAL, b * X).prod() * stats.norm.pdf(b)  # noqa: E731
    wanted = weight(0.7) / integrate.quad(weight, -9, 20, points=[*REAL / X])[0]
    assert posterior(model, "N(0, 1)").at(POINT | {"y": REAL}) == pytest.approx(wanted, rel=1e-5)
    assert posterior(model, "N(0, 1)", {"y": REAL, "x": X}).at({"b": 0.7}) == pytest.approx(wanted, rel=1e-5)


def test_a_moving_support_gives_a_maximum():
    model = Model("y[i] ~ Uniform(0, theta*t[i]) for i in 1..n", params="theta > 0", known="t[i] > 0")
    belief = posterior(model, "1/theta", {"y": REAL, "t": T})
    assert belief.quantile(0.5) == pytest.approx(stats.pareto(4, scale=max(REAL / T)).median())


def test_censoring_leaves_an_atom_at_each_limit():
    model, seen = lives().censored(above="t[i]"), np.minimum(REAL, T)
    law = stats.expon(scale=1 / 0.6)
    assert model.at(POINT | {"y": seen}) == pytest.approx(np.where(seen < T, law.pdf(seen), law.sf(T)).prod())
    found = fisher_information(model)
    assert found.at(POINT) == pytest.approx(law.cdf(T).sum() / 0.36)
    belief = posterior(model, "Gamma(shape=2, rate=1)", {"y": seen, "t": T})
    assert float(belief.mean()) == pytest.approx((2 + (seen < T).sum()) / (1 + seen.sum()))
    assert_is_checked(found)
    assert_is_checked(belief)


def test_a_limit_of_zero_censors_like_any_other():
    model = Model("y[i] ~ N(mu, 1) for i in 1..n", params="mu real").censored(below=0)
    weight = lambda mu: stats.norm.cdf(-mu) ** 2 * stats.norm.pdf(1.2 - mu)  # noqa: E731
    total, first = (integrate.quad(lambda mu, k=k: mu**k * weight(mu), -12, 12)[0] for k in (0, 1))
    assert float(posterior(model, "flat", {"y": [0, 0, 1.2]}).mean()) == pytest.approx(first / total)
    assert float(evidence(model, "N(0, 1)", {"y": [0]})) == pytest.approx(0.5)
    (integral,) = posterior(model, "N(0, 1)").expr.atoms(sp.Integral)
    assert not integral.has(sp.Piecewise)  # SymPy would have lifted it out of the product


def test_a_parameter_that_picks_a_known_entry_is_in_the_likelihood():
    model = Model("y[i] ~ N(m[k], 1) for i in 1..n", params="k in 1..2", known="m[j] real")
    weights = stats.norm.pdf([[1], [2]], [0, 2]).prod(axis=0)
    belief = posterior(model, "DiscreteUniform(1, 2)", {"y": [1, 2], "m": [0, 2]})
    assert belief.at({"k": 1}) == pytest.approx(weights[0] / weights.sum())


def test_a_markov_chain_counts_its_transitions():
    chain = Model("y[t] ~ Bernoulli(p[y[t-1]]) for t in 1..n", params="0 < p[k] < 1", data="y[t] in 0..1")
    assert posterior(chain, "Beta(1, 1)", {"y": [0, 1, 1, 1, 0, 0]}).marginal(
        "p[1]"
    ).to_scipy().mean() == pytest.approx(0.6)
    with pytest.raises(UndecidedError, match="not averaged over"):
        fisher_information(chain)


def test_a_probit_keeps_its_digits_far_into_a_tail():
    found = fisher_information(regression("Bernoulli(Phi(a + b*x[i]))")).at({"a": 9, "b": 0, "x": [1] * 5000})
    assert float(found[0, 0]) / (5000 * stats.norm.pdf(9) ** 2 / stats.norm.sf(9)) == pytest.approx(1)


def test_a_link_with_a_kink_is_not_put_through_the_chain_rule():
    model = Model("y[i] ~ N(abs(b - x[i]), 1) for i in 1..n", params="b real", known="x[i] real")
    assert "through-links" not in [step.rule for step in fisher_information(model).derivation.steps]


def test_a_moving_end_that_censoring_hides_does_not_rule_out_information():
    with pytest.raises(UndecidedError, match="Before censoring"):
        fisher_information(Model("y ~ Uniform(0, t)", params="t > 2").censored(above=2))


def test_an_atom_is_not_taken_for_a_density():
    ahead = predictive(lives().censored(above="t[i]"), "Gamma(shape=2, rate=1)")
    assert ahead.at({"y": [2], "t": [2]}) == pytest.approx(stats.lomax.sf(2, 2))
    with pytest.raises(UndecidedError, match="atom"):
        ahead.marginal("y[1]")
    with pytest.raises(UndecidedError, match="atom"):
        predictive(
            Model("y ~ Exponential(rate=theta)", params="theta").censored(above=2), "Gamma(shape=2, rate=1)"
        )


def test_a_count_at_a_rate_of_zero_is_impossible():
    model = Model("y[i] ~ Poisson(b*x[i]) for i in 1..n", params="b > 0", known="x[i] >= 0")
    assert posterior(model, "flat", {"y": [0, 2], "x": [0, 1]}).family.args == {"shape": 3, "rate": 1}
    with pytest.raises(InputError, match="impossible"):
        posterior(model, "flat", {"y": [1, 2], "x": [0, 1]})


def test_a_line_for_the_first_entry():
    model = Model("y[1] ~ N(a, 1); y[t] ~ N(a*y[t-1], 1) for t in 2..n", params="a real")
    belief = posterior(model, "flat", {"y": [1, 2, 3]})
    assert float(belief.mean()) == pytest.approx((1 + 2 + 6) / (1 + 1 + 4))
    assert_is_checked(belief)
    assert_is_checked(posterior(model, "flat"))


def test_a_truncation_whose_total_stays_a_sum():
    model = regression("Binomial(m[i], expit(a + b))").truncated("y[i] < 3")
    assert model.at({"y": [1], "m": [4], "a": 0, "b": 0}) == pytest.approx(4 / 11)


def test_a_symbolic_posterior_keeps_its_own_covariates_and_size():
    second = posterior(exposures(), posterior(exposures(), "Gamma(shape=2, rate=1)"), {"y": [1], "t": [2]})
    assert second.mean().at({"y0": Y, "t0": T}) == pytest.approx((3 + Y.sum()) / (3 + T.sum()))


def test_data_that_are_all_censored_leave_an_improper_prior_improper():
    with pytest.raises(DoesNotExistError):
        posterior(lives().censored(above="t[i]"), "1/theta", {"y": T, "t": T})


def test_a_model_may_be_truncated_and_then_censored():
    model = Model(
        "y[i] ~ Rayleigh(scale=sqrt(v)) for i in 1..n", params="v > 0", known="u[i] > 0, c[i] > u[i]"
    )
    model, law = model.truncated("y[i] > u[i]").censored(above="c[i]"), stats.rayleigh(scale=2)
    wanted = law.pdf(1.5) * law.sf(4) / law.sf(1) / law.sf(2)
    assert model.at({"y": [1.5, 4], "u": [1, 2], "c": [3, 4], "v": 4}) == pytest.approx(wanted)
    assert model.at({"y": [0.5, 4], "u": [1, 2], "c": [3, 4], "v": 4}) == 0


def test_a_count_truncated_at_zero():
    model = Model("y ~ Poisson(theta)", params="theta").truncated("y > 0")
    values = np.arange(1, 60)
    weights = stats.poisson.pmf(values, 0.6) / stats.poisson.sf(0, 0.6)
    variance = weights @ values**2 - (weights @ values) ** 2
    assert fisher_information(model).at({"theta": 0.6}) == pytest.approx(variance / 0.36)


@pytest.mark.parametrize(
    ("rule", "model", "to", "status"),
    [
        (jeffreys_prior, exposures, "phi = log(theta)", "proved"),
        (flat_prior, exposures, "phi = log(theta)", "refuted"),
        (jeffreys_prior, groups, "z[j] = theta[j]/sqrt(v), s = sqrt(v)", "proved"),
        (flat_prior, groups, "u[j] = exp(theta[j]), v = v", "refuted"),
        (flat_prior, groups, "u[j] = 3*theta[j], v = v", "proved"),
    ],
)
def test_invariance(rule, model, to, status):
    verdict = check_invariance(rule, model(), to)
    assert verdict.status == status
    assert verdict.derivation.verify().status == "proved"


RATES = "lam[i] ~ Gamma(shape=2, rate=b) for i in 1..n; b ~ Exponential(rate=3)"


def test_a_map_of_an_array_has_a_jacobian_for_each_entry():
    found = change_variables(Density(RATES), "u[i] = log(b*lam[i]), c = 1/b")
    wanted = stats.loggamma(2).pdf(X).prod() * stats.invgamma(1, scale=3).pdf(2)
    assert found.at({"u": X, "c": 2}) == pytest.approx(wanted)
    assert_is_checked(found)


def test_a_map_reaches_a_numbered_entry():
    found = change_variables(Density("x[i] ~ N(0, 1) for i in 1..n; b ~ N(x[1], 1)"), "z[i] = 2*x[i], b = b")
    assert found.at({"z": X, "b": 1}) == pytest.approx(
        stats.norm.pdf(X, 0, 2).prod() * stats.norm.pdf(1, X[0] / 2)
    )
    assert_is_checked(found)


def test_a_map_leaves_the_variable_of_a_normalising_integral_alone():
    pumps = Model("y[i] ~ Poisson(t[i]*lam[i]) for i in 1..n", params="lam[i] > 0", known="t[i] > 0")
    before, data = posterior(pumps, RATES), {"y": Y, "t": T}
    after = change_variables(before, "lam[i] = lam[i], c = 1/b")
    assert after.at(data | {"lam": REAL, "c": 2}) == pytest.approx(
        before.at(data | {"lam": REAL, "b": 0.5}) / 4
    )


def test_a_map_that_ties_the_sets_together_is_undecided():
    with pytest.raises(UndecidedError, match="would depend on"):
        change_variables(Density(RATES), "u[i] = lam[i] + b, b = b")
