"""What a document is made of, once its mathematics is laid out."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.dollarmath import dollarmath_plugin

from symprior.rendering.boxes import Box
from symprior.rendering.layout import Block

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@functools.cache
def _markdown() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("entity")
    return parser.use(
        dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True
    )


@dataclass(frozen=True)
class Prose:
    """Markdown with $…$. Each {name} in `formulas` is replaced by that formula."""

    source: str
    formulas: Mapping[str, Box] = field(default_factory=dict)
    lead: str = ""  # bold words in front of the first paragraph

    def tree(self) -> SyntaxTreeNode:
        return SyntaxTreeNode(_markdown().parse(self.source))


@dataclass(frozen=True)
class Heading:
    """Plain text, in which only $…$ is special."""

    text: str
    level: int

    def tree(self) -> SyntaxTreeNode:
        parser = MarkdownIt("zero").use(dollarmath_plugin, allow_space=False, allow_digits=False)
        return SyntaxTreeNode(parser.parseInline(re.sub(r"[^\S\u00a0]+", " ", self.text).strip()))


@dataclass(frozen=True)
class Steps:
    blocks: Sequence[Block]
    label: str


@dataclass(frozen=True)
class Picture:
    figure: Figure
    caption: Heading
    number: int


@dataclass(frozen=True)
class Table:
    header: Sequence[Heading | Box]
    rows: Sequence[Sequence[Heading | Box]]


Item = Prose | Heading | Steps | Picture | Table


@dataclass(frozen=True)
class Document:
    name: str  # safe in a file name and in a LaTeX label
    title: str
    subtitle: str
    items: Sequence[Item]
