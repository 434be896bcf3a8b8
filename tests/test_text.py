"""Formulas and sets as people type them."""

import contextlib
import time

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from symprior import Density, InputError, Model, Notation, check_steps, fisher_information
from symprior.api.reading.inputs import Declarations
from symprior.api.reading.several_lines import read_lines
from symprior.core.context import Context
from symprior.parsing.formulas import Vocabulary, parse_formula
from symprior.parsing.lines import Name, links_of, parse_answer
from symprior.parsing.tables import parse_map, parse_table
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
        ("d/dbeta[beta^3] + d²/dx²(x^4)", sp.Derivative(beta**3, beta) + sp.Derivative(x**4, (x, 2))),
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
        ("x in {1, 2, ..., n - 1}", {x: sp.Range(1, n)}),
        ("x = 0, 1, ...; y", {x: sp.Range(sp.oo), y: None}),
        ("x = 0, 1, ..., |y| ≤ 2", {x: sp.Range(sp.oo), y: sp.Interval(-2, 2)}),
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
    printed = Printer(Context(), Notation(), [x] * as_kernel)(expr).text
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


@pytest.mark.parametrize(("text", "message"), [("x = 0, 2, ...", "steps of 1"), ("1 < |x| < 2", "A name")])
def test_a_set_is_not_guessed(text, message):
    with pytest.raises(InputError, match=message):
        parse_table(text)


def test_an_unspecified_map():
    assert parse_map("y = g(x)", Vocabulary())[0] == {y: sp.Function("g")(x)}
    assert parse_map("y = g(x) + 1", Vocabulary())[0] == {y: sp.Symbol("g") * x + 1}


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("x | y_{1:n} ~ Student's t(3)", "Student t"),
        ("x ∼ Lévy(1);", "Levy"),
        ("x ~ Beta-binomial(5, 1, 2)", "Beta-binomial"),
        ("(x, y) ~ Dirichlet(1, 2, 3)", "Dirichlet"),
        ("x in (0, 1) ~ N(0, 1)", "Normal"),
    ],
)
def test_laws(text, name):
    (law,) = (law.family for law in Density(text).joint.laws)
    assert law.name == name


@pytest.mark.parametrize("text", ["x ~ Beta", "x ~ 2*Beta(1, 2)", "x ~ Beta(1, 2), y ~ Beta(1, 2)"])
def test_a_malformed_law_is_pointed_at(text):
    with pytest.raises(InputError, match=r"(?s)y ~ Family.*\^$"):
        Density(text)


def test_the_lines_of_a_density_stay_apart():
    first, second = read_lines("x ~ Beta(2, 1); y | x ~ Exp(rate=x)", Declarations(), "data").factors
    assert (first.variables, first.family.name) == ((x,), "Beta")
    assert (second.variables, second.density) == ((y,), x * sp.exp(-x * y))


@pytest.mark.parametrize(
    "text",
    ["0.25*Beta(1, 2) + 0.75*Beta(2, 1)", "Beta(1, 2)/4 + 3 Beta(2, 1)/4", "¼Beta(1, 2) + 3/4 Beta(2, 1)"],
)
def test_mixtures(text):
    assert sp.expand_func(Density(text, over="x").expr).expand() == x + sp.S.Half


def test_a_line_is_split_at_its_own_signs():
    first, second = links_of(["π″(p | y, n) = piecewise(1, y = (1), 0) \\propto p"], Vocabulary())
    assert first.name == Name("pi", 2, ("p",), ("y", "n"))
    assert (second.sign, second.formula, second.name) == ("∝", " p", None)


def test_a_named_line_is_not_multiplied_by_its_argument():
    assert check_steps(["λ(p) = p^2", "m = 2λ(p) = 2p^2"], over="p > 0").status == "proved"


@pytest.mark.parametrize(
    ("text", "formula", "is_proportional"),
    [("I(p) = 1/p", "1/p", False), ("pi(p | y) ∝ p", "p", True), ("Exp(rate=1)", "Exp(rate=1)", False)],
)
def test_an_answer_loses_its_left_side(text, formula, is_proportional):
    assert parse_answer(text, may_be_proportional=True) == (formula.rjust(len(text)), is_proportional)


@pytest.mark.parametrize(
    ("text", "cause"), [("0 < a, b < ∞", "ambiguous"), ("k = 0, 1, 5, ...", "steps of 1")]
)
def test_a_table_that_could_be_misread_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_table(text)
