"""Invariance under any smooth one-to-one map of one parameter."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef

from symprior.base.derivation import Claim, Verdict
from symprior.base.display import Expectation, Factors, IsFinite, Label, Partial, Relation
from symprior.base.errors import UndecidedError
from symprior.base.evidence import FreeOf
from symprior.base.scope import Scope
from symprior.base.work import Work
from symprior.inference.fisher import derive_information
from symprior.inference.priors import flat_prior, jeffreys_prior, nonsingular_determinant
from symprior.inference.regularity import (
    establish_regularity,
    require_continuous_parameters,
    require_data_and_continuous_parameters,
)
from symprior.probability.charts import NewVariables
from symprior.probability.density import Density
from symprior.probability.model import Model
from symprior.probability.results import affirmed, public


def for_any_map(
    rule: Callable[[Model], Density], model: Model, variables: NewVariables, work: Work
) -> Verdict:
    (declaration, g), *others = variables
    if others or not isinstance(g, AppliedUndef) or g.args != model.parameters:
        raise UndecidedError(
            "The general theorem is derived for one parameter and a map φ = g(θ). Give the map."
        )
    if rule not in (jeffreys_prior, flat_prior):
        raise UndecidedError(
            "For an unspecified map, only jeffreys_prior and flat_prior can be judged. Give the map."
        )
    require_continuous_parameters(model, "A smooth map")
    conditions = _hypotheses(model, work) if rule is jeffreys_prior else ()
    scope = work.scope = Scope.of(
        [*model.scope.declarations.values(), replace(declaration, role="parameter")]
    )
    (theta,), phi = model.parameters, scope.named[declaration.symbol.name]
    g = sp.Function(g.func.__name__, real=True)(theta)
    work.remark("any-map", map=Relation(phi, "=", g))
    slope, stretch = (Label.named(kind, [theta], [phi]) for kind in ("derivative", "jacobian"))
    work.add("inverse-function", Claim("equal", 1 / sp.Derivative(g, theta), slope, 1 / Partial(g, theta)))
    work.add(
        "jacobian",
        Claim("equal", sp.Abs(slope, evaluate=False), stretch, sp.Abs(slope, evaluate=False)),
        minor=True,
    )
    routes = [Label.named("route", [phi], index=[sp.Integer(k)]) for k in (1, 2)]
    if rule is flat_prior:
        work.add("flat-afresh", Claim("given", sp.S.One, routes[1]), up_to_constant=True)
        work.add("flat-carried", Claim("given", Factors(sp.S.One, stretch), routes[0]), up_to_constant=True)
        condition = sp.Eq(sp.Derivative(variables[0][1], (theta, 2)), 0)
        work.remark("flat-invariant-if", jacobian=stretch, condition=condition)
        return work.verdict("conditional", condition=public(condition, scope))
    old_score, new_score = (Label.named("slope", [x], index=[x]) for x in (theta, phi))
    old, new = (Label.named("information", [x]) for x in (theta, phi))
    score = Partial(sp.log(model.name), theta)
    work.add("score", Claim("equal", score, old_score, score))
    work.add("definition", Claim("given", Expectation(old_score**2), old))
    work.add("chain-rule", Claim("equal", Factors(old_score, slope), new_score, score / Partial(g, theta)))
    work.add("definition", Claim("given", Expectation(new_score**2), new))
    work.add("slope-is-constant", Claim("equal", Factors(Expectation(old_score**2), slope**2)), slope=slope)
    work.add("definition-again", Claim("equal", Factors(old, slope**2)))
    work.add(
        "route-2",
        Claim(
            "proportional",
            Factors(sp.sqrt(old), stretch),
            routes[1],
            sp.sqrt(new),
            show_source=True,
            variables=(theta,),
        ),
    )
    work.add("route-1", Claim("given", Factors(sp.sqrt(old), stretch), routes[0]), up_to_constant=True)
    work.state("routes-agree", FreeOf(routes[0] / routes[1], (theta,)))
    return affirmed(work, conditions)


def _hypotheses(model: Model, work: Work) -> tuple[sp.Basic, ...]:
    """The theorem needs a regular model whose information is finite and not identically 0. Returns when that is so."""
    require_data_and_continuous_parameters(model, "Jeffreys' rule")
    if model.formula.atoms(AppliedUndef):
        conditions = establish_regularity(model.introduce(work), model, work).conditions
        work.remark("any-regular-model")
        return conditions
    own = Work(work.topic, work.scope)
    information = derive_information(model, own)
    conditions = nonsingular_determinant(information, model, own).conditions
    for step in own.steps:
        work.include([step], minor=step.rule not in ("model", "named-model", "density", "assume-nonnegative"))
    work.scope = own.scope
    if not information.is_shown_finite:
        work.assume("assume-finite", IsFinite(information.matrix[0]), ())
    work.remark("information-is-finite", parameters=model.parameters)
    return conditions
