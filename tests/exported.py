"""Densities to export, each with points at which mpmath gives its logarithm from a formula written out here."""

import functools

import mpmath as mp

from symprior import Density, Model, jeffreys_prior, posterior

WIDE = [1e-9, 1e-4, 0.3, 3.0, 31.0, 33.0, 1e3, 1e6, 1e11]
TIMES = [0.8, 1.9, 1.1, 2.7]


def _jeffreys(*args, **tables):
    return lambda: jeffreys_prior(Model(*args, **tables))


def _t(nu):
    return mp.log(mp.psi(1, nu / 2) - mp.psi(1, (nu + 1) / 2) - 2 * (nu + 5) / (nu * (nu + 1) * (nu + 3))) / 2


def _beta(a, b):
    return mp.log(mp.psi(1, a) * mp.psi(1, b) - mp.psi(1, a + b) * (mp.psi(1, a) + mp.psi(1, b))) / 2


def _von_mises(k):
    ratio = mp.besseli(1, k) / mp.besseli(0, k)
    return mp.log(1 - ratio / k - ratio**2) / 2


def _weibull(k, c):
    return -k - c + sum(mp.log(k / c) + (k - 1) * mp.log(x / c) - (x / c) ** k for x in TIMES)


def _negative_binomial(y, r, m):
    return (
        mp.loggamma(y + r)
        - mp.loggamma(r)
        - mp.loggamma(y + 1)
        + r * mp.log(r / (r + m))
        + y * mp.log(m / (r + m))
    )


def _rates(r, a):
    return -a + sum((a - 1) * mp.log(x) - x - mp.loggamma(a) for x in r)


def _schools(theta, mu, tau):
    seen = sum(-(((y - t) / s) ** 2) / 2 for y, s, t in zip([28, 8, -3], [15, 10, 16], theta, strict=True))
    return seen - sum(((t - mu) / tau) ** 2 / 2 + mp.log(tau) for t in theta) - mu**2 / 50 - tau


# The density; its logarithm, up to a constant; its variables and known symbols at each point; a point outside.
CASES = {
    "degrees": (_jeffreys("x ~ t(df=nu)", params="nu"), _t, [((nu,), {}) for nu in WIDE], (-1.0,)),
    "shape": (
        _jeffreys("x ~ Gamma(shape=a, rate=b)", params="a, b"),
        lambda a, b: mp.log(a * mp.psi(1, a) - 1) / 2 - mp.log(b),
        [((a, 1 / a), {}) for a in WIDE],
        (1.0, 0.0),
    ),
    "shapes": (
        _jeffreys("x ~ Beta(a, b)", params="a, b"),
        _beta,
        [(pair, {}) for pair in [(2.0, 3.0), (1e-5, 1e-5), (1e-3, 40.0), (1e5, 3e5), (1e4, 0.5)]],
        (-2.0, 1.0),
    ),
    "concentration": (
        _jeffreys("exp(k cos(x))/(2 pi besseli(0, k))", data="-pi < x < pi", params="k > 0"),
        _von_mises,
        [((k,), {}) for k in WIDE],
        (-1.0,),
    ),
    "window": (
        _jeffreys(
            "lambda exp(-lambda x)/(1 - exp(-lambda c))", data="0 < x < c", params="lambda > 0", known="c > 0"
        ),
        lambda rate, c: mp.log(1 / rate**2 - c**2 * mp.exp(-rate * c) / mp.expm1(-rate * c) ** 2) / 2,
        [((rate,), {"c": 2.5}) for rate in WIDE[:-2]],
        (0.0,),
    ),
    "counts": (
        _jeffreys("t^y/(y! (exp(t) - 1))", data="y in 1..oo", params="t > 0"),
        lambda t: mp.log((-mp.expm1(-t) - t * mp.exp(-t)) / (t * mp.expm1(-t) ** 2)) / 2,
        [((t,), {}) for t in WIDE[:-1]],
        (-1.0,),
    ),
    "probit": (
        _jeffreys("y ~ Bernoulli(Phi(z))", params="z real"),
        lambda z: -(z**2) / 2 - mp.log(mp.ncdf(z) * mp.ncdf(-z)) / 2,
        [((z,), {}) for z in (0.0, -0.7, 4.1, -9.0, 45.0, -300.0)],
        None,
    ),
    "ripple": (
        lambda: Density("(1 - cos(x))/x^2", over="x real"),
        lambda x: 2 * mp.log(abs(mp.sinc(x / 2))),
        [((x,), {}) for x in (1.0, 0.0, 1e-9, -1e-5, 0.3, -40.0)],
        None,
    ),
    "reserved": (
        lambda: Density("exp(-θ^2/2) + exp(-(θ - target)^2/8)/2", over="θ real", known="target > 0"),
        lambda x, target: mp.log(mp.exp(-(x**2) / 2) + mp.exp(-((x - target) ** 2) / 8) / 2),
        [((x,), {"target": 3.0}) for x in (0.0, -90.0, 500.0)],
        None,
    ),
    "overdispersed": (
        lambda: Density(
            "Gamma(y + r)/(Gamma(r) y!) (r/(r + m))^r (m/(r + m))^y", over="y in 0..oo", known="r > 0, m > 0"
        ),
        _negative_binomial,
        [((y,), {"r": r, "m": 3.0}) for y, r in [(2, 1.5), (0, 1e-6), (7, 1e5), (100000, 2.0)]],
        (-1,),
    ),
    "lifetimes": (
        lambda: posterior(Model("x ~ Weibull(shape=k, scale=c)", params="k, c"), "exp(-k - c)", TIMES),
        _weibull,
        [(pair, {}) for pair in [(1.0, 1.0), (0.01, 200.0), (30.0, 2.5)]],
        (1.0, -1.0),
    ),
    "rates": (
        lambda: Density(
            "r[j] ~ Gamma(shape=a, rate=1) for j in 1..J; a ~ Exponential(rate=1)", over="r[j], a"
        ),
        _rates,
        [(([0.5, 2.0, 9.0], a), {}) for a in (1.0, 0.01, 70.0)],
        ([0.5, -2.0, 9.0], 1.0),
    ),
    "schools": (
        lambda: posterior(
            Model("y[j] ~ N(theta[j], sd=s[j]) for j in 1..J", params="theta[j]", known="s[j] > 0"),
            "theta[j] ~ N(mu, sd=tau) for j in 1..J; mu ~ N(0, sd=5); tau ~ Exponential(rate=1)",
            {"y": [28, 8, -3], "s": [15, 10, 16]},
        ),
        _schools,
        [(([4.0, 1.0, -2.0], 0.5, tau), {}) for tau in (1.0, 0.02, 60.0)],
        ([4.0, 1.0, -2.0], 0.5, -1.0),
    ),
}


