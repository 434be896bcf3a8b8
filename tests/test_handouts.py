"""Documents in every format, and the scripts in derivations/."""

import html
import json
import os
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import nbformat
import pytest
import sympy as sp
from acceptance import load
from nbclient import NotebookClient
from typesetting import beyond_the_margin, complaints, text_of

from symprior import (
    Density,
    Handout,
    InputError,
    Model,
    Result,
    SympriorError,
    figures,
    fisher_information,
    jeffreys_prior,
    posterior,
)

SCRIPTS = sorted(Path(__file__).parents[1].glob("derivations/*.py"))
BINOMIAL = Model("y ~ Binomial(n, p)", params="p")
AWKWARD = r"50% & _ # ~ ^ { \input <script>alert(1)</script> Gödel’s café θ ≤ 1"


def awkward_handout():
    rate = sp.Symbol("a%b&<script>_é")
    handout = Handout(AWKWARD)
    handout.section(AWKWARD)
    handout.text(
        AWKWARD + "\n\n- costs $5 and $6, with **bold** and `a_b`\n- $x < \\text{<script>}$ and {answer}",
        answer=rate**2,
    )
    handout.derivation(
        jeffreys_prior(Model(rate * sp.exp(-rate * sp.Symbol("x")), data="x > 0", params={rate: (0, sp.oo)}))
    )
    handout.table([[AWKWARD[:9], rate]], header=["<script>", "$p$"])
    handout.figure(figures.two_scales(jeffreys_prior(BINOMIAL), "phi = logit(p)"), AWKWARD)
    return handout


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_each_handout_keeps_within_its_margins_by_every_route(script, cli, tmp_path, pdflatex, without_tex):
    formats = ["--format", "tex", "--format", "pdf", "--format", "beamer"]
    with without_tex():
        status, _, progress = cli("build", script, *formats, "--solutions")
    assert status == 0, progress
    stem = tmp_path / "build" / f"{script.stem}-solutions"
    assert beyond_the_margin(stem.with_suffix(".pdf")) == []
    assert complaints(pdflatex, stem.with_suffix(".tex")) == []
    assert complaints(pdflatex, stem.with_name(f"{stem.name}-slides.tex")) == []


def test_every_first_course_derivation_compiles_cleanly(tmp_path, pdflatex, without_tex):
    handout = Handout()
    for case in load(tier=1):
        if not isinstance(result := case.run(), InputError):
            for detail in ("lecture", "full"):
                handout.derivation(result, title=case.id, detail=detail, cite=False)
    assert complaints(pdflatex, handout.write(tmp_path / "cases.tex")) == []
    with without_tex():
        assert beyond_the_margin(handout.write(tmp_path / "typst.pdf")) == []


def test_a_fragment_needs_only_amsmath_and_amssymb(tmp_path, pdflatex):
    handout = Handout("Not shown")
    handout.derivation(jeffreys_prior(BINOMIAL))
    handout.derivation(
        posterior(Model("x ~ Normal(mean=mu, variance=v)", params="mu, v").iid("n"), "NIG(m, k, a, b)")
    )
    assert r"\label{part:jeffreys:1}" in handout.write(tmp_path / "part.tex", fragment=True).read_text()
    notes = tmp_path / "notes.tex"
    notes.write_text(
        r"\documentclass[11pt]{article}\usepackage{amsmath,amssymb}\begin{document}\input{part}\end{document}"
    )
    assert complaints(pdflatex, notes) == []


def test_text_stays_text_in_latex(tmp_path, pdflatex):
    path = awkward_handout().write(tmp_path / "awkward.tex")
    assert r"\input" not in path.read_text()
    assert complaints(pdflatex, path) == []


def test_text_stays_text_in_html_and_markdown(tmp_path):
    handout = awkward_handout()
    assert "<script" not in handout.write(tmp_path / "awkward.html").read_text("utf-8")
    assert not re.search(r"(?<!\\)<script", handout.write(tmp_path / "awkward.md").read_text("utf-8"))


def test_text_stays_text_in_slides(tmp_path, pdflatex):
    path = awkward_handout().write(tmp_path / "awkward.tex", slides=True)
    assert r"\input" not in path.read_text()
    assert complaints(pdflatex, path) == []


