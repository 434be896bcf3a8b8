"""The probability that a censored observation is recorded at its limit."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.signs import is_nonnegative
from symprior.calculus.checked import integral
from symprior.calculus.integration import integrate
from symprior.core.claims import Equal
from symprior.core.context import Context
from symprior.core.errors import InputError
from symprior.core.integrals import unevaluated
from symprior.core.joint import Censoring, Sampling
from symprior.core.run import Run


def censoring_at(limit: sp.Expr, side: int, model: Sampling, run: Run) -> Censoring:
    """Its tail is written in the variable, which is then at the limit: so the likelihood has Σ yᵢ in it."""
    (x,), context = model.data, run.context
    (span, *others), limit = context[x].spans, context.adopt(limit)
    gaps = (gap for gap in (limit - span.low, span.high - limit) if not gap.has(sp.oo))
    if (
        others
        or not all(is_nonnegative(gap, context) for gap in gaps)
        or (span.discrete and not limit.is_integer)
    ):
        raise InputError(
            f"The limit {limit} must be one of the values of {x}: {context[x].described(x)}. Declare it so."
        )
    value = _tail(Censoring(side, limit, sp.S.Zero), model, run)
    is_movable = limit.is_Symbol and not model.formula.has(limit) and not value.has(sp.Integral, sp.Sum)
    if limit.is_number and not value.has(sp.Integral, sp.Sum):
        at, wider = context.extended("limit", context[x])
        general = integrate(model.formula, [x], _beyond(Censoring(side, at, value), x, wider.with_last(x)))
        return Censoring(
            side, limit, value if general is None or general.conditions else general.output.xreplace({at: x})
        )
    return Censoring(side, limit, value.xreplace({limit: x}) if is_movable else value)


def _beyond(censoring: Censoring, x: sp.Symbol, context: Context) -> Context:
    return context.with_last(x).narrowed(x, censoring.tail_of(context[x]))


def _tail(censoring: Censoring, model: Sampling, run: Run) -> sp.Expr:
    (x,), whole = model.data, run.context
    run.context = _beyond(censoring, x, whole)
    lemma = integrate(density := model.uncensored.formula, [x], run.context)
    lemma = None if lemma is None or lemma.conditions else lemma
    value, method = integral(lemma, density, [x], run)
    source, run.context = unevaluated(model.name, [x], run.context), whole
    run.add(
        "total", Equal(value, censoring.name(x), source), because=[lemma], shows_source=True, method=method
    )
    return value


def state_tails(model: Sampling, run: Run) -> None:
    for censoring in model.factors[0].censoring:
        _tail(censoring, model, run)
        run.stand_on(run.last_line)
