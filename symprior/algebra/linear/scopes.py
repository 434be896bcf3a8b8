"""What is known in a derivation with matrices: its context, and the conditions that it has come to rest on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import sympy as sp

from symprior.algebra import signs
from symprior.algebra.conditions import parts_of, positive_parts
from symprior.algebra.linear.definiteness import Definiteness
from symprior.algebra.positivity import ANY, NONNEGATIVE, POSITIVE, Signs
from symprior.core import matrices as m
from symprior.core.arrays import IndexProduct, IndexSum, stem
from symprior.core.caches import cached
from symprior.core.claims import Conditions
from symprior.core.context import Context, Variable
from symprior.core.domains import HALF_LINE, REAL_LINE, Domain, Span
from symprior.core.matrices import numbers_of_matrices

_DOMAINS = {POSITIVE: HALF_LINE, NONNEGATIVE: Domain((Span(sp.S.Zero, sp.oo, low_closed=True),))}


class Flat(NamedTuple):
    """A formula in single numbers, with a symbol for each number that was made from matrices."""

    formula: sp.Basic
    context: Context
    meanings: Mapping[sp.Symbol, sp.Expr]

    def restored(self, expr: sp.Basic, context: Context) -> sp.Basic:
        meanings = {symbol.name: meaning for symbol, meaning in self.meanings.items()}
        own = {s: meanings[s.name] for s in expr.atoms(sp.Symbol) if s.name in meanings and not s.is_Dummy}
        return context.adopt(expr.xreplace(own))


@dataclass(frozen=True)
class Scope(Definiteness):
    def assuming(self, *conditions: sp.Basic) -> Scope:
        return replace(self, assumed=parts_of(*self.assumed, *conditions))

    def supposing(self, conditions: Iterable[sp.Basic]) -> Scope:
        """Each in its plainest form, given those before it. If one cannot hold, False is the last."""
        for condition in conditions:
            if sp.false not in self.assumed:
                self = self.assuming(*self.needs(condition))
        return self

    def beyond(self, earlier: Scope) -> Conditions:
        return tuple(condition for condition in self.assumed if condition not in earlier.assumed)

    def flattened(self, formula: sp.Basic, letter: str = "c") -> Flat:
        context, nodes = self.context.having(formula), numbers_of_matrices(formula)
        symbols: dict[sp.Expr, sp.Symbol] = {}
        for k, node in enumerate(nodes, 1):
            own = node.args[0].name if isinstance(node, m.Named) else f"{letter}{k if nodes[1:] else ''}"
            symbols[node] = sp.Symbol(context.fresh_name(own, avoid=map(str, symbols.values())))
        flat = context.adopt(formula.xreplace(symbols))
        facts = [fact.xreplace(symbols) for fact in positive_parts(self.assumed)]
        facts = [f for f in facts if not numbers_of_matrices(f) and f.free_symbols & flat.free_symbols]
        used = context.behind(sp.Tuple(flat, *facts).free_symbols)
        declared = [
            replace(d, values=None)
            for s, d in context.declarations.items()
            if s in used and d.array is None and context.space_of(s) is None
        ]
        declared += (Variable(s, self._domain_of(node)) for node, s in symbols.items())
        own = Context.of(declared)
        own = own.assuming(*map(own.adopt, facts))
        return Flat(own.adopt(flat), own, {own.adopt(symbol): node for node, symbol in symbols.items()})

    def _domain_of(self, node: sp.Expr) -> Domain:
        column, _ = m.as_entry(node) or (None, ())
        if (
            type(column) is m.MatrixVariable
            and column.shape[1] == 1
            and stem(column.symbol) in self.context.named
        ):
            own = self.context.named[stem(column.symbol)]
            stated = self.context.stated_for_each(own)
            return stated if self.context.declarations[own].role == "known" else stated.interior()
        return _DOMAINS.get(self._sign_of_a_node(node), REAL_LINE)

    @cached
    def sign(self, number: sp.Expr) -> Signs:
        if number.is_Rational:
            return frozenset({int(sp.sign(number))})
        flat = self.flattened(number)
        return signs.sign(flat.formula, flat.context)

    @cached
    def _sign_of_a_node(self, node: sp.Expr) -> Signs:
        if isinstance(node, m.MultiGamma) or node in positive_parts(self.assumed):
            return POSITIVE
        if isinstance(node, m.Named):
            return self.sign(node.definition)
        if isinstance(node, IndexSum | IndexProduct):
            term, scope = self.inside(node)
            may_be_empty = isinstance(node, IndexSum) and not self.is_positive(
                node.limits[2] - node.limits[1] + 1
            )
            if not scope.sign(term) <= NONNEGATIVE:
                return ANY
            return POSITIVE if scope.is_positive(term) and not may_be_empty else NONNEGATIVE
        if not isinstance(node, m.Trace | m.Determinant):
            return ANY
        matrix = node.args[0]
        if isinstance(node, m.Inner):
            right, middle = self._middle(matrix.args) or ((), ())
            is_on_a_diagonal = [type(x) for x in right] == [m.Unit] and all(map(self.is_definite, middle))
            return POSITIVE if is_on_a_diagonal else NONNEGATIVE if right else ANY
        if self.is_semidefinite(matrix):
            return POSITIVE if self.is_definite(matrix) else NONNEGATIVE
        is_a_pair = (
            isinstance(node, m.Trace) and isinstance(matrix, m.MatrixProduct) and len(matrix.args) == 2
        )
        return NONNEGATIVE if is_a_pair and all(map(self.is_semidefinite, matrix.args)) else ANY
