"""What a document is made of, once its mathematics is laid out."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.dollarmath import dollarmath_plugin

from symprior.parsing.latex.macros import Macros
from symprior.rendering.blocks import Block, Numbering, Place
from symprior.rendering.boxes import Box

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Exhibit:
    """A figure or a table, as prose refers to it."""

    kind: Literal["Figure", "Table"]
    number: int

    def __str__(self) -> str:
        return f"{self.kind}\N{NO-BREAK SPACE}{self.number}"


Insert = str | Box | Place | Exhibit
Inserts = Mapping[str, Insert]  # by the placeholder that it replaces, braces and all


@functools.cache
def _markdown() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("entity")
    return parser.use(
        dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True
    )


@functools.cache
def _plain_text() -> MarkdownIt:
    return MarkdownIt("zero").use(dollarmath_plugin, allow_space=False, allow_digits=False)


@dataclass(frozen=True)
class Prose:
    """Markdown with $…$."""

    source: str
    inserts: Inserts = field(default_factory=dict)
    lead: str = ""  # bold words in front of the first paragraph

    def tree(self) -> SyntaxTreeNode:
        return SyntaxTreeNode(_markdown().parse(self.source))


@dataclass(frozen=True)
class Words:
    """Plain text, in which only $…$ is special."""

    text: str
    inserts: Inserts = field(default_factory=dict)

    def tree(self) -> SyntaxTreeNode:
        return SyntaxTreeNode(_plain_text().parseInline(re.sub(r"[^\S\u00a0]+", " ", self.text).strip()))


@dataclass(frozen=True)
class Heading:
    words: Words
    level: int


@dataclass(frozen=True)
class Steps:
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Picture:
    figure: Figure
    caption: Words
    exhibit: Exhibit


Cell = Words | Box


@dataclass(frozen=True)
class Table:
    header: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]
    caption: Words
    exhibit: Exhibit

    @functools.cached_property
    def alignments(self) -> list[Literal["left", "right"]]:
        """Numbers go to the right."""
        columns = zip(*self.rows, strict=True)
        return [
            "right" if all(re.fullmatch(r"[\d.,−%() ]*", c.text) for c in column) else "left"
            for column in columns
        ]


Item = Prose | Heading | Steps | Picture | Table


@dataclass(frozen=True)
class Document:
    name: str  # safe in a file name and in a LaTeX label
    title: Words
    details: Sequence[Words]  # the lines under the title
    items: Sequence[Item]
    numbering: Numbering
    macros: Macros
