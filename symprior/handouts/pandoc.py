"""Pandoc, from the extra symprior[pdf]. It may read no file and fetch nothing."""

from __future__ import annotations

import importlib.util
import os
import re
import subprocess

from symprior.core.errors import InputError

INSTALL = 'pip install "symprior[pdf]"'
_SECONDS = 300


def is_installed(*modules: str) -> bool:
    return all(importlib.util.find_spec(module) for module in ("pypandoc", *modules))


def converted(source: str, *options: str) -> bytes:
    import pypandoc

    command = [pypandoc.get_pandoc_path(), "--sandbox", "--fail-if-warnings", "--output=-", *options]
    settings = {**os.environ, "SOURCE_DATE_EPOCH": "315532800"}  # the first date that a zip file can hold
    try:
        run = subprocess.run(
            command,
            input=source.encode("utf-8", "replace"),
            env=settings,
            capture_output=True,
            timeout=_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"Pandoc did not finish within {_SECONDS} s.") from None
    if run.returncode:
        log = run.stderr.decode("utf-8", "replace")
        if formula := re.search(r"Could not convert TeX math (.*?), rendering as TeX", log, re.DOTALL):
            raise InputError(
                f"${formula[1]}$ cannot be typeset without TeX. Write it more plainly, or ask for .tex."
            )
        raise InputError(f"Pandoc could not convert the document:\n{log[:500]}")
    return run.stdout
