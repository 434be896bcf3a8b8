"""A numerical test of a change of variables, which needs neither the inverse nor the Jacobian."""

from __future__ import annotations

from collections.abc import Mapping

import sympy as sp

from symprior.core.data_product import NUMERICAL
from symprior.core.integrals import ranges_of, unevaluated
from symprior.core.joint import Belief, Joint
from symprior.numeric.crosscheck import cross_check


def agreements(old: Belief, forward: Mapping[sp.Symbol, sp.Expr], new: Joint) -> int:
    """A bounded test function has the same integral on both scales, which tests the support too. Raises if not."""
    if len(old.variables) > 2 or new.formula.has(*NUMERICAL) or old.formula.has(*NUMERICAL):
        return 0
    context, by_name = new.context, {y.name: formula for y, formula in forward.items()}
    bump = sp.exp(-sp.Add(*((y - sp.Rational(k, 3)) ** 2 for k, y in enumerate(new.variables, 1))) / 2)
    ends = [
        (y, e)
        for y in new.variables
        for span in context[y].spans
        for e in (span.low, span.high)
        if e.is_finite
    ]
    # An improper density needs a test function that also dies away at the finite ends.
    for test in dict.fromkeys(
        [bump, bump * sp.exp(-sp.Add(*(1 / (9 * sp.Abs(y - end)) for y, end in ends)))]
    ):
        pulled_back = old.context.adopt(test.xreplace({y: by_name.get(y.name, y) for y in new.variables}))
        before = context.adopt(unevaluated(old.formula * pulled_back, old.variables, old.context))
        if cross_check(
            new.formula * test, ranges_of(new.variables, context), {sp.S.One: before}, context, wanted=1
        ):
            return 1
    return 0
