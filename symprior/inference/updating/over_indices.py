"""The likelihood of a model with indices or censoring, in single parameters."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.tidy import tidy_kernel
from symprior.analysis.extremes import with_bounds_apart
from symprior.analysis.on_the_data import on_the_data, with_observed_entries
from symprior.core.arrays import OverIndex, stem
from symprior.core.claims import ByTheorem
from symprior.core.display import Label
from symprior.core.errors import UndecidedError
from symprior.core.joint import Sampling
from symprior.core.run import Run
from symprior.inference.updating.likelihood import Likelihood, add_likelihood
from symprior.inference.updating.setting import Setting
from symprior.numeric.columns import Columns
from symprior.probability.collecting.products import collected
from symprior.probability.collecting.statistics import Names
from symprior.probability.describing import show_observed


def of_lines(setting: Setting, run: Run, *, whole: bool) -> Likelihood:
    """Add the likelihood's line. Unless `whole`, factors free of the parameters are dropped."""
    parameters, context = setting.model.parameters, run.context
    show_observed(context, run)
    names, name = (
        Names(context, parameters, summaries=setting.model.summaries),
        Label.named("likelihood", parameters),
    )
    formula, bounds = with_bounds_apart(with_observed_entries(setting.density, context), parameters, context)
    if any(map(context.is_array, parameters)):
        return _as_it_stands(formula, [*setting.conditions, *bounds], setting, run)
    formula, bounds = (
        collected(formula, parameters, names, exact=whole),
        [*setting.conditions, *map(names.of_sums, bounds)],
    )
    names.state(run, formula, *bounds)
    value = sp.Mul(*tidy_kernel(formula, parameters, run.context)[0 if whole else 1 :])
    add_likelihood(_rule(setting.model), value, name, context.adopt(setting.by_lines), bounds, run, whole)
    if context.has_data and value.has(OverIndex):
        value = on_the_data(value, Columns(run.context))
        run.stand_on(run.establish(ByTheorem(value, name, theorem="the-data")))
    return Likelihood(value, tuple(bounds), name)


def _as_it_stands(formula: sp.Expr, bounds: list[sp.Basic], setting: Setting, run: Run) -> Likelihood:
    """With an array of parameters, the factors are collected later, entry by entry."""
    if bounds:
        raise UndecidedError(
            "With an array of parameters, a support that moves with them is not allowed for."
        )
    name = Label.named("likelihood", setting.model.parameters)
    add_likelihood(_rule(setting.model), formula, name, run.context.adopt(setting.by_lines), [], run, True)
    return Likelihood(formula, (), name)


def _rule(model: Sampling) -> str:
    data = set(map(stem, model.data))
    is_a_chain = any(
        stem(s) in data for f in model.factors for s in f.density.free_symbols - set(f.variables)
    )
    return "censored-likelihood" if not model.arrays else "given-the-past" if is_a_chain else "independence"
