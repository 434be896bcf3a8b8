"""The density of greatest entropy with given means, by Lagrange multipliers."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from symprior.algebra.conditions import positive_parts, relation, undecided_part
from symprior.algebra.derivatives import log_derivative
from symprior.algebra.equations import Unsolved, solve_system
from symprior.algebra.identities import are_equal
from symprior.algebra.kernels import depends
from symprior.algebra.positivity import NONPOSITIVE, POSITIVE, ZERO
from symprior.algebra.signs import UNDEFINED, sign
from symprior.algebra.tidy import tidy
from symprior.base.clock import DEFAULT_TIME_LIMIT, tick
from symprior.base.derivation import Claim
from symprior.base.display import At, Expectation, Label, Partial, Relation
from symprior.base.domains import REAL_LINE
from symprior.base.errors import DoesNotExistError, InputError, UndecidedError
from symprior.base.evidence import Signed
from symprior.base.integrals import ranges_of
from symprior.base.numeric.crosscheck import cross_check, points_where
from symprior.base.numeric.quadrature import estimate
from symprior.base.scope import Declaration, Scope
from symprior.base.work import Work, working
from symprior.calculus.mass import total_mass
from symprior.inference.log_likelihood import in_order
from symprior.parsing.tables import parse_equations
from symprior.probability import inputs, totals
from symprior.probability.density import Density
from symprior.probability.results import members

Values = dict[sp.Symbol, sp.Expr]
Equation = tuple[sp.Expr, sp.Expr]
_MOST_GUESSES = 60


def maximum_entropy(
    *,
    over: inputs.TableLike,
    constraints: Any = None,
    known: inputs.TableLike = None,
    time_limit: float = DEFAULT_TIME_LIMIT,
) -> Density:
    """`constraints` maps each statistic to its mean: {x: m, x**2: m**2 + v} or "x = m, x^2 = m^2 + v"."""
    with working("maxent", time_limit) as work:
        variables, means, multipliers = _read(over, constraints, known, work)
        name, constant = Label.named("prior", variables), Label.named("normaliser", multipliers)
        wanted = tuple(Relation(Expectation(t), "=", m) for t, m in means.items())
        work.remark("entropy-problem", support=members(variables, work.scope), constraints=wanted)
        _refuse_unreachable(means, work)
        exponent = in_order(multiplier * t for multiplier, t in zip(multipliers, means, strict=True))
        kernel = work.add("lagrange", Claim("given", sp.exp(exponent), name), up_to_constant=True)
        partition, feasible, is_whole = _partition(kernel, name, constant, work)
        equations = []
        for multiplier, (statistic, mean) in zip(multipliers, means.items(), strict=True):
            slope = tidy(log_derivative(partition, multiplier), work.scope)
            if not partition.has(sp.Integral, sp.Sum):
                claim = Claim(
                    "equal",
                    slope,
                    Label.named("mean", [statistic]),
                    Partial(sp.log(constant), multiplier),
                    show_source=True,
                )
                work.add("mean-by-derivative", claim, mean=mean)
            equations.append((slope, mean))
        values, conditions = _solved(equations, multipliers, feasible, is_whole, work) or _numerically(
            kernel, variables, means, multipliers, feasible, work
        )
        scope = work.scope = Scope(work.scope.declarations).assuming(*positive_parts(conditions))
        at = sp.Tuple(*values), sp.Tuple(*values.values())
        formula = totals.conclude(
            tidy((kernel / partition).xreplace(values), scope),
            At(name / constant, *at),
            name,
            work,
            "substitute-multipliers",
        )
        compared = cross_check(
            formula, ranges_of(variables, scope), means, scope, conditions, is_density=True
        )
        totals.note_cross_check(compared, work)
        work.remark("gibbs")
        work.scope = Scope({s: d for s, d in scope.declarations.items() if s not in values})
        return Density.derived(work, formula, name, conditions, is_normalised=True)


def _read(
    over: Any, constraints: Any, known: Any, work: Work
) -> tuple[tuple[sp.Symbol, ...], dict[sp.Expr, sp.Expr], list[sp.Symbol]]:
    inputs.refuse_namesakes(over, constraints, known)
    declarations = inputs.Declarations()
    declarations.add_table(known, "known")
    variables, vocabulary = declarations.add_table(over, "parameter"), declarations.vocabulary.complete()
    if isinstance(constraints, str):
        constraints = parse_equations(constraints, vocabulary) if constraints.strip() else {}
    if not variables or not isinstance(constraints or {}, Mapping):
        raise InputError('maximum_entropy needs `over`, such as "x > 0", and `constraints`, such as "x = m".')
    means = {
        inputs.as_formula(t, vocabulary): inputs.as_formula(m, vocabulary)
        for t, m in (constraints or {}).items()
    }
    scope = declarations.scope(*means, *means.values())
    names = [
        scope.fresh_name(f"lambda{k}" if len(means) > 1 else "lambda", f"eta{k}")
        for k in range(1, len(means) + 1)
    ]
    own = list(scope.declarations.values())
    extra = [Declaration(sp.Symbol(name), REAL_LINE) for name in names]
    scope = work.scope = Scope.of([*(d for d in own if d.role == "known"), *extra, *own])
    variables, means = (
        tuple(map(scope.adopt, variables)),
        {scope.adopt(t): scope.adopt(m) for t, m in means.items()},
    )
    for statistic, mean in means.items():
        if not depends(statistic, variables) or depends(mean, variables):
            raise InputError(
                f"The constraint {statistic} = {mean} must give a constant mean to a function of the variables."
            )
    return variables, means, [scope.named[name] for name in names]


def _no_solution(message: str, work: Work) -> DoesNotExistError:
    return work.impossible("no-solution", f"There is no density of greatest entropy: {message}.")


def _refuse_unreachable(means: dict[sp.Expr, sp.Expr], work: Work) -> None:
    for statistic, mean in means.items():
        signs = sign(statistic - mean, work.scope)
        if len(signs - ZERO) < 2:
            if 0 in signs and any(work.scope[x].discrete for x in statistic.free_symbols):
                raise UndecidedError(
                    f"A mean of {mean} is at the edge of what {statistic} can be, so some values have probability 0. Leave them out."
                )
            work.state("unreachable-mean", Signed(statistic - mean, signs), statistic=statistic, mean=mean)
            raise _no_solution(
                f"{statistic} always lies on one side of {mean}, so that cannot be its mean", work
            )


def _partition(
    kernel: sp.Expr, name: Label, constant: Label, work: Work
) -> tuple[sp.Expr, list[sp.Expr], bool]:
    """Z; what must be positive for it to be finite; and whether that covers every case in which it is."""
    variables = tuple(name.of)
    mass = total_mass(kernel, variables, work.scope, value=False)
    if mass.condition is sp.false:
        work.include(mass.comparisons)
        work.remark("entropy-unbounded")
        raise _no_solution(
            "no choice of the multipliers gives a finite total, so the entropy has no maximum", work
        )
    open_part = next((part for part in sp.Or.make_args(mass.condition) if not part.has(sp.Eq, sp.Or)), None)
    if open_part is None:
        raise UndecidedError(f"The total is finite only where {mass.condition}.")
    feasible = positive_parts([open_part])
    work.scope = work.scope.assuming(*feasible)
    if feasible:
        work.remark("finite-if", condition=open_part)
    is_whole = open_part == mass.condition and not open_part.has(sp.Le, sp.Ge)
    return totals.total(kernel, kernel, variables, work, name=constant)[0], feasible, is_whole


def _solved(
    equations: list[Equation],
    multipliers: list[sp.Symbol],
    feasible: list[sp.Expr],
    is_whole: bool,
    work: Work,
) -> tuple[Values, tuple[sp.Basic, ...]] | None:
    """The dual is strictly convex, so any solution that checks is the solution."""
    if any(slope.has(sp.Integral, sp.Sum) for slope, _ in equations):
        return None
    bare = Scope(work.scope.declarations)
    for system in itertools.islice(_systems(equations, multipliers), _MOST_GUESSES):
        try:
            solutions = solve_system(system, multipliers, bare)
        except Unsolved:
            continue
        possible = False
        for values, needs in solutions:
            gaps = [tidy(gap.xreplace(values), bare) for gap in (*needs, *feasible)]
            if any(gap.has(*UNDEFINED) or sign(gap, bare) <= NONPOSITIVE for gap in gaps):
                continue
            possible, open_ = True, [undecided_part(gap, bare) for gap in gaps if sign(gap, bare) != POSITIVE]
            scope = bare.assuming(*open_)
            if all(are_equal(slope.xreplace(values), mean, scope) for slope, mean in equations):
                values = {multiplier: tidy(values[multiplier], scope) for multiplier in multipliers}
                if values:
                    work.remark("multipliers", values=tuple(Relation(k, "=", v) for k, v in values.items()))
                return values, tuple(map(relation, open_))
        if system is equations and is_whole and not possible:
            work.remark("infeasible")
            raise _no_solution("no density on this support has these means", work)
    return None


def _systems(equations: list[Equation], multipliers: list[sp.Symbol]) -> Iterator[list[Equation]]:
    """The equations; then guesses that match a special function's argument with one in the given means."""
    yield equations
    ours = sorted(sp.Tuple(*(slope for slope, _ in equations)).atoms(sp.Function), key=sp.default_sort_key)
    theirs = sorted(sp.Tuple(*(mean for _, mean in equations)).atoms(sp.Function), key=sp.default_sort_key)
    guesses = dict.fromkeys(
        (a.args[-1], b.args[-1]) for a in ours for b in theirs if a.func == b.func and depends(a, multipliers)
    )
    easy = [equation for equation in equations if not equation[0].has(sp.Function)]
    yield from map(list, itertools.combinations([*easy, *guesses], len(multipliers)))


