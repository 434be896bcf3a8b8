"""Arrays such as y₁, …, yₙ, whose size may be a symbol.

An array appears in three ways. The symbol `y` is the whole of it. The symbol `y[i]` is one entry, which the algebra
treats like any other number. Under a sum or a product over i, that entry is an `Element`, which nothing can mistake
for the entry outside.
"""

from __future__ import annotations

import functools
import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import sympy as sp
from numpy.typing import NDArray
from sympy.core.symbol import Str

from symprior.core.contents import nodes_in, symbols_in
from symprior.core.display import Inert
from symprior.core.domains import Domain

_ENTRY = re.compile(r"(\w+)\[(.+)\]")
_PLACE = re.compile(r"(-?\d+)|(\w+(?:\[[^]]*\])?)(?: ([-+] \d+))?")


@dataclass(frozen=True)
class Index:
    """Runs from `first` to `last`, which is ∞ where no line says how far it goes."""

    symbol: sp.Symbol
    last: sp.Expr
    first: sp.Expr = sp.S.One

    @property
    def count(self) -> sp.Expr:
        return self.last - self.first + 1

    @property
    def limits(self) -> sp.Tuple:
        return sp.Tuple(self.symbol, self.first, self.last)


class Element(Inert):
    """Element(Str("y"), i, j): y[i, j], where a sum or a product may have bound i or j."""

    is_real = True

    @staticmethod
    def of(name: str, *places: sp.Expr | int) -> Element:
        return Element(Str(name), *map(sp.S, places))

    @property
    def name(self) -> str:
        return str(self.args[0].name)

    @property
    def places(self) -> tuple[sp.Expr, ...]:
        return tuple(self.args[1:])

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return {whole_array(self.name), *sp.Tuple(*self.places).free_symbols}

    @property
    def symbol(self) -> sp.Symbol:
        """The same entry, outside any sum."""
        return sp.Symbol(str(self))

    def _sympystr(self, printer: sp.StrPrinter) -> str:
        places = sp.Tuple(*self.places).xreplace(
            {bound: sp.Symbol(bound.name) for bound in nodes_in(self, sp.Dummy)}
        )
        return f"{self.name}[{', '.join(map(printer.doprint, places))}]"

    def _eval_derivative(self, x: sp.Symbol) -> sp.Expr:
        return sp.S.Zero


@functools.lru_cache(maxsize=1024)
def whole_array(name: str) -> sp.Symbol:
    return sp.Symbol(name, real=True)


def element_of(symbol: sp.Basic) -> Element | None:
    """The entry that a symbol stands for. Symbols are matched by name, so its name has to say."""
    return _element_named(symbol.name) if symbol.is_Symbol and not symbol.is_Dummy else None


@functools.lru_cache(maxsize=1024)
def _element_named(name: str) -> Element | None:
    if (entry := _ENTRY.fullmatch(name)) is None:
        return None
    places = (
        int(number)
        if number
        else (_element_named(stem) or sp.Symbol(stem)) + int(shift.replace(" ", "") or 0)
        for number, stem, shift in _PLACE.findall(entry[2])
    )
    return Element.of(entry[1], *places)


def places_of(symbol: sp.Basic) -> tuple[sp.Expr, ...]:
    """(i, j), for y[i, j]. A single number has none."""
    return () if (entry := element_of(symbol)) is None else entry.places


def stem(symbol: sp.Basic | str) -> str:
    """y, for y and for y[i]."""
    return (symbol if isinstance(symbol, str) else str(symbol.name)).partition("[")[0]


def entries_in(expr: sp.Basic, name: str | None = None) -> list[sp.Symbol]:
    """The symbols for single entries, of one array or of any."""
    found = (s for s in symbols_in(expr) if element_of(s) is not None and name in (None, stem(s)))
    return sorted(found, key=str)


def letters_in(expr: sp.Basic) -> set[str]:
    """The names of its symbols, and of those that say which entry a symbol is."""
    return {s.name for x in symbols_in(expr) for s in (element_of(x) or x).free_symbols}


def reindexed(expr: sp.Basic, places: Mapping[str, sp.Expr]) -> sp.Basic:
    """With other places for some index letters. A context must then adopt it."""

    def moved(symbol: sp.Symbol) -> sp.Expr:
        if (element := element_of(symbol)) is None:
            return places.get(symbol.name, symbol)
        return reindexed(element, places).symbol

    symbols = (
        s for s in nodes_in(expr, sp.Symbol) if not s.is_Dummy and not letters_in(s).isdisjoint(places)
    )
    return expr.xreplace({s: moved(s) for s in symbols})


def with_names(expr: sp.Basic, names: Mapping[str, str]) -> sp.Basic:
    """With other names for some symbols and arrays. A context must then adopt it."""
    if isinstance(expr, Element):
        return Element.of(
            names.get(expr.name, expr.name), *(with_names(place, names) for place in expr.places)
        )
    if expr.is_Symbol and not expr.is_Dummy and not letters_in(expr).isdisjoint(names):
        entry = element_of(expr)
        return sp.Symbol(names[expr.name]) if entry is None else with_names(entry, names).symbol
    return expr.xreplace(
        {part: with_names(part, names) for part in nodes_in(expr, sp.Symbol, Element) if part is not expr}
    )


