"""What a document has already derived, so that a later derivation cites it and does not repeat it."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field, replace

from symprior.core.claims import Assume, HasDensity, HasValue
from symprior.core.joint import Belief, Joint, Sampling
from symprior.core.observations import Observations
from symprior.core.questions import Question
from symprior.core.record import Record, Step
from symprior.rendering.blocks import Place
from symprior.rendering.boxes import Box
from symprior.rendering.outline import Sentence, ShownLine

_WORTH_CITING = ("information", "jeffreys", "independence", "reference", "mean")


@dataclass(frozen=True)
class Citation:
    place: Place
    statement: Box | None  # None if it is long, or left blank for students
    is_whole: bool = False  # it stands for all of a derivation


Shown = ShownLine | Sentence | Citation


@dataclass
class Derived:
    """Lines are the same only if they say the same about the same model, prior and data."""

    results: ChainMap[Hashable, Citation] = field(default_factory=ChainMap)

    def aside(self) -> Derived:
        """It sees all that this one learns, and keeps what it learns to itself."""
        return Derived(self.results.new_child())

    def learn_line(self, record: Record, line: ShownLine, citation: Citation) -> None:
        key = _model_key(record, line) or _line_key(record, line)
        if key not in self.results or (
            line.is_result and self.results[key].place.derivation == citation.place.derivation
        ):
            self.results[key] = citation

    def learn_result(self, record: Record, items: Sequence[ShownLine | Sentence], citation: Citation) -> None:
        answer = record.steps[-1].claim
        if isinstance(answer, HasDensity | HasValue):
            self.results.setdefault(_page_key(record, items), citation)
        if isinstance(answer, HasDensity):
            self.results.setdefault(_joint_key(answer.density), citation)

    def abridged(
        self, record: Record, items: Sequence[ShownLine | Sentence], kept: Collection[int]
    ) -> list[Shown]:
        """With citations in place of what is known. The lines whose numbers are in `kept` stay."""
        if not kept and (whole := self.results.get(_page_key(record, items))) is not None:
            return [replace(whole, is_whole=True)]
        found = self._from_a_known_line(record, items, kept) or self._from_a_known_density(
            record, items, kept
        )
        return [item for item in found if not self._is_a_known_model(record, item, kept)]

    def _is_a_known_model(self, record: Record, item: Shown, kept: Collection[int]) -> bool:
        """A model that has a name needs its density written out only once."""
        is_spare = isinstance(item, ShownLine) and not item.is_result and item.number not in kept
        return is_spare and isinstance(item, ShownLine) and _model_key(record, item) in self.results

    def _from_a_known_line(
        self, record: Record, items: Sequence[ShownLine | Sentence], kept: Collection[int]
    ) -> list[Shown]:
        """The latest known line that all the lines before it lead up to takes their place."""
        lines = [(k, item) for k, item in enumerate(items) if isinstance(item, ShownLine)]
        for k, line in reversed(lines):
            name = line.step.line.name
            if (
                name is None
                or name.kind not in _WORTH_CITING
                or line.is_result
                or min(kept, default=0) in range(1, line.number + 1)
            ):
                continue
            needed = _ancestors(line.step, record)
            if (citation := self.results.get(_line_key(record, line))) is not None and all(
                other.step.id in needed or other.step.rule == "density"
                for _, other in lines[: line.number - 1]
            ):
                first, *rest = items[k + 1 :]
                return [
                    citation,
                    replace(first, goes_on=False) if isinstance(first, ShownLine) else first,
                    *rest,
                ]
        return []

    def _from_a_known_density(
        self, record: Record, items: Sequence[ShownLine | Sentence], kept: Collection[int]
    ) -> list[Shown]:
        """A density that was derived above is not stated again, nor is the sentence that introduces it."""
        found: list[Shown] = list(items)
        for belief in (part for part in vars(record.steps[0].claim).values() if isinstance(part, Belief)):
            citation = self.results.get(_joint_key(belief))
            for k, item in enumerate(items if citation else ()):
                if not isinstance(item, Sentence) or not item.step.rule.endswith(("given-density", "prior")):
                    continue
                after = items[k + 1] if k + 1 < len(items) else None
                is_given = isinstance(after, ShownLine) and isinstance(after.step.claim, Assume)
                if citation and not (
                    isinstance(after, ShownLine) and is_given and (after.number in kept or after.is_result)
                ):
                    found[k : k + 1 + is_given] = [citation]
                break
        return found


def _ancestors(step: Step, record: Record) -> set[int]:
    found = set(step.premises)
    for earlier in reversed(record.steps[: step.id]):
        if earlier.id in found:
            found.update(earlier.premises)
    return found


def _joint_key(joint: Joint) -> Hashable:
    used = joint.context.ordered(joint.context.behind({*joint.variables, *joint.constants}))
    sets = tuple((joint.context[s], joint.context.declarations[s].meaning) for s in used)
    kind = (joint.size, joint.parameters) if isinstance(joint, Sampling) else vars(joint).get("name")
    return joint.formula, joint.variables, tuple(used), sets, kind


def _model_key(record: Record, line: ShownLine) -> Hashable:
    model = vars(record.steps[0].claim).get("model")
    if line.step.rule != "density" or line.number != 1 or model is None or not model.laws:
        return None
    return tuple((law.family, law.is_truncated) for law in model.laws), tuple(model.domains.values())


def _given_key(part: object) -> Hashable:
    if isinstance(part, Observations):
        return part.numbers.tobytes() if part.entries is None else tuple(part.entries)
    return _joint_key(part) if isinstance(part, Joint) else None


def _line_key(record: Record, line: ShownLine) -> Hashable:
    asked = (claim for k in line.step.premises if isinstance(claim := record.steps[k].claim, Question))
    given = (_given_key(part) for question in asked for part in vars(question).values())
    return line.name, line.step.line.value, tuple(key for key in given if key is not None)


def _page_key(record: Record, items: Sequence[ShownLine | Sentence]) -> Hashable:
    return record.topic, *(_line_key(record, item) for item in items if isinstance(item, ShownLine))
