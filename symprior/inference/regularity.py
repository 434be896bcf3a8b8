"""Whether a model is regular enough to have a Fisher information, read from its support and density.

Differentiation passes under the integral sign if the density has no jump that moves with a parameter. An end of
the support is such a jump unless the density f dies away there. With d the distance to the end, Hardy's inequality
says how fast: the score has a second moment only if f/d² is integrable.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp
from sympy.core.function import AppliedUndef

from symprior.algebra.cases import KINKS, STAIRS, by_cases, pieces
from symprior.algebra.conditions import Values, condition_for, positive_parts
from symprior.algebra.derivatives import derivative
from symprior.algebra.identities import are_equal, is_zero
from symprior.algebra.kernels import depends
from symprior.algebra.limits import leading_term, value_or_limit
from symprior.algebra.products import product
from symprior.algebra.refutation import counterexample
from symprior.algebra.signs import is_continuous, is_positive, sign
from symprior.base.errors import DoesNotExistError, InputError, UndecidedError
from symprior.base.evidence import End, FreeOf, Varies
from symprior.base.scope import Scope
from symprior.base.work import Work
from symprior.calculus.convergence import at_one_end
from symprior.probability.model import Model


@dataclass(frozen=True)
class Regularity:
    is_smooth: bool  # no kink moves, so the Hessian form holds too
    conditions: tuple[sp.Basic, ...]


def require_continuous_parameters(model: Model, what: str) -> None:
    for theta in model.parameters:
        if model.scope[theta].discrete:
            raise InputError(f"{what} differentiates by each parameter, and {theta} is discrete.")


def require_data_and_continuous_parameters(model: Model, what: str) -> None:
    if not isinstance(model, Model):
        raise InputError(f"{what} needs a Model, not {type(model).__name__}.")
    if not model.observables:
        raise InputError(
            f"{what} takes an expectation over the data, so the model needs `data` and a full density."
        )
    require_continuous_parameters(model, what)


def establish_regularity(density: sp.Expr, model: Model, work: Work) -> Regularity:
    """Raise if the model is shown not to be regular. From here on, the work's scope assumes the conditions."""
    scope, data, parameters = work.scope, model.observables, model.parameters
    ends = sp.Tuple(
        *(end for x in data for span in scope[x].spans for end in (span.low, span.high, span.step))
    )
    if any(depends(step, parameters) for step in sp.Tuple(density, ends).atoms(*STAIRS)):
        raise UndecidedError(
            "The density has steps that move with a parameter, which symprior cannot locate."
        )
    _refuse_hidden_jumps(density, model, scope)
    kinks = [kink for kink in density.atoms(*KINKS) if _moves_across_the_data(kink, model)]
    may_jump = any(
        not isinstance(kink, sp.Abs) or not all(is_continuous(density, x, scope) for x in data)
        for kink in kinks
    )
    seams = _Seams(parameters, work)
    for x in data:
        if may_jump or scope[x].free_symbols.intersection(parameters):
            seams.inspect(density, x, scope)
    condition, work.scope = sp.And(*seams.conditions), scope
    if depends(condition, data):
        raise UndecidedError(f"The density dies away fast enough at its moving end only where {condition}.")
    if not seams.conditions:
        work.state("fixed-support", FreeOf(ends, parameters), parameters=parameters)
    else:
        work.remark("regular-end" if condition is sp.true else "regular-if", condition=condition)
        work.scope = scope.assuming(*positive_parts([condition]))
    if kinks:
        work.remark("kink", parameters=parameters)
    return Regularity(not kinks, tuple(c for c in sp.And.make_args(condition) if c is not sp.true))


def _moves_across_the_data(node: sp.Expr, model: Model) -> bool:
    place = sp.Tuple(*(holds for _, holds in node.args)) if isinstance(node, sp.Piecewise) else node
    return depends(place, model.parameters) and depends(place, model.observables)


def _refuse_hidden_jumps(density: sp.Expr, model: Model, scope: Scope) -> None:
    """A bounded function of an unbounded argument, as arctan(1/(x - θ)), may jump with no case to show it."""
    for call in density.atoms(sp.Function) - density.atoms(*KINKS, AppliedUndef):
        poles = (power.base for power in call.atoms(sp.Pow) if power.exp.is_negative)
        if any(_moves_across_the_data(base, model) and 0 in sign(base, scope) for base in poles):
            raise UndecidedError(f"{call} may jump at a place that moves with a parameter.")


