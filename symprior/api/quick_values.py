"""`.at` in microseconds, at one point or at arrays of them, wherever ball arithmetic is sure of the value."""

from __future__ import annotations

import functools
import math
import numbers
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import sympy as sp

from symprior.core.claims import Conditions
from symprior.core.clock import require_seconds, tick
from symprior.core.contents import nodes_in, symbols_in
from symprior.core.context import Context
from symprior.core.data_product import NUMERICAL
from symprior.core.display import Assumed, entries_of
from symprior.core.errors import InputError, UndecidedError
from symprior.core.sizes import FLOAT_ROUNDING, exact_ratio
from symprior.numeric import balls
from symprior.numeric.balls import Ball, TooWide, Unsure
from symprior.numeric.crosscheck import value_at
from symprior.numeric.quadrature import Inaccurate

Point = Mapping[Any, Any]
_Evaluator = Callable[[Sequence[Ball], int], list[float]]
_EVERY_BIT, _MOST_BITS = 70, 40  # that must be right: in a single value, and in an array
_MOST_POINTS, _AT_A_TIME = 500_000, 200


@dataclass
class QuickValues:
    """Of a formula in single numbers, which is 0 where one of its `variables` is outside its set.

    A bad point is only unsure here. It goes to `carefully`, which says what is wrong with it.
    """

    formula: sp.Basic
    conditions: Conditions
    variables: Collection[sp.Symbol]
    needed: set[sp.Basic]
    context: Context
    carefully: Callable[[Point], float | sp.Basic]
    on_the_clock: Callable[[float | None], AbstractContextManager[object]]
    _evaluators: dict[tuple[object, ...], _Evaluator | None] = field(default_factory=dict)

    def at(self, point: Point, time_limit: float | None) -> float | sp.Basic | np.ndarray:
        require_seconds(time_limit)
        if isinstance(point, Mapping) and any(
            _is_many(v) and self._is_one_number(key) for key, v in point.items()
        ):
            with self.on_the_clock(time_limit):
                return self._at_arrays(point)
        return self._at_one(point, time_limit)

    def _at_one(self, point: Point, time_limit: float | None) -> float | sp.Basic:
        if isinstance(point, Mapping) and point and (found := self._if_sure(point, time_limit)) is not None:
            is_matrix = isinstance(self.formula, sp.MatrixBase)
            return sp.ImmutableMatrix(*self.formula.shape, found) if is_matrix else found[0]
        with self.on_the_clock(time_limit):
            return self.carefully(point)

    def _is_one_number(self, key: object) -> bool:
        """A list for anything else is a sample."""
        samples = (d.meaning for d in self.context.declarations.values() if d.meaning is not None)
        names = {base.name for base in sp.Tuple(self.formula, *samples).atoms(sp.IndexedBase)}
        used = self.context.behind(self.needed.union(*map(symbols_in, self.conditions)))
        return self.context.named.get(str(key)) in used and str(key) not in names

    def _if_sure(self, point: Point, time_limit: float | None) -> list[float] | None:
        if not all(isinstance(value, float | numbers.Rational) for value in point.values()):
            return None
        for bits in balls.BITS:
            if (key := (bits, *point)) not in self._evaluators:
                with self.on_the_clock(time_limit):
                    self._evaluators[key] = self._evaluator(tuple(point), bits)
            if (evaluate := self._evaluators[key]) is None:
                return None
            try:
                return balls.with_bits(bits, functools.partial(_exactly, evaluate, point.values()))
            except TooWide:
                continue
            except Unsure:
                return None
        raise UndecidedError(
            "The formula's terms cancel here to many thousands of digits, too many to work out."
        )

    def _at_arrays(self, point: Point) -> np.ndarray:
        moving = {
            key: _as_array(key, v) for key, v in point.items() if _is_many(v) and self._is_one_number(key)
        }
        shape = _common_shape(moving)
        fixed = {key: value for key, value in point.items() if key not in moving}
        are_numbers = all(isinstance(value, float | numbers.Rational) for value in fixed.values())
        evaluate = self._evaluator((*fixed, *moving), balls.BITS[0]) if are_numbers else None

        columns = (np.broadcast_to(values, shape).ravel().tolist() for values in moving.values())
        rows = list(zip(*columns, strict=True))
        found: list[list[float] | None] = []
        for start in range(0, len(rows), _AT_A_TIME):
            tick()
            some = rows[start : start + _AT_A_TIME]
            found += (
                balls.with_bits(balls.BITS[0], functools.partial(_where_sure, evaluate, fixed.values(), some))
                if evaluate
                else [None] * len(some)
            )
        for k in (k for k, entries in enumerate(found) if entries is None):
            value = self._at_one({**fixed, **dict(zip(moving, rows[k], strict=True))}, None)
            found[k] = list(map(float, entries_of(value)))
        return np.array(found, float).reshape(shape + getattr(self.formula, "shape", ()))

    def _evaluator(self, keys: Sequence[object], bits: int) -> _Evaluator | None:
        if not all(str(key) in self.context.named for key in keys):
            return None
        given = [self.context.named[str(key)] for key in keys]
        try:
            return self._compiled(given, self._integrals(given), bits)
        except (Unsure, Inaccurate):
            return None

    def _integrals(self, given: Collection[sp.Symbol]) -> dict[sp.Expr, sp.Float]:
        """Those that are the same at every point, as a normaliser is."""
        known = {s: value for s, value in self.context.numbers.items() if s not in given}
        constants = (node for node in nodes_in(self.formula, *NUMERICAL) if symbols_in(node) <= known.keys())
        return {node: sp.Float(value_at(node, known), 20) for node in constants}

    def _compiled(
        self, given: Sequence[sp.Symbol], integrals: Mapping[sp.Expr, sp.Float], bits: int
    ) -> _Evaluator:
        context, names = self.context, {node: sp.Dummy() for node in integrals}
        stated = [c for c in self.conditions if not isinstance(c, Assumed)]
        needed = self.needed.union(*map(symbols_in, self.conditions))
        needed |= context.behind(needed.intersection(context.abbreviations).difference(given))
        needed |= context.behind(needed).intersection(context.numbers)
        needed = needed.intersection(context.declarations)
        meanings = {s: context.declarations[s].meaning for s in context.ordered(needed) if s not in given}
        known = {*given, *meanings}
        if None in meanings.values() or not needed <= known:
            raise Unsure
        placed = [s for s in context.ordered(needed) if s in given or s in self.variables]
        if not all(context.stated(s).free_symbols <= known for s in placed):
            raise Unsure
        definitions = {s: context.adopt(meaning) for s, meaning in meanings.items()}
        definitions |= {names[node]: value for node, value in integrals.items()}
        formulas = [entry.xreplace(names) for entry in entries_of(self.formula)]
        if not all(
            symbols_in(part) <= known.union(names.values())
            for part in (*formulas, *stated, *definitions.values())
        ):
            raise Unsure

        def made() -> _Evaluator:
            inside = {s: balls.membership(s, context.stated(s)) for s in placed}
            return _joined(
                given,
                [(s, balls.formula(meaning)) for s, meaning in definitions.items()],
                [*(inside[s] for s in placed if s not in self.variables), *map(balls.condition, stated)],
                [inside[s] for s in placed if s in self.variables],
                list(map(balls.formula, formulas)),
            )

        return balls.with_bits(bits, made)


