"""The information in one observation that may be censored: from the values inside the limits, and from each limit."""

from __future__ import annotations

import functools
import itertools

import sympy as sp

from symprior.algebra.conditions import parts_of
from symprior.algebra.derivatives import derivative, log_derivative
from symprior.algebra.tidy import tidy
from symprior.calculus.absolute import integrate_signed
from symprior.calculus.checked import confirm, integral
from symprior.core.claims import Equal
from symprior.core.display import Held, Partial, Terms
from symprior.core.errors import DoesNotExistError, UndecidedError
from symprior.core.integrals import put, unevaluated
from symprior.core.joint import Sampling
from symprior.core.run import Run
from symprior.inference.information.expected import Information, Pair, assembled, entry_name
from symprior.inference.information.regularity import establish_regularity
from symprior.probability.validity import checked_density


def of_censored_data(model: Sampling, run: Run) -> Information:
    checked_density(model, run)
    try:
        regularity = establish_regularity(model.uncensored.formula, model.uncensored, run)
    except DoesNotExistError:
        raise UndecidedError(
            "Before censoring the model is not regular. Whether the limit hides the place that moves was not decided."
        ) from None
    pairs = itertools.combinations_with_replacement(model.parameters, 2)
    entries = {pair: _entry(pair, model, regularity.is_smooth, run) for pair in pairs}
    matrix = assembled(entries, model, run)
    return Information(
        matrix, model.information, parts_of(regularity.condition), not matrix.has(sp.Integral, sp.Sum)
    )


def _entry(pair: Pair, model: Sampling, is_smooth: bool, run: Run) -> sp.Expr:
    (x,), (a, b), context, limits = model.data, pair, run.context, model.factors[0].censoring

    def shown(name: sp.Expr) -> sp.Expr:
        return name * (
            -Partial(sp.log(name), a, b) if is_smooth else Partial(sp.log(name), a) * Partial(sp.log(name), b)
        )

    def worked(f: sp.Expr) -> sp.Expr:
        score = log_derivative(f, a)
        return tidy(-derivative(score, b) if is_smooth else score * log_derivative(f, b), context)

    density, tails = model.uncensored.formula, [put(limit.tail, {x: limit.limit}) for limit in limits]
    recorded = functools.reduce(lambda domain, limit: limit.rest_of(domain), limits, context[x])
    run.context = inside = context.with_last(x).narrowed(x, recorded)
    lemma = integrate_signed(statistic := worked(density), density, [x], inside)
    lemma = None if lemma is None or lemma.conditions else lemma
    value = sp.S.Zero if statistic == 0 else integral(lemma, statistic * density, [x], run).value
    if value.has(sp.Integral, sp.Sum) and not confirm(
        density, [x], {statistic: value}, run, is_density=False
    ):
        raise UndecidedError(
            "The information has no closed form here, and could not be evaluated numerically."
        )
    run.context = context
    source = Terms(unevaluated(shown(model.name), [x], inside), *(shown(limit.name(x)) for limit in limits))
    terms = [term for term in (value, *(tidy(tail * worked(tail), context) for tail in tails)) if term != 0]
    total = sp.Add(*terms)
    claim = Equal(
        total if total.has(sp.Integral, sp.Sum) else tidy(total, context),
        entry_name(pair, model),
        source,
        Terms(*map(Held, terms)) if len(terms) > 1 else None,
    )
    return run.add("censored-information", claim, because=[lemma], shows_source=True).output
