"""LaTeX as tokens, and a user's macros expanded in them, so that every format gets the same formula."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from symprior.core.errors import InputError

Tokens = deque[str]
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|#\d|.", re.DOTALL)
_DEFINING = (r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareMathOperator", r"\def")
_MOST_TOKENS = 20_000


@dataclass(frozen=True)
class Macro:
    body: tuple[str, ...]
    arguments: int
    default: tuple[str, ...] | None = None  # of an optional first argument

    @staticmethod
    def of(body: str) -> Macro:
        return Macro(tuple(tokens_of(body)), max(map(int, re.findall(r"(?<!\\)#(\d)", body)), default=0))


Macros = Mapping[str, Macro]  # by name, with its backslash


def tokens_of(tex: str) -> Tokens:
    return deque(_TOKEN.findall(" ".join(tex.split())))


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
    return _up_to("}", tokens) if skip(tokens, "{") else [tokens.popleft()]


def optional(tokens: Tokens) -> list[str] | None:
    return _up_to("]", tokens) if skip(tokens, "[") else None


def _up_to(closing: str, tokens: Tokens) -> list[str]:
    found, depth = list[str](), 0
    while tokens and depth >= 0:
        if (token := tokens.popleft()) == closing and not depth:
            return found
        depth += (token == "{") - (token == "}")
        found.append(token)
    raise InputError(f"a {closing} is missing")


def pairs(
    tokens: Sequence[str], opens: Callable[[int], object], closes: Callable[[int], object]
) -> Iterator[tuple[int, int]]:
    r"""The places of the brackets that match within one group and one cell, as \left and \right must."""
    opened = [list[int]()]
    for k, token in enumerate(tokens):
        if token in ("{", r"\left", r"\begin"):
            opened.append([])
        elif token in ("}", r"\right", r"\end") and len(opened) > 1:
            opened.pop()
        elif token in ("&", r"\\", r"\middle"):
            opened[-1].clear()
        elif opens(k):
            opened[-1].append(k)
        elif closes(k) and opened[-1]:
            yield opened[-1].pop(), k


def expanded(tokens: Tokens, macros: Macros) -> Tokens:
    found: Tokens = deque()
    for _ in range(_MOST_TOKENS):
        if not tokens:
            return found
        if (macro := macros.get(token := tokens.popleft())) is None:
            found.append(token)
            continue
        given = (
            [] if macro.default is None else [list(macro.default) if (o := optional(tokens)) is None else o]
        )
        given += (argument(tokens, token) for _ in range(macro.arguments - len(given)))
        values = {f"#{k}": value for k, value in enumerate(given, 1)}
        tokens.extendleft(reversed([part for piece in macro.body for part in values.get(piece, [piece])]))
        if len(tokens) > _MOST_TOKENS:
            break
    raise InputError("it is too long, or a macro in it uses itself")


def read_macros(given: Mapping[str, str] | str) -> Macros:
    r"""From names and their LaTeX, or from a preamble's \newcommand and \DeclareMathOperator lines."""
    if isinstance(given, Mapping):
        found = {"\\" + name.removeprefix("\\"): Macro.of(body) for name, body in given.items()}
    else:
        found, tokens = {}, tokens_of(re.sub(r"(\\.)|%.*", lambda match: match[1] or "", given))
        try:
            while peek(tokens):
                found.update([_definition(tokens)])
        except InputError as error:
            raise InputError(f"The macros cannot be read: {error}.") from None
    for name in found:
        if not re.fullmatch(r"\\(?:[A-Za-z]+|\d)", name):
            raise InputError(f"{name} cannot be the name of a macro. Use letters only.")
    return found


def _definition(tokens: Tokens) -> tuple[str, Macro]:
    if (command := tokens.popleft()) not in _DEFINING:
        raise InputError(f"{command} is not one of {', '.join(_DEFINING)}")
    star = "*" * skip(tokens, "*")
    name, count = "".join(argument(tokens, command)).strip(), 0
    while command == r"\def" and skip(tokens, f"#{count + 1}"):
        count += 1
    stated, default = "".join(optional(tokens) or [str(count)]), optional(tokens)
    if not re.fullmatch(r"\d", stated):
        raise InputError(f"{name} cannot have {stated} arguments")
    body = argument(tokens, command)
    if command == r"\DeclareMathOperator":
        body = [r"\operatorname", *star, "{", *body, "}"]
    return name, Macro(tuple(body), int(stated), None if default is None else tuple(default))
