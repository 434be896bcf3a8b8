"""The text of a model or a prior, cut into its lines, each with the indices that it runs over."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import sympy as sp

from symprior.core.arrays import Index, outermost_first
from symprior.core.errors import InputError
from symprior.parsing import syntax
from symprior.parsing.formulas import Reader, Vocabulary
from symprior.parsing.syntax import branches, leaves, span
from symprior.parsing.tables import Table, read_table

if TYPE_CHECKING:
    from lark import Token

_MOST_LINES = 40
_COMMENT = re.compile(r"#.*")
_NAME_OF_A_DENSITY = re.compile(r"\A(f|p|pi|L)(_?\w)?\([\w ,;|^]*\) [=∝] ")
_GOES_ON = ("SIGN", "TIMES", "OVER", "_RAISE", "_SEPARATOR", "_DOTS", "_DRAWN", "RELATION")
_FORM_OF_A_RANGE = "Write the range of an index as i in 1..n."
_LINKS = {
    "logit": "expit(u)",
    "log": "exp(u)",
    "ln": "exp(u)",
    "probit": "Phi(u)",
    "cloglog": "1 - exp(-exp(u))",
}


@dataclass(frozen=True)
class Statement:
    """One line. Each part is read with the rest of the text blanked out, so that a caret finds its place."""

    whole: str
    tokens: tuple[Token, ...]  # those outside brackets, and the brackets themselves
    clause: tuple[Token, ...]  # likewise, after "for"

    def _only(self, tokens: tuple[Token, ...]) -> str:
        start, end = span(tokens[0])[0], span(tokens[-1])[1]
        return " " * start + self.whole[start:end]

    @property
    def text(self) -> str:
        return self._only(self.tokens)

    def error(self, message: str, name: str | None = None) -> InputError:
        """At the first mention of `name` in this line, or else at its start."""
        start, end = span(self.tokens[0])[0], span((self.clause or self.tokens)[-1])[1]
        own = (t for t in syntax.tokens_of(self.whole) if t.type == "NAME" and start <= span(t)[0] < end)
        found = next((span(t)[0] for t in own if syntax.plain_name(t) == name), start)
        return syntax.error_at(self.whole, found, message)

    def _sides(self) -> tuple[tuple[Token, ...], tuple[Token, ...]]:
        at = next((k for k, token in enumerate(self.tokens) if token.type == "_DRAWN"), -1)
        return self.tokens[: max(at, 0)], self.tokens[at + 1 :]

    @property
    def is_definition(self) -> bool:
        return "=" in self.tokens and not self._sides()[0]

    @property
    def is_unnormalised(self) -> bool:
        left, right = self._sides()
        return bool(left) and [token.lower() for token in right] in (
            ["flat"],
            ["flat", "(", ")"],
            ["kernel", "(", ")"],
        )

    def drawn(self, vocabulary: Vocabulary) -> Table:
        """The variables before the ~."""
        if not (left := self._sides()[0]):
            return Table()
        words = replace(vocabulary.without_matrices(), names=frozenset(), squares=frozenset(), letters=None)
        reader = Reader(self._only(left), words)
        items = reader.items()
        return read_table(reader, branches(items[0]) if leaves(items[0]) == ["(", ")"] else items)

    def kernel(self, vocabulary: Vocabulary) -> sp.Expr:
        word, *brackets = self._sides()[1]
        return sp.S.One if word.lower() == "flat" else Reader(self._only(tuple(brackets)), vocabulary).whole()

    def defined(self, vocabulary: Vocabulary) -> tuple[sp.Symbol, sp.Expr]:
        """The name on the left of the =, and its formula in u, which stands for the right side."""
        left = self.tokens[: self.tokens.index("=")]
        if not left:
            raise self.error("A name is expected before the =.")
        is_linked = left[0] in _LINKS and left[1:] == ("(", ")")
        name = Reader(
            self._only(left[is_linked:]),
            replace(vocabulary.without_matrices(), letters=None, squares=frozenset()),
        ).whole()
        inverse = Reader(_LINKS[left[0]], Vocabulary()).whole() if is_linked else sp.Symbol("u")
        base, power = name.as_base_exp()
        if not (base.is_Symbol and power in (1, -1, sp.S.Half)):
            raise self.error(
                f"The left side must be a name, its reciprocal or root, or its {', '.join(_LINKS)}."
            )
        return base, inverse ** (1 / power)

    def right_side(self, vocabulary: Vocabulary) -> sp.Expr:
        if not (right := self.tokens[self.tokens.index("=") + 1 :]):
            raise self.error("A formula is expected after the =.")
        return Reader(self._only(right), vocabulary).whole()

    def _ranges(self) -> list[tuple[Token, ...]]:
        starts = [k for k, token in enumerate(self.clause[1:]) if token in ("in", "∈", "=")]
        return [self.clause[a:b] for a, b in itertools.pairwise([*starts, len(self.clause)])]

    @property
    def letters(self) -> list[str]:
        return [syntax.plain_name(tokens[0]) for tokens in self._ranges()]

    def indices(self, vocabulary: Vocabulary) -> tuple[Index, ...]:
        """Outermost first. An index whose range mentions another comes after it, however they were written."""
        if self.clause and not self._ranges():
            raise syntax.error_at(self.whole, span(self.clause[0])[0], _FORM_OF_A_RANGE)
        if len(set(self.letters)) < len(self.letters):
            raise syntax.error_at(self.whole, span(self.clause[0])[0], "An index is given two ranges.")
        found = [self._index(tokens, vocabulary) for tokens in self._ranges()]
        return outermost_first(found)

    def _index(self, tokens: tuple[Token, ...], vocabulary: Vocabulary) -> Index:
        letter, _, *rest = tokens
        marks = [t for t in rest if t.type == "_DOTS" or t == ":"]
        groups = itertools.groupby(rest, lambda t: t in marks or t in (",", "and", "for"))
        ends = [
            Reader(self._only(tuple(group)), vocabulary).whole() for is_gap, group in groups if not is_gap
        ]
        if (
            letter.type != "NAME"
            or len(marks) != 1
            or ends[1:-1] not in ([], [ends[0] + 1] if ends else [])
            or len(ends) < 2
        ):
            raise syntax.error_at(self.whole, span(letter)[0], _FORM_OF_A_RANGE)
        if not ends[0].is_Integer:
            message = "An index starts from a whole number. For a change at k, write piecewise(a, i <= k, b)."
            raise syntax.error_at(self.whole, span(rest[0])[0], message)
        return Index(sp.Symbol(syntax.plain_name(letter)), ends[-1], ends[0])


def statements(text: str, vocabulary: Vocabulary) -> list[Statement]:
    typed = _COMMENT.sub(lambda comment: " " * len(comment[0]), text)
    if (text := vocabulary.as_text(typed)) != typed:  # LaTeX is often pasted with its left side
        text = _NAME_OF_A_DENSITY.sub("", text)
    outside = [token for token, depth in syntax.with_depths(syntax.tokens_of(text)) if not depth]
    found = []
    for line in filter(None, _lines(outside, text)):
        at = _start_of_clause(line)
        if at == 0:
            raise syntax.error_at(text, span(line[0])[0], 'Put "for" after the line that it repeats.')
        found.append(Statement(text, tuple(line[:at]), tuple(line[at + 1 :])))
    if len(found) > _MOST_LINES:
        raise InputError(f"A model or a prior may have at most {_MOST_LINES} lines, not {len(found)}.")
    return found


def _start_of_clause(line: list[Token]) -> int:
    is_start = (
        a == "for" and (c in ("in", "∈", "=") or b == "(")
        for a, b, c in zip(line, line[1:], line[2:], strict=False)
    )
    return next((k for k, found in enumerate(is_start) if found), len(line))


def _lines(tokens: list[Token], text: str) -> Iterator[list[Token]]:
    """Apart by a semicolon, or by a line end after a "for" clause or before the next ~ or =."""
    line: list[Token] = []
    for row in _rows(tokens, text):
        before = row[: _start_of_clause(row)]
        is_new = any(token.type == "_DRAWN" or token == "=" for token in before[1:]) or _start_of_clause(
            line
        ) < len(line)
        if line and is_new and before and line[-1].type not in _GOES_ON and line[-1] != "in":
            yield line
            line = []
        for token in row:
            if token == ";":
                yield line
            line = [] if token == ";" else [*line, token]
    yield line


def _rows(tokens: list[Token], text: str) -> Iterator[list[Token]]:
    """By line ends outside brackets."""
    row: list[Token] = []
    for token in tokens:
        if row and token.type != "CLOSE" and re.search("[\n\r]", text[span(row[-1])[1] : span(token)[0]]):
            yield row
            row = []
        row.append(token)
    yield row
