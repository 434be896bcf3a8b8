"""The density of greatest entropy with given means, by Lagrange multipliers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.derivatives import log_derivative
from symprior.algebra.identities import are_equal
from symprior.algebra.kernels import depends
from symprior.algebra.positivity import ZERO
from symprior.algebra.signs import sign
from symprior.algebra.tidy import tidy
from symprior.base.clock import DEFAULT_TIME_LIMIT
from symprior.base.derivation import Claim, Derivation
from symprior.base.display import At, Expectation, Label, Partial, Relation
from symprior.base.domains import REAL_LINE
from symprior.base.errors import DoesNotExistError, InputError, UndecidedError
from symprior.base.evidence import Signed
from symprior.base.integrals import ranges_of
from symprior.base.numeric.crosscheck import cross_check
from symprior.base.scope import Declaration, Scope
from symprior.base.work import Work, working
from symprior.calculus.absolute import integrate_signed
from symprior.calculus.mass import total_mass
from symprior.inference.log_likelihood import constant_beyond, in_order
from symprior.inference.multipliers import Dual, Means, Solver, by_algebra, by_newton, may_rest_on_an_edge
from symprior.parsing.tables import parse_equations
from symprior.probability import inputs, totals
from symprior.probability.density import Density
from symprior.probability.results import members


def maximum_entropy(
    *,
    over: inputs.TableLike,
    constraints: Any = None,
    known: inputs.TableLike = None,
    time_limit: float = DEFAULT_TIME_LIMIT,
) -> Density:
    """`constraints` maps each statistic to its mean: {x: m, x**2: m**2 + v} or "x = m, x^2 = m^2 + v"."""
    with working("maxent", time_limit) as work:
        variables, means = _read(over, constraints, known, work)
        work.remark("entropy-problem", support=members(variables, work.scope), constraints=_stated(means))
        _refuse_unreachable(means, work)
        means = _independent(means, variables, work)
        # The answer may lie where a multiplier is 0, as the normal does when E[x³] = 0 is asked for too.
        for spare in (None, *reversed(means)):
            attempt = Work(work.topic, work.scope)
            try:
                found = _maximiser(variables, means, spare, by_algebra, attempt)
            except DoesNotExistError as error:
                if spare is None:
                    work.steps += attempt.steps
                    raise work.impossible(error.reason, str(error)) from None
            except UndecidedError:
                continue  # to the next choice, and in the end to numbers
            else:
                return found.but(derivation=Derivation(work.topic, (*work.steps, *attempt.steps)))
        return _maximiser(variables, means, None, by_newton, work)


def _stated(means: Means) -> tuple[Relation, ...]:
    return tuple(Relation(Expectation(statistic), "=", mean) for statistic, mean in means.items())


def _independent(means: Means, variables: tuple[sp.Symbol, ...], work: Work) -> Means:
    kept: Means = {}
    for statistic, mean in means.items():
        gap = constant_beyond(statistic - mean, [t - m for t, m in kept.items()], variables, work.scope)
        if gap is None:
            kept[statistic] = mean
        elif gap == 0:
            work.remark("redundant", constraint=_stated({statistic: mean}))
        elif 0 in sign(gap, work.scope):
            raise UndecidedError(
                f"The constraints agree only if {gap} is 0. Leave out the one on {statistic}."
            )
        else:
            work.remark("contradictory", constraint=_stated({statistic: mean}))
            raise _no_solution("the constraints contradict one another", work)
    return kept


def _maximiser(
    variables: tuple[sp.Symbol, ...], wanted: Means, spare: sp.Expr | None, solver: Solver, work: Work
) -> Density:
    """The maximiser under every constraint but `spare`, which it must then be shown to meet as well."""
    means = {statistic: mean for statistic, mean in wanted.items() if statistic != spare}
    multipliers = _declare_multipliers(len(means), work)
    name, constant = Label.named("prior", variables), Label.named("normaliser", multipliers)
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
    values, conditions = solver(
        Dual(kernel, variables, means, multipliers, equations, feasible, is_whole), work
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
    if spare is not None:
        lemma = integrate_signed(spare, formula, variables, scope)
        if lemma is None or lemma.conditions or not are_equal(lemma.output, wanted[spare], scope):
            raise UndecidedError(f"The mean of {spare} is not the one asked for.")
        work.remark("also-met", constraint=_stated({spare: wanted[spare]}))
    compared = cross_check(formula, ranges_of(variables, scope), wanted, scope, conditions, is_density=True)
    totals.note_cross_check(compared, work)
    work.remark("gibbs")
    work.scope = Scope({s: d for s, d in scope.declarations.items() if s not in values})
    return Density.derived(work, formula, name, conditions, is_normalised=True)


def _read(over: Any, constraints: Any, known: Any, work: Work) -> tuple[tuple[sp.Symbol, ...], Means]:
    inputs.refuse_namesakes(over, constraints, known)
    declarations = inputs.Declarations()
    declarations.add_table(known, "known")
    declared, vocabulary = declarations.add_table(over, "parameter"), declarations.vocabulary.complete()
    if isinstance(constraints, str):
        constraints = parse_equations(constraints, vocabulary) if constraints.strip() else {}
    if not declared or not isinstance(constraints or {}, Mapping):
        raise InputError('maximum_entropy needs `over`, such as "x > 0", and `constraints`, such as "x = m".')
    means = {
        inputs.as_formula(t, vocabulary): inputs.as_formula(m, vocabulary)
        for t, m in (constraints or {}).items()
    }
    scope = declarations.scope(*means, *means.values())
    work.scope = scope
    variables = tuple(map(scope.adopt, declared))
    means = {scope.adopt(t): scope.adopt(m) for t, m in means.items()}
    for statistic, mean in means.items():
        if not depends(statistic, variables) or depends(mean, variables):
            raise InputError(
                f"The constraint {statistic} = {mean} must give a constant mean to a function of the variables."
            )
    return variables, means


def _declare_multipliers(count: int, work: Work) -> list[sp.Symbol]:
    own = list(work.scope.declarations.values())
    names = [
        work.scope.fresh_name(f"lambda{k}" if count > 1 else "lambda", f"eta{k}") for k in range(1, count + 1)
    ]
    extra = [Declaration(sp.Symbol(name), REAL_LINE) for name in names]
    work.scope = Scope.of([*(d for d in own if d.role == "known"), *extra, *own])
    return [work.scope.named[name] for name in names]


def _no_solution(message: str, work: Work) -> DoesNotExistError:
    return work.impossible("no-solution", f"There is no density of greatest entropy: {message}.")


def _refuse_unreachable(means: dict[sp.Expr, sp.Expr], work: Work) -> None:
    for statistic, mean in means.items():
        signs = sign(statistic - mean, work.scope)
        if len(signs - ZERO) < 2:
            if 0 in signs and may_rest_on_an_edge([statistic], work.scope):
                raise UndecidedError(
                    f"A mean of {mean} is at the edge of what {statistic} can be, so some values have probability 0. "
                    "Leave them out."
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
