"""A user's own LaTeX formula: read whole, and written out again in a form that is sure to compile."""

from __future__ import annotations

import functools
import re
import tomllib
from collections import deque
from collections.abc import Callable, Iterable
from importlib import resources
from typing import Any

from symprior.core.errors import InputError
from symprior.parsing.latex.macros import Macro, Macros, expanded
from symprior.parsing.latex.tokens import Tokens, argument, optional, peek, skip, tokens_of
from symprior.rendering.brackets import pairs
from symprior.rendering.safety import escaped, in_math

_DEEPEST = 40
_SIGNS = {"\\" + c for c in "{}|,;:! %#&_$"}
_FENCES = {*"()[]|/.<>", r"\{", r"\}", r"\|"}
_LENGTH = re.compile(r" ?-?(\d{1,2}(\.\d*)?|\.\d+) ?(pt|em|ex|mm|cm|in|mu) ?")
_ENDS = ("", "&", r"\\", r"\end", r"\right", r"\middle")
_INFIX = {r"\over": r"\frac", r"\choose": r"\binom"}
_BARRED = {"vmatrix": "|", "Vmatrix": r"\|"}
_BEHAVE_AS_OPERATORS = (r"\operatorname", r"\mathop", r"\overbrace", r"\underbrace")


@functools.cache
def commands() -> dict[str, Any]:
    table = tomllib.loads(resources.files(__package__).joinpath("commands.toml").read_text("utf-8"))
    for kind in ("symbols", "operators", "delimiters", "rigid", "ignored", "in_text"):
        table[kind] = {"\\" + name for name in table[kind].split()}
    table["takes"] = {"\\" + name: kinds for kinds, names in table["takes"].items() for name in names.split()}
    table["macros"] = {"\\" + name: Macro.of(body) for name, body in table["macros"].items()}
    table["macros"] |= dict.fromkeys(table["ignored"], Macro((), 1))
    return table


def checked_math(tex: str, macros: Macros | None = None, *, portable: bool = False) -> str:
    """With `portable`, for a converter and not for TeX itself."""
    try:
        tokens = expanded(tokens_of(tex), {**commands()["macros"], **(macros or {})})
        tokens = _with_sizes_paired(tokens) if portable else tokens
        rows = _Reader(tokens, portable).rows(commands()["environments"]["aligned"])
        if peek(tokens):
            raise InputError(f"{peek(tokens)} has no partner")
    except InputError as error:
        raise InputError(f"${tex}$ cannot be typeset: {error}.") from None
    if len(rows) == len(rows[0]) == 1:
        return rows[0][0].strip() or "{}"
    return _environment("aligned" if max(map(len, rows)) > 1 else "gathered", "", rows)


def _with_sizes_paired(tokens: Tokens) -> Tokens:
    r"""The converters stretch \left and \right well, and \bigl and \bigr badly."""
    found = list(tokens)

    def is_sized(side: str) -> Callable[[int], object]:
        return lambda k: re.fullmatch(rf"\\[Bb]igg?{side}", found[k])

    for start, stop in list(pairs(found, is_sized("l"), is_sized("r"))):
        found[start], found[stop] = r"\left", r"\right"
    return deque(found)


def _environment(name: str, columns: str, rows: list[list[str]]) -> str:
    return rf"\begin{{{name}}}{columns}{_joined(rows)}\end{{{name}}}"


def _joined(rows: list[list[str]]) -> str:
    """A [ or * at the start of a row would be read as an option of what is before it."""
    lines = (" & ".join(row) for row in rows)
    return r" \\ ".join("{}" + line if line.lstrip().startswith(("[", "*")) else line for line in lines)


