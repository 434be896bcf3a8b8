"""SymPy's own indexed objects, and the spelling of entries."""

from __future__ import annotations

import sympy as sp

from symprior.core.arrays import (
    Element,
    Index,
    IndexProduct,
    IndexSum,
    element_of,
    letters_in,
    outermost_first,
    reindexed,
)
from symprior.core.contents import has
from symprior.core.context import Context
from symprior.core.errors import InputError
from symprior.core.repeats import closed


def with_entry_symbols(expr: sp.Basic) -> sp.Basic:
    """One symbol for each `Indexed`, and our own sums and products over them."""
    if not has(expr, sp.Indexed):
        return expr
    if isinstance(expr, sp.Indexed):
        symbol = Element.of(expr.base.name, *map(with_entry_symbols, expr.indices)).symbol
        if str(element_of(symbol)) != symbol.name:
            raise InputError(f"In {expr}, an index must be a letter, a whole number, or their sum.")
        return symbol
    if isinstance(expr, sp.Sum | sp.Product):
        kind = IndexSum if isinstance(expr, sp.Sum) else IndexProduct
        return closed(kind, with_entry_symbols(expr.function), indices_of(expr), Context())
    return expr.func(*map(with_entry_symbols, expr.args))


def indices_of(total: sp.Sum | sp.Product) -> tuple[Index, ...]:
    """Outermost first. SymPy lists them the other way, but where their ranges allow they nest as they are written."""
    found = [Index(i, with_entry_symbols(last), first) for i, first, last in total.limits]
    if not all(index.first.is_Integer for index in found):
        raise InputError(f"In {total}, an index must start from a whole number.")
    return outermost_first(found)


def as_for(wanted: sp.Symbol, given: sp.Symbol, formula: sp.Basic) -> sp.Basic:
    """A set or a formula about one entry of an array, said of another."""
    source, target = element_of(given), element_of(wanted)
    if source is None or target is None or len(source.places) != len(target.places):
        return formula
    shifted = ((*old.as_coeff_Add(), new) for old, new in zip(source.places, target.places, strict=True))
    places = {letter.name: new - shift for shift, letter, new in shifted if letter.is_Symbol}
    return reindexed(formula, places) if letters_in(formula).intersection(places) else formula
