"""What a derivation's page says: its numbers, its forms and its names."""

import math
import re
import unicodedata

import pytest
import sympy as sp
from scipy import special, stats

from symprior import (
    Density,
    DoesNotExistError,
    InputError,
    Model,
    Notation,
    change_variables,
    check_answer,
    conjugate_prior,
    evidence,
    fisher_information,
    maximum_entropy,
    posterior,
    predictive,
)
from symprior.core.display import NamedLaw
from symprior.probability import families

NORMAL = Model("y ~ N(theta, sigma^2)", params="theta", known="sigma > 0")
POISSON = Model("y ~ Poisson(lambda)", params="lambda")
NUMBERS = {"sigma": 0.5, "mu0": 4, "tau0": 1, "n": 5, "y": [4.8, 5.6, 5.1, 4.9, 5.6]}


def page(result):
    assert result.derivation.verify().status == "proved"
    return unicodedata.normalize("NFC", " ".join(result.derivation.text().split()))


def proportion(trials, successes, prior="Beta(1, 1)"):
    return posterior(Model(f"y ~ Binomial({trials}, p)", params="p"), prior, [successes])


def test_a_long_probability_is_a_decimal_and_stays_exact():
    result = proportion(100, 23, "Beta(2, 8)").probability("p > 0.2")
    assert f"∫[0.2, 1] π(p | y) dp ≈ {stats.beta(25, 85).sf(0.2):.4f} " in page(result)
    assert result.expr.is_Rational


def test_a_probability_short_of_one_is_seen_to_be():
    assert f"≈ {stats.beta(31, 11).sf(0.4):.7f} " in page(proportion(40, 30).probability("p > 0.4"))


def test_decimals_in_give_decimals_out_and_fractions_give_fractions():
    model = Model("y ~ Exponential(rate=lambda)", params="lambda")
    after = posterior(model, "Gamma(shape=2, rate=1.5)", [1.64, 0.37])
    assert "We observe y = 1.64, 0.37" in page(after)
    assert "Gamma(4, 3.51)" in page(after)
    assert f"≈ {4 / 3.51:.3f}" in page(after.mean())
    assert after.family.args["rate"] == sp.Rational(351, 100)
    assert "Gamma(3, 7/2)" in page(posterior(model, "Gamma(shape=2, rate=3/2)", [2]))


def test_rounding_is_never_silent():
    after = posterior(Model("y ~ N(theta, 0.5^2)", params="theta"), "N(4, 1)", NUMBERS["y"])
    assert "N(5.143, 0.04762) [rounded]" in page(after)
    assert "π(θ | y) ≈" in page(after.mean())


def test_large_counts_are_shown_as_they_were_given():
    text = page(proportion(980, 437))
    assert "Beta(438, 544)" in text
    assert not re.search(r"\b[mnS]\b", text)


def test_a_normal_probability_is_given_by_phi():
    z = (108 / 21 - 5) * 21**0.5
    after = posterior(Model("y ~ N(theta, 0.5^2)", params="theta"), "N(4, 1)", NUMBERS["y"])
    assert f"Φ({z:.4f}) ≈ {stats.norm.cdf(z):.4f}" in page(after.probability("theta > 5"))


@pytest.mark.parametrize(
    ("model", "prior", "expanded"),
    [
        (NORMAL.iid("n"), "N(mu0, tau0^2)", "(1/τ₀² + n/σ²) θ² − 2(μ₀/τ₀² + n ȳ/σ²) θ"),
        (Model("x ~ Lognormal(mu, sigma=1)", params="mu"), "N(m, s^2)", "(1/s² + 1) μ² − 2(m/s² + log(x)) μ"),
        (
            Model("y ~ N(b*t, 1)", params="b real", known="t > 0"),
            "Normal(mean=m, precision=k)",
            "(k + t²) b² − 2(k m + t y) b",
        ),
        (Model("y ~ N(mu, sigma^2)", params="mu, sigma^2"), "NIG(m, k, a, b)", "(k + 1) μ² − 2(k m + y) μ"),
    ],
)
def test_any_gaussian_kernel_has_its_square_completed(model, prior, expanded):
    text = page(posterior(model, prior))
    assert text.index(expanded) < text.lower().index("complete the square") < text.index("precisions add")


