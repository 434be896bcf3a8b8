"""The information of a model with indices: that of each line's typical observation, added up."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.linearity import by_linearity, sum_over
from symprior.algebra.tidy import size, tidy
from symprior.analysis.earlier_data import EarlierData
from symprior.analysis.information import added_up
from symprior.calculus.absolute import integrate_signed
from symprior.calculus.checked import integral
from symprior.core.arrays import Blocks, Element, Index, IndexSum
from symprior.core.claims import ByTheorem, Equal, HasValue
from symprior.core.context import Context
from symprior.core.display import Label
from symprior.core.errors import UndecidedError
from symprior.core.integrals import unevaluated
from symprior.core.joint import Factor, Sampling
from symprior.core.lookups import random_indices
from symprior.core.record import Entry, Record, Remark
from symprior.core.repeats import closed
from symprior.core.run import Run
from symprior.inference.information.expected import Information
from symprior.probability.proper_lines import is_named
from symprior.probability.validity import describe_model, establish_part


def summed_over_lines(model: Sampling, of_one: Callable[[Sampling], Record], run: Run) -> Information:
    for z in random_indices(sp.Tuple(*(factor.density for factor in model.factors)), model.context):
        raise UndecidedError(
            f"Which parameter an observation has depends on {z}, and that was not averaged over."
        )
    describe_model(model, run)
    earlier = EarlierData(model, lambda statistic, factor: _one_step(statistic, factor, run))
    lines, conditions, is_averaged = [], list[sp.Basic](), False
    for factor, part in zip(model.factors, model.parts, strict=True):
        if not part.parameters:
            if not is_named(part):  # other lines may be averaged over it
                with run.aside():
                    establish_part(part, run)
            lines.append(sp.ImmutableMatrix())
            continue
        record = of_one(part)
        run.remark("one-observation", data=part.data)
        run.stand_on(run.include(record, functools.partial(without_set_up, record=record)))
        answer = record.answer(HasValue)
        given = run.context.adopt(
            sp.ImmutableMatrix(answer.formula if answer.formula.is_Matrix else [answer.formula])
        )
        conditions += map(run.context.adopt, answer.conditions)
        if earlier.random_in(sp.Tuple(*answer.conditions).xreplace({x: sp.Dummy() for x in part.data})):
            raise UndecidedError(
                f"The information in {part.data[0]} is finite only for some values of the other data."
            )
        lines.append(given.applyfunc(lambda entry, factor=factor: earlier.mean(entry, factor.indices)))
        is_averaged |= lines[-1] != given
    context = run.context = earlier.context.assuming(*positive_parts(conditions))
    value, name = added_up(model, lines, _neat_sum, context), model.information
    source = None
    if len(model.parameters) == 1:
        whole = added_up(model, lines, functools.partial(closed, IndexSum), context)
        source = whole if whole != value and size(sp.Tuple(whole)) < 30 else None
    claim = ByTheorem(value, name, source, theorem="scores-add", conditions=tuple(conditions))
    run.stand_on(run.add("means-add" if is_averaged else "sample-information", claim, shows_source=True))
    blocks = value if isinstance(value, Blocks) else None
    matrix = blocks.typical if blocks else value if value.is_Matrix else sp.ImmutableMatrix([value])
    return Information(
        matrix, name, tuple(dict.fromkeys(conditions)), not matrix.has(sp.Integral, sp.Sum), blocks
    )


def without_set_up(entry: Entry, record: Record) -> Entry | None:
    return (
        None
        if entry is record.page[0] and isinstance(entry.item, Remark)
        else replace(entry, is_result=False)
    )


def _neat_sum(term: sp.Expr, indices: Sequence[Index], context: Context) -> sp.Expr:
    total = sum_over(term, indices, context)
    is_a_series = total.has(IndexSum) and not total.has(Element) and not total.has(sp.Function)
    return tidy(by_linearity(total, context), context) if is_a_series else total


def _one_step(statistic: sp.Expr, factor: Factor, run: Run) -> sp.Expr:
    (x,), context = factor.variables, run.context
    given = [
        s for s in context.ordered(factor.density.free_symbols) if s != x and s in context.with_role("data")
    ]
    name = Label.named("mean", [statistic], given)
    if run.has_line(name):
        return run.line(name).output
    lemma = integrate_signed(statistic, factor.density, [x], context)
    if lemma is None or lemma.conditions:
        raise UndecidedError(f"The mean of {statistic} has no closed form, or is not always finite.")
    value, method = integral(lemma, factor.density, [x], run, statistic=statistic)
    claim = Equal(value, name, unevaluated(statistic * factor.density, [x], context))
    run.stand_on(run.add("moment", claim, because=[lemma], method=method))
    return value
