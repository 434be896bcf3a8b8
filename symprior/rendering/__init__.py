"""Records as LaTeX, Markdown and text. This layer reads steps and derives nothing."""

from __future__ import annotations

from collections.abc import Iterable

import sympy as sp

from symprior.core.context import Context
from symprior.core.record import Record
from symprior.rendering import boxes, formats, wording
from symprior.rendering.layout import PAGE_WIDTH, Typesetter, numbers_of
from symprior.rendering.notation import Notation
from symprior.rendering.outline import Detail, ShownLine, shown
from symprior.rendering.printer import Printer


def latex(record: Record, detail: Detail, notation: Notation | None, width: float) -> str:
    return formats.Latex().blocks(Typesetter(notation or Notation(), width).blocks(record, detail))


def markdown(record: Record, detail: Detail) -> str:
    return formats.as_markdown(Typesetter().blocks(record, detail))


def text(record: Record, detail: Detail, notation: Notation | None) -> str:
    return formats.as_text(Typesetter(notation or Notation(), 1.3 * PAGE_WIDTH).blocks(record, detail))


def in_words(conditions: Iterable[sp.Basic], context: Context) -> str:
    """For a message."""
    return " and ".join(Printer(context, Notation()).small(condition).text for condition in conditions)


def as_data(record: Record) -> list[dict[str, str]]:
    """Everything on the page as plain data: its rule, its line in LaTeX and in text, and its reason."""
    found = []
    for item in shown(record, "full"):
        focus, parts = item.step.line.variables if isinstance(item, ShownLine) else (), []
        printer = Printer(item.step.context, Notation(), focus, numbers_of(record))
        if isinstance(item, ShownLine):
            parts = [] if item.name is None or item.goes_on else [printer(item.name)]
            parts += (box for sign, part in item.parts for box in (boxes.sign(sign), printer(part)))
        line, reason = boxes.row(*parts), formats.text_phrase(wording.phrase(item.step, printer))
        found.append(
            {"rule": item.step.rule, "latex": line.tex.strip(), "text": line.text.strip(), "reason": reason}
        )
    return found
