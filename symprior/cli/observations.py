"""The data that the --observed options give."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import symprior
from symprior.cli.reporting import together
from symprior.core.errors import InputError

_NAMED = re.compile(r"(\w+)(?:\[[^]]*\])?\s*=")

observed_options = together(
    click.option(
        "--observed",
        multiple=True,
        metavar="VALUES",
        help='Such as 7, or 3 4 1; for several data symbols, "2, 0; 3, 1"; '
        'with indices, "y = 3 0; t = 1.5 2"; or summaries, "n = 20; mean(x) = 5.2".',
    ),
    click.option(
        "--observed-file", type=Path, metavar="FILE", help="A CSV, text or .xlsx file of observations."
    ),
    click.option("--sheet", help="The workbook's sheet, if several hold numbers."),
    click.option(
        "--column",
        multiple=True,
        help="The file's column, by heading or number, for each data symbol; or y=deaths, or X=ones,dose.",
    ),
)


def observations(model: symprior.Model, options: dict[str, Any]) -> Any:
    """Takes the observed options out of `options`, and returns the data that they give."""
    observed, path, sheet, columns = map(options.pop, ("observed", "observed_file", "sheet", "column"))
    if path is None and (columns or sheet):
        raise InputError("--column and --sheet need --observed-file.")
    if path is None and not observed:
        return None
    if path is None and re.search(r"[a-z]\(.*\)\s*=", " ".join(observed)):
        return _summaries("; ".join(observed))
    names = [str(x) for x in model.joint.data]
    if model.joint.arrays or model.joint.context.spaces:
        given = _by_name("; ".join(observed), model)
        headings = dict(_heading(column, names) for column in columns)
        return given if path is None else model.read_data(path, columns=headings, sheet=sheet, given=given)
    if observed and path is not None:
        raise InputError("Give --observed or --observed-file, not both.")
    if path is not None:
        return _from_a_file(path, columns, names or ["x"], sheet)
    rows = _rows(("; " if len(names) > 1 else ", ").join(observed), may_be_one_list=len(names) == 1)
    return rows[0] if len(rows) == 1 else rows


def _summaries(text: str) -> dict[str, str]:
    """From "n = 20; mean(x) = 5.2"."""
    pairs = [part.rpartition("=") for part in re.split(r";|,\s+|,(?=[A-Za-z])", text) if part.strip()]
    if not all(name.strip() for name, _, _ in pairs) or len({name.strip() for name, _, _ in pairs}) < len(
        pairs
    ):
        raise InputError('Give each summary once, as in "n = 20; mean(x) = 5.2".')
    return {name.strip(): value.strip() for name, _, value in pairs}


def _from_a_file(path: Path, columns: Sequence[str], names: Sequence[str], sheet: str | None) -> Any:
    import numpy as np

    from symprior.parsing.datafiles import read_columns

    found = read_columns(path, columns, names, sheet)
    for heading, line, values in found:
        under = f" under {heading!r}" if heading else ""
        click.echo(f"Read {len(values):,} values{under}, from line {line} on.", err=True)
    return np.transpose([column.values for column in found])


def _rows(text: str, *, may_be_one_list: bool) -> list[list[str]]:
    if (
        may_be_one_list
        and re.search(r"\d,\d", text)
        and re.search(r"\d,? +[-\d]|;", text)
        and "." not in text
    ):
        raise InputError(f"In {text!r} a comma may be a decimal mark. Write decimals with a point.")
    return [
        re.split(r"\s*,\s*|\s+", row.strip()) for row in text.strip().strip("[]").split(";") if row.strip()
    ]


def _by_name(text: str, model: symprior.Model) -> dict[str, Any]:
    """From "y = 3 0; t = 1.5 2". An array with two indices has a semicolon after each group."""
    bare, *parts = _NAMED.split(text)
    pairs = [(str(model.joint.data[0]), bare)] if bare.strip() else []
    found: dict[str, Any] = {}
    for name, values in (*pairs, *zip(parts[::2], parts[1::2], strict=True)):
        if name in found:
            raise InputError(f"--observed gives {name} twice.")
        groups = [
            row for group in values.strip(" ,;").split(";") for row in _rows(group, may_be_one_list=True)
        ]
        array = model.joint.context.arrays.get(name)
        is_nested = len(groups) != 1 or (array is not None and len(array.indices) > 1)
        found[name] = groups if is_nested else groups[0] if array or len(groups[0]) > 1 else groups[0][0]
    return found


def _heading(column: str, names: Sequence[str]) -> tuple[str, str]:
    """From "y=deaths". A heading alone is that of the data."""
    named = _NAMED.match(column.strip())
    return (named[1], column.strip()[named.end() :].strip()) if named else (names[0], column)
