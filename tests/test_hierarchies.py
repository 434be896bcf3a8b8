"""Priors of several lines. Each conditional is held against the joint density, as SciPy computes it."""

import pickle
from typing import NamedTuple

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats
from scipy.special import expit
from scipy.stats import bernoulli, beta, binom, expon, gamma, invgamma, norm, poisson, uniform
from tampering import altered, assert_is_checked

from symprior import (
    Density,
    DoesNotExistError,
    InputError,
    Model,
    UndecidedError,
    check_proper,
    evidence,
    fisher_information,
    full_conditionals,
    posterior,
    predictive,
)
from symprior.core.claims import IsOneEntry

PUMPS = {"density": "y[i] ~ Poisson(t[i]*lam[i]) for i in 1..n", "params": "lam[i] > 0", "known": "t[i] > 0"}
SCHOOLS = {
    "density": "y[j] ~ N(theta[j], s[j]^2) for j in 1..J",
    "params": "theta[j] real",
    "known": "s[j] > 0",
}
GROUPS = {
    "density": "y[i, j] ~ N(theta[j], variance=v) for j in 1..J, i in 1..n[j]",
    "params": "theta[j] real, v > 0",
}
RATES = "lam[i] ~ Gamma(shape=2, rate=b) for i in 1..n; b ~ Gamma(shape=3, rate=2)"
VAGUE = "lam[i] ~ Gamma(shape=2, rate=b) for i in 1..n; b ~ kernel(1/b)"
EFFECTS = "theta[j] ~ N(mu, variance=w) for j in 1..J"
COUNTS, TIMES, REAL = np.array([3, 0, 7]), np.array([1.5, 2, 4]), np.array([0.4, -1.1, 2.3])
EIGHT = {"y": np.array([28, 8, -3, 7, -1, 1, 18, 12]), "s": np.array([15, 10, 16, 11, 9, 11, 10, 18])}
RAGGED = [[0.3, 1.2], [-0.4], [2.1, 1.7, 2.9]]


class Case(NamedTuple):
    model: dict
    prior: str
    data: dict
    start: dict  # a value of each unknown
    families: str  # in the order of `start`, with ? for a kernel
    logs: object  # the joint density's terms


