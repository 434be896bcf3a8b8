"""The set-up of a hierarchical model, and its joint density."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.kernels import factors_holding
from symprior.algebra.tidy import size, tidy_kernel
from symprior.core.arrays import IndexProduct, stem
from symprior.core.claims import Equal, Proportional
from symprior.core.display import Factors
from symprior.core.questions import OfHierarchy
from symprior.core.record import Step
from symprior.core.repeats import Repeated, closed, factors_of
from symprior.core.run import Run
from symprior.probability.beliefs import describe, require_nonnegative_belief
from symprior.probability.describing import show_observed
from symprior.probability.proper_lines import is_named
from symprior.probability.validity import describe_model, establish_part


def open_with_the_joint(question: OfHierarchy, run: Run) -> Step:
    joint, model = question.joint, question.joint.model
    run.ask(question, joint.context)
    if model is not None:
        describe_model(model, run)
        with run.aside():
            for part in model.parts:
                if part.is_structured or not is_named(part):
                    establish_part(part, run)
    describe(joint.prior, run, "prior" if model else "given-density")
    require_nonnegative_belief(joint.prior, "The prior", run)
    if model is not None and joint.is_cut:
        run.remark("cut-prior", support=model.context.members(model.parameters))
    show_observed(joint.context, run)
    lines = [
        line
        for whole in (joint.likelihood, joint.belief)
        for line in sorted(factors_of(whole, joint.context), key=lambda line: -len(line.indices))
    ]
    if not question.keeps_constants:
        lines = [line._replace(term=_kernel(line, question)) for line in lines]
    factors = [closed(IndexProduct, term, indices, joint.context) for term, indices, _ in lines if term != 1]
    value, name = Factors(*factors) if len(factors) > 1 else sp.Mul(*factors), question.name(joint.unknowns)
    claim = (
        Equal(value, name, joint.formula)
        if question.keeps_constants
        else Proportional(value, name, joint.formula, variables=joint.unknowns)
    )
    run.stand_on(
        line := run.add(
            "joint" if model else "prior-lines", claim, dropped="constants" if claim.variables else None
        )
    )
    return line


def _kernel(line: Repeated, question: OfHierarchy) -> sp.Expr:
    """In the form that was typed, unless another is clearly shorter."""
    stems = {x.name for x in question.joint.unknowns}
    unknown = tuple(s for s in line.context.ordered(line.term.free_symbols) if stem(s) in stems)
    if not unknown:
        return sp.S.One
    typed = factors_holding(line.term, unknown)
    if not any(power.base.is_Mul for power in typed.atoms(sp.Pow)):
        return typed
    return min(typed, tidy_kernel(typed, unknown, line.context)[1], key=size)
