"""The options that commands share, and the model and the prior that they describe."""

from __future__ import annotations

import functools
import os
import re
from pathlib import Path
from typing import Any

import click

import symprior
from symprior.cli.reporting import together
from symprior.core.errors import InputError
from symprior.parsing.textfiles import Written, read_written

RULES = ("jeffreys", "flat", "independence-jeffreys", "reference")

known_option = click.option("--known", metavar="SETS", help='Constants, such as "n in 1..oo, t > 0".')
over_option = click.option(
    "--over", metavar="SETS", help='The variables, such as "0 < p < 1"; a family has its own.'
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
_PRIOR = (
    'A family such as "Beta(10, 40)", a point such as "p = 1/2", a formula, several lines, a file, '
    f"or a rule: {', '.join(RULES)}."
)
prior_options = together(
    click.option("--prior", required=True, help=_PRIOR),
    click.option("--over", metavar="SETS", help='Sets for the prior\'s variables, such as "a > 0, b > 0".'),
    order_option,
)
optional_prior_options = together(
    click.option("--prior", help="With this, the argument is a model, and its posterior is meant. " + _PRIOR),
    over_option,
    order_option,
)
model_options = together(
    click.argument("model"),
    click.option(
        "--densities", metavar="NAMES", help='Functions that stand for any density, as f does in "f(x - mu)".'
    ),
    click.option("--data", metavar="SETS", help='The support, such as "0 < x < 1"; a family has its own.'),
    click.option(
        "--params", metavar="SETS", help='Such as "mu real, sigma > 0", or names alone for a family.'
    ),
    known_option,
    click.option(
        "--truncated", metavar="EVENT", help='Condition each observation on an event, such as "y[i] > 0".'
    ),
    click.option(
        "--censored-below", metavar="LIMIT", help="Record this limit in place of any smaller value."
    ),
    click.option("--censored-above", metavar="LIMIT", help="Record this limit in place of any larger value."),
    click.option(
        "--integrate-out", metavar="LINES", help="Average over the parameters that these lines draw."
    ),
    click.option(
        "--leaving", metavar="SETS", help="With --integrate-out: the parameters of the model that is left."
    ),
    click.option("--iid", metavar="N", help="Take N independent observations; N may be a symbol."),
)


def text_or_file(argument: str) -> str | Path:
    """A file's name ends in a point and a word. So may a formula, but only after a number, as in 2.e3."""
    is_a_file = re.fullmatch(r"[^~=]*[^.]\.[A-Za-z]\w*", argument.strip())
    is_a_number = re.search(r"(?<!\w)\d+\.\w+$", argument.strip()) and not os.path.isfile(argument.strip())
    return Path(argument.strip()) if is_a_file and not is_a_number else argument


def one_observation(options: dict[str, Any]) -> symprior.Model:
    """Takes the model's options, but for --iid, out of `options`."""
    tables = {key: options.pop(key) for key in ("data", "params", "known", "densities")}
    event, below, above, lines, leaving = map(
        options.pop, ("truncated", "censored_below", "censored_above", "integrate_out", "leaving")
    )
    model, limit = symprior.Model(text_or_file(options.pop("model")), **tables), options["time_limit"]
    if (lines is None) != (leaving is None):
        raise InputError("--integrate-out and --leaving go together.")
    if lines is not None:
        model = model.integrate_out(lines, params=leaving, time_limit=limit)
    if event is not None:
        model = model.truncated(event, time_limit=limit)
    return model if below is above is None else model.censored(below=below, above=above, time_limit=limit)


def future_model(text: str, options: dict[str, Any]) -> symprior.Model:
    """It has the declarations of the command's model, unless it is in a file of its own."""
    if isinstance(future := text_or_file(text), Path):
        return symprior.Model(future)
    path = text_or_file(options["model"])
    keys = ("data", "params", "known")
    written = read_written(path, keys) if isinstance(path, Path) else Written(path, {})
    tables = {key: written.table(key, options[key]) for key in keys}
    data = options.get("other_data") or (None if "~" in future else tables["data"])
    params = options.get("other_params") or options["leaving"] or tables["params"]
    return symprior.Model(future, data=data, params=params, known=tables["known"])


def prior_from(options: dict[str, Any]) -> Any:
    """Takes the prior's options out of `options`."""
    given, over, order = map(options.pop, ("prior", "over", "order"))
    if order is not None:
        if given.strip().lower() != "reference":
            raise InputError("--order goes with --prior reference.")
        return functools.partial(symprior.reference_prior, order=order)
    if isinstance(path := text_or_file(given), Path):
        written = read_written(path, ("over", "known"))
        return Written(written.lines, {**written.tables, "over": written.table("over", over)})
    return given if over is None else Written(given, {"over": over})
