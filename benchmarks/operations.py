"""Every operation, on a small input and a large one, as a Python call and as a command. `build` runs the call."""

import shlex
from typing import NamedTuple

import numpy as np

from symprior import Model, fisher_information


class Job(NamedTuple):
    call: str
    command: list[str]


def _keywords(tables):
    return "".join(f", {key}={value!r}" for key, value in tables.items())


def _options(tables):
    return [part for key, value in tables.items() for part in (f"--{key}", value)]


class Subject(NamedTuple):
    """A model or a density, in Python and on the command line."""

    python: str
    arguments: list[str]

    def __format__(self, _):
        return self.python


def model(text, *, iid=None, **tables):
    sample = {} if iid is None else {"iid": iid}
    python = f"Model({text!r}{_keywords(tables)})" + f".iid({iid!r})" * bool(sample)
    return Subject(python, [text, *_options(tables | sample)])


def density(text, **tables):
    return Subject(f"Density({text!r}{_keywords(tables)})", [text, *_options(tables)])


def jobs(call, command, small, large):
    """Each input is a subject, and then the words that fill the gaps in the call and the command."""
    name, *options = shlex.split(command)
    return [
        Job(
            call.format(subject, *words),
            [name, *subject.arguments, *(o.format(None, *words) for o in options)],
        )
        for subject, *words in (small, large)
    ]


def _names(letter, count):
    return ", ".join(f"{letter}{k}" for k in range(1, count + 1))


def _sample(draw, size):
    return ", ".join(map(str, draw(np.random.default_rng(1), size).round(3)))


MAXWELL = model("x ~ Maxwell(s)", params="s")
DAGUM = model("a p x^(a p - 1)/(b^(a p) (1 + (x/b)^a)^(p + 1))", data="x > 0", params="a > 0, b > 0, p > 0")
WALD = model("x ~ Inverse Gaussian(m, l)", params="m, l")
CELLS = model(f"{_names('y', 8)} ~ Multinomial(n, {_names('p', 8)})", params=_names("p", 8))
GEOMETRIC = model("y ~ Geometric(p, start=1)", params="p")
NORMAL = model("x ~ Normal(mean=m, variance=v)", params="m, v")
GUMBEL = model("x ~ Gumbel(m, s)", params="m, s")
GROUPS = model("y[i, j] ~ Poisson(r[j]) for j in 1..J, i in 1..n[j]", params="r[j] > 0")
LOMAX = density("Lomax(shape=5, scale=2)", over="x")
STACY = density("k x^(a k - 1) exp(-(x/s)^k)/(s^(a k) Gamma(a))", over="x > 0", known="a > 1, k > 1, s > 0")
SHARES = density("Dirichlet(2, 3, 4, 5, 6, 7)", over=_names("p", 5))
TRIANGLE = density("8 x y", over="0 < y < 1, 0 < x < y")
RUNS = _sample(lambda rng, size: rng.geometric(0.3, size), 5)
MANY_RUNS = _sample(lambda rng, size: rng.geometric(0.3, size), 10_000)
HEIGHTS = _sample(lambda rng, size: rng.gumbel(3, 2, size), 10_000)

