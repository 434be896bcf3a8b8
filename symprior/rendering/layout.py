"""A record as paragraphs and aligned lines that fit the page, ready for any format."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import sympy as sp

from symprior.core.claims import Asymptotic
from symprior.core.display import Label
from symprior.core.record import Record
from symprior.rendering import boxes, wording
from symprior.rendering.boxes import EMPTY, Box
from symprior.rendering.notation import Notation
from symprior.rendering.outline import Detail, ShownLine, shown
from symprior.rendering.printer import Printer
from symprior.rendering.wording import Phrase

PAGE_WIDTH = 42.0  # ems across the pages that symprior writes
_MARGINS = 4.2  # the indent, and the equation number
_GAP = 2.0  # before a reason
_WIDEST_NAME = 12.0
_DENSITIES = ("kernel", "density", "prior", "likelihood", "jeffreys", "independence", "reference", "route")
_NO_SIGN = Box(r"\quad\;", "   ", 1.35)
_BLANK = Box(r"\underline{\hspace{12em}}", "_" * 24, 12)


@dataclass(frozen=True)
class Paragraph:
    phrase: Phrase


@dataclass(frozen=True)
class Row:
    """`left` ends where every row's sign begins. A numbered row ends a line of the derivation."""

    left: Box
    right: Box
    reason: Phrase = ()
    number: int | None = None


@dataclass(frozen=True)
class Display:
    rows: tuple[Row, ...]
    indent: Box = EMPTY  # the widest left side nearby, so that signs line up from one display to the next


Block = Paragraph | Display


def phrase_width(phrase: Phrase) -> float:
    return sum(0.42 * len(part) if isinstance(part, str) else part.width for part in phrase)


@dataclass
class Typesetter:
    """Lays out derivations one after another, remembering what has been defined."""

    notation: Notation = field(default_factory=Notation)
    width: float = PAGE_WIDTH
    defined: set[str] = field(default_factory=set)
    parts_named: int = 0

    def blocks(self, record: Record, detail: Detail = "lecture", blanks: Collection[int] = ()) -> list[Block]:
        found: list[Block] = []
        run: list[ShownLine] = []
        count = 0
        for item in (*shown(record, detail), None):
            if run and not (isinstance(item, ShownLine) and item.is_lemma == run[-1].is_lemma):
                found += self._displays(run, count, blanks, detail != "result")
                count, run = count + len(run), []
            if isinstance(item, ShownLine):
                if (
                    item.step.rule == "family-kernel"
                    and run
                    and run[-1].is_result
                    and count + len(run) in blanks
                ):
                    blanks = [*blanks, count + len(run) + 1]  # it only says the blanked result again
                if item.is_lemma and not run:
                    _say(("The integrals and sums that this rests on:",), found)
                run.append(item)
            elif item is not None and not (item.is_result and count in blanks):  # it would give the line away
                sentence = wording.phrase(item.step, Printer(item.step.context, self.notation))
                _say(sentence, found, afresh=item.step.rule.startswith("route-"))
        return found

    def _displays(
        self, lines: list[ShownLine], before: int, blanks: Collection[int], with_reasons: bool
    ) -> list[Block]:
        printers = [self._printer(line) for line in lines]
        names = [
            EMPTY if line.name is None else printer(line.name)
            for line, printer in zip(lines, printers, strict=True)
        ]
        indent = max(
            (name for name in names if name.width <= _WIDEST_NAME), key=lambda box: box.width, default=EMPTY
        )
        room = self.width - _MARGINS - indent.width
        found: list[Block] = []
        rows: list[Row] = []
        for number, (line, printer, name) in enumerate(zip(lines, printers, names, strict=True), before + 1):
            is_blank = number in blanks
            reason = wording.phrase(line.step, printer) if with_reasons and not is_blank else ()
            new = self._rows(line, name, printer, room, is_blank)
            end = (
                next((k for k, row in enumerate(new) if row.right.text.startswith("  where ")), len(new)) - 1
            )
            new[end] = replace(new[end], number=number)
            beside = [replace(new[0], reason=reason), *new[1:]]
            if _needs(rows + beside) <= room:
                rows += beside
                continue
            found += [Display(tuple(rows), indent)] if rows else []
            if _needs(beside) <= room:
                rows = beside
            else:
                found += [Paragraph(_as_lead_in(reason))] if reason else []
                rows = new
        found.append(Display(tuple(rows), indent))
        formulas = [f for k, line in enumerate(lines, before + 1) if k not in blanks for _, f in line.parts]
        if sentence := wording.definitions(formulas, self.defined, printers[0]):
            found.append(Paragraph(sentence))
        return found

    def _printer(self, line: ShownLine) -> Printer:
        claim = line.step.line
        near = [claim.end.variable] if isinstance(claim, Asymptotic) else ()
        if isinstance(line.name, Label) and line.name.kind in _DENSITIES:
            near = line.name.of
        return Printer(line.step.context, self.notation, claim.variables or near)

    def _rows(self, line: ShownLine, name: Box, printer: Printer, room: float, is_blank: bool) -> list[Row]:
        if is_blank:
            return [Row(name, boxes.row(boxes.sign(line.parts[0][0]), _BLANK))]
        abbreviations: list[tuple[Label, sp.Basic]] = []
        pieces: list[tuple[Box, bool]] = []  # each with whether it starts with a relation
        if name.width > _WIDEST_NAME:
            pieces, name = (
                [
                    (chunk, k == 0)
                    for k, chunk in enumerate(self._fitted(line.name, printer, room - 2, abbreviations))
                ],
                EMPTY,
            )
        for k, (sign, formula) in enumerate(line.parts, 1):
            chunks = self._fitted(formula, printer, room - 3.5, abbreviations)
            if line.is_result and k == len(line.parts) and len(chunks) == 1:
                chunks = [boxes.wrapped(r"\boxed{#}", chunks[0], 0.8)]
            opening = _NO_SIGN if k == 1 and line.name == Label.named("unnamed") else boxes.sign(sign)
            pieces += [
                (boxes.row(opening, chunks[0]), True),
                *((chunk, False) for chunk in chunks[1:]),
            ]
        rows = _packed(pieces, room)
        while abbreviations:
            letter, formula = abbreviations.pop(0)
            first, *rest = self._fitted(formula, printer, room - 9, abbreviations)
            lead = boxes.row(
                Box(r"\quad", "  ", 1), boxes.words("where "), printer(letter), boxes.sign("="), first
            )
            rows += _packed([(lead, True), *((chunk, False) for chunk in rest)], room)
        return [Row(name if k == 0 else EMPTY, right) for k, right in enumerate(rows)]

    def _fitted(
        self, formula: sp.Basic, printer: Printer, room: float, abbreviations: list[tuple[Label, sp.Basic]]
    ) -> list[Box]:
        """The formula whole if it fits; else in pieces, with names for the parts that no break can shorten."""
        while (whole := printer(formula)).width > room:
            chunks = printer.chunks(formula)
            if max(chunk.width for chunk in chunks) <= room - 1:
                return chunks
            part = _part_to_name(formula, printer, room)
            if part is None:
                return chunks
            self.parts_named += 1
            abbreviations.append((Label.named("part", index=[sp.Integer(self.parts_named)]), part))
            formula = formula.xreplace({part: abbreviations[-1][0]})
        return [whole]