@pytest.mark.parametrize("suffix", ["pdf", "docx"])
def test_text_stays_text_in_typst_and_word(suffix, tmp_path, without_tex):
    markup = [
        '#panic("x")',
        '"; #panic() "',
        "// not a comment",
        "/* nor */ @this <label> = + ]",
        "Задача \\(x",
    ]
    handout = awkward_handout()
    for text in markup:
        handout.section(text)
        handout.table([[text]], caption=text)
    handout.text(r'$\text{#panic("y") \{} + "a" @b$')
    with without_tex():
        written = text_of(handout.write(tmp_path / f"awkward.{suffix}"))
        assert handout.files(Path(f"a.{suffix}")) == handout.files(Path(f"a.{suffix}"))
    assert "<script>alert(1)</script>" in written
    assert [written.count(text) for text in markup] == [3] * len(markup)


def test_prose_cannot_run_latex_commands(tmp_path):
    handout = Handout()
    handout.text(r"$\input{private}$")
    with pytest.raises(InputError, match="input"):
        handout.write(tmp_path / "notes.tex")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", ["tex", "html", "md", "pdf", "docx"])
def test_reruns_are_byte_identical(suffix, request):
    if suffix == "pdf":
        request.getfixturevalue("pdflatex")
    assert awkward_handout().files(Path(f"a.{suffix}")) == awkward_handout().files(Path(f"a.{suffix}"))


@pytest.mark.parametrize("suffix", ["tex", "html", "md"])
def test_a_student_sheet_holds_no_answer(suffix, tmp_path):
    handout = Handout()
    handout.derivation(
        posterior(Model("y ~ Binomial(50, p)", params="p"), "Beta(10, 40)", [7]), blank=[5, 6, 7]
    )
    handout.exercise(
        "Why?", hint="Think.", solution=["Because 7777.", Density("8888", over="0 < x < 1").mass()], marks=2
    )
    student, solutions = (
        handout.write(tmp_path / f"{v}.{suffix}", version=v).read_text("utf-8")
        for v in ("student", "solutions")
    )
    assert "Think" in student
    for answer in ("83", "7777", "8888"):
        assert answer in solutions
        assert answer not in student


def test_an_authors_own_line_is_checked(tmp_path):
    handout, information = Handout(), fisher_information(BINOMIAL)
    handout.derivation(information, replace={5: "n/p + n/(1 - p)"})
    assert r"\frac{n}{p} + \frac{n}{1 - p}" in handout.write(tmp_path / "own.tex").read_text()
    with pytest.raises(InputError, match="line 5"):
        handout.derivation(information, replace={5: "n/p - n/(1 - p)"})


def test_one_failing_script_stops_no_other(cli, tmp_path):
    good = "from symprior import *\nh = Handout()\nh.text('Fine.')\n"
    spoilt = """
from dataclasses import replace
d = fisher_information(Model("x ~ Poisson(t)", params="t")).derivation
*steps, last = d.steps
wrong = replace(last, claim=replace(last.claim, formula=2 * last.claim.formula))
h.derivation(Derivation(replace(d.record, steps=(*steps, wrong))))
"""
    for name, source in {
        "a": good + "1/0",
        "b": good + spoilt,
        "b2": "import os; os._exit(0)",
        "c": good,
    }.items():
        (tmp_path / f"{name}.py").write_text(source)
    status, _, progress = cli("build", tmp_path, "--format", "html")
    assert status == 2
    assert "Line 4: ZeroDivisionError" in progress
    assert "b2.py\n  failed. Its process ended" in progress
    assert "does not hold" in progress
    assert [path.name for path in (tmp_path / "build").iterdir()] == ["c.html"]


def test_several_cores_write_the_same_files_and_find_the_same_wrong_step(cli, tmp_path):
    script = """
from dataclasses import replace
from symprior import *
h = Handout()
for k in range(25):
    d = flat_prior(Model("x ~ Poisson(t)", params="t")).derivation
    if variant().random() < SHARE and k == 20:
        d = Derivation(replace(d.record, steps=d.steps[:-1]))
    h.text(str(variant().random()))
    h.derivation(d)
"""
    for name, share in (("right", "0"), ("wrong", "1")):
        (tmp_path / f"{name}.py").write_text(script.replace("SHARE", share))
    written = []
    for jobs in (1, 2):
        status, _, progress = cli(
            "build", tmp_path, "--format", "md", "--variants", 2, "--jobs", jobs, "--out", f"{jobs}"
        )
        assert status == 1
        assert "does not hold" in progress
        written.append({path.name: path.read_bytes() for path in (tmp_path / f"{jobs}").iterdir()})
    assert written[0] == written[1]
    assert {name[:8] for name in written[0]} == {"right-01", "right-02"}


