"""Every named family against scipy.stats."""

import numpy as np
import pytest
import sympy as sp
import sympy.stats
from scipy import integrate, stats

from symprior import Density, InputError, Model, fisher_information
from symprior.export.to_scipy import _SCIPY
from symprior.probability.families import families

ORACLES = {
    "Beta(2, 3.5)": stats.beta(2, 3.5),
    "Uniform(-1, 3)": stats.uniform(-1, 4),
    "Gamma(shape=2.5, rate=3)": stats.gamma(2.5, scale=1 / 3),
    "gamma(2.5, scale=3)": stats.gamma(2.5, scale=3),
    "Inverse gamma(3, 2)": stats.invgamma(3, scale=2),
    "Normal(1, sd=3)": stats.norm(1, 3),
    "NORMAL(1, variance=4)": stats.norm(1, 2),
    "N(mean=1, precision=4)": stats.norm(1, 0.5),
    "Lognormal(0.5, sigma=2)": stats.lognorm(2, scale=np.exp(0.5)),
    "Pareto(shape=3, scale=2)": stats.pareto(3, scale=2),
    "Lomax(shape=3, scale=2)": stats.lomax(3, scale=2),
    "Beta prime(2, 3)": stats.betaprime(2, 3),
    "Cauchy(1, 2)": stats.cauchy(1, 2),
    "Student t(5, 1, scale=2)": stats.t(5, 1, 2),
    "t(5)": stats.t(5),
    "Von Mises(0, 2)": stats.vonmises(2),
    "Bernoulli(0.3)": stats.bernoulli(0.3),
    "Binomial(9, 0.3)": stats.binom(9, 0.3),
    "Poisson(2.5)": stats.poisson(2.5),
    "Negative binomial(2.5, 0.3)": stats.nbinom(2.5, 0.3),
    "Beta-binomial(9, 2, 3)": stats.betabinom(9, 2, 3),
    "Geometric(0.3, start=1)": stats.geom(0.3),
    "Geometric(0.3, start=0)": stats.geom(0.3, loc=-1),
    "Hypergeometric(total=20, successes=7, draws=5)": stats.hypergeom(20, 7, 5),
    "Logarithmic(0.6)": stats.logser(0.6),
    "Zeta(2.5)": stats.zipf(2.5),
    "Yule-Simon(2.5)": stats.yulesimon(2.5),
    "Discrete uniform(2, 7)": stats.randint(2, 8),
    "Exponential(rate=3)": stats.expon(scale=1 / 3),
    "Exponential(mean=3)": stats.expon(scale=3),
    "Chi-squared(5)": stats.chi2(5),
    "Scaled inverse chi-squared(5, scale=2)": stats.invgamma(2.5, scale=10),
    "F(4, 7)": stats.f(4, 7),
    "Weibull(shape=2.5, scale=3)": stats.weibull_min(2.5, scale=3),
    "Frechet(shape=2.5, scale=3)": stats.invweibull(2.5, scale=3),
    "Gumbel(1, 2)": stats.gumbel_r(1, 2),
    "Logistic(1, 2)": stats.logistic(1, 2),
    "Log-logistic(shape=2.5, scale=3)": stats.fisk(2.5, scale=3),
    "Laplace(1, 2)": stats.laplace(1, 2),
    "Rayleigh(2)": stats.rayleigh(scale=2),
    "Maxwell(2)": stats.maxwell(scale=2),
    "Half-normal(scale=2)": stats.halfnorm(scale=2),
    "Half-Cauchy(2)": stats.halfcauchy(scale=2),
    "Inverse Gaussian(2, 3)": stats.invgauss(2 / 3, scale=3),
    "Levy(2)": stats.levy(scale=2),
    "Nakagami(2, 9)": stats.nakagami(2, scale=3),
    "Burr(2, 3)": stats.burr12(2, 3),
}
JOINT = {
    "Dirichlet(2, 3, 4)": ((0.2, 0.3), stats.dirichlet([2, 3, 4]).pdf([0.2, 0.3, 0.5])),
    "Multinomial(6, 0.2, 0.3, 0.5)": ((1, 2), stats.multinomial(6, [0.2, 0.3, 0.5]).pmf([1, 2, 3])),
    "Normal-inverse-gamma(1, 2, 3, 4)": ((0.5, 1.5), stats.normal_inverse_gamma(1, 2, 3, 4).pdf(0.5, 1.5)),
    "Normal-gamma(1, 2, 3, 4)": (
        (0.5, 1.5),
        stats.norm(1, 3**-0.5).pdf(0.5) * stats.gamma(3, scale=1 / 4).pdf(1.5),
    ),
}

