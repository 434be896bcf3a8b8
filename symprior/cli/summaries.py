"""The commands that describe a density, which may be a model's posterior."""

from __future__ import annotations

import click

import symprior
from symprior.cli.commands import density_command
from symprior.cli.options import text_or_file
from symprior.cli.reporting import plot_option

of_option = click.option("--of", metavar="FORMULA", help="A variable, or a formula in the variables.")
marginal_option = click.option("--of", metavar="NAME", help="The variable, if there are several.")


def _alone(density: symprior.Density, of: str | None, time_limit: float) -> symprior.Density:
    return density if of is None else density.marginal(of, time_limit=time_limit)


@density_command(of_option, click.option("--variance", is_flag=True, help="Give the variance instead."))
def mean(density: symprior.Density, of: str | None, variance: bool, time_limit: float) -> symprior.Result:
    """A mean or a variance.

    \b
    symprior mean "x ~ Weibull(shape=k, scale=c)" --params "k, c" --prior "exp(-k - c)" --observed 0.8 1.9 1.1 --of k
    """
    return (density.variance if variance else density.mean)(of, time_limit=time_limit)


@density_command(click.option("--event", required=True, help='Such as "p > 1/2".'))
def probability(density: symprior.Density, event: str, time_limit: float) -> symprior.Result:
    """The probability of an event.

    \b
    symprior probability "Beta(3, 5)" --over p --event "p > 1/2"
    """
    return density.probability(event, time_limit=time_limit)


@density_command(
    click.option("--of", nargs=2, required=True, metavar="A B", help="Two variables or formulas.")
)
def covariance(density: symprior.Density, of: tuple[str, str], time_limit: float) -> symprior.Result:
    """A covariance.

    \b
    symprior covariance "exp(-y)" --over "y > 0, 0 < x < y" --of x y
    """
    return density.covariance(*of, time_limit=time_limit)


@density_command()
def mode(density: symprior.Density, time_limit: float) -> symprior.Result:
    """The highest point of a density.

    \b
    symprior mode "Beta(a, b)" --over p
    """
    return density.mode(time_limit=time_limit)


@density_command(plot_option)
def laplace(density: symprior.Density, time_limit: float) -> symprior.Density:
    """The normal approximation at the mode.

    \b
    symprior laplace "y ~ Binomial(20, p)" --params p --prior "Beta(1, 1)" --observed 15
    """
    return symprior.laplace_approximation(density, time_limit=time_limit)


@density_command(click.option("--level", type=float, default=0.95, show_default=True), marginal_option)
def highest_density(
    density: symprior.Density, level: float, of: str | None, time_limit: float
) -> symprior.Result:
    """The highest-density region. A claim lists the ends of its pieces.

    \b
    symprior highest-density "Gamma(shape=3, rate=2)" --over t --level 0.9 --claim "0.22, 2.74"
    """
    return _alone(density, of, time_limit).highest_density(level, time_limit=time_limit).result


@density_command(
    click.option("--of", multiple=True, required=True, metavar="NAME", help="A variable to keep."),
    plot_option,
)
def conditional(density: symprior.Density, of: tuple[str, ...], time_limit: float) -> symprior.Density:
    """The density of some variables, given the others.

    \b
    symprior conditional "exp(-y)" --over "y > 0, 0 < x < y" --of x
    """
    return density.conditional(*(name for names in of for name in names.split(", ")), time_limit=time_limit)


@density_command(marginal_option)
def cdf(density: symprior.Density, of: str | None, time_limit: float) -> symprior.Result:
    """The distribution function.

    \b
    symprior cdf "a*x^(a-1)" --over "0 < x < 1" --known "a > 0"
    """
    return _alone(density, of, time_limit).cdf(time_limit=time_limit)


@density_command()
def entropy(density: symprior.Density, time_limit: float) -> symprior.Result:
    """The entropy.

    \b
    symprior entropy "Gamma(shape=a, rate=b)" --over x
    """
    return density.entropy(time_limit=time_limit)


@density_command(
    click.option("--from", "other", required=True, metavar="DENSITY", help="The second density."),
    click.option("--from-over", metavar="SETS", help="Its variables, if their sets are not the same."),
)
def divergence(
    density: symprior.Density, other: str, from_over: str | None, time_limit: float
) -> symprior.Result:
    """The Kullback-Leibler divergence of a density from another.

    \b
    symprior divergence "Poisson(a)" --over y --from "Poisson(b)"
    """
    given = click.get_current_context().params
    over = from_over or (given["over"] if given["prior"] is None else given["params"])
    second = symprior.Density(text_or_file(other), over=over, known=given["known"])
    return symprior.kl_divergence(density, second, time_limit=time_limit)
