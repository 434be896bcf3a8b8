"""LaTeX as tokens that remember where they were typed, and the ways in which TeX takes arguments from them."""

from __future__ import annotations

import functools
import re
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from symprior.core.errors import InputError

Tokens = deque[str]
PARAGRAPH = "\n\n"
MOST_TOKENS = 20_000  # in one formula or argument
_PIECE = re.compile(r"(\s+)|([\\%])|#\d|.", re.DOTALL)


class Place(NamedTuple):
    file: str = ""  # empty, but for an included file
    line: int = 1
    offset: int = 0


class Token(str):
    """A command with its backslash, a comment with its %, one character, a space or a PARAGRAPH."""

    __slots__ = ("place",)
    place: Place


def placed(text: str, place: Place, kind: type[Token] = Token) -> Token:
    token = kind(text)
    token.place = place
    return token


def place_of(token: str) -> Place:
    return token.place if isinstance(token, Token) else Place()


@functools.cache
def _no_specials() -> Any:
    from pylatexenc.macrospec import LatexContextDb  # loaded only when there is LaTeX to read

    return LatexContextDb()


def tokenised(text: str, file: str = "", *, has_comments: bool = True) -> Iterator[Token]:
    from pylatexenc.latexwalker import LatexWalker

    walker = LatexWalker(text + " ", latex_context=_no_specials())
    state, at, line = walker.make_parsing_state(), 0, 1
    while piece := _PIECE.match(text, at):
        value = typed = piece[0]
        if piece[1]:
            value = PARAGRAPH if typed.count("\n") > 1 else " "
        elif typed == "\\" or (piece[2] and has_comments):
            found = walker.get_token(at, environments=False, parsing_state=state)
            typed = walker.s[at : at + found.len - len(found.post_space)]
            value = "\\ " if typed[1:].isspace() and typed[0] == "\\" else typed
        yield placed(value, Place(file, line, at))
        at, line = at + len(typed), line + typed.count("\n")


def tokens_of(tex: str) -> Tokens:
    """Of one formula, in which % is a character."""
    return deque(tokenised(" ".join(tex.split()), has_comments=False))


def spelt(tokens: Tokens | list[str]) -> str:
    """As LaTeX again."""
    return "".join(token + " " * (token[0] == "\\" and token[-1].isalpha()) for token in tokens)


def peek(tokens: Tokens) -> str:
    """The next token that is not a space, or nothing at the end."""
    while tokens and tokens[0] == " ":
        tokens.popleft()
    return tokens[0] if tokens else ""


def skip(tokens: Tokens, token: str) -> bool:
    return peek(tokens) == token and bool(tokens.popleft())


def argument(tokens: Tokens, command: str) -> list[str]:
    """One token, or what a pair of braces holds."""
    if peek(tokens) in ("", "}", "&", r"\\"):
        raise InputError(f"{command} lacks an argument")
    return up_to("}", tokens) if skip(tokens, "{") else [tokens.popleft()]


def optional(tokens: Tokens) -> list[str] | None:
    return up_to("]", tokens) if skip(tokens, "[") else None


def up_to(closing: str, tokens: Tokens) -> list[str]:
    """Nothing is taken if `closing` never comes."""
    depth = 0
    for length, token in enumerate(tokens):
        if token == closing and not depth:
            return [tokens.popleft() for _ in range(length + 1)][:-1]
        depth += (token == "{") - (token == "}")
        if depth < 0 or length > MOST_TOKENS:
            break
    raise InputError(f"a {closing} is missing")
