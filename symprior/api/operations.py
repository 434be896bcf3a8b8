"""The operations. Each reads its arguments, starts the clock, and wraps the record that comes back."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterable
from pathlib import Path

import sympy as sp
from sympy.core.function import AppliedUndef

from symprior.analysis.on_the_data import with_its_data
from symprior.api.density import Density, SampleDensity, stated
from symprior.api.derivation import Verdict, calling, judged, require
from symprior.api.linear import operations as linear
from symprior.api.model import Model
from symprior.api.reading import inputs
from symprior.api.reading.arguments import read_means, read_names, read_order
from symprior.api.reading.decimals import places_in
from symprior.api.reading.inputs import FormulaLike, MapLike, TableLike, vocabulary_of
from symprior.api.reading.joints import read_prior
from symprior.api.reading.observations import read_for
from symprior.api.reading.observed_arrays import with_observed
from symprior.api.reading.summaries import are_summaries, with_summaries
from symprior.api.results import Result
from symprior.api.sampler import FullConditionals
from symprior.core.arrays import stem
from symprior.core.errors import InputError, UndecidedError
from symprior.core.joint import Belief, Hierarchy, Sampling
from symprior.core.observations import Observations
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.inference.hierarchies import conditionals, marginals
from symprior.inference.hierarchies import propriety as joint_propriety
from symprior.inference.information import bound, fisher
from symprior.inference.information.expected import Method
from symprior.inference.invariance import routes, theorem
from symprior.inference.linear import conjugate as of_a_kernel
from symprior.inference.linear import information as by_blocks
from symprior.inference.linear import transforms as by_charts
from symprior.inference.linear import updating as eliminating
from symprior.inference.priors import conjugate, entropy, reference, rules
from symprior.inference.summaries import propriety
from symprior.inference.updating import posterior as updating
from symprior.inference.updating import predictive as predicting
from symprior.probability.beliefs import as_given, in_its_own_terms
from symprior.probability.indexing import as_indexed
from symprior.probability.joining import hierarchy
from symprior.probability.maps import transforms
from symprior.probability.proper_lines import prior_is_a_law
from symprior.probability.sequential import after_earlier_data

PriorRule = Callable[[Model], Density]
PriorLike = Density | PriorRule | FormulaLike | Path


def _sampling(model: object, caller: str) -> Sampling:
    return require(model, Model, caller + " needs a Model, not {}.").joint


def fisher_information(model: Model, *, method: Method = "auto", time_limit: float | None = None) -> Result:
    """The information in the model's parameters: a scalar for one, a matrix for several.

    `method` picks the definition: "score" is E[(∂ℓ)²], "hessian" is −E[∂²ℓ], and "both" shows that
    they agree. By default the Hessian is used unless the density has a moving kink.
    """
    with calling("fisher", time_limit, model) as run:
        if (joint := _sampling(model, "Fisher information")).context.spaces:
            _refuse(method)
            return Result(by_blocks.fisher_information(joint, run))
        return Result(fisher.fisher_information(joint, method, run))


def cramer_rao_bound(model: Model, of: FormulaLike = None, *, time_limit: float | None = None) -> Result:
    """A lower bound on the variance of an unbiased estimator of `of`, a function of the parameters."""
    with calling("cramer-rao", time_limit, model, of) as run:
        joint = _sampling(model, "The bound")
        target = None if of is None else inputs.formula_in(of, joint.context)
        return Result((by_blocks if joint.context.spaces else bound).cramer_rao_bound(joint, target, run))


def jeffreys_prior(model: Model, *, method: Method = "auto", time_limit: float | None = None) -> Density:
    """π ∝ √det I, up to a constant."""
    with calling("jeffreys", time_limit, model) as run:
        if (joint := _sampling(model, "Jeffreys' rule")).context.spaces:
            _refuse(method)
            return Density.of(by_blocks.jeffreys_prior(joint, run))
        return Density.of(rules.jeffreys_prior(joint, method, run))


def independence_jeffreys_prior(model: Model, *, time_limit: float | None = None) -> Density:
    """The product, over the parameters, of the factor of √I_jj that depends on θ_j."""
    with calling("independence-jeffreys", time_limit, model) as run:
        joint = _sampling(model, "The independence rule")
        return Density.of(
            (by_blocks if joint.context.spaces else rules).independence_jeffreys_prior(joint, run)
        )


def flat_prior(model: Model, *, time_limit: float | None = None) -> Density:
    """π ∝ 1 on the parameter space."""
    with calling("flat", time_limit, model) as run:
        joint = _sampling(model, "flat_prior")
        return Density.of((by_blocks if joint.context.spaces else rules).flat_prior(joint, run))


def reference_prior(model: Model, *, order: object = None, time_limit: float | None = None) -> Density:
    """`order` lists groups of parameters, the group of most interest first: [[mu], [sigma]] or "mu; sigma"."""
    with calling("reference", time_limit, model) as run:
        joint = _sampling(model, "reference_prior")
        rule = (by_blocks if joint.context.spaces else reference).reference_prior
        return Density.of(rule(joint, read_order(order, joint), run))


def conjugate_prior(model: Model, *, time_limit: float | None = None) -> Density:
    """A conjugate family: its hyperparameters are in `.known`, and their rule for one observation in `.update`."""
    with calling("conjugate", time_limit, model) as run:
        joint = _sampling(model, "conjugate_prior")
        return Density.of((of_a_kernel if joint.context.spaces else conjugate).conjugate_prior(joint, run))


def maximum_entropy(
    *,
    over: TableLike,
    constraints: MapLike | None = None,
    known: TableLike = None,
    time_limit: float | None = None,
) -> Density:
    """`constraints` maps each statistic to its mean: {x: m, x**2: m**2 + v} or "x = m, x^2 = m^2 + v"."""
    with calling("maxent", time_limit, over, constraints) as run:
        return Density.of(entropy.maximum_entropy(*read_means(over, constraints, known), run))


def change_variables(density: Density, to: MapLike, *, time_limit: float | None = None) -> Density:
    """The density of the new variables, constants kept. Fewer new variables than old marginalises."""
    with calling("transform", time_limit, density, to) as run:
        old = require(
            density, Density, 'change_variables needs a Density, such as Density("1", over="0 < p < 1").'
        )
        new = inputs.read_map(to, old.variables, old.context)
        if old.context.spaces:
            return Density.of(linear.change_variables(old.joint, new, run))
        return Density.of(transforms.change_variables(old.as_input(), new, run))


def check_proper(density: Density, *, time_limit: float | None = None) -> Verdict:
    """Proved, refuted with the place where the integral diverges, or the exact condition."""
    require(density, Density, 'check_proper needs a Density, such as Density("1/sigma", over="sigma > 0").')
    if density.context.spaces:
        return judged("propriety", time_limit, functools.partial(eliminating.verdict, density.joint), density)
    judge = joint_propriety.verdict if density.joint.arrays else propriety.check_proper
    return judged("propriety", time_limit, functools.partial(judge, density.as_input()), density)


def check_invariance(
    rule: PriorRule, model: Model, to: MapLike, *, time_limit: float | None = None
) -> Verdict:
    """Compare the rule's prior, carried over by `to`, with the rule applied afresh in the new parameters.

    With an unspecified map, {phi: Function("g")(theta)} or "phi = g(theta)", this is the general theorem.
    With several parameters, write "a = g(mu, sigma), b = h(mu, sigma)".
    """
    if not callable(rule) or not isinstance(model, Model):
        raise InputError("check_invariance needs a rule, such as jeffreys_prior, and then a Model.")

    def applied(joint: Sampling) -> Record:
        prior = rule(Model.of(joint))
        if not isinstance(prior, Density) or _names(prior.variables) != _names(joint.parameters):
            raise InputError(f"The rule must return a Density over {', '.join(map(str, joint.parameters))}.")
        return prior.record

    def judge(run: Run) -> Record:
        new = inputs.read_map(to, model.joint.parameters, model.joint.context)
        if model.joint.context.spaces:
            return by_charts.check_invariance(applied, model.joint, new, run)
        if not any(formula.atoms(AppliedUndef) for _, formula in new):
            return routes.check_invariance(applied, model.joint, new, run)
        if rule not in (jeffreys_prior, flat_prior):
            raise UndecidedError(
                "For an unspecified map, only jeffreys_prior and flat_prior can be judged. Give the map."
            )
        return theorem.for_any_map("flat" if rule is flat_prior else "jeffreys", model.joint, new, run)

    return judged("invariance", time_limit, judge, model, to)


def posterior(
    model: Model, prior: PriorLike, observed: object = None, *, time_limit: float | None = None
) -> Density:
    """The normalised posterior. `observed` is a sequence of observations; None keeps the model's symbols."""
    with calling("posterior", time_limit, model, prior, observed) as run:
        if _has_matrices(model, given := as_prior(prior, model)):
            return Density.of(linear.posterior(model.joint, given.joint, observed, run))
        joint, belief, rows = _update(model, given, observed)
        if _is_hierarchical(joint, belief):
            return Density.of(marginals.normalised(hierarchy(belief, joint), run))
        return Density.of(
            in_its_own_terms(lambda b, run: updating.posterior(joint, b, rows, run), belief, run)
        )


