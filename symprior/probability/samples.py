"""A model of one observation, made ready to be repeated."""

from __future__ import annotations

import sympy as sp

from symprior.core.errors import InputError
from symprior.core.joint import Sampling


def as_one_of_many(model: Sampling) -> Sampling:
    """With data y_i called y. A sample shares its constants, so x_i among them would silently be one number."""
    indices = {"i", *map(_subscript, model.data)} - {None}
    for symbol in model.context.declarations:
        if symbol not in model.data and _subscript(symbol) in indices:
            raise InputError(
                f"{symbol} reads as {symbol.name[:-2]}[{symbol.name[-1]}], one value for each observation, but "
                "the observations of a sample all have the same density. If it is one constant, rename it."
            )
    stems = [
        x.name[:-2] if _subscript(x) and x.name[:-2] not in model.context.named else x.name
        for x in model.data
    ]
    return (
        model if stems == [x.name for x in model.data] else model.with_data_named(list(map(sp.Symbol, stems)))
    )


def _subscript(symbol: sp.Symbol) -> str | None:
    return symbol.name[-1] if symbol.name[-2:] in ("_i", "_j", "_k", "_t") else None
