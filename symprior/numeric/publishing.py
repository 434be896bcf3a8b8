"""Formulas as a caller gets them: in their own symbols, with the numbers put in."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterable, Mapping
from dataclasses import replace

import sympy as sp

from symprior.core import build
from symprior.core.arrays import (
    Blocks,
    Element,
    IndexMax,
    IndexMin,
    IndexProduct,
    IndexSum,
    OverIndex,
    element_of,
    entries_in,
    stem,
)
from symprior.core.contents import has, nodes_in
from symprior.core.context import Context
from symprior.core.data_product import DataProduct, with_sums_over_data
from symprior.core.display import Assumed, Indicator, Inert, IsFinite, SampleMax, SampleMin
from symprior.core.functions import LowerLambert
from symprior.core.inverses import Inverse, with_distinct_names
from symprior.core.repeats import spelt_out
from symprior.core.sizes import is_unwieldy
from symprior.core.witness import Witness
from symprior.numeric.crosscheck import value_at
from symprior.numeric.plain_derivatives import with_plain_derivatives
from symprior.numeric.quadrature import Inaccurate

_OVER_AN_INDEX = {IndexSum: sp.Sum, IndexProduct: sp.Product, IndexMax: SampleMax, IndexMin: SampleMin}


def public(expr: sp.Basic, context: Context) -> sp.Basic:
    """`expr` in the caller's own symbols, with named numbers and statistics written out."""
    numbers = context.numbers
    if isinstance(expr, sp.MatrixBase):
        return expr.applyfunc(lambda entry: public(entry, context))
    if isinstance(expr, Blocks):
        return _block_matrix(expr, context)
    expr = spelt_out(expr.xreplace(context.abbreviations), context)
    if numbers:
        expr = _with_numbers(_with_data_summed_up(expr, context), numbers)
    meanings = {
        s: d.meaning for s, d in context.declarations.items() if d.meaning is not None and s not in numbers
    }
    expr = with_spreads_gathered(expr, context).xreplace(meanings)
    expr = _with_inverses_named(build.replaced(expr, {s: d.symbol for s, d in context.declarations.items()}))
    expr = _indexed(expr, context) if entries_in(expr) or has(expr, OverIndex, Indicator) else expr
    expr = with_plain_derivatives(expr)
    if not has(expr, DataProduct, Assumed):
        return expr
    expr = with_sums_over_data(
        expr.xreplace({product: product.doit() for product in nodes_in(expr, DataProduct)})
    )
    return expr.xreplace(
        {
            a: a.args[0].doit() if isinstance(a.args[0], IsFinite) else a.args[0]
            for a in nodes_in(expr, Assumed)
        }
    )


def _with_inverses_named(expr: sp.Basic) -> sp.Basic:
    if not has(expr, Inverse, LowerLambert):
        return expr
    named = with_distinct_names(expr).replace(lambda node: isinstance(node, Inverse), Inverse.as_undefined)
    return named.replace(LowerLambert, sp.LambertW)


def _indexed(expr: sp.Basic, context: Context) -> sp.Basic:
    """In SymPy's own `Indexed`, `Sum` and `Product`."""
    if isinstance(entry := element_of(expr) or expr, Element):
        return sp.IndexedBase(entry.name)[tuple(_indexed(place, context) for place in entry.places)]
    if expr.is_Symbol:
        own = context.declarations.get(context.named.get(expr.name))
        return expr if own is None or own.array else context.numbers.get(context.adopt(expr), own.symbol)
    if isinstance(expr, OverIndex):
        letter = sp.Symbol(expr.limits[0].name)
        parts = expr.term_at(letter), sp.Tuple(letter, *expr.limits[1:])
        return _with_cases_kept_inside(
            _OVER_AN_INDEX[type(expr)], *(_indexed(part, context) for part in parts)
        )
    if not expr.args or isinstance(expr, DataProduct | sp.Indexed):
        return expr
    if isinstance(expr, sp.Integral | sp.Sum):
        return _with_cases_kept_inside(expr.func, *(_indexed(arg, context) for arg in expr.args))
    rebuilt = expr.func(*(_indexed(arg, context) for arg in expr.args))
    return rebuilt.doit() if isinstance(rebuilt, Indicator) else rebuilt


def _with_cases_kept_inside(kind: type[sp.Expr], term: sp.Expr, *limits: sp.Tuple) -> sp.Expr:
    """SymPy would lift a Piecewise out through an inner sum or product, index and all. Step functions stay put."""
    inner = nodes_in(term, sp.Sum, sp.Product) - ({term} if isinstance(term, kind) else set())
    cases = (c for node in inner for c in nodes_in(node, sp.Piecewise) if c.has(*(x for x, *_ in limits)))
    return kind(term.xreplace({c: _by_steps(c) for c in cases}), *limits)


