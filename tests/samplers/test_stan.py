"""The exported Stan, compiled by the real compiler. One program holds every case, since each build is slow."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from cmdstanpy import CmdStanModel, cmdstan_path
from exported import CASES, density, expected
from scipy import integrate, stats

from symprior import Model, jeffreys_prior

SIZES = {"J": 3, "K": 3, "n": 4, "p": 2}
DRAWS = [0.3, -1.9, 0.8, 6.1, -0.4, 0.1, -3.3, 1.2, 0.6, -14.0, 0.9, -0.7]


def _functions(code):
    return re.findall(r"^  real .*?^  }$", code, re.DOTALL | re.MULTILINE)


def _literal(kind, value):
    if kind.startswith("array"):
        return "{" + ", ".join(_literal(kind.split()[-1], own) for own in value) + "}"
    return json.dumps(value) + "'" * (kind == "vector")


def _call(name, variables, known):
    function, signature = re.search(rf"({name}_lp[dm]f)\((.*)\) {{", density(name).to_stan(name)).groups()
    arguments = [own.rsplit(" ", 1) for own in signature.split(", ")]
    values = [*variables, *({**SIZES, **known}[x.removesuffix("_")] for _, x in arguments[len(variables) :])]
    first, *others = (_literal(kind, value) for (kind, _), value in zip(arguments, values, strict=True))
    return f"{function}({first} | {', '.join(others)})"


def _built(folder, code):
    (path := folder / "model.stan").write_text(code)
    return CmdStanModel(stan_file=path, cpp_options={"O": 1})


@pytest.fixture(scope="module")
def values(tmp_path_factory):
    functions = dict.fromkeys(own for name in CASES for own in _functions(density(name).to_stan(name)))
    lines = []
    for name, (_, _, points, outside) in CASES.items():
        calls = [_call(name, *point) for point in (*points, *([(outside, points[0][1])] if outside else []))]
        lines.append(f"array[{len(calls)}] real {name} = {{{', '.join(calls)}}};")
    code = (
        "functions {\n" + "\n".join(functions) + "\n}\ngenerated quantities {\n" + "\n".join(lines) + "\n}\n"
    )
    fit = _built(tmp_path_factory.mktemp("values"), code).sample(
        fixed_param=True, chains=1, iter_sampling=1, sig_figs=18, seed=1, show_progress=False
    )
    return {name: draws[0] for name, draws in fit.stan_variables().items()}


@pytest.mark.parametrize("name", CASES)
def test_values(name, values):
    count = len(CASES[name][2])
    assert values[name][:count] - values[name][0] == pytest.approx(expected(name), rel=1e-9, abs=1e-7)
    assert list(values[name][count:]) == ([-np.inf] if CASES[name][3] else [])


@pytest.mark.parametrize("name", CASES)
def test_the_lines_in_the_comment_compile(name, tmp_path):
    code = density(name).to_stan()
    (path := tmp_path / "model.stan").write_text(
        code + "\n".join(re.findall(r"^//   (.*)", code, re.MULTILINE))
    )
    done = subprocess.run(
        [Path(cmdstan_path(), "bin", "stanc"), path], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr


def test_a_fit_with_a_jeffreys_prior_matches_quadrature(tmp_path):
    """The declaration and the statement are those that the code's own comment gives."""
    prior = jeffreys_prior(Model("x ~ t(df=nu)", params="nu"))
    code = prior.to_stan()
    parameters, model = re.findall(r"^//   (.*)", code, re.MULTILINE)
    model = model.replace("}", "x ~ student_t(nu, 0, 1); }")
    program = f"{code}data {{ vector[{len(DRAWS)}] x; }}\n{parameters}\n{model}"
    fit = _built(tmp_path, program).sample(
        {"x": DRAWS}, chains=2, iter_sampling=10_000, seed=1, show_progress=False
    )

    def weight(nu):
        return prior.at({"nu": nu}) * stats.t.pdf(DRAWS, nu).prod()

    total, first = (
        integrate.quad(lambda nu, f=f: f(nu) * weight(nu), 0, 400, points=[1, 5], epsabs=0)[0]
        for f in (np.ones_like, np.log)
    )
    assert np.log(fit.stan_variable("nu")).mean() == pytest.approx(first / total, abs=0.025)
