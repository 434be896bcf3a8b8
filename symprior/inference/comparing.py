"""The Bayes factor, from two marginal likelihoods."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.conditions import parts_of
from symprior.algebra.linear.kernels import collected
from symprior.algebra.linear.scopes import Scope
from symprior.algebra.tidy import tidy
from symprior.analysis.supports import without_indicators
from symprior.core.claims import ByTheorem, Equal, Provided
from symprior.core.data_product import NUMERICAL
from symprior.core.display import Label, Relation
from symprior.core.errors import UndecidedError
from symprior.core.questions import OfTwoModels, Question
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.numeric.linear.publishing import published
from symprior.numeric.linear.values import MatrixValues
from symprior.probability.beliefs import valued
from symprior.probability.pairs import in_one_context


def bayes_factor(first: Record, second: Record, run: Run) -> Record:
    *values, context = in_one_context(first.steps[-1], second.steps[-1])
    questions = [record.claims(Question)[0] for record in (first, second)]
    run.ask(OfTwoModels(run.topic, *questions), context)
    names = OfTwoModels.evidences()
    for number, (record, value, name) in enumerate(zip((first, second), values, names, strict=True), 1):
        run.remark("hypothesis", number=number, evidence=name)
        answer = run.include(record, keeps_names=True)
        run.establish(
            ByTheorem(value.formula, name, theorem="as-found", conditions=value.conditions), [answer]
        )
    below, positive = without_indicators(values[1].formula)
    if below.has(sp.Piecewise) and (1 / below).has(sp.zoo):
        raise UndecidedError("The second marginal likelihood is 0 for some data. Give the observations.")
    if positive:
        run.add("provided", Provided(sp.And(*positive)))
    ratio, conditions = (
        values[0].formula / below,
        parts_of(*(c for v in values for c in v.conditions), *positive),
    )
    if context.spaces:
        ratio = collected(ratio, Scope(context, conditions))
    elif not ratio.has(*NUMERICAL):
        ratio = tidy(ratio, context)
    claim = Equal(ratio, Label.named("bayes-factor"), names[0] / names[1], conditions=conditions)
    run.add("bayes-factor", claim, shows_source=True)
    if context.has_values and MatrixValues.observed(context).has_numbers_for(ratio):
        run.remark("with-the-data", value=Relation(claim.name, "=", published(ratio, context).evalf(17)))
    return valued(run, conditions)
