"""The statements in some mathematics: which rows and columns make one chain of relations, and which start another."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from symprior.parsing.latex.commands import words
from symprior.parsing.latex.lexemes import Lexeme, with_depths

_OPERATORS = ("SIGN", "TIMES", "OVER")
_BREAKS = ("SEPARATOR", "STOP", "GAP", "IMPLIES", "TEXT")
_LINKING_WORDS = words("""
    and or for if where with when so since as by then thus hence because iff otherwise of to from using at is
""")


@dataclass(eq=False)
class Side:
    lexemes: list[Lexeme] = field(default_factory=list)
    is_doubtful: bool = False  # it may not start or end where we think


@dataclass(eq=False)
class Chain:
    """Its first side is empty if it continues an earlier display."""

    sides: list[Side]
    signs: list[Lexeme] = field(default_factory=list)
    subjects: list[Lexeme] = field(default_factory=list)  # the "a," of a, b > 0
    listed: list[Lexeme] = field(default_factory=list)  # the ", 1, …, n" of i = 0, 1, …, n
    remarks: dict[Lexeme, str] = field(default_factory=dict)  # the words on each sign's row
    is_aside: bool = False  # a condition or a reason, beside the main statement
    is_implied: bool = False  # it follows an arrow
    is_main: bool = False  # whether a further display would continue it


@dataclass
class _Piece:
    """What lies between two breaks."""

    breaks: set[str]  # the kinds of those before it
    lexemes: list[Lexeme]
    gap: list[Lexeme]
    is_indented: bool = False  # it starts after the row's first &
    is_aligned: bool = False  # it has the relation at the row's first &
    column: int | None = None  # if it has one at some &

    @property
    def signs(self) -> list[Lexeme]:
        return [x for x, depth in with_depths(self.lexemes) if x.kind == "RELATION" and not depth]


def chains(lexemes: Sequence[Lexeme], has_three_columns: bool = False) -> list[Chain]:
    builder = _Builder()
    for row in _rows(lexemes):
        pieces = list(_pieces(row, has_three_columns))
        words = " ".join(x.value for x in row if x.kind in ("TEXT", "WORD"))
        builder.add_row(pieces, words)
    if builder.main is not None:
        builder.main.is_main = True
    return [chain for chain in builder.found if chain.signs]


def is_continued(first: Sequence[Lexeme], second: Sequence[Lexeme]) -> bool:
    """Whether two displays with nothing between them are rows of one."""
    last = next((x.kind for x in reversed(first) if x.kind not in ("GAP", "CELL", "ROW")), "")
    opening = next((x.kind for x in second if x.kind not in ("GAP", "CELL", "ROW")), "")
    return bool({last, opening} & {*_OPERATORS, "RELATION"})


def _rows(lexemes: Sequence[Lexeme]) -> Iterator[list[Lexeme]]:
    """A bracket may stay open over a row's end, unless the next row has a relation of its own."""
    row: list[Lexeme] = []
    braces = brackets = 0
    for k, lexeme in enumerate(lexemes):
        kind = lexeme.kind
        braces += (kind in ("BRACE", "CASES")) - (kind in ("END_BRACE", "END_CASES"))
        brackets = max(0, brackets + (kind == "OPEN") - (kind == "CLOSE"))
        if kind == "ROW" and not braces and not (brackets and _goes_on(lexemes, k + 1)):
            yield row
            row, brackets = [], 0
        elif not (kind in ("ROW", "CELL") and brackets and not braces) and not (
            kind == "GAP" and brackets + braces
        ):
            row.append(lexeme)
    yield row


def _goes_on(lexemes: Sequence[Lexeme], start: int) -> bool:
    row = list(itertools.takewhile(lambda x: x.kind != "ROW", itertools.islice(lexemes, start, None)))
    kinds = ["CELL", *(x.kind for x in row)]
    return ("CELL", "RELATION") not in itertools.pairwise(kinds)


