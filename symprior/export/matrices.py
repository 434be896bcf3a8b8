"""A density with matrices, in the calls of `matrix_nodes.py`. Its single numbers go through the usual rewriting."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence

import sympy as sp

from symprior.core import matrices as m
from symprior.core.arrays import IndexProduct, IndexSum, OverIndex
from symprior.core.context import Context
from symprior.core.domains import REAL_LINE
from symprior.core.errors import UndecidedError
from symprior.core.repeats import closed, opened
from symprior.core.shapes import transposed
from symprior.export import matrix_nodes as calls
from symprior.export.logarithms import Rewriter

_ROUNDING = 1e-8  # of a sum that must be 1, or a matrix that must be symmetric


def rewritten(number: sp.Expr, context: Context, *, logged: bool = False) -> sp.Expr:
    """Each part that is made from matrices is one symbol meanwhile. A determinant or a product is e to that symbol."""
    flat, parts = {}, {}
    wider = Context(context.declarations, tuple(fact for fact in context.facts if not m.has_matrices(fact)))
    for node in m.numbers_of_matrices(number):
        symbol, wider = wider.extended("part", REAL_LINE)
        is_a_log = isinstance(node, m.Determinant | m.MultiGamma | IndexProduct)
        flat[node], parts[symbol] = sp.exp(symbol) if is_a_log else symbol, _number(node, context)
    rewriter, formula = Rewriter(wider), number.xreplace(flat)
    return (rewriter.logged(formula) if logged else rewriter.value(formula)).xreplace(parts)


def _number(node: sp.Expr, context: Context) -> sp.Expr:
    match node:
        case m.Determinant():
            return calls.LogDeterminant(_matrix(node.args[0], context))
        case m.MultiGamma():
            return calls.LogMultiGamma(rewritten(node.args[0], context), calls.Size(node.args[1]))
        case m.Trace():
            return calls.TraceOf(_matrix(node.args[0], context))
        case IndexSum() | IndexProduct():
            term, indices, inside = opened(node, context)
            return closed(
                IndexSum, rewritten(term, inside, logged=isinstance(node, IndexProduct)), indices, inside
            )
    raise UndecidedError(
        "The density holds an integral or an extreme with matrices, so no code is written for it."
    )


def _matrix(node: sp.Expr, context: Context) -> sp.Expr:
    match node:
        case m.MatrixVariable():
            return calls.Whole(node.symbol)
        case m.Identity():
            return calls.Eye(calls.Size(node.args[0]))
        case m.Transposed() if not isinstance(node.args[0], m.Unit):
            return calls.Transpose(_matrix(node.args[0], context))
        case m.MatrixSum():
            return functools.reduce(calls.Plus, (_matrix(term, context) for term in node.args))
        case m.MatrixProduct():
            weight = sp.Mul(*(factor for factor in node.args if not isinstance(factor, m.Matrix)))
            word = _word([factor for factor in node.args if isinstance(factor, m.Matrix)], context)
            return word if weight == 1 else calls.Scaled(rewritten(weight, context), word)
        case m.MatrixIndexSum():
            term, indices, inside = opened(node, context)
            return closed(
                calls.SumOfMatrices, calls.Shaped(_matrix(term, inside), *node.shape), indices, inside
            )
        case m.Column():
            return _listed(node, context)
        case m.Unit():
            return calls.Transpose(_matrix(transposed(node), context))
        case m.Inverse() | m.Diagonal() | m.Transposed():
            return _word([node, m.Identity(node.shape[1])], context)
    raise UndecidedError(f"The density needs a matrix of a kind that is not exported: {type(node).__name__}.")


def _listed(node: OverIndex, context: Context) -> sp.Expr:
    term, indices, inside = opened(node, context)
    return closed(calls.Listed, rewritten(term, inside), indices, inside)


def _word(factors: Sequence[sp.Expr], context: Context) -> sp.Expr:
    """No inverse, diagonal or unit row is formed."""
    first, *others = factors
    if not others:
        return _matrix(first, context)
    if isinstance(first, m.Transposed) and isinstance(first.args[0], m.Unit):
        row = calls.RowOf(_matrix(others[0], context), calls.Size(first.args[0].place))
        return calls.Times(row, _word(others[1:], context)) if others[1:] else row
    rest = _word(others, context)
    if isinstance(first, m.Inverse):
        return calls.Solved(_matrix(first.args[0], context), rest)
    if isinstance(first, m.Diagonal):
        return calls.ScaledRows(_listed(first, context), rest)
    return calls.Times(_matrix(first, context), rest)


def in_its_space(x: sp.Symbol, context: Context) -> Iterator[sp.Basic]:
    """For a column or a matrix, or an array's typical one."""
    whole, space, domain = calls.Whole(x), context.space_of(x), context.stated(x)
    assert space is not None
    negated = calls.Scaled(sp.S.NegativeOne, whole)
    if domain.discrete or len(domain.spans) > 1:
        raise UndecidedError(
            f"The entries of {x} do not each run over an interval, so no code is written for it."
        )
    for own, end in ((whole, domain.low), (negated, -domain.high)):
        if not end.is_infinite:
            yield sp.Gt(calls.LeastEntry(own), end, evaluate=False)
    if space.kind == "simplex":
        yield sp.Lt(sp.Abs(calls.SumOfEntries(whole) - 1, evaluate=False), _ROUNDING, evaluate=False)
    if space.kind == "definite":
        skew = calls.LeastEntry(calls.Plus(calls.Transpose(whole), negated))
        yield sp.Ge(skew, -_ROUNDING * calls.TraceOf(whole), evaluate=False)
        yield sp.Gt(calls.LeastEigenvalue(whole), 0, evaluate=False)
