"""Invariance under any smooth one-to-one map."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef

from symprior.algebra.conditions import parts_of
from symprior.core.claims import Conditions, Equal, FreeOf, Proportional
from symprior.core.context import Context
from symprior.core.display import (
    Det,
    Expectation,
    Factors,
    InOrder,
    Label,
    Partial,
    Relation,
    Transposed,
    plain,
)
from symprior.core.joint import Sampling
from symprior.core.questions import NewVariables, OfModel
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.inference.information.determinant import nonsingular_determinant
from symprior.inference.information.fisher import derive_information
from symprior.inference.information.regularity import (
    establish_regularity,
    require_continuous_parameters,
    require_data_and_continuous_parameters,
)
from symprior.probability.maps.unspecified import require_unspecified, where_volume_is_kept
from symprior.probability.validity import introduce_model


def for_any_map(rule: str, model: Sampling, variables: NewVariables, run: Run) -> Record:
    """`rule` is "jeffreys" or "flat"."""
    run.ask(OfModel(f"any-map-{rule}", model, to=variables), model.context)
    model.context.require_single(model.parameters)
    require_unspecified(variables, model.parameters)
    require_continuous_parameters(model, "A smooth map")
    conditions = _hypotheses(model, run) if rule == "jeffreys" else ()
    context = run.context = Context.of(
        [*model.context.declarations.values(), *(replace(new, role="parameter") for new, _ in variables)]
    )
    new = tuple(context.named[declaration.symbol.name] for declaration, _ in variables)
    return (_in_several if new[1:] else _in_one)(rule, model, variables, new, conditions, run)


def _in_one(
    rule: str,
    model: Sampling,
    variables: NewVariables,
    parameters: tuple[sp.Symbol, ...],
    conditions: Conditions,
    run: Run,
) -> Record:
    (theta,), (phi,), g = model.parameters, parameters, variables[0][1]
    g = sp.Function(g.func.__name__, real=True)(theta)
    run.remark("any-map", map=Relation(phi, "=", g))
    slope, stretch = (Label.named(kind, [theta], [phi]) for kind in ("derivative", "jacobian"))
    run.add("inverse-function", Equal(1 / sp.Derivative(g, theta), slope, 1 / Partial(g, theta)))
    run.add(
        "jacobian",
        Equal(sp.Abs(slope, evaluate=False), stretch, sp.Abs(slope, evaluate=False)),
        minor=True,
    )
    routes = [Label.named("route", [phi], index=[sp.Integer(k)]) for k in (1, 2)]
    if rule == "flat":
        run.add("flat-afresh", Proportional(sp.S.One, routes[1], sp.S.One, variables=(theta, phi)))
        step = run.add(
            "flat-carried",
            Proportional(Factors(sp.S.One, stretch), routes[0], stretch, variables=(theta, phi)),
        )
        condition = sp.Eq(sp.Derivative(variables[0][1], (theta, 2)), 0)
        run.remark("flat-invariant-if", jacobian=stretch, condition=condition)
        return run.decided("conditional", [step, run.line(routes[1])], condition=condition)
    old_score, new_score = (Label.named("slope", [x], index=[x]) for x in (theta, phi))
    old, new = (Label.named("information", [x]) for x in (theta, phi))
    score, carried = Partial(sp.log(model.whole_name), theta), Factors(sp.sqrt(old), stretch)
    if model.is_structured:
        run.stand_on(run.add("result", Equal(model.formula, model.whole_name, model.formula)))
    run.add("score", Equal(score, old_score, score))
    run.add("definition", Equal(Expectation(old_score**2), old, Expectation(old_score**2)))
    run.add("chain-rule", Equal(Factors(old_score, slope), new_score, score / Partial(g, theta)))
    run.add("definition", Equal(Expectation(new_score**2), new, Expectation(new_score**2)))
    run.add("slope-is-constant", Equal(Factors(Expectation(old_score**2), slope**2)), slope=slope)
    run.add("definition-again", Equal(Factors(old, slope**2)))
    run.add(
        "route-2", Proportional(carried, routes[1], sp.sqrt(new), variables=(theta, phi)), shows_source=True
    )
    run.add("route-1", Proportional(carried, routes[0], plain(carried), variables=(theta, phi)))
    return run.affirmed([run.add("routes-agree", FreeOf(routes[0] / routes[1], (theta,)))], conditions)


def _in_several(
    rule: str,
    model: Sampling,
    variables: NewVariables,
    phi: tuple[sp.Symbol, ...],
    conditions: Conditions,
    run: Run,
) -> Record:
    """The matrices keep their names throughout, so the work is the same for any number of parameters."""
    theta = model.parameters
    run.remark(
        "any-map-of-several",
        map=tuple(Relation(y, "=", g) for y, (_, g) in zip(phi, variables, strict=True) if y != g),
    )
    slopes, entries = Label.named("slopes"), Label.named("derivative", theta, phi)
    run.add("jacobian-matrix", Equal(entries, slopes, entries))
    stretch = sp.Abs(Det(slopes), evaluate=False)
    first, second = (Label.named("route", phi, index=[sp.Integer(k)]) for k in (1, 2))
    if rule == "flat":
        afresh = run.add("flat-afresh", Proportional(sp.S.One, second, sp.S.One, variables=phi))
        step = run.add(
            "flat-carried", Proportional(Factors(sp.S.One, stretch), first, stretch, variables=phi)
        )
        run.remark("flat-invariant-if-several", jacobian=stretch)
        return run.decided("conditional", [step, afresh], condition=where_volume_is_kept(variables, theta))
    old_score, new_score = (Label.named("gradient", own) for own in (theta, phi))
    old, new = (Label.named("information", own) for own in (theta, phi))
    before, after = (Expectation(InOrder(score, Transposed(score))) for score in (old_score, new_score))
    turned, carried = InOrder(Transposed(slopes), old_score), Factors(sp.sqrt(Det(old)), stretch)
    run.add("definition", Equal(before, old, before))
    run.add("chain-rule", Equal(turned, new_score, turned))
    run.add("definition", Equal(after, new, after))
    run.add("slope-is-constant", Equal(InOrder(Transposed(slopes), before, slopes)), slope=slopes)
    run.add("definition-again", Equal(InOrder(Transposed(slopes), old, slopes)))
    run.add("determinants-multiply", Equal(Factors(Det(old), Det(slopes) ** 2), source=Det(new)))
    run.add("route-2", Proportional(carried, second, sp.sqrt(Det(new)), variables=phi), shows_source=True)
    run.add("route-1", Proportional(carried, first, plain(carried), variables=phi))
    return run.affirmed([run.add("routes-agree", FreeOf(first / second, phi))], conditions)


def _hypotheses(model: Sampling, run: Run) -> tuple[sp.Basic, ...]:
    """The theorem needs a regular model whose information is finite and not identically 0. Returns when that is so."""
    require_data_and_continuous_parameters(model, "Jeffreys' rule")
    if model.formula.atoms(AppliedUndef):
        regular = establish_regularity(introduce_model(model, run), model, run)
        run.remark("any-regular-model-of-several" if model.parameters[1:] else "any-regular-model")
        return parts_of(regular.condition)
    with run.aside("model", "named-model", "lines-model", "density", "assume-nonnegative"):
        information = derive_information(model, run)
        conditions = nonsingular_determinant(information, model, run).conditions
    if not information.is_shown_finite:
        run.assume_finite("assume-finite", information.matrix.trace())  # which bounds every entry
    run.remark(
        "matrix-is-finite" if model.parameters[1:] else "information-is-finite", parameters=model.parameters
    )
    return conditions
