"""Columns of numbers from a text file or a workbook, as spreadsheets save them. Nothing is dropped or guessed."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from symprior.core.errors import InputError
from symprior.parsing.sheets import Row, read_rows

_LONGEST_PREAMBLE = 10  # rows
_NUMBER = re.compile(r"[-+]?(?=[.,]?[0-9])[0-9.,]+(?:[eE][-+]?[0-9]+)?")
_PLAIN = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_COULD_BE_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_NOT_A_HEADING = re.compile(
    r"n/?a|nan|null|none|missing|unknown|[-+]?inf\w*|true|false|[-+.?<>$€£(]*[0-9].*|[-.?]+|#[A-Z/0]+[!?]?",
    re.IGNORECASE,
)
_LONE_NUMBER = re.compile(r"(?:^|[\s~≈])[0-9][0-9.,]*$")  # "about 3"
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average|summe|gesamt)\b.{0,3}", re.IGNORECASE)
_OPENS_A_TOTAL = re.compile(r"(grand|totals?|sum|all|overall)\b", re.IGNORECASE)


class Column(NamedTuple):
    heading: str
    first_line: int
    values: list[Any]  # numbers, or the names of groups


def read_columns(
    path: Path, columns: Sequence[str], wanted: Sequence[str], sheet: str | None = None
) -> list[Column]:
    """One column for each of `wanted`. `columns` picks them by heading, or by number from 1."""
    return _read(*read_rows(path, sheet), columns, wanted, path)


def read_named(
    path: Path,
    needed: Mapping[str, str],
    others: Mapping[str, str],
    groups: Collection[str],
    sheet: str | None,
) -> dict[str, list[float] | list[str]]:
    """Each name's column, by its heading. The `others` may be absent, and those of `groups` may hold words."""
    delimiter, rows = read_rows(path, sheet)
    header = rows[_first_observation(rows, list(needed.values()), path) - 1]
    present = {
        name: heading for name, heading in others.items() if name not in needed and heading in header.cells
    }
    if len(needed) == 1 and not present and len(rows[-1].cells) == 1:  # a lone column needs no heading
        return {name: _read(delimiter, rows, [], [name], path)[0].values for name in needed}
    headings = {**needed, **present}
    words = [heading for name, heading in headings.items() if name in groups]
    found = _read(delimiter, rows, list(headings.values()), list(headings), path, words)
    return {name: column.values for name, column in zip(headings, found, strict=True)}


def _read(
    delimiter: str,
    rows: list[Row],
    columns: Sequence[str],
    wanted: Sequence[str],
    path: Path,
    words: Collection[str] = (),
) -> list[Column]:
    start = _first_observation(rows, columns, path)
    header, body = (rows[start - 1] if start else Row(0, [])), rows[start:]
    if len(header.cells) == 1 and delimiter == "," and any(len(row.cells) == 2 for row in body):
        body, delimiter = (
            [Row(row.line, [",".join(row.cells)]) for row in body],
            "",
        )  # one column, decimal commas
    if not columns and len(wanted) == 1 and len(rows) == 1 and len(body[0].cells) > 2:
        body = [Row(body[0].line, [cell]) for cell in body[0].cells]  # a list on one line
    width = (
        len(header.cells) if len(header.cells) > 1 else len(next(filter(_holds_data, body), body[0]).cells)
    )
    for row in body:
        if len(row.cells) > width and any(_NUMBER.fullmatch(cell) for cell in row.cells[width:]):
            raise InputError(
                f"Line {row.line} of {path.name} has {len(row.cells)} cells where {width} are expected. "
                "If its commas are decimal marks, save the file with semicolons or with decimal points."
            )
        if label := next(filter(_SUMMARY.fullmatch, row.cells), None):
            raise InputError(
                f"Line {row.line} of {path.name} is marked {label!r}, so it is not an observation. Delete it."
            )
    places = _places(header, body, columns, wanted, path)
    for place in places:
        heading = header.cell(place)
        if (_NOT_A_HEADING.fullmatch(heading) or _LONE_NUMBER.search(heading)) and heading not in columns:
            raise InputError(
                f"Line {header.line} of {path.name} has {heading[:40]!r}, which is neither a number nor clearly a "
                "heading. Mend the value, or give the heading to --column."
            )
    if start > 1 and not _has_headings(header, columns) and _are_rival_headings(rows[start - 2], header):
        raise InputError(
            f"Line {header.line} of {path.name} may hold headings, or an observation with no number. Mend the "
            "value, or give the heading to --column."
        )
    labels = {
        k for k, column in zip(places, columns, strict=False) if column in words and _has_words(body, k)
    }
    found: dict[int, list[Any]] = {
        k: [row.cell(k) for row in body] if k in labels else _numbers(body, k, header, delimiter, path)
        for k in places
    }
    if _ends_in_totals(body, [found[k] for k in places if k not in labels]):
        raise InputError(
            f"Line {body[-1].line} of {path.name} holds the total of the lines above. Delete it."
        )
    return [Column(header.cell(k), body[0].line, found[k]) for k in places]


