"""Observed columns, stored in the contexts of a model and its prior."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import sympy as sp

from symprior.algebra.kernels import constant_and_kernel
from symprior.algebra.signs import is_positive
from symprior.analysis.supports import ImpossibleData
from symprior.api.reading.long_tables import with_names_for_indices
from symprior.api.reading.named_data import NamedData, by_name
from symprior.api.reading.observations import read_for
from symprior.core.arrays import IndexProduct, element_of, stem
from symprior.core.context import Context
from symprior.core.errors import InputError
from symprior.core.joint import Belief, Joint, Sampling
from symprior.core.repeats import closed
from symprior.numeric.columns import Columns
from symprior.numeric.membership import outside
from symprior.probability.indexing import as_indexed
from symprior.probability.joining import mentioned
from symprior.probability.sequential import after_earlier_data

J = TypeVar("J", bound=Joint)


def with_observed(model: Sampling, prior: Belief, observed: Any) -> tuple[Sampling, Belief]:
    """A model that has no arrays takes a row for each observation, as it always does."""
    if not model.arrays:
        if (rows := read_for(observed, model)) is None:
            return (model if model.size is None else as_indexed(model)), prior
        if rows.numbers is None:
            raise InputError("Here the observations must be numbers. For symbols, leave `observed` out.")
        observed = {x.name: column for x, column in zip(model.data, rows.numbers.T, strict=True)}
        model = as_indexed(
            model, sp.Symbol(model.context.fresh_name("n", "m", "N", avoid=prior.context.named))
        )
    model, prior = after_earlier_data(model, prior, has_new_data=observed is not None)
    if observed is None:
        return model, prior
    theirs = prior.context.behind([*mentioned(prior), *prior.variables]) - prior.context.numbers.keys()
    extra = (
        d for s, d in prior.context.declarations.items() if s in theirs and s.name not in model.context.named
    )
    context = Context.of([*model.context.declarations.values(), *extra])
    given = _wanted(observed, model, prior, context)
    if prior.arrays and prior.context.has_data and (named := with_names_for_indices(given, context)):
        raise InputError(
            f"The prior knows its entries by number, so number them in the column {named[0]} too."
        )
    data = NamedData(given, context)
    data.require_inside(context.arrays)
    for name, value in data.scalars.items():
        x = context.named[name]
        for domain in (c.stated(c.named[name]) for c in (context, prior.context) if name in c.named):
            if outside(float(value), domain.map(context.adopt), data.columns.known):
                raise InputError(f"{name} is {value}, which is outside its range: {domain.described(x)}.")
    _require_possible(model := _storing(model, data))
    return model, _storing(prior, data) if prior.arrays or not prior.is_derived else prior


def _require_possible(model: Sampling) -> None:
    """A factor that is free of the parameters is dropped as a constant, so it must not be 0, as 0^y is."""
    for factor in model.factors:
        own = model.context.having(factor.as_recorded)
        constant = constant_and_kernel(factor.as_recorded, own.with_role("parameter"), own)[0]
        if factor.indices and not is_positive(constant, own):
            whole, columns = closed(IndexProduct, constant, factor.indices, own), Columns(own)
            if columns.has_numbers_for(whole) and columns.number(whole).is_zero:
                raise ImpossibleData


def _wanted(observed: Any, model: Sampling, prior: Belief, context: Context) -> dict[str, Any]:
    """A table may have other columns too. In a mapping, a name that the model lacks is a slip."""
    if isinstance(observed, str | Path):
        raise InputError(
            "`observed` must hold the numbers. To read them from a file, use model.read_data(path)."
        )
    is_bare = (
        not isinstance(observed, Mapping)
        and not hasattr(observed, "columns")
        and not getattr(getattr(observed, "dtype", None), "names", None)
    )
    given = (
        {model.data[0].name: observed}
        if is_bare and len(model.data) == 1
        else by_name(observed, "`observed`")
    )
    unknown, needed = set(map(stem, (*model.parameters, *prior.variables))), _needed(model)
    allowed = {name for name in context.named if name not in unknown and "[" not in name}
    if isinstance(observed, Mapping):
        for name in given.keys() - allowed:
            close = "".join(f" Did you mean {c}?" for c in difflib.get_close_matches(name, allowed, n=1))
            raise InputError(
                f"{name} is an unknown, so it cannot be observed."
                if name in unknown
                else f"`observed` has {name}, which is not in the model.{close}"
            )
    if missing := [name for name in needed if name not in given]:
        raise InputError(f"`observed` has no {missing[0]}. It needs {', '.join(needed)}, each by name.")
    is_used = lambda name: isinstance(observed, Mapping) or name in context.arrays or name in needed  # noqa: E731
    return {
        name: value
        for name, value in given.items()
        if name in allowed and (name in context.letters or is_used(name))
    }


def _needed(model: Sampling) -> list[str]:
    """The data, and the covariates that their density holds."""
    own = model.context
    used = set(map(stem, own.behind([*model.data, *model.constants]))) - own.sizes
    return list(dict.fromkeys([*map(str, model.data), *(name for name in _covariates(own) if name in used)]))


def _covariates(context: Context) -> list[str]:
    known = (s.name for s in context.with_role("known") if context.is_array(s))
    return [name for name in known if context.arrays[name].meaning is None]


def _groups(context: Context) -> set[str]:
    """In a long table, a column under an outer index's letter says which group a row is in."""
    return {str(array.indices[0].symbol) for array in context.arrays.values() if len(array.indices) == 2}


def read_file(
    model: Sampling, path: Path, columns: Mapping[str, str], sheet: str | None, given: Collection[str]
) -> dict[str, Any]:
    from symprior.parsing.datafiles import read_named  # the workbook reader is slow to import

    own, groups = model.context, _groups(model.context)
    needed = [name for name in (*_needed(model), *sorted(groups)) if name not in given]
    others = {
        name: name for name in (*_covariates(own), *own.letters) if name not in {*needed, *given, *own.sizes}
    }
    return read_named(path, {name: name for name in needed} | dict(columns), others, own.letters, sheet)


def _storing(joint: J, data: NamedData) -> J:
    declared = dict(joint.context.declarations)
    for s, own in declared.items():
        if own.array is not None and s.name in data.arrays:
            declared[s] = replace(own, array=replace(own.array, values=data.arrays[s.name]))
        elif s.name in data.scalars and own.meaning is None and element_of(s) is None:
            declared[s] = replace(own, meaning=data.scalars[s.name])
    return replace(joint, context=Context(declared, joint.context.facts))
