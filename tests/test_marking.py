"""Checking people's answers and chains, and our own steps."""

import pytest

from symprior import (
    Density,
    InputError,
    Model,
    change_variables,
    check_answer,
    check_steps,
    fisher_information,
    jeffreys_prior,
    posterior,
)

BINOMIAL = Model("y ~ Binomial(n, p)", params="p")
RESULTS = {
    "information": lambda: fisher_information(BINOMIAL),
    "trial": lambda: fisher_information(Model("y ~ Bernoulli(p)", params="p")),
    "cauchy": lambda: fisher_information(Model("x ~ Cauchy(t, 1)", params="t")),
    "matrix": lambda: fisher_information(Model("x ~ Normal(mean=m, sd=s)", params="m, s")),
    "prior": lambda: jeffreys_prior(BINOMIAL),
    "posterior": lambda: posterior(BINOMIAL, "flat"),
    "counts": lambda: posterior(Model("x ~ Poisson(t)", params="t"), "Gamma(shape=a, rate=b)"),
    "precision": lambda: change_variables(Density("1", over="0 < sigma^2 < 1"), "tau^2 = 1/sigma^2"),
    "square": lambda: change_variables(Density("exp(-x)", over="x > 0"), "y = x^2"),
    "double": lambda: change_variables(Density("exp(-x)", over="x > 0"), "y = 2x"),
    "kernel": lambda: Density("p^a*(1-p)^b", over="0 < p < 1", known="a > 0, b > 0"),
}


@pytest.mark.parametrize(
    ("result", "claim"),
    [
        ("information", "n/p + n/(1-p)"),
        ("cauchy", "I(t) = 0.5"),
        ("matrix", "[[1/s^2, 0], [0, 2/s^2]]"),
        ("prior", "7/sqrt(p - p^2)"),
        ("prior", "beta(1/2, 0.5)"),
        ("posterior", "Beta(y + 1, n - y + 1)"),
        ("posterior", "p^y (1-p)^(n-y)"),
        ("precision", "1/tau^4"),
        ("precision", "sigma^4"),
        ("double", "∝ exp(-y/2)"),
    ],
)
def test_any_equal_form_is_accepted(result, claim):
    assert check_answer(RESULTS[result](), claim).status == "proved"


@pytest.mark.parametrize(
    ("result", "claim", "slip"),
    [
        ("precision", "1/sigma^2", "the map given as the density"),
        ("precision", "1", "Jacobian dropped"),
        ("precision", "tau^4", "Jacobian inverted"),
        ("double", "exp(-y/2)", "Jacobian dropped"),
        ("square", "exp(-y^2)/(2 sqrt(y))", "the forward map used for the inverse"),
        ("trial", "1", "the likelihood used for the log-likelihood"),
        ("information", "-n/(p(1-p))", "wrong sign"),
        ("prior", "1/(p(1-p))", "no square root"),
        ("kernel", "Beta(a, b)", "exponents off by one"),
        ("posterior", "Beta(y, n - y)", "exponents off by one"),
        ("posterior", "Beta(y + 1, n + 2 y + 1)", None),
        ("counts", "Gamma(shape=a + x, scale=b + 1)", "rate for scale"),
        ("cauchy", "does not exist", "the result taken not to exist"),
        ("information", "n/(p(1-p)) + 10^-12", None),
    ],
)
def test_a_wrong_claim_gets_a_witness_and_its_slip(result, claim, slip):
    verdict = check_answer(RESULTS[result](), claim)
    assert (verdict.status, verdict.witness.slip) == ("refuted", slip)
    assert verdict.witness.points


def chain(*lines):
    return check_steps(lines, over="0 < p < 1", known="n in 1..oo, y in 0..n, I > 0, J > 0")


def test_a_chain_with_derivatives_sums_and_integrals():
    assert chain(
        "l(p) = y log(p) + (n - y) log(1 - p)",
        "l'(p) = y/p - (n - y)/(1 - p)",
        "sum(k choose(n, k) p^k (1-p)^(n-k), k, 0, n) = n p",
        "d/dp(l) = (y - n p)/(p(1-p))",
        "pi(p | y) ∝ choose(n, y) p^y (1-p)^(n-y)",
        "∝ p^y (1-p)^(n-y) integral(t^2, t, 0, 1)",
    )


@pytest.mark.parametrize(
    ("lines", "line"),
    [
        (["(sqrt(I) J)^2", "= I J"], 2),
        (["sqrt(I J^2)", "= sqrt(I) J", "= I J", "= 0"], 3),
        (["n p (1-p)", "∝ p"], 2),
        (["2p", "= p"], 2),
        (["l(p) = log(1 - p)", "l'(p) = 1/(1 - p)"], 2),
        (["integral(t^y, t, 0, 1)", "= 1/y"], 2),
    ],
)
def test_the_first_line_that_does_not_follow(lines, line):
    assert chain(*lines).witness.line == line


def test_wrapped_lines_comments_and_a_second_chain():
    assert chain(
        "n/p  [both terms]", "+ n/(1-p) =", "n/(p(1-p))    (2)", "", "d^2/dp^2(log p)", "= -1/p^2  # twice"
    )


def test_an_unreadable_line_is_placed():
    with pytest.raises(InputError, match="Line 2"):
        chain("p", "= q")
