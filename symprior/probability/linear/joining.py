"""A model and a prior with matrices, in one context."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import sympy as sp

from symprior.core.arrays import element_of, stem, without_assumptions
from symprior.core.context import Context, Variable
from symprior.core.domains import Domain
from symprior.core.errors import InputError, UndecidedError
from symprior.core.joint import Belief, Joint, Sampling


def mentioned(joint: Joint) -> set[str]:
    """The names that it needs."""
    parts = sp.Tuple(
        joint.formula, *joint.variables, *getattr(joint, "conditions", ()), *getattr(joint, "parameters", ())
    )
    lines = (part for f in joint.factors for part in (f.density, *(i.limits for i in f.indices)))
    given = joint.name.given if isinstance(joint, Belief) else ()
    own = joint.context.behind(map(joint.context.adopt, sp.Tuple(parts, *lines, *given).free_symbols))
    return set(map(stem, own))


def as_of_earlier_data(prior: Belief, model: Sampling) -> Belief:
    """A posterior's own data get other names than the model's. So does all it observed, but the unknowns' sizes."""
    context, names = prior.context, mentioned(prior)
    kept = set(map(stem, context.behind(prior.variables)))
    earlier = {str(y) for y in prior.name.given} & set(map(stem, model.data))
    if earlier:
        earlier |= {s.name for s, d in context.declarations.items() if d.values is not None} - kept
    taken, changes = {*model.context.named}, {}
    for name in sorted(earlier & names):
        changes[name] = context.fresh_name(f"{name}_0", f"{name}_old", avoid=taken)
    return prior.renamed(changes) if changes else prior


def joined(model: Sampling, prior: Belief) -> tuple[Sampling, Belief]:
    """A name means the same in both. An unknown keeps to the values that both allow."""
    if any(factor.censoring for factor in model.factors):
        raise UndecidedError("A censored model with matrices has no posterior here yet.")
    prior = as_of_earlier_data(prior, model)
    needed, unknowns, own = mentioned(prior), set(map(stem, prior.variables)), model.context
    if taken := sorted(unknowns & mentioned(model) - set(map(stem, model.parameters))):
        raise InputError(
            f"The prior draws {taken[0]}, which is not among the model's parameters but is in the model."
        )
    declared = {s.name: d for s, d in own.declarations.items()}
    for s, d in prior.context.declarations.items():
        if stem(s) in needed or (s.name not in declared and stem(s) in prior.context.letters):
            d = d if stem(s) in unknowns else replace(d, role="known") if d.role == "parameter" else d
            declared[s.name] = _in_both(declared[s.name], d, stem(s) in unknowns) if s.name in declared else d
    context = Context.of(declared.values())
    for x in map(context.typical, map(context.adopt, prior.variables)):
        if unknowns & set(map(stem, context[x].free_symbols)):
            raise UndecidedError(f"With matrices, the set of {x} may not move with another unknown.")
    for y in map(context.typical, map(context.adopt, model.data)):
        if unknowns & set(map(stem, context[y].free_symbols)) and not model.is_structured:
            raise UndecidedError(f"With matrices, the set of {y} may not move with an unknown.")
    is_cut = any(_set_of(x, context) != _set_of(x, prior.context) for x in prior.variables)
    return model.moved_to(context), replace(
        prior.moved_to(context), is_normalised=prior.is_normalised and not is_cut
    )


def _set_of(x: sp.Symbol, context: Context) -> Domain:
    return context.stated_for_each(context.named[x.name]).map(_plain).interior()


def _plain(expr: sp.Basic | None) -> sp.Basic | None:
    return None if expr is None else without_assumptions(expr)


def _ranges(variable: Variable) -> Iterable[object] | None:
    return [(i.first, _plain(i.last)) for i in variable.array.indices] if variable.array else None


def _in_both(ours: Variable, theirs: Variable, is_unknown: bool) -> Variable:
    name = ours.symbol
    if _plain(ours.space) != _plain(theirs.space):
        here, there = (own.space or "the numbers" for own in (ours, theirs))
        raise InputError(f"{name} is in {here} in the model, and in {there} in the prior.")
    if _ranges(ours) != _ranges(theirs):
        raise InputError(f"{name} has other indices in the prior than in the model.")
    if ours.values is not None and theirs.values not in (None, ours.values):
        raise InputError(f"{name} has other values in the prior than in the model.")
    first, second = (own.array.domain if own.array else own.stated or own.domain for own in (ours, theirs))
    domain = _narrower(first, second, name)
    found = replace(theirs if is_unknown else ours, values=ours.values or theirs.values)
    if found.array:
        return replace(found, array=replace(found.array, domain=domain))
    return replace(found, domain=domain, stated=domain, is_square=ours.is_square or theirs.is_square)


def _narrower(ours: Domain, theirs: Domain, name: sp.Symbol) -> Domain:
    if ours.map(_plain).interior() == theirs.map(_plain).interior() or (
        element_of(name) and ours.free_symbols
    ):
        return ours
    if ours.free_symbols or theirs.free_symbols:
        raise InputError(f"{name} has one set in the model and another in the prior. Give it the same.")
    return Domain.from_set(ours.as_set() & theirs.as_set())
