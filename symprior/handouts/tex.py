"""Documents as LaTeX."""

from __future__ import annotations

import re
from typing import ClassVar

from symprior.handouts.content import Heading, Picture, Prose, Steps, Table
from symprior.handouts.writers import TEMPLATES, Writer
from symprior.rendering import formats
from symprior.rendering.boxes import Box
from symprior.rendering.layout import PAGE_WIDTH
from symprior.rendering.safety import escaped

MARK = "% Written by symprior."
_WIDEST_COLUMN = 14.0  # ems; a wider formula is scaled down
_NARROWEST_COLUMN = 9.0  # ems, for words that may wrap

_ROWS_KEPT_TOGETHER = 12


class TexWriter(Writer):
    wrappers: ClassVar = {
        "paragraph": ("", "\n\n"), "strong": (r"\textbf{", "}"), "em": (r"\emph{", "}"), "code": (r"\texttt{", "}"),
        "bullet_list": ("\\begin{itemize}\n", "\\end{itemize}\n"), "list_item": (r"\item{} ", ""),
        "ordered_list": ("\\begin{enumerate}\n", "\\end{enumerate}\n"), "softbreak": ("\n", ""),
        "hardbreak": ("\\newline\n", ""), "blockquote": ("\\begin{quote}\n", "\\end{quote}\n"),
        "heading": (r"\subsubsection*{", "}\n"), "hr": ("\\medskip\\hrule\\medskip\n", ""),
    }  # fmt: skip

    def whole(self) -> str:
        if self.fragment:
            needs = "It needs amsmath and amssymb, and graphicx for figures and tables."
            return f"{MARK} {needs}\n\\begin{{sloppypar}}\n{self.body()}\\end{{sloppypar}}\n"
        title, subtitle = (
            self.inline(Heading(text, 0)) for text in (self.document.title, self.document.subtitle)
        )
        return TEMPLATES.get_template("document.tex").render(title=title, subtitle=subtitle, body=self.body())

    def body(self) -> str:
        # A blank line before a display would leave a gap.
        return re.sub(r"\n{2,}(?=\\begin\{alignat\})", "\n", super().body())

    def prose(self, prose: Prose) -> str:
        return ("\\bigskip\n" if prose.lead.startswith("Exercise") else "") + super().prose(prose)

    def text(self, text: str) -> str:
        return escaped(text)

    def math(self, tex: str, *, display: bool = False) -> str:
        return rf"\[ {tex} \]" + "\n" if display else f"${tex}$"

    def heading(self, heading: Heading) -> str:
        return rf"\{'sub' * (heading.level - 1)}section*{{{self.inline(heading)}}}" + "\n"

    def steps(self, steps: Steps) -> str:
        return formats.as_latex(steps.blocks, f"{self.document.name}:{steps.label}")

    def picture(self, picture: Picture) -> str:
        share = min(1.0, picture.figure.get_figwidth() / 6.4)
        graphic = rf"\includegraphics[width={share:.2f}\linewidth]{{{self.saved(picture, 'pdf')}}}"
        caption = rf"\par{{\small {self.inline(picture.caption)}\par}}" if picture.caption.text else ""
        unbreakable = f"\\begin{{minipage}}{{\\linewidth}}\\centering\n{graphic}{caption}\n\\end{{minipage}}"
        return f"\\begin{{center}}{unbreakable}\\end{{center}}\n"

    def table(self, table: Table) -> str:
        """Each row is its own tabular, so that a long table breaks across pages with no further package."""
        rows = [row for row in (table.header, *table.rows) if row]
        needs = [max(_width(cell) for cell in column) for column in zip(*rows, strict=True)]
        room = PAGE_WIDTH - 1.15 * len(needs)
        size, shrink = ("", 1.0) if sum(needs) <= room else (r"\footnotesize", 0.85)
        has_math = [any(isinstance(cell, Box) for cell in column) for column in zip(*rows, strict=True)]
        fixed = shrink * sum(need for need, is_math in zip(needs, has_math, strict=True) if not is_math)
        scale = (
            min(1.2, (room - fixed) / (sum(needs) - fixed / shrink)) if any(has_math) and fixed < room else 0
        )
        widths = [
            need * (scale if is_math else shrink) if scale else need * min(1.2, room / sum(needs))
            for need, is_math in zip(needs, has_math, strict=True)
        ]
        columns = "".join(rf"p{{{width / PAGE_WIDTH:.3f}\linewidth}}" for width in widths)
        lines = []
        for row in rows:
            cells = (self._cell(cell, width / shrink) for cell, width in zip(row, widths, strict=True))
            content = " & ".join(rf"\raggedright {cell}" for cell in cells)
            rule = r"\hline" if row is table.header or row is rows[-1] else ""
            top = r"\hline\noalign{\smallskip}" if row is rows[0] else ""
            lines.append(
                rf"\begin{{tabular}}[t]{{{columns}}}{top} {content} "
                rf"\tabularnewline\noalign{{\smallskip}}{rule}\end{{tabular}}\par"
            )
        for k in range(len(lines) - 1 if len(lines) <= _ROWS_KEPT_TOGETHER else 2):
            lines[k] += r"\nopagebreak"
        return "\n".join(
            [
                rf"\begin{{center}}{size}\setlength{{\parskip}}{{0pt}}\setlength{{\lineskip}}{{2pt}}",
                *lines,
                r"\end{center}",
                "",
            ]
        )

    def _cell(self, cell: Heading | Box, room: float) -> str:
        if not isinstance(cell, Box):
            return self.inline(cell)
        formula = rf"\mbox{{$\displaystyle {cell.tex}$}}"
        return formula if cell.width <= room else rf"\resizebox{{\linewidth}}{{!}}{{{formula}}}"


def _width(cell: Heading | Box) -> float:
    if isinstance(cell, Box):
        return min(cell.width + 0.5, _WIDEST_COLUMN)
    longest_word = max(map(len, cell.text.split()), default=0)
    return max(0.58 * longest_word + 0.3, min(0.5 * len(cell.text), _NARROWEST_COLUMN))