CASES = {
    "pumps": Case(
        PUMPS,
        "lam[i] ~ Gamma(shape=a, rate=b) for i in 1..n; a ~ Exponential(rate=1); b ~ Gamma(shape=3, rate=2)",
        {"y": COUNTS, "t": TIMES},
        {"lam": [0.5, 1.2, 2], "a": 1.4, "b": 0.8},
        "Gamma, ?, Gamma",
        lambda lam, a, b: [
            poisson.logpmf(COUNTS, TIMES * lam), gamma.logpdf(lam, a, scale=1 / b), -a, gamma.logpdf(b, 3, scale=0.5)
        ],
    ),
    "ragged": Case(
        GROUPS,
        f"{EFFECTS}; mu ~ N(0, 10^2); w ~ IG(shape=2, scale=1); v ~ IG(shape=1, scale=3)",
        {"y": RAGGED},
        {"theta": REAL, "v": 1.5, "mu": 0.3, "w": 0.7},
        "Normal, Inverse gamma, Normal, Inverse gamma",
        lambda theta, v, mu, w: [
            *(norm.logpdf(y, mean, v**0.5) for y, mean in zip(RAGGED, theta, strict=True)),
            norm.logpdf(theta, mu, w**0.5), norm.logpdf(mu, 0, 10),
            invgamma.logpdf(w, 2), invgamma.logpdf(v, 1, scale=3),
        ],
    ),
    "tumours": Case(
        {"density": "y[j] ~ Binomial(m[j], p[j]) for j in 1..J", "params": "0 < p[j] < 1", "known": "m[j] in 1..oo"},
        "p[j] ~ Beta(a, b) for j in 1..J; a, b ~ kernel((a + b)^(-5/2))",
        {"y": COUNTS, "m": [9, 4, 8]},
        {"p": [0.3, 0.2, 0.6], "a": 1.4, "b": 2.2},
        "Beta, ?, ?",
        lambda p, a, b: [binom.logpmf(COUNTS, [9, 4, 8], p), beta.logpdf(p, a, b), -2.5 * np.log(a + b)],
    ),
    "local level": Case(
        {"density": "y[t] ~ N(x[t], 1) for t in 1..n", "params": "x[t] real"},
        "x[1] ~ N(0, 2^2); x[t] ~ N(x[t-1], variance=w) for t in 2..n; w ~ IG(shape=2, scale=1)",
        {"y": REAL},
        {"x": [0.2, -0.5, 1.1], "w": 0.8},
        "Normal, Inverse gamma",
        lambda x, w: [
            norm.logpdf(REAL, x), norm.logpdf(x[0], 0, 2), norm.logpdf(np.diff(x), 0, w**0.5), invgamma.logpdf(w, 2)
        ],
    ),
    "looked up": Case(
        {"density": "y[i] ~ Bernoulli(expit(u[g[i]])) for i in 1..n", "params": "u[j] real", "known": "g[i] in 1..J"},
        "u[j] ~ N(0, variance=w) for j in 1..J; w ~ IG(shape=2, scale=1)",
        {"y": [1, 0, 1, 1], "g": [3, 1, 3, 1]},
        {"u": REAL, "w": 0.8},
        "?, Inverse gamma",
        lambda u, w: [
            bernoulli.logpmf([1, 0, 1, 1], expit(u[[2, 0, 2, 0]])), norm.logpdf(u, 0, w**0.5), invgamma.logpdf(w, 2)
        ],
    ),
    "mixture": Case(
        {"density": "y[i] ~ N(mu*z[i], 1) for i in 1..n", "params": "z[i] in 0..1, mu real"},
        "z[i] ~ Bernoulli(p) for i in 1..n; p ~ Beta(2, 3); mu ~ N(0, 1)",
        {"y": REAL},
        {"z": [1, 0, 1], "mu": 0.9, "p": 0.4},
        "Bernoulli, Normal, Beta",
        lambda z, mu, p: [norm.logpdf(REAL, mu * z), bernoulli.logpmf(z, p), beta.logpdf(p, 2, 3), norm.logpdf(mu)],
    ),
    "labels": Case(
        {"density": "y[i] ~ N(mu[z[i]], 1) for i in 1..n", "params": "z[i] in 1..2, mu[k] real"},
        "z[i] ~ DiscreteUniform(1, 2) for i in 1..n; mu[k] ~ N(0, 1) for k in 1..2",
        {"y": REAL},
        {"z": [2, 1, 2], "mu": [-0.7, 0.9]},
        "?, Normal",
        lambda z, mu: [norm.logpdf(REAL, mu[z.astype(int) - 1]), norm.logpdf(mu)],
    ),
    "the last entry": Case(
        {"density": "y[t] ~ N(x[t], 1) for t in 1..n; z ~ N(x[n], 1)", "params": "x[t] real"},
        "N(0, 1)",
        {"y": REAL, "z": 3},
        {"x": [0.2, -0.5, 1.1]},
        "Normal",
        lambda x: [norm.logpdf(REAL, x), norm.logpdf(3, x[-1]), norm.logpdf(x)],
    ),
    "change point": Case(
        {"density": "y[i] ~ Poisson(piecewise(a, i <= k, b)) for i in 1..n", "params": "a > 0, b > 0, k in 1..n"},
        "a ~ Exponential(rate=1); b ~ Exponential(rate=1); k ~ flat",
        {"y": COUNTS},
        {"a": 1.3, "b": 2.4, "k": 2},
        "Gamma, Gamma, ?",
        lambda a, b, k: [poisson.logpmf(COUNTS, np.where(np.arange(1, 4) <= k, a, b)), -a, -b],
    ),
    "a bound that moves": Case(
        {"density": "y[i] ~ Exponential(rate=lam[i]) for i in 1..n", "params": "lam[i] > 0"},
        "lam[i] ~ Uniform(0, c) for i in 1..n; c ~ Pareto(shape=2, scale=1)",
        {"y": TIMES},
        {"lam": [0.5, 1.2, 2], "c": 5.0},
        "Truncated gamma, Pareto",
        lambda lam, c: [expon.logpdf(TIMES, scale=1 / lam), uniform.logpdf(lam, 0, c), stats.pareto.logpdf(c, 2)],
    ),
}  # fmt: skip


