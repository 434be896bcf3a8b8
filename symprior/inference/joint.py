"""A model and a prior brought into one scope."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.kernels import depends
from symprior.base.errors import InputError
from symprior.base.scope import Declaration, Scope
from symprior.base.work import Work
from symprior.inference.priors import flat_prior, independence_jeffreys_prior, jeffreys_prior
from symprior.inference.reference import reference_prior
from symprior.inference.supports import widest, without_indicators
from symprior.parsing.tables import Table
from symprior.probability.density import Density
from symprior.probability.inputs import Declarations, vocabulary_of
from symprior.probability.model import Model
from symprior.probability.validity import checked_density

RULES: dict[str, Callable[[Model], Density]] = {
    "jeffreys": jeffreys_prior,
    "flat": flat_prior,
    "independence-jeffreys": independence_jeffreys_prior,
    "reference": reference_prior,
}


def as_prior(prior: Any, model: Model) -> Density:
    """A Density, a rule or its name, a named family, or a formula in the model's parameters."""
    if not isinstance(model, Model):
        raise InputError(f"The first argument must be a Model, not {type(model).__name__}.")
    if (
        isinstance(prior, str)
        and re.fullmatch(r"\s*[A-Za-z' -]{4,}", prior)
        and prior.strip() not in vocabulary_of(model.scope)
    ):
        name = re.sub("[ _]", "-", prior.strip(" '").lower())
        if name not in RULES and "-" not in name:
            raise InputError(
                f"{prior!r} is not a prior. Give a family, a formula, or one of {', '.join(RULES)}."
            )
        prior = RULES.get(name, prior)
    if callable(prior) and not isinstance(prior, sp.Basic):
        prior = prior(model)
    if not isinstance(prior, Density):
        declarations = Declarations(model.scope)
        declarations.add_table(Table(dict.fromkeys(model.params)), "parameter")
        prior = Density.declared(prior, declarations)
    ours, theirs = ([x.name for x in symbols] for symbols in (model.parameters, prior.variables))
    if set(ours) != set(theirs):
        raise InputError(
            f"The prior is over {', '.join(theirs)}, but the model's parameters are {', '.join(ours)}."
        )
    return prior


def mentioned(prior: Density) -> set[sp.Symbol]:
    """The symbols that a prior depends on, besides its variables."""
    found = prior.formula.free_symbols.union(*(prior.scope[x].free_symbols for x in prior.variables))
    found = found.union(*(c.free_symbols for c in prior.requirements))
    for symbol in reversed(prior.scope.declarations):
        if symbol in found:
            meaning = prior.scope.declarations[symbol].meaning
            found |= prior.scope[symbol].free_symbols | (
                meaning.free_symbols if meaning is not None else set()
            )
    return {s for s in found if s in prior.scope and s not in prior.variables}


def observed_names(prior: Density) -> set[str]:
    """The names of the symbols and the samples that a prior was computed from."""
    used = mentioned(prior)
    written = [prior.formula, *(m for s in used if (m := prior.scope.declarations[s].meaning) is not None)]
    return {s.name for s in used} | {base.name for expr in written for base in expr.atoms(sp.IndexedBase)}


@dataclass(frozen=True)
class Joint:
    """The data have their widest domains here; `conditions` say when the density is not 0."""

    model: Model
    prior: Density
    density: sp.Expr
    conditions: tuple[sp.Basic, ...]
    belief: sp.Expr
    prior_conditions: tuple[sp.Basic, ...]
    requirements: tuple[sp.Basic, ...]


def join(
    model: Model, prior: Density, work: Work, extra: Sequence[Declaration] = (), rule: str = "prior"
) -> Joint:
    """Introduce both. The prior's constants must not share a name with the model's data."""
    prior, own = _apart(prior, model), model.scope
    work.scope = own
    density = checked_density(model, work)
    constants = [
        replace(prior.scope.declarations[s], role="known") for s in prior.scope.ordered(mentioned(prior))
    ]
    variables = []
    for x in prior.variables:
        theta = own.declarations[own.named[x.name]]
        if theta.domain.discrete and not prior.scope[x].discrete:
            raise InputError(f"{x} is discrete in the model, and continuous in the prior.")
        variables.append(replace(theta, domain=prior.scope[x], stated=prior.scope.stated(x)))
    data = [
        replace(own.declarations[x], stated=widest(own.stated(x), model.parameters, own))
        for x in model.observables
    ]
    known = (d for d in own.declarations.values() if d.role == "known")
    scope = Scope.of(
        [*constants, *known, *extra, *data, *variables]
    )  # the model's word on a shared constant stands
    requirements = tuple(map(scope.adopt, prior.requirements))
    scope = work.scope = scope.assuming(*positive_parts(requirements))
    belief, prior_conditions = without_indicators(prior.introduce(work, rule))
    prior.require_nonnegative("The prior", work)
    density, conditions = without_indicators(scope.adopt(density))
    moving = [x for x in model.observables if own[x].free_symbols.intersection(model.parameters)]
    conditions += [
        c
        for x in moving
        for c in sp.And.make_args(_within(own, x, scope))
        if depends(c, map(scope.adopt, model.parameters))
    ]
    prior_conditions += [_within(own, theta, scope, closed=True) for theta in model.parameters]
    return Joint(
        model.moved_to(scope),
        prior,
        density,
        tuple(conditions),
        belief,
        tuple(prior_conditions),
        requirements,
    )


def _within(own: Scope, symbol: sp.Symbol, scope: Scope, closed: bool = False) -> sp.Basic:
    """The inequalities of a symbol's domain in `own`, in the symbols of `scope`."""
    spans = own.stated(symbol).map(scope.adopt).spans
    x = scope.adopt(symbol)
    return sp.Or(
        *((replace(s, low_closed=True, high_closed=True) if closed else s).contains(x) for s in spans)
    )


def _apart(prior: Density, model: Model) -> Density:
    """Rename the prior's named numbers and statistics where the model uses their names."""
    taken = [*model.scope.named, *prior.scope.named]
    ours = {name: model.scope.declarations[s].meaning for name, s in model.scope.named.items()}
    meanings = {s: prior.scope.declarations[s].meaning for s in mentioned(prior)}
    clashes = [
        s for s, meaning in meanings.items() if meaning is not None and ours.get(s.name, meaning) != meaning
    ]
    return prior.renamed({s: sp.Symbol(Scope().fresh_name(s.name, avoid=taken)) for s in clashes})
