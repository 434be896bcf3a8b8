"""Sums whose terms hold a power such as (θ + λx)^x, which no pattern with fixed statistics can match."""

from __future__ import annotations

import sympy as sp

from symprior.algebra import masters
from symprior.algebra.kernels import coefficients, depends, separate
from symprior.algebra.products import factored, product
from symprior.algebra.signs import is_positive
from symprior.calculus.fractions import degree
from symprior.calculus.problems import Problem
from symprior.core.domains import Span
from symprior.core.moves import MasterUse
from symprior.core.record import Lemma

_HIGHEST_TILT = 6


def by_abel(problem: Problem) -> Lemma | None:
    """Of x^j (x + a)^(x - k) (c e^-c)^x / x!, from 0."""
    x, context, powers = problem.x, problem.context, problem.kernel.powers
    towers = [base for base, power in powers.items() if depends(base, [x]) and depends(power, [x])]
    if (
        len(towers) != 1
        or problem.span != Span.lattice(sp.S.Zero, sp.oo)
        or degree(towers[0], x, context) != 1
    ):
        return None
    line = coefficients(towers[0], (x,), context)
    a = factored(line.get(1, sp.S.Zero) / line[x], context)
    c = factored(-coefficients(powers.get(sp.E, sp.S.Zero), (x,), context).get(x, sp.S.Zero), context)
    master, arguments = masters.by_name("Abel series"), {masters.a: a, masters.c: c}
    if not all(is_positive(factored(need.xreplace(arguments), context), context) for need in master.needs):
        return None
    standard = master.integrand.xreplace({**arguments, masters.u: x})
    constant, left = separate(product(problem.kernel.expr / standard, context), (x,))
    orders = left.powers.get(x, sp.S.Zero), -left.powers.get(towers[0], sp.S.Zero)
    if left.without(x, towers[0]).powers or not all(k.is_Integer and 0 <= k <= _HIGHEST_TILT for k in orders):
        return None
    tilts = tuple(map(int, orders))
    value = constant.expr * line[x] ** -orders[1] * master.evaluated(arguments, tilts, problem.outer)
    move = MasterUse(master.name, {s.name: v for s, v in arguments.items()}, tilts)
    return problem.solved("tilted-master" if tilts[0] else "master", value, move, name=master.name)
