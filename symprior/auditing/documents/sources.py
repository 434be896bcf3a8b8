"""A document as one list of tokens, with its files included and its macros expanded. Nothing in it is run."""

from __future__ import annotations

import contextlib
import itertools
import os
import re
from collections import deque
from pathlib import Path
from typing import NamedTuple

from symprior.auditing.documents import markdown
from symprior.core.errors import InputError
from symprior.parsing.latex import commands
from symprior.parsing.latex.macros import DEFINING, BuiltIn, Macro, definitions
from symprior.parsing.latex.tokens import (
    MOST_TOKENS,
    Place,
    Tokens,
    argument,
    optional,
    peek,
    place_of,
    placed,
    tokenised,
)
from symprior.parsing.textfiles import read_text

LARGEST_DOCUMENT = 10**7  # bytes, with all that it includes
HEADINGS = frozenset(
    "\\" + name
    for name in [
        "part",
        "chapter",
        "section",
        "subsection",
        "subsubsection",
        "paragraph",
        "frametitle",
        "item",
        "question",
        "problem",
    ]
)
HINT, RUNAWAY, NEW_TOPIC = "% symprior:", r"\runaway", r"\newtopic"
_LATEX = (".tex", ".sty", ".ltx", ".rnw")
_INCLUDED = (*_LATEX, ".md", ".qmd", ".rmd")
_MOST_FILES = 2_000
_MOST_EXPANSIONS = 2_000  # of one macro, with those that it uses
_STRUCTURE = {
    *HEADINGS,
    r"\begin",
    r"\end",
    r"\[",
    r"\]",
    r"\(",
    r"\)",
    r"\\",
    r"\input",
    r"\label",
    r"\left",
    r"\right",
}
_CONDITIONALS = "if ifx ifnum ifdim ifodd ifcase ifcat ifmmode ifdefined ifcsname iftrue iffalse ifpdf"
_NOT_READ = re.compile(
    r"""(?P<code>\\begin\s*\{(?P<name>[Vv]erbatim\*?|lstlisting|minted|alltt|comment|Sinput|Soutput|Scode|pycode
                                     |tikzpicture|knitrout|filecontents\*?)\}.*?(?:\\end\s*\{(?P=name)\}|\Z)
        |\\(?:verb\*?|lstinline)(?P<mark>[^A-Za-z\s{])[^\n]*?(?P=mark)
        |\\(?:url|href|lstinline)\{[^}\n]*\}
        |^<<[^\n]*>>=.*?(?:^@|\Z))
    |\\.|%[^\n]*""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


class Problem(NamedTuple):
    """Something that the audit had to go on without."""

    place: Place
    message: str


class Source:
    def __init__(self, path: Path) -> None:
        self.root, self.problems = path, list[Problem]()
        self._macros: dict[str, Macro] = {}
        self._hidden: list[dict[str, Macro]] = []  # for each open group
        self._conditionals = {"\\" + name for name in _CONDITIONALS.split()}
        self._runaways: set[str] = set()
        self._files, self._size = 0, 0
        self.tokens: list[str] = []
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file.")
        self._read(path, (path.resolve(),))

    def _read(self, path: Path, parents: tuple[Path, ...]) -> None:
        # A stray byte in the prose of an old file does not touch its mathematics.
        text = read_text(path, LARGEST_DOCUMENT, "plain text in UTF-8", errors="replace")
        self._files, self._size = self._files + 1, self._size + len(text)
        if path.suffix.lower() in _LATEX:
            text = _NOT_READ.sub(lambda m: " " + "%\n" * m[0].count("\n") if m["code"] else m[0], text)
        else:
            text = markdown.as_latex(text)
        file = "" if len(parents) == 1 else Path(os.path.relpath(path, self.root.parent)).as_posix()
        tokens: Tokens = deque(filter(None, map(_unless_a_comment, tokenised(text, file))))
        while tokens:
            self._next_of_the_file(tokens, parents)

    def _next_of_the_file(self, tokens: Tokens, parents: tuple[Path, ...]) -> None:
        """One token, and all that it expands to."""
        first, start = tokens[0], len(self.tokens)
        if first[0] != "\\":
            return self._keep(tokens.popleft())
        remaining, expansions = len(tokens) - 1, 0
        while len(tokens) > remaining:
            token = tokens.popleft()
            name = _with_environment(token, tokens)
            macro = None if isinstance(token, BuiltIn) else self._macros.get(name)
            if macro is None:
                self._command(token, name, tokens, parents)
                remaining = min(remaining, len(tokens))
                continue
            expansions += 1
            is_too_much = len(self.tokens) > 5 * self._size + 50 * MOST_TOKENS
            if (
                name in self._runaways
                or is_too_much
                or expansions > _MOST_EXPANSIONS
                or (len(tokens) - remaining + len(self.tokens) - start > MOST_TOKENS)
            ):
                self._runaways.add(first)
                del self.tokens[start:]
                for _ in range(len(tokens) - remaining):
                    tokens.popleft()
                return self.tokens.append(placed(RUNAWAY, place_of(first)))
            if name != token:
                argument(tokens, token)
                if token == r"\begin" and not {r"\begin", r"\[", "$"} & set(
                    macro.body
                ):  # an example, or the like
                    self.tokens.append(placed(NEW_TOPIC, place_of(token)))
            try:
                remaining = min(remaining, macro.expand(token, tokens))
            except InputError:
                self.tokens.append(placed(RUNAWAY, place_of(token)))
                remaining = min(remaining, len(tokens))
        return None

    def _command(self, token: str, name: str, tokens: Tokens, parents: tuple[Path, ...]) -> None:
        with contextlib.suppress(InputError):  # a command that lacks its argument does nothing
            is_latex = parents[-1].suffix.lower() in _LATEX
            if token in DEFINING:
                self._define(token, tokens, is_local=is_latex and token != r"\gdef")
            elif token == r"\newif":
                self._conditionals.update(argument(tokens, token))
            elif (token == r"\iffalse" or (token == r"\if" and peek(tokens) == "0")) and (
                is_latex or r"\fi" in tokens
            ):
                self._skip_branch(token, tokens)
            elif token in (r"\input", r"\include", r"\subfile", r"\usepackage"):
                optional(tokens)
                self._include(token, _file_name(tokens), parents)
            elif token == r"\hint" and not is_latex:
                with contextlib.suppress(ValueError):
                    said = bytes.fromhex("".join(argument(tokens, token))).decode()
                    self.tokens.append(placed(f"% {said}", place_of(token)))
            elif is_latex and (token == r"\endinput" or name == r"\end{document}"):
                tokens.clear()
            else:
                self._keep(token)

    def _keep(self, token: str) -> None:
        """A macro that a group has redefined gets its old meaning back at the group's end."""
        self.tokens.append(token)
        if token in ("{", r"\begin"):
            self._hidden.append({})
        elif token in ("}", r"\end") and self._hidden:
            self._macros |= self._hidden.pop()

    def _skip_branch(self, command: str, tokens: Tokens) -> None:
        depth = 1
        while tokens and depth:
            token = tokens.popleft()
            depth += (token in self._conditionals) - (token == r"\fi" or (token == r"\else" and depth == 1))
        if depth:
            self.problems.append(
                Problem(place_of(command), rf"{command} has no \fi, and so hides the rest of the file.")
            )

    def _define(self, command: str, tokens: Tokens, is_local: bool) -> None:
        named = next((token for token in itertools.islice(tokens, 5) if token[0] == "\\"), "")
        try:
            found = definitions(command, tokens, self._macros)
        except InputError:  # its name stays unknown, and so is never misread
            self._macros.pop(named, None)
            while peek(tokens) not in ("{", "", "\n\n"):
                tokens.popleft()
            argument(tokens, command)
            return
        for name, macro in found.items():
            environment = name.partition("{")[2].strip("*}")
            if name[:1] == "\\" and name not in _STRUCTURE and environment not in commands.ALIGNMENTS:
                if is_local and self._hidden and name in self._macros:
                    self._hidden[-1].setdefault(name, self._macros[name])
                self._macros[name] = macro
                self._runaways.discard(name)

    def _include(self, command: str, name: str, parents: tuple[Path, ...]) -> None:
        folders = (self.root.parent, parents[-1].parent)
        endings = (".sty",) if command == r"\usepackage" else (".tex", "")
        options = (folder / (name + ending) for folder in folders for ending in endings)
        path = next((option for option in options if os.path.isfile(option)), None)
        if path is None:
            complaint = "" if command == r"\usepackage" else "is missing"
        elif path.resolve() in parents:
            complaint = "includes itself, directly or through others"
        elif path.suffix.lower() not in _INCLUDED:
            complaint = "is neither LaTeX nor Markdown"
        elif self._files > _MOST_FILES or self._size > LARGEST_DOCUMENT or len(parents) > 30:
            complaint = "would take the document past its limits"
        else:
            try:
                return self._read(path, (*parents, path.resolve()))
            except InputError as error:
                complaint = f"was not read. {str(error).rstrip('.')}"
        if complaint:
            self.problems.append(Problem(place_of(command), f"The included file {name} {complaint}."))
        return None


def _unless_a_comment(token: str) -> str:
    if token[0] != "%":
        return token
    hint = re.match(r"%+\s*symprior\s*:", token)
    return placed(HINT + token[hint.end() :], place_of(token)) if hint else ""


def _with_environment(token: str, tokens: Tokens) -> str:
    r"""\begin{name} as one name. No token is taken."""
    if token not in (r"\begin", r"\end") or peek(tokens) != "{":
        return token
    for length in range(2, min(len(tokens), 40)):
        if tokens[length] == "}":
            return token + "".join(tokens[k] for k in range(length + 1))
    return token


def _file_name(tokens: Tokens) -> str:
    if peek(tokens) == "{":
        return "".join(argument(tokens, "")).strip(' "')
    letters = []
    while tokens and not tokens[0].isspace() and tokens[0][0] not in "\\}":
        letters.append(tokens.popleft())
    return "".join(letters)
