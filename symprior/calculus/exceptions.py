"""Single values of a constant at which an integral is not what its formula says.

The integral of |a|/(a² + x²) is |a| × π/|a|. The pole cancels, and leaves no sign that at a = 0 the integral is 0.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import sympy as sp

from symprior.algebra.conditions import relation
from symprior.algebra.equations import solve
from symprior.algebra.identities import are_equal
from symprior.algebra.positivity import ANY, ZERO
from symprior.algebra.products import product
from symprior.algebra.signs import sign
from symprior.core.contents import is_undefined, nodes_in, symbols_in
from symprior.core.context import Context
from symprior.core.errors import UndecidedError
from symprior.core.integrals import put
from symprior.core.record import Lemma


def exceptions(
    lemma: Lemma,
    integrand: sp.Expr,
    x: sp.Symbol,
    context: Context,
    integral_of: Callable[[sp.Expr], Lemma | None],
) -> tuple[sp.Basic, ...]:
    """Conditions that rule out the values at which the integral is found to be something else."""
    found = []
    for pole in dict.fromkeys(_poles_on_the_way(lemma, x, context)):
        a = context.ordered(symbols_in(pole))[-1]
        try:
            roots = solve(pole, sp.S.Zero, a, context)
        except UndecidedError:
            continue
        for root in (root for root in roots if 0 in sign(a - root.value, context)):
            claimed, there = (put(formula, {a: root.value}) for formula in (lemma.output, integrand))
            if is_undefined(claimed) or is_undefined(there) or (own := integral_of(there)) is None:
                continue
            if not are_equal(own.output, claimed, context):
                found.append(relation(a - root.value, ANY - ZERO))
    return tuple(dict.fromkeys(found))


def _poles_on_the_way(lemma: Lemma, x: sp.Symbol, context: Context) -> Iterator[sp.Expr]:
    others = context.declarations.keys() - {x}
    for step in lemma.walk():
        for formula in (step.claim.value, step.claim.via, step.notes.get("function")):
            for power in nodes_in(formula, sp.Pow) if isinstance(formula, sp.Expr) else ():
                is_a_divisor = power.exp.is_Rational and power.exp.p < 0
                if (
                    is_a_divisor
                    and symbols_in(power.base)
                    and symbols_in(power.base) <= others
                    and 0 in sign(power.base, context)
                ):
                    yield from (base for base in product(power.base, context).powers if symbols_in(base))
