"""The data of a model with matrices, from the columns of a file."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from symprior.core.arrays import stem
from symprior.core.context import Context
from symprior.core.errors import InputError
from symprior.core.joint import Sampling

_ONES = "ones"


def read_tables(
    model: Sampling, path: Path, columns: Mapping[str, str], sheet: str | None, given: Collection[str]
) -> dict[str, Any]:
    """The file has a row for each observation. So it holds the data, and whatever known has as many rows."""
    from symprior.parsing.datafiles import read_named  # the workbook reader is slow to import

    context = model.context
    rows = {_rows_of(y.name, context) for y in model.data}
    known = (
        stem(s) for s in context.behind(model.formula.free_symbols) if context.declarations[s].role == "known"
    )
    names = [
        *map(str, model.data),
        *sorted(name for name in known if _rows_of(name, context) in rows - {None}),
    ]
    headings = {name: _headings(name, columns, context) for name in (*names, *columns) if name not in given}
    own = {heading: heading for group in headings.values() for heading in group if heading != _ONES}
    found: dict[str, Any] = read_named(path, own, {}, (), sheet)
    found[_ONES] = np.ones(len(next(iter(found.values()))))
    return {
        name: np.column_stack([found[h] for h in group]) if _is_a_table(name, context) else found[group[0]]
        for name, group in headings.items()
    }


def _rows_of(name: str, context: Context) -> str | None:
    if name in context.arrays:
        return str(context.arrays[name].indices[0].last)
    space = context.spaces.get(name)
    return str(space.shape[0]) if space is not None and space.kind != "definite" else None


def _is_a_table(name: str, context: Context) -> bool:
    return name in context.spaces and (name in context.arrays or context.spaces[name].shape[1] != 1)


def _headings(name: str, columns: Mapping[str, str], context: Context) -> list[str]:
    if name in context.arrays and len(context.arrays[name].indices) > 1:
        raise InputError(f"With matrices, a file cannot hold {context.arrays[name].entry}. Give it as lists.")
    if not _is_a_table(name, context):
        return [columns.get(name, name)]
    if name not in columns:
        raise InputError(f"Say which of the file's columns make up {name}, as in {name}={_ONES},dose,age.")
    return [heading.strip() for heading in columns[name].split(",")]
