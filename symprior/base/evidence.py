"""What a step offers a checker, beyond the formulas on its line."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import sympy as sp


@dataclass(frozen=True)
class End:
    """`variable` tends to `point` from below (side -1) or from above (side +1)."""

    variable: sp.Symbol
    point: sp.Expr
    side: int


@dataclass(frozen=True)
class Rewriting:
    """The integrands of `via` add up to that of `source`, on each part of its range."""


@dataclass(frozen=True)
class Substitution:
    """The old variable is `inverse`, a monotone function of the new one."""

    inverse: sp.Expr


@dataclass(frozen=True)
class Reflection:
    """The left half of a symmetric range is folded onto the right."""


@dataclass(frozen=True)
class PeriodShift:
    """Over a whole period the variable may be moved by any `offset`."""

    offset: sp.Expr


@dataclass(frozen=True)
class Antiderivative:
    function: sp.Expr


@dataclass(frozen=True)
class Enumeration:
    """A finite sum is written out."""


@dataclass(frozen=True)
class Regulator:
    """The value is the limit of the lemma's as `symbol` tends to 0."""

    symbol: sp.Symbol


@dataclass(frozen=True)
class Iteration:
    """Several variables, integrated one at a time by the lemmas in order.

    That is sound for an integrand of one sign. One that is a weight times `signed` must converge absolutely: the
    first lemma then integrates the weight times 1 + signed², which is larger.
    """

    signed: sp.Expr | None = None


@dataclass(frozen=True)
class Cases:
    """One lemma for each piece of a piecewise value."""


@dataclass(frozen=True)
class MasterUse:
    """A multiple of a standard integral, differentiated `orders` times in each coefficient."""

    name: str
    arguments: Mapping[str, sp.Expr]
    orders: tuple[int, ...]


@dataclass(frozen=True)
class Asserted:
    """A conclusion from an argument in words, which a checker cannot redo."""


@dataclass(frozen=True)
class Sample:
    """A product over `size` observations, written in statistics that have these definitions."""

    size: sp.Expr
    definitions: Mapping[sp.Symbol, sp.Expr]


@dataclass(frozen=True)
class Inverse:
    """Putting `inverse` (old symbol to formula) into `forward` (new symbol to formula) gives the identity."""

    forward: Mapping[sp.Symbol, sp.Expr]
    inverse: Mapping[sp.Symbol, sp.Expr]


@dataclass(frozen=True)
class FreeOf:
    """`expr` does not change with any of `variables`."""

    expr: sp.Basic
    variables: tuple[sp.Symbol, ...]


@dataclass(frozen=True)
class Varies:
    """`expr` takes different values at two points."""

    expr: sp.Expr
    points: tuple[Mapping[sp.Symbol, sp.Expr], ...]


@dataclass(frozen=True)
class Signed:
    """The sign of `expr` is always among `signs`."""

    expr: sp.Expr
    signs: frozenset[int]


@dataclass(frozen=True)
class Integrable:
    """The comparison function `expr` is integrable at `end` exactly when `condition` holds."""

    expr: sp.Expr
    end: End
    condition: sp.Basic
