"""Looking for points at which two formulas differ. Finding none proves nothing."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import mpmath
import sympy as sp

from symprior.base.derivation import Witness
from symprior.base.numeric.crosscheck import TOLERANCE, differ, value_at
from symprior.base.numeric.points import Point, exact, points
from symprior.base.numeric.precise import precise
from symprior.base.numeric.quadrature import Inaccurate
from symprior.base.scope import Scope


def counterexample(
    left: sp.Expr,
    right: sp.Expr,
    scope: Scope,
    variables: Sequence[sp.Symbol] | None = None,
    conditions: Sequence[sp.Basic] = (),
    tries: int = 12,
) -> tuple[Witness | None, int]:
    """A witness against equality, or given `variables` against proportionality; and the points compared."""
    numerical = left.has(sp.Integral, sp.Sum) or right.has(sp.Integral, sp.Sum)
    rounded = any(d.meaning is not None and d.meaning.is_Float for d in scope.declarations.values())
    tolerance = TOLERANCE if numerical else 1e-9 if rounded else 1e-25
    symbols, compared = left.free_symbols | right.free_symbols | set(variables or ()), 0
    for group in _groups(scope, variables, conditions, min(tries, 3) if numerical else tries):
        try:
            a, b = ([value_at(side, point) for point in group] for side in (left, right))
        except Inaccurate:
            continue
        if not all(mpmath.isfinite(value) for value in (*a, *b)):
            continue
        if len(group) == 2 and not any(a) and left != 0:
            continue  # its constant factor vanishes here, which says nothing of its shape
        compared += 1
        if len(group) == 2:
            found = differ(a[0] * b[1], a[1] * b[0], tolerance) or any(
                (i == 0) != (j == 0) for i, j in zip(a, b, strict=True)
            )
        else:
            found = differ(a[0], b[0], tolerance) and not (numerical and abs(a[0] - b[0]) < 1e-9)
        if found:
            return Witness(tuple(exact(point, symbols) for point in group), _shown(a), _shown(b)), compared
    return None, compared


def _shown(values: list[Any]) -> tuple[sp.Float, ...]:
    return tuple(sp.Float(value, 20) for value in values)


def _groups(
    scope: Scope, variables: Sequence[sp.Symbol] | None, conditions: Sequence[sp.Basic], tries: int
) -> Iterator[list[Point]]:
    """Single points, or pairs that differ only in `variables`."""
    moderate, wide = points(scope, 48), points(scope, 48, wide=True)
    mixed = moderate[:3] + [
        p for pair in itertools.zip_longest(wide, moderate[3:]) for p in pair if p is not None
    ]
    usable = (p for p in mixed if all(precise(c, p, 20) is True for c in conditions))
    if variables is None:
        yield from ([point] for point, _ in zip(usable, range(tries), strict=False))
        return
    for first, _ in zip(usable, range(tries), strict=False):
        for other in mixed[:12]:
            moved = {**first, **{x: other[x] for x in variables}}
            inside = all(precise(scope[x].contains(x), moved, 20) is True for x in variables)
            if moved != first and inside and all(precise(fact, moved, 20) > 0 for fact in scope.facts):
                yield [first, moved]
                break
