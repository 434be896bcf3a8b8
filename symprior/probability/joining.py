"""Bringing a model and a prior, which were read apart, to the same symbols."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from dataclasses import replace

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.analysis.supports import indicator, restricted, widest
from symprior.core.arrays import (
    Array,
    Index,
    IndexProduct,
    element_of,
    places_of,
    reindexed,
    stem,
    without_assumptions,
)
from symprior.core.context import Context, Variable
from symprior.core.display import Label
from symprior.core.domains import Domain
from symprior.core.errors import InputError, UndecidedError
from symprior.core.joint import Belief, Factor, Hierarchy, Sampling
from symprior.core.repeats import closed
from symprior.probability.proper_lines import has_its_whole_range


def mentioned(prior: Belief) -> set[sp.Symbol]:
    """The symbols that a prior depends on, besides its variables."""
    found = prior.context.behind(set(prior.constants).union(*(c.free_symbols for c in prior.conditions)))
    return {s for s in found if s in prior.context and s not in prior.variables}


def no_prior(model: Sampling) -> Belief:
    """The same weight everywhere, for a question about the likelihood alone."""
    parameters, name = model.parameters, Label.named("weight", model.parameters)
    return Belief((Factor(sp.S.One, parameters),), parameters, model.context, name, is_derived=True)


def apart(prior: Belief, model: Sampling) -> Belief:
    """Rename the prior's named numbers and statistics where the model uses their names."""
    taken = [*model.context.named, *prior.context.named]
    ours = {name: model.context.declarations[s].meaning for name, s in model.context.named.items()}
    meanings = {s: prior.context.declarations[s].meaning for s in mentioned(prior)}
    clashes = [
        s for s, meaning in meanings.items() if meaning is not None and ours.get(s.name, meaning) != meaning
    ]
    names = {s: sp.Symbol(Context().fresh_name(s.name, avoid=taken)) for s in clashes}
    return prior.moved_to(prior.context.renamed(names), names) if names else prior


def require_no_clash(model: Context, prior: Context, symbols: Iterable[sp.Symbol]) -> None:
    """A name means the same thing in a model and in its prior."""

    def kind(name: str, context: Context) -> str:
        if name in context.arrays:
            return f"an array with {len(context.arrays[name].indices)} index(es)"
        return (
            "an index"
            if name in context.letters and context[context.named[name]].high == sp.oo
            else "one number"
        )

    for name in sorted({s.name for s in symbols if element_of(s) is None} & model.named.keys()):
        ours, theirs = kind(name, model), kind(name, prior)
        if ours != theirs and not (theirs == "an index" and model[model.named[name]].discrete):
            raise InputError(f"{name} is {ours} in the model, and {theirs} in the prior. Rename one of them.")
        if name in model.arrays:
            if prior.arrays[name].values not in (None, model.arrays[name].values):
                raise InputError(
                    f"The prior was derived from other values of {name}. Give the new ones another name."
                )
            _widest_array(model.arrays[name], prior.arrays[name])


def _widest_array(ours: Array, theirs: Array) -> Array:
    """In the model's letters."""
    letters = {str(a): b for a, b in zip(theirs.entry.places, ours.entry.places, strict=True)}
    others = {str(letters[index.symbol.name]): index for index in theirs.indices}
    indices = []
    for index in ours.indices:
        first, last = others[index.symbol.name].first, reindexed(others[index.symbol.name].last, letters)
        gap = sp.Add(
            *(way * without_assumptions(end) for way, end in ((1, last), (-1, index.last)) if end != sp.oo)
        )
        if sp.oo not in (last, index.last) and not gap.is_Integer:
            raise InputError(
                f"{ours.entry.name} runs to {index.last} in the model, and to {last} in the prior."
            )
        is_theirs = index.last == sp.oo or (last != sp.oo and gap > 0)
        indices.append(Index(index.symbol, last if is_theirs else index.last, min(first, index.first)))
    return replace(ours, indices=tuple(indices), values=ours.values or theirs.values)


def hierarchy(prior: Belief, model: Sampling | None = None) -> Hierarchy:
    prior = prior if model is None else apart(prior, model)
    for x in prior.arrays:
        if prior.context.arrays[x.name].atoms and not prior.context.stated_for_each(x).discrete:
            raise UndecidedError(f"Each entry of {x} has an atom at its limit, which an integral would miss.")
    if model is not None:
        _require_to_fit(prior, model)
    names = dict.fromkeys(map(str, (*(() if model is None else model.parameters), *prior.variables)))
    context = Context.of(_with_unknowns(_constants(prior, model), names, prior).values())
    context = context.having(*(array.entry.symbol for array in context.arrays.values()))
    belief = context.adopt(sp.Mul(*map(prior.in_full, prior.factors)))
    likelihood = sp.S.One if model is None else context.adopt(sp.Mul(*map(model.in_full, model.factors)))
    context = context.having(belief, likelihood).assuming(
        *positive_parts(map(context.adopt, prior.conditions))
    )
    unknowns = tuple(context.named[name] for name in names)
    joint = Hierarchy(
        model, prior, context.adopt(likelihood), context.adopt(belief), unknowns, context, False
    )
    joint = functools.reduce(_within_the_model, () if model is None else model.parameters, joint)
    _refuse_a_doubtful_cut(joint, context)
    return joint


