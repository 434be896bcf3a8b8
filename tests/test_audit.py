"""The verdicts of an audit. The documents and their keys are model-written, and were checked numerically."""

import tomllib
from collections import Counter
from pathlib import Path

import pytest

from symprior import audit

NOTES = Path(__file__).parent / "cases/notes"
SNIPPETS = tomllib.loads((NOTES / "snippets.toml").read_text("utf-8"))


@pytest.fixture
def verdicts(tmp_path):
    """Of the last display's steps, or with `whole` of all."""

    def run(text, whole=False):
        (path := tmp_path / "notes.tex").write_text(text, "utf-8")
        steps = audit(path, time_limit=30).steps
        return [s.verdict for s in steps] if whole else steps[-1].verdict

    return run


@pytest.mark.parametrize("key", sorted(NOTES.rglob("*.expected.toml")), ids=lambda key: key.stem)
def test_documents(key):
    expected = tomllib.loads(key.read_text("utf-8"))
    steps = audit(key.with_name(expected["document"]), time_limit=30).steps
    found = Counter((step.file or expected["document"], step.line, step.verdict) for step in steps)
    slips, carried = (
        {(e["file"], e["line"]) for e in expected.get(kind, [])} for kind in ("wrong", "carried")
    )
    assert {(file, line) for file, line, verdict in found if verdict == "wrong"} - carried == slips
    for group in expected.get("confirm", []):
        for line, count in Counter(group["sides"] + group["context"]).items():
            assert found[group["file"], line, "correct"] >= count, line


@pytest.mark.parametrize(
    "text",
    [
        r"\[ \int_0^\infty x e^{-\lambda x}\,dx = \frac{1}{\lambda} \]",
        r"\[ \sum_{i=1}^n (x_i - \bar x)^2 = \sum x_i^2 - \bar x^2 \]",
        r"\[ \frac{\partial}{\partial\sigma^2} \left(-\frac n2 \log\sigma^2\right) = -\frac{n}{\sigma^2} \]",
        r"\[ 0.25 \times 0.64 = 0.61 \]",
        r"\[ \frac{22}{7} \approx 4 \]",
        r"\[ 200! = 5 \]",
        r"\[ \int_0^1 x^2\,dx = \frac12 \] \[ \int_0^1 x^3\,dx = \frac12 \]",
        r"\[ \pi(\theta \mid y) \propto \theta^y \theta^{a} \propto \theta^{ay} \]",
        r"Let $f(x) = x^2$. Then \[ f'(x) = 3x \]",
        r"Let $X \sim \text{Poisson}(\lambda)$. \[ \operatorname{Var}(X) = \lambda^2 \]",
        r"$X_1, \dots, X_n \overset{iid}{\sim} N(\mu, \sigma^2)$: \[ Var(\bar X) = \frac{\sigma^2}{n^2} \]",
        r"Let $y \sim \text{Bin}(n, p)$. The Fisher information is \[ I(p) = n p (1-p) \]",
        r"Let $y \sim \text{Poisson}(\lambda)$. The Jeffreys prior is \[ \pi(\lambda) \propto \frac1\lambda \]",
        r"$y|p \sim \text{Bin}(n, p)$, $p \sim \text{Beta}(a, b)$: \[ p|y \sim \text{Beta}(a + y, b + n + y) \]",
        r"Let $X \sim U(0, 1)$ and $Y = X^2$. Its density is \[ f_Y(y) = \frac{1}{\sqrt y} \]",
        r"\[ P(A \mid B) = \frac{P(B \mid A) P(B)}{P(A)} \]",
        r"\[ P(A) = P(A \mid B) + P(A \mid B^c) \]",
        r"\[ \operatorname{Var}(X) = E[X^2] + (E[X])^2 \]",
        r"\[ f_Y(y) = f_X(g^{-1}(y)) \left| \frac{dy}{dx} \right| \]",
        "% symprior: check\n\\[ (a + b)^2 = a^2 + b^2 \\]",
        "% symprior: model y ~ Binomial(n, p)\n\\[ E[y^2] = n p (1 - p) \\]",
        "% symprior: let s = a + b\n\\[ w = s^2 - a^2 = b^2 - 2ab \\]",
        "% symprior: over 0 < p < 1\n\\[ \\frac{p^y}{n} \\propto p^{y + 1} \\]",
        "% symprior: known x < 0\n\\[ w = \\sqrt{x^2} = 1 \\cdot x \\]",
    ],
)
def test_wrong(verdicts, text):
    assert verdicts(text) == "wrong"