class _Reader:
    def __init__(self, tokens: Tokens, portable: bool, depth: int = 0) -> None:
        if depth > _DEEPEST:
            raise InputError("it is nested too deeply")
        self.tokens, self.portable, self.depth = tokens, portable, depth

    def _inner(self, tokens: Iterable[str] | None = None) -> _Reader:
        return _Reader(self.tokens if tokens is None else deque(tokens), self.portable, self.depth + 1)

    def whole(self) -> str:
        found = self.formula()
        if token := peek(self.tokens):
            raise InputError(f"{token} cannot stand there")
        return found

    def rows(self, columns: int, *, may_have_rules: bool = False) -> list[list[str]]:
        found: list[list[str]] = []
        while not found or skip(self.tokens, r"\\"):
            if found and self.tokens and self.tokens[0] == "[":
                self._length(optional(self.tokens) or ())  # the converters take no extra space between rows
            rule = r"\hline " if may_have_rules and skip(self.tokens, r"\hline") else ""
            found.append([rule + self.formula()])
            while skip(self.tokens, "&"):
                found[-1].append(self.formula())
            if len(found[-1]) > columns:
                raise InputError(f"a row has more than {columns} column(s)")
        return found[:-1] if len(found) > 1 and found[-1] == [""] else found

    def formula(self) -> str:
        """Up to the end of its cell, or of its pair of \\left and \\right."""
        found = ""
        while (token := peek(self.tokens)) not in _ENDS:
            if token in _INFIX:
                self.tokens.popleft()
                return f"{_INFIX[token]}{{{found}}}{{{self._inner().formula()}}}"
            nucleus = "{}" if token in ("^", "_", "'") else self._nucleus(self.tokens.popleft())
            is_operator = token in commands()["operators"] or token in _BEHAVE_AS_OPERATORS
            if is_operator and peek(self.tokens) in (r"\limits", r"\nolimits"):
                limits = self.tokens.popleft()
                nucleus += limits if nucleus == token or not self.portable else ""
            found += (
                " " * bool(re.search(r"\\[A-Za-z]+$", found) and nucleus[:1].isalnum())
                + nucleus
                + self._scripts()
            )
        return found

    def _scripts(self) -> str:
        primes, scripts = "", dict[str, str]()
        while (sign := peek(self.tokens)) in ("^", "_", "'"):
            self.tokens.popleft()
            if ("^" if sign == "'" else sign) in scripts:
                raise InputError(f"it has a double {'subscript' if sign == '_' else 'superscript'}")
            if sign == "'":
                primes += "'"
            elif peek(self.tokens) in commands()["takes"]:
                scripts[sign] = self._inner()._nucleus(self.tokens.popleft())
            else:
                scripts[sign] = self._inner(argument(self.tokens, sign)).whole()
        if primes and "^" in scripts:
            primes, scripts["^"] = "", r"\prime " * len(primes) + scripts["^"]
        return primes + "".join(f"{sign}{{{script}}}" for sign, script in scripts.items())

    def _nucleus(self, token: str) -> str:
        table = commands()
        if token == "{":
            self.tokens.appendleft(token)
            return f"{{{self._inner(argument(self.tokens, token)).whole()}}}"
        if token == r"\left":
            return self._fenced()
        if token == r"\begin":
            return self._inner()._begun()
        if token in table["takes"]:
            return self._applied(token)
        if token in _SIGNS or any(token in table[kind] for kind in ("symbols", "operators", "delimiters")):
            return self._name(token)
        if token in (r"\limits", r"\nolimits", r"\hline", "}", "$", "\\"):
            raise InputError(f"{token} cannot stand there")
        if token.startswith("\\"):
            raise InputError(
                f"{token} is not a mathematics command that symprior can typeset, nor one of your macros"
            )
        if token[0] in "%#":
            return "\\" + token
        if not token.isprintable():
            return ""
        if self.portable:
            return rf"\text{{{token}}}" if token in '"`' else token
        return token if token.isascii() else in_math(token)

    def _name(self, command: str) -> str:
        is_named = self.portable and command.startswith("\\")
        return str(commands()["portable"].get(command[1:], command)) if is_named else command

    def _applied(self, command: str) -> str:
        if commands()["takes"][command] == "t":
            return self._text(command)
        if commands()["takes"][command] == "d":
            return self._sized(command)
        if command == r"\mspace" and self.portable:
            return r"\;" if self._argument("l", command) else ""
        if self.portable and command in (r"\genfrac", r"\overunderset", r"\vphantom", r"\pod", r"\mod"):
            return self._spelt_out(command)
        return self._name(command) + "".join(
            self._argument(kind, command) for kind in commands()["takes"][command]
        )

    def _argument(self, kind: str, command: str) -> str:
        if kind == "s":
            return "*" * skip(self.tokens, "*")
        if kind == "o":
            given = optional(self.tokens)
            return "" if given is None or command == r"\cfrac" else f"[{{{self._inner(given).whole()}}}]"
        if kind == "g":
            fences = (
                self._inner(argument(self.tokens, command) or ["."])._delimiter(command) for _ in range(2)
            )
            left, right = fences
            rule, style = (argument(self.tokens, command) for _ in range(2))
            size = "".join(style) if style in (["0"], ["1"], ["2"], ["3"]) else ""
            return f"{{{left}}}{{{right}}}{{{self._length(rule) if rule else ''}}}{{{size}}}"
        given = argument(self.tokens, command)
        if kind == "r":
            inner = self._inner(given)
            return f"{{{_joined(inner.rows(1))}{inner.whole()}}}"
        return f"{{{self._length(given, command) if kind == 'l' else self._inner(given).whole()}}}"

    def _spelt_out(self, command: str) -> str:
        """In commands that the converters have."""
        first, *rest = (self._argument(kind, command) for kind in commands()["takes"][command])
        if command == r"\genfrac":
            left, right, rule, _ = first[1:-1].split("}{")
            is_bare = bool(rule) and not re.search("[1-9]", rule)
            inside = (
                _environment("matrix", "", [[part] for part in rest]) if is_bare else r"\frac" + "".join(rest)
            )
            return rf"\left{left}{inside}\right{right}"
        if command == r"\overunderset":
            return rf"\overset{first}{{\underset{''.join(rest)}}}"
        return {r"\vphantom": "{}", r"\pod": rf"\quad({first})", r"\mod": rf"\quad\mathrm{{mod}}\;{first}"}[
            command
        ]

    def _length(self, tokens: Iterable[str], command: str = "") -> str:
        length, is_math = "".join(tokens).replace(" ", ""), command == r"\mspace"
        if not _LENGTH.fullmatch(length) or length.endswith("mu") != is_math:
            raise InputError(f"{length} is not a length such as {'9mu' if is_math else '2em'}")
        return length

    def _sized(self, command: str) -> str:
        r"""\left, \big or the like, with its bracket."""
        is_rigid = self.portable and peek(self.tokens) in commands()["rigid"]
        unsized = f"{command}." if command in (r"\left", r"\right") else ""
        return (unsized if is_rigid else self._name(command)) + self._delimiter(command)

    def _delimiter(self, command: str) -> str:
        if (token := peek(self.tokens)) not in _FENCES and token not in commands()["delimiters"]:
            raise InputError(f"{command} needs a bracket after it")
        self.tokens.popleft()
        return {"<": r"\langle ", ">": r"\rangle "}.get(token) or self._name(token) + " " * token[
            -1
        ].isalpha()

    def _fenced(self) -> str:
        found = self._sized(r"\left") + self._inner().formula()
        while skip(self.tokens, r"\middle"):
            found += self._sized(r"\middle") + self._inner().formula()
        if not skip(self.tokens, r"\right"):
            raise InputError(r"\left has no \right")
        return found + self._sized(r"\right")

    def _begun(self) -> str:
        typed = "".join(argument(self.tokens, r"\begin"))
        name = commands()["inner"].get(typed.removesuffix("*"), typed)
        if name not in commands()["environments"]:
            raise InputError(f"{typed} is not an environment of amsmath")
        most, columns = commands()["environments"][name], ""
        if typed.startswith(("alignat", "alignedat")):
            argument(self.tokens, typed)
        if not most:
            columns = "".join(argument(self.tokens, typed)).replace(" ", "")
            if not re.fullmatch(r"[lc]" if name == "subarray" else r"\|?([lcr]\|?)+", columns):
                raise InputError(f"the columns of an {name} are given by l, c, r and |")
            most, columns = len(columns.replace("|", "")), f"{{{columns}}}"
        rows = self.rows(most, may_have_rules=name == "array")
        if not skip(self.tokens, r"\end") or "".join(argument(self.tokens, r"\end")) != typed:
            raise InputError(rf"\begin{{{typed}}} has no \end{{{typed}}}")
        if self.portable and name in _BARRED:
            return rf"\left{_BARRED[name]}{_environment('matrix', '', rows)}\right{_BARRED[name]}"
        return _environment("array" if self.portable and name == "subarray" else name, columns, rows)

    def _text(self, command: str) -> str:
        """Words, which may have formulas among them."""
        from pylatexenc.latex2text import LatexNodes2Text

        pieces: list[list[str]] = [[]]
        for token in argument(self.tokens, command):
            if token == "$":
                pieces.append([])
            else:
                pieces[-1].append(token)
        if not len(pieces) % 2:
            raise InputError(f"a $ inside {command} has no partner")
        found = ""
        for k, piece in enumerate(pieces):
            if k % 2:
                found += f"{{{self._inner(piece).whole()}}}"
                continue
            for token in piece:
                if token[1:].isalpha() and token not in commands()["in_text"]:
                    raise InputError(f"{token} cannot stand inside {command}")
            words = LatexNodes2Text().latex_to_text("".join("\\" + t if t in "%&" else t for t in piece))
            found += (
                _for_converters(words, self._name(command))
                if self.portable
                else f"{command}{{{escaped(words)}}}"
            )
        return found if len(pieces) == 1 and not self.portable else f"{{{found}}}"


def _for_converters(words: str, command: str) -> str:
    """They do not agree on escapes inside text, so a character that needs one is set as mathematics."""
    pieces = re.split(r"([\\{}$%#&_])", words.replace("\n", " "))
    return "".join(
        (r"\backslash " if piece == "\\" else "\\" + piece) if k % 2 else f"{command}{{{piece}}}"
        for k, piece in enumerate(pieces)
        if piece
    )
