"""Exact totals, means, variances, covariances and probabilities under a density."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symprior.algebra.conditions import where_defined
from symprior.analysis.supports import indicator
from symprior.core.display import Label
from symprior.core.joint import Belief
from symprior.core.questions import OfDensity
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.inference.summaries.averages import Averages
from symprior.probability import totals
from symprior.probability.beliefs import derived, open_with, valued
from symprior.probability.negativity import require_real


def mass(density: Belief, run: Run) -> Record:
    formula = open_with(OfDensity(run.topic, density), run)
    _, conditions = totals.total(formula, density.name, density.variables, run)
    line = run.establish(replace(run.last_line.line, name=Label.named("answer")), [run.last_line])
    return valued(run, (*density.conditions, *conditions), line)


def normalized(density: Belief, run: Run) -> Record:
    kernel = density.as_kernel().name
    formula, conditions = totals.normalise(
        open_with(OfDensity(run.topic, density), run, as_kernel=True), kernel, density.name, run
    )
    return derived(run, formula, density.name, (*density.conditions, *conditions), is_normalised=True)


def mean(density: Belief, statistic: sp.Expr, run: Run) -> Record:
    require_real(statistic, density.formula, where_defined(density))
    averages = Averages(OfDensity(run.topic, density, statistic), run)
    averages.add(statistic, Label.named("mean", [statistic], density.given), "mean")
    return valued(run, averages.conditions)


def variance(density: Belief, statistic: sp.Expr, run: Run) -> Record:
    require_real(statistic, density.formula, where_defined(density))
    averages = Averages(OfDensity(run.topic, density, statistic), run)
    averages.spread(statistic, statistic, Label.named("variance", [statistic], density.given))
    return valued(run, averages.conditions)


def covariance(density: Belief, pair: sp.Tuple, run: Run) -> Record:
    require_real(pair, density.formula, where_defined(density))
    averages = Averages(OfDensity(run.topic, density, pair), run)
    averages.spread(pair[0], pair[1], Label.named("covariance", pair, density.given))
    return valued(run, averages.conditions)


def probability(density: Belief, event: sp.Basic, run: Run) -> Record:
    averages = Averages(OfDensity(run.topic, density, event), run)
    averages.add(indicator([event]), Label.named("probability", [event], density.given), "probability")
    return valued(run, averages.conditions)
