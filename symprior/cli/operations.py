"""The commands for information, priors, changes of variables and updating."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import symprior
from symprior.cli.commands import command, model_command
from symprior.cli.observations import observations, observed_options
from symprior.cli.options import (
    RULES,
    future_model,
    known_option,
    method_option,
    one_observation,
    order_option,
    over_option,
    prior_from,
    prior_options,
    text_or_file,
    to_option,
)
from symprior.cli.reporting import (
    Report,
    claim_option,
    plot_option,
)
from symprior.core.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@model_command(
    method_option,
    click.option("--bound", metavar="FORMULA", help="Give the Cramér-Rao bound for this function."),
    claim_option,
)
def fisher(model: symprior.Model, method: str, bound: str | None, **report: Any) -> int:
    """The Fisher information.

    \b
    symprior fisher "theta*x^(theta-1)" --data "0 < x < 1" --params "theta > 0"
    symprior fisher "y ~ Binomial(n, p)" --params p --claim "n/(p*(1-p))"
    """
    if bound is not None:
        return Report(**report).run(symprior.cramer_rao_bound, model, bound)
    return Report(**report).run(symprior.fisher_information, model, method=method)


@model_command(
    click.option("--independence", is_flag=True, help="Take each parameter separately."),
    method_option,
    claim_option,
    plot_option,
)
def jeffreys(model: symprior.Model, independence: bool, method: str, **report: Any) -> int:
    """The Jeffreys prior.

    \b
    symprior jeffreys "y ~ Binomial(n, p)" --params p -o jeffreys.tex
    symprior jeffreys "x ~ Normal(mean=mu, sd=sigma)" --params "mu, sigma" --independence
    """
    if independence:
        return Report(**report).run(symprior.independence_jeffreys_prior, model)
    return Report(**report).run(symprior.jeffreys_prior, model, method=method)


@model_command(
    order_option,
    claim_option,
    plot_option,
)
def reference(model: symprior.Model, order: str | None, **report: Any) -> int:
    """The Berger-Bernardo reference prior.

    \b
    symprior reference "x ~ Normal(mean=mu, sd=sigma)" --params "mu, sigma" --order "mu; sigma"
    """
    return Report(**report).run(symprior.reference_prior, model, order=order)


@model_command(
    to_option,
    click.option("--rule", type=click.Choice(RULES), default="jeffreys", show_default=True),
    plot_option,
)
def invariance(model: symprior.Model, to: str, rule: str, **report: Any) -> int:
    """Whether a rule for priors is invariant under a map.

    \b
    symprior invariance "y ~ Binomial(n, p)" --params p --to "phi = logit(p)" --rule flat
    symprior invariance "y ~ Binomial(n, p)" --params p --to "phi = g(p)"
    symprior invariance "x ~ Normal(m, variance=v)" --params m,v --to "a = g(m, v), b = h(m, v)"
    """
    prior = getattr(symprior, rule.replace("-", "_") + "_prior")
    return Report(**report).run(
        symprior.check_invariance,
        prior,
        model,
        to,
        draw=lambda _: symprior.figures.two_scales(prior(model), to),
    )


@command(click.argument("density"), over_option, known_option, to_option, claim_option, plot_option)
def transform(density: str, over: str | None, known: str | None, to: str, **report: Any) -> int:
    """A density after a change of variables; fewer new variables marginalises.

    \b
    symprior transform "1" --over "0 < p < 1" --to "phi = logit(p)"
    symprior transform "1" --over "0 < x < 1, 0 < y < 1" --to "s = x + y"
    """
    old = symprior.Density(text_or_file(density), over=over, known=known)

    def draw(new: symprior.Density) -> Figure:
        return (
            symprior.figures.two_scales(old, to) if len(old.support) == 1 else symprior.figures.densities(new)
        )

    return Report(**report).run(symprior.change_variables, old, to, draw=draw)


@command(click.argument("density"), over_option, known_option)
def proper(density: str, over: str | None, known: str | None, **report: Any) -> int:
    """Whether a density has a finite total, or exactly when.

    \b
    symprior proper "p^(y-1)*(1-p)^(n-y-1)" --over "0 < p < 1" --known "n in 1..oo, y in 0..n"
    """
    return Report(**report).run(
        symprior.check_proper, symprior.Density(text_or_file(density), over=over, known=known)
    )


@model_command(
    prior_options,
    observed_options,
    click.option("--evidence", is_flag=True, help="Give the marginal likelihood instead."),
    click.option(
        "--marginal", metavar="NAME", multiple=True, help='Keep only this unknown, such as b or "lam[2]".'
    ),
    claim_option,
    plot_option,
)
def posterior(model: symprior.Model, evidence: bool, marginal: tuple[str, ...], **report: Any) -> int:
    """The posterior, with its family named.

    \b
    symprior posterior "y ~ Binomial(50, p)" --params p --prior "Beta(10, 40)" --observed 7
    symprior posterior "x ~ Poisson(lambda)" --params lambda --prior jeffreys --iid n
    """
    data, belief = observations(model, report), prior_from(report)
    if evidence and marginal:
        raise InputError("Give --evidence or --marginal, not both.")
    if not marginal:
        operation = symprior.evidence if evidence else symprior.posterior
        return Report(**report).run(
            operation, model, belief, data, draw=lambda _: symprior.figures.update(model, belief, data)
        )
    joint: list[symprior.Density] = []

    def of_some(time_limit: float) -> symprior.Density:
        joint.append(symprior.posterior(model, belief, data, time_limit=time_limit))
        return joint[0].marginal(*marginal, time_limit=time_limit)

    return Report(**report).run(of_some, preface=joint)


@model_command(prior_options, observed_options)
def gibbs(model: symprior.Model, **report: Any) -> int:
    """Each unknown's full conditional, and whether the joint posterior is proper.

    \b
    symprior gibbs "y ~ N(mu, variance=v)" --params "mu, v" --iid n --prior "mu ~ N(0, 1); v ~ kernel(1/v)"
    symprior gibbs "y[j] ~ N(a[j], 1) for j in 1..J" --params "a[j]" --prior "a[j] ~ N(m, 1) for j in 1..J; m ~ flat"
    """
    data, belief = observations(model, report), prior_from(report)
    return Report(**report).run(symprior.full_conditionals, model, belief, data)


@model_command(
    prior_options,
    observed_options,
    click.option("--future", metavar="MODEL", help="The model of the new data, if it is not the same."),
    click.option("--new", metavar="NAMES", help="What to call the new data."),
    claim_option,
    plot_option,
)
def predictive(model: symprior.Model, future: str | None, new: str | None, **report: Any) -> int:
    """The law of new data: under the prior, or after the observations.

    \b
    symprior predictive "y ~ Binomial(m, p)" --params p --prior "Beta(a, b)"
    symprior predictive "y ~ Binomial(50, p)" --params p --prior "Beta(10, 40)" --observed 7 --future "z ~ Bernoulli(p)"
    """
    data, belief = observations(model, report), prior_from(report)
    given = dict(click.get_current_context().params)
    if future is None:
        ahead = model if given["iid"] is None else one_observation(given)
    else:
        ahead = future_model(future, given)
    earlier: list[symprior.Density] = []

    def operation(time_limit: float) -> symprior.Density:
        if data is not None or model.joint.size is not None:
            earlier.append(symprior.posterior(model, belief, data, time_limit=time_limit))
        return symprior.predictive(ahead, earlier[0] if earlier else belief, new=new, time_limit=time_limit)

    return Report(**report).run(operation, preface=earlier)


@model_command(claim_option)
def conjugate(model: symprior.Model, **report: Any) -> int:
    """A conjugate family, with its update.

    \b
    symprior conjugate "x ~ Poisson(lambda)" --params lambda
    """
    return Report(**report).run(symprior.conjugate_prior, model)


@command(
    over_option,
    click.option("--constraints", metavar="MEANS", help='Such as "x = m, x^2 = m^2 + v".'),
    known_option,
    claim_option,
    plot_option,
)
def maxent(over: str, constraints: str | None, known: str | None, **report: Any) -> int:
    """The density of greatest entropy with given means.

    \b
    symprior maxent --over "x > 0" --constraints "x = m" --known "m > 0"
    """
    return Report(**report).run(symprior.maximum_entropy, over=over, constraints=constraints, known=known)
