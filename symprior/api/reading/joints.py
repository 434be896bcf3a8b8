"""Models and densities, from what users give."""

from __future__ import annotations

from collections.abc import Iterable

import sympy as sp

from symprior.api.reading import inputs
from symprior.api.reading.inputs import Declarations, FormulaLike, TableLike
from symprior.api.reading.laws import read_density
from symprior.core.context import Context
from symprior.core.display import Label
from symprior.core.errors import InputError
from symprior.core.joint import Belief, Sampling
from symprior.parsing.tables import Table
from symprior.probability.samples import as_one_of_many


def read_model(density: FormulaLike, data: TableLike, params: TableLike, known: TableLike) -> Sampling:
    inputs.refuse_namesakes(density, data, params, known)
    declarations = Declarations()
    declarations.add_table(known, "known")
    declarations.add_table(params, "parameter")
    declarations.add_table(data, "data")
    factors = read_density(density, declarations, "data", improper=False)
    context = declarations.context(*(factor.density for factor in factors))
    if not (parameters := tuple(declarations.with_role("parameter"))):
        raise InputError('A model needs its parameters, as in params="0 < p < 1".')
    has_floats = isinstance(density, sp.Basic) and density.has(sp.Float)
    return Sampling(factors, tuple(declarations.with_role("data")), context, parameters, has_floats).moved_to(
        context
    )


def read_sample(model: Sampling, n: FormulaLike) -> Sampling:
    if model.size is not None or not model.data:
        raise InputError("iid needs the model of one observation, with its data declared.")
    own, declarations = model.context, Declarations(model.context)
    size = inputs.as_formula(n, declarations.vocabulary)
    if size.is_Symbol and size.name in own.named:
        symbol = own.named[size.name]
        in_use = model.formula.has(symbol) or any(symbol in own[s].free_symbols for s in own.named.values())
        if in_use or not (symbol.is_integer and symbol.is_positive):
            raise InputError(
                f"{size} already has a meaning in this model. Give the sample size another name."
            )
    elif size.is_Symbol:
        declarations.add_table({size: sp.S.Naturals}, "known")
    elif not (size.is_Integer and size > 0):
        raise InputError(f"The sample size must be a positive whole number or a symbol, not {n}.")
    context = declarations.context()
    return as_one_of_many(model.moved_to(context).repeated(context.adopt(size)))


def read_belief(expr: FormulaLike, declarations: Declarations) -> Belief:
    factors = read_density(expr, declarations, "parameter", improper=True)
    context = declarations.context(*(factor.density for factor in factors))
    if not (variables := tuple(declarations.with_role("parameter"))):
        raise InputError('A density needs its variables, as in over="0 < p < 1".')
    return Belief(factors, variables, context, Label.named("prior", variables)).moved_to(context)


def declaring(variables: Iterable[sp.Symbol], context: Context, *, has_entries: bool = False) -> Declarations:
    """For reading a further density of some variables that `context` has."""
    declarations = Declarations(context, has_entries=has_entries)
    declarations.add_table(Table({context.declarations[x].symbol: None for x in variables}), "parameter")
    return declarations
