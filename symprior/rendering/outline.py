"""Which lines and sentences of a record are shown at a level of detail, and in what order."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import sympy as sp

from symprior.core.claims import Asymptotic, Define, Line
from symprior.core.display import Label, as_defined
from symprior.core.errors import InputError
from symprior.core.record import Record, Remark, Step
from symprior.rendering import wording

Detail = Literal["result", "lecture", "full"]
ANNOUNCING = (
    "model",
    "likelihood-kernel",
    "given-density",
    "prior",
    "second-density",
)  # these promise a formula
_SET_UP = (
    *ANNOUNCING, "named-model", "named-sample", "named-given-density", "named-prior", "entropy-problem", "map",
    "parameter-space", "observed", "statistics", "statistic-values", "name-argument", "precision-weighted",
    "precisions-add", "multipliers-numerically", "proper-if", "finite-if", "new-support", "new-values",
    "posterior-support", "ends-admitted", "prior-improper", "interior-mode-if", "conjugate-family", "mixture-weight",
    "assume-nonnegative", "assume-finite", "regular-if", "value-by-value", "lines-model",
    "conditional-of", "conditional-support", "assume", "data-meet", "finite-when", "nonsingular-when", "exists-when",
    "likelihood-support", "compare-with", "peak-when", "any-smooth-density", "hypothesis", "point-prior",
    "positive-where", "second-density", "named-second-density", "hold-fixed", "basis-definite", "basis-simplex",
)  # fmt: skip


@dataclass(frozen=True)
class ShownLine:
    """`name sign formula sign formula ...`. If it goes on from the line before, the name is not repeated."""

    step: Step
    name: sp.Basic | None
    parts: tuple[tuple[str, sp.Basic], ...]
    goes_on: bool = False
    is_result: bool = False
    role: Literal["line", "lemma", "definition"] = "line"
    number: int = 0  # from 1, within its derivation


@dataclass(frozen=True)
class Sentence:
    step: Step | Remark
    is_result: bool


def is_set_up(rule: str) -> bool:
    """Whether its sentence says what the problem is, or signposts the way, and gives nothing away."""
    return (rule in _SET_UP and not rule.startswith(("multipliers", "interior"))) or rule.startswith("route-")


def shown(record: Record, detail: Detail) -> list[ShownLine | Sentence]:
    numbers = itertools.count(1)
    items = _with_values_attached(list(_in_order(record, detail)))
    return [replace(item, number=next(numbers)) if isinstance(item, ShownLine) else item for item in items]


def _with_values_attached(items: list[ShownLine | Sentence]) -> list[ShownLine | Sentence]:
    """An integral that was done numerically goes from its definition straight to its value."""
    for k, (line, remark) in enumerate(itertools.pairwise(items)):
        if isinstance(line, ShownLine) and remark.step.rule == "numerically":
            source, notes = line.step.line.source, remark.step.notes
            is_brief = source is not None and line.step.line.name is not None and source.has(Label)
            before = () if notes.get("is_alone") else (("=", source),) if is_brief else line.parts
            step = replace(
                line.step,
                rule="total-numerically" if notes.get("is_alone") else "integrated-numerically",
                notes=notes,
            )
            valued = replace(line, step=step, parts=(*before, ("≈", notes["value"])))
            return [*items[:k], valued, *_with_values_attached(items[k + 2 :])]
    return items


def _in_order(record: Record, detail: Detail) -> Iterator[ShownLine | Sentence]:
    """Lemmas follow the chain of lines that uses them."""
    if detail not in ("result", "lecture", "full"):
        raise InputError(f'detail must be "result", "lecture" or "full", not {detail!r}.')
    name, weakest, visible, last_shown, is_announced = None, "=", False, None, False
    lemmas = _Lemmas(record)
    results = (record.item(entry) for entry in record.page if entry.is_result)
    values = sp.Tuple(*(r.line.value for r in results if isinstance(r, Step) and isinstance(r.claim, Line)))
    totals = {label for label in values.atoms(Label) if label.kind == "normaliser"}  # a result needs its Z
    for entry in record.page:
        item = record.item(entry)
        is_wanted = entry.is_result or detail == "full"
        is_wanted |= not entry.minor and (detail == "lecture" or item.rule in _SET_UP or is_announced)
        is_wanted |= isinstance(item, Step) and isinstance(item.claim, Line) and item.line.name in totals
        is_wanted |= item.rule == "numerically" and visible
        is_announced = item.rule in ANNOUNCING
        if isinstance(item, Remark) or wording.is_sentence(item.rule):
            if is_wanted:
                visible, last_shown = False, None
                yield from () if "cross-check" in item.rule else lemmas.due()
                yield Sentence(item, entry.is_result)
            continue
        line, sign = item.line, _sign(item)
        if isinstance(line, Define) and line.name is not None and line.name.kind == "argument":
            left, right = as_defined(line.name, line.value)
            yield from [ShownLine(item, left, (("=", right),), role="definition")] if is_wanted else ()
            continue
        if not entry.continues:
            yield from lemmas.due()
            name, weakest, visible = line.source if line.name is None else line.name, "=", False
        weakest = weakest if sign == "=" else sign
        if is_wanted:
            lemmas.pending += lemmas.of(item) if detail == "full" else ()
            middle = (line.source if entry.shows_source and line.name is not None else None, line.via)
            first, *rest = (
                *(f for f in middle if detail != "result" and f not in (None, line.value)),
                line.value,
            )
            goes_on = (
                visible
                if entry.continues
                else line.name is not None and line.source == line.name == last_shown
            )
            parts = ((sign if visible else weakest, first), *((sign, formula) for formula in rest))
            if (table := item.notes.get("instead")) is not None:
                name, parts = None, (("", table),)
            yield ShownLine(item, name, parts, goes_on, entry.is_result)
            visible, last_shown = True, name
    yield from lemmas.due()


def _sign(step: Step) -> str:
    if step.line.variables or step.notes.get("up_to_constant"):
        return "∝"
    return str(step.notes.get("sign", "~" if isinstance(step.claim, Asymptotic) else "="))


class _Lemmas:
    """The integrals and expectations that lines rest on, each shown once."""

    def __init__(self, record: Record) -> None:
        self.steps, self.on_page = record.steps, {e.item for e in record.page if isinstance(e.item, int)}
        self.pending: list[Step] = []
        self.seen: set[sp.Basic] = set()

    def of(self, step: Step) -> list[Step]:
        premises = (self.steps[k] for k in step.premises if k not in self.on_page)
        return [premise for premise in premises if premise.rule and isinstance(premise.claim, Line)]

    def due(self) -> Iterator[ShownLine]:
        while self.pending:
            line = (step := self.pending.pop(0)).line
            if line.source not in self.seen:
                self.seen.add(line.source)
                self.pending[:0] = self.of(step)
                formulas = (line.value,) if line.via in (None, line.value) else (line.via, line.value)
                yield ShownLine(step, line.source, tuple(("=", f) for f in formulas), role="lemma")
