"""Running handout scripts, rechecking their steps, and writing their files."""

from __future__ import annotations

import runpy
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

from symprior.core.errors import InputError, SympriorError
from symprior.handouts import files
from symprior.handouts.handout import Handout, Version

_SECONDS_TO_VERIFY = 60


class FailedStep(SympriorError):
    """A derivation in a handout has a step that does not hold."""


def scripts_in(source: Path) -> list[Path]:
    found = (
        sorted(p for p in source.glob("*.py") if not p.name.startswith("_")) if source.is_dir() else [source]
    )
    if not found:
        raise InputError(f"{source} has no Python scripts.")
    return found


def build(
    script: Path, out: Path, formats: Sequence[str], versions: Sequence[Version], *, fragment: bool = False
) -> list[Path]:
    """Write every Handout that the script leaves at its top level. Nothing is written unless all of it can be."""
    handouts = _run(script)
    made: dict[Path, bytes] = {}
    for name, handout in handouts.items():
        for derivation in handout.derivations:
            verdict = derivation.verify(time_limit=_SECONDS_TO_VERIFY)
            if (
                verdict.status == "refuted" and derivation.topic != "chain"
            ):  # a marked chain shows its wrong line
                raise FailedStep(f"A derivation ({derivation.topic}) does not hold. {verdict.text()}")
        stem = script.stem if len(handouts) == 1 else f"{script.stem}-{name}"
        for version in versions:
            for suffix in formats:
                path = out / f"{stem}{'' if version == 'handout' else '-' + version}.{suffix}"
                made |= handout.files(path, version=version, fragment=fragment and suffix != "pdf")
    files.write_all(made)
    return list(made)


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
