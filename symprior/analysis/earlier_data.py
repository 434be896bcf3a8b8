"""The mean of a formula in data that other lines of a model draw, or that the same line drew earlier."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp

from symprior.algebra.cases import listed
from symprior.algebra.kernels import coefficients
from symprior.algebra.linearity import by_linearity
from symprior.algebra.tidy import tidy
from symprior.core.arrays import Element, Index, IndexSum, element_of, entries_in, reindexed, stem
from symprior.core.errors import UndecidedError
from symprior.core.joint import Factor, Sampling
from symprior.core.repeats import closed, moving

OneStep = Callable[[sp.Expr, Factor], sp.Expr]  # the mean of a statistic of a line's variable, given its past
_HIGHEST_MOMENT = 4


class EarlierData:
    """Averages by the tower rule, latest variable first. `context` grows to hold what the means mention."""

    def __init__(self, model: Sampling, one_step: OneStep) -> None:
        self.model, self.one_step, self.context = model, one_step, model.context

    def _adopted(self, expr: sp.Expr) -> sp.Expr:
        self.context = self.context.having(expr)
        return self.context.adopt(expr)

    def _line_of(self, x: sp.Symbol) -> Factor | None:
        """The line that draws it; None for a value that is known, as y[0] is."""
        entry = element_of(x)
        for factor in (f for f in self.model.factors if stem(x) in map(stem, f.variables)):
            own = element_of(factor.variables[0])
            if entry is None or own is None:
                return factor
            firsts = {index.symbol.name: index.first for index in factor.indices}
            pairs = zip(entry.places, own.places, strict=True)
            if all(a == b if b.is_Integer else not (a.is_Integer and a < firsts[str(b)]) for a, b in pairs):
                return factor
        return None

    def random_in(self, expr: sp.Basic) -> list[sp.Symbol]:
        return sorted((s for s in expr.free_symbols if self._line_of(s) is not None), key=str)

    def _comes_before(self, x: sp.Symbol, later: sp.Symbol) -> bool:
        names, seen = {stem(later)}, set[str]()
        while names - seen:
            seen |= names
            lines = (f for f in self.model.factors if not names.isdisjoint(map(stem, f.variables)))
            names = names | {stem(s) for f in lines for s in f.density.free_symbols}
        return stem(x) in names

    def mean(self, expr: sp.Expr, indices: tuple[Index, ...]) -> sp.Expr:
        """Of a term that runs over `indices`."""
        if not (random := self.random_in(expr := self._adopted(expr))):
            return expr
        latest = (x for x in random if not any(self._comes_before(x, y) for y in random if y != x))
        x, context = next(latest, None), self.context
        factor = None if x is None else self._line_of(x)
        if (
            x is None
            or factor is None
            or len(factor.variables) > 1
            or factor.censoring
            or context.is_array(x)
        ):
            raise _not_found(expr)
        if (values := listed(context[x])) is not None and len(values) == 2:  # any function of it is linear
            low, high = (expr.xreplace({x: value}) for value in values)
            expr = low + tidy((high - low) / (values[1] - values[0]), context) * (x - values[0])
        terms = coefficients(expr, (x,), context).items()
        found = sp.Add(*(c * (1 if t == 1 else self._of_one(t, x, factor, indices)) for t, c in terms))
        return self.mean(found, indices)

    def _of_one(
        self, statistic: sp.Expr, x: sp.Symbol, factor: Factor, indices: tuple[Index, ...]
    ) -> sp.Expr:
        (own,), entry, typical = factor.variables, element_of(x), element_of(factor.variables[0])
        statistic = statistic.xreplace({x: own})
        if entry is None or typical is None or not factor.indices:
            return self.one_step(statistic, factor)
        places = dict(zip(map(str, typical.places), entry.places, strict=True))
        past = [s for s in entries_in(factor.density, stem(x)) if s != own]
        firsts, drawn = ({i.symbol.name: i.first for i in part} for part in (indices, factor.indices))
        earliest = {k: reindexed(place, firsts) - drawn[k] for k, place in places.items()}
        if not all(
            gap.is_Integer and gap >= -bool(past) for gap in earliest.values()
        ) or statistic.free_symbols != {own}:
            raise _not_found(statistic)
        return self._adopted(
            reindexed(
                self._recurring(statistic, past, factor) if past else self.one_step(statistic, factor), places
            )
        )

    def _recurring(self, power: sp.Expr, past: list[sp.Symbol], factor: Factor) -> sp.Expr:
        """If m(t) = a m(t - 1) + b(t), then m(t) is a sum over the b's, and the start."""
        (x,), (before, *others), degree = factor.variables, past, power.as_base_exp()[1]
        index = next(
            (i for i in factor.indices if reindexed(x, {i.symbol.name: i.symbol - 1}).name == before.name),
            None,
        )
        if others or index is None or power not in (x**k for k in range(1, _HIGHEST_MOMENT + 1)):
            raise _not_found(power)
        t, letter = self.context.adopt(index.symbol), index.symbol.name
        terms = coefficients(self.one_step(power, factor), (before,), self.context)
        rate, rest = terms.pop(before**degree, sp.S.Zero), terms.pop(sp.S.One, sp.S.Zero)
        if moving(rate, [index]) or self.random_in(sp.Tuple(rate, rest, *terms.values())) or rate == 0:
            raise _not_found(power)
        for lower, coefficient in terms.items():
            if lower not in (before**k for k in range(1, degree)):
                raise _not_found(power)
            rest += coefficient * reindexed(
                self._recurring(lower.xreplace({before: x}), past, factor), {letter: t - 1}
            )
        s = sp.Symbol(self.context.fresh_name("s", "r", "q"))
        self.context = self.context.with_index(s.name, index.first)
        added = self._adopted(rate ** (t - s) * reindexed(rest, {letter: s}))
        start = self.mean(reindexed(power, {letter: index.first - 1}), ())
        total = closed(IndexSum, added, [Index(s, t, index.first)], self.context)
        return rate ** (t - index.first + 1) * start + (
            total if total.has(Element) else by_linearity(total, self.context)
        )


def _not_found(expr: sp.Expr) -> UndecidedError:
    return UndecidedError(f"The mean of {expr} over the data that come before it could not be found.")
