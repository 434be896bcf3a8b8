"""LaTeX wherever a formula is."""

import random
import tomllib
from pathlib import Path

import pytest
import sympy as sp

from symprior import (
    Density,
    InputError,
    Model,
    change_variables,
    check_answer,
    check_steps,
    fisher_information,
    posterior,
)
from symprior.parsing.formulas import Vocabulary, parse_formula

CASES = tomllib.loads((Path(__file__).parent / "cases/latex_formulas.toml").read_text("utf-8"))["formula"]


def read(latex, *names):
    return parse_formula(f"${latex.strip('$')}$", Vocabulary(frozenset(names), has_entries=True))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["latex"])
def test_a_lone_formula_is_read_or_refused(case):
    if case["meaning"] == "ambiguous":
        with pytest.raises(InputError, match="ambiguous"):
            read(case["latex"])
    else:
        found, meant = read(case["latex"]), sp.sympify(case["meaning"])
        assert found == meant or sp.simplify(found - meant) == 0


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"\frac{a(b)}{c(d)}", "a*b/(c*d)"),
        (r"\beta(1 - x)", "beta*(1 - x)"),
        (r"x^\frac12", "sqrt(x)"),
        (r"\psi(1 - \psi) + \phi(1 - p)", "psi*(1 - psi) + phi*(1 - p)"),
        (r"1{,}000 x", "1000*x"),
        (r"\operatorname { e x p } ( - 1 . 5 x )", "exp(-1.5*x)"),
        (r"\sin^{-1} x", "arcsin(x)"),
        (r"\left. \frac{x^3}{3} \right|_0^a", "a^3/3"),
        (
            r"\left\{ \begin{array}{ll} x & x > 0 \\ 0 & \mbox{otherwise} \end{array} \right.",
            "piecewise(x, x > 0, 0)",
        ),
        (r"5\% x", "x/20"),
        (r"\theta^{2}(1-\theta)", "theta^2*(1 - theta)"),
        (r"\frac{1}{p^{-1}(1-p)}", "p/(1 - p)"),
        (r"e^{-x}\left(1-x\right)", "exp(-x)*(1 - x)"),
        (r"\frac{x}{2} \qquad (3)", "x/2"),
        (r"\Phi^{-1}(p) + \lceil x \rceil + I_0(k)", "probit(p) - floor(-x) + besseli(0, k)"),
        (r"\frac{x1}{mu}", "x1/mu"),
        (
            r"\begin{cases} x & \text{for}\: x < 1 \\ 0 & \text{otherwise} \end{cases}",
            "piecewise(x, x < 1, 0)",
        ),
    ],
)
def test_forms(latex, text):
    assert read(latex) == parse_formula(text)


@pytest.mark.parametrize(
    ("latex", "complaint"),
    [
        (r"\foo x", r"\\foo is not a command"),
        (r"\frac{1}", "lacks an argument"),
        (r"(x + 1", "never closed"),
        (r"\int_0^1 x", "no differential"),
        (r"\Gamma^{-1}(a + b) x", "may be a function"),
        (r"\Gamma'(a) x", "may be a function"),
        (r"2\psi_1(a + b)", "may be a function"),
        (r"2\phi(x)\Phi(ax)", "may be a function"),
        (r"n!!", "double factorial"),
        (r"{a + b} c", "ambiguous"),
        (r"x^{(k)}", "ambiguous"),
        (r"\sum_{i=1}^n a_i + b_i", "ambiguous"),
        (r"\lim_{n \to \infty} x", "cannot be read"),
        (r"1e-3 x", "power of ten"),
        (r"\tau^-1", "only the minus sign"),
        (r"\log{\left(x \right)}^{2}", "ambiguous"),
        (r"\phi - \varphi", "beside"),
        (r"x \quad y", "not expected"),
        (r"U\{1, 6\}", "a set"),
        ("\frac{1}{x}", "backslash"),
        (r"50% x", "per cent"),
        ("{" * 100 + "x" + "}" * 100, "nested too deeply"),
        (r"10^{10^{10}}", "too large"),
    ],
)
def test_what_cannot_be_read_is_named(latex, complaint):
    with pytest.raises(InputError, match=complaint):
        read(latex)


def test_declared_names_settle_spellings():
    assert read(r"\mu_0 rate", "mu_0", "rate") == sp.Symbol("mu_0") * sp.Symbol("rate")
    assert read(r"\mu_0") == sp.Symbol("mu0")


