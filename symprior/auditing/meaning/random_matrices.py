"""Formulas whose shapes are found as they are read, and seeded matrices of those shapes."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from symprior.numeric.floats import Array

Structure = Literal["general", "definite", "projection", "orthogonal"]


class NoFit(Exception):
    """Two sizes that must be equal cannot be."""


class Size:
    """A count of rows or of columns that is more than 1. Sizes that must be equal are joined."""

    def __init__(self) -> None:
        self._same: Size | None = None

    @property
    def root(self) -> Size:
        return self if self._same is None else self._same.root

    def join(self, other: Size) -> None:
        if (self is ONE) != (other is ONE):
            raise NoFit
        if self.root is not other.root:
            self.root._same = other.root


ONE = Size()


class Term(NamedTuple):
    rows: Size
    columns: Size
    value: Callable[[Draw], Array]  # always with two axes

    @property
    def is_number(self) -> bool:
        return self.rows is self.columns is ONE

    def transposed(self) -> Term:
        return Term(self.columns, self.rows, lambda draw: self.value(draw).T)

    def squared_up(self) -> Term:
        self.rows.join(self.columns)
        return self

    def mapped(self, function: Callable[[Array], Array]) -> Term:
        return self._replace(value=lambda draw: function(self.value(draw)))

    def as_a_number(self, function: Callable[[Array], Array]) -> Term:
        return Term(ONE, ONE, lambda draw: np.atleast_2d(function(self.value(draw))))


def constant(number: float) -> Term:
    return Term(ONE, ONE, lambda _: np.array([[number]], float))


def product(factors: Iterable[Term]) -> Term:
    """A row times a column is a number, wherever it stands."""
    words: list[Term] = []
    for factor in factors:
        words.append(factor)
        while words[1:] and not (words[-1].rows is ONE and ONE not in (words[-1].columns, words[-2].columns)):
            words[-2:] = [_times(*words[-2:])]
    while words[1:]:
        words[-2:] = [_times(*words[-2:])]
    return words[0]


def _times(a: Term, b: Term) -> Term:
    if a.is_number or b.is_number:
        return (b if a.is_number else a)._replace(value=lambda draw: a.value(draw) * b.value(draw))
    a.columns.join(b.rows)
    return Term(a.rows, b.columns, lambda draw: a.value(draw) @ b.value(draw))


@dataclass(frozen=True)
class Draw:
    """A value for every name. Those that are `moved` have other values, and a derivative adds `nudges`."""

    sizes: Mapping[Size, int]
    structure: Structure
    seed: int = 0
    moved: frozenset[Hashable] = frozenset()
    indices: Mapping[str, int] = field(default_factory=dict)
    nudges: tuple[tuple[Hashable, Array], ...] = ()

    def length(self, count: str) -> int:
        """Of a sum. It changes with the seed, so that no number can stand for it."""
        return 3 + sum(count.encode()) % (4 + self.seed)

    def at(self, index: str, place: int) -> Draw:
        return replace(self, indices={**self.indices, index: place})

    def shape(self, term: Term) -> tuple[int, int]:
        return self.sizes[term.rows.root], self.sizes[term.columns.root]

    def of(self, key: Hashable, places: tuple[int, ...], shape: tuple[int, int]) -> Array:
        generator = np.random.default_rng(
            zlib.crc32(repr((key, places, self.seed, key in self.moved)).encode())
        )
        found = generator.uniform(0.5, 1.5, shape) if shape == (1, 1) else self._matrix(generator, *shape)
        return found + sum(change for nudged, change in self.nudges if nudged == key)

    def _matrix(self, generator: np.random.Generator, rows: int, columns: int) -> Array:
        found = generator.uniform(-1, 1, (rows, columns))
        if self.structure == "orthogonal" and rows >= columns:
            return np.linalg.qr(found)[0]
        if rows != columns:
            return found
        if self.structure == "projection":
            return (basis := np.linalg.qr(found)[0][:, 1:]) @ basis.T
        # The diagonal keeps a determinant positive, and an inverse small.
        return (
            found @ found.T / rows + np.eye(rows) / 2
            if self.structure == "definite"
            else found / 2 + np.eye(rows)
        )