def test_later_pages_go_on_in_the_updated_names_and_values_do_not():
    after = posterior(NORMAL.iid("n"), "N(mu0, tau0^2)")
    further = predictive(NORMAL, after, new="z")
    assert page(further).endswith("N(μₙ, σ² + τₙ²)")
    assert not {"mu_n", "tau_n"} & set(map(str, further.expr.free_symbols))
    assert further.at({**NUMBERS, "z": 5}) == pytest.approx(
        stats.norm(108 / 21, (0.25 + 1 / 21) ** 0.5).pdf(5)
    )
    assert check_answer(after.variance(), "sigma^2 tau0^2/(sigma^2 + n tau0^2)").status == "proved"
    assert check_answer(after.variance(), "tau_n^2").status == "proved"
    assert check_answer(after.variance(), "tau0^2").status == "refuted"
    assert "m_{1}" in further.derivation.latex(notation=Notation(symbols={"mu_n": "m_{1}"}))


def test_a_condition_on_an_updated_name_is_settled_in_the_symbols_behind_it():
    after = posterior(NORMAL.iid("n"), "N(mu0, tau0^2)")
    assert after.mean("exp(theta^2/(2 tau0^2))").conditions == ()
    with pytest.raises(DoesNotExistError):
        after.mean("exp(theta^2 (1/tau0^2 + n/sigma^2))")


@pytest.mark.parametrize(
    ("law", "prior"), [("Poisson(t)", "Gamma(shape=a, rate=b)"), ("N(t, 1)", "N(a, b^2)")]
)
def test_a_second_sample_is_verified(law, prior):
    first = posterior(Model(f"x ~ {law}", params="t").iid("n"), prior)
    assert "y_i" in page(posterior(Model(f"y ~ {law}", params="t").iid("m"), first))


def test_what_was_typed_is_not_rounded():
    law = Density("Uniform(1234567890.25, 1234567890.75)", over="x")
    assert "1234567890.25 ≤ x ≤ 1234567890.75" in page(law.mean())
    assert "N(0, 0.2703) (rounded)" in Density("Normal(0, precision=3.7)", over="x").text()


def test_a_second_update_takes_new_names():
    first = posterior(NORMAL, "N(mu0, tau0^2)")
    second = posterior(NORMAL, first, ["z"])
    assert "N(μ₁, τ₁²)" in page(first)
    assert "1/τ₂² = 1/τ₁² + 1/σ²" in page(second)
    point = {"sigma": 1, "mu0": 0, "tau0": 1, "y": 1, "z": 5}
    assert second.mean().at(point) == pytest.approx(2)


def test_no_name_stands_for_two_things():
    model = Model("y ~ Poisson(alpha_n*lambda)", params="lambda > 0", known="alpha_n > 0")
    assert "α_* = α + S" in page(posterior(model.iid("n"), "Gamma(shape=alpha, rate=beta)"))


@pytest.mark.parametrize("sample", [[1.0, 2.5, 7.0], [2.0]])
def test_the_sample_variance_has_the_divisor_n_less_one(sample):
    after = posterior(Model("y ~ N(mu, sigma^2)", params="mu, sigma^2").iid("n"), "NIG(0, 1, 2, 3)")
    assert "s² = Σ[i=1..n] (y_i − ȳ)²/(n − 1)" in page(after)
    n, mean = len(sample), sum(sample) / len(sample)
    scale = 3 + sum((y - mean) ** 2 for y in sample) / 2 + n * mean**2 / (2 * (n + 1))
    expected = stats.invgamma(2 + n / 2, scale=scale).pdf(2) * stats.norm(
        n * mean / (n + 1), (2 / (n + 1)) ** 0.5
    ).pdf(1)
    assert after.at({"n": n, "y": sample, "mu": 1, "sigma2": 2}) == pytest.approx(expected)
    values = {
        s: {"n": n, "mu": 1, "sigma2": 2}.get(s.name, s) for s in after.expr.free_symbols if s.is_Symbol
    }
    written_out = (
        after.expr.subs(values)
        .doit()
        .replace(lambda e: e.is_Indexed, lambda e: sp.S(sample[e.indices[0] - 1]))
    )
    assert float(written_out) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("result", "shown", "general"),
    [
        (lambda: change_variables(Density("N(0, 1)", over="x"), "y = x^2"), "χ²₁", "Gamma"),
        (
            lambda: change_variables(Density("1", over="0 < u < 1"), "y = -log(u)/3"),
            "Exponential(3)",
            "Gamma",
        ),
        (
            lambda: predictive(POISSON, "Gamma(shape=1, rate=2)"),
            "Geometric(2/3), counting failures",
            "Negative binomial",
        ),
        (lambda: Density("(1 + x^2/5)^(-3)", over="x real").normalized(), "x ~ t₅", "Student t"),
        (lambda: Density("x^0.3 exp(-x/2)", over="x > 0").normalized(), "Gamma(1.3, 0.5)", "Gamma"),
    ],
)
def test_a_special_case_goes_by_its_own_name(result, shown, general):
    assert shown in page(result())
    assert result().family.name == general