# Kernels, so that the family is recognised and not read back. No argument is 0 or 1, and no two are equal.
KERNELS = {
    "Beta": ("x^1.5*(1 - x)^2.5", "0 < x < 1"),
    "Uniform": ("7", "-2 < x < 3"),
    "Gamma": ("x^1.5*exp(-3*x)", "x > 0"),
    "Inverse gamma": ("x^-4.5*exp(-2/x)", "x > 0"),
    "Normal": ("exp(-(x + 2)^2/18)", "x real"),
    "Lognormal": ("exp(-2*(log(x) + 3/4)^2)/x", "x > 0"),
    "Pareto": ("x^-4.5", "x > 2"),
    "Lomax": ("(2 + x)^-4.5", "x > 0"),
    "Beta prime": ("x^1.5/(1 + x)^6", "x > 0"),
    "Cauchy": ("1/(9 + (x + 2)^2)", "x real"),
    "Student t": ("(45 + (x + 2)^2)^-3", "x real"),
    "Bernoulli": ("(3/7)^x", "x in 0..1"),
    "Binomial": ("binomial(9, x)*(3/7)^x", "x in 0..9"),
    "Poisson": ("2.5^x/x!", "x in 0..oo"),
    "Negative binomial": ("gamma(x + 2.5)*0.3^x/x!", "x in 0..oo"),
    "Beta-binomial": ("binomial(9, x)*gamma(x + 2.5)*gamma(12.5 - x)", "x in 0..9"),
}


@pytest.mark.parametrize(("call", "oracle"), ORACLES.items(), ids=ORACLES)
def test_density_and_support(call, oracle):
    density = Density(call, over="x")
    height = getattr(oracle, "pmf", None) or oracle.pdf
    for x in oracle.ppf([0.1, 0.5, 0.9]):
        assert density.at({"x": x}) == pytest.approx(height(x), rel=1e-10)
    (support,) = density.support.values()
    assert "Mises" in call or (float(support.inf), float(support.sup)) == pytest.approx(oracle.support())


@pytest.mark.parametrize("call", JOINT)
def test_joint_density(call):
    (x, y), wanted = JOINT[call]
    assert Density(call, over="x, y").at({"x": x, "y": y}) == pytest.approx(wanted)


@pytest.mark.parametrize("name", sorted(_SCIPY.keys() - {"Dirichlet"}))
def test_to_scipy(name):
    density = Density(KERNELS[name][0], over=KERNELS[name][1])
    found, (support,) = density.to_scipy(), density.support.values()
    assert density.family.name == name
    low, high = float(support.inf), float(support.sup)
    assert found.support() == (low, high)
    kernel = sp.lambdify("x", density.expr, "scipy")
    if hasattr(found, "pmf"):
        height, mass = found.pmf, kernel(np.arange(low, min(high, 100) + 1)).sum()
    else:
        height, mass = found.pdf, integrate.quad(kernel, low, high)[0]
    for x in found.ppf([0.1, 0.5, 0.9]):
        assert height(x) == pytest.approx(density.at({"x": x}) / mass)


@pytest.mark.parametrize("over", ["0 < x < 1, 0 < y < 1 - x", "0 < y < 1, 0 < x < 1 - y"])
def test_dirichlet_to_scipy(over):
    density = Density("x*y^2*(1 - x - y)^4", over=over)
    mass = integrate.dblquad(lambda y, x: x * y**2 * (1 - x - y) ** 4, 0, 1, 0, lambda x: 1 - x)[0]
    point = dict(zip(density.support, (0.2, 0.3), strict=True))
    assert density.to_scipy().pdf([0.2, 0.3, 0.5]) == pytest.approx(density.at(point) / mass)


def test_kumaraswamy_is_a_power_of_a_beta():
    assert Density("Kumaraswamy(2, 3)", over="x").at({"x": 0.4}) == pytest.approx(
        stats.beta(1, 3).pdf(0.16) * 0.8
    )


def test_every_family_has_an_oracle():
    calls = [*ORACLES, *JOINT, "Kumaraswamy(2, 3)"]
    assert all(any(call.startswith(f"{family.name}(") for call in calls) for family in families())


@pytest.mark.parametrize(
    "call", ["Gamma(a, b)", "Normal(a, b)", "Geometric(b)", "Exponential(b)", "Weibull(a, b)"]
)
def test_an_ambiguous_call_is_refused_with_the_choices(call):
    with pytest.raises(InputError, match=r"\w+=…"):
        Model(f"x ~ {call}", params="b")


def test_a_misspelt_family_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean Binomial"):
        Model("y ~ Binomal(n, p)", params="p")


def test_sympy_stats_variables():
    k, theta, n, p = (
        *sp.symbols("k theta", positive=True),
        sp.Symbol("n", integer=True, positive=True),
        sp.Symbol("p"),
    )
    assert fisher_information(Model(sympy.stats.Gamma("X", k, theta), params=[theta])).expr == k / theta**2
    assert (
        fisher_information(Model(sympy.stats.Kumaraswamy("X", k, theta), params=[theta])).expr == 1 / theta**2
    )
    binomial = Model(sympy.stats.Binomial("Y", n, p), params={p: sp.Interval.open(0, 1)})
    assert fisher_information(binomial).expr == n / (p * (1 - p))
