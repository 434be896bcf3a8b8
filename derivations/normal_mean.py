"""The posterior and the predictive for a normal mean, in symbols and then with data."""

from symprior import Density, Handout, Model, Notation, posterior, predictive

model = Model("y ~ N(theta, sigma^2)", params="theta", known="sigma > 0")
belief = posterior(model.iid("n"), "N(mu0, tau0^2)")

handout = Handout(notation=Notation(prior="p", names={"density": "p"}))
handout.section("A normal mean, with known variance")
handout.derivation(belief, title="", label="posterior")
handout.derivation(predictive(model, belief), title="Prediction", label="predictive")

SAMPLE = [4.8, 5.6, 5.1, 4.9, 5.6]
measured, prior = Model("y ~ N(theta, 0.5^2)", params="theta"), Density("N(4, 1)", over="theta")
after = posterior(measured, prior, SAMPLE)
laws = {
    r"Prior for $\theta$": prior,
    r"Posterior for $\theta$": after,
    r"Prediction of $\tilde y$": predictive(measured, after),
}

handout.section("With data")
handout.text("We observe {sample}, and put the numbers into {posterior}.", sample=SAMPLE)
handout.values(belief, {"y": SAMPLE, "sigma": 0.5, "mu0": 4, "tau0": 1})
handout.text(
    r"{summary} follows from {posterior} and {predictive}. The posterior probability that $\theta > 5$ is {p:.3f}.",
    p=after.probability("theta > 5"),
)
handout.table(
    [[name, law.mean(), float(law.variance()) ** 0.5, law.credible_interval()] for name, law in laws.items()],
    header=["", "Mean", "SD", "95% interval"],
    caption="Before and after five observations.",
    label="summary",
    format=".3f",
)