def _joined(
    given: Sequence[sp.Symbol], definitions: Sequence[tuple[sp.Symbol, balls.Formula]],
    required: Sequence[balls.Condition], support: Sequence[balls.Condition], entries: Sequence[balls.Formula],
) -> _Evaluator:  # fmt: skip
    def evaluate(values: Sequence[Ball], bits: int) -> list[float]:
        known = dict(zip(given, values, strict=True))
        for symbol, meaning in definitions:
            known[symbol] = meaning(known)
        for holds in required:
            if not holds(known):
                raise Unsure
        for holds in support:
            if not holds(known):
                return [0.0]
        return [balls.as_float(entry(known), bits) for entry in entries]

    return evaluate


def _exactly(evaluate: _Evaluator, values: Iterable[Any]) -> list[float]:
    return evaluate(list(map(_as_typed, values)), _EVERY_BIT)


def _where_sure(
    evaluate: _Evaluator, fixed: Iterable[Any], rows: list[tuple[object, ...]]
) -> list[list[float] | None]:
    constants = list(map(_as_typed, fixed))

    def one(row: tuple[object, ...]) -> list[float] | None:
        try:
            return evaluate([*constants, *map(_in_an_array, row)], _MOST_BITS)
        except Unsure:
            return None

    return list(map(one, rows))


def _as_typed(value: float | numbers.Rational) -> Ball:
    if isinstance(value, float):
        return balls.of_ratio(*exact_ratio(float(value)))
    return balls.of_ratio(int(value.numerator), int(value.denominator))


def _in_an_array(value: object) -> Ball:
    """A float's ball is wide enough to hold whichever decimal or fraction it stands for."""
    if isinstance(value, float) and math.isfinite(value):
        return balls.about(value, 0 if value.is_integer() and abs(value) < 1e15 else FLOAT_ROUNDING)
    if isinstance(value, numbers.Rational):
        return _as_typed(value)
    raise Unsure


def _is_many(value: object) -> bool:
    return not isinstance(value, float | int | str) and isinstance(value, Iterable)


def _as_array(key: object, values: Iterable[object]) -> np.ndarray:
    """Exact numbers stay so."""
    if np.ma.is_masked(values):
        raise InputError(f"Some values of {key} are masked. Leave them out, or fill them in.")
    array = np.asarray(values) if hasattr(values, "__array__") else np.array(list(values), object)
    if array.dtype.kind not in "biufO" or any(map(_is_many, array.flat if array.dtype == object else ())):
        raise InputError(f"The values of {key} must be an array of real numbers.")
    return array


def _common_shape(arrays: Mapping[object, np.ndarray]) -> tuple[int, ...]:
    try:
        shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
    except ValueError:
        shapes = ", ".join(f"{key} has {array.shape}" for key, array in arrays.items())
        raise InputError(f"The arrays must have shapes that broadcast together, and {shapes}.") from None
    if np.prod(shape, dtype=float) > _MOST_POINTS:
        raise InputError(f"That is more than {_MOST_POINTS:,} points. Use .to_numpy() for so many.")
    return shape
