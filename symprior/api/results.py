"""What an operation returns: a formula in the caller's symbols, its conditions and its derivation."""

from __future__ import annotations

import functools
from collections import ChainMap
from collections.abc import Collection, Iterable, Mapping, Sequence, Sized
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import mpmath
import sympy as sp

from symprior.algebra.linear.scopes import Scope
from symprior.api.derivation import Derived, calling
from symprior.api.evaluating import Evaluation
from symprior.api.linear import values as linear
from symprior.api.quick_values import QuickValues
from symprior.api.reading.inputs import FormulaLike, as_formula
from symprior.core.arrays import Blocks
from symprior.core.caches import Cache
from symprior.core.claims import Conditions, HasValue
from symprior.core.context import Context
from symprior.core.data_product import DataProduct
from symprior.core.display import SampleMax
from symprior.core.errors import InputError
from symprior.core.inverses import Inverse, equations_of
from symprior.core.matrices import Matrix, written_out
from symprior.core.record import Record
from symprior.core.repeats import spelt_out
from symprior.core.run import Run
from symprior.numeric.crosscheck import lies_in, value_at
from symprior.numeric.linear.publishing import published
from symprior.numeric.precise import Number, precise
from symprior.numeric.publishing import public, public_table
from symprior.parsing.formulas import Vocabulary
from symprior.probability.linear.totals import beyond_the_data
from symprior.rendering.notation import Notation
from symprior.rendering.numbers import EXACT
from symprior.rendering.printer import Printer

Values = dict[sp.Basic, sp.Expr]
Given = Mapping[sp.Basic | str, FormulaLike]
_MOST_CACHED = 4096
_TIME_TO_PUBLISH = 60.0  # seconds: putting in the numbers evaluates special functions


