"""The cells of a text file or a workbook, as rows of text."""

from __future__ import annotations

import csv
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from python_calamine import CalamineError, CalamineWorkbook

from symprior.core.errors import InputError
from symprior.parsing.textfiles import read_text

LARGEST_FILE = 100_000_000  # bytes
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_LOOKALIKES = str.maketrans({"−": "-", "–": "-", "\u200b": "", "\ufeff": ""})


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def read_rows(path: Path, sheet: str | None) -> tuple[str, list[Row]]:
    """The mark between cells, and the rows that are not empty."""
    is_workbook = path.suffix.lower() in _WORKBOOKS
    if sheet is not None and not is_workbook:
        raise InputError(f"{path.name} is not a workbook, so it has no sheets.")
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path.name} is larger than the limit of {LARGEST_FILE // 10**6} MB.")
        return ("\t", _of_workbook(path, sheet)) if is_workbook else _of_text(path)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from None
    except CalamineError as error:
        raise InputError(f"{path.name} cannot be read as a workbook: {error}.") from None


def _of_workbook(path: Path, wanted: str | None) -> list[Row]:
    with CalamineWorkbook.from_path(path) as workbook:
        names = [
            name for name in workbook.sheet_names if wanted is None or name.casefold() == wanted.casefold()
        ]
        if not names:
            raise InputError(
                f"{path.name} has no sheet {wanted!r}. Its sheets are {', '.join(workbook.sheet_names)}."
            )
        sheets: dict[str, Sequence[Sequence[object]]] = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False, preserve_errors=True
            )
            for name in names
        }
    with_numbers = [
        name for name, rows in sheets.items() if any(isinstance(v, int | float) for row in rows for v in row)
    ]
    chosen = with_numbers or [name for name, rows in sheets.items() if rows]
    if len(chosen) > 1:
        raise InputError(f"{path.name} has several sheets ({', '.join(chosen)}); choose with --sheet.")
    rows = sheets[chosen[0]] if chosen else []
    return _trimmed((line, [_spelt(value) for value in row]) for line, row in enumerate(rows, 1))


def _spelt(value: object) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else _plain(str(value))


def _of_text(path: Path) -> tuple[str, list[Row]]:
    lines = _plain(read_text(path, LARGEST_FILE, '"CSV UTF-8"')).split("\n")
    lines = ["" if re.match(r"# |#$|sep=.$", line) else line for line in lines]
    last = re.sub(
        r'"[^"]*"', "x", next((line for line in reversed(lines) if re.search("[0-9]", line)), "")
    ).strip(" ")
    delimiter = next(
        (mark for mark in "\t;|," if mark in last), " " if re.search(r"[0-9] +\S|\S +[-+0-9]", last) else ","
    )
    reader = csv.reader(
        (line.strip(" ") + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    try:
        return delimiter, _trimmed((reader.line_num, cells) for cells in reader)
    except csv.Error as error:
        raise InputError(f"Line {reader.line_num} of {path.name} is not valid CSV: {error}.") from None


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)


def _trimmed(rows: Iterable[tuple[int, list[str]]]) -> list[Row]:
    found: list[Row] = []
    for line, cells in rows:
        cells = [cell.strip() for cell in cells]
        is_lone_blank = cells == [""] and found  # the one cell of an observation
        while cells and not cells[-1] and not is_lone_blank:
            cells.pop()
        if cells:
            found.append(Row(line, cells))
    return found
