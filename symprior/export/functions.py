"""A density's logarithm as a Python function, which takes its symbols by their own names."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from symprior.core.arrays import OverIndex, entries_in
from symprior.core.context import Context
from symprior.core.errors import InputError, UndecidedError
from symprior.core.joint import Belief
from symprior.export import preparing, python
from symprior.export.logarithms import terms_of_the_log
from symprior.export.nodes import Switch
from symprior.export.printing import NotInTheTarget
from symprior.export.program import Program, last_places, numbers_of
from symprior.numeric.crosscheck import value_at
from symprior.numeric.floats import Array, Floats
from symprior.numeric.membership import outside
from symprior.numeric.publishing import public
from symprior.numeric.quadrature import WithIntegrals

_MOST_CANCELLED = 1e6  # how much larger than their sum its terms may be


def in_order(program: Program, by_place: Sequence[Any], by_name: Mapping[str, Any]) -> list[Any]:
    """A size is read off an array that has it. lambda may be given as lambda_."""
    names = [x.name for x in program.arguments]
    given = {key if key in names else key.removesuffix("_"): value for key, value in by_name.items()}
    if len(by_place) > len(program.variables) or given.keys() & names[: len(by_place)]:
        raise InputError(
            f"Give {', '.join(map(str, program.variables))} once each, in order, and any known symbols by keyword."
        )
    if unknown := given.keys() - {*names, *program.context.named}:
        raise InputError(f"{min(unknown)} is not among the density's symbols: {', '.join(names)}.")
    given |= dict(zip(names, by_place, strict=False))
    context = program.context
    for name in [name for name in names if name in given]:
        shape = getattr(given[name], "shape", None)
        for axis, (last, first) in enumerate(lasts := last_places(name, context), -len(lasts)):
            shape = np.shape(given[name]) if shape is None else shape
            if isinstance(shape, tuple) and len(shape) < len(lasts):
                raise InputError(f"{name} needs {len(lasts)} axes, and has {len(shape)}.")
            _note_the_size(last, shape[axis] + first - 1, name, given, context)
    if missing := [name for name in names if name not in given]:
        raise InputError(f"A value for {missing[0]} is needed.")
    return [given[name] for name in names]


def _note_the_size(last: sp.Expr, size: Any, array: str, given: dict[str, Any], context: Context) -> None:
    if last.is_Symbol and last not in numbers_of(context):
        expected = given.setdefault(last.name, size)
    else:
        expected = int(own) if (own := last.xreplace(numbers_of(context))).is_Integer else size
    if isinstance(expected, int) and isinstance(size, int) and expected != size:
        raise InputError(f"{array} runs to {size}, and should run to {expected}.")


def for_pymc(program: Program, variables: Mapping[str, Any]) -> Any:
    try:
        import pytensor.tensor as pt
    except ImportError:
        raise InputError("to_pymc needs PyMC. Install it with: pip install pymc") from None
    return python.for_pytensor(program, pt)(*in_order(program, (), variables))


class LogDensity:
    """Where doubles would cancel and no series serves, a point is worked again with more digits."""

    def __init__(self, density: Belief) -> None:
        self.density, self.formula = density, preparing.in_full(density)
        self.function: Callable[..., Array] | None = None
        is_numerical = self.formula.has(sp.Integral, sp.Sum)
        self.program = preparing.frame(density) if is_numerical else preparing.program(density)
        self.inside = python.for_numpy(replace(self.program, log=sp.S.Zero))
        with contextlib.suppress(NotInTheTarget):  # symprior's own evaluator has every function
            self.function = None if is_numerical else python.for_numpy(self.program)
        has_arrays = density.context.spaces or any(map(density.context.is_array, self.program.arguments))
        self.is_of_single_numbers = not (
            has_arrays or self.formula.has(OverIndex) or entries_in(self.formula)
        )
        if self.function is None and not self.is_of_single_numbers:
            raise UndecidedError("The density needs a function that SciPy lacks, inside a sum over an index.")
        self.doubt = (
            python.for_numpy(replace(self.program, log=_doubt(self.program.log), support=()))
            if self.function and self.is_of_single_numbers
            else None
        )

    def __call__(self, *variables: Any, **known: Any) -> Array:
        values = [np.asarray(value, dtype=float) for value in in_order(self.program, variables, known)]
        self._require_known_inside(dict(zip(self.program.arguments, values, strict=True)))
        if not self.is_of_single_numbers and self.function:
            return self.function(*values)[()]
        values = list(np.broadcast_arrays(*values))
        inside = np.broadcast_to(self.inside(*values) == 0, values[0].shape)
        found = np.where(
            inside, self.function(*values) if self.function else self._by_quadrature(values, inside), -np.inf
        )
        is_doubtful = inside & (
            np.isnan(found) | (~(self.doubt(*values) < _MOST_CANCELLED) if self.doubt else False)
        )
        for place in np.argwhere(is_doubtful) if self.function else ():
            found[tuple(place)] = self._exactly(
                [value[tuple(place)] for value in values], found[tuple(place)]
            )
        return np.where(np.isnan(sum(values)), np.nan, found)[()]

    def _require_known_inside(self, values: Mapping[sp.Symbol, Array]) -> None:
        context = self.program.context
        floats = Floats({**{s: float(v) for s, v in context.numbers.items()}, **values})
        for x in (
            x
            for x in self.program.known
            if not last_places(x.name, context) and context[x].free_symbols <= floats.values.keys()
        ):
            if np.any(outside(values[x], context.stated(x), floats)):
                raise InputError(f"{x} is outside its range: {context.stated(x).described(x)}.")
        for condition in (
            c.xreplace(context.abbreviations) for c in self.density.conditions if c.is_Relational
        ):
            if (
                self.is_of_single_numbers
                and condition.free_symbols <= floats.values.keys() - set(self.program.variables)
                and not np.all(floats(condition))
            ):
                raise InputError(f"The density holds only where {public(condition, context)}.")

    def _by_quadrature(self, values: list[Array], inside: Array) -> Array:
        numbers, found = (
            {s: float(v) for s, v in self.program.context.numbers.items()},
            np.zeros(inside.shape),
        )
        own = {x: value[inside] for x, value in zip(self.program.arguments, values, strict=True)}
        found[inside] = WithIntegrals({**numbers, **own}).logged(self.formula)[1]
        return found

    def _exactly(self, values: Sequence[float], rough: float) -> float:
        if not np.isfinite(values).all():
            return rough
        context = self.program.context
        point = {
            **context.numbers,
            **dict(zip(self.program.arguments, map(sp.Rational, values), strict=True)),
        }
        exact = float(value_at(sp.Add(*terms_of_the_log(self.formula, context)), point))
        return rough if np.isnan(exact) else exact


def _doubt(log: sp.Expr) -> sp.Expr:
    """Roughly how many times the rounding of one term the logarithm's error may be."""

    def sums_in(node: sp.Basic, is_amplified: bool) -> Iterator[sp.Expr]:
        if isinstance(node, Switch | sp.Piecewise):
            return
        if node.is_Add and is_amplified and not node.is_polynomial():
            yield sp.Add(*map(_size, node.args)) / _size(node)
        for part in node.args:
            yield from sums_in(
                part, is_amplified or isinstance(node, sp.log) or (node.is_Pow and part is node.base)
            )

    whole = (
        sp.Add(*map(_size, sp.Add.make_args(log))) / (100 + 100 * _size(log))
        if log.is_Add and not log.has(sp.Piecewise)
        else 0
    )
    return sp.Add(whole, *sums_in(log, False))


def _size(expr: sp.Expr) -> sp.Expr:
    return sp.Abs(expr, evaluate=False)
