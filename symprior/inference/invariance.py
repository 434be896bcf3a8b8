"""Whether a rule for priors gives the same answer on two scales."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef

from symprior.algebra.identities import constant_factor
from symprior.algebra.refutation import counterexample
from symprior.algebra.tidy import tidy, tidy_kernel
from symprior.base.clock import DEFAULT_TIME_LIMIT
from symprior.base.derivation import Claim, Step, Verdict
from symprior.base.display import Label, Relation
from symprior.base.errors import InputError, UndecidedError
from symprior.base.evidence import FreeOf, Varies
from symprior.base.scope import Scope
from symprior.base.work import Work, judged
from symprior.inference.same_support import Supported, support_witness
from symprior.inference.theorem import for_any_map
from symprior.probability import inputs
from symprior.probability.charts import Reparameterization
from symprior.probability.density import Density
from symprior.probability.model import Model
from symprior.probability.results import affirmed, published
from symprior.probability.transforms import carried_over

Rule = Callable[[Model], Density]
_MILESTONES = ("take-logs", "assemble")


def check_invariance(
    rule: Rule, model: Model, to: inputs.MapLike, *, time_limit: float = DEFAULT_TIME_LIMIT
) -> Verdict:
    """Compare the rule's prior, carried over by `to`, with the rule applied afresh in the new parameters.

    With an unspecified map, {phi: Function("g")(theta)} or "phi = g(theta)", this is the general theorem.
    """

    def judge(work: Work) -> Verdict:
        if not callable(rule) or not isinstance(model, Model):
            raise InputError("check_invariance needs a rule, such as jeffreys_prior, and then a Model.")
        work.scope = model.scope
        variables = inputs.read_map(to, model.scope)
        if any(formula.atoms(AppliedUndef) for _, formula in variables):
            return for_any_map(rule, model, variables, work)
        model.introduce(work)
        old = _applied(rule, model)
        work.include(_outline(old.derivation.steps, ()))
        old.require_nonnegative("The prior", work)
        work.scope = model.scope
        change = Reparameterization.of(variables, model.parameters, work)
        routes = [Label.named("route", change.new, index=[sp.Integer(k)]) for k in (1, 2)]

        carrying = Work(work.topic, old.scope)
        carried = carried_over(old, [(d, old.scope.adopt(f)) for d, f in variables], carrying)
        afresh = _applied(rule, model.in_terms_of(change))
        scope = _shared_scope(change, carried, afresh)
        new = tuple(map(scope.adopt, change.new))
        (dropped, first), (_, second) = (
            tidy_kernel(scope.adopt(d.formula), new, scope) for d in (carried, afresh)
        )
        is_constant = constant_factor(first / second, new, scope) is not None

        work.remark("route-carry")
        work.include(
            replace(s, minor=s.minor or s.rule in ("map", "inverse", "new-support")) for s in carrying.steps
        )
        work.scope = scope
        work.add(
            "route-1",
            Claim(
                "proportional", first, routes[0], scope.adopt(carried.name), show_source=True, variables=new
            ),
            dropped=None if dropped == 1 else dropped,
        )
        work.remark("route-afresh", parameters=new)
        work.include(_outline(afresh.derivation.steps, _MILESTONES))
        origin = _origin(afresh, scope)
        work.add(
            "route-2",
            Claim(
                "proportional",
                first if is_constant else second,
                routes[1],
                origin[0],
                show_source=True,
                variables=new,
            ),
            dropped=origin[1],
        )
        return _compare(first, second, routes, is_constant, (carried, afresh), work)

    return judged("invariance", time_limit, judge)


def _applied(rule: Rule, model: Model) -> Density:
    prior = rule(model)
    if not isinstance(prior, Density) or {x.name for x in prior.variables} != {
        x.name for x in model.parameters
    }:
        raise InputError(f"The rule must return a Density over {', '.join(map(str, model.parameters))}.")
    return prior


def _outline(steps: Iterable[Step], milestones: tuple[str, ...]) -> list[Step]:
    """A prior's derivation with only its result, and a few milestones, left for the lecture."""
    steps = list(steps)
    last = max(k for k, step in enumerate(steps) if step.claim.value is not None and step.is_result)
    found = [replace(step, minor=k != last and step.rule not in milestones) for k, step in enumerate(steps)]
    found[last] = replace(found[last], minor=bool(milestones))  # the route's own line says it again
    information, value = _information(steps)
    if milestones and information is not None and len(information.of) == 1:
        found.insert(
            last,
            Step("information-afresh", Claim("equal", value, information, information), steps[last].scope),
        )
    return found


def _information(steps: list[Step]) -> tuple[Label | None, sp.Expr | None]:
    """The name of the information in a derivation, and the value that its lines arrive at."""
    name, information, value = None, None, None
    for claim in (step.claim for step in steps if step.claim.value is not None):
        name = name if claim.name is None and claim.source is None else claim.name
        if isinstance(name, Label) and name.kind == "information":
            information, value = name, claim.value
    return information, value


def _origin(prior: Density, scope: Scope) -> tuple[sp.Expr, sp.Expr | None]:
    """What a prior was taken to be proportional to, such as √I(φ), and the constant that was dropped."""
    step = next(s for s in reversed(prior.derivation.steps) if s.is_result and s.claim.value is not None)
    source = step.claim.source if step.claim.show_source else prior.name
    return scope.adopt(source), step.notes["dropped"] if step.rule == "drop-constant" else None


def _shared_scope(change: Reparameterization, *priors: Density) -> Scope:
    """The new parameters on the carried prior's support, and any constants that the rule brought in."""
    extra = (
        d for prior in priors for s, d in prior.scope.declarations.items() if s.name not in change.scope.named
    )
    own = (priors[0].scope.declarations[x] for x in priors[0].variables)
    scope = Scope.of([*extra, *change.scope.declarations.values(), *own])
    return scope.assuming(*(scope.adopt(fact) for prior in priors for fact in prior.scope.facts))


def _compare(
    first: sp.Expr,
    second: sp.Expr,
    routes: list[Label],
    is_constant: bool,
    priors: tuple[Density, Density],
    work: Work,
) -> Verdict:
    scope = work.scope
    new = tuple(map(scope.adopt, routes[0].of))
    carried, afresh = (Supported(prior.formula, prior.scope) for prior in priors)
    if (witness := support_witness(carried, afresh, [x.name for x in new])) is not None:
        work.remark("supports-differ", point=_relations(witness.points[0]))
        return work.verdict("refuted", witness)
    if is_constant:
        work.state("routes-agree", FreeOf(routes[0] / routes[1], new))
        return affirmed(work, priors[1].requirements)
    witness, _ = counterexample(first, second, scope, new)
    if witness is None:
        raise UndecidedError(
            f"The two routes agree at every point tried, but {first} ∝ {second} was not proved."
        )
    ratio = work.add("ratio", Claim("equal", tidy(first / second, scope), source=routes[0] / routes[1]))
    values = [sp.N(a / b) if b else sp.oo for a, b in zip(witness.left, witness.right, strict=True)]
    points = [_relations({x: v for x, v in point.items() if x in new}) for point in witness.points]
    work.state(
        "routes-differ",
        Varies(ratio, witness.points),
        first=points[0],
        second=points[1],
        first_value=values[0],
        second_value=values[1],
    )
    return work.verdict("refuted", published(witness, scope))


def _relations(point: Mapping[sp.Symbol, sp.Expr]) -> tuple[Relation, ...]:
    return tuple(Relation(x, "=", sp.Float(value)) for x, value in point.items())
