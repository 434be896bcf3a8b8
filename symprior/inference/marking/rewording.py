"""An author's own form in place of a derived line, once it is proved to say the same."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symprior.algebra.pointwise import Pointwise
from symprior.analysis.comparison import compare
from symprior.core.display import Expectation, Label
from symprior.core.errors import InputError, UndecidedError
from symprior.core.record import Step
from symprior.numeric.points import described


def reworded(number: int, step: Step, theirs: sp.Expr) -> Step:
    is_mean = isinstance(step.output, Expectation)  # the author gives what is inside E[ ]
    ours = step.output.args[0] if is_mean else step.output
    if ours.is_Matrix or ours.has(Label, Expectation):
        raise InputError(
            f"Line {number} is not a single formula in the model's symbols, so it cannot be replaced."
        )
    found = compare(theirs, ours, step.line.variables or None, Pointwise(step.context, step.context))
    if found.condition is sp.true:
        return replace(step, claim=replace(step.line, value=Expectation(theirs) if is_mean else theirs))
    if found.witness is None:
        raise UndecidedError(f"Your form of line {number} was not proved to be the same as {ours}.")
    where = " and ".join(described({s: float(v) for s, v in p.items()}, set(p)) for p in found.witness.points)
    raise InputError(f"Your form of line {number} is not the same as {ours}: compare them at {where}.")
