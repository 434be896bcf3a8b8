"""Documents as PDF with no TeX: Pandoc translates the formulas, and Typst sets the pages."""

from __future__ import annotations

import json
import re
import tempfile
from pathlib import Path
from typing import ClassVar

from symprior.core.errors import InputError
from symprior.handouts import pandoc
from symprior.handouts.content import Cell, Document, Heading, Picture, Steps, Table
from symprior.handouts.writers import TEMPLATES, Writer, share_of_the_page
from symprior.rendering.blocks import Display, Paragraph, Row
from symprior.rendering.boxes import Box

_RENAMED = {"sect": "inter", ".circle": ".o", 'delim: "||"': 'delim: "‖"'}  # Pandoc has Typst's older names
_STRING_OR_OLD_NAME = (
    r'delim: "\|\|"|\\.|"(?:\\.|[^"\\])*"|\bsect\b|(?:(?<=times)|(?<=minus)|(?<=dot)|(?<=dash))\.circle\b'
)
_ROWS_KEPT_TOGETHER = 8
_BARE = "\N{WORD JOINER}"
_BETWEEN = "\uf8ff"


class TypstWriter(Writer):
    """All text goes into string literals, where no character is markup."""

    wrappers: ClassVar = {
        "paragraph": ("", "\n\n"), "strong": ("#strong[", "];"), "em": ("#emph[", "];"), "softbreak": (" ", ""),
        "code": ('#text(font: "DejaVu Sans Mono", size: 0.85em)[', "];"), "bullet_list": ("#list(\n", ")\n\n"),
        "ordered_list": ("#enum(\n", ")\n\n"), "list_item": ("[", "],\n"), "hardbreak": ("#linebreak();", ""),
        "blockquote": ("#pad(x: 2em)[", "]\n\n"), "heading": ("#heading(level: 3)[", "]\n\n"),
        "hr": ("#line(length: 100%)\n\n", ""),
    }  # fmt: skip

    def __init__(self, document: Document, *, fragment: bool = False) -> None:
        super().__init__(document, fragment=fragment)
        self.formulas: dict[str, str] = {}

    def contents(self) -> bytes:
        import typst

        source = self.whole()
        with tempfile.TemporaryDirectory() as folder:
            for name, content in {**self.files, "document.typ": source.encode("utf-8", "replace")}.items():
                Path(folder, name).write_bytes(content)
            try:
                return bytes(typst.compile(Path(folder, "document.typ"), root=folder))
            except typst.TypstError as error:
                raise InputError(f"Typst could not set the document: {error}") from None

    def whole(self) -> str:
        self._source()  # only to gather the formulas, so that Pandoc runs once
        self.formulas = _translated(list(self.formulas))
        return self._source()

    def _source(self) -> str:
        title, *details = self.head()
        return TEMPLATES.get_template("document.typ").render(title=title, details=details, body=self.body())

    def text(self, text: str) -> str:
        return (
            '#"' + re.sub(r'["\\]', r"\\\g<0>", re.sub(r"[\x00-\x1f\x7f]", " ", text)) + '";' if text else ""
        )

    def math(self, tex: str, *, display: bool = False) -> str:
        formula = self.formulas.setdefault(tex, "") if tex else "$$"
        return f"#align(center, cell({formula}));" if display else formula

    def heading(self, heading: Heading) -> str:
        return f"#heading(level: {heading.level})[{self.inline(heading.words)}]\n"

    def steps(self, steps: Steps) -> str:
        return "\n".join(
            self._display(block)
            if not isinstance(block, Paragraph)
            else f"#block(sticky: {str(block is not steps.blocks[-1]).lower()})[{self.phrase(block.phrase)}]\n"
            for block in steps.blocks
        )

    def _display(self, display: Display) -> str:
        rows = (
            f"  ({self.inline(row.left)}, {self.inline(row.right)}, stacked({self._reasons(row)}), "
            f"[{self.number(row.place)}]),\n"
            for row in display.rows
        )
        return f"#lines({self.inline(display.indent)},\n{''.join(rows)})\n"

    def _reasons(self, row: Row) -> str:
        return ", ".join(f"[{self.phrase(part)}]" for part in row.reasons)

    def picture(self, picture: Picture) -> str:
        graphic = f'image("{self.saved(picture, "svg")}", width: {share_of_the_page(picture):.0%})'
        return f"#exhibit({graphic})[{self.caption(picture)}]\n"

    def table(self, table: Table) -> str:
        header, *rows = (
            "".join(f"{self._cell(cell)}, " for cell in row) for row in (table.header, *table.rows)
        )
        sides = "".join(f"{side}, " for side in table.alignments)
        cells, is_long = "\n".join(rows), str(len(rows) > _ROWS_KEPT_TOGETHER).lower()
        return (
            f"#exhibit(long: {is_long}, tabulated(({sides}), ({header}),\n{cells}))[{self.caption(table)}]\n"
        )

    def _cell(self, cell: Cell) -> str:
        return f"cell({self.inline(cell)})" if isinstance(cell, Box) else f"[{self.inline(cell)}]"


def _for_pandoc(tex: str) -> str:
    """It leaves no gap between the columns of a matrix with no brackets, so that goes as one with, and a mark."""
    tex = re.sub(r"\\begin\{(array\}\{[lcr|]+|matrix)\}", rf"\\begin{{pmatrix}}\\text{{{_BARE}}}", tex)
    return re.sub(r"\\end\{(array|matrix)\}", r"\\end{pmatrix}", tex).replace(_BETWEEN, "")


def _mended(typst: str, tex: str) -> str:
    """With what Pandoc drops from a matrix: the size of its cells, and the line under its heading."""
    has_heading = re.match(r"\s*\\begin\{array\}((?!\\\\).)*\\\\ ?\\hline", tex)
    options = "delim: #none, " + "augment: #(hline: 1), " * bool(has_heading)
    typst = typst.replace(f'delim: "(", upright("{_BARE}")', options)
    return typst.replace('mat(delim: "("', 'largemat(delim: "("') if r"\\[2ex]" in tex else typst


def _translated(formulas: list[str]) -> dict[str, str]:
    between = {"t": "RawInline", "c": ["typst", _BETWEEN]}
    maths = ({"t": "Math", "c": [{"t": "InlineMath"}, _for_pandoc(tex)]} for tex in formulas)
    blocks = [{"t": "Plain", "c": [inline for math in maths for inline in (math, between)]}]
    source = json.dumps({"pandoc-api-version": [1, 23], "meta": {}, "blocks": blocks})
    typst = pandoc.converted(source, "--from=json", "--to=typst", "--wrap=none").decode()
    typst = typst.replace('") \\(', '")\\(')  # Typst would keep the space between a name and its bracket
    typst = re.sub(_STRING_OR_OLD_NAME, lambda found: _RENAMED.get(found[0], found[0]), typst)
    pairs = zip(formulas, typst.split(_BETWEEN)[:-1], strict=True)
    return {tex: _mended(formula, tex) for tex, formula in pairs}
