"""A handout, its student sheet and its solutions, from one script."""

from __future__ import annotations

import inspect
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import sympy as sp

from symprior.api.density import Density
from symprior.api.derivation import Derivation
from symprior.api.marking import with_own_forms
from symprior.api.reading.inputs import FormulaLike
from symprior.api.results import Result
from symprior.core.context import Context
from symprior.core.display import NamedLaw
from symprior.core.errors import InputError
from symprior.handouts import files
from symprior.handouts.content import Document, Heading, Item, Picture, Prose, Steps, Table
from symprior.rendering import wording
from symprior.rendering.boxes import Box
from symprior.rendering.layout import PAGE_WIDTH, Typesetter
from symprior.rendering.notation import Notation
from symprior.rendering.outline import Detail, ShownLine, shown
from symprior.rendering.printer import Printer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Version = Literal["handout", "student", "solutions"]
Part = Callable[[Version, Typesetter], Iterable[Item]]

_FRAGMENT_WIDTH = 32.0  # ems: fits LaTeX's standard classes, whose pages are narrower than ours
_SUBTITLES = {"handout": "", "student": "Student sheet", "solutions": "Solutions"}


class Handout:
    """A document, built up by calls in reading order and then written in any format."""

    def __init__(
        self,
        title: str = "",
        *,
        subtitle: str = "",
        notation: Notation | None = None,
        detail: Detail = "lecture",
    ) -> None:
        self.title, self.subtitle, self.detail = title, subtitle, detail
        self.notation = notation or Notation()
        self.derivations: list[Derivation] = []  # all of them, solutions too
        self._parts: list[Part] = []
        self._labels: set[str] = set()
        self._figures = self._exercises = 0

    def _always(self, item: Item) -> None:
        self._parts.append(lambda version, typesetter: [item])

    def section(self, title: str) -> None:
        self._always(Heading(title, 1))

    def text(self, markdown: str, /, **formulas: object) -> None:
        """Markdown with $…$. Each {name} is replaced by the result, formula or number passed as `name`."""
        self._always(self._prose(markdown, formulas))

    def derivation(
        self,
        item: object,
        *,
        title: str | None = None,
        detail: Detail | None = None,
        blank: Collection[int] | int = (),
        replace: Mapping[int, FormulaLike] | None = None,
        label: str | None = None,
    ) -> None:
        """The steps of a result, a verdict or a DoesNotExistError.

        Lines count from 1. Those in `blank` are left empty on the student sheet, and those in `replace`
        are shown in the author's own form, once it is proved equal. An empty `title` gives no heading.
        """
        derivation = _derivation_of(item)
        blank = [blank] if isinstance(blank, int) else blank
        if title != "":
            self._always(Heading(title or wording.title(derivation.topic), 2))
        self._parts.append(self._steps(derivation, detail, blank, replace, label))

    def figure(self, figure: Figure, caption: str = "") -> None:
        """A matplotlib figure, such as one from `symprior.figures`."""
        if not hasattr(figure, "savefig"):
            raise InputError(f"A figure must be a matplotlib Figure, not {type(figure).__name__}.")
        self._figures += 1
        self._always(Picture(figure, Heading(caption, 0), self._figures))

    def table(self, rows: Iterable[Sequence[object]], *, header: Sequence[object] = ()) -> None:
        """Each cell is text, a number, a formula, a result or a family."""
        head, *body = (
            [Heading(c, 0) if isinstance(c, str) else self._box(c) for c in row] for row in (header, *rows)
        )
        if not body or len({len(row) for row in (head, *body) if row}) != 1:
            raise InputError("A table needs rows, each with the same number of cells as its header.")
        self._always(Table(head, body))

    def exercise(
        self,
        question: str,
        /,
        *,
        solution: object,
        hint: str = "",
        marks: int | None = None,
        **formulas: object,
    ) -> None:
        """`solution` is Markdown, a result, or a list of both. It appears in the solutions alone."""
        self._exercises += 1
        worth = "" if marks is None else f" ({marks} mark{'' if marks == 1 else 's'})"
        self._always(self._prose(question, formulas, f"Exercise {self._exercises}{worth}."))
        if hint:
            self._always(self._prose(hint, formulas, "Hint."))
        answers = list(solution) if isinstance(solution, list | tuple) else [solution]
        opening = self._prose(
            str(answers.pop(0)) if answers and isinstance(answers[0], str) else "", formulas, "Solution."
        )
        parts = [
            self._prose(a, formulas) if isinstance(a, str) else self._steps(_derivation_of(a))
            for a in answers
        ]

        def solved(version: Version, typesetter: Typesetter) -> Iterator[Item]:
            if version == "solutions":
                yield opening
                for part in parts:
                    yield from [part] if isinstance(part, Prose) else part(version, typesetter)

        self._parts.append(solved)

    def write(self, path: str | Path, *, version: Version = "handout", fragment: bool = False) -> Path:
        """Write .tex, .pdf, .html or .md, by the suffix. A fragment has no preamble, for \\input."""
        files.write_all(self.files(Path(path), version=version, fragment=fragment))
        return Path(path)

    def files(self, path: Path, *, version: Version = "handout", fragment: bool = False) -> dict[Path, bytes]:
        """What `write` would put on disk."""
        if version not in _SUBTITLES:
            raise InputError(f"version must be one of {', '.join(_SUBTITLES)}, not {version!r}.")
        typesetter = Typesetter(self.notation, _FRAGMENT_WIDTH if fragment else PAGE_WIDTH)
        items = [item for part in self._parts for item in part(version, typesetter)]
        subtitle = ". ".join(filter(None, [self.subtitle, _SUBTITLES[version]]))
        return files.rendered(
            Document(_slug(path.stem), self.title, subtitle, items), path, fragment=fragment
        )

    def _steps(
        self,
        derivation: Derivation,
        detail: Detail | None = None,
        blank: Collection[int] = (),
        replace: Mapping[int, FormulaLike] | None = None,
        label: str | None = None,
    ) -> Part:
        level = detail or self.detail
        lines = [item.step for item in shown(derivation.record, level) if isinstance(item, ShownLine)]
        for number in (*blank, *(replace or {})):
            if not isinstance(number, int) or not 1 <= number <= len(lines):
                raise InputError(
                    f"There is no line {number}: at this detail the lines are 1 to {len(lines)}."
                )
        derivation = with_own_forms(
            derivation, [(n, lines[n - 1], form) for n, form in (replace or {}).items()]
        )
        self.derivations.append(derivation)
        name = Context().fresh_name(_slug(label or derivation.topic), avoid=self._labels)
        self._labels.add(name)
        return lambda version, typesetter: [
            Steps(typesetter.blocks(derivation.record, level, blank if version == "student" else ()), name)
        ]

    def _prose(self, markdown: str, formulas: Mapping[str, object], lead: str = "") -> Prose:
        return Prose(
            inspect.cleandoc(markdown),
            {name: self._box(value, inline=True) for name, value in formulas.items()},
            lead,
        )

    def _box(self, value: object, *, inline: bool = False) -> Box:
        context, focus = Context(), value.variables if isinstance(value, Density) else ()
        if isinstance(value, Result):
            context, value = (
                value.context,
                value.formula
                if not any(d.meaning for d in value.context.declarations.values())
                else value.expr,
            )
        elif isinstance(value, float):
            value = sp.Float(f"{value:.4g}")
        elif not isinstance(value, sp.Basic | sp.MatrixBase | NamedLaw | int):
            raise InputError(f"{value!r} is not a result, a formula or a number.")
        return Printer(context, self.notation, focus).but(inline=inline)(value)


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
