"""How a function becomes a command that takes a model or a density."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import click

import symprior
from symprior.cli.observations import observations, observed_options
from symprior.cli.options import (
    model_options,
    one_observation,
    optional_prior_options,
    prior_from,
    text_or_file,
)
from symprior.cli.reporting import Command, Decorator, Report, claim_option, output_options, together
from symprior.core.errors import InputError

_OF_A_MODEL = (
    "data", "params", "densities", "iid", "truncated", "censored_below", "censored_above", "integrate_out", "leaving",
    "order", "observed", "observed_file", "sheet", "column",
)  # fmt: skip


def command(*options: Decorator) -> Decorator:
    return lambda function: click.command()(together(*options, output_options)(function))


def _model(options: dict[str, Any]) -> symprior.Model:
    """Takes the model's options out of `options`."""
    size, model = options.pop("iid"), one_observation(options)
    return model if size is None else model.iid(size)


def model_command(*options: Decorator) -> Decorator:
    """A command whose function takes the Model that the shared options describe."""

    def register(function: Command) -> Command:
        @functools.wraps(function)
        def with_model(**rest: Any) -> int:
            return function(_model(rest), **rest)

        return command(model_options, *options)(with_model)

    return register


def _density(options: dict[str, Any], preface: list[symprior.Density]) -> symprior.Density:
    """Takes its options out of `options`. A posterior goes into the `preface`, to be shown first."""
    if options["prior"] is not None:
        model = _model(options)
        data, prior = observations(model, options), prior_from(options)
        preface.append(symprior.posterior(model, prior, data, time_limit=options["time_limit"]))
        return preface[0]
    if stray := [key for key in (*_OF_A_MODEL, "prior") if options.pop(key)]:
        raise InputError(
            f"--{stray[0].replace('_', '-')} is for a model, which needs --prior too. A density has --over."
        )
    return symprior.Density(
        text_or_file(options.pop("model")), over=options.pop("over"), known=options.pop("known")
    )


def density_command(*options: Decorator) -> Callable[[Callable[..., Any]], Command]:
    """A command whose function makes its outcome from a Density: the one typed or, with --prior, a posterior."""

    def register(function: Callable[..., Any]) -> Command:
        @functools.wraps(function)
        def reported(**given: Any) -> int:
            shared = (field.name for field in dataclasses.fields(Report) if field.name in given)
            report, preface = Report(**{key: given.pop(key) for key in shared}), list[symprior.Density]()

            def operation(time_limit: float) -> Any:
                given["time_limit"] = time_limit
                return function(_density(given, preface), **given)

            return report.run(operation, preface=preface)

        return command(model_options, optional_prior_options, observed_options, *options, claim_option)(
            reported
        )

    return register
