"""A record as paragraphs and aligned lines that fit the page."""

from __future__ import annotations

import itertools
from collections import ChainMap
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

import sympy as sp

from symprior.core.claims import Asymptotic, HasValue
from symprior.core.context import Context
from symprior.core.display import Assumed, Label, Relation
from symprior.core.record import Record, Step
from symprior.rendering import boxes, wording
from symprior.rendering.blocks import Block, Display, Paragraph, Phrase, Place, Row, phrase_width
from symprior.rendering.boxes import EMPTY, Box
from symprior.rendering.citations import Citation, Derived, Outline, Shown
from symprior.rendering.endings import (
    Parts,
    ending_in_a_value,
    has_a_numerical_constant,
    loosened,
    with_honest_signs,
)
from symprior.rendering.fitting import GAP, WIDEST_NAME, Fitter, displays
from symprior.rendering.notation import Notation
from symprior.rendering.numbers import Numbers, has_rounding
from symprior.rendering.outline import Detail, Sentence, ShownLine, is_set_up, shown
from symprior.rendering.printer import Printer

PAGE_WIDTH = 42.0  # ems across the pages that symprior writes
_MARGINS = 2.4  # the indent, and a little for a number; widths are overestimated by about as much again
_WIDEST_QUOTED = 20.0
_DENSITIES = ("kernel", "density", "prior", "likelihood", "jeffreys", "independence", "reference", "route")
_NAMING_AN_INTEGRAL = ("moment", "total")  # their reason belongs to the last move of the line
_NEW_PARTS = ("route-", "hypothesis", "conditional-of", "joint-propriety", "conditionals-prove")
_MARKING = ("answer", "chain", "verify")
_BLANK = Box(r"\underline{\hspace{12em}}", "_" * 24, 12)
_LEAD_INS = {"lemma": "The integrals and sums that this rests on:", "definition": "where"}


@dataclass(frozen=True)
class Request:
    """How one derivation is to be shown. Lines count from 1."""

    detail: Detail = "lecture"
    label: str = ""
    blank: Collection[int] = ()  # for students, so no citation may give them away
    is_all_blank: bool = False  # it works with a result that is left blank elsewhere
    is_for_students: bool = False
    kept: Collection[int] | None = ()  # these are never left to a citation; None for all


@dataclass
class Typesetter:
    """Lays out derivations one after another, remembering what has been defined and derived."""

    notation: Notation = field(default_factory=Notation)
    width: float = PAGE_WIDTH
    legends: wording.Legends = field(default_factory=ChainMap)
    derived: Derived = field(default_factory=Derived)
    parts_named: Iterator[int] = field(default_factory=lambda: itertools.count(1))

    def aside(self) -> Typesetter:
        """For solutions, which may lean on the rest of a document while nothing else leans on them."""
        return Typesetter(
            self.notation, self.width, self.legends.new_child(), self.derived.aside(), self.parts_named
        )

    def printer(self, context: Context, numbers: Numbers, focus: Sequence[sp.Basic] = ()) -> Printer:
        return Printer(context, self.notation, focus, numbers, self.legends)

    def blocks(self, record: Record, detail: Detail) -> list[Block]:
        return Page(self, record, Request(detail)).blocks


def numbers_of(record: Record) -> Numbers:
    return Numbers(record.places, is_exact=record.topic in _MARKING)


