"""The mathematics of a document as passages, each with its chains."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from symprior.auditing.documents.chains import Chain, chains, is_continued
from symprior.auditing.documents.scanning import Maths
from symprior.parsing.latex.lexemes import Lexeme
from symprior.parsing.latex.lexer import lexemes_of
from symprior.parsing.latex.tokens import Place


@dataclass(eq=False)
class Passage:
    """A formula in the prose, a display, or several displays that are really one."""

    pieces: list[Maths]
    lexemes: list[Lexeme]
    chains: list[Chain] = field(default_factory=list)

    @property
    def maths(self) -> Maths:
        return self.pieces[0]

    @property
    def words(self) -> str:
        """The sentences on either side."""
        return f"{self.maths.before} {self.pieces[-1].after}"


def passages(pieces: Sequence[Maths]) -> list[Passage]:
    found: list[Passage] = []
    for maths in pieces:
        lexemes = lexemes_of(maths.tokens)
        if found and _adjoins(found[-1].maths, maths) and is_continued(found[-1].lexemes, lexemes):
            found[-1].pieces.append(maths)
            found[-1].lexemes += [Lexeme("ROW", "", Place()), *lexemes]
        else:
            found.append(Passage([maths], lexemes))
    for passage in found:
        has_three_columns = bool(re.search(r"eqnarray|begin\{array", "".join(passage.maths.tokens)))
        passage.chains = chains(passage.lexemes, has_three_columns)
        if passage.chains:
            passage.chains[0].sides[0].is_doubtful |= passage.maths.starts_in_prose
            passage.chains[-1].sides[-1].is_doubtful |= passage.maths.ends_in_prose
    return found


def _adjoins(first: Maths, second: Maths) -> bool:
    is_apart = second.since_last.strip(" \n{}") or second.hints or first.section != second.section
    return first.is_display and second.is_display and not is_apart
