"""Observed data."""

from __future__ import annotations

import functools
import hashlib
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from symprior.core.errors import InputError
from symprior.core.sizes import exact_number

Observation = tuple[sp.Expr, ...]


@dataclass(frozen=True, eq=False)
class Observations:
    """One row an observation. `numbers` is None if an entry is a symbol."""

    numbers: Any  # a NumPy array
    entries: (
        list[Observation] | None
    )  # None where the floats say it all, so that a million rows cost no objects

    def __len__(self) -> int:
        return len(self.numbers if self.entries is None else self.entries)

    @functools.cached_property
    def distinct(self) -> int:
        if self.entries is not None:
            return len(set(self.entries))
        return len(
            np.unique(self.numbers[:, 0]) if self.numbers.shape[1] == 1 else np.unique(self.numbers, axis=0)
        )

    @functools.cached_property
    def key(self) -> Hashable:
        """Equal for the same data."""
        return (
            hashlib.sha256(self.numbers.tobytes()).digest() if self.entries is None else tuple(self.entries)
        )

    def rows(self) -> list[Observation]:
        return self.entries or [tuple(exact_number(float(value)) for value in row) for row in self.numbers]

    def counted(self) -> dict[Observation, int]:
        if self.entries is not None:
            return dict(Counter(self.entries))
        rows, counts = np.unique(self.numbers, axis=0, return_counts=True)
        return {
            tuple(exact_number(float(v)) for v in row): int(n) for row, n in zip(rows, counts, strict=True)
        }

    def extreme(self, column: int, pick: type) -> sp.Expr:
        if self.numbers is None:
            return pick(*(row[column] for row in self.entries or ()))
        at = int((np.argmax if pick is sp.Max else np.argmin)(self.numbers[:, column]))
        return (
            exact_number(float(self.numbers[at, column]))
            if self.entries is None
            else self.entries[at][column]
        )


def place(index: int) -> str:
    return f"Observation {index + 1} (index {index})"


def refuse(faulty: NDArray[np.bool_], numbers: NDArray[np.float64], problem: str) -> None:
    if np.any(faulty):
        at = int(np.argmax(faulty))
        value = ", ".join(f"{v:.15g}" for v in numbers[at])
        raise InputError(f"{place(at)}, {value}, {problem}.")


@dataclass(frozen=True)
class Summaries:
    """All that is known of a sample. Each term is in one observation's symbols, matched by name."""

    size: int
    sums: tuple[tuple[sp.Expr, sp.Expr], ...]  # a term, and its sum over the sample
    extremes: tuple[tuple[type, sp.Expr, sp.Expr], ...]  # Max or Min, a term, and that extreme of it
