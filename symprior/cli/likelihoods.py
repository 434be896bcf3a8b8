"""The commands on a likelihood alone, and the Bayes factor."""

from __future__ import annotations

from typing import Any

import click

import symprior
from symprior.cli.commands import model_command
from symprior.cli.observations import observations, observed_options
from symprior.cli.options import future_model, prior_from, prior_options
from symprior.cli.reporting import Report, claim_option


@model_command(observed_options, claim_option)
def mle(model: symprior.Model, **report: Any) -> int:
    """The maximum likelihood estimate.

    \b
    symprior mle "x ~ Normal(mean=mu, variance=v)" --params "mu, v" --iid n
    symprior mle "x ~ Gamma(shape=a, rate=b)" --params "a, b" --observed 1.2 0.7 3.1 2.2 0.4
    """
    data = observations(model, report)
    return Report(**report).run(symprior.maximum_likelihood, model, data)


@model_command(observed_options, claim_option)
def observed_information(model: symprior.Model, **report: Any) -> int:
    """Minus the Hessian of the log-likelihood.

    \b
    symprior observed-information "y ~ Binomial(20, p)" --params p --observed 5
    """
    data = observations(model, report)
    return Report(**report).run(symprior.observed_information, model, data)


@model_command(claim_option)
def sufficient(model: symprior.Model, **report: Any) -> int:
    """A minimal sufficient statistic.

    \b
    symprior sufficient "x ~ Gamma(shape=a, rate=b)" --params "a, b" --iid n
    """
    return Report(**report).run(symprior.sufficient_statistic, model)


@model_command(
    click.option(
        "--part",
        type=click.Choice(["natural", "statistic", "log-partition", "base"]),
        default="natural",
        show_default=True,
        help="The one that --claim and --json are about.",
    ),
    claim_option,
)
def exponential_family(model: symprior.Model, part: str, **report: Any) -> int:
    """The exponential-family form.

    \b
    symprior exponential-family "y ~ Binomial(n, p)" --params p --claim "log(p/(1-p))"
    """

    def operation(time_limit: float) -> symprior.Result:
        return getattr(symprior.exponential_family(model, time_limit=time_limit), part.replace("-", "_"))

    return Report(**report).run(operation)


@model_command(
    prior_options,
    click.option("--against", metavar="PRIOR", required=True, help="The second model's prior."),
    click.option("--other", metavar="MODEL", help="The second model, if it is not the same."),
    click.option("--other-params", metavar="SETS", help="Its parameters, if they are not the same."),
    click.option("--other-data", metavar="SETS", help="Its support, if it is not the same."),
    observed_options,
    claim_option,
)
def bayes_factor(model: symprior.Model, against: str, other: str | None, **report: Any) -> int:
    """The Bayes factor, for --prior and against --against.

    \b
    symprior bayes-factor "y ~ Binomial(20, p)" --params p --prior "p = 1/2" --against "Beta(1, 1)" --observed 15
    """
    given = dict(click.get_current_context().params)
    if any([report.pop("other_params"), report.pop("other_data")]) and other is None:
        raise click.UsageError("--other-params and --other-data go with --other.")
    data, prior = observations(model, report), prior_from(report)
    second = model if other is None else future_model(other, given)
    second = second if other is None or given["iid"] is None else second.iid(given["iid"])
    rival = prior_from({"prior": against, "over": None, "order": None})
    return Report(**report).run(symprior.bayes_factor, (model, prior), (second, rival), data)
