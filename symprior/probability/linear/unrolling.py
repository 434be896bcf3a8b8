"""A short column of unknowns as single numbers, where it meets each observation in a way that no master has."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import sympy as sp

from symprior.algebra.tidy import tidy
from symprior.core import matrices as m
from symprior.core.arrays import (
    Element,
    IndexProduct,
    IndexSum,
    OverIndex,
    element_of,
    letters_in,
    places_of,
    stem,
)
from symprior.core.context import Context, Variable
from symprior.core.data_product import DataProduct
from symprior.core.errors import InputError, UndecidedError
from symprior.core.repeats import opened, outermost
from symprior.core.shapes import transposed
from symprior.core.sizes import exact_number
from symprior.numeric.columns import Places
from symprior.numeric.floats import Array
from symprior.numeric.linear.values import MatrixValues

_MOST_ENTRIES = 8


def needs_unrolling(formula: sp.Expr, variables: Sequence[sp.Symbol], context: Context) -> bool:
    """Whether a column of real unknowns enters a function of each observation, and all else has numbers."""
    columns, whole = [x for x in variables if context.space_of(x)], m.written_out(formula)
    if not (columns and context.has_values) or any(map(context.is_array, variables)):
        return False
    spaces = (context.spaces[x.name] for x in columns)
    curved = (
        part
        for node in outermost(whole)
        for part in ([node] if isinstance(node, IndexProduct) else node.term.atoms(sp.Function))
    )
    return (
        any(part.has(*columns) for part in curved)
        and all(space.kind == "real" and space.shape[1] == 1 for space in spaces)
        and MatrixValues.observed(context).has_numbers_for(sp.Tuple(*(whole.free_symbols - set(variables))))
    )


class Unrolling:
    """`variables` are the single unknowns, in order, and `context` declares only them."""

    def __init__(self, variables: Sequence[sp.Symbol], context: Context) -> None:
        self.own, self.numbers, declared = (
            context,
            MatrixValues.observed(context),
            dict[str, list[Variable]](),
        )
        for x in variables:
            space, own = context.space_of(x), context.declarations[x]
            count = 0 if space is None else int(self.numbers.value(space.shape[0]))
            names = [sp.Symbol(context.fresh_name(f"{x.name}_{k + 1}")) for k in range(count)] or [own.symbol]
            declared[x.name] = [replace(own, symbol=name, space=None) for name in names]
        single = [own for entries in declared.values() for own in entries]
        if len(single) > _MOST_ENTRIES or any(own.domain.free_symbols for own in single):
            raise UndecidedError(
                f"With no closed form, numbers are found for up to {_MOST_ENTRIES} unknowns, on fixed ranges. "
                "Export the density with .to_stan() or .to_pymc(), and sample it."
            )
        self.context = Context.of(single)
        self.entries = {name: [self.context.adopt(d.symbol) for d in own] for name, own in declared.items()}
        self.variables = tuple(x for own in self.entries.values() for x in own)
        self.columns: dict[sp.Symbol, Array] = {}  # the observed numbers that move with the open index
        self.places: Places = {}

    def kernel(self, formula: sp.Expr) -> sp.Expr:
        """The factors for the rows become one, so that what cancels in each row does so exactly."""
        terms, rest = dict[sp.Tuple, sp.Expr](), sp.S.One
        for factor in map(_as_a_product, _factors(m.written_out(formula))):
            if isinstance(factor, IndexProduct):
                terms[factor.limits] = terms.get(factor.limits, 1) * factor.term
            else:
                rest *= factor
        whole = sp.Mul(
            self.of(rest), *(self.of(IndexProduct(term, limits)) for limits, term in terms.items())
        )
        return whole.as_independent(*self.variables, as_Add=False)[1]

    def of(self, node: sp.Basic) -> sp.Basic:
        """With SymPy's own matrices of entries in place of ours."""
        is_known = node.free_symbols and self.entries.keys().isdisjoint(map(stem, node.free_symbols))
        if is_known and isinstance(node, sp.Expr) and letters_in(node).isdisjoint(self.places):
            values = self.numbers.value(node)
            if any(
                not self.numbers.value(unit).any() for unit in node.atoms(m.Unit) if unit.place.is_Integer
            ):
                raise InputError("An entry was asked for that lies beyond the end of its column.")
            return sp.ImmutableMatrix(values).applyfunc(_exact) if np.ndim(values) else _exact(values)
        match node:
            case sp.Symbol():
                return self._observed(node, stem(node)) if is_known else self._unknown(node)
            case m.MatrixVariable():
                own = self.entries.get(stem(node.symbol))
                return sp.ImmutableMatrix(own) if own else self._observed(node, stem(node.symbol))
            case m.Transposed():
                return self.of(node.args[0]).T
            case m.MatrixProduct():
                return self._product(node.args)
            case m.MatrixSum():
                return functools.reduce(operator.add, map(self.of, node.args))
            case m.Trace():
                return self.of(node.args[0]).trace()
            case m.Determinant():
                return self.of(node.args[0]).det(method="berkowitz")
            case IndexSum() | IndexProduct() | m.MatrixIndexSum() if not self.places:
                return self._over_the_rows(node)
            case m.Node() | OverIndex():
                raise UndecidedError(
                    "There is no closed form, and the matrices could not be written entry by entry."
                )
        return node.func(*map(self.of, node.args)) if node.args else node

    def _unknown(self, x: sp.Symbol) -> sp.Symbol:
        (place,), own = places_of(x) or (sp.S.One,), self.entries[stem(x)]
        if not (place.is_Integer and 1 <= place <= len(own)):
            raise InputError(f"{x} is not among the {len(own)} entries of {stem(x)}.")
        return own[int(place) - 1]

    def _product(self, factors: Sequence[sp.Expr]) -> sp.Expr:
        """A unit row picks a row of the next factor, and a diagonal makes a sum over the rows."""
        for k, factor in enumerate(factors):
            before, after = factors[:k], factors[k + 1 :]
            if isinstance(factor, m.Diagonal) and before and after:
                unit = m.Unit(*factor.limits[::2])
                term = m.MatrixProduct(factor.term, *before, unit, m.Transposed(unit), *after)
                return self.of(m.MatrixIndexSum(term, factor.limits))
        word = list(factors)
        for k in reversed(range(len(word) - 1)):
            pair = word[k : k + 2]
            if (
                all(isinstance(own, m.Matrix) for own in pair)
                and (name := _with_a_row_picked(pair, self.places))
                and name not in self.entries
            ):
                word[k : k + 2] = [self._observed(m.MatrixProduct(*pair), name)]
        return functools.reduce(
            operator.mul, (f if isinstance(f, sp.MatrixBase) else self.of(f) for f in word)
        )

    def _observed(self, node: sp.Expr, name: str) -> sp.Expr:
        """A symbol for each of its numbers in a typical row: y[i], or x[i,1] to x[i,p]."""
        values, letter = self.numbers.value(node, self.places), sp.Symbol(next(iter(self.places)))
        places = getattr(element_of(getattr(node, "symbol", node)), "places", (letter,))
        if np.ndim(values) == 1:
            self.columns[node] = values
            return node
        columns = np.reshape(values, (len(values), -1)).T
        symbols = [Element.of(name, *places, k + 1).symbol for k in range(len(columns))]
        self.columns |= dict(zip(symbols, columns, strict=True))
        return sp.ImmutableMatrix(*np.shape(values)[1:], symbols)

    def _over_the_rows(self, node: OverIndex) -> sp.Expr:
        term, indices, _ = opened(node, self.own)
        self.places, self.columns = self.numbers.rows(indices), {}
        term, self.places = self.of(term), {}
        rows = np.column_stack(list(self.columns.values()))

        def table(own: sp.Expr) -> DataProduct:
            return DataProduct.of(own, list(self.columns), rows)

        def total(own: sp.Expr) -> sp.Expr:
            return (found := table(own)).total(found.term)

        if isinstance(node, IndexProduct):
            whole = table(term)
            return DataProduct(tidy(whole.term, whole.inside(self.context)), *whole.args[1:])
        return term.applyfunc(total) if isinstance(term, sp.MatrixBase) else total(term)


