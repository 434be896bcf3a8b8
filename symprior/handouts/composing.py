"""From an author's entries to one version of the document: laid out, with its citations and numbers."""

from __future__ import annotations

import itertools
import re
import string
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from symprior.core.errors import InputError
from symprior.handouts.content import (
    Cell,
    Exhibit,
    Heading,
    Insert,
    Item,
    Picture,
    Prose,
    Steps,
    Table,
    Words,
)
from symprior.handouts.entries import Drawn, Entry, Exercise, Section, Tabulated, Text, Worked
from symprior.handouts.inserts import Inserter, is_a_number
from symprior.rendering.blocks import Numbering, Paragraph, Place, cited_in, places_in
from symprior.rendering.layout import Page, Typesetter, keeps_its_result_secret
from symprior.rendering.notation import Notation
from symprior.rendering.outline import shown

Version = Literal["handout", "student", "solutions"]
_PLACEHOLDER = re.compile(r"\{([\w-]+)(?:\[(\d+)\])?(?::([^{}]*))?\}")


def composed(
    entries: Sequence[Entry], version: Version, notation: Notation, width: float, *, numbers_all: bool
) -> tuple[list[Item], Numbering]:
    """Every version is cut from the one with solutions, so all have the same numbers. Solutions have their own."""
    draft = _Draft(entries, Typesetter(notation, width), is_for_students=version == "student")
    items = [(draft.resolved(item), is_solution) for item, is_solution in draft.items]
    blocks = [block for item, _ in items if isinstance(item, Steps) for block in item.blocks]
    cited = {*cited_in(blocks), *draft.referred_to, *draft.results.values()}
    numbering, counters = {}, {False: itertools.count(1), True: itertools.count(1)}
    for item, is_solution in items:
        for place in places_in(item.blocks) if isinstance(item, Steps) else ():
            if numbers_all or place in cited:
                numbering[place] = f"{'S' * is_solution}{next(counters[is_solution])}"
    return [item for item, is_solution in items if version == "solutions" or not is_solution], numbering


def marks_in_words(marks: int) -> str:
    return f"{marks} mark{'s' * (marks != 1)}"


