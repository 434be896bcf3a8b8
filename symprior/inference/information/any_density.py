"""The information of a location or scale family, whatever its density."""

from __future__ import annotations

from symprior.analysis.standardising import standardised
from symprior.core.claims import ByTheorem, Provided
from symprior.core.display import Label, Relation, number_or_matrix
from symprior.core.joint import Sampling
from symprior.core.run import Run
from symprior.inference.information.expected import Information, of_the_sample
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
        if condition.is_Relational:
            run.add("cauchy-schwarz", Provided(condition))
        else:
            run.establish(Provided(condition))
    run.add("mean-of-scores", ByTheorem(number_or_matrix(found.information), name, theorem="standardising"))
    return Information(*of_the_sample(found.information, model, run), found.conditions, is_shown_finite=True)