def _numerically(
    kernel: sp.Expr,
    variables: Sequence[sp.Symbol],
    means: dict[sp.Expr, sp.Expr],
    multipliers: list[sp.Symbol],
    feasible: list[sp.Expr],
    work: Work,
) -> tuple[Values, tuple[sp.Basic, ...]]:
    """Newton's method on the dual, whose gradient is the means and whose Hessian is their covariance."""
    scope, statistics = work.scope, list(means)
    if (
        (kernel.free_symbols - {*multipliers, *variables})
        or any(m.free_symbols for m in means.values())
        or any(scope[x].free_symbols - set(variables) for x in variables)
    ):
        raise UndecidedError(
            "The equations for the multipliers have no solution in closed form. Numbers for the means would do."
        )
    target, count = np.array([float(mean) for mean in means.values()]), len(multipliers)
    factors = [sp.S.One, *statistics, *(s * t for s in statistics for t in statistics)]

    def dual(at: Any) -> tuple[float, Any, Any]:
        tick()
        total, *others = estimate(
            kernel, ranges_of(variables, scope), dict(zip(multipliers, at, strict=True)), factors
        )
        if not all(part.trusted for part in (total, *others)):
            return np.inf, None, None
        moments = np.array([float(part.number() / total.number()) for part in others])
        first, second = moments[:count], moments[count:].reshape(count, count)
        return (
            float(np.log(total.value[0]) + total.scale[0] - at @ target),
            first - target,
            second - np.outer(first, first),
        )

    at = np.array([points_where((), scope, 1)[0][m] for m in multipliers])
    height, gradient, hessian = dual(at)
    for _ in range(80 if np.isfinite(height) else 0):
        if (np.abs(gradient) < 1e-11 * np.sqrt(np.diag(hessian))).all():
            named = [
                replace(scope.declarations[m], meaning=sp.Float(v, 15))
                for m, v in zip(multipliers, at, strict=True)
            ]
            work.scope = Scope.of([*scope.declarations.values(), *named])
            work.remark("multipliers-numerically", values=members(multipliers, work.scope))
            return {}, ()
        move = np.linalg.lstsq(hessian, gradient)[0]
        trials = ((at - move / 2**k, dual(at - move / 2**k)) for k in range(30))
        better = next((trial for trial in trials if trial[1][0] <= height + 1e-13), None)
        if better is None:
            break
        at, (height, gradient, hessian) = better
    raise UndecidedError("No multipliers were found that give these means; they may be infeasible.")
