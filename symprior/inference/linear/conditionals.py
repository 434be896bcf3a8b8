"""Full conditionals, of columns and matrices and of the numbers and arrays beside them."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping

import sympy as sp

from symprior.core.arrays import stem
from symprior.core.claims import ByTheorem
from symprior.core.errors import UndecidedError
from symprior.core.questions import OfMatrices
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.core.shapes import symbol_of
from symprior.inference.hierarchies.conditionals import with_conditionals
from symprior.inference.linear.eliminating import Elimination
from symprior.inference.linear.working import Working


def conditional(question: OfMatrices, run: Run) -> Record:
    joint, (unknown,) = Elimination(work := Working(question, run), is_exact=False), question.kept
    part, because = joint.part(unknown), [joint.line]
    x = symbol_of(part.x)
    work.move_to(part.scope.context)
    joint.variables, joint.given, joint.suffix = (x,), question.rest, stem(x)
    run.remark("conditional-of", variable=x)
    claim = ByTheorem(part.kernel, joint.name, theorem="keep", variables=(x,))
    joint.line = run.add("keep", claim, because=because, variable=x)
    with contextlib.suppress(UndecidedError):
        line, factor = (attempt := joint.fork()).condition_on_the_rest(x, is_result=True)
        if factor.family is not None or not line.output.has(sp.Integral, sp.Sum):
            if factor.family is None and not run.context[x].is_finite:
                attempt.work.run.remark("metropolis", variable=x)
            return attempt.work.derived(line, [factor], is_normalised=True)
    run.mark_result()
    run.remark("weights" if run.context[x].is_finite else "metropolis", variable=x)
    run.mark_result()
    return work.derived(joint.line, is_normalised=False)


def sampler(
    question: OfMatrices, conditionals: Mapping[sp.Symbol, Record], propriety: Record, run: Run
) -> Record:
    Elimination(Working(question, run), is_exact=False)
    return with_conditionals(conditionals, propriety, run)
