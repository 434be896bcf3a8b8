"""The operations on a likelihood alone."""

from __future__ import annotations

from dataclasses import dataclass

from symprior.api.derivation import Derived, calling, require
from symprior.api.linear import operations as linear
from symprior.api.model import Model
from symprior.api.reading.observations import read_for
from symprior.api.reading.observed_arrays import with_observed
from symprior.api.reading.summaries import are_summaries, with_summaries
from symprior.api.results import Result
from symprior.core.errors import UndecidedError
from symprior.core.joint import Sampling
from symprior.core.observations import Observations
from symprior.core.record import Record
from symprior.inference import factorising
from symprior.inference.maxima import estimates
from symprior.probability.indexing import as_indexed
from symprior.probability.joining import no_prior


def _with_its_data(model: Sampling, observed: object) -> tuple[Sampling, Observations | None]:
    """The observations of a model with arrays are stored in its context, and so are no rows."""
    if are_summaries(observed):
        return with_summaries(model, observed), None
    if model.arrays or (model.is_structured and observed is not None):
        return with_observed(model, no_prior(model), observed)[0], None
    if observed is None and model.size is not None and not estimates.has_statistics(model):
        return as_indexed(model), None
    return model, read_for(observed, model)


def maximum_likelihood(model: Model, observed: object = None, *, time_limit: float | None = None) -> Result:
    """The global maximum: a column, for several parameters. With data and no closed form, it is searched for."""
    with calling("mle", time_limit, model, observed) as run:
        joint = require(model, Model, "maximum_likelihood needs a Model, not {}.").joint
        if joint.context.spaces:
            return Result(linear.maximum_likelihood(joint, observed, run))
        return Result(estimates.maximum_likelihood(*_with_its_data(joint, observed), run))


def observed_information(model: Model, observed: object = None, *, time_limit: float | None = None) -> Result:
    """Minus the Hessian of the log-likelihood, as a formula in the parameters."""
    with calling("observed-information", time_limit, model, observed) as run:
        joint = require(model, Model, "observed_information needs a Model, not {}.").joint
        if joint.context.spaces:
            return Result(linear.observed_information(joint, observed, run))
        return Result(estimates.observed_information(*_with_its_data(joint, observed), run))


@dataclass(frozen=True, repr=False)
class ExponentialFamily(Derived):
    """The density is `base` × exp(`natural` · `statistic` − `log_partition`). All are in the model's own symbols."""

    natural: Result
    statistic: Result
    log_partition: Result
    base: Result

    @property
    def record(self) -> Record:  # type: ignore[override]
        return self.natural.record


def _in_sums(model: object, caller: str) -> Sampling:
    joint = require(model, Model, caller + " needs a Model, not {}.").joint
    if joint.context.spaces:
        raise UndecidedError(
            f"With matrices, {caller} finds nothing. Write the model entry by entry, as in y[i] ~ …."
        )
    return joint if joint.size is None else as_indexed(joint)


def exponential_family(model: Model, *, time_limit: float | None = None) -> ExponentialFamily:
    """DoesNotExistError where the model is shown not to be one."""
    with calling("exponential-family", time_limit, model) as run:
        records = factorising.exponential_family(_in_sums(model, "exponential_family"), run)
        return ExponentialFamily(*map(Result, records.values()))


def sufficient_statistic(model: Model, *, time_limit: float | None = None) -> Result:
    """A minimal one: a column, if it has several entries."""
    with calling("sufficient", time_limit, model) as run:
        return Result(factorising.sufficient_statistic(_in_sums(model, "sufficient_statistic"), run))
