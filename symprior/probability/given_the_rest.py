"""A joint density of single numbers as a function of some of them, with the others held fixed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symprior.algebra.conditions import parts_of, positive_parts, where_defined
from symprior.analysis.supports import restricted, widest, without_indicators
from symprior.core.claims import Conditions
from symprior.core.context import Context, Role, Variable
from symprior.core.display import Label
from symprior.core.joint import Belief


class Slice(NamedTuple):
    name: Label
    context: Context  # the fixed variables are known, and the others have the ranges that are left to them
    indicator: sp.Expr  # of any bound that is not a simple one
    conditions: Conditions  # on the fixed variables, for anything to be left


def slice_of(density: Belief, kept: Sequence[sp.Symbol]) -> Slice:
    own = where_defined(density)
    fixed = [x for x in density.variables if x not in kept]

    def widened(x: sp.Symbol, role: Role) -> Variable:
        domain = widest(own[x], density.variables, own)
        return replace(own.declarations[x], role=role, domain=domain, stated=domain)

    others = (d for s, d in own.declarations.items() if s not in density.variables)
    context = Context.of(
        [*others, *(widened(x, "known") for x in fixed), *(widened(x, "parameter") for x in kept)]
    )
    context = context.assuming(*map(context.adopt, own.facts))
    tied = (own[x].map(context.adopt).closure().contains(context.adopt(x)) for x in density.variables)
    variables, bounds = list(map(context.adopt, kept)), without_indicators(context.adopt(density.formula))[1]
    context, indicator, needed = restricted(parts_of(*tied, *bounds), variables, context)
    name = Label.named(density.name.kind, kept, (*fixed, *density.name.given), density.name.index)
    return Slice(context.adopt(name), context.assuming(*positive_parts(needed)), indicator, tuple(needed))