def _pieces(row: list[Lexeme], has_three_columns: bool) -> Iterator[_Piece]:
    piece, cells, was_cell = _Piece({"ROW"}, [], []), 0, False
    solid = [k for k, x in enumerate(row) if x.kind not in ("CELL", "GAP")]
    following = dict(zip(solid, (row[k].kind for k in solid[1:]), strict=False))
    for k, (lexeme, depth) in enumerate(with_depths(row)):
        kind = "" if depth else _as_a_break(lexeme, piece.lexemes, following.get(k, ""))
        if kind == "CELL":
            cells += 1
            is_between_columns = cells > 2 if has_three_columns else cells % 2 == 0
            neighbours = {
                piece.lexemes[-1].kind if piece.lexemes else "",
                next((x.kind for x in row[k:] if x.kind != "CELL"), ""),
            }
            is_between_columns |= not neighbours & {*_OPERATORS, "RELATION"} and bool(piece.signs)
            kind = "COLUMN" if is_between_columns else "CELL"
            piece.is_indented |= not piece.lexemes
        if kind == "COLUMN" or kind in _BREAKS:
            if piece.lexemes:
                yield piece
                piece = _Piece(set(), [], [])
            piece.breaks.add(kind)
            piece.gap.append(lexeme)
        elif kind != "CELL":
            piece.lexemes.append(lexeme)
        is_at_a_cell = (kind == "RELATION" and was_cell) or (
            kind == "CELL" and k and row[k - 1].kind == "RELATION"
        )
        piece.is_aligned |= bool(is_at_a_cell) and cells == 1
        if is_at_a_cell and cells % (3 if has_three_columns else 2):
            piece.column = cells // (3 if has_three_columns else 2)
        was_cell = kind == "CELL" or (was_cell and kind == "GAP")
    yield piece


def _as_a_break(lexeme: Lexeme, before: list[Lexeme], after: str) -> str:
    """Words part statements, unless they stand where a number could."""
    if lexeme.kind == "WORD" and lexeme.value.lower() in _LINKING_WORDS and after != "OPEN":
        return "TEXT"
    if lexeme.kind == "TEXT" and lexeme.value.strip():
        is_operand = (
            before[-1].kind in (*_OPERATORS, "RELATION") if before else after in ("RELATION", "TIMES")
        )
        return "operand" if is_operand else "TEXT"
    if lexeme.kind == "WORD" and not before and not after:
        return "TEXT"
    return lexeme.kind


