"""What is left of a joint density once the lines of mass 1 are integrated out, latest first."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.cases import holds
from symprior.algebra.identities import are_equal
from symprior.algebra.kernels import factors_holding
from symprior.algebra.linearity import product_over
from symprior.algebra.signs import NeedSign, is_nonnegative
from symprior.core.arrays import stem
from symprior.core.context import Context
from symprior.core.domains import Domain
from symprior.core.joint import Factor, Hierarchy, Joint
from symprior.core.lookups import as_a_factor_for_each_value
from symprior.probability.families import find


def is_a_law(factor: Factor, context: Context) -> bool:
    """Whether a line is its family's own density, on all of its support, with arguments that are always allowed."""
    if factor.family is None or (family := find(factor.family.name, len(factor.variables))) is None:
        return False
    context, given = context.having(*factor.variables), factor.family.args
    try:
        is_allowed = all(
            holds(Domain.from_set(family.domain_of(key, given)).contains(given[key]), context)
            for key in given
        )
    except NeedSign:
        return False
    density = family.at(factor.variables, given)[0]
    return is_allowed and has_its_whole_range(factor, context) and are_equal(density, factor.density, context)


def is_named(joint: Joint) -> bool:
    return all(is_a_law(factor, joint.context) for factor in joint.factors)


def has_its_whole_range(factor: Factor, context: Context) -> bool:
    """Of a named line, and true of any other."""
    if factor.family is None or (family := find(factor.family.name, len(factor.variables))) is None:
        return True
    context, supports = context.having(*factor.variables), family.at(factor.variables, factor.family.args)[1]
    return not factor.is_truncated and all(
        Domain.from_set(values).interior() == context[x].interior() for x, values in supports.items()
    )


def prior_is_a_law(joint: Hierarchy) -> bool:
    prior = joint.prior
    return not joint.is_cut and (prior.is_normalised or not left_of(prior, sp.S.One, joint.context)[1])


def ceiling(joint: Hierarchy) -> sp.Expr:
    """A formula whose multiple the likelihood never exceeds. A probability is at most 1, as is e^(-square)."""
    model, found = joint.model, []
    for factor in () if model is None else model.factors:
        assert model is not None
        context = model.context.having(*factor.variables)
        if factor.variables and all(context.stated_for_each(x).discrete for x in factor.variables):
            continue
        unknown = context.with_role("parameter")
        parts = sp.Mul.make_args(factors_holding(factor.as_recorded, unknown))
        rest = as_a_factor_for_each_value(sp.Mul(*(f for f in parts if not _is_a_bell(f, context))), context)
        found.append(factors_holding(product_over(rest, factor.indices, context), unknown))
    return joint.context.adopt(sp.Mul(*found))


def _is_a_bell(factor: sp.Expr, context: Context) -> bool:
    return isinstance(factor, sp.exp) and is_nonnegative(-factor.args[0], context)


def left_of(prior: Joint, weight: sp.Expr, context: Context) -> tuple[sp.Expr, tuple[sp.Symbol, ...]]:
    """`weight` times the prior, and the variables that it still has, without each law that nothing left mentions."""
    left = [factor for factor in prior.factors if not is_a_law(factor, prior.context)]
    while True:
        used = sp.Tuple(
            weight, *(part for f in left for part in (prior.in_full(f), *f.variables))
        ).free_symbols
        more = [
            f
            for f in prior.factors
            if f not in left and not set(map(stem, used)).isdisjoint(map(stem, f.variables))
        ]
        if not more:
            break
        left += more
    gone = {stem(x) for factor in prior.factors if factor not in left for x in factor.variables}
    variables = tuple(context.named[x.name] for x in prior.variables if stem(x) not in gone)
    return weight * context.adopt(sp.Mul(*map(prior.in_full, left))), variables
