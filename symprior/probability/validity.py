"""Establishing that a formula is a density: never negative, and of mass 1."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import mpmath
import sympy as sp

from symprior.algebra.identities import are_equal
from symprior.algebra.tidy import tidy
from symprior.base.derivation import Claim, Step
from symprior.base.errors import InputError, UndecidedError
from symprior.base.integrals import ranges_of, unevaluated
from symprior.base.numeric.crosscheck import differ, value_at
from symprior.base.numeric.points import described, points
from symprior.base.numeric.precise import precise
from symprior.base.numeric.quadrature import estimate
from symprior.base.scope import Scope
from symprior.base.work import Work
from symprior.calculus.integration import integrate
from symprior.calculus.mass import total_mass
from symprior.probability.model import Model
from symprior.probability.negativity import require_nonnegative

_FLOAT_SLACK = 1e-12


def checked_density(model: Model, work: Work) -> sp.Expr:
    """Introduce a model, establish that it is one, and return its density."""
    scope, data = work.scope, model.observables
    density = model.introduce(work)
    what = "The density" if data else "The likelihood"
    require_nonnegative(density, (*model.parameters, *data), scope, what, work)
    if not data:
        return density
    lemma = integrate(density, data, scope)
    if lemma is None or lemma.conditions:
        lemma = _where_finite(density, data, scope)
    source = unevaluated(scope.adopt(model.name), data, scope)
    if lemma is not None and are_equal(lemma.output, sp.S.One, scope):
        work.add("mass-one", Claim("equal", sp.S.One, source=source), substeps=[lemma], minor=True)
        return density
    is_rounded = lemma is not None and model.has_floats and lemma.output.is_number
    if lemma is not None and is_rounded and abs(precise(lemma.output, {}) - 1) < _FLOAT_SLACK:
        claim = Claim("equal", tidy(density / lemma.output, scope), model.name, model.name / source)
        return work.add("renormalise", claim, substeps=[lemma])
    _compare_with_one(density, lemma, model, scope)
    work.add(
        "mass-one-numerically",
        Claim("equal", sp.S.One, source=source),
        substeps=[lemma] if lemma else [],
        minor=True,
    )
    return density


def _where_finite(density: sp.Expr, data: Sequence[sp.Symbol], scope: Scope) -> Step | None:
    try:
        mass = total_mass(density, data, scope, value=False)
    except UndecidedError:
        return None  # left to quadrature
    if mass.condition is not sp.true:
        where = "" if mass.condition is sp.false else f" unless {mass.condition}"
        raise InputError(f"This is not a density: its total is infinite{where}.")
    lemma = integrate(density, data, scope)
    return lemma and replace(lemma, conditions=())


def _compare_with_one(density: sp.Expr, lemma: Step | None, model: Model, scope: Scope) -> None:
    data, compared = set(model.observables), 0
    slack = _FLOAT_SLACK if model.has_floats else 1e-20
    for full in points(scope, 3) + points(scope, 9 if lemma else 2, wide=True):
        point = {s: value for s, value in full.items() if s not in data}
        if lemma is not None:
            mass = value_at(lemma.output, point)
        else:
            (found,) = estimate(density, ranges_of(model.observables, scope), point)
            mass, slack = (
                found.number() if found.trusted and (compared < 3 or found.value > 0) else mpmath.nan,
                1e-5,
            )
        if differ(mass, 1, slack):
            total = (
                tidy(lemma.output, scope)
                if lemma
                else f"{float(mass):.6g} at {described(point, density.free_symbols)}"
            )
            raise InputError(
                f"This is not a density: its total is {total}, not 1. Divide by the total, or check the support."
            )
        compared += bool(mpmath.isfinite(mass))
    if not compared:
        raise UndecidedError("Whether the density has mass 1 could not be established, even numerically.")
