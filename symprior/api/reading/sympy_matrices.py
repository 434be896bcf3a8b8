"""SymPy's own matrix expressions, as ours."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from symprior.core import shapes
from symprior.core.arrays import Index, IndexProduct, IndexSum, without_assumptions
from symprior.core.contents import has
from symprior.core.context import Context
from symprior.core.errors import InputError
from symprior.core.matrices import NUMBER, Diagonal, MatrixVariable, Space
from symprior.core.repeats import closed

_RULES: dict[type, Any] = {
    sp.MatAdd: shapes.plus,
    sp.MatMul: shapes.times,
    sp.Transpose: shapes.transposed,
    sp.Inverse: lambda matrix, _: shapes.inverse(matrix),
    sp.MatPow: shapes.raised,
    sp.Trace: shapes.trace,
    sp.Determinant: shapes.determinant,
    sp.Identity: shapes.identity,
    sp.ZeroMatrix: lambda *shape: shapes.zeros(shape),
    sp.OneMatrix: lambda rows, columns: shapes.times(
        shapes.ones(rows), shapes.transposed(shapes.ones(columns))
    ),
    sp.DiagMatrix: lambda column: shapes.entrywise(Diagonal, sp.S, column),
}


def space_of(matrix: sp.MatrixSymbol) -> Space:
    return Space.of("real", *map(without_assumptions, matrix.shape))


def with_our_matrices(expr: sp.Basic, spaces: Mapping[str, Space]) -> sp.Basic:
    if not has(expr, sp.MatrixExpr):
        return expr
    if isinstance(expr, sp.MatrixSymbol):
        own = spaces.get(expr.name, space_of(expr))
        if tuple(map(without_assumptions, own.shape)) != space_of(expr).shape:
            raise InputError(f"{expr} is declared in {own}, and its MatrixSymbol is {expr.rows}×{expr.cols}.")
        return (
            sp.Symbol(expr.name)
            if own.shape == NUMBER
            else MatrixVariable(sp.Symbol(expr.name), without_assumptions(own))
        )
    if isinstance(expr, sp.Sum | sp.Product):
        return _from_one(expr, spaces)
    args = [with_our_matrices(arg, spaces) for arg in expr.args]
    if isinstance(expr, MatrixElement):
        places = [
            without_assumptions(k + 1)
            for k, size in zip(args[1:], expr.parent.shape, strict=True)
            if size != 1
        ]
        own = args[0] if expr.parent.rows != 1 else shapes.transposed(args[0])
        return shapes.entry(own, *places) if places else own
    if type(expr) in _RULES:
        return _RULES[type(expr)](*(args if has(expr, sp.MatrixSymbol) else map(without_assumptions, args)))
    if isinstance(expr, sp.MatrixExpr):
        raise InputError(
            f"symprior has no rules for {type(expr).__name__}. Give each matrix as a MatrixSymbol."
        )
    return expr.func(*args)


def _from_one(total: sp.Sum | sp.Product, spaces: Mapping[str, Space]) -> sp.Expr:
    """SymPy counts a matrix's entries from 0."""
    term, indices = total.function, []
    for bound, first, last in reversed(total.limits):
        letter = sp.Symbol(bound.name.replace("_", ""))
        term = term.xreplace({bound: letter - 1})
        indices.append(Index(letter, without_assumptions(last + 1), first + 1))
    kind = IndexSum if isinstance(total, sp.Sum) else IndexProduct
    return closed(kind, with_our_matrices(term, spaces), indices, Context())
