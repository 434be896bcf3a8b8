"""Whether a rule for priors gives the same answer on two scales."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import sympy as sp

from symprior.algebra.conditions import beyond_the_design, where_defined
from symprior.algebra.identities import constant_factor
from symprior.algebra.refutation import counterexample
from symprior.algebra.tidy import tidy, tidy_kernel
from symprior.analysis.inverse_slopes import with_slopes_apart
from symprior.analysis.same_support import support_witness
from symprior.core.arrays import Element, stem
from symprior.core.claims import Assume, Equal, FreeOf, HasDensity, Line, Proportional, Varies
from symprior.core.context import Context
from symprior.core.display import Label, Relation
from symprior.core.errors import UndecidedError
from symprior.core.joint import Belief, Sampling
from symprior.core.questions import NewVariables, OfDensity, OfModel
from symprior.core.record import Entry, Record, Step
from symprior.core.run import Run
from symprior.probability.beliefs import require_nonnegative_belief
from symprior.probability.maps.charts import Reparameterization
from symprior.probability.maps.entrywise import Entrywise, reparameterization
from symprior.probability.maps.transforms import carried_over
from symprior.probability.validity import introduce_model

Point = Mapping[sp.Basic, sp.Expr]
Rule = Callable[[Sampling], Record]
_MILESTONES = ("take-logs", "assemble")


def check_invariance(rule: Rule, model: Sampling, to: NewVariables, run: Run) -> Record:
    """Compare the rule's prior, carried over by `to`, with the rule applied afresh in the new parameters."""
    run.ask(OfModel(run.topic, model, to=to), model.context)
    introduce_model(model, run)
    old = _outlined(rule(model), (), run)
    change = reparameterization(to, model, run)
    carrying, record = _carried(old, to), rule(change.applied_to(model))
    carried, afresh = (part.answer(HasDensity).density for part in (carrying, record))
    context = _shared_context(change, carried, afresh)
    new = tuple(map(context.adopt, change.new))
    routes = [Label.named("route", new, index=[sp.Integer(k)]) for k in (1, 2)]
    (dropped, first), (_, second) = (
        tidy_kernel(context.adopt(d.formula), new, context) for d in (carried, afresh)
    )
    first, second = (with_slopes_apart(kernel, context) for kernel in (first, second))
    ratio = constant_factor(first / second, new, context)
    is_constant = ratio is not None

    run.remark("route-carry")
    repeated = ("map", "inverse", "monotone", "monotone-but-for-points", "one-to-one", "new-support")
    run.stand_on(
        run.include(carrying, lambda e: replace(e, minor=e.minor or carrying.item(e).rule in repeated))
    )
    run.context = context
    claim = Proportional(first, routes[0], context.adopt(carried.name), variables=new)
    run.add("route-1", claim, shows_source=True, dropped=None if dropped == 1 else dropped)
    run.remark("route-afresh", parameters=new)
    _outlined(record, _MILESTONES, run)
    if (information := _information(record)) is not None:
        run.add("information-afresh", Equal(run.line(information).line.value, information, information))
    source, dropped = _origin(record, context)
    if (
        ratio is not None and ratio.is_number and isinstance(dropped, sp.Expr)
    ):  # the line ends in route 1's form
        dropped = None if dropped == ratio else dropped / ratio
    claim = Proportional(first if is_constant else second, routes[1], source, variables=new)
    run.add("route-2", claim, shows_source=not isinstance(source, Label), dropped=dropped)
    return _compare(first, second, routes, is_constant, (carried, afresh), run)


def _carried(prior: Belief, to: NewVariables) -> Record:
    run, to = Run("transform"), tuple((new, prior.context.adopt(formula)) for new, formula in to)
    run.ask(OfDensity(run.topic, prior, to=to), where_defined(prior))
    run.establish(Assume(prior.formula, prior.name))
    require_nonnegative_belief(prior, "The prior", run)
    return carried_over(prior, to, run)


