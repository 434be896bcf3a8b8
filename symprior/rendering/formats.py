"""Laid-out blocks as LaTeX, Markdown and terminal text."""

from __future__ import annotations

import re
import textwrap
import unicodedata
from collections.abc import Callable, Sequence

from immutabledict import immutabledict

from symprior.rendering.blocks import Block, Display, Numbering, Paragraph, Phrase, Place, Row
from symprior.rendering.boxes import Box
from symprior.rendering.safety import escaped

_TERMINAL_WIDTH = 100
_SHORT_FORMULA = 50  # characters of LaTeX
_UNNUMBERED: Numbering = immutabledict()


def joined(
    phrase: Phrase, text: Callable[[str], str], math: Callable[[Box], str], cite: Callable[[Place], str] = str
) -> str:
    return "".join(
        text(p) if isinstance(p, str) else math(p) if isinstance(p, Box) else cite(p) for p in phrase
    )


def breakable(tex: str) -> str:
    return tex.replace(", ", r",\allowbreak ") if len(tex) > _SHORT_FORMULA else tex


class Latex:
    """It needs only amsmath and amssymb. Subclasses number the lines, or reveal them in turn."""

    def cite(self, place: Place) -> str:
        raise NotImplementedError

    def tag(self, place: Place | None) -> str:
        return r"\notag"

    def cell(self, tex: str) -> str:
        return tex

    def phrase(self, phrase: Phrase) -> str:
        return joined(phrase, escaped, lambda box: f"${breakable(box.tex)}$", self.cite)

    def blocks(self, blocks: Sequence[Block]) -> str:
        text = ""
        for block in blocks:
            if isinstance(block, Display):
                text += self.display(block)
            else:
                text += ("\n" if text and not text.endswith("{alignat}\n") else "") + self.paragraph(block)
        return text

    def paragraph(self, paragraph: Paragraph) -> str:
        return self.phrase(paragraph.phrase) + "\n"

    def display(self, display: Display) -> str:
        lines = (self.row(row, _left(row, display, k == 0)) for k, row in enumerate(display.rows))
        return "\\begin{alignat}{2}\n" + " \\\\\n".join(lines) + "\n\\end{alignat}\n"

    def row(self, row: Row, left: str) -> str:
        words = r"\\{}".join(map(self.phrase, row.reasons))
        words = rf"\begin{{tabular}}{{@{{}}l@{{}}}}{words}\end{{tabular}}" if row.is_stacked else words
        reason = " &\\qquad& " + self.cell(rf"\text{{\small {words}}}") if row.reason else ""
        return f"{self.cell(left)} &{self.cell(row.right.tex)}{reason} {self.tag(row.place)}".strip()


def _left(row: Row, display: Display, is_first: bool) -> str:
    """The first row is padded to the widest name, so that neighbouring displays line up."""
    if is_first and display.indent.tex and all(other.left != display.indent for other in display.rows):
        return rf"\hphantom{{{display.indent.tex}}}\llap{{$\displaystyle {row.left.tex}$}}"
    return row.left.tex


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>#$|~&!{}@^])", r"\\\1", text)


def without_tags(tex: str) -> str:
    """A Markdown reader that knows no mathematics must not find an HTML tag in a formula."""
    return re.sub(r"<(?! )", "< ", tex)


def aligned(display: Display, numbering: Numbering) -> list[list[str]]:
    """Each row's two sides, reason and number, as cells of one formula."""
    return [
        [
            row.left.tex,
            row.right.tex,
            _reason_as_a_formula(row),
            rf"\text{{({numbering[row.place]})}}" if row.place and row.place in numbering else "",
        ]
        for row in display.rows
    ]


def _reason_as_a_formula(row: Row) -> str:
    lines = (
        joined(part, lambda words: rf"\text{{{words}}}", lambda box: f"{{{box.tex}}}") for part in row.reasons
    )
    return r"\begin{array}{l}" + r" \\ ".join(lines) + r"\end{array}" if row.is_stacked else next(lines)


def as_markdown(blocks: Sequence[Block], numbering: Numbering = _UNNUMBERED) -> str:
    def math(box: Box) -> str:
        return f"${without_tags(box.tex.strip())}$"

    parts = []
    for block in blocks:
        if isinstance(block, Paragraph):
            parts.append(joined(block.phrase, markdown_text, math, lambda place: f"({numbering[place]})"))
            continue
        rows = ("{} &{} && {} && {}".format(*cells) for cells in aligned(block, numbering))
        lines = (re.sub(r"( && )+$", "", row).strip() for row in rows)
        parts.append("$$\n\\begin{aligned}\n" + without_tags(" \\\\\n".join(lines)) + "\n\\end{aligned}\n$$")
    return "\n\n".join(parts) + "\n"


def text_phrase(phrase: Phrase) -> str:
    return joined(phrase, str, lambda box: box.text)


def _columns(text: str) -> int:
    return sum(not unicodedata.combining(character) for character in text)


def as_text(blocks: Sequence[Block]) -> str:
    lines: list[str] = []
    for block in blocks:
        if isinstance(block, Paragraph):
            lines += textwrap.wrap(
                text_phrase(block.phrase), _TERMINAL_WIDTH, break_long_words=False, break_on_hyphens=False
            )
            continue
        indent = max(_columns(box.text) for box in (block.indent, *(row.left for row in block.rows)))
        rows = [
            " " * (2 + indent - _columns(row.left.text)) + row.left.text + row.right.text
            for row in block.rows
        ]
        widest = max(map(_columns, rows))
        for text, row in zip(rows, block.rows, strict=True):
            lines.append(
                f"{text}{' ' * (widest - _columns(text))}    [{text_phrase(row.reason)}]"
                if row.reason
                else text
            )
    return "\n".join(lines)