OPERATIONS = {
    "fisher": jobs("fisher_information({})", "fisher", [MAXWELL], [DAGUM]),
    "jeffreys": jobs("jeffreys_prior({})", "jeffreys", [GEOMETRIC], [CELLS]),
    "reference": jobs(
        "reference_prior({}, order={!r})",
        "reference --order {1}",
        [WALD, "m; l"],
        [CELLS, _names("p", 8).replace(",", ";")],
    ),
    "transform": jobs(
        "change_variables({}, {!r})",
        "transform --to {1}",
        [LOMAX, "y = log(x)"],
        [SHARES, "a = p1/(p1 + p2), b = p1 + p2, c = p3, d = p4, e = p5"],
    ),
    "invariance": jobs(
        "check_invariance(jeffreys_prior, {}, {!r})",
        "invariance --rule jeffreys --to {1}",
        [GEOMETRIC, "t = 1/p"],
        [WALD, "a = log(m), b = l/m"],
    ),
    "proper": jobs("check_proper({})", "proper", [LOMAX], [SHARES]),
    "posterior": jobs(
        "posterior({}, {!r}, [{}])",
        "posterior --prior {1} --observed {2}",
        [GEOMETRIC, "Beta(2, 3)", RUNS],
        [NORMAL, "1/v", HEIGHTS],
    ),
    "predictive": jobs(
        "predictive({}, {!r})",
        "predictive --prior {1}",
        [GEOMETRIC, "Beta(a, b)"],
        [NORMAL, "NIG(0, 1, 3, 2)"],
    ),
    "gibbs": jobs(
        "full_conditionals({}, {!r})",
        "gibbs --prior {1}",
        [NORMAL, "m ~ N(0, 1); v ~ IG(shape=2, scale=1)"],
        [
            GROUPS,
            "r[j] ~ Gamma(shape=a, rate=b) for j in 1..J; a ~ Exponential(rate=1); b ~ Exponential(rate=1)",
        ],
    ),
    "conjugate": jobs("conjugate_prior({})", "conjugate", [MAXWELL], [CELLS]),
    "maxent": [
        Job(
            f"maximum_entropy(over={over!r}, constraints={means!r})",
            ["maxent", "--over", over, "--constraints", means],
        )
        for over, means in (("x in 0..oo", "x = 4"), ("x in 1..60", "x = 20, x^2 = 500"))
    ],
    "mle": jobs("maximum_likelihood({}, [{}])", "mle --observed {1}", [GEOMETRIC, RUNS], [GUMBEL, HEIGHTS]),
    "observed-information": jobs(
        "observed_information({}, [{}])",
        "observed-information --observed {1}",
        [GEOMETRIC, RUNS],
        [GUMBEL, HEIGHTS],
    ),
    "sufficient": jobs(
        "sufficient_statistic({})", "sufficient", [model("x ~ Maxwell(s)", params="s", iid="n")], [GROUPS]
    ),
    "exponential-family": jobs("exponential_family({})", "exponential-family", [WALD], [CELLS]),
    "bayes-factor": jobs(
        "bayes_factor(({0}, 'p = 1/3'), ({0}, 'Beta(1, 1)'), [{1}])",
        "bayes-factor --prior 'p = 1/3' --against 'Beta(1, 1)' --observed {1}",
        [GEOMETRIC, RUNS],
        [GEOMETRIC, MANY_RUNS],
    ),
    "mean": jobs("{}.mean({!r})", "mean --of {1}", [LOMAX, "x"], [SHARES, "p1 p2^2"]),
    "probability": jobs(
        "{}.probability({!r})", "probability --event {1}", [LOMAX, "x > 1"], [SHARES, "p1 > 1/5"]
    ),
    "covariance": jobs(
        "{}.covariance({!r}, {!r})", "covariance --of {1} {2}", [TRIANGLE, "x", "y"], [SHARES, "p1", "p5"]
    ),
    "conditional": jobs("{}.conditional({!r})", "conditional --of {1}", [TRIANGLE, "x"], [SHARES, "p5"]),
    "mode": jobs("{}.mode()", "mode", [STACY], [SHARES]),
    "laplace": jobs("laplace_approximation({})", "laplace", [STACY], [SHARES]),
    "highest-density": jobs(
        "{}.highest_density()", "highest-density", [LOMAX], [density("Binomial(2000, 1/3)", over="y")]
    ),
    "cdf": jobs("{}.cdf()", "cdf", [LOMAX], [STACY]),
    "entropy": jobs("{}.entropy()", "entropy", [LOMAX], [SHARES]),
    "divergence": jobs(
        "kl_divergence({}, Density({!r}, over='x'))",
        "divergence --from {1}",
        [LOMAX, "Exponential(rate=1)"],
        [STACY, "Lognormal(0, sigma=1)"],
    ),
}


def _information(text, **tables):
    return lambda: fisher_information(Model(text, **tables))


WITH_NO_CLOSED_FORM = {
    "a mixture of normals": _information(
        "(w exp(-x^2/2) + (1 - w) exp(-(x - m)^2/2))/sqrt(2 pi)", data="x real", params="0 < w < 1, m real"
    ),
    "a mixture of exponentials": _information(
        "w a exp(-a x) + (1 - w) b exp(-b x)", data="x > 0", params="0 < w < 1, a > 0, b > 0"
    ),
    "a skew normal": _information(
        "2/(s sqrt(2 pi)) exp(-(x - m)^2/(2 s^2)) Phi(a (x - m)/s)",
        data="x real",
        params="m real, s > 0, a real",
    ),
    "Rice's law": _information(
        "(x/v) exp(-(x^2 + a^2)/(2 v)) besseli(0, a x/v)", data="x > 0", params="a > 0, v > 0"
    ),
    "a beta-binomial": _information("y ~ Beta-binomial(n, a, b)", params="a, b"),
    "Frank's copula": _information(
        "t (1 - exp(-t)) exp(-t (x + y))/(1 - exp(-t) - (1 - exp(-t x)) (1 - exp(-t y)))^2",
        data="0 < x < 1, 0 < y < 1",
        params="t > 0",
    ),
}
