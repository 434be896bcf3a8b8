"""Documents as LaTeX."""

from __future__ import annotations

import re
from typing import ClassVar

from symprior.handouts.content import Exhibit, Heading, Picture, Prose, Steps, Table
from symprior.handouts.tex_tables import tabulated
from symprior.handouts.writers import TEMPLATES, Writer, share_of_the_page
from symprior.rendering.blocks import Place
from symprior.rendering.formats import Latex, breakable
from symprior.rendering.safety import escaped

MARK = "% Written by symprior."
_SURELY_SHORT = 40  # characters of a displayed formula


class Lines(Latex):
    """A derivation's lines, numbered and cited as its writer does it."""

    def __init__(self, writer: TexWriter) -> None:
        self.writer = writer

    def cite(self, place: Place) -> str:
        return self.writer.reference(place)

    def tag(self, place: Place | None) -> str:
        return self.writer.tag(place)


class TexWriter(Writer):
    wrappers: ClassVar = {
        "paragraph": ("", "\n\n"), "strong": (r"\textbf{", "}"), "em": (r"\emph{", "}"), "code": (r"\texttt{", "}"),
        "bullet_list": ("\\begin{itemize}\n", "\\end{itemize}\n"), "list_item": (r"\item{} ", ""),
        "ordered_list": ("\\begin{enumerate}\n", "\\end{enumerate}\n"), "softbreak": ("\n", ""),
        "hardbreak": ("\\newline\n", ""), "blockquote": ("\\begin{quote}\n", "\\end{quote}\n"),
        "heading": (r"\subsubsection*{", "}\n"), "hr": ("\\medskip\\hrule\\medskip\n", ""),
    }  # fmt: skip
    is_tex = True
    template = "document.tex"

    def whole(self) -> str:
        body = re.sub(
            r"\n{2,}(?=\\begin\{alignat\})", "\n", self.body()
        )  # a blank line there would leave a gap
        if self.fragment:
            needs = "It needs amsmath and amssymb, and graphicx for figures and tables."
            return f"{MARK} {needs}\n{TEMPLATES.get_template('fit.tex').render()}{self.as_fragment(body)}"
        title, *details = self.head()
        return TEMPLATES.get_template(self.template).render(title=title, details=details, body=body)

    def as_fragment(self, body: str) -> str:
        return f"\\begin{{sloppypar}}\n{body}\\end{{sloppypar}}\n"

    def prose(self, prose: Prose) -> str:
        return ("\\bigskip\n" if prose.lead.startswith("Exercise") else "") + super().prose(prose)

    def text(self, text: str) -> str:
        return escaped(text)

    def math(self, tex: str, *, display: bool = False) -> str:
        if not display:
            return f"${breakable(tex)}$"
        return (
            rf"\[ {tex} \]" + "\n"
            if len(tex) < _SURELY_SHORT
            else rf"\[\withinmargins{{$\displaystyle {tex}$}}\]" + "\n"
        )

    def label(self, target: Place | Exhibit) -> str:
        if isinstance(target, Place):
            return f"{self.document.name}:{target.derivation}:{target.line}"
        return f"{self.document.name}:{target.kind.lower()}-{target.number}"

    def reference(self, target: Place | Exhibit) -> str:
        command = r"\eqref" if isinstance(target, Place) else rf"{target.kind}~\ref"
        return f"{command}{{{self.label(target)}}}"

    def tag(self, place: Place | None) -> str:
        """LaTeX counts the lines itself, so that they fall in with an author's own. A solution's are set apart."""
        if place is None or (number := self.document.numbering.get(place)) is None:
            return r"\notag"
        return ("" if number.isdigit() else rf"\tag{{{number}}}") + rf"\label{{{self.label(place)}}}"

    def caption(self, item: Picture | Table) -> str:
        counter = item.exhibit.kind.lower()
        name = rf"\refstepcounter{{{counter}}}\label{{{self.label(item.exhibit)}}}{item.exhibit.kind}~\the{counter}"
        return name + (": " + self.inline(item.caption) if item.caption.text else "")

    def heading(self, heading: Heading) -> str:
        return rf"\{'sub' * (heading.level - 1)}section*{{{self.inline(heading.words)}}}" + "\n"

    def steps(self, steps: Steps) -> str:
        return Lines(self).blocks(steps.blocks)

    def picture(self, picture: Picture) -> str:
        graphic = rf"\includegraphics[{self.size_of(picture)}]{{{self.saved(picture, 'pdf')}}}"
        caption = rf"\par{{\small {self.caption(picture)}\par}}"
        unbreakable = f"\\begin{{minipage}}{{\\linewidth}}\\centering\n{graphic}{caption}\n\\end{{minipage}}"
        return f"\\begin{{center}}{unbreakable}\\end{{center}}\n"

    def size_of(self, picture: Picture) -> str:
        return rf"width={share_of_the_page(picture):.2f}\linewidth"

    def table(self, table: Table) -> str:
        caption = rf"\smallskip{{\small {self.caption(table)}\par}}"
        return f"\\begin{{center}}\n{tabulated(table, self.inline)}\n{caption}\n\\end{{center}}\n"
