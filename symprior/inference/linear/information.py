"""The information of a model with matrices, and the priors and the bound that follow from it."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.algebra.linear.coordinates import pivots, volume
from symprior.algebra.linear.differentials import degree, gradient
from symprior.algebra.linear.kernels import collected, separated
from symprior.core.claims import ByTheorem, Equal, HasLaw, Proportional
from symprior.core.display import Expectation, Label, Relation
from symprior.core.errors import InputError
from symprior.core.joint import Factor, Law, Sampling
from symprior.core.matrices import Basis, Definite, Determinant, Matrix, MatrixVariable
from symprior.core.questions import OfMatrices
from symprior.core.record import Record, Step
from symprior.core.run import Run
from symprior.core.shapes import determinant, symbol_of
from symprior.inference.linear.working import Working
from symprior.probability.linear import information as of_lines
from symprior.probability.linear import priors, totals
from symprior.probability.linear.information import OfAMatrix, OfNumbers


def _information(work: Working) -> Step:
    model, run = work.question.model, work.run
    assert model is not None
    work.introduce_model(model)
    lines = of_lines.observations(model, work.scope, work.solve)
    for number, line in enumerate(lines):
        work.provide(line.conditions)
        if len(lines) > 1 or line.factor.indices:
            run.remark("one-observation", data=line.factor.variables)
        if isinstance(line, OfAMatrix):
            _of_a_matrix(line, number, work)
        elif isinstance(line, OfNumbers):
            _of_numbers(line, work)
    matrix = of_lines.added_up(model, lines, work.scope)
    work.confirm(of_lines.is_the_information(matrix, lines, work.scope, count=1))
    is_a_sum = len(lines) > 1 or any(line.factor.indices for line in lines)
    rule = "sample-information" if is_a_sum else "assemble" if model.parameters[1:] else "result"
    step = run.add(rule, ByTheorem(matrix, model.information, theorem="scores-add"))
    for basis in sorted(matrix.atoms(Basis), key=str):
        run.remark("basis-" + basis.args[0].kind, basis=basis)
    return step


def _of_a_matrix(line: OfAMatrix, number: int, work: Working) -> None:
    run, context, own = work.run, work.scope.context, tuple(map(symbol_of, line.parameters))

    def add(rule: str, value: sp.Expr, kind: str, *by: sp.Expr, **notes: Any) -> None:
        name = Label.named(kind, () if kind == "entry" else own, index=map(symbol_of, by))
        run.add(
            rule, ByTheorem(value, name, theorem=kind, values={of_lines.LINE: sp.Integer(number)}), **notes
        )

    add("take-logs", line.log, "log-likelihood")
    moving = [theta for theta in line.parameters if line.log.has(theta)]
    for theta in moving:
        add("differentiate", gradient(line.log, theta, context), "slope", theta)
    y, (mean, _), spread = line.master.x, line.master.mean(), line.master.variance()
    moments = [Relation(Expectation(y), "=", line.scope.tidy(mean))]
    for a, b in itertools.combinations_with_replacement(moving, 2):
        curvature = line.curvature(a, b)
        if all(
            not isinstance(x, MatrixVariable) or (x.space.kind, x.shape[1]) == ("real", 1) for x in (a, b)
        ):
            add("differentiate-again", line.hessian(a, b), "slope", a, b)
        else:
            add(
                "second-differential",
                line.second_differential(a, b),
                "curvature",
                a,
                b,
                variables=tuple(dict.fromkeys((a, b))),
            )
        entry, order = of_lines.block_of(line, a, b), int(degree(curvature, y))
        second = (
            [Relation(Label.named("variance", [y]), "=", line.scope.tidy(spread.value))] if spread else []
        )
        add("minus-the-mean", entry, "entry", a, b, facts=(*moments, *second)[:order])


def _of_numbers(line: OfNumbers, work: Working) -> None:
    links = [Relation(symbol, "=", meaning) for symbol, meaning in line.flat.meanings.items()]
    if links:
        work.run.remark("link", links=tuple(links))
    work.run.include(
        line.record, lambda entry: entry if isinstance(entry.item, int) else None, keeps_names=True
    )


def fisher_information(model: Sampling, run: Run) -> Record:
    work = Working(OfMatrices(run.topic, model), run)
    return work.valued(_information(work))


def _require_nonsingular(matrix: sp.Expr, work: Working, because: Step) -> None:
    """Where that depends on the parameters too, the determinant speaks for itself."""
    model, scope = work.question.model, work.scope
    assert model is not None
    for pivot in pivots(matrix, scope):
        needed = work.scope.supposing([Definite(pivot)]).beyond(work.scope)
        if sp.false in needed:
            step = work.run.add(
                "determinant", Equal(sp.S.Zero, source=determinant(matrix)), because=[because]
            )
            work.run.remark("singular-blocks")
            raise work.run.impossible(
                "singular",
                "The information is singular, so the data cannot identify every parameter.",
                [because, step],
            )
        work.provide(tuple(c for c in needed if not depends(c, model.parameters)), "nonsingular-when")


def jeffreys_prior(model: Sampling, run: Run) -> Record:
    work, name = Working(OfMatrices(run.topic, model), run), Label.named("jeffreys", model.parameters)
    information = _information(work)
    _require_nonsingular(information.output, work, information)
    size = Determinant(model.information) if isinstance(information.output, Matrix) else model.information
    value = collected(volume(information.output, work.scope), work.scope)
    if isinstance(information.output, Matrix):
        work.cross_check(Determinant(information.output), value)
        run.add("determinant", Equal(value, source=size), minor=value == Determinant(information.output))
    kernel = separated(sp.sqrt(value), model.parameters, work.scope)[1]
    claim = Proportional(kernel, name, sp.sqrt(size), variables=model.parameters)
    return _concluded(run.add("drop-constants", claim, shows_source=True, parameters=model.parameters), work)


def independence_jeffreys_prior(model: Sampling, run: Run) -> Record:
    """A column or a matrix is one parameter."""
    return reference_prior(model, [[theta] for theta in model.parameters], run)


def reference_prior(model: Sampling, groups: Sequence[Sequence[sp.Symbol]], run: Run) -> Record:
    """A factor from each group's own block."""
    if not groups:
        raise InputError(
            f"Give the order of interest, such as order={'; '.join(map(str, model.parameters))!r}."
        )
    work = Working(OfMatrices(run.topic, model, groups=tuple(map(tuple, groups))), run)
    information = _information(work)
    blocks = priors.blocks_by_group(information.output, work.question)
    for own in blocks:
        _require_nonsingular(own, work, information)
    kernel = priors.by_groups(information.output, work.question, work.scope)
    name = Label.named("reference" if run.topic == "reference" else "independence", model.parameters)
    run.remark("blocks-apart" if run.topic == "reference" else "own-blocks")
    claim = ByTheorem(kernel, name, theorem="own-factors", variables=model.parameters)
    return _concluded(run.add("multiply-priors", claim, because=[information]), work)


