"""One command for each operation."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import symprior
from symprior.cli.reporting import (
    Command,
    Decorator,
    Report,
    claim_option,
    output_options,
    plot_option,
    together,
)
from symprior.core.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COMMANDS: list[click.Command] = []
_RULES = ("jeffreys", "flat", "independence-jeffreys", "reference")

known_option = click.option("--known", metavar="SETS", help='Constants, such as "n in 1..oo, t > 0".')
over_option = click.option(
    "--over", required=True, metavar="SETS", help='The variables, such as "0 < p < 1".'
)
to_option = click.option(
    "--to", required=True, metavar="MAP", help='The new variables, such as "phi = logit(p)".'
)
method_option = click.option(
    "--method",
    type=click.Choice(["auto", "score", "hessian", "both"]),
    default="auto",
    help="Which definition of the information to use.",
)
order_option = click.option(
    "--order", metavar="GROUPS", help='For a reference prior: most interest first, such as "mu; sigma".'
)
prior_options = together(
    click.option(
        "--prior",
        required=True,
        help=f'A family such as "Beta(10, 40)", a formula, or a rule: {", ".join(_RULES)}.',
    ),
    order_option,
)
observed_options = together(
    click.option(
        "--observed",
        multiple=True,
        metavar="VALUES",
        help='Such as 7, or 3 4 1; for several data symbols, "2, 0; 3, 1".',
    ),
    click.option(
        "--observed-file", type=Path, metavar="FILE", help="A CSV, text or .xlsx file of observations."
    ),
    click.option("--sheet", help="The workbook's sheet, if several hold numbers."),
    click.option(
        "--column", multiple=True, help="The file's column, by heading or number; once for each data symbol."
    ),
)


def command(*options: Decorator) -> Decorator:
    def register(function: Command) -> Command:
        COMMANDS.append(click.command()(together(*options, output_options)(function)))
        return function

    return register


def model_command(*options: Decorator) -> Decorator:
    """A command whose function takes the Model that the shared options describe."""

    def register(function: Command) -> Command:
        @functools.wraps(function)
        def with_model(
            model: str, data: str | None, params: str, known: str | None, iid: str | None, **rest: Any
        ) -> int:
            built = symprior.Model(model, data=data, params=params, known=known)
            return function(built if iid is None else built.iid(iid), **rest)

        return command(
            click.argument("model"),
            click.option(
                "--data", metavar="SETS", help='The support, such as "0 < x < 1"; a family has its own.'
            ),
            click.option(
                "--params",
                required=True,
                metavar="SETS",
                help='Such as "mu real, sigma > 0", or names alone for a family.',
            ),
            known_option,
            click.option("--iid", metavar="N", help="Take N independent observations; N may be a symbol."),
            *options,
        )(with_model)

    return register


def _prior(name: str, order: str | None) -> str | Callable[[symprior.Model], symprior.Density]:
    if order is None:
        return name
    if name.strip().lower() != "reference":
        raise InputError("--order goes with --prior reference.")
    return functools.partial(symprior.reference_prior, order=order)


def _observations(model: symprior.Model, options: dict[str, Any]) -> Any:
    """Takes the observed options out of `options`, and returns the data that they give."""
    observed, path, sheet, columns = map(options.pop, ("observed", "observed_file", "sheet", "column"))
    names = [str(x) for x in model.data]
    if observed and path is not None:
        raise InputError("Give --observed or --observed-file, not both.")
    if path is not None:
        import numpy as np

        from symprior.parsing.datafiles import read_columns

        found = read_columns(path, columns, names or ["x"], sheet)
        for heading, line, values in found:
            under = f" under {heading!r}" if heading else ""
            click.echo(f"Read {len(values):,} values{under}, from line {line} on.", err=True)
        return np.transpose([column.values for column in found])
    if columns or sheet:
        raise InputError("--column and --sheet need --observed-file.")
    if not observed:
        return None
    text = ("; " if len(names) > 1 else ", ").join(observed)
    rows = [
        re.split(r"\s*,\s*|\s+", row.strip()) for row in text.strip().strip("[]").split(";") if row.strip()
    ]
    if (
        len(names) == 1
        and re.search(r"\d,\d", text)
        and re.search(r"\d,? +[-\d]|;", text)
        and "." not in text
    ):
        raise InputError(f"In {text!r} a comma may be a decimal mark. Write decimals with a point.")
    return rows[0] if len(rows) == 1 else rows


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
    click.option("--rule", type=click.Choice(_RULES), default="jeffreys", show_default=True),
    plot_option,
)
def invariance(model: symprior.Model, to: str, rule: str, **report: Any) -> int:
    """Whether a rule for priors is invariant under a map.

    \b
    symprior invariance "y ~ Binomial(n, p)" --params p --to "phi = logit(p)" --rule flat
    symprior invariance "y ~ Binomial(n, p)" --params p --to "phi = g(p)"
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
def transform(density: str, over: str, known: str | None, to: str, **report: Any) -> int:
    """A density after a change of variables; fewer new variables marginalises.

    \b
    symprior transform "1" --over "0 < p < 1" --to "phi = logit(p)"
    symprior transform "1" --over "0 < x < 1, 0 < y < 1" --to "s = x + y"
    """
    old = symprior.Density(density, over=over, known=known)

    def draw(new: symprior.Density) -> Figure:
        return (
            symprior.figures.two_scales(old, to) if len(old.support) == 1 else symprior.figures.densities(new)
        )

    return Report(**report).run(symprior.change_variables, old, to, draw=draw)


@command(click.argument("density"), over_option, known_option)
def proper(density: str, over: str, known: str | None, **report: Any) -> int:
    """Whether a density has a finite total, or exactly when.

    \b
    symprior proper "p^(y-1)*(1-p)^(n-y-1)" --over "0 < p < 1" --known "n in 1..oo, y in 0..n"
    """
    return Report(**report).run(symprior.check_proper, symprior.Density(density, over=over, known=known))


@model_command(
    prior_options,
    observed_options,
    click.option("--evidence", is_flag=True, help="Give the marginal likelihood instead."),
    claim_option,
    plot_option,
)
def posterior(model: symprior.Model, prior: str, order: str | None, evidence: bool, **report: Any) -> int:
    """The posterior, with its family named.

    \b
    symprior posterior "y ~ Binomial(50, p)" --params p --prior "Beta(10, 40)" --observed 7
    symprior posterior "x ~ Poisson(lambda)" --params lambda --prior jeffreys --iid n
    """
    data, belief = _observations(model, report), _prior(prior, order)
    operation = symprior.evidence if evidence else symprior.posterior
    return Report(**report).run(
        operation, model, belief, data, draw=lambda _: symprior.figures.update(model, belief, data)
    )


@model_command(
    prior_options,
    observed_options,
    click.option("--future", metavar="MODEL", help="The model of the new data, if it is not the same."),
    click.option("--new", metavar="NAMES", help="What to call the new data."),
    claim_option,
    plot_option,
)
def predictive(
    model: symprior.Model, prior: str, order: str | None, future: str | None, new: str | None, **report: Any
) -> int:
    """The law of new data: under the prior, or after the observations.

    \b
    symprior predictive "y ~ Binomial(m, p)" --params p --prior "Beta(a, b)"
    symprior predictive "y ~ Binomial(50, p)" --params p --prior "Beta(10, 40)" --observed 7 --future "z ~ Bernoulli(p)"
    """
    data, belief = _observations(model, report), _prior(prior, order)
    given = click.get_current_context().params
    support = None if future and "~" in future else given["data"]
    ahead = symprior.Model(
        future or given["model"], data=support, params=given["params"], known=given["known"]
    )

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
