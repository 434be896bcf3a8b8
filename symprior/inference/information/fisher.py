"""Fisher information, of any model."""

from __future__ import annotations

import contextlib
from typing import get_args

from symprior.core.claims import HasValue
from symprior.core.errors import DoesNotExistError, InputError, UndecidedError
from symprior.core.functions import unspecified_densities
from symprior.core.joint import Sampling
from symprior.core.questions import OfModel
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.inference.information.any_density import of_any_density
from symprior.inference.information.censored import of_censored_data
from symprior.inference.information.chain_rule import has_an_awkward_link, through_the_link
from symprior.inference.information.expected import Information, Method, of_one_formula
from symprior.inference.information.over_indices import summed_over_lines
from symprior.inference.information.regularity import require_data_and_continuous_parameters
from symprior.probability.beliefs import valued
from symprior.probability.linked import in_its_arguments


def fisher_information(model: Sampling, method: Method, run: Run) -> Record:
    run.ask(OfModel(run.topic, model), model.context)
    return valued(run, derive_information(model, run, method).conditions)


def derive_information(model: Sampling, run: Run, method: Method = "auto") -> Information:
    require_data_and_continuous_parameters(model, "Fisher information")
    if method not in get_args(Method):
        raise InputError(f'method must be "auto", "score", "hessian" or "both", not {method!r}.')
    if unspecified_densities(model.formula):
        return of_any_density(model, run)
    if model.is_derived:
        raise UndecidedError(
            "The information is added up line by line, and here the observations of a group have no lines of their own."
        )
    if model.arrays:
        return summed_over_lines(model, lambda part: fisher_information(part, method, Run("fisher")), run)
    if model.subscript and has_an_awkward_link(model) and (linked := in_its_arguments(model)):
        with contextlib.suppress(DoesNotExistError):  # which need not be so in the parameters
            inner = fisher_information(linked.model, method, Run("fisher"))
            if not inner.answer(HasValue).conditions:
                return through_the_link(model, linked, inner, run)
    return of_censored_data(model, run) if model.is_structured else of_one_formula(model, run, method)
