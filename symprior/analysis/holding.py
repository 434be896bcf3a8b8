"""Which factors of a product over indices hold a given entry of an array."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import sympy as sp

from symprior.analysis.supports import without_indicators
from symprior.core.arrays import (
    Element,
    Index,
    IndexProduct,
    element_of,
    entries_in,
    reindexed,
)
from symprior.core.context import Context
from symprior.core.display import Indicator, plain
from symprior.core.errors import UndecidedError
from symprior.core.repeats import (
    Repeated,
    closed,
    factors_of,
    is_under_an_index,
    is_unnamed,
    moving,
    put_throughout,
    spelt_out,
)


class Instances(NamedTuple):
    """Some terms of a sum or a product: those where `holds`, over what is left of its indices."""

    term: sp.Expr
    holds: sp.Basic
    indices: tuple[Index, ...]
    context: Context
    places: dict[str, sp.Expr]  # what the line's own letters have become


def instances(
    line: Repeated, entries: Sequence[tuple[Element, Element]], ranges: Sequence[Index]
) -> Instances:
    """The terms in which each mention of an array is the typical entry that it is paired with, over `ranges`."""
    own, wanted = ({index.symbol.name: index for index in part} for part in (line.indices, ranges))
    places, seen, looked_up = dict[str, sp.Expr](), dict[sp.Expr, sp.Expr](), []
    for place, letter in (pair for a, b in entries for pair in zip(a.places, b.places, strict=True)):
        shift, core = place.as_coeff_Add()
        if str(core) not in own:
            looked_up.append((letter, place.xreplace({e: e.symbol for e in place.atoms(Element)})))
        elif places.setdefault(str(core), letter - shift) != letter - shift:
            raise _entangled(entries)
        if seen.setdefault(letter, place) != place:
            raise _entangled(entries)
    left = [index for name, index in own.items() if name not in places]
    solved = [(own[name], value) for name, value in places.items()]
    if any(moving(index.last, left) for index, _ in solved):
        raise _entangled(entries)
    context = line.context
    for index in (index for index in left if index.symbol.name in wanted):
        spare = context.fresh_name(*"klmrs", avoid=wanted)
        places[index.symbol.name], context = sp.Symbol(spare), context.with_index(spare, index.first)
    for index in ranges:
        context = context.with_index(index.symbol.name, index.first)
    context = context.having(
        reindexed(sp.Tuple(line.term, *(i.last for i in own.values()), *(p for _, p in looked_up)), places)
    )

    def moved(expr: sp.Basic) -> sp.Basic:
        return context.adopt(reindexed(expr, places))

    conditions = [sp.Eq(moved(place), context.adopt(letter)) for letter, place in looked_up]
    for index, value in solved:
        shift, letter = context.adopt(value).as_coeff_Add()
        first, last, target = index.first - shift, moved(index.last) - shift, wanted[letter.name]
        spare_entries = last - context.adopt(target.last)
        conditions += [letter > first - 1] if first > target.first else []
        conditions += [] if spare_entries.is_Integer and spare_entries >= 0 else [letter < last + 1]
    indices = tuple(Index(moved(index.symbol), moved(index.last), index.first) for index in left)
    return Instances(moved(line.term), sp.And(*conditions), indices, context, places)


def _entangled(entries: Sequence[tuple[Element, Element]]) -> UndecidedError:
    names = " and ".join(dict.fromkeys(str(mention) for mention, _ in entries))
    return UndecidedError(f"Which terms hold a given entry could not be worked out for {names}.")


class Split(NamedTuple):
    kept: tuple[sp.Expr, ...]  # the factors that hold the typical entry, or the single number
    rest: sp.Expr  # those that hold no entry of the array
    is_linked: bool  # whether a factor holds two entries, so that they are not independent given the rest
    context: Context


def split(whole: sp.Expr, x: sp.Symbol, ranges: Sequence[Index], context: Context) -> Split:
    """`x` is one number, or an array whose typical entry runs over `ranges`."""
    if not context.is_array(x):
        parted = ((line, *line.term.as_independent(x, as_Add=False)) for line in factors_of(whole, context))
        own = (closed(IndexProduct, term, line.indices, context) for line, _, term in parted if term != 1)
        return Split(tuple(own), plain(whole).as_independent(x, as_Add=False)[0], False, context)
    return _split_by_entry(whole, x, ranges, context)


def _split_by_entry(whole: sp.Expr, x: sp.Symbol, ranges: Sequence[Index], context: Context) -> Split:
    target, kept, others, is_linked = context.arrays[x.name].entry, [], [], False
    for term, indices, inside in factors_of(whole, context):
        if x in term.free_symbols:
            raise UndecidedError(
                f"A factor holds a sum over all of {x}, so its entries could not be taken singly."
            )
        mentions = [entry for s in entries_in(term, x.name) if (entry := element_of(s))]
        outside, term = (
            term.as_independent(*(inside.adopt(m.symbol) for m in mentions), as_Add=False)
            if mentions
            else (term, sp.S.One)
        )
        others.append(closed(IndexProduct, outside, indices, context) if outside != 1 else outside)
        is_linked |= len(mentions) > 1
        _require_distinct(mentions)
        for mention in mentions:
            own = term.as_independent(inside.adopt(mention.symbol), as_Add=False)[1]
            found = instances(Repeated(own, indices, inside), [(mention, target)], ranges)
            if found.holds is not sp.true and without_indicators(own)[1]:
                raise UndecidedError(
                    f"A bound on {mention} that only some entries have could not be applied."
                )
            spelt = found.context.adopt(reindexed(mention.symbol, found.places))
            typical = found.term.xreplace({spelt: context.typical(x)})
            context = context.merged(found.context)
            if found.holds is not sp.false:
                kept.append(closed(IndexProduct, typical ** Indicator(found.holds), found.indices, context))
    return Split(tuple(kept), sp.Mul(*others), is_linked, context)


def _require_distinct(mentions: list[Element]) -> None:
    """x[t] and x[t - 1] are never the same entry, but x[i] and x[j] may be."""
    for other in mentions[1:]:
        if not all((a - b).is_Integer for a, b in zip(mentions[0].places, other.places, strict=True)):
            raise UndecidedError(
                f"{mentions[0]} and {other} may be the same entry, which symprior cannot allow for."
            )


def of_one_entry(whole: sp.Expr, array: sp.Symbol, context: Context) -> tuple[sp.Expr, Context]:
    """The factors that hold its typical entry. They must hold no other, so that each entry can be taken alone."""
    found = split(whole, array, context.indices_of(array), context)
    if found.is_linked:
        raise UndecidedError(
            f"A factor ties two entries of {array} together, so they cannot be taken singly."
        )
    return sp.Mul(*found.kept), found.context.having(found.context.arrays[array.name].entry.symbol)


def with_every_entry(
    whole: sp.Expr, x: sp.Symbol, value: sp.Expr, unknowns: Sequence[sp.Symbol], context: Context
) -> sp.Expr:
    """With each entry of an array at `value`, which is a formula for the typical one, x."""
    if is_under_an_index(spelt_out(value, context), filter(context.is_array, unknowns)):
        raise UndecidedError(
            f"The best {x} depends on all of another array, so the two cannot be taken in turn."
        )
    return put_throughout(whole, {x: spelt_out(value, context, is_unnamed)}, context)
