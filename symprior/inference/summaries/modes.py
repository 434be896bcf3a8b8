"""The highest point of a density, shown to be the highest by the sign of its slope."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.cases import breaks, by_cases, listed, smoothed
from symprior.algebra.conditions import Values, condition_for, parts_of
from symprior.algebra.derivatives import log_derivative
from symprior.algebra.identities import are_equal
from symprior.algebra.limits import leading_term, value_or_limit
from symprior.algebra.products import factored, product
from symprior.algebra.signs import NeedSign, compare, direction, is_continuous, is_positive, sign
from symprior.algebra.tidy import tidy
from symprior.core.claims import ByTheorem, Equal, Provided, Sign
from symprior.core.context import Context
from symprior.core.data_product import DataProduct
from symprior.core.display import Label, Member, Partial
from symprior.core.domains import Domain, End
from symprior.core.errors import DoesNotExistError, InputError, UndecidedError
from symprior.core.functions import STAIRS
from symprior.core.joint import Belief
from symprior.core.questions import OfDensity
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.inference.summaries.quantiles import Distribution
from symprior.inference.summaries.summits import highest_point
from symprior.numeric.crosscheck import value_at
from symprior.probability.beliefs import open_with, valued


def mode(density: Belief, run: Run) -> Record:
    if len(density.variables) > 1:
        raise InputError("The mode is found for one variable. Take a marginal first.")
    formula = open_with(OfDensity(run.topic, density), run)
    name = Label.named("mode", density.variables, density.name.given)
    try:
        return _exactly(formula, name, density, run.fork())
    except UndecidedError as doubt:
        has_stairs = formula.has(*STAIRS) and not run.context[density.variables[0]].discrete
        if has_stairs or not run.context.has_numbers_for(formula, density.variables):
            raise
        try:
            place = highest_point(Distribution(density))
        except (
            DoesNotExistError
        ):  # the search follows the mass, and an improper density has a mode all the same
            raise doubt from None
    run.add("mode-numerically", ByTheorem(place, name, theorem="highest"), sign="≈")
    return valued(run, density.conditions)


def _exactly(formula: sp.Expr, name: Label, density: Belief, run: Run) -> Record:
    (x,), context = density.variables, run.context
    if formula.as_independent(x, as_Add=False)[1].has(DataProduct):
        raise UndecidedError("The mode of a product over many observations is found only numerically.")
    if (values := listed(context[x])) is not None and formula.free_symbols <= {x}:
        heights = {value: formula.xreplace({x: value}) for value in values}
        best = max(values, key=lambda value: value_at(heights[value], {}))
        return _conclude(
            [v for v in values if are_equal(heights[v], heights[best], context)], name, (), density, run
        )
    if len(context[x].spans) > 1:
        raise UndecidedError("The mode is found only on a support in one piece.")
    if context[x].discrete:
        step = context[x].spans[0].step
        slope = tidy(formula / formula.xreplace({x: x - step}) - 1, context)
        run.add(
            "term-ratio",
            Equal(slope, Label.named("rise", [x]), formula / formula.xreplace({x: x - step}) - 1),
        )
        return _on_lattice(slope, name, density, run)
    source = Partial(sp.log(density.name), x)
    slope = run.add("log-slope", Equal(tidy(log_derivative(formula, x), context), source=source)).output
    if not product(slope, context).number and is_continuous(formula, x, context):
        return _conclude([], name, (), density, run)
    conditions: tuple[sp.Basic, ...] = ()
    try:
        cells = _slopes(formula, x, context)
    except NeedSign:  # as for Beta(a, b): the interior mode needs a > 1 and b > 1
        condition = condition_for(lambda v, s: _has_one_peak(slope, x, v, s), context)
        if not isinstance(condition, sp.And | sp.Gt | sp.Lt):
            raise
        conditions = parts_of(condition)
        run.add("interior-mode-if", Provided(condition))
        run.context = context = context.assuming(
            *(c.gts - c.lts for c in conditions if isinstance(c, sp.Gt | sp.Lt))
        )
        cells = _slopes(formula, x, context)
    for cell, way in cells:
        run.context = cell
        rule = "rising" if way > 0 else "falling" if way < 0 else "level"
        run.stand_on(run.add(rule, Sign(slope, frozenset({way, 0})), where=Member(x, cell[x].as_set())))
    run.context = context
    return _conclude(_peaks(formula, x, cells, context), name, conditions, density, run)


def _slopes(formula: sp.Expr, x: sp.Symbol, context: Context) -> list[tuple[Context, int]]:
    """Cells on which the density is continuous and monotone, each with its direction."""

    def way(cell: Context) -> int:
        piece = smoothed(formula, [x], cell)
        found = 0 if piece == 0 else direction(tidy(log_derivative(piece, x), cell), cell)
        if not is_continuous(piece, x, cell):
            raise UndecidedError("The density may jump, so its slope does not locate its mode.")
        return found

    return by_cases(way, context, [x])


def _has_one_peak(slope: sp.Expr, x: sp.Symbol, values: Values, context: Context) -> bool:
    """Whether the density rises from its lower end and falls to its upper."""
    slope = slope.xreplace(values)
    ends = ((End(x, context[x].low, 1), 1), (End(x, context[x].high, -1), -1))
    return bool(product(slope, context).number) and all(
        direction(leading_term(slope, e, context)[0], context) == way for e, way in ends
    )


def _peaks(
    formula: sp.Expr, x: sp.Symbol, cells: list[tuple[Context, int]], context: Context
) -> list[sp.Expr]:
    """The points with the greatest height, among the cells' upper and lower ends."""
    tops: list[tuple[sp.Expr, tuple[sp.Expr, End, Context]]] = []
    continuous = is_continuous(formula, x, context)
    for k, (cell, way) in enumerate(cells):
        if continuous and way and 0 <= k + way < len(cells) and cells[k + way][1] == way:
            continue  # it goes on rising into the next cell
        for end in (End(x, cell[x].high, -1), End(x, cell[x].low, 1)):
            if end.side * way > 0:
                continue
            tops.append((end.point, (smoothed(formula, [x], cell), end, cell)))
    places = [point for point, _ in tops]
    if len(set(places)) > 1:
        heights = [value_or_limit(*where) for _, where in tops]
        places = [
            place
            for place, h in zip(places, heights, strict=True)
            if all(are_equal(h, other, context) or compare(h, other, context) > 0 for other in heights)
        ]
    return [place for place in dict.fromkeys(places) if not place.is_infinite]


