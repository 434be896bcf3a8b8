"""A model and a prior brought into one context."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.tidy import tidy
from symprior.analysis.supports import (
    parameter_space,
    restricted,
    where_positive,
    with_widest_data,
    without_indicators,
)
from symprior.core.arrays import stem
from symprior.core.claims import Equal
from symprior.core.contents import UNDEFINED
from symprior.core.context import Context, Variable
from symprior.core.display import Label, Relation
from symprior.core.errors import InputError
from symprior.core.integrals import unevaluated
from symprior.core.joint import Belief, Sampling
from symprior.core.questions import OfUpdate
from symprior.core.record import Step
from symprior.core.run import Run
from symprior.probability import totals
from symprior.probability.beliefs import introduce, require_nonnegative_belief
from symprior.probability.joining import apart, mentioned, require_no_clash
from symprior.probability.validity import checked_density


def observed_names(prior: Belief) -> set[str]:
    """The names of the symbols and the samples that a prior was computed from."""
    used = mentioned(prior)
    written = [prior.formula, *(m for s in used if (m := prior.context.declarations[s].meaning) is not None)]
    return {stem(s) for s in used} | {base.name for expr in written for base in expr.atoms(sp.IndexedBase)}


@dataclass(frozen=True)
class Setting:
    """The data have their widest domains here; `conditions` say when the density is not 0."""

    model: Sampling
    prior: Belief
    density: sp.Expr
    conditions: tuple[sp.Basic, ...]
    belief: sp.Expr
    prior_conditions: tuple[sp.Basic, ...]
    requirements: tuple[sp.Basic, ...]
    by_lines: sp.Expr  # the model's density, in the names of its lines


def join(question: OfUpdate, run: Run, extra: Sequence[Variable] = ()) -> Setting:
    """Introduce both. The prior's constants must not share a name with the model's data."""
    model, own = question.model, question.model.context
    prior = apart(question.prior, model)
    run.ask(replace(question, prior=prior), own)
    density = checked_density(model, run)
    constants = [
        replace(prior.context.declarations[s], role="known") for s in prior.context.ordered(mentioned(prior))
    ]
    variables = []
    for x in prior.variables:
        theta = own.declarations[own.named[x.name]]
        if theta.domain.discrete and not prior.context[x].discrete:
            raise InputError(f"{x} is discrete in the model, and continuous in the prior.")
        variables.append(replace(theta, domain=prior.context[x], stated=prior.context.stated(x)))
    known = (d for d in own.declarations.values() if d.role == "known")
    require_no_clash(own, prior.context, mentioned(prior))
    context = Context.of(
        [*constants, *known, *extra, *with_widest_data(model), *variables]
    )  # the model's word on a shared constant stands
    context = context.having(density)  # such as y[1], outside any product
    requirements = tuple(map(context.adopt, prior.conditions))
    context = run.context = context.assuming(*positive_parts(requirements))
    belief, prior_conditions = without_indicators(introduce(prior, run, "prior"))
    run.stand_on(run.line(prior.name))
    require_nonnegative_belief(prior, "The prior", run)
    density, conditions = where_positive(density, model, context)
    prior_conditions += parameter_space(model, context)
    _admit_ends(model, density, bool(conditions), run)
    return Setting(
        model.moved_to(context),
        prior,
        density,
        tuple(conditions),
        belief,
        tuple(prior_conditions),
        requirements,
        model.by_lines,
    )


def _admit_ends(model: Sampling, density: sp.Expr, has_moving_support: bool, run: Run) -> None:
    """A discrete prior may put mass on an end that the model's range leaves out, as p = 1 of 0 < p < 1."""
    context, ends = run.context, []
    for own in model.parameters:
        theta, space = context.adopt(own), model.context.stated(own).map(context.adopt)
        if not context[theta].discrete or space.discrete:
            continue
        for end in (space.low, space.high):
            if end.is_finite and space.contains(end) is sp.false and context[theta].contains(end) is sp.true:
                if density.xreplace({theta: end}).has(*UNDEFINED) and not has_moving_support:
                    raise InputError(f"The prior allows {theta} = {end}, where the model has no density.")
                ends.append(Relation(theta, "=", end))
    if ends:
        run.remark("ends-admitted", values=tuple(ends))


def on_parameter_space(setting: Setting, run: Run) -> tuple[Setting, list[sp.Basic]]:
    """Narrow the context to where the prior is positive and the model is defined."""
    parameters, before = setting.model.parameters, run.context
    run.context, leftover, needed = restricted(setting.prior_conditions, parameters, before)
    state_support("prior-restricted", before.adopt(setting.prior.name), leftover, before, run)
    return replace(setting, belief=setting.belief * leftover), needed


def normalised(setting: Setting, run: Run) -> tuple[Setting, tuple[sp.Basic, ...]]:
    """Divide the prior by its total over the parameter space."""
    name, parameters = run.context.adopt(setting.prior.name), setting.model.parameters
    if setting.prior.is_normalised and all(
        run.context[x] == setting.prior.context[setting.prior.context.adopt(x)].map(run.context.adopt)
        for x in parameters
    ):
        return setting, ()
    value, conditions = totals.total(
        setting.belief, setting.belief, parameters, run, what="prior", minor=True
    )
    belief = setting.belief if value == 1 else tidy(setting.belief / value, run.context)
    claim = Equal(belief, name, setting.belief / unevaluated(setting.belief, parameters, run.context))
    if value == 1:
        run.establish(claim, [run.last_line])
    else:
        run.add("normalise-prior", claim, because=[run.last_line])
    return replace(setting, belief=belief), conditions


def state_support(
    rule: str, name: Label, indicator: sp.Expr, before: Context, run: Run, because: Sequence[Step] = ()
) -> None:
    """The page mentions it only if it has changed."""
    claim = run.support(name, indicator)
    if all(domain == before[x] for x, domain in claim.domains.items()):
        run.establish(claim, because)
    else:
        run.add(rule, claim, because=because, support=run.context.members(name.of))
