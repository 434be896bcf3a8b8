"""The value of a formula on real data, in time and memory that grow as the data do."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping

import numpy as np
import sympy as sp

from symprior.core.arrays import (
    Element,
    Index,
    IndexProduct,
    IndexSum,
    OverIndex,
    Stored,
    element_of,
    letters_in,
    start_of,
    stem,
)
from symprior.core.clock import tick
from symprior.core.context import Context
from symprior.core.data_product import DataProduct
from symprior.core.errors import InputError, UndecidedError
from symprior.core.repeats import factors_of, moving, opened, outermost
from symprior.numeric.floats import Array
from symprior.numeric.quadrature import WithIntegrals

Places = Mapping[str, Array]  # for each index letter, its value in every row

_MOST_ROWS = 30_000_000
_CANCELLED = 4e-15  # of the terms' sizes: what is left of a sum below this is rounding


class Columns:
    """Numbers for a context's arrays and for its other symbols, by name. Sizes are among them."""

    def __init__(
        self,
        context: Context,
        arrays: Mapping[str, Stored] | None = None,
        scalars: Mapping[str, float] | None = None,
    ) -> None:
        stored = {name: array.values for name, array in context.arrays.items() if array.values is not None}
        self.context, self.arrays = context, {**stored, **(arrays or {})}
        self.scalars: dict[str, Array] = {s.name: float(v) for s, v in context.numbers.items()} | dict(
            scalars or {}
        )

    def has_numbers_for(self, expr: sp.Basic, letters: Iterable[str] = ()) -> bool:
        context = self.context
        needed = (s for s in context.behind(expr.free_symbols) if s.name not in context.letters)
        given = {
            *letters,
            *self.scalars,
            *self.arrays,
            *(name for name, a in context.arrays.items() if a.meaning is not None),
        }
        return letters_in(expr).isdisjoint(context.letters - given) and all(
            stem(s) in given or s.name in given or s in context.statistics or s in context.abbreviations
            for s in needed
        )

    def value(self, expr: sp.Basic, places: Places | None = None) -> Array:
        return self.evaluator(places or {})(expr)

    def evaluator(self, places: Places) -> Rows:
        return Rows(self, places)

    def known(self, expr: sp.Expr, places: Places | None = None) -> Array:
        """NaN where some of its symbols have no numbers."""
        return self.value(expr, places) if self.has_numbers_for(expr, places or ()) else np.nan

    def for_every_entry(self, condition: sp.Basic, indices: tuple[Index, ...]) -> bool | None:
        """None where it has a symbol with no number."""
        ends = sp.Tuple(condition, *(index.last for index in indices))
        if not self.has_numbers_for(ends, (index.symbol.name for index in indices)):
            return None
        return bool(np.all(self.value(condition, self.rows(indices))))

    def number(self, expr: sp.Expr) -> sp.Expr:
        """A product may well be beyond the range of a float."""
        if not isinstance(expr, IndexProduct):
            return sp.Float(float(self.value(expr)), 17)
        sign, size = self.evaluator({}).logged(expr)
        return sp.Float(float(sign)) * sp.exp(sp.Float(float(size), 30))

    def rows(self, indices: tuple[Index, ...]) -> Places:
        """Every value of these indices, in the order in which lists nest."""
        places: Places = {}
        for index in indices:
            places = self.spread(places, index.symbol.name, index.first, index.last)[0]
        return places

    def listed_places(self, name: str) -> Places:
        """Those of every entry that an array's list holds, a known start among them."""
        indices = self.context.arrays[name].indices
        return self.rows(tuple(Index(i.symbol, i.last, sp.Integer(start_of(i))) for i in indices))

    def spread(self, places: Places, letter: str, first: sp.Expr, last: sp.Expr) -> tuple[Places, Array]:
        """Each row once for every value of one more index, and how many rows each has become."""
        low, high, *_ = np.broadcast_arrays(
            *(np.atleast_1d(self.value(end, places)).astype(np.intp) for end in (first, last)),
            *places.values(),
        )
        counts = np.maximum(high - low + 1, 0)
        if counts.sum() > _MOST_ROWS:
            raise UndecidedError(f"This takes more than {_MOST_ROWS:,} terms.")
        own = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts - low, counts)
        return {**{key: np.repeat(values, counts) for key, values in places.items()}, letter: own}, counts

    def entries(self, name: str, places: list[Array]) -> Array:
        return self._stored(name).numbers[self.position(name, places)]

    def position(self, name: str, places: list[Array]) -> Array:
        """Among the stored numbers."""
        array, stored, position = self.context.arrays[name], self._stored(name), np.intp(0)
        for index, lengths, place in zip(
            array.indices, stored.lengths, array.in_nesting_order(places), strict=False
        ):
            offset = np.asarray(place).astype(np.intp) - start_of(index)
            if np.any(beyond := (offset < 0) | (offset >= lengths[position])):
                at = ", ".join(
                    str(int(np.broadcast_to(k, beyond.shape).flat[beyond.argmax()])) for k in places
                )
                raise InputError(f"{name}[{at}] is needed, and the values of {name} do not reach it.")
            position = (np.cumsum(lengths) - lengths)[position] + offset
        return position

    def _stored(self, name: str) -> Stored:
        array = self.context.arrays[name]
        if name not in self.arrays and array.meaning is not None:
            places, lengths = dict[str, Array](), list[Array]()
            for index in array.indices:
                wider, counts = self.spread(
                    places, index.symbol.name, sp.Integer(start_of(index)), index.last
                )
                places, lengths = dict(wider), [*lengths, counts]
            numbers = np.broadcast_to(self.statistic(array.meaning, places), lengths[-1].sum())
            self.arrays[name] = Stored(numbers, tuple(lengths))
        if name not in self.arrays:
            raise InputError(f"Values for {name} are needed, as a list.")
        return self.arrays[name]

    def statistic(self, meaning: sp.Expr, places: Places | None = None) -> Array:
        """A least-squares slope is 0/0 where nothing varies. It is then only ever multiplied by 0."""
        factors = (factor.as_base_exp() for factor in sp.Mul.make_args(meaning))
        below, rows = sp.Mul(*(base for base, power in factors if power == -1)), self.evaluator(places or {})
        return np.where(rows(below) == 0, 0.0, rows(meaning))

    def put_in(self, expr: sp.Basic) -> sp.Basic:
        """A number for each sum and product that has one, and a table for each that other symbols enter."""
        if isinstance(expr, sp.Integral | sp.Sum) and expr.has(OverIndex):
            inside = copy.copy(self)
            inside.scalars = {
                name: v for name, v in self.scalars.items() if name not in map(str, expr.variables)
            }
            return expr.func(*map(inside.put_in, expr.args))
        if not isinstance(expr, OverIndex):
            return expr.func(*map(self.put_in, expr.args)) if expr.has(OverIndex) else expr
        if self.has_numbers_for(expr):
            return self.number(expr)
        if isinstance(expr, IndexProduct):
            return sp.Mul(
                *(self._tabled(term, indices) for term, indices, _ in factors_of(expr, self.context))
            )
        if not isinstance(expr, IndexSum):
            raise UndecidedError(f"{expr} has no numerical value that symprior can compute.")
        term, indices, _ = opened(expr, self.context)
        return sp.log(self._tabled(sp.exp(term), indices), evaluate=False)

    def _tabled(self, term: sp.Expr, indices: tuple[Index, ...]) -> sp.Expr:
        inner = {n: sp.Symbol(f"_inner{k}") for k, n in enumerate(outermost(term)) if moving(n, indices)}
        term, places = self.put_in(term.xreplace(inner)), self.rows(indices)
        sources = {s: s for s in moving(term, indices)} | {s: node for node, s in inner.items()}
        *columns, _ = np.broadcast_arrays(
            *(self.value(s, places) for s in sources.values()), places[indices[0].symbol.name]
        )
        if not columns:
            return term ** len(places[indices[0].symbol.name])
        return DataProduct.of(term, list(sources), np.column_stack(columns).astype(float))