def moved(values, place):
    """Another value of an entry: for a label, the other label."""
    if values.dtype.kind == "f":
        return 0.8 * values[place]
    return values.max() + values.min() - values[place] if place else values - 1


@pytest.mark.parametrize("is_observed", [False, True], ids=["symbols", "numbers"])
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_each_conditional_moves_as_the_joint_does(case, is_observed):
    gibbs = full_conditionals(Model(**case.model), case.prior, case.data if is_observed else None)
    start = {name: np.array(value) for name, value in case.start.items()}
    assert (
        ", ".join(gibbs[name].family.name if gibbs[name].family else "?" for name in start) == case.families
    )
    for name, spelt in zip(start, gibbs, strict=True):
        for place in np.ndindex(start[name].shape):
            other = start | {name: start[name].copy()}
            other[name][place] = moved(start[name], place)
            index = {spelt[-2]: place[0] + 1} if place else {}
            here, there = (gibbs[name].at(case.data | point | index) for point in (start, other))
            first, second = (sum(map(np.sum, case.logs(**point))) for point in (start, other))
            assert np.log(here / there) == pytest.approx(first - second, abs=1e-9)
    assert_is_checked(gibbs, wholly=False)


def weight_of_the_rate(b):
    """The pumps' posterior of b, but for its constant."""
    return stats.nbinom.pmf(COUNTS, 2, b / (b + TIMES)).prod() * gamma.pdf(b, 3, scale=0.5)


def posterior_mean(statistic):
    return (
        integrate.quad(lambda b: statistic(b) * weight_of_the_rate(b), 0, 40)[0]
        / (integrate.quad(weight_of_the_rate, 0, 40)[0])
    )


def test_a_sampler_made_of_the_conditionals_agrees_with_quadrature():
    gibbs, rng, chains = full_conditionals(Model(**PUMPS), RATES), np.random.default_rng(0), 20_000

    def draw(unknown, state, **index):
        """One draw for each chain, from the family and the arguments that were derived."""
        family = gibbs[unknown].family
        assert family.name == "Gamma"
        written = sp.Tuple(family.args["shape"], family.args["rate"])
        numbers = {s: {"n": 3, **index}[s.name] for s in written.free_symbols if s.name in ("n", *index)}
        written = written.subs(numbers).doit()
        symbols = sorted(
            written.atoms(sp.Indexed) | {s for s in written.free_symbols if s.name == "b"}, key=str
        )
        shape, rate = sp.lambdify(symbols, written, dummify=True)(*(state[str(s)] for s in symbols))
        return rng.gamma(shape, 1 / rate, chains)

    state = {
        f"{name}[{i}]": value for name, own in (("y", COUNTS), ("t", TIMES)) for i, value in enumerate(own, 1)
    }
    state["b"] = np.ones(chains)
    for _ in range(15):
        state |= {f"lam[{i}]": draw("lam", state, i=i) for i in (1, 2, 3)}
        state["b"] = draw("b", state)
    for name, statistic in {"b": lambda b: b, "lam[2]": lambda b: (2 + COUNTS[1]) / (b + TIMES[1])}.items():
        assert abs(state[name].mean() - posterior_mean(statistic)) < 4 * state[name].std() / chains**0.5


