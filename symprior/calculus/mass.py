"""The total of a formula that is never negative: exactly when it is finite, and its value if it has one."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.kernels import depends, separate
from symprior.algebra.products import product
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


def total_mass(integrand: sp.Expr, variables: Sequence[sp.Symbol], scope: Scope) -> Mass:
    """By Tonelli's theorem any order of integration decides, so the first that works is taken."""
    failure = None
    for order in itertools.islice(orders(variables, scope), _MOST_ORDERS):
        try:
            return _in_order(integrand, order, scope)
        except UndecidedError as error:
            failure = failure or error
    assert failure is not None
    raise failure


def _in_order(integrand: sp.Expr, order: Sequence[sp.Symbol], scope: Scope) -> Mass:
    condition, lemmas, comparisons, current, closed = sp.true, [], [], integrand, True
    for k, x in enumerate(order):
        later = order[k + 1 :]
        step = over_one(current, scope, x)
        if step is None or step.conditions:
            found = convergence(current, scope, x)
            steps, culprit = found.steps()
            comparisons += [*lemmas[-1:], *steps]
            if found.condition is sp.false:
                return Mass(sp.false, None, tuple(comparisons), culprit)
            if depends(found.condition, later):
                raise UndecidedError(f"The integral over {x} converges only where {found.condition}.")
            if found.condition is not sp.true:
                condition &= found.condition
                scope = scope.assuming(*positive_parts([found.condition]))
                step = over_one(current, scope, x)
        if step is not None and not step.conditions:
            lemmas.append(step)
            current = step.output
            continue
        constant, kernel = separate(product(current, scope), (x,))
        if depends(kernel.expr, later) or scope[x].free_symbols.intersection(later):
            raise UndecidedError(f"The integral over {x} has no closed form, so the next cannot be judged.")
        current, closed = constant.expr, False  # a finite positive factor
    if not closed:
        return Mass(condition, None, tuple(comparisons))
    integral = lemmas[0] if len(lemmas) == 1 else iterated(integrand, lemmas, order, scope)
    return Mass(condition, integral, tuple(comparisons))
