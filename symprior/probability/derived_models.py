"""Models made from other models: by truncation, and by censoring."""

from __future__ import annotations

import functools
from dataclasses import replace

import sympy as sp

from symprior.algebra.signs import is_positive
from symprior.analysis.supports import ImpossibleData, restricted, widest
from symprior.core.arrays import element_of, entries_in, stem
from symprior.core.context import Context
from symprior.core.display import Label
from symprior.core.domains import Domain
from symprior.core.errors import InputError, UndecidedError
from symprior.core.joint import Belief, Factor, Sampling
from symprior.core.questions import OfDensity
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.probability import totals
from symprior.probability.beliefs import derived, open_with
from symprior.probability.censoring import censoring_at


def line_of(formula: sp.Basic, model: Sampling) -> int:
    """The line that draws the variable which an event is about."""
    lines = [k for k, factor in enumerate(model.factors) if formula.has(*factor.variables)]
    if len(lines) != 1 or model.factors[lines[0]].censoring:
        drawn = ", ".join(str(x) for factor in model.factors for x in factor.variables)
        raise InputError(f"The event must be about one of {drawn}, and come before any censoring.")
    return lines[0]


def _having(formula: sp.Basic, line: Factor, model: Sampling) -> Sampling:
    """With the entries of an event or a limit, which may have only the indices of their line."""
    letters = [index.symbol.name for index in line.indices]
    for entry in filter(None, map(element_of, entries_in(formula))):
        own = {s.name for s in sp.Tuple(*entry.places).atoms(sp.Symbol)}
        if len(entry.places) != len(model.context.arrays[entry.name].indices) or not own.issubset(letters):
            raise InputError(
                f"{entry} does not fit this line, whose indices are {', '.join(letters) or 'none'}."
            )
    return model.moved_to(functools.reduce(Context.with_last, line.variables, model.context.having(formula)))


def truncated(model: Sampling, event: sp.Basic, run: Run) -> tuple[Sampling, Record]:
    """The model given the event, and the derivation of its new line."""
    k = line_of(event, model)
    model = _having(event, model.factors[k], model)
    factor, event = model.factors[k], model.context.adopt(event)
    try:
        context, leftover, needed = restricted([event], factor.variables, model.context)
    except ImpossibleData:
        raise InputError(f"The event {event} has probability 0.") from None
    domains = {x: _with_its_ends(context[x], model.context.stated(x), event, x) for x in factor.variables}
    if needed:
        raise InputError(f"The event is possible only where {sp.And(*needed)}. Declare the constants so.")
    context = with_domains(model, domains)
    variables, kernel = tuple(map(context.adopt, factor.variables)), context.adopt(factor.density * leftover)
    name = Label.named(
        "density", variables, [context.adopt(context.typical(theta)) for theta in model.parameters]
    )
    given = Belief((Factor(kernel, variables),), variables, context, name)
    open_with(OfDensity("normalise", given), run, as_kernel=True)
    density, conditions = totals.normalise(kernel, given.as_kernel().name, name, run)
    if conditions:
        raise UndecidedError(f"The probability of the event was found only where {sp.And(*conditions)}.")
    factors = (
        *model.factors[:k],
        replace(factor, density=density, is_truncated=True),
        *model.factors[k + 1 :],
    )
    return replace(model, factors=factors).moved_to(context), derived(run, density, name, is_normalised=True)


def _with_its_ends(domain: Domain, before: Domain, event: sp.Basic, x: sp.Symbol) -> Domain:
    """An end that the event does not move stays as it was stated, and a new one is as the event has it."""
    if domain.discrete or len(domain.spans) > 1 or len(before.spans) > 1:
        return domain
    (new,), (old,) = domain.spans, before.spans
    low, high = (
        end.is_finite is not False and event.xreplace({x: end}) is not sp.false for end in (new.low, new.high)
    )
    return Domain(
        (
            replace(
                new,
                low_closed=old.low_closed and low if new.low == old.low else low,
                high_closed=old.high_closed and high if new.high == old.high else high,
            ),
        )
    )


def with_domains(model: Sampling, domains: dict[sp.Symbol, Domain]) -> Context:
    """With other sets for some of the data, and so for their arrays."""
    own = model.context
    declared = dict(own.declarations)
    for x, domain in domains.items():
        declared[x] = replace(declared[x], domain=domain, stated=domain)
        whole = declared[own.named[stem(x)]]
        if (
            whole.array is not None
            and whole.array.entry == element_of(x)
            and not any(stem(s) == stem(x) and s != x for s in declared if "[" in s.name)
        ):
            declared[own.named[stem(x)]] = replace(
                whole, array=replace(whole.array, domain=widest(domain, model.parameters, own))
            )
    return Context.of(declared.values())


def censored(model: Sampling, limits: dict[int, sp.Expr], run: Run) -> Sampling:
    """`limits` has the upper one under 1, and the lower under -1."""
    if len(model.factors) != 1 or len(model.data) != 1 or model.factors[0].censoring:
        raise InputError(
            "Censoring needs a model of one line and one variable. Give both limits in one call."
        )
    model = _having(sp.Tuple(*limits.values()), model.factors[0], model)
    limits = {side: model.context.adopt(limit) for side, limit in limits.items()}
    (factor,), (part,), context = model.factors, model.parts, model.context
    if not sp.Tuple(*limits.values()).free_symbols.isdisjoint(
        s for s in context.declarations if context.declarations[s].role != "known"
    ):
        raise InputError("A limit must be a number, or a symbol in `known`.")
    if len(limits) > 1 and not is_positive(limits[1] - limits[-1], context):
        raise InputError("The lower limit must be below the upper one. Declare them so.")
    run.context = part.context.merged(context)
    factor = replace(
        factor, censoring=tuple(censoring_at(limit, side, part, run) for side, limit in limits.items())
    )
    declared, (x,) = dict(context.declarations), model.data
    if (array := declared[x].array) is not None:
        domain = factor.recorded(array.domain)
        declared[x] = replace(declared[x], array=replace(array, domain=domain, atoms=tuple(limits.values())))
    return replace(model, factors=(factor,)).moved_to(Context(declared))