def _refuse(method: Method) -> None:
    if method not in ("auto", "hessian"):
        raise InputError(f'With matrices the method is "auto" or "hessian", and not {method!r}.')


def _has_matrices(model: Model, prior: Density) -> bool:
    return bool(model.joint.context.spaces or prior.context.spaces)


def _is_hierarchical(model: Sampling, prior: Belief) -> bool:
    return bool(prior.arrays) or len(prior.variables) > len(model.parameters)


def _update(model: Model, prior: Density, observed: object) -> tuple[Sampling, Belief, Observations | None]:
    """The observations of a model with arrays are stored in its context, and so are no rows."""
    belief = prior.as_input()
    if are_summaries(observed):
        if _is_hierarchical(model.joint, belief):
            raise InputError(
                "Summaries serve a prior on the model's own parameters. Give the observations themselves."
            )
        return with_summaries(model.joint, observed), belief, None
    is_censored_sample = model.joint.is_structured and observed is not None
    if not (model.joint.arrays or is_censored_sample or _is_hierarchical(model.joint, belief)):
        return model.joint, belief, read_for(observed, model.joint)
    joint, belief = with_observed(model.joint, belief, observed)
    return joint, with_its_data(belief, joint.context), None


def full_conditionals(
    model: Model, prior: PriorLike, observed: object = None, *, time_limit: float | None = None
) -> FullConditionals:
    """Each unknown's density given all the rest. DoesNotExistError if the joint posterior is shown to be improper."""
    with calling("gibbs", time_limit, model, prior, observed) as run:
        if _has_matrices(model, given := as_prior(prior, model)):
            record, own, proper = linear.sampler(model.joint, given.joint, observed, run)
            return FullConditionals(record, {name: Density.of(r) for name, r in own.items()}, Verdict(proper))
        belief = given.as_input()
        joint = hierarchy(*with_observed(model.joint, belief, observed)[::-1])
        proper = joint_propriety.check_proper(joint, Run("propriety", places=run.places))
        records = {
            x: conditionals.conditional(joint, x, Run("conditional", places=run.places))
            for x in joint.unknowns
        }
        densities = {joint.context.typical(x).name: Density.of(record) for x, record in records.items()}
        return FullConditionals(conditionals.sampler(joint, records, proper, run), densities, Verdict(proper))


