"""The command that finds the wrong lines in a file of notes."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

import symprior
from symprior.core.errors import InputError

_PATIENCE = 2.0  # seconds before a progress bar appears


@click.command()
@click.argument("file", type=Path)
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option(
    "-o", "--output", type=Path, metavar="FILE", help="Also write the typeset report, as an .html file."
)
@click.option("--time-limit", type=float, help="In seconds for each step; 3 by default.")
def audit(file: Path, form: str, output: Path | None, time_limit: float | None) -> int:
    """Find the wrong lines in notes written in LaTeX or Markdown.

    \b
    symprior audit notes.tex
    symprior audit notes.qmd -o report.html

    Exit status: 0 if no step is wrong, 1 if one is, 2 if the file cannot be read.
    """
    if output is not None and output.suffix.lower() != ".html":
        raise InputError(f"{output.name} must end in .html.")
    if output is not None and output.resolve() == file.resolve():
        raise InputError("-o names the file that is to be audited.")
    with _progress_bar() as progress:
        found = symprior.audit(file, time_limit=time_limit, progress=progress)
    for problem in found.problems:
        click.echo(problem, err=True)
    click.echo(found.json() if form == "json" else str(found))
    if output is not None:
        from symprior.handouts.files import write_all  # --help does not wait for SymPy

        write_all({output: found.html().encode()})
    return 1 if found.wrong else 0


@contextlib.contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    started, bars = time.monotonic(), list[Any]()
    with contextlib.ExitStack() as stack:

        def show(done: int, total: int) -> None:
            if not bars and sys.stderr.isatty() and time.monotonic() - started > _PATIENCE:
                bars.append(
                    stack.enter_context(click.progressbar(length=total, label="Auditing", file=sys.stderr))
                )
            for bar in bars:
                bar.update(done - bar.pos)

        yield show
