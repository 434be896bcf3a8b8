"""The words that go with each rule, from wording.toml."""

from __future__ import annotations

import functools
import re
import tomllib
from collections import ChainMap
from collections.abc import Iterator, Sequence
from importlib import resources

import sympy as sp
from sympy.core.symbol import Str

from symprior.core.display import ForEach, Member, NamedLaw, Relation
from symprior.core.functions import FUNCTIONS
from symprior.core.inverses import Inverse
from symprior.core.matrices import Condition
from symprior.core.questions import OfDensity
from symprior.core.record import Notes, Record, Remark, Step
from symprior.core.slopes import Slope
from symprior.rendering import laws
from symprior.rendering.blocks import Phrase, Place
from symprior.rendering.boxes import Box, letters, row, separated, words
from symprior.rendering.forms import NormalCdf
from symprior.rendering.notation import symbol_box
from symprior.rendering.printer import Printer, function_name

Legends = ChainMap[
    str, tuple[str, ...]
]  # the functions and families explained so far; a family with its arguments


@functools.cache
def table() -> dict[str, dict[str, str]]:
    return tomllib.loads(resources.files(__package__).joinpath("wording.toml").read_text("utf-8"))


def title(record: Record) -> str:
    topic, asked = record.topic, record.steps[0].claim
    if isinstance(asked, OfDensity) and asked.to and all(formula.is_Symbol for _, formula in asked.to):
        topic = "marginal" if len(asked.to) < len(asked.density.variables) else topic
    elif (
        isinstance(asked, OfDensity)
        and topic == "mean"
        and asked.subject is not None
        and not asked.subject.is_Symbol
    ):
        t, x = asked.subject.as_base_exp()[1].as_independent(*asked.density.variables, as_Add=False)
        is_generating = isinstance(asked.subject, sp.exp) and t.is_Symbol and x.is_Symbol
        topic = "generating-function" if is_generating else "expectation"
    return table()["titles"][topic]


def is_sentence(rule: str) -> bool:
    """Any other rule gives the reason beside a line."""
    return rule in table()["sentences"]


def phrase(step: Step | Remark, printer: Printer) -> Phrase:
    """The gaps are filled from the notes, or else from the claim's own fields."""
    template = table()["sentences" if is_sentence(step.rule) else "reasons"][step.rule]
    notes = {**(vars(step.claim) if isinstance(step, Step) else {}), **step.notes}
    return _filled(template, notes, printer.but(inline=True))


def _filled(template: str, notes: Notes, printer: Printer) -> Phrase:
    def unless_empty(part: re.Match[str]) -> str:
        return "" if any(_is_empty(notes.get(key)) for key in re.findall(r"\{(\w+)\}", part[1])) else part[1]

    pieces = re.split(r"\{(\w+)\}", re.sub("«(.*?)»", unless_empty, template))
    found: list[str | Box] = []
    for k, piece in enumerate(pieces):
        found += _shown(notes[piece], printer) if k % 2 else [piece]
    return tuple(piece for piece in found if piece != "")


def _is_empty(note: object) -> bool:
    return note is None or (isinstance(note, tuple) and not note)


def _shown(note: object, printer: Printer) -> list[str | Box]:
    if isinstance(note, str | Box):
        return [note]
    if isinstance(note, ForEach):  # in pieces, so that a line may break between them
        ranges = tuple(Relation(i, "=", _from_to(first, last)) for i, first, last in note.limits)
        lead_in = " independently for " if note.is_independent else " for "
        return [*_shown(note.statement, printer), lead_in, *_shown(ranges, printer)]
    if not isinstance(note, tuple):
        is_rounded = isinstance(note, Relation) and note.sign == "~" and printer.rounds(note.right)
        return [printer(note), " (rounded)" if is_rounded else ""]
    is_prose = any(
        isinstance(item, Member | Relation | NamedLaw | ForEach | str | Condition) for item in note
    )
    found: list[str | Box] = []
    for k, item in enumerate(note):
        if k:
            is_long = any(isinstance(other, ForEach) for other in note)
            found.append(
                (", and " if is_long else " and ")
                if is_prose and k + 1 == len(note)
                else "; "
                if is_long
                else ", "
            )
        found += _shown(item, printer)
    return found


def _from_to(first: sp.Expr, last: sp.Expr) -> tuple[sp.Basic, ...]:
    return tuple(sp.Range(first, last + 1)) if last - first in (0, 1, 2) else (first, Str("…"), last)


def citation(place: Place, statement: Box | None, *, is_whole: bool) -> Phrase:
    if statement is not None:
        return "By ", place, ", ", statement, "."
    return ("This is ", place, ".") if is_whole else ("Start from ", place, ".")


def proviso(conditions: Sequence[sp.Basic], printer: Printer) -> Box | None:
    """What follows a formula that holds only on these conditions."""
    if not conditions:
        return None
    opening = "if " if any(isinstance(condition, Condition) for condition in conditions) else "for "
    return row(
        Box(r"\quad", "  ", 1), words(opening), separated(map(printer.small, conditions), words(" and "))
    )


def conventions(notes: Notes, legends: Legends) -> Phrase:
    """A sentence for the families that appear here for the first time, where books differ on their arguments."""
    new = []
    for law in map(laws.in_usual_arguments, _laws_in(tuple(notes.values()))):
        if laws.needs_a_convention(law) and law.name not in legends:
            legends[law.name] = tuple(law.args)
            new.append(laws.convention(law))
    return (" ", "We write ", *[part for box in new for part in (" and ", box)][1:], ".") if new else ()


def _laws_in(note: object) -> Iterator[NamedLaw]:
    if isinstance(note, NamedLaw):
        yield note
    if isinstance(note, ForEach):
        yield from _laws_in(note.statement)
    for part in note if isinstance(note, tuple) else (note.right,) if isinstance(note, Relation) else ():
        yield from _laws_in(part)


def inverses(formulas: list[sp.Basic], legends: Legends, printer: Printer) -> Iterator[Phrase]:
    """A sentence for each inverse with no closed form that appears here for the first time."""
    for call in sorted(sp.Tuple(*formulas).atoms(Inverse), key=str):
        if (key := str(call.args[0])) not in legends:
            legends[key], curve, x = (), call.curve, sp.Symbol(call.name)
            equation, within = Relation(curve.at(x), "=", call.args[-1]), sp.Interval.open(*curve.ends)
            notes = {"call": call, "equation": equation, "range": Member(x, within)}
            yield _filled(table()["definitions"]["Inverse"], notes, printer.but(inline=True))


def definitions(formulas: list[sp.Basic], legends: Legends) -> Phrase:
    """A sentence for the special functions and constants that appear here for the first time."""
    parts: list[str | Box] = []
    for node in (n for formula in formulas for n in sp.preorder_traversal(sp.Tuple(formula))):
        kind = getattr(sp, node.args[0].name) if isinstance(node, Slope) else type(node)
        if isinstance(node, sp.polygamma):
            kind = sp.trigamma if node.args[0] == 1 else sp.digamma
        if kind.__name__ in legends:
            continue
        if node is sp.EulerGamma or kind is NormalCdf:
            symbol, name = (
                symbol_box("Phi" if kind is NormalCdf else "gamma"),
                table()["definitions"][kind.__name__],
            )
        elif kind in FUNCTIONS and FUNCTIONS[kind].legend:
            name, *own = FUNCTIONS[kind].legend
            symbol = letters(*own) if own else function_name(kind)
        else:
            continue
        legends[kind.__name__] = ()
        parts += [", and " if parts else "Here ", symbol, f" is {name}"]
    return (*parts, ".") if parts else ()
