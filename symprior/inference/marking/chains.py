"""Checking a person's own chain of = and ∝ lines."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from dataclasses import dataclass, replace

import sympy as sp

from symprior.algebra.pointwise import Pointwise
from symprior.algebra.tidy import tidy
from symprior.analysis.comparison import Comparison, compare
from symprior.core.claims import Conditions, Define, Disputed
from symprior.core.context import Context
from symprior.core.display import Label
from symprior.core.errors import InputError, UndecidedError
from symprior.core.record import Record, Step
from symprior.core.run import Run
from symprior.inference.marking import slips
from symprior.inference.marking.answers import following, refutation
from symprior.inference.marking.working_out import worked_out


@dataclass(frozen=True)
class Written:
    """A line, with its symbols on their closed ranges."""

    number: int
    formula: sp.Expr
    previous: sp.Expr | None  # None where a chain starts
    name: Label | None
    is_proportional: bool
    real_where: Conditions  # for both formulas
    doubt: str | None  # that an integral in it converges

    def variables_among(self, over: tuple[sp.Symbol, ...]) -> tuple[sp.Symbol, ...]:
        """Those that a dropped factor must be free of. An equality has none."""
        if self.is_proportional and not over:
            raise InputError(
                f"Line {self.number}: ∝ needs `over`, the variables that the dropped factor must be free of."
            )
        return over if self.is_proportional else ()


def closed(context: Context) -> Context:
    """With the variables' end points too."""
    return Context.of(replace(d, role="known") for d in context.declarations.values())


def check_chain(lines: Iterable[Written], over: tuple[sp.Symbol, ...], run: Run) -> Record:
    """The lines are read one at a time, so a wrong one is found before a later one that cannot be read."""
    steps, doubt = [], None
    for line in lines:
        context, doubt = run.context, doubt or line.doubt
        if line.previous is None:
            first = Define(context.adopt(line.formula), line.name or Label.named("unnamed"))
            run.add("first-line", first, up_to_constant=line.is_proportional)
            continue
        variables = line.variables_among(over) or None
        setting, why = Pointwise(closed(context), context, functools.partial(_carried_out, context)), ""
        try:
            found = compare(line.formula, line.previous, variables, setting, line.real_where)
        except UndecidedError as error:
            found, why = Comparison(), f" {error}"
        source, condition = line.name and context.adopt(line.previous), found.condition
        claim = following(
            context.adopt(line.formula),
            source,
            variables,
            sp.true if condition is None else condition,
            line.name,
        )
        if condition is not None:
            rule = "follows" if found.factor in (None, 1) else "follows-in-proportion"
            steps.append(run.add(rule, claim, dropped=found.factor and tidy(found.factor, context)))
        elif (witness := found.witness) is None:
            steps.append(run.add("not-shown", claim))
            doubt = doubt or f"Line {line.number} was neither proved nor refuted.{why}"
        else:
            step = run.add("does-not-follow", Disputed(**vars(claim)))
            before, after = setting.evaluate(line.previous), setting.evaluate(line.formula)
            shape = variables if len(witness.points) > 1 else None
            slip = witness.slip or slips.named_slip(
                after, slips.algebraic(before, over, context), shape, context
            )
            return refutation(
                "chain-wrong", step, after, before, replace(witness, line=line.number, slip=slip), run
            )
    conclude(steps, doubt, run)
    return run.affirmed(steps, (condition for step in steps for condition in step.line.conditions))


def conclude(steps: list[Step], doubt: str | None, run: Run) -> None:
    """A chain with no wrong line is right if it has a step, and none is in doubt."""
    if not steps:
        raise InputError("There is nothing to check: a chain needs at least two formulas.")
    if doubt:
        raise UndecidedError(doubt)
    run.remark("chain-right")


def _carried_out(context: Context, formula: sp.Expr) -> sp.Expr:
    return worked_out(context.adopt(formula), context)
