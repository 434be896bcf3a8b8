"""The words that go with each rule, from wording.toml."""

from __future__ import annotations

import functools
import re
import tomllib
from importlib import resources

import sympy as sp

from symprior.core.display import Member, NamedLaw, Relation
from symprior.core.functions import FUNCTIONS
from symprior.core.record import Notes, Remark, Step
from symprior.core.slopes import Slope
from symprior.rendering.boxes import Box, letters
from symprior.rendering.notation import symbol_box
from symprior.rendering.printer import Printer, function_name

Phrase = tuple[str | Box, ...]  # words, with mathematics among them


@functools.cache
def table() -> dict[str, dict[str, str]]:
    return tomllib.loads(resources.files(__package__).joinpath("wording.toml").read_text("utf-8"))


def title(topic: str) -> str:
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
    if not isinstance(note, tuple):
        return [printer(note)]
    is_prose = any(isinstance(item, Member | Relation | NamedLaw | str) for item in note)
    found: list[str | Box] = []
    for k, item in enumerate(note):
        if k:
            found.append(" and " if is_prose and k + 1 == len(note) else ", ")
        found += _shown(item, printer)
    return found


def definitions(formulas: list[sp.Basic], defined: set[str], printer: Printer) -> Phrase:
    """A sentence for the special functions and constants that appear here for the first time."""
    parts: list[str | Box] = []
    notes: dict[str, str | Box]
    for node in (n for formula in formulas for n in sp.preorder_traversal(sp.Tuple(formula))):
        kind = getattr(sp, node.args[0].name) if isinstance(node, Slope) else type(node)
        if isinstance(node, sp.polygamma):
            kind = sp.trigamma if node.args[0] == 1 else sp.digamma
        if kind.__name__ in defined:
            continue
        if node is sp.EulerGamma:
            rule, notes = "EulerGamma", {"symbol": symbol_box("gamma")}
        elif kind in FUNCTIONS and FUNCTIONS[kind].legend:
            name, *symbol = FUNCTIONS[kind].legend
            rule, notes = (
                "function",
                {"symbol": letters(*symbol) if symbol else function_name(kind), "name": name},
            )
        else:
            continue
        defined.add(kind.__name__)
        parts += [", and " if parts else "Here ", *_filled(table()["definitions"][rule], notes, printer)]
    return (*parts, ".") if parts else ()