def _has_words(body: list[Row], place: int) -> bool:
    return not all(_NUMBER.fullmatch(cell) for row in body if (cell := row.cell(place)))


def _are_rival_headings(above: Row, header: Row) -> bool:
    """A title is set off by a gap, is narrower than the table, or is a phrase above a single column."""
    is_alike = above.line + 1 == header.line and len(above.cells) == len(header.cells)
    is_phrase = len(above.cells) == 1 and " " in above.cells[0]
    return is_alike and not is_phrase and not any(map(_is_missing, above.cells))


def _ends_in_totals(body: list[Row], columns: list[list[float]]) -> bool:
    """Whether the last row adds up the others, and breaks the pattern that they all follow."""

    def pattern(row: Row) -> list[tuple[bool, ...]]:
        return [
            (bool(cell), bool(_NUMBER.fullmatch(cell)), bool(_OPENS_A_TOTAL.match(cell)))
            for cell in row.cells
        ]

    if len(body) < 3 or not all(math.isclose(c[-1], math.fsum(c[:-1])) for c in columns):
        return False
    usual = pattern(body[0])
    return pattern(body[-1]) != usual and all(pattern(row) == usual for row in body[1:-1])


def _first_observation(rows: list[Row], columns: Sequence[str], path: Path) -> int:
    """Its place among the rows. The headings, if any, are just above, and a title such as "Survey, 2024" above them."""
    rows_of_headings = (k for k, row in enumerate(rows[:_LONGEST_PREAMBLE]) if _has_headings(row, columns))
    if (named := next(rows_of_headings, None)) is not None and named + 1 < len(rows):
        return named + 1
    top = _below_titles(rows)
    start = next((k for k in range(top, len(rows)) if _holds_data(rows[k])), None)
    if start is None:
        raise InputError(
            f"{path.name} has no row of plain numbers. Take out any units, % signs or currency marks."
        )
    is_first = start == top or len(rows[start - 1].cells) == 1
    if is_first and start + 1 < len(rows) and _heads_numbers(rows[start], rows[start + 1]):
        return start + 1  # headings such as 2023, 2024 beside one that is a word
    numeric = [k for k, cell in enumerate(rows[start].cells) if _NUMBER.fullmatch(cell)]
    first = start
    while first > 0 and all(_is_missing(rows[first - 1].cell(k)) for k in numeric):
        first -= 1  # an observation with no value is no row of headings
    is_under_headings = first > 0 and len(rows[first - 1].cells) >= len(rows[start].cells)
    if start == 0 and start + 1 < len(rows) and _is_of_years(rows[0]) and not _is_of_years(rows[1]):
        raise InputError(
            f"Line {rows[0].line} of {path.name} may hold headings or numbers. If headings, give one of them to "
            "--column; if not, put a line of headings above it."
        )
    return first if is_under_headings else start


def _is_of_years(row: Row) -> bool:
    numbers = list(filter(_NUMBER.fullmatch, row.cells))
    return (
        len(row.cells) > 1
        and bool(numbers)
        and all(re.fullmatch(r"(19|20)[0-9]{2}", cell) for cell in numbers)
    )


def _has_headings(row: Row, columns: Sequence[str]) -> bool:
    names = {
        name.strip().casefold() for name in columns if not (name.isdecimal() and int(name) <= len(row.cells))
    }
    return bool(names) and names <= {cell.casefold() for cell in row.cells}


