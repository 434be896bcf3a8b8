"""The units of a formula, once TeX's commands have been read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from symprior.parsing.latex.tokens import Place

_OPENS, _CLOSES = ("OPEN", "BRACE", "CASES"), ("CLOSE", "END_BRACE", "END_CASES")


class Lexeme(NamedTuple):
    """`kind` is a terminal of grammar.lark, or something that parts statements, or UNKNOWN with a complaint."""

    kind: str
    value: str
    place: Place
    touches: bool = False  # whether it is a letter typed right after another
    is_in_text: bool = False


def with_depths(lexemes: Iterable[Lexeme]) -> Iterator[tuple[Lexeme, int]]:
    """Each lexeme, and the number of brackets around it."""
    depth = 0
    for lexeme in lexemes:
        depth = max(0, depth - (lexeme.kind in _CLOSES))
        yield lexeme, depth
        depth += lexeme.kind in _OPENS


def without_punctuation(lexemes: Sequence[Lexeme]) -> list[Lexeme]:
    kept = [k for k, lexeme in enumerate(lexemes) if lexeme.kind not in ("SEPARATOR", "STOP", "GAP")]
    return list(lexemes[kept[0] : kept[-1] + 1]) if kept else []
