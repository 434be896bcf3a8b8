"""Posteriors and marginal likelihoods, from likelihood × prior."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.products import product
from symprior.algebra.tidy import tidy, tidy_kernel
from symprior.base.clock import DEFAULT_TIME_LIMIT
from symprior.base.derivation import Claim
from symprior.base.display import Factors, IsFinite, Label
from symprior.base.domains import Domain
from symprior.base.errors import InputError, UndecidedError
from symprior.base.integrals import unevaluated
from symprior.base.scope import Declaration, Scope
from symprior.base.work import Work, working
from symprior.calculus.mass import total_mass
from symprior.calculus.sums import nonzero_span
from symprior.inference import mixtures, observations
from symprior.inference.joint import Joint, as_prior, join, observed_names
from symprior.inference.likelihood import Likelihood, of_sample
from symprior.inference.observations import Observations
from symprior.inference.supports import impossible_data, restricted, trimmed, widest
from symprior.probability import totals
from symprior.probability.density import Density
from symprior.probability.inputs import vocabulary_of
from symprior.probability.model import Model
from symprior.probability.results import Result, members


def posterior(
    model: Model, prior: Any, observed: Any = None, *, time_limit: float = DEFAULT_TIME_LIMIT
) -> Density:
    """The normalised posterior. `observed` is a sequence of observations; None keeps the model's symbols."""
    with working("posterior", time_limit) as work:
        update = _update(model, prior, observed, work, whole=False)
        parameters, scope = update.joint.model.parameters, work.scope
        name = Label.named("prior", parameters, update.given)
        constants, parts = zip(
            *(tidy_kernel(f, parameters, scope) for f in (update.likelihood.formula, update.joint.belief)),
            strict=True,
        )
        kernel, scope = trimmed(sp.Mul(*parts, update.indicator), parameters, scope)
        work.scope = scope = _without_zero_terms(kernel, parameters, scope)
        if any(scope[theta] != update.prior_scope[theta] for theta in parameters):
            work.remark("posterior-support", support=members(parameters, scope))
        source = update.likelihood.name * scope.adopt(update.joint.prior.name) * update.indicator
        work.add(
            "bayes",
            Claim(
                "proportional",
                Factors(*parts, *[update.indicator] * (update.indicator != 1)),
                name,
                source,
                variables=parameters,
            ),
            dropped=None if constants == (1, 1) else "constants",
        )
        kernel = tidy_kernel(kernel, parameters, scope)[1]
        completes = any(p.exp == 2 and p.base.is_Add for e in kernel.atoms(sp.exp) for p in e.atoms(sp.Pow))
        mixed = mixtures.components(parts[0] * update.indicator, update.joint.belief, parameters, scope)
        kernel = work.add(
            "complete-square" if completes else "collect",
            Claim("proportional", kernel, variables=parameters),
            parameters=parameters,
            minor=1 in parts or bool(mixed),
        )
        constant = Label.named("normaliser")
        value, conditions = _total(kernel, kernel, update, work, constant, "posterior")
        if mixed:
            formula = mixtures.conclude(mixed, kernel / constant, name, work)
        else:
            formula = totals.conclude(
                kernel / value, kernel / constant, name, work, "normalise", by_kernel=True
            )
        return _finished(
            Density.derived(work, formula, name, (*update.requirements, *conditions), is_normalised=True)
        )


def evidence(
    model: Model, prior: Any, observed: Any = None, *, time_limit: float = DEFAULT_TIME_LIMIT
) -> Result:
    """The marginal likelihood. A proper prior is normalised first; an improper one is refused."""
    with working("evidence", time_limit) as work:
        if isinstance(model, Model) and not model.observables:
            raise InputError(
                "The evidence needs the full density of the data, not a likelihood kernel: give `data`."
            )
        update = _update(model, prior, observed, work, whole=True)
        shown = update.likelihood.name * work.scope.adopt(update.joint.prior.name) * update.indicator
        integrand = update.likelihood.formula * update.joint.belief * update.indicator
        _, conditions = _total(
            integrand, shown, update, work, Label.named("evidence", update.given), "evidence"
        )
        return Result.of(work, (*update.requirements, *conditions))