def test_marginals_and_evidence_agree_with_quadrature():
    data = {"y": COUNTS, "t": TIMES}
    belief = posterior(Model(**PUMPS), RATES, data)
    assert float(belief.mean("b")) == pytest.approx(posterior_mean(lambda b: b))
    assert float(belief.mean("lam[3]")) == pytest.approx(posterior_mean(lambda b: 9 / (b + 4)))
    found = evidence(Model(**PUMPS), RATES, data)
    assert float(found) == pytest.approx(integrate.quad(weight_of_the_rate, 0, 40)[0])
    assert_is_checked(found)
    assert_is_checked(belief.marginal("b"))
    upper = belief.marginal("lam[3]").quantile(0.975, time_limit=60)
    assert posterior_mean(lambda b: gamma.cdf(upper, 9, scale=1 / (b + 4))) == pytest.approx(0.975)


def test_a_posterior_over_an_array_keeps_its_own_data_when_updated():
    first = posterior(Model(**PUMPS), "Gamma(shape=2, rate=1)", {"y": [3, 0], "t": [1, 2]})
    second = posterior(Model(**PUMPS), first, {"y": [1, 5], "t": [10, 20]})
    assert second.marginal("lam[2]").family.args == {"shape": 7, "rate": 23}
    found = evidence(Model(**PUMPS), first, {"y": [1, 1], "t": [1, 2]})
    assert float(found) == pytest.approx(stats.nbinom.pmf(1, [5, 2], [2 / 3, 3 / 5]).prod())
    with pytest.raises(InputError, match="count twice"):
        posterior(Model(**PUMPS), posterior(Model(**PUMPS), "Gamma(shape=2, rate=1)"))


@pytest.mark.parametrize(("space", "over"), [("mu > 0", None), ("mu real", "mu > 0, m real")])
def test_a_cut_law_whose_constant_moves_is_ambiguous(space, over):
    with pytest.raises(InputError, match="depends on m"):
        full_conditionals(
            Model("y ~ N(mu, 1)", params=space), Density("mu ~ N(m, 1); m ~ N(0, 1)", over=over)
        )


def test_a_factor_with_a_sum_over_an_array_is_no_constant():
    rates = Density(RATES).marginal("lam")
    assert rates.at({"lam": [1, 2]}) == pytest.approx(
        integrate.quad(
            lambda b: gamma.pdf([1, 2], 2, scale=1 / b).prod() * gamma.pdf(b, 3, scale=0.5), 0, 40
        )[0]
    )
    ahead = predictive(Model("y[i] ~ Poisson(theta) for i in 1..n", params="theta"), "Gamma(shape=2, rate=1)")
    assert ahead.kernel.has(sp.gamma)
    for density, entry in ((rates, "lam[1]"), (ahead, "y[1]")):
        assert check_proper(density).status != "refuted"
        with pytest.raises(UndecidedError, match="sum over all"):
            density.mean(entry)


def test_an_unbounded_factor_for_each_group_counts_against_propriety():
    model = Model("y[i, j] ~ N(0, variance=v[j]) for j in 1..J, i in 1..n[j]", params="v[j] > 0")
    assert full_conditionals(model, "Exponential(rate=1)", {"y": [[0, 0, 0]]}).propriety.status == "undecided"


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("lam[i] ~ Gamma(shape=2, rate=b) for i in 1..n-1", "draws it from 1 to n - 1"),
        ("lam[i] ~ Gamma(shape=2, rate=b) for i in 2..n", "draws it from 2 to n"),
        ("lam[i] ~ Gamma(shape=y[i] + 1, rate=b) for i in 1..n", "count twice"),
    ],
)
def test_a_prior_must_draw_every_entry_without_the_data(lines, words):
    with pytest.raises(InputError, match=words):
        Model(**PUMPS).integrate_out(lines, params="b > 0")


def test_a_numbered_entry_is_held_to_the_typical_one():
    derivation = posterior(Model(**PUMPS), "Gamma(shape=2, rate=1)").marginal("lam[2]").derivation
    assert derivation.verify().status == "proved"
    assert altered(derivation, IsOneEntry, places={"i": sp.Integer(3)}).verify().status == "refuted"


