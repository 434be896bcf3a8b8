"""The hypotheses of Ghosal and Samanta's theorem that need no integral.

The supports are nested, the density is smooth and positive on each, and it has a positive finite limit at each
moving end. If also the score has a second moment, the reference prior is |E[∂ℓ/∂θ]|.
"""

from __future__ import annotations

from typing import NamedTuple

import sympy as sp

from symprior.algebra.derivatives import derivative, log_derivative
from symprior.algebra.kernels import depends
from symprior.algebra.limits import value_or_limit
from symprior.algebra.positivity import NEGATIVE, POSITIVE
from symprior.algebra.signs import is_continuous, is_positive, sign
from symprior.algebra.tidy import tidy
from symprior.analysis.supports import trimmed
from symprior.core.context import Context
from symprior.core.errors import UndecidedError
from symprior.core.functions import KINKS
from symprior.core.joint import Sampling


class Nested(NamedTuple):
    density: sp.Expr
    score: sp.Expr
    flow: sp.Expr
    context: Context  # in which the density is positive


def nested_supports(model: Sampling) -> Nested:
    require_hypothesis(
        len(model.parameters) == len(model.data) == 1, "there is more than one parameter or variable"
    )
    (theta,), (x,) = model.parameters, model.data
    density, context = trimmed(model.formula, [x], model.context)
    require_hypothesis(
        not context[x].discrete and len(context[x].spans) == 1, "the support is not one interval"
    )
    require_hypothesis(theta in context[x].free_symbols, "the support has no moving end")
    score = tidy(log_derivative(density, theta), context)
    is_smooth = not density.has(*KINKS) and all(
        is_continuous(f, v, context) for f in (density, score) for v in (x, theta)
    )
    require_hypothesis(
        is_smooth and is_positive(density, context), "the density was not shown to be smooth and positive"
    )
    return Nested(density, score, _flow(density, x, theta, context), context)


def _flow(density: sp.Expr, x: sp.Symbol, theta: sp.Symbol, context: Context) -> sp.Expr:
    """The rate at which the ends take in mass. The total stays 1, so the mean score is its negative."""
    flows = []
    for end in context.ends(x):
        if depends(end.point, [theta]):
            height = value_or_limit(density, end, context)
            require_hypothesis(
                not height.has(sp.oo) and is_positive(height, context),
                "the density has no positive finite limit at its moving end",
            )
            flows.append(-end.side * derivative(end.point, theta) * height)
    require_hypothesis(
        {sign(flow, context) for flow in flows} in ({POSITIVE}, {NEGATIVE}),
        "the supports are not shown to be nested",
    )
    return sp.Add(*flows)


def require_hypothesis(hypothesis: bool, failure: str) -> None:
    if not hypothesis:
        raise UndecidedError(
            "The model has no finite Fisher information. The one theorem that symprior has for a reference prior "
            f"without it does not apply: {failure}."
        )
