"""Derivations with matrices of symbolic size, held against NumPy and SciPy at several sizes."""

import numpy as np
import pytest
import sympy as sp
from numpy.linalg import det, inv
from scipy import integrate, special, stats
from scipy.linalg import block_diag
from tampering import mutations, with_claim

from symprior import (
    Density,
    DoesNotExistError,
    InputError,
    Model,
    UndecidedError,
    change_variables,
    check_answer,
    check_invariance,
    check_proper,
    check_steps,
    conjugate_prior,
    cramer_rao_bound,
    evidence,
    fisher_information,
    flat_prior,
    full_conditionals,
    independence_jeffreys_prior,
    jeffreys_prior,
    posterior,
    predictive,
    reference_prior,
)

SIZES = pytest.mark.parametrize(("n", "p"), [(4, 1), (7, 3)])
LINEAR = Model("y ~ N(X*beta, v*eye(n))", params="beta in R^p, v > 0", known="X in R^(n,p)")
SAMPLE = Model("y[i] ~ N(mu, Sigma) for i in 1..n", params="mu in R^p, Sigma in PD(p)")
CELLS = Model("y ~ Multinomial(m, theta)", params="theta in simplex(K)")
NEW_ROW = Model("z ~ N(u'*beta, variance=v)", params="beta in R^p, v > 0", known="u in R^p")
CONJUGATE = Density("beta ~ N(m, v*V); v ~ IG(shape=2, scale=3)", known="m in R^p, V in PD(p)")
SPREAD = Density("Sigma ~ IW(df=nu, scale=S)", known="S in PD(p), A in R^(p,p), c > 0")


@pytest.fixture
def real():
    generator = np.random.default_rng(1)
    return lambda *shape: generator.normal(size=shape)


@pytest.fixture
def definite(real):
    return lambda p: (root := real(p, p)) @ root.T + np.eye(p)


def is_at(result, point, expected):
    assert np.squeeze(np.array(result.at(point), float)) == pytest.approx(np.squeeze(expected), rel=1e-7)


def checked(result):
    assert result.derivation.latex(detail="full")
    assert result.derivation.verify(time_limit=60).status == "proved"
    return result


def least_squares(design, y):
    fit = np.linalg.lstsq(design, y)[0]
    return fit, inv(design.T @ design), np.sum((y - design @ fit) ** 2)


@SIZES
def test_information_of_the_linear_model(n, p, real):
    design, v = real(n, p), 0.7
    point = {"X": design, "v": v, "beta": real(p)}
    is_at(checked(fisher_information(LINEAR)), point, block_diag(design.T @ design / v, n / (2 * v**2)))
    is_at(checked(jeffreys_prior(LINEAR)), point, v ** (-p / 2 - 1))
    is_at(checked(independence_jeffreys_prior(LINEAR)), point, 1 / v)
    is_at(checked(reference_prior(LINEAR, order="beta; v")), point, 1 / v)
    is_at(checked(cramer_rao_bound(LINEAR, "beta")), point, v * inv(design.T @ design))


@SIZES
@pytest.mark.parametrize(
    ("lines", "weight"),
    [
        ("Bernoulli(q[i]) for i in 1..n; logit(q[i]) = x[i]'*beta", lambda u: special.expit(u) * special.expit(-u)),
        ("Poisson(mu[i]) for i in 1..n; log(mu[i]) = 1 + x[i]'*beta", lambda u: np.exp(1 + u)),
        ("Bernoulli(Phi(x[i]'*beta)) for i in 1..n", lambda u: stats.norm.pdf(u) ** 2 / special.ndtr([u, -u]).prod(0)),
        ("Cauchy(x[i]'*beta, 1) for i in 1..n", lambda u: 0.5),
    ],
    ids=["logit", "log", "probit", "Cauchy"],
)  # fmt: skip
def test_generalised_linear_models(lines, weight, n, p, real):
    model = Model(f"y[i] ~ {lines}", params="beta in R^p", known="x[i] in R^p")
    x, beta = real(n, p), real(p)
    is_at(fisher_information(model), {"x": x, "beta": beta}, x.T * weight(x @ beta) @ x)
    prior = checked(jeffreys_prior(model))
    ratio = prior.at({"x": x, "beta": beta}) / prior.at({"x": x, "beta": beta / 2})
    assert ratio**2 == pytest.approx(det(x.T * weight(x @ beta) @ x) / det(x.T * weight(x @ beta / 2) @ x))


