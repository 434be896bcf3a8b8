"""Each rule that concludes "proved" or "does not exist", on inputs that meet its hypotheses and that just fail them."""

from dataclasses import replace
from math import cos, e, exp, log, sin, sqrt

import pytest
import sympy as sp
from scipy import integrate

from symprior import (
    Density,
    Derivation,
    DoesNotExistError,
    InputError,
    Model,
    UndecidedError,
    change_variables,
    check_invariance,
    check_proper,
    conjugate_prior,
    cramer_rao_bound,
    fisher_information,
    independence_jeffreys_prior,
    jeffreys_prior,
    maximum_entropy,
    posterior,
    reference_prior,
)
from symprior.core.moves import Iteration

NORMAL = Model("x ~ Normal(mean=mu, variance=v)", params="mu, v")
SQUARE = "0 < x < 1, 0 < y < 1"


# Absolute convergence


@pytest.mark.parametrize(
    ("density", "of"),
    [
        (lambda: posterior(NORMAL, "1/v", observed=[1, 3]), "mu"),
        (lambda: Density("exp(-(x^2 + y^2)/2)", over="x real, y real"), "x/y"),
        (lambda: Density("1", over=SQUARE), "(x^2 - y^2)/(x^2 + y^2)^2"),
    ],
)
def test_a_mean_that_depends_on_the_order_of_integration_does_not_exist(density, of):
    with pytest.raises(DoesNotExistError, match="absolutely"):
        density().mean(of, time_limit=60)


def test_one_more_observation_gives_the_mean():
    assert posterior(NORMAL, "1/v", observed=[1, 3, 4]).mean("mu", time_limit=60).expr == sp.Rational(8, 3)


def test_a_mean_keeps_its_condition():
    prior = Density("NIG(m, k, a, b)", over="mu, v", known="m real, k > 0, a > 0, b > 0")
    (condition,) = prior.mean("mu").conditions
    assert [bool(condition.subs("a", a)) for a in (0.5, 0.51)] == [False, True]


@pytest.mark.parametrize(
    ("density", "over", "of", "wanted"),
    [
        ("Normal(mean=2, sd=3)", "x", "sin(x)", exp(-4.5) * sin(2)),
        ("Cauchy(1, 2)", "x", "cos(x)", cos(1) / e**2),
        ("Exponential(rate=0.5)", "x", "floor(x)", 1 / (exp(0.5) - 1)),
        ("1", "-1 < x < 1, -1 < y < 1", "sqrt(x^2 + y^2)", (sqrt(2) + log(1 + sqrt(2))) / 3),
        ("1", SQUARE, "|x - y|", 1 / 3),
        ("exp(-x - y)", "0 < x < y < oo", "y", 3 / 2),
    ],
)
def test_a_mean_that_exists_has_a_value(density, over, of, wanted):
    assert float(Density(density, over=over).mean(of)) == pytest.approx(wanted)


def test_the_checker_wants_absolute_convergence_too():
    derivation = Density("NIG(1, 2, 3, 4)", over="mu, v").mean("mu").derivation
    step = [s for s in derivation.steps if s.rule == "iterate"][-1]
    steps = list(derivation.steps)
    steps[step.id] = replace(step, claim=replace(step.claim, move=Iteration()), premises=step.premises[1:])
    bare = Derivation(replace(derivation.record, steps=tuple(steps)))
    outcomes = [d.verify().report[step.id][1] for d in (derivation, bare)]
    assert outcomes[0] == "proved" != outcomes[1]


# Signs


@pytest.mark.parametrize(
    ("formula", "over", "known"),
    [
        ("(1 + k*(x^3 - 3x)/6)*exp(-x^2/2)", "x real", "0 < k < 0.0001"),
        ("(1 + a*x)/2", "-1 < x < 1", "0 < a < 1.01"),
        ("((x - 3.3)^2 - 0.000001)*exp(-x)", "x > 0", None),
    ],
)
def test_a_density_that_is_negative_somewhere_is_refused(formula, over, known):
    with pytest.raises(InputError, match="negative"):
        check_proper(Density(formula, over=over, known=known))


@pytest.mark.parametrize(
    ("formula", "over", "known"),
    [
        ("(1 + a*x)/2", "-1 < x < 1", "-1 <= a <= 1"),
        ("Phi(k + 1) - Phi(k)", "k integer", None),
        ("(exp(-a x) - exp(-b x))/(b - a)", "x > 0", "a > 0, b > 0"),
    ],
)
def test_a_sign_that_is_shown_needs_no_condition(formula, over, known):
    assert check_proper(Density(formula, over=over, known=known)).status == "proved"


def test_a_sign_that_is_not_shown_is_a_condition_all_the_way():
    prior, t = Density("(t sin(t) + t^2/3 + 1/2) exp(-t)", over="t > 0"), sp.Symbol("t")
    wanted = t * sp.sin(t) + t**2 / 3 + sp.S.Half >= 0
    verdict, belief = check_proper(prior), posterior(Model("y ~ Poisson(t)", params="t"), prior, [2])
    assert (verdict.status, verdict.condition) == ("conditional", wanted)
    assert belief.mean().conditions == (wanted,)
    assert "assume" in belief.derivation.text(detail="result")


