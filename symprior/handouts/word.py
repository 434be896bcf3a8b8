"""Documents as Word files with native equations. Pandoc makes them from HTML that has the formulas in LaTeX."""

from __future__ import annotations

import base64
import html
import re
from collections.abc import Callable

from symprior.handouts import pandoc
from symprior.handouts.content import Cell, Picture
from symprior.handouts.html import HtmlWriter
from symprior.handouts.writers import image, share_of_the_page
from symprior.parsing.latex.tokens import tokens_of
from symprior.rendering.blocks import Display
from symprior.rendering.brackets import pairs
from symprior.rendering.formats import aligned

_NOTHING = (
    "\\text{\N{ZERO WIDTH SPACE}}"  # LibreOffice takes no empty cell, nor a sign with nothing before it
)
_TEXT_WIDTH = 6.4  # inches


def _as_an_array(tex: str) -> str:
    """LibreOffice misreads the alignment marks that Pandoc makes of `aligned`."""
    if r"\begin{aligned}" not in tex:
        return tex
    tex = tex.replace(r"\begin{aligned}", rf"\begin{{array}}{{rlll}}{_NOTHING}").replace(
        "end{aligned}", "end{array}"
    )
    return tex.replace(" & ", f"{_NOTHING} & {_NOTHING}")


def _with_whole_brackets(tex: str) -> str:
    """In (a + b)^2 the power must be the bracket's. Pandoc would give it to the closing sign alone."""
    tokens = ["", *tokens_of(tex)]

    def is_plain(bracket: str) -> Callable[[int], object]:
        return lambda k: tokens[k] == bracket and not re.match(r"\\(left|right|[Bb]ig)", tokens[k - 1])

    for start, stop in list(pairs(tokens, is_plain("("), is_plain(")"))):
        if tokens[stop + 1 : stop + 3] in (["^", "{"], ["_", "{"]):
            tokens[start], tokens[stop] = r"\left(", r"\right)"
    return "".join(tokens)


class WordWriter(HtmlWriter):
    def contents(self) -> bytes:
        title, *details = self.head()
        styled = [
            ("Title", title),
            *(("Subtitle" if k == 0 else "Author", line) for k, line in enumerate(details)),
        ]
        head = "".join(f'<div custom-style="{style}"><p>{line}</p></div>' for style, line in styled if line)
        return pandoc.converted(head + self.body(), "--from=html", "--to=docx", "--shift-heading-level-by=-1")

    def math(self, tex: str, *, display: bool = False) -> str:
        tex = _as_an_array(tex)
        annotation = (
            f'<annotation encoding="application/x-tex">{html.escape(_with_whole_brackets(tex))}</annotation>'
        )
        formula = f"<semantics>{annotation}</semantics></math>"
        return f'<p><math display="block">{formula}</p>' if display else f"<math>{formula}"

    def display(self, display: Display) -> str:
        rows = (
            rf"{_NOTHING}{left} & {_NOTHING}{right} & \quad {reason}{_NOTHING} & \quad {number}{_NOTHING}"
            for left, right, reason, number in aligned(display, self.document.numbering)
        )
        tex = r"\begin{array}{rlll}" + r" \\ ".join(rows) + r"\end{array}"
        return self.math(tex, display=True)

    def graphic(self, picture: Picture) -> str:
        data = base64.b64encode(image(picture.figure, "png")).decode()
        return f'<img width="{share_of_the_page(picture) * _TEXT_WIDTH:.2f}in" src="data:image/png;base64,{data}">'

    def cell(self, cell: Cell) -> str:
        return self.inline(cell)
