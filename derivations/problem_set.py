"""Exercises on information, priors and posteriors. Build with --solutions for the answers."""

from symprior import (
    Density,
    DoesNotExistError,
    Handout,
    Model,
    change_variables,
    check_invariance,
    cramer_rao_bound,
    fisher_information,
    jeffreys_prior,
    posterior,
    predictive,
)

handout = Handout("Problem set: priors and posteriors")

power = Model("theta*x^(theta - 1)", data="0 < x < 1", params="theta > 0")
handout.exercise(
    r"Find the Jeffreys prior for the density {density} on $0 < x < 1$, where $\theta > 0$. Is it proper?",
    density=power.expr,
    hint="The second derivative of the log-likelihood does not involve $x$.",
    solution=jeffreys_prior(power),
    marks=4,
)

poisson = Model("x ~ Poisson(lambda)", params="lambda")
handout.exercise(
    r"Show that Jeffreys' rule for a Poisson rate $\lambda$ is invariant under $\phi = \sqrt{\lambda}$.",
    hint=r"Transform the prior; then start afresh in $\phi$.",
    solution=check_invariance(jeffreys_prior, poisson, "phi = sqrt(lambda)"),
    marks=6,
)
handout.exercise(
    r"From $n$ Poisson counts, how small can the variance of an unbiased estimator of $e^{-\lambda}$ be?",
    solution=cramer_rao_bound(poisson.iid("n"), "exp(-lambda)"),
    marks=4,
)

counts = posterior(poisson, "Gamma(shape=2, rate=1)", observed=[3, 4, 1])
handout.exercise("Three weeks bring 3, 4 and 1 faults. Their rate has a gamma prior with shape 2 and rate 1.")
handout.part("Find the posterior of the rate.", solution=counts, marks=3)
handout.part("Predict next week's count.", solution=predictive(poisson, counts, new="z"), marks=3)

normal = Model("x ~ Normal(mean=mu, variance=sigma^2)", params="mu", known="sigma^2 > 0")
handout.exercise(
    r"Find the posterior of a normal mean $\mu$ from $n$ observations with known variance, under a normal prior.",
    hint="Collect the terms in $\\mu^2$ and in $\\mu$.",
    solution=posterior(normal.iid("n"), "Normal(mean=m, variance=v)"),
    marks=6,
)

handout.exercise(
    "Find the density of $y = x^2$ when $x$ is standard normal.",
    hint="The map is not one-to-one.",
    solution=change_variables(Density("Normal(0, 1)", over="x"), "y = x^2"),
    marks=4,
)

uniform = Model("x ~ Uniform(0, theta)", params="theta")
try:
    fisher_information(uniform)
except DoesNotExistError as why_not:
    handout.exercise(
        r"What goes wrong with the Fisher information of a uniform on $(0, \theta)$? "
        "Find its posterior under a Pareto prior.",
        solution=[why_not, posterior(uniform.iid("n"), "Pareto(shape=a, scale=m)")],
        marks=6,
    )
