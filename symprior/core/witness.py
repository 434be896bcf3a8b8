"""Why a claim is false."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import sympy as sp
from immutabledict import immutabledict

Point = Mapping[sp.Symbol, sp.Expr]


@dataclass(frozen=True)
class Witness:
    """Both sides' values at some points, or the place where an integral diverges."""

    points: tuple[Point, ...]
    left: tuple[sp.Expr, ...] = ()
    right: tuple[sp.Expr, ...] = ()
    line: int | None = None  # the line that does not follow, counted from 1
    slip: str | None = None  # the usual mistake that explains the difference

    def __post_init__(self) -> None:
        object.__setattr__(self, "points", tuple(map(immutabledict, self.points)))