@SIZES
def test_information_in_a_covariance(n, p, definite):
    spread, rows, columns = definite(p), *np.triu_indices(p)
    moves = np.zeros((len(rows), p, p))
    moves[range(len(rows)), rows, columns] = moves[range(len(rows)), columns, rows] = 1
    own = [[np.trace(inv(spread) @ a @ inv(spread) @ b) / 2 for b in moves] for a in moves]
    is_at(checked(fisher_information(SAMPLE)), {"n": n, "Sigma": spread}, n * block_diag(inv(spread), own))
    is_at(checked(jeffreys_prior(SAMPLE)), {"Sigma": spread}, det(spread) ** (-p / 2 - 1))


@pytest.mark.parametrize("counts", [[3, 1], [2, 0, 5, 1]])
def test_cells(counts):
    y, alpha = np.array(counts), np.linspace(0.5, 2, len(counts))
    theta = alpha / alpha.sum()
    point = {"y": y, "m": y.sum(), "alpha": alpha, "theta": theta}
    after = checked(posterior(CELLS, "Dirichlet(alpha)"))
    is_at(checked(fisher_information(CELLS)), point, y.sum() * (np.diag(1 / theta[:-1]) + 1 / theta[-1]))
    is_at(after, point, stats.dirichlet(alpha + y).pdf(theta))
    is_at(checked(after.variance()), point, stats.dirichlet(alpha + y).cov())
    is_at(
        checked(evidence(CELLS, "Dirichlet(alpha)")),
        point,
        stats.dirichlet_multinomial(alpha, y.sum()).pmf(y),
    )
    assert checked(jeffreys_prior(CELLS)).family.name == "Dirichlet"


@SIZES
def test_the_usual_prior(n, p, real):
    design, y, beta, u = real(n, p), real(n), real(p), real(p)
    fit, spread, left = least_squares(design, y)
    point, after = (
        {"X": design, "y": y, "beta": beta, "v": 0.8, "u": u, "z": 0.3},
        checked(posterior(LINEAR, "1/v")),
    )
    of_v, scale = stats.invgamma((n - p) / 2, scale=left / 2), left / (n - p)
    is_at(after, point, of_v.pdf(0.8) * stats.multivariate_normal(fit, 0.8 * spread).pdf(beta))
    is_at(checked(after.marginal("beta")), point, stats.multivariate_t(fit, scale * spread, n - p).pdf(beta))
    is_at(checked(after.mean("v")), point, of_v.mean())
    is_at(checked(after.variance("beta")), point, of_v.mean() * spread)
    future = stats.t(n - p, u @ fit, np.sqrt(scale * (1 + u @ spread @ u)))
    is_at(checked(predictive(NEW_ROW, after)), point, future.pdf(0.3))


def test_observed_data(real):
    design, y = real(9, 2), real(9)
    fit, spread, left = least_squares(design, y)
    after, law = (
        checked(posterior(LINEAR, "1/v", {"X": design, "y": y})),
        stats.t(7, fit[1], np.sqrt(left / 7 * spread[1, 1])),
    )
    assert after.conditions == ()
    assert after.marginal("beta[2]").credible_interval(0.9) == pytest.approx(law.interval(0.9))
    assert float(after.probability("beta[2] > 0")) == pytest.approx(law.sf(0))
    assert after.marginal("beta").to_scipy().loc == pytest.approx(fit)


