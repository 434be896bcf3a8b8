"""The distribution function of a density in one variable."""

from __future__ import annotations

import sympy as sp

from symprior.analysis.cumulative import on_the_whole_line, pieces
from symprior.calculus.checked import integral
from symprior.calculus.integration import integrate
from symprior.core.claims import ByTheorem, Equal
from symprior.core.display import At, Label
from symprior.core.errors import InputError
from symprior.core.integrals import put, unevaluated
from symprior.core.joint import Belief
from symprior.core.questions import OfDensity
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.inference.summaries.averages import Averages
from symprior.probability.beliefs import valued

_LONGEST = 150  # operations: beyond this, the integral reads better than its value


def cdf(density: Belief, run: Run) -> Record:
    if len(density.variables) > 1:
        raise InputError("A distribution function is of one variable. Take a marginal first.")
    averages, (x,) = Averages(OfDensity(run.topic, density), run), density.variables
    context, name, lines = run.context, Label.named("cumulative", [x], density.name.given), []
    for u, cell, span, _ in pieces(x, context):
        run.context, formula = cell, put(averages.formula, {x: u})
        lemma = integrate(formula, [u], run.context)
        if lemma is not None and (lemma.conditions or sp.count_ops(lemma.output) > _LONGEST):
            lemma = None
        value = integral(lemma, formula, [u], run).value
        source = unevaluated(At(density.name, sp.Tuple(x), sp.Tuple(u)), [u], run.context)
        where = () if span is None else run.context.members([x])
        piece = Equal(value, name, source)
        lines.append(run.add("up-to", piece, because=[lemma], shows_source=True, where=where))
    run.context = context.freed([x])
    value = on_the_whole_line(x, [line.output for line in lines], context, run.context)
    is_the_same = len(lines) == 1 and value == run.context.adopt(lines[0].output)
    claim = ByTheorem(value, run.context.adopt(name), theorem="whole-line")
    if is_the_same:
        return valued(run, averages.conditions, run.establish(claim, lines))
    run.add("whole-line", claim, because=lines)
    return valued(run, averages.conditions)
