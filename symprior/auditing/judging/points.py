"""Points at which to try a claim: inside the stated ranges, with counts whole and chances between 0 and 1."""

from __future__ import annotations

import math
import random
from collections.abc import Collection, Iterable
from fractions import Fraction

import mpmath
import sympy as sp

from symprior.auditing.judging.claims import Claim
from symprior.core.domains import REAL_LINE
from symprior.core.errors import SympriorError
from symprior.numeric.precise import Number, precise
from symprior.numeric.quadrature import integral_value
from symprior.parsing.functions import Large

Point = dict[sp.Symbol, Fraction]
_COUNTS = frozenset(["n", "m", "k", "N", "K", "J", "M"])
_TRIES = 30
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
        self._signs: dict[object, bool] = {}
        self._fresh: dict[int, Point] = {}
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

    def fresh(self, turn: int) -> Point:
        """Even turns keep below 1, and odd ones go above it."""
        if turn not in self._fresh:
            self._fresh[turn], unmet = self._attempts(self.fixed, self.symbols, turn)
            self.wanted = [w for w in self.wanted if w is not unmet]  # it may never be positive
        return self._fresh[turn]

    def moved(self, start: Point, moving: Collection[sp.Symbol], turn: int) -> Point:
        return self._attempts(start, [s for s in self.symbols if s in moving], 100 + turn)[0]

    def _attempts(self, start: Point, symbols: list[sp.Symbol], turn: int) -> tuple[Point, sp.Expr | None]:
        """With something that stayed negative, if all attempts failed."""
        draw, point, chosen, unmet = random.Random(turn), dict(start), symbols, None
        for attempt in range(_TRIES):
            for symbol in chosen:
                is_small = (turn % 2 == 0 if attempt < 3 else draw.random() < 0.5) or symbol in self.chances
                is_negative = (
                    (turn % 3 == 2 or attempt > 15) and symbol in self.domains and draw.random() < 0.5
                )
                point[symbol] = self._drawn(symbol, point, draw, is_small, is_negative)
            unmet = next((w for w in self.wanted if not self._is_positive(w, point)), None)
            if unmet is None and (point != start or not symbols):
                break
            # Only those to blame are drawn again, with any whose range they set.
            blamed = set(symbols) if unmet is None else unmet.free_symbols
            chosen = [
                s for s in symbols if s in blamed or blamed & self.domains.get(s, REAL_LINE).free_symbols
            ]
            if not chosen:
                break
        return point, unmet

    def _is_positive(self, expr: sp.Expr, point: Point) -> bool:
        own = {symbol: point[symbol] for symbol in expr.free_symbols}
        if (key := (expr, frozenset(own.items()))) not in self._signs:
            self._signs[key] = (value_at(expr, own) or 0) > 0
        return self._signs[key]

    def _drawn(
        self, symbol: sp.Symbol, point: Point, draw: random.Random, is_small: bool, is_negative: bool
    ) -> Fraction:
        span = draw.choice(self.domains.get(symbol, REAL_LINE).spans)
        low, high = _end(span.low, point), _end(span.high, point)
        if span.discrete and span.is_point and low is not None:
            return low
        if span.discrete or (symbol in self.whole and (low is None or high is None or high - low > 3)):
            first = min(2, math.ceil(high or 2) - 9) if low is None and high is not None and high < 4 else 2
            first = first if low is None else math.floor(low) + (not span.discrete)
            last = first + 9 if high is None else min(first + 9, math.ceil(high) - (not span.discrete))
            options = range(first, max(first, last) + 1)
            plain = [k for k in options if k > 1 and k not in point.values()]
            return Fraction(draw.choice(plain if len(options) > 3 and plain else options))
        value = Fraction(draw.choice(range(13, 88, 2) if is_small else range(115, 390, 10)), 100)
        value += Fraction(value in point.values(), 100)
        if low is not None and high is not None:
            return value if low < value < high else low + (high - low) * Fraction(draw.randint(13, 87), 100)
        if low is not None:
            return value if value > low else low + value
        value = -value if is_negative else value
        return value if high is None or value < high else high - abs(value)


def _end(end: sp.Expr, point: Point) -> Fraction | None:
    value = value_at(end, point) if end.free_symbols <= point.keys() else None
    return None if value is None else Fraction(float(value)).limit_denominator(10_000)
