"""Breaking a derivation's lines into rows, and placing their reasons, so that they fit the page."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import sympy as sp

from symprior.core.display import Expectation, Label
from symprior.core.matrices import Inner, MatrixVariable, Named
from symprior.rendering import boxes, matrices
from symprior.rendering.blocks import Block, Display, Paragraph, Phrase, Row, phrase_width
from symprior.rendering.boxes import EMPTY, Box
from symprior.rendering.printer import Printer

WIDEST_NAME = 12.0  # all widths are in ems
GAP = 2.0  # before a reason
_SHORT_REASON = 9.0
_NO_SIGN = Box(r"\quad\;", "   ", 1.35)


@dataclass
class Fitter:
    """`room` is in ems. A part that no break can shorten gets a name, numbered from `counter`."""

    printer: Printer
    room: float
    counter: Iterator[int]
    _named: list[tuple[Label, sp.Basic, Printer]] = field(default_factory=list)

    def rows(
        self,
        name: sp.Basic | None,
        parts: Sequence[tuple[str, sp.Basic]],
        *,
        is_boxed: bool,
        after: Box | None,
    ) -> tuple[list[Row], list[Row]]:
        """The line's own rows, and those that say what its named parts are. The parts are prepared already."""
        left = EMPTY if name is None else self.printer(name)
        pieces: list[tuple[Box, bool]] = []  # each with whether it starts with a relation
        if name is not None and left.width > WIDEST_NAME:
            pieces, left = (
                [(chunk, k == 0) for k, chunk in enumerate(self._fitted(name, self.room - 2))],
                EMPTY,
            )
        for k, (sign, formula) in enumerate(parts, 1):
            chunks = self._fitted(formula, self.room - 3.5)
            if is_boxed and k == len(parts) and len(chunks) == 1:
                chunks = [boxes.boxed(chunks[0])]
            opening = _NO_SIGN if k == 1 and name == Label.named("unnamed") else boxes.sign(sign)
            pieces += [(boxes.row(opening, chunks[0]), True), *((chunk, False) for chunk in chunks[1:])]
        pieces += [] if after is None else [(after, False)]
        own = [Row(left if k == 0 else EMPTY, right) for k, right in enumerate(_packed(pieces, self.room))]
        return own, [Row(EMPTY, right) for right in self._legend()]

    def _legend(self) -> Iterator[Box]:
        while self._named:
            letter, formula, printer = self._named.pop(0)
            first, *rest = replace(self, printer=printer)._fitted(formula, self.room - 9)
            lead = boxes.row(
                Box(r"\quad", "  ", 1), boxes.words("where "), self.printer(letter), boxes.sign("="), first
            )
            yield from _packed([(lead, True), *((chunk, False) for chunk in rest)], self.room)

    def _fitted(self, formula: sp.Basic, room: float) -> list[Box]:
        """The formula whole if it fits, and else in pieces."""
        while (whole := self.printer(formula)).width > room:
            chunks = self.printer.chunks(formula)
            if max(chunk.width for chunk in chunks) <= room - 1:
                return chunks
            if (longer := matrices.in_two_exponentials(formula, self.printer.context)) is not None:
                formula = longer
                continue
            part = _part_to_name(formula, self.printer, room)
            if part is None:
                return chunks
            is_random = any(mean.has(part) for mean in formula.atoms(Expectation))
            letter = Label.named("part", index=[sp.Integer(next(self.counter))])
            self._named.append((letter, part, self.printer.but(random=is_random or None)))
            formula = formula.xreplace({part: self._named[-1][0]})
        return [whole]


def displays(given: Sequence[tuple[Row, str]], indent: Box, room: float) -> list[Block]:
    """A reason goes beside its row, on two lines if it must; failing that above it, after the word given with it."""
    spare = max(room - GAP - max(row.right.width for row, _ in given), _SHORT_REASON)
    starts = [k for k, (row, _) in enumerate(given) if not k or row.reason or given[k - 1][0].place]
    found: list[Block] = []
    rows: list[Row] = []
    for start, stop in itertools.pairwise([*starts, len(given)]):
        (first, opening), rest = given[start], [row for row, _ in given[start + 1 : stop]]
        new = [replace(first, is_stacked=phrase_width(first.reason) > spare), *rest]
        if _needs(rows + new) > room:
            found += [Display(tuple(rows), indent)] if rows else []
            rows = []
        if _needs(new) > room and first.reason:
            found.append(Paragraph(_as_lead_in(first.reason, opening)))
            new[0] = replace(first, reason=())
        rows += new
    return [*found, Display(tuple(rows), indent)]


def _needs(rows: Sequence[Row]) -> float:
    reason = max(phrase_width(part) for row in rows for part in row.reasons)
    return max(row.right.width for row in rows) + (reason + GAP if reason else 0)


def _as_lead_in(reason: Phrase, opening: str) -> Phrase:
    first, *rest = reason
    return (first[0].upper() + first[1:], *rest, ":") if isinstance(first, str) else (opening, *reason, ":")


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
        if isinstance(expr, Label | Named | MatrixVariable | Inner)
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
