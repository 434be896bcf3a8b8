"""What an audit reads of a file, and what it writes."""

import json
import random

import pytest

from symprior import InputError, audit

SLIP = r"\frac12 + \frac13 = \frac25"


@pytest.fixture
def audited(tmp_path):
    def run(text, name="notes.tex", **others):
        for other, content in others.items():
            (tmp_path / f"{other}.tex").write_text(content, "utf-8")
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return audit(tmp_path / name, time_limit=30)

    return run


def wrong_lines(report):
    return [step.line for step in report.wrong]


@pytest.mark.parametrize(
    "hidden",
    [
        rf"% \[ {SLIP} \]",
        rf"\iffalse \ifx a b \fi \[ {SLIP} \] \fi",
        rf"\begin{{verbatim}} $$ {SLIP} $$ \end{{verbatim}}",
        rf"\verb|${SLIP}$|",
        r"It costs \$4, or 5\% more: \url{a%20b}",
    ],
)
def test_latex_that_is_not_read(audited, hidden):
    assert wrong_lines(audited(f"{hidden}\n\\[ {SLIP} \\]")) == [2]


@pytest.mark.parametrize(
    "hidden",
    [
        f"---\ntitle: ${SLIP}$\n---",
        f"```{{r}}\n$$ {SLIP} $$\n```",
        f"<!--\n$$ {SLIP} $$\n-->",
        f"Code: `${SLIP}$`\n\n",
        f"Code:\n\n    $$ {SLIP} $$",
        "From $4 = 5 to\nabout $9, or\n50% more",
    ],
)
def test_markdown_that_is_not_read(audited, hidden):
    assert wrong_lines(audited(f"{hidden}\n\n$$\n{SLIP}\n$$", "notes.md")) == [6]


@pytest.mark.parametrize(
    "text",
    [
        r"\newcommand{\s}[2][1]{\frac{#1}{#2}} \[ \s2 + \s{3} = \s[2]{5} \]",
        r"\def\be{\begin{equation}}\def\ee{\end{equation}} \be " + SLIP + r" \ee",
        r"\newenvironment{sum}{\[}{\]} \begin{sum}" + SLIP + r"\end{sum}",
        r"\let\old\frac \renewcommand{\frac}[2]{\old{#1}{#2}} \[" + SLIP + r"\]",
        r"\DeclarePairedDelimiter\abs{\lvert}{\rvert} \[ \abs*{2 - 5} = 4 \]",
    ],
)
def test_macros(audited, text):
    assert wrong_lines(audited(text)) == [1]


@pytest.mark.parametrize("macro", [r"\def\a{\a}", r"\def\a{x\a\a}", r"\def\b#1{\b{#1#1}}\def\a{\b x}"])
def test_a_runaway_macro_costs_one_step(audited, macro):
    report = audited(f"{macro}\n\\[ \\a = 1 \\]\n\\[ {SLIP} \\]")
    assert [(step.verdict, step.line) for step in report.steps] == [("unchecked", 2), ("wrong", 3)]


@pytest.mark.parametrize(
    "huge", ["10^{10^{10}}", "(10^{9})!", "1+" * 6000 + "1", "(" * 500 + "1" + ")" * 500, "9" * 9000]
)
def test_a_huge_formula_costs_one_step(audited, huge):
    assert [step.verdict for step in audited(f"\\[ {huge} = 1 + 1 \\]\n\\[ {SLIP} \\]").steps] == [
        "unchecked",
        "wrong",
    ]


def test_includes(audited):
    report = audited("\\input{gone}\n\\input{part}", part=f"\\input{{notes}}\n\\[ {SLIP} \\]")
    assert [(step.file, step.line) for step in report.wrong] == [("part.tex", 2)]
    missing, circular = report.problems
    assert "notes.tex:1: The included file gone is missing" in missing
    assert "part.tex:1: The included file notes includes itself" in circular


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1"])
def test_files_as_people_save_them(audited, encoding):
    assert wrong_lines(audited(f"Fréchet\r\n\r\n\\[ {SLIP} \\]\r\n".encode(encoding))) == [3]


