"""Documents as Markdown, for Quarto and notebooks."""

from __future__ import annotations

import re
import textwrap
from typing import ClassVar

from markdown_it.tree import SyntaxTreeNode

from symprior.handouts.content import Heading, Picture, Steps, Table
from symprior.handouts.writers import Writer
from symprior.rendering import formats


class MarkdownWriter(Writer):
    wrappers: ClassVar = {
        "paragraph": ("", "\n\n"), "strong": ("**", "**"), "em": ("*", "*"), "softbreak": ("\n", ""),
        "hardbreak": ("\\\n", ""), "heading": ("#### ", "\n\n"), "hr": ("---\n\n", ""),
    }  # fmt: skip

    def whole(self) -> str:
        title, *details = self.head()
        head = (
            ""
            if self.fragment
            else "".join(f"{line}\n\n" for line in (title and f"# {title}", *details) if line)
        )
        return head + "\n\n".join(self.item(item).strip() for item in self.document.items) + "\n"

    def text(self, text: str) -> str:
        return formats.markdown_text(text)

    def math(self, tex: str, *, display: bool = False) -> str:
        tex = formats.without_tags(tex.strip())
        return f"$$\n{tex}\n$$\n\n" if display else f"${tex}$"

    def code(self, code: str, *, is_block: bool) -> str:
        fence = "`" * (max(map(len, re.findall("`+", code)), default=0) + 1)
        return (
            f"``{fence}\n{code}``{fence}\n\n"
            if is_block
            else f"{fence} {code} {fence}"
            if "`" in code
            else f"`{code}`"
        )

    def link(self, words: str, address: str) -> str:
        return f"[{words}](<{address}>)"

    def wrapped(self, node: SyntaxTreeNode, inside: str) -> str:
        if node.type == "list_item":
            marker = "1.  " if node.parent and node.parent.type == "ordered_list" else "-   "
            return marker + textwrap.indent(inside, "    ").lstrip()
        return textwrap.indent(inside, "> ") if node.type == "blockquote" else super().wrapped(node, inside)

    def heading(self, heading: Heading) -> str:
        return f"{'#' * (heading.level + 1)} {self.inline(heading.words)}"

    def steps(self, steps: Steps) -> str:
        return formats.as_markdown(steps.blocks, self.document.numbering)

    def picture(self, picture: Picture) -> str:
        return f"![{self.caption(picture)}]({self.saved(picture, 'svg')})"

    def table(self, table: Table) -> str:
        width = len(table.rows[0])
        header = [self.inline(cell) for cell in table.header] or [""] * width
        rows = (
            [self.inline(cell).replace("\\|", "|").replace("|", r"\|") for cell in row] for row in table.rows
        )
        rule = ["--:" if side == "right" else "---" for side in table.alignments]
        return (
            "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
            + f"\n\n{self.caption(table)}"
        )
