"""A person's answer or chain of lines, taken apart into names, signs and formulas."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias, TypeVar

import sympy as sp

from symprior.core.errors import InputError
from symprior.parsing import syntax
from symprior.parsing.formulas import Vocabulary
from symprior.parsing.functions import ALSO_NAMES, CONSTANTS, FUNCTIONS
from symprior.parsing.syntax import branches, leaves, span

_REMARK = re.compile(
    r"#.*|\s{2,}(\(\d+\)|\[[^\]]*[A-Za-z]{3} [^\]]*\]|\[[A-Za-z]{6,}\])\s*$"
)  # (2), [by parts]
_SIGNS = {"=": "=", "∝": "∝", "propto": "∝", "\\propto": "∝"}

Formula: TypeAlias = str | sp.Expr
Entry: TypeAlias = Formula | tuple[str, Formula]
_Table = TypeVar("_Table")


class Name(NamedTuple):
    """A left side such as I(p), l'(p) or pi(p | y). Its arguments are as typed."""

    word: str
    primes: int
    of: tuple[str, ...]
    given: tuple[str, ...] | None  # None without a bar


@dataclass(frozen=True)
class Link:
    """One formula of the chain. Without a sign it starts afresh."""

    line: int
    sign: str | None
    formula: Formula
    name: Name | None = None


def _signs(text: str) -> Iterator[tuple[str, int, int]]:
    """Each = or ∝ outside brackets, with its start and end."""
    for token, depth in syntax.with_depths(syntax.tokens_of(text)):
        if token in _SIGNS and not depth:
            yield _SIGNS[token], *span(token)


def _name(text: str) -> Name | None:
    if not text.strip() or (tree := syntax.parse_heading(text)) is None:
        return None
    word, *marks = leaves(tree)
    primes = "".join(marks).replace("″", "''")
    of, *given = [tuple(map(str, leaves(side))) for side in branches(tree)] or [()]
    return Name(syntax.plain_name(word), len(primes), of, given[0] if given else None)


def parse_answer(text: str, *, may_be_proportional: bool) -> tuple[str, bool]:
    """The formula of "I(p) = ..." or "∝ ...", and whether it has the ∝. Blanks keep a caret in its place."""
    done, is_proportional = 0, False
    for sign, start, end in itertools.islice(_signs(text), 2):
        is_named = not done and _name(text[:start]) is not None
        if sign == "∝" and (is_named or not text[done:start].strip()):
            is_proportional = may_be_proportional
            done = end if is_proportional else start
        if sign == "∝" or not is_named:
            break
        done = end
    return " " * done + text[done:], is_proportional


def as_entries(table: _Table, lines: Sequence[Entry]) -> _Table | str:
    """Where the lines sum over i, the set given for y_i is that of every entry of y."""
    if not isinstance(table, str):
        return table
    text, indices = str(table), set()
    for tokens in (syntax.tokens_of(line) for line in lines if isinstance(line, str)):
        if "sum" in tokens:
            triples = zip(tokens, tokens[1:], tokens[2:], strict=False)
            indices |= {str(i) for a, i, b in triples if a == b == "," and len(i) == 1 and "a" <= i <= "z"}
    for token in reversed(syntax.tokens_of(text)):
        stem, _, index = token.rpartition("_")
        if stem and index in indices:
            text = f"{text[: token.start_pos]}{stem}[{index}]{text[token.end_pos :]}"
    return text


def _unwrapped(entries: Sequence[Entry], vocabulary: Vocabulary) -> list[tuple[int, Entry]]:
    """Numbered lines without their comments, with a formula that runs over several lines made one."""
    found: list[tuple[int, Entry]] = []
    for number, entry in enumerate(entries, 1):
        if isinstance(entry, str):
            if entry.lstrip().startswith("#"):
                continue
            try:
                entry = vocabulary.as_text(_REMARK.sub("", entry)).strip()
            except InputError as error:
                raise InputError(f"Line {number}: {error}") from None
            before = found[-1][1] if found and isinstance(found[-1][1], str) else ""
            if before and entry[:1] in ("-", "−") and before[-1] not in "=∝" and not any(_signs(entry)):
                raise InputError(
                    f"Line {number} may continue the line before or be a new step. "
                    "Start it with = or end that line with the minus sign."
                )
            if before and entry and (entry[0] in "+*×·" or before[-1] in "+-−*×·=∝"):
                found[-1] = (number if before[-1] in "=∝" else found[-1][0], f"{before} {entry}")
                continue
        found.append((number, entry))
    return found


def links_of(entries: Sequence[Entry], vocabulary: Vocabulary) -> Iterator[Link]:
    started = False
    pairs: list[tuple[str, Formula]]
    for number, entry in _unwrapped(entries, vocabulary):
        if isinstance(entry, str):
            signs = list(_signs(entry))
            stops = [*(start for _, start, _ in signs), len(entry)]
            first = entry[: stops[0]]
            pairs = [(sign, entry[end:stop]) for (sign, _, end), stop in zip(signs, stops[1:], strict=True)]
            name = _as_name(first, vocabulary) if pairs else None
            if name is not None:
                yield Link(number, *pairs.pop(0), name)
            elif first.strip():
                yield Link(number, "=" if started and not pairs else None, first)
            elif not pairs:
                started = False  # after an empty line, a formula without a sign starts a new chain
                continue
        elif isinstance(entry, tuple | list) and len(entry) == 2:
            pairs = [(entry[0], entry[1])]
        else:
            pairs = [("=", entry)]
        for sign, formula in pairs:
            if sign not in ("=", "∝"):
                raise InputError(f"Line {number}: a line starts with = or ∝, not {sign!r}.")
            yield Link(number, sign, formula)
        started = True


def _as_name(text: str, vocabulary: Vocabulary) -> Name | None:
    """The name that a left side gives the chain, unless it is a formula."""
    if (name := _name(text)) is None:
        return None
    word = name.word
    if name.given is not None or name.primes or (word == "pi" and name.of):
        return name
    is_function = word in FUNCTIONS and (name.of or word not in ALSO_NAMES)
    return None if word in vocabulary or word in CONSTANTS or is_function else name