def test_a_failed_step_stops_every_route_to_a_file(cli, tmp_path, monkeypatch):
    right = fisher_information(BINOMIAL)
    *steps, last = right.record.steps
    doubled = replace(last, claim=replace(last.claim, formula=2 * last.claim.formula))
    wrong = Result(replace(right.record, steps=(*steps, doubled)))
    for add in (
        lambda h: h.derivation(wrong),
        lambda h: h.text("{i}", i=wrong),
        lambda h: h.table([[wrong]]),
    ):
        add(handout := Handout())
        with pytest.raises(SympriorError, match="does not hold"):
            handout.write(tmp_path / "notes.html")
    monkeypatch.setattr("symprior.fisher_information", lambda *given, **options: wrong)
    assert cli("fisher", "y ~ Binomial(n, p)", "--params", "p", "-o", "notes.tex")[0] == 1
    assert not list(tmp_path.iterdir())


def test_a_figure_draws_the_density():
    (panel,) = figures.update(Model("y ~ Binomial(10, p)", params="p"), "Beta(2, 2)", [3]).axes
    prior, _, after = panel.lines
    x, height = after.get_data()
    assert height == pytest.approx(6435 * x**4 * (1 - x) ** 8)
    assert (prior.get_linestyle(), after.get_linestyle(), panel.get_ylim()[0]) == ("--", "-", 0)


PROBE = """<body><iframe src="page.html" width="1000" height="800"></iframe><pre></pre><script>
onload = () => {
  const page = document.querySelector("iframe").contentDocument, all = s => [...page.querySelectorAll(s)];
  const box = e => e.getBoundingClientRect();
  document.querySelector("pre").textContent = JSON.stringify({
    stacked: all("mfrac").map(f => box(f.children[0]).bottom <= box(f.children[1]).top + 1),
    overflowing: all(".lines").filter(e => e.scrollWidth > e.clientWidth + 1).length,
    raw: all("math").filter(e => e.textContent.includes("\\\\")).length,
    images: all("img").map(i => i.naturalWidth > 0),
    scripts: all("script").length,
    bold: all("math").some(e => e.textContent.includes("𝑰")) && !all("[mathvariant*=bold]").length,
    title: page.querySelector("h1").textContent,
  });
};</script>"""


def test_the_html_in_a_browser(tmp_path, chromium):
    handout = awkward_handout()
    handout.derivation(jeffreys_prior(Model("x ~ Weibull(shape=k, scale=s)", params="k, s")), detail="full")
    page = handout.write(tmp_path / "page.html").read_text("utf-8")
    assert not re.search(r"(src|href)=\"(?!data:)", page)
    (tmp_path / "probe.html").write_text(PROBE)
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--allow-file-access-from-files",
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        chromium,
        *flags,
        f"--user-data-dir={tmp_path / 'profile'}",
        "--dump-dom",
        (tmp_path / "probe.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    seen = json.loads(html.unescape(re.search(r"<pre>(.*?)</pre>", dom, re.DOTALL)[1]))
    assert len(seen["stacked"]) > 20
    assert all(seen.pop("stacked"))
    assert seen == {
        "overflowing": 0,
        "raw": 0,
        "images": [True],
        "scripts": 0,
        "bold": True,
        "title": AWKWARD,
    }


def test_a_notebook_shows_typeset_results():
    sources = [
        'from symprior import *\nmodel = Model("y ~ Binomial(n, p)", params="p")\nfisher_information(model)',
        "jeffreys_prior(model).family",
        "figures.densities(jeffreys_prior(model))",
        "handout = Handout('Notes')\nhandout.derivation(jeffreys_prior(model))\nhandout",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook, timeout=120).execute()
    result, family, figure, handout = (cell.outputs[-1].data for cell in notebook.cells)
    assert r"\frac{n}{p(1 - p)}" in result["text/markdown"]
    assert "n/(p(1 − p))" in result["text/plain"]
    assert family["text/latex"] == r"$\text{Beta}(1/2, 1/2)$"
    assert "<svg" in figure["image/svg+xml"]
    assert "<h1>Notes</h1>" in handout["text/html"]