DESIGN = [[1.0, 0.0], [1.0, 1.0], [1.0, 2.5], [1.0, -1.0]]
SPREAD, OTHER = [[2.0, 0.3], [0.3, 1.0]], [[0.5, -0.2], [-0.2, 4.0]]
SLOPES = [[0.0, 0.0], [0.3, -1.0], [-20.0, 30.0]]
NOT_DEFINITE = [[1.0, 2.0], [2.0, 1.0]]


def _logistic(beta, x):
    rows = [mp.matrix(row) for row in x]
    return (
        mp.log(mp.det(sum((r * r.T / (2 * mp.cosh(mp.fdot(r, beta) / 2)) ** 2 for r in rows), mp.zeros(2))))
        / 2
    )


def _successes(beta):
    odds = (mp.fdot(row, beta) for row in DESIGN)
    return _logistic(beta, DESIGN) - sum(
        mp.log1p(mp.exp(-z * way)) for z, way in zip(odds, (1, -1, 1, -1), strict=True)
    )


def _regression(beta, v):
    return -3 * mp.log(v) - sum(
        (y - mp.fdot(row, beta)) ** 2 for y, row in zip(TIMES, DESIGN, strict=True)
    ) / (2 * v)


def _groups(beta, sigma, w, nu):
    inverse = mp.matrix(sigma) ** -1
    squares = sum((mp.matrix(b).T * inverse * mp.matrix(b))[0] for b in beta) + sum(
        (mp.matrix(w) * inverse)[k, k] for k in (0, 1)
    )
    constant = (
        nu * (mp.log(mp.det(mp.matrix(w))) / 2 - mp.log(2)) - mp.loggamma(nu / 2) - mp.loggamma(nu / 2 - 0.5)
    )
    return constant + (len(beta) + nu + 3) / 2 * mp.log(mp.det(inverse)) - squares / 2


def _by_rows():
    return Model(
        "y[i] ~ Bernoulli(expit(x[i]'*beta)) for i in 1..n", params="beta in R^p", known="x[i] in R^p"
    )


CASES |= {
    "rows": (
        lambda: jeffreys_prior(_by_rows()),
        _logistic,
        [((b,), {"x": DESIGN}) for b in SLOPES[:2]],
        None,
    ),
    "design": (
        _jeffreys(
            "y[i] ~ Bernoulli(expit(X[i]*beta)) for i in 1..n", params="beta in R^p", known="X in R^(n,p)"
        ),
        _logistic,
        [((b,), {"X": DESIGN}) for b in SLOPES[:2]],
        None,
    ),
    "successes": (
        lambda: posterior(_by_rows(), "jeffreys", {"x": DESIGN, "y": [1, 0, 1, 0]}),
        _successes,
        [((b,), {}) for b in SLOPES[:2]],
        None,
    ),
    "regression": (
        lambda: posterior(
            Model("y ~ N(X*beta, v*eye(n))", params="beta in R^p, v > 0", known="X in R^(n,p)"),
            "1/v",
            {"X": DESIGN, "y": TIMES},
        ),
        _regression,
        [((b, v), {}) for b, v in zip(SLOPES, (1.0, 0.01, 50.0), strict=True)],
        ([0.0, 0.0], -1.0),
    ),
    "shares": (
        _jeffreys("y ~ Multinomial(n, theta)", params="theta in simplex(K)"),
        lambda theta: -sum(map(mp.log, theta)) / 2,
        [((theta,), {}) for theta in ([0.2, 0.3, 0.5], [1e-9, 0.5, 0.5 - 1e-9])],
        ([0.2, 0.3, 0.6],),
    ),
    "groups": (
        lambda: Density(
            "beta[j] ~ N(zeros(p), Sigma) for j in 1..J; Sigma ~ IW(df=nu, scale=W)", known="W in PD(p)"
        ),
        _groups,
        [((SLOPES, SPREAD), {"W": OTHER, "nu": 4.0}), ((SLOPES, OTHER), {"W": SPREAD, "nu": 6.5})],
        (SLOPES, NOT_DEFINITE),
    ),
}


@functools.cache
def density(name):
    return CASES[name][0]()


def expected(name):
    """At each point, less the value at the first."""
    _, log, points, _ = CASES[name]

    def exact(value):
        return list(map(exact, value)) if isinstance(value, list) else mp.mpf(value)

    with mp.workdps(120):
        values = [log(*map(exact, variables), *map(exact, known.values())) for variables, known in points]
        return [float(value - values[0]) for value in values]
