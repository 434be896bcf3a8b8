"""Whether a claim's two sides agree at some points: exactly, up to rounding, or up to a constant."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

import sympy as sp

from symprior.auditing.judging.claims import Claim
from symprior.auditing.judging.points import Point, Points, value_at
from symprior.numeric.precise import Number

Relation = Literal["equal", "near", "proportional", "shifted", "affine"]
Finding = Literal["holds", "fails", "mixed", "void"]
_TURNS = 10
_TO_CONFIRM, _TO_CONVICT = 4, 6  # trials


class Agreement(NamedTuple):
    """Up to a factor, a term or both that are free of `variables`, and with some decimals rounded."""

    relation: Relation
    variables: frozenset[sp.Symbol] = frozenset()
    rounded: tuple[sp.Symbol, ...] = ()


class Trial(NamedTuple):
    agrees: bool
    points: tuple[Point, ...]
    left: list[Number]
    right: list[Number]


def _balance(relation: Relation, a: Sequence[Number], b: Sequence[Number]) -> tuple[Number, Number]:
    """Two numbers that are equal if the sides are so related."""
    if relation == "proportional":
        return a[0] * b[1], a[1] * b[0]
    if relation == "shifted":
        return a[0] - a[1], b[0] - b[1]
    if relation == "affine":
        return (a[0] - a[1]) * (b[0] - b[2]), (a[0] - a[2]) * (b[0] - b[1])
    return a[0], b[0]


class Comparison:
    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self.is_numerical = sp.Tuple(claim.left, claim.right).has(sp.Integral, sp.Sum, sp.Subs)
        # Between close and far, a trial says nothing.
        self._close, self._far, self._noise = (
            (1e-7, 1e-4, 1e-9) if self.is_numerical else (1e-18, 1e-12, 1e-24)
        )
        self._values: dict[object, Number | None] = {}

    @functools.cached_property
    def points(self) -> Points:
        return Points(self.claim)

    @functools.cached_property
    def _may_cancel(self) -> bool:
        both = sp.Tuple(self.claim.left, self.claim.right)
        is_odd = any(
            limit[1].is_negative for part in both.atoms(sp.Integral, sp.Sum) for limit in part.limits
        )
        return is_odd or both.has(sp.Add, sp.Subs, sp.sin, sp.cos)

    def point(self, turn: int) -> Point:
        return self.points.fresh(turn)

    def value(self, side: sp.Expr, point: Point) -> Number | None:
        key = side, tuple(point.values())
        if key not in self._values:
            self._values[key] = value_at(side, point)
        return self._values[key]

    def _values_at(self, side: sp.Expr, points: Sequence[Point]) -> list[Number]:
        """At all of them, or at none."""
        values = list(
            itertools.takewhile(lambda v: v is not None, (self.value(side, point) for point in points))
        )
        return values if len(values) == len(points) else []

    def _agree(self, a: Number, b: Number, scale: Number = 0) -> bool | None:
        gap, size = abs(a - b), max(abs(a), abs(b), scale)
        if gap <= self._close * size:
            return True
        if size < self._noise and not (a and b):  # 0, if it is what is left of terms that cancel
            return True if self._may_cancel else None
        return False if gap > self._far * size and (size > self._noise or not self.is_numerical) else None

    def finding(self, agreement: Agreement, *, is_thorough: bool = False) -> tuple[Finding, Trial | None]:
        """With a counterexample. Unless it `is_thorough`, the first is enough for "fails"."""
        trials: list[Trial] = []
        for trial in itertools.islice(self._trials(agreement), _TO_CONVICT if is_thorough else _TO_CONFIRM):
            if not trial.agrees and not is_thorough:
                return "fails", trial
            trials.append(trial)
        failures = [trial for trial in trials if not trial.agrees]
        is_enough = len(trials) >= (2 if self.points.symbols else 1)
        if not failures:
            return "holds" if is_enough else "void", None
        # Small whole numbers agree by chance now and then, as n - y and y do at 4 and 2.
        has_counts = self.points.whole or any(domain.discrete for domain in self.claim.domains.values())
        by_chance = len(trials) // 3 if has_counts else 0
        return "fails" if is_enough and len(trials) - len(failures) <= by_chance else "mixed", failures[0]

    def _trials(self, agreement: Agreement) -> Iterator[Trial]:
        moves, misses = {"equal": 0, "affine": 2}.get(agreement.relation, 1), 0
        for turn in range(_TURNS if self.points.symbols else 1):
            first = self.point(turn)
            moved = [self.points.moved(first, agreement.variables, turn + _TURNS * k) for k in range(moves)]
            if first not in moved and (trial := self._trial(agreement, (first, *moved))) is not None:
                yield trial
            elif (misses := misses + 1) > max(3, turn) and self.is_numerical:
                return

    def _trial(self, agreement: Agreement, points: tuple[Point, ...]) -> Trial | None:
        right = self._values_at(self.claim.right, points)
        left = right and self._values_at(self.claim.left, points)
        if not left or (len(points) > 1 and not any(left + right)):
            return None
        scale = max(map(abs, left + right)) * 1e-3 if agreement.relation == "shifted" else 0
        a, b = _balance(agreement.relation, left, right)
        agrees = self._agree(a, b, scale)
        if agreement.relation == "proportional" and not (any(left) and any(right)):
            agrees = False
        if not agrees and agreement.rounded and self._could_round_away(a - b, agreement, points):
            agrees = True
        return None if agrees is None else Trial(agrees, points, left, right)

    def _could_round_away(self, gap: Number, agreement: Agreement, points: tuple[Point, ...]) -> bool:
        """Each decimal may have been rounded up, or cut short."""
        low = high = gap
        for symbol in agreement.rounded:
            value, unit = (Fraction(str(part)) for part in self.claim.ledger.decimals[symbol][:2])
            changes = [0]
            for end in (value - unit / 2, value + unit * Fraction(999, 1000)):
                nudged = [point | {symbol: end} for point in points]
                left, right = (self._values_at(side, nudged) for side in (self.claim.left, self.claim.right))
                if left and right:
                    a, b = _balance(agreement.relation, left, right)
                    changes.append(a - b - gap)
            low, high = low + min(changes), high + max(changes)
        return bool(low <= 0 <= high)

    def gap(self) -> float | None:
        """Between two numbers, as a share of the larger. None for formulas, and beside 0."""
        if self.claim.symbols:
            return None
        a, b = (self.value(side, self.point(0)) for side in (self.claim.left, self.claim.right))
        return float(abs(a - b) / max(abs(a), abs(b))) if a and b else None

    def _side_with(self, symbol: sp.Symbol) -> sp.Expr:
        return self.claim.left if self.claim.left.has(symbol) else self.claim.right

    def matters(self, symbol: sp.Symbol) -> bool:
        """Whether the value of its side depends on it, and not merely the spelling."""
        pairs = (
            (self.point(turn), self.points.moved(self.point(turn), [symbol], turn))
            for turn in range(_TO_CONFIRM)
        )
        values = [found for pair in pairs if (found := self._values_at(self._side_with(symbol), pair))]
        return not values or not all(self._agree(a, b) for a, b in values)

    def shapes(self, symbol: sp.Symbol, variables: frozenset[sp.Symbol]) -> bool:
        """Whether it is in the kernel of its side, and not only in a constant factor."""
        for turn in range(_TO_CONFIRM):
            start = self.point(turn)
            moved = self.points.moved(start, variables or self.claim.symbols - {symbol}, turn)
            change = {symbol: self.points.moved(start, [symbol], turn)[symbol]}
            values = self._values_at(self._side_with(symbol), [start, moved, start | change, moved | change])
            if values and not self._agree(values[0] * values[3], values[1] * values[2]):
                return True
        return False
