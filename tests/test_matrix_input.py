"""Columns and matrices as they are typed, given as numbers, and printed."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

from symprior import Density, InputError, Model, Notation, fisher_information, jeffreys_prior, posterior

TABLES = {"params": "beta in R^p, sigma > 0", "known": "X in R^(n,p)"}
LINEAR = Model("y ~ MVN(mean=X*beta, covariance=sigma^2*eye(n))", **TABLES)
DESIGN, Y = [[1, 0], [1, 1], [1, 2], [1, 4]], [1, 2, 2, 5]
POINT = {"X": DESIGN, "y": Y, "beta": [0.5, 1], "sigma": 2}
AT_THE_POINT = stats.norm(np.dot(DESIGN, [0.5, 1]), 2).pdf(Y).prod()


@pytest.mark.parametrize(
    "text",
    [
        "y ~ N(X beta, sigma^2 I_n)",
        "y ~ N_n(X*beta, sigma^2*I)",
        "y ~ MVN(mean=X*beta, precision=eye(n)/sigma^2)",
        r"\mathbf{y} \sim \mathcal{N}(\mathbf{X}\boldsymbol\beta, \sigma^2 \mathbf{I}_n)",
        "(2 pi sigma^2)^(-n/2) exp(-(y - X beta)^T (y - X beta)/(2 sigma^2))",
        r"(2\pi\sigma^2)^{-n/2} \exp\{-\frac{1}{2\sigma^2} (y - X\beta)^\top (y - X\beta)\}",
        r"(2\pi\sigma^2)^{-n/2} \exp\{-\frac{\|y - X\beta\|_2^2}{2\sigma^2}\}",
        r"(2\pi\sigma^2)^{-n/2} \exp\{-\frac{y'y - 2\beta'X'y + \beta'X'X\beta}{2\sigma^2}\}",
    ],
)
def test_spellings(text):
    assert Model(text, data="y in R^n", **TABLES).at(POINT) == pytest.approx(AT_THE_POINT)


@pytest.mark.parametrize("known", ["X in R^(n x p)", "X ∈ R^(n×p)", r"X \in \mathbb{R}^{n \times p}"])
def test_spellings_of_a_space(known):
    model = Model("y ~ N(X*beta, sigma^2*eye(n))", params=TABLES["params"], known=known)
    assert model.at(POINT) == pytest.approx(AT_THE_POINT)


def test_sympy_in_and_out():
    n, p = sp.symbols("n p", integer=True, positive=True)
    design, beta, y = sp.MatrixSymbol("X", n, p), sp.MatrixSymbol("beta", p, 1), sp.MatrixSymbol("y", n, 1)
    density = (2 * sp.pi) ** (-n / 2) * sp.exp(-sp.Trace((y - design * beta).T * (y - design * beta)) / 2)
    found = fisher_information(Model(density, data=[y], params=[beta], known=[design])).expr
    assert found.doit() == design.T * design


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y ~ N(beta*X, eye(n))", "p×1 cannot be multiplied by an? n×p"),
        ("y ~ N(X*beta + beta, eye(n))", "n×1 and a p×1 cannot be added"),
        ("y ~ N(X*beta, sigma*eye(p))", "must be n×n, and not p×p"),
        ("y ~ N(X*beta, sigma^2)", r"write sigma\*\*2\*eye\(n\)"),
        ("y ~ N(X*beta, X^-1)", "this is n×p"),
        ("y ~ Poisson(X*beta)", "law of a number"),
        ("y ~ N(exp(X*beta), eye(n))", "exp takes numbers"),
        ("y ~ N(beta[0], 1)", "count from 1"),
    ],
)
def test_shapes_that_do_not_fit(text, message):
    with pytest.raises(InputError, match=message):
        Model(text, **TABLES)


def test_a_covariance_must_be_symmetric():
    with pytest.raises(InputError, match="symmetric"):
        Model("y ~ N(mu, A)", params="mu in R^d", known="A in R^(d,d)")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [1, 2]}, "n is [24]"),
        ({"X": [[1, 0], [1]]}, "rows of one length"),
        ({"beta": [1, np.nan]}, "missing"),
    ],
)
def test_numbers_that_do_not_fit(change, message):
    with pytest.raises(InputError, match=message):
        LINEAR.at(POINT | change)


def test_a_point_must_meet_the_conditions():
    with pytest.raises(InputError, match="positive definite"):
        jeffreys_prior(LINEAR).at(POINT | {"X": [[1, 1]] * 4})


def test_a_density_is_zero_outside_its_space():
    assert Density("S ~ Wishart(df=3, scale=eye(2))").at({"S": [[1, 2], [2, 1]]}) == 0
    assert Density("t ~ Dirichlet(ones(3))").at({"t": [0.5, 0.4, 0.3]}) == 0


def test_a_tall_design_forms_no_square_of_its_rows():
    design = np.random.default_rng(0).normal(size=(20_000, 3))
    model = Model("y ~ N(X*beta, diag(w))", params="beta in R^p", known="X in R^(n,p), w in R^n, w[i] > 0")
    found = fisher_information(model).at({"X": design, "w": np.full(20_000, 2)})
    assert np.array(found, float) == pytest.approx(design.T @ design / 2)


@pytest.mark.parametrize(
    "text", ["dose,y\n0,1\n1,2\n2,2\n4,5\n", "\ufeffy;dose\r\n1;0\r\n2;1,0\r\n2;2\r\n5;4\r\n\r\n"]
)
def test_a_design_from_a_file(text, tmp_path):
    (path := tmp_path / "doses.csv").write_bytes(text.encode())
    data = LINEAR.read_data(path, columns={"X": "ones, dose"})
    assert LINEAR.at(POINT | data) == pytest.approx(AT_THE_POINT)
    with pytest.raises(InputError, match="columns make up X"):
        LINEAR.read_data(path)


def test_a_page_has_a_books_notation():
    page = posterior(LINEAR, "1/sigma").derivation
    assert "β̂ = (XᵀX)⁻¹Xᵀy" in page.text()
    assert r"X^{\top}X" in page.latex()
    assert r"\boldsymbol" not in page.latex()
    columns, every = (page.latex(notation=Notation(bold=bold)) for bold in ("columns", "all"))
    assert r"X^{\top}\boldsymbol{y}" in columns
    assert r"\boldsymbol{X}^{\top}\boldsymbol{y}" in every


def test_a_normal_is_printed_with_its_covariance():
    assert (
        "N(μ, P⁻¹)"
        in Model("y ~ MVN(mean=mu, precision=P)", params="mu in R^d, P in PD(d)").derivation.text()
    )
