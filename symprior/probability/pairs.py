"""Two densities, or two results, that were made apart, brought to the same symbols."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace

import sympy as sp

from symprior.analysis.same_support import lies_within
from symprior.core.arrays import OverIndex, stem
from symprior.core.claims import HasValue
from symprior.core.context import Context
from symprior.core.display import Label
from symprior.core.domains import Domain
from symprior.core.errors import InputError
from symprior.core.joint import Belief, Joint
from symprior.core.matrices import Named
from symprior.core.record import Step
from symprior.probability.joining import mentioned, require_no_clash


def new_names(first: Context, second: Context, bound: Collection[str] = ()) -> dict[str, str]:
    """For the second's named numbers, statistics and `bound` variables, where the first has other uses for them."""
    taken, names = [*first.named, *second.named], dict[str, str]()
    for name, s in second.named.items():
        ours, theirs = first.declarations.get(first.named.get(name)), second.declarations[s]
        twin = next(
            (x.name for x, d in first.declarations.items() if _is_the_same_sum(d.meaning, theirs.meaning)),
            name,
        )
        if twin != name and twin not in second.named:
            names[name] = twin
            continue
        if ours is None or (ours.meaning is None and theirs.meaning is None and name not in bound):
            continue
        is_built_on_another = theirs.meaning is not None and any(
            x.name in names for x in theirs.meaning.free_symbols if x.is_Symbol
        )
        if (ours.meaning, ours.domain) != (theirs.meaning, theirs.domain) or is_built_on_another:
            names[name] = Context().fresh_name(name, avoid=[*taken, *names.values()])
    return names


def _is_the_same_sum(ours: sp.Expr | None, theirs: sp.Expr | None) -> bool:
    return ours is not None and ours.has(sp.Sum, OverIndex) and ours == theirs


def shared(first: Context, second: Context, symbols: Iterable[sp.Symbol]) -> Context:
    """The first, with these symbols of the second. A constant that both have keeps to the values that both allow."""
    wanted = second.ordered(symbols)
    require_no_clash(first, second, wanted)
    theirs = {s.name: second.declarations[s] for s in wanted}
    declared = [*(d for name, d in theirs.items() if name not in first.named), *first.declarations.values()]
    context = Context.of(declared)
    for x, own in ((context.named[name], d) for name, d in theirs.items() if name in first.named):
        allowed = (own.stated or own.domain).map(context.adopt)
        if own.array is None and own.meaning is None and allowed != context.stated(x):
            context = _within(x, allowed, context)
    return context.assuming(*(context.adopt(fact) for fact in (*first.facts, *second.facts)))


def _within(x: sp.Symbol, allowed: Domain, context: Context) -> Context:
    own = context.stated(x)
    if lies_within(*(Joint.of(sp.S.One, [x], context.narrowed(x, d.interior())) for d in (own, allowed))):
        return context
    if not lies_within(*(Joint.of(sp.S.One, [x], context.narrowed(x, d.interior())) for d in (allowed, own))):
        raise InputError(
            f"{x} has two different sets: {own.described(x)}, and {allowed.described(x)}. "
            "Give it one, or rename one of them."
        )
    return Context.of(
        [*context.declarations.values(), replace(context.declarations[x], domain=allowed, stated=allowed)]
    )


def side_by_side(first: Belief, second: Belief) -> tuple[Belief, Belief]:
    """The first has every constant. One variable may go by two names; several are matched by name."""
    ours, theirs = ([x.name for x in density.variables] for density in (first, second))
    names = new_names(first.context, second.context)
    if sorted(ours) != sorted(theirs):
        if len(ours) > 1 or len(theirs) > 1:
            raise InputError(f"One density is of {', '.join(ours)}, and the other of {', '.join(theirs)}.")
        names[theirs[0]] = ours[0]
    if clash := {s.name for s in mentioned(second) - second.context.numbers.keys()}.intersection(ours):
        raise InputError(f"{min(clash)} is a variable of the first density, and a constant of the second.")
    second = second.renamed(names) if names else second
    if any(
        first.context.stated_for_each(x).discrete
        != second.context.stated_for_each(second.context.adopt(x)).discrete
        for x in first.variables
    ):
        raise InputError("One density is discrete and the other is continuous, so their ratio means nothing.")
    context = shared(first.context, second.context, mentioned(second))
    own = Context.of(
        [*context.declarations.values(), *(second.context.declarations[x] for x in second.variables)]
    )
    other = replace(second, name=Label.named("other", first.variables)).moved_to(own)
    return first.moved_to(context), other


def in_one_context(first: Step, second: Step) -> tuple[HasValue, HasValue, Context]:
    """Two answers. Each keeps its own parameters, which only an integral can still hold."""
    (ours, own), (theirs, other) = map(_with_what_it_needs, (first, second))
    bound = {s.name for context in (own, other) for s in context.with_role("parameter")}
    names = new_names(own, other, bound)
    both = Joint.of(sp.Tuple(theirs.formula, *theirs.conditions), (), other)
    both = both.renamed(names) if names else both
    context, parts = shared(own, both.context, both.context.declarations), both.factors[0].density
    letters = {named.args[0] for named in ours.formula.atoms(Named)}
    parts = parts.replace(
        lambda n: isinstance(n, Named) and n.args[0] in letters and not ours.formula.has(n),
        lambda n: n.definition,
    )
    formula, *conditions = context.adopt(parts)
    return (
        HasValue(context.adopt(ours.formula), tuple(map(context.adopt, ours.conditions))),
        HasValue(formula, tuple(conditions)),
        context,
    )


def _with_what_it_needs(step: Step) -> tuple[HasValue, Context]:
    answer = step.claim
    assert isinstance(answer, HasValue)
    used = set(map(stem, sp.Tuple(answer.formula, *answer.conditions).atoms(sp.Symbol)))
    return answer, step.context.without(s for s in step.context.with_role("parameter") if stem(s) not in used)