def _result(record: Record) -> Entry:
    steps = ((entry, record.item(entry)) for entry in reversed(record.page) if entry.is_result)
    return next(entry for entry, step in steps if isinstance(step, Step) and isinstance(step.claim, Line))


def _outlined(record: Record, milestones: tuple[str, ...], run: Run) -> Belief:
    """Include a prior's derivation, leaving for the lecture only some milestones, or else its result."""
    kept = None if milestones else _result(record)
    shown = run.include(
        record, lambda e: replace(e, minor=e != kept and record.item(e).rule not in milestones)
    )
    run.stand_on(shown)
    return record.answer(HasDensity).density


def _information(record: Record) -> Label | None:
    """The name of the information, if the derivation has one and it is a scalar."""
    names = (line.name for line in reversed(record.claims(Line)) if line.name is not None)
    return next((name for name in names if name.kind == "information" and len(name.of) == 1), None)


def _origin(record: Record, context: Context) -> tuple[sp.Expr, object]:
    """What a prior was taken to be proportional to, such as √I(φ), and the constant that was dropped."""
    entry = _result(record)
    step = record.item(entry)
    assert isinstance(step, Step)
    source = step.line.source if entry.shows_source else step.line.name
    return context.adopt(source), step.notes["dropped"] if step.rule == "drop-constant" else None


def _shared_context(change: Reparameterization | Entrywise, *priors: Belief) -> Context:
    """The new parameters on the carried prior's support, and any constants that the rule brought in."""
    extra = (
        d
        for prior in priors
        for s, d in prior.context.declarations.items()
        if s.name not in change.context.named
    )
    own = (priors[0].context.declarations[x] for x in priors[0].variables)
    context = Context.of([*extra, *change.context.declarations.values(), *own])
    return context.assuming(*(context.adopt(fact) for prior in priors for fact in prior.context.facts))


def _compare(
    first: sp.Expr,
    second: sp.Expr,
    routes: list[Label],
    is_constant: bool,
    priors: tuple[Belief, Belief],
    run: Run,
) -> Record:
    context = run.context
    new = tuple(map(context.adopt, routes[0].of))
    if (witness := support_witness(*priors)) is not None:
        run.remark("supports-differ", point=_relations(witness.points[0]))
        return run.decided("refuted", witness=witness)
    if is_constant:
        return run.affirmed(
            [run.add("routes-agree", FreeOf(routes[0] / routes[1], new))],
            beyond_the_design(priors[1].conditions),
        )
    witness, _ = counterexample(first, second, context, new)
    if witness is None:
        raise UndecidedError(
            f"The two routes agree at every point tried, but {first} ∝ {second} was not proved."
        )
    run.add("ratio", Equal(tidy(first / second, context), source=routes[0] / routes[1]))
    values = [sp.N(a / b) if b else sp.oo for a, b in zip(witness.left, witness.right, strict=True)]
    points = [_relations(_coordinates(point, new, context)) for point in witness.points]
    step = run.add(
        "routes-differ",
        Varies(routes[0] / routes[1], witness.points),
        first=points[0],
        second=points[1],
        first_value=values[0],
        second_value=values[1],
    )
    return run.decided("refuted", [step], witness)


def _coordinates(point: Point, new: Sequence[sp.Symbol], context: Context) -> Point:
    """The new parameters' values. Those of an array stop at the size that the point gives it."""

    def is_shown(x: sp.Basic) -> bool:
        if not isinstance(x, Element):
            return x in new and not context.is_array(x)
        array = context.arrays[x.name]
        ends = zip(array.in_nesting_order(x.places), array.indices, strict=True)
        is_beyond = any((context.adopt(index.last).xreplace(point) < k) is sp.true for k, index in ends)
        return x.name in map(stem, new) and not is_beyond

    return {x: value for x, value in point.items() if is_shown(x)}


def _relations(point: Point) -> tuple[Relation, ...]:
    return tuple(Relation(x, "=", sp.Float(value)) for x, value in point.items())
