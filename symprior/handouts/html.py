"""Documents as one HTML file that needs no network: MathML, and SVG figures."""

from __future__ import annotations

import base64
import html
from typing import ClassVar
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

from symprior.core.errors import InputError
from symprior.handouts.content import Document, Heading, Picture, Steps, Table
from symprior.handouts.writers import TEMPLATES, Writer, image
from symprior.rendering.boxes import Box
from symprior.rendering.layout import Paragraph
from symprior.rendering.wording import Phrase

_FENCES = set("()[]{}|")
_SPACED_FUNCTIONS = {"log", "exp", "sin", "cos", "tan", "det", "max", "min", "cosh", "sinh", "tanh"}


def mathml(tex: str, *, display: bool = False) -> str:
    source = (r"\displaystyle " if display else "") + tex.replace(r"\\[2ex]", r"\\")
    source = source.replace(r"\mathrm{d}", r"\text{d}")
    source = source.replace(r"\begin{aligned}", r"\begin{array}{rl}").replace(
        r"\end{aligned}", r"\end{array}"
    )
    try:
        root = convert_to_element(source)
    except Exception as error:  # latex2mathml has a class of its own for each fault
        raise InputError(f"${tex}$ is not a well-formed formula ({type(error).__name__}).") from error
    del root.attrib["xmlns"]
    for element in root.iter():
        element.text = html.unescape(element.text or "")  # it holds entities as text; ours are escaped below
    for element in root.iter():
        _set_as_tex_would(element)
    return ElementTree.tostring(root, encoding="unicode", short_empty_elements=False)


def _set_as_tex_would(element: ElementTree.Element) -> None:
    """Mend what browsers would space, stretch or raise differently."""
    text = element.text or ""
    if element.tag == "mi" and text == "~":
        element.tag, element.text = "mo", "∼"
    elif element.tag == "mi" and element.get("mathvariant") == "normal" and len(text) > 1:
        del element.attrib["mathvariant"]
    elif element.tag == "msup" and element[-1].text in ("′", "″", "‴"):
        element.tag = "mrow"  # the font's prime is raised already
    elif element.tag == "mo" and text in _FENCES and not {"fence", "minsize"} & set(element.attrib):
        element.set("stretchy", "false")
    elif element.tag == "mo" and (text.isalpha() or text == "/"):
        element.attrib.update(lspace="0", rspace="0")
    for k in reversed(range(len(element) - 1) if element.tag in ("mrow", "mstyle") else []):
        left, right = element[k], element[k + 1]
        is_bare = left.text in _SPACED_FUNCTIONS and right.text not in _FENCES
        if is_bare or (right.text in _SPACED_FUNCTIONS and (left.tag != "mo" or left.text == ")")):
            element.insert(k + 1, ElementTree.Element("mspace", width="0.17em"))


class HtmlWriter(Writer):
    wrappers: ClassVar = {
        "paragraph": ("<p>", "</p>\n"), "strong": ("<strong>", "</strong>"), "em": ("<em>", "</em>"),
        "code": ("<code>", "</code>"), "bullet_list": ("<ul>\n", "</ul>\n"), "ordered_list": ("<ol>\n", "</ol>\n"),
        "list_item": ("<li>", "</li>\n"), "softbreak": ("\n", ""), "hardbreak": ("<br>\n", ""),
        "blockquote": ("<blockquote>", "</blockquote>\n"), "heading": ("<h4>", "</h4>\n"), "hr": ("<hr>\n", ""),
    }  # fmt: skip

    def __init__(self, document: Document, *, fragment: bool = False) -> None:
        super().__init__(document, fragment=fragment)
        self.lines = 0

    def whole(self) -> str:
        if self.fragment:
            return self.body()
        document = self.document
        title, subtitle = (
            Markup(self.inline(Heading(text, 0))) for text in (document.title, document.subtitle)
        )
        template = TEMPLATES.get_template("document.html")
        return template.render(
            name=document.title or document.name, title=title, subtitle=subtitle, body=Markup(self.body())
        )

    def text(self, text: str) -> str:
        return html.escape(text)

    def math(self, tex: str, *, display: bool = False) -> str:
        return f'<div class="formula">{mathml(tex, display=True)}</div>' if display else mathml(tex)

    def link(self, words: str, address: str) -> str:
        return f'<a href="{html.escape(address)}">{words}</a>'

    def heading(self, heading: Heading) -> str:
        return f"<h{heading.level + 1}>{self.inline(heading)}</h{heading.level + 1}>"

    def _phrase(self, phrase: Phrase) -> str:
        return "".join(mathml(part.tex) if isinstance(part, Box) else self.text(part) for part in phrase)

    def steps(self, steps: Steps) -> str:
        parts = []
        for block in steps.blocks:
            if isinstance(block, Paragraph):
                parts.append(f"<p>{self._phrase(block.phrase)}</p>")
                continue
            parts.append('<div class="lines">')
            for row in block.rows:
                self.lines += row.number is not None
                cells = {
                    "left": mathml(row.left.tex, display=True) if row.left.tex else "",
                    "right": mathml("{}" + row.right.tex, display=True),
                    "reason": self._phrase(row.reason),
                    "number": "" if row.number is None else f"({self.lines})",
                }
                parts.append("".join(f'<div class="{kind}">{cell}</div>' for kind, cell in cells.items()))
            parts.append("</div>")
        return "\n".join(parts)

    def picture(self, picture: Picture) -> str:
        data = base64.b64encode(image(picture.figure, "svg")).decode()
        graphic = f'<img alt="{html.escape(picture.caption.text)}" src="data:image/svg+xml;base64,{data}">'
        return f"<figure>{graphic}<figcaption>{self.inline(picture.caption)}</figcaption></figure>"

    def table(self, table: Table) -> str:
        def cell(content: Heading | Box) -> str:
            return mathml(content.tex, display=True) if isinstance(content, Box) else self.inline(content)

        rows = [("th", table.header), *(("td", row) for row in table.rows)]
        lines = (
            "<tr>" + "".join(f"<{tag}>{cell(c)}</{tag}>" for c in row) + "</tr>" for tag, row in rows if row
        )
        return "\n".join(["<table>", *lines, "</table>"])
