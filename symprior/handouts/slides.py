"""Documents as Beamer slides: a frame to a derivation, revealed line by line, and split where it would overflow."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from symprior.handouts.content import Cell, Heading, Item, Picture, Prose, Steps, Table
from symprior.handouts.tex import Lines, TexWriter
from symprior.handouts.writers import Writer
from symprior.rendering.blocks import Display, Paragraph, Place, Row, phrase_width
from symprior.rendering.boxes import Box
from symprior.rendering.layout import PAGE_WIDTH

_FRAME_HEIGHT = 21.5  # all heights are in ems
_LINE, _AROUND_A_DISPLAY, _PICTURE = 1.25, 0.9, 13.5


@dataclass(frozen=True)
class _Piece:
    """As much as must stay on one frame: some LaTeX, or one line of a derivation."""

    height: float
    tex: str = ""
    display: Display | None = None  # of which it is these `rows`
    rows: tuple[Row, ...] = ()
    leads_on: bool = False  # it introduces the next piece


class _Revealed(Lines):
    def __init__(self, writer: TexWriter) -> None:
        super().__init__(writer)
        self.slide = 1

    def cell(self, tex: str) -> str:
        return rf"\uncover<{self.slide}->{{{{}}{tex}}}" if tex and self.slide > 1 else tex

    def row(self, row: Row, left: str) -> str:
        written = super().row(row, left)
        self.slide += row.place is not None
        return written


class SlidesWriter(TexWriter):
    template = "slides.tex"
    reference, caption = (
        Writer.reference,
        Writer.caption,
    )  # a frame is set once for each slide, so counters would run on

    def as_fragment(self, body: str) -> str:
        return body

    def tag(self, place: Place | None) -> str:
        return (
            rf"\tag{{{self.document.numbering[place]}}}"
            if place and place in self.document.numbering
            else r"\notag"
        )

    def size_of(self, picture: Picture) -> str:
        return rf"width=\linewidth,height={_PICTURE}em,keepaspectratio"

    def body(self) -> str:
        frames, title, pieces = [], "", list[_Piece]()
        for item in (*self.document.items, None):
            is_exercise = isinstance(item, Prose) and item.lead.startswith("Exercise")
            if item is None or is_exercise or isinstance(item, Heading):
                frames += [self._frame(title, part, k > 0) for k, part in enumerate(_evenly(pieces))]
                title, pieces = self._title(item, title, has_frames=bool(pieces)), []
            if item is not None and not isinstance(item, Heading):
                pieces += self._pieces(item)
        return "\n".join(frames)

    def _title(self, item: Item | None, before: str, *, has_frames: bool) -> str:
        """A section that has no frame of its own goes in front of its first heading."""
        own = self.inline(item.words) if isinstance(item, Heading) else ""
        own = " ".join(item.lead.rstrip(".").split()[:2]) if isinstance(item, Prose) else own
        return own if has_frames or not before else f"{before}: {own}"

    def _frame(self, title: str, pieces: Sequence[_Piece], is_continued: bool) -> str:
        lines, parts = _Revealed(self), []
        for _, group in itertools.groupby(pieces, lambda piece: id(piece.display)):
            together = list(group)
            if (display := together[0].display) is None:
                parts += [
                    rf"\onslide<{lines.slide}->" * (lines.slide > 1),
                    *(piece.tex for piece in together),
                ]
            else:
                parts.append(lines.display(replace(display, rows=tuple(r for p in together for r in p.rows))))
        is_too_tall = (
            sum(piece.height for piece in pieces) > _FRAME_HEIGHT
        )  # one piece, which cannot be split
        heading = f"{{{title}{' (continued)' * is_continued}}}" if title else ""
        options = "[shrink]" * is_too_tall
        return f"\\begin{{frame}}{options}{heading}\n{{}}{''.join(parts)}\\end{{frame}}\n"

    def _pieces(self, item: Item) -> Iterator[_Piece]:
        match item:
            case Prose():
                for tex in self.paragraphs(item):
                    yield _Piece(_prose_height(tex), tex, leads_on=item.lead == "Solution.")
            case Steps():
                yield from self._lines(item)
            case Picture():
                yield _Piece(
                    _PICTURE + 2 + _LINE * math.ceil(len(item.caption.text) / 95 + 0.1), self.picture(item)
                )
            case Table():
                start = 0
                for part in _split(
                    [_Piece(max(map(_cell_height, row))) for row in item.rows], _FRAME_HEIGHT - 6
                ):
                    table, start = replace(item, rows=item.rows[start : start + len(part)]), start + len(part)
                    yield _Piece(sum(piece.height for piece in part) + 6, self.table(table))

    def _lines(self, steps: Steps) -> Iterator[_Piece]:
        for block in steps.blocks:
            if isinstance(block, Paragraph):
                height = _LINE * math.ceil(1.12 * phrase_width(block.phrase) / PAGE_WIDTH) + 0.5
                yield _Piece(
                    height, Lines(self).paragraph(block) + "\n", leads_on=block is not steps.blocks[-1]
                )
                continue
            ends = [k + 1 for k, row in enumerate(block.rows) if row.place][:-1]
            for start, stop in itertools.pairwise([0, *ends, len(block.rows)]):
                rows = block.rows[start:stop]
                height = sum(max(_height(row.left), _height(row.right), 3.0 * row.is_stacked) for row in rows)
                yield _Piece(height + _AROUND_A_DISPLAY * (not start), display=block, rows=rows)


def _evenly(pieces: Sequence[_Piece]) -> list[list[_Piece]]:
    """On as few frames as possible, and with no frame left nearly empty."""
    fewest = len(_split(pieces, _FRAME_HEIGHT))
    options = (_split(pieces, _FRAME_HEIGHT * share / 20) for share in range(10, 21))
    return next(frames for frames in options if len(frames) <= fewest)


def _split(pieces: Sequence[_Piece], room: float) -> list[list[_Piece]]:
    frames: list[list[_Piece]] = []
    for piece in pieces:
        if not frames or sum(p.height for p in frames[-1]) + piece.height > room:
            is_stranded = frames and len(frames[-1]) > 1 and frames[-1][-1].leads_on
            frames.append([frames[-1].pop()] if is_stranded else [])
        frames[-1].append(piece)
    return frames


def _height(box: Box) -> float:
    tex = box.tex
    line = 3.5 if r"\sum" in tex or r"\prod" in tex else 2.75 if box.tall else 1.65
    stacked = tex.count(r"\\[2ex]") * 2.9 + tex.count(r"\\ ") * 1.3
    return line + stacked + 1.7 * (r"\underbrace" in tex) + 0.6 * (r"\boxed" in tex)


def _cell_height(cell: Cell) -> float:
    return _height(cell) if isinstance(cell, Box) else 0.5 + _LINE * math.ceil(len(cell.text) / 40 + 0.01)


def _prose_height(tex: str) -> float:
    """From its LaTeX, which is longer than what is printed."""
    lines = sum(math.ceil(len(part) / 100) for part in tex.split(r"\item")) + tex.count(r"\newline")
    return _LINE * lines + 0.5 * (1 + tex.count(r"\item")) + 3.5 * tex.count(r"\[") + 2 * tex.count(r"\\ ")
