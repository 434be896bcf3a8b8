"""The value of a summary: from a master's moments, or else from the calculus of numbers."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.linear.coefficients import neat
from symprior.algebra.linear.differentials import degree, jacobian
from symprior.algebra.linear.kernels import logarithm
from symprior.algebra.linear.masters import Master, Moment
from symprior.algebra.linear.means import mean_of
from symprior.algebra.linear.scopes import Scope
from symprior.core.claims import HasValue
from symprior.core.errors import UndecidedError
from symprior.core.joint import Belief
from symprior.core.matrices import Matrix, shape_of
from symprior.core.questions import OfDensity, OfMatrices
from symprior.core.shapes import times, transposed
from symprior.probability.linear.totals import Solver, flat_density, master_of_a_kernel, settled


def master_in(density: Belief, scope: Scope) -> Master:
    if density.variables[1:]:
        raise UndecidedError("With matrices, this was not found for a function of several variables.")
    return master_of_a_kernel(density.formula, density.variables[0], scope)


def summary_of(question: OfMatrices, scope: Scope, solve: Solver) -> Moment | None:
    """None if it does not exist."""
    density, subject = question.prior, question.subject
    assert density is not None and subject is not None
    topic = question.topic
    if topic in ("entropy", "divergence"):  # the subject is the density that it is compared with
        logs = logarithm(subject, scope) - logarithm(density.formula, scope)
        topic, subject = "mean", logs if topic == "entropy" else -logs
    if any(map(scope.context.space_of, density.variables)):
        found = _of_a_master(topic, subject, master_in(density, scope), scope)
    else:
        flat, own = flat_density(density.formula, density.variables, scope, subject)
        record = solve(OfDensity(topic, own, None if topic == "mode" else flat.formula[2]))
        if not isinstance(answer := record.steps[-1].claim, HasValue):
            return None
        spelt = sp.Tuple(answer.formula, *answer.conditions).xreplace(record.steps[-1].context.abbreviations)
        value, *conditions = flat.restored(spelt, scope.context)
        found = Moment(value, tuple(conditions))
    wider, value = settled(found.conditions, scope), scope.tidy(found.value)
    return (
        None
        if sp.false in wider.assumed
        else Moment(value if isinstance(value, Matrix) else neat(value), wider.beyond(scope))
    )


def _of_a_master(topic: str, subject: sp.Expr, master: Master, scope: Scope) -> Moment:
    x = master.x
    if topic == "mean":
        return Moment(*mean_of(subject, master, scope))
    if topic == "mode" and (mode := master.mode()):
        return mode
    pair = subject if topic == "covariance" else (subject, subject)
    is_linear = topic in ("variance", "covariance") and all(
        degree(t, x) == 1 and shape_of(t)[1] == 1 for t in pair
    )
    if not is_linear or (spread := master.variance()) is None:
        raise UndecidedError(f"This {topic} was not found under the {master.family} law.")
    first, second = (jacobian(t, x, scope.context) for t in pair)
    return Moment(times(first, spread.value, transposed(second)), spread.conditions)
