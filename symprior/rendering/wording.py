"""The words that go with each rule, from wording.toml."""

from __future__ import annotations

import functools
import re
import tomllib
from collections.abc import Mapping
from importlib import resources
from typing import Any

import sympy as sp

from symprior.base.derivation import Step
from symprior.base.display import Member, NamedLaw, Relation
from symprior.base.slopes import Slope
from symprior.rendering.boxes import Box, letters, upright
from symprior.rendering.notation import symbol_box
from symprior.rendering.printer import Printer

Phrase = tuple[str | Box, ...]  # words, with mathematics among them

_SPECIAL = {
    "beta": lambda: letters("B"), "besseli": lambda: letters(r"I_\nu", "I_ν"),
    "besselk": lambda: letters(r"K_\nu", "K_ν"),
    "erf": lambda: upright("erf"), "erfc": lambda: upright("erfc"), "expint": lambda: letters("E_n"),
    "uppergamma": lambda: letters(r"\Gamma(a, x)", "Γ(a, x)"),
    "lowergamma": lambda: letters(r"\gamma(a, x)", "γ(a, x)"),
    "zeta": lambda: symbol_box("zeta"), "polylog": lambda: upright("Li"), "lerchphi": lambda: symbol_box("Phi"),
    "hyper": lambda: letters("{}_pF_q", "pFq"), "EulerGamma": lambda: symbol_box("gamma"),
    "digamma": lambda: symbol_box("psi"), "trigamma": lambda: letters(r"\psi'", "ψ′"),
}  # fmt: skip


@functools.cache
def table() -> dict[str, dict[str, str]]:
    return tomllib.loads(resources.files(__package__).joinpath("wording.toml").read_text("utf-8"))


def title(topic: str) -> str:
    return table()["titles"][topic]


def phrase(step: Step, printer: Printer) -> Phrase:
    """A step's reason if it has a formula, and otherwise its sentence."""
    template = table()["sentences" if step.claim.value is None else "reasons"][step.rule]
    return _filled(template, step.notes, printer.but(inline=True))


def _filled(template: str, notes: Mapping[str, Any], printer: Printer) -> Phrase:
    def unless_empty(part: re.Match[str]) -> str:
        return "" if any(_is_empty(notes.get(key)) for key in re.findall(r"\{(\w+)\}", part[1])) else part[1]

    pieces = re.split(r"\{(\w+)\}", re.sub("«(.*?)»", unless_empty, template))
    found: list[str | Box] = []
    for k, piece in enumerate(pieces):
        found += _shown(notes[piece], printer) if k % 2 else [piece]
    return tuple(piece for piece in found if piece != "")


def _is_empty(note: Any) -> bool:
    return note is None or (isinstance(note, tuple) and not note)


def _shown(note: Any, printer: Printer) -> list[str | Box]:
    if isinstance(note, str | Box):
        return [note]
    if not isinstance(note, tuple):
        return [printer(note)]
    is_prose = any(isinstance(item, Member | Relation | NamedLaw | str) for item in note)
    found: list[str | Box] = []
    for k, item in enumerate(note):
        found += [" and " if is_prose and k + 1 == len(note) else ", "] * (k > 0) + _shown(item, printer)
    return found


def definitions(formulas: list[Any], defined: set[str], printer: Printer) -> Phrase:
    """A sentence for the special functions and constants that appear here for the first time."""
    new = []
    for node in (n for formula in formulas for n in sp.preorder_traversal(sp.Tuple(formula))):
        name = type(node).__name__
        if isinstance(node, Slope):
            name = node.args[0].name
        if isinstance(node, sp.polygamma):
            name = "trigamma" if node.args[0] == 1 else "digamma"
        if name in _SPECIAL and name not in defined:
            defined.add(name)
            new.append(_filled(table()["definitions"][name], {"symbol": _SPECIAL[name]()}, printer))
    parts = [part for k, item in enumerate(new) for part in ([", and "] * (k > 0) + list(item))]
    return ("Here ", *parts, ".") if new else ()
