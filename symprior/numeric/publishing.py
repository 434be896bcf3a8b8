"""Formulas as a caller gets them: in their own symbols, with the numbers put in."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterable, Mapping
from dataclasses import replace

import sympy as sp

from symprior.core.context import Context
from symprior.core.data_product import DataProduct
from symprior.core.display import Assumed, Inert, IsFinite
from symprior.core.sizes import is_unwieldy
from symprior.core.witness import Witness
from symprior.numeric.crosscheck import value_at
from symprior.numeric.quadrature import Inaccurate


def public(expr: sp.Basic, context: Context) -> sp.Basic:
    """`expr` in the caller's own symbols, with named numbers and statistics written out."""
    numbers = context.numbers
    if isinstance(expr, sp.MatrixBase):
        return expr.applyfunc(lambda entry: public(entry, context))
    expr = expr.xreplace(context.abbreviations)
    if numbers:
        expr = _with_numbers(_with_data_summed_up(expr, context), numbers)
    meanings = {
        s: d.meaning for s, d in context.declarations.items() if d.meaning is not None and s not in numbers
    }
    expr = with_spreads_gathered(expr, context).xreplace(meanings)
    expr = expr.xreplace({s: d.symbol for s, d in context.declarations.items()})
    if not expr.has(DataProduct, Assumed):
        return expr
    expr = expr.xreplace({product: product.doit() for product in expr.atoms(DataProduct)})
    return expr.xreplace(
        {a: a.args[0].doit() if isinstance(a.args[0], IsFinite) else a.args[0] for a in expr.atoms(Assumed)}
    )


def with_spreads_gathered(expr: sp.Basic, context: Context) -> sp.Basic:
    """(n - 1)s² + nu, and not n(s² + u) - s². Only so can the n - 1 cancel, for a sample of one."""
    for s, declaration in context.declarations.items():
        if declaration.is_square and declaration.meaning is not None and expr.has(s):
            expr = expr.replace(sp.Add, functools.partial(_gathered, s))
    return expr


def _gathered(symbol: sp.Symbol, *terms: sp.Expr) -> sp.Expr:
    total = sp.Add(*terms)
    is_scattered = total.count(symbol) > 1 and total.is_polynomial(symbol) and not total.has(Inert)
    if not is_scattered or (slope := total.diff(symbol)).has(symbol):
        return total
    return sp.Mul(*sp.Mul.make_args(sp.factor(slope)), symbol) + total.xreplace({symbol: sp.S.Zero})


def _with_data_summed_up(expr: sp.Basic, context: Context) -> sp.Basic:
    """A number for each constant that holds a product over data. SymPy would take minutes just to print it."""
    if not expr.has(DataProduct) or isinstance(expr, Assumed):
        return expr
    if isinstance(expr, sp.Expr) and context.has_numbers_for(expr):
        with contextlib.suppress(Inaccurate):  # it then stays an integral
            return sp.Float(value_at(expr, context.numbers), 15)
    return (
        expr.func(*(_with_data_summed_up(arg, context) for arg in expr.args))
        if expr.is_Add or expr.is_Mul
        else expr
    )


def _with_numbers(expr: sp.Basic, numbers: Mapping[sp.Symbol, sp.Expr]) -> sp.Basic:
    """Exact where that is short, and a decimal where it would run to pages."""
    if expr.free_symbols.isdisjoint(numbers):
        return expr

    def is_number(part: sp.Basic) -> bool:
        return (
            isinstance(part, sp.Expr)
            and part.free_symbols <= numbers.keys()
            and not part.has(sp.Integral, sp.Sum)
        )

    used = [numbers[s] for s in expr.free_symbols.intersection(numbers)]
    if not any(v.is_Float or is_unwieldy(v) for v in used) and not all(v.is_Rational for v in used):
        return expr.xreplace(numbers)  # the exact statistics of a small sample
    if is_number(expr):
        if expr.is_rational_function() and not expr.has(sp.Function):
            value = expr.xreplace(numbers)
            if value.is_Rational and (value.q == 1 or len(str(value.q)) <= 9):
                return value
        return sp.Float(value_at(expr, numbers), 15)
    if expr.is_Mul or expr.is_Add:
        constant = expr.func(*filter(is_number, expr.args))
        others = (arg for arg in expr.args if not is_number(arg))
        return expr.func(*(_with_numbers(arg, numbers) for arg in (constant, *others)))
    return expr.func(*(_with_numbers(arg, numbers) for arg in expr.args))


def public_table(symbols: Iterable[sp.Symbol], context: Context) -> dict[sp.Symbol, sp.Set]:
    return {
        context.declarations[s].symbol: context.stated(s).map(lambda end: public(end, context)).as_set()
        for s in symbols
        if context.declarations[s].meaning is None
    }


def published(witness: Witness, context: Context) -> Witness:
    """A witness in the caller's own symbols."""

    def own(x: sp.Basic) -> sp.Basic:
        return (
            context.declarations[context.adopt(x)].symbol
            if x.is_Symbol and context.adopt(x) in context
            else x
        )

    points = ({own(x): v for x, v in point.items() if x not in context.numbers} for point in witness.points)
    return replace(witness, points=tuple(points))