class Rows(WithIntegrals):
    """Evaluates a formula once for each value of some indices."""

    def __init__(self, columns: Columns, places: Places) -> None:
        super().__init__({})
        self.columns, self.places = columns, places

    def _evaluate(self, expr: sp.Basic) -> Array:
        if expr.is_Symbol:
            return self._of_symbol(expr)
        if isinstance(expr, Element):
            return self.columns.entries(expr.name, list(map(self._value, expr.places)))
        if isinstance(expr, IndexProduct):
            sign, size = self._log(expr)
            return sign * np.exp(size)
        if isinstance(expr, OverIndex):
            inner, counts = self._inside(expr)
            terms = inner._value(expr.term)
            if not np.isfinite(terms).all():  # as where e^u/(1 + e^u) overflows
                sign, size = inner._log(expr.term)
                terms = np.where(np.isfinite(terms), terms, sign * np.exp(size))
            return self._reduced(
                {sp.Add: np.add, sp.Max: np.maximum, sp.Min: np.minimum}[expr.combine], terms, counts
            )
        value = super()._evaluate(expr)
        if expr.is_Add:
            return np.where(
                abs(value) < _CANCELLED * sum(abs(self._value(term)) for term in expr.args), 0.0, value
            )
        return value

    def _evaluate_log(self, expr: sp.Basic) -> tuple[Array, Array]:
        if isinstance(expr, IndexProduct):
            inner, counts = self._inside(expr)
            sign, size = inner._log(expr.term)
            return self._reduced(np.multiply, sign, counts), self._reduced(np.add, size, counts)
        if isinstance(expr, Element | OverIndex):
            return np.sign(value := self._value(expr)), np.log(np.abs(value))
        return super()._evaluate_log(expr)

    def _of_symbol(self, symbol: sp.Symbol) -> Array:
        columns, name = self.columns, symbol.name
        if name in self.places:
            return self.places[name].astype(float)
        if name not in columns.scalars and (element := element_of(symbol)) is not None:
            return self._value(element)
        if name not in columns.scalars:
            own = columns.context.declarations.get(columns.context.named.get(name))
            if own is None or own.meaning is None:
                raise InputError(f"A value for {name} is needed.")
            columns.scalars[name] = columns.statistic(own.meaning)
        return np.float64(columns.scalars[name])

    def _inside(self, node: OverIndex) -> tuple[Rows, Array]:
        tick()
        outer = self.places if letters_in(node).intersection(self.places) else {}
        places, counts = self.columns.spread(outer, node.limits[0].name, *node.limits[1:])
        return self.columns.evaluator(places), counts if outer else counts[0]

    @staticmethod
    def _reduced(combine: np.ufunc, terms: Array, counts: Array) -> Array:
        terms, empty = np.broadcast_to(terms, np.sum(counts)), combine.identity
        if not np.ndim(counts):
            return combine.reduce(terms, initial=empty) if empty is not None else combine.reduce(terms)
        found = np.full(len(counts), np.nan if empty is None else float(empty))
        found[counts > 0] = (
            combine.reduceat(terms, (np.cumsum(counts) - counts)[counts > 0]) if len(terms) else []
        )
        return found

    def rare(self, expr: sp.Expr) -> tuple[Array, Array]:
        """What the library cannot do on arrays is done on plain symbols that hold the same numbers."""
        names = {node: sp.Dummy() for node in outermost(expr)}
        names |= {element: sp.Dummy() for element in expr.xreplace(names).atoms(Element)}
        plain = expr.xreplace(names)
        sources = {s: s for s in plain.free_symbols} | {s: part for part, s in names.items()}
        return WithIntegrals({s: self._value(part) for s, part in sources.items()}).rare(plain)
