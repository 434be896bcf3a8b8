"""What each vertical bar may be: one end of an absolute value, "given", or "evaluated at"."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

from symprior.parsing.latex.lexemes import Lexeme, with_depths

_MOST_BARS = 12  # between one pair of brackets
_ENDS_AN_OPERAND = (
    "NUMBER",
    "NAME",
    "WORD",
    "TEXT",
    "CLOSE",
    "END_BRACE",
    "PRIME",
    "BANG",
    "MORE_DIGITS",
    "DOTS",
)
_CANNOT_START = ("CLOSE", "END_BRACE", "RELATION", "SEPARATOR", "OVER", "TIMES", "SUB", "SUP", "BANG", "")


def pairings(lexemes: Sequence[Lexeme]) -> Iterator[list[Lexeme]]:
    """The lexemes again, once for each way in which their bars make sense."""
    levels: dict[tuple[int, ...], list[int]] = {}
    opened: list[int] = []  # at each depth, where the latest bracket was
    for k, (lexeme, depth) in enumerate(with_depths(lexemes)):
        del opened[depth:]
        if lexeme.kind == "BAR":
            levels.setdefault(tuple(opened), []).append(k)
        opened.append(k)
    for roles in itertools.product(*(_ways(lexemes, bars) for bars in levels.values())):
        found = list(lexemes)
        for k, role in zip(itertools.chain(*levels.values()), itertools.chain(*roles), strict=True):
            found[k] = found[k]._replace(kind=role, value="|")
        yield found


def _ways(lexemes: Sequence[Lexeme], bars: list[int]) -> list[tuple[str, ...]]:
    """Those with no "given", if there are any."""
    kinds = [*(lexeme.kind for lexeme in lexemes), ""]
    ways: list[tuple[str, ...]] = [()] if len(bars) <= _MOST_BARS else []
    for k in bars:
        ways = [
            (*way, role) for way in ways for role in _roles(lexemes[k].value, kinds[k - 1], kinds[k + 1], way)
        ]
    paired = [way for way in ways if way.count("OPEN_BAR") == way.count("CLOSE_BAR")]
    return [way for way in paired if "GIVEN" not in way] or paired


def _roles(bar: str, before: str, after: str, earlier: tuple[str, ...]) -> Iterator[str]:
    is_open = earlier.count("OPEN_BAR") > earlier.count("CLOSE_BAR")
    follows_operand = before in _ENDS_AN_OPERAND or (before == "BAR" and earlier[-1] == "CLOSE_BAR")
    if follows_operand and is_open and bar[0] != "(":
        yield "CLOSE_BAR"
    elif follows_operand and after in ("SUB", "SUP"):
        yield "AT"
    if after not in _CANNOT_START and bar[0] != ")":
        yield "OPEN_BAR"
    if "|" in bar and (follows_operand or before == "SIGN") and not is_open and "GIVEN" not in earlier:
        yield "GIVEN"