@pytest.mark.parametrize(
    ("family", "case"),
    [(f, case) for f in families.families() for case in f.special],
    ids=lambda v: getattr(v, "name", ""),
)
def test_each_special_case_has_the_same_density(family, case):
    usual = {"shape": "3/2", "rate": "3", "p": "1/3", "location": "2", "scale": "5", "n": "4"}
    args = {key: sp.Rational(case["when"].get(key) or usual[key]) for key in family.domains}
    named, x = families.special_case(NamedLaw(family.name, args)), sp.Symbol("x", positive=True)
    assert named.name == case["name"]
    ratio = families.find(named.name).at([x], named.args)[0] / family.at([x], args)[0]
    assert [float(ratio.subs(x, k)) for k in (1, 2)] == pytest.approx([1, 1])


def test_factorials():
    assert "Γ(y + 1)" not in page(predictive(POISSON, "Gamma(shape=1, rate=beta)"))
    model = Model("y1, y2 ~ Multinomial(n, p1, p2)", params="p1, p2")
    assert r"\frac{n!}{y_{1}!\,y_{2}!\,(n - y_{1} - y_{2})!}p_{1}" in model.latex()


def test_a_generating_function_shows_its_condition():
    law = Density("Exponential(rate=lambda)", over="x", known="lambda > 0, t real")
    assert "λ/(λ − t) for t < λ" in page(law.mean("exp(t*x)"))


def test_a_lecture_has_no_engine_talk_and_states_a_convention_once():
    text = page(predictive(POISSON, posterior(POISSON.iid("n"), "Gamma(shape=a, rate=b)")))
    assert not re.search("cross-check|master|belief", text)
    assert text.count("Gamma(shape, rate)") == 1


def test_a_parameter_with_a_few_values_gets_a_table():
    test = Model("y ~ Bernoulli(0.95 d + 0.02 (1 - d))", params="d in {0, 1}")
    chance = 0.003 * 0.95 / (0.003 * 0.95 + 0.997 * 0.02)
    assert f"1 0.003 0.95 0.00285 {chance:.4f}" in page(posterior(test, "Bernoulli(0.003)", [1]))


def test_logarithms_of_data_have_a_name_and_stay_exact():
    data = [1.3, 2.7, 1.9, 5.2]
    after = posterior(Model("y ~ Pareto(shape=a, scale=1)", params="a"), "Gamma(shape=2, rate=1)", data)
    assert f"Gamma(6, {1 + sum(map(math.log, data)):.3f})" in page(after)
    assert sp.simplify(sp.exp(after.family.args["rate"] - 1)) == sp.Rational(13 * 27 * 19 * 52, 10**4)


def test_a_constant_is_left_unworked_or_dropped():
    assert "(1500²/Γ(2))" in page(Density("Gamma(shape=2, rate=1500)", over="x"))
    assert "C(50, 7)" in page(evidence(Model("y ~ Binomial(50, p)", params="p"), "Beta(10, 40)", [7]))
    joint = posterior(Model("y ~ N(mu, sigma^2)", params="mu, sigma^2").iid("n"), "1/sigma^2")
    assert "∝ ((n − 1) s² + n(μ − ȳ)²)^(−n/2)" in page(joint.marginal("mu"))


def test_a_rounded_number_is_not_left_to_cancel():
    tramcar = posterior(Model("y ~ DiscreteUniform(1, N)", params="N in 1..oo"), "1/N", [100])
    assert f"1/N² ≈ {special.polygamma(1, 100):.5f} " in page(tramcar)


def test_a_value_has_as_many_places_as_were_typed():
    model, data = Model("y ~ N(g, 0.0002^2)", params="g"), [9.80612, 9.80655, 9.80631]
    assert f"N({sum(data) / 3:.5f}, " in page(posterior(model, "flat", data))


def test_a_posterior_keeps_its_priors_arguments_its_bounds_and_a_name_of_its_own():
    assert "Gamma(5, 4/5)" in page(posterior(POISSON, "Gamma(shape=2, scale=4)", [3]))
    assert "truncated to θ > 0" in page(posterior(Model("y ~ N(theta, 1)", params="theta > 0"), "flat", [1]))
    assert "π(p | data)" in page(posterior(Model("p^3 (1 - p)", params="0 < p < 1"), "flat"))
    assert "λ | y, y′ ~ Gamma(5, 3)" in page(posterior(POISSON, posterior(POISSON, "Exp(1)", [1]), [3]))