@pytest.mark.parametrize(("n", "p"), [(2, 3), (5, 2)])
def test_a_conjugate_prior(n, p, real, definite):
    design, y, m, spread = real(n, p), real(n), real(p), definite(p)
    point = {"X": design, "y": y, "m": m, "V": spread, "beta": real(p), "v": 1.3}
    total = stats.multivariate_t(design @ m, 1.5 * (np.eye(n) + design @ spread @ design.T), 4).pdf(y)
    joint = stats.norm(design @ point["beta"], 1.3**0.5).pdf(y).prod() * stats.invgamma(2, scale=3).pdf(1.3)
    joint *= stats.multivariate_normal(m, 1.3 * spread).pdf(point["beta"])
    is_at(checked(evidence(LINEAR, CONJUGATE)), point, total)
    is_at(after := checked(posterior(LINEAR, CONJUGATE)), point, joint / total)
    assert after.conditions == ()


@SIZES
def test_the_g_prior(n, p, real):
    prior = Density("beta ~ N(zeros(p), 4*v*(X'X)^-1); v ~ IG(shape=2, scale=3)", known="X in R^(n,p)")
    design, y = real(n, p), real(n)
    is_at(
        checked(posterior(LINEAR, prior).mean("beta")),
        {"X": design, "y": y},
        0.8 * least_squares(design, y)[0],
    )


@SIZES
@pytest.mark.parametrize("is_by_precision", [False, True])
def test_a_mean_and_a_covariance(is_by_precision, n, p, real, definite):
    model = Model("y[i] ~ MVN(mean=mu, precision=P) for i in 1..n", params="mu in R^p, P in PD(p)")
    lines = "mu ~ MVN(mean=m, precision=2*P); P ~ Wishart(df=nu, scale=S^-1)"
    if not is_by_precision:
        model, lines = SAMPLE, "mu ~ N(m, Sigma/2); Sigma ~ IW(df=nu, scale=S)"
    y, m, scale, mu = real(n, p), real(p), definite(p), real(p)
    gap, df = y.mean(0) - m, 4 + n - p + 1
    scatter = scale + n * np.cov(y.T, ddof=0) + 2 * n / (2 + n) * np.outer(gap, gap)
    law = stats.multivariate_t(m + n / (2 + n) * gap, scatter / ((2 + n) * df), df)
    centre = checked(checked(posterior(model, Density(lines, known="m in R^p, S in PD(p)"))).marginal("mu"))
    is_at(centre, {"y": y, "m": m, "S": scale, "nu": 4, "mu": mu}, law.pdf(mu))
    assert centre.family.name == "Multivariate t"


@SIZES
def test_conditionals_with_a_weight_for_each_row(n, p, real):
    model = Model(
        "y[i] ~ N(x[i]'*beta, variance=1/w[i]) for i in 1..n",
        params="beta in R^p, w[i] > 0",
        known="x[i] in R^p",
    )
    gibbs = checked(
        full_conditionals(model, "w[i] ~ Gamma(shape=2, rate=2) for i in 1..n; beta ~ N(zeros(p), eye(p))")
    )
    x, y, w, beta = real(n, p), real(n), np.exp(real(n)), real(p)
    point, spread = {"x": x, "y": y, "w": w, "beta": beta, "i": 2}, inv(np.eye(p) + x.T * w @ x)
    is_at(gibbs["beta"], point, stats.multivariate_normal(spread @ x.T @ (w * y), spread).pdf(beta))
    is_at(gibbs["w[i]"], point, stats.gamma(2.5, scale=1 / (2 + (y[1] - x[1] @ beta) ** 2 / 2)).pdf(w[1]))
    assert gibbs["w[i]"].at(point | {"w": -w}) == 0


