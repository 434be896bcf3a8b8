"""A product over many numerical observations, kept as one factor and a table."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from symprior.core.arrays import element_of
from symprior.core.context import Context
from symprior.core.display import Inert
from symprior.core.domains import Domain, Span

Rows = NDArray[np.float64]


class Table(sp.Atom):
    """The observations, one in each row. SymPy sees an atom, so it never walks through them."""

    def __new__(cls, rows: Rows) -> Table:
        table = super().__new__(cls)
        table.rows, table.digest = rows, hashlib.sha256(rows.tobytes()).hexdigest()
        return table

    def __getnewargs__(self) -> tuple[Rows]:
        return (self.rows,)

    def _hashable_content(self) -> tuple[str]:
        return (self.digest,)

    def _sympystr(self, printer: sp.StrPrinter) -> str:
        return f"<{len(self.rows)} observations>"

    @functools.cached_property
    def tally(self) -> tuple[Rows, NDArray[np.intp]]:
        """The distinct rows in increasing order, and how often each occurs."""
        if self.rows.shape[1] > 1:
            return np.unique(self.rows, axis=0, return_counts=True)
        values, counts = np.unique(self.rows, return_counts=True)  # much faster than by rows
        return values[:, None], counts


class DataProduct(Inert):
    """DataProduct(term, Tuple(variables), table): the product of `term` over the table's rows."""

    @staticmethod
    def of(term: sp.Expr, data: Sequence[sp.Symbol], rows: Rows) -> DataProduct:
        bound = [sp.Dummy(x.name, real=True) for x in data]
        return DataProduct(term.xreplace(dict(zip(data, bound, strict=True))), sp.Tuple(*bound), Table(rows))

    @property
    def term(self) -> sp.Expr:
        return self.args[0]

    @property
    def variables(self) -> sp.Tuple:
        return self.args[1]

    @property
    def table(self) -> Table:
        return self.args[2]

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return self.term.free_symbols - set(self.variables)

    def total(self, term: sp.Expr) -> sp.Expr:
        """The sum of another term over the same rows."""
        if term.free_symbols.isdisjoint(self.variables):
            return len(self.table.rows) * term
        return sp.log(DataProduct(sp.exp(term, evaluate=False), *self.args[1:]), evaluate=False)

    def _eval_derivative(self, x: sp.Symbol) -> sp.Expr:
        term = self.term
        return self * self.total(term.args[0].diff(x) if isinstance(term, sp.exp) else term.diff(x) / term)

    def inside(self, context: Context, *, closed: bool = True) -> Context:
        """With each variable between its smallest and its largest value."""
        for x, column in zip(self.variables, self.table.rows.T, strict=True):
            low, high = as_typed(column.min()), as_typed(column.max())
            span = Span(low, high, sp.S.Zero, closed, closed) if low < high else Span.point(low)
            context = context.including(x, Domain((span,)))
        return context

    def _over(
        self, columns: Sequence[sp.IndexedBase | sp.Array], first: int, last: sp.Expr | int
    ) -> sp.Product:
        taken = {s.name for s in self.free_symbols}
        i = sp.Symbol(Context().fresh_name("i", "j", "k", avoid=taken), integer=True)
        entries = {x: column[i] for x, column in zip(self.variables, columns, strict=True)}
        return sp.Product(self.term.xreplace(entries), (i, first, last))

    def factors(self) -> sp.Expr:
        rows = (dict(zip(self.variables, map(as_typed, row), strict=True)) for row in self.table.rows)
        return sp.Mul(*map(self.term.xreplace, rows))

    def by_name(self, size: sp.Expr | None = None) -> sp.Product:
        """As it is printed: a product over x[1] to x[n]."""
        if entries := [entry for x in self.variables if (entry := element_of(sp.Symbol(x.name))) is not None]:
            letters = (s for entry in entries for s in sp.Tuple(*entry.places).atoms(sp.Symbol))
            term = self.term.xreplace({x: sp.Symbol(x.name) for x in self.variables})
            return sp.Product(term, (min(letters, key=str), 1, size or len(self.table.rows)))
        return self._over([sp.IndexedBase(x.name) for x in self.variables], 1, size or len(self.table.rows))

    def doit(self, **hints: object) -> sp.Product:
        """In plain SymPy, with the observations in arrays."""
        columns = [sp.Array([as_typed(value) for value in column]) for column in self.table.rows.T]
        return self._over(columns, 0, len(self.table.rows) - 1)


NUMERICAL = (sp.Integral, sp.Sum, DataProduct)  # their values come from floating point


def as_typed(value: float) -> sp.Rational:
    return sp.Rational(*Decimal(repr(float(value))).as_integer_ratio())


def with_sums_over_data(expr: sp.Basic) -> sp.Basic:
    """A sum over data is kept as the logarithm of a product, until that product is in plain SymPy."""

    def is_one(node: sp.Basic) -> bool:
        return (
            isinstance(node, sp.log)
            and isinstance(node.args[0], sp.Product)
            and isinstance(node.args[0].function, sp.exp)
        )

    def as_a_sum(log: sp.log) -> sp.Expr:
        weight, term = log.args[0].function.args[0].as_coeff_Mul()
        return weight * sp.Sum(term, *log.args[0].limits)

    return expr.replace(is_one, as_a_sum) if expr.has(sp.Product) else expr
