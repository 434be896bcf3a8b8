"""The information of a location or scale family, whatever its density."""

from __future__ import annotations

from symprior.algebra.tidy import tidy
from symprior.analysis.standardising import standardised
from symprior.core.claims import ByTheorem, Equal, Provided
from symprior.core.display import Label, Relation
from symprior.core.joint import Sampling
from symprior.core.run import Run
from symprior.inference.information.expected import Information
from symprior.probability.validity import introduce_model


def of_any_density(model: Sampling, run: Run) -> Information:
    found = standardised(model)
    introduce_model(model, run)
    run.context, name = found.context, model.information
    run.remark(
        "standardise",
        change=Relation(found.z, "=", found.argument),
        standard=found.standard,
        support=run.context.members([found.z]),
    )
    for theta, score in zip(model.parameters, found.scores, strict=True):
        own = Label.named("slope", model.parameters, index=[theta])
        run.add("score-in-z", ByTheorem(score, own, theorem="standard-score"), variable=found.z)
    first, *others = found.conditions
    definitions = tuple(Relation(c, "=", meaning) for c, meaning in found.constants.items())
    run.add("any-smooth-density", Provided(first), definitions=definitions, standard=found.standard)
    for condition in others:
        run.add("cauchy-schwarz", Provided(condition)) if condition.is_Relational else run.establish(
            Provided(condition)
        )
    matrix = found.information
    run.add(
        "mean-of-scores", ByTheorem(matrix if matrix.rows > 1 else matrix[0], name, theorem="standardising")
    )
    if (n := model.size) is not None:
        one, name, matrix = (
            name,
            Label.named("information", model.parameters, index=[n]),
            tidy(n * matrix, run.context),
        )
        run.add(
            "sample-information",
            Equal(matrix if matrix.rows > 1 else matrix[0], name, n * one),
            shows_source=True,
        )
    return Information(matrix, name, found.conditions, is_shown_finite=True)
