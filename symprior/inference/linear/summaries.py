"""The mean, variance and mode of a density with matrices, and probabilities under it."""

from __future__ import annotations

import functools

import sympy as sp

from symprior.core.claims import ByTheorem
from symprior.core.display import Label, Relation
from symprior.core.joint import Belief
from symprior.core.matrices import Named, numbers_of_matrices
from symprior.core.questions import OfMatrices
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.inference.linear.working import Working
from symprior.probability.linear.summaries import summary_of


def summary(density: Belief, subject: sp.Basic, run: Run) -> Record:
    """The run's topic says which. The density has one variable, and is normalised."""
    work = Working(OfMatrices(run.topic, prior=density, subject=subject), run)
    given = work.introduce(density, density.name)
    if run.topic == "divergence":
        run.remark("compare-with", other=Relation(Label.named("other", density.variables), "=", subject))
    is_plain = all(
        isinstance(part, Named) for part in numbers_of_matrices(sp.Tuple(density.formula, subject))
    )
    found = summary_of(work.question, work.scope, functools.partial(work.solve, is_shown=is_plain))
    if found is None:
        what = {"mode": "The density has no highest point inside its support."}.get(
            run.topic, f"The {run.topic} does not exist."
        )
        run.remark("no-mode" if run.topic == "mode" else "no-moment", what=run.topic)
        raise run.impossible("no-solution" if run.topic == "mode" else "infinite", what, [given])
    work.provide(found.conditions, "exists-when")
    return work.valued(
        run.add(
            "of-the-law", ByTheorem(found.value, work.question.summary, theorem="summary"), because=[given]
        )
    )