def _require_to_fit(prior: Belief, model: Sampling) -> None:
    """The prior draws every entry that the model uses, and says nothing of the data but for a known start."""
    require_no_clash(model.context, prior.context, mentioned(prior) | prior.context.behind(prior.variables))
    data = set(map(stem, model.data))
    for s in (s for s in prior.constants if stem(s) in data and not prior.is_derived):
        if not any(place.is_Integer and place < 1 for place in places_of(s)):
            raise InputError(f"The prior mentions the data {stem(s)}, which would count twice.")
    for x in (x for x in prior.arrays if x.name in model.context.arrays):
        ours, theirs = (
            model.context.arrays[x.name],
            replace(prior.context.arrays[x.name], indices=prior.range_of(x)),
        )
        widest_of_both = _widest_array(theirs, ours).indices
        for drawn, needed in zip(theirs.indices, widest_of_both, strict=True):
            if needed.first < drawn.first or str(needed.last) != str(drawn.last):
                raise InputError(
                    f"The model uses {x} from {needed.first} to {needed.last}, but the prior draws it from "
                    f"{drawn.first} to {drawn.last}."
                )


def _constants(prior: Belief, model: Sampling | None) -> dict[str, Variable]:
    """The model's word on a shared symbol stands, but a size has the narrower set and a letter the wider."""
    own, ours = prior.context, Context() if model is None else model.context
    needed = mentioned(prior) | own.behind(prior.variables)
    declared = {s.name: replace(own.declarations[s], role="known") for s in own.ordered(needed)}
    for s, mine in ours.declarations.items():
        theirs = declared.get(s.name, mine)
        if s.name in own.letters:
            is_theirs = s.name not in ours.letters or theirs.domain.low < mine.domain.low
        else:
            is_theirs = s.name in own.sizes and mine.meaning is None and theirs.domain.low > mine.domain.low
        array = mine.array and theirs.array and _widest_array(mine.array, theirs.array)
        domain = (
            widest(ours.stated(s), model.parameters, ours) if model and s in model.data else ours.stated(s)
        )
        declared[s.name] = theirs if is_theirs else replace(mine, stated=domain, array=array)
    for index in (index for x in prior.arrays for index in prior.range_of(x) if index.first < 1):
        declared[index.symbol.name] = Variable(
            sp.Symbol(index.symbol.name), Domain.lattice(index.first, sp.oo)
        )
    drawn = {stem(x) for x in (*prior.variables, *(() if model is None else model.data))}
    return {name: d for name, d in declared.items() if stem(d.symbol) not in drawn or not places_of(d.symbol)}


def _with_unknowns(
    constants: dict[str, Variable], names: Iterable[str], prior: Belief
) -> dict[str, Variable]:
    """They come last, each on the widest set that the prior can give it."""
    own, declared = prior.context, dict(constants)
    for x in (own.named[name] for name in names):
        array, mine = own.declarations[x].array, declared.pop(x.name, own.declarations[x])
        if array and mine.array:
            array = replace(
                mine.array, domain=array.domain.map(functools.partial(array.at, mine.array.entry))
            )
        stated = widest(own.stated(x), prior.variables, own)
        declared[x.name] = replace(mine, role="parameter", array=array, stated=stated)
    return declared


def _refuse_a_doubtful_cut(joint: Hierarchy, uncut: Context) -> None:
    """A law on part of its range has a constant that depends on its arguments. Whether that was meant matters."""
    prior = joint.prior
    for factor in (f for f in prior.factors if f.family is not None and not prior.is_derived):
        own = set(map(stem, factor.variables))
        given = set(map(stem, factor.density.free_symbols)).intersection(map(stem, prior.variables)) - own
        entries = (
            joint.context.typical(joint.context.named[name]) for name in own if name in joint.context.named
        )
        is_cut = not has_its_whole_range(factor, prior.context) or any(
            joint.context[x] != uncut[uncut.adopt(x)] for x in entries
        )
        if given and is_cut:
            raise InputError(
                f"{factor.variables[0]} is kept to a part of its law's range, and the probability of that part depends "
                f"on {min(given)}. Write its line as kernel(…): divided by that probability for a truncated law, or "
                "as it is to cut the joint prior."
            )


def _within_the_model(joint: Hierarchy, theta: sp.Symbol) -> Hierarchy:
    """The prior counts only where the model is defined."""
    assert joint.model is not None
    context, space = joint.context, joint.model.context.stated_for_each(theta)
    whole = context.named[theta.name]
    x, others = context.typical(whole), [context.typical(s) for s in joint.unknowns]
    if space.discrete and not context[x].discrete:
        raise InputError(f"{x} is discrete in the model, and continuous in the prior.")
    bounds = sp.And.make_args(space.map(context.adopt).closure().contains(x))
    tied = [bound for bound in bounds if bound.free_symbols.intersection(others) - {x}]
    narrowed, leftover, needed = restricted([bound for bound in bounds if bound not in tied], [x], context)
    if (cut := leftover * indicator([*tied, *needed])) == 1 and narrowed[x] == context[x]:
        return joint
    declared = dict(narrowed.declarations)
    if (array := declared[whole].array) is not None:
        declared[whole] = replace(declared[whole], array=replace(array, domain=narrowed[x]))
    context = Context.of(declared.values())
    cut = closed(IndexProduct, cut, joint.range_of(whole), context) if cut != 1 else cut
    likelihood, belief, unknowns = map(
        context.adopt, (joint.likelihood, joint.belief * cut, sp.Tuple(*joint.unknowns))
    )
    context = context.assuming(*map(context.adopt, narrowed.facts))
    return Hierarchy(joint.model, joint.prior, likelihood, belief, tuple(unknowns), context, True)
