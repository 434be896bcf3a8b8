"""The bootstrap against subsampling, on the statistic that tells them apart."""

import numpy as np

from symprior import Handout, figures, resampling

SIZE, SEED = 1000, 1
handout = Handout("The bootstrap and subsampling")
handout.text(
    """
    Both methods imitate repeated sampling by drawing from the sample itself. The bootstrap draws $n$ values
    with replacement. Subsampling draws $b < n$ without, so each subsample is a true sample from the
    population, only smaller.
    """
)

handout.section("Exact laws")
handout.derivation(resampling.subsample_count(), title="How many subsamples?")
handout.derivation(resampling.order_statistic("bootstrap"), title="An order statistic under the bootstrap")
handout.derivation(resampling.order_statistic("subsampling"), title="An order statistic under subsampling")

handout.section("The maximum of a uniform sample")
truth = resampling.limit_of_uniform_maximum()
stuck = resampling.limiting_mass_on_maximum("bootstrap")
handout.derivation(truth, title="The law to be estimated")
handout.text(
    """
    A resampled $T$ is 0 exactly when the draw contains the sample maximum. Write $P$ for the chance of that.
    A method that works must send $P$ to 0.
    """
)
handout.derivation(stuck, title="The bootstrap")
handout.derivation(resampling.limiting_mass_on_maximum("subsampling"), title="Subsampling")
handout.text(
    "However large the sample, the bootstrap leaves a mass of about {mass:.3f} on one point.", mass=stuck
)

sample = np.random.default_rng(SEED).uniform(0, 1, SIZE)


def scaled_gap(replicates):
    return replicates.size * (replicates.estimate - replicates.values) / replicates.estimate


def subsampled(b):
    return resampling.resample(sample, np.max, scheme="subsampling", b=b, seed=SEED)


bootstrapped = resampling.resample(sample, np.max, scheme="bootstrap", seed=SEED)
handout.figure(
    figures.resampled([bootstrapped, subsampled(30)], root=scaled_gap, truth=truth),
    f"Estimates of the law of $T$ from one sample of {SIZE}.",
)

handout.section("Choosing $b$")
handout.text(
    r"""
    Two things are needed. We need $b \to \infty$, so that a statistic of $b$ values is near its limiting law.
    And we need $b/n \to 0$, so that the full sample's estimate can stand in for the truth. A small $b$ fails
    the first, and a large $b$ brings back the bootstrap's fault.
    """
)
exact = resampling.mass_on_maximum("subsampling")
handout.table(
    [
        [b, exact.at({"n": SIZE, "b": b}), float(np.mean(gaps == 0)), float(np.quantile(gaps, 0.9))]
        for b in (3, 30, 300, 900)
        for gaps in [scaled_gap(subsampled(b))]
    ],
    header=["$b$", "Exact $P$", "Simulated $P$", "90% point of $T$"],
    caption=f"Subsampling a sample of {SIZE}, at four sizes.",
    format=".3f",
)
handout.text("The true 90% point is {point:.3f}.", point=truth.quantile(0.9))

handout.section("Which to prefer")
handout.text(
    """
    - For a smooth statistic such as a mean, prefer the **bootstrap**: it has no $b$ to choose, and its error
      shrinks faster.
    - For an extreme, a parameter on a boundary or a mean without a variance, prefer **subsampling**. It asks
      only that the scaled statistic have a limiting law, at a rate that you know.
    """
)
