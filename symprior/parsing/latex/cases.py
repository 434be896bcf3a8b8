"""The rows of a formula by cases, in the one form that the grammar takes."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence

from symprior.parsing.latex.lexemes import Lexeme, with_depths, without_punctuation


def as_cases(body: Sequence[Lexeme]) -> Iterator[Lexeme]:
    """Rows of a value, a CELL and a condition, with the words and punctuation between them taken out."""
    for is_end, group in itertools.groupby(
        with_depths(body), lambda pair: pair[0].kind == "ROW" and not pair[1]
    ):
        if is_end:
            continue
        row = [lexeme for lexeme, _ in group]
        cut = next(
            (k for k, (x, depth) in enumerate(with_depths(row)) if not depth and _starts_condition(x)), None
        )
        value, condition = row[:cut], row[len(row) if cut is None else cut :]
        said = " ".join(x.value for x in condition if x.kind in ("TEXT", "WORD", "NAME")).lower()
        if re.match(r"\W*(o ?t ?h ?e ?r ?w|else|o\W+w\b)", said):
            condition = [row[0]._replace(kind="WORD", value="otherwise")]
        else:
            condition = [_as_conjunction(x) for x in condition if not _is_filler(x)]
        yield from (
            *without_punctuation(value),
            row[0]._replace(kind="CELL"),
            *without_punctuation(condition),
        )
        yield row[0]._replace(kind="ROW")


def _starts_condition(lexeme: Lexeme) -> bool:
    return lexeme.kind in ("CELL", "TEXT", "SEPARATOR")


def _is_filler(lexeme: Lexeme) -> bool:
    is_word = lexeme.kind in ("TEXT", "WORD", "NAME")
    return lexeme.kind == "CELL" or (
        is_word and lexeme.value.strip(" ,.;:").lower() in ("", "if", "for", "when")
    )


def _as_conjunction(lexeme: Lexeme) -> Lexeme:
    is_and = lexeme.kind in ("TEXT", "WORD") and lexeme.value.strip() == "and"
    return lexeme._replace(kind="SEPARATOR", value=",") if is_and else lexeme