def flat_prior(model: Sampling, run: Run) -> Record:
    work = Working(OfMatrices(run.topic, model), run)
    run.remark("parameter-space", parameters=work.members(model.parameters))
    claim = Proportional(
        sp.S.One, Label.named("prior", model.parameters), sp.S.One, variables=model.parameters
    )
    return _concluded(run.add("flat", claim), work)


def _concluded(line: Step, work: Working) -> Record:
    """With its law, if it is the kernel of one."""
    (x, *others), name, law = line.line.variables, line.line.name, None
    work.run.mark_result(line)
    if work.scope.context.space_of(x):
        law = totals.law_if_any(line.output, (x, *others), work.scope, work.solve)
    if law is not None:
        work.run.add("proper-family", HasLaw(name, Law(law, (x,))), law=law)
        work.run.mark_result()
    return work.derived(
        line, [Factor(line.output, (x,), law, is_derived=True)] if law else (), is_normalised=False
    )


def cramer_rao_bound(model: Sampling, target: sp.Expr | None, run: Run) -> Record:
    """For a column, it is a matrix."""
    if target is None and len(model.parameters) > 1:
        raise InputError(f"Say what is estimated, such as of={model.parameters[0].name!r}.")
    target = of_lines.parameters_of(model)[0] if target is None else target
    work = Working(OfMatrices(run.topic, model, subject=target), run)
    information = _information(work)
    _require_nonsingular(information.output, work, information)
    value = priors.bound(information.output, target, of_lines.parameters_of(model), work.scope)
    claim = ByTheorem(value, Label.named("bound", [target]), theorem="bound")
    return work.valued(run.add("bound-by-blocks", claim, because=[information]))
