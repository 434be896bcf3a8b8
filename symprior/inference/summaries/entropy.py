"""The entropy of a density, and its divergence from another: each the mean of a logarithm."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

import sympy as sp

from symprior.algebra.cases import listed
from symprior.algebra.conditions import parts_of, positive_parts
from symprior.algebra.signs import is_positive, sign
from symprior.algebra.tidy import tidy
from symprior.analysis.same_support import fills_its_set, where_covered
from symprior.core.claims import Assume, ByTheorem, Equal, Provided
from symprior.core.context import Context
from symprior.core.data_product import NUMERICAL
from symprior.core.display import Label, plain
from symprior.core.errors import Unanswered, UndecidedError
from symprior.core.joint import Belief
from symprior.core.questions import OfDensity, OfTwoDensities
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.inference.information.log_likelihood import Linear, collected, in_order, log_terms
from symprior.inference.summaries.averages import Averages
from symprior.probability.beliefs import describe, valued


def entropy(density: Belief, run: Run) -> Record:
    averages = Averages(OfDensity(run.topic, density), run)
    name = Label.named("entropy", density.variables, density.given)
    return _mean_of(-sp.log(density.name), [(averages.formula, -1)], name, averages)


def divergence(first: Belief, second: Belief, run: Run) -> Record:
    """The second is normalised, and both are in one context but for the sets of their variables."""
    averages = Averages(OfTwoDensities(run.topic, first, other=second), run)
    describe(second, run, "second-density")
    other = run.context.adopt(second.formula)
    run.stand_on(run.add("given", Assume(other, run.context.adopt(second.name))))
    if not fills_its_set(second):
        raise UndecidedError(
            "The second density may be 0 on a part of its set. Declare just the set where it is positive."
        )
    if (covered := where_covered(first, second)) is sp.false:
        run.remark("not-covered")
        raise run.impossible(
            "infinite", "The divergence is infinite: the second density is 0 where the first has mass."
        )
    if covered is not sp.true:
        run.add("finite-if", Provided(covered))
    averages.conditions += parts_of(*second.conditions, covered)
    run.context = run.context.assuming(*positive_parts(map(run.context.adopt, second.conditions)))
    name = Label.named("divergence", index=[first.name, run.context.adopt(second.name)])
    return _mean_of(sp.log(first.name / second.name), [(averages.formula, 1), (other, -1)], name, averages)


def _mean_of(source: sp.Expr, formulas: list[tuple[sp.Expr, int]], name: Label, averages: Averages) -> Record:
    """`source` is the sum of the formulas' logarithms, each with its sign."""
    run, variables = averages.run, averages.density.variables
    _require_no_zero_term(averages.formula, variables, run.context)
    if not any(formula.has(*NUMERICAL) for formula, _ in formulas):
        terms = [way * t for f, way in formulas for t in log_terms(f, variables, variables, run.context)]
    else:  # a normaliser gets a logarithm of its own, if the kernels are positive without it
        parted = [(formula.as_independent(*variables, as_Add=False), way) for formula, way in formulas]
        if all(is_positive(kernel, run.context) for (_, kernel), _ in parted):
            formulas = [(part, way) for parts, way in parted for part in parts]
        terms = [way * sp.log(formula) for formula, way in formulas]
    if not sp.Tuple(*terms).has(*NUMERICAL, sp.Piecewise):
        start, before = run.fork(), averages.conditions
        if _term_by_term(collected(terms, variables, run.context), source, name, averages):
            return valued(run, averages.conditions)
        run.follow(start)
        averages.conditions = before
    averages.add(sp.Add(*terms), name, name.kind, shown=source)
    return valued(run, averages.conditions)


def _require_no_zero_term(formula: sp.Expr, variables: Sequence[sp.Symbol], context: Context) -> None:
    for x in variables:
        if zeros := [value for value in listed(context[x]) or () if formula.xreplace({x: value}) == 0]:
            raise UndecidedError(
                f"The density is 0 at {x} = {zeros[0]}, and has no logarithm there. "
                "Declare just the set where it is positive."
            )


def _term_by_term(linear: Linear, source: sp.Expr, name: Label, averages: Averages) -> bool:
    """As a book has it, if each term has a mean in closed form. If just one has none at all, nor has the sum."""
    run = averages.run
    lines = [run.add("take-logs", Equal(in_order(c * t for t, c in linear.items()), source=source))]
    names = {t: Label.named("mean", [t], averages.density.given) for t in linear if t != 1}
    exact = [t for t in names if averages.has_a_closed_form(t)]
    try:
        for t in exact:
            averages.add(t, names[t], "mean")
            lines.append(run.line(names[t]))
    except Unanswered:  # the whole may converge all the same
        return False
    if len(open_ := [t for t in names if t not in exact]) == 1 and 0 not in sign(
        linear[open_[0]], run.context
    ):
        with contextlib.suppress(UndecidedError):
            averages.require_convergence(open_[0], name.kind, because=lines)
    if open_:
        return False
    by_names = in_order(c * names.get(t, t) for t, c in linear.items())
    value = tidy(plain(by_names).xreplace({own: run.line(own).output for own in names.values()}), run.context)
    claim = ByTheorem(value, name, by_names, theorem="linearity", conditions=averages.conditions)
    run.add("term-by-term", claim, shows_source=True)
    return True
