"""Formulas and sets as people type them."""

import contextlib
import time

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from symprior import InputError, Model, Notation, fisher_information
from symprior.base.scope import Scope
from symprior.parsing.formulas import Vocabulary, parse_formula
from symprior.parsing.tables import parse_table
from symprior.rendering.printer import Printer

x, y, n, p, a, b, x1, theta = sp.symbols("x y n p a b x1 theta")
lam, beta, gamma, sigma, N, S, I, E = sp.symbols("lambda beta gamma sigma N S I E")  # noqa: E741


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("x^2 + x**3", x**2 + x**3),
        ("2x + p(1-p)", 2 * x + p * (1 - p)),
        ("p^y(1-p)^(n-y)", p**y * (1 - p) ** (n - y)),
        ("e^x + ln(x) + |x| + x!", sp.exp(x) + sp.log(x) + sp.Abs(x) + sp.factorial(x)),
        ("2|x - |y||", 2 * sp.Abs(x - sp.Abs(y))),
        ("choose(n, y) logit(p)", sp.binomial(n, y) * sp.log(p / (1 - p))),
        ("λe^(−λx)/√(2πσ²)", lam * sp.exp(-lam * x) / sp.sqrt(2 * sp.pi * sigma**2)),
        ("lambda + beta*gamma + N*S + I + E + x1", lam + beta * gamma + N * S + I + E + x1),
        ("Gamma(a)/B(a, b)", sp.gamma(a) / sp.beta(a, b)),
        ("y log p + ½", y * sp.log(p) + sp.S.Half),
        ("0.1 + 1e-3", sp.Rational(101, 1000)),
        ("-x^2", -(x**2)),
        ("a 2^a", a * 2**a),
        ("a/(a + b) x (1 - x)", a * x * (1 - x) / (a + b)),
        ("1/sqrt(2 pi) e^(-x^2/2)", sp.exp(-(x**2) / 2) / sp.sqrt(2 * sp.pi)),
        ("2^-x^2", 2 ** (-(x**2))),
        ("exp{-[x - a]^2}", sp.exp(-((x - a) ** 2))),
        ("\ufeffx\u00a0× y", x * y),
    ],
)
def test_formulas(text, wanted):
    assert parse_formula(text) == wanted


def test_a_declared_name_is_not_a_function_or_a_constant():
    assert parse_formula("beta(1 - pi)", Vocabulary(frozenset({"beta", "pi"}))) == beta * (
        1 - sp.Symbol("pi")
    )


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("0 < p ≤ 1", {p: sp.Interval.Lopen(0, 1)}),
        ("a real, 0 < b, y in 0..n", {a: sp.Reals, b: sp.Interval.open(0, sp.oo), y: sp.Range(n + 1)}),
        ("−∞ < x < θ", {x: sp.Interval.open(-sp.oo, theta)}),
        ("x in {0, 1}; y ∈ [0, 1)", {x: sp.FiniteSet(0, 1), y: sp.Interval.Ropen(0, 1)}),
        ("x = 0, 1, 2, ..., n; |y| < 1", {x: sp.Range(n + 1), y: sp.Interval.open(-1, 1)}),
        ("x > 0 and x < 2", {x: sp.Interval.open(0, 2)}),
    ],
)
def test_tables(text, wanted):
    assert parse_table(text).sets == wanted


def test_bounds_that_may_be_shared_are_refused():
    with pytest.raises(InputError, match="ambiguous"):
        parse_table("0<x,z<1")


def test_a_squared_parameter():
    result = fisher_information(
        Model("exp(-x^2/(2 sigma^2))/(sigma sqrt(2 pi))", data="x real", params="σ² > 0")
    )
    assert result.expr == 1 / (2 * sp.Symbol("sigma2") ** 2)
    assert "1/(2σ⁴)" in repr(result)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1/2x", r"\(1/2\)\*x or 1/\(2\*x\)"),
        ("e^-2x", "ambiguous"),
        ("1/(1 + x) (1 - x)", "ambiguous"),
        ("1/sqrt(2 pi) x", "ambiguous"),
        ("sqr(x)", "Did you mean sqrt"),
        ("thta*x", "Did you mean theta"),
        ("thetax", r"theta\*x"),
        ("log x^2", "brackets"),
        ("x^1/2", "ambiguous"),
        ("e^-theta x", "ambiguous"),
        ("√2πx", "ambiguous"),
        ("(x + 1", "never closed"),
        ("0,5 x", "decimal"),
        ("x/0", "no real value"),
        ('__import__("os")', "Syntax error"),
    ],
)
def test_a_fault_is_pointed_at(text, message):
    with pytest.raises(InputError, match=message) as caught:
        Model(text, data="0 < x < 1", params="theta > 0")
    assert str(caught.value).endswith("^")