def test_a_constant_may_sit_on_a_boundary():
    verdict = check_proper(Density("piecewise(exp(-x), a > 0, 1)", over="x > 0", known="a >= 0"))
    assert verdict.condition == (sp.Symbol("a") > 0)
    assert Density("piecewise(1, a > 0, 2) exp(-x)", over="x > 0", known="a >= 0").mass().at({"a": 0}) == 2


# Moving ends


@pytest.mark.parametrize(
    ("formula", "data", "wanted"),
    [
        ("(x - m)^3 exp(m - x)/6", "x > m", 1 / 2),
        ("piecewise((x - m)^3 exp(m - x)/6, x > m, 0)", "x real", 1 / 2),
        ("(15/16) (1 - (x - m)^2)^2", "m - 1 < x < m + 1", 10),
        ("exp(-log(x - m)^2/2)/((x - m) sqrt(2 pi))", "x > m", 2 * e**2),
        ("exp(-|x - m|)/2", "x != m", 1),
    ],
)
def test_an_end_where_the_density_dies_fast_is_regular(formula, data, wanted):
    assert fisher_information(Model(formula, data=data, params="m real")).at({"m": 0.3}) == pytest.approx(
        wanted
    )


@pytest.mark.parametrize(
    ("formula", "data"),
    [
        ("exp(m - x)", "x > m"),
        ("(x - m) exp(m - x)", "x > m"),
        ("(3/4) (1 - (x - m)^2)", "m - 1 < x < m + 1"),
        ("3 (m + 1 - x)^2", "m < x < m + 1"),
        ("exp(-|x - m|) (2 + (x - m)/|x - m|)/4", "x real"),
    ],
)
def test_one_where_it_does_not_is_not(formula, data):
    with pytest.raises(DoesNotExistError) as caught:
        fisher_information(Model(formula, data=data, params="m real"))
    assert caught.value.reason == "nonregular"
    assert caught.value.derivation.verify().status == "proved"


def test_the_generalised_pareto_is_regular_above_minus_a_half():
    model = Model("(1 + xi x/s)^(-1/xi - 1)/s", data="0 < x < -s/xi", params="s > 0, xi < 0")
    information, (s, xi) = fisher_information(model), (2, -0.3)
    wanted = sp.Matrix([[(1 + xi) / s**2, 1 / s], [1 / s, 2]]) / ((1 + xi) * (1 + 2 * xi))
    assert list(map(float, information.at({"s": s, "xi": xi}))) == pytest.approx(list(map(float, wanted)))
    assert [bool(information.conditions[0].subs("xi", value)) for value in (-0.5, -0.49)] == [False, True]


@pytest.mark.parametrize(
    ("formula", "data", "wanted"),
    [
        ("1/t", "0 < x < t", "1/t"),
        ("exp(t - x)", "x > t", "1"),
        ("exp(-x)/(1 - exp(-t))", "0 < x < t", "1/(exp(t) - 1)"),
    ],
)
def test_the_reference_prior_with_nested_supports(formula, data, wanted):
    prior, wanted = reference_prior(Model(formula, data=data, params="t > 0")), sp.sympify(wanted)
    assert prior.at({"t": 2}) / prior.at({"t": 1}) == pytest.approx(
        float(wanted.subs("t", 2) / wanted.subs("t", 1))
    )


@pytest.mark.parametrize(
    ("formula", "data", "params", "why"),
    [
        ("1", "t < x < t + 1", "t real", "nested"),
        ("2(t - x)/t^2", "0 < x < t", "t > 0", "positive finite limit"),
        ("1/(2 sqrt(t (t - x)))", "0 < x < t", "t > 0", "positive finite limit"),
        ("1/(b - a)", "a < x < b", "a real, b > a", "more than one"),
        ("piecewise(1/(2t), x < t, 1/(2(1 - t)))", "0 < x < 1", "0 < t < 1", "no moving end"),
    ],
)
def test_and_without_a_hypothesis_it_is_undecided(formula, data, params, why):
    with pytest.raises(UndecidedError, match=why):
        reference_prior(Model(formula, data=data, params=params))


def test_a_moving_support_is_no_exponential_family():
    assert "not an exponential family" in conjugate_prior(Model("x ~ U(0, t)", params="t")).derivation.text()


# Theorems


@pytest.mark.parametrize(
    ("formula", "reason"), [("exp(-sqrt(|x - m|))/4", "infinite"), ("exp(-|x|)/2", "singular")]
)
def test_the_invariance_theorem_needs_an_information(formula, reason):
    with pytest.raises(DoesNotExistError) as caught:
        check_invariance(jeffreys_prior, Model(formula, data="x real", params="m real"), "phi = g(m)")
    assert caught.value.reason == reason


