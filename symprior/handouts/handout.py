"""A handout, its student sheet and its solutions, from one script."""

from __future__ import annotations

import datetime
import inspect
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from symprior.api.derivation import Derivation, require
from symprior.api.marking import with_own_forms
from symprior.api.reading.inputs import FormulaLike
from symprior.api.results import Given, Result
from symprior.core.context import Context
from symprior.core.errors import InputError
from symprior.handouts import files, variants
from symprior.handouts.composing import Version, composed, marks_in_words
from symprior.handouts.content import Document, Words
from symprior.handouts.entries import Drawn, Entry, Exercise, Section, Tabulated, Text, Worked
from symprior.handouts.html import HtmlWriter
from symprior.handouts.inserts import require_insertable
from symprior.handouts.rechecking import Rechecker
from symprior.handouts.substitution import with_values
from symprior.parsing.latex.macros import read_macros
from symprior.rendering import wording
from symprior.rendering.layout import PAGE_WIDTH, Request
from symprior.rendering.notation import Notation
from symprior.rendering.outline import Detail, ShownLine, shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUBTITLES = {"handout": "", "student": "Student sheet", "solutions": "Solutions"}
_MOST_PARTS = 26


class Handout:
    r"""A document, built up by calls in reading order and then written in any format.

    `macros` are your own for $…$: {"E": r"\mathbb{E}[#1]"}, or the \newcommand lines of your preamble.
    """

    def __init__(
        self,
        title: str = "",
        *,
        subtitle: str = "",
        author: str = "",
        date: str | datetime.date = "",
        macros: Mapping[str, str] | str = "",
        notation: Notation | None = None,
        detail: Detail = "lecture",
    ) -> None:
        self.title, self.subtitle, self.author, self.detail = title, subtitle, author, detail
        self.date = f"{date.day} {date:%B %Y}" if isinstance(date, datetime.date) else date
        self.notation, self.macros = notation or Notation(), read_macros(macros)
        self._variant = variants.number()
        self._entries: list[Entry] = []
        self.rechecker = Rechecker()
        self._prefixes: set[str] = set()  # of the LaTeX labels

    def section(self, title: str) -> None:
        self._entries.append(Section(title, 1))

    def text(self, markdown: str, /, **formulas: object) -> None:
        """Markdown with $…$. Each {name} or {name:.3f} is the value passed as `name`, or what has that label."""
        self._entries.append(self._text(markdown, formulas))

    def derivation(
        self,
        item: object,
        *,
        title: str | None = None,
        detail: Detail | None = None,
        blank: Collection[int] | int = (),
        replace: Mapping[int, FormulaLike] | None = None,
        label: str | None = None,
        cite: bool = True,
    ) -> None:
        """The steps of a result, a verdict or a DoesNotExistError.

        Lines count from 1. Those in `blank` are left empty on the student sheet, and those in `replace`
        are shown in the author's own form, once it is proved equal. An empty `title` gives no heading.
        What the page already has is cited, unless `cite` is false.
        """
        blank = [blank] if isinstance(blank, int) else blank
        worked = self._worked(_derivation_of(item), detail, blank, replace or {}, label, cite)
        if title != "":
            self._entries.append(Section(title or wording.title(worked.record), 2))
        self._entries.append(worked)

    def values(self, result: Result, point: Given, *, label: str | None = None) -> None:
        """A symbolic result with these numbers put in. `point` is as for `result.at`, without its variables."""
        self.rechecker.add(require(result, Result, "`values` needs a result or a Density, not {}."))
        request = Request(label=self._prefix(label or "values"), kept=None)
        self._entries.append(Worked(with_values(result, point), request, label, result.record))

    def figure(self, figure: Figure, caption: str = "", *, label: str | None = None) -> None:
        """A matplotlib figure, such as one from `symprior.figures`."""
        if not hasattr(figure, "savefig"):
            raise InputError(f"A figure must be a matplotlib Figure, not {type(figure).__name__}.")
        self._entries.append(Drawn(figure, caption, label))

    def table(
        self,
        rows: Iterable[Sequence[object]],
        *,
        header: Sequence[object] = (),
        caption: str = "",
        label: str | None = None,
        format: str = "",
    ) -> None:
        """Each cell is text, a number, an interval, a formula, a result or a family. `format` is as in ".3f"."""
        body = [list(row) for row in rows]
        if not body or len({len(row) for row in (header, *body) if len(row)}) != 1 or not all(body):
            raise InputError("A table needs rows, each with the same number of cells as its header.")
        self._take(cell for row in (header, *body) for cell in row)
        self._entries.append(Tabulated(list(header), body, caption, label, format))

    def exercise(
        self,
        question: str,
        /,
        *,
        solution: object = (),
        hint: str = "",
        marks: int | None = None,
        **formulas: object,
    ) -> None:
        """`solution` is Markdown, a result, or a list of both. It appears in the solutions alone."""
        self._entries.append(self._question(question, solution, hint, marks, formulas))

    def part(
        self,
        question: str,
        /,
        *,
        solution: object = (),
        hint: str = "",
        marks: int | None = None,
        **formulas: object,
    ) -> None:
        """The next part of the exercise just added. The parts' marks add up to the exercise's."""
        exercise = self._entries[-1] if self._entries else None
        if not isinstance(exercise, Exercise):
            raise InputError("A part must follow its exercise, or another part.")
        if len(exercise.parts) == _MOST_PARTS:
            raise InputError(f"An exercise may have at most {_MOST_PARTS} parts.")
        exercise.parts.append(self._question(question, solution, hint, marks, formulas))

    def write(
        self, path: str | Path, *, version: Version = "handout", fragment: bool = False, slides: bool = False
    ) -> Path:
        """Write .tex, .pdf, .docx, .html or .md, by the suffix. A fragment has no preamble, for \\input."""
        files.write_all(self.files(Path(path), version=version, fragment=fragment, slides=slides))
        return Path(path)

    def files(
        self, path: Path, *, version: Version = "handout", fragment: bool = False, slides: bool = False
    ) -> dict[Path, bytes]:
        """What `write` would put on disk."""
        target = files.Target(path, fragment, slides)
        document = self._document(_slug(path.stem), version, target.width, numbers_all=target.is_for_input)
        return target.rendered(document)

    def _repr_html_(self) -> str:
        return HtmlWriter(self._document("handout", "handout", PAGE_WIDTH)).embedded()

    def _document(self, name: str, version: Version, width: float, *, numbers_all: bool = False) -> Document:
        if version not in _SUBTITLES:
            raise InputError(f"version must be one of {', '.join(_SUBTITLES)}, not {version!r}.")
        marks = self._total_marks()
        self.rechecker.require_all_to_hold()
        items, numbering = composed(self._entries, version, self.notation, width, numbers_all=numbers_all)
        about = [
            self.subtitle,
            f"Variant {self._variant}" if self._variant else "",
            _SUBTITLES[version],
            marks,
        ]
        details = (". ".join(filter(None, about)), ", ".join(filter(None, [self.author, self.date])))
        return Document(
            name, Words(self.title), [Words(d) for d in details if d], items, numbering, self.macros
        )

    def _total_marks(self) -> str:
        exercises = [entry for entry in self._entries if isinstance(entry, Exercise)]
        for number, exercise in enumerate(exercises, 1):
            given = [part.marks for part in exercise.parts if part.marks is not None]
            if given and (len(given) < len(exercise.parts) or sum(given) != exercise.worth):
                raise InputError(
                    f"The marks of exercise {number} do not add up: it has {exercise.worth}, and its parts have "
                    f"{', '.join(str(part.marks) for part in exercise.parts)}."
                )
        marks = [exercise.worth for exercise in exercises if exercise.worth is not None]
        return f"{marks_in_words(sum(marks))} in all" if len(marks) == len(exercises) > 1 else ""

    def _question(
        self, question: str, solution: object, hint: str, marks: int | None, formulas: Mapping[str, object]
    ) -> Exercise:
        answers = [
            self._text(answer, formulas) if isinstance(answer, str) else self._worked(_derivation_of(answer))
            for answer in (solution if isinstance(solution, list | tuple) else [solution])
        ]
        return Exercise(
            self._text(question, formulas), self._text(hint, formulas) if hint else None, answers, marks
        )

    def _worked(
        self,
        derivation: Derivation,
        detail: Detail | None = None,
        blank: Collection[int] = (),
        replace: Mapping[int, FormulaLike] | None = None,
        label: str | None = None,
        cite: bool = True,
    ) -> Worked:
        level, own = detail or self.detail, replace or {}
        lines = [item for item in shown(derivation.record, level) if isinstance(item, ShownLine)]
        for number in (*blank, *own):
            if not isinstance(number, int) or not 1 <= number <= len(lines):
                raise InputError(
                    f"There is no line {number}: at this detail the lines are 1 to {len(lines)}. "
                    "Rows that share one reason are one line."
                )
        source = derivation.record
        if own:
            derivation = with_own_forms(derivation, [(n, lines[n - 1].step, form) for n, form in own.items()])
        self.rechecker.add(derivation)
        kept = (*blank, *own) if cite else None
        request = Request(level, self._prefix(label or derivation.topic), tuple(blank), kept=kept)
        return Worked(derivation.record, request, label, source)

    def _text(self, markdown: str, formulas: Mapping[str, object]) -> Text:
        self._take(formulas.values())
        return Text(inspect.cleandoc(markdown), formulas)

    def _take(self, values: Iterable[object]) -> None:
        for value in values:
            require_insertable(value)
            for part in value if isinstance(value, tuple | list) else [value]:
                if isinstance(part, Result):
                    self.rechecker.add(part)

    def _prefix(self, wish: str) -> str:
        self._prefixes.add(prefix := Context().fresh_name(_slug(wish), avoid=self._prefixes))
        return prefix


def _derivation_of(item: object) -> Derivation:
    derivation = item if isinstance(item, Derivation) else getattr(item, "derivation", None)
    if not isinstance(derivation, Derivation):
        raise InputError(
            f"{type(item).__name__} has no derivation. Give a result, a verdict or a DoesNotExistError."
        )
    return derivation


def _slug(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub(r"[^A-Za-z0-9]+", "-", plain).strip("-") or "handout"
