"""A named line as a model in its family's own arguments, with the formulas that link them to the parameters."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symprior.algebra.cases import holds
from symprior.algebra.derivatives import derivative
from symprior.algebra.kernels import depends
from symprior.algebra.signs import NeedSign, is_continuous
from symprior.core.context import Context, Variable
from symprior.core.display import NamedLaw
from symprior.core.domains import Domain
from symprior.core.joint import Factor, Sampling
from symprior.probability.families import find
from symprior.probability.proper_lines import is_a_law


class Linked(NamedTuple):
    model: Sampling
    links: dict[sp.Symbol, sp.Expr]


def in_its_arguments(model: Sampling) -> Linked | None:
    """None unless every link is smooth and stays strictly inside its argument's range, as the chain rule needs."""
    (factor, *others), own = model.factors, model.context
    family = None if factor.family is None else find(factor.family.name, len(factor.variables))
    if others or factor.family is None or family is None or factor.censoring or not is_a_law(factor, own):
        return None
    given = factor.family.args
    moving = {key: sp.Symbol(own.fresh_name(key)) for key in given if depends(given[key], model.parameters)}
    sets = {key: Domain.from_set(family.domain_of(key, given)).interior() for key in moving}
    fixed = sp.Tuple(
        *(s for domain in (*sets.values(), *model.domains.values()) for s in domain.free_symbols)
    )
    if depends(fixed, model.parameters) or not all(_is_smooth(given[k], sets[k], model) for k in moving):
        return None
    context = Context.of(
        [*own.declarations.values(), *(Variable(moving[k], sets[k], "parameter") for k in moving)]
    )
    law = NamedLaw(factor.family.name, {**given, **moving})
    line = Factor(family.at(factor.variables, law.args)[0], factor.variables, law)
    inner = replace(model, factors=(line,), parameters=tuple(moving.values())).moved_to(context)
    return Linked(inner, dict(zip(inner.parameters, map(given.get, moving), strict=True)))


def _is_smooth(link: sp.Expr, values: Domain, model: Sampling) -> bool:
    context = model.context
    try:
        is_inside = not values.discrete and holds(values.contains(link), context)
    except NeedSign:
        return False
    parts = (link, *(derivative(link, theta) for theta in model.parameters))
    return is_inside and all(
        is_continuous(part, theta, context) for part in parts for theta in model.parameters
    )
