"""Derivatives in a number, a column or a matrix, by the rules for differentials."""

from __future__ import annotations

import math

import sympy as sp

from symprior.algebra.linear.normal import tidy, without_wide_brackets
from symprior.core import matrices as m
from symprior.core.arrays import IndexProduct, IndexSum, OverIndex, letters_in
from symprior.core.caches import cached
from symprior.core.clock import tick
from symprior.core.context import Context
from symprior.core.errors import UndecidedError
from symprior.core.matrices import Matrix, numbers_of_matrices, shape_of
from symprior.core.shapes import entry, identity, over, plus, times, trace, transposed, unused_index, zeros


def differential(x: sp.Expr, which: int = 1) -> sp.Expr:
    """A change in x. That in a number is taken to be 1."""
    return m.Differential(*x.args[:2], sp.Integer(which)) if isinstance(x, m.MatrixVariable) else sp.S.One


def degree(expr: sp.Basic, x: sp.Expr) -> float:
    """As a polynomial in the entries of x; ∞ if it is not plainly one."""
    if expr == x or not expr.has(x):
        return int(expr == x)
    degrees = [degree(arg, x) for arg in expr.args]
    if isinstance(expr, sp.Mul | m.MatrixProduct):
        return sum(degrees)
    if expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
        return int(expr.exp) * degrees[0]
    is_linear = isinstance(expr, sp.Add | m.MatrixSum | m.Transposed | m.Trace | m.Named)
    return (
        max(degrees)
        if is_linear or isinstance(expr, IndexSum | m.MatrixIndexSum | m.Column | m.Diagonal)
        else math.inf
    )


@cached
def gradient(number: sp.Expr, x: sp.Expr, context: Context) -> sp.Expr:
    """The G, shaped like x, for which the differential is tr(G′ dx). For a symmetric x it is symmetric."""
    found = _pulled_back(tidy(number, context), sp.S.One, x)
    if isinstance(x, m.MatrixVariable) and x.space.kind == "definite":
        return without_wide_brackets(times(sp.S.Half, plus(found, transposed(found))), context)
    return tidy(found, context)


def along(expr: sp.Expr, x: sp.Expr, change: sp.Expr, context: Context) -> sp.Expr:
    """The differential of a number."""
    found = gradient(expr, x, context)
    terms = found.args if isinstance(found, m.MatrixSum) else (found,)
    return tidy(sp.Add(*(trace(times(transposed(term), change)) for term in terms)), context)


def _pulled_back(expr: sp.Expr, seed: sp.Expr, x: sp.Expr) -> sp.Expr:
    """The gradient of tr(seed′ expr), with the seed held fixed."""
    tick()
    if expr == x or not expr.has(x):
        return seed if expr == x else zeros(shape_of(x))
    match expr:
        case m.Named():
            return _pulled_back(expr.definition, seed, x)
        case m.MatrixSum() | sp.Add():
            return plus(*(_pulled_back(term, seed, x) for term in expr.args))
        case m.MatrixProduct():
            return plus(*(_through_a_factor(expr, k, seed, x) for k, f in enumerate(expr.args) if f.has(x)))
        case m.Transposed():
            return _pulled_back(expr.args[0], transposed(seed), x)
        case m.Inverse():
            return _pulled_back(expr.args[0], times(-sp.S.One, transposed(expr), seed, transposed(expr)), x)
        case m.Trace():
            return _pulled_back(expr.args[0], times(seed, identity(shape_of(expr.args[0])[0])), x)
        case m.Determinant():
            return _pulled_back(expr.args[0], times(seed, expr, transposed(m.Inverse(expr.args[0]))), x)
        case IndexSum() | IndexProduct() | m.MatrixIndexSum() | m.Column() | m.Diagonal():
            return _through_an_index(expr, seed, x)
    if isinstance(expr, Matrix | m.OfMatrix | OverIndex):
        raise UndecidedError(f"symprior has no rule for the derivative of {type(expr).__name__}.")
    inner = [node for node in numbers_of_matrices(expr) if node.has(x)]
    if not isinstance(x, Matrix):
        inner.append(x)
    return plus(*(_pulled_back(node, times(_slope(expr, node), seed), x) for node in inner))


