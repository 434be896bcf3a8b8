"""Observed data: read from whatever holds it, and checked against the model's support."""

from __future__ import annotations

import functools
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from symprior.algebra.kernels import depends
from symprior.base.errors import InputError
from symprior.base.numeric.floats import Array, Floats
from symprior.base.scope import Scope
from symprior.parsing.formulas import Vocabulary
from symprior.probability.inputs import as_formula, exact_number

_NAME = re.compile(r"[^\W\d_](_?\d+|_\w+)?")
Row = tuple[sp.Expr, ...]


@dataclass(frozen=True)
class Observations:
    """One row an observation. `numbers` is None if an entry is a symbol."""

    numbers: Array
    entries: list[Row] | None  # None where the floats say it all, so that a million rows cost no objects

    def __len__(self) -> int:
        return len(self.numbers if self.entries is None else self.entries)

    @functools.cached_property
    def distinct(self) -> int:
        if self.entries is not None:
            return len(set(self.entries))
        return len(
            np.unique(self.numbers[:, 0]) if self.numbers.shape[1] == 1 else np.unique(self.numbers, axis=0)
        )

    def rows(self) -> list[Row]:
        return self.entries or [tuple(exact_number(float(value)) for value in row) for row in self.numbers]

    def counted(self) -> dict[Row, int]:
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


def read(observed: Any, width: int, vocabulary: Vocabulary) -> Observations:
    if isinstance(observed, Mapping | set | frozenset | bytes):
        raise InputError("`observed` must be a sequence of observations, such as a list or an array.")
    if isinstance(observed, str) or not isinstance(observed, Iterable) or getattr(observed, "ndim", 1) == 0:
        observed = [observed.item() if isinstance(observed, np.ndarray) else observed]
    if np.ma.is_masked(observed):
        observed = observed.astype(float).filled(np.nan)
    try:
        table = np.asarray(observed if hasattr(observed, "__len__") else list(observed))
    except ValueError:
        raise InputError(f"Every observation needs {width} value(s), and these differ in length.") from None
    if table.size == 0:
        raise InputError("`observed` is empty. Give at least one observation, or None for a symbolic one.")
    if table.ndim == 1 and (width == 1 or len(table) == width):
        table = table.reshape(-1, width)
    if table.ndim != 2 or table.shape[1] != width:
        raise InputError(
            f"Every observation needs {width} value(s), but `observed` has the shape {table.shape}."
        )
    if table.dtype.kind in "fiub" and not (table.dtype.kind in "iu" and np.abs(table).max() > 2**53):
        # A float32 holds 0.1 only roughly; its shortest decimal is what was meant.
        numbers = (
            table.astype(str) if table.dtype.kind == "f" and table.dtype.itemsize < 8 else table
        ).astype(float)
        _refuse(~np.isfinite(numbers).all(axis=1), numbers, "is not a finite number")
        return Observations(numbers, None)
    entries = [tuple(_entry(value, k, vocabulary) for value in row) for k, row in enumerate(table.tolist())]
    _refuse_stray_words(table.tolist(), entries)
    is_numeric = all(value.is_number for row in entries for value in row)
    return Observations(np.array(entries, dtype=float) if is_numeric else None, entries)


def _refuse_stray_words(given: list[list[Any]], entries: list[Row]) -> None:
    """Text may name the observations, as x1, x2; but "NA", "1O" or "H, T, H" is data gone wrong."""
    is_all_names = all(entry.is_Symbol for row in entries for entry in row)
    seen = set()
    for k, (row, values) in enumerate(zip(given, entries, strict=True)):
        for text, value in zip(row, values, strict=True):
            if isinstance(text, str) and value.is_Symbol:
                if (
                    not is_all_names
                    or value in seen
                    or not _NAME.fullmatch(text.strip())
                    or text.strip().lower() in ("na", "nan")
                ):
                    raise InputError(f"{_place(k)} is {text!r}, which is not a number.")
                seen.add(value)


def _entry(value: Any, position: int, vocabulary: Vocabulary) -> sp.Expr:
    try:
        entry = as_formula(value, vocabulary)
    except InputError as error:
        raise InputError(f"{_place(position)} is {value!r}, which is not a number. {error}") from None
    if entry.is_infinite or not (entry.is_number or entry.is_Symbol):
        raise InputError(f"{_place(position)} is {value}; it must be a finite number or a symbol.")
    return entry


def _place(index: int) -> str:
    return f"Observation {index + 1} (index {index})"


def _refuse(faulty: Array, numbers: Array, problem: str) -> None:
    if np.any(faulty):
        at = int(np.argmax(faulty))
        value = ", ".join(f"{v:.15g}" for v in numbers[at])
        raise InputError(f"{_place(at)}, {value}, {problem}.")


def check_support(
    observed: Observations, data: tuple[sp.Symbol, ...], density: sp.Expr, scope: Scope
) -> None:
    """Refuse a value that no parameter could have produced. `scope` gives the data their widest domains."""
    numbers = observed.numbers
    if numbers is None:
        numbers = np.array(
            [[float(v) if v.is_number else np.nan for v in row] for row in observed.entries or ()]
        )
    named = {s: float(value) for s, value in scope.numbers.items()}
    values = {**named, **dict(zip(data, numbers.T, strict=True))}
    floats = Floats(values)
    for x in data:
        inside = np.isnan(values[x])
        for span in scope.stated(x).spans:
            ends = [
                floats(e) if e.free_symbols <= values.keys() else np.nan
                for e in (span.low, span.high, span.step)
            ]
            low, high, step = ends
            with np.errstate(
                all="ignore"
            ):  # an end that is not known compares as False, and so excludes nothing
                outside = (values[x] < low) | (values[x] > high)
                outside |= (values[x] == low) & (not span.low_closed) | (values[x] == high) & (
                    not span.high_closed
                )
                steps = (values[x] - np.where(np.isfinite(low), low, 0)) / step
                inside |= ~outside & ~(span.discrete & (np.abs(steps - np.round(steps)) > 1e-9))
        _refuse(~inside, numbers, f"is outside the support of {x}: {scope.stated(x).described(x)}")
    for factor in sp.Mul.make_args(density):
        if depends(factor, data) and factor.free_symbols <= values.keys():
            _refuse(
                np.isinf(floats.logged(factor)[1]),
                numbers,
                "has a density of 0 or infinity whatever the parameters",
            )
