"""A handout as one document: citations, numbers, placeholders, marks, slides and variants."""

import contextlib
import datetime
import re
import sys
import zipfile
from pathlib import Path

import pytest
from scipy import stats
from typesetting import text_of

from symprior import (
    Density,
    Handout,
    InputError,
    Model,
    change_variables,
    check_invariance,
    figures,
    fisher_information,
    jeffreys_prior,
    maximum_entropy,
    posterior,
)
from symprior.rendering.outline import ShownLine, shown

BINOMIAL = Model("y ~ Binomial(n, p)", params="p")
SURVEY = Model("y ~ Binomial(980, p)", params="p")
UNIFORM = Density("Uniform(0, 1)", over="x")
AFTER = posterior(SURVEY, "Beta(1, 1)", [437])


def markdown(handout, version="handout"):
    return handout.files(Path("a.md"), version=version)[Path("a.md")].decode()


def numbers(text):
    return re.findall(r"\\text\{\((S?\d+)\)\}", text)


def of(*results, **options):
    handout = Handout()
    for result in results:
        handout.derivation(result, **options)
    return handout


def test_what_is_on_the_page_is_cited_and_only_that_is_numbered():
    text = markdown(of(AFTER, AFTER.mean(), AFTER))
    assert text.count("likelihood times prior") == 1
    assert text.count(r"By (1), $p \mid y \sim \text{Beta}(438, 544)$") == 2
    assert numbers(text) == ["1"]
    assert numbers(markdown(of(AFTER))) == []
    assert markdown(of(AFTER, AFTER, cite=False)).count("likelihood times prior") == 2


def test_a_line_on_the_way_is_cited():
    invariance = check_invariance(jeffreys_prior, BINOMIAL, "phi = logit(p)")
    text = markdown(of(fisher_information(BINOMIAL), jeffreys_prior(BINOMIAL), invariance))
    assert text.count("differentiate") == 1
    assert re.findall(r"By \((\d)\), \$(I|\\pi)", text) == [("1", "I"), ("2", r"\pi")]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (lambda: AFTER, lambda: posterior(SURVEY, "Beta(1, 1)", [438]).mean()),
        (lambda: AFTER, lambda: posterior(Model("y ~ Binomial(981, p)", params="p"), "Beta(1, 1)", [437])),
        (
            lambda: fisher_information(Model("y ~ N(mu, 1)", params="mu")),
            lambda: jeffreys_prior(Model("y ~ Laplace(mu, 1)", params="mu")),
        ),
        (lambda: change_variables(UNIFORM, "y = x + 1"), lambda: change_variables(UNIFORM, "y = x + 5")),
        (lambda: maximum_entropy(over="0 < x < 1"), lambda: maximum_entropy(over="2 < x < 3")),
        (lambda: fisher_information(BINOMIAL), lambda: fisher_information(BINOMIAL, method="score")),
    ],
    ids=["data", "size", "model", "map", "support", "method"],
)
def test_a_result_that_only_looks_the_same_is_not_cited(first, second):
    assert numbers(markdown(of(first(), second()))) == []


def test_every_version_has_the_same_numbers_and_students_get_no_answer():
    handout, other = Handout(), posterior(SURVEY, "Beta(1, 1)", [500])
    handout.derivation(AFTER, blank=[4, 5, 6])
    handout.exercise("Find its mean.", solution=[AFTER.mean(), other, other.mean()])
    handout.derivation(jeffreys_prior(BINOMIAL), label="prior")
    handout.text("Compare {prior} with {prior[2]}.")
    student, solutions = markdown(handout, "student"), markdown(handout, "solutions")
    assert (numbers(student), numbers(solutions)) == (["1", "2", "3"], ["1", "S1", "2", "3"])
    assert "Compare (3) with (2)." in student
    assert "438" not in student


def test_a_blank_result_hides_its_updated_arguments_too():
    handout = of(posterior(BINOMIAL, "Beta(a, b)"), blank=[3, 4, 5, 6])
    assert "a + y" in markdown(handout)
    assert "a + y" not in markdown(handout, "student")


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"y": [3, 4, 1], "n": 2}, "3 observations"),
        ({"y": [3], "S": 9}, "not both"),
        ({"y": [1.5, 2]}, "support"),
    ],
)
def test_values_that_contradict_the_model_are_refused(given, reason):
    after = posterior(Model("y ~ Poisson(t)", params="t").iid("n"), "Gamma(shape=a, rate=b)")
    with pytest.raises(InputError, match=reason):
        Handout().values(after, {"a": 2, "b": 1, **given})


