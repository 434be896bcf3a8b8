"""Bringing a model and a prior, which were read apart, to the same symbols."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from dataclasses import replace

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.analysis.supports import indicator, restricted, widest
from symprior.core.arrays import Array, Element, Index, IndexProduct, element_of, reindexed, stem
from symprior.core.context import Context, Variable
from symprior.core.domains import REAL_LINE, Domain
from symprior.core.errors import InputError
from symprior.core.joint import Belief, Hierarchy, Sampling
from symprior.core.repeats import closed
from symprior.probability.proper_lines import has_its_whole_range


def mentioned(prior: Belief) -> set[sp.Symbol]:
    """The symbols that a prior depends on, besides its variables."""
    found = prior.context.behind(set(prior.constants).union(*(c.free_symbols for c in prior.conditions)))
    return {s for s in found if s in prior.context and s not in prior.variables}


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


def after_earlier_data(model: Sampling, prior: Belief, *, has_new_data: bool) -> tuple[Sampling, Belief]:
    """A prior that is a posterior keeps its own data, as y0 beside the model's y. They share their unknowns' sizes."""
    own, ours = prior.context, model.context
    used = set(map(stem, mentioned(prior))) & own.arrays.keys() & ours.named.keys()
    seen = {name for name in used if own.arrays[name].values is not None}
    twice = sorted(used.intersection(map(str, model.data)) - seen)
    if twice and not (has_new_data and prior.is_derived):
        raise InputError(
            f"The prior mentions the data {twice[0]}, which would count twice. Give them another name."
        )
    shared = own.behind(prior.arrays)
    sizes = {s.name: value for s, value in own.numbers.items() if s in shared and s.name in ours.sizes}
    declared = {s: replace(d, meaning=sizes.get(s.name, d.meaning)) for s, d in ours.declarations.items()}
    old = seen.union(twice, own.sizes & ours.named.keys() & set(map(str, own.numbers))) - set(
        map(stem, shared)
    )
    names = {name: own.fresh_name(f"{name}0", avoid=ours.named) for name in old}
    return (
        replace(model, context=Context(declared, ours.facts)) if sizes else model,
        prior.renamed(names) if names else prior,
    )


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
            *(
                way * end.xreplace({s: sp.Symbol(s.name) for s in end.free_symbols})
                for way, end in ((1, last), (-1, index.last))
                if end != sp.oo
            )
        )
        if sp.oo not in (last, index.last) and not gap.is_Integer:
            raise InputError(
                f"{ours.entry.name} runs to {index.last} in the model, and to {last} in the prior."
            )
        is_theirs = index.last == sp.oo or (last != sp.oo and gap > 0)
        indices.append(Index(index.symbol, last if is_theirs else index.last, min(first, index.first)))
    return replace(ours, indices=tuple(indices), values=ours.values or theirs.values)


def as_indexed(model: Sampling, size: sp.Symbol | None = None) -> Sampling:
    """An independent sample as arrays. A model of one observation is repeated `size` times."""
    own = model.context
    index = Index(sp.Symbol(model.index.name), size if model.size is None else model.size)
    entries = {x: Element.of(x.name, index.symbol) for x in model.data}
    symbols = {x: entry.symbol for x, entry in entries.items()}
    limits = tuple(c.limit for factor in model.factors for c in factor.censoring)
    declared = [d for s, d in own.declarations.items() if s not in entries]
    declared += [
        Variable(s, Domain.lattice(1, sp.oo))
        for s in (index.symbol, index.last)
        if s.is_Symbol and s.name not in own.named
    ]
    for x, entry in entries.items():
        stated = own.stated(x).at(symbols)
        recorded = functools.reduce(lambda domain, c: c.recorded(domain), model.factors[0].censoring, stated)
        array = Array(entry, (index,), widest(recorded, model.parameters, own), atoms=limits)
        declared += [
            Variable(sp.Symbol(x.name), REAL_LINE, "data", array=array),
            Variable(entry.symbol, stated, "data"),
        ]
    factors = (
        replace(f.changed(lambda expr: expr.xreplace(symbols)), indices=(index,)) for f in model.factors
    )
    return replace(model, factors=tuple(factors)).moved_to(Context.of(declared))


def hierarchy(prior: Belief, model: Sampling | None = None) -> Hierarchy:
    prior = prior if model is None else apart(prior, model)
    own, ours = prior.context, Context() if model is None else model.context
    needed = mentioned(prior) | own.behind(prior.variables)
    require_no_clash(ours, own, needed)
    drawn = {stem(x) for x in (*prior.variables, *(() if model is None else model.data))}
    declared = {s.name: replace(own.declarations[s], role="known") for s in own.ordered(needed)}
    for s, variable in ours.declarations.items():
        theirs = declared.get(s.name, variable)
        array = variable.array and theirs.array and _widest_array(variable.array, theirs.array)
        is_narrower = s.name in own.sizes | own.letters and theirs.domain.low != variable.domain.low
        is_theirs = (
            is_narrower
            and (theirs.domain.low > variable.domain.low) == (s.name in own.sizes)
            and variable.meaning is None
        )
        is_a_typical_entry = s.name in own.letters and s.name not in ours.letters
        domain = (
            widest(ours.stated(s), model.parameters, ours) if model and s in model.data else ours.stated(s)
        )
        declared[s.name] = (
            theirs if is_theirs or is_a_typical_entry else replace(variable, stated=domain, array=array)
        )
    declared = {name: d for name, d in declared.items() if stem(d.symbol) not in drawn or "[" not in name}
    order = dict.fromkeys([*map(str, () if model is None else model.parameters), *map(str, prior.variables)])
    for x in (own.named[name] for name in order):
        array, mine = own.declarations[x].array, declared.pop(x.name, own.declarations[x])
        if array and mine.array:
            array = replace(
                mine.array, domain=array.domain.map(functools.partial(array.at, mine.array.entry))
            )
        declared[x.name] = replace(
            mine, role="parameter", array=array, stated=widest(own.stated(x), prior.variables, own)
        )
    for index in (index for x in prior.arrays for index in prior.range_of(x) if index.first < 1):
        declared[index.symbol.name] = Variable(
            sp.Symbol(index.symbol.name), Domain.lattice(index.first, sp.oo)
        )
    context = Context.of(declared.values())
    context = context.having(*(array.entry.symbol for array in context.arrays.values()))
    belief = context.adopt(sp.Mul(*map(prior.in_full, prior.factors)))
    likelihood = sp.S.One if model is None else context.adopt(sp.Mul(*map(model.in_full, model.factors)))
    context = context.having(belief, likelihood)
    context = context.assuming(*positive_parts(map(context.adopt, prior.conditions)))
    unknowns = tuple(context.named[name] for name in order)
    joint = Hierarchy(
        model, prior, context.adopt(likelihood), context.adopt(belief), unknowns, context, False
    )
    joint = functools.reduce(_within_the_model, () if model is None else model.parameters, joint)
    _refuse_a_doubtful_cut(joint, context)
    return joint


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
