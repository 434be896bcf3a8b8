"""Numbers given by name, for a model with arrays: the point of `.at`, or what was observed."""

from __future__ import annotations

import numbers
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import sympy as sp

from symprior.api.reading.inputs import as_formula
from symprior.api.reading.long_tables import by_their_indices
from symprior.core.arrays import Array, Index, Stored, element_of, start_of, stem
from symprior.core.context import Context
from symprior.core.errors import InputError
from symprior.numeric import floats
from symprior.numeric.columns import Columns
from symprior.numeric.membership import outside
from symprior.parsing.formulas import Vocabulary
from symprior.parsing.syntax import plain_name

_DECIMAL = re.compile(r"[-+]?[\d.]+")


class NamedData:
    """`scalars` are exact. They include each size that the lengths of the lists give."""

    def __init__(self, given: Mapping[str, Any], context: Context) -> None:
        self.context, self.scalars, self.arrays = context, dict[str, sp.Expr](), dict[str, Stored]()
        self._sources = {s.name: "the observed data" for s in context.numbers if s.name in context.sizes}
        for name, value in by_their_indices(given, context).items():
            if name in context.arrays:
                self.arrays[name] = _stored(value, name, context.arrays[name])
            elif stem(name) in context.named:
                self.scalars[name] = _scalar(value, name)
        self._refuse_changes()
        self._sources |= {
            name: "the value given" for name in (*self.scalars, *self.arrays) if name in context.sizes
        }
        for name, stored in list(self.arrays.items()):
            for index, lengths in zip(context.arrays[name].indices, stored.lengths, strict=False):
                self._learn_size(name, index, lengths + start_of(index) - 1)
        for name, stored in list(self.arrays.items()):  # groups that are only numbered: g[i] in 1..J
            if (size := str(context.arrays[name].domain.high)) in context.sizes - self._sources.keys():
                self.scalars[size] = sp.Integer(int(stored.numbers.max()))
        self.columns = Columns(
            context, self.arrays, {name: float(value) for name, value in self.scalars.items()}
        )

    def _refuse_changes(self) -> None:
        """A result that was derived from observed data holds for those alone."""
        context = self.context
        fixed = [n for n, own in self.arrays.items() if context.arrays[n].values not in (None, own)]
        fixed += (
            s.name
            for s, own in context.numbers.items()
            if s.name in context.sizes and self.scalars.get(s.name, own) != own
        )
        if fixed:
            raise InputError(f"{fixed[0]} was observed, so the result holds for those values alone.")

    def _learn_size(self, name: str, index: Index, lasts: floats.Array) -> None:
        shift, size = index.last.as_coeff_Add()
        if index.last == sp.oo or not (size.is_Symbol or index.last.is_Integer):
            return
        values, entry, key = lasts - int(shift), element_of(size), stem(size) if size.is_Symbol else ""
        count = lambda k: int(lasts[k]) - start_of(index) + 1  # noqa: E731
        if entry is not None:
            outer = self.arrays[name].lengths[: len(entry.places)]
            known = self.arrays.get(key) or self.context.arrays[key].values
            wanted = values if known is None else known.numbers
            self.arrays.setdefault(key, Stored(values.astype(float), outer))
        elif size.is_Symbol:
            own = self.context.numbers.get(self.context.adopt(size))
            wanted = np.array(
                [float(self.scalars.setdefault(key, sp.Integer(int(values[0])) if own is None else own))]
            )
        else:
            wanted = np.zeros(1)
        source = self._sources.setdefault(key, f"the length of {name}") if key else "the model"
        if len(wanted) not in (1, len(values)):
            raise InputError(f"{name} has {len(values)} lists, but there are {len(wanted)} by {source}.")
        if np.any(differs := values != wanted):
            k = int(np.argmax(differs))
            own_list = name if len(values) == 1 else f"List {k + 1} of {name}"
            needed = count(k) + np.broadcast_to(wanted, values.shape)[k] - values[k]
            raise InputError(
                f"{own_list} has {count(k)} values, but needs {needed:g}: "
                f"{index.symbol} runs from {start_of(index)} to {index.last}, by {source}."
            )

    def first_outside(self, name: str) -> str | None:
        """A message about the first entry of an array that is not in its set, if there is one."""
        array, columns = self.context.arrays[name], self.columns
        domain, places = array.domain.map(self.context.adopt), columns.listed_places(name)
        values = np.atleast_1d(columns.value(array.entry, places))
        if not np.any(beyond := outside(values, domain, lambda end: columns.known(end, places))):
            return None
        k = int(np.argmax(beyond))
        at = ", ".join(str(places[str(letter)][k]) for letter in array.entry.places)
        return (
            f"{name}[{at}] is {values[k]:.15g}, which is outside its range: {domain.described(array.entry)}."
        )

    def require_inside(self, names: Iterable[str]) -> None:
        for name in sorted(names):
            array = self.context.arrays[name]
            is_sized = self.columns.has_numbers_for(
                sp.Tuple(*(i.last for i in array.indices)), {str(i.symbol): 0 for i in array.indices}
            )
            if (
                name in self.arrays
                and is_sized
                and all(i.last != sp.oo for i in array.indices)
                and (problem := self.first_outside(name))
            ):
                raise InputError(problem)


