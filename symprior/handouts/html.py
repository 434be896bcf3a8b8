"""Documents as one HTML file that needs no network: MathML, and SVG figures."""

from __future__ import annotations

import base64
import html
from typing import ClassVar

from markupsafe import Markup

from symprior.handouts.content import Cell, Heading, Picture, Steps, Table
from symprior.handouts.mathml import mathml
from symprior.handouts.writers import TEMPLATES, Writer, image
from symprior.rendering.blocks import Display, Paragraph
from symprior.rendering.boxes import Box


class HtmlWriter(Writer):
    wrappers: ClassVar = {
        "paragraph": ("<p>", "</p>\n"), "strong": ("<strong>", "</strong>"), "em": ("<em>", "</em>"),
        "code": ("<code>", "</code>"), "bullet_list": ("<ul>\n", "</ul>\n"), "ordered_list": ("<ol>\n", "</ol>\n"),
        "list_item": ("<li>", "</li>\n"), "softbreak": ("\n", ""), "hardbreak": ("<br>\n", ""),
        "blockquote": ("<blockquote>", "</blockquote>\n"), "heading": ("<h4>", "</h4>\n"), "hr": ("<hr>\n", ""),
    }  # fmt: skip

    def whole(self) -> str:
        return self.body() if self.fragment else self._filled("document.html")

    def embedded(self) -> str:
        """With its title and styles, to stand in another page such as a notebook."""
        return self._filled("article.html")

    def _filled(self, template: str) -> str:
        title, *details = map(Markup, self.head())
        return TEMPLATES.get_template(template).render(
            name=self.document.title.text or self.document.name,
            title=title,
            details=details,
            body=Markup(self.body()),
        )

    def text(self, text: str) -> str:
        return html.escape(text)

    def math(self, tex: str, *, display: bool = False) -> str:
        return f'<span class="formula">{mathml(tex, display=True)}</span>' if display else mathml(tex)

    def link(self, words: str, address: str) -> str:
        return f'<a href="{html.escape(address)}">{words}</a>'

    def heading(self, heading: Heading) -> str:
        return f"<h{heading.level + 1}>{self.inline(heading.words)}</h{heading.level + 1}>"

    def steps(self, steps: Steps) -> str:
        return "\n".join(
            f"<p>{self.phrase(block.phrase)}</p>" if isinstance(block, Paragraph) else self.display(block)
            for block in steps.blocks
        )

    def display(self, display: Display) -> str:
        rows = []
        for row in display.rows:
            cells = {
                "left": mathml(row.left.tex, display=True) if row.left.tex else "",
                "right": mathml("{}" + row.right.tex, display=True),
                "reason": "<br>".join(map(self.phrase, row.reasons)),
                "number": self.number(row.place),
            }
            rows.append("".join(f'<div class="{kind}">{cell}</div>' for kind, cell in cells.items()))
        return "\n".join(['<div class="lines">', *rows, "</div>"])

    def picture(self, picture: Picture) -> str:
        return f"<figure>{self.graphic(picture)}<figcaption>{self.caption(picture)}</figcaption></figure>"

    def graphic(self, picture: Picture) -> str:
        data = base64.b64encode(image(picture.figure, "svg")).decode()
        return f'<img alt="{html.escape(picture.caption.text)}" src="data:image/svg+xml;base64,{data}">'

    def table(self, table: Table) -> str:
        def row(tag: str, cells: list[Cell]) -> str:
            pairs = zip(cells, table.alignments, strict=True)
            return "".join(
                f'<{tag} style="text-align: {side}">{self.cell(cell)}</{tag}>' for cell, side in pairs
            )

        head = [f"<thead><tr>{row('th', list(table.header))}</tr></thead>"] if table.header else []
        body = (f"<tr>{row('td', list(cells))}</tr>" for cells in table.rows)
        caption = f"<caption>{self.caption(table)}</caption>"
        return "\n".join(['<div class="table"><table>', caption, *head, *body, "</table></div>"])

    def cell(self, cell: Cell) -> str:
        return mathml(cell.tex, display=True) if isinstance(cell, Box) else self.inline(cell)
