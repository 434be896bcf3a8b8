"""A posterior as a weighted sum of named laws, where the prior is a sum of conjugate terms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.algebra.signs import is_positive
from symprior.algebra.tidy import size, tidy
from symprior.base.derivation import Claim
from symprior.base.display import Factors, Label, Terms
from symprior.base.scope import Scope
from symprior.base.work import Work
from symprior.probability.recognition import Recognised, recognise
from symprior.probability.textbook import LONGEST_UNNAMED, family_density

_MOST_COMPONENTS = 6


class Component(NamedTuple):
    kernel: sp.Expr
    found: Recognised


def components(
    likelihood: sp.Expr, belief: sp.Expr, parameters: Sequence[sp.Symbol], scope: Scope
) -> list[Component]:
    """The likelihood times each term of the prior, if every one is a family's kernel and the whole is not."""
    sums = [f for f in sp.Mul.make_args(belief) if f.is_Add and depends(f, parameters)]
    if len(sums) != 1 or len(sums[0].args) > _MOST_COMPONENTS:
        return []
    shared, parts = likelihood * sp.Mul(*(f for f in sp.Mul.make_args(belief) if f != sums[0])), []
    constant, moving = sums[0].as_independent(*parameters, as_Add=True)
    for term in (*sp.Add.make_args(moving), *[constant] * (constant != 0)):
        found = recognise(shared * term, parameters, scope) if is_positive(term, scope) else None
        if found is None or found.truncated:
            return []
        parts.append(Component(shared * term, found))
    return [] if recognise(likelihood * belief, parameters, scope) else parts


def conclude(parts: Sequence[Component], source: sp.Expr, name: Label, work: Work) -> sp.Expr:
    """Add the result line. Each weight is its term's share of the total."""
    scope = work.scope
    masses = [tidy(part.kernel / part.found.density, scope) for part in parts]
    weights = [min(tidy(share, scope), share, key=size) for share in (m / sp.Add(*masses) for m in masses)]
    shown = list(weights)
    if max(map(size, weights)) > LONGEST_UNNAMED:
        shown = [Label.named("weight", index=[sp.Integer(k + 1)]) for k in range(len(parts))]
        for label, weight in zip(shown, weights, strict=True):
            work.add("mixture-weight", Claim("given", weight, label))
    densities = [family_density(part.found, part.found.arguments) for part in parts]
    work.add("mixture", Claim("equal", Terms(*map(Factors, shown, densities)), name, source))
    work.mark_result()
    work.remark("mixture-of", laws=tuple(part.found.law for part in parts), weights=tuple(shown))
    work.mark_result()
    return sp.Add(*(weight * part.found.density for weight, part in zip(weights, parts, strict=True)))
