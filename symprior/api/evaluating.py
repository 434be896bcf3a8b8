"""The value of a formula over arrays, at the numbers that a user gives."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence

import mpmath
import numpy as np
import sympy as sp

from symprior.analysis.on_the_data import on_the_data
from symprior.api.reading.named_data import NamedData, by_name
from symprior.core.arrays import Blocks, Element, IndexSum, entries_in, letters_in, stem
from symprior.core.claims import Conditions
from symprior.core.context import Context
from symprior.core.data_product import as_typed
from symprior.core.display import Assumed, Indicator
from symprior.core.errors import InputError, UndecidedError
from symprior.core.repeats import outermost, spelt_out
from symprior.core.sizes import as_short_decimal
from symprior.numeric.crosscheck import differ, value_at
from symprior.numeric.membership import outside
from symprior.numeric.precise import COMPARISONS, Number
from symprior.numeric.publishing import public

_MOST_TAKEN_EXACTLY = 3_000  # entries
_LARGEST_MATRIX = 1_000
_ROUNDING, _STEADY, _USABLE = 1e-15, 1e-11, 1e-6


class Evaluation:
    """A density is 0 outside the sets of its `variables`. Any other value outside its set is an error."""

    def __init__(self, point: object, context: Context, variables: Sequence[sp.Symbol]) -> None:
        self.data = NamedData(by_name(point, "A point"), context)
        self.context, self.variables, self.columns = context, variables, self.data.columns

    def require(self, formula: sp.Basic, conditions: Conditions) -> None:
        context, own = self.context, set(map(stem, self.variables))
        used = context.behind(sp.Tuple(formula, *conditions, *self.variables).free_symbols)
        self.data.require_inside(s.name for s in used if context.is_array(s) and s.name not in own)
        for s in context.ordered(used):
            if s.name in self.data.scalars and stem(s) not in own and self._is_outside(s):
                raise InputError(
                    f"{s} = {self.data.scalars[s.name]} is outside its range, {context.stated(s).described(s)}."
                )
        if self.is_on_support():
            for condition in conditions:
                if not self._holds(condition):
                    raise InputError(f"The result holds only where {public(condition, context)}.")

    def _is_outside(self, x: sp.Symbol) -> bool:
        return bool(outside(self.columns.value(x), self.context.stated(x), self.columns.known))

    def is_on_support(self) -> bool:
        return not any(
            x.name in self.data.arrays and self.data.first_outside(x.name)
            if self.context.is_array(x)
            else self._is_outside(x)
            for x in self.variables
        )

    def _holds(self, condition: sp.Basic) -> bool:
        if isinstance(condition, sp.And | sp.Or):
            return (all if isinstance(condition, sp.And) else any)(map(self._holds, condition.args))
        if isinstance(condition, Assumed) or not condition.is_Relational:
            return condition is not sp.false
        if (
            open_ := letters_in(condition) & self.context.letters - self.data.scalars.keys()
        ):  # it is for every entry
            arrays = (self.context.arrays[stem(s)] for s in entries_in(condition))
            indices = {
                index.symbol.name: index
                for array in arrays
                for index in array.indices
                if index.symbol.name in open_
            }
            return bool(np.all(self.columns.value(condition, self.columns.rows(tuple(indices.values())))))
        return bool(
            COMPARISONS[type(condition)](self.number(condition.lhs - condition.rhs, may_be_zero=True), 0)
        )

    def number(self, formula: sp.Expr, *, may_be_zero: bool = False) -> Number:
        """Sums are taken in floating point. Where they then cancel, a small sample is worked again with more digits."""
        formula = formula.xreplace(self.context.abbreviations)
        formula = formula.xreplace(
            {t: on_the_data(t, self.columns) for t in formula.atoms(sp.Integral, sp.Sum)}
        )
        nodes = {node: self.columns.number(node) for node in outermost(formula)}
        rough = self._value(formula.xreplace(nodes))
        sums = [node for node, value in nodes.items() if isinstance(node, IndexSum) and value.is_Float]
        nudged = {node: nodes[node] * (1 + _ROUNDING * sp.sin(k * k + 1.0)) for k, node in enumerate(sums)}
        other = (
            self._value(formula.xreplace(nodes | nudged)) if sums and not formula.has(sp.Integral) else rough
        )
        if mpmath.isfinite(rough) and not differ(rough, other, _STEADY):
            return rough
        if (
            sum(len(stored.numbers) for stored in self.columns.arrays.values()) <= _MOST_TAKEN_EXACTLY
            and nodes
        ):
            return self._value(spelt_out(formula, self.context), self._entries())
        if differ(rough, other, _USABLE) and not may_be_zero:
            raise UndecidedError("The sums here cancel beyond the digits of a float. Centre the covariates.")
        return 0 if differ(rough, other, 0.1) else rough

    def _entries(self) -> dict[sp.Basic, sp.Expr]:
        found: dict[sp.Basic, sp.Expr] = {}
        for name, array in self.context.arrays.items():
            if name in self.columns.arrays:
                places = self.columns.listed_places(name)
                values = np.broadcast_to(
                    self.columns.value(array.entry, places), next(iter(places.values())).shape
                )
                keys = zip(*(places[str(letter)].tolist() for letter in array.entry.places), strict=True)
                found |= {
                    Element.of(name, *key): as_typed(value) for key, value in zip(keys, values, strict=True)
                }
        return found

    def _value(self, formula: sp.Expr, entries: Mapping[sp.Basic, sp.Expr] | None = None) -> Number:
        switches = {
            i: self.columns.value(i)
            for i in formula.atoms(Indicator)
            if not i.has(sp.Dummy) and self.columns.has_numbers_for(i)
        }
        formula = formula.xreplace({i: sp.Integer(int(on)) for i, on in switches.items()})
        symbols = (s for s in formula.free_symbols if not self.context.is_array(s))
        return value_at(formula, {**{s: self._of_symbol(s) for s in symbols}, **(entries or {})})

    def _of_symbol(self, symbol: sp.Symbol) -> sp.Expr:
        exact = self.context.numbers.get(symbol, self.data.scalars.get(symbol.name))
        return as_typed(self.columns.value(symbol)) if exact is None else exact

    def constants(self, formula: sp.Basic, variables: Sequence[sp.Symbol]) -> dict[sp.Basic, sp.Expr]:
        """The value of each symbol and sum in a formula, and of those behind an abbreviation."""
        both = sp.Tuple(formula, formula.xreplace(self.context.abbreviations))
        sums = [node for node in outermost(both) if node.free_symbols.isdisjoint(variables)]
        symbols = [s for s in both.free_symbols if s not in variables and not self.context.is_array(s)]
        return {part: as_short_decimal(float(self.number(part))) for part in (*symbols, *sums)}

    def whole(self, matrix: Blocks) -> sp.ImmutableMatrix:
        """Its rows go by parameter, and within an array in the order in which lists nest."""
        sides = [self.columns.rows(indices) for indices in matrix.rows]
        counts = [len(next(iter(side.values()))) if side else 1 for side in sides]
        if sum(counts) > _LARGEST_MATRIX:
            raise InputError(f"The matrix has {sum(counts):,} rows; the limit is {_LARGEST_MATRIX:,}.")

        def block(a: int, b: int) -> np.ndarray:
            above = {letter: np.repeat(places, counts[b]) for letter, places in sides[a].items()}
            beside = {letter: np.tile(places, counts[a]) for letter, places in sides[b].items()}
            found = np.zeros(counts[a] * counts[b])
            kept = functools.reduce(
                np.logical_and, (above[k] == beside[k] for k in above.keys() & beside.keys()), found == 0
            )
            places = {letter: values[kept] for letter, values in (above | beside).items()}
            found[kept] = self.columns.value(matrix.typical[a, b], places)
            return found.reshape(counts[a], counts[b])

        found = np.block([[block(a, b) for b in range(len(sides))] for a in range(len(sides))])
        if not np.isfinite(found).all():
            raise InputError("The formula has no finite value at this point.")
        return sp.ImmutableMatrix(found)
