"""Berger and Bernardo's reference prior for ordered groups of parameters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symprior.algebra.conditions import is_integrable
from symprior.algebra.identities import constant_factor
from symprior.algebra.kernels import depends, separate
from symprior.algebra.limits import leading_term
from symprior.algebra.matrices import determinant, schur_complement
from symprior.algebra.products import product
from symprior.algebra.signs import sign
from symprior.algebra.tidy import tidy
from symprior.base.clock import DEFAULT_TIME_LIMIT
from symprior.base.derivation import Claim
from symprior.base.display import Det, Label
from symprior.base.errors import DoesNotExistError, InputError, UndecidedError
from symprior.base.evidence import Asserted, End
from symprior.base.scope import Scope
from symprior.base.work import Work, working
from symprior.calculus.absolute import integrate_signed
from symprior.calculus.mass import total_mass
from symprior.inference.fisher import derive_information
from symprior.inference.moving_end import with_a_moving_end
from symprior.inference.priors import conclude_prior, nonsingular_determinant, root_of
from symprior.probability import inputs
from symprior.probability.density import Density
from symprior.probability.model import Model

Group = tuple[sp.Symbol, ...]


@dataclass(frozen=True)
class _Conditional:
    """The prior of one group given the earlier ones: normalised if it is proper."""

    group: Group
    formula: sp.Expr


def reference_prior(model: Model, *, order: Any = None, time_limit: float = DEFAULT_TIME_LIMIT) -> Density:
    """`order` lists groups of parameters, the group of most interest first: [[mu], [sigma]] or "mu; sigma"."""
    with working("reference", time_limit) as work:
        try:
            information = derive_information(model, work)
        except DoesNotExistError:  # the reference prior is defined without it
            work.steps[-1] = replace(work.steps[-1], is_result=False)
            _read_order(order or [model.parameters], model)
            return with_a_moving_end(model, work)
        groups = _read_order(order, model)
        conditions = nonsingular_determinant(information, model, work).conditions
        flat = [theta for group in groups for theta in group]
        places = [model.parameters.index(theta) for theta in flat]
        matrix = information.matrix.extract(places, places)
        scope = work.scope = _in_order(flat, work.scope)
        work.remark(
            "compact-sets", groups=tuple(sp.Tuple(*group) if len(group) > 1 else group[0] for group in groups)
        )
        later: list[_Conditional] = []
        names, stop = [], len(flat)
        for group in reversed(groups):
            start = stop - len(group)
            volume = tidy(
                determinant(schur_complement(matrix[start:, start:], len(group), scope), scope), scope
            )
            source = Det(matrix[start:, start:]) / (Det(matrix[stop:, stop:]) if later else 1)
            block = Label.named("block", index=group)
            work.add(
                "partial-information" if later else "last-block",
                Claim("equal", volume, block, source),
                group=group,
            )
            names.append(Label.named("prior", group, flat[:start]))
            later.append(_conditional(volume, block, names[-1], later, work))
            stop = start
        kernel = root_of(sp.Mul(*(part.formula for part in later)) ** 2, model.parameters, scope)[1]
        name = Label.named("reference", model.parameters)
        claim = Claim("proportional", kernel, name, sp.Mul(*names), variables=model.parameters)
        return conclude_prior("multiply-priors", claim, model, conditions, work)


def _read_order(order: Any, model: Model) -> list[Group]:
    if order is None and len(model.parameters) == 1:
        order = [model.parameters]
    if isinstance(order, str):
        order = [part.split(",") for part in order.split(";")] if ";" in order else order.split(",")
    if not isinstance(order, Sequence):
        raise InputError(
            "Give `order`: the groups of parameters, the one of most interest first, as in "
            + repr("; ".join(map(str, model.parameters)))
            + "."
        )
    listed = [[group] if isinstance(group, str | sp.Basic) else group for group in order]
    groups = [tuple(inputs.formula_in(theta, model.scope) for theta in group) for group in listed]
    if not all(groups) or sorted(map(str, sum(groups, ()))) != sorted(map(str, model.parameters)):
        raise InputError(f"`order` must hold each of {', '.join(map(str, model.parameters))} exactly once.")
    return groups


def _in_order(parameters: list[sp.Symbol], scope: Scope) -> Scope:
    for k, theta in enumerate(parameters):
        if tied := scope[theta].free_symbols.intersection(parameters[k + 1 :]):
            raise UndecidedError(
                f"The range of {theta} depends on {min(tied, key=str)}, which comes later in the order. "
                "Declare the parameters in the order of interest."
            )
    return scope


def _conditional(
    volume: sp.Expr, block: Label, name: Label, later: list[_Conditional], work: Work
) -> _Conditional:
    scope, group, earlier = work.scope, tuple(name.of), tuple(name.given)
    whole = sp.Mul(*root_of(volume, group, scope))
    averaged = whole
    for part in later:
        averaged = _averaged(averaged, part, group, scope)
    kernel = root_of(averaged**2, group, scope)[1]
    if constant_factor(kernel / whole, group, scope) is not None:
        work.add(
            "own-factor",
            Claim("proportional", kernel, name, sp.sqrt(block), show_source=True, variables=group),
            parameter=group,
        )
    else:
        work.add("average-out", Claim("given", kernel, name, evidence=Asserted()), up_to_constant=True)
    if not earlier:
        return _Conditional(group, kernel)
    tied = depends(kernel, earlier) or any(scope[x].free_symbols.intersection(earlier) for x in group)
    if not tied:
        return _Conditional(group, kernel)
    mass = total_mass(kernel, group, scope)
    if mass.condition is sp.true and mass.integral is not None:
        formula = tidy(kernel / mass.integral.output, scope)
        claim = Claim("equal", formula, name, name / mass.integral.claim.source)
        return _Conditional(group, work.add("normalise-conditional", claim, substeps=[mass.integral]))
    if mass.condition is not sp.false:
        raise UndecidedError(
            f"The prior of {', '.join(map(str, group))} could not be normalised in closed form."
        )
    formula = tidy(kernel / _at_divergent_ends(kernel, kernel, group, earlier, scope), scope)
    work.add("normalise-in-the-limit", Claim("proportional", formula, name, name, variables=group))
    return _Conditional(group, formula)


def _averaged(factor: sp.Expr, over: _Conditional, group: Group, scope: Scope) -> sp.Expr:
    """exp E[log factor] under a later group's prior, up to what is free of `group`."""
    constant, moving = (part.expr for part in separate(product(factor, scope), over.group))
    tied = depends(over.formula, group) or any(scope[x].free_symbols.intersection(group) for x in over.group)
    if moving == 1 or not (tied or depends(moving, group)):
        return constant
    mass = total_mass(over.formula, over.group, scope)
    if mass.condition is sp.true and mass.integral is not None:
        mean = integrate_signed(sp.log(moving), over.formula, over.group, scope)
        if mean is not None and not mean.conditions:
            return constant * tidy(sp.exp(mean.output / mass.integral.output), scope)
    elif mass.condition is sp.false and not tied:
        return constant * _at_divergent_ends(moving, over.formula, over.group, group, scope)
    raise UndecidedError(
        "An average over the nuisance parameters, which the reference prior needs, was not found."
    )


def _at_divergent_ends(factor: sp.Expr, weight: sp.Expr, over: Group, others: Group, scope: Scope) -> sp.Expr:
    """As the compact sets grow, an improper weight piles up at its divergent ends; this is `factor` there."""
    found: list[Any] = []
    if (
        len(over) == 1
        and not scope[over[0]].free_symbols.intersection(others)
        and 0 not in sign(1 / weight, scope) | sign(weight, scope)
    ):
        (x,) = over
        for end in (End(x, scope[x].low, 1), End(x, scope[x].high, -1)):
            if not is_integrable(leading_term(weight, end, scope)[1], end, scope):
                coefficient, growth = leading_term(factor, end, scope)
                found.append(None if depends(growth.expr(x), others) else coefficient)
    if not found or None in found or constant_factor(found[0] / found[-1], others, scope) is None:
        raise UndecidedError("The reference prior depends on how fast the compact sets grow at each end.")
    return found[0]