@dataclass(frozen=True)
class Stored:
    """An array's numbers in one row. For each index, `lengths` has the length of every list at that depth."""

    numbers: NDArray[np.float64] = field(compare=False, repr=False)
    lengths: tuple[NDArray[np.intp], ...] = field(compare=False, repr=False)
    digest: bytes = field(init=False, repr=False)

    def __post_init__(self) -> None:
        content = b"".join(part.tobytes() for part in (self.numbers, *self.lengths))
        object.__setattr__(self, "digest", hashlib.sha256(content).digest())


@dataclass(frozen=True)
class Array:
    """Its formulas are about the typical `entry`, and their symbols are matched by name."""

    entry: Element
    indices: tuple[Index, ...]  # in the order in which lists nest
    domain: Domain  # of every entry, whatever the parameters are
    meaning: sp.Expr | None = None  # of a statistic, such as each group's mean
    atoms: tuple[sp.Expr, ...] = ()  # the limits at which entries are censored
    values: Stored | None = None

    def at(self, element: Element, formula: sp.Expr) -> sp.Expr:
        """One of its formulas, about another entry."""
        pairs = zip(self.entry.places, element.places, strict=True)
        return reindexed(formula, {letter.name: place for letter, place in pairs})

    def in_nesting_order(self, places: Iterable[object]) -> list[object]:
        by_letter = dict(zip(map(str, self.entry.places), places, strict=True))
        return [by_letter[index.symbol.name] for index in self.indices]

    @property
    def formulas(self) -> sp.Tuple:
        ends = (end for span in self.domain.spans for end in (span.low, span.high))
        meaning = () if self.meaning is None else (self.meaning,)
        return sp.Tuple(*(index.limits for index in self.indices), *ends, *meaning)


def outermost_first(indices: Iterable[Index]) -> tuple[Index, ...]:
    """An index that runs to an entry, as i does to n[j], lies inside the others. Otherwise they keep their order."""
    return tuple(sorted(indices, key=lambda index: bool(entries_in(index.last))))


def start_of(index: Index) -> int:
    """A list starts at 1, unless the model mentions an earlier entry."""
    return min(1, int(index.first))


class OverIndex(Inert):
    """(term, Tuple(bound index, first, last)). `core/repeats.py` builds these and takes them apart."""

    is_real = True
    combine: type[sp.Expr]  # what joins its terms when it is written out

    @property
    def term(self) -> sp.Expr:
        return self.args[0]

    @property
    def limits(self) -> sp.Tuple:
        return self.args[1]

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return set(_free_symbols(self))

    def term_at(self, place: sp.Expr) -> sp.Expr:
        bound = self.limits[0]
        inner = {node: node for node in nodes_in(self.term, OverIndex) if node.limits[0] == bound}
        return self.term.xreplace({bound: place, **inner})

    def _sympystr(self, printer: sp.StrPrinter) -> str:
        letter = sp.Symbol(self.limits[0].name)
        parts = (self.term_at(letter), letter, *self.limits[1:])
        return (
            f"{type(self).__name__.removeprefix('Index').lower()}({', '.join(map(printer.doprint, parts))})"
        )


@sp.cacheit
def _free_symbols(node: OverIndex) -> frozenset[sp.Basic]:
    return frozenset(sp.Tuple(*node.args).free_symbols - {node.limits[0]})


class IndexSum(OverIndex):
    combine = sp.Add

    def _eval_derivative(self, x: sp.Symbol) -> sp.Expr:
        return IndexSum(self.term.diff(x), self.limits) if self.term.has_free(x) else sp.S.Zero


class IndexProduct(OverIndex):
    combine = sp.Mul

    def _eval_derivative(self, x: sp.Symbol) -> sp.Expr:
        return (
            self * IndexSum(self.term.diff(x) / self.term, self.limits)
            if self.term.has_free(x)
            else sp.S.Zero
        )


class IndexMax(OverIndex):
    combine = sp.Max


class IndexMin(OverIndex):
    combine = sp.Min


class Blocks(Inert):
    """Blocks(matrix, Tuple(limits of each row)): a symmetric matrix with a row for every entry of some arrays.

    Each cell of `matrix` is a typical entry. Where a row and a column have an index letter in common, their block is
    diagonal in it.
    """

    @property
    def typical(self) -> sp.ImmutableMatrix:
        return self.args[0]

    @property
    def rows(self) -> list[tuple[Index, ...]]:
        return [tuple(Index(letter, last, first) for letter, first, last in row) for row in self.args[1]]


def without_assumptions(expr: sp.Basic) -> sp.Basic:
    """So that symbols are matched by name."""
    return expr.xreplace({s: sp.Symbol(s.name) for s in expr.free_symbols if s.is_Symbol})
