"""Laid-out blocks as LaTeX, Markdown and terminal text."""

from __future__ import annotations

import re
import textwrap
import unicodedata
from collections.abc import Sequence

from symprior.rendering.boxes import Box
from symprior.rendering.layout import Block, Display, Paragraph, Row
from symprior.rendering.safety import escaped
from symprior.rendering.wording import Phrase

_TERMINAL_WIDTH = 100


def _breakable(tex: str) -> str:
    return tex.replace(", ", r",\allowbreak ")


def latex_phrase(phrase: Phrase) -> str:
    return "".join(escaped(part) if isinstance(part, str) else f"${_breakable(part.tex)}$" for part in phrase)


def _left(row: Row, display: Display, is_first: bool) -> str:
    """The first row is padded to the widest name, so that neighbouring displays line up."""
    if is_first and display.indent.tex and all(other.left != display.indent for other in display.rows):
        return rf"\hphantom{{{display.indent.tex}}}\llap{{$\displaystyle {row.left.tex}$}}"
    return row.left.tex


def as_latex(blocks: Sequence[Block], label: str | None = None) -> str:
    """It needs only amsmath and amssymb. Lines are labelled `label:1`, `label:2`, ... if a label is given."""
    text = ""
    for block in blocks:
        if isinstance(block, Paragraph):
            if text and not text.endswith("{alignat}\n"):
                text += "\n"
            text += latex_phrase(block.phrase) + "\n"
            continue
        lines = []
        for k, row in enumerate(block.rows):
            reason = rf" &\qquad& \text{{\small {latex_phrase(row.reason)}}}" if row.reason else ""
            tag = r" \notag" if row.number is None else rf" \label{{{label}:{row.number}}}" if label else ""
            lines.append(f"{_left(row, block, k == 0)} &{row.right.tex}{reason}{tag}".strip())
        text += "\\begin{alignat}{2}\n" + " \\\\\n".join(lines) + "\n\\end{alignat}\n"
    return text


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>#$|~&!{}@^])", r"\\\1", text)


def without_tags(tex: str) -> str:
    """A Markdown reader that knows no mathematics must not find an HTML tag in a formula."""
    return re.sub(r"<(?! )", "< ", tex)


def markdown_phrase(phrase: Phrase) -> str:
    return "".join(
        markdown_text(part) if isinstance(part, str) else f"${without_tags(part.tex.strip())}$"
        for part in phrase
    )


def as_markdown(blocks: Sequence[Block]) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, Paragraph):
            parts.append(markdown_phrase(block.phrase))
            continue
        lines = []
        for row in block.rows:
            reason = "".join(
                rf"\text{{{part}}}" if isinstance(part, str) else f"{{{part.tex}}}" for part in row.reason
            )
            lines.append(f"{row.left.tex} &{row.right.tex}{' && ' + reason if reason else ''}".strip())
        parts.append("$$\n\\begin{aligned}\n" + without_tags(" \\\\\n".join(lines)) + "\n\\end{aligned}\n$$")
    return "\n\n".join(parts) + "\n"


def text_phrase(phrase: Phrase) -> str:
    return "".join(part.text if isinstance(part, Box) else part for part in phrase)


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
