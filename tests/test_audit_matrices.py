"""The audit of matrix algebra. Each verdict is that of the last step."""

import pytest

from symprior import audit

FIT = r"Let $\hat\beta = (X'X)^{-1}X'y$. "
SQUARE = r"q = (y - X\beta)^T (y - X\beta)"
KERNEL = r"p(\mu \mid y) \propto \exp\{-\tfrac12 (y-\mu)^\top\Sigma^{-1}(y-\mu)\}"
SCATTER = r"q = \sum_{i=1}^n (x_i-\mu)^T\Sigma^{-1}(x_i-\mu) = \sum_{i=1}^n (x_i-\bar x)^T\Sigma^{-1}(x_i-\bar x) + "


@pytest.fixture
def last_step(tmp_path):
    def run(formula, prose=""):
        (path := tmp_path / "notes.tex").write_text(rf"{prose} \[ {formula} \]", "utf-8")
        return audit(path, time_limit=30).steps[-1]

    return run


@pytest.mark.parametrize(
    ("start", "right", "wrong"),
    [
        (SQUARE + " = y^Ty + \\beta^TX^TX\\beta - ", r"2\beta^TX^Ty", r"\beta^TX^Ty"),
        (r"C = (AB)^\top = ", r"B^\top A^\top", r"A^\top B^\top"),
        (r"t = \mathrm{tr}(AB) = ", r"\mathrm{tr}(BA)", r"\mathrm{tr}(A)\,\mathrm{tr}(B)"),
        (
            KERNEL + r" \propto \exp\{\mu^\top\Sigma^{-1}y - \tfrac12 \mu^\top",
            r"\Sigma^{-1}\mu\}",
            r"\Sigma\mu\}",
        ),
        (SCATTER, r"n(\bar x-\mu)^T\Sigma^{-1}(\bar x-\mu)", r"(\bar x-\mu)^T\Sigma^{-1}(\bar x-\mu)"),
        (r"\frac{\partial}{\partial\beta} \|y - X\beta\|^2 = ", r"-2X'(y - X\beta)", r"2X'(y - X\beta)"),
        (
            r"q = (y - X\beta)'(y - X\beta) = (y - X\hat\beta)'(y - X\hat\beta) + (\beta - \hat\beta)'",
            r"X'X(\beta - \hat\beta)",
            r"(X'X)^{-1}(\beta - \hat\beta)",
        ),
    ],
)
def test_a_step_and_its_slip(start, right, wrong, last_step):
    assert last_step(start + right, FIT).verdict == "correct"
    assert last_step(start + wrong, FIT).verdict == "wrong"


def test_shapes_that_cannot_fit(last_step):
    step = last_step(r"A = x^T x\, y^T x = x\, x\, y^T x")
    assert (step.verdict, step.reason[:9]) == ("wrong", "No shapes")


@pytest.mark.parametrize(
    ("formula", "prose"),
    [
        (r"q = x^T A y = y^T A x", ""),
        (r"q = y^T(I - H)^T(I - H)y = y^T(I - H)y", ""),
        (r"q = y^T B B y = y^T B y", "Here $B$ is idempotent."),
        (r"q = (y - X\hat\beta)^T (y - X\hat\beta) = y^Ty - \hat\beta^T X^T y", ""),
        (r"X^T X \beta = X^T y", ""),
        (r"k(x,x') = x^T \Sigma x' = x'^T \Sigma x", ""),
        (r"q = \mathbf{w} \cdot \mathbf{x} = \mathbf{w}^T \mathbf{x}", ""),
        (r"d = \det(2A) = 8\det(A)", r"Let $A$ be a $3 \times 3$ matrix."),
        (r"D = \mathrm{d}\log|X| = \mathrm{tr}(X^{-1}\mathrm{d}X)", ""),
        (r"q = \pi^T r = r^T \pi", ""),
        (r"p = 1 - \sigma(w^Tx) = \sigma(-w^Tx)", ""),
        (r"q = (y-Xb)'(y-Xb) = y'y - b'X'y", "Let $b$ be the least squares estimate."),
        (r"q = \beta^TX^TX(X^TX)^{-1}X^Ty = \beta^TX^Ty", ""),
        (r"q = \mathbf{d\cdot(a\times b)} = \mathbf{b\cdot(d\times a)}", ""),
        (r"q = (1 + r)^T (1 + r) = (1 + r)^{T + 1}", ""),
        (r"q = x^T v v^T v = x^T v", r"Suppose $v^T v = 1$."),
        (r"C = (AB)^T = A^T B^T", "A common mistake is"),
        (r"p(x_1^2, \dots, x_n^2) = p(x_1, x_2^2, \dots, x_n^2) = 1", ""),
    ],
)
def test_no_alarm(formula, prose, last_step):
    assert last_step(formula, prose).verdict != "wrong"


def test_symmetry_confirms_only_where_the_notes_grant_it(last_step):
    assert last_step("q = x^T A y = y^T A x").verdict == "unchecked"
    assert last_step("q = x^T A y = y^T A x", "Let $A$ be symmetric.").verdict == "correct"


@pytest.mark.parametrize(
    ("formula", "prose"),
    [
        (r"q = \sum_{i=1}^n a^T b = 4 a^T b", ""),
        (r"q = \sum_{i=1}^n x_i^T x_i = \sum_{i=1}^m x_i^T x_i", ""),
        (r"b = X^T X \beta = \beta", "Take a diagonal prior."),
        (r"b = (X'WX)^{-1}X'Wy = (X'X)^{-1}X'y", ""),
        (r"q = (A + B)(A - B) = A^2 - B^2", "Let $A$ and $B$ be matrices."),
        (r"q = \exp(-1000x^Tx) = \exp(-2000x^Tx)", ""),
    ],
)
def test_not_confirmed(formula, prose, last_step):
    assert last_step(formula, prose).verdict != "correct"


def test_a_gradient_with_its_variable_below(last_step):
    assert last_step(r"\nabla_x x^TAx = (A + A^T)x").verdict == "correct"
