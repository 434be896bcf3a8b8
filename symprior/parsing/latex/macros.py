"""A user's macros: reading their definitions, and expanding them. TeX itself is never run."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

from symprior.core.errors import InputError
from symprior.parsing.latex.tokens import (
    MOST_TOKENS,
    Token,
    Tokens,
    argument,
    optional,
    peek,
    place_of,
    placed,
    skip,
    tokens_of,
)

_NEW = (r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand")
_DEF = (r"\def", r"\gdef", r"\edef")
_DOCUMENT = (r"\NewDocumentCommand", r"\RenewDocumentCommand", r"\DeclareDocumentCommand")
_ENVIRONMENT = (r"\newenvironment", r"\renewenvironment")
DEFINING = (
    *_NEW,
    *_DEF,
    *_DOCUMENT,
    *_ENVIRONMENT,
    r"\DeclareMathOperator",
    r"\DeclarePairedDelimiter",
    r"\let",
)
_IN_A_HANDOUT = (*_NEW[:3], r"\DeclareMathOperator", r"\def")


class BuiltIn(Token):
    r"""A command as \let found it, which a later definition of its name does not reach."""

    __slots__ = ()


@dataclass(frozen=True)
class Macro:
    body: tuple[str, ...]
    arguments: int
    default: tuple[str, ...] | None = None  # of an optional first argument
    takes_star: bool = False

    @staticmethod
    def of(body: str) -> Macro:
        return Macro(tuple(tokens_of(body)), max(map(int, re.findall(r"(?<!\\)#(\d)", body)), default=0))

    def expand(self, name: str, tokens: Tokens) -> int:
        """Put the body in place of the arguments at the front of `tokens`. Returns how many tokens come after it."""
        if self.takes_star:
            skip(tokens, "*")
        given = []
        if self.default is not None:
            given.append(list(self.default) if (stated := optional(tokens)) is None else stated)
        given += (argument(tokens, name) for _ in range(self.arguments - len(given)))
        values, place = {f"#{k}": value for k, value in enumerate(given, 1)}, place_of(name)
        if sum(len(values.get(piece, "x")) for piece in self.body) > MOST_TOKENS:
            raise InputError("it is too long, or a macro in it uses itself")
        untouched = len(tokens)
        for piece in reversed(self.body):
            if piece in values:
                tokens.extendleft(reversed(values[piece]))
            else:
                tokens.appendleft(placed(piece, place, BuiltIn if isinstance(piece, BuiltIn) else Token))
        return untouched


Macros = Mapping[str, Macro]  # by name, with its backslash; an environment's are \begin{name} and \end{name}


def expanded(tokens: Tokens, macros: Macros) -> Tokens:
    found: Tokens = deque()
    for _ in range(MOST_TOKENS):
        if not tokens:
            return found
        if (macro := macros.get(token := tokens.popleft())) is None:
            found.append(token)
            continue
        macro.expand(token, tokens)
        if len(tokens) > MOST_TOKENS:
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
                if (command := tokens.popleft()) not in _IN_A_HANDOUT:
                    raise InputError(f"{command} is not one of {', '.join(_IN_A_HANDOUT)}")
                found.update(definitions(command, tokens, {}))
        except InputError as error:
            raise InputError(f"The macros cannot be read: {error}.") from None
    for name in found:
        if not re.fullmatch(r"\\(?:[A-Za-z]+|\d)", name):
            raise InputError(f"{name} cannot be the name of a macro. Use letters only.")
    return found


def definitions(command: str, tokens: Tokens, earlier: Macros) -> Macros:
    """What one of the DEFINING commands, just taken from `tokens`, defines."""
    star = "*" * skip(tokens, "*")
    name = "".join(argument(tokens, command)).strip()
    if command == r"\let":
        skip(tokens, "=")
        other = "".join(argument(tokens, command))
        return {name: earlier.get(other) or Macro((placed(other, place_of(command), BuiltIn),), 0)}
    if command == r"\DeclareMathOperator":
        return {name: Macro((r"\operatorname", *star, "{", *argument(tokens, command), "}"), 0)}
    if command == r"\DeclarePairedDelimiter":
        left, right = argument(tokens, command), argument(tokens, command)
        return {name: Macro((*left, "#2", *right), 2, (), takes_star=True)}
    count, default = _parameters(command, name, tokens)
    macro = Macro(tuple(argument(tokens, command)), count, default)
    if command == r"\edef":
        macro = Macro(tuple(expanded(deque(macro.body), earlier)), count)
    if command in _ENVIRONMENT:
        return {rf"\begin{{{name}}}": macro, rf"\end{{{name}}}": Macro(tuple(argument(tokens, command)), 0)}
    return {} if command == r"\providecommand" and name in earlier else {name: macro}


def _parameters(command: str, name: str, tokens: Tokens) -> tuple[int, tuple[str, ...] | None]:
    if command in _DEF:
        count = 0
        while skip(tokens, f"#{count + 1}"):
            count += 1
        if peek(tokens) != "{":
            raise InputError(f"{name} has arguments with delimiters")
        return count, None
    if command in _DOCUMENT:
        kinds = "".join(argument(tokens, command)).replace(" ", "")
        if kinds.strip("m"):
            raise InputError(f"{name} has arguments that are not all mandatory")
        return len(kinds), None
    stated, default = "".join(optional(tokens) or "0").strip(), optional(tokens)
    if not re.fullmatch(r"[0-9]", stated):
        raise InputError(f"{name} cannot have {stated} arguments")
    return int(stated), None if default is None else tuple(default)
