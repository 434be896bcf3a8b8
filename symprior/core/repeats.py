"""Putting a formula under a sum or a product over an index, and taking it out again."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import sympy as sp

from symprior.core.arrays import Element, Index, IndexProduct, OverIndex, element_of, letters_in, stem
from symprior.core.contents import has, nodes_in
from symprior.core.context import Context
from symprior.core.display import Factors


class Repeated(NamedTuple):
    """A typical term, with the context that declares its entries."""

    term: sp.Expr
    indices: tuple[Index, ...]  # outermost first
    context: Context


def _bound(letter: str, **assumptions: bool) -> sp.Dummy:
    """The same for a letter wherever it is bound, so that equal sums are equal."""
    return sp.Dummy(letter, dummy_index=zlib.crc32(letter.encode()), **assumptions)


def bound_index(letter: str) -> sp.Dummy:
    return _bound(letter, integer=True)


def _with_dummies(expr: sp.Basic, is_at_risk: Callable[[sp.Symbol], bool]) -> sp.Basic:
    """Keep the variables of integrals and sums from a substitution that is meant for their namesakes outside."""

    def renamed(total: sp.Integral | sp.Sum) -> sp.Expr:
        return total.xreplace(
            {x: _bound(stem(x), **x.assumptions0) for x in filter(is_at_risk, total.variables)}
        )

    return expr.xreplace({total: renamed(total) for total in nodes_in(expr, sp.Integral, sp.Sum)})


def moving(expr: sp.Basic, indices: Iterable[Index]) -> tuple[sp.Symbol, ...]:
    """The symbols that change with these indices."""
    letters = {index.symbol.name for index in indices}
    return tuple(sorted((s for s in expr.free_symbols if not letters_in(s).isdisjoint(letters)), key=str))


def closed(kind: type[OverIndex], term: sp.Expr, indices: Sequence[Index], context: Context) -> sp.Expr:
    term = _with_dummies(term, lambda x: bool(indices and element_of(x)))
    for index in reversed(indices):
        term = term.xreplace({s: element_of(s) or s for s in moving(term, [index])})
        bound = bound_index(index.symbol.name)
        letters = (s for s in nodes_in(term, sp.Symbol) if s.name == bound.name)
        term = kind(term.xreplace(dict.fromkeys(letters, bound)), sp.Tuple(bound, index.first, index.last))
    return context.adopt(term)


def opened(node: OverIndex, context: Context) -> Repeated:
    bound, first, last = node.limits
    term = node.term_at(letter := sp.Symbol(bound.name))
    term = term.xreplace({e: e.symbol for e in nodes_in(term, Element) if not has(e, sp.Dummy)})
    context = context.with_index(bound.name, first).having(term)
    return Repeated(context.adopt(term), (Index(context.adopt(letter), last, first),), context)


def factors_of(whole: sp.Expr, context: Context) -> list[Repeated]:
    """A product as typical terms, each with the indices that it runs over. None holds another product."""
    if isinstance(whole, Factors):
        return [line for part in whole.args for line in factors_of(part, context)]
    found, single = list[Repeated](), []
    for factor in sp.Mul.make_args(whole):
        base, power = factor.as_base_exp()
        if isinstance(base, IndexProduct):
            term, outer, inside = opened(base, context)
            found += (Repeated(t**power, outer + inner, c) for t, inner, c in factors_of(term, inside))
        else:
            single.append(factor)
    return [Repeated(sp.Mul(*single), (), context), *found] if single else found


def throughout(expr: sp.Basic, change: Callable[[sp.Basic, Context], sp.Basic], context: Context) -> sp.Basic:
    """Apply `change` to a formula, and to the typical term of every sum and product in it."""

    def inside(node: OverIndex) -> sp.Expr:
        term, indices, wider = opened(node, context)
        return closed(type(node), throughout(term, change, wider), indices, context)

    return change(expr.xreplace({node: inside(node) for node in outermost(expr)}), context)


def put_throughout(expr: sp.Basic, values: Mapping[sp.Symbol, sp.Expr], context: Context) -> sp.Basic:
    """Substitute under sums and products too. A typical entry's formula serves for every entry of its array."""
    by_name = {stem(x): value for x, value in values.items()}

    def value_of(x: sp.Symbol) -> sp.Expr:
        entry = element_of(x)
        return by_name[x.name] if entry is None else context.arrays[entry.name].at(entry, by_name[entry.name])

    def once(part: sp.Basic, inside: Context) -> sp.Basic:
        symbols = (
            s for s in part.free_symbols if stem(s) in by_name and not (s.is_Dummy or inside.is_array(s))
        )
        changes = {s: value_of(s) for s in symbols}
        return inside.having(*changes.values()).adopt(part.xreplace(changes))

    context = context.having(expr)
    return throughout(context.adopt(_with_dummies(expr, lambda x: stem(x) in by_name)), once, context)


def outermost(expr: sp.Basic) -> list[OverIndex]:
    found, pending = dict[OverIndex, None](), [expr] if has(expr, OverIndex) else []
    while pending:
        if isinstance(node := pending.pop(), OverIndex):
            found[node] = None
        else:
            pending += node.args
    return list(found)


def is_under_an_index(expr: sp.Basic, variables: Iterable[sp.Symbol]) -> bool:
    """Whether a variable enters one of its sums or products."""
    return has(expr, OverIndex) and not sp.Tuple(*outermost(expr)).free_symbols.isdisjoint(variables)


def is_unnamed(symbol: sp.Basic) -> bool:
    """Whether it is a statistic that a page writes out. No name that a user types starts so."""
    return bool(symbol.is_Symbol and symbol.name.startswith("_"))


def spelt_out(
    expr: sp.Basic,
    context: Context,
    wanted: Callable[[sp.Symbol], bool] = lambda symbol: True,
    definitions: Mapping[sp.Symbol, sp.Expr] | None = None,
) -> sp.Basic:
    """With sums in place of the statistics of arrays. `definitions` are for those that stand for numbers."""

    def once(part: sp.Basic, inside: Context) -> sp.Basic:
        meanings = {**inside.statistics, **(definitions or {})}
        symbols = filter(wanted, nodes_in(part, sp.Symbol).intersection(meanings))
        return part.xreplace({s: throughout(inside.adopt(meanings[s]), once, inside) for s in symbols})

    return throughout(expr, once, context) if context.statistics or definitions else expr
