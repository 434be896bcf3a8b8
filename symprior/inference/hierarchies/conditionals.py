"""The density of each unknown given all the rest, as a Gibbs sampler needs them."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from dataclasses import replace

import sympy as sp
from sympy.core.symbol import Str

from symprior.algebra.cases import listed
from symprior.algebra.tidy import tidy_kernel
from symprior.analysis.extremes import with_bounds_apart
from symprior.analysis.holding import split
from symprior.analysis.supports import restricted
from symprior.core import clock
from symprior.core.claims import ByTheorem, Decision, HasConditionals, Proportional
from symprior.core.data_product import NUMERICAL
from symprior.core.display import Factors, ForEach, Indicator, Label
from symprior.core.errors import UndecidedError
from symprior.core.joint import Hierarchy
from symprior.core.questions import OfHierarchy
from symprior.core.record import Record
from symprior.core.repeats import is_under_an_index
from symprior.core.run import Run
from symprior.inference.hierarchies.opening import open_with_the_joint
from symprior.inference.updating.endings import by_its_kernel
from symprior.inference.updating.hyperparameters import updated_names
from symprior.inference.updating.setting import state_support
from symprior.inference.updating.squares import Square
from symprior.probability import totals
from symprior.probability.beliefs import derived
from symprior.probability.collecting.products import collected
from symprior.probability.collecting.statistics import Names
from symprior.probability.naming import Ending, is_the_density
from symprior.probability.recognition import recognise
from symprior.probability.textbook import Form

_LETTERS = {"mean": "mMu", "variance": "VWv"}  # μ and τ are likely to be the model's own
_EFFORT = 4_000  # ticks, in the search for one normalising constant


def conditional(joint: Hierarchy, unknown: sp.Symbol, run: Run) -> Record:
    line = open_with_the_joint(OfHierarchy(run.topic, joint, (unknown,)), run)
    ranges = joint.range_of(unknown)
    kept, _, _, context = split(line.line.value, unknown, ranges, joint.context)
    x, name = context.typical(unknown), Label.named("prior", [context.typical(unknown)], [Str("rest")])
    run.context = context
    run.remark(
        "conditional-of", variable=ForEach(x, tuple(index.limits for index in ranges)) if ranges else x
    )
    names, parts, bounds = Names(context, [x], ranges), [], list[sp.Basic]()
    for factor in kept:
        formula, own = with_bounds_apart(factor, [x], context)
        parts.append(formula)
        bounds += map(names.of_sums, own)
    kernels = [collected(part, [x], names, exact=False) for part in parts]
    names.state(run, *kernels, *bounds)
    before = run.context
    run.context, indicator, conditions = restricted(bounds, [x], before)
    state_support("conditional-support", name, indicator, before, run, [line])
    shown = [part for part in (*parts, indicator) if part != 1]
    claim = ByTheorem(
        Factors(*shown) if len(shown) > 1 else sp.Mul(*shown), name, variables=(x,), theorem="keep"
    )
    run.add("keep", claim, because=[line], variable=x)
    kernel = tidy_kernel(sp.Mul(*kernels, indicator), (x,), run.context)[1]
    square = Square.of(kernels, (x,), run.context) if indicator == 1 else None
    if square is not None:
        run.add("expand", Proportional(square.expanded(), variables=(x,)), parameters=(x,))
    if kernel != run.last_line.output:
        run.add("collect" if square is None else "complete-square", Proportional(kernel, variables=(x,)))
    conditions = [*joint.prior.conditions, *conditions]
    is_a_label = any(switch.has(x, sp.Eq) for switch in kernel.atoms(Indicator))  # its weights say it best
    if not is_under_an_index(kernel, [x]) or (listed(run.context[x]) is not None and not is_a_label):
        with contextlib.suppress(UndecidedError):
            if found := clock.within(
                _EFFORT, lambda: _normalised(kernel, square, name, conditions, run.fork())
            ):
                return found
    run.mark_result()
    if found_law := clock.if_quick(lambda: recognise(kernel, [x], run.context)):
        run.remark("kernel-of", law=found_law.law)
    else:
        run.remark("weights" if run.context[x].is_finite else "metropolis", variable=x)
    run.mark_result()
    return derived(run, kernel, name, conditions, up_to_constant=True)


def _normalised(
    kernel: sp.Expr, square: Square | None, name: Label, conditions: list[sp.Basic], run: Run
) -> Record | None:
    (x,), constant = name.of, Label.named("normaliser")
    value, more = totals.total(kernel, kernel, [x], run, name=constant, what="conditional", minor=True)
    if value.has(*NUMERICAL):
        return None
    formula, ending = kernel / value, Ending(kernel / constant, name, run, "normalise")
    if (found := recognise(formula, [x], run.context)) and is_the_density(found, formula, run):
        letters = {key: (run.context.fresh_name(*own), 1) for key, own in _LETTERS.items()}
        by_its_kernel(
            Form(found, updated_names(found, {}, square, "star", run.context, letters)), ending, is_brief=True
        )
        formula = found.density
    else:
        formula = ending.as_it_is(formula, found)
        if found is None and not run.context[x].is_finite:
            run.remark("metropolis", variable=x)
    return derived(run, formula, name, (*conditions, *more), is_normalised=True)


def sampler(
    joint: Hierarchy, conditionals: Mapping[sp.Symbol, Record], propriety: Record, run: Run
) -> Record:
    """The joint density once, each conditional, and then whether the joint is proper."""
    open_with_the_joint(OfHierarchy(run.topic, joint), run)
    return with_conditionals(conditionals, propriety, run)


def with_conditionals(conditionals: Mapping[sp.Symbol, Record], propriety: Record, run: Run) -> Record:
    """Each record opens as the run has, and that part of it is not shown again."""
    opening = len(run.record.page)

    def after_the_opening(record: Record, is_minor: bool = False) -> Record:
        entries = record.page[opening:]
        return replace(
            record, page=tuple(replace(e, minor=e.minor or (is_minor and not e.is_result)) for e in entries)
        )

    answers = [run.include(after_the_opening(record), keeps_results=True) for record in conditionals.values()]
    if propriety.answer(Decision).status == "undecided":
        run.remark("conditionals-prove-nothing")
        run.mark_result()
    else:
        run.remark("joint-propriety")
        run.include(after_the_opening(propriety, is_minor=True), keeps_results=True)
    return run.answered(HasConditionals(), answers)
