"""The text of a user's file, and a model or a prior that is written in one."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from symprior.core.errors import InputError

_LARGEST_MODEL = 100_000  # bytes
_DECLARATION = re.compile(r"\s*([A-Za-z]+)\s*:(?!=)([^#]*)")


class Written(NamedTuple):
    """The lines of a model or a prior, and the text of each table that goes with them."""

    lines: str
    tables: Mapping[str, str]

    def table(self, key: str, more: str | None) -> str:
        """With any further declarations that the caller gave."""
        return ", ".join(filter(None, (self.tables.get(key), more)))


def read_text(path: Path, largest: int, saved_as: str, errors: str = "strict") -> str:
    try:
        if path.stat().st_size > largest:
            raise InputError(f"{path.name} is larger than the limit of {largest / 10**6:g} MB.")
        text = path.read_text(encoding="utf-8-sig", errors=errors)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as {saved_as}.")
    return text.rstrip("\x1a")


def read_written(path: Path, keys: Sequence[str]) -> Written:
    """A line such as "params: theta > 0" declares symbols. Every other line is part of the density."""
    lines, tables = [], dict[str, list[str]]()
    for number, line in enumerate(read_text(path, _LARGEST_MODEL, "plain text in UTF-8").splitlines(), 1):
        if (declaration := _DECLARATION.match(line)) is None:
            lines.append(line)
        elif (key := declaration[1].lower()) in keys:
            tables.setdefault(key, []).append(declaration[2].strip().strip(",;"))
        else:
            allowed = ", ".join(f"{key}:" for key in keys)
            raise InputError(
                f"Line {number} of {path.name} starts with {key}:, and not with one of {allowed}"
            )
    if not any(line.partition("#")[0].strip() for line in lines):
        raise InputError(f"{path.name} has no density in it.")
    return Written(
        "\n".join(lines).strip(), {key: ", ".join(filter(None, own)) for key, own in tables.items()}
    )
