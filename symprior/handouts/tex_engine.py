"""Compiling LaTeX with whichever TeX is installed, with shell escape off."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from symprior.core.errors import InputError

_LATEX_OPTIONS = ["-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error"]
_ENGINES = {
    "pdflatex": _LATEX_OPTIONS,
    "latexmk": ["-norc", "-pdf", *_LATEX_OPTIONS],
    "tectonic": ["--untrusted"],
}
_SECONDS_TO_COMPILE = 300
_MOST_RUNS = 4


def installed() -> str | None:
    return next((name for name in _ENGINES if shutil.which(name)), None)


def compiled(source: bytes, figures: Mapping[str, bytes], engine: str) -> bytes:
    """It is run again until the references settle."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in {**figures, "document.tex": source}.items():
            Path(folder, name).write_bytes(content)
        has_references = b"ref{" in source or b"{beamer}" in source
        for _ in range(_MOST_RUNS):
            if "Rerun to get" not in _run(engine, folder) or not has_references or engine != "pdflatex":
                break  # the other engines rerun themselves
        return Path(folder, "document.pdf").read_bytes()


def _run(engine: str, folder: str) -> str:
    settings = {
        **os.environ,
        "SOURCE_DATE_EPOCH": "0",
        "openin_any": "p",
        "openout_any": "p",
        "max_print_line": "999",
    }
    try:
        run = subprocess.run(
            [engine, *_ENGINES[engine], "document.tex"], cwd=folder, env=settings, stdin=subprocess.DEVNULL,
            capture_output=True, text=True, errors="replace", timeout=_SECONDS_TO_COMPILE, check=False,
        )  # fmt: skip
    except subprocess.TimeoutExpired:
        raise InputError(f"{engine} did not finish within {_SECONDS_TO_COMPILE} s.") from None
    log = run.stdout + run.stderr
    if run.returncode:
        raise InputError(f"{engine} could not compile the document:\n{log[max(log.find('! '), 0) :][:500]}")
    return log