def test_braces_in_the_text_syntax_mean_what_they_did():
    assert (
        Density("x^{shape - 1} * e^{-rate*x}", over="x > 0", known="shape > 0, rate > 0").family.name
        == "Gamma"
    )
    a, b, x = sp.symbols("a b x")
    assert parse_formula("e^{-abx}", Vocabulary(frozenset("abx"))) == sp.exp(-a * b * x)


def test_models_tables_maps_and_laws():
    theta, n, phi = sp.symbols("theta n phi")
    model = Model(r"y \mid \theta \sim \mathrm{Bin}(n, \theta)", params=r"0 < \theta < 1")
    assert sp.simplify(fisher_information(model).expr - n / (theta * (1 - theta))) == 0
    counts = Model(r"\frac{\lambda^y e^{-\lambda}}{y!}", data=r"y \in \{0, 1, \dots\}", params=r"\lambda > 0")
    belief = posterior(counts, r"\text{Gamma}(\text{shape} = 2, \text{rate} = 1)", observed=[3, 4])
    assert dict(belief.family.args) == {"shape": 9, "rate": 3}
    assert float(belief.probability(r"\lambda \ge 0")) == 1
    odds = change_variables(Density("1", over=r"\theta \in (0, 1)"), r"\phi = \log\frac{\theta}{1-\theta}")
    assert sp.simplify(odds.expr - sp.exp(phi) / (1 + sp.exp(phi)) ** 2) == 0


def test_a_model_with_an_index():
    model = Model(
        r"y_i \sim \text{Poisson}(\lambda t_i), \quad i = 1, \dots, n",
        params=r"\lambda > 0",
        known="t_i > 0",
    )
    assert fisher_information(model).at({"lambda": 2, "t": [1, 3]}) == pytest.approx(2)


@pytest.mark.parametrize(
    ("density", "over", "mean"),
    [
        (r"x \sim \mathrm{Gamma}(shape=2, rate=4)", None, 0.5),
        (r"x \sim \chi^2_3", None, 3),
        (r"x \sim U[0, 1]", None, 0.5),
        (r"f(x) = 2e^{-2x}\,", r"x \in \mathbb{R}^+", 0.5),
        (r"\pi(x \mid y) \propto 1 + x", r"|x| < 1 \,", 1 / 3),
        (r"\frac{1}{k!}", r"k \in \mathbb{N}_0", 1),
        (r"1", r"0 < rate \le 3", 1.5),
    ],
)
def test_densities_as_notes_write_them(density, over, mean):
    assert float(Density(density, over=over).mean()) == pytest.approx(mean)


def test_what_sympy_prints_is_read_back():
    a, x = sp.symbols("a x")
    pieces, draw = [x, a, 1 - x, a + 2, sp.exp(-x), sp.sqrt(a), sp.gamma(a), sp.S(3), x**a], random.Random(1)
    for _ in range(150):
        parts = [draw.choice(pieces) ** draw.choice([1, 1, 2, -1, a - 1]) for _ in range(4)]
        formula, point = sp.Mul(*parts[:3]) + parts[3], {a: 1.7, x: 0.3}
        try:
            found = read(sp.latex(formula))
        except InputError as error:
            assert "ambiguous" in str(error)
        else:
            assert float(found.subs(point)) == pytest.approx(float(formula.subs(point)))


def test_answers_and_chains():
    information = fisher_information(Model("y ~ Binomial(n, p)", params="p"))
    assert check_answer(information, r"I(p) = \frac{n}{p(1-p)}").status == "proved"
    assert (
        check_steps([r"(a+b)^2 &= (a+b)(a+b) \\", r"&= a^2+2ab+b^2"], known="a real, b real").status
        == "proved"
    )
    assert check_answer(information, r"\frac{n}{p}").status == "refuted"
    lines = [r"\frac{n}{p} + \frac{n}{1-p} \\", r"&= \frac{n}{p(1-p)} \\", r"&= \frac{n}{p^2}"]
    assert check_steps(lines, over="0 < p < 1", known="n > 0").witness.line == 3


PIECES = r"""
    x y 2 0.5 \theta \frac \sqrt { } { } ( ) ( ) [ ] | | ^ _ + - / = , ! ' \sum \int \prod dx \log \exp \left
    \right \text \mathbb \bar \over \choose \begin{cases} \end{cases} & \\ \{ \} \partial d e \cdot \dots \% $
    # ~ \ é
"""


def test_any_text_gives_a_formula_or_a_message():
    draw, formulas = random.Random(0), 0
    for _ in range(1500):
        try:
            formulas += isinstance(
                read(" ".join(draw.choices(PIECES.split(), k=draw.randint(1, 7)))), sp.Expr
            )
        except InputError as error:
            assert len(str(error)) > 10
    assert formulas > 20
