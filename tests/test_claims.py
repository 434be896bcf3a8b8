"""What marking accepts and rejects at ends, holes, indices, large numbers and decimals."""

import pytest
import sympy as sp

from symprior import (
    Density,
    InputError,
    Model,
    change_variables,
    check_answer,
    check_steps,
    evidence,
    fisher_information,
    posterior,
)


@pytest.mark.parametrize(
    ("first", "second", "inside", "with_point", "point"),
    [
        ("piecewise(1, a > 0, 0)", "1", "a > 0", "a >= 0", 0),
        ("sign(a)^2", "1", "a > 0", "a real", 0),
        ("integral(a exp(-a x), x, 0, oo)", "1", "a > 0", "a >= 0", 0),
        ("sum(a (1 - a)^k, k, 0, oo)", "1", "0 < a < 1", "0 <= a < 1", 0),
    ],
)
def test_one_point_refutes_a_line(first, second, inside, with_point, point):
    assert check_steps([first, f"= {second}"], over=inside).status == "proved"
    for role in ("over", "known"):
        assert check_steps([first, f"= {second}"], **{role: with_point}).witness.points == (
            {sp.Symbol("a"): point},
        )


def test_a_zero_slope_proves_a_constant_only_without_a_jump():
    lines = ["5 + atan(x) + atan(1/x)", "∝ 1"]
    assert [check_steps(lines, over=over).status for over in ("x > 0", "-1 < x < 2")] == ["proved", "refuted"]


@pytest.mark.parametrize(
    ("known", "status"),
    [("q > 0", "proved"), ("q >= 0", "conditional"), ("q real", "conditional"), ("q < 0", "refuted")],
)
def test_a_dropped_factor_is_positive(known, status):
    for lines in (["q p", "∝ p"], ["p", "∝ q p"]):
        assert check_steps(lines, over="0 < p < 1", known=known).status == status


def test_a_hole_in_a_support():
    doubled = change_variables(Density("1/3", over="x in 0..2"), "y = 2x")
    assert check_answer(doubled, "Discrete uniform(0, 4)").witness.points[0][sp.Symbol("y")] in (1, 3)
    assert check_answer(Density("1", over="x in {0, 1, 2}"), "Discrete uniform(0, 2)").status == "proved"


@pytest.mark.parametrize(
    ("over", "right"),
    [
        ("0 < p1 < 1 - p2, 0 < p2 < 1", (2, 4, 7)),
        ("0 < p1 < 1, 0 < p2 < 1 - p1", (2, 4, 7)),
        ("0 < p2 < 1 - p1, 0 < p1 < 1", (4, 2, 7)),
    ],
)
def test_a_dirichlet_follows_the_order_of_its_variables(over, right):
    density = Density("p1 p2^3 (1 - p1 - p2)^6", over=over).normalized()
    assert tuple(density.family.args.values()) == right
    assert check_answer(density, "p1, p2 ~ Dirichlet(2, 4, 7)").status == "proved"
    assert check_answer(density, "p1, p2 ~ Dirichlet(4, 2, 7)").status == "refuted"


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        ("sum(y[i], i, 1, n)", "y n (n + 1)/2", "refuted"),
        ("sum(y_i, i, 1, n)", "n y[1]", "refuted"),
        ("y[1] + y[2]", "3y", "refuted"),
        ("sum((y[i] - m)^2, i, 1, n)", "sum(y[j]^2, j, 1, n) - 2m sum(y[j], j, 1, n) + m^2", "refuted"),
        ("sum((y[i] - m)^2, i, 1, n)", "sum(y[j]^2, j, 1, n) - 2m sum(y[j], j, 1, n) + n m^2", "proved"),
        ("sum(y[i] - sum(y[j], j, 1, n)/n, i, 1, n)", "0", "proved"),
        ("diff(sum(y[i] log(m) - m, i, 1, n), m)", "sum(y[i], i, 1, n)/m - n", "proved"),
        ("n[1 - m]", "n - n m", "proved"),
    ],
)
def test_an_index_is_no_factor(first, second, status):
    assert check_steps([first, f"= {second}"], over="m > 0", known="n in 1..oo, y > 0").status == status


@pytest.mark.parametrize(
    ("size", "claim", "status"),
    [
        ("n", "Gamma(shape=a + sum(y[i], i, 1, n), rate=b + n)", "proved"),
        ("n", "t^(a - 1 + sum(y_j, j, 1, n)) exp(-(b + n) t)", "proved"),
        ("n", "Gamma(shape=a + sum(y[i]^2, i, 1, n), rate=b + n)", "refuted"),
        (2, "Gamma(shape=a + y[1] + y[2], rate=b + 2)", "proved"),
    ],
)
def test_a_claim_may_spell_out_a_statistic(size, claim, status):
    belief = posterior(Model("y ~ Poisson(t)", params="t").iid(size), "Gamma(shape=a, rate=b)")
    assert check_answer(belief, claim).status == status


@pytest.mark.parametrize("rate", ["x_i t", "x[i] t"])
def test_a_covariate_is_not_one_constant(rate):
    with pytest.raises(InputError, match=r"x\[i\]"):
        Model(f"y_i ~ Poisson({rate})", params="t > 0", known="x_i > 0, x > 0").iid("n")


