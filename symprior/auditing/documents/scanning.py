"""The pieces of mathematics in a document, each with the words around it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from symprior.auditing.documents.sources import HEADINGS, HINT, NEW_TOPIC
from symprior.parsing.latex import commands
from symprior.parsing.latex.commands import words
from symprior.parsing.latex.tokens import MOST_TOKENS, PARAGRAPH, spelt

_SAME_TOPIC = words("""
    document center flushleft flushright minipage tabular table figure column columns block alertblock quote
    small subequations proof solution
""")
_INLINE = re.compile(r"\$[^$]*\$")
_OPENERS = (r"\[", r"\(")
_SENTENCE_END = re.compile(r"[.!?](?=\s+[^a-z]|\s*$)|\n\n")
_RUNS_IN = re.compile(r"(\w\}?|[-+×*/$]|\d |\} ?)$")
_RUNS_ON = re.compile(r" ?(%|[+×*/$]|\d|per ?cent|thousand|[mb]illion|times\b)")
_LONGEST_SENTENCE, _NEARBY = 400, 3_000  # characters
_DISPLAY, _HEADING = "\0", "\1"  # stand for them in the prose


class Hint(NamedTuple):
    text: str
    section: int


@dataclass
class Maths:
    tokens: list[str]
    is_display: bool
    section: int  # every heading, item, slide or example starts a new one
    hints: list[Hint]  # those since the last piece
    since_last: str  # all the words since the last piece
    before: str = ""  # the sentence that leads to it, back to the last display at most
    after: str = ""
    section_words: str = ""  # those near it
    starts_in_prose: bool = False  # as in qnorm$(0.9)$
    ends_in_prose: bool = False  # as in $3$ million


def scanned(tokens: Sequence[str]) -> tuple[list[Maths], list[Hint]]:
    """And the hints that come after the last piece."""
    found, hints, spans, prose = list[Maths](), list[Hint](), list[tuple[int, int]](), list[str]()
    section = length = since = 0
    for kind, part in _parts(tokens):
        hints += (Hint(token, section) for token in part if token.startswith(HINT))
        part = [token for token in part if not token.startswith(HINT) and token != NEW_TOPIC]
        if kind == "heading":
            section, text = section + 1, _HEADING
        elif kind == "prose":
            text = "".join(token if token[0] != "\\" else "%" if token == r"\%" else " " for token in part)
        else:
            text = _DISPLAY if kind == "display" else f"${''.join(part).replace('.', '·')}$"
            found.append(Maths(part, kind == "display", section, hints, "".join(prose[since:])))
            spans.append((length, length + len(text)))
            hints, since = [], len(prose) + 1
        prose.append(text)
        length += len(text)
    whole = "".join(prose)
    for maths, (start, end) in zip(found, spans, strict=True):
        before = whole[max(0, start - _NEARBY) : start].rpartition(_HEADING)[2]
        _note_words(maths, before, whole[end : end + _NEARBY].partition(_HEADING)[0])
    return found, hints


def _note_words(maths: Maths, before: str, after: str) -> None:
    maths.section_words = _INLINE.sub(lambda found: " subset " * ("subset" in found[0]), f"{before} {after}")
    before, after = (
        before[-_LONGEST_SENTENCE:].rpartition(_DISPLAY)[2],
        after[:_LONGEST_SENTENCE].partition(_DISPLAY)[0],
    )
    maths.starts_in_prose = not maths.is_display and bool(_RUNS_IN.search(before[-3:]))
    maths.ends_in_prose = not maths.is_display and bool(_RUNS_ON.match(after))
    sentences = _SENTENCE_END.split(before.rstrip(" \n.!?"))
    maths.before = ".".join(
        sentences[-1 if len(sentences[-1].split()) > 1 else -2 :]
    ).strip()  # "Then" says nothing
    maths.after = _SENTENCE_END.split(after.lstrip(" \n.!?"))[0].strip()


def _parts(tokens: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    k = start = 0
    while k < len(tokens):
        kind, opening, closing = _opening(tokens, k) if tokens[k][0] in "\\$" else ("", 1, [])
        end = _closing(tokens, k + opening, closing) if closing else k + opening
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


def _closing(tokens: Sequence[str], start: int, closing: list[str]) -> int | None:
    """None if it is never closed, and so is not mathematics."""
    depth, inside_braces, opening = 0, None, tokens[start - 1]
    for k in range(start, min(len(tokens), start + 10 * MOST_TOKENS)):
        token = tokens[k]
        if token == closing[0] and tokens[k : k + len(closing)] == closing:
            if depth <= 0 or closing != ["$"]:
                return k
            inside_braces = inside_braces or k
        elif (
            token in HEADINGS
            or (token == PARAGRAPH and closing[0] == "$")
            or (token == opening and opening in _OPENERS)
        ):
            break
        depth += (token == "{") - (token == "}")
    return inside_braces
