"""The moves by which an integral is done, each with what a checker needs to redo it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import sympy as sp


class Move:
    pass


@dataclass(frozen=True)
class Rewriting(Move):
    """The integrands of `via` add up to that of `source`, on each part of its range."""


@dataclass(frozen=True)
class Substitution(Move):
    """The old variable is `inverse`, a monotone function of the new one."""

    inverse: sp.Expr


@dataclass(frozen=True)
class Reflection(Move):
    """The left half of a symmetric range is folded onto the right."""


@dataclass(frozen=True)
class Inversion(Move):
    """On the half line, the integrand at 1/x is added to that at x. The new variable is (x - 1)²/x."""


@dataclass(frozen=True)
class PeriodShift(Move):
    """Whole periods each give the same, and the variable may be moved by any `offset`."""

    offset: sp.Expr


@dataclass(frozen=True)
class Polar(Move):
    """The whole plane of `variables` is swept by centre + axes × r (cos φ, sin φ), where `new` is (r, φ)."""

    variables: tuple[sp.Symbol, ...]
    new: tuple[sp.Symbol, sp.Symbol]
    centre: sp.ImmutableMatrix
    axes: sp.ImmutableMatrix

    @property
    def point(self) -> dict[sp.Symbol, sp.Expr]:
        r, angle = self.new
        moved = self.centre + self.axes * sp.Matrix([r * sp.cos(angle), r * sp.sin(angle)])
        return dict(zip(self.variables, moved, strict=True))


@dataclass(frozen=True)
class Antiderivative(Move):
    function: sp.Expr


@dataclass(frozen=True)
class Enumeration(Move):
    """A finite sum is written out."""


@dataclass(frozen=True)
class Regulator(Move):
    """The value is the limit of the lemma's as `symbol` tends to 0."""

    symbol: sp.Symbol


@dataclass(frozen=True)
class Iteration(Move):
    """Several variables, integrated one at a time by the lemmas in order.

    That is sound for an integrand of one sign. One that is a weight times `signed` must converge absolutely: the
    first lemma then integrates the weight times 1 + signed², which is larger.
    """

    signed: sp.Expr | None = None


@dataclass(frozen=True)
class Cases(Move):
    """One lemma for each piece of a piecewise value."""


@dataclass(frozen=True)
class MasterUse(Move):
    """A multiple of a standard integral, differentiated `orders` times in each coefficient."""

    name: str
    arguments: Mapping[str, sp.Expr]
    orders: tuple[int, ...]
