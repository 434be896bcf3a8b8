"""The total of a formula that is never negative: exactly when it is finite, and its value if it has one."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.kernels import depends, separate
from symprior.algebra.products import product
from symprior.algebra.signs import is_nonnegative, is_positive
from symprior.base.derivation import Step
from symprior.base.errors import UndecidedError
from symprior.base.evidence import End
from symprior.base.scope import Scope
from symprior.calculus.convergence import convergence
from symprior.calculus.integration import iterated, orders, over_one

_MOST_ORDERS = 6


@dataclass(frozen=True)
class Mass:
    condition: sp.Basic  # true exactly when the total is finite
    integral: Step | None  # its value there, if a closed form was found
    comparisons: tuple[Step, ...] = ()  # the argument for `condition`, where `integral` alone is not one
    culprit: End | None = None  # where it diverges, if it always does

    @property
    def conditions(self) -> tuple[sp.Basic, ...]:
        return tuple(part for part in sp.And.make_args(self.condition) if part is not sp.true)


def total_mass(
    integrand: sp.Expr, variables: Sequence[sp.Symbol], scope: Scope, *, value: bool = True
) -> Mass:
    """By Tonelli's theorem any order of integration decides, so the first that works is taken.

    Without `value`, nothing is integrated that a comparison alone can judge.
    """
    failure = None
    for x in variables if not value and len(variables) > 1 else ():
        if (kernel := _own_factor(integrand, x, [v for v in variables if v != x], scope)) is not None:
            try:
                if (alone := _in_order(kernel, [x], scope, value)).condition is sp.false:
                    return alone
            except UndecidedError as error:
                failure = error
    for order in itertools.islice(orders(integrand, variables, scope), _MOST_ORDERS):
        try:
            return _in_order(integrand, order, scope, value)
        except UndecidedError as error:
            failure = failure or error
    assert failure is not None
    raise failure


def holds_but_for_a_boundary(step: Step, scope: Scope) -> bool:
    """Whether each condition fails only on a boundary of a continuous variable, where a finite total is continuous."""
    continuous = [
        x for x in scope.declarations if scope.declarations[x].role != "known" and not scope[x].discrete
    ]
    return all(
        is_nonnegative(gap, scope) and depends(gap, continuous) for gap in positive_parts(step.conditions)
    )


def _own_factor(
    integrand: sp.Expr, x: sp.Symbol, others: Sequence[sp.Symbol], scope: Scope
) -> sp.Expr | None:
    """The factor in x, if x is independent of the other variables."""
    kernel = separate(product(integrand, scope), (x,))[1].expr
    tied = scope[x].free_symbols.intersection(others) or any(x in scope[v].free_symbols for v in others)
    return None if tied or depends(kernel, others) else kernel


def _not_implied(condition: sp.Basic, given: sp.Basic, scope: Scope) -> sp.Basic:
    scope = scope.assuming(*positive_parts([given]))
    return sp.And(
        *(
            part
            for part in sp.And.make_args(condition)
            if not (isinstance(part, sp.Gt | sp.Lt) and is_positive(part.gts - part.lts, scope))
        )
    )


def _in_order(integrand: sp.Expr, order: Sequence[sp.Symbol], scope: Scope, value: bool) -> Mass:
    condition, current, closed, outset = sp.true, integrand, True, scope
    lemmas: list[Step] = []
    comparisons: list[Step] = []
    for k, x in enumerate(order):
        later = order[k + 1 :]
        independent = _own_factor(current, x, later, scope) is not None
        wanted = value or not independent
        step = over_one(current, scope, x) if wanted else None
        if step is None or step.conditions:
            try:
                found = convergence(current, scope, x)
            except UndecidedError:
                if wanted:
                    raise
                return _in_order(integrand, order, scope, value=True)  # a closed form may settle it
            steps, culprit = found.steps()
            comparisons += [*lemmas[-1:], *steps]
            if found.condition is sp.false:
                return Mass(sp.false, None, tuple(comparisons), culprit)
            if depends(found.condition, later):
                raise UndecidedError(f"The integral over {x} converges only where {found.condition}.")
            if found.condition is not sp.true:
                condition = found.condition & _not_implied(condition, found.condition, outset)
                scope = scope.assuming(*positive_parts([found.condition]))
                step = over_one(current, scope, x) if wanted else None
        if step is not None and holds_but_for_a_boundary(step, scope):
            lemmas.append(step)
            current = step.output
            continue
        if not independent:
            raise UndecidedError(f"The integral over {x} has no closed form, so the next cannot be judged.")
        current, closed = separate(product(current, scope), (x,))[0].expr, False  # times a finite factor
    if not closed:
        return Mass(condition, None, tuple(comparisons))
    integral = lemmas[0] if len(lemmas) == 1 else iterated(integrand, lemmas, order, scope)
    return Mass(condition, integral, tuple(comparisons))
