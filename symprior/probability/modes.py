"""The highest point of a density, shown to be the highest by the sign of its slope."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import sympy as sp

from symprior.algebra.cases import STAIRS, breaks, by_cases, listed, smoothed
from symprior.algebra.conditions import Values, condition_for
from symprior.algebra.derivatives import log_derivative
from symprior.algebra.identities import are_equal
from symprior.algebra.limits import leading_term, value_or_limit
from symprior.algebra.products import factored, product
from symprior.algebra.signs import NeedSign, compare, direction, is_continuous, is_positive, sign
from symprior.algebra.tidy import tidy
from symprior.base.data_product import DataProduct
from symprior.base.derivation import Claim
from symprior.base.display import Label, Member, Partial
from symprior.base.domains import Domain
from symprior.base.errors import DoesNotExistError, InputError, UndecidedError
from symprior.base.evidence import Asserted, End, Signed
from symprior.base.numeric.crosscheck import value_at
from symprior.base.scope import Scope
from symprior.base.work import Work
from symprior.probability.quantiles import Distribution
from symprior.probability.results import Result
from symprior.probability.summits import highest_point

if TYPE_CHECKING:
    from symprior.probability.density import Density


def mode(density: Density, work: Work) -> Result:
    if len(density.variables) > 1:
        raise InputError("The mode is found for one variable. Take a marginal first.")
    formula, start = density.open_in(work), (len(work.steps), work.scope)
    name = Label.named("mode", density.variables, density.name.given)
    try:
        return _exactly(formula, name, density, work)
    except UndecidedError as doubt:
        work.steps[start[0] :], work.scope = [], start[1]
        has_stairs = formula.has(*STAIRS) and not work.scope[density.variables[0]].discrete
        if has_stairs or not work.scope.has_numbers_for(formula, density.variables):
            raise
        try:
            place = highest_point(Distribution(density))
        except (
            DoesNotExistError
        ):  # the search follows the mass, and an improper density has a mode all the same
            raise doubt from None
    work.add("mode-numerically", Claim("given", place, name, evidence=Asserted()), sign="≈")
    return Result.of(work, density.requirements)


def _exactly(formula: sp.Expr, name: Label, density: Density, work: Work) -> Result:
    (x,), scope = density.variables, work.scope
    if formula.as_independent(x, as_Add=False)[1].has(DataProduct):
        raise UndecidedError("The mode of a product over many observations is found only numerically.")
    if (values := listed(scope[x])) is not None and formula.free_symbols <= {x}:
        heights = {value: formula.xreplace({x: value}) for value in values}
        best = max(values, key=lambda value: value_at(heights[value], {}))
        return _conclude(
            [v for v in values if are_equal(heights[v], heights[best], scope)], name, (), density, work
        )
    if len(scope[x].spans) > 1:
        raise UndecidedError("The mode is found only on a support in one piece.")
    if scope[x].discrete:
        step = scope[x].spans[0].step
        slope = tidy(formula / formula.xreplace({x: x - step}) - 1, scope)
        work.add(
            "term-ratio",
            Claim("equal", slope, Label.named("rise", [x]), formula / formula.xreplace({x: x - step}) - 1),
        )
        return _on_lattice(slope, name, density, work)
    source = Partial(sp.log(density.name), x)
    slope = work.add("log-slope", Claim("equal", tidy(log_derivative(formula, x), scope), source=source))
    if not product(slope, scope).number and is_continuous(formula, x, scope):
        return _conclude([], name, (), density, work)
    conditions: tuple[sp.Basic, ...] = ()
    try:
        cells = _slopes(formula, x, scope)
    except NeedSign:  # as for Beta(a, b): the interior mode needs a > 1 and b > 1
        condition = condition_for(lambda v, s: _has_one_peak(slope, x, v, s), scope)
        if not isinstance(condition, sp.And | sp.Gt | sp.Lt):
            raise
        conditions = sp.And.make_args(condition)
        work.remark("interior-mode-if", condition=condition)
        work.scope = scope = scope.assuming(
            *(c.gts - c.lts for c in conditions if isinstance(c, sp.Gt | sp.Lt))
        )
        cells = _slopes(formula, x, scope)
    for cell, way in cells:
        work.scope = cell
        rule = "rising" if way > 0 else "falling" if way < 0 else "level"
        work.state(rule, Signed(slope, frozenset({way, 0})), where=Member(x, cell[x].as_set()))
    work.scope = scope
    return _conclude(_peaks(formula, x, cells, scope), name, conditions, density, work)


def _slopes(formula: sp.Expr, x: sp.Symbol, scope: Scope) -> list[tuple[Scope, int]]:
    """Cells on which the density is continuous and monotone, each with its direction."""

    def way(cell: Scope) -> int:
        piece = smoothed(formula, [x], cell)
        found = 0 if piece == 0 else direction(tidy(log_derivative(piece, x), cell), cell)
        if not is_continuous(piece, x, cell):
            raise UndecidedError("The density may jump, so its slope does not locate its mode.")
        return found

    return by_cases(way, scope, [x])


def _has_one_peak(slope: sp.Expr, x: sp.Symbol, values: Values, scope: Scope) -> bool:
    """Whether the density rises from its lower end and falls to its upper."""
    slope = slope.xreplace(values)
    ends = ((End(x, scope[x].low, 1), 1), (End(x, scope[x].high, -1), -1))
    return bool(product(slope, scope).number) and all(
        direction(leading_term(slope, e, scope)[0], scope) == way for e, way in ends
    )


def _peaks(formula: sp.Expr, x: sp.Symbol, cells: list[tuple[Scope, int]], scope: Scope) -> list[sp.Expr]:
    """The points with the greatest height, among the cells' upper and lower ends."""
    tops: list[tuple[sp.Expr, Any]] = []
    continuous = is_continuous(formula, x, scope)
    for k, (cell, way) in enumerate(cells):
        if continuous and way and 0 <= k + way < len(cells) and cells[k + way][1] == way:
            continue  # it goes on rising into the next cell
        for end in [End(x, cell[x].high, -1)] * (way >= 0) + [End(x, cell[x].low, 1)] * (way <= 0):
            tops.append((end.point, (smoothed(formula, [x], cell), end, cell)))
    if len({point for point, _ in tops}) > 1:
        heights = [(point, value_or_limit(*where)) for point, where in tops]
        tops = [
            (p, h)
            for p, h in heights
            if all(are_equal(h, other, scope) or compare(h, other, scope) > 0 for _, other in heights)
        ]
    return [point for point in dict.fromkeys(point for point, _ in tops) if not point.is_infinite]


