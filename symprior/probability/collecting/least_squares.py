"""A sum of squares that is linear in the unknowns, as squares of single numbers and a residual.

This is Gram and Schmidt's process on the columns. For a line it gives n(a + b x̄ - ȳ)² + Sxx (b - b̂)² + RSS, whose
terms are plainly not negative and lose no digits.
"""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from symprior.algebra.linearity import sum_over
from symprior.core.arrays import Index, element_of, stem
from symprior.core.context import Context
from symprior.probability.collecting.statistics import Names


@dataclass(frozen=True)
class Squares:
    """Σ weight × (response - Σ coefficient × column)², with the unknowns in the coefficients alone."""

    weight: sp.Expr
    response: sp.Expr
    columns: dict[sp.Expr, sp.Expr]  # to their coefficients
    indices: tuple[Index, ...]
    context: Context

    def decomposed(self, names: Names) -> sp.Expr:
        order = sorted(self.columns, key=lambda column: (column != 1, str(column)))
        letters = [_letter(column, "u") for column in order] + [_letter(self.response, "r")]
        vectors, slopes, terms = (
            [*order, self.response],
            [*(self.columns[column] for column in order), sp.S.NegativeOne],
            [],
        )
        for k, column in enumerate(order):
            own, bracket = vectors[k], slopes[k]
            squares = self._inner(own, own, names)
            size = names.of(squares, f"S_{letters[k] * 2}") if own != column else names.of_sums(squares)
            divisor = squares if size.xreplace(names.context.numbers) == 0 else size  # a page cannot show 1/0
            for later in range(k + 1, len(vectors)):
                is_fit = (
                    later == len(order) == k + 1 and slopes[k].is_Symbol and element_of(slopes[k]) is None
                )
                share = self._inner(own, vectors[later], names) / divisor
                name = f"{letters[later]}_bar" if column == 1 else f"{slopes[k]}_hat" if is_fit else None
                share = names.of_estimate(share, name) if name else names.of(share, "c")
                vectors[later] -= share * own
                bracket += share * slopes[later]
            terms.append(size * bracket**2)
        residual = "RSS" if order != [1] else f"S_{letters[-1] * 2}"
        return sp.Add(*terms, names.of(self._inner(vectors[-1], vectors[-1], names), residual))

    def _inner(self, first: sp.Expr, second: sp.Expr, names: Names) -> sp.Expr:
        return sum_over(
            self.weight * first * second, self.indices, self.context.merged(names.context), as_it_is=True
        )


def _letter(column: sp.Expr, otherwise: str) -> str:
    """y for y[i]. A lag, or a formula, has no letter of its own."""
    entry = element_of(column)
    return (
        stem(column)
        if entry and len(entry.name) < 3 and all(p.is_Symbol for p in entry.places)
        else otherwise
    )
