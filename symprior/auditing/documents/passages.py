"""The pieces of mathematics in a document, each with the words around it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from symprior.auditing.documents.sources import HEADINGS, HINT, NEW_TOPIC
from symprior.parsing.latex import commands
from symprior.parsing.latex.tokens import MOST_TOKENS, PARAGRAPH, spelt

_SAME_TOPIC = frozenset(
    [
        "document",
        "center",
        "flushleft",
        "flushright",
        "minipage",
        "tabular",
        "table",
        "figure",
        "column",
        "columns",
        "block",
        "alertblock",
        "quote",
        "small",
        "subequations",
        "proof",
        "solution",
    ]
)
_SENTENCE_END = re.compile(r"[.!?](?=\s+[^a-z]|\s*$)|\n\n")
_RUNS_IN = re.compile(r"(\w\}?|[-+×*/$]|\d |\} ?)$")
_RUNS_ON = re.compile(r" ?(%|[+×*/$]|\d|per ?cent|thousand|[mb]illion|times\b)")
_LONGEST_SENTENCE = 400
_WALL = "\0"  # in the prose, where a display or a heading is


@dataclass
class Maths:
    tokens: list[str]
    is_display: bool
    section: int  # every heading, item, slide or example starts a new one
    hints: list[str]  # those since the last piece
    before: str = ""  # the sentence that leads to it, back to the last display at most
    after: str = ""
    since_last: str = ""  # all the words since the last piece
    is_cut_short: tuple[bool, bool] = (False, False)  # its formula may start, or end, in the prose
    section_words: list[str] = field(default_factory=list)  # shared by the section's pieces


def passages(tokens: Sequence[str]) -> tuple[list[Maths], list[str]]:
    """And the hints that come after the last piece."""
    found, hints, section, words = list[Maths](), list[str](), 0, list[str]()
    prose, spans, length, since = list[str](), list[tuple[int, int]](), 0, 0
    for kind, part in _parts(tokens):
        hints += (token for token in part if token.startswith(HINT))
        part = [token for token in part if not token.startswith(HINT) and token != NEW_TOPIC]
        if kind == "heading":
            section, words, text = section + 1, [], _WALL
        elif kind == "prose":
            words.append(
                text := "".join(
                    token if token[0] != "\\" else "%" if token == r"\%" else " " for token in part
                )
            )
        else:
            text = _WALL if kind == "display" else f"${''.join(part).replace('.', '·')}$"
            found.append(
                Maths(
                    part,
                    kind == "display",
                    section,
                    hints,
                    "",
                    "",
                    "".join(prose[since:]),
                    section_words=words,
                )
            )
            spans.append((length, length + len(text)))
            hints, since = [], len(prose) + 1
        prose.append(text)
        length += len(text)
    whole = "".join(prose)
    for maths, (start, end) in zip(found, spans, strict=True):
        before = whole[max(0, start - _LONGEST_SENTENCE) : start].rpartition(_WALL)[2]
        after = whole[end : end + _LONGEST_SENTENCE].partition(_WALL)[0]
        if not maths.is_display:
            maths.is_cut_short = bool(_RUNS_IN.search(before)), bool(_RUNS_ON.match(after))
        maths.before = _SENTENCE_END.split(before.rstrip(" \n.!?"))[-1].strip()
        maths.after = _SENTENCE_END.split(after.lstrip(" \n.!?"))[0].strip()
    return found, hints


def _parts(tokens: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    k = start = 0
    while k < len(tokens):
        kind, opening, closing = _opening(tokens, k) if tokens[k][0] in "\\$" else ("", 1, [])
        end = _closing(tokens, k + opening, closing, kind) if closing else k + opening
        if kind and end is not None:
            yield "prose", list(tokens[start:k])
            is_environment = closing[:1] == [r"\end"]
            yield kind, list(tokens[k : end + len(closing)] if is_environment else tokens[k + opening : end])
            k = start = end + len(closing)
        else:
            k += opening
    yield "prose", list(tokens[start:])


def _opening(tokens: Sequence[str], k: int) -> tuple[str, int, list[str]]:
    """What starts here, with how many tokens, and the tokens that end it."""
    token = tokens[k]
    if token == "$":
        return ("display", 2, ["$", "$"]) if tokens[k + 1 : k + 2] == ["$"] else ("inline", 1, ["$"])
    if token in (r"\[", r"\("):
        return ("display", 1, [r"\]"]) if token == r"\[" else ("inline", 1, [r"\)"])
    if token == r"\begin" and (found := re.match(r" ?\{(\w+)\*?\}", spelt(list(tokens[k + 1 : k + 30])))):
        if found[1] in commands.ALIGNMENTS:
            kind = "inline" if found[1] == "math" else "display"
            return kind, len(found[0]) + 1, [r"\end", *found[0].strip()]
        return "" if found[1] in _SAME_TOPIC else "heading", len(found[0]) + 1, []
    return "heading" if token in HEADINGS or token == NEW_TOPIC else "", 1, []


def _closing(tokens: Sequence[str], start: int, closing: list[str], kind: str) -> int | None:
    """None if it is never closed, and so is not mathematics."""
    depth, inside_braces = 0, None
    for k in range(start, min(len(tokens), start + 10 * MOST_TOKENS)):
        token = tokens[k]
        if token == closing[0] and tokens[k : k + len(closing)] == closing:
            if depth <= 0 or closing != ["$"]:
                return k
            inside_braces = inside_braces or k
        elif (
            token in HEADINGS
            or (token == PARAGRAPH and closing[0] == "$")
            or (token == r"\[" and kind == "display")
        ):
            break
        depth += (token == "{") - (token == "}")
    return inside_braces
