"""The model that is left when some parameters are averaged over."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symprior.core.arrays import stem
from symprior.core.claims import HasDensity
from symprior.core.context import Context
from symprior.core.domains import Domain
from symprior.core.errors import InputError
from symprior.core.joint import Belief, Factor, Hierarchy, Sampling
from symprior.core.lookups import random_indices
from symprior.core.record import Record
from symprior.core.repeats import spelt_out
from symprior.core.run import Run
from symprior.inference.hierarchies import marginals
from symprior.inference.updating.predictive import predictive
from symprior.probability.joining import hierarchy
from symprior.probability.proper_lines import prior_is_a_law


class Averaged(NamedTuple):
    lines: tuple[Factor, ...]
    supports: dict[sp.Symbol, Domain]  # of their variables, unless a line's formula has the bounds in it
    record: Record


def integrated_out(model: Sampling, prior: Belief, run: Run) -> Averaged:
    """Both `model` and `prior` have every other parameter as known."""
    joint = hierarchy(prior, model)
    if not prior_is_a_law(joint):
        raise InputError(
            "To be averaged over, each line must be a whole law, on a set that the model allows."
        )
    if (k := _only_line(model, prior)) is not None:
        return _one_at_a_time(model, k, joint, run)
    record = marginals.total(joint, run)
    density = record.answer(HasDensity).density
    formula = spelt_out(density.formula, density.context)
    return Averaged((Factor(formula, model.data, is_derived=bool(model.arrays)),), {}, record)


def _only_line(model: Sampling, prior: Belief) -> int | None:
    """The one line that mentions the parameters, if each of its observations has entries of its own."""
    gone = set(map(stem, prior.variables))
    lines = [k for k, f in enumerate(model.factors) if not gone.isdisjoint(map(stem, f.density.free_symbols))]
    is_chosen = random_indices(sp.Tuple(*(f.density for f in model.factors)), model.context)
    if is_chosen or len(lines) != 1:
        return None
    factor = model.factors[lines[0]]
    ranges = [(index.symbol.name, str(index.first), str(index.last)) for index in factor.indices]
    mentioned = {s.name for s in factor.density.free_symbols if stem(s) in gone}
    is_alike = all(
        [(i.symbol.name, str(i.first), str(i.last)) for i in f.indices] == ranges for f in prior.factors
    )
    drawn = {x.name for f in prior.factors for x in f.variables}
    used = {s.name for f in prior.factors for s in f.density.free_symbols if stem(s) in gone}
    return lines[0] if is_alike and mentioned | used <= drawn and len(drawn) == len(gone) else None


def _one_at_a_time(model: Sampling, k: int, joint: Hierarchy, run: Run) -> Averaged:
    """The typical observation's own predictive, which has a family where the integral leads to one."""
    part, prior = model.parts[k], joint.prior
    entries = tuple(x for factor in prior.factors for x in factor.variables)
    single = replace(
        prior,
        factors=tuple(replace(f, indices=()) for f in prior.factors),
        variables=entries,
        name=prior.name_for(entries, prior.context),
    )
    extra = (prior.context.declarations[x] for x in entries if x.name not in part.context.named)
    context = Context.of([*part.context.declarations.values(), *extra])
    record = predictive(replace(part, parameters=entries).moved_to(context), single, part.data, run)
    density = record.answer(HasDensity).density
    if density.conditions:
        raise InputError(
            f"The average is a density only where {sp.And(*density.conditions)}. Declare the symbols so."
        )
    line = replace(density.factors[0], indices=model.factors[k].indices)
    supports = {x: model.context.stated(x) for factor in model.factors for x in factor.variables}
    supports |= {x: density.context.stated(density.context.adopt(x)) for x in model.factors[k].variables}
    return Averaged((*model.factors[:k], line, *model.factors[k + 1 :]), supports, record)
