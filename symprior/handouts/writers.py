"""What the formats have in common: walking a document and its Markdown."""

from __future__ import annotations

import io
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

import jinja2
from markdown_it.tree import SyntaxTreeNode

from symprior.core.errors import InputError
from symprior.handouts.content import Document, Exhibit, Insert, Inserts, Item, Picture, Prose, Table, Words
from symprior.rendering import boxes
from symprior.rendering.blocks import Phrase, Place
from symprior.rendering.boxes import Box
from symprior.rendering.formats import joined
from symprior.rendering.mathematics import checked_math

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


_RELATION = r"[=<>,;&]|\\(?:approx|sim|[lg]eq?|propto|in|to|q?quad|\\)"
_OPENS, _CLOSES = (
    re.compile(rf"(?:^|[(\[{{]|{_RELATION})\s*$"),
    re.compile(rf"\s*(?:$|[-+.)\]}}]|{_RELATION})"),
)


class Writer:
    """`files` gathers the figures that must lie beside the document."""

    wrappers: ClassVar[Mapping[str, tuple[str, str]]]  # what goes round each kind of Markdown node
    is_tex: ClassVar = False

    def __init__(self, document: Document, *, fragment: bool = False) -> None:
        self.document, self.fragment = document, fragment
        self.files: dict[str, bytes] = {}

    def contents(self) -> bytes:
        return self.whole().encode("utf-8", "replace")

    def whole(self) -> str:
        raise NotImplementedError

    def text(self, text: str) -> str:
        raise NotImplementedError

    def math(self, tex: str, *, display: bool = False) -> str:
        raise NotImplementedError

    def link(self, words: str, address: str) -> str:
        return f"{words}{self.text(f' ({address})')}" if words != self.text(address) else words

    def reference(self, target: Place | Exhibit) -> str:
        return self.text(f"({self.document.numbering[target]})" if isinstance(target, Place) else str(target))

    def number(self, place: Place | None) -> str:
        """What stands beside a line: nothing, unless it is cited."""
        return self.reference(place) if place and place in self.document.numbering else ""

    def head(self) -> list[str]:
        """The title, and the lines under it."""
        return [self.inline(line) for line in (self.document.title, *self.document.details)]

    def body(self) -> str:
        return "\n".join(self.item(item) for item in self.document.items)

    def item(self, item: Item) -> str:
        return str(getattr(self, type(item).__name__.lower())(item))

    def inline(self, part: Words | Box) -> str:
        return self.math(part.tex) if isinstance(part, Box) else self.node(part.tree(), part.inserts)

    def phrase(self, phrase: Phrase) -> str:
        return joined(phrase, self.text, self.inline, self.reference)

    def caption(self, item: Picture | Table) -> str:
        return self.reference(item.exhibit) + (
            self.text(": ") + self.inline(item.caption) if item.caption.text else ""
        )

    def prose(self, prose: Prose) -> str:
        return "".join(self.paragraphs(prose))

    def paragraphs(self, prose: Prose) -> list[str]:
        children = prose.tree().children
        found = [self.node(child, prose.inserts) for child in children]
        if not prose.lead:
            return found
        (opening, closing), lead = (
            self.wrappers["paragraph"],
            self.text(prose.lead).join(self.wrappers["strong"]),
        )
        if found and children[0].type == "paragraph":
            return [f"{opening}{lead} {found[0].removeprefix(opening)}", *found[1:]]
        return [opening + lead + closing, *found]

    def node(self, node: SyntaxTreeNode, inserts: Inserts) -> str:
        if node.type == "text":
            pieces = (
                re.split(f"({'|'.join(map(re.escape, inserts))})", node.content)
                if inserts
                else [node.content]
            )
            return "".join(
                self._inserted(inserts[p]) if k % 2 else self.text(p) for k, p in enumerate(pieces)
            )
        if node.type in ("image", "table"):
            method = "figure" if node.type == "image" else "table"
            raise InputError(f"Prose cannot hold a Markdown {node.type}. Use Handout.{method}.")
        if node.type.startswith("math_"):
            return self.math(self._own_math(node.content, inserts), display=node.type != "math_inline")
        if node.type in ("code_inline", "fence", "code_block"):
            return self.code(node.content, is_block=node.type != "code_inline")
        inside = "".join(self.node(child, inserts) for child in node.children)
        if node.type == "link":
            return self.link(inside, str(node.attrs["href"]))
        return self.wrapped(node, inside)

    def _inserted(self, insert: Insert) -> str:
        if isinstance(insert, Place | Exhibit):
            return self.reference(insert)
        return self.text(insert) if isinstance(insert, str) else self.inline(insert)

    def _own_math(self, tex: str, inserts: Inserts) -> str:
        r"""Braces are LaTeX's too, so the {p} of \hat{p} or x^{p} is a placeholder only if it has a format."""

        def filled(match: re.Match[str]) -> str:
            insert = inserts.get(match[2])
            if not isinstance(insert, Box) or (match[1] is not None and ":" not in match[2]):
                return match[0]
            before, after = tex[: match.start(2)], tex[match.end() :]
            is_loose = _OPENS.search(before) and _CLOSES.match(after)
            level = boxes.ATOM if after.lstrip()[:1] in ("^", "!") else boxes.SUM if is_loose else boxes.POWER
            return f"{match[1] or ''}{{{boxes.tight(insert, level).tex}}}"

        tex = re.sub(r"(\\[A-Za-z]+|[_^]|(?<=[}\]])(?=\{))?(\{[^{}]+\})", filled, tex)
        return checked_math(tex, self.document.macros, portable=not self.is_tex)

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
        name = f"{self.document.name}-figure-{picture.exhibit.number}.{kind}"
        if name not in self.files:
            self.files[name] = image(picture.figure, kind)
        return name


def share_of_the_page(picture: Picture) -> float:
    return min(1.0, float(picture.figure.get_figwidth()) / 6.4)


def image(figure: Figure, kind: str) -> bytes:
    """The same bytes on every run."""
    import matplotlib

    dates = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
    with matplotlib.rc_context({"svg.hashsalt": "symprior"}):
        figure.savefig(buffer := io.BytesIO(), format=kind, metadata=dates.get(kind), dpi=160)
    figure.set_layout_engine("none")  # each further layout would move things by a hair
    return buffer.getvalue()