def _by_steps(cases: sp.Piecewise) -> sp.Expr:
    total, left = sp.S.Zero, sp.S.One
    for piece, holds in cases.args:
        total, left = total + left * _step(holds) * piece, left * (1 - _step(holds))
    return total


def _step(holds: sp.Basic) -> sp.Expr:
    if isinstance(holds, sp.And):
        return sp.Mul(*map(_step, holds.args))
    if isinstance(holds, sp.Or):
        return 1 - sp.Mul(*(1 - _step(part) for part in holds.args))
    if isinstance(holds, sp.Eq | sp.Ne):
        return (
            sp.KroneckerDelta(*holds.args) if isinstance(holds, sp.Eq) else 1 - sp.KroneckerDelta(*holds.args)
        )
    if holds.is_Relational:
        return sp.Heaviside(holds.gts - holds.lts, int(isinstance(holds, sp.Ge | sp.Le)))
    return sp.Integer(bool(holds))


def _block_matrix(matrix: Blocks, context: Context) -> sp.Basic:
    """With a block for each pair of parameters, whose entries are a function of their places, counted from 0."""
    if any(len(indices) > 1 for indices in matrix.rows):
        return public(matrix.typical, context)
    row, column = sp.symbols("row column", cls=sp.Dummy, integer=True)

    def block(a: int, b: int) -> sp.FunctionMatrix:
        above, beside = matrix.rows[a], matrix.rows[b]
        places = {
            public(i.symbol, context): at + i.first
            for side, at in ((beside, column), (above, row))
            for i in side
        }
        entry = public(matrix.typical[a, b], context).subs(places)
        sizes = (public(side[0].count, context) if side else 1 for side in (above, beside))
        diagonal = sp.KroneckerDelta(row, column) if above and above == beside else 1
        return sp.FunctionMatrix(*sizes, sp.Lambda((row, column), entry * diagonal))

    count = range(len(matrix.rows))
    return sp.BlockMatrix([[block(a, b) for b in count] for a in count])


def with_spreads_gathered(expr: sp.Basic, context: Context) -> sp.Basic:
    """(n - 1)s² + nu, and not n(s² + u) - s². Only so can the n - 1 cancel, for a sample of one."""
    for s, declaration in context.declarations.items():
        if declaration.is_square and declaration.meaning is not None and expr.has(s):
            expr = expr.replace(sp.Add, functools.partial(_gathered, s))
    return expr


def _gathered(symbol: sp.Symbol, *terms: sp.Expr) -> sp.Expr:
    total = sp.Add(*terms)
    is_scattered = total.count(symbol) > 1 and total.is_polynomial(symbol) and not has(total, Inert)
    if not is_scattered or (slope := total.diff(symbol)).has(symbol):
        return total
    return sp.Mul(*sp.Mul.make_args(sp.factor(slope)), symbol) + total.xreplace({symbol: sp.S.Zero})


def _with_data_summed_up(expr: sp.Basic, context: Context) -> sp.Basic:
    """A number for each constant that holds a product over data. SymPy would take minutes just to print it."""
    if not has(expr, DataProduct) or isinstance(expr, Assumed):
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
            and not has(part, sp.Integral, sp.Sum)
        )

    used = [numbers[s] for s in expr.free_symbols.intersection(numbers)]
    if not any(v.is_Float or is_unwieldy(v) for v in used) and not all(v.is_Rational for v in used):
        return expr.xreplace(numbers)  # the exact statistics of a small sample
    if is_number(expr):
        if expr.is_rational_function() and not has(expr, sp.Function):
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
    """An array is there as its typical entry."""
    symbols = list(symbols)
    hidden = context.letters | {name for name, array in context.arrays.items() if array.meaning is not None}
    shown = (s for s in symbols if stem(s) not in hidden and context.declarations[s].meaning is None)
    own = (s for s in shown if element_of(s) is None or context.named.get(stem(s)) not in symbols)
    return {
        public(context.typical(s), context): context.stated_for_each(s)
        .map(lambda end: public(end, context))
        .as_set()
        for s in own
    }


def published(witness: Witness, context: Context) -> Witness:
    """A witness in the caller's own symbols."""

    def own(x: sp.Basic) -> sp.Basic:
        if isinstance(element_of(x) or x, Element):
            return _indexed(x, context)
        return (
            context.declarations[context.adopt(x)].symbol
            if x.is_Symbol and context.adopt(x) in context
            else x
        )

    points = (
        {own(x): v for x, v in point.items() if x not in context.numbers and not context.is_array(x)}
        for point in witness.points
    )
    return replace(witness, points=tuple(points))
