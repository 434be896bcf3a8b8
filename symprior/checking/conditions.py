"""Whether one condition follows from others."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Mapping

import sympy as sp

from symprior.algebra.cases import by_cases, holds, smoothed
from symprior.algebra.conditions import Values, condition_for, parts_of, positive_parts
from symprior.algebra.identities import is_zero
from symprior.algebra.products import product
from symprior.algebra.signs import is_nonnegative
from symprior.analysis.same_support import lies_within
from symprior.checking import trials
from symprior.checking.outcomes import Outcome, combined, required, weakest
from symprior.checking.premises import Domains, adopted
from symprior.core.claims import Conditions
from symprior.core.context import Context
from symprior.core.display import Assumed
from symprior.core.errors import UndecidedError
from symprior.core.joint import Joint
from symprior.numeric.crosscheck import lies_in
from symprior.numeric.points import exact


def implied(condition: sp.Basic, given: Conditions, context: Context) -> Outcome:
    """Boundaries of continuous variables, which have no mass, are passed over."""
    condition = _spread(context.adopt(condition))
    given = parts_of(*(_spread(context.adopt(c)) for c in given))
    open_ = sp.And(*(part for part in parts_of(condition) if part not in given))
    if open_.has(Assumed):
        return "failed"
    if open_ is sp.true or _follows(open_, given, context):
        return "proved"
    return combined(False, trials.implies(given, open_, context))


def equivalent(first: sp.Basic, second: sp.Basic, context: Context) -> Outcome:
    return weakest(implied(a, (b,), context) for a, b in ((first, second), (second, first)))


def _spread(condition: sp.Basic) -> sp.Basic:
    """θ > max(a, b) as θ > a and θ > b."""

    def spread(order: sp.Basic) -> sp.Basic:
        highs = order.gts.args if isinstance(order.gts, sp.Min) else [order.gts]
        lows = order.lts.args if isinstance(order.lts, sp.Max) else [order.lts]
        above = sp.Gt if isinstance(order, sp.Gt | sp.Lt) else sp.Ge
        return sp.And(*(above(a, b) for a in highs for b in lows))

    if not condition.has(sp.Max, sp.Min):
        return condition
    return condition.replace(lambda node: isinstance(node, sp.Gt | sp.Lt | sp.Ge | sp.Le), spread)


def _follows(conclusion: sp.Basic, given: Conditions, context: Context) -> bool:
    premise = sp.And(*(c for c in given if not isinstance(c, Assumed)))
    context = context.assuming(*positive_parts(given))

    def on(values: Values, cell: Context) -> bool:
        return holds(sp.Or(conclusion.xreplace(values), sp.Not(premise.xreplace(values))), cell)

    try:
        return all(truth for _, truth in by_cases(functools.partial(on, {}), context, context.declarations))
    except UndecidedError:  # as where a known constant may sit on a boundary, which no cell holds
        with contextlib.suppress(UndecidedError):
            return condition_for(on, context) is sp.true
    return False


def vanishes(formula: sp.Expr, where: sp.Basic, context: Context) -> Outcome:
    """Wherever a condition holds."""

    def on(cell: Context) -> bool:
        return not holds(where, cell) or is_zero_term(smoothed(formula, formula.free_symbols, cell), cell)

    with contextlib.suppress(UndecidedError):
        if not (left := [cell for cell, is_zero in by_cases(on, context) if not is_zero]):
            return "proved"
        context = left[0]
    return combined(False, trials.agree(formula, sp.S.Zero, context, conditions=(where,)))


def is_zero_term(term: sp.Expr, context: Context) -> bool:
    """A term with 1/k! is 0 where k is negative."""
    powers = product(term, context).powers
    poles = (b.args[0] for b, e in powers.items() if isinstance(b, sp.gamma) and e.is_negative)
    return is_zero(term, context) or any(z.is_integer and is_nonnegative(-z, context) for z in poles)


def membership(formulas: Mapping[sp.Symbol, sp.Expr], domains: Domains) -> sp.Basic:
    """That each variable, given by its formula, lies between the ends of its domain."""
    return sp.And(*(d.at(formulas).closure().contains(formulas.get(x, x)) for x, d in domains.items()))


def same_support(first: Domains, second: Domains, context: Context) -> Outcome:
    return weakest(is_inside(a, b, context) for a, b in ((first, second), (second, first)))


def is_inside(inner: Domains, outer: Domains, context: Context) -> Outcome:
    """Spacing included."""
    a, b = ({x: d.interior() for x, d in adopted(side, context).items()} for side in (inner, outer))
    if a.keys() != b.keys() or a == b:
        return required(a == b)
    own, other = (Joint.of(sp.S.One, context.ordered(side), context.on(side)) for side in (a, b))
    return "proved" if lies_within(own, other) else "unchecked" if _no_witness(own, other) else "failed"


def _no_witness(own: Joint, other: Joint) -> bool:
    tried = (point for group in trials.places(own.context, each=24) for point in group)
    return all(lies_in(x, exact(point, set(point)), other.context) for point in tried for x in own.variables)