def _factors(formula: sp.Expr) -> Iterator[sp.Expr]:
    """With an exponential for each term of an exponent."""
    for factor in sp.Mul.make_args(formula):
        yield from map(sp.exp, sp.Add.make_args(factor.args[0])) if isinstance(factor, sp.exp) else [factor]


def _as_a_product(factor: sp.Expr) -> sp.Expr:
    """A power of a product over the rows is one, and so is e to a multiple of a sum over them."""
    base, power = factor.as_base_exp()
    if isinstance(base, IndexProduct):
        return IndexProduct(base.term**power, base.limits)
    weight, total = power.as_coeff_Mul()
    if base is sp.E and isinstance(total, IndexSum):
        return IndexProduct(sp.exp(weight * total.term), total.limits)
    return factor


def _with_a_row_picked(pair: Sequence[sp.Expr], places: Places) -> str | None:
    """The name X, for eᵢᵀX or Xᵀeᵢ."""
    for unit, matrix in ((transposed(pair[0]), pair[1]), (pair[1], transposed(pair[0]))):
        if isinstance(unit, m.Unit) and str(unit.place) in places and isinstance(matrix, m.MatrixVariable):
            return stem(matrix.symbol)
    return None


def _exact(value: float) -> sp.Rational:
    return exact_number(float(value))