@pytest.mark.parametrize(
    "text",
    [
        "9^9^9^9",
        "(" * 10_000,
        "(" * 4000 + "x" + ")" * 4000,
        "-" * 5000 + "x",
        "x^" * 3000 + "x",
        "1e999999",
        "99999999!",
        "(9999!)!",
        "2^(9^9999)",
        "(2x)^9999999",
        "exp(9999999 log(3))",
        "(x^9999)^9999",
        "9^4000*" * 1000 + "1",
    ],
    ids=lambda text: text[:12],
)
def test_input_past_a_limit_is_refused_at_once(text):
    parse_formula("x")
    start = time.process_time()
    with pytest.raises(InputError):
        parse_formula(text)
    assert time.process_time() - start < 1


def grown(parts):
    pairs = st.tuples(parts, parts)
    return st.one_of(
        pairs.map(lambda t: t[0] + t[1]),
        pairs.map(lambda t: t[0] * t[1]),
        pairs.map(lambda t: t[0] / (1 + t[1])),
        pairs.map(lambda t: sp.Abs(t[0] - t[1])),
        pairs.map(lambda t: t[0] ** (p - t[1] / (1 + t[1]))),
        parts.map(lambda e: sp.exp(-e / (1 + e))),
        parts.map(lambda e: sp.log(1 + e)),
        parts.map(lambda e: sp.gamma(1 + e)),
        parts.map(sp.sqrt),
    )


@settings(max_examples=200)
@given(
    st.recursive(
        st.sampled_from([x, y, p, theta, x1, sp.pi, sp.S(2), sp.Rational(3, 7)]), grown, max_leaves=6
    ),
    st.booleans(),
)
def test_printing_and_parsing_round_trip(expr, as_kernel):
    printed = Printer(Scope(), Notation(), [x] * as_kernel)(expr).text
    point = {x: 0.7, y: 1.9, p: 1.3, theta: 2.2, x1: 0.4}
    assert complex(parse_formula(printed).subs(point)) == pytest.approx(complex(expr.subs(point))), printed


PIECES = [
    "x",
    "y",
    "1",
    "0",
    "2.5",
    "+",
    "-",
    "*",
    "/",
    "^",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "|",
    "!",
    ",",
    ";",
    "=",
    "<",
    "≤",
    "~",
    "..",
    "in",
    "oo",
    "e",
    "log",
    "sqrt",
    "Gamma",
    "choose",
    "max",
    "piecewise",
    "diff",
    "sum",
    "Beta",
    "N",
    "σ",
    "²",
    "√",
    "_",
    "'",
    "\\",
]


@settings(max_examples=500)
@given(st.one_of(st.text(max_size=20), st.lists(st.sampled_from(PIECES), max_size=9).map("".join)))
def test_random_text_raises_nothing_but_input_errors(text):
    for role in ("density", "data", "params"):
        with contextlib.suppress(InputError):
            given_ = {"density": "x*y", "data": "0 < x < 1", "params": "y > 0", role: text}
            assert Model(given_.pop("density"), **given_).params


def test_variables_in_a_row():
    assert parse_table("0 <= x < y <= 1").sets == {x: sp.Interval.Ropen(0, 1), y: sp.Interval.Lopen(x, 1)}
    assert Model("1/t", data="0 < x < t < oo", params="t > 0").data == {
        x: sp.Interval.open(0, sp.Symbol("t"))
    }


@pytest.mark.parametrize(
    ("variance", "wanted"), [("sigma^2", sigma**2), ("10^2", 100), ("σ²/4", sigma**2 / 4)]
)
def test_a_square_is_a_variance(variance, wanted):
    assert Model(f"x ~ N(mu, {variance})", params="mu", known="sigma > 0").family.args["variance"] == wanted


@pytest.mark.parametrize("second", ["4", "sigma", "1/sigma^2"])
def test_anything_else_needs_its_name(second):
    with pytest.raises(InputError, match="Books differ"):
        Model(f"x ~ N(mu, {second})", params="mu", known="sigma > 0")


def test_a_function_is_not_taken_for_the_family_of_its_name():
    assert Model("exp(-100 theta)", params="theta > 0").expr == sp.exp(-100 * theta)
    assert Model("Gamma(theta)", params="theta > 0").expr == sp.gamma(theta)