class _Builder:
    def __init__(self) -> None:
        self.found: list[Chain] = []
        self.main: Chain | None = None  # the one that the next row would continue
        self.current: Chain | None = None
        self.columns: dict[int, Chain] = {}  # the latest in each after the first
        self.waiting: list[Lexeme] = []  # formulas with no relation, since the last one that had any

    def add_row(self, pieces: list[_Piece], words: str) -> None:
        self.current, self.waiting = self.main, []
        own: list[tuple[_Piece, Chain]] = []
        for piece in pieces:
            self._note_units(piece)
            if piece.column in self.columns and piece.lexemes[0].kind == "RELATION":
                self.current = self.columns[piece.column]
            if piece.lexemes and (chain := self._add(piece, is_first=not own)) is not None:
                chain.remarks |= dict.fromkeys(piece.signs, words)
                own.append((piece, chain))
                self.columns |= {piece.column: chain} if piece.column else {}
        statements = list(dict.fromkeys(chain for _, chain in own if not chain.is_aside))
        aligned = [chain for piece, chain in own if piece.is_aligned]
        self.main = next(iter(aligned or statements[-1:]), self.main)
        if (
            self.main is not None
            and not aligned
            and len(statements) > 1
            and "IMPLIES" not in own[-1][0].breaks
        ):
            self.main.sides[-1].is_doubtful = True

    def _note_units(self, piece: _Piece) -> None:
        """In "= 3 million", or in 0,5 and 3 : 1, the side does not end at the break."""
        if self.current is None or "ROW" in piece.breaks or not piece.gap:
            return
        side, first = self.current.sides[-1], piece.gap[0]
        said = first.value.lower().split()[:1]
        is_unit = first.kind == "TEXT" and said and said[0].isalpha() and said[0] not in _LINKING_WORDS
        is_decimal = (
            first.value in (",", ".")
            and len(piece.gap) == 1
            and piece.lexemes[:1]
            and piece.lexemes[0].kind in ("NUMBER", "ACCENT")
        )
        if first.value == ":" or (
            (is_unit or is_decimal) and side.lexemes and side.lexemes[-1].kind == "NUMBER"
        ):
            side.is_doubtful = True

    def _add(self, piece: _Piece, is_first: bool) -> Chain | None:
        chain, first = self.current, piece.lexemes[0]
        if first.is_in_text and (first.kind == "RELATION" or not piece.signs):
            return None
        if first.kind == "RELATION" and not self.waiting:
            if chain is None:
                return self._start(piece, is_first)
            chain.sides[-1].is_doubtful |= "TEXT" in piece.breaks and "ROW" not in piece.breaks
            if not chain.sides[-1].lexemes and chain.signs:  # judged at the second of the two
                del chain.sides[-1], chain.signs[-1]
            return _extended(chain, piece.lexemes)
        if (
            chain is not None
            and not self.waiting
            and not first.is_in_text
            and self._continues(chain.sides[-1], piece)
        ):
            last = chain.sides[-1].lexemes[-1:]
            is_repeated = bool(last) and first.kind in _OPERATORS and last[0][:2] == first[:2]
            return _extended(chain, piece.lexemes[is_repeated:])
        if piece.signs:
            return self._start(piece, is_first)
        if chain is not None and "SEPARATOR" in piece.breaks and "TEXT" not in piece.breaks:
            chain.listed += [*piece.gap[:1], *piece.lexemes]
        if _is_bracketed(piece.lexemes) and chain is not None:
            chain.sides[-1].is_doubtful |= any(x.value.strip().startswith("mod") for x in piece.lexemes)
            self._add_aside(piece.lexemes[1:-1])
        elif chain is None or "TEXT" not in piece.breaks:
            is_listed = "SEPARATOR" in piece.breaks and self.waiting
            self.waiting = [*self.waiting, *piece.gap[:1], *piece.lexemes] if is_listed else piece.lexemes
        if (
            is_first
            and "ROW" in piece.breaks
            and "TEXT" not in piece.breaks
            and not _is_bracketed(piece.lexemes)
        ):
            self.current = Chain([Side(piece.lexemes)])  # the next row may open with its relation
            self.found.append(self.current)
            return self.current
        return None

    @staticmethod
    def _continues(side: Side, piece: _Piece) -> bool:
        first = piece.lexemes[0]
        if not side.lexemes or side.lexemes[-1].kind in _OPERATORS:
            may_be_new = side.lexemes and piece.signs and "ROW" in piece.breaks and not piece.is_indented
            side.is_doubtful |= piece.is_aligned or "TEXT" in piece.breaks or bool(may_be_new)
            return not piece.is_aligned
        is_apart = piece.breaks & {"SEPARATOR", "IMPLIES", "STOP", "TEXT"} or (
            piece.breaks == {"COLUMN"} and piece.signs
        )
        if first.kind in _OPERATORS:
            is_new = piece.signs and first.value == "-" and not piece.is_indented
            side.is_doubtful |= bool(is_new and not piece.is_aligned) or "TEXT" in piece.breaks
            return not (is_apart or is_new)
        if is_apart or piece.signs or _is_bracketed(piece.lexemes):
            side.is_doubtful |= not is_apart and piece.is_indented and not piece.is_aligned
            return False
        side.is_doubtful = True  # a further factor, or something else altogether
        return piece.is_indented or "ROW" not in piece.breaks

    def _start(self, piece: _Piece, is_first: bool) -> Chain:
        chain = _extended(Chain([Side()]), piece.lexemes)
        if self.waiting and piece.lexemes[0].kind == "RELATION":
            chain.sides[0] = Side(self.waiting, is_doubtful="TEXT" in piece.breaks)
        elif self.waiting and piece.gap:
            chain.subjects = [*self.waiting, piece.gap[0]] if piece.gap[0].value == "," else []
            chain.sides[0].is_doubtful = "TEXT" not in piece.breaks and "IMPLIES" not in piece.breaks
        is_condition = chain.signs[0].value not in ("=", ":=", "∝", "≈", "~") or "TEXT" in piece.breaks
        is_remark = is_condition or ("COLUMN" in piece.breaks and piece.column is None)
        chain.is_aside = not is_first and is_remark and "IMPLIES" not in piece.breaks and not piece.is_aligned
        chain.is_implied = "IMPLIES" in piece.breaks
        self.found.append(chain)
        self.current, self.waiting = chain, []
        return chain

    def _add_aside(self, lexemes: list[Lexeme]) -> None:
        for chain in chains([x._replace(is_in_text=True) for x in lexemes]):
            chain.is_aside, chain.is_main = True, False
            self.found.append(chain)


def _extended(chain: Chain, lexemes: Sequence[Lexeme]) -> Chain:
    for lexeme, depth in with_depths(lexemes):
        if lexeme.kind == "RELATION" and not depth:
            chain.signs.append(lexeme)
            chain.sides.append(Side())
        else:
            chain.sides[-1].lexemes.append(lexeme)
    return chain


def _is_bracketed(lexemes: list[Lexeme]) -> bool:
    """A tag such as (3), a reason or a condition, and not a factor."""
    outside = [x.kind for x, depth in with_depths(lexemes) if not depth]
    is_remark = len(lexemes) == 3 or any(x.kind in ("TEXT", "WORD", "RELATION", "IMPLIES") for x in lexemes)
    return outside == ["OPEN", "CLOSE"] and is_remark
