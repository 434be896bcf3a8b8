"""Where a symbol lives: a union of intervals, or of evenly spaced points."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import sympy as sp

from symprior.core.contents import symbols_in
from symprior.core.errors import InputError


@dataclass(frozen=True)
class Span:
    """An interval, or with a `step` the points low, low + step, ..., high."""

    low: sp.Expr
    high: sp.Expr
    step: sp.Expr = sp.S.Zero
    low_closed: bool = False
    high_closed: bool = False

    @staticmethod
    def lattice(low: sp.Expr, high: sp.Expr, step: sp.Expr = sp.S.One) -> Span:
        return Span(low, high, step, low != -sp.oo, high != sp.oo)

    @staticmethod
    def point(value: sp.Expr) -> Span:
        return Span.lattice(value, value)

    @property
    def discrete(self) -> bool:
        return self.step is not sp.S.Zero

    @property
    def origin(self) -> sp.Expr:
        """A point from which a lattice's steps are counted."""
        return next((end for end in (self.low, self.high) if not end.is_infinite), sp.S.Zero)

    @property
    def is_point(self) -> bool:
        return bool(self.low == self.high)

    def map(self, change: Callable[[sp.Expr], sp.Expr]) -> Span:
        return replace(self, low=change(self.low), high=change(self.high), step=change(self.step))

    def as_set(self) -> sp.Set:
        if not self.discrete:
            return sp.Interval(self.low, self.high, not self.low_closed, not self.high_closed)
        if self.is_point:
            return sp.FiniteSet(self.low)
        if self.step == 1 and (self.low, self.high) in _NAMED_LATTICES:
            return _NAMED_LATTICES[self.low, self.high]
        if self.step.is_Integer and not any(end.is_number and end.is_finite and not end.is_Integer
                                            for end in (self.low, self.high)):  # fmt: skip
            return sp.Range(self.low, self.high + 1, self.step)
        k = sp.Dummy("k")
        if self.low == -sp.oo:
            start, counts = (0, sp.S.Integers) if self.high == sp.oo else (self.high, sp.S.Naturals0)
            return sp.ImageSet(sp.Lambda(k, start - self.step * k), counts)
        count = sp.oo if self.high == sp.oo else sp.cancel((self.high - self.low) / self.step) + 1
        return sp.ImageSet(sp.Lambda(k, self.low + self.step * k), sp.Range(count))

    def contains(self, x: sp.Expr) -> sp.Basic:
        """The inequalities that put `x` between the ends."""
        if self.is_point:
            return sp.Eq(x, self.low)
        above = self.low == -sp.oo or (x >= self.low if self.low_closed else x > self.low)
        below = self.high == sp.oo or (x <= self.high if self.high_closed else x < self.high)
        return sp.And(above, below)


_NAMED_LATTICES = {
    (sp.S.One, sp.oo): sp.S.Naturals,
    (sp.S.Zero, sp.oo): sp.S.Naturals0,
    (-sp.oo, sp.oo): sp.S.Integers,
}


@dataclass(frozen=True)
class Domain:
    """Disjoint spans, in increasing order."""

    spans: tuple[Span, ...]

    @staticmethod
    def interval(low: sp.Expr | int, high: sp.Expr | int) -> Domain:
        return Domain((Span(sp.S(low), sp.S(high)),))

    @staticmethod
    def lattice(low: sp.Expr | int, high: sp.Expr | int) -> Domain:
        return Domain((Span.lattice(sp.S(low), sp.S(high)),))

    @staticmethod
    def from_set(values: sp.Set) -> Domain:
        spans = _spans(values)
        if not spans:
            raise InputError("A declared set is empty. Check that its lower end is below its upper end.")
        if len({span.discrete for span in spans}) > 1:
            raise InputError(f"{values} mixes intervals and single points. Use one kind or the other.")
        if all(span.low.is_number for span in spans):
            spans.sort(key=lambda span: float(span.low))
        return Domain(tuple(spans))

    @property
    def discrete(self) -> bool:
        return self.spans[0].discrete

    @property
    def low(self) -> sp.Expr:
        return self.spans[0].low

    @property
    def high(self) -> sp.Expr:
        return self.spans[-1].high

    @property
    def is_finite(self) -> bool:
        """Whether it has finitely many points."""
        return self.discrete and not (self.low.is_infinite or self.high.is_infinite)

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return {s for span in self.spans for end in (span.low, span.high, span.step) for s in symbols_in(end)}

    def map(self, change: Callable[[sp.Expr], sp.Expr]) -> Domain:
        return Domain(tuple(span.map(change) for span in self.spans))

    def at(self, values: Mapping[sp.Symbol, sp.Expr]) -> Domain:
        return self.map(lambda end: end.xreplace(values))

    def interior(self) -> Domain:
        if self.discrete:
            return self
        return Domain(tuple(Span(span.low, span.high) for span in self.spans))

    def closure(self) -> Domain:
        return Domain(tuple(replace(span, low_closed=True, high_closed=True) for span in self.spans))

    def as_set(self) -> sp.Set:
        if all(span.is_point for span in self.spans):
            return sp.FiniteSet(*(span.low for span in self.spans))
        parts = [span.as_set() for span in self.spans]
        return parts[0] if len(parts) == 1 else sp.Union(*parts, evaluate=False)

    def described(self, x: sp.Symbol) -> str:
        """In the text syntax, for a message."""
        parts = []
        for span in self.spans:
            below = "" if span.low == -sp.oo else f"{span.low} {'<=' if span.low_closed else '<'} "
            above = "" if span.high == sp.oo else f" {'<=' if span.high_closed else '<'} {span.high}"
            between = f"{x} = {span.low}" if span.is_point else f"{x} in {span.low}..{span.high}"
            parts.append(
                between if span.discrete else f"{below}{x}{above}" if below or above else f"{x} real"
            )
        return " or ".join(parts)

    def contains(self, x: sp.Expr) -> sp.Basic:
        return sp.Or(*(span.contains(x) for span in self.spans))


@dataclass(frozen=True)
class End:
    """`variable` tends to `point` from below (side -1) or from above (side +1)."""

    variable: sp.Symbol
    point: sp.Expr
    side: int

    def gap(self, value: sp.Expr) -> sp.Expr:
        """How far inside the range a value lies, from this end."""
        return self.side * (value - self.point)


REAL_LINE = Domain.interval(-sp.oo, sp.oo)
HALF_LINE = Domain.interval(0, sp.oo)
UNIT_INTERVAL = Domain.interval(0, 1)


def _spans(values: sp.Set) -> list[Span]:
    for (low, high), named in _NAMED_LATTICES.items():
        if values is named:
            return [Span.lattice(low, high)]
    if values is sp.S.EmptySet:
        return []
    if isinstance(values, sp.Interval):
        return [Span(values.start, values.end, sp.S.Zero, not values.left_open, not values.right_open)]
    if isinstance(values, sp.FiniteSet):
        return [Span.point(value) for value in values.args]
    if isinstance(values, sp.Union):
        return [span for part in values.args for span in _spans(part)]
    if isinstance(values, sp.Range):
        start, stop, step = values.args
        if start == stop:
            return []
        return [
            Span.lattice(start, stop - step, step) if step > 0 else Span.lattice(stop - step, start, -step)
        ]
    raise InputError(
        f"{values} cannot be used as a domain. Use an Interval, a Range, a FiniteSet, Reals, Integers, "
        "Naturals, Naturals0 or a union of them."
    )
