"""Whether a claim's two sides agree at some points: exactly, up to rounding, or up to a constant."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

import sympy as sp

from symprior.auditing.judging.claims import Claim
from symprior.auditing.judging.points import Point, Points, value_at
from symprior.numeric.precise import Number

Relation = Literal["equal", "proportional", "shifted", "affine"]
Finding = Literal["holds", "fails", "mixed", "void"]
_TURNS = 10
_ENOUGH = {"quick": 1, "confirm": 4, "convict": 6}


class Trial(NamedTuple):
    agrees: bool
    points: tuple[Point, ...]
    left: tuple[Number, ...]
    right: tuple[Number, ...]


class Comparison:
    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self.is_numerical = sp.Tuple(claim.left, claim.right).has(sp.Integral, sp.Sum, sp.Subs)
        # Between the two, a trial says nothing.
        self.close, self.far = (1e-7, 1e-4) if self.is_numerical else (1e-18, 1e-12)
        self.noise = 1e-9 if self.is_numerical else 1e-24
        self._values: dict[object, Number | None] = {}

    @functools.cached_property
    def points(self) -> Points:
        return Points(self.claim)

    def point(self, turn: int) -> Point:
        return self.points.fresh(turn)

    def value(self, side: sp.Expr, point: Point) -> Number | None:
        key = side, tuple(point.values())
        if key not in self._values:
            self._values[key] = value_at(side, point)
        return self._values[key]

    def _agree(self, a: Number, b: Number, scale: Number = 0) -> bool | None:
        gap, size = abs(a - b), max(abs(a), abs(b), scale)
        if gap <= self.close * size or (size < self.noise and not (a and b)):
            return True
        return False if gap > self.far * size and (size > self.noise or not self.is_numerical) else None

    def trials(
        self, relation: Relation, variables: Iterable[sp.Symbol], rounded: Sequence[sp.Symbol]
    ) -> Iterator[Trial]:
        moves = {"equal": 0, "affine": 2}.get(relation, 1)
        misses = 0
        for turn in range(_TURNS if self.points.symbols else 1):
            first = self.point(turn)
            points = (first, *(self.points(100 * k + turn, first, variables) for k in range(1, moves + 1)))
            trial = self._trial(relation, points, rounded) if not moves or first != points[1] else None
            misses += trial is None
            yield from [trial] if trial else []
            if self.is_numerical and misses > 3 and misses > turn:
                return

    def _trial(
        self, relation: Relation, points: tuple[Point, ...], rounded: Sequence[sp.Symbol]
    ) -> Trial | None:
        def sides(nudge: Point) -> tuple[list[Number], list[Number]] | None:
            right = [self.value(self.claim.right, point | nudge) for point in points]
            left = [] if None in right else [self.value(self.claim.left, point | nudge) for point in points]
            return None if None in (*left, *right) else (left, right)

        if (found := sides({})) is None or (len(points) > 1 and not any((*found[0], *found[1]))):
            return None
        a, b = _BALANCES[relation](*found)
        scale = max(map(abs, (*found[0], *found[1]))) * 1e-3 if relation == "shifted" else 0
        agrees = self._agree(a, b, scale)
        if relation == "proportional" and not (any(found[0]) and any(found[1])):
            agrees = False
        if not agrees and rounded:
            below, above = a - b, a - b
            for symbol in rounded:
                value, unit = (Fraction(str(part)) for part in self.claim.ledger.decimals[symbol][:2])
                ends = [
                    sides({symbol: end}) for end in (value - unit / 2, value + unit * Fraction(999, 1000))
                ]
                changes = [
                    0,
                    *((lambda p, q: p - q - (a - b))(*_BALANCES[relation](*end)) for end in ends if end),
                ]
                below, above = below + min(changes), above + max(changes)
            agrees = True if below <= 0 <= above else agrees
        return None if agrees is None else Trial(agrees, points, tuple(found[0]), tuple(found[1]))

    def finding(
        self, relation: Relation, variables: Iterable[sp.Symbol] = (), rounded: Sequence[sp.Symbol] = (), *,
        is_thorough: bool = False,
    ) -> tuple[Finding, Trial | None]:  # fmt: skip
        """With a counterexample. Unless it `is_thorough`, the first is enough for "fails"."""
        trials: list[Trial] = []
        for trial in self.trials(relation, list(variables), rounded):
            trials.append(trial)
            if (not trial.agrees and not is_thorough) or len(trials) == _ENOUGH[
                "convict" if is_thorough else "confirm"
            ]:
                break
        failures = [trial for trial in trials if not trial.agrees]
        is_enough = len(trials) >= (2 if self.points.symbols else 1)
        if not failures:
            return "holds" if is_enough else "void", None
        # Small whole numbers agree by chance now and then, as n - y and y do at 4 and 2.
        has_counts = self.points.whole or any(domain.discrete for domain in self.claim.domains.values())
        allowed = len(trials) // 3 if has_counts else 0
        is_everywhere = not is_thorough or (is_enough and len(trials) - len(failures) <= allowed)
        return "fails" if is_everywhere else "mixed", failures[0]

    def depends(self, side: sp.Expr, symbol: sp.Symbol) -> bool:
        """Whether its value does, and not merely its spelling."""
        if not side.has(symbol):
            return False
        pairs = ((self.point(turn), self.points(100 + turn, self.point(turn), [symbol])) for turn in range(4))
        values = ([self.value(side, point) for point in pair] for pair in pairs)
        agreements = [self._agree(*pair) for pair in values if None not in pair]
        return not agreements or not all(agreements)

    def shapes(self, symbol: sp.Symbol, variables: frozenset[sp.Symbol]) -> bool:
        """Whether it is in the kernel of its side, and not only in a constant factor."""
        side = self.claim.left if self.claim.left.has(symbol) else self.claim.right
        for turn in range(4):
            start = self.point(turn)
            moved, changed = (
                self.points(100 + turn, start, own)
                for own in (variables or self.claim.symbols - {symbol}, [symbol])
            )
            a, b, c, d = (
                self.value(side, p) for p in (start, moved, changed, moved | {symbol: changed[symbol]})
            )
            if None not in (a, b, c, d) and not self._agree(a * d, b * c):
                return True
        return False


_BALANCES: dict[Relation, Callable[[list[Number], list[Number]], tuple[Number, Number]]] = {
    "equal": lambda a, b: (a[0], b[0]),
    "proportional": lambda a, b: (a[0] * b[1], a[1] * b[0]),
    "shifted": lambda a, b: (a[0] - a[1], b[0] - b[1]),
    "affine": lambda a, b: ((a[0] - a[1]) * (b[0] - b[2]), (a[0] - a[2]) * (b[0] - b[1])),
}