@pytest.mark.parametrize(
    "text",
    [
        r"\[ w = e^{-x^2/2\tau^2} = \exp\left(-\frac{x^2}{2\tau^2}\right) \]",
        r"\[ w = \log p(1-p) = \log p + \log(1-p) \]",
        r"\[ \log 100 = 2 \]",
        r"\[ 2\frac12 = 2.5 \]",
        r"\[ 1.96 \times 0.035 = 0.0693 \]",
        r"\[ x_1 + \cdots + x_n = n \bar x \]",
        r"Let $X \sim \text{Gamma}(a, b)$. \[ E[X] = a b \]",
        r"Let $X \sim \text{Geom}(p)$. \[ E[X] = \frac{1-p}{p} \]",
        r"Let $X \sim \text{Exp}(\lambda)$. \[ P(X > s + t \mid X > s) = e^{-\lambda t} \]",
        r"$y \mid p \sim \text{Bin}(n, p)$, $p \sim \text{Beta}(a, b)$: \[ E[p \mid y] = \frac{a + y}{a + b + n} \]",
        r"\[ \operatorname{Var}(Y) = E[\operatorname{Var}(Y \mid X)] + \operatorname{Var}(E[Y \mid X]) \]",
        r"\[ p(y) = \int p(y \mid \theta) p(\theta)\,d\theta \]",
        r"\[ I(\phi) = I(\theta) \left(\frac{d\theta}{d\phi}\right)^2 \]",
        r"Suppose $\sum w_i = 1$. \[ \sum w_i (x_i + c) = c + \sum w_i x_i \]",
        r"\[ w = 2s = 2a + 2b \] where $s = a + b$.",
    ],
)
def test_correct(verdicts, text):
    assert verdicts(text) == "correct"


