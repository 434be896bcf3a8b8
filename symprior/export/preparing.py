"""From a density to a program for its logarithm."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import mpmath
import numpy as np
import sympy as sp

from symprior.algebra.conditions import where_defined
from symprior.core.arrays import (
    Array,
    Element,
    Index,
    IndexProduct,
    IndexSum,
    OverIndex,
    element_of,
    letters_in,
    stem,
)
from symprior.core.context import Context, Variable
from symprior.core.data_product import NUMERICAL, DataProduct
from symprior.core.display import Indicator
from symprior.core.domains import REAL_LINE, Domain
from symprior.core.errors import UndecidedError
from symprior.core.joint import Belief
from symprior.core.matrices import written_out
from symprior.core.repeats import closed, spelt_out
from symprior.export import matrices
from symprior.export.cancellation import error_of, mended
from symprior.export.logarithms import Rewriter, terms_of_the_log
from symprior.export.nodes import Opaque
from symprior.export.printing import NotInTheTarget
from symprior.export.program import Program, numbers_of
from symprior.export.python import compiled
from symprior.numeric.centred import MOST_VARIABLES
from symprior.numeric.crosscheck import value_at
from symprior.numeric.floats import Floats
from symprior.numeric.landscape import from_the_line
from symprior.numeric.publishing import public

_REACHES = (1, 3, 6, 9, 12)  # in powers of ten, from an end or from 0
_POINTS = 12  # tried at each reach
_ACCURATE = 1e-7
_UNSCALED = "Its constant may not make its total 1."


def in_full(density: Belief) -> sp.Expr:
    """With no abbreviation, and with a number for each constant that took quadrature."""
    context = density.context
    if context.spaces:
        return written_out(density.formula)
    formula = spelt_out(density.formula.xreplace(context.abbreviations), context)
    return sp.Mul(
        *(factor for factor in sp.Mul.make_args(formula) if not _is_out_of_reach(factor, density))
    ).replace(
        lambda node: isinstance(node, NUMERICAL) and context.has_numbers_for(node),
        lambda total: sp.Float(value_at(total, context.numbers), 15),
    )


def _is_out_of_reach(factor: sp.Expr, density: Belief) -> bool:
    """A constant of the data alone, which is an integral over more unknowns than quadrature takes."""
    context = density.context
    observed = {name for name, array in context.arrays.items() if array.values is not None}
    is_a_constant = all(s in context.numbers or stem(s) in observed for s in factor.free_symbols)
    is_too_wide = any(
        len(total.limits) > MOST_VARIABLES or total.has(OverIndex) for total in factor.atoms(sp.Integral)
    )
    return is_a_constant and is_too_wide


def frame(density: Belief) -> Program:
    """With the density's symbols and its support, and no code for its formula."""
    return _assembled(density, in_full(density), where_defined(density), {})


def program(density: Belief) -> Program:
    context, formula = where_defined(density), in_full(density)
    if formula.has(sp.Integral, sp.Sum, sp.Product):
        raise UndecidedError(
            "The density holds an integral or a sum with no closed form, so no code is written for it."
        )
    if context.spaces:
        return _with_matrices(density, formula, context)
    data = {name: _stored(array) for name, array in context.arrays.items() if array.values is not None}
    formula, context = _with_tables_as_arrays(formula, context, data)
    fixed = [factor for factor in sp.Mul.make_args(formula) if context.has_numbers_for(factor)]
    constant = sum(mpmath.log(abs(value_at(factor, context.numbers))) for factor in fixed)
    moving = sp.Mul(*(factor for factor in sp.Mul.make_args(formula) if factor not in fixed))
    log = Rewriter(context, _mended_with_numbers).logged(moving) + (sp.Float(constant, 17) if constant else 0)
    found = _assembled(density, log, context, data)
    scale = (
        []
        if density.is_normalised
        and not any(_is_out_of_reach(f, density) for f in sp.Mul.make_args(density.formula))
        else [_UNSCALED]
    )
    conditions = [f"It holds where {public(c, context)}." for c in density.conditions if c.is_Relational]
    return replace(found, notes=(*scale, *conditions, *_accuracy(formula, found)))


def _with_matrices(density: Belief, formula: sp.Expr, context: Context) -> Program:
    data = {}
    for s, own in context.declarations.items():
        if own.values is not None and (own.array or own.space):
            numbers, is_a_column = own.values.numbers, own.space is not None and own.space.shape[1] == 1
            whole = numbers[0] if own.array is None else _stored(replace(own.array, values=own.values))
            data[s.name] = whole[..., 0] if is_a_column else whole
    found = _assembled(density, matrices.rewritten(formula, context, logged=True), context, data)
    return replace(found, notes=() if density.is_normalised else (_UNSCALED,))


def _assembled(density: Belief, log: sp.Expr, context: Context, data: dict[str, np.ndarray]) -> Program:
    support = [condition for x in density.variables for condition in _inside(x, density, context)]
    log, *support = (part.xreplace(numbers_of(context)) for part in (log, *support))
    free = sp.Tuple(log, *support).free_symbols - set(density.variables)
    used = {*map(stem, free), *letters_in(sp.Tuple(*free))}
    used |= {
        stem(s) for s in context.behind(s for s in context.declarations if stem(s) in used)
    } & context.sizes
    shapes = (
        space.shape
        for name, space in context.spaces.items()
        if name in {*used, *map(stem, density.variables)}
    )
    used |= {s.name for shape in list(shapes) for s in sp.Tuple(*shape).free_symbols}
    given = {*(x.name for x in density.variables), *data, *map(str, numbers_of(context))}
    known = (s for name, s in context.named.items() if name in used - given and not element_of(s))
    kept = {name: values for name, values in data.items() if name in used}
    return Program(density.variables, tuple(known), log, tuple(support), context, kept)


