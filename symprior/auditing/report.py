"""The public call, and what it returns."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from symprior.auditing import page
from symprior.auditing.context.facts import Notebook
from symprior.auditing.context.hints import take_hint
from symprior.auditing.documents.passages import passages
from symprior.auditing.documents.scanning import scanned
from symprior.auditing.documents.sources import Source
from symprior.auditing.judging.steps import Status
from symprior.auditing.walking import judged
from symprior.core import caches, clock

_SECONDS_FOR_A_STEP = 3.0


@dataclass(frozen=True)
class Step:
    """One relation sign. `file` is None unless it is in an included file."""

    line: int
    verdict: Status
    reason: str
    file: str | None = None


@dataclass(frozen=True)
class Audit:
    path: Path
    steps: tuple[Step, ...]
    problems: tuple[str, ...]  # the includes that could not be followed
    _formulas: tuple[page.Shown, ...]

    @property
    def wrong(self) -> tuple[Step, ...]:
        return tuple(step for step in self.steps if step.verdict == "wrong")

    @property
    def summary(self) -> str:
        verdicts = [step.verdict for step in self.steps]
        return ", ".join(f"{verdicts.count(word)} {word}" for word in ("correct", "wrong", "unchecked"))

    def __str__(self) -> str:
        lines = (f"{_where(self.path, step.file, step.line)}: {step.reason}" for step in self.wrong)
        return "\n".join([*lines, self.summary])

    def __repr__(self) -> str:
        return f"<Audit of {self.path.name}: {self.summary}>"

    def json(self) -> str:
        steps = [
            {key: value for key, value in vars(step).items() if value is not None} for step in self.steps
        ]
        return json.dumps(
            {"steps": steps, **({"problems": self.problems} if self.problems else {})}, indent=1
        )

    def html(self) -> str:
        return page.written(self.path.name, self.summary, self.problems, self._formulas)


def _where(root: Path, file: str | None, line: int) -> str:
    return f"{os.path.normpath(root.parent / file) if file else root}:{line}"


def audit(
    path: str | os.PathLike[str], *, time_limit: float | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Audit:  # fmt: skip
    """The verdict on each step of some notes, in LaTeX or Markdown. The file is never run or changed.

    `time_limit` is in seconds for each step, 3 by default. `progress` is told
    how many formulas are done, and of how many.
    """
    clock.require_seconds(time_limit)
    seconds = time_limit or _SECONDS_FOR_A_STEP
    source = Source(path := Path(path))
    pieces, last_hints = scanned(source.tokens)
    for hint in (*(hint for maths in pieces for hint in maths.hints), *last_hints):
        take_hint(hint.text, Notebook())  # a bad hint is refused before any work
    todo, steps, shown = passages(pieces), list[Step](), []
    with caches.using({}):
        for done, (passage, own) in enumerate(zip(todo, judged(todo, seconds), strict=True), 1):
            steps += (
                Step(place.line, verdict.status, verdict.reason, place.file or None) for place, verdict in own
            )
            shown += [page.shown(passage, own)] if own else []
            if progress is not None:
                progress(done, len(todo))
    problems = (f"{_where(path, place.file, place.line)}: {message}" for place, message in source.problems)
    return Audit(path, tuple(steps), tuple(problems), tuple(shown))