@dataclass(frozen=True, repr=False, eq=False)
class Result(Derived):
    """Everything is read from the record's last step, so the value that is returned is the one that is checked."""

    record: Record

    @property
    def formula(self) -> sp.Basic:
        """In the context's private symbols; users read `expr`."""
        return self.record.answer(HasValue).formula

    @property
    def context(self) -> Context:
        return self.record.steps[-1].context

    @property
    def variables(self) -> tuple[sp.Symbol, ...]:
        """Only a density has any."""
        return ()

    @property
    def requirements(self) -> Conditions:
        """Likewise; users read `conditions`."""
        return self.record.answer(HasValue).conditions

    @functools.cached_property
    def expr(self) -> sp.Basic:
        if self.context.spaces:
            with self._calling("value", _TIME_TO_PUBLISH):
                return published(self.formula, self.context)
        if not self.context.numbers:
            return public(self.formula, self.context)
        with self._calling("value", _TIME_TO_PUBLISH):
            return public(self.formula, self.context)

    @property
    def matrix(self) -> sp.ImmutableMatrix:
        if isinstance(self.formula, Blocks):
            return public(self.formula.typical, self.context)
        if isinstance(self.formula, Matrix):
            return self.expr
        return sp.ImmutableMatrix(self.expr if isinstance(self.expr, sp.MatrixBase) else [[self.expr]])

    @property
    def conditions(self) -> Conditions:
        own = (
            beyond_the_data(Scope(self.context, self.requirements))
            if self.context.spaces
            else self.requirements
        )
        defining = equations_of(self._with_all_that_it_uses())
        return tuple(published(condition, self.context) for condition in (*own, *defining))

    def _with_all_that_it_uses(self) -> sp.Basic:
        ends = (end for x in self.variables for s in self.context[x].spans for end in (s.low, s.high))
        return sp.Tuple(self.formula, *self.requirements, *ends).xreplace(self.context.abbreviations)

    def _calling(self, topic: str, time_limit: float | None, *given: object) -> AbstractContextManager[Run]:
        if len(self._cache) > _MOST_CACHED:
            self._cache.clear()
        return calling(topic, time_limit, self, *given, cache=self._cache)

    @functools.cached_property
    def _cache(self) -> Cache:
        """Shared by the result's values and summaries, so that each does not find the normaliser again."""
        return {}

    def _summary(self, record: Record) -> Result:
        summary = Result(record)
        vars(summary)["_cache"] = self._cache
        return summary

    def __getstate__(self) -> dict[str, Record]:
        return {"record": self.record}

    def formula_in_latex(self) -> str:
        is_by_name = self.formula.has(DataProduct, Inverse) or self.context.arrays or self.context.spaces
        shown = (
            spelt_out(written_out(self.formula).xreplace(self.context.abbreviations), self.context)
            if is_by_name
            else self.context.adopt(self.expr)
        )
        return Printer(self.context, Notation(), self.variables, EXACT)(shown).tex

    def __float__(self) -> float:
        return float(self.at({}))

    def at(self, point: Given, *, time_limit: float | None = None) -> Any:
        """The numerical value: a float, or a SymPy Float if it is beyond a float's range.

        Arrays in place of single numbers are broadcast together, and give an array.
        """
        if self.context.arrays or self.context.spaces:
            with self._calling("value", time_limit):
                return value_on_arrays(self.formula, self.requirements, self.variables, point, self.context)
        return self._quick_values.at(point, time_limit)

    @functools.cached_property
    def _quick_values(self) -> QuickValues:
        on_the_clock = functools.partial(self._calling, "value")
        return QuickValues(
            self.formula,
            self.requirements,
            self.variables,
            self._needed(),
            self.context,
            self._at,
            on_the_clock,
        )

    def _at(self, point: Given) -> float | sp.Basic:
        values = self._values(point)
        if isinstance(self.formula, sp.MatrixBase):
            return sp.ImmutableMatrix(self.formula.applyfunc(lambda entry: _number(entry, values)))
        return _number(self.formula, values) if self._is_on_support(values) else 0.0

    def _is_on_support(self, values: Values) -> bool:
        return True

    def _needed(self) -> set[sp.Basic]:
        return set(self.formula.free_symbols)

    def constants_at(self, point: Given) -> Values:
        """The values of all the symbols behind the formula but its own variables."""
        if self.context.arrays:
            evaluation = Evaluation(point, self.context, ())
            evaluation.require(
                self.formula.xreplace(dict.fromkeys(self.variables, sp.Dummy())), self.requirements
            )
            return evaluation.constants(self.formula, self.variables)
        samples = _samples_in(point)
        for symbol, declaration in self.context.declarations.items():
            bases = declaration.meaning.atoms(sp.IndexedBase) if declaration.meaning is not None else ()
            if symbol.name in map(str, point) and any(base.name in samples for base in bases):
                raise InputError(f"Give {symbol} or the sample that it comes from, and not both.")
        return self._read(point, self._needed().difference(self.variables), ())

    def _require_samples_inside(self, values: Values, exempt: Collection[sp.Symbol]) -> None:
        for entry, value in values.items():
            x = self.context.named.get(entry.base.name) if isinstance(entry, sp.Indexed) else None
            if (
                x is not None
                and x not in exempt
                and lies_in(x, ChainMap({x: value}, values), self.context) is False
            ):
                raise InputError(f"{entry} = {float(value):g} is outside the support of {x}.")

    def _sizes(self, point: Given) -> dict[sp.Basic | str, int]:
        """A sample gives its size."""
        meanings = (d.meaning for d in self.context.declarations.values() if d.meaning is not None)
        samples = _samples_in(point)
        sizes = {
            str(total.args[1][2]): len(samples[base.name])
            for total in sp.Tuple(self.formula, *meanings).atoms(sp.Sum, SampleMax)
            for base in total.atoms(sp.IndexedBase)
            if base.name in samples
        }
        for name, size in sizes.items():
            if any(str(key) == name and value != size for key, value in point.items()):
                raise InputError(f"The sample has {size} observations, so that must be the value of {name}.")
        return dict(sizes.items())

    def _values(self, point: Given) -> Values:
        return self._read(point, self._needed(), self.variables)

    def _read(self, point: Given, needed: set[sp.Basic], exempt: Collection[sp.Symbol]) -> Values:
        if not isinstance(point, Mapping):
            raise InputError("A point maps symbols to numbers, as in {p: 0.3}.")
        values: Values = {}
        for key, value in {**self._sizes(point), **point}.items():
            if isinstance(key, sp.Indexed):
                values[sp.IndexedBase(key.base.name)[key.indices]] = _coordinate(key, value)
            elif isinstance(value, Iterable) and not isinstance(value, str):
                values.update(
                    {sp.IndexedBase(str(key))[k]: _coordinate(key, v) for k, v in enumerate(value, 1)}
                )
            elif str(key) in self.context.named:
                values[self.context.named[str(key)]] = _coordinate(key, value)
        self._require_samples_inside(values, exempt)
        needed = needed.union(*(c.free_symbols for c in self.requirements))
        for symbol in needed.intersection(self.context.abbreviations).difference(values):
            needed |= self.context.behind([symbol])
        for symbol, declaration in self.context.declarations.items():
            if symbol not in values and declaration.meaning is not None:
                if symbol in self.context.numbers:
                    values[symbol] = declaration.meaning
                elif symbol in needed:
                    _require_sample(symbol, declaration.meaning, values)
                    values[symbol] = _value_of(self.context.adopt(declaration.meaning), values)
            elif symbol in needed and symbol not in values:
                raise InputError(f"A value for {symbol} is needed.")
            elif symbol in needed and symbol not in exempt and lies_in(symbol, values, self.context) is False:
                where = public_table([symbol], self.context).get(
                    declaration.symbol, declaration.domain.as_set()
                )
                raise InputError(f"{symbol} = {values[symbol]} is outside its range, {where}.")
        for condition in self.requirements:
            if precise(condition, values) is False:
                raise InputError(f"The result holds only where {public(condition, self.context)}.")
        return values


