"""What a document has already derived, so that a later derivation cites it and does not repeat it."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field, replace

from symprior.core.claims import Assume, HasDensity, HasValue
from symprior.core.questions import OfDensity, OfModel, OfUpdate, Question
from symprior.core.record import Record, Step
from symprior.rendering.blocks import Place
from symprior.rendering.boxes import Box
from symprior.rendering.outline import Sentence, ShownLine

_WORTH_CITING = ("information", "jeffreys", "independence", "mean")


@dataclass(frozen=True)
class Citation:
    place: Place
    statement: Box | None  # None if it is long, rounded, or left blank for students
    is_whole: bool = False  # it stands for all of a derivation


Outline = Sequence[ShownLine | Sentence]
Shown = ShownLine | Sentence | Citation


@dataclass
class Derived:
    """Two lines are the same only if they say the same about the same model, prior and data."""

    results: ChainMap[Hashable, Citation] = field(default_factory=ChainMap)

    def aside(self) -> Derived:
        """It sees all that this one learns, and keeps what it learns to itself."""
        return Derived(self.results.new_child())

    def learn_line(self, record: Record, line: ShownLine, citation: Citation) -> None:
        key = _model_key(record, line) or _line_key(record, line)
        earlier = self.results.get(key)
        if earlier is None or (line.is_result and earlier.place.derivation == citation.place.derivation):
            self.results[key] = citation

    def learn_result(self, record: Record, items: Outline, citation: Citation) -> None:
        if (key := _page_key(record, items)) is not None:
            self.results.setdefault(key, citation)
        if isinstance(answer := record.steps[-1].claim, HasDensity):
            self.results.setdefault(answer.density.key, citation)

    def abridged(self, record: Record, items: Outline, kept: Collection[int]) -> list[Shown]:
        """With citations in place of what is known. The lines whose numbers are in `kept` stay."""
        if not self.results:
            return list(items)
        if not kept and (whole := self.results.get(_page_key(record, items))) is not None:
            return [replace(whole, is_whole=True)]
        needed = {*kept, *(item.number for item in items if isinstance(item, ShownLine) and item.is_result)}
        found = self._from_a_known_line(record, items, needed) or self._from_a_known_density(
            record, items, needed
        )
        return [item for item in found if not self._is_a_known_model(record, item, needed)]

    def _is_a_known_model(self, record: Record, item: Shown, needed: Collection[int]) -> bool:
        """A model that has a name needs its density written out only once."""
        return (
            isinstance(item, ShownLine)
            and item.number not in needed
            and _model_key(record, item) in self.results
        )

    def _from_a_known_line(self, record: Record, items: Outline, needed: Collection[int]) -> list[Shown]:
        """The latest finished and known line that all the lines before it lead up to takes their place."""
        lines = [item for item in items if isinstance(item, ShownLine)]
        for line in reversed(lines[: min(needed, default=len(lines)) - 1]):
            name, citation = line.step.line.name, self.results.get(_line_key(record, line))
            is_finished = all(later.name != name for later in lines[line.number :])
            if name is None or name.kind not in _WORTH_CITING or citation is None or not is_finished:
                continue
            behind = _ancestors(line.step, record)
            if all(
                other.step.id in behind or other.step.rule == "density" for other in lines[: line.number - 1]
            ):
                return [citation, *items[items.index(line) + 1 :]]
        return []

    def _from_a_known_density(self, record: Record, items: Outline, needed: Collection[int]) -> list[Shown]:
        """A density that was derived above is not stated again, nor is the sentence that introduces it."""
        asked = record.steps[0].claim
        given = (
            asked.density
            if isinstance(asked, OfDensity)
            else asked.prior
            if isinstance(asked, OfUpdate)
            else None
        )
        citation = None if given is None else self.results.get(given.key)
        start = next(
            (k for k, item in enumerate(items) if item.step.rule.endswith(("given-density", "prior"))), None
        )
        if citation is None or start is None:
            return list(items)
        stated = [
            i
            for i in items[start + 1 : start + 2]
            if isinstance(i, ShownLine) and isinstance(i.step.claim, Assume)
        ]
        if any(line.number in needed for line in stated):
            return list(items)
        return [*items[:start], citation, *items[start + 1 + len(stated) :]]


def _ancestors(step: Step, record: Record) -> set[int]:
    found = set(step.premises)
    for earlier in reversed(record.steps[: step.id]):
        if earlier.id in found:
            found.update(earlier.premises)
    return found


def _model_key(record: Record, line: ShownLine) -> Hashable:
    asked = record.steps[0].claim
    if not (
        isinstance(asked, OfModel | OfUpdate)
        and asked.model.laws
        and (line.number, line.step.rule) == (1, "density")
    ):
        return None
    return tuple(law.family for law in asked.model.laws), tuple(asked.model.domains.values())


def _line_key(record: Record, line: ShownLine) -> Hashable:
    asked = (claim for k in line.step.premises if isinstance(claim := record.steps[k].claim, Question))
    return line.name, line.step.line.value, tuple(question.setting for question in asked)


def _page_key(record: Record, items: Outline) -> Hashable:
    """The same question, by the same lines, to the same answer. A verdict has no key."""
    asked, (*_, last) = record.steps[0].claim, record.steps
    if not isinstance(asked, OfModel | OfUpdate | OfDensity) or not isinstance(
        last.claim, HasDensity | HasValue
    ):
        return None
    answer = last.claim.density.key if isinstance(last.claim, HasDensity) else last.claim
    return asked.key, answer, *(item.step.line.value for item in items if isinstance(item, ShownLine))
