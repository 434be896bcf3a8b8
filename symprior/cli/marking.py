"""The command that checks a person's own chain of lines."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import click

import symprior
from symprior.cli.operations import known_option
from symprior.cli.reporting import Report, output_options
from symprior.core.errors import InputError


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--over", metavar="SETS", help="The variables; a factor dropped at ∝ must be free of them.")
@known_option
@output_options
def check(file: Path, over: str | None, known: str | None, **report: Any) -> int:
    """Find the first line of a derivation that does not follow.

    \b
    symprior check steps.txt

    \b
    The file has one step a line, and may declare its own symbols:
      over: 0 < p < 1
      known: n in 1..oo
      n*p/p^2 + (n - n*p)/(1 - p)^2
      = n/p + n/(1 - p)
      = n/(p*(1 - p))
    """
    try:
        lines = file.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise InputError(f"{file.name} is not UTF-8 text. Save it as UTF-8.") from None
    tables = {"over": [over], "known": [known]}
    for k, line in enumerate(lines):
        if found := re.match(r"\s*(over|known)\s*:([^#]*)", line, re.IGNORECASE):
            tables[found[1].lower()].append(found[2])
            lines[k] = ""  # so that the numbers of the lines stay those of the file
    over, known = (", ".join(filter(None, parts)) for parts in tables.values())
    return Report(**report).run(symprior.check_steps, lines, over=over, known=known)
