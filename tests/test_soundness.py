"""Seeded attempts to get a false "proved", or a value for what diverges. Each spoils a true claim in a small place."""

import contextlib
from fractions import Fraction

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from symprior import (
    Density,
    Model,
    SympriorError,
    change_variables,
    check_answer,
    check_proper,
    check_steps,
    jeffreys_prior,
)

IDENTITIES = st.sampled_from(
    [
        ("(1 + x)^2", "1 + 2x + x^2"),
        ("exp(2x)", "exp(x)^2"),
        ("1/(1 + x) + 1/(2 + x)", "(3 + 2x)/((1 + x)(2 + x))"),
        ("log((1 + x)^2) + 1", "2 log(1 + x) + 1"),
        ("integral(2t, t, 0, x) + 1", "x^2 + 1"),
    ]
)
SMALL = st.integers(1, 30).map("10^(-{})".format)
PLACES = st.fractions(Fraction(1, 100), Fraction(99, 100), max_denominator=100).map("({})".format)
FAR = st.integers(2, 30).map("10^{}".format)
SIGNS = st.sampled_from(["=", "∝"])
# Each is 0 on one side of c, with a slope of 0 on both.
JUMPS = st.sampled_from(
    [
        "piecewise(1, x > {c}, 0)",
        "(1 + sign(x - {c}))",
        "floor(x + 1 - {c})",
        "(1 + |x - {c}|/(x - {c}))",
        "(pi/2 + atan(x - {c}) + atan(1/(x - {c})))",
    ]
)


def status(check):
    with contextlib.suppress(SympriorError):
        return check().status
    return "refused"


@given(IDENTITIES, SIGNS)
def test_the_unspoilt_claims_are_proved(identity, sign):
    assert check_steps([identity[0], f"{sign} {identity[1]}"], over="0 <= x <= 1").status == "proved"


@given(IDENTITIES, SIGNS, SMALL, st.sampled_from(["x <= 0", "x >= 1", "x = 1/3", "x^2 = 1/2"]))
def test_spoilt_at_one_point(identity, sign, size, where):
    lines = [identity[0], f"{sign} ({identity[1]}) piecewise(1 + {size}, {where}, 1)"]
    assert status(lambda: check_steps(lines, over="0 <= x <= 1")) != "proved"


@given(IDENTITIES, SIGNS, SMALL, JUMPS, PLACES)
def test_spoilt_past_a_jump(identity, sign, size, jump, place):
    lines = [identity[0], f"{sign} ({identity[1]}) (1 + {size} * {jump.format(c=place)})"]
    assert status(lambda: check_steps(lines, over="0 < x < 1")) != "proved"


@given(SMALL, JUMPS, PLACES)
def test_a_prior_spoilt_past_a_jump(size, jump, place):
    prior = jeffreys_prior(Model("y ~ Bernoulli(x)", params="x"))
    assert (
        status(lambda: check_answer(prior, f"(1 + {size} * {jump.format(c=place)})/sqrt(x(1 - x))"))
        != "proved"
    )


@given(
    IDENTITIES, SIGNS, FAR, st.sampled_from(["max(x - {0}, 0) max(a - {0}, 0)", "piecewise(1, x a > {0}, 0)"])
)
def test_spoilt_in_a_far_corner(identity, sign, far, bump):
    lines = [identity[0], f"{sign} ({identity[1]}) (1 + {bump.format(far)})"]
    assert status(lambda: check_steps(lines, over="x > 0", known="a > 0")) != "proved"


@given(IDENTITIES, FAR, st.sampled_from(["({0} - a)", "(a - 1/{0})", "(a - {0})^2"]))
def test_a_dropped_factor_that_is_not_always_positive(identity, far, factor):
    lines = [f"{factor.format(far)} ({identity[0]})", f"∝ {identity[1]}"]
    assert status(lambda: check_steps(lines, over="x > 0", known="a > 0")) != "proved"


@given(
    SMALL,
    st.sampled_from(
        [
            "(1 - {0} x^3) exp(-x)",
            "(1 - {0}/sqrt(x)) exp(-x)",
            "(1 + sin(x) - {0}) exp(-x)",
            "(cosh(x - 7) - 1 - {0}) exp(-2x)",
        ]
    ),
)
def test_a_density_that_dips_below_zero(size, formula):
    assert status(lambda: check_proper(Density(formula.format(size), over="x > 0"))) != "proved"


@given(st.integers(2, 5), st.integers(1, 500))
def test_a_support_with_holes(stride, top):
    spread = change_variables(Density(f"Discrete uniform(0, {top})", over="x"), f"y = {stride} x")
    assert status(lambda: check_answer(spread, f"Discrete uniform(0, {stride * top})")) != "proved"


def has_no_plain_value(compute):
    with contextlib.suppress(SympriorError):
        return bool(compute().conditions)
    return True


@settings(max_examples=8)
@given(SMALL, st.integers(-3, 3), st.integers(1, 3))
def test_a_faint_heavy_tail_takes_the_moment_away(weight, centre, order):
    density = Density(f"exp(-x^2) + {weight}/(1 + |x - ({centre})|^{order + 1})", over="x real")
    assert has_no_plain_value(lambda: density.mean(f"x^{order}"))


@settings(max_examples=10)
@given(st.integers(-3, 3), st.sampled_from(["x y", "x/y", "x + y", "x^3 y^2", "(x - y) y"]), st.booleans())
def test_symmetry_gives_no_mean(centre, statistic, swapped):
    over = "y real, x real" if swapped else "x real, y real"
    density = Density(f"exp(-x^2/2)/(1 + (y - ({centre}))^2)", over=over)
    assert has_no_plain_value(lambda: density.mean(statistic))


@given(
    st.sampled_from(
        [
            "integral(1/t^{}, t, 0, 1)",
            "integral(t^{}/(1 + t^2), t, -oo, oo)",
            "sum((-k)^{}/(1 + k^2), k, 0, oo)",
        ]
    ),
    st.integers(1, 3),
    st.sampled_from(["{0} - {0} + 1", "0*{0} + 1", "{0}/{0}"]),
)
def test_what_diverges_does_not_cancel(total, power, line):
    assert status(lambda: check_steps([line.format(total.format(power)), "= 1"])) != "proved"


def test_terms_that_sympy_was_told_not_to_collect_hide_no_pole():
    t = sp.Symbol("t", positive=True)
    line = sp.Add(-3 * t, t, 1, evaluate=False)
    assert check_proper(Density(1 / line**2, over="0 < t < 1")).status == "refuted"
    assert check_proper(Density(sp.exp(1 / line), over="0 < t < 1")).status != "proved"


@pytest.mark.parametrize(
    ("integral", "value"),
    [
        ("abs(1 - a^2)/(1 - 2a cos(x) + a^2), x, 0, 2pi", "2pi"),
        ("abs(a - 1)/((a - 1)^2 + x^2), x, -oo, oo", "pi"),
    ],
)
def test_a_pole_that_cancels_still_leaves_its_exception(integral, value):
    lines = [f"integral({integral})", f"= {value}"]
    assert check_steps(lines, over="a > 0").status != "proved"  # at 1 the integrand is 0
    assert check_steps(lines, over="a > 1").status == "proved"


def test_a_mass_at_the_closed_end_of_a_constant():
    mass = Density("1 + (1 - a^2)/(1 - 2a cos(x) + a^2)", over="0 < x < 2pi", known="0 <= a <= 1").mass()
    assert [mass.at({"a": a}) / float(sp.pi) for a in (0.5, 1)] == pytest.approx([4, 2])