def _mended_with_numbers(part: sp.Expr, rewriter: Rewriter, is_a_log: bool) -> sp.Expr | None:
    return None if part.has(*rewriter.context.numbers) else mended(part, rewriter, is_a_log)


def _stored(array: Array) -> np.ndarray:
    assert array.values is not None
    lengths = [np.unique(own) for own in array.values.lengths]
    if any(len(own) > 1 for own in lengths):
        raise UndecidedError(
            f"{array.entry.name} is ragged, and is not exported. Give it one index, and a column for its group."
        )
    return np.reshape(
        array.values.numbers, [*(int(own[0]) for own in lengths), *array.values.numbers.shape[1:]]
    )


def _with_tables_as_arrays(
    formula: sp.Expr, context: Context, data: dict[str, np.ndarray]
) -> tuple[sp.Expr, Context]:
    """Their columns go into `data`."""
    for product in sorted(formula.atoms(DataProduct), key=str):
        letter = context.fresh_name("row")
        index, entries = Index(sp.Symbol(letter), sp.Integer(len(product.table.rows))), {}
        context = context.with_index(letter, sp.S.One)
        for x, column in zip(product.variables, product.table.rows.T, strict=True):
            name = context.fresh_name(stem(x).strip("_") + "_data")
            array = Array(Element.of(name, index.symbol), (index,), product.inside(Context())[x].closure())
            context, data[name] = context.declaring(Variable(sp.Symbol(name), REAL_LINE, array=array)), column
            entries[x] = array.entry.symbol
        context = context.having(*entries.values())
        formula = formula.xreplace(
            {product: closed(IndexProduct, product.term.xreplace(entries), [index], context)}
        )
    return formula, context


def _inside(x: sp.Symbol, density: Belief, context: Context) -> Iterator[sp.Basic]:
    entry = context.typical(x)
    context, conditions = (
        context.having(entry),
        matrices.in_its_space if x.name in context.spaces else _in_its_set,
    )
    for holds in conditions(entry, context):
        if entry == x:
            yield holds
        else:
            yield sp.Lt(Opaque(closed(IndexSum, Indicator(~holds), density.range_of(x), context)), sp.S.Half)


def _in_its_set(x: sp.Symbol, context: Context) -> Iterator[sp.Basic]:
    """SymPy is kept from deciding this, since it takes the variable to be on its range already."""
    domain = context.stated(x).map(lambda end: spelt_out(end.xreplace(context.abbreviations), context))
    number, parts = sp.Dummy(), []
    for span in domain.spans:
        steps = (number - span.origin) / (span.step or 1)
        is_on_a_step = sp.Eq(sp.floor(steps), steps) if span.discrete and not span.is_point else sp.true
        parts.append(span.contains(number) & is_on_a_step)
    if (holds := sp.Or(*parts)) is not sp.true:
        yield holds.xreplace({number: Opaque(x)})


def _accuracy(formula: sp.Expr, code: Program) -> list[str]:
    """How far out the code agrees with exact arithmetic, at seeded points."""
    context = code.context
    if code.data or context.arrays:
        return []
    try:
        function = compiled(code.log, code.arguments)
    except NotInTheTarget:
        return []
    random, reached = np.random.default_rng(0), 0
    exact = sp.Add(*terms_of_the_log(formula, context))
    for reach in _REACHES:
        values = {s: np.asarray(v, dtype=float) for s, v in context.numbers.items()}
        for x in context.ordered(code.arguments):
            free = (
                np.log(10)
                * reach
                * random.choice([-1, -0.5, 0.03, 0.5, 1], _POINTS)
                * random.uniform(0.6, 1, _POINTS)
            )
            values[x] = _far_out(free, context[x], Floats(values))
        columns = [np.broadcast_to(values[x], _POINTS) for x in code.arguments]
        rows = [row for row in zip(*columns, strict=True) if np.isfinite(row).all()]
        points = (
            {**context.numbers, **dict(zip(code.arguments, map(sp.Rational, row), strict=True))}
            for row in rows
        )
        wanted = np.array([float(value_at(exact, point)) for point in points])
        if rows and error_of(function(*np.transpose(rows)), wanted, True).max() > _ACCURATE:
            nearer = (
                f"It keeps seven digits for sizes from 1e-{reached} to 1e{reached}, and not"
                if reached
                else "It does not keep seven digits"
            )
            return [f"{nearer} everywhere from 1e-{reach} to 1e{reach}: terms cancel there."]
        reached = reach
    return [
        f"It keeps seven digits or more wherever it was tried, for sizes from 1e-{reached} to 1e{reached}."
    ]


def _far_out(free: np.ndarray, domain: Domain, known: Floats) -> np.ndarray:
    span = domain.spans[0]
    is_the_line = span.low.is_infinite and span.high.is_infinite
    x = np.sinh(free) if is_the_line else from_the_line(free, span, known)[0]
    if span.is_point:
        return known(span.low) + 0 * free
    origin, step = known(span.origin), known(span.step)
    return origin + step * np.round((x - origin) / step) if span.discrete else x
