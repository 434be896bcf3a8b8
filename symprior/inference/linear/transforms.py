"""Densities and models with matrices, in new variables; and whether a rule's prior is the same in them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.algebra.linear.identities import are_proportional
from symprior.algebra.linear.kernels import collected, separated
from symprior.core.claims import ByTheorem, HasDensity, HasLaw
from symprior.core.context import Context
from symprior.core.display import Label, NamedLaw, Relation
from symprior.core.errors import UndecidedError
from symprior.core.joint import Belief, Factor, Law, Sampling
from symprior.core.questions import NewVariables, OfMatrices
from symprior.core.record import Record, Step
from symprior.core.run import Run
from symprior.core.shapes import symbol_of
from symprior.inference.linear.working import Working
from symprior.numeric.linear.witnesses import counterexample
from symprior.probability.linear import lines, maps, totals
from symprior.probability.linear.maps import Chart


def _chart(variables: tuple[sp.Symbol, ...], work: Working) -> Chart:
    found = maps.chart(work.question.to, variables, work.scope, work.solve)
    work.move_to(found.scope.context)
    work.run.remark("map", map=tuple(Relation(c.new, "=", c.forward) for c in found.changes))
    work.provide(found.scope.beyond(work.scope))
    work.run.remark("inverse", inverse=tuple(Relation(c.old, "=", c.inverse) for c in found.changes))
    return found


def change_variables(density: Belief, to: NewVariables, run: Run) -> Record:
    work = Working(OfMatrices(run.topic, prior=density, to=to), run)
    given = work.introduce(density, density.name)
    chart = _chart(density.variables, work)
    if moving := [c for c in work.scope.assumed if depends(c, density.variables)]:
        raise UndecidedError(f"It was not shown that {work.in_words(moving)} throughout.")
    for change in chart.changes:
        work.confirm(maps.is_borne_out(change, work.scope, count=1))
        name = Label.named("jacobian", [symbol_of(change.old)], [symbol_of(change.new)])
        run.add("jacobian", ByTheorem(change.stretch, name, theorem="jacobian"))
    value, name = (
        collected(chart.carried(given.output), work.scope),
        density.name_for(chart.variables, run.context),
    )
    line = run.add(
        "change-variables",
        ByTheorem(value, name, theorem="carried"),
        because=[given],
        up_to_constant=density.up_to_constant,
    )
    run.mark_result()
    law = totals.law_if_any(value, chart.variables, work.scope, work.solve)
    return _named(line, law, work, is_normalised=lines.has_mass_one(density, work.scope))


def _named(line: Step, law: NamedLaw | None, work: Working, *, is_normalised: bool) -> Record:
    name, density = line.line.name, work.question.prior
    assert name is not None and density is not None
    if law is not None:
        shown = Relation(Label.named("conditional", name.of, name.given), "~", law)
        work.run.add(
            "family" if is_normalised else "kernel-of",
            HasLaw(name, Law(law, tuple(name.of))),
            law=shown if is_normalised else law,
        )
        work.run.mark_result()
    factor = Factor(line.output, tuple(name.of), law, is_derived=not is_normalised)
    return work.derived(line, [factor], is_normalised=is_normalised, up_to_constant=density.up_to_constant)


def linear_image(density: Belief, to: NewVariables, run: Run) -> Record:
    """One new variable, with fewer entries than the old one has."""
    work, ((new, formula),) = Working(OfMatrices(run.topic, prior=density, to=to), run), to
    given = work.introduce(density, density.name)
    found = maps.image(density, new, formula, work.scope)
    work.move_to(found.scope.context)
    if found.variable.name != str(formula) and "[" not in found.variable.name:
        work.run.remark("map", map=Relation(found.variable, "=", formula))
    work.provide(found.scope.beyond(work.scope))
    name = density.name_for([found.variable], work.run.context)
    line = work.run.add("linear-image", ByTheorem(found.density, name, theorem="image"), because=[given])
    work.run.mark_result()
    return _named(line, found.law, work, is_normalised=True)


def reparameterized(model: Sampling, to: NewVariables, run: Run) -> Sampling:
    work = Working(OfMatrices(run.topic, model, to=to), run)
    chart = _chart(model.parameters, work)
    if any(depends(change.forward, model.data) for change in chart.changes):
        raise UndecidedError("New parameters cannot depend on the data.")
    gone = [symbol_of(change.old) for change in chart.changes]
    context = Context({s: d for s, d in work.scope.context.declarations.items() if s not in gone})

    def moved(expr: sp.Basic) -> sp.Basic:
        return work.scope.tidy(chart.put_in(expr))

    factors = tuple(replace(factor.changed(moved), variables=factor.variables) for factor in model.factors)
    return replace(model, factors=factors, context=context, parameters=chart.variables, definitions=())


def check_invariance(
    rule: Callable[[Sampling], Record], model: Sampling, to: NewVariables, run: Run
) -> Record:
    work = Working(OfMatrices(run.topic, model, to=to), run)
    old = rule(model)
    routes = (
        change_variables(old.answer(HasDensity).density, to, Run("transform")),
        rule(reparameterized(model, to, Run("reparameterize"))),
    )
    carried, afresh = (route.answer(HasDensity).density for route in routes)
    steps = [run.include(old, keeps_names=True)]
    for signpost, route in zip(("route-carry", "route-afresh"), routes, strict=True):
        run.remark(signpost, parameters=afresh.variables)
        steps.append(run.include(route, keeps_names=True))
    work.move_to(carried.context)
    work.provide(tuple(map(run.context.adopt, (*carried.conditions, *afresh.conditions))))
    sides = carried.formula, run.context.adopt(afresh.formula)
    if witness := counterexample(*sides, carried.variables, run.context, work.scope.assumed):
        first, second = (a / b for a, b in zip(witness.left, witness.right, strict=True))
        ratio = separated(sides[0] / sides[1], carried.variables, work.scope)[1]
        run.remark("routes-part", ratio=ratio, parameters=carried.variables, first=first, second=second)
        return run.decided("refuted", steps, witness)
    if not are_proportional(*sides, carried.variables, work.scope):
        raise UndecidedError("The two routes agree wherever they were tried, but were not shown to.")
    run.remark("routes-agree")
    return work.affirmed(steps)
