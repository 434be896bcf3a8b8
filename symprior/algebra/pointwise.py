"""The points that a proof for almost all values passes over: jumps, and the closed ends of ranges."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symprior.algebra.equations import Unsolved, solve
from symprior.algebra.identities import are_equal
from symprior.algebra.positivity import NEGATIVE, NONPOSITIVE
from symprior.algebra.refutation import counterexample
from symprior.algebra.signs import sign
from symprior.core.clock import tick
from symprior.core.contents import UNDEFINED
from symprior.core.context import Context
from symprior.core.domains import Domain
from symprior.core.functions import STAIRS, calls
from symprior.core.integrals import put
from symprior.core.witness import Witness

Pins = dict[sp.Symbol, sp.Expr]


@dataclass(frozen=True)
class Pointwise:
    """`closed` has every symbol's end points. `evaluate` carries a formula from there to `context`."""

    closed: Context
    context: Context
    evaluate: Callable[[sp.Expr], sp.Expr] = lambda expr: expr
    ignored: Sequence[sp.Symbol] = ()  # a density's own variables, in which single points do not matter

    def at_special_points(self, left: sp.Expr, right: sp.Expr, pins: Pins | None = None) -> Witness | bool:
        """For sides equal almost everywhere: a witness, True if they are equal wherever defined, else False."""
        is_proved = True
        if left == right:
            return True
        try:
            places = list(self._places(sp.Tuple(left, right)))
        except Unsolved:
            return False
        for x, value in dict.fromkeys(places):
            tick()
            here = {s: v.xreplace({x: value}) for s, v in (pins or {}).items()} | {x: value}
            is_differentiated = any(x in d.free_symbols for d in sp.Tuple(left, right).atoms(sp.Derivative))
            sides = [self._differentiated(side) if is_differentiated else side for side in (left, right)]
            outcome = self._at(put(sides[0], {x: value}), put(sides[1], {x: value}), here)
            if is_differentiated:  # the derivative may not exist just here, so a difference refutes nothing
                outcome = outcome is True
            if isinstance(outcome, Witness):
                return outcome
            is_proved &= outcome
        return is_proved

    def _differentiated(self, expr: sp.Expr) -> sp.Expr:
        return expr.xreplace({d: self.closed.adopt(self.evaluate(d)) for d in expr.atoms(sp.Derivative)})

    def _at(self, left: sp.Expr, right: sp.Expr, pins: Pins) -> Witness | bool:
        if sp.Tuple(left, right).has(*UNDEFINED):
            return True
        a, b = self.evaluate(left), self.evaluate(right)
        if sp.Tuple(a, b).has(*UNDEFINED):
            return True
        if not sp.Tuple(a, b).has(sp.Indexed) and are_equal(a, b, self.context):
            return self.at_special_points(left, right, pins)
        inside = [
            self.context.adopt(self.closed[s].contains(s).xreplace(pins)) for s in self.closed.declarations
        ]
        values = {self.context.adopt(x): self.context.adopt(value) for x, value in pins.items()}
        shown = sp.Tuple(*values.values()).free_symbols
        witness, _ = counterexample(a, b, self.context, conditions=inside, shown=shown)
        if witness is None:
            return False
        (point,) = witness.points
        point = {**point, **{x: value.xreplace(point) for x, value in values.items()}}
        return replace(witness, points=(point,), slip="a boundary case passed over")

    def _places(self, sides: sp.Tuple) -> Iterator[tuple[sp.Symbol, sp.Expr]]:
        context, free = self.closed, sides.free_symbols
        movable = [x for x in context.ordered(free) if not context[x].discrete and x not in context.numbers]
        integrated = {x for integral in sides.atoms(sp.Integral) for x in integral.variables} - free
        for gap in _jumps(sides):
            if not gap.free_symbols.isdisjoint([*integrated, *self.ignored]):
                continue
            unknowns = [x for x in movable if x in gap.free_symbols]
            is_real = any(
                not context[context.named[entry.base.name]].discrete for entry in gap.atoms(sp.Indexed)
            )
            if is_real or (unknowns and not gap.free_symbols <= context.declarations.keys() & free):
                raise Unsolved(f"{gap} is 0 at a different place for each term.")
            if unknowns and 0 in sign(gap, context):
                x = unknowns[-1]
                roots = solve(gap, sp.S.Zero, x, context)
                yield from (
                    (x, root.value) for root in roots if not _is_outside(root.value, context[x], context)
                )
        endless = any(limit[-1].is_infinite for total in sides.atoms(sp.Sum) for limit in total.limits)
        if endless or sides.has(sp.Integral, *STAIRS):
            for x, span in ((s, span) for s in movable if s not in self.ignored for span in context[s].spans):
                ends = ((span.low, span.low_closed), (span.high, span.high_closed))
                yield from ((x, end) for end, is_closed in ends if is_closed)


def _jumps(expr: sp.Basic) -> list[sp.Expr]:
    """Formulas at whose zeros `expr` may have a value of its own."""
    gaps = [relation.lhs - relation.rhs for relation in expr.atoms(sp.core.relational.Relational)]
    gaps += [f.breaks(*args) for f, args in calls(expr) if f.breaks and f.is_bounded]
    gaps += [power.exp for power in expr.atoms(sp.Pow) if power.base == 0]
    return sorted(gaps, key=sp.default_sort_key)


def _is_outside(value: sp.Expr, domain: Domain, context: Context) -> bool:
    def is_past(gap: sp.Expr, is_closed: bool) -> bool:
        return not gap.has(sp.oo, -sp.oo) and sign(gap, context) <= (NEGATIVE if is_closed else NONPOSITIVE)

    return all(
        is_past(value - span.low, span.low_closed) or is_past(span.high - value, span.high_closed)
        for span in domain.spans
    )