def _part_to_name(formula: sp.Basic, printer: Printer, room: float) -> sp.Basic | None:
    """The widest part, other than a whole term or factor, of the piece that is too wide."""
    is_split = printer.chunks(formula)[1:]
    widest = max(formula.args, key=lambda arg: printer(arg).width) if is_split else formula
    parts = [part for part in _inner_parts(widest) if printer(part).width > 3]
    return max(
        parts, key=lambda part: printer(part).width, default=widest if is_split and widest.args else None
    )


def _inner_parts(expr: sp.Basic) -> list[sp.Basic]:
    if isinstance(expr, sp.MatrixBase):
        return list(expr)
    if isinstance(expr, sp.Piecewise):
        return [piece for piece, _ in expr.args]
    if isinstance(expr, sp.Integral | sp.Sum | sp.Product):
        return [expr.function] if not expr.function.is_Mul else list(expr.function.args)
    return (
        []
        if isinstance(expr, Label)
        else [arg for arg in expr.args if isinstance(arg, sp.Expr | sp.MatrixBase)]
    )


def _packed(pieces: Sequence[tuple[Box, bool]], room: float) -> list[Box]:
    """Fill rows. A new relation starts a new row unless the whole line is short."""
    is_short = sum(piece.width for piece, _ in pieces) <= min(room, 22)
    rows: list[Box] = []
    for piece, is_relation in pieces:
        if rows and rows[-1].width + piece.width <= room and (is_short or not is_relation):
            rows[-1] = boxes.row(rows[-1], piece)
        else:
            rows.append(piece if is_relation else boxes.row(Box(r"\quad{}", "   ", 1), piece))
    return rows


def _needs(rows: Sequence[Row]) -> float:
    reason = max(phrase_width(row.reason) for row in rows)
    return max(row.right.width for row in rows) + (reason + _GAP if reason else 0)


def _as_lead_in(reason: Phrase) -> Phrase:
    first, *rest = reason
    return (first[0].upper() + first[1:], *rest, ":") if isinstance(first, str) else ("Using ", *reason, ":")


def _say(sentence: Phrase, blocks: list[Block], *, afresh: bool = False) -> None:
    """Sentences in a row make one paragraph."""
    if blocks and isinstance(blocks[-1], Paragraph) and not afresh:
        blocks[-1] = Paragraph((*blocks[-1].phrase, " ", *sentence))
    else:
        blocks.append(Paragraph(sentence))
