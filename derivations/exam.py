"""A class test whose numbers differ from paper to paper. Build it with --variants 20 --seed 1."""

from symprior import Handout, Model, posterior, predictive, variant

rng = variant()
handout = Handout("Class test: conjugate models", subtitle="Fifty minutes")

seeds, a, b = rng.choice([20, 25, 30, 40]), rng.randint(2, 6), rng.randint(2, 6)
grown = rng.randint(seeds // 3, 3 * seeds // 4)
rate = posterior(Model(f"y ~ Binomial({seeds}, p)", params="p"), f"Beta({a}, {b})", [grown])
handout.exercise(
    r"Of {seeds} seeds, {grown} germinate. The chance $p$ that a seed germinates has a $\text{Beta}({a}, {b})$ prior.",
    seeds=seeds,
    grown=grown,
    a=a,
    b=b,
)
handout.part("Find the posterior of $p$.", solution=rate, marks=4)
handout.part("Find its mean.", solution=rate.mean(), marks=2)
handout.part("How probable is it that most seeds germinate?", solution=rate.probability("p > 1/2"), marks=2)

scale = Model("y ~ N(theta, 0.5^2)", params="theta")
guess = rng.randint(10, 14)
weights = [round(rng.gauss(guess + 0.5, 0.5), 1) for _ in range(4)]
weight = posterior(scale, f"N({guess}, 1)", weights)
handout.exercise(
    r"""
    A scale has normal errors with standard deviation 0.5 g. It weighs a ring four times, as {weights} g.
    The true weight $\theta$ has a normal prior with mean {guess} and variance 1.
    """,
    weights=weights,
    guess=guess,
)
handout.part(r"Find the posterior of $\theta$.", hint="Complete the square.", solution=weight, marks=6)
handout.part(
    r"Give a 95% credible interval for $\theta$.",
    solution="The mean, give or take 1.96 standard deviations, is {interval:.2f}.",
    interval=weight.credible_interval(),
    marks=2,
)
handout.part("What is the law of a fifth weighing?", solution=predictive(scale, weight), marks=4)
