"""Where a positive formula is highest in one variable, from the sign of its slope. The ends are candidates too."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from symprior.algebra.cases import breaks, by_cases, listed, pieces, smoothed
from symprior.algebra.conditions import (
    Values,
    condition_for,
    parts_of,
    positive_parts,
    relation,
    undecided_part,
)
from symprior.algebra.derivatives import derivative, log_derivative
from symprior.algebra.equations import Unsolved, solve
from symprior.algebra.identities import are_equal
from symprior.algebra.kernels import depends
from symprior.algebra.limits import leading_term, value_or_limit
from symprior.algebra.positivity import NONPOSITIVE
from symprior.algebra.products import factored, product
from symprior.algebra.signs import (
    NeedSign,
    compare,
    direction,
    is_continuous,
    is_nonnegative,
    is_positive,
    sign,
)
from symprior.algebra.tidy import tidy
from symprior.core.caches import cached
from symprior.core.claims import Conditions
from symprior.core.context import Context
from symprior.core.data_product import DataProduct
from symprior.core.domains import Domain, End
from symprior.core.errors import UndecidedError
from symprior.core.functions import KINKS
from symprior.core.repeats import is_under_an_index
from symprior.numeric.crosscheck import value_at


@dataclass(frozen=True)
class Course:
    """`tops` has each point at which the supremum is reached or approached; both ends, for a level stretch."""

    tops: tuple[sp.Expr, ...]
    conditions: Conditions = ()
    turn: sp.Expr | None = None  # if it rises up to here and then falls; the range may end sooner
    stretches: tuple[tuple[Domain, int], ...] = ()  # otherwise, its direction on each of these

    @property
    def is_level(self) -> bool:
        """Whether the supremum is reached all along a stretch."""
        return any(not way and {own.low, own.high} <= set(self.tops) for own, way in self.stretches)


def slope_of(formula: sp.Expr, x: sp.Symbol, context: Context) -> sp.Expr:
    """Of the logarithm; or on a lattice, the ratio of a term to the one before, less 1."""
    if context[x].discrete:
        return tidy(formula / formula.xreplace({x: x - context[x].spans[0].step}) - 1, context)
    return tidy(log_derivative(formula, x), context)


def course_of(formula: sp.Expr, x: sp.Symbol, context: Context, closed: Sequence[sp.Expr] = ()) -> Course:
    """The slope may need conditions to turn inside the range. At the `closed` ends it need not."""
    if any(depends(sample, [x]) for sample in formula.atoms(DataProduct)) or is_under_an_index(formula, [x]):
        raise UndecidedError(f"The equation for {x} has a term for each observation, and was not solved.")
    if (values := listed(context[x])) is not None and context.has_numbers_for(formula, [x]):
        heights = {value: formula.xreplace({x: value}) for value in values}
        best = max(heights.values(), key=lambda height: value_at(height, context.numbers))
        return Course(tuple(v for v in values if are_equal(heights[v], best, context)))
    if len(context[x].spans) > 1:
        raise UndecidedError("A maximum is found only on a range in one piece.")
    slope = slope_of(formula, x, context)
    if context[x].discrete:
        return _on_a_lattice(slope, x, context)
    if is_continuous(formula, x, context) and (found := _with_one_turn(formula, slope, x, context, closed)):
        return found
    try:
        return _stretch_by_stretch(formula, x, context, ())
    except NeedSign:  # as for Beta(a, b): the interior mode needs a > 1 and b > 1
        condition = condition_for(lambda values, cell: _rises_and_then_falls(slope, x, values, cell), context)
        if not isinstance(condition, sp.And | sp.Gt | sp.Lt):
            raise
        return _stretch_by_stretch(
            formula, x, context.assuming(*positive_parts([condition])), parts_of(condition)
        )


def _with_one_turn(
    formula: sp.Expr, slope: sp.Expr, x: sp.Symbol, context: Context, closed: Sequence[sp.Expr]
) -> Course | None:
    """The slope is a positive multiple of a continuous function that falls strictly, and has a root."""
    if not depends(slope, [x]):
        return None
    for falling in (undecided_part(slope, context), slope):
        steepness, needs = undecided_part(-derivative(falling, x), context), list[sp.Expr]()
        if not depends(steepness, [x]) and steepness.free_symbols and is_nonnegative(steepness, context):
            needs.append(steepness)
        elif not is_positive(steepness, context):
            continue
        inner = context.assuming(*needs)
        if not is_continuous(falling, x, inner) or (root := _only_root(falling, x, inner)) is None:
            continue
        turn, needs = root[0], [*needs, *root[1]]
        top, inner = turn, context.assuming(*needs)
        for end in context.finite_ends(x):
            if is_positive(gap := end.gap(turn), inner):
                continue
            if (
                end.point in closed
                and falling.is_polynomial(x)
                and sp.degree(falling, x) == 1
                and _is_bounded(formula, end, inner)
            ):
                top = (
                    top
                    if is_nonnegative(gap, inner)
                    else (sp.Max if end.side > 0 else sp.Min)(end.point, top)
                )
            else:
                needs.append(gap)
        return Course((top,), _as_conditions(needs, context), turn)
    return None


def _only_root(
    falling: sp.Expr, x: sp.Symbol, context: Context
) -> tuple[sp.Expr, tuple[sp.Expr, ...]] | None:
    """The one that may lie inside the range, with what must be positive for it to be a root."""
    with contextlib.suppress(Unsolved):
        roots = [
            root
            for root in solve(falling, sp.S.Zero, x, context)
            if not any(
                sign(gap, context.assuming(*root.needs)) <= NONPOSITIVE
                for gap in (*root.needs, *(end.gap(root.value) for end in context.finite_ends(x)))
            )
        ]
        if len(roots) == 1 and not any(sign(need, context) <= NONPOSITIVE for need in roots[0].needs):
            return tidy(roots[0].value, context.assuming(*roots[0].needs)), roots[0].needs
    return None


def _as_conditions(needs: Sequence[sp.Expr], context: Context) -> Conditions:
    """That each is positive, factor by factor where it can be, with none that the earlier ones imply."""
    found = []
    for form in (product(need, context) for need in needs):
        apart = [
            base
            for base, power in form.powers.items()
            if is_nonnegative(base, context) or not power.is_Integer
        ]
        rest = (base ** (2 - power % 2) for base, power in form.without(*apart).powers.items())
        for part in (
            *sorted(apart, key=lambda base: not base.is_integer),
            sp.sign(form.number) * sp.Mul(*rest),
        ):
            if not is_positive(part, context):
                found.append(relation(part))
                context = context.assuming(part)
    return tuple(found)


def _is_bounded(formula: sp.Expr, end: End, context: Context) -> bool:
    with contextlib.suppress(UndecidedError):
        return all(is_nonnegative(-rate, context) for _, rate in leading_term(formula, end, context)[1].rates)
    return False


def _stretch_by_stretch(formula: sp.Expr, x: sp.Symbol, context: Context, conditions: Conditions) -> Course:
    def way(cell: Context) -> int:
        piece = smoothed(formula, [x], cell)
        found = 0 if piece == 0 else direction(tidy(log_derivative(piece, x), cell), cell)
        if not is_continuous(piece, x, cell):
            raise UndecidedError("The formula may jump, so its slope does not locate its maximum.")
        return found

    cells = by_cases(way, context, [x])
    stretches = tuple((cell[x], way) for cell, way in cells)
    return Course(_highest_ends(formula, x, cells, context), conditions, stretches=stretches)


def _rises_and_then_falls(slope: sp.Expr, x: sp.Symbol, values: Values, context: Context) -> bool:
    """From its lower end, and to its upper."""
    slope = slope.xreplace(values)
    return bool(product(slope, context).number) and all(
        direction(leading_term(slope, end, context)[0], context) == end.side for end in context.ends(x)
    )


def _highest_ends(
    formula: sp.Expr, x: sp.Symbol, cells: list[tuple[Context, int]], context: Context
) -> tuple[sp.Expr, ...]:
    """Of the cells, on each of which the formula is continuous and monotone."""
    tops: list[tuple[sp.Expr, tuple[sp.Expr, End, Context]]] = []
    continuous = is_continuous(formula, x, context)
    for k, (cell, way) in enumerate(cells):
        if continuous and way and 0 <= k + way < len(cells) and cells[k + way][1] == way:
            continue  # it goes on rising into the next cell
        for end in cell.ends(x):
            if end.side * way <= 0:
                tops.append((end.point, (smoothed(formula, [x], cell), end, cell)))
    places = [point for point, _ in tops]
    if len(set(places)) > 1:
        heights = [value_or_limit(*where) for _, where in tops]
        places = [
            place
            for place, h in zip(places, heights, strict=True)
            if all(
                h == other or compare(h, other, context) > 0 or are_equal(h, other, context)
                for other in heights
            )
        ]
    return tuple(dict.fromkeys(places))


def _on_a_lattice(rise: sp.Expr, x: sp.Symbol, context: Context) -> Course:
    """The terms grow while x is below the one root of `rise`, and fall after it."""
    (span,) = context[x].spans
    later = context.narrowed(x, Domain.lattice(span.low + 1, span.high))
    if span.step == 1 and (signs := sign(rise, later)) in ({1}, {-1}):
        return Course((span.high if 1 in signs else span.low,), stretches=((context[x], max(signs)),))
    for root in breaks(rise, x, later) if span.step == 1 else ():
        if is_positive(factored(rise / (root - x), later), later):
            inside = sp.Max(span.low, sp.Min(span.high, sp.floor(root)))
            tied = root.is_Integer and inside == root and root > span.low
            return Course((root - 1, root) if tied else (inside,), turn=root)
    raise UndecidedError("The terms are not shown to rise and then fall, so the highest is not known.")


def are_apart(tops: Sequence[sp.Expr], context: Context) -> bool | None:
    """True if some differ, False if all are one point, and None if neither was shown."""
    first, *others = tops
    if others and any(top.is_infinite for top in tops):
        return True
    gaps = [top - first for top in others if not are_equal(top, first, context)]
    return (any(0 not in sign(gap, context) for gap in gaps) or None) if gaps else False


@cached
def height_at(formula: sp.Expr, x: sp.Symbol, top: sp.Expr, context: Context) -> sp.Expr:
    """At an end of an interval it is the limit, which may be infinite."""
    if not context[x].discrete:
        _require_no_jump_down(formula, x, top, context)
    ends = () if context[x].discrete else context.ends(x)
    end = next((end for end in ends if end.point == top), None)
    height = formula.xreplace({x: top}) if end is None else value_or_limit(formula, end, context)
    if height.has(sp.nan, sp.AccumBounds):
        raise UndecidedError(f"The height at {x} = {top} was not found.")
    return sp.oo if height.has(sp.zoo, sp.oo) else height


def _require_no_jump_down(formula: sp.Expr, x: sp.Symbol, top: sp.Expr, context: Context) -> None:
    """The course compares limits. So at a jump the value must be one of them, and at the top the greater."""
    if not formula.has(*KINKS) or is_continuous(formula, x, context):
        return
    for (below, left), (above, right) in itertools.pairwise(pieces(formula, [x], context)):
        value = formula.xreplace({x: (point := below[x].high)})
        limits = value_or_limit(left, below.ends(x)[1], below), value_or_limit(right, above.ends(x)[0], above)
        if not any(are_equal(value, own, context) for own in limits) or (
            point == top and not all(is_nonnegative(value - own, context) for own in limits)
        ):
            raise UndecidedError(f"There is a jump at {x} = {point}, where the supremum may not be reached.")
