"""What a derivation is made of once it is laid out, ready for any format."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from symprior.rendering.boxes import EMPTY, Box


@dataclass(frozen=True)
class Place:
    """A line that can be cited. It has a number only if something does cite it."""

    derivation: str
    line: int | str


Phrase = tuple[str | Box | Place, ...]  # words, with mathematics and citations among them
Numbering = Mapping[Place, str]


@dataclass(frozen=True)
class Paragraph:
    phrase: Phrase


@dataclass(frozen=True)
class Row:
    """`left` ends where every row's sign begins. A row with a place ends a line of the derivation."""

    left: Box
    right: Box
    reason: Phrase = ()
    place: Place | None = None
    is_stacked: bool = False  # its reason takes two lines

    @property
    def reasons(self) -> tuple[Phrase, ...]:
        """Line by line."""
        return _halves(self.reason) if self.is_stacked else (self.reason,)


@dataclass(frozen=True)
class Display:
    rows: tuple[Row, ...]
    indent: Box = EMPTY  # the widest left side nearby, so that signs line up from one display to the next


Block = Paragraph | Display


def phrase_width(phrase: Phrase) -> float:
    return sum(
        0.42 * len(p) if isinstance(p, str) else p.width if isinstance(p, Box) else 1.8 for p in phrase
    )


def _halves(phrase: Phrase) -> tuple[Phrase, ...]:
    """Broken at the space nearest its middle, or a little way off if a clause ends there."""
    options = [
        ((*phrase[:k], part[: space.start()]), (part[space.end() :], *phrase[k + 1 :]))
        for k, part in enumerate(phrase)
        if isinstance(part, str)
        for space in re.finditer(" ", part)
    ]
    return min(
        options,
        key=lambda pair: max(map(phrase_width, pair)) - 3 * str(pair[0][-1]).endswith(";"),
        default=(phrase,),
    )


def places_in(blocks: Sequence[Block]) -> Iterator[Place]:
    return (row.place for block in blocks if isinstance(block, Display) for row in block.rows if row.place)


def cited_in(blocks: Sequence[Block]) -> Iterator[Place]:
    parts = (part for block in blocks if isinstance(block, Paragraph) for part in block.phrase)
    return (part for part in parts if isinstance(part, Place))
