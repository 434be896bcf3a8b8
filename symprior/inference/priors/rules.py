"""Jeffreys' rule, its independence form, and the flat rule."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from symprior.algebra.conditions import where_not_zero
from symprior.algebra.derivatives import derivative
from symprior.algebra.identities import are_proportional
from symprior.algebra.kernels import depends
from symprior.algebra.linearity import product_over
from symprior.algebra.products import product
from symprior.algebra.refutation import counterexample
from symprior.algebra.tidy import tidy
from symprior.core.arrays import IndexProduct, OverIndex
from symprior.core.claims import ByTheorem, FreeOf, Proportional, Varies
from symprior.core.context import Context
from symprior.core.display import Label
from symprior.core.errors import UndecidedError
from symprior.core.joint import Sampling
from symprior.core.questions import OfModel
from symprior.core.record import Record
from symprior.core.repeats import closed
from symprior.core.run import Run
from symprior.inference.information.determinant import nonsingular_determinant
from symprior.inference.information.expected import Information, Method
from symprior.inference.information.fisher import derive_information
from symprior.inference.priors.concluding import root_of, state_prior
from symprior.probability.beliefs import derived


def jeffreys_prior(model: Sampling, method: Method, run: Run) -> Record:
    run.ask(OfModel(run.topic, model), model.context)
    information, name = derive_information(model, run, method), Label.named("jeffreys", model.parameters)
    volume, shown, conditions = nonsingular_determinant(information, model, run)
    constant, kernel = root_of(volume, model.parameters, run.context)
    claim = Proportional(kernel, name, sp.sqrt(shown), variables=model.parameters)
    kernel = state_prior("drop-constant" if constant != 1 else "take-root", claim, run, dropped=constant)
    if len(model.parameters) > 1 and not information.blocks and not volume.has(OverIndex):
        _compare_with_independence(kernel, name, information, run)
    return derived(run, kernel, name, conditions, up_to_constant=True)


def independence_jeffreys_prior(model: Sampling, run: Run) -> Record:
    run.ask(OfModel(run.topic, model), model.context)
    information, parameters = derive_information(model, run), model.parameters
    run.stand_on(run.line(information.name))
    factors, conditions = {}, [*information.conditions]
    for theta, entry in zip(parameters, information.matrix.diagonal(), strict=True):
        if not product(entry, run.context).number:
            nonsingular_determinant(information, model, run)
        conditions += where_not_zero(entry, parameters, run.context)
        x, everyone = run.context.typical(theta), (*parameters, *map(run.context.typical, parameters))
        if (factor := _own_factor(entry, x, everyone, run.context)) is None:
            raise _entangled(entry, x, everyone, run)
        shown = information.name if len(parameters) == 1 else Label.named("entry", index=[theta, theta])
        claim = Proportional(
            factor,
            own := Label.named("prior", [x]),
            sp.sqrt(entry if model.arrays else shown),
            variables=(x,),
        )
        run.add("own-factor", claim, shows_source=True, parameter=x)
        ranges = model.range_of(theta) if x != theta else ()
        factors[closed(IndexProduct, own, ranges, run.context)] = product_over(factor, ranges, run.context)
    name, kernel = Label.named("independence", parameters), tidy(sp.Mul(*factors.values()), run.context)
    line = ByTheorem(kernel, name, sp.Mul(*factors), variables=parameters, theorem="independence")
    return derived(run, state_prior("multiply-priors", line, run), name, conditions, up_to_constant=True)


def flat_prior(model: Sampling, run: Run) -> Record:
    run.ask(OfModel(run.topic, model), model.context)
    run.remark("parameter-space", parameters=model.context.members(model.parameters))
    name = Label.named("prior", model.parameters)
    claim = Proportional(sp.S.One, name, sp.S.One, variables=model.parameters)
    return derived(run, state_prior("flat", claim, run), name, up_to_constant=True)


def _own_factor(
    entry: sp.Expr, theta: sp.Symbol, parameters: Sequence[sp.Symbol], context: Context
) -> sp.Expr | None:
    factor = root_of(entry, [theta], context)[1]
    return None if depends(factor, [other for other in parameters if other != theta]) else factor


def _entangled(entry: sp.Expr, theta: sp.Symbol, parameters: Sequence[sp.Symbol], run: Run) -> Exception:
    """An entry splits exactly when its logarithmic slope in θ is free of the other parameters."""
    slope, others = derivative(entry, theta) / entry, [other for other in parameters if other != theta]
    witness, _ = counterexample(slope, sp.S.One, run.context, others)
    if witness is None:
        raise UndecidedError(f"Whether the information in {theta} splits into factors could not be decided.")
    step = run.add("entangled", Varies(slope, witness.points), entry=entry, parameter=theta)
    return run.impossible(
        "no-solution",
        f"The information in {theta} is not a factor in {theta} times a factor in the other parameters, "
        "so the independence rule defines no prior.",
        [step],
    )


def _compare_with_independence(kernel: sp.Expr, name: Label, information: Information, run: Run) -> None:
    context, parameters = run.context, tuple(name.of)
    entries = zip(information.matrix.diagonal(), parameters, strict=True)
    factors = [_own_factor(entry, theta, parameters, context) for entry, theta in entries]
    if None in factors:
        run.remark("no-independence-prior")
        return
    other, its_name = tidy(sp.Mul(*factors), context), Label.named("independence", parameters)
    run.establish(
        ByTheorem(other, its_name, variables=parameters, theorem="independence"), [run.line(information.name)]
    )
    if are_proportional(kernel, other, parameters, context):
        run.add("same-as-independence", FreeOf(name / its_name, parameters))
    else:
        ratio = Proportional(tidy(kernel / other, context), source=name / its_name, variables=parameters)
        run.add("differs-from-independence", ratio, other=other, ratio=ratio.value)
