"""Changes of variables, invariance and propriety."""

import math

import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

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
    assert total.family.args == {"rate": 5}
    assert total.at({z: 4}) == pytest.approx(stats.poisson(5).pmf(4))


def test_a_map_that_is_not_one_to_one_shows_a_collision():
    with pytest.raises(InputError, match=r"t = -([\d.]+) and t = \1 both give"):
        Model("x ~ Normal(t, 1)", params="t").reparameterize("phi = t^2")


def test_a_map_that_cannot_be_inverted_is_undecided():
    verdict = check_invariance(jeffreys_prior, Model("x ~ Poisson(t)", params="t"), "phi = t + 2*sin(t)")
    assert verdict.status == "undecided"
    assert "could not be solved" in " ".join(verdict.text().split())


def test_an_unknown_sign_is_named():
    with pytest.raises(UndecidedError, match="sign of c"):
        change_variables(Density("exp(-x)", over="x > 0", known="c real"), "y = c*x")


def test_haldane_is_proper_exactly_between_the_extremes():
    verdict = check_proper(Density("p^(y-1)*(1-p)^(n-y-1)", over="0 < p < 1", known="n in 1..oo, y in 0..n"))
    assert [bool(verdict.condition.subs({n: 3, y: k})) for k in range(4)] == [False, True, True, False]


@pytest.mark.parametrize(
    ("kernel", "over", "known", "condition"),
    [
        ("1/(x^2 + t)", "x real", "t >= 0", t > 0),
        ("1/(x^2 + t^2)", "x real", "t real", sp.Ne(t, 0)),
        ("1/(x + t)^2", "x in 0..oo", "t >= 0", t > 0),
    ],
)
def test_a_pole_that_appears_at_one_value_of_a_constant(kernel, over, known, condition):
    assert check_proper(Density(kernel, over=over, known=known)).condition == condition


def test_an_infinite_term_is_never_overlooked():
    assert check_proper(Density("1/(x - t)^2", over="x in 0..oo", known="t > 0")).status != "proved"


@pytest.mark.parametrize(
    ("kernel", "over", "to", "point", "wanted"),
    [
        ("1", "0 < x < 1, 0 < y < 1", "z = max(x, y)", {z: 0.3}, 0.6),
        ("2^(-x)", "x in 1..oo", "z = min(x, 3)", {z: 3}, 0.25),
        ("1/9", "x in 0..2, y in 0..2", "z = x + y, t = x - y", {z: 1, t: 1}, 1 / 9),
        ("1/9", "x in 0..2, y in 0..2", "z = x + y, t = x - y", {z: 1, t: 0}, 0),
        ("exp(-x^2 - y^2)", "x > 0, y real", "z = sqrt(x^2 + y^2), t = atan(y/x)", {z: 1, t: 1}, sp.exp(-1)),
        ("1", "-1 < x < 1, -sqrt(1 - x^2) < y < sqrt(1 - x^2)", "z = y", {z: 0.6}, 1.6),
    ],
)
def test_awkward_maps(kernel, over, to, point, wanted):
    found = change_variables(Density(kernel, over=over), to, time_limit=60)
    assert found.at(point) == pytest.approx(float(wanted))


def test_a_kernel_is_not_negative():
    prior = change_variables(Density("1/x", over="x > 0"), "y = exp(-x)")
    assert prior.kernel == -1 / (y * sp.log(y))


def test_a_family_needs_its_own_lattice():
    doubled = change_variables(Density("2^(-x-1)", over="x in 0..oo"), "y = 2x")
    assert (doubled.family, doubled.mean().expr) == (None, 2)


def test_far_apart_bumps():
    mixture = Density("exp(-x^2/2) + exp(-(x - 1000)^2/2)", over="x real")
    assert mixture.quantile(0.75) == pytest.approx(1000)
    assert mixture.mean().expr == 500
    assert mixture.mean().derivation.verify().status != "refuted"


def test_an_event_in_a_discrete_and_a_continuous_variable():
    chance = Density("exp(-x)/2", over="x > 0, y in 0..1").probability("y = 0")
    assert chance.expr == sp.S.Half
    assert chance.derivation.verify().status != "refuted"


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


@pytest.mark.parametrize("text", ["pi/2 + atan(1/x)", "e^(atan(1/x))/(1 + x^2)"])
def test_a_substitution_does_not_cross_a_jump(text):
    density = Density(text, over="-1 < x < 2")
    wanted = integrate.quad(sp.lambdify(sp.Symbol("x"), density.expr), -1, 2, points=[0])[0]
    assert density.mass().at({}) == pytest.approx(wanted)


def test_a_logarithm_is_integrated_by_parts():
    assert Density("log(1 + 4/x^2)", over="x real").mass().expr == 4 * sp.pi


def test_high_powers_of_a_wave():
    wanted = integrate.quad(lambda t: (1 + math.cos(t) ** 3) ** 2, 0, 3)[0]
    assert float(Density("(1 + cos(x)^3)^2", over="0 < x < 3").mass().expr) == pytest.approx(wanted)


def test_a_branch_is_claimed_only_where_it_holds():
    found = change_variables(Density("e^(-x)", over="-3 < x < 1"), "y = max(x, 2x)/(1 + max(x, 2x)^2)")
    assert found.derivation.verify().status != "refuted"


def test_the_support_under_a_map_with_nested_roots_for_an_inverse():
    found = change_variables(Density("1", over="-2 < x < -1"), "y = -x^2/(1 + x^4)")
    assert found.support == {sp.Symbol("y"): sp.Interval.open(sp.Rational(-1, 2), sp.Rational(-4, 17))}