@SIZES
def test_conditionals_with_a_column_for_each_group(n, p, real, definite):
    model = Model("y[j] ~ N(b[j], eye(p)) for j in 1..n", params="b[j] in R^p")
    gibbs = checked(
        full_conditionals(
            model, "b[j] ~ N(zeros(p), Sigma) for j in 1..n; Sigma ~ IW(df=p + 1, scale=eye(p))"
        )
    )
    y, b, spread = real(n, p), real(n, p), definite(p)
    point, own = {"y": y, "b": b, "Sigma": spread, "j": 3}, inv(inv(spread) + np.eye(p))
    is_at(gibbs["b[j]"], point, stats.multivariate_normal(own @ y[2], own).pdf(b[2]))
    is_at(gibbs["Sigma"], point, stats.invwishart(p + 1 + n, np.eye(p) + b.T @ b).pdf(spread))


def test_a_kernel_with_no_master_asks_for_a_metropolis_step():
    model = Model("y[i] ~ Poisson(exp(x[i]'*beta)) for i in 1..n", params="beta in R^p", known="x[i] in R^p")
    gibbs = checked(full_conditionals(model, "beta ~ N(zeros(p), eye(p))"))
    assert gibbs["beta"].family is None
    assert "Metropolis" in gibbs.derivation.text()


@SIZES
def test_coefficients_integrated_out(n, p, real):
    left = LINEAR.integrate_out("beta ~ N(zeros(p), w*eye(p))", params="v > 0, w > 0")
    design, y = real(n, p), real(n)
    law = stats.multivariate_normal(cov=2 * np.eye(n) + 3 * design @ design.T)
    is_at(left, {"X": design, "y": y, "v": 2, "w": 3}, law.pdf(y))


@pytest.mark.parametrize("p", [1, 2, 4])
@pytest.mark.parametrize(
    ("to", "law"),
    [
        ("Sigma^-1", lambda scale, _: stats.wishart(6, inv(scale))),
        ("c*Sigma", lambda scale, _: stats.invwishart(6, 2 * scale)),
        ("A*Sigma*A'", lambda scale, a: stats.invwishart(6, a @ scale @ a.T)),
    ],
)
def test_maps_of_a_covariance(to, law, p, real, definite):
    point = {"S": definite(p), "A": real(p, p), "c": 2, "nu": 6, "T": definite(p)}
    is_at(checked(change_variables(SPREAD, f"T = {to}")), point, law(point["S"], point["A"]).pdf(point["T"]))


@pytest.mark.parametrize(("rule", "status"), [(jeffreys_prior, "proved"), (flat_prior, "refuted")])
def test_invariance(rule, status):
    assert checked(check_invariance(rule, SAMPLE, "mu = mu, P = Sigma^-1")).status == status


@pytest.mark.parametrize(
    ("kernel", "over", "radial"),
    [
        ("exp(-x'x)", "x in R^3", lambda r: np.exp(-(r**2))),
        ("(2 + x'x)^(-4)", "x in R^3", lambda r: (2 + r**2) ** -4),
        ("(1 + 3*x'x)^(-8/5)", "x in R^3", lambda r: (1 + 3 * r**2) ** -1.6),
    ],
)
def test_totals_of_formulas(kernel, over, radial):
    expected = integrate.quad(lambda r: 4 * np.pi * r**2 * radial(r), 0, np.inf, limit=200)[0]
    assert float(checked(Density(kernel, over=over).mass())) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("kernel", "over"),
    [
        ("(1 + x'x)^(-3/2)", "x in R^3"),
        ("exp(x'x)", "x in R^p"),
        ("exp(-(a'x)^2)", "x in R^3"),
        ("exp(a'x)", "x in R^3"),
        ("det(S)^(-1) * exp(-tr(S))", "S in PD(3)"),
        ("det(S)^(-3) * exp(-tr(S^-1))", "S in PD(3)"),
        ("exp(-a'*S*a)", "S in PD(3)"),
        ("det(S)^(-2)", "S in PD(d)"),
        ("1/t[1]", "t in simplex(3)"),
    ],
)
def test_kernels_that_just_fail_a_master(kernel, over):
    assert check_proper(Density(kernel, over=over, known="a in R^3")).status in ("refuted", "undecided")


