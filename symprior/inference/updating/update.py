"""A model, a prior and the observations, taken as far as the likelihood and the parameters that it allows."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp
from sympy.core.symbol import Str

from symprior.algebra.conditions import positive_parts
from symprior.algebra.kernels import constant_and_kernel
from symprior.analysis.summarised import require_sufficient
from symprior.analysis.supports import ImpossibleData, restricted, widest
from symprior.core.context import Context, Variable
from symprior.core.display import Label
from symprior.core.errors import InputError
from symprior.core.joint import Belief, Sampling
from symprior.core.observations import Observations
from symprior.core.questions import OfUpdate
from symprior.core.run import Run
from symprior.inference.updating.admissible import check_support
from symprior.inference.updating.likelihood import Likelihood, of_sample
from symprior.inference.updating.over_indices import of_lines
from symprior.inference.updating.setting import (
    Setting,
    join,
    normalised,
    observed_names,
    on_parameter_space,
    state_support,
)
from symprior.probability.joining import no_prior
from symprior.probability.samples import as_one_of_many


@dataclass(frozen=True)
class Update:
    setting: Setting
    likelihood: Likelihood
    indicator: sp.Expr  # of conditions that are not simple bounds on a parameter
    name: Label  # of the posterior
    requirements: tuple[sp.Basic, ...]
    prior_context: Context
    has_values: bool  # whether any observation is a number
    observed: Observations | None
    evidence: Label  # of the new data, given any that the prior has seen


def brought_together(
    model: Sampling, prior: Belief, rows: Observations | None, run: Run, *, whole: bool
) -> Update:
    if rows is not None and len(rows) > 1:
        model = as_one_of_many(model)
    given = model.data
    if reused := [x.name for x in model.data if x.name in observed_names(prior)]:
        entries = {str(value) for row in (rows.entries if rows else None) or () for value in row}
        if (rows is None and model.summaries is None) or entries.intersection(observed_names(prior)):
            raise InputError(
                f"The prior already depends on {reused[0]}, so that observation would count twice. "
                "Give the new data another name or a value with `observed`."
            )
    symbols = _symbolic_entries(rows, model)
    earlier = [x.name for x in prior.name.given]
    if (rows is not None or model.context.has_data) and (
        reused or {*earlier, *(d.symbol.name for d in symbols)} & {x.name for x in given}
    ):
        taken = [*earlier, *observed_names(prior), *(d.symbol.name for d in symbols)]
        primed = ([x.name + "_prime" * count for count in (1, 2, 3)] for x in given)
        model = model.with_data_named(
            [sp.Symbol(model.context.fresh_name(*names, avoid=taken)) for names in primed]
        )
    setting = join(OfUpdate(run.topic, model, prior, rows), run, symbols)
    requirements = setting.requirements
    setting, needed = on_parameter_space(setting, run)
    if whole:
        setting, more = normalised(setting, run)
        requirements += more
    if rows is not None:
        check_support(rows, setting.model.data, setting.density, run.context)
        needed += _bounds_on_constants(rows, setting.model, run.context)
    likelihood = (
        of_lines(setting, run, whole=whole)
        if model.is_structured
        else of_sample(setting.model, setting.density, setting.conditions, rows, run, whole=whole)
    )
    if model.summaries is not None:
        kernel = constant_and_kernel(likelihood.formula, setting.model.parameters, run.context)[1]
        require_sufficient(sp.Tuple(kernel, *likelihood.conditions), setting.model.parameters, run.context)
    prior_context = run.context
    context, indicator, more_needed = restricted(
        likelihood.conditions, setting.model.parameters, prior_context
    )
    requirements += (*needed, *more_needed)
    run.context = context.assuming(*positive_parts(requirements))
    given = tuple(context.adopt(d.symbol) for d in symbols) or setting.model.data
    has_values = rows is not None and (rows.entries is None or len(symbols) < sum(map(len, rows.entries)))
    has_values |= context.has_data or model.summaries is not None
    seen = tuple(map(context.adopt, setting.prior.name.given))
    unnamed = [] if given else [Str("all data" if setting.prior.name.index else "data")]
    name = Label.named(
        "prior", setting.model.parameters, (*seen, *given), unnamed or setting.prior.name.index
    )
    evidence = Label.named("evidence", given, seen)
    return Update(
        setting, likelihood, indicator, name, requirements, prior_context, has_values, rows, evidence
    )


def likelihood_alone(model: Sampling, rows: Observations | None, run: Run) -> Update:
    """Up to a constant. A flat prior, which the page leaves out, stands for the parameter space."""
    try:
        update = brought_together(model, no_prior(model), rows, run, whole=False)
    except ImpossibleData:
        raise InputError(
            "No range of the parameters allows these observations: they are impossible, or leave a single point."
        ) from None
    run.stand_on(run.line(update.likelihood.name))
    state_support("likelihood-support", update.name, update.indicator, update.prior_context, run)
    return update


def _symbolic_entries(rows: Observations | None, model: Sampling) -> list[Variable]:
    found = {}
    for row in (rows.entries if rows else None) or ():
        values = dict(zip(model.data, row, strict=True))
        for x, entry in values.items():
            if entry.is_Symbol and model.context.adopt(entry) in model.parameters:
                raise InputError(f"{entry} is a parameter, so it cannot be an observation.")
            if entry.is_Symbol and model.context.adopt(entry) not in model.context.with_role("known"):
                domain = widest(model.context.stated(x), model.parameters, model.context).at(values)
                found[entry.name] = Variable(entry, domain, "data")
    return list(found.values())


def _bounds_on_constants(rows: Observations, model: Sampling, context: Context) -> list[sp.Basic]:
    """Seeing 7 successes of n tells us that n is at least 7."""
    found = []
    for k, x in enumerate(model.data):
        domain = context.stated(x)
        if len(domain.spans) == 1 and domain.free_symbols and domain.free_symbols.isdisjoint(model.data):
            ends = (context.adopt(rows.extreme(k, pick)) for pick in (sp.Min, sp.Max))
            found += [part for end in ends for part in sp.And.make_args(domain.contains(end))]
    open_ = (c for c in found if any(context.declarations[s].meaning is None for s in c.free_symbols))
    strict = [
        sp.Gt(c.gts + 1, c.lts) if isinstance(c, sp.Ge | sp.Le) and (c.gts - c.lts).is_integer else c
        for c in open_
    ]
    return restricted(dict.fromkeys(strict), (), context)[2]
