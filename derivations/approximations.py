"""What stands beside a posterior: the estimate, the normal approximation, a credible region and a Bayes factor."""

from symprior import (
    Handout,
    Model,
    bayes_factor,
    exponential_family,
    laplace_approximation,
    maximum_likelihood,
    posterior,
    sufficient_statistic,
)

waiting = Model("x ~ Exponential(rate=lambda)", params="lambda")
PRIOR, SUMMARIES = "Gamma(shape=2, rate=1)", {"n": 10, "mean(x)": 0.8}
belief = posterior(waiting, PRIOR, SUMMARIES)

handout = Handout("Around a posterior")
handout.section("The likelihood alone")
handout.derivation(exponential_family(waiting).natural)
handout.derivation(sufficient_statistic(waiting.iid("n")))
handout.derivation(maximum_likelihood(waiting.iid("n")))

handout.section("Ten waiting times")
handout.derivation(belief)
handout.derivation(laplace_approximation(belief))
handout.derivation(belief.highest_density(0.95).result)
handout.derivation(bayes_factor((waiting, "lambda = 1"), (waiting, PRIOR), SUMMARIES))
