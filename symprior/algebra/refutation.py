"""Looking for points at which two formulas differ. Finding none proves nothing."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import mpmath
import sympy as sp

from symprior.algebra.entries import mentions, with_statistics_spelt_out, written_out
from symprior.core.context import Context
from symprior.core.data_product import NUMERICAL
from symprior.core.display import SampleMax
from symprior.core.errors import UndecidedError
from symprior.core.functions import STAIRS
from symprior.core.witness import Witness
from symprior.numeric.crosscheck import TOLERANCE, differ, value_at
from symprior.numeric.points import Point, exact, points
from symprior.numeric.precise import Number, precise
from symprior.numeric.quadrature import Inaccurate
from symprior.numeric.small_samples import with_entries


def counterexample(
    left: sp.Expr,
    right: sp.Expr,
    context: Context,
    variables: Sequence[sp.Symbol] | None = None,
    conditions: Sequence[sp.Basic] = (),
    tries: int = 12,
    shown: Iterable[sp.Symbol] = (),
) -> tuple[Witness | None, int]:
    """A witness against equality, or given `variables` against proportionality; and the points compared."""
    if sp.Tuple(left, right).has(sp.Indexed):
        return _in_a_small_sample(left, right, context, variables, conditions, tries)
    numerical = left.has(*NUMERICAL) or right.has(*NUMERICAL)
    rounded = any(d.meaning is not None and d.meaning.is_Float for d in context.declarations.values())
    tolerance = TOLERANCE if numerical else 1e-9 if rounded else 1e-25
    symbols, compared = left.free_symbols | right.free_symbols | {*(variables or ()), *shown}, 0

    def witness_at(group: list[Point]) -> Witness | None:
        nonlocal compared
        try:
            a, b = ([value_at(side, point) for point in group] for side in (left, right))
        except Inaccurate:
            return None
        if not all(mpmath.isfinite(value) for value in (*a, *b)):
            return None
        if len(group) == 2 and not any(a) and left != 0:
            return None  # its constant factor vanishes here, which says nothing of its shape
        compared += 1
        if len(group) == 2:
            found = differ(a[0] * b[1], a[1] * b[0], tolerance) or any(
                (i == 0) != (j == 0) for i, j in zip(a, b, strict=True)
            )
        else:
            found = differ(a[0], b[0], tolerance) and not (numerical and abs(a[0] - b[0]) < 1e-9)
        return (
            Witness(tuple(exact(point, symbols) for point in group), _shown(a), _shown(b)) if found else None
        )

    for group in _groups(context, variables, conditions, min(tries, 3) if numerical else tries):
        if witness := witness_at(group):
            # Round numbers are easier to check by hand, but they are also where jumps lie.
            is_smooth = not numerical and not sp.Tuple(left, right).has(sp.Piecewise, sp.sign, *STAIRS)
            rounder = _rounded(group, context, conditions) if is_smooth else ()
            return next(filter(None, map(witness_at, rounder)), witness), compared
    return None, compared


def _in_a_small_sample(
    left: sp.Expr,
    right: sp.Expr,
    context: Context,
    variables: Sequence[sp.Symbol] | None,
    conditions: Sequence[sp.Basic],
    tries: int,
) -> tuple[Witness | None, int]:
    whole = with_statistics_spelt_out(sp.Tuple(left, right, *conditions), context)
    counted = {s for s in context.declarations if context[s].discrete and _counts_entries(s, whole)}
    sizes = exact(next(iter(points(context, 1)), {}), counted)
    try:
        (left, right, *conditions), entries, context = written_out(whole, sizes, context)
    except UndecidedError:
        return None, 0
    if variables is not None:
        variables = [*variables, *(s for s, entry in entries.items() if mentions(entry, variables))]
    witness, compared = counterexample(left, right, context, variables, conditions, tries)
    if witness is not None:
        named = ({**sizes, **{entries.get(s, s): v for s, v in point.items()}} for point in witness.points)
        witness = replace(witness, points=tuple(named))
    return witness, compared


def _counts_entries(symbol: sp.Symbol, expr: sp.Basic) -> bool:
    places = [limit for total in expr.atoms(sp.Sum, sp.Product, SampleMax) for limit in total.args[1:]]
    return sp.Tuple(*places, *(index for entry in expr.atoms(sp.Indexed) for index in entry.indices)).has(
        symbol
    )


def _rounded(group: list[Point], context: Context, conditions: Sequence[sp.Basic]) -> Iterator[list[Point]]:
    """The same points with their free coordinates rounded, coarsest first, where they stay inside."""
    free = [s for s in group[0] if s in context and context.declarations[s].meaning is None]
    needs = [*conditions, *(context[s].contains(s) for s in free)]
    for parts in (1, 2, 4, 10):
        moved = [
            point | {s: round(point[s] * parts) / parts for s in free if not context[s].discrete}
            for point in group
        ]
        if len(moved) == 2 and moved[1] == moved[0]:  # a pair that has merged is parted again
            moved[1] |= {s: moved[1][s] + 1 for s in free if group[1][s] != group[0][s]}
        if all(precise(need, point, 20) is True for need in needs for point in moved) and all(
            precise(fact, point, 20) > 0 for fact in context.facts for point in moved
        ):
            yield moved


def _shown(values: list[Number]) -> tuple[sp.Float, ...]:
    return tuple(sp.Float(value, 20) for value in values)


def _groups(
    context: Context, variables: Sequence[sp.Symbol] | None, conditions: Sequence[sp.Basic], tries: int
) -> Iterator[list[Point]]:
    """Single points, or pairs that differ only in `variables`."""
    moderate, wide = points(context, 48), points(context, 48, wide=True)
    mixed = moderate[:3] + [
        p for pair in itertools.zip_longest(wide, moderate[3:]) for p in pair if p is not None
    ]
    usable = (p for p in mixed if all(precise(c, p, 20) is True for c in conditions))
    if variables is None:
        yield from ([point] for point, _ in zip(usable, range(tries), strict=False))
        return
    for first, _ in zip(usable, range(tries), strict=False):
        for other in mixed[:12]:
            moved = {**first, **{x: other[x] for x in with_entries(variables, other)}}
            inside = all(precise(context[x].contains(x), moved, 20) is True for x in variables)
            if moved != first and inside and all(precise(fact, moved, 20) > 0 for fact in context.facts):
                yield [first, moved]
                break