@pytest.mark.parametrize(
    "text",
    [
        # It claims no identity
        r"\[ (a + b)^2 = a^2 + b^2 \]",
        r"\[ f(x) = x^2 \] Next take \[ f(x) = x^3 \]",
        r"The median solves \[ \int_0^m x\,dx = \int_m^1 x\,dx \]",
        r"If $\psi = g(\theta) = \log\theta$, or else if \[ \psi = g(\theta) = \theta^2 \]",
        # Something is unknown
        r"\[ w = g(x) + x = 2x \]",
        r"\[ w = \foo{x} + x = 2x \]",
        r"\[ w = \frac{1 + O_p(n^{-1})}{1} = 1 + O_p(n^{-2}) \]",
        r"\[ w = a x + b = 2x + 3 \]",
        r"\[ w = \frac{SSR}{SST} = 1 - \frac{SSE}{SST} \]",
        r"\[ w = \sum_{i=1}^N x_i = \sum_{i=1}^n x_i + n - N \]",
        # A customary liberty
        r"\[ p(\theta \mid y) \propto n\theta^y = \theta^y \]",
        r"\[ \ell(\theta) = y\log\theta + \log y = y \log\theta \]",
        r"\[ \frac{1000}{3} = 333 \]",
        r"\[ \frac{22}{7} \approx 3 \]",
        r"\[ 1500000 \cdot 2 = 3 \text{ million} \]",
        r"\[ \frac12 = 0,5 \]",
        r"Let $y \sim \text{Bin}(n, p)$. The likelihood is \[ p(y \mid p) = p^y (1-p)^{n-y} \]",
        # The prose disowns it
        r"It is a mistake to write \[ \frac12 + \frac13 = \frac25 \]",
        # It may be about something else
        r"Let $X \sim N(0, 1)$. \section{Next} Now $X$ is a waiting time. \[ E[X^2] = 2 \]",
        r"\[ MSE(P) = P^2 \] \[ MSE(P^*) = 2 P^* \]",
        r"$\theta \sim \text{Gamma}(2, 1)$ and $\theta \mid y \sim \text{Gamma}(8, 2)$, so \[ E[\theta] = 4 \]",
        r"We get \texttt{qnorm}$(1 - 0.005) \approx 2.58$. \[ a = b \]",
        r"\[ \begin{array}{cc} a = 5 & b = 3 \\ SE(a) = 2 & SE(b) = 7 \end{array} \]",
        r"\[ x^2 = |x|^2 = -x|x|, \quad x < 0, \quad x > -1 \]",
        r"\section{A} \[ 2 + 2 = 4 \] \section{B} Now a square: \[ = 9 \]",
        r"\[ 7 + 8 = 3 \quad (\text{mod } 12) \]",
        r"\[ \cos(60) = 1/2 \]",
        r"\newcommand{\N}{2} {\renewcommand{\N}{5}} \[ \N + 1 = 3 \]",
        r"\newcommand{\N}{2} \RenewDocumentCommand{\N}{o}{3} \[ \N + 1 = 4 \]",
        r"\def\a{2} \edef\b{\a} \def\a{5} \[ \b + 1 = 3 \]",
        "% symprior: skip\n\\[ f(x) = x^3 \\] \\[ f'(x) = 2x \\]",
        # It holds for independent or for disjoint events
        r"\[ P(A \cap B) = P(A) P(B) \]",
        r"\[ P(A \cup B) = P(A) + P(B) \]",
        "% symprior: skip\n\\[ 2 + 2 = 5 \\]",
    ],
)
def test_no_alarm(verdicts, text):
    assert "wrong" not in verdicts(text, whole=True)


@pytest.mark.parametrize(
    "text",
    [
        r"\[ 0.5^{100} = 0 \]",
        r"\[ x_{1,12} + 1 = x_{11,2} + 1 \]",
        r"For matrices $A$ and $B$, \[ AB = BA \]",
        "% symprior: let s = a + b\n\\section{Next} \\[ 2s = 2a + 2b \\]",
    ],
)
def test_not_confirmed(verdicts, text):
    assert verdicts(text) != "correct"


@pytest.mark.parametrize("name", SNIPPETS)
def test_snippets(name, tmp_path):
    case = SNIPPETS[name]
    (path := tmp_path / f"notes.{case['suffix']}").write_text(case["text"], "utf-8")
    found = [step.verdict for step in audit(path, time_limit=30).steps]
    if case["should"].endswith("correct"):
        assert (found[-1] == "correct") == (case["should"] == "correct")
    else:
        assert ("wrong" in found) == (case["should"] == "wrong")


def test_a_slip_is_reported_once(tmp_path):
    (path := tmp_path / "notes.md").write_text("$$ w = (a+1)^2 \n= a^2 + 1 \n= 1 + a^2 \n= a^2 + 2a + 1 $$")
    steps = audit(path).steps
    assert [step.verdict for step in steps] == ["unchecked", "wrong", "correct", "unchecked"]
    assert steps[-1].reason == "carried forward from line 2"


def test_the_counterexample_is_one(tmp_path):
    (path := tmp_path / "notes.md").write_text(r"$$ \int_0^a x\,dx = a^2 $$")
    words = audit(path).steps[0].reason.rstrip(".").split()
    a, left, right = (float(words[k].rstrip(".")) for k in (3, 7, 12))
    assert (left, right) == pytest.approx((a**2 / 2, a**2), rel=1e-3)