def test_the_eight_schools():
    def weight(w):
        precisions = 1 / (EIGHT["s"] ** 2 + w)
        mean = precisions @ EIGHT["y"] / precisions.sum()
        return norm.pdf(EIGHT["y"], mean, precisions**-0.5).prod() / (w * precisions.sum()) ** 0.5

    belief = posterior(Model(**SCHOOLS), f"{EFFECTS}; mu ~ flat; w ~ kernel(1/sqrt(w))", EIGHT, time_limit=60)
    below, above = (integrate.quad(weight, *ends, epsabs=0)[0] for ends in ((0, 25), (25, np.inf)))
    assert float(belief.marginal("w").probability("w < 25")) == pytest.approx(
        below / (below + above), rel=1e-5
    )


@pytest.mark.parametrize(
    ("model", "prior", "data", "status"),
    [
        (SCHOOLS, f"{EFFECTS}; mu ~ flat; w ~ kernel(1/w)", None, "improper"),
        (SCHOOLS, f"{EFFECTS}; mu ~ flat; w ~ kernel(1/w)", EIGHT, "improper"),
        (SCHOOLS, f"{EFFECTS}; mu ~ flat; w ~ flat", {"y": REAL, "s": TIMES}, "improper"),
        (SCHOOLS, f"{EFFECTS}; mu ~ flat; w ~ flat", {"y": [*REAL, 1], "s": [*TIMES, 1]}, "proved"),
        (SCHOOLS, f"{EFFECTS}; mu ~ flat; w ~ flat", None, "conditional"),
        (PUMPS, VAGUE, {"y": [0, 0], "t": [1, 2]}, "improper"),
        (PUMPS, VAGUE, {"y": [0, 1], "t": [1, 2]}, "proved"),
        (PUMPS, "lam[i] ~ kernel(1/lam[i]) for i in 1..n", {"y": [1, 0], "t": [1, 2]}, "improper"),
        (PUMPS, "lam[i] ~ kernel(1/lam[i]) for i in 1..n", {"y": [1, 2], "t": [1, 2]}, "proved"),
        (PUMPS, VAGUE, None, "conditional"),
        (PUMPS, RATES, None, "proved"),
    ],
)  # fmt: skip
def test_propriety_on_each_side_of_its_edge(model, prior, data, status):
    if status == "improper":
        with pytest.raises(DoesNotExistError, match="improper") as error:
            full_conditionals(Model(**model), prior, data, time_limit=60)
        assert error.value.derivation.verify(time_limit=60).status == "proved"
    else:
        verdict = full_conditionals(Model(**model), prior, data, time_limit=60).propriety
        assert verdict.status == status
        assert verdict.derivation.verify(time_limit=60).status == "proved"


def test_a_proper_prior_is_not_enough_for_observed_data_with_an_unbounded_likelihood():
    """Three ties give v^(-1) at 0 once the mean is gone, which an exponential prior does not tame."""
    prior = "theta[j] ~ N(0, 1) for j in 1..J; v ~ Exponential(rate=1)"
    with pytest.raises(DoesNotExistError, match="v tends to 0"):
        full_conditionals(Model(**GROUPS), prior, {"y": [[0.1, 0.1, 0.1]]})
    assert full_conditionals(Model(**GROUPS), prior, {"y": [[0.1, 0.1, 0.2]]}).propriety.status == "proved"


def test_an_undecided_joint_comes_with_a_warning():
    case = CASES["looked up"]
    gibbs = full_conditionals(Model(**case.model), "u[j] ~ N(0, variance=w) for j in 1..J; w ~ kernel(1/w)")
    assert gibbs.propriety.status == "undecided"
    assert "Proper conditionals do not prove" in " ".join(gibbs.derivation.text().split())


