"""Formulas with entries such as y[i], brought to ones in plain symbols."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import sympy as sp

from symprior.algebra.kernels import coefficients, depends
from symprior.algebra.products import factored
from symprior.algebra.signs import is_nonnegative, is_positive, sign
from symprior.core.context import Context
from symprior.core.display import SampleMax
from symprior.core.domains import HALF_LINE, REAL_LINE, Domain
from symprior.core.errors import UndecidedError
from symprior.core.known import require_known

_Key: TypeAlias = sp.Indexed | tuple[sp.Expr, sp.Expr, sp.Expr]  # an entry, or a sum's term and ends
_LONGEST_WRITTEN_OUT = 20
_INDEX = sp.Dummy("index")  # stands for any sum's index, whose name does not matter


def _domain_of(entry: sp.Indexed, context: Context) -> Domain:
    """Every entry of y lies in the set that was declared for y."""
    require_known(entry)
    domain = context[context.named[entry.base.name]]
    if not domain.free_symbols.isdisjoint(context.with_role("data")):
        raise UndecidedError(f"The set of {entry} depends on the other data.")
    return domain


def _as_symbols(entries: set[sp.Indexed], context: Context) -> tuple[dict[sp.Indexed, sp.Symbol], Context]:
    symbols = {}
    for entry in sorted(entries, key=str):
        symbols[entry], context = context.extended(str(entry), _domain_of(entry, context))
    return symbols, context


def mentions(expr: sp.Basic, symbols: Iterable[sp.Symbol]) -> bool:
    """By name, so that y[1] mentions y."""
    return not {s.name for s in symbols}.isdisjoint(s.name for s in expr.free_symbols if s.is_Symbol)


def with_statistics_spelt_out(expr: sp.Basic, context: Context) -> sp.Basic:
    meanings = {
        s: d.meaning
        for s, d in context.declarations.items()
        if d.meaning is not None and s not in context.numbers
    }
    return context.adopt(expr.xreplace(meanings))


def written_out(
    expr: sp.Basic, sizes: Mapping[sp.Symbol, sp.Expr], context: Context
) -> tuple[sp.Basic, dict[sp.Symbol, sp.Indexed], Context]:
    """At these small sizes, with a symbol for each entry. Also the entry that each stands for, and their context."""

    def opened(node: sp.Basic) -> sp.Basic:
        if isinstance(node, sp.Sum | sp.Product | SampleMax) and node.has(sp.Indexed):
            term, *inner, (index, first, last) = node.args
            if not (first.is_Integer and last.is_Integer and -1 <= last - first < _LONGEST_WRITTEN_OUT):
                raise UndecidedError(f"{node} has too many terms to write out.")
            term = node.func(term, *inner) if inner else term
            join = (
                node.pick if isinstance(node, SampleMax) else sp.Add if isinstance(node, sp.Sum) else sp.Mul
            )
            return join(*(opened(term.xreplace({index: sp.Integer(k)})) for k in range(first, last + 1)))
        return node.func(*map(opened, node.args)) if node.has(sp.Sum, sp.Product, SampleMax) else node

    expr = opened(expr.xreplace(sizes))
    symbols, context = _as_symbols(
        expr.atoms(sp.Indexed), context.on({s: Domain.lattice(v, v) for s, v in sizes.items()})
    )
    return expr.xreplace(symbols), {symbol: entry for entry, symbol in symbols.items()}, context


class Totals:
    """Gives a symbol to each sum that linearity cannot take apart, and to each entry outside a sum.

    What holds for any values of these symbols holds for the sums. The reverse fails, since sums may be related.
    """

    def __init__(self, context: Context) -> None:
        self.context = context
        self.values: dict[_Key, sp.Expr] = {}
        self.meanings: dict[sp.Symbol, sp.Basic] = {}
        for statistic, declaration in context.declarations.items():
            if (
                declaration.meaning is not None
                and declaration.meaning.has(sp.Sum)
                and context.has_the_sample_of(declaration.meaning)
            ):
                self._learn(statistic, context.adopt(declaration.meaning))

    def _learn(self, statistic: sp.Symbol, definition: sp.Expr) -> None:
        """Write a sum in the statistic that the context already has for it: Σy is n ȳ."""
        hidden = self.hidden(definition)
        terms = coefficients(hidden, tuple(self.meanings), self.context)
        for total in self.context.ordered(self.meanings):
            rest = sp.Add(*(c * term for term, c in terms.items() if term != total))
            if total in terms and not depends(rest, [total]) and 0 not in sign(terms[total], self.context):
                solved = {total: (statistic - rest) / terms[total]}
                self.values = {key: value.xreplace(solved) for key, value in self.values.items()}
                return

    def moving_with(self, variables: Sequence[sp.Symbol]) -> list[sp.Symbol]:
        """The symbols that stand for something which one of the variables enters."""
        found: list[sp.Symbol] = []
        for symbol, meaning in self.meanings.items():
            if mentions(meaning, [*variables, *found]):
                found.append(symbol)
        return found

    def hidden(self, expr: sp.Basic) -> sp.Basic:
        if not expr.has(sp.Indexed):
            return expr
        if isinstance(expr, sp.Indexed):
            return self._symbol(expr, _domain_of(expr, self.context))
        if isinstance(expr, sp.Sum) and len(expr.limits) == 1 and expr.limits[0][2].is_finite is not False:
            return self._by_linearity(expr)
        if isinstance(expr, sp.Sum | sp.Product | sp.Integral | sp.Derivative | SampleMax):
            raise UndecidedError(f"{expr} could not be taken apart.")
        return expr.func(*map(self.hidden, expr.args))

    def _symbol(self, key: _Key, domain: Domain) -> sp.Expr:
        if key not in self.values:
            self.values[key], self.context = self.context.extended(f"total{len(self.values)}", domain)
            self.meanings[self.values[key]] = sp.sympify(key)
        return self.values[key]

    def _by_linearity(self, total: sp.Sum) -> sp.Expr:
        ((index, first, last),) = total.limits
        if not is_nonnegative(last - first + 1, self.context):
            raise UndecidedError(f"The range of {total} may run backwards.")
        inner = sorted(total.function.atoms(sp.Sum), key=sp.default_sort_key)
        if any(index in part.free_symbols for part in inner):
            raise UndecidedError(f"{total} could not be taken apart.")
        term = total.function.xreplace({part: self.hidden(part) for part in inner})
        i, context = self.context.extended("index", Domain.lattice(first, last))
        term = term.xreplace({index: i})
        symbols, context = _as_symbols(term.atoms(sp.Indexed), context)
        entries, found = {symbol: entry for entry, symbol in symbols.items()}, []
        fixed = {symbol: self.hidden(entry) for symbol, entry in entries.items() if not depends(entry, [i])}
        variables = (i, *(symbol for symbol in entries if symbol not in fixed))
        for statistic, coefficient in coefficients(term.xreplace(symbols), variables, context).items():
            key = (factored(statistic, context).xreplace(entries).xreplace({i: _INDEX}), first, last)
            is_above = is_positive(statistic, context) and is_nonnegative(last - first, context)
            value = (
                last - first + 1
                if statistic == 1
                else self._symbol(key, HALF_LINE if is_above else REAL_LINE)
            )
            found.append(coefficient.xreplace(fixed) * value)
        return sp.Add(*found)
