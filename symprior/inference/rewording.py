"""An author's own form in place of a derived line, once it is proved to say the same."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprior.algebra.pointwise import Pointwise
from symprior.base.clock import DEFAULT_TIME_LIMIT
from symprior.base.derivation import Derivation, Step
from symprior.base.display import Expectation, Label
from symprior.base.errors import InputError, UndecidedError
from symprior.base.numeric.points import described
from symprior.base.work import working
from symprior.inference.comparison import compare
from symprior.probability import inputs


def with_own_forms(derivation: Derivation, forms: Sequence[tuple[int, Step, Any]]) -> Derivation:
    """`forms` holds a line's number, its step, and the author's formula for it."""
    changed = {id(step): _reworded(number, step, form) for number, step, form in forms}

    def rebuilt(step: Step) -> Step:
        return replace(changed.get(id(step), step), substeps=tuple(map(rebuilt, step.substeps)))

    return replace(derivation, steps=tuple(map(rebuilt, derivation.steps))) if changed else derivation


def _reworded(number: int, step: Step, form: Any) -> Step:
    with working("answer", DEFAULT_TIME_LIMIT):
        scope, ours = step.scope, step.output
        theirs = inputs.formula_in(form, scope)
        wrap = Expectation if isinstance(ours, Expectation) else None  # the author gives what is inside E[ ]
        ours = ours.args[0] if wrap else ours
        if ours.is_Matrix or ours.has(Label, Expectation):
            raise InputError(
                f"Line {number} is not a single formula in the model's symbols, so it cannot be replaced."
            )
        variables = step.claim.variables if step.claim.kind == "proportional" else None
        found = compare(theirs, ours, variables, Pointwise(scope, scope))
        if found.condition is sp.true:
            return replace(step, claim=replace(step.claim, value=wrap(theirs) if wrap else theirs))
        witness = found.witness
        if witness is None:
            raise UndecidedError(f"Your form of line {number} was not proved to be the same as {ours}.")
        where = " and ".join(described({s: float(v) for s, v in p.items()}, set(p)) for p in witness.points)
        raise InputError(f"Your form of line {number} is not the same as {ours}: compare them at {where}.")
