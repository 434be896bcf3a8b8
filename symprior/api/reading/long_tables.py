"""A table that has columns for its indices, as the nested lists that they describe."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symprior.core.arrays import Array, start_of
from symprior.core.context import Context
from symprior.core.errors import InputError

Places = NDArray[np.intp]  # an index's value in each row
_MISSING = ("", "nan", "None", "<NA>", "NaT")
_DATE = re.compile(r"\d{4}-\d\d(-\d\d([ T][\d:.]+)?)?")


def by_their_indices(given: Mapping[str, Any], context: Context) -> dict[str, Any]:
    columns = _index_columns(given, context)
    found = {name: value for name, value in given.items() if name not in columns}
    for name, array in context.arrays.items():
        letters = [index.symbol.name for index in array.indices]
        if name in given and letters[0] in columns and _is_a_column(given[name], len(columns[letters[0]])):
            own = [columns[letter] for letter in letters if letter in columns]
            if len(letters) > 2 or len(own[-1]) != len(own[0]):
                raise InputError(f"The columns of indices do not fit {array.entry}. Give it as nested lists.")
            first = min(
                start_of(i) for a in context.arrays.values() for i in a.indices if str(i.symbol) == letters[0]
            )
            outer = _places(own[0], letters[0], first) - start_of(array.indices[0])
            is_used = outer >= 0  # a covariate has no entry 0, though a lagged series has
            values, inner = np.asarray(given[name])[is_used], own[1][is_used] if own[1:] else None
            outer = outer[is_used]
            found[name] = (
                _in_groups(values, outer, inner, array)
                if letters[1:]
                else _one_for_each(values, outer, array)
            )
    return found


def with_names_for_indices(given: Mapping[str, Any], context: Context) -> list[str]:
    return [letter for letter, labels in _index_columns(given, context).items() if labels.dtype.kind != "f"]


def _index_columns(given: Mapping[str, Any], context: Context) -> dict[str, NDArray[Any]]:
    """Each as floats, or else as text."""
    found = {}
    for letter in sorted(letter for letter in context.letters if np.ndim(given.get(letter, 0)) == 1):
        labels = np.asarray(given[letter])
        is_numbered = labels.dtype.kind in "fiu" or np.char.isdecimal(labels := labels.astype(str)).all()
        found[letter] = labels = labels.astype(float) if is_numbered else labels
        if not len(labels) or (np.isnan(labels) if is_numbered else np.isin(labels, _MISSING)).any():
            raise InputError(f"A row has no value for its index, {letter}.")
    return found


def _is_a_column(value: Any, length: int) -> bool:
    is_a_list = hasattr(value, "__len__") and not isinstance(value, str)
    return is_a_list and len(value) == length and not np.ndim(next(iter(value)))


def _places(labels: NDArray[Any], letter: str, start: int) -> Places:
    """A number is the index itself. Dates are counted in increasing order, and names as they first appear."""
    distinct, first, ranks = np.unique(labels, return_index=True, return_inverse=True)
    if labels.dtype.kind == "f" and not np.array_equal(distinct, start + np.arange(len(distinct))):
        raise InputError(
            f"The column {letter} must count {start}, {start + 1}, … with no gap, as the index does. If it only "
            "labels the rows, or is a covariate, give it another heading."
        )
    spellings: dict[str, str] = {}
    for name in map(str, distinct if labels.dtype.kind == "U" else ()):
        if (other := spellings.setdefault(name.casefold().strip(". "), name)) != name:
            raise InputError(
                f"The column {letter} has both {other!r} and {name!r}. Spell them alike, or further apart."
            )
    is_ordered = labels.dtype.kind == "f" or all(map(_DATE.fullmatch, distinct))
    return np.asarray(start + (ranks if is_ordered else np.argsort(np.argsort(first))[ranks]))


def _one_for_each(values: NDArray[Any], places: Places, array: Array) -> NDArray[Any]:
    found = values[np.unique(places, return_index=True)[1]]
    if not np.array_equal(found[places], values, equal_nan=values.dtype.kind == "f"):
        raise InputError(
            f"{array.entry} must be the same in all the rows with one value of {array.indices[0].symbol}."
        )
    return found


def _in_groups(
    values: NDArray[Any], outer: Places, labels: NDArray[Any] | None, array: Array
) -> list[NDArray[Any]]:
    """An inner column of names that differ in every row says nothing."""
    first, second = array.indices
    is_idle = labels is None or (labels.dtype.kind != "f" and len(np.unique(labels)) == len(labels))
    inner = None if labels is None or is_idle else _places(labels, second.symbol.name, start_of(second))
    order, counts = np.lexsort((outer,) if inner is None else (inner, outer)), np.bincount(outer)
    expected = start_of(second) + np.arange(len(outer)) - np.repeat(np.cumsum(counts) - counts, counts)
    if inner is not None and (inner[order] != expected).any():
        raise InputError(f"For some {first.symbol}, a value of {second.symbol} is missing or comes twice.")
    return np.split(values[order], np.cumsum(counts)[:-1])
