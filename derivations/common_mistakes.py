"""Slips that turn up in lecture notes, each put to the engine and refuted."""

from symprior import (
    Density,
    Handout,
    Model,
    change_variables,
    check_answer,
    check_steps,
    fisher_information,
)

handout = Handout("Common mistakes")


def refute(title, explanation, verdict):
    assert verdict.status == "refuted", title
    handout.section(title)
    handout.text(explanation)
    handout.derivation(verdict, title="")


precision = change_variables(Density("1", over="0 < sigma^2 < 1"), "tau^2 = 1/sigma^2")
refute(
    "The map is not the density",
    r"If $\sigma^2$ is uniform on $(0, 1)$, the density of $\tau^2 = 1/\sigma^2$ is sometimes given as $1/\sigma^2$.",
    check_answer(precision, "1/sigma^2"),
)
handout.derivation(precision, title="The right answer")

bernoulli = Model("y ~ Bernoulli(p)", params="p")
refute(
    "The logarithm forgotten",
    "The score differentiates $\\log L$. For one trial, differentiating $L$ itself gives a mean square of 1.",
    check_answer(fisher_information(bernoulli), "1"),
)

SCALES = {"over": "I > 0, J > 0"}
refute(
    "A square lost",
    """
    In the proof of Jeffreys' invariance, write $I$ for the old information and $J$ for the absolute Jacobian.
    The score picks up one factor $J$, so its mean square picks up two.
    """,
    check_steps(["(sqrt(I)*J)^2", "= I*J"], **SCALES),
)
refute(
    "Then a root lost",
    "Taking the root must then remove that square again. The two slips cancel, which is how both survive.",
    check_steps(["sqrt(I*J)", "= sqrt(I)*J"], **SCALES),
)

kernel = Density("p^a*(1 - p)^b", over="0 < p < 1", known="a > 0, b > 0")
refute(
    "Exponents are not arguments",
    "A beta kernel's exponents are one less than its arguments.",
    check_answer(kernel, "Beta(a, b)"),
)
handout.text("The kernel is that of {family}.", family=kernel.family)

squared = change_variables(Density("exp(-x)", over="x > 0"), "y = x^2")
refute(
    "The wrong way round",
    "The old density is evaluated at the *inverse* of the map. Here $y = x^2$, for an exponential $x$.",
    check_answer(squared, "exp(-y^2)/(2*sqrt(y))"),
)

cauchy = fisher_information(Model("x ~ Cauchy(theta, 1)", params="theta"))
refute(
    "No mean, so no information?",
    "The Cauchy has no mean, but its score is bounded, so its information is finite.",
    check_answer(cauchy, "does not exist"),
)
handout.derivation(cauchy, title="The Cauchy's information")