def test_rows_and_columns(audited):
    rows = [
        r"w &= (a + b)^2 = \\",
        r"&= a^2 + 2ab \\",
        r"&\quad + b^2 && \text{expand} \\",
        r"u &= 1 & v &= 2, \quad t = 3",
    ]
    report = audited("\n".join([r"\begin{align}", *rows, r"\end{align}"]))
    assert [(step.line, step.verdict[0]) for step in report.steps] == [
        (2, "u"),
        (3, "c"),
        (5, "u"),
        (5, "u"),
        (5, "u"),
    ]


@pytest.mark.parametrize(
    "hint", ["ovr p", "over", "over 0 < < 1", "model y", "model y ~ Nonesuch(1)", "skip this", "let 3"]
)
def test_a_malformed_hint_is_named(audited, hint):
    with pytest.raises(InputError, match="Line 2 has a hint"):
        audited(f"Text\n<!-- symprior: {hint} -->\n", "notes.md")


def test_the_command(cli, tmp_path):
    (tmp_path / "notes.md").write_text(f"$$ 1 + 1 = 2 $$\n\n$$ {SLIP} \\text{{<script>}} $$")
    status, out, _ = cli("audit", "notes.md", "-o", "report.html")
    assert status == 1
    assert out.splitlines() == [
        "notes.md:3: The left is 0.8333 and the right is 0.4.",
        "1 correct, 1 wrong, 0 unchecked",
    ]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert (
        "<mfrac>" in page
        and 'class="row wrong"' in page
        and "The left is 0.8333" in page
        and "<script>" not in page
    )
    assert [
        step["verdict"] for step in json.loads(cli("audit", "notes.md", "--format", "json")[1])["steps"]
    ] == ["correct", "wrong"]
    (tmp_path / "notes.md").write_text("$$ 1 + 1 = 2 $$")
    assert cli("audit", "notes.md")[0] == 0
    (tmp_path / "binary.tex").write_bytes(b"\0\1")
    assert [cli("audit", name)[0] for name in ("absent.tex", "binary.tex", ".")] == [2, 2, 2]
    assert cli("audit", "notes.md", "-o", "notes.md")[0] == 2


def test_progress_is_reported(tmp_path):
    (path := tmp_path / "notes.md").write_text("$$ a = 1 $$ and $$ b = 2 $$")
    told = []
    audit(path, progress=lambda done, total: told.append((done, total)))
    assert told == [(1, 2), (2, 2)]


FORMULAS = r"""
    x y X n 2 0.5 0 \theta \sigma^2 x_i \bar{x} \frac{x}{n} \frac{d}{dx} \sum_{i=1}^n \int_0^1 dx \log E[X]
    p(x|\theta) I(\theta) N(0,1) \text{Beta}(a,b) P(A) \ell'(x) f(x) ( ) = = = = \propto \sim < \in \approx +
    - / , | ^2 ! \dots \infty
"""
DEBRIS = r"""
    { } $ $$ \[ \] \\ & \begin{align} \end{align} \begin{cases} \text \def \newcommand \a #1 % \left \right
    \input \iffalse \section \quad \let ``` <!-- _ ^ \ \limits \mathbb \over
"""


@pytest.mark.parametrize("name", ["notes.tex", "notes.md"])
def test_any_text_gives_a_report(audited, name):
    draw, steps = random.Random(name), 0
    for _ in range(40):
        displays = (
            draw.choices((FORMULAS + DEBRIS * (draw.random() < 0.3)).split(), k=draw.randint(1, 7))
            for _ in range(12)
        )
        report = audited("\n\n".join(f"$$ {' '.join(words)} $$" for words in displays), name)
        steps += len(report.steps)
        assert report.summary in report.html()
    assert steps > 100