@pytest.mark.parametrize(
    "result",
    [
        lambda: Density("N(m, s^2)", over="x").probability("x > 5"),
        lambda: posterior(Model("y ~ Poisson(k)", params="k in {1, 3}"), Density("1", over="k in 1..3"), [2]),
        lambda: fisher_information(Model("x ~ Laplace(m, s)", params="m")),
        lambda: fisher_information(Model("x ~ InvGamma(a, b)", params="b")),
        lambda: conjugate_prior(Model("x ~ Logarithmic(p)", params="p")),
    ],
    ids=["far tail", "listed values", "tie", "endless tail", "negative factor"],
)
def test_a_right_result_is_not_refuted(result):
    assert result().derivation.verify().status == "proved"


def test_a_table_has_the_prior_of_the_values_that_the_data_rule_out():
    tanks = Model("y ~ Discrete uniform(1, N)", params="N in 1..5")
    text = page(posterior(tanks, "Discrete uniform(1, 5)", [3]))
    total = sp.Rational(1, 3) + sp.Rational(1, 4) + sp.Rational(1, 5)
    assert "2 1/5 0 0 0 3 1/5 1/3 1/15 " in text
    assert f"5 1/5 1/5 1/25 {sp.Rational(1, 5) / total} " in text


def test_the_evidence_of_a_second_batch_is_conditional_on_the_first():
    first = posterior(POISSON, "Gamma(2, 1)", [3])
    assert "m(y′ | y) =" in page(evidence(POISSON, first, [5]))


def test_the_sample_variance_leaves_a_parameter_its_letter():
    model = Model("y ~ N(m, s^2)", params="m, s > 0").iid("n")
    assert "d² = Σ" in page(posterior(model, "1/s"))


def test_a_sum_over_a_few_values_lists_them():
    after = posterior(Model("y ~ Poisson(mu)", params="mu in {1, 1.5, 2}"), "1", [2])
    assert "Σ[μ ∈ {1, 1.5, 2}]" in page(after.mean())


def test_a_known_variance_stays_in_sight_among_decimals():
    text = page(posterior(Model("x ~ N(mu, 8^2)", params="mu"), "N(370, 20^2)", [421]))
    assert "exp{−(μ − 421)²/(2 · 64)} × exp{−(μ − 370)²/(2 · 400)}" in text


def test_a_short_partition_function_is_written_out():
    text = maximum_entropy(over="k in 1..4", constraints="k = 3").derivation.text()
    assert "e^λ + e^(2λ) + e^(3λ) + e^(4λ)" in text
    assert "e^λ + 2 e^(2λ) + 3 e^(3λ) + 4 e^(4λ)" in text


def test_a_posterior_is_shown_in_its_priors_family_and_named_in_the_general_one():
    model = Model("y ~ N(0, variance=v)", params="v > 0")
    after = posterior(model, "Scaled inverse chi-squared(4, 2^2)", [1, 3])
    assert "Scaled inverse chi-squared(6, 13/3)" in page(after)  # (4·4 + 1 + 9)/6
    assert (after.family.name, *after.family.args.values()) == ("Inverse gamma", 3, 13)


def test_data_outside_their_range_are_refused():
    after = posterior(Model("y ~ Binomial(n, p)", params="p"), "Beta(1, 1)")
    with pytest.raises(InputError, match=r"y = 12.* is outside its range"):
        after.at({"n": 10, "y": 12, "p": 0.5})


def test_an_end_of_the_range_with_prior_mass_is_admitted_in_words_or_refused():
    coin = Model("y ~ Binomial(3, p)", params="p")
    assert "hold at p = 1 too" in page(posterior(coin, Density("1", over="p in {1/2, 1}"), [3]))
    assert "hold at" not in page(posterior(coin, Density("1", over="p in {1/2, 3/4}"), [3]))
    assert "hold at" not in page(posterior(coin, "Uniform(0, 1)", [3]))
    with pytest.raises(InputError, match="allows s = 0, where the model has no density"):
        posterior(Model("y ~ N(0, s^2)", params="s > 0"), Density("1", over="s in {0, 1}"), [1])


def test_rounding_inside_an_integrand_refutes_nothing():
    """At σ = 1e-6 and n = 1, doubles lose (μ - ȳ)² beside s²."""
    assert "Gaussian integral" in page(evidence(NORMAL.iid("n"), "N(mu0, tau0^2)"))


def test_a_second_update_starts_from_the_variance_that_the_first_ended_in():
    model = Model("x ~ N(mu, 8^2)", params="mu")
    second = posterior(model, posterior(model, "N(370, 20^2)", [421]), [409])
    assert f"1/{1 / (1 / 400 + 1 / 64):.3f} + 1/64" in page(second)
