"""The estimates, summaries and exports that `make bench` times. Each starts from the model's text."""

import numpy as np

from symprior import (
    Density,
    Model,
    bayes_factor,
    jeffreys_prior,
    kl_divergence,
    laplace_approximation,
    maximum_likelihood,
    posterior,
    sufficient_statistic,
)


def gamma():
    return Model("x ~ Gamma(shape=a, rate=b)", params="a, b")


def law():
    return Density("Gamma(shape=a, rate=b)", over="x", known="a > 1, b > 0")


def coin():
    return Model("y ~ Binomial(n, p)", params="p")


DERIVATIONS = {
    "a Pareto's estimate": lambda: maximum_likelihood(
        Model("x ~ Pareto(shape=a, scale=k)", params="a, k").iid("n")
    ),
    "a gamma's sufficient statistic": lambda: sufficient_statistic(gamma().iid("n")),
    "a Laplace approximation": lambda: laplace_approximation(law()),
    "a highest-density region": lambda: Density("Beta(3, 9)", over="p").highest_density(),
    "a Bayes factor": lambda: bayes_factor((coin(), "p = 1/2"), (coin(), "Beta(a, b)")),
    "a divergence": lambda: kl_divergence(law(), Density("Exponential(rate=c)", over="x")),
    "a distribution function": lambda: law().cdf(),
    "a t's Jeffreys prior in Stan": lambda: jeffreys_prior(Model("x ~ t(df=nu)", params="nu")).to_stan(),
}


def on_a_sample(size):
    generator = np.random.default_rng(0)
    lives, doses, draws = (
        3 * generator.weibull(2, size),
        generator.normal(size=size),
        generator.standard_t(4, size),
    )
    deaths = {"x": doses, "y": 1 * (generator.random(size) < 1 / (1 + np.exp(-doses)))}
    weibull = Model("x ~ Weibull(shape=k, scale=c)", params="k, c")
    logistic = Model(
        "y[i] ~ Bernoulli(expit(a + b x[i])) for i in 1..n", params="a real, b real", known="x[i] real"
    )
    student = Model("x ~ t(df=nu, location=m, scale=c)", params="nu, m, c")
    return {
        "a Weibull's estimate": lambda: maximum_likelihood(weibull, lives),
        "a logistic regression's estimate": lambda: maximum_likelihood(logistic, deaths),
        "a Weibull's posterior mean": lambda: float(posterior(weibull, "exp(-k - c)", lives).mean("k")),
        "a logistic slope's interval": lambda: (
            posterior(logistic, "flat", deaths).marginal("b").credible_interval()
        ),
        "a t's posterior mean, in three unknowns": lambda: float(
            posterior(student, "nu exp(-nu/10 - m^2/200 - c)", draws).mean("m")
        ),
    }