class _Seams:
    """Inspects each moving place where two pieces of the density meet, or where it ends."""

    def __init__(self, parameters: Sequence[sp.Symbol], work: Work) -> None:
        self.parameters, self.work = parameters, work
        self.conditions: list[sp.Basic] = []  # one for each moving end

    def inspect(self, density: sp.Expr, x: sp.Symbol, scope: Scope) -> None:
        for span in scope[x].spans if scope[x].discrete else ():
            for place in (span.low, span.high, span.step):
                if moving := self._state_if_moving(place, "moving-support"):
                    raise self._nonregular("nonregular", f"the support ends at {place}", moving)
        others = [symbol for symbol in scope.declarations if symbol != x]
        for outer, row in by_cases(lambda cell: pieces(density, [x], cell), scope, others):
            self.work.scope, row = outer, [(cell, piece) for cell, piece in row if piece != 0]
            for k, (cell, piece) in enumerate(row):
                if k == 0 or not self._touch(row[k - 1][0], cell, x):
                    self._end(piece, End(x, cell[x].low, 1), cell)
                if k + 1 < len(row) and self._touch(cell, row[k + 1][0], x):
                    self._joint(row[k], row[k + 1], x)
                else:
                    self._end(piece, End(x, cell[x].high, -1), cell)

    def _touch(self, before: Scope, after: Scope, x: sp.Symbol) -> bool:
        return are_equal(before[x].high + before[x].spans[0].step, after[x].low, self.work.scope)

    def _end(self, piece: sp.Expr, end: End, cell: Scope) -> None:
        if not depends(end.point, self.parameters) or self._is_a_corner(end, cell):
            return
        if not (moving := self._state_if_moving(end.point, "moving-support")):
            return
        cause = f"the support ends at {end.point}"
        if cell[end.variable].discrete or self._stays_up(piece, end, cell):
            raise self._nonregular("nonregular", cause, moving)
        self.work.remark("dies-away", distance=end.side * (end.variable - end.point))
        condition, comparison = at_one_end(piece / (end.variable - end.point) ** 2, end, cell)
        self.work.include(comparison)
        if condition is sp.false:
            raise self._nonregular("dies-too-slowly", cause, moving)
        self.conditions.append(condition)

    @staticmethod
    def _is_a_corner(end: End, cell: Scope) -> bool:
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

    @staticmethod
    def _stays_up(piece: sp.Expr, end: End, cell: Scope) -> bool:
        def dies(values: Values, part: Scope) -> bool:
            place = End(end.variable, end.point.xreplace(values), end.side)
            return leading_term(piece.xreplace(values), place, part)[1].trend(part) < 0

        return condition_for(dies, cell) is sp.false

    def _joint(self, first: tuple[Scope, sp.Expr], second: tuple[Scope, sp.Expr], x: sp.Symbol) -> None:
        (before, left), (after, right), scope = first, second, self.work.scope
        seam = before[x].high
        if not depends(seam, self.parameters) or left == right:
            return
        if not before[x].discrete:
            heights = (
                value_or_limit(left, End(x, seam, -1), before),
                value_or_limit(right, End(x, seam, 1), after),
            )
            if are_equal(*heights, scope):
                return
            if not any(h.is_infinite for h in heights) and counterexample(*heights, scope)[0] is None:
                raise UndecidedError(
                    f"Whether the density is continuous at {x} = {seam} could not be decided."
                )
        if moving := self._state_if_moving(seam, "moving-jump"):
            raise self._nonregular("nonregular", f"the density jumps at {seam}", moving)

    def _state_if_moving(self, place: sp.Expr, rule: str) -> list[sp.Symbol]:
        """The parameters that `place` moves with."""
        scope = self.work.scope
        moving = [
            t
            for t in self.parameters
            if not place.is_infinite and product(derivative(place, t), scope).number
        ]
        if moving:
            witness, _ = counterexample(place, sp.S.One, scope, moving)
            if witness is None:
                raise UndecidedError(f"Whether {place} moves with {moving[0]} could not be decided.")
            self.work.state(rule, Varies(place, witness.points), place=place, parameters=tuple(moving))
        return moving

    def _nonregular(self, rule: str, cause: str, moving: list[sp.Symbol]) -> DoesNotExistError:
        self.work.remark(rule)
        names = " and ".join(map(str, moving))
        message = (
            f"The model is not regular: {cause}, which moves with {names}. It has no Fisher information."
        )
        return self.work.impossible("nonregular", message)
