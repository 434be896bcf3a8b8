"""Berger and Bernardo's reference prior for ordered groups of parameters."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from symprior.algebra.elimination import determinant, schur_complement
from symprior.algebra.identities import are_proportional
from symprior.algebra.kernels import constant_and_kernel, depends
from symprior.algebra.tidy import tidy
from symprior.analysis.compact_sets import at_divergent_ends, is_tied
from symprior.calculus.absolute import integrate_signed
from symprior.calculus.mass import total_mass
from symprior.core.claims import ByTheorem, Equal, Proportional
from symprior.core.context import Context
from symprior.core.display import Det, Label
from symprior.core.errors import DoesNotExistError, InputError, UndecidedError
from symprior.core.joint import Sampling
from symprior.core.questions import OfModel
from symprior.core.record import Lemma, Record
from symprior.core.run import Grounds, Run
from symprior.inference.information.determinant import nonsingular_determinant
from symprior.inference.information.fisher import derive_information
from symprior.inference.priors.concluding import root_of, state_prior
from symprior.inference.priors.moving_end import with_a_moving_end
from symprior.probability.beliefs import derived

Group = tuple[sp.Symbol, ...]


@dataclass(frozen=True)
class _Conditional:
    """The prior of one group given the earlier ones: normalised if it is proper."""

    group: Group
    formula: sp.Expr


def reference_prior(model: Sampling, groups: tuple[Group, ...], run: Run) -> Record:
    """The group of most interest comes first."""
    run.ask(OfModel(run.topic, model, groups=groups), model.context)
    if any(map(model.context.is_array, model.parameters)):
        raise UndecidedError(
            "The reference prior depends on the order of an array's entries, and was not derived."
        )
    try:
        information = derive_information(model, run)
    except DoesNotExistError:  # the reference prior is defined without it
        if model.is_structured:
            raise UndecidedError(
                "The reference prior of a model with indices was derived only if it is regular."
            ) from None
        return with_a_moving_end(model, run)
    if not groups:
        example = "; ".join(map(str, model.parameters))
        raise InputError(
            f"Give `order`: the groups of parameters, the one of most interest first, as in {example!r}."
        )
    conditions = nonsingular_determinant(information, model, run).conditions
    flat = [theta for group in groups for theta in group]
    places = [model.parameters.index(theta) for theta in flat]
    matrix = information.matrix.extract(places, places)
    context = _in_order(flat, run.context)
    run.remark(
        "compact-sets", groups=tuple(sp.Tuple(*group) if len(group) > 1 else group[0] for group in groups)
    )
    later: list[_Conditional] = []
    names, stop = [], len(flat)
    for group in reversed(groups):
        start, block = stop - len(group), Label.named("block", index=group)
        volume = tidy(
            determinant(schur_complement(matrix[start:, start:], len(group), context), context), context
        )
        source = Det(matrix[start:, start:]) / (Det(matrix[stop:, stop:]) if later else 1)
        run.add("partial-information" if later else "last-block", Equal(volume, block, source), group=group)
        names.append(Label.named("prior", group, flat[:start]))
        later.append(_conditional(volume, block, names[-1], later, run))
        run.stand_on(run.line(names[-1]))
        stop = start
    kernel = root_of(sp.Mul(*(part.formula for part in later)) ** 2, model.parameters, context)[1]
    name = Label.named("reference", model.parameters)
    claim = Proportional(kernel, name, sp.Mul(*names), variables=model.parameters)
    return derived(run, state_prior("multiply-priors", claim, run), name, conditions, up_to_constant=True)


def _in_order(parameters: list[sp.Symbol], context: Context) -> Context:
    for k, theta in enumerate(parameters):
        if tied := context[theta].free_symbols.intersection(parameters[k + 1 :]):
            raise UndecidedError(
                f"The range of {theta} depends on {min(tied, key=str)}, which comes later in the order. "
                "Declare the parameters in the order of interest."
            )
    return context


def _conditional(
    volume: sp.Expr, block: Label, name: Label, later: list[_Conditional], run: Run
) -> _Conditional:
    context, group, earlier = run.context, tuple(name.of), tuple(name.given)
    whole = sp.Mul(*root_of(volume, group, context))
    averaged, lemmas = whole, list[Lemma]()
    for part in later:
        averaged = _averaged(averaged, part, group, context, lemmas)
    kernel = root_of(averaged**2, group, context)[1]
    is_own = are_proportional(kernel, whole, group, context)
    claim = ByTheorem(kernel, name, sp.sqrt(block) if is_own else None, variables=group, theorem="average")
    grounds: Grounds = (run.line(block), *lemmas)
    run.add(
        "own-factor" if is_own else "average-out",
        claim,
        because=grounds,
        shows_source=is_own,
        parameter=group,
    )
    if not is_tied(kernel, group, earlier, context):
        return _Conditional(group, kernel)
    mass = total_mass(kernel, group, context)
    if mass.condition is sp.true and mass.integral is not None:
        formula = tidy(kernel / mass.integral.output, context)
        run.add(
            "normalise-conditional",
            Equal(formula, name, name / mass.integral.claim.source),
            because=[mass.integral],
        )
        return _Conditional(group, formula)
    if mass.condition is not sp.false:
        raise UndecidedError(
            f"The prior of {', '.join(map(str, group))} could not be normalised in closed form."
        )
    formula = tidy(kernel / at_divergent_ends(kernel, kernel, group, earlier, context), context)
    run.add("normalise-in-the-limit", ByTheorem(formula, name, name, variables=group, theorem="limit"))
    return _Conditional(group, formula)


def _averaged(
    factor: sp.Expr, over: _Conditional, group: Group, context: Context, lemmas: list[Lemma]
) -> sp.Expr:
    """exp E[log factor] under a later group's prior, up to what is free of `group`. Adds to `lemmas`."""
    constant, moving = constant_and_kernel(factor, over.group, context)
    tied = is_tied(over.formula, over.group, group, context)
    if moving == 1 or not (tied or depends(moving, group)):
        return constant
    mass = total_mass(over.formula, over.group, context)
    if mass.condition is sp.true and mass.integral is not None:
        mean = integrate_signed(sp.log(moving), over.formula, over.group, context)
        if mean is not None and not mean.conditions:
            lemmas += mean, mass.integral
            return constant * tidy(sp.exp(mean.output / mass.integral.output), context)
    elif mass.condition is sp.false and not tied:
        return constant * at_divergent_ends(moving, over.formula, over.group, group, context)
    raise UndecidedError(
        "An average over the nuisance parameters, which the reference prior needs, was not found."
    )
