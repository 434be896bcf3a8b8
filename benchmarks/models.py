"""The indexed and hierarchical jobs that `make bench` times. Each starts from the model's text."""

import numpy as np
from scipy.special import expit

from symprior import Model, evidence, fisher_information, full_conditionals, jeffreys_prior, posterior

RATES = "lam[i] ~ Gamma(shape=2, rate=b) for i in 1..n; b ~ Exponential(rate=1)"
EFFECTS = "theta[j] ~ N(mu, variance=w) for j in 1..J"
VARIANCES = "mu ~ N(0, 100^2); w ~ IG(shape=1, scale=1); v ~ IG(shape=1, scale=1)"


def counts(rate="theta"):
    return Model(f"y[i] ~ Poisson(t[i]*{rate}) for i in 1..n", params=f"{rate} > 0", known="t[i] > 0")


def regression(law, more=""):
    return Model(f"y[i] ~ {law} for i in 1..n", params=f"a real, b real{more}", known="x[i] real")


def line():
    return regression("N(a + b*x[i], variance=v)", ", v > 0")


def logistic():
    return regression("Bernoulli(expit(a + b*x[i]))")


def lives():
    model = Model("y[i] ~ Exponential(rate=theta) for i in 1..n", params="theta", known="c[i] > 0")
    return model.censored(above="c[i]")


def groups():
    return Model(
        "y[i, j] ~ N(theta[j], variance=v) for j in 1..J, i in 1..n[j]", params="theta[j] real, v > 0"
    )


def schools():
    return Model("y[j] ~ N(theta[j], s[j]^2) for j in 1..J", params="theta[j] real", known="s[j] > 0")


def autoregression():
    return Model("y[t] ~ N(r*y[t-1], variance=v) for t in 1..n", params="r real, v > 0")


DERIVATIONS = {
    "exposures, posterior": lambda: posterior(counts(), "Gamma(shape=a, rate=b)"),
    "exposures, evidence": lambda: evidence(counts(), "Gamma(shape=a, rate=b)"),
    "straight line, Jeffreys": lambda: jeffreys_prior(line()),
    "straight line, posterior": lambda: posterior(line(), "1/v"),
    "logistic, Jeffreys": lambda: jeffreys_prior(logistic()),
    "probit, information": lambda: fisher_information(regression("Bernoulli(Phi(a + b*x[i]))")),
    "censored, posterior": lambda: posterior(lives(), "Gamma(shape=a, rate=b)"),
    "autoregression, information": lambda: fisher_information(autoregression()),
    "pumps, conditionals": lambda: full_conditionals(counts("lam[i]"), RATES),
    "ragged groups, conditionals": lambda: full_conditionals(groups(), f"{EFFECTS}; {VARIANCES}"),
    "eight schools, conditionals": lambda: full_conditionals(schools(), f"{EFFECTS}; mu ~ flat; w ~ flat"),
    "eight schools, averaged": lambda: schools().integrate_out(EFFECTS, params="mu real, w > 0"),
}


def on_rows(n):
    rng = np.random.default_rng(0)
    x, t = rng.normal(size=n), rng.uniform(1, 2, n)
    events, heights = {"y": rng.poisson(t), "t": t}, {"y": rng.normal(1 + 2 * x), "x": x}
    switches = {"y": rng.random(n) < expit(x), "x": x, "a": 0, "b": 1}
    long_table = {"y": heights["y"], "j": 1 + rng.permutation(n) // 10}
    rates = events | {"lam": t, "b": 1}
    return {
        "exposures, observed": lambda: float(posterior(counts(), "Gamma(shape=2, rate=1)", events).mean()),
        "straight line, observed": lambda: posterior(line(), "1/v", heights),
        "censored, observed": lambda: posterior(lives(), "1/theta", {"y": np.minimum(abs(x), t), "c": t}),
        "groups of ten, observed": lambda: full_conditionals(groups(), f"{EFFECTS}; {VARIANCES}", long_table),
        "logistic information, .at": lambda: fisher_information(logistic()).at(switches),
        "a conditional, .at": lambda: full_conditionals(counts("lam[i]"), RATES)["b"].at(rates),
    }