@pytest.mark.parametrize("to", ["phi = g(m)", "phi = exp(m)"])
def test_invariance_holds_only_where_the_prior_exists(to):
    model = Model("(x - m)^(a - 1) exp(m - x)/Gamma(a)", data="x > m", params="m real", known="a > 0")
    verdict = check_invariance(jeffreys_prior, model, to)
    assert (verdict.status, verdict.condition) == ("conditional", sp.Symbol("a") > 2)


def test_the_information_on_an_invariance_page_is_the_information():
    verdict = check_invariance(reference_prior, Model("x ~ Poisson(t)", params="t"), "phi = log(t)")
    assert "I(φ) = e^φ" in verdict.derivation.text()


@pytest.mark.parametrize(
    ("over", "constraints"), [("x in 0..2", "x = 1, x^2 = 1"), ("0 < x < 2", "floor(x) = 0")]
)
def test_means_that_a_degenerate_law_has_are_not_called_impossible(over, constraints):
    with pytest.raises(UndecidedError):
        maximum_entropy(over=over, constraints=constraints)


# Modes


def test_a_jump_can_hold_the_mode():
    assert Density("piecewise(1, x < 1, 5) exp(-x)", over="x > 0").mode().expr == 1
    with pytest.raises(UndecidedError):
        Density("floor(x) exp(-x)", over="x > 0").mode()


def test_the_mode_of_a_mixture_is_its_higher_peak():
    assert float(Density("0.7 exp(-x^2/2) + 0.3 exp(-(x - 6)^2/2)", over="x real").mode()) == pytest.approx(
        0, abs=1e-5
    )
    assert float(Density("0.3 exp(-x^2/2) + 0.7 exp(-(x - 600)^2/2)", over="x real").mode()) == pytest.approx(
        600
    )
    with pytest.raises(UndecidedError, match="told apart"):
        Density("exp(-x^2/2) + exp(-(x - 6)^2/2)", over="x real").mode()


def test_convergence_that_is_only_numerical_is_a_condition():
    mean = Density("2^floor(4p)", over="0 < p < 1").mean()
    top = integrate.quad(lambda p: p * 2 ** int(4 * p), 0, 1, points=[0.25, 0.5, 0.75])[0]
    assert float(mean) == pytest.approx(top / 3.75)
    assert all(condition.rhs == sp.oo for condition in mean.conditions) and mean.conditions


@pytest.mark.parametrize("of", ["1/sin(x)", "1/(x - cos(x))", "1/(x^5 - x - 10^5)"])
def test_a_pole_that_cannot_be_located_gives_no_mean(of):
    with pytest.raises(UndecidedError):
        Density("N(0, 1)", over="x").mean(of)


@pytest.mark.parametrize("data", ["0 < x < t, x < y < t", "0 < y < t, 0 < x < y"])
def test_a_moving_corner_is_judged_by_its_faces(data):
    assert fisher_information(Model("20 (t - y)^3/t^5", data=data, params="t > 0")).at(
        {"t": 1}
    ) == pytest.approx(5)
    with pytest.raises(DoesNotExistError):
        fisher_information(Model("2/t^2", data=data, params="t > 0"))


@pytest.mark.parametrize("of", ["log(x)", "sqrt(x)"])
def test_a_statistic_or_a_map_is_real_on_the_whole_support(of):
    far_from_zero = Density("Normal(mean=30, sd=1)", over="x")
    with pytest.raises(InputError, match="not a real number"):
        far_from_zero.mean(of)
    with pytest.raises(InputError, match="not a real number"):
        change_variables(far_from_zero, f"y = {of}")


@pytest.mark.parametrize(("known", "status"), [("a in 1..3", "proved"), ("a in 0..3", "conditional")])
def test_a_total_of_zero_is_not_proper(known, status):
    assert check_proper(Density("a exp(-x)", over="x > 0", known=known)).status == status


@pytest.mark.parametrize(("known", "is_conditional"), [("a > 0", False), ("a real", True)])
def test_a_constant_may_hide_the_parameter(known, is_conditional):
    model = Model("x ~ Normal(mean=a t, sd=1)", params="t real", known=known)
    for rule in (jeffreys_prior, independence_jeffreys_prior, reference_prior, cramer_rao_bound):
        assert rule(model).conditions == (sp.Ne(sp.Symbol("a"), 0),) * is_conditional
    for to in ("phi = g(t)", "phi = 2t"):
        assert check_invariance(jeffreys_prior, model, to).status == (
            "conditional" if is_conditional else "proved"
        )


def test_so_may_a_function_of_a_constant():
    model = Model("x ~ Normal(mean=t log(a), sd=1)", params="t real", known="a > 0")
    (condition,) = jeffreys_prior(model).conditions
    assert [bool(condition.subs("a", value)) for value in (1, 2)] == [False, True]


def test_what_is_estimated_is_real():
    with pytest.raises(InputError, match="not a real number"):
        cramer_rao_bound(Model("x ~ Bernoulli(p)", params="p"), of="sqrt(p - 1/2)")


def test_a_negative_formula_has_no_family():
    with pytest.raises(InputError, match="negative"):
        _ = Density("-x", over="0 < x < 1").family
