"""What the formats have in common: walking a document and its Markdown."""

from __future__ import annotations

import io
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

import jinja2
from markdown_it.tree import SyntaxTreeNode

from symprior.core.errors import InputError
from symprior.handouts.content import Document, Heading, Item, Picture, Prose
from symprior.rendering.boxes import Box
from symprior.rendering.safety import checked_math

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("symprior.handouts"),
    autoescape=jinja2.select_autoescape(["html"]),
    trim_blocks=True,
    keep_trailing_newline=True,
    # The usual delimiters are everyday LaTeX.
    block_start_string="<%",
    block_end_string="%>",
    variable_start_string="<<",
    variable_end_string=">>",
    comment_start_string="<#",
    comment_end_string="#>",
)


class Writer:
    """`files` gathers the figures that must lie beside the document."""

    wrappers: ClassVar[Mapping[str, tuple[str, str]]]  # what goes round each kind of Markdown node

    def __init__(self, document: Document, *, fragment: bool = False) -> None:
        self.document, self.fragment = document, fragment
        self.files: dict[str, bytes] = {}

    def whole(self) -> str:
        raise NotImplementedError

    def text(self, text: str) -> str:
        raise NotImplementedError

    def math(self, tex: str, *, display: bool = False) -> str:
        raise NotImplementedError

    def link(self, words: str, address: str) -> str:
        return f"{words} ({self.text(address)})" if words != self.text(address) else words

    def body(self) -> str:
        return "\n".join(self.item(item) for item in self.document.items)

    def item(self, item: Item) -> str:
        return str(getattr(self, type(item).__name__.lower())(item))

    def inline(self, part: Heading | Box) -> str:
        return self.math(part.tex) if isinstance(part, Box) else self.node(part.tree(), {})

    def prose(self, prose: Prose) -> str:
        text = self.node(prose.tree(), prose.formulas)
        opening, (before, after) = self.wrappers["paragraph"][0], self.wrappers["strong"]
        lead = f"{before}{self.text(prose.lead)}{after} " if prose.lead else ""
        return opening + lead + text.removeprefix(opening) if text.startswith(opening) else lead + text

    def node(self, node: SyntaxTreeNode, formulas: Mapping[str, Box]) -> str:
        if node.type == "text":
            pieces = (
                re.split(r"\{(" + "|".join(map(re.escape, formulas)) + r")\}", node.content)
                if formulas
                else [node.content]
            )
            return "".join(
                self.math(formulas[p].tex) if k % 2 else self.text(p) for k, p in enumerate(pieces)
            )
        if node.type in ("image", "table"):
            method = "figure" if node.type == "image" else "table"
            raise InputError(f"Prose cannot hold a Markdown {node.type}. Use Handout.{method}.")
        if node.type.startswith("math_"):
            return self.math(checked_math(node.content), display=node.type != "math_inline")
        if node.type in ("code_inline", "fence", "code_block"):
            return self.code(node.content, is_block=node.type != "code_inline")
        inside = "".join(self.node(child, formulas) for child in node.children)
        if node.type == "link":
            return self.link(inside, str(node.attrs["href"]))
        return self.wrapped(node, inside)

    def wrapped(self, node: SyntaxTreeNode, inside: str) -> str:
        before, after = self.wrappers.get(node.type, ("", ""))
        return before + inside + after

    def code(self, code: str, *, is_block: bool) -> str:
        before, after = self.wrappers["code"]
        lines = self.wrappers["hardbreak"][0].join(
            before + self.text(line) + after for line in code.rstrip("\n").split("\n")
        )
        return lines.join(self.wrappers["paragraph"]) if is_block else lines

    def saved(self, picture: Picture, kind: str) -> str:
        """Keep a figure as a file beside the document, and return its name."""
        name = f"{self.document.name}-figure-{picture.number}.{kind}"
        self.files[name] = image(picture.figure, kind)
        return name


def image(figure: Figure, kind: str) -> bytes:
    """The same bytes on every run."""
    import matplotlib

    dates = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
    with matplotlib.rc_context({"svg.hashsalt": "symprior"}):
        figure.savefig(buffer := io.BytesIO(), format=kind, metadata=dates.get(kind), dpi=160)
    figure.set_layout_engine("none")  # each further layout would move things by a hair
    return buffer.getvalue()
