"""Slips in an indexed model or its data, and its files and commands."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from symprior import Density, InputError, Model, change_variables, full_conditionals, posterior

COUNTS = "y[i] ~ Poisson(t[i]*theta) for i in 1..n"
GROUPS = "y[i, j] ~ N(theta[j], 1) for j in 1..J, i in 1..n[j]"
FILE = f"# Faults\n{COUNTS}\nparams: theta > 0  # a rate\nknown: t[i] > 0\n"
PRIOR = "Gamma(shape=2, rate=1)"


def counts():
    return Model(COUNTS, params="theta > 0", known="t[i] > 0")


def pointed_at(error):
    *_, line, caret = str(error).split("\n")
    return line[caret.index("^") :]


@pytest.mark.parametrize(
    ("text", "words", "place"),
    [
        ("y[i] ~ Poisson(t[j]*theta) for i in 1..n", "j", "t[j]"),
        ("y[i] ~ Poisson(t*theta) for i in 1..n", "needs an index", "t*theta"),
        ("y ~ Poisson(t[i]*theta) for i in 1..n", "needs that index", "y ~"),
        ("y[i] ~ Poisson(t[i, i]*theta) for i in 1..n", "number of indices", "t[i, i]"),
        ("y[i] ~ Poisson(t[i]*theta) for i in 1..n; y[i] = 2*t[i]", "drawn and defined", "y[i] ="),
        ("y[i] ~ Poisson(theta) for i in 1..n; y[i] ~ Poisson(1) for i in 1..n", "drawn twice", "y[i] ~ Poisson(1)"),
        ("y[i] ~ Poisson(theta + y[i+1]) for i in 1..n", "only earlier entries", "y["),
        ("y[i] ~ Poisson(t[i]*theta) for i in 1..n; z[i] ~ Poisson(t[i]) for i in 1..m", "runs to n", "t[i])"),
        ("y[i] ~ Poisson(theta) for i in 1..n; z ~ N(y[n+1], 1)", "no line draws", "y[n+1]"),
        ("y[i] ~ Poisson(t[i]*theta) for i in n", "1..n", "i in n"),
    ],
)  # fmt: skip
def test_a_slip_in_a_line_is_pointed_at(text, words, place):
    with pytest.raises(InputError, match=words) as error:
        Model(text, params="theta > 0", known="t[i] > 0")
    assert pointed_at(error.value).startswith(place)


@pytest.mark.parametrize(
    "text",
    ["a ~ N(b, 1); b ~ N(a, 1)", "a[t] ~ N(b[t-1], 1) for t in 1..n; b[t] ~ N(a[t+1], 1) for t in 0..n-1"],
)
def test_lines_that_draw_each_other_are_refused(text):
    with pytest.raises(InputError, match="each mention the other"):
        Density(text)


@pytest.mark.parametrize(
    ("observed", "words"),
    [
        ({"y": [1, 2, 3], "t": [1, 2]}, "t has 2 values, but needs 3.*length of y"),
        ({"y": [1, 2]}, "has no t"),
        ({"y": [1, 2], "t": [1, 2], "tt": [1, 2]}, "tt, which is not in the model"),
        ({"y": [1, 2.5], "t": [1, 2]}, r"y\[2\] is 2.5"),
        ({"y": [1, 2], "t": [0, 2]}, r"t\[1\] is 0"),
        ({"y": [1, np.nan], "t": [1, 2]}, "Value 2 of y is missing"),
        ({"y": [1, "two"], "t": [1, 2]}, "Value 2 of y is 'two'"),
        ({"y": [[1, 2]], "t": [1, 2]}, "one index"),
        ({"y": [1, 2], "t": [1, 2], "n": 3}, "needs 3"),
        ({"y": [1, 2], "t": [1, 2], "theta": 3}, "theta is an unknown"),
        ("counts.csv", "read_data"),
    ],
)
def test_a_slip_in_the_data_is_named(observed, words):
    with pytest.raises(InputError, match=words):
        posterior(counts(), PRIOR, observed)


@pytest.mark.parametrize(
    "to", ["u[i] = x[i] - x[i-1], b = b", "u = x[1], b = b", "u[i] = x[i], c = b*i", "u[i] = x[i]"]
)
def test_a_map_must_go_entry_by_entry(to):
    with pytest.raises(InputError, match=r"entry by entry|one new variable for each"):
        change_variables(Density("x[i] ~ N(b, 1) for i in 1..n; b ~ N(0, 1)"), to)


def test_a_table_is_read_by_name():
    table = np.array([(1.5, 9, 3), (2, 9, 0)], [("t", float), ("ward", int), ("y", int)])
    assert float(posterior(counts(), PRIOR, table).mean()) == pytest.approx(5 / 4.5)


def test_columns_of_indices_put_the_rows_in_order():
    chain = Model("y[t] ~ N(r*y[t-1], 1) for t in 1..n", params="r real")
    assert float(posterior(chain, "flat", {"t": [3, 2, 1, 0], "y": [3, 1, 2, 1]}).mean()) == pytest.approx(
        7 / 6
    )
    dated = {"t": ["2020-03-01", "2020-01-01", "2020-02-01"], "y": [3, 1, 2]}
    assert float(posterior(chain, "flat", dated).mean()) == pytest.approx(8 / 5)
    with pytest.raises(InputError, match="must count 0, 1"):
        posterior(chain, "flat", {"t": [2001, 2002], "y": [3, 1]})
    with pytest.raises(InputError, match="no gap"):
        posterior(chain, "flat", {"t": [4, 2, 1, 0], "y": [3, 1, 2, 1]})
    cells = Model("y[i, j] ~ Poisson(lam[j]) for i in 1..I, j in 1..J", params="lam[j] > 0")
    table = {"i": [1, 1, 2, 2], "j": [1, 2, 2, 1], "y": [1, 10, 20, 2]}
    assert float(posterior(cells, "Exponential(1)", table).mean("lam[1]")) == pytest.approx(4 / 3)
    with pytest.raises(InputError, match="missing or comes twice"):
        posterior(cells, "Exponential(1)", table | {"j": [1, 2, 2, 2]})


@pytest.mark.parametrize(
    ("prior", "words"),
    [("theta ~ Exponential(rate=b); b ~ Exponential(rate=t)", "t is an array"),
     ("theta ~ Exponential(rate=b[1]); b[k] ~ Exponential(rate=i) for k in 1..2", "i is an index")],
)  # fmt: skip
def test_a_prior_may_not_reuse_the_name_of_an_array_or_an_index(prior, words):
    with pytest.raises(InputError, match=words):
        full_conditionals(counts(), prior)


def test_a_set_that_moves_with_its_own_array_is_refused():
    with pytest.raises(InputError, match="its own entries"):
        Model("y[t] ~ Binomial(y[t-1], p) for t in 1..n", params="p")


def test_a_long_table_gives_the_groups():
    model = Model(GROUPS, params="theta[j] real")
    gibbs = full_conditionals(model, "N(0, 1)", {"j": ["b", "a", "b"], "y": [1, 7, 2]})
    assert gibbs["theta"].at({"j": 1, "theta": [0.4, 0]}) == pytest.approx(stats.norm.pdf(0.4, 1, 3**-0.5))
    with pytest.raises(InputError, match=r"both 'B\.' and 'b'"):
        full_conditionals(model, "N(0, 1)", {"j": ["b", "a", "B."], "y": [1, 7, 2]})


@pytest.mark.parametrize(
    "saved", [FILE, "\ufeff" + FILE.replace("\n", "\r\n"), FILE.rstrip().replace("params", " Params ")]
)
def test_a_model_in_a_file(saved, tmp_path):
    (path := tmp_path / "model.txt").write_bytes(saved.encode())
    assert Model(path).expr == counts().expr


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        (FILE.encode("utf-16"), "not UTF-8"),
        (b"params: theta > 0", "no density"),
        (b"parameters: a", "Line 1"),
    ],
)
def test_a_file_that_is_no_model(saved, words, tmp_path):
    (path := tmp_path / "model.txt").write_bytes(saved)
    with pytest.raises(InputError, match=words):
        Model(path)


@pytest.mark.parametrize(
    "options",
    [
        ["--observed-file", "faults.csv", "--column", "y=faults"],
        ["--observed-file", "faults.csv", "--column", "faults", "--column", "t = 3"],
        ["--observed", "y = 3 0; t = 1.5, 2"],
        ["--observed", "3", "0", "--observed", "t[i]=1.5 2"],
        ["--observed-file", "faults.csv", "--column", "y=faults", "--observed", "t = 1.75 1.75"],
    ],
)
def test_named_data_on_the_command_line(cli, options):
    Path("model.txt").write_text(FILE)
    Path("faults.csv").write_text("Faults in May\n\nsite;faults;t\nA;3;1,5\nB;0;2\n")
    status, out, _ = cli("posterior", "model.txt", "--prior", PRIOR, "--json", *options)
    assert (status, json.loads(out)["family"]["args"]) == (0, {"shape": "5", "rate": "9/2"})


def test_a_formula_that_ends_like_a_file_is_a_formula(cli):
    assert cli("proper", "2.e3", "--over", "0 < x < 1")[0] == 0


def test_a_missing_column_is_named(cli):
    Path("model.txt").write_text(FILE)
    Path("faults.csv").write_text("y,hours\n3,1.5\n")
    status, _, err = cli("posterior", "model.txt", "--prior", PRIOR, "--observed-file", "faults.csv")
    assert status == 2
    assert "no column 't'" in err


def test_gibbs_on_the_command_line(cli):
    Path("marks.csv").write_text("school,y\nNorth,1\nSouth,7\nNorth,2\n")
    model = [
        GROUPS,
        "--params",
        "theta[j] real",
        "--observed-file",
        "marks.csv",
        "--column",
        "j=school",
        "--json",
    ]
    status, out, _ = cli("gibbs", *model, "--prior", "theta[j] ~ N(mu, 1) for j in 1..J; mu ~ flat")
    found = json.loads(out)
    assert (status, found["propriety"], list(found["conditionals"])) == (0, "proved", ["theta[j]", "mu"])
    assert found["conditionals"]["mu"]["family"]["args"]["variance"] == "1/2"
    status, out, _ = cli(
        "gibbs", *model, "--prior", "theta[j] ~ N(0, variance=w) for j in 1..J; w ~ kernel(1/w)"
    )
    assert (status, json.loads(out)["reason"]) == (1, "improper")