def test_the_propriety_of_a_prior():
    assert check_proper(Density(RATES)).status == "proved"
    assert check_proper(Density(f"{EFFECTS}; mu ~ flat", known="w > 0")).status == "refuted"


def test_integrating_out_names_the_law_that_is_left():
    model = Model(**SCHOOLS).integrate_out(EFFECTS, params="mu real, w > 0")
    variances = EIGHT["s"] ** 2 + 9.0
    assert model.family.name == "Normal"
    assert np.array(fisher_information(model).at(EIGHT | {"mu": 1, "w": 9}), float) == pytest.approx(
        np.diag([np.sum(1 / variances), np.sum(variances**-2) / 2])
    )
    assert_is_checked(model)


def test_integrating_out_a_group_leaves_its_observations_correlated():
    model = Model(**GROUPS).integrate_out(EFFECTS, params="mu real, w > 0, v > 0")
    laws = (stats.multivariate_normal([0.3] * len(y), 1.5 * np.eye(len(y)) + 0.7).pdf(y) for y in RAGGED)
    assert model.at({"y": RAGGED, "mu": 0.3, "v": 1.5, "w": 0.7}) == pytest.approx(np.prod(list(laws)))


def test_a_model_of_correlated_groups_has_a_posterior():
    known = Model(GROUPS["density"], params="theta[j] real", known="v > 0")
    belief = posterior(known.integrate_out(EFFECTS, params="mu real", known="w > 0"), "flat")
    precisions = 1 / (0.7 + 1.5 / np.array([2, 1, 3]))
    mean = precisions @ [np.mean(y) for y in RAGGED] / precisions.sum()
    assert belief.at({"y": RAGGED, "mu": 0.3, "v": 1.5, "w": 0.7}) == pytest.approx(
        norm.pdf(0.3, mean, precisions.sum() ** -0.5)
    )
    assert_is_checked(belief, wholly=False)


def test_integrating_out_of_a_sample_keeps_its_entries_apart():
    model = Model("y ~ Bernoulli(p)", params="p").iid(3).integrate_out("p ~ Beta(a, 1)", params="a > 0")
    assert model.at({"y": [1, 0, 0], "a": 2}) == pytest.approx(stats.betabinom.pmf(1, 3, 2, 1) / 3)


def test_integrating_out_keeps_every_support():
    model = Model("y[i] ~ U(0, theta[i]) for i in 1..n; z ~ U(0, c)", params="theta[i] > 0, c > 0")
    model = model.integrate_out("theta[i] ~ U(0, b) for i in 1..n", params="b > 0, c > 0")
    found = [model.at({"y": y, "z": z, "b": 2, "c": 1}) for y, z in (([1], 0.5), ([3, 3], 0.5), ([1], 2))]
    assert found == pytest.approx([integrate.quad(lambda theta: 1 / theta / 2, 1, 2)[0], 0, 0])


def test_a_bound_for_each_observation_is_not_taken_for_one_case():
    model, prior = (
        Model("y ~ U(0, theta)", params="theta"),
        "theta ~ Pareto(shape=2, scale=b); b ~ Exp(rate=1)",
    )
    assert full_conditionals(model, prior, [1, 3])["theta"].at({"theta": 4, "b": 1}) == pytest.approx(
        stats.pareto.pdf(4, 4, scale=3)
    )
    with pytest.raises(UndecidedError):
        evidence(model, prior, [1, 3])


def test_only_a_law_can_be_averaged_over():
    with pytest.raises(InputError, match="whole law"):
        Model(**PUMPS).integrate_out("lam[i] ~ kernel(exp(-b*lam[i])) for i in 1..n", params="b > 0")


def test_conditionals_survive_pickling():
    gibbs = pickle.loads(pickle.dumps(full_conditionals(Model(**PUMPS), RATES)))
    assert gibbs["b"].at({"lam": [1, 2], "b": 0.5}) == pytest.approx(gamma.pdf(0.5, 7, scale=1 / 5))
