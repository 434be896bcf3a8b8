"""Rechecking the claims that are sentences: an inverse, a sign, a convergence."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, Literal

import sympy as sp

from symprior.algebra.conditions import condition_for, is_integrable
from symprior.algebra.identities import are_equal, constant_factor
from symprior.algebra.kernels import depends
from symprior.algebra.limits import leading_term
from symprior.algebra.refutation import counterexample
from symprior.algebra.signs import sampled_signs, sign
from symprior.base import evidence
from symprior.base.data_product import NUMERICAL
from symprior.base.evidence import End
from symprior.base.numeric.crosscheck import differ, value_at
from symprior.base.numeric.points import points
from symprior.base.scope import Scope

Outcome = Literal["proved", "numerically consistent", "failed", "unchecked"]
Resolver = Callable[[Any], Any]


def weakest(outcomes: Any) -> Outcome:
    found = set(outcomes)
    return next((o for o in ("failed", "unchecked", "numerically consistent") if o in found), "proved")


def compared(
    left: Any, right: Any, scope: Scope, is_proved: bool, variables: Any = None, conditions: Any = ()
) -> Outcome:
    """Even what was proved is tried at a point or two, as a check on the prover."""
    if is_proved and (left.has(*NUMERICAL) or right.has(*NUMERICAL) or left == right):
        return "proved"
    if (left + right).atoms(sp.core.function.AppliedUndef):
        return "proved" if is_proved else "unchecked"
    witness, count = counterexample(left, right, scope, variables, conditions, tries=2 if is_proved else 8)
    return (
        "failed" if witness else "proved" if is_proved else "numerically consistent" if count else "unchecked"
    )


@functools.singledispatch
def statement(reason: Any, resolved: Resolver, scope: Scope) -> Outcome:
    return "unchecked"


@statement.register
def _(reason: evidence.Inverse, resolved: Resolver, scope: Scope) -> Outcome:
    pairs = [(formula.xreplace(reason.inverse), y) for y, formula in reason.forward.items()]
    return weakest(compared(a, b, scope, are_equal(a, b, scope)) for a, b in pairs)


@statement.register
def _(reason: evidence.FreeOf, resolved: Resolver, scope: Scope) -> Outcome:
    whole = resolved(reason.expr)
    parts = [p for p in (whole if isinstance(whole, sp.Tuple) else [whole]) if depends(p, reason.variables)]
    proofs = ((p, constant_factor(p, reason.variables, scope) is not None) for p in parts)
    return weakest(compared(p, sp.S.One, scope, is_proved, reason.variables) for p, is_proved in proofs)


@statement.register
def _(reason: evidence.Varies, resolved: Resolver, scope: Scope) -> Outcome:
    base = points(scope, 1)[0]
    first, second = (
        value_at(resolved(reason.expr), {**base, **{scope.adopt(x): v for x, v in p.items()}})
        for p in reason.points
    )
    return "proved" if differ(first, second, 1e-25) else "failed"


@statement.register
def _(reason: evidence.Signed, resolved: Resolver, scope: Scope) -> Outcome:
    if sign(reason.expr, scope) <= reason.signs:
        return "proved"
    return "numerically consistent" if sampled_signs(reason.expr, scope) <= reason.signs else "failed"


@statement.register
def _(reason: evidence.Integrable, resolved: Resolver, scope: Scope) -> Outcome:
    def test(values: Any, cell: Scope) -> bool:
        end = End(reason.end.variable, reason.end.point.xreplace(values), reason.end.side)
        return is_integrable(leading_term(reason.expr.xreplace(values), end, cell)[1], end, cell)

    condition = condition_for(test, scope)
    if condition == reason.condition:
        return "proved"
    found, claimed = (sp.Piecewise((1, c), (0, True)) for c in (condition, reason.condition))
    return compared(found, claimed, scope, False)
