"""Derivations as LaTeX, Markdown and text. This layer reads steps and computes nothing."""

from __future__ import annotations

from typing import Any

from symprior.base.data_product import DataProduct
from symprior.base.derivation import Derivation
from symprior.rendering import boxes, formats, wording
from symprior.rendering.layout import PAGE_WIDTH, Block, Detail, Line, Typesetter, shown
from symprior.rendering.notation import Notation
from symprior.rendering.printer import Printer


def _blocks(item: Any, detail: Detail | None, notation: Notation | None, width: float) -> list[Block]:
    """A derivation shows its lecture steps, and a result only itself, unless `detail` says otherwise."""
    is_derivation = isinstance(item, Derivation)
    detail = detail or ("lecture" if is_derivation else "result")
    return Typesetter(notation or Notation(), width).blocks(
        item if is_derivation else item.derivation, detail
    )


def latex(
    item: Any, *, detail: Detail | None = None, notation: Notation | None = None, width: float = PAGE_WIDTH
) -> str:
    return formats.as_latex(_blocks(item, detail, notation, width))


def markdown(item: Any, *, detail: Detail | None = None, notation: Notation | None = None) -> str:
    return formats.as_markdown(_blocks(item, detail, notation, PAGE_WIDTH))


def text(item: Any, *, detail: Detail | None = None, notation: Notation | None = None) -> str:
    return formats.as_text(_blocks(item, detail, notation, 1.3 * PAGE_WIDTH))


def formula(result: Any) -> str:
    """LaTeX for a result's formula alone."""
    has_data = result.formula.has(DataProduct)  # which print by name
    shown = result.formula if has_data else result.scope.adopt(result.expr)
    return Printer(result.scope, Notation(), getattr(result, "variables", ()))(shown).tex


def records(derivation: Derivation) -> list[dict[str, Any]]:
    """Each step as plain data: its rule, its line in LaTeX and in text, and its reason."""
    found = []
    for item in shown(derivation, "full"):
        step = item.step if isinstance(item, Line) else item
        printer = Printer(step.scope, Notation(), step.claim.variables)
        parts = [] if not isinstance(item, Line) or item.name is None else [printer(item.name)]
        for sign, part in item.parts if isinstance(item, Line) else ():
            parts += [boxes.sign(sign), printer(part)]
        line = boxes.row(*parts)
        reason = formats.text_phrase(wording.phrase(step, printer))
        found.append(
            {"rule": step.rule, "latex": line.tex.strip(), "text": line.text.strip(), "reason": reason}
        )
    return found
