"""What "knowing nothing" can mean: flat, Jeffreys, reference, maximum-entropy and conjugate priors."""

from symprior import (
    Density,
    Handout,
    Model,
    change_variables,
    check_invariance,
    conjugate_prior,
    figures,
    flat_prior,
    independence_jeffreys_prior,
    jeffreys_prior,
    maximum_entropy,
    posterior,
    predictive,
    reference_prior,
)

PRECISION = "tau^2 = 1/sigma^2"
handout = Handout("Choosing a prior")

handout.section("Flat on which scale?")
flat = Density("1", over="0 < sigma^2 < 1")
handout.derivation(change_variables(flat, PRECISION), title="From a variance to a precision")
handout.figure(
    figures.two_scales(flat, PRECISION),
    "A prior that is flat in the variance is far from flat in the precision.",
)
normal = Model("x ~ Normal(mean=1, variance=sigma^2)", params="sigma^2")
handout.derivation(check_invariance(flat_prior, normal, PRECISION), title="The flat rule contradicts itself")

handout.section("A rule that ignores the scale")
handout.derivation(jeffreys_prior(normal), title="Jeffreys prior for a normal variance")
handout.derivation(
    check_invariance(jeffreys_prior, normal, PRECISION), title="The same prior from the precision"
)
any_model = Model("x ~ Exponential(rate=theta)", params="theta")
handout.text(
    "This is no accident. The argument below starts from one model, but uses nothing about it except regularity."
)
handout.derivation(check_invariance(jeffreys_prior, any_model, "phi = g(theta)"), title="Any map at all")

handout.section("The trouble with several parameters")
both = Model("x ~ Normal(mean=mu, sd=sigma)", params="mu, sigma")
rules = {
    "Jeffreys": jeffreys_prior(both),
    "Independence Jeffreys": independence_jeffreys_prior(both),
    "Reference": reference_prior(both, order="mu; sigma"),
}
handout.derivation(rules["Jeffreys"], title="Mean and standard deviation together")
handout.text(
    r"""
    The extra factor counts the unknown mean as if it told us something about $\sigma$. Taking the
    parameters one at a time, or in order of interest, removes it. {rules} shows what that does to the
    posterior of $\mu$ after the five observations 4, 5, 7, 8 and 11: the joint rule claims a degree of
    freedom that was spent on the mean.
    """
)
SAMPLE = [4, 5, 7, 8, 11]
updated = {name: posterior(both, prior, SAMPLE) for name, prior in rules.items()}
handout.table(
    [[name, rules[name], after.marginal("mu").family] for name, after in updated.items()],
    header=["Rule", "Prior", r"Posterior of $\mu$"],
    caption="Three rules, and the same five observations.",
    label="rules",
)
handout.figure(figures.contours(updated["Reference"]), "The joint posterior under the reference prior.")

handout.section("Maximum entropy")
handout.text("When a few means are known, take the density that assumes least beyond them.")
handout.derivation(
    maximum_entropy(over="theta > 0", constraints="theta = m", known="m > 0"),
    title="A positive quantity with a known mean",
)
handout.derivation(
    maximum_entropy(over="theta real", constraints="theta = m, theta^2 = m^2 + v", known="m real, v > 0"),
    title="A known mean and variance",
)

handout.section("Conjugacy")
binomial = Model("y ~ Binomial(n, p)", params="p")
family = conjugate_prior(binomial)
handout.derivation(family, title="The likelihood suggests its own prior")
handout.derivation(predictive(binomial, family), title="What such a prior predicts")
