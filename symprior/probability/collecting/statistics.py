"""Symbols for the sums that a product over indices comes to."""

from __future__ import annotations

import math
from collections.abc import Sequence

import sympy as sp

from symprior.algebra.positivity import NONNEGATIVE, NONPOSITIVE
from symprior.algebra.signs import sign
from symprior.analysis.summarised import from_summaries, within
from symprior.core.arrays import Array, Element, Index, IndexSum, letters_in
from symprior.core.claims import Statistics
from symprior.core.context import Context, Variable
from symprior.core.display import Relation
from symprior.core.domains import REAL_LINE, Domain, Span
from symprior.core.errors import InputError
from symprior.core.observations import Summaries
from symprior.core.repeats import is_unnamed, opened, outermost, spelt_out
from symprior.core.run import Run
from symprior.core.sizes import as_short_decimal
from symprior.numeric.columns import Columns


class Names:
    """A statistic is free of the `unknown`s, so it is a constant to the calculus. With observed data it is a number.

    One that depends on an index in `ranges`, as a group's mean does, is an entry of an array of its own.
    """

    def __init__(
        self,
        context: Context,
        unknown: Sequence[sp.Symbol],
        ranges: Sequence[Index] = (),
        summaries: Summaries | None = None,
    ) -> None:
        self.context, self.unknown, self.ranges, self.summaries = context, unknown, ranges, summaries
        self.definitions: dict[sp.Symbol, sp.Expr] = {}
        self.estimates: dict[sp.Expr, str] = {}  # that an unknown enters, with names only for the page

    def of_sums(self, expr: sp.Expr) -> sp.Expr:
        """With a symbol for each outermost sum, which the page writes out."""
        return expr.xreplace({node: self.of(node) for node in outermost(expr)})

    def of(self, formula: sp.Expr, *names: str) -> sp.Expr:
        """The formula itself, if it holds no sum or an unknown enters it."""
        known = {
            self.context.adopt(meaning): s
            for s, meaning in {**self.context.statistics, **self.definitions}.items()
        }
        if formula in known or not outermost(formula) or not formula.free_symbols.isdisjoint(self.unknown):
            return known.get(formula, formula)
        context, domain = self.context, self._range(formula)
        name = context.fresh_name(*names or ["_sum"])
        if indices := tuple(index for index in self.ranges if index.symbol.name in letters_in(formula)):
            array = Array(
                Element.of(name, *(sp.Symbol(i.symbol.name) for i in indices)), indices, domain, formula
            )
            self.context = context.declaring(Variable(sp.Symbol(name), REAL_LINE, array=array)).having(
                array.entry.symbol
            )
            name = str(array.entry)
        else:
            self.context = context.declaring(Variable(sp.Symbol(name), domain, meaning=self._value(formula)))
        self.definitions[self.context.named[name]] = formula
        return self.context.named[name]

    def in_means(self, expr: sp.Expr) -> sp.Expr:
        """With n ȳ in place of each plain sum of one array."""
        changes = {}
        for symbol in expr.free_symbols.intersection(self.definitions):
            total = self.definitions[symbol]
            if isinstance(total, IndexSum) and isinstance(total.term, Element):
                count = total.limits[2] - total.limits[1] + 1
                changes[symbol] = count * self.of(total / count, total.term.name + "_bar")
        return expr.xreplace(changes)

    def of_estimate(self, formula: sp.Expr, name: str) -> sp.Expr:
        found = self.of(formula, name)
        self.estimates |= {formula: name} if outermost(found) else {}
        return found

    def _value(self, formula: sp.Expr) -> sp.Expr:
        if self.summaries is not None:
            value = from_summaries(formula, self.summaries, self.context)
            return formula if value is None else within(value, self._range(formula), formula, self.context)
        if not (self.context.has_data and (columns := Columns(self.context)).has_numbers_for(formula)):
            return formula
        if not math.isfinite(value := float(columns.statistic(formula))):
            raise InputError(f"An observation has a density of 0 or infinity: {formula} has no finite value.")
        return as_short_decimal(value)

    def _range(self, formula: sp.Expr) -> Domain:
        signs, term = sign(formula, self.context), formula
        while isinstance(term, IndexSum):
            term = opened(term, self.context).term
        low, high = (
            sp.S.Zero if signs <= side else way * sp.oo for side, way in ((NONNEGATIVE, -1), (NONPOSITIVE, 1))
        )
        if term.is_integer and low == 0:
            return Domain.lattice(int(0 not in signs), high)
        if low == high or (
            0 not in signs
            and any(
                p.exp == -1 for p in sp.Mul.make_args(formula) if p.is_Pow and 0 in sign(p.base, self.context)
            )
        ):
            signs |= {0}
        return Domain((Span(low, high, sp.S.Zero, low == 0 and 0 in signs, high == 0 and 0 in signs),))

    def state(self, run: Run, *formulas: sp.Basic) -> None:
        """Go on in a context that has the statistics, and say what those in the formulas are."""
        declared = self.context.declarations
        order = sorted(declared, key=lambda s: s in self.unknown and not self.context.is_array(s))
        context = run.context = Context.of(declared[s] for s in order).assuming(*self.context.facts)
        used = sp.Tuple(*formulas).free_symbols
        for symbol in reversed(self.definitions):
            used |= self.definitions[symbol].free_symbols if symbol in used else set()
        if not (shown := {s: meaning for s, meaning in self.definitions.items() if s in used}):
            return
        claim, named = (
            Statistics(shown),
            tuple(Relation(s, "=", f) for s, f in shown.items() if not is_unnamed(s)),
        )
        run.add("statistics", claim, definitions=named) if named else run.establish(claim)
        left = {s: spelt_out(s, context, is_unnamed, shown) for s in shown if s in context.numbers}
        if left:
            run.remark("statistic-values", values=tuple(Relation(name, "=", s) for s, name in left.items()))