@dataclass(frozen=True)
class _Update:
    joint: Joint
    likelihood: Likelihood
    indicator: sp.Expr  # of conditions that are not simple bounds on a parameter
    given: tuple[sp.Symbol, ...]
    requirements: tuple[sp.Basic, ...]
    prior_scope: Scope
    has_values: bool  # whether any observation is a number


def _update(model: Model, prior: Any, observed: Any, work: Work, *, whole: bool) -> _Update:
    prior = as_prior(prior, model)
    rows = None if observed is None else _read(observed, model)
    if rows is not None and len(rows) > 1:
        model = model.as_one_of_many()
    given = model.observables
    if reused := [x.name for x in model.observables if x.name in observed_names(prior)]:
        entries = {str(value) for row in (rows.entries if rows else None) or () for value in row}
        if rows is None or entries.intersection(observed_names(prior)):
            raise InputError(
                f"The prior already depends on {reused[0]}, so that observation would count twice. "
                "Give the new data another name or a value with `observed`."
            )
    symbols = _symbolic_entries(rows, model)
    if rows is not None and (reused or {d.symbol.name for d in symbols} & {x.name for x in given}):
        taken = [*observed_names(prior), *(d.symbol.name for d in symbols)]
        model = model.with_data_named(
            [sp.Symbol(model.scope.fresh_name(f"{x}_new", avoid=taken)) for x in given]
        )
    joint = join(model, prior, work, symbols)
    requirements = joint.requirements
    joint, needed = on_parameter_space(joint, work)
    if whole:
        joint, more = normalised(joint, work)
        requirements += more
    if rows is not None:
        observations.check_support(rows, joint.model.observables, joint.density, work.scope)
        needed += _bounds_on_constants(rows, joint.model, work.scope)
    likelihood = of_sample(joint.model, joint.density, joint.conditions, rows, work, whole=whole)
    prior_scope = work.scope
    scope, indicator, more_needed = restricted(likelihood.conditions, joint.model.parameters, prior_scope)
    requirements += (*needed, *more_needed)
    work.scope = scope.assuming(*positive_parts(requirements))
    given = tuple(scope.adopt(d.symbol) for d in symbols) or joint.model.observables
    has_values = rows is not None and (rows.entries is None or len(symbols) < sum(map(len, rows.entries)))
    return _Update(joint, likelihood, indicator, given, requirements, prior_scope, has_values)


def on_parameter_space(joint: Joint, work: Work) -> tuple[Joint, list[sp.Basic]]:
    """Narrow the scope to where the prior is positive and the model is defined."""
    parameters, before = joint.model.parameters, work.scope
    work.scope, leftover, needed = restricted(joint.prior_conditions, parameters, before)
    if any(work.scope[theta] != before[theta] for theta in parameters):
        work.remark("prior-restricted", support=members(parameters, work.scope))
    return replace(joint, belief=joint.belief * leftover), needed


def normalised(joint: Joint, work: Work) -> tuple[Joint, tuple[sp.Basic, ...]]:
    """Divide the prior by its total over the parameter space."""
    name, parameters = work.scope.adopt(joint.prior.name), joint.model.parameters
    if joint.prior.is_normalised and all(
        work.scope[x] == joint.prior.scope[joint.prior.scope.adopt(x)].map(work.scope.adopt)
        for x in parameters
    ):
        return joint, ()
    value, conditions = totals.total(joint.belief, joint.belief, parameters, work, what="prior", minor=True)
    if value == 1:
        return joint, conditions
    source = joint.belief / unevaluated(joint.belief, parameters, work.scope)
    belief = work.add("normalise-prior", Claim("equal", tidy(joint.belief / value, work.scope), name, source))
    return replace(joint, belief=belief), conditions


