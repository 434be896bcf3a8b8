"""A table that has columns for its indices, as the nested lists that they describe."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symprior.core.arrays import Array
from symprior.core.context import Context
from symprior.core.errors import InputError

Ranks = NDArray[np.intp]
_MISSING = ("", "nan", "None", "<NA>")


def by_their_indices(given: Mapping[str, Any], context: Context) -> dict[str, Any]:
    columns = {
        letter: np.asarray(given[letter]) for letter in context.letters if np.ndim(given.get(letter, 0)) == 1
    }
    found = {name: value for name, value in given.items() if name not in columns}
    ranks = {letter: _ranks(labels, letter) for letter, labels in columns.items()}
    for name, array in context.arrays.items():
        letters = [index.symbol.name for index in array.indices]
        if name in given and letters[0] in columns and _is_a_column(given[name], len(columns[letters[0]])):
            if len(letters) > 2 or any(
                len(ranks[a]) != len(ranks[letters[0]]) for a in letters if a in ranks
            ):
                raise InputError(f"The columns of indices do not fit {array.entry}. Give it as nested lists.")
            values = np.asarray(given[name])
            if len(letters) == 2:
                found[name] = _in_groups(values, ranks[letters[0]], ranks.get(letters[1]), array)
            else:
                found[name] = _one_for_each(values, ranks[letters[0]], array)
                _require_no_gap(columns[letters[0]], letters[0], context)
    return found


def _is_a_column(value: Any, length: int) -> bool:
    return (
        hasattr(value, "__len__")
        and len(value) == length
        and not isinstance(value, str)
        and not np.ndim(next(iter(value)))
    )


def _ranks(labels: NDArray[Any], letter: str) -> Ranks:
    """Numbers and dates go in increasing order, and names as they first appear."""
    is_ordered = labels.dtype.kind in "fiubM"
    if not len(labels) or (np.isnan(labels) if is_ordered else np.isin(labels.astype(str), _MISSING)).any():
        raise InputError(f"A row has no value for its index, {letter}.")
    if labels.dtype.kind == "U" and np.char.isdecimal(labels).all():
        return _ranks(labels.astype(int), letter)
    _, first, ranks = np.unique(
        labels if is_ordered else labels.astype(str), return_index=True, return_inverse=True
    )
    return ranks if is_ordered else np.argsort(np.argsort(first))[ranks]


def _require_no_gap(labels: NDArray[Any], letter: str, context: Context) -> None:
    """A missing time would make neighbours of two entries that are not. Groups may have any numbers."""
    is_nested = any(len(array.indices) > 1 for array in context.arrays.values())
    if is_nested or labels.dtype.kind not in "fiu":
        return
    if not np.allclose(steps := np.diff(np.unique(labels)), steps[:1]):
        raise InputError(f"The column {letter} has gaps. If it only labels the rows, leave it out.")


def _one_for_each(values: NDArray[Any], ranks: Ranks, array: Array) -> NDArray[Any]:
    found = values[np.unique(ranks, return_index=True)[1]]
    if not np.array_equal(found[ranks], values, equal_nan=values.dtype.kind == "f"):
        raise InputError(
            f"{array.entry} must be the same in all the rows with one value of {array.indices[0].symbol}."
        )
    return found


def _in_groups(values: NDArray[Any], outer: Ranks, inner: Ranks | None, array: Array) -> list[NDArray[Any]]:
    """An inner column that is different in every row only orders them."""
    order, counts = np.lexsort((outer,) if inner is None else (inner, outer)), np.bincount(outer)
    places = np.arange(len(outer)) - np.repeat(np.cumsum(counts) - counts, counts)
    if inner is not None and inner.max() + 1 < len(inner) and (inner[order] != places).any():
        first, second = (index.symbol for index in array.indices)
        raise InputError(f"For some {first}, a value of {second} is missing or comes twice.")
    return np.split(values[order], np.cumsum(counts)[:-1])
