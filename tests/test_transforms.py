"""Changes of variables, invariance and propriety."""

import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from symprior import (
    Density,
    DoesNotExistError,
    InputError,
    Model,
    UndecidedError,
    change_variables,
    check_invariance,
    check_proper,
    fisher_information,
    flat_prior,
    jeffreys_prior,
)

x, y, z, t, n, phi = sp.symbols("x y z t n phi")
DENSITIES = st.sampled_from(
    ["Gamma(shape=3, rate=2)", "Lomax(shape=2, scale=3)", "Half-normal(scale=2)", "Beta(2, 3)"]
)
MAPS = [
    (sp.log(x), sp.exp(y)),
    (1 / x, 1 / y),
    (x**2, sp.sqrt(y)),
    (sp.exp(-x), -sp.log(y)),
    (x / (1 + x), y / (1 - y)),
    (sp.atan(x), sp.tan(y)),
    (5 - 3 * x, (5 - y) / 3),
]


@given(DENSITIES, st.sampled_from(MAPS))
def test_a_map_and_its_inverse_restore_the_density_and_keep_its_mass(law, pair):
    density = Density(law, over="x")
    there = change_variables(density, {y: pair[0]})
    back = change_variables(there, {z: pair[1]})
    assert back.support[z].closure == density.support[x].closure
    assert back.at({z: 0.7}) == pytest.approx(density.at({x: 0.7}))
    assert there.mass().at({}) == pytest.approx(1)


def without_the_root(model):
    return Density(fisher_information(model).expr, over=model.params, known=model.known)


def with_an_extra_factor(model):
    (theta,) = model.params
    return Density(sp.Abs(theta) * jeffreys_prior(model).expr, over=model.params, known=model.known)


@given(
    st.sampled_from([without_the_root, with_an_extra_factor]),
    st.sampled_from(["x ~ Poisson(t)", "x ~ Exponential(rate=t)", "x ~ Rayleigh(t)"]),
    st.sampled_from([sp.log(t), t**3, 1 / t, t / (1 + t)]),
)
def test_a_rule_with_a_planted_flaw_is_refuted(rule, law, formula):
    verdict = check_invariance(rule, Model(law, params="t"), {phi: formula})
    assert verdict.status == "refuted"
    (first, second), (left, right) = verdict.witness.left, verdict.witness.right
    assert abs(first * right / (second * left) - 1) > 1e-6


def test_the_general_theorem():
    model, g = Model("x ~ Poisson(t)", params="t"), sp.Function("g")
    proof = check_invariance(jeffreys_prior, model, {phi: g(t)})
    assert proof.status == proof.derivation.verify().status == "proved"
    flat = check_invariance(flat_prior, model, "phi = g(t)")
    assert flat.condition.subs(g(t), 3 * t + 1).doit() == sp.true
    assert flat.condition.subs(g(t), t**2).doit() == sp.false
    with pytest.raises(UndecidedError):
        bool(flat)


def test_an_interval_and_its_image_under_a_decreasing_map():
    density = Density("Gamma(shape=3, rate=2)", over="x")
    before = density.probability(sp.Interval(1, 2))
    after = change_variables(density, "y = 1/x").probability("1/2 < y < 1")
    oracle = stats.gamma(3, scale=0.5)
    assert float(before) == pytest.approx(float(after)) == pytest.approx(oracle.cdf(2) - oracle.cdf(1))


def test_the_probability_of_a_discrete_set():
    assert float(Density("Poisson(2)", over="x").probability("x >= 2")) == pytest.approx(
        stats.poisson(2).sf(1)
    )


def test_a_sum_of_counts_has_no_jacobian():
    total = change_variables(Density("x ~ Poisson(2); y ~ Poisson(3)"), "z = x + y")
    assert total.at({z: 4}) == pytest.approx(stats.poisson(5).pmf(4))


def test_a_map_that_is_not_one_to_one_shows_a_collision():
    with pytest.raises(InputError, match=r"t = -([\d.]+) and t = \1 both give"):
        Model("x ~ Normal(t, 1)", params="t").reparameterize("phi = t^2")


def test_a_map_that_cannot_be_inverted_is_undecided():
    verdict = check_invariance(jeffreys_prior, Model("x ~ Poisson(t)", params="t"), "phi = t + exp(t)")
    assert verdict.status == "undecided"
    assert "could not be solved" in verdict.text()


def test_an_unknown_sign_is_named():
    with pytest.raises(UndecidedError, match="sign of c"):
        change_variables(Density("exp(-x)", over="x > 0", known="c real"), "y = c*x")


def test_haldane_is_proper_exactly_between_the_extremes():
    verdict = check_proper(Density("p^(y-1)*(1-p)^(n-y-1)", over="0 < p < 1", known="n in 1..oo, y in 0..n"))
    assert [bool(verdict.condition.subs({n: 3, y: k})) for k in range(4)] == [False, True, True, False]


def test_divergent_terms_may_cancel():
    assert Density("(exp(-x) - exp(-2x))/x", over="x > 0").mass().expr == sp.log(2)


def test_the_witness_of_impropriety_is_the_place():
    assert check_proper(Density("exp(-x^2)/|x - 1|", over="x real")).witness.points == ({x: 1},)


def test_the_cauchy_has_no_mean():
    with pytest.raises(DoesNotExistError):
        Density("Cauchy(0, 1)", over="x").mean()


def test_an_improper_density_cannot_be_normalised():
    with pytest.raises(DoesNotExistError) as caught:
        Density("1/x", over="x > 0").normalized()
    assert caught.value.reason == "improper"
