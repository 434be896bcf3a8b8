"""Bayesian inference for a proportion: prediction, kernels, objective priors and propriety."""

from symprior import (
    Density,
    DoesNotExistError,
    Handout,
    Model,
    change_variables,
    check_invariance,
    check_proper,
    figures,
    fisher_information,
    flat_prior,
    jeffreys_prior,
    posterior,
    predictive,
)

LOGIT = "phi = logit(p)"
binomial = Model("y ~ Binomial(n, p)", params="p")
bernoulli = Model("z ~ Bernoulli(p)", params="p")
handout = Handout("Inference for a proportion")

handout.section("Learning from a survey")
handout.text(
    """
    Earlier surveys suggest that about one student in five cycles to class, which we express as a
    $\\text{Beta}(10, 40)$ prior. In a new survey, 7 students of 50 do.
    """
)
survey = Model("y ~ Binomial(50, p)", params="p")
belief = posterior(survey, "Beta(10, 40)", observed=[7])
low, high = belief.credible_interval(0.95)
handout.derivation(belief, label="survey")
handout.text(
    "The mean of {survey} is {mean:.2f}, and 95% of it lies between {low:.3f} and {high:.3f}; see {update}.",
    mean=belief.mean(),
    low=low,
    high=high,
)
handout.figure(
    figures.update(survey, "Beta(10, 40)", [7]), "The survey pulls the prior towards 7/50.", label="update"
)
handout.derivation(predictive(bernoulli, belief, new="z"), title="Will the next student cycle?")
handout.derivation(
    predictive(Model("z ~ Binomial(m, p)", params="p"), belief, new="z"), title="A further survey"
)
handout.figure(
    figures.bars(predictive(Model("z ~ Binomial(20, p)", params="p"), belief, new="z")),
    "The number of cyclists among 20 more students.",
)

handout.section("Kernels and their constants")
handout.text("A kernel fixes a density only if its integral is finite, and that may depend on its constants.")
beta_kernel = Density("theta*(1 - theta)^w", over="0 < theta < 1", known="w real")
gamma_kernel = Density("theta^(w - 1)*exp(-v*theta)", over="theta > 0", known="w real, v real")
handout.derivation(beta_kernel.normalized(), title="A beta kernel")
handout.derivation(gamma_kernel.normalized(), title="A gamma kernel")
handout.derivation(check_proper(Density("1/sigma", over="sigma > 0")), title="A kernel with no constant")

handout.section("Is a uniform prior uninformative?")
uniform = flat_prior(binomial)
handout.derivation(change_variables(uniform, LOGIT), title="The uniform prior on the log-odds scale")
handout.text(
    "A prior that is flat in $p$ prefers log-odds near 0. Flatness belongs to a scale, not to a belief."
)

handout.section("Jeffreys' rule")
handout.derivation(
    fisher_information(binomial, method="both"), title="The information, in both forms", blank=[7, 8]
)
handout.derivation(fisher_information(bernoulli.iid("n")), title="The same, from $n$ single trials")
jeffreys = jeffreys_prior(binomial)
handout.derivation(jeffreys)
handout.derivation(
    check_invariance(jeffreys_prior, binomial, LOGIT), title="Invariance on the log-odds scale", blank=[6, 7]
)
handout.figure(
    figures.two_scales({"uniform": uniform, "Jeffreys": jeffreys}, LOGIT),
    "Two priors, for the proportion and for its log-odds.",
)

handout.section("Three objective priors compared")
priors = {"Uniform": uniform, "Jeffreys": jeffreys, "Haldane": Density("Beta(0, 0)", over="p")}
updated = {name: posterior(binomial, prior) for name, prior in priors.items()}
handout.table(
    [
        [name, priors[name], "yes" if check_proper(priors[name]) else "no", after.family, after.mean()]
        for name, after in updated.items()
    ],
    header=["Prior", "Kernel", "Proper?", "Posterior", "Posterior mean"],
    caption="What each prior makes of $y$ successes in $n$ trials.",
)
handout.derivation(updated["Haldane"], title="Haldane's prior")
handout.derivation(updated["Haldane"].mean(), title="Its posterior mean is the sample proportion")

handout.section("An improper posterior that still teaches something")
handout.text(
    r"""
    Count events at two independent sites, with the prior $1/\lambda$ for each rate. The first site sees
    3 events, and the second none.
    """
)
sites = Model("x ~ Poisson(lambda1); y ~ Poisson(lambda2)", params="lambda1, lambda2")
try:
    posterior(sites, "1/(lambda1*lambda2)", observed=[(3, 0)])
except DoesNotExistError as improper:
    handout.derivation(improper, title="Both rates together")
handout.text(
    r"""
    The fault lies with $\lambda_2$ alone. Likelihood and prior both split into a factor for each site, so
    for any fixed $\lambda_2$, or any proper prior on it, we learn the same about $\lambda_1$.
    """
)
first_site = Model("x ~ Poisson(lambda1)", params="lambda1")
handout.derivation(posterior(first_site, "1/lambda1", observed=[3]), title="The first rate")
