"""A posterior as a weighted sum of named laws, where the prior is a sum of conjugate terms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import sympy as sp

from symprior.algebra.identities import are_equal
from symprior.algebra.kernels import depends
from symprior.algebra.signs import is_positive
from symprior.algebra.tidy import size, tidy
from symprior.core.claims import Define, Equal
from symprior.core.context import Context
from symprior.core.display import Factors, Held, Label, Terms, plain
from symprior.core.errors import UndecidedError
from symprior.core.run import Run
from symprior.probability.recognition import Recognised, recognise
from symprior.probability.textbook import family_density

_MOST_COMPONENTS = 6


class Component(NamedTuple):
    kernel: sp.Expr
    found: Recognised


def components(
    likelihood: sp.Expr, belief: sp.Expr, parameters: Sequence[sp.Symbol], context: Context
) -> list[Component]:
    """The likelihood times each term of the prior, if every one is a family's kernel and the whole is not."""
    sums = [f for f in sp.Mul.make_args(belief) if f.is_Add and depends(f, parameters)]
    if len(sums) != 1 or len(sums[0].args) > _MOST_COMPONENTS:
        return []
    shared, parts = likelihood * sp.Mul(*(f for f in sp.Mul.make_args(belief) if f != sums[0])), []
    constant, moving = sums[0].as_independent(*parameters, as_Add=True)
    for term in (term for term in (*sp.Add.make_args(moving), constant) if term != 0):
        found = recognise(shared * term, parameters, context) if is_positive(term, context) else None
        if found is None or found.truncated:
            return []
        parts.append(Component(shared * term, found))
    return [] if recognise(likelihood * belief, parameters, context) else parts


def _mass_as_shown(part: Component, mass: sp.Expr, context: Context) -> sp.Expr:
    """The term's own constant over its family's: B(13, 27)/(2 B(10, 20))."""
    own, its = (
        formula.as_independent(*part.found.variables, as_Add=False)[0]
        for formula in (part.kernel, family_density(part.found, part.found.arguments))
    )
    return own / its if are_equal(plain(own / its), mass, context) else mass


def conclude(parts: Sequence[Component], formula: sp.Expr, source: sp.Expr, name: Label, run: Run) -> sp.Expr:
    """Add the result line. Each weight is its term's share of the total."""
    context = run.context
    masses = [tidy(part.kernel / part.found.density, context) for part in parts]
    weights = [min(tidy(share, context), share, key=size) for share in (m / sp.Add(*masses) for m in masses)]
    shares = [Held(_mass_as_shown(part, mass, context)) for part, mass in zip(parts, masses, strict=True)]
    shown = [
        Label.named("argument", index=[sp.Symbol(context.fresh_name(f"w{k}"))])
        for k in range(1, len(parts) + 1)
    ]
    steps = [
        run.add("mixture-weight", Define(share / Terms(*shares), label))
        for label, share in zip(shown, shares, strict=True)
    ]
    densities = [family_density(part.found, part.found.arguments) for part in parts]
    value = sp.Add(*(weight * part.found.density for weight, part in zip(weights, parts, strict=True)))
    if not are_equal(value, formula, context):
        raise UndecidedError("The weighted sum of the terms was not shown to be the normalised posterior.")
    for part, density in zip(parts, densities, strict=True):
        run.establish(part.found.claim(density))
    run.add("mixture", Equal(Terms(*map(Factors, shown, densities)), name, source))
    run.mark_result()
    for step in steps:
        run.end_with(step)
    run.remark("mixture-of", laws=tuple(part.found.law for part in parts))
    run.mark_result()
    return value