def _is_missing(cell: str) -> bool:
    return not cell or bool(_NOT_A_HEADING.fullmatch(cell))


def _below_titles(rows: list[Row]) -> int:
    """The place of the last row of words that has only titles above it."""
    for k in range(min(len(rows) - 1, _LONGEST_PREAMBLE), 0, -1):
        is_header = not any(_NOT_A_HEADING.fullmatch(cell) for cell in rows[k].cells)
        above_is_title = not any(_is_missing(row.cells[0]) for row in rows[:k])
        if (
            is_header
            and above_is_title
            and not any(_holds_data(row) and len(row.cells) == len(rows[k].cells) for row in rows[:k])
        ):
            return k
    return 0


def _holds_data(row: Row) -> bool:
    return any(_NUMBER.fullmatch(cell) for cell in row.cells)


def _heads_numbers(row: Row, below: Row) -> bool:
    pairs = zip(row.cells, below.cells, strict=False)
    return any(
        cell.isalpha() and not _NOT_A_HEADING.fullmatch(cell) and _NUMBER.fullmatch(under)
        for cell, under in pairs
    )


def _places(
    header: Row, body: list[Row], columns: Sequence[str], wanted: Sequence[str], path: Path
) -> list[int]:
    headings = [cell.casefold() for cell in header.cells]
    width = max(len(row.cells) for row in body)
    listing = ", ".join(header.cells) or f"numbered 1 to {width}"
    if not columns:
        numeric = [k for k in range(width) if any(re.search("[0-9]", row.cell(k)) for row in body[:1000])]
        if width == len(wanted) > 1 and all(name.casefold() in headings for name in wanted):
            columns = wanted
        elif len(numeric) == len(wanted):
            return numeric
        elif all(name.casefold() in headings for name in wanted):
            columns = wanted
        else:
            raise InputError(
                f"{path.name} has {width} columns ({listing}); choose with --column. "
                "If its commas are decimal marks, put a heading above the numbers."
            )
    if len(columns) != len(wanted):
        raise InputError(f"Give --column once for each of {', '.join(wanted)}.")
    places = []
    for column in columns:
        if headings.count(column.strip().casefold()) > 1:
            raise InputError(f"{path.name} has several columns called {column!r}. Choose by number.")
        if column.strip().casefold() in headings:
            places.append(headings.index(column.strip().casefold()))
        elif column.isdecimal() and 1 <= int(column) <= width:
            places.append(int(column) - 1)
        else:
            raise InputError(f"{path.name} has no column {column!r}. Its columns are {listing}.")
    return places


def _not_a_number(row: Row, place: int, header: Row, path: Path) -> InputError:
    cell = row.cell(place)
    column = repr(header.cell(place)) if header.cell(place) else place + 1
    may_be_units = row.line == header.line + 1 and not _is_missing(cell)
    return InputError(
        f"Line {row.line} of {path.name} has {repr(cell[:40]) if cell else 'an empty cell'} in column {column}, where "
        f"a number belongs. Mend the value, or delete the row{' if it holds units' if may_be_units else ''}."
    )


def _numbers(body: list[Row], place: int, header: Row, delimiter: str, path: Path) -> list[float]:
    cells = [row.cell(place) for row in body]
    marked = {mark: [k for k, cell in enumerate(cells) if mark in cell] for mark in ".,"}
    if marked["."] and marked[","]:
        row = body[max(marked["."][0], marked[","][0])]
        raise InputError(
            f"Line {row.line} of {path.name}: the column mixes commas and points ({row.cell(place)!r}). "
            "Use one decimal mark, and no thousands separators."
        )
    for mark, where in marked.items():
        is_usual = (mark == ",") == (delimiter == ";")
        if where and not is_usual and all(_COULD_BE_THOUSANDS.fullmatch(cells[k]) for k in where):
            raise InputError(
                f"Line {body[where[0]].line} of {path.name}: in {cells[where[0]]!r}, {mark!r} could be a decimal "
                "mark or a thousands separator. Save the file with commas between cells and plain decimal points."
            )
    values = []
    for row, cell in zip(body, cells, strict=True):
        if not _PLAIN.fullmatch(cell := cell.replace(",", ".")):
            raise _not_a_number(row, place, header, path)
        values.append(float(cell))
    return values