def evidence(
    model: Model, prior: PriorLike, observed: object = None, *, time_limit: float | None = None
) -> Result:
    """The marginal likelihood. A proper prior is normalised first; an improper one is refused."""
    with calling("evidence", time_limit, model, prior, observed) as run:
        if isinstance(model, Model) and not model.joint.data:
            raise InputError(
                "The evidence needs the full density of the data, not a likelihood kernel: give `data`."
            )
        if _has_matrices(model, given := as_prior(prior, model)):
            return Result(linear.evidence(model.joint, given.joint, observed, run))
        joint, belief, rows = _update(model, given, observed)
        if _is_hierarchical(joint, belief):
            return Result(marginals.total(_with_a_proper_prior(joint, belief), run))
        return Result(in_its_own_terms(lambda b, run: updating.evidence(joint, b, rows, run), belief, run))


def _with_a_proper_prior(model: Sampling, prior: Belief) -> Hierarchy:
    joint = hierarchy(prior, model)
    if joint.is_cut:
        raise InputError("The prior allows values that the model does not. Give them the same sets.")
    return (
        joint if prior_is_a_law(joint) else hierarchy(Density.of(as_given(prior)).normalized().joint, model)
    )


def predictive(
    model: Model, belief: PriorLike, *, new: object = None, time_limit: float | None = None
) -> Density:
    """The normalised density of further data from `model`, named by `new`, under a prior or a posterior."""
    with calling("predictive", time_limit, model, belief) as run:
        known, joint, names = (
            as_prior(belief, model, entries=True),
            model.joint,
            None if new is None else read_names(new),
        )
        if _has_matrices(model, known):
            return Density.of(linear.predictive(joint, known.joint, names, run))
        if joint.is_structured and not joint.arrays:
            raise UndecidedError(
                "A censored value has an atom at its limit, which a density cannot show. Predict the value before "
                "censoring: the atom is its probability beyond the limit."
            )
        if any(map(joint.context.is_array, joint.parameters)):
            joint = predicting.of_new_data(joint, known.joint, names)
            both = after_earlier_data(joint, known.joint, has_new_data=False)
            return Density.of(marginals.total(_with_a_proper_prior(*both), run))
        if _is_hierarchical(joint, known.joint):
            known = known.marginal(*map(str, joint.parameters))
        if joint.size is not None and known.context.arrays:
            joint = as_indexed(joint)
        record = predicting.predictive(joint, known.as_input(), names, run)
        return (Density if joint.size is None else SampleDensity).of(record)


