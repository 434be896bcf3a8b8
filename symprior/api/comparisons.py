"""The operations that set one density or model beside another."""

from __future__ import annotations

from collections.abc import Mapping

import sympy as sp

from symprior.analysis.supports import ImpossibleData
from symprior.api.density import Density
from symprior.api.derivation import calling, require
from symprior.api.linear import operations as linear
from symprior.api.model import Model
from symprior.api.operations import PriorLike, evidence
from symprior.api.reading.summaries import are_summaries, kind_and_term
from symprior.api.results import Result
from symprior.core.arrays import stem
from symprior.core.display import SampleMax
from symprior.core.errors import DoesNotExistError, InputError
from symprior.core.joint import Sampling
from symprior.inference import comparing
from symprior.inference.maxima import laplace
from symprior.inference.summaries import entropy
from symprior.probability.beliefs import in_its_own_terms
from symprior.probability.pairs import side_by_side


def laplace_approximation(density: Density, *, time_limit: float | None = None) -> Density:
    """The normal density with the same mode and curvature. DoesNotExistError if the mode is at an end."""
    with calling("laplace", time_limit, density) as run:
        require(density, Density, "laplace_approximation needs a Density, such as a posterior, not {}.")
        return Density.of(in_its_own_terms(laplace.laplace_approximation, density.as_input(), run))


def kl_divergence(first: Density, second: Density, *, time_limit: float | None = None) -> Result:
    """The mean under `first` of log(first/second). Each is normalised first."""
    with calling("divergence", time_limit, first, second) as run:
        for density in (first, second):
            require(density, Density, "kl_divergence needs two Densities, not {}.")
        if first.context.spaces or second.context.spaces:
            return Result(linear.divergence(first.joint, second.joint, run))
        other = second if second.joint.is_normalised else second.normalized()
        return Result(entropy.divergence(*side_by_side(first.as_input(), other.as_input()), run))


def bayes_factor(
    first: tuple[Model, PriorLike],
    second: tuple[Model, PriorLike],
    observed: object = None,
    *,
    time_limit: float | None = None,
) -> Result:
    """For the first (model, prior) against the second. A prior may be a point, "p = 1/2", and may not be improper."""
    with calling("bayes-factor", time_limit, first, second, observed) as run:
        if not all(
            isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[0], Model)
            for pair in (first, second)
        ):
            raise InputError(
                'bayes_factor needs two pairs, each of a Model and a prior, such as (model, "p = 1/2").'
            )
        _require_the_same_data(first[0].joint, second[0].joint, observed)
        records = []
        for number, (model, prior) in enumerate((first, second), 1):
            try:
                records.append(evidence(model, prior, observed).record)
            except DoesNotExistError as error:
                error.args = (f"Model {number} has no evidence, so there is no Bayes factor. {error}",)
                raise
            except ImpossibleData:
                raise InputError(
                    f"Model {number} and its prior give these observations no chance, so the data rule it out."
                ) from None
        run.places = max(run.places, *(record.places for record in records))
        found = Result(comparing.bayes_factor(records[0], records[1], run))
        if are_summaries(observed) and (left := _sums_left(found)):
            raise InputError(f"These summaries do not fix the Bayes factor, which also needs {left[0]}.")
        return found


def _sums_left(found: Result) -> list[sp.Expr]:
    return (
        sorted(found.expr.atoms(sp.Sum, sp.Product, SampleMax), key=str) if found.expr.has(sp.Indexed) else []
    )


def _require_the_same_data(first: Sampling, second: Sampling, observed: object) -> None:
    ours, theirs = (
        [model.context.stated_for_each(x).discrete for x in model.data] for model in (first, second)
    )
    if ours != theirs:
        raise InputError(
            "The two models must be of the same data: as many values, and both discrete or both continuous."
        )
    if are_summaries(observed):
        _require_the_extremes(first, second, observed)
    names = [[str(model.context.typical(x)) for x in model.data] for model in (first, second)]
    is_by_place = observed is not None and not isinstance(observed, Mapping)
    if not is_by_place and (
        [*map(stem, first.data)] != [*map(stem, second.data)]
        or (observed is None and (names[0] != names[1] or str(first.size) != str(second.size)))
    ):
        raise InputError(
            "The two models must be of the same data, under the same names and with the same sample size."
        )


def _require_the_extremes(first: Sampling, second: Sampling, summaries: Mapping[object, object]) -> None:
    """Where the supports differ, only these can show that the data lie in both."""
    given = set(map(kind_and_term, summaries))
    for x, y in zip(first.data, second.data, strict=True):
        ours, theirs = first.context.stated_for_each(x), second.context.stated_for_each(y)
        for word, a, b in (("min", ours.low, theirs.low), ("max", ours.high, theirs.high)):
            if str(a) != str(b) and (word, stem(x)) not in given:
                raise InputError(
                    f"The two models have different supports, so the summaries need {word}({x})."
                )