def _on_lattice(rise: sp.Expr, name: Label, density: Belief, run: Run) -> Record:
    """The terms grow while x is below the one root of `rise`, and fall after it."""
    context, (x,) = run.context, density.variables
    (span,) = context[x].spans
    later = context.narrowed(x, Domain.lattice(span.low + 1, span.high))
    if span.step == 1 and (signs := sign(rise, later)) in ({1}, {-1}):
        return _conclude(
            [e for e in [span.high if 1 in signs else span.low] if e.is_finite], name, (), density, run
        )
    for root in breaks(rise, x, later) if span.step == 1 else ():
        if is_positive(factored(rise / (root - x), later), later):
            inside = sp.Max(span.low, sp.Min(span.high, sp.floor(root)))
            tied = root.is_Integer and inside == root and root > span.low
            return _conclude([root - 1, root] if tied else [inside], name, (), density, run)
    raise UndecidedError("The terms are not shown to rise and then fall, so the mode is not known.")


def _conclude(
    tops: list[sp.Expr], name: Label, conditions: tuple[sp.Basic, ...], density: Belief, run: Run
) -> Record:
    if len(tops) != 1:
        run.remark("several-modes" if tops else "no-mode", points=tuple(tops))
        found = f"it is highest at {' and '.join(map(str, tops))}" if tops else "it has no highest point"
        raise run.impossible("no-solution", f"The density has no single mode: {found}.")
    run.add("mode", ByTheorem(tidy(tops[0], run.context), name, theorem="highest", conditions=conditions))
    return valued(run, (*density.conditions, *conditions))