def test_each_sample_has_its_own_size_and_a_density_keeps_its_support():
    first = posterior(Model("x ~ N(t, 1)", params="t").iid("n"), "N(0, 1)")
    second = posterior(Model("y ~ N(t, 1)", params="t").iid("m"), first)
    handout = Handout()
    handout.values(second.mean(), {"x": [1, 2, 3, 4, 5], "y": [7, 8]})
    handout.values(Density("x ~ N(m, 1)", over="x > 0", known="m"), {"m": 2})
    handout.text("{mean} and ${p}^2 = 1 - {p}$", mean=first.mean(), p=-3)
    assert all(
        part in markdown(handout) for part in (r"= \boxed{3.75}", "x > 0", r"\sum", "{(-3)}^{2}=1-{(-3)}")
    )


def test_the_page_never_cites_a_solution():
    handout = Handout()
    handout.exercise("Find the posterior.", solution=AFTER)
    handout.derivation(AFTER.mean())
    assert numbers(markdown(handout, "solutions")) == []


def test_placeholders():
    handout, chance = Handout(), AFTER.probability("p < 0.45")
    handout.text(
        r"{p:.3f}, {p:.1%}, {p}, {ends:.2f}, {n:,}, {tiny:.1e}, {who}, {other}, $\hat{p} = {p:.2f}$",
        p=chance, ends=AFTER.credible_interval(), n=12345, tiny=0.00012, who="A_b",
    )  # fmt: skip
    law = stats.beta(438, 544)
    p, (low, high) = law.cdf(0.45), law.interval(0.95)
    assert markdown(handout).strip() == (
        rf"${p:.3f}$, ${100 * p:.1f}\%$, ${p:.4f}$, $({low:.2f}, {high:.2f})$, $12{{,}}345$, $1.2 \times 10^{{-4}}$, "
        rf"A\_b, \{{other\}}, $\hat{{p}}={{{p:.2f}}}$"
    )
    handout.text("{i:.2f}", i=fisher_information(BINOMIAL))
    with pytest.raises(InputError, match="still has symbols"):
        markdown(handout)


def test_numbers_are_put_into_a_symbolic_result():
    after = posterior(Model("y ~ N(theta, sigma^2)", params="theta").iid("n"), "N(mu0, tau0^2)")
    handout = Handout()
    handout.values(after, {"y": [4.8, 5.6, 5.1, 4.9, 5.6], "sigma": 0.5, "mu0": 4, "tau0": 1})
    assert r"\frac{1}{1^{2}} + \frac{5}{0.5^{2}} = 21" in markdown(handout)
    assert rf"\approx {108 / 21:.3f}" in markdown(handout)
    with pytest.raises(InputError, match="mu0"):
        handout.values(after, {"y": [1], "sigma": 1, "tau0": 1})


@pytest.mark.parametrize("route", ["tex", "typst", "docx"])
def test_references_are_filled_in(route, tmp_path, pdflatex, without_tex):
    handout = Handout("Births", author="A. Lecturer", date=datetime.date(2026, 3, 4))
    handout.text("See {after}, {curve} and {second}.")
    handout.derivation(AFTER, label="after")
    handout.figure(figures.densities(AFTER), "From {after}.", label="curve")
    handout.table([[1]])
    handout.table([[2]], label="second")
    path = tmp_path / ("notes.docx" if route == "docx" else "notes.pdf")
    with without_tex() if route == "typst" else contextlib.nullcontext():
        text = text_of(handout.write(path)).replace("\N{NO-BREAK SPACE}", " ")
    assert "See (1), Figure 1 and Table 2." in text
    assert "Figure 1: From (1)." in text
    assert "A. Lecturer, 4 March 2026" in text
    if route == "docx":
        assert b"<m:f>" in zipfile.ZipFile(path).read("word/document.xml")


def test_marks_add_up():
    handout = Handout()
    handout.exercise("First.")
    handout.part("One.", marks=1)
    handout.part("Two.", marks=2)
    handout.exercise("Second.", marks=5)
    assert all(words in markdown(handout) for words in ("Exercise 1 (3 marks).", "(b)", "8 marks in all"))
    handout.part("Only.", marks=4)
    with pytest.raises(InputError, match="exercise 2 do not add up"):
        markdown(handout)


