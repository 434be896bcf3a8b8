"""A user's own LaTeX: whatever is accepted is typeset, in every format."""

import random

import pytest
from typesetting import complaints

from symprior import Handout, InputError
from symprior.parsing.latex.macros import read_macros
from symprior.rendering.mathematics import checked_math, commands

SAMPLES = {
    "m": "{x}",
    "o": "[n]",
    "t": "{if}",
    "d": "(",
    "l": "{1em}",
    "s": "*",
    "r": r"{a\\b}",
    "g": "{(}{)}{0pt}{}",
}


def one_of_each():
    table = commands()
    yield from (f"a {name} b" for name in table["symbols"])
    yield from (rf"{name}\limits_a^b x" for name in table["operators"])
    yield from (rf"\left{name} x \middle| y \right) \biggl{name}" for name in table["delimiters"])
    yield from (
        name + "".join(SAMPLES[kind] for kind in kinds).replace("em", "mu" if name == r"\mspace" else "em")
        for name, kinds in table["takes"].items()
    )
    yield from ("a" + name + "{x}" * macro.arguments for name, macro in table["macros"].items())
    for name in (*table["environments"], *table["inner"]):
        options = "{c}" if "array" in name and name != "eqnarray" else "{1}" * name.endswith("at")
        yield rf"\begin{{{name}}}{options} a \\[2pt] [b] \end{{{name}}}"
    yield r"\text{95\% of $x_i$, caf\'e} + α ≤ x'^2 + \frac12 + \text{a_b & c} + {n \choose k}"


@pytest.mark.parametrize("route", ["tex", "pdf", "docx", "html"])
def test_every_command_is_typeset(route, tmp_path, pdflatex, without_tex):
    handout = Handout()
    for formula in sorted(one_of_each()):
        handout.text(f"$${formula}$$")
    with without_tex():
        path = handout.write(tmp_path / f"all.{route}")
    if route == "tex":
        assert complaints(pdflatex, path) == []
    elif route == "html":
        assert [
            line for line in path.read_text("utf-8").splitlines() if line.count("\\") > line.count(">\\<")
        ] == []
    else:
        assert path.read_bytes().startswith((b"%PDF", b"PK"))


def test_whatever_is_accepted_compiles(tmp_path, pdflatex):
    pieces = r"""x 1 + ' ^ _ { } { } [ ] ( ) & \\ \frac \sqrt \left \right \middle \big | \sum \limits \text \hat # % *
    \substack \boldsymbol \operatorname \begin{cases} \end{cases} \begin{array}{cc} \end{array} \hline \not \, é ≤ ²
    \displaystyle \underbrace \xrightarrow \mathbb \pmod \over \sideset \tag""".split()  # noqa: SIM905
    rng, accepted = random.Random(1), set()
    for _ in range(30_000):
        try:
            accepted.add(checked_math(" ".join(rng.choices(pieces, k=rng.randint(2, 7)))))
        except InputError:
            continue
    assert len(accepted) > 2000
    body = "\n\n".join(f"${formula}$" for formula in sorted(accepted))
    path = tmp_path / "fuzz.tex"
    path.write_text(
        rf"\documentclass{{article}}\usepackage[T1]{{fontenc}}\usepackage{{lmodern,amsmath,amssymb}}"
        rf"\begin{{document}}{body}\end{{document}}"
    )
    assert complaints(pdflatex, path) == []


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        (r"\frac{a}", "lacks an argument"),
        ("x^a^b", "double superscript"),
        (r"\left( x", r"has no \\right"),
        (r"{a & b}", "cannot stand there"),
        (r"\mupalpha", "not a mathematics command"),
        (r"\text{\input{x}}", "cannot stand inside"),
        (r"\begin{cases} a & b & c \end{cases}", "more than 2"),
        (r"\begin{document}", "not an environment"),
        ("{" * 500 + "}" * 500, "too deeply"),
        (r"\loop", "uses itself"),
        (r"\evil", r"\\input is not"),
    ],
)
def test_a_formula_that_would_not_compile_is_refused(formula, reason):
    with pytest.raises(InputError, match=reason):
        checked_math(formula, read_macros({"loop": r"\loop\loop", "evil": r"\input{x}"}))


def test_macros_from_a_preamble():
    macros = read_macros(
        r"""
        \newcommand{\E}[2][P]{\mathbb{E}_{#1}[#2]}  % with a default
        \DeclareMathOperator*{\argmax}{arg\,max}
        \def\half#1{\frac{#1}{2}}
        """
    )
    assert checked_math(r"\E{X} \E[Q]{\half y}", macros) == r"\mathbb{E}_{P}[X]\mathbb{E}_{Q}[\frac{y}{2}]"
    assert checked_math(r"\argmax_x", macros) == r"\operatorname*{arg\,max}_{x}"
    with pytest.raises(InputError, match="usepackage"):
        read_macros(r"\usepackage{bm}")
