"""Failures of ten pumps (Gaver and O'Muircheartaigh, 1987): from a hierarchical model to its Gibbs sampler."""

from symprior import DoesNotExistError, Handout, Model, full_conditionals, posterior

FAILURES = [5, 1, 5, 14, 3, 19, 1, 1, 4, 22]
HOURS = [94.32, 15.72, 62.88, 125.76, 5.24, 31.44, 1.048, 1.048, 2.096, 10.48]  # in thousands

pumps = Model("y[i] ~ Poisson(t[i]*lambda[i]) for i in 1..n", params="lambda[i] > 0", known="t[i] > 0")
RATES = "lambda[i] ~ Gamma(shape=alpha, rate=beta) for i in 1..n"

handout = Handout()
handout.section("A Gibbs sampler for the failures of pumps")
handout.text(
    r"Pump $i$ runs for a time $t_i$ and fails $y_i$ times. Each pump has a rate of its own, "
    r"and the rates come from one population."
)
handout.derivation(full_conditionals(pumps, f"{RATES}; beta ~ Gamma(shape=c, rate=d)"), title="")
handout.text(
    r"One sweep of the sampler draws every $\lambda_i$ from its gamma law, and then $\beta$ from its own."
)

handout.section("Ten pumps")
after = posterior(
    pumps,
    "lambda[i] ~ Gamma(shape=1.8, rate=beta) for i in 1..n; beta ~ Gamma(shape=0.01, rate=1)",
    {"y": FAILURES, "t": HOURS},
)
rate = after.mean("lambda[i]")
handout.text(
    r"Take $\alpha = 1.8$, $c = 0.01$ and $d = 1$. By quadrature, the posterior mean of $\beta$ is {mean:.3f}. "
    r"A sampler's averages should settle on the last column of {rates}.",
    mean=after.mean("beta"),
)
handout.table(
    [[i, y, t, y / t, rate.at({"i": i})] for i, (y, t) in enumerate(zip(FAILURES, HOURS, strict=True), 1)],
    header=["Pump", "$y_i$", "$t_i$", "$y_i/t_i$", r"$E[\lambda_i \mid y]$"],
    caption="The rates of pumps that ran briefly move furthest towards the others.",
    label="rates",
    format=".3f",
)

handout.section("A trap")
handout.text(
    r"In the normal model below, every full conditional is a proper normal or inverse gamma law, "
    r"so a sampler runs. Yet there is no posterior for it to sample."
)
schools = Model("y[j] ~ N(theta[j], s[j]^2) for j in 1..J", params="theta[j] real", known="s[j] > 0")
try:
    full_conditionals(schools, "theta[j] ~ N(0, tau^2) for j in 1..J; tau^2 ~ kernel(1/tau^2)")
except DoesNotExistError as improper:
    handout.derivation(improper, title="")