def _read(observed: Any, model: Model) -> Observations:
    if not model.observables:
        raise InputError(
            "`observed` needs a model with `data`. In a bare kernel, put the numbers in directly."
        )
    rows = observations.read(observed, len(model.observables), vocabulary_of(model.scope))
    if model.size is not None and model.size.is_Integer and model.size != len(rows):
        raise InputError(f"The model is of {model.size} observations, but `observed` has {len(rows)}.")
    return rows


def _symbolic_entries(rows: Observations | None, model: Model) -> list[Declaration]:
    found = {}
    for row in (rows.entries if rows else None) or ():
        values = dict(zip(model.observables, row, strict=True))
        for x, entry in values.items():
            if entry.is_Symbol and model.scope.adopt(entry) in model.parameters:
                raise InputError(f"{entry} is a parameter, so it cannot be an observation.")
            if entry.is_Symbol and model.scope.adopt(entry) not in model.scope.with_role("known"):
                domain = widest(model.scope.stated(x), model.parameters, model.scope).at(values)
                found[entry.name] = Declaration(entry, domain, "data")
    return list(found.values())


def _bounds_on_constants(rows: Observations, model: Model, scope: Scope) -> list[sp.Basic]:
    """Seeing 7 successes of n tells us that n is at least 7."""
    found = []
    for k, x in enumerate(model.observables):
        domain = scope.stated(x)
        if (
            len(domain.spans) == 1
            and domain.free_symbols
            and domain.free_symbols.isdisjoint(model.observables)
        ):
            ends = (scope.adopt(rows.extreme(k, pick)) for pick in (sp.Min, sp.Max))
            found += [part for end in ends for part in sp.And.make_args(domain.contains(end))]
    open_ = (c for c in found if any(scope.declarations[s].meaning is None for s in c.free_symbols))
    strict = [
        sp.Gt(c.gts + 1, c.lts) if isinstance(c, sp.Ge | sp.Le) and (c.gts - c.lts).is_integer else c
        for c in open_
    ]
    return restricted(dict.fromkeys(strict), (), scope)[2]


def _without_zero_terms(kernel: sp.Expr, parameters: tuple[sp.Symbol, ...], scope: Scope) -> Scope:
    for theta in parameters:
        if scope[theta].discrete and len(scope[theta].spans) == 1:
            scope = scope.narrowed(theta, Domain((nonzero_span(product(kernel, scope), theta, scope),)))
    return scope


def _total(
    integrand: sp.Expr, shown: sp.Expr, update: _Update, work: Work, name: Label, what: str
) -> tuple[sp.Expr, tuple[sp.Basic, ...]]:
    parameters = update.joint.model.parameters
    value, conditions = totals.total(
        integrand, shown, parameters, work, name=name, what=what, from_data=update.has_values,
        is_finite_anyway=lambda: _is_finite_by_the_prior(integrand, update, work),
    )  # fmt: skip
    if not product(value, work.scope).number:
        raise impossible_data()
    return value, conditions


def _is_finite_by_the_prior(integrand: sp.Expr, update: _Update, work: Work) -> bool:
    """Under a proper prior the evidence is finite for almost all data, and for all if they are discrete."""
    model, scope = update.joint.model, work.scope
    try:
        prior = total_mass(update.joint.belief, model.parameters, update.prior_scope, value=False)
    except UndecidedError:
        return False
    if not model.observables or prior.condition is not sp.true:
        return False
    if all(scope[x].discrete for x in model.observables):
        work.remark("proper-by-prior")
    elif not update.has_values:
        work.remark("proper-almost-surely")
    else:  # these very values may be among the exceptions
        work.assume("assume-evidence", IsFinite(unevaluated(integrand, model.parameters, scope)), ())
    return True


def _finished(density: Density) -> Density:
    """In the result, the data are constants like any other, and the variables know their narrower range."""
    scope = Scope.of(density.scope.declarations.values())
    moved = {"formula": scope.adopt(density.formula), "name": scope.adopt(density.name)}
    requirements = tuple(c for c in map(scope.adopt, density.requirements) if c is not sp.true)
    return density.but(
        scope=scope, variables=tuple(map(scope.adopt, density.variables)), requirements=requirements, **moved
    )
