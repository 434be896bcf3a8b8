"""Lines such as p[i] = expit(a + b x[i]), which give a name to a formula."""

from __future__ import annotations

import graphlib
from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from symprior.api.reading.inputs import Declarations
from symprior.core.arrays import Element, element_of, entries_in, places_of, reindexed, stem
from symprior.core.matrices import Matrix, MatrixVariable
from symprior.parsing.formulas import Vocabulary
from symprior.parsing.statements import Statement


class Definitions:
    """Each holds for every value of its indices."""

    def __init__(self, lines: Sequence[Statement], declarations: Declarations, drawn: set[str]) -> None:
        self.lines: dict[str, tuple[Statement, sp.Symbol, sp.Expr]] = {}
        self.formulas: dict[sp.Symbol, sp.Expr] = {}
        for line in lines:
            symbol, inverse = line.defined(declarations.vocabulary)
            name, places = stem(symbol), places_of(symbol)
            is_declared = name in declarations.entries or name in declarations.inherited.named
            if name in self.lines or is_declared:
                other = (
                    "drawn and defined"
                    if name in drawn
                    else "declared and defined"
                    if is_declared
                    else "defined twice"
                )
                raise line.error(f"{name} is {'both ' * is_declared}{other}. Keep one of the two.", name)
            if not all(place.is_Symbol for place in places) or len(set(places)) < len(places):
                raise line.error(
                    f"Define {name} for every value of its indices, each a letter of its own.", name
                )
            self.lines[name] = line, symbol, inverse
            declarations.vocabulary = declarations.vocabulary.adding([symbol.name])

    def read(self, vocabulary: Vocabulary) -> None:
        """The right sides, each with the other definitions put in."""
        typed = {}
        for name, (line, symbol, inverse) in self.lines.items():
            words = replace(vocabulary, letters=frozenset(map(str, places_of(symbol))))
            typed[name] = inverse.xreplace({sp.Symbol("u"): line.right_side(words)})
        needs = {
            name: {stem(s) for s in formula.free_symbols} & typed.keys() for name, formula in typed.items()
        }
        try:
            order = list(graphlib.TopologicalSorter(needs).static_order())
        except graphlib.CycleError as error:
            name = error.args[1][0]
            raise self.lines[name][0].error(f"{name} is defined in terms of itself.", name) from None
        for name in order:
            line, symbol, _ = self.lines[name]
            self.formulas[symbol] = self.put_in(typed[name], line)

    def put_in(self, expr: sp.Expr, line: Statement) -> sp.Expr:
        for symbol, formula in self.formulas.items():
            name, letters = stem(symbol), list(map(str, places_of(symbol)))
            uses = {s: places_of(s) for s in expr.atoms(sp.Symbol) if stem(s) == name and not s.is_Dummy}
            uses |= {entry: entry.places for entry in expr.atoms(Element) if entry.name == name}
            if any(len(places) != len(letters) for places in uses.values()):
                raise line.error(f"{name} is defined as {symbol}, with {len(letters)} index(es).", name)
            expr = expr.xreplace({use: _at(formula, letters, places) for use, places in uses.items()})
        defined = (x for x in expr.atoms(MatrixVariable) if isinstance(x.symbol, Matrix))
        return expr.xreplace({x: x.symbol for x in defined})


def _at(formula: sp.Expr, letters: list[str], places: tuple[sp.Expr, ...]) -> sp.Expr:
    if not sp.Tuple(*places).has(sp.Dummy):
        formula = reindexed(formula, dict(zip(letters, places, strict=True)))
        return formula.xreplace({e: e.symbol for e in formula.atoms(Element) if not e.has(sp.Dummy)})
    inside = formula.xreplace({s: element_of(s) for s in entries_in(formula)})  # it is under a sum
    return inside.xreplace(dict(zip(map(sp.Symbol, letters), places, strict=True)))
