"""The arguments of `integrate_out`, and the model that it leaves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from symprior.api.reading.inputs import Declarations, FormulaLike, TableLike
from symprior.api.reading.joints import read_belief
from symprior.api.reading.several_lines import expect_arrays
from symprior.core.arrays import stem
from symprior.core.context import Context, Role
from symprior.core.domains import Domain
from symprior.core.errors import InputError
from symprior.core.joint import Belief, Factor, Sampling
from symprior.probability.derived_models import with_domains
from symprior.probability.joining import hierarchy


def read_average(
    model: Sampling, lines: FormulaLike, params: TableLike, known: TableLike
) -> tuple[Sampling, Belief, list[str]]:
    """The model and the lines, with every parameter that stays taken as known; and the new model's parameters."""
    if any(factor.censoring for factor in model.factors):
        raise InputError("Average first, and then censor. The model is the same.")
    declarations = Declarations(model.context)
    expect_arrays(lines, declarations)
    declarations.add_table(known, "known")
    parameters = list(map(stem, declarations.add_table(params, "known")))
    prior = read_belief(lines, declarations)
    gone, old = set(map(stem, prior.variables)), list(map(stem, model.parameters))
    if gone.isdisjoint(old):
        raise InputError(f"The lines must draw some of the model's parameters: {', '.join(old)}.")
    if taken := sorted(gone.intersection(model.context.named).difference(old)):
        raise InputError(f"{taken[0]} is in the model and is not a parameter, so it cannot be averaged over.")
    if missing := [name for name in old if name not in gone and name not in declarations.entries]:
        raise InputError(f"`params` lists all of the new model's parameters, so it needs {missing[0]} too.")
    restated = (
        d for s, d in prior.context.declarations.items() if stem(s) in declarations.entries.keys() - gone
    )
    staying = set(old) - gone
    declared = (
        replace(d, role="known") if stem(s) in staying else d for s, d in model.context.declarations.items()
    )
    context = Context.of([*declared, *(d for d in restated if stem(d.symbol) in old)])
    own = tuple(theta for theta in model.parameters if stem(theta) in gone)
    return replace(model, parameters=own).moved_to(context), prior, parameters


def with_new_lines(
    model: Sampling,
    prior: Belief,
    factors: Sequence[Factor],
    supports: dict[sp.Symbol, Domain],
    parameters: list[str],
) -> Sampling:
    joint, gone = hierarchy(prior, model).context, set(map(stem, prior.variables))

    def role(symbol: sp.Symbol) -> Role:
        return "parameter" if stem(symbol) in parameters else joint.declarations[symbol].role

    context = Context.of(
        replace(d, role=role(s)) for s, d in joint.declarations.items() if stem(s) not in gone
    )
    context = context.having(*(part for factor in factors for part in (factor.density, *factor.variables)))
    ends = (s for domain in supports.values() for s in domain.free_symbols)
    used = set(map(stem, sp.Tuple(*ends, *(factor.density for factor in factors)).free_symbols))
    if idle := [name for name in parameters if name not in used]:
        raise InputError(f"{idle[0]} is not in the model that is left.")
    new = Sampling(tuple(factors), model.data, context, tuple(context.named[name] for name in parameters))
    own = {context.adopt(x): domain.map(context.adopt) for x, domain in supports.items()}
    return new.moved_to(with_domains(new.moved_to(context), own))
