"""Writing a document to disk, whole or not at all."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from symprior.core.errors import InputError
from symprior.handouts.content import Document
from symprior.handouts.html import HtmlWriter
from symprior.handouts.markdown import MarkdownWriter
from symprior.handouts.tex import MARK, TexWriter

WRITERS = {".tex": TexWriter, ".pdf": TexWriter, ".html": HtmlWriter, ".md": MarkdownWriter}
_LATEX_OPTIONS = ["-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error"]
_ENGINES = {
    "pdflatex": _LATEX_OPTIONS,
    "latexmk": ["-norc", "-pdf", *_LATEX_OPTIONS],
    "tectonic": ["--untrusted"],
}
_SECONDS_TO_COMPILE = 300


def tex_engine() -> str | None:
    return next((name for name in _ENGINES if shutil.which(name)), None)


def rendered(document: Document, path: Path, *, fragment: bool = False) -> dict[Path, bytes]:
    """Every file that writing the document to `path` makes."""
    suffix = path.suffix.lower()
    if suffix not in WRITERS:
        raise InputError(f"{path.name} must end in one of {', '.join(WRITERS)}.")
    if fragment and suffix == ".pdf":
        raise InputError("A PDF cannot be a fragment. Write .tex for \\input.")
    writer = WRITERS[suffix](document, fragment=fragment)
    text = writer.whole().encode("utf-8", "replace")
    figures = {path.with_name(name): content for name, content in writer.files.items()}
    if suffix != ".pdf":
        return {**figures, path: text}
    if (engine := tex_engine()) is None:
        source = _free_tex_path(path)
        write_all({**figures, source: text})
        raise InputError(
            f"No TeX was found, so {source} was written instead. For a PDF install TeX Live, MiKTeX or "
            "tectonic; or ask for .html, which needs no TeX."
        )
    return {path: _compiled(text, writer.files, engine)}


def _free_tex_path(path: Path) -> Path:
    """Nobody asked for this file, so it may replace only one that we wrote."""
    source = path.with_suffix(".tex")
    while source.exists() and not source.read_bytes().startswith(MARK.encode()):
        source = source.with_stem(source.stem + "-symprior")
    return source


def _compiled(source: bytes, figures: Mapping[str, bytes], engine: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in {**figures, "document.tex": source}.items():
            Path(folder, name).write_bytes(content)
        settings = {**os.environ, "SOURCE_DATE_EPOCH": "0", "openin_any": "p", "openout_any": "p"}
        command = [engine, *_ENGINES[engine], "document.tex"]
        try:
            run = subprocess.run(
                command, cwd=folder, env=settings, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                errors="replace", timeout=_SECONDS_TO_COMPILE, check=False,
            )  # fmt: skip
        except subprocess.TimeoutExpired:
            raise InputError(f"{engine} did not finish within {_SECONDS_TO_COMPILE} s.") from None
        if run.returncode:
            log = run.stdout + run.stderr
            raise InputError(
                f"{engine} could not compile the document:\n{log[max(log.find('! '), 0) :][:500]}"
            )
        return Path(folder, "document.pdf").read_bytes()


def write_all(files: Mapping[Path, bytes]) -> None:
    """Each file is written beside its place and then moved there, so that none is ever half written."""
    staged = {path: path.with_name(f".{path.name}.{os.getpid()}.part") for path in files}
    try:
        for path, content in files.items():
            if path.is_dir():
                raise InputError(f"{path} is a folder.")
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path].write_bytes(content)
        for path, part in staged.items():
            part.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    finally:
        for part in filter(os.path.exists, staged.values()):
            part.unlink()
