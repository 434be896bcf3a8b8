"""Adding up the information of a model's lines."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import sympy as sp

from symprior.analysis.holding import instances
from symprior.core.arrays import Blocks, Index, element_of, stem
from symprior.core.context import Context
from symprior.core.display import Indicator, number_or_matrix
from symprior.core.errors import UndecidedError
from symprior.core.joint import Sampling
from symprior.core.repeats import Repeated

Total = Callable[[sp.Expr, Sequence[Index], Context], sp.Expr]


def added_up(model: Sampling, lines: Sequence[sp.MatrixBase], total: Total, context: Context) -> sp.Basic:
    """`lines` has the information in each line's typical observation, for the parameters that the line mentions."""
    parameters = model.parameters
    ranges = [model.range_of(theta) if context.is_array(theta) else () for theta in parameters]

    def shares(row: int, column: int) -> Iterator[sp.Expr]:
        for factor, part, matrix in zip(model.factors, model.parts, lines, strict=True):
            places = [p for k in (row, column) if (p := _place(parameters[k], part, context)) is not None]
            if len(places) < 2 or (term := matrix[*places]) == 0:
                continue
            pairs = [
                (entry, context.arrays[entry.name].entry)
                for k, place in zip((row, column), places, strict=True)
                if ranges[k] and (entry := element_of(part.parameters[place]))
            ]
            found = instances(Repeated(term, factor.indices, context), pairs, ranges[row] + ranges[column])
            typical = {
                s: context.typical(theta)
                for theta in parameters
                for s in found.term.free_symbols
                if context.is_array(theta)
                and stem(s) == theta.name
                and theta in (parameters[row], parameters[column])
            }
            yield total(found.term.xreplace(typical) * Indicator(found.holds), found.indices, found.context)

    size = len(parameters)
    upper = {(a, b): sp.Add(*shares(a, b)) for a in range(size) for b in range(a, size)}
    matrix = sp.ImmutableMatrix(size, size, lambda a, b: upper[min(a, b), max(a, b)])
    if any(ranges):
        return Blocks(matrix, sp.Tuple(*(sp.Tuple(*(index.limits for index in row)) for row in ranges)))
    return number_or_matrix(matrix)


def _place(theta: sp.Symbol, part: Sampling, context: Context) -> int | None:
    names = [stem(own) if context.is_array(theta) else own.name for own in part.parameters]
    if names.count(theta.name) > 1:
        raise UndecidedError(
            f"One observation depends on several entries of {theta}, whose information was not found."
        )
    return names.index(theta.name) if theta.name in names else None
