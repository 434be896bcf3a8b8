"""Putting observed numbers into a formula that other symbols still enter."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symprior.algebra.conditions import beyond_the_design
from symprior.algebra.linearity import by_linearity
from symprior.core.arrays import IndexSum, OverIndex, entries_in
from symprior.core.context import Context
from symprior.core.errors import InputError
from symprior.core.joint import Belief
from symprior.core.repeats import outermost
from symprior.core.sizes import as_short_decimal
from symprior.numeric.columns import Columns
from symprior.numeric.points import points


def on_the_data(expr: sp.Basic, columns: Columns) -> sp.Basic:
    """A table holds no other table, so a sum inside a sum is first brought out."""
    nested = (node for node in outermost(expr) if isinstance(node, IndexSum) and node.term.has(OverIndex))
    open_ = (node for node in nested if expr.has(sp.Integral) or not columns.has_numbers_for(node))
    return columns.put_in(expr.xreplace({node: by_linearity(node, columns.context) for node in open_}))


def with_observed_entries(expr: sp.Basic, context: Context) -> sp.Basic:
    """With the number in place of an entry such as y[2]."""
    columns = Columns(context)
    entries = (s for s in entries_in(expr) if context.has_data and columns.has_numbers_for(s))
    return expr.xreplace({s: as_short_decimal(float(columns.value(s))) for s in entries})


def with_its_data(density: Belief, context: Context) -> Belief:
    """A density of single numbers in which `context`'s observed arrays have been put, ready for quadrature."""
    formula, columns = context.adopt(density.formula), Columns(context)
    arrays = [s for s in formula.free_symbols if context.is_array(s)]
    entries = [s for s in entries_in(formula) if s not in density.variables]
    if density.arrays or not (arrays or entries) or not all(map(columns.has_numbers_for, arrays + entries)):
        return density
    formula = with_observed_entries(formula, context)
    conditions = tuple(beyond_the_design(density.conditions))
    conditions = tuple(c for c in conditions if not (columns.has_numbers_for(c) and columns.value(c)))
    designs = [condition for condition in density.conditions if not beyond_the_design([condition])]
    somewhere = {
        s.name: value for s, value in points(density.context.of_any_size, 1)[0].items() if s.is_Symbol
    }
    for design in map(context.adopt, designs):
        if Columns(context, {}, somewhere | columns.scalars).value(design.lhs - design.rhs) == 0:
            raise InputError("With these covariates the information is singular, so there is no such prior.")
    bound = density.with_formula(density.context.adopt(on_the_data(formula, columns)))
    return replace(bound, conditions=conditions, as_shown=None)
