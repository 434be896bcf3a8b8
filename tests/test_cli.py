"""The command line: statuses, files and JSON."""

import json
import shlex
import subprocess
import sys

import pytest
import sympy as sp
from typesetting import complaints

from symprior.cli import symprior as commands

BINOMIAL = '"y ~ Binomial(n, p)" --params p'
MAIN_JOB = [
    ('fisher "theta*x^(theta-1)" --data "0 < x < 1" --params "theta > 0"', 0),
    (f"jeffreys {BINOMIAL}", 0),
    (f'invariance {BINOMIAL} --to "phi = logit(p)" --rule flat', 1),
    ('transform "1" --over "0 < p < 1" --to "phi = logit(p)"', 0),
    ('posterior "y ~ Binomial(50, p)" --params p --prior "Beta(10, 40)" --observed 7', 0),
]


@pytest.mark.parametrize(("line", "status"), MAIN_JOB)
def test_the_main_job_writes_latex_that_compiles(line, status, cli, tmp_path, pdflatex):
    assert cli(*shlex.split(line), "-o", "out.tex")[0] == status
    assert complaints(pdflatex, tmp_path / "out.tex") == []


@pytest.mark.parametrize(
    ("line", "status"),
    [
        (f'fisher {BINOMIAL} --claim "n/(p*(1-p))"', "proved"),
        (f'fisher {BINOMIAL} --claim "-n/(p*(1-p))"', "refuted"),
        ('fisher "-p^x/(x log(1-p))" --data "x in 1..oo" --params "0 < p < 1"', "done"),
        ('fisher "1/t" --data "0 < x < t" --params "t > 0"', "does-not-exist"),
        ('proper "x^a" --over "0 < x < 1" --known "a real"', "conditional"),
        ('conjugate "x ~ Cauchy(t, 1)" --params t', "undecided"),
    ],
)
def test_statuses(line, status, cli):
    code, out, _ = cli(*shlex.split(line), "--json")
    assert json.loads(out)["status"] == status
    assert code == {"done": 0, "proved": 0, "refuted": 1, "does-not-exist": 1}.get(status, 3)


def test_json_rebuilds_the_formula_whatever_the_names(cli):
    found = json.loads(cli("fisher", "x ~ Poisson(lambda)", "--params", "lambda", "--json")[1])
    assert sp.sympify(found["srepr"]) == 1 / sp.Symbol("lambda")
    assert (found["latex"], found["conditions"]) == (r"\frac{1}{\lambda}", [])
    assert "take logs" in [step["reason"] for step in found["steps"]]


@pytest.mark.parametrize(
    ("density", "message"),
    [("2t x^(t-1)", "total is 2"), ("t x^(s-1)", "s is not declared"), ("t x^(t-1", "never closed")],
)
def test_bad_input_overwrites_nothing(density, message, cli, tmp_path):
    (tmp_path / "out.tex").write_text("mine")
    status, out, error = cli("fisher", density, "--data", "0 < x < 1", "--params", "t > 0", "-o", "out.tex")
    assert (status, out, (tmp_path / "out.tex").read_text()) == (2, "", "mine")
    assert message in error


def test_observations_from_a_file(cli, tmp_path):
    (tmp_path / "counts.csv").write_bytes(b"\xef\xbb\xbfWeekly faults\r\nweek;count\r\n1;3\r\n;\r\n2;4\r\n")
    out = cli(
        *shlex.split(
            'posterior "x ~ Poisson(t)" --params t --prior jeffreys --observed-file counts.csv --column count --json'
        )
    )[1]
    assert json.loads(out)["family"] == {"name": "Gamma", "args": {"shape": "15/2", "rate": "2"}}


@pytest.mark.parametrize(
    "line",
    [
        MAIN_JOB[3][0],
        MAIN_JOB[4][0],
        'predictive "y ~ Binomial(9, p)" --params p --prior "Beta(2, 3)"',
        'posterior "x ~ Normal(mean=m, variance=v)" --params "m, v" --prior 1/v --observed "4, 5, 7, 8, 11"',
    ],
)
def test_plots(line, cli, tmp_path):
    assert cli(*shlex.split(line), "--plot", "figure.svg")[0] == 0
    assert "<svg" in (tmp_path / "figure.svg").read_text()


def test_check_counts_the_lines_of_the_file(cli, tmp_path):
    (tmp_path / "steps.txt").write_bytes(
        "\ufeffover: 0 < p < 1\r\n\r\n1/p + 1/(1-p)\r\n= 1/(p(1-p))\r\n∝ 1/p\r\n".encode()
    )
    status, out, _ = cli("check", "steps.txt")
    assert status == 1
    assert "Line 5 does not follow" in out


@pytest.mark.parametrize("name", sorted(set(commands.commands) - {"audit", "build", "check"}))
def test_the_examples_in_the_help_run(name, cli):
    examples = [
        line.split("symprior", 1)[1]
        for line in cli(name, "--help")[1].splitlines()
        if line.startswith("  symprior ")
    ]
    assert examples
    assert all(cli(*shlex.split(example))[0] != 2 for example in examples)


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("import symprior.cli", ["sympy", "numpy"]),
        (
            "from symprior import Model, jeffreys_prior; jeffreys_prior(Model('x ~ Poisson(t)', params='t'))",
            ["matplotlib", "jinja2", "latex2mathml", "markdown_it"],
        ),
    ],
)
def test_what_is_not_needed_is_not_imported(code, heavy):
    probe = f"{code}; import sys; print([name for name in {heavy} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "[]"


@pytest.mark.parametrize("observed", [["3", "4", "1"], ["3,", "4,", "1"], ["3 4 1"]])
def test_observations_need_no_quotes(cli, observed):
    model = ("x ~ Poisson(t)", "--params", "t")
    status, out, _ = cli("posterior", "--observed", *observed, *model, "--prior", "reference", "--json")
    assert (status, json.loads(out)["family"]["args"]) == (0, {"shape": "17/2", "rate": "3"})


def test_a_reference_prior_takes_its_order(cli):
    model = (
        "x ~ N(mu, sigma^2)",
        "--params",
        "mu, sigma",
        "--prior",
        "reference",
        "--observed",
        -1,
        2,
        5,
        "--json",
    )
    assert cli("posterior", *model)[0] == 2
    status, out, _ = cli("posterior", *model, "--order", "mu; sigma")
    assert status == 0
    assert "sigma**4)" in json.loads(out)["expr"]  # three observations, and the prior 1/σ


def test_json_holds_a_product_over_data(cli):
    line = 'posterior "x ~ Cauchy(m, 1)" --params m --prior 1 --observed 1 2 4 7 9 --json'
    assert r"\prod" in json.loads(cli(*shlex.split(line))[1])["latex"]
