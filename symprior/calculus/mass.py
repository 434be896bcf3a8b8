"""The total of a formula that is never negative: exactly when it is finite, and its value if it has one."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symprior.algebra.conditions import parts_of, positive_parts
from symprior.algebra.kernels import depends, separate
from symprior.algebra.products import product
from symprior.algebra.signs import is_nonnegative, is_positive
from symprior.analysis.convergence import convergence, own_factor
from symprior.calculus.integration import iterated, orders, over_one
from symprior.core.claims import Claim, Converges
from symprior.core.context import Context
from symprior.core.domains import End
from symprior.core.errors import UndecidedError
from symprior.core.record import Finding, Lemma

_MOST_ORDERS = 6


@dataclass(frozen=True)
class Mass:
    claim: Converges
    integral: Lemma | None  # its value where it is finite, if a closed form was found
    comparisons: tuple[
        Finding[Claim], ...
    ] = ()  # the argument for the claim, where `integral` alone is not one
    lemmas: tuple[Lemma, ...] = ()  # the inner integrals
    culprit: End | None = None  # where it diverges, if it always does

    @property
    def condition(self) -> sp.Basic:
        return self.claim.condition

    @property
    def grounds(self) -> tuple[Finding[Claim], ...]:
        return *self.lemmas, *self.comparisons

    @property
    def place(self) -> str:
        """For a message."""
        return f" as {self.culprit.variable} tends to {self.culprit.point}" if self.culprit else ""

    @property
    def conditions(self) -> tuple[sp.Basic, ...]:
        return parts_of(self.condition)


def total_mass(
    integrand: sp.Expr, variables: Sequence[sp.Symbol], context: Context, *, value: bool = True
) -> Mass:
    """By Tonelli's theorem any order of integration decides, so the first that works is taken.

    Without `value`, nothing is integrated that a comparison alone can judge.
    """
    failure = None
    for x in variables if not value and len(variables) > 1 else ():
        if (kernel := own_factor(integrand, x, [v for v in variables if v != x], context)) is not None:
            try:
                if (alone := _in_order(kernel, [x], context, value)).condition is sp.false:
                    order = (x, *(other for other in variables if other != x))
                    return replace(alone, claim=Converges(integrand, order, sp.false))
            except UndecidedError as error:
                failure = error
    for order in itertools.islice(orders(integrand, variables, context), _MOST_ORDERS):
        try:
            return _in_order(integrand, order, context, value)
        except UndecidedError as error:
            failure = failure or error
    assert failure is not None
    raise failure


def holds_but_for_a_boundary(step: Lemma, context: Context) -> bool:
    """Whether each condition fails only on a boundary of a continuous variable, where a finite total is continuous."""
    continuous = [
        x for x in context.declarations if context.declarations[x].role != "known" and not context[x].discrete
    ]
    return all(
        is_nonnegative(gap, context) and depends(gap, continuous) for gap in positive_parts(step.conditions)
    )


def _not_implied(condition: sp.Basic, given: sp.Basic, context: Context) -> sp.Basic:
    context = context.assuming(*positive_parts([given]))
    return sp.And(
        *(
            part
            for part in sp.And.make_args(condition)
            if not (isinstance(part, sp.Gt | sp.Lt) and is_positive(part.gts - part.lts, context))
        )
    )


def _in_order(integrand: sp.Expr, order: Sequence[sp.Symbol], context: Context, value: bool) -> Mass:
    condition, current, closed, outset = sp.true, integrand, True, context
    lemmas: list[Lemma] = []
    comparisons: list[Finding[Claim]] = []
    for k, x in enumerate(order):
        later = order[k + 1 :]
        independent = own_factor(current, x, later, context) is not None
        wanted = value or not independent
        step = over_one(current, context, x) if wanted else None
        if step is None or step.conditions:
            try:
                found = convergence(current, context, x)
            except UndecidedError:
                if wanted:
                    raise
                return _in_order(integrand, order, context, value=True)  # a closed form may settle it
            steps, culprit = found.steps()
            comparisons += [*lemmas[-1:], *steps]
            if found.condition is sp.false:
                return Mass(
                    Converges(integrand, tuple(order), sp.false),
                    None,
                    tuple(comparisons),
                    tuple(lemmas),
                    culprit,
                )
            if depends(found.condition, later):
                raise UndecidedError(f"The integral over {x} converges only where {found.condition}.")
            if found.condition is not sp.true:
                condition = found.condition & _not_implied(condition, found.condition, outset)
                context = context.assuming(*positive_parts([found.condition]))
                step = over_one(current, context, x) if wanted else None
        if step is not None and holds_but_for_a_boundary(step, context):
            lemmas.append(step)
            current = step.output
            continue
        if not independent:
            raise UndecidedError(f"The integral over {x} has no closed form, so the next cannot be judged.")
        current, closed = separate(product(current, context), (x,))[0].expr, False  # times a finite factor
    integral = (
        None if not closed else lemmas[0] if len(lemmas) == 1 else iterated(integrand, lemmas, order, context)
    )
    return Mass(Converges(integrand, tuple(order), condition), integral, tuple(comparisons), tuple(lemmas))