class _Draft:
    """`items` pairs each with whether it belongs to a solution. Prose may refer ahead, so labels are resolved last."""

    def __init__(self, entries: Sequence[Entry], typesetter: Typesetter, *, is_for_students: bool) -> None:
        self.typesetters = {False: typesetter, True: typesetter.aside()}
        self.is_for_students = is_for_students
        self.results: dict[str, Place] = {}
        self.lines: dict[str, dict[int | str, Place]] = {}
        self.exhibits: dict[str, Exhibit] = {}
        self.referred_to: set[Place] = set()
        self.counters = {kind: itertools.count(1) for kind in ("Figure", "Table", "Exercise")}
        self.uses = Counter[str | None]()
        self.secrets = [
            entry.source
            for entry in entries
            if isinstance(entry, Worked)
            and entry.request.blank
            and keeps_its_result_secret(shown(entry.record, entry.request.detail), entry.request)
        ]
        self.items = [pair for entry in entries for pair in self._items(entry, False)]

    def _items(self, entry: Entry, is_solution: bool, lead: str = "") -> Iterator[tuple[Item, bool]]:
        match entry:
            case Section():
                yield Heading(Words(entry.title), entry.level), is_solution
            case Text():
                yield Prose(entry.source, self._values(entry, is_solution), lead), is_solution
            case Worked():
                yield from ((item, is_solution) for item in self._led(self._steps(entry, is_solution), lead))
            case Drawn():
                yield (
                    Picture(entry.figure, Words(entry.caption), self._exhibit("Figure", entry.name)),
                    is_solution,
                )
            case Tabulated():
                header, *rows = (
                    [self._cell(c, entry.spec) for c in row] for row in (entry.header, *entry.rows)
                )
                yield (
                    Table(header, rows, Words(entry.caption), self._exhibit("Table", entry.name)),
                    is_solution,
                )
            case Exercise():
                yield from self._question(entry, f"Exercise {next(self.counters['Exercise'])}", ".")

    def _question(self, question: Exercise, name: str, stop: str) -> Iterator[tuple[Item, bool]]:
        opening, closing = "()" if stop else "[]"
        worth = "" if question.worth is None else f" {opening}{marks_in_words(question.worth)}{closing}"
        yield from self._items(question.text, False, f"{name}{worth}{stop}")
        if question.hint is not None:
            yield from self._items(question.hint, False, "Hint.")
        for letter, part in zip(string.ascii_lowercase, question.parts, strict=False):
            yield from self._question(part, f"({letter})", "")
        for k, part_of_solution in enumerate(question.solution):
            yield from self._items(part_of_solution, True, "" if k else "Solution.")

    def _led(self, steps: Steps, lead: str) -> Iterator[Item]:
        """With bold words in front of its first sentence."""
        first, *rest = steps.blocks
        if lead and isinstance(first, Paragraph):
            self.referred_to.update(cited_in([first]))
            inserts = {f"{{{k}}}": part for k, part in enumerate(first.phrase)}
            yield from (Prose("".join(inserts), inserts, lead), Steps(rest))
        else:
            yield from (Prose("", lead=lead), steps) if lead else (steps,)

    def _steps(self, entry: Worked, is_solution: bool) -> Steps:
        is_secret = entry.record.topic == "values" and any(entry.source is other for other in self.secrets)
        request = replace(entry.request, is_for_students=self.is_for_students, is_all_blank=is_secret)
        page = Page(self.typesetters[is_solution], entry.record, request)
        self.uses[entry.name] += 1
        if entry.name is not None:
            self.lines[entry.name] = {place.line: place for place in places_in(page.blocks)}
            if page.result is not None:
                self.results[entry.name] = page.result.place
        return Steps(page.blocks)

    def _exhibit(self, kind: Literal["Figure", "Table"], name: str | None) -> Exhibit:
        exhibit = Exhibit(kind, next(self.counters[kind]))
        self.uses[name] += 1
        return exhibit if name is None else self.exhibits.setdefault(name, exhibit)

    def _cell(self, value: object, spec: str) -> Cell:
        if isinstance(value, str):
            return Words(value)
        takes_format = is_a_number(value) and not isinstance(value, int)
        return Inserter(self.typesetters[False], inline=False).box(value, spec if takes_format else "")

    def _values(self, text: Text, is_solution: bool) -> dict[str, Insert]:
        inserter, found = Inserter(self.typesetters[is_solution], inline=True), dict[str, Insert]()
        for match in _PLACEHOLDER.finditer(text.source):
            if match[1] in text.formulas and match[2] is None:
                value = text.formulas[match[1]]
                found[match[0]] = value if isinstance(value, str) else inserter.box(value, match[3] or "")
        return found

    def resolved(self, item: Item) -> Item:
        match item:
            case Prose():
                return replace(item, inserts={**self._references(item.source), **item.inserts})
            case Picture():
                return replace(item, caption=self._words(item.caption))
            case Table():
                rows = [[self._words(c) if isinstance(c, Words) else c for c in row] for row in item.rows]
                return replace(item, rows=rows, caption=self._words(item.caption))
        return item

    def _words(self, words: Words) -> Words:
        return Words(words.text, self._references(words.text))

    def _references(self, source: str) -> Mapping[str, Insert]:
        found: dict[str, Insert] = {}
        for match in _PLACEHOLDER.finditer(source):
            if self.uses[match[1]] > 1:
                raise InputError(f"{match[0]} is ambiguous: more than one thing has that label.")
            if match[1] in self.exhibits:
                found[match[0]] = self.exhibits[match[1]]
            elif match[1] in self.lines:
                found[match[0]] = place = self._place(match[1], match[2])
                self.referred_to.add(place)
        return found

    def _place(self, name: str, line: str | None) -> Place:
        place = self.results.get(name) if line is None else self.lines[name].get(int(line))
        if place is None:
            shown = ", ".join(str(k) for k in self.lines[name] if isinstance(k, int)) or "none"
            raise InputError(
                f"{name!r} has no line {line or 'to refer to'} on the page. Its lines there are {shown}; "
                "cite=False keeps those that a citation replaces."
            )
        return place
