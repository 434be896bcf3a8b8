"""The jobs with matrices that `make bench` times. Each starts from the model's text."""

import numpy as np

from symprior import (
    Density,
    Model,
    change_variables,
    evidence,
    fisher_information,
    full_conditionals,
    jeffreys_prior,
    posterior,
    predictive,
)

NORMAL_INVERSE_GAMMA = "beta ~ N(m0, v*V0); v ~ IG(shape=a, scale=b)"
GROUPS = "beta[j] ~ N(mu, Sigma) for j in 1..J; mu ~ N(m0, S0); Sigma ~ IW(df=nu, scale=W); v ~ IG(shape=1, scale=1)"


def linear():
    return Model("y ~ N(X*beta, v*eye(n))", params="beta in R^p, v > 0", known="X in R^(n,p)")


def logistic():
    return Model(
        "y[i] ~ Bernoulli(expit(x[i]'*beta)) for i in 1..n", params="beta in R^p", known="x[i] in R^p"
    )


def sample():
    return Model("y[i] ~ N(mu, Sigma) for i in 1..n", params="mu in R^d, Sigma in PD(d)")


def conjugate():
    return Density(NORMAL_INVERSE_GAMMA, known="m0 in R^p, V0 in PD(p)")


def new_row():
    return Model("z ~ N(u'*beta, variance=v)", params="beta in R^p, v > 0", known="u in R^p")


def varying_slopes():
    text = "y[j] ~ N(X[j]*beta[j], v*eye(n)) for j in 1..J"
    return full_conditionals(
        Model(text, params="beta[j] in R^p, v > 0", known="X[j] in R^(n,p)"),
        Density(GROUPS, known="m0 in R^p, W in PD(p)"),
    )


DERIVATIONS = {
    "a linear model's Jeffreys prior": lambda: jeffreys_prior(linear()),
    "a logistic model's Jeffreys prior": lambda: jeffreys_prior(logistic()),
    "a covariance's Jeffreys prior": lambda: jeffreys_prior(sample()),
    "a multinomial's Jeffreys prior": lambda: jeffreys_prior(
        Model("y ~ Multinomial(n, theta)", params="theta in simplex(K)")
    ),
    "the coefficients' marginal": lambda: posterior(linear(), conjugate()).marginal("beta"),
    "a linear model's evidence": lambda: evidence(linear(), conjugate()),
    "a new row's predictive": lambda: predictive(new_row(), posterior(linear(), "1/v")),
    "a mean's marginal": lambda: posterior(
        sample(), "mu ~ N(m0, Sigma/4); Sigma ~ IW(df=nu, scale=S)"
    ).marginal("mu"),
    "a covariance's inverse": lambda: change_variables(
        Density("Sigma ~ IW(df=nu, scale=S)", known="S in PD(d)"), "P = Sigma^-1"
    ),
    "the conditionals of varying slopes": varying_slopes,
}


def on_a_design(rows, columns):
    generator = np.random.default_rng(0)
    design, beta = generator.normal(size=(rows, columns)), np.full(columns, 0.1)
    data = {"X": design, "y": design @ beta + generator.normal(size=rows)}
    marginal, information = posterior(linear(), "1/v").marginal("beta"), fisher_information(logistic())
    return {
        ".at of the coefficients' marginal": lambda: marginal.at(data | {"beta": beta}),
        ".at of a logistic information": lambda: information.at({"x": design, "beta": beta}),
        "one coefficient's interval, from the data": lambda: (
            posterior(linear(), "1/v", data).marginal("beta[1]").credible_interval(0.95)
        ),
    }
