"""Models and densities, from what users give."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import sympy as sp
from sympy.core.function import AppliedUndef

from symprior.analysis.supports import widest
from symprior.api.reading import inputs
from symprior.api.reading.inputs import Declarations, FormulaLike, TableLike
from symprior.api.reading.several_lines import Lines, expect_arrays, read_lines
from symprior.core.arrays import Array, entries_in, stem
from symprior.core.contents import has
from symprior.core.context import Context, Role
from symprior.core.display import Label
from symprior.core.errors import InputError
from symprior.core.functions import any_density, unspecified_densities
from symprior.core.joint import Belief, Sampling
from symprior.core.lookups import random_indices, with_known_entries_chosen
from symprior.parsing.formulas import Vocabulary
from symprior.parsing.tables import Table
from symprior.parsing.textfiles import Written, read_written
from symprior.probability.indexing import as_indexed
from symprior.probability.linear.lines import as_a_book_has_it
from symprior.probability.samples import as_one_of_many


def read_model(
    density: FormulaLike, data: TableLike, params: TableLike, known: TableLike, densities: object = None
) -> Sampling:
    inputs.refuse_namesakes(density, data, params, known)
    declarations, unspecified = Declarations(), _names_of(densities)
    declarations.vocabulary = replace(declarations.vocabulary, densities=unspecified)
    if unspecified and isinstance(density, sp.Basic):
        density = density.replace(
            lambda c: isinstance(c, AppliedUndef) and c.name in unspecified,
            lambda c: any_density(c.name)(*c.args),
        )
    expect_arrays(density, declarations)
    declarations.add_table(known, "known")
    declarations.add_table(params, "parameter")
    declarations.add_table(data, "data")
    lines = read_lines(density, declarations, "data")
    lines, context = _in_context(lines, declarations)
    if not (parameters := _variables(lines, declarations, "parameter", context)):
        raise InputError('A model needs its parameters, as in params="0 < p < 1".')
    if idle := unspecified - {call.name for f in lines.factors for call in unspecified_densities(f.density)}:
        raise InputError(
            f"{min(idle)} is named in `densities`, but is not applied in the model, as in {min(idle)}(x - mu)."
        )
    has_floats = isinstance(density, sp.Basic) and has(density, sp.Float)
    drawn = _variables(lines, declarations, "data", context)
    return Sampling(
        lines.factors, drawn, context, parameters, has_floats, definitions=lines.definitions
    ).moved_to(context)


def _names_of(densities: object) -> frozenset[str]:
    given = (
        densities.split(",")
        if isinstance(densities, str)
        else densities
        if isinstance(densities, Iterable)
        else filter(None, [densities])
    )
    names = frozenset(str(name).strip() for name in given)
    if unusable := [name for name in names if not name.isidentifier() or Vocabulary().is_function(name)]:
        raise InputError(f"{min(unusable)!r} cannot name an unspecified density. Use a letter such as f.")
    return names


def _in_context(lines: Lines, declarations: Declarations) -> tuple[Lines, Context]:
    context = _context(lines, declarations)
    if context.spaces:
        lines = lines._replace(factors=tuple(as_a_book_has_it(factor, context) for factor in lines.factors))
    if not context.arrays:
        return lines, context
    factors = tuple(
        f.changed(functools.partial(with_known_entries_chosen, context=context)) for f in lines.factors
    )
    for factor in factors:
        if (chosen := random_indices(factor.density, context)) and not any(f.indices for f in factors):
            raise InputError(f"{chosen[0]} chooses among unknowns, which needs a line with a for clause.")
    return lines._replace(factors=factors), context


def _context(lines: Lines, declarations: Declarations) -> Context:
    """An array's own set is wide enough for any parameters. Only its typical entry has the set that moves."""
    context = declarations.context(*(part for f in lines.factors for part in (f.density, *f.variables)))
    parameters = context.with_role("parameter")

    def widened(array: Array) -> Array:
        return replace(
            array, domain=widest(context.stated(context.adopt(array.entry.symbol)), parameters, context)
        )

    declared = context.declarations.items()
    return (
        Context({s: replace(d, array=widened(d.array)) if d.array else d for s, d in declared})
        if context.arrays
        else context
    )


