"""The maximum likelihood estimate, and the observed information."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.analysis.array_curvature import minus_the_hessian_in_blocks
from symprior.analysis.supports import where_it_counts, without_indicators
from symprior.core.claims import ByTheorem, Equal
from symprior.core.contents import UNDEFINED
from symprior.core.data_product import DataProduct
from symprior.core.display import Label
from symprior.core.errors import InputError, UndecidedError
from symprior.core.functions import KINKS, STAIRS
from symprior.core.joint import Sampling
from symprior.core.observations import Observations
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.inference.information.log_likelihood import in_order, log_terms
from symprior.inference.information.regularity import require_continuous_parameters
from symprior.inference.maxima.curvature import curvature
from symprior.inference.maxima.profiling import Profile
from symprior.inference.updating.sufficiency import exponential_form
from symprior.inference.updating.update import Update, likelihood_alone
from symprior.probability.beliefs import valued


def has_statistics(model: Sampling) -> bool:
    """Whether a sample's likelihood is a formula in a few sums, and not a factor for each observation."""
    return (
        exponential_form(without_indicators(model.formula)[0], model.data, model.parameters, model.context)
        is not None
    )


def _take_logs(update: Update, run: Run) -> tuple[sp.Expr, Label]:
    """The likelihood, and the name of its logarithm."""
    formula, parameters = update.likelihood.formula, update.setting.model.parameters
    name = Label.named("log-likelihood", parameters)
    claim = Equal(
        in_order(log_terms(formula, parameters, (), run.context)), name, sp.log(update.likelihood.name)
    )
    is_whole = update.likelihood.name.kind == "density"
    run.stand_on(
        run.add(
            "take-logs" if is_whole else "take-logs-of-kernel", claim, minor=isinstance(formula, DataProduct)
        )
    )
    return formula, name


def maximum_likelihood(model: Sampling, observed: Observations | None, run: Run) -> Record:
    update = likelihood_alone(model, observed, run)
    parameters = update.setting.model.parameters
    context = run.context = run.context.having(*map(run.context.typical, parameters))
    if update.indicator != 1:
        raise UndecidedError(
            "The support ties the parameters together, and the highest point on its edge was not found."
        )
    if update.likelihood.formula.has(*UNDEFINED):
        raise InputError("An observation has a density of 0 or infinity, so the likelihood has no value.")
    allowed = where_it_counts(model, update.likelihood.conditions, context)
    moving = sp.Tuple(*(c for c in update.likelihood.conditions if depends(c, parameters))).free_symbols
    has_arrays = any(map(context.is_array, parameters))
    formula, logged = (
        (update.likelihood.formula, sp.log(update.likelihood.name)) if has_arrays else _take_logs(update, run)
    )
    top = Profile(
        formula, update.likelihood.name, logged, parameters, "likelihood", run, allowed, may_have_poles=moving
    )
    top.highest(Label.named("estimate", map(context.typical, parameters)))
    return valued(run, (*update.requirements, *top.conditions))


def observed_information(model: Sampling, observed: Observations | None, run: Run) -> Record:
    require_continuous_parameters(model, "The observed information")
    update = likelihood_alone(model, observed, run)
    parameters, formula = update.setting.model.parameters, update.likelihood.formula
    if any(depends(kink, parameters) for kink in formula.atoms(*KINKS, *STAIRS)) or update.indicator != 1:
        raise UndecidedError(
            "The likelihood has kinks or jumps in the parameters, where it has no second derivative."
        )
    name = Label.named("observed", parameters)
    if any(map(run.context.is_array, parameters)):
        matrix, run.context = minus_the_hessian_in_blocks(formula, parameters, run.context)
        run.add("differentiate-twice", ByTheorem(matrix, name, theorem="typical-entries"))
    else:
        curvature(*_take_logs(update, run), name, run)
    bounds = (c for c in update.likelihood.conditions if depends(c, parameters))
    return valued(run, (*update.requirements, *bounds))
