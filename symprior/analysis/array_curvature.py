"""Minus the Hessian of a product's logarithm, where some of the variables are arrays."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import sympy as sp

from symprior.algebra.derivatives import derivative, log_derivative
from symprior.algebra.linearity import sum_over
from symprior.algebra.tidy import tidy
from symprior.analysis.holding import of_one_entry
from symprior.core.arrays import Blocks, entries_in
from symprior.core.context import Context
from symprior.core.errors import UndecidedError
from symprior.core.repeats import factors_of


def minus_the_hessian_in_blocks(
    whole: sp.Expr, variables: Sequence[sp.Symbol], context: Context
) -> tuple[Blocks, Context]:
    """No factor may hold two entries of one array, so each array's own block is diagonal."""
    entries = {}
    for a, b in itertools.combinations_with_replacement(variables, 2):
        kept, arrays = whole, [x for x in dict.fromkeys((a, b)) if context.is_array(x)]
        if len({context.indices_of(x) for x in arrays}) > 1:
            raise UndecidedError(f"{a} and {b} run over different indices, and their block was not found.")
        if arrays:
            kept, context = of_one_entry(whole, arrays[0], context)
        if arrays[1:] and any(
            set(entries_in(line.term, b.name)) - {context.typical(b)} for line in factors_of(kept, context)
        ):
            raise UndecidedError(
                f"An entry of {a} meets another entry of {b}, and their block was not found."
            )
        entries[a, b] = entries[b, a] = _minus_the_bend(kept, context.typical(a), context.typical(b), context)
    matrix = sp.ImmutableMatrix([[entries[a, b] for b in variables] for a in variables])
    rows = (sp.Tuple(*(index.limits for index in context.indices_of(x))) for x in variables)
    return Blocks(matrix, sp.Tuple(*rows)), context


def _minus_the_bend(formula: sp.Expr, a: sp.Symbol, b: sp.Symbol, context: Context) -> sp.Expr:
    lines = factors_of(formula, context)
    return sp.Add(
        *(
            sum_over(tidy(-derivative(log_derivative(term, a), b), inside), indices, inside, as_it_is=True)
            for term, indices, inside in lines
        )
    )
