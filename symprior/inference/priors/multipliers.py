"""Solving for the Lagrange multipliers of a maximum-entropy problem."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import sympy as sp

from symprior.algebra.conditions import relation, undecided_part
from symprior.algebra.equations import Unsolved, solve_system
from symprior.algebra.identities import are_equal
from symprior.algebra.kernels import depends
from symprior.algebra.positivity import NEGATIVE, NONPOSITIVE, POSITIVE
from symprior.algebra.signs import sign
from symprior.algebra.tidy import tidy
from symprior.analysis.supports import may_rest_on_an_edge
from symprior.core.clock import tick
from symprior.core.contents import UNDEFINED
from symprior.core.context import Context
from symprior.core.display import Relation
from symprior.core.errors import UndecidedError
from symprior.core.integrals import ranges_of
from symprior.core.questions import Means
from symprior.core.run import Run
from symprior.numeric.floats import Array
from symprior.numeric.points import points
from symprior.numeric.quadrature import estimate

Equation = tuple[sp.Expr, sp.Expr]
Solution = tuple[dict[sp.Symbol, sp.Expr], tuple[sp.Basic, ...]]  # the multipliers, and their conditions
_MOST_GUESSES = 60
_STARTS = 16  # tried in turn, for one at which the normaliser is finite
_NEWTON_STEPS = 80


@dataclass(frozen=True)
class Dual:
    """It is strictly convex, so any multipliers that give the means are the solution."""

    kernel: sp.Expr
    variables: tuple[sp.Symbol, ...]
    means: Means
    multipliers: list[sp.Symbol]
    equations: list[Equation]
    feasible: list[sp.Expr]  # the total is finite where each is positive
    is_whole: bool  # and nowhere else


Solver = Callable[[Dual, Run], Solution]


def by_algebra(dual: Dual, run: Run) -> Solution:
    bare = Context(run.context.declarations)
    is_closed = not any(slope.has(sp.Integral, sp.Sum) for slope, _ in dual.equations)
    for system in itertools.islice(_systems(dual), _MOST_GUESSES if is_closed else 0):
        try:
            solutions = solve_system(system, dual.multipliers, bare)
        except Unsolved:
            continue
        ruled_out = 0
        for values, needs in solutions:
            gaps = [tidy(gap.xreplace(values), bare) for gap in (*needs, *dual.feasible)]
            if any(gap.has(*UNDEFINED) for gap in gaps):
                continue
            if any(sign(gap, bare) <= NONPOSITIVE for gap in gaps):
                is_past_the_edge = any(sign(gap, bare) == NEGATIVE for gap in gaps)
                ruled_out += is_past_the_edge or not may_rest_on_an_edge(dual.means, bare)
                continue
            open_ = [undecided_part(gap, bare) for gap in gaps if sign(gap, bare) != POSITIVE]
            context = bare.assuming(*open_)
            if all(are_equal(slope.xreplace(values), mean, context) for slope, mean in dual.equations):
                values = {multiplier: tidy(values[multiplier], context) for multiplier in dual.multipliers}
                if values:
                    run.remark("multipliers", values=tuple(Relation(k, "=", v) for k, v in values.items()))
                return values, tuple(map(relation, open_))
        if system is dual.equations and dual.is_whole and ruled_out == len(solutions) > 0:
            run.remark("infeasible")
            raise run.impossible("no-solution", "No density on this support has these means.")
    raise UndecidedError("The equations for the multipliers were not solved.")


def _systems(dual: Dual) -> Iterator[list[Equation]]:
    """The equations; then guesses that match a special function's argument with one in the given means."""
    yield dual.equations
    ours, theirs = (
        sorted(sp.Tuple(*side).atoms(sp.Function), key=sp.default_sort_key)
        for side in zip(*dual.equations, strict=True)
    )
    alike = ((a, b) for a in ours for b in theirs if a.func == b.func and depends(a, dual.multipliers))
    guesses = dict.fromkeys((a.args[-1], b.args[-1]) for a, b in alike)
    easy = [equation for equation in dual.equations if not equation[0].has(sp.Function)]
    yield from map(list, itertools.combinations([*easy, *guesses], len(dual.multipliers)))


def by_newton(dual: Dual, run: Run) -> Solution:
    """The dual's gradient is the means less their targets, and its Hessian is their covariance."""
    context, multipliers, count = run.context, dual.multipliers, len(dual.multipliers)
    used = dual.kernel.free_symbols.union(
        *(e.free_symbols for e in (*dual.means.values(), *(context[x] for x in dual.variables)))
    )
    if used - {*multipliers, *dual.variables}:
        raise UndecidedError("No closed form was found for the multipliers. Numbers for the means would do.")
    target = np.array([float(mean) for mean in dual.means.values()])
    factors = [sp.S.One, *dual.means, *(s * t for s in dual.means for t in dual.means)]

    def evaluated(at: Array) -> tuple[float, Array, Array]:
        tick()
        point = dict(zip(multipliers, at, strict=True))
        total, *others = estimate(dual.kernel, ranges_of(dual.variables, context), point, factors)
        if not all(part.trusted for part in (total, *others)):
            return np.inf, None, None
        moments = np.array([float(part.number() / total.number()) for part in others])
        first, second = moments[:count], moments[count:].reshape(count, count)
        height = float(np.log(total.value[0]) + total.scale[0] - at @ target)
        return height, first - target, second - np.outer(first, first)

    flat = [dict.fromkeys(multipliers, 0.0)] if all(context[x].is_finite for x in dual.variables) else []
    for start in (*flat, *points(context, _STARTS)):
        at = np.array([start[multiplier] for multiplier in multipliers])
        height, gradient, hessian = evaluated(at)
        if np.isfinite(height):
            break
    for _ in range(_NEWTON_STEPS if np.isfinite(height) else 0):
        if (np.abs(gradient) < 1e-11 * np.sqrt(np.diag(hessian))).all():
            named = (
                replace(context.declarations[m], meaning=sp.Float(v, 15))
                for m, v in zip(multipliers, at, strict=True)
            )
            run.context = Context.of([*context.declarations.values(), *named])
            run.remark(
                "multipliers-numerically",
                values=tuple(Relation(m, "=", run.context.numbers[m]) for m in multipliers),
            )
            return {}, ()
        move = np.linalg.lstsq(hessian, gradient)[0]
        trials = ((at - move / 2**k, evaluated(at - move / 2**k)) for k in range(30))
        if (better := next((trial for trial in trials if trial[1][0] <= height + 1e-13), None)) is None:
            break
        at, (height, gradient, hessian) = better
    raise UndecidedError("No multipliers were found that give these means; they may be infeasible.")
