"""The questions in single numbers that a derivation with matrices leans on."""

from __future__ import annotations

from symprior.core.errors import DoesNotExistError
from symprior.core.questions import OfDensity, OfModel, Question
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.inference.information import fisher
from symprior.inference.maxima import modes
from symprior.inference.summaries import moments
from symprior.probability.maps import transforms


def solved(question: Question) -> Record:
    """That there is no answer is an answer too."""
    try:
        return in_a_run(question, Run(question.topic))
    except DoesNotExistError as error:
        return error.record


def in_a_run(question: Question, run: Run) -> Record:
    if isinstance(question, OfModel):
        return fisher.fisher_information(question.model, "auto", run)
    assert isinstance(question, OfDensity)
    if question.to:
        return transforms.change_variables(question.density, question.to, run)
    if question.subject is not None:
        return getattr(moments, question.topic)(question.density, question.subject, run)
    operations = {"mass": moments.mass, "normalise": moments.normalized, "mode": modes.mode}
    return operations[question.topic](question.density, run)
