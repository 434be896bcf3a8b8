"""Numbers given by name, for a model with columns and matrices: the point of `.at`, or what was observed."""

from __future__ import annotations

import difflib
import itertools
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import sympy as sp

from symprior.api.reading.named_data import NamedData, as_floats, by_name
from symprior.core.arrays import Stored, stem
from symprior.core.context import Context
from symprior.core.errors import InputError
from symprior.core.joint import Belief, Sampling
from symprior.core.matrices import Space
from symprior.numeric.floats import Array
from symprior.numeric.linear.values import MatrixValues, is_definite
from symprior.numeric.membership import outside

_ROUNDING = 1e-9  # in the total of a simplex


class MatrixData:
    """`stored` has what was given, and the sizes that follow from it. `numbers` has what was observed too."""

    def __init__(self, given: Mapping[str, Any], context: Context) -> None:
        self.context, observed = context, MatrixValues.observed(context)
        others = {name: value for name, value in given.items() if name not in context.spaces}
        stacks, self._sources = dict[str, Array](), dict.fromkeys(observed.scalars, "the observed data")
        self._sizes = {name: value for name, value in observed.scalars.items() if name in context.sizes}
        for name in (name for name in given if name in context.spaces):
            stacks[name], places = _stacked(given[name], name, context)
            others |= {name: places} if name in context.arrays else {}
            self._learn_sizes(name, stacks[name])
        for name in sorted(self._sizes.keys() & others.keys()):
            if np.any(np.asarray(others[name], float) != self._sizes[name]):
                raise InputError(
                    f"{name} is given as {others[name]}, but is {self._sizes[name]:g} by {self._sources[name]}."
                )
        self._plain = NamedData(others | {name: int(size) for name, size in self._sizes.items()}, context)
        self.scalars, self.stored = self._plain.scalars, dict(self._plain.arrays)
        for name, stack in stacks.items():
            places = self.stored.get(name, Stored(np.zeros(1), ()))
            self.stored[name] = Stored(stack[places.numbers.astype(int)], places.lengths)
        self.stored |= {name: Stored(np.array([float(value)]), ()) for name, value in self.scalars.items()}
        self._learn_totals(observed)
        for symbol, own in context.declarations.items():
            if own.values not in (None, self.stored.get(symbol.name, own.values)):
                raise InputError(f"{symbol} was observed, so the result holds for those values alone.")
        self.numbers = MatrixValues.observed(context, self.stored)

    def _learn_sizes(self, name: str, stack: Array) -> None:
        space, shape = self.context.spaces[name], "×".join(map(str, stack.shape[1:]))
        for size, count in zip(space.shape, stack.shape[1:], strict=True):
            shift, letter = size.as_coeff_Add()
            own = self._sizes.setdefault(letter.name, count - int(shift)) if letter.is_Symbol else 0
            source = (
                self._sources.setdefault(str(letter), f"the {shape} {name}") if letter.is_Symbol else None
            )
            if int(own) + int(shift) != count:
                why = f", and {letter} is {own:g} by {source}" if source else ""
                raise InputError(f"{name} is {shape}, but it is in {space}{why}.")

    def _learn_totals(self, observed: MatrixValues) -> None:
        """The n of some counts need not be given."""
        for name, space in self.context.spaces.items():
            key = stem(space.total) if isinstance(space.total, sp.Symbol) else name
            if name in self.stored and key not in {*self.stored, *observed.scalars, *observed.arrays}:
                own = self.stored[name]
                totals = own.numbers.sum((1, 2))
                self.stored[key] = (
                    Stored(totals, own.lengths) if key in self.context.arrays else Stored(totals[:1], ())
                )

    def first_outside(self, name: str) -> str | None:
        """A message about a value that is not in its set, if there is one."""
        context, numbers = self.context, self.numbers
        if name not in self.stored or name not in context.named:
            return None
        symbol, values = context.named[name], self.stored[name].numbers
        if name in context.arrays and name not in context.spaces:
            is_sized = all(
                numbers.has_numbers_for(i.last, context.letters) for i in context.arrays[name].indices
            )
            self._plain.columns = numbers
            return self._plain.first_outside(name) if is_sized else None
        domain = context.stated_for_each(symbol)
        domain = (
            domain.closure() if name in context.spaces and context.spaces[name].kind == "simplex" else domain
        )
        if np.any(beyond := outside(values, domain, numbers.known)):
            own = f"{name} {'has the entry' if name in context.spaces else '='} {values[beyond].flat[0]:.15g}"
            return f"{own}, which is outside its range: {domain.described(symbol)}."
        return self._not_in_its_space(name, values) if name in context.spaces else None

    def _not_in_its_space(self, name: str, stack: Array) -> str | None:
        space = self.context.spaces[name]
        if space.kind == "definite" and not np.all(is_definite(stack)):
            return f"{name} must be symmetric and positive definite."
        if space.total is None:
            return None
        total = self.numbers.value(
            space.total, self.numbers.listed_places(name) if name in self.context.arrays else {}
        )
        if np.all(np.abs(stack.sum((1, 2)) - total) <= _ROUNDING):
            return None
        return f"The entries of {name} must add up to {space.total}. Give all {space.shape[0]} of them."


