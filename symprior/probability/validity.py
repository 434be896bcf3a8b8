"""Establishing that a formula is a density: never negative, and of mass 1."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import mpmath
import sympy as sp

from symprior.algebra.identities import are_equal
from symprior.algebra.tidy import tidy
from symprior.calculus.integration import integrate
from symprior.calculus.mass import total_mass
from symprior.core.claims import Assume, Equal
from symprior.core.context import Context
from symprior.core.display import Label, Listed, Relation
from symprior.core.errors import InputError, UndecidedError
from symprior.core.functions import unspecified_densities
from symprior.core.integrals import ranges_of, unevaluated
from symprior.core.joint import Sampling
from symprior.core.questions import OfModel
from symprior.core.record import Lemma, Record
from symprior.core.run import Run
from symprior.numeric.crosscheck import differ, value_at
from symprior.numeric.points import described, points
from symprior.numeric.precise import precise
from symprior.numeric.quadrature import estimate
from symprior.probability.beliefs import valued
from symprior.probability.censoring import state_tails
from symprior.probability.describing import stated_lines
from symprior.probability.naming import as_on_a_page
from symprior.probability.negativity import require_nonnegative
from symprior.probability.textbook import as_named

_FLOAT_SLACK = 1e-12


def introduce_model(model: Sampling, run: Run) -> sp.Expr:
    """Add the set-up, which every derivation about a model opens with, and return the density."""
    own = model.context
    if model.is_structured:
        describe_model(model, run)
        for part in model.parts:
            _state_density(part.uncensored.moved_to(run.context), run)
        return run.context.adopt(model.formula)
    run.remark(
        "likelihood-kernel" if not model.data else _opening(model),
        sample=_listed(model),
        law=laws[0]
        if (laws := [as_on_a_page(law, own) if law.is_truncated else law.family for law in model.laws])
        else None,
        laws=tuple(Relation(law.variables, "~", shown) for law, shown in zip(model.laws, laws, strict=True)),
        data=model.data,
        parameters=own.members(model.parameters),
        known=own.members(s for s in model.constants if own.declarations[s].role == "known"),
        size=model.size,
    )
    _state_density(model, run)
    return run.context.adopt(model.formula)


def describe_model(model: Sampling, run: Run) -> None:
    own = model.context
    known = own.members(s for s in model.constants if own.declarations[s].role == "known")
    run.remark("lines-model", **stated_lines(model), parameters=own.members(model.parameters), known=known)


def _state_density(model: Sampling, run: Run) -> None:
    claim = Assume(as_named(model, run.context), run.context.adopt(model.name))
    run.stand_on(
        run.add("density" if model.data else "given", claim, support=model.context.members(model.data))
    )


def _opening(model: Sampling) -> str:
    return "model" if not model.laws else "named-sample" if _listed(model) else "named-model"


def _listed(model: Sampling) -> Listed | None:
    is_simple = model.size is not None and len(model.data) == 1 and model.size != 1
    return Listed(model.data[0], model.size) if is_simple else None


def model_as_given(model: Sampling, *, places: int = 0) -> Record:
    run = Run("model", places=places)
    run.ask(OfModel(run.topic, model), model.context)
    formula = introduce_model(model, run)
    if model.is_structured:
        return valued(run, line=run.establish(Equal(formula, Label.named("answer"), formula)))
    return valued(run)


def checked_density(model: Sampling, run: Run) -> sp.Expr:
    """Introduce a model, establish that it is one, and return its density."""
    density = introduce_model(model, run)
    if not model.is_structured:
        return _established(density, model, run)
    for part in (part.moved_to(run.context) for part in model.parts):
        _established(part.uncensored.formula, part, run)
        state_tails(part, run)
    return density


def establish_part(part: Sampling, run: Run) -> None:
    """That one line is a density, in the context of that line alone."""
    outer, run.context = run.context, part.context
    _state_density(part.uncensored, run)
    _established(part.uncensored.formula, part, run)
    state_tails(part, run)
    run.context = outer


def _established(density: sp.Expr, model: Sampling, run: Run) -> sp.Expr:
    context, data = run.context, model.data
    what = "The density" if data else "The likelihood"
    if model.is_derived:
        return density
    if unspecified_densities(density):
        raise UndecidedError(
            "With an unspecified density, only the information and the priors that follow from it are derived."
        )
    require_nonnegative(density, (*model.parameters, *data), context, what, run)
    if not data:
        return density
    lemma = integrate(density, data, context)
    if lemma is None or lemma.conditions:
        lemma = _where_finite(density, data, context)
    source = unevaluated(context.adopt(model.name), data, context)
    if lemma is not None and are_equal(lemma.output, sp.S.One, context):
        run.stand_on(run.add("mass-one", Equal(sp.S.One, source=source), because=[lemma], minor=True))
        return density
    is_rounded = lemma is not None and model.has_floats and lemma.output.is_number
    if lemma is not None and is_rounded and abs(precise(lemma.output, {}) - 1) < _FLOAT_SLACK:
        claim = Equal(tidy(density / lemma.output, context), model.name, model.name / source)
        run.stand_on(step := run.add("renormalise", claim, because=[lemma]))
        return step.output
    _compare_with_one(density, lemma, model, context)
    run.stand_on(run.add("mass-one-numerically", Equal(sp.S.One, source=source), because=[lemma], minor=True))
    return density


def _where_finite(density: sp.Expr, data: Sequence[sp.Symbol], context: Context) -> Lemma | None:
    try:
        mass = total_mass(density, data, context, value=False)
    except UndecidedError:
        return None  # left to quadrature
    if mass.condition is not sp.true:
        where = "" if mass.condition is sp.false else f" unless {mass.condition}"
        raise InputError(f"This is not a density: its total is infinite{where}.")
    lemma = integrate(density, data, context)
    return lemma and replace(lemma, claim=replace(lemma.claim, conditions=()))


def _compare_with_one(density: sp.Expr, lemma: Lemma | None, model: Sampling, context: Context) -> None:
    data, compared = set(model.data), 0
    slack = _FLOAT_SLACK if model.has_floats else 1e-20
    for full in points(context, 3) + points(context, 9 if lemma else 2, wide=True):
        point = {s: value for s, value in full.items() if s not in data}
        if lemma is not None:
            mass = value_at(lemma.output, point)
        else:
            (found,) = estimate(density, ranges_of(model.data, context), point)
            mass, slack = (
                found.number() if found.trusted and (compared < 3 or found.value > 0) else mpmath.nan,
                1e-5,
            )
        if differ(mass, 1, slack):
            total = (
                tidy(lemma.output, context)
                if lemma
                else f"{float(mass):.6g} at {described(point, density.free_symbols)}"
            )
            raise InputError(
                f"This is not a density: its total is {total}, not 1. Divide by the total, or check the support."
            )
        compared += bool(mpmath.isfinite(mass))
    if not compared:
        raise UndecidedError("Whether the density has mass 1 could not be established, even numerically.")