def _slope(number: sp.Expr, part: sp.Expr) -> sp.Expr:
    """With every other part that is made from matrices held fixed."""
    hidden = {node: sp.Dummy(real=True) for node in numbers_of_matrices(number)}
    found = number.xreplace(hidden).diff(hidden.get(part, part))
    return found.xreplace({dummy: node for node, dummy in hidden.items()})


def _through_a_factor(product: m.MatrixProduct, k: int, seed: sp.Expr, x: sp.Expr) -> sp.Expr:
    before, factor, after = product.args[:k], product.args[k], product.args[k + 1 :]
    if isinstance(factor, Matrix):
        return _pulled_back(factor, times(transposed(times(*before)), seed, transposed(times(*after))), x)
    return _pulled_back(factor, trace(times(transposed(seed), *before, *after)), x)


def _through_an_index(node: OverIndex, seed: sp.Expr, x: sp.Expr) -> sp.Expr:
    bound = unused_index(node, seed) if node.limits[0].name in letters_in(seed) else node.limits[0]
    term = node.term_at(bound)
    if isinstance(node, IndexProduct):
        seed = seed * node / term
    elif isinstance(node, m.Column | m.Diagonal):
        seed = entry(seed, bound, bound) if isinstance(node, m.Diagonal) else entry(seed, bound)
    return over(_pulled_back(term, seed, x), sp.Tuple(bound, *node.limits[1:]))


def jacobian(expr: sp.Expr, x: sp.Expr, context: Context) -> sp.Expr:
    """The J for which vec(d expr) = J vec(dx), where `expr` is a number or a column, or else is linear in x."""
    return tidy(_jacobian(tidy(expr, context), x, context), context)


def _stacked(expr: sp.Expr) -> sp.Expr:
    rows, columns = shape_of(expr)
    return expr if columns == 1 else transposed(expr) if rows == 1 else m.Stacked(expr)


def _kronecker(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    return m.Kronecker(a, b) if isinstance(a, Matrix) and isinstance(b, Matrix) else times(a, b)


def _jacobian(expr: sp.Expr, x: sp.Expr, context: Context) -> sp.Expr:
    size, width = (sp.Mul(*shape_of(part)) for part in (expr, x))
    if expr == x or not expr.has(x):
        return identity(size) if expr == x else zeros((size, width))
    if not isinstance(expr, Matrix):
        return transposed(_stacked(gradient(expr, x, context)))
    match expr:
        case m.Named():
            return _jacobian(expr.definition, x, context)
        case m.MatrixSum():
            return plus(*(_jacobian(term, x, context) for term in expr.args))
        case m.MatrixProduct():
            return plus(*(_of_a_factor(expr, k, x, context) for k, f in enumerate(expr.args) if f.has(x)))
        case m.Transposed() if 1 in expr.shape:
            return _jacobian(expr.args[0], x, context)
        case m.Inverse():
            return times(-sp.S.One, m.Kronecker(transposed(expr), expr), _jacobian(expr.args[0], x, context))
        case m.MatrixIndexSum():
            return over(_jacobian(expr.term, x, context), expr.limits)
        case m.Column():
            unit = m.Unit(expr.limits[0], size)
            return over(times(unit, _jacobian(expr.term, x, context)), expr.limits)
    raise UndecidedError(f"The derivative in {x} could not be written as one matrix.")


def _of_a_factor(product: m.MatrixProduct, k: int, x: sp.Expr, context: Context) -> sp.Expr:
    before, factor, after = product.args[:k], product.args[k], product.args[k + 1 :]
    if not isinstance(factor, Matrix):
        return times(_stacked(times(*before, *after)), _jacobian(factor, x, context))
    left = times(*before, identity(factor.shape[0]))
    right = times(identity(factor.shape[1]), *after)
    if isinstance(factor, m.Diagonal):
        unit = m.Unit(factor.limits[0], factor.shape[0])
        outside = _stacked(times(left, unit, transposed(unit), right))
        return over(times(outside, _jacobian(factor.term, x, context)), factor.limits)
    return times(_kronecker(transposed(right), left), _jacobian(factor, x, context))


def hessian(number: sp.Expr, x: sp.Expr, context: Context) -> sp.Expr:
    """In a number or a column."""
    dx = differential(x, 3)
    if not isinstance(x, Matrix):
        return gradient(gradient(number, x, context), x, context)
    return jacobian(gradient(along(number, x, dx, context), x, context), dx, context)
