"""What an author adds to a handout, kept as it was given until a version and a format are chosen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from symprior.core.record import Record
from symprior.rendering.layout import Request

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Section:
    title: str
    level: int


@dataclass(frozen=True)
class Text:
    source: str
    formulas: Mapping[str, object]


@dataclass(frozen=True)
class Worked:
    record: Record
    request: Request
    name: str | None  # its author's label, by which prose refers to it
    source: Record  # as it was derived, before numbers or the author's own forms were put in


@dataclass(frozen=True)
class Drawn:
    figure: Figure
    caption: str
    name: str | None


@dataclass(frozen=True)
class Tabulated:
    header: Sequence[object]
    rows: Sequence[Sequence[object]]
    caption: str
    name: str | None
    spec: str


@dataclass(frozen=True)
class Exercise:
    """An exercise, or one of its parts."""

    text: Text
    hint: Text | None
    solution: Sequence[Text | Worked]
    marks: int | None
    parts: list[Exercise] = field(default_factory=list)

    @property
    def worth(self) -> int | None:
        of_parts = [part.marks for part in self.parts if part.marks is not None]
        return self.marks if self.marks is not None or not of_parts else sum(of_parts)


Entry = Section | Text | Worked | Drawn | Tabulated | Exercise