def test_slides_reveal_each_line_and_split_a_long_derivation(tmp_path):
    long = jeffreys_prior(Model("x ~ Weibull(shape=k, scale=s)", params="k, s"))
    short = (
        of(fisher_information(Model("x ~ Poisson(t)", params="t")))
        .write(tmp_path / "a.tex", slides=True)
        .read_text()
    )
    assert short.count(r"\begin{frame}") == 1
    assert sorted(set(re.findall(r"\\uncover<(\d)->", short))) == list("23456")
    assert "(continued)" in of(long).write(tmp_path / "b.tex", slides=True).read_text()


def test_variants_differ_and_repeat(cli, tmp_path):
    (tmp_path / "_draws.py").write_text("import symprior\nK = symprior.variant().randrange(10**9)")
    (tmp_path / "quiz.py").write_text(
        "import symprior, _draws\nh = symprior.Handout()\nh.exercise('{k}?', solution='Yes, {k}.', k=_draws.K)"
    )

    def built(count, seed):
        out = tmp_path / f"{count}-{seed}"
        assert (
            cli("build", "quiz.py", "--out", out, "--format", "md", "--variants", count, "--seed", seed)[0]
            == 0
        )
        return {path.name: re.findall(r"\d{4,}", path.read_text()) for path in sorted(out.iterdir())}

    two, three = built(2, 1), built(3, 1)
    assert list(two) == ["quiz-01-solutions.md", "quiz-01.md", "quiz-02-solutions.md", "quiz-02.md"]
    assert two["quiz-01-solutions.md"] == 2 * two["quiz-01.md"] != 2 * two["quiz-02.md"]
    assert two.items() <= three.items()
    assert built(2, 2) != two


@pytest.mark.parametrize("suffix", ["pdf", "docx"])
def test_a_missing_extra_is_named_and_nothing_of_the_users_is_lost(
    suffix, cli, tmp_path, monkeypatch, without_tex
):
    monkeypatch.setitem(sys.modules, "pypandoc", None)
    (tmp_path / "notes.tex").write_text("mine")
    with without_tex():
        status, _, error = cli("jeffreys", "y ~ Binomial(n, p)", "--params", "p", "-o", f"notes.{suffix}")
    assert (status, (tmp_path / "notes.tex").read_text()) == (2, "mine")
    assert 'pip install "symprior[pdf]"' in error
    assert {path.name for path in tmp_path.iterdir()} - {"notes.tex"} == (
        {"notes-symprior.tex"} if suffix == "pdf" else set()
    )


def test_no_sentence_gives_a_blank_line_away():
    handout = of(posterior(Model("y ~ Binomial(23, p)", params="p"), "Beta(1, 1)", [8]).mode(), blank=[2, 3])
    assert "{8}{23}" in markdown(handout, "solutions")
    assert not re.search(r"\{8\}\{23\}|8/23", markdown(handout, "student"))


def test_numbers_go_into_a_variance_as_it_was_defined():
    model = Model("y ~ N(0, variance=v)", params="v > 0").iid("n")
    handout = Handout()
    after = posterior(
        model,
        Density("Scaled inverse chi-squared(nu0, sigma0^2)", over="v > 0", known="nu0 > 0, sigma0 > 0"),
    )
    handout.values(after, {"nu0": 4, "sigma0": 1, "y": [1, 3]})
    assert "sqrt" not in markdown(handout)
    assert f"(6, {(4 + 1 + 9) / 6:.3f})" in markdown(handout)


@pytest.mark.parametrize(
    ("model", "prior", "point", "answers"),
    [
        (BINOMIAL, "Beta(a, b)", {"a": 20, "b": 30, "n": 100, "y": 17}, ["37", "113"]),
        (
            Model("y ~ N(mu, sigma^2)", params="mu", known="sigma > 0"),
            "N(mu0, tau0^2)",
            {"sigma": 0.5, "mu0": 4, "tau0": 2, "y": 5},
            ["4.25", "4.941"],  # 1/4 + 4, and (1 + 20)/4.25
        ),
    ],
)
def test_the_values_of_a_blank_result_are_blank(model, prior, point, answers):
    after, handout = posterior(model, prior), Handout()
    last = sum(isinstance(item, ShownLine) for item in shown(after.record, "lecture"))
    handout.values(after, point)
    handout.derivation(after, blank=[last - 1, last])
    for answer in answers:
        assert answer in markdown(handout, "solutions")
        assert answer not in markdown(handout, "student")
