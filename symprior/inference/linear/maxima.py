"""Joint modes, maximum likelihood and the observed information, with matrices."""

from __future__ import annotations

import itertools

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.algebra.linear.coordinates import partitioned
from symprior.algebra.linear.kernels import logarithm
from symprior.core.claims import ByTheorem
from symprior.core.display import Label, Relation
from symprior.core.errors import UndecidedError
from symprior.core.questions import OfMatrices
from symprior.core.record import Record, Step
from symprior.core.run import Run
from symprior.core.shapes import transposed, whole
from symprior.inference.linear.eliminating import Elimination
from symprior.inference.linear.working import Working
from symprior.probability.linear import maxima


def highest_point(question: OfMatrices, run: Run) -> Record:
    """Each unknown in turn is put at its best, given the later ones."""
    joint = Elimination(work := Working(question, run), is_exact=False)
    places, lines = dict[sp.Symbol, sp.Expr](), list[Step]()
    for x in joint.in_order(joint.variables):
        others = tuple(y for y in joint.variables if y != x)
        _require(maxima.best(joint.formula, x, work.scope, work.solve).conditions, others, work)
        joint.rewrite(x)
        places[x], conditions = maxima.best(joint.formula, x, work.scope, work.solve)
        _require(conditions, others, work)
        claim = ByTheorem(places[x], Label.named("best", [x], others), theorem="best")
        lines.append(run.add("best", claim, because=[joint.line], variable=x, others=others))
        if others:
            before, joint.variables = joint.line, others
            value = maxima.profiled(joint.formula, x, places[x], work.scope)
            claim = ByTheorem(value, joint.name, theorem="profile", variables=others)
            joint.line = run.add(
                "profile", claim, because=[before, lines[-1]], best=Relation(x, "=", places[x])
            )
    claim = ByTheorem(
        maxima.stacked(places, question.variables, work.scope), question.highest, theorem="highest"
    )
    return work.valued(run.add("mode", claim, because=lines))


def _require(conditions: tuple[sp.Basic, ...], others: tuple[sp.Symbol, ...], work: Working) -> None:
    if moving := [c for c in work.scope.supposing(conditions).beyond(work.scope) if depends(c, others)]:
        raise UndecidedError(f"There is a highest point only where {work.in_words(moving)}.")
    work.provide(conditions, "peak-when")


def observed_information(question: OfMatrices, run: Run) -> Record:
    work, model = Working(question, run), question.model
    assert model is not None
    run.stand_on(work.introduce_model(model))
    name = Label.named("log-likelihood", model.parameters)
    run.add("take-logs", ByTheorem(logarithm(model.formula, work.scope), name, theorem="log-likelihood"))
    blocks, lines = {}, []
    for a, b in itertools.combinations_with_replacement(model.parameters, 2):
        value = maxima.minus_the_hessian(
            model.formula, whole(a, run.context), whole(b, run.context), work.scope
        )
        lines.append(
            run.add(
                "differentiate-twice",
                ByTheorem(value, Label.named("observed", index=[a, b]), theorem="block"),
                minor=len(model.parameters) == 1,
            )
        )
        blocks[b, a], blocks[a, b] = transposed(value), value
    matrix = partitioned([[blocks[a, b] for b in model.parameters] for a in model.parameters])
    claim = ByTheorem(matrix, Label.named("observed", model.parameters), theorem="blocks")
    return work.valued(
        run.add("assemble" if model.parameters[1:] else "differentiate-twice", claim, because=lines)
    )
