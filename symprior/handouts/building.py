"""Running handout scripts, rechecking their steps, and writing their files."""

from __future__ import annotations

import functools
import itertools
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from symprior.core.errors import FailedStep, InputError, SympriorError
from symprior.handouts import files, variants
from symprior.handouts.composing import Version
from symprior.handouts.handout import Handout
from symprior.handouts.workers import each


@dataclass(frozen=True)
class Order:
    """What to make of each script."""

    out: Path
    formats: Sequence[str]
    versions: Sequence[Version]
    fragment: bool = False
    variants: int | None = None
    seed: int = 0
    workers: int = 1


def scripts_in(source: Path) -> list[Path]:
    found = (
        sorted(p for p in source.glob("*.py") if not p.name.startswith("_")) if source.is_dir() else [source]
    )
    if not found:
        raise InputError(f"{source} has no Python scripts.")
    return found


class Job(NamedTuple):
    script: Path
    variant: int | None


class Made(NamedTuple):
    """A job's files, or else why it has none. An error's own class may not survive the way from another process."""

    files: dict[Path, bytes]
    fault: str = ""
    has_a_wrong_step: bool = False


def build(scripts: Sequence[Path], order: Order, progress: Callable[[int], None]) -> Iterator[Made]:
    """For each script in turn, write every Handout that it leaves at its top level, or else none of them."""
    numbers = [None] if order.variants is None else range(1, order.variants + 1)
    jobs = [Job(script, number) for script in scripts for number in numbers]
    share = replace(order, workers=min(order.workers, 2)) if jobs[1:] else order  # for each one's rechecks
    outcomes = each(functools.partial(_made, share), jobs, order.workers)
    for _ in scripts:
        parts = []
        for number in numbers:
            parts.append(next(outcomes) or Made({}, "Its process ended before it was done."))
            if number is not None and not any(part.fault for part in parts):
                progress(number)
        whole = Made({path: content for part in parts for path, content in part.files.items()})
        yield next((part for part in parts if part.fault), None) or _written(whole)


def _written(made: Made) -> Made:
    try:
        files.write_all(made.files)
    except SympriorError as error:
        return Made({}, str(error))
    return made


def _made(order: Order, job: Job) -> Made:
    ending = "" if job.variant is None else f"-{job.variant:0{max(2, len(str(order.variants)))}}"
    found: dict[Path, bytes] = {}
    try:
        with variants.running(order.seed, job.variant):
            handouts = _run(job.script)
        for name, handout in handouts.items():
            handout.rechecker.require_all_to_hold(order.workers)
            found |= _files(
                handout, job.script.stem + ("" if len(handouts) == 1 else f"-{name}") + ending, order
            )
    except SympriorError as error:
        return Made({}, str(error), isinstance(error, FailedStep))
    return Made(found)


def _files(handout: Handout, stem: str, order: Order) -> dict[Path, bytes]:
    made: dict[Path, bytes] = {}
    for version, kind in itertools.product(order.versions, order.formats):
        ending = "-slides.tex" if kind == "beamer" else f".{kind}"
        path = order.out / f"{stem}{'' if version == 'handout' else '-' + version}{ending}"
        is_fragment = order.fragment and kind not in ("pdf", "docx")
        made |= handout.files(path, version=version, fragment=is_fragment, slides=kind == "beamer")
    return made


def _run(script: Path) -> dict[str, Handout]:
    """A script is its author's own program, and runs as one, with its folder importable."""
    sys.path.insert(0, str(script.parent))
    try:
        names = runpy.run_path(str(script), run_name="__main__")
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno
            for frame in traceback.extract_tb(error.__traceback__)
            if frame.filename == str(script)
        ]
        place = f"Line {lines[-1]}: " if lines else ""
        raise InputError(f"{place}{type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(str(script.parent))
    found = {
        id(value): (name, value) for name, value in reversed(names.items()) if isinstance(value, Handout)
    }
    if not found:
        raise InputError(
            "The script leaves no Handout at its top level. Start a helper's name with _ to skip it."
        )
    return dict(reversed(found.values()))
