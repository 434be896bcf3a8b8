"""A density's logarithm, ready to be printed in any target."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from symprior.core.context import Context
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
