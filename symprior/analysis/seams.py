"""The places, moving with a parameter, where a density ends or jumps.

Differentiation passes under the integral sign if there are none. An end counts as a jump unless the density f dies
away there. With d the distance to the end, Hardy's inequality says how fast: f/d² must be integrable.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp
from sympy.core.function import AppliedUndef

from symprior.algebra.cases import by_cases, pieces
from symprior.algebra.conditions import Values, condition_for
from symprior.algebra.derivatives import derivative
from symprior.algebra.identities import are_equal, is_zero
from symprior.algebra.kernels import Variables, depends
from symprior.algebra.limits import leading_term, value_or_limit
from symprior.algebra.products import product
from symprior.algebra.refutation import counterexample
from symprior.algebra.signs import is_continuous, is_positive, sign
from symprior.core.claims import Varies
from symprior.core.contents import nodes_in
from symprior.core.context import Context
from symprior.core.domains import End
from symprior.core.errors import UndecidedError
from symprior.core.functions import KINKS, STAIRS
from symprior.core.joint import Sampling

Piece = tuple[Context, sp.Expr]  # a cell, and the smooth formula on it


@dataclass(frozen=True)
class Seam:
    moves: Varies  # its place, and two values of the parameters that move it
    parameters: tuple[sp.Symbol, ...]
    context: Context
    is_end: bool
    fading: tuple[sp.Expr, End, Context] | None = None  # f/d², if the density dies away there


def moving_kinks(density: sp.Expr, model: Sampling) -> list[sp.Expr]:
    return [kink for kink in nodes_in(density, *KINKS) if _moves_across_the_data(kink, model)]


def seams(density: sp.Expr, model: Sampling, context: Context) -> Iterator[Seam]:
    """All of them, or else UndecidedError."""
    ends = [end for x in model.data for span in context[x].spans for end in (span.low, span.high, span.step)]
    if any(depends(step, model.parameters) for part in (density, *ends) for step in nodes_in(part, *STAIRS)):
        raise UndecidedError(
            "The density has steps that move with a parameter, which symprior cannot locate."
        )
    _refuse_hidden_jumps(density, model, context)
    may_jump = any(
        not isinstance(kink, sp.Abs) or not all(is_continuous(density, x, context) for x in model.data)
        for kink in moving_kinks(density, model)
    )
    for x in model.data:
        if may_jump or context[x].free_symbols.intersection(model.parameters):
            yield from filter(None, _along(density, x, model.parameters, context))


def heights_between(first: Piece, second: Piece, x: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
    """The one-sided limits where two pieces meet."""
    (before, left), (after, right) = first, second
    return value_or_limit(left, End(x, before[x].high, -1), before), value_or_limit(
        right, End(x, after[x].low, 1), after
    )


def _moves_across_the_data(node: sp.Expr, model: Sampling) -> bool:
    place = sp.Tuple(*(holds for _, holds in node.args)) if isinstance(node, sp.Piecewise) else node
    return depends(place, model.parameters) and depends(place, model.data)


def _refuse_hidden_jumps(density: sp.Expr, model: Sampling, context: Context) -> None:
    """A bounded function of an unbounded argument, as arctan(1/(x - θ)), may jump with no case to show it."""
    for call in nodes_in(density, sp.Function) - nodes_in(density, *KINKS, AppliedUndef):
        poles = (power.base for power in nodes_in(call, sp.Pow) if power.exp.is_negative)
        if any(_moves_across_the_data(base, model) and 0 in sign(base, context) for base in poles):
            raise UndecidedError(f"{call} may jump at a place that moves with a parameter.")


def _along(density: sp.Expr, x: sp.Symbol, parameters: Variables, context: Context) -> Iterator[Seam | None]:
    for span in context[x].spans if context[x].discrete else ():
        yield from (
            _if_moving(end, parameters, context, is_end=True) for end in (span.low, span.high, span.step)
        )
    others = [symbol for symbol in context.declarations if symbol != x]
    for outer, row in by_cases(lambda cell: pieces(density, [x], cell), context, others):
        row = [(cell, piece) for cell, piece in row if piece != 0]
        gaps = ((a[x].high + a[x].spans[0].step, b[x].low) for (a, _), (b, _) in itertools.pairwise(row))
        touches = [False, *(are_equal(*gap, outer) for gap in gaps), False]
        for k, (cell, piece) in enumerate(row):
            if not touches[k]:
                yield _end(piece, End(x, cell[x].low, 1), cell, parameters, outer)
            if not touches[k + 1]:
                yield _end(piece, End(x, cell[x].high, -1), cell, parameters, outer)
            elif depends(cell[x].high, parameters) and _jumps(row[k], row[k + 1], x, outer):
                yield _if_moving(cell[x].high, parameters, outer, is_end=False)


def _end(piece: sp.Expr, end: End, cell: Context, parameters: Variables, outer: Context) -> Seam | None:
    def dies(values: Values, part: Context) -> bool:
        place = End(end.variable, end.point.xreplace(values), end.side)
        return leading_term(piece.xreplace(values), place, part)[1].trend(part) < 0

    if not depends(end.point, parameters) or _is_a_corner(end, cell):
        return None
    seam = _if_moving(end.point, parameters, outer, is_end=True)
    if seam is None or cell[end.variable].discrete or condition_for(dies, cell) is sp.false:
        return seam
    return replace(seam, fading=(piece / (end.variable - end.point) ** 2, end, cell))


def _is_a_corner(end: End, cell: Context) -> bool:
    """Whether another variable's range has shrunk to nothing there. The faces that meet in it then decide."""
    for y in cell.with_role("data"):
        if end.variable in cell[y].free_symbols and not cell[y].discrete:
            width = cell[y].high - cell[y].low
            width = width if width.has(sp.oo) else value_or_limit(width, end, cell)
            if not width.has(sp.oo) and not is_positive(width, cell):
                if not is_zero(width, cell):
                    raise UndecidedError(
                        f"The shape of the support at {end.variable} = {end.point} was not found."
                    )
                return True
    return False


def _jumps(first: Piece, second: Piece, x: sp.Symbol, context: Context) -> bool:
    if first[1] == second[1] or first[0][x].discrete:
        return bool(first[1] != second[1])
    if are_equal(*(heights := heights_between(first, second, x)), context):
        return False
    if not any(h.is_infinite for h in heights) and counterexample(*heights, context)[0] is None:
        raise UndecidedError(
            f"Whether the density is continuous at {x} = {first[0][x].high} could not be decided."
        )
    return True


def _if_moving(place: sp.Expr, parameters: Variables, context: Context, *, is_end: bool) -> Seam | None:
    moving = tuple(
        t for t in parameters if not place.is_infinite and product(derivative(place, t), context).number
    )
    if not moving:
        return None
    witness, _ = counterexample(place, sp.S.One, context, moving)
    if witness is None:
        raise UndecidedError(f"Whether {place} moves with {moving[0]} could not be decided.")
    return Seam(Varies(place, witness.points), moving, context, is_end)