def test_large_numbers_are_compared_by_value():
    model = Model("y ~ Binomial(5000, p)", params="p")
    belief, other = (posterior(model, "Beta(2, 3)", count) for count in (2100, 2101))
    claims = ["Beta(2102, 2903)", "p^2101 (1 - p)^2902", belief, "Beta(2102, 2904)", other]
    assert [check_answer(belief, claim).status for claim in claims] == ["proved"] * 3 + ["refuted"] * 2
    assert check_answer(evidence(model, "Beta(2, 3)", 2100), "choose(5000, 2100) B(2102, 2903)/B(2, 3)")
    assert check_steps(["2000000!/1999999!", "= 2000000"])


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        *((claim, "proved") for claim in ("0.656", 0.66, "0.6562", "0.6563", "6.6e-1", "6.56*10^-1")),
        *((claim, "refuted") for claim in ("0.657", "0.65", "0.6560", "0.66 + 0.01", "1", "-0.656")),
    ],
)
def test_a_decimal_is_right_to_its_digits(claim, status):
    verdict = check_answer(Density("Beta(4, 3)", over="p").probability("p > 0.5"), claim)  # 21/32
    assert (verdict.status, "rounded" in verdict.derivation.text()) == (status, status == "proved")


def test_decimals_in_a_family_and_in_a_matrix():
    belief = posterior(Model("x ~ N(m, 2^2)", params="m"), "N(0, 3^2)", [1.1, 2.3])  # N(153/110, 18/11)
    assert check_answer(belief, "Normal(mean=1.39, sd=1.28)")
    assert not check_answer(belief, "Normal(mean=1.39, sd=1.27)")
    information = fisher_information(Model("x ~ Logistic(m, s)", params="m, s"))  # 1/3 and (3 + π²)/9
    assert check_answer(information, "[[0.333/s^2, 0], [0, 1.43/s^2]]")


@pytest.mark.parametrize(
    ("lines", "status"),
    [
        (["exp(-sum((y[i] - m)^2, i, 1, n))", "∝ exp(2m sum(y[i], i, 1, n) - n m^2)"], "proved"),
        (["exp(-sum(|y[i] - m|, i, 1, n))", "∝ 1"], "refuted"),
        (["sum(sign(y[i] - m)^2, i, 1, n)", "= n"], "undecided"),
        (["sum(sign(k - m)^2, k, 0, 3)", "= 4"], "undecided"),
        (["diff(piecewise(1, m > 0, 0), m)", "= 0"], "undecided"),
        (["diff(piecewise(m^2, m > 0, 0), m)", "= 2 max(m, 0)"], "proved"),
    ],
)
def test_sums_and_derivatives_hide_no_variable_and_no_jump(lines, status):
    assert check_steps(lines, over="m real", known="n in 1..oo, y[i] real").status == status


def test_only_the_number_typed_as_a_decimal_is_rounded():
    assert not check_answer(Density("Beta(0.54, 0.5)", over="p"), "Beta(1/2, 0.5)")
    assert not check_answer(Density("Beta(0.46, 0.54)", over="p").mean(), "0.25^0.5")


def test_an_answer_inherits_what_the_result_assumed():
    density = Density("(1 + a cos(x) + a sin(x))/(2 pi)", over="0 < x < 2 pi", known="0 < a < 0.7072")
    assert check_answer(density.mean(), "pi - a").status == "conditional"  # it is negative for a > 1/√2


@pytest.mark.parametrize(
    ("first", "second", "over"),
    [
        ("integral(1/(1 + t^2), t, 0, x)", "atan(x)", "x real"),
        ("integral(1/(t (1 - t)), t, 1/2, p)", "logit(p)", "0 < p < 1"),
        ("integral(t, t, x + 1, x)", "-x - 1/2", "x real"),
    ],
)
def test_an_integral_may_run_backwards(first, second, over):
    assert check_steps([first, f"= {second}"], over=over).status == "proved"


def test_but_not_through_a_pole():
    assert check_steps(["integral(1/t, t, 1, x)", "= log(|x|)"], over="x real").status != "proved"


def test_a_wave_may_have_frequency_zero():
    lines = ["integral(cos(k x)^2, x, 0, 2 pi)", "= pi"]
    assert check_steps(lines, known="k in 1..oo").status == "proved"
    assert check_steps(lines, known="k in 0..oo").status != "proved"
    assert Density("Uniform(0, 2 pi)", over="x", known="k integer").mean("cos(k x)").at({"k": 0}) == 1


def test_a_claim_that_is_not_real_is_refused():
    with pytest.raises(InputError, match="not a real number"):
        check_steps(["sqrt(x)", "∝ sqrt(-x)"], over="x > 0")


def test_a_claim_may_spell_out_a_product_over_data():
    found = posterior(Model("x ~ Cauchy(m, 1)", params="m"), "1", observed=[1, 2, 4, 7, 9])
    claims = [" ".join(f"(1 + (m - {x})^2)^(-1)" for x in (1, 2, 4, 7, last)) for last in (9, 8)]
    assert [check_answer(found, claim).status for claim in claims] == ["proved", "refuted"]


def test_a_multinomial_claim_when_the_ranges_are_nested_backwards():
    density = Density(
        "(1/2)^a (1/3)^b (1/6)^(6 - a - b)/(a! b! (6 - a - b)!)", over="a in 0..(6 - b), b in 0..6"
    )
    claims = [f"a, b ~ Multinomial(6, {shares})" for shares in ("1/2, 1/3", "1/3, 1/2")]
    assert [check_answer(density, claim).status for claim in claims] == ["proved", "refuted"]


def test_a_root_that_cancels_still_limits_where_a_line_is_judged():
    assert check_steps(["sqrt(x)^2", "= |x|"], over="x real").status != "refuted"
    (point,) = check_steps(["sqrt(x)^2", "= 2x"], over="x real").witness.points
    assert point[sp.Symbol("x")] > 0
    with pytest.raises(InputError, match="not a real number"):
        check_steps(["exp(log(-x))", "= -x"], over="x > 0")
    assert check_steps(["integral(sqrt(x), x, 0, 1)", "= 2/3"], over="x < 0").status == "proved"