def _variables(
    lines: Lines, declarations: Declarations, role: Role, context: Context
) -> tuple[sp.Symbol, ...]:
    """An array that no line runs over has only the entries that are mentioned, each a variable of its own."""
    mentioned = sp.Tuple(*(part for factor in lines.factors for part in (factor.density, *factor.variables)))

    def of(symbol: sp.Symbol) -> list[sp.Symbol]:
        if (array := context.arrays.get(stem(symbol))) is None:
            return [symbol]
        is_whole = (
            all(index.last != sp.oo for index in array.indices) and not declarations.vocabulary.has_entries
        )
        return [context.named[stem(symbol)]] if is_whole else entries_in(mentioned, stem(symbol))

    return tuple(x for symbol in declarations.with_role(role) for x in of(symbol))


def read_sample(model: Sampling, n: FormulaLike) -> Sampling:
    if model.size is not None or model.arrays or not model.data:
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
    sample = model.moved_to(context).repeated(context.adopt(size))
    sample = sample if context.spaces else as_one_of_many(sample)
    return as_indexed(sample) if sample.is_structured or context.spaces else sample


def read_belief(expr: FormulaLike, declarations: Declarations) -> Belief:
    lines = read_lines(expr, declarations, "parameter")
    lines, context = _in_context(lines, declarations)
    if not (variables := _variables(lines, declarations, "parameter", context)):
        raise InputError('A density needs its variables, as in over="0 < p < 1".')
    name = Label.named("prior", variables)
    return Belief(lines.factors, variables, context, name, definitions=lines.definitions).moved_to(context)


def read_prior(prior: FormulaLike | Path | Written, model: Sampling) -> Belief:
    """In the symbols of a model, whose parameters have their sets already."""
    if isinstance(prior, Path):
        prior = read_written(prior, ("over", "known"))
    lines, tables = prior if isinstance(prior, Written) else (prior, {})
    if isinstance(lines, str):
        lines, tables = with_points_declared(lines, tables, model)
    expect_arrays(lines, declarations := declaring(model.parameters, model.context))
    declarations.add_table(tables.get("known"), "known")
    declarations.add_table(tables.get("over"), "parameter")
    return read_belief(lines, declarations)


def with_points_declared(text: str, tables: Mapping[str, str], model: Sampling) -> Written:
    """A line such as "p = 1/2" gives a parameter a set of one point."""
    single = [
        x.name for x in model.parameters if not model.context.is_array(x) and not model.context.space_of(x)
    ]
    vocabulary, lines, points, constants = inputs.vocabulary_of(model.context), [], [], dict[str, str]()
    for line in re.split(r"[;\n]" if "(" in text else r"[;,\n]", text):
        name, equals, value = line.partition("=")
        if not equals or "~" in line or (symbol := _named(name, vocabulary)) not in single:
            lines.append(line)
            continue
        point, own_range = (
            inputs.as_formula(value, vocabulary),
            model.context[model.context.named[str(symbol)]],
        )
        declared = {*model.context.named, *re.findall(r"\w+", tables.get("known", ""))}
        for new in sorted((s for s in point.free_symbols if s.name not in declared), key=str):
            is_the_parameter = (
                new == point and len(own_range.spans) == 1 and not own_range.free_symbols
            )  # p0 has the range of p
            constants[new.name] = own_range.described(new) if is_the_parameter else f"{new} real"
        points.append(f"{symbol} in {{{value}}}")
    if not points:
        return Written(text, tables)
    own = Written("\n".join(filter(str.strip, lines)) or "1", tables)
    known = ", ".join(constants.values())
    return Written(
        own.lines, {"over": own.table("over", ", ".join(points)), "known": own.table("known", known)}
    )


def _named(text: str, vocabulary: Vocabulary) -> str | None:
    with contextlib.suppress(InputError):  # then it is not a point, and the line is read as any other
        return str(inputs.as_formula(text, vocabulary))
    return None


def declaring(variables: Iterable[sp.Symbol], context: Context, *, has_entries: bool = False) -> Declarations:
    """For reading a further density of some variables that `context` has."""
    declarations = Declarations(context, has_entries=has_entries)
    own = (context.typical(x) if context.is_array(x) else context.declarations[x].symbol for x in variables)
    declarations.add_table(Table({sp.Symbol(x.name) if "[" in x.name else x: None for x in own}), "parameter")
    return declarations