class Page:
    """One derivation's `blocks`, and the place of its `result`."""

    def __init__(self, typesetter: Typesetter, record: Record, request: Request) -> None:
        self.typesetter, self.record, self.request, self.numbers = (
            typesetter,
            record,
            request,
            numbers_of(record),
        )
        self.blocks: list[Block] = []
        self.result: Citation | None = None
        self.defined: tuple[Relation, ...] = ()
        self.unexplained: list[sp.Basic] = []  # formulas whose special functions may be new to the reader
        self.implicit: list[Phrase] = []  # what each new inverse with no closed form is
        items = shown(record, request.detail)
        results = [item.number for item in items if isinstance(item, ShownLine) and item.is_result]
        self.blank, self.is_secret = _blanks(items, request), keeps_its_result_secret(items, request)
        has_law = any(item.step.rule == "family" for item in items if item.is_result)
        self.ends_in_a_law = has_law and record.topic != "transform"  # a transform asks for the formula
        self.has_law, self.has_passed_a_blank = has_law, False
        self.last_result = max(results, default=0)
        abridged = items if request.kept is None else typesetter.derived.abridged(record, items, request.kept)
        for role, group in itertools.groupby(abridged, key=lambda item: getattr(item, "role", None)):
            self._add(role, list(group))
        self._explain()
        if self.result is not None:
            typesetter.derived.learn_result(record, items, self.result)

    def _add(self, role: str | None, group: list[Shown]) -> None:
        if role != "definition":  # "where" must follow its lines
            self._explain()
        if role == "lemma" or (role == "definition" and self.blocks and isinstance(self.blocks[-1], Display)):
            self._say((_LEAD_INS[role],))
        if role is not None:
            self._add_lines([item for item in group if isinstance(item, ShownLine)])
        for item in group:
            if isinstance(item, Citation):
                self._say(wording.citation(item.place, item.statement, is_whole=item.is_whole))
                self.result = replace(item, is_whole=False) if item.is_whole else self.result
            elif isinstance(item, Sentence):
                self._add_sentence(item)

    def _explain(self) -> None:
        if sentence := wording.definitions(self.unexplained, self.typesetter.legends):
            self._say(sentence)
        for sentence in self.implicit:
            self._say(sentence)
        self.unexplained, self.implicit = [], []

    def _add_sentence(self, sentence: Sentence) -> None:
        step, printer = sentence.step, self.typesetter.printer(sentence.step.context, self.numbers)
        printer.defined = () if "defined" in step.notes else self.defined
        self.defined += cast("tuple[Relation, ...]", step.notes.get("defined", ()))
        is_telling = sentence.is_result or (self.has_passed_a_blank and not is_set_up(step.rule))
        is_hidden = is_telling and self.is_secret and self.request.is_for_students
        if step.rule == "family" and sentence.is_result:
            return self._add_law(sentence, printer, is_hidden)
        if not is_hidden:
            conventions = wording.conventions(step.notes, self.typesetter.legends)
            self._say((*wording.phrase(step, printer), *conventions), afresh=step.rule.startswith(_NEW_PARTS))
        return None

    def _add_law(self, sentence: Sentence, printer: Printer, is_hidden: bool) -> None:
        law = sentence.step.notes["law"]
        assert isinstance(law, Relation)
        if is_hidden:  # students have not seen its convention
            printer.conventions = legends = self.typesetter.legends.new_child()
        conventions = wording.conventions(
            sentence.step.notes, legends if is_hidden else self.typesetter.legends
        )
        statement, place = printer(law), Place(self.request.label, "law")
        is_quoted = not (self.is_secret or printer.rounds(law.right) or statement.width > _WIDEST_QUOTED)
        self.result = Citation(place, statement if is_quoted else None)
        earlier = reversed(self.record.steps[: sentence.step.id] if isinstance(sentence.step, Step) else ())
        own = itertools.takewhile(lambda step: step.rule != "family", earlier)
        opening = "Then," if any(step.rule == "proper-if" for step in own) else "That is,"
        reason = ("rounded",) if printer.rounds(law.right) and not is_hidden else ()
        if not (
            self.blocks
            and isinstance(last := self.blocks[-1], Paragraph)
            and str(last.phrase[-1]).endswith(":")
        ):
            self._say(
                (opening, " writing ", *conventions[2:-1], ",")
                if conventions and not is_hidden
                else (opening,)
            )
            conventions = ()
        room = self.typesetter.width - _MARGINS - GAP - phrase_width(("rounded",))
        row = Row(EMPTY, _BLANK) if is_hidden else Row(EMPTY, boxes.boxed(statement), reason)
        if statement.width > room:  # in a sentence it can be broken at its commas
            self._say((row.right if is_hidden else statement, ", rounded." if reason else "."))
            self.result = replace(self.result, place=Place(self.request.label, self.last_result))
        else:
            self.blocks.append(Display((replace(row, place=place),)))
        if conventions and not is_hidden:
            self._say(conventions[1:])

    def _add_lines(self, lines: list[ShownLine]) -> None:
        printers = [self._printer(line) for line in lines]
        names = (
            printer(line.name) for line, printer in zip(lines, printers, strict=True) if line.name is not None
        )
        indent = max(
            (name for name in names if name.width <= WIDEST_NAME), key=lambda box: box.width, default=EMPTY
        )
        room = self.typesetter.width - _MARGINS - indent.width
        rows = [
            (row, "For " if line.step.rule == "density" else "Using ")
            for line, printer in zip(lines, printers, strict=True)
            for row in self._rows(line, printer, room)
        ]
        self.blocks += displays(rows, indent, room)

    def _printer(self, line: ShownLine) -> Printer:
        claim = line.step.line
        near = [claim.end.variable] if isinstance(claim, Asymptotic) else ()
        if isinstance(line.name, Label) and line.name.kind in _DENSITIES:
            near = line.name.of
        printer = self.typesetter.printer(line.step.context, self.numbers, claim.variables or near)
        printer.defined = self.defined
        return printer

    def _rows(self, line: ShownLine, printer: Printer, room: float) -> list[Row]:
        place, is_last = Place(self.request.label, line.number), line.number == self.last_result
        name = None if line.goes_on or line.name is None else printer.prepared(line.name)
        parts = self._parts(line, printer)
        is_loose = parts[-1][0] == "∝" != line.parts[-1][0]
        is_rounded = not self.numbers.is_exact and any(sign != "≈" and has_rounding(f) for sign, f in parts)
        self._learn(line, parts[-1], printer, place)
        self.has_passed_a_blank |= line.number in self.blank
        if line.number in self.blank and self.request.is_for_students:
            left = EMPTY if name is None else printer(name)
            return [Row(left, boxes.row(boxes.sign(line.parts[0][0]), _BLANK), place=place)]
        reason = wording.phrase(line.step, printer) if self.request.detail != "result" else ()
        for words in ["drop constants"] * is_loose + ["rounded"] * is_rounded:
            reason += (f"; {words}" if reason else words,)
        fitter = Fitter(printer.but(is_prepared=True), room, self.typesetter.parts_named)
        own, legend = fitter.rows(
            name,
            parts,
            is_boxed=line.is_result and not self.ends_in_a_law and parts[-1][0] not in ("", "∝" * is_loose),
            after=self._proviso(printer) if is_last else None,
        )
        at = -1 if line.step.rule in _NAMING_AN_INTEGRAL and len(parts) > 2 else 0
        own[at] = replace(own[at], reason=reason)
        self.unexplained += (formula for _, formula in parts)
        self.implicit += wording.inverses([f for _, f in parts], self.typesetter.legends, printer)
        return [*own[:-1], replace(own[-1], place=place), *legend]

    def _parts(self, line: ShownLine, printer: Printer) -> Parts:
        parts = [(sign, printer.prepared(formula)) for sign, formula in line.parts]
        if self.numbers.is_exact:
            return [("≈" if sign == "=" and has_rounding(f) else sign, f) for sign, f in parts]
        if (
            line.step.rule in ("given", "marginalise")
            and isinstance(line.name, Label)
            and has_a_numerical_constant(line)
        ):
            parts = loosened(parts, line, printer)
        if self.has_law and self.record.topic == "transform" and line.is_result:
            parts = loosened(parts, line, printer)  # the law that follows fixes the constant
        return with_honest_signs(ending_in_a_value(parts, line, printer))

    def _proviso(self, printer: Printer) -> Box | None:
        answer = self.record.steps[-1].claim
        is_unsaid = not printer.context.spaces  # there, sentences say them all
        conditions = answer.conditions if isinstance(answer, HasValue) and is_unsaid else ()
        return wording.proviso([c for c in conditions if not isinstance(c, Assumed)], printer)

    def _learn(self, line: ShownLine, last: tuple[str, sp.Basic], printer: Printer, place: Place) -> None:
        is_quoted = (
            line.name is not None
            and line.number not in self.blank
            and not has_rounding(last[1])
            and not last[1].has(Label)
        )
        statement = (
            boxes.row(printer.small(line.name), boxes.sign(last[0]), printer.small(last[1]))
            if is_quoted
            else None
        )
        citation = Citation(place, statement if statement and statement.width <= _WIDEST_QUOTED else None)
        self.typesetter.derived.learn_line(self.record, line, citation)
        if line.number == self.last_result or not self.last_result:
            self.result = citation

    def _say(self, sentence: Phrase, *, afresh: bool = False) -> None:
        """Sentences in a row make one paragraph."""
        if self.blocks and isinstance(last := self.blocks[-1], Paragraph) and not afresh:
            self.blocks[-1] = Paragraph((*last.phrase, " ", *sentence))
        else:
            self.blocks.append(Paragraph(sentence))


def keeps_its_result_secret(items: Outline, request: Request) -> bool:
    """Whether a result or a definition is blank, so that whatever restates it would give it away."""
    asked = (item for item in items if isinstance(item, ShownLine) and item.number in request.blank)
    return request.is_all_blank or any(line.is_result or line.role == "definition" for line in asked)


def _blanks(items: Outline, request: Request) -> set[int]:
    """The lines that were asked for, and those that would give them away."""
    lines = [item for item in items if isinstance(item, ShownLine)]
    blank = {*request.blank, *_echoes(items, request.blank)}
    has_no_result = any(line.is_result and line.number in blank for line in lines)
    return blank | {
        line.number for line in lines if request.is_all_blank or (has_no_result and line.role == "definition")
    }


def _echoes(items: Outline, blank: Collection[int]) -> Iterator[int]:
    """The lines that only say a blanked result again."""
    for before, line in itertools.pairwise(items):
        is_blanked = isinstance(before, ShownLine) and before.is_result and before.number in blank
        if is_blanked and isinstance(line, ShownLine) and line.step.rule == "family-kernel":
            yield line.number