def test_a_master_needs_the_whole_space():
    with pytest.raises(UndecidedError, match="restricted"):
        Density("exp(-x'x)", over="x in R^p, x[i] > 0").mass()


@pytest.mark.parametrize(
    "data",
    [
        {"X": [[1, 2], [2, 4], [3, 6]], "y": [1, 0, 2]},
        {"X": [[1, 0], [1, 1]], "y": [1, 3]},
        {"X": [[1, 0], [1, 1], [1, 2]], "y": [1, 3, 5]},
    ],
    ids=["rank", "too few rows", "a perfect fit"],
)
def test_data_that_leave_the_posterior_improper(data):
    with pytest.raises(DoesNotExistError, match="improper for these data"):
        posterior(LINEAR, "1/v", data)


def test_one_row_cannot_identify_a_column():
    with pytest.raises(DoesNotExistError, match="singular"):
        jeffreys_prior(Model("z ~ N(u'*beta, 1)", params="beta in R^3", known="u in R^3"))


@SIZES
def test_conjugate_families(n, p, real, definite):
    family = checked(conjugate_prior(LINEAR))
    assert {h.name for h in family.update} == {"m", "V", "a", "b"}
    design, spread = real(n, p), definite(p)
    new = next(value for h, value in family.update.items() if h.name == "V")
    values = {s: {"X": design, "V": spread}[s.name] for s in new.free_symbols if s.name in "XV"}

    assert sp.lambdify(list(values), new)(*values.values()) == pytest.approx(
        inv(inv(spread) + design.T @ design)
    )
    assert "Inverse Wishart" in checked(conjugate_prior(SAMPLE)).derivation.text()


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("(X'X)^-1 X'y", "proved"),
        (r"(X^\top X)^{-1} X^\top y", "proved"),
        ("X'y", "refuted"),
        ("y", "refuted"),
    ],
)
def test_answers(claim, status):
    assert checked(check_answer(posterior(LINEAR, "1/v").mean("beta"), claim)).status == status


@pytest.mark.parametrize(
    ("lines", "status"),
    [
        (["(y - X*b)'*(y - X*b)", "= y'y - 2 b'X'y + b'X'X b"], "proved"),
        (["(y - X*b)'*(y - X*b)", "= y'y - b'X'y + b'X'X b"], "refuted"),
        (["exp(-(y - X*b)'*(y - X*b))", "∝ exp(2 b'X'y - b'X'X b)"], "proved"),
        (["A*B", "= B*A"], "refuted"),
        (["tr(A*B)", "= tr(B*A)"], "proved"),
        (["(A*B)^-1", "= B^-1*A^-1"], "conditional"),
    ],
)
def test_chains(lines, status):
    known = "y in R^n, X in R^(n,p), A in R^(n,n), B in R^(n,n)"
    assert checked(check_steps(lines, over="b in R^p", known=known)).status == status


@pytest.mark.parametrize(
    "derive",
    [
        lambda: jeffreys_prior(LINEAR),
        lambda: posterior(LINEAR, "1/v"),
        lambda: evidence(CELLS, "Dirichlet(alpha)"),
        lambda: change_variables(SPREAD, "P = Sigma^-1"),
    ],
    ids=["prior", "posterior", "evidence", "map"],
)
def test_a_false_step_is_not_proved(derive):
    derivation = derive().derivation
    forgeries = [pair for pair in mutations(derivation) if pair[0].context.spaces]
    for step, claim in forgeries[::2]:
        assert with_claim(derivation, step, claim).verify(time_limit=60).status != "proved", (
            step.rule,
            claim,
        )


DATA = {"y": [1, 2, 2, 5], "X": [[1, 0], [1, 1], [1, 2], [1, 4]]}  # the slope is 34/35, and R is 26/35


