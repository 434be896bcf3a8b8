"""Checking the claims that are about formulas alone, whatever the question."""

from __future__ import annotations

import functools

import mpmath
import sympy as sp

from symprior.algebra.conditions import parts_of, positive_parts
from symprior.algebra.identities import is_zero
from symprior.algebra.kernels import Variables, constant_and_kernel, depends
from symprior.algebra.limits import leading_term
from symprior.algebra.signs import sign
from symprior.analysis.convergence import (
    AT_A_TERM,
    at_one_end,
    convergence,
    is_infinite_term,
    own_factor,
    without_samples,
)
from symprior.analysis.monotone import is_well_defined
from symprior.checking import trials
from symprior.checking.conditions import equivalent, implied, is_inside, membership, same_support
from symprior.checking.links import link
from symprior.checking.outcomes import Outcome, combined, required, weakest
from symprior.checking.premises import Premises
from symprior.core.claims import (
    Bijection,
    Claim,
    Converges,
    FreeOf,
    HasLaw,
    Integrable,
    OfOrder,
    Sign,
    Varies,
)
from symprior.core.data_product import NUMERICAL
from symprior.core.domains import Domain, End
from symprior.core.errors import UndecidedError
from symprior.core.integrals import unevaluated
from symprior.core.inverses import Inverse
from symprior.numeric.crosscheck import differ, value_at
from symprior.numeric.points import Point, points
from symprior.numeric.precise import precise
from symprior.probability import families


@functools.singledispatch
def statement(claim: Claim, at: Premises) -> Outcome:
    return "unchecked"


@statement.register
def _(claim: Sign, at: Premises) -> Outcome:
    expr, context = at.resolved(claim.expr), at.context
    is_proved = sign(expr, context) <= claim.signs or (0 in claim.signs and is_zero(expr, context))
    return combined(is_proved, trials.has_signs(expr, claim.signs, context))


@statement.register
def _(claim: FreeOf, at: Premises) -> Outcome:
    return link(at.resolved(claim.expr), sp.S.One, at, claim.variables)


@statement.register
def _(claim: Varies, at: Premises) -> Outcome:
    expr, context = at.resolved(claim.expr), at.context
    if expr.has(*NUMERICAL):
        return "unchecked"
    located = [{**points(context, 1)[0], **{context.adopt(x): v for x, v in p.items()}} for p in claim.points]
    for point in claim.points:
        values = {context.adopt(x): sp.S(value) for x, value in point.items() if context.adopt(x) in context}
        if membership(values, {x: context.stated(x) for x in values}) is sp.false:
            return "failed"
    first, second = (*(value_at(expr, point) for point in located), 0)[:2]
    if not (mpmath.isfinite(first) and mpmath.isfinite(second)):
        return "unchecked"
    return required(differ(first, second, 1e-25))


@statement.register
def _(claim: Bijection, at: Premises) -> Outcome:
    found = [link(formula.xreplace(claim.inverse), y, at) for y, formula in claim.forward.items()]
    calls = sp.Tuple(*claim.inverse.values()).atoms(Inverse)
    return weakest([*found, *(combined(is_well_defined(call, at.context), None) for call in calls)])


@statement.register
def _(claim: HasLaw, at: Premises) -> Outcome:
    law, context = claim.law, at.context
    family = families.find(law.family.name, len(law.variables))
    if family is None or law.family.args.keys() != family.domains.keys():
        return "failed"
    arguments = {key: at.resolved(value) for key, value in law.family.args.items()}
    density, sets = family.at(law.variables, arguments)
    allowed = {sp.Symbol(key): Domain.from_set(values) for key, values in family.domains.items()}
    ours = {x: context[x] for x in law.variables}
    its = {x: Domain.from_set(values) for x, values in sets.items()}
    return weakest([
        link(at.resolved(claim.density), density, at, law.variables),
        (is_inside if law.is_truncated else same_support)(ours, its, context),
        implied(membership(family.values(arguments), allowed), (), context),
    ])  # fmt: skip


def is_asymptotic(expr: sp.Expr, leading: sp.Expr, end: End, at: Premises) -> Outcome:
    coefficient, growth = leading_term(expr / leading, end, at.context)
    if growth.trend(at.context):
        return "failed"
    tried = trials.tends_to_one(expr / leading, end, at.context)
    return weakest([link(coefficient, sp.S.One, at), combined(True, tried)])


@statement.register
def _(claim: OfOrder, at: Premises) -> Outcome:
    return is_asymptotic(without_samples(claim.expr, claim.end, at.context)[0], claim.function, claim.end, at)


@statement.register
def _(claim: Integrable, at: Premises) -> Outcome:
    function, end, context = claim.function, claim.end, at.context
    if end.side == AT_A_TERM:
        return required(
            claim.condition is sp.false and is_infinite_term(function, end.variable, end.point, context)
        )

    def agrees(point: Point) -> bool | None:
        seen = trials.seems_integrable(function, end, point)
        return None if seen is None else seen == precise(claim.condition, point, 20)

    tried = trials.summed_up(agrees(point) for point in next(trials.places(context)))
    condition = at_one_end(function, end, context)[0]
    return weakest([equivalent(condition, claim.condition, context), combined(True, tried)])


@statement.register
def _(claim: Converges, at: Premises) -> Outcome:
    context, finite = at.context, parts_of(claim.condition)
    tried = next(trials.places(context, finite))
    if any(trials.has_divergent_place(claim.integrand, claim.order[0], point, context) for point in tried):
        return "failed"
    return equivalent(_where_finite(claim.integrand, claim.order, at), claim.condition, context)


def _where_finite(integrand: sp.Expr, order: Variables, at: Premises) -> sp.Basic:
    """By Tonelli's theorem, one variable at a time, with each inner integral's value taken from a premise."""
    context, conditions = at.context, []
    for k, x in enumerate(order):
        whole = unevaluated(integrand, [x], context)
        lemma = next((known for known in at.lines if known.source == whole), None)
        alone = own_factor(integrand, x, order[k + 1 :], context)
        if lemma is None or lemma.needs(context):
            part = integrand if alone is None or len(order) == 1 else alone
            if (condition := convergence(part, context, x).condition) is sp.false:
                return sp.false
            conditions.append(condition)
            context = context.assuming(*positive_parts([condition]))
        if lemma and implied(sp.And(*lemma.needs(context)), tuple(conditions), context) == "proved":
            integrand = lemma.value
        elif alone is not None:
            integrand = constant_and_kernel(integrand, [x], context)[0]
        else:
            raise UndecidedError(f"No premise gives the integral over {x}.")
    if depends(sp.And(*conditions), order):
        raise UndecidedError("An inner integral converges for only some values of the outer variables.")
    return sp.And(*conditions)
