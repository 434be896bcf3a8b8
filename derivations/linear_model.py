"""The normal linear model: its information, three priors, and a prediction."""

from symprior import Density, Handout, Model, Notation, evidence, jeffreys_prior, posterior, predictive

# Heights in inches and weights in pounds of American women (World Almanac, 1975)
HEIGHTS = range(58, 73)
WEIGHTS = [115, 117, 120, 123, 126, 129, 132, 135, 139, 142, 146, 150, 154, 159, 164]

PARAMETERS, DESIGN = "beta in R^p, sigma^2 > 0", "X in R^(n,p)"
linear = Model("y ~ N(X*beta, sigma^2*eye(n))", params=PARAMETERS, known=DESIGN)

handout = Handout("The linear model", notation=Notation(bold="columns"))
handout.section("Information, and Jeffreys' prior")
handout.text(r"There are $n$ observations and $p$ coefficients. Columns are in bold.")
handout.derivation(jeffreys_prior(linear), title="")
handout.text(
    r"The exponent grows with $p$, so the posterior would make no allowance for the coefficients that were fitted. "
    r"The usual prior is $1/\sigma^2$ instead."
)

handout.section("The usual objective prior")
after = posterior(linear, "1/sigma^2")
handout.derivation(after, title="")
handout.derivation(after.marginal("beta"), title="The coefficients alone")
new = Model("z ~ N(u'*beta, sigma^2)", params=PARAMETERS, known="u in R^p")
handout.derivation(predictive(new, after), title="A new observation")

handout.section("A conjugate prior")
conjugate = Density(
    "beta ~ N(m0, sigma^2*V0); sigma^2 ~ InverseGamma(shape=a, scale=b)", known="m0 in R^p, V0 in PD(p)"
)
handout.text(r"A proper prior needs no condition on $X$, so $p$ may exceed $n$.")
handout.derivation(posterior(linear, conjugate), title="")
handout.derivation(evidence(linear, conjugate), title="The evidence")

handout.section("Zellner's prior")
zellner = Density(
    "beta ~ N(zeros(p), g*sigma^2*(X'*X)^-1); sigma^2 ~ InverseGamma(shape=a, scale=b)",
    known=f"{DESIGN}, g > 0",
)
handout.derivation(posterior(linear, zellner), title="")
handout.text(
    r"The posterior mean is the least-squares estimate, shrunk towards zero by the factor $g/(g + 1)$."
)

handout.section("An example")
fitted = posterior(linear, "1/sigma^2", {"y": WEIGHTS, "X": [[1, height - 65] for height in HEIGHTS]})
coefficients = {
    "Weight at 65 inches": fitted.marginal("beta[1]"),
    "Pounds per inch": fitted.marginal("beta[2]"),
}
handout.text(
    r"Regress the mean weights of women at 15 heights on those heights, under the prior $1/\sigma^2$."
)
handout.table(
    [[name, law.mean(), *law.credible_interval(0.95)] for name, law in coefficients.items()],
    header=["Coefficient", "Mean", "2.5%", "97.5%"],
    caption="The intervals are those of least squares.",
    format=".2f",
)
