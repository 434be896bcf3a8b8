"""A density's logarithm, ready to be printed in any target."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from symprior.core.arrays import start_of
from symprior.core.context import Context
from symprior.core.sizes import exact_number
from symprior.numeric.crosscheck import value_at
from symprior.numeric.floats import Array


@dataclass(frozen=True)
class Program:
    """`log` holds wherever all of `support` do, and elsewhere the logarithm is −∞."""

    variables: tuple[sp.Symbol, ...]
    known: tuple[sp.Symbol, ...]
    log: sp.Expr
    support: tuple[sp.Basic, ...]
    context: Context
    data: dict[str, Array]  # the arrays whose numbers go into the code
    notes: tuple[str, ...] = ()

    @property
    def arguments(self) -> tuple[sp.Symbol, ...]:
        return *self.variables, *self.known


def numbers_of(context: Context) -> dict[sp.Symbol, sp.Expr]:
    """The named numbers and, with matrices, any that were observed. A size stays whole."""
    single = ((s, d.values) for s, d in context.declarations.items() if d.array is None and d.space is None)
    observed = {s: exact_number(float(values.numbers[0])) for s, values in single if values is not None}
    return {
        s: v if s.name in context.sizes else sp.Float(value_at(v, {}), 17)
        for s, v in {**context.numbers, **observed}.items()
    }


def last_places(name: str, context: Context) -> list[tuple[sp.Expr, int]]:
    """For each axis of an array, a column or a matrix, with its first place."""
    array, space = context.arrays.get(name), context.spaces.get(name)
    indices = {index.symbol.name: index for index in array.indices} if array else {}
    own = (indices[str(letter)] for letter in (array.entry.places if array else ()))
    sizes = () if space is None else space.shape[:1] if space.shape[1] == 1 else space.shape
    return [*((context.adopt(index.last), start_of(index)) for index in own), *((size, 1) for size in sizes)]
