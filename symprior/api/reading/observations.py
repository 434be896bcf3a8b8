"""Observed data: read from whatever holds it, and checked against the model's support."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import sympy as sp

from symprior.api.reading.inputs import FormulaLike, as_formula, vocabulary_of
from symprior.core.errors import InputError
from symprior.core.joint import Sampling
from symprior.core.observations import Observation, Observations, place, refuse
from symprior.parsing.formulas import Vocabulary

_NAME = re.compile(r"[^\W\d_](_?\d+|_\w+)?")


def read_for(observed: object, model: Sampling) -> Observations | None:
    if observed is None:
        return None
    if not model.data:
        raise InputError(
            "`observed` needs a model with `data`. In a bare kernel, put the numbers in directly."
        )
    rows = read(observed, len(model.data), vocabulary_of(model.context))
    if model.size is not None and model.size.is_Integer and model.size != len(rows):
        raise InputError(f"The model is of {model.size} observations, but `observed` has {len(rows)}.")
    return rows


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
        refuse(~np.isfinite(numbers).all(axis=1), numbers, "is not a finite number")
        return Observations(numbers, None)
    entries = [tuple(_entry(value, k, vocabulary) for value in row) for k, row in enumerate(table.tolist())]
    _refuse_stray_words(table.tolist(), entries)
    is_numeric = all(value.is_number for row in entries for value in row)
    return Observations(np.array(entries, dtype=float) if is_numeric else None, entries)


def _refuse_stray_words(given: list[list[object]], entries: list[Observation]) -> None:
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
                    raise InputError(f"{place(k)} is {text!r}, which is not a number.")
                seen.add(value)


def _entry(value: FormulaLike, position: int, vocabulary: Vocabulary) -> sp.Expr:
    try:
        entry = as_formula(value, vocabulary)
    except InputError as error:
        raise InputError(f"{place(position)} is {value!r}, which is not a number. {error}") from None
    if entry.is_infinite or not (entry.is_number or entry.is_Symbol):
        raise InputError(f"{place(position)} is {value}; it must be a finite number or a symbol.")
    return entry
