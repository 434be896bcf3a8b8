"""The exported PyTensor expressions, in the real PyMC."""

import runpy

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from exported import CASES, density, expected
from scipy import integrate, special

from symprior import Model, jeffreys_prior

TIMES = np.array([1.2, 0.7, 3.1, 2.2, 0.4, 1.5, 0.9])


@pytest.mark.parametrize("name", CASES)
def test_values_and_gradients(name):
    _, _, points, outside = CASES[name]
    names = [*(x.name for x in density(name).variables), *points[0][1]]
    inputs = [pt.tensor(shape=[None] * np.ndim(v)) for v in (*points[0][0], *points[0][1].values())]
    log = density(name).to_pymc(**dict(zip(names, inputs, strict=True)))
    slopes = pt.grad(log, inputs[: len(points[0][0])])
    function = pytensor.function(inputs, [log, *slopes], mode="FAST_COMPILE")
    found = [function(*variables, *known.values()) for variables, known in points]
    assert [own[0] - found[0][0] for own in found] == pytest.approx(expected(name), rel=1e-9, abs=1e-7)
    assert all(np.isfinite(part).all() for own in found for part in own)
    assert outside is None or function(*outside, *points[0][1].values())[0] == -np.inf


def test_the_written_module_serves_pymc(tmp_path):
    (path := tmp_path / "prior.py").write_text(density("degrees").to_python())
    log = runpy.run_path(path)["prior_pymc"](np.array([nu for (nu,), _ in CASES["degrees"][2]])).eval()
    assert log - log[0] == pytest.approx(expected("degrees"), abs=1e-8)


def test_a_fit_with_a_jeffreys_prior_matches_quadrature():
    prior = jeffreys_prior(Model("x ~ Gamma(shape=a, rate=b)", params="a, b"))
    with pm.Model():
        a, b = pm.HalfFlat("a"), pm.HalfFlat("b")
        pm.Potential("prior", prior.to_pymc(a=a, b=b))
        pm.Gamma("x", alpha=a, beta=b, observed=TIMES)
        draws = pm.sample(4_000, chains=2, cores=1, random_seed=1, progressbar=False).posterior["a"]

    def weight(a):  # the rate is integrated out by hand
        n = len(TIMES)
        log = (
            special.gammaln(n * a)
            - n * a * np.log(TIMES.sum())
            - n * special.gammaln(a)
            + a * np.log(TIMES).sum()
        )
        return np.exp(log) * np.sqrt(a * special.polygamma(1, a) - 1)

    total, first = (
        integrate.quad(lambda a, k=k: a**k * weight(a), 0, 200, points=[1, 5], epsabs=0)[0] for k in (0, 1)
    )
    assert float(draws.mean()) == pytest.approx(first / total, rel=0.04)