def _stacked(value: Any, name: str, context: Context) -> tuple[Array, Any]:
    """The matrices of an array one after another, and lists that nest as they do, with each one's place."""
    space, depth = context.spaces[name], len(context.arrays[name].indices) if name in context.arrays else 0
    if depth < 2 or _is_a_long_table(value, space):
        stack = _as_a_stack(value, name, space, min(depth, 1))
        return stack, np.arange(len(stack))
    parts = [_as_a_stack(group, name, space, 1) for group in value]
    if len({part.shape[1:] for part in parts}) > 1 or depth > 2:
        raise InputError(f"Each {context.arrays[name].entry} must be in {space}, in a list for each group.")
    ends = itertools.pairwise(np.cumsum([0, *map(len, parts)]))
    return np.concatenate(parts), [np.arange(*own) for own in ends]


def _is_a_long_table(value: Any, space: Space) -> bool:
    """It has a row for each column of the array, whatever its indices are."""
    has_rows = getattr(value, "ndim", None) == 2 or all(np.ndim(row) == 1 for row in value)
    return has_rows and space.shape[1] == 1


def _as_a_stack(value: Any, name: str, space: Space, depth: int) -> Array:
    try:
        found = as_floats(value.tolist() if isinstance(value, sp.MatrixBase) else value)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numbers, in rows of one length.") from None
    if not found.size or not np.isfinite(found).all():
        raise InputError(f"{name} is empty, or has a value that is missing or is not a finite number.")
    stack = found if depth else found[None]
    if not 1 <= stack.ndim <= 3:
        raise InputError(f"{name} has too many levels of lists for {space}.")
    return stack.reshape(*stack.shape, *[1] * (3 - stack.ndim))


def with_observed(model: Sampling, prior: Belief, observed: Any) -> tuple[Sampling, Belief]:
    """Both are in one context, where the numbers are then stored."""
    if observed is None:
        return model, prior
    context = model.context
    data = MatrixData(_wanted(observed, model, prior), context)
    for problem in filter(None, map(data.first_outside, sorted(data.stored))):
        raise InputError(problem)
    declared = context.declarations.items()
    context = Context({s: replace(d, values=data.stored.get(s.name, d.values)) for s, d in declared})
    return replace(model, context=context), replace(prior, context=context)


def _wanted(observed: Any, model: Sampling, prior: Belief) -> dict[str, Any]:
    """A table may have other columns too. In a mapping, a name that the model lacks is a slip."""
    if isinstance(observed, str | Path):
        raise InputError(
            "`observed` must hold the numbers. To read them from a file, use model.read_data(path)."
        )
    context, unknown = model.context, set(map(stem, prior.variables))
    is_named = isinstance(observed, Mapping) or any(
        y.name in getattr(observed, "columns", ()) for y in model.data
    )
    given = (
        by_name(observed, "`observed`")
        if is_named or len(model.data) != 1
        else {model.data[0].name: observed}
    )
    allowed = {name for name in context.named if name not in unknown and "[" not in name}
    for name in sorted(given.keys() - allowed) if isinstance(observed, Mapping) else ():
        close = "".join(f" Did you mean {c}?" for c in difflib.get_close_matches(name, allowed, n=1))
        raise InputError(
            f"{name} is an unknown, so it cannot be observed."
            if name in unknown
            else f"`observed` has {name}, which is not in the model.{close}"
        )
    if missing := [y for y in model.data if y.name not in given]:
        raise InputError(f"`observed` has no {missing[0]}. Give each array and matrix by its name.")
    return {name: value for name, value in given.items() if name in allowed}
