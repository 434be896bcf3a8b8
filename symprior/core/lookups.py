"""An entry such as mu[z[i]], whose index is itself random. As one symbol it would hide that it depends on z[i]."""

from __future__ import annotations

import sympy as sp

from symprior.core.arrays import (
    Element,
    Index,
    IndexProduct,
    IndexSum,
    element_of,
    entries_in,
    letters_in,
    stem,
)
from symprior.core.context import Context
from symprior.core.display import Indicator
from symprior.core.errors import InputError, UndecidedError
from symprior.core.repeats import closed


def random_indices(expr: sp.Basic, context: Context) -> list[sp.Symbol]:
    return sorted({x for s in entries_in(expr) for x in _random_in(element_of(s), context)}, key=str)


def _random_in(entry: Element | None, context: Context) -> list[sp.Symbol]:
    places = (place.as_coeff_Add()[1] for place in (() if entry is None else entry.places))
    symbols = (
        place.symbol if isinstance(place, Element) else place for place in places if not place.is_number
    )
    return [x for x in symbols if not x.is_Dummy and _is_random(stem(x), context)]


def _is_random(name: str, context: Context) -> bool:
    return name in context.named and context.declarations[context.named[name]].role != "known"


def with_known_entries_chosen(expr: sp.Expr, context: Context) -> sp.Expr:
    """Σₖ m[k] 1{z = k} for m[z], where m is known."""
    for entry in expr.atoms(Element):
        if _random_in(entry, context):
            raise InputError(f"Inside a sum, the index of {entry.name} must be known.")

    def chosen(value: sp.Expr) -> sp.Expr:
        for z in random_indices(value, context):
            term, switch, index = _at_each_value(value, z, context)
            value = closed(IndexSum, term * switch, [index], context)
        return value

    known = (s for s in entries_in(expr) if not _is_random(stem(s), context))
    return expr.xreplace({s: chosen(s) for s in known})


def as_a_factor_for_each_value(density: sp.Expr, context: Context) -> sp.Expr:
    """Πₖ f(mu[k])^1{z = k} for f(mu[z])."""
    if not (found := random_indices(density, context)):
        return density
    if density.has(sp.Piecewise):
        raise UndecidedError(f"A support that moves with an entry chosen by {found[0]} is not supported.")
    term, switch, index = _at_each_value(density, found[0], context)
    wider = context.with_index(index.symbol.name, index.first).having(term)
    return closed(IndexProduct, as_a_factor_for_each_value(term, wider) ** switch, [index], context)


def _at_each_value(expr: sp.Expr, z: sp.Symbol, context: Context) -> tuple[sp.Expr, sp.Expr, Index]:
    wider, chosen = context.having(z), element_of(z) or z
    values, entries = wider[wider.adopt(z)], [(s, e) for s in entries_in(expr) if (e := element_of(s))]
    if not (values.low.is_Integer and values.high != sp.oo and values.spans[0].step == 1):
        raise InputError(f"{z} is an index, so it needs a set such as {z} in 1..K.")
    usual = (a for _, e in entries if e.has(chosen) for a in map(str, context.arrays[e.name].entry.places))
    in_use = letters_in(expr) | {bound.name for bound in expr.atoms(sp.Dummy)}
    letter = sp.Symbol(
        next((a for a in usual if a not in in_use), None) or context.fresh_name("k", "l", avoid=in_use)
    )
    term = expr.xreplace({s: entry.xreplace({chosen: letter}).symbol for s, entry in entries})
    return term, Indicator(sp.Eq(wider.adopt(z), letter)), Index(letter, values.high, values.low)