@pytest.mark.parametrize(("claim", "status"), [("34/35", "proved"), ("0.97", "proved"), ("0.98", "refuted")])
def test_answers_about_observed_data(claim, status):
    assert check_answer(posterior(LINEAR, "1/v", DATA).mean("beta[2]"), claim).status == status


@pytest.mark.parametrize(
    ("claim", "is_right"),
    [
        (0.97, True),
        ("0.9714285714", True),
        ("34/(n^2 + 19)", True),
        ("0.9714285715", False),
        ("34/35 + 1/10^9", False),
        ("3.0/3", False),
        ("1/(n - 4)", False),
        ("det(X*X')", False),
        ("34/35 + integral(t, t, 0, oo) - integral(t, t, 0, oo)", False),
    ],
)
def test_a_number_is_not_proved_for_want_of_a_counterexample(claim, is_right):
    verdict = check_answer(posterior(LINEAR, "1/v", DATA).mean("beta[2]"), claim)
    assert (verdict.status == "proved") == is_right


def test_a_tiny_evidence_is_not_zero():
    tiny = evidence(LINEAR, "beta ~ N(zeros(p), v*eye(p)); v ~ IG(shape=9, scale=1/100)", DATA)
    assert check_answer(tiny, "0").status != "proved"


@pytest.mark.parametrize(
    ("kernel", "over", "claim", "status"),
    [
        ("exp(-x*exp(u'u))", "x > 0", "Exponential(rate=exp(u'u))", "proved"),
        ("exp(-x*exp(u'u))", "0 < x < 1", "Exponential(rate=exp(u'u))", "undecided"),
        ("exp(-x^2/(2*exp(u'u)))", "x > 0", "HalfNormal(scale2=exp(u'u))", "proved"),
        ("exp(-x^2/(2*exp(u'u)))", "x real", "HalfNormal(scale2=exp(u'u))", "undecided"),
        ("exp(-x'x)", "x in R^p", Density("exp(-x'x)", over="x in R^p"), "proved"),
        ("exp(-x'x)", "x in R^p", Density("exp(-x'x)", over="x in R^p, x[i] > 0"), "undecided"),
        ("exp(-tr(x))", "x in PD(p)", Density("exp(-tr(x))", over="x in R^(p,p)"), "undecided"),
    ],
)
def test_a_law_needs_the_support_as_well_as_the_kernel(kernel, over, claim, status):
    assert check_answer(Density(kernel, over=over, known="u in R^p"), claim).status == status


def test_two_batches_are_one_sample():
    in_turn = checked(posterior(LINEAR, posterior(LINEAR, "1/v", DATA), DATA))
    assert in_turn.marginal("v").at({"v": 0.5}) == pytest.approx(stats.invgamma(3, scale=26 / 35).pdf(0.5))


def test_nothing_escapes_an_integral():
    moments = [integrate.quad(lambda v, k=k: v ** (k - 1) * np.exp(-13 / 35 / v), 0, 1)[0] for k in (0, 1)]
    found = posterior(LINEAR, "beta ~ flat; v ~ Uniform(0, 1)", DATA).mean("v")
    assert float(found) == pytest.approx(moments[1] / moments[0], rel=1e-6)


@pytest.mark.parametrize(
    "data",
    [
        {"y": [1, 2, 2, 5, 3], "X": [[1, t, t**2] for t in range(2020, 2025)]},
        {"y": [1e14 + k for k in DATA["y"]], "X": DATA["X"]},
    ],
)
def test_rounding_never_shows_a_posterior_improper(data):
    with pytest.raises(InputError, match="Centre or rescale"):
        posterior(LINEAR, "1/v", data)


@pytest.mark.parametrize(
    ("kernel", "over", "known"),
    [
        ("exp(-w*x'x)", "x in R^p", "w >= 0"),
        ("(1 + w*x'x)^(-p)", "x in R^p", "w >= 0"),
        ("exp(-w*tr(S))", "S in PD(p)", "w >= 0"),
        ("exp(-x'*diag(w)*x)", "x in R^p", "w in R^p, w[i] >= 0"),
        ("prod(t[k]^(w[k] - 1), k, 1, K)", "t in simplex(K)", "w in R^K, w[i] >= 0"),
    ],
)
def test_a_weight_that_may_be_zero(kernel, over, known):
    assert checked(check_proper(Density(kernel, over=over, known=known))).status == "conditional"