def by_name(given: Any, what: str) -> dict[str, Any]:
    """From a mapping, a DataFrame or a structured array."""
    names = getattr(getattr(given, "dtype", None), "names", None) or getattr(given, "columns", None)
    if names is None and not isinstance(given, Mapping):
        raise InputError(f'{what} must give each array by name, as in {{"y": [3, 0], "t": [1.5, 2]}}.')
    keys = list(given if names is None else names)
    found = {_spelt(key): given[key] for key in keys}
    if len(found) < len(keys):
        raise InputError(f"{what} has two values, or two columns, of one name.")
    labels = [list(value.index) for value in found.values() if names is None and hasattr(value, "iloc")]
    if any(own != labels[0] and set(own) == set(labels[0]) for own in labels):
        raise InputError(
            f"{what} has Series with the same labels in different orders. Put them in one DataFrame."
        )
    return found


def _spelt(key: object) -> str:
    name = plain_name(text) if (text := str(key).strip()) else text
    entry = (
        element_of(sp.Symbol(re.sub(r"\s*([-+])\s*(?=\d)", r" \1 ", re.sub(r",\s*", ", ", name))))
        if "[" in name
        else None
    )
    return name if entry is None else str(entry)


def _scalar(value: Any, name: str) -> sp.Expr:
    if np.ndim(value):
        if len(distinct := np.unique(np.asarray(value))) > 1 or not len(distinct):
            raise InputError(f"{name} is one number, and not a list.")
        value = distinct[0]  # a constant column
    number = as_formula(value.item() if isinstance(value, np.ndarray | np.bool_) else value, Vocabulary())
    if not (number.is_number and number.is_finite):
        raise InputError(f"The value of {name} must be a finite number, not {value}.")
    return number


def _stored(value: Any, name: str, array: Array) -> Stored:
    """One number stands for every entry."""
    if isinstance(value, numbers.Number | sp.Expr | str):
        return Stored(np.array([float(_scalar(value, name))]), ())
    lists, lengths = [value], []
    for depth in range(len(array.indices)):
        lists = [row for outer in lists for row in outer] if depth else lists
        lists = [np.asarray(rows) if hasattr(rows, "columns") else rows for rows in lists]
        if any(
            isinstance(rows, str | Mapping | set)
            or not hasattr(rows, "__len__")
            or not getattr(rows, "ndim", 1)
            for rows in lists
        ):
            raise _misshapen(name, array)
        lengths.append(np.array([len(rows) for rows in lists], np.intp))
    if not lengths[-1].sum():
        raise InputError(f"{name} is empty.")
    rows = [_numbers(row, name, array) for row in lists]
    found = np.concatenate(rows)
    if not (is_finite := np.isfinite(found)).all():
        raise InputError(
            f"Value {int(np.argmin(is_finite)) + 1} of {name} is missing, or is not a finite number."
        )
    return Stored(found, tuple(lengths))


def as_floats(given: Any) -> floats.Array:
    """TypeError or ValueError, for anything but real numbers in rows of one length."""
    values = np.ma.filled(given.astype(float), np.nan) if np.ma.is_masked(given) else np.asarray(given)
    if values.dtype.kind in "cmM":
        raise TypeError
    # A float32 holds 0.1 only roughly; its shortest decimal is what was meant.
    return (values.astype(str) if values.dtype.kind == "f" and values.dtype.itemsize < 8 else values).astype(
        float
    )


def _numbers(row: Any, name: str, array: Array) -> floats.Array:
    try:
        found = as_floats(row)
    except (TypeError, ValueError):
        for k, value in enumerate(row, 1):
            if isinstance(value, str) and _DECIMAL.fullmatch(value):
                continue
            if isinstance(value, str) or not isinstance(value, numbers.Number | sp.Expr | Iterable):
                raise InputError(f"Value {k} of {name} is {value!r}, which is not a number.") from None
        raise _misshapen(name, array) from None
    if found.ndim != 1:
        raise _misshapen(name, array)
    return found


def _misshapen(name: str, array: Array) -> InputError:
    if len(array.indices) == 1:
        return InputError(f"{name} has one index, so it must be a list of numbers.")
    outer = array.indices[0].symbol
    return InputError(
        f"{array.entry} needs a list for each {outer}, or else a column called {outer} that gives each row's group."
    )
