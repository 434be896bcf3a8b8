"""Points at which to try a claim: inside the stated ranges, with counts whole and chances between 0 and 1."""

from __future__ import annotations

import functools
import random
from collections.abc import Iterable
from fractions import Fraction

import mpmath
import sympy as sp

from symprior.auditing.judging.claims import Claim
from symprior.core.errors import SympriorError
from symprior.numeric.precise import Number, precise
from symprior.numeric.quadrature import integral_value
from symprior.parsing.functions import Large

Point = dict[sp.Symbol, Fraction]
_COUNTS = frozenset(["n", "m", "k", "N", "K", "J", "M"])
_TRIES = 40
_ACCUMULATED = (sp.Integral, sp.Sum, sp.Product, sp.Subs)


def value_at(expr: sp.Expr, point: Point) -> Number | None:
    """None where it has no finite real value, or none that can be trusted."""
    try:
        value = precise(expr, point, 30, integral_value)
    except SympriorError:
        return None
    return value if mpmath.isfinite(value) else None


def _fraction(number: sp.Rational) -> Fraction:
    return Fraction(int(number.p), int(number.q))


class Points:
    def __init__(self, claim: Claim) -> None:
        both, self.domains, ledger = sp.Tuple(claim.left, claim.right), claim.domains, claim.ledger
        symbols = both.free_symbols.union(*(d.free_symbols for s, d in claim.domains.items() if both.has(s)))
        self.fixed = {s: _fraction(decimal.value) for s, decimal in ledger.decimals.items()}
        self.fixed |= {s: _fraction(s.value) for s in symbols if isinstance(s, Large)}
        self.symbols = self._in_order(sorted(symbols - self.fixed.keys(), key=str))
        self.counted: set[sp.Symbol] = set()  # whole, for the formula to make sense
        self.chances: set[sp.Symbol] = set()
        wanted = [*ledger.positives, *self._survey(both)]
        self.whole = self.counted | {
            s for s in self.symbols if s in ledger.nodes and ledger.nodes[s].text in _COUNTS
        }
        self.fresh = functools.cache(self)
        known = {*self.symbols, *self.fixed}
        self.wanted = [
            w
            for w in dict.fromkeys(wanted)
            if w.free_symbols and w.free_symbols <= known and not w.has(*_ACCUMULATED)
        ]

    def _in_order(self, symbols: list[sp.Symbol]) -> list[sp.Symbol]:
        """Each after those that its range mentions."""
        return sorted(symbols, key=lambda s: len(self.domains[s].free_symbols) if s in self.domains else 0)

    def _survey(self, both: sp.Basic) -> Iterable[sp.Expr]:
        """Note the counts and the chances, and yield what had better be positive."""
        for part in sp.preorder_traversal(both):
            if isinstance(part, sp.factorial | sp.binomial):
                self.counted |= part.args[-1].free_symbols if part.args[-1].is_Symbol else part.free_symbols
                yield from (part.args[0] + 1, part.args[-1] + 1, part.args[0] - part.args[-1] + 1)
            elif isinstance(part, sp.Sum | sp.Product):
                self.counted |= sp.Tuple(*(limit[1:] for limit in part.limits)).free_symbols
            elif isinstance(part, sp.log | sp.gamma | sp.beta):
                yield from part.args
            elif isinstance(part, sp.Integral):
                yield from (high - low for _, low, high in part.limits if (high - low).is_finite is not False)
            elif part.is_Pow and part.base == -1:
                self.counted |= part.exp.free_symbols
            elif part.is_Pow and not part.exp.is_Integer:
                yield part.base
            elif part.is_Add and len(part.args) == 2 and part.args[0] == 1 and (-part.args[1]).is_Symbol:
                self.chances.add(-part.args[1])

    def __call__(self, turn: int, start: Point | None = None, moving: Iterable[sp.Symbol] = ()) -> Point:
        """A fresh point, or `start` with some symbols moved. Even turns keep below 1, and odd ones go above it."""
        chosen, draw = (
            list(self.symbols if start is None else filter(set(moving).__contains__, self.symbols)),
            random.Random(turn),
        )
        for attempt in range(_TRIES):
            point = {**self.fixed, **(start or {})}
            for symbol in chosen:
                is_small = (turn % 2 == 0) if attempt < 4 else draw.random() < 0.5
                point[symbol] = self._drawn(
                    symbol, point, draw, is_small, may_be_negative=turn % 3 == 2 or attempt > 25
                )
            is_moved = start is None or any(point[s] != start[s] for s in chosen)
            unmet = next((w for w in self.wanted if not (value_at(w, point) or 0) > 0), None)
            if is_moved and unmet is None:
                return point
        self.wanted = [w for w in self.wanted if w is not unmet] if start is None else self.wanted
        return point

    def _drawn(
        self, symbol: sp.Symbol, point: Point, draw: random.Random, is_small: bool, may_be_negative: bool
    ) -> Fraction:
        domain = self.domains.get(symbol)
        span = draw.choice(domain.spans) if domain else None
        low, high = (_end(end, point) for end in (span.low, span.high)) if span else (None, None)
        if (span and span.discrete) or (
            symbol in self.whole and (low is None or high is None or high - low > 3)
        ):
            first = 2 if low is None else int(mpmath.floor(low)) + (not (span and span.discrete))
            last = first + 9 if high is None else int(mpmath.ceil(high)) - (not (span and span.discrete))
            options = (
                list(range(first, min(last, first + 9) + 1))
                if last >= first
                else list(range(last - 9, last + 1))
            )
            plain = [k for k in options if k > 1 and k not in point.values()]
            return Fraction(draw.choice(plain if len(options) > 3 and plain else options))
        is_small = is_small or symbol in self.chances
        value = (
            Fraction(draw.choice(range(13, 88, 2)), 100)
            if is_small
            else Fraction(draw.choice(range(115, 390, 10)), 100)
        )
        value += Fraction(value in point.values(), 100)
        if may_be_negative and domain and low is None and draw.random() < 0.5:
            value = -value
        if (low is None or value > low) and (high is None or value < high):
            return value
        if low is not None and high is not None:
            return low + (high - low) * Fraction(draw.randint(13, 87), 100)
        return low + abs(value) if low is not None else high - abs(value)  # type: ignore[operator]


def _end(end: sp.Expr, point: Point) -> Fraction | None:
    value = value_at(end, point) if end.free_symbols <= point.keys() else None
    return None if value is None else Fraction(float(value)).limit_denominator(10_000)