def _on_lattice(rise: sp.Expr, name: Label, density: Density, work: Work) -> Result:
    """The terms grow while x is below the one root of `rise`, and fall after it."""
    scope, (x,) = work.scope, density.variables
    (span,) = scope[x].spans
    later = scope.narrowed(x, Domain.lattice(span.low + 1, span.high))
    if span.step == 1 and (signs := sign(rise, later)) in ({1}, {-1}):
        return _conclude(
            [e for e in [span.high if 1 in signs else span.low] if e.is_finite], name, (), density, work
        )
    for root in breaks(rise, x, later) if span.step == 1 else ():
        if is_positive(factored(rise / (root - x), later), later):
            inside = sp.Max(span.low, sp.Min(span.high, sp.floor(root)))
            tied = root.is_Integer and inside == root and root > span.low
            return _conclude([root - 1, root] if tied else [inside], name, (), density, work)
    raise UndecidedError("The terms are not shown to rise and then fall, so the mode is not known.")


def _conclude(
    tops: list[sp.Expr], name: Label, conditions: tuple[sp.Basic, ...], density: Density, work: Work
) -> Result:
    if len(tops) != 1:
        work.remark("several-modes" if tops else "no-mode", points=tuple(tops))
        found = f"it is highest at {' and '.join(map(str, tops))}" if tops else "it has no highest point"
        raise work.impossible("no-solution", f"The density has no single mode: {found}.")
    work.add(
        "mode", Claim("given", tidy(tops[0], work.scope), name, evidence=Asserted()), conditions=conditions
    )
    return Result.of(work, (*density.requirements, *conditions))
