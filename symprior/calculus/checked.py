"""The one way from a found integral to a value that an operation may use: tidied, and held against quadrature."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import sympy as sp

from symprior.algebra.tidy import tidy, tidy_kernel
from symprior.core.claims import Conditions
from symprior.core.functions import KINKS
from symprior.core.integrals import ranges_of, unevaluated
from symprior.core.questions import Means
from symprior.core.record import Lemma
from symprior.core.run import Run
from symprior.numeric.crosscheck import cross_check


class Evaluated(NamedTuple):
    value: sp.Expr
    method: object = None  # the name of the standard integral behind it, for the page


def integral(
    lemma: Lemma | None, weight: sp.Expr, variables: Sequence[sp.Symbol], run: Run, *,
    statistic: sp.Expr = sp.S.One, scale: sp.Expr = sp.S.One, conditions: Conditions = (),
) -> Evaluated:  # fmt: skip
    """Of `weight` times `statistic`, which is `scale` times the lemma's. With no lemma it stays an integral."""
    context = run.context
    if lemma is None:
        constant, kernel = tidy_kernel(statistic * weight, tuple(variables), context)
        return Evaluated(constant * unevaluated(kernel, variables, context))
    value = tidy(scale * lemma.output, context)
    if statistic.has(*KINKS):  # nodes are cut at the kinks of the weight alone
        weight, statistic = statistic * weight, sp.S.One
    confirm(weight, variables, {statistic: value}, run, conditions, is_density=statistic != 1)
    return Evaluated(value, next((part.notes["name"] for part in lemma.walk() if "name" in part.notes), None))


def confirm(
    weight: sp.Expr, variables: Sequence[sp.Symbol], means: Means, run: Run, conditions: Conditions = (), *,
    is_density: bool = True,
) -> int:  # fmt: skip
    """Raise if quadrature disagrees with any of `means`; else say on the page at how many points it agrees."""
    ranges = ranges_of(variables, run.context)
    return noted(cross_check(weight, ranges, means, run.context, conditions, is_density=is_density), run)


def noted(compared: int, run: Run) -> int:
    run.remark("cross-checked" if compared else "not-cross-checked", count=compared, minor=True)
    return compared
