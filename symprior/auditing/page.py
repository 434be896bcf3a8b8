"""An audit as a web page: the document's formulas typeset, row by row, with the verdict beside each."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from symprior.auditing.documents.passages import Passage
from symprior.auditing.walking import Judged
from symprior.core.errors import InputError
from symprior.handouts.mathml import mathml
from symprior.handouts.writers import TEMPLATES
from symprior.parsing.latex import commands
from symprior.parsing.latex.tokens import Place, place_of, spelt
from symprior.rendering.mathematics import checked_math

_WRAPPING = re.compile(
    rf"\\(?:begin|end) ?\{{(?:{'|'.join(commands.ALIGNMENTS)})\*?\}}(?:(?<=at\}}|t\*\}})\{{\d+\}})?"
)
_NOT_SHOWN = re.compile(
    r"\\(?:label|tag|eqref|ref) ?\*?\{[^{}]*\}|\\(?:nonumber|notag|pause|alert|qedhere)\b|^\[[-\d.]+\w\w\]"
)


class Row(NamedTuple):
    tex: str
    place: Place
    steps: tuple[Judged, ...]

    @property
    def is_continued(self) -> bool:
        opening = re.match(r"(?:\{\}| )*(\\[A-Za-z]+|.)", self.tex)
        return opening is not None and commands.SIMPLE.get(opening[1], [""])[0] in (
            "RELATION",
            "SIGN",
            "TIMES",
        )

    @property
    def status(self) -> str:
        verdicts = {step.verdict.status for step in self.steps}
        return next((word for word in ("wrong", "correct", "unchecked") if word in verdicts), "")


Shown = tuple[Row, ...]


def shown(passage: Passage, steps: Sequence[Judged]) -> Shown:
    rows, waiting = [], list(steps)
    for tokens in (row for piece in passage.pieces for row in _rows(piece.tokens)):
        places = dict.fromkeys(place_of(token) for token in tokens if not token.isspace())
        own = [step for step in waiting if step.place in places]
        waiting = [step for step in waiting if step.place not in places]
        if tex := _NOT_SHOWN.sub("", _WRAPPING.sub("", spelt(tokens)).strip()).strip():
            rows.append(Row(tex, own[0].place if own else next(reversed(places)), tuple(own)))
    return tuple(rows)


def _rows(tokens: list[str]) -> Iterator[list[str]]:
    """Without the signs that align them."""
    row: list[str] = []
    depth, inner = 0, list[bool]()
    for k, token in enumerate(tokens):
        if token == r"\begin":
            inner.append(not _WRAPPING.match(spelt(tokens[k : k + 20])))
        elif token == r"\end" and inner:
            inner.pop()
        depth += (token in ("{", r"\left")) - (token in ("}", r"\right"))
        if depth > 0 or any(inner) or token not in (r"\\", "&"):
            row.append(token)
        elif token == r"\\":
            yield row
            row = []
    yield row


def _typeset(tex: str) -> Markup:
    """Its source, if it has a command that we cannot set."""
    try:
        return Markup(mathml(checked_math(tex, portable=True), display=True))
    except InputError:
        return Markup("<code>{}</code>").format(tex)


def written(name: str, summary: str, problems: Sequence[str], formulas: Sequence[Shown]) -> str:
    template = TEMPLATES.get_template("audit.html")
    return template.render(name=name, summary=summary, problems=problems, formulas=formulas, typeset=_typeset)
