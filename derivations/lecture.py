"""A lecture on counts. Build it with --format beamer for slides."""

from symprior import Handout, Model, figures, jeffreys_prior, posterior, predictive

model = Model("y ~ Poisson(lambda)", params="lambda")
belief = posterior(model.iid("n"), "Gamma(shape=alpha, rate=beta)")

handout = Handout(
    "Learning a rate from counts", subtitle="Bayesian statistics", macros={"E": r"\mathbb{E}[#1]"}
)
handout.section("The question")
handout.text(
    r"""
    A help desk counts its urgent calls each day.

    - What do a few days' counts say about the rate $\lambda$?
    - How many calls should it expect tomorrow?
    """
)
handout.derivation(belief, title="A gamma prior gives a gamma posterior", label="posterior")
handout.derivation(belief.mean(), title="The posterior mean")
handout.text(r"So $\E{\lambda \mid y}$ moves from the prior's $\alpha/\beta$ towards the sample's $S/n$.")
handout.derivation(predictive(model, belief), title="Tomorrow's count")

CALLS, PRIOR = [3, 1, 4, 2, 5, 2], "Gamma(shape=3, rate=1.5)"
after = posterior(model, PRIOR, CALLS)
handout.section("Six days of data")
handout.text("The counts are {calls}. Put them into {posterior}.", calls=CALLS)
handout.values(belief, {"y": CALLS, "alpha": 3, "beta": 1.5})
handout.text("The rate lies in {interval:.2f} with probability 0.95.", interval=after.credible_interval())
handout.section("What the data changed")
handout.figure(
    figures.update(model, PRIOR, CALLS), "The posterior lies between the prior and the likelihood."
)

handout.derivation(jeffreys_prior(model), title="With no opinion: Jeffreys' prior")