@pytest.mark.parametrize("letter", "ijk")
def test_an_index_catches_no_other(letter):
    text = f"y[{letter}] ~ N(mu*ones(p)'*x[{letter}], 1) for {letter} in 1..n"
    model = Model(text, params="mu real", known=f"x[{letter}] in R^p")
    assert fisher_information(model).at({"x": [[1, 2], [3, 4]]}) == pytest.approx(3**2 + 7**2)


@SIZES
def test_a_prior_entry_by_entry(n, p, real):
    model = Model("y ~ N(X*beta, eye(n))", params="beta in R^p", known="X in R^(n,p)")
    design, y = real(n, p), real(n)
    found = checked(posterior(model, "beta[j] ~ N(0, 1) for j in 1..p")).mean()
    is_at(found, {"X": design, "y": y}, np.linalg.solve(np.eye(p) + design.T @ design, design.T @ y))


@pytest.mark.parametrize(("family", "law"), [("Wishart", stats.wishart), ("IW", stats.invwishart)])
def test_an_entry_on_the_diagonal(family, law, definite):
    density, scale = Density(f"S ~ {family}(df=9, scale=W)", over="S in PD(3)"), definite(3)
    is_at(checked(density.marginal("S[2, 2]")).mean(), {"W": scale}, law(9, scale).mean()[1, 1])
    is_at(checked(density.variance("S[2, 2]")), {"W": scale}, law(9, scale).var()[1, 1])


@pytest.mark.parametrize(
    ("line", "status"),
    [("= det(X'X)^(1/2)*v^(-p/2)", "proved"), ("∝ v^(-p/2)", "conditional"), ("∝ v^(-n/2)", "refuted")],
)
def test_a_determinant_that_may_be_zero(line, status):
    assert (
        checked(check_steps(["det(X'X/v)^(1/2)", line], over="v > 0", known="X in R^(n,p)")).status == status
    )


def test_the_books_form_of_a_posterior_scale():
    left = "y'y + m'V^-1 m - (V^-1 m + X'y)'(V^-1 + X'X)^-1 (V^-1 m + X'y)"
    found = posterior(LINEAR, CONJUGATE).marginal("v")
    assert checked(check_answer(found, f"IG(shape=2 + n/2, scale=3 + ({left})/2)")).status == "proved"


def test_an_information_that_needs_more_than_two_moments():
    with pytest.raises(UndecidedError, match="mean of this function"):
        fisher_information(Model("y ~ MVT(df=nu, location=mu, scale=S)", params="mu in R^d"))


def test_a_long_search_for_propriety_does_not_cost_the_conditionals():
    model = Model(
        "y ~ N(a*ones(n) + X*beta + Z*u + W*g, v*eye(n))",
        params="a real, beta in R^p, u in R^q, g in R^r, v > 0",
        known="X in R^(n,p), Z in R^(n,q), W in R^(n,r)",
    )
    effects = "u ~ N(zeros(q), w*eye(q)); g ~ N(zeros(r), h*eye(r)); h ~ IG(shape=1, scale=1); w ~ IG(shape=1, scale=1)"
    gibbs = full_conditionals(model, f"a ~ flat; beta ~ flat; v ~ kernel(1/v); {effects}", time_limit=120)
    assert gibbs.propriety.status == "undecided"
    assert gibbs["u"].family.name == "Multivariate normal"


def test_an_integral_that_may_diverge_does_not_cancel():
    twice = " - ".join(["integral(exp(x*u'u), x, 0, oo)"] * 2)
    assert check_steps([twice, "= 0"], known="u in R^p").status == "undecided"
