"""Every named family, one parameter at a time: information, Jeffreys prior, propriety and conjugate family."""

import sympy as sp

from symprior import (
    DoesNotExistError,
    Handout,
    Model,
    UndecidedError,
    check_proper,
    conjugate_prior,
    fisher_information,
    jeffreys_prior,
)

# Each model, with the parameters to be taken in turn while the others are known.
MODELS = {
    "Discrete families": [
        ("Bernoulli(p)", "p"),
        ("Binomial(n, p)", "p"),
        ("Geometric(p, start=1)", "p"),
        ("Negative binomial(r, p)", "p"),
        ("Poisson(lambda)", "lambda"),
        ("Logarithmic(p)", "p"),
        ("Zeta(s)", "s"),
        ("Yule-Simon(a)", "a"),
        ("Beta-binomial(n, a, b)", "a"),
    ],
    "Families on the line or the circle": [
        ("Normal(mean=mu, sd=sigma)", "mu sigma"),
        ("Laplace(mu, s)", "mu s"),
        ("Logistic(mu, s)", "mu s"),
        ("Gumbel(mu, s)", "mu s"),
        ("Cauchy(mu, s)", "mu s"),
        ("Student t(nu, mu, scale=s)", "mu s"),
        ("Von Mises(mu, kappa)", "kappa"),
    ],
    "Families on the half-line": [
        ("Exponential(rate=lambda)", "lambda"),
        ("Gamma(shape=a, rate=b)", "a b"),
        ("Inverse gamma(a, b)", "b"),
        ("Chi-squared(nu)", "nu"),
        ("Scaled inverse chi-squared(df=nu, scale=s)", "s"),
        ("Weibull(shape=k, scale=s)", "k s"),
        ("Frechet(shape=k, scale=s)", "s"),
        ("Rayleigh(s)", "s"),
        ("Maxwell(s)", "s"),
        ("Half-normal(scale=s)", "s"),
        ("Half-Cauchy(s)", "s"),
        ("Lognormal(mu, sigma=sigma)", "mu sigma"),
        ("Log-logistic(shape=k, scale=s)", "k s"),
        ("Inverse Gaussian(mu, lambda)", "mu lambda"),
        ("Levy(s)", "s"),
        ("Nakagami(m, w)", "w"),
        ("Lomax(shape=a, scale=s)", "a s"),
        ("Pareto(shape=a, scale=m)", "a m"),
        ("Burr(c, k)", "k"),
        ("Beta prime(a, b)", "a"),
        ("F(m, 2)", "m"),
    ],
    "Families on an interval": [
        ("Beta(a, b)", "a"),
        ("Kumaraswamy(a, b)", "b"),
        ("Uniform(0, theta)", "theta"),
    ],
}

SELF_EVIDENT = {"alpha", "beta", "mu", "sigma", "df1", "df2", "low", "high"}


def described(law):
    """As text, which can wrap in a narrow column: Gamma (shape a, rate b)."""
    arguments = [
        f"{key}\N{NO-BREAK SPACE}" * (len(key) > 1 and key not in SELF_EVIDENT) + f"${sp.latex(value)}$"
        for key, value in law.args.items()
    ]
    return f"{law.name} ({', '.join(arguments)})"


def objective(model):
    """The information, the Jeffreys prior and whether it is proper."""
    try:
        information, prior = fisher_information(model), jeffreys_prior(model)
    except DoesNotExistError:
        return ["not regular", "none", ""]
    proper = {"proved": "yes", "refuted": "no"}.get(check_proper(prior).status, "undecided")
    if information.expr.has(sp.Integral, sp.Sum):
        return ["no closed form found", "numerical", proper]
    return [information, prior if sp.count_ops(prior.expr) < 15 else "its square root", proper]


def conjugate(model):
    try:
        family = conjugate_prior(model).family
    except UndecidedError:
        return "none found"
    return "unnamed" if family is None else family.name


handout = Handout("A catalogue of objective and conjugate priors")
handout.text(
    """
    Each row takes one parameter as unknown and the rest as known, for one observation. *Unnamed* marks a
    conjugate family that exists but has no common name.
    """
)
for heading, laws in MODELS.items():
    handout.section(heading)
    models = [(Model(f"x ~ {law}", params=name), name) for law, names in laws for name in names.split()]
    handout.table(
        [
            [described(model.family), sp.Symbol(name), *objective(model), conjugate(model)]
            for model, name in models
        ],
        header=["Model", "For", "Information", "Jeffreys prior", "Proper?", "Conjugate"],
        caption=f"{heading}.",
    )
