"""Choosing a document's format, and writing it to disk whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from symprior.core.errors import InputError
from symprior.handouts import pandoc, tex_engine
from symprior.handouts.content import Document
from symprior.handouts.html import HtmlWriter
from symprior.handouts.markdown import MarkdownWriter
from symprior.handouts.slides import SlidesWriter
from symprior.handouts.tex import MARK, TexWriter
from symprior.handouts.typst import TypstWriter
from symprior.handouts.word import WordWriter
from symprior.handouts.writers import Writer
from symprior.rendering.layout import PAGE_WIDTH
from symprior.rendering.safety import is_beyond_tex

_WRITERS: dict[str, type[Writer]] = {
    ".tex": TexWriter, ".pdf": TexWriter, ".docx": WordWriter, ".html": HtmlWriter, ".md": MarkdownWriter,
}  # fmt: skip
_FRAGMENT_WIDTH = 30.2  # ems: fits LaTeX's standard classes, with a number on every line
_WORD_WIDTH = 36.0


def can_make_pdf() -> bool:
    return tex_engine.installed() is not None or pandoc.is_installed("typst")


@dataclass(frozen=True)
class Target:
    path: Path
    fragment: bool = False
    slides: bool = False

    def __post_init__(self) -> None:
        if self.suffix not in _WRITERS:
            raise InputError(f"{self.path.name} must end in one of {', '.join(_WRITERS)}.")
        if self.fragment and self.suffix in (".pdf", ".docx"):
            raise InputError(f"A {self.suffix} file cannot be a fragment. Write .tex for \\input.")
        if self.slides and _WRITERS[self.suffix] is not TexWriter:
            raise InputError("Slides are made with Beamer, so they must be .tex or .pdf.")
        if self.suffix == ".docx" and not pandoc.is_installed():
            raise InputError(f"A Word file needs Pandoc. Install it with: {pandoc.INSTALL}")

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def is_for_input(self) -> bool:
        """Then any line may be cited, by the document around it."""
        return self.fragment and self.suffix == ".tex" and not self.slides

    @property
    def width(self) -> float:
        if self.fragment and not self.slides:
            return _FRAGMENT_WIDTH
        return _WORD_WIDTH if self.suffix == ".docx" else PAGE_WIDTH

    def rendered(self, document: Document) -> dict[Path, bytes]:
        """Every file that writing the document makes."""
        writer = (SlidesWriter if self.slides else _WRITERS[self.suffix])(document, fragment=self.fragment)
        contents = writer.contents()
        if self.suffix == ".pdf":
            return {self.path: self._pdf(writer, contents)}
        return {**self._figures(writer), self.path: contents}

    def _figures(self, writer: Writer) -> dict[Path, bytes]:
        return {self.path.with_name(name): content for name, content in writer.files.items()}

    def _pdf(self, writer: Writer, latex: bytes) -> bytes:
        engine = tex_engine.installed()
        if (
            not self.slides
            and (engine is None or is_beyond_tex(latex.decode()))
            and pandoc.is_installed("typst")
        ):
            return TypstWriter(writer.document).contents()
        if engine is not None:
            return tex_engine.compiled(latex, writer.files, engine)
        source = _free_tex_path(self.path)
        write_all({**self._figures(writer), source: latex})
        remedy = "" if self.slides else f" Without it, a PDF needs: {pandoc.INSTALL}"
        raise InputError(f"No TeX was found, so {source} was written instead.{remedy}")


def _free_tex_path(path: Path) -> Path:
    """Nobody asked for this file, so it may replace only one that we wrote."""
    source = path.with_suffix(".tex")
    while source.exists() and not source.read_bytes().startswith(MARK.encode()):
        source = source.with_stem(source.stem + "-symprior")
    return source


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
