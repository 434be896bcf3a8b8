"""A family of priors that a likelihood with matrices maps into itself."""

from __future__ import annotations

import contextlib

from symprior.core.claims import ByTheorem, HasDensity
from symprior.core.display import Relation
from symprior.core.errors import InputError, UndecidedError
from symprior.core.joint import Belief, Sampling
from symprior.core.questions import OfMatrices
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.inference.linear import updating
from symprior.inference.linear.working import Working
from symprior.probability.describing import stated_lines
from symprior.probability.linear import conjugacy


def conjugate_prior(model: Sampling, run: Run) -> Record:
    """The first candidate whose posterior has the same laws."""
    if not model.data:
        raise InputError("conjugate_prior needs a Model with `data`, to tell the data from the constants.")
    for prior in conjugacy.candidates(model):
        with contextlib.suppress(UndecidedError):
            return _closed(model, prior, run.fork())
    raise UndecidedError("No conjugate family was found for this model. Try a prior in `posterior`.")


def _closed(model: Sampling, prior: Belief, run: Run) -> Record:
    question = OfMatrices("posterior", model.moved_to(prior.context), prior, prior.variables)
    record = updating.density_of(question, Run("posterior"))
    posterior = record.answer(HasDensity).density
    if (values := conjugacy.update(prior, posterior, model)) is None:
        raise UndecidedError("The posterior is not in the prior's family.")
    work = Working(OfMatrices(run.topic, question.model, prior), run)
    answer = run.include(record, keeps_results=True, keeps_names=True)
    work.provide(posterior.conditions)
    claim = ByTheorem(prior.formula, prior.name, theorem="closure", values=values)
    update = tuple(Relation(h, "→", value) for h, value in values.items())
    line = run.add(
        "update-by-laws", claim, because=[answer], update=update, laws=stated_lines(prior)["lines"]
    )
    run.mark_result()
    return run.answered(HasDensity(prior), [line])
