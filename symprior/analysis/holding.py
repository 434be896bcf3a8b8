"""Which factors of a product hold one entry of an array, and what a product says about a parameter's range."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.analysis.supports import bounded, indicator, without_indicators
from symprior.core.arrays import (
    Element,
    Index,
    IndexMax,
    IndexMin,
    IndexProduct,
    element_of,
    entries_in,
    reindexed,
)
from symprior.core.context import Context
from symprior.core.display import Indicator, plain
from symprior.core.domains import Domain, Span
from symprior.core.errors import UndecidedError
from symprior.core.repeats import Repeated, closed, factors_of, moving
from symprior.core.sizes import exact_number
from symprior.numeric.columns import Columns


class Instances(NamedTuple):
    """Some terms of a sum or a product: those where `holds`, over what is left of its indices."""

    term: sp.Expr
    holds: sp.Basic
    indices: tuple[Index, ...]
    context: Context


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
    return Instances(moved(line.term), sp.And(*conditions), indices, context)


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
            typical = found.term.xreplace(
                {found.context.adopt(_as_moved(mention, found, target)): context.typical(x)}
            )
            context = context.merged(found.context)
            if found.holds is not sp.false:
                kept.append(closed(IndexProduct, typical ** Indicator(found.holds), found.indices, context))
    return Split(tuple(kept), sp.Mul(*others), is_linked, context)


def _as_moved(mention: Element, found: Instances, target: Element) -> sp.Symbol:
    """theta[g[i]] or theta[1], as the chosen terms spell it. It is the only entry of its array in them."""
    is_looked_up = any(place.is_Integer or place.has(Element) for place in mention.places)
    spelt = entries_in(found.term, mention.name)
    return next(
        (s for s in spelt if is_looked_up and (len(spelt) == 1 or s.name == str(mention))), target.symbol
    )


def _require_distinct(mentions: list[Element]) -> None:
    """x[t] and x[t - 1] are never the same entry, but x[i] and x[j] may be."""
    for other in mentions[1:]:
        if not all((a - b).is_Integer for a, b in zip(mentions[0].places, other.places, strict=True)):
            raise UndecidedError(
                f"{mentions[0]} and {other} may be the same entry, which symprior cannot allow for."
            )


def with_bounds_apart(
    whole: sp.Expr, variables: Sequence[sp.Symbol], context: Context
) -> tuple[sp.Expr, list[sp.Basic]]:
    """As `without_indicators`. A bound for every entry becomes a bound for the most extreme."""
    if not whole.has(sp.Piecewise):
        return whole, []
    factors, bounds = [], list[sp.Basic]()
    for line in factors_of(whole, context):
        formula, conditions = without_indicators(line.term)
        constant = indicator(c for c in conditions if not depends(c, variables))
        factors.append(
            closed(IndexProduct, formula * constant, line.indices, context) if formula * constant != 1 else 1
        )
        bounds += (_for_every_entry(c, line, variables, context) for c in conditions if depends(c, variables))
    return sp.Mul(*factors), bounds


def _for_every_entry(
    condition: sp.Basic, line: Repeated, variables: Sequence[sp.Symbol], context: Context
) -> sp.Basic:
    if not moving(condition, line.indices):
        return condition
    x, *others = (x for x in variables if depends(condition, [x]))
    everywhere = Domain((Span(-sp.oo, sp.oo, context[x].spans[0].step),))
    found = None if others else bounded(condition, x, line.context.narrowed(x, everywhere))
    if found is None or found == everywhere:
        raise UndecidedError(f"No one extreme decides whether {condition} for every entry.")
    is_lower = found.high == sp.oo
    extreme = closed(
        IndexMax if is_lower else IndexMin, found.low if is_lower else found.high, line.indices, context
    )
    if (columns := Columns(context, {}, {})).has_numbers_for(extreme):
        extreme = exact_number(float(columns.value(extreme)))
    return x >= extreme if is_lower else x <= extreme