class Region(list[tuple[float, float]]):
    """(low, high) pieces in order. `result` has them as the rows of a matrix, for a page or for marking."""

    def __init__(self, result: Result) -> None:
        super().__init__((float(low), float(high)) for low, high in result.formula.tolist())
        self.result, self.derivation = result, result.derivation


def _samples_in(point: Given) -> dict[str, Sized]:
    return {str(key): v for key, v in point.items() if isinstance(v, Sized) and not isinstance(v, str)}


def _require_sample(statistic: sp.Symbol, meaning: sp.Expr, values: Values) -> None:
    for base in meaning.atoms(sp.IndexedBase):
        if not any(isinstance(key, sp.Indexed) and key.base.name == base.name for key in values):
            raise InputError(f"A value for {statistic} is needed, or the sample {base.name} as a list.")


def _value_of(meaning: sp.Expr, values: Values) -> sp.Float:
    """The variance of one observation is 0/0. It only ever stands beside its n - 1, so 0 will do."""
    top, bottom = meaning.as_numer_denom()
    is_spread_of_one = top.has(sp.Sum) and precise(bottom, values) == 0
    return sp.Float(0 if is_spread_of_one else precise(meaning, values), 40)


def _coordinate(key: object, value: FormulaLike) -> sp.Expr:
    number = as_formula(value, Vocabulary())
    if not (number.is_number and number.is_finite):
        raise InputError(f"The value of {key} must be a finite number, not {value}.")
    return number


def value_on_arrays(
    formula: sp.Basic, conditions: Conditions, variables: Sequence[sp.Symbol], point: Given, context: Context
) -> float | sp.Basic:
    if context.spaces:
        found = linear.value_at(formula, conditions, variables, point, context)
        return found if isinstance(found, sp.MatrixBase) else _finite(found)
    evaluation = Evaluation(point, context, variables)
    evaluation.require(formula, conditions)
    if isinstance(formula, Blocks):
        return evaluation.whole(formula)
    if isinstance(formula, sp.MatrixBase):
        values = {entry: _finite(evaluation.number(entry)) for entry in set(formula)}
        return sp.ImmutableMatrix(formula.applyfunc(values.get))
    return _finite(evaluation.number(formula)) if evaluation.is_on_support() else 0.0


def _number(formula: sp.Expr, values: Values) -> float | sp.Float:
    return _finite(value_at(formula, values))


def _finite(value: Number) -> float | sp.Float:
    if not mpmath.isfinite(value):
        raise InputError("The formula has no finite value at this point, or none that 1,000 digits resolve.")
    return float(value) if value == 0 or 1e-300 < abs(value) < 1e300 else sp.Float(value, 15)