RULES: dict[str, PriorRule] = {
    "jeffreys": jeffreys_prior,
    "flat": flat_prior,
    "independence-jeffreys": independence_jeffreys_prior,
    "reference": reference_prior,
}


def as_prior(prior: PriorLike, model: Model, *, entries: bool = False) -> Density:
    """From a Density, a rule or its name, a named family, or a formula in the model's parameters."""
    joint = require(model, Model, "The first argument must be a Model, not {}.").joint
    if (
        isinstance(prior, str)
        and re.fullmatch(r"\s*[A-Za-z' -]{4,}", prior)
        and prior.strip() not in vocabulary_of(joint.context)
    ):
        name = prior.strip(" '").lower().replace(" ", "-")
        if name not in RULES and "-" not in name:
            raise InputError(
                f"{prior!r} is not a prior. Give a family, a formula, or one of {', '.join(RULES)}."
            )
        prior = RULES.get(name, prior)
    if callable(prior) and not isinstance(prior, sp.Basic):
        prior = prior(model)
    if not isinstance(prior, Density):
        prior = Density.of(stated(read_prior(prior, joint), places_in(prior)))
    wanted, drawn = {stem(x) if entries else x.name for x in joint.parameters}, _names(prior.variables)
    drawn |= set(map(stem, prior.variables)) if entries else set()
    may_have_more = len(prior.joint.factors) > 1 or prior.joint.arrays or prior.joint.name.given
    if single := [x for x in prior.variables if stem(x) in wanted and x.name not in wanted and not entries]:
        raise InputError(
            f"The prior is of the one entry {single[0]}. Give its family as text, to be that of each entry."
        )
    if taken := sorted((drawn - wanted).intersection(joint.context.named) - set(map(stem, joint.parameters))):
        raise InputError(
            f"The prior draws {taken[0]}, which is not among the model's parameters but is in the model."
        )
    if not (wanted <= drawn if may_have_more else wanted == drawn):
        theirs, ours = (", ".join(map(str, symbols)) for symbols in (prior.variables, joint.parameters))
        raise InputError(f"The prior is over {theirs}, but the model's parameters are {ours}.")
    return prior


def _names(symbols: Iterable[sp.Symbol]) -> set[str]:
    return {x.name for x in symbols}
