"""Jeffreys' rule, its independence form, the flat rule, and the Cramér-Rao bound."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import sympy as sp

from symprior.algebra.conditions import where_not_zero
from symprior.algebra.derivatives import derivative
from symprior.algebra.identities import constant_factor
from symprior.algebra.kernels import depends, separate
from symprior.algebra.matrices import determinant, null_vector, schur_complement
from symprior.algebra.products import product, raised
from symprior.algebra.refutation import counterexample
from symprior.algebra.tidy import arranged, tidy
from symprior.base import clock
from symprior.base.clock import DEFAULT_TIME_LIMIT
from symprior.base.derivation import Claim
from symprior.base.display import Det, Held, Label, Partial, Relation
from symprior.base.errors import InputError, UndecidedError
from symprior.base.evidence import FreeOf, Signed, Varies
from symprior.base.numeric.crosscheck import value_at
from symprior.base.numeric.points import points
from symprior.base.scope import Scope
from symprior.base.work import Work, working
from symprior.calculus.mass import total_mass
from symprior.inference.fisher import Information, Method, derive_information
from symprior.probability import inputs
from symprior.probability.density import Density
from symprior.probability.model import Model
from symprior.probability.negativity import require_real
from symprior.probability.recognition import recognise
from symprior.probability.results import Result, members
from symprior.probability.textbook import Form


def jeffreys_prior(
    model: Model, *, method: Method = "auto", time_limit: float = DEFAULT_TIME_LIMIT
) -> Density:
    """π ∝ √det I, up to a constant."""
    with working("jeffreys", time_limit) as work:
        information = derive_information(model, work, method)
        volume, shown, conditions = nonsingular_determinant(information, model, work)
        name = Label.named("jeffreys", model.parameters)
        constant, kernel = root_of(volume, model.parameters, work.scope)
        claim = Claim(
            "proportional", kernel, name, sp.sqrt(shown), show_source=True, variables=model.parameters
        )
        prior = conclude_prior(
            "drop-constant" if constant != 1 else "take-root",
            claim,
            model,
            conditions,
            work,
            dropped=constant,
        )
        if len(model.parameters) > 1:
            _compare_with_independence(kernel, information, model, work)
        return prior.but(derivation=work.derivation)


def independence_jeffreys_prior(model: Model, *, time_limit: float = DEFAULT_TIME_LIMIT) -> Density:
    """The product, over the parameters, of the factor of √I_jj that depends on θ_j."""
    with working("independence-jeffreys", time_limit) as work:
        information, parameters = derive_information(model, work), model.parameters
        names, factors, conditions = [], [], [*information.conditions]
        for k, theta in enumerate(parameters):
            entry = information.matrix[k, k]
            if not product(entry, work.scope).number:
                nonsingular_determinant(information, model, work)
            conditions += where_not_zero(entry, parameters, work.scope)
            factor = _own_factor(entry, theta, parameters, work.scope)
            if factor is None:
                _refuse_entangled(entry, theta, parameters, work)
            shown = information.name if len(parameters) == 1 else Label.named("entry", index=[theta, theta])
            names.append(Label.named("prior", [theta]))
            claim = Claim(
                "proportional", factor, names[-1], sp.sqrt(shown), show_source=True, variables=(theta,)
            )
            factors.append(work.add("own-factor", claim, parameter=theta))
        name = Label.named("independence", parameters)
        claim = Claim(
            "proportional", tidy(sp.Mul(*factors), work.scope), name, sp.Mul(*names), variables=parameters
        )
        return conclude_prior("multiply-priors", claim, model, conditions, work)


def flat_prior(model: Model, *, time_limit: float = DEFAULT_TIME_LIMIT) -> Density:
    """π ∝ 1 on the parameter space."""
    with working("flat", time_limit) as work:
        if not isinstance(model, Model):
            raise InputError(f"flat_prior needs a Model, not {type(model).__name__}.")
        work.scope = model.scope
        work.remark("parameter-space", parameters=members(model.parameters, model.scope))
        claim = Claim("given", sp.S.One, Label.named("prior", model.parameters))
        return conclude_prior("flat", claim, model, (), work, up_to_constant=True)


def cramer_rao_bound(
    model: Model, of: inputs.FormulaLike = None, *, time_limit: float = DEFAULT_TIME_LIMIT
) -> Result:
    """A lower bound on the variance of an unbiased estimator of `of`, a function of the parameters."""
    with working("cramer-rao", time_limit) as work:
        information, parameters = derive_information(model, work), model.parameters
        if of is None and len(parameters) > 1:
            raise InputError(f"Say what is estimated: a function of {', '.join(map(str, parameters))}.")
        scope, target = work.scope, parameters[0] if of is None else inputs.formula_in(of, model.scope)
        if depends(target, model.observables):
            raise InputError("What is estimated may depend on the parameters, but not on the data.")
        require_real(target, sp.S.One, scope)
        conditions = nonsingular_determinant(information, model, work).conditions
        gradient = tidy(sp.Matrix([derivative(target, theta) for theta in parameters]), scope)
        bordered = sp.Matrix([[sp.zeros(1), gradient.T], [gradient, information.matrix]])
        value = tidy(-schur_complement(bordered, 1, scope)[0], scope)
        if len(parameters) == 1:
            source, via = (
                Partial(target, parameters[0]) ** 2 / information.name,
                Held(gradient[0]) ** 2 / Held(information.matrix[0]),
            )
        else:
            source, via = -Det(sp.ImmutableMatrix(bordered)) / Det(information.name), None
        claim = Claim(
            "equal", value, Label.named("bound", [target]), source, via, show_source=via is not None
        )
        work.add(
            "cramer-rao" if via is not None else "cramer-rao-matrix",
            claim,
            gradient=gradient.T,
            information=information.name,
        )
        return Result.of(work, conditions)


class Determinant(NamedTuple):
    value: sp.Expr
    name: sp.Expr
    conditions: tuple[sp.Basic, ...]  # under which it exists and is not identically 0


def nonsingular_determinant(information: Information, model: Model, work: Work) -> Determinant:
    """A singular matrix is refused, with the direction that the data cannot see."""
    scope, matrix = work.scope, information.matrix
    volume, name = tidy(determinant(matrix, scope), scope), information.name
    if matrix.rows > 1:
        name = Det(information.name)
        work.add("determinant", Claim("equal", volume, source=name))
    if volume == 0:
        direction = tidy(sp.Matrix(null_vector(matrix, scope)), scope)
        work.state(
            "singular", Signed(volume, frozenset({0})), direction=direction.T, parameters=model.parameters
        )
        move = ", ".join(
            f"{theta} by {step}" for theta, step in zip(model.parameters, direction, strict=True)
        )
        raise work.impossible(
            "singular",
            f"The information is singular: the data cannot identify a move of {move}. Use fewer parameters.",
        )
    if volume.has(
        sp.Function, sp.Integral, sp.Sum
    ):  # a zero that the algebra missed would make a false prior
        scale = sp.Mul(*matrix.diagonal())
        floor = 1e-7 if volume.has(sp.Integral, sp.Sum) else 0
        if not any(value_at(volume / scale, point) > floor for point in points(scope, 4)):
            raise UndecidedError("The information matrix is numerically singular, but was not shown to be.")
    if not_zero := where_not_zero(volume, model.parameters, scope):
        work.remark("nonsingular-if", condition=sp.And(*not_zero))
        work.mark_result()
    return Determinant(volume, name, (*information.conditions, *not_zero))


def root_of(square: sp.Expr, variables: Sequence[sp.Symbol], scope: Scope) -> tuple[sp.Expr, sp.Expr]:
    """The square root, as a constant and a kernel."""
    constant, kernel = separate(raised(product(square, scope), sp.S.Half, scope), tuple(variables))
    return arranged(constant, scope), arranged(kernel, scope)


def conclude_prior(
    rule: str, claim: Claim, model: Model, conditions: Sequence[sp.Basic], work: Work, **notes: object
) -> Density:
    """Add a prior's line, and say whether it is proper and what it is called."""
    parameters, scope = model.parameters, work.scope
    kernel = work.add(rule, claim, parameters=parameters, **notes)  # type: ignore[arg-type]
    work.mark_result()
    before = len(work.steps)
    with clock.optional():
        _describe(kernel, claim.name, work)
    if len(work.steps) == before:
        work.remark("propriety-undecided")
    return Density.derived(work, kernel, claim.name, conditions, up_to_constant=True).but(scope=scope)


def _describe(kernel: sp.Expr, name: Label, work: Work) -> None:
    variables = tuple(name.of)
    try:
        mass = total_mass(kernel, variables, work.scope, value=False)
    except UndecidedError:
        return
    found = recognise(kernel, variables, work.scope) if mass.condition is sp.true else None
    work.include(mass.comparisons, minor=True)
    if found is not None:
        if not found.truncated and found.family.name in ("Beta", "Dirichlet"):
            claim = Claim(
                "proportional", Form.of(found, kernel, work).kernel, name, name, variables=variables
            )
            work.add("family-kernel", claim)
        work.remark("proper-family", law=found.law)
        work.mark_result()
    elif mass.condition is sp.false:
        place = Relation(mass.culprit.variable, "→", mass.culprit.point) if mass.culprit else None
        work.remark("prior-improper", place=place)
    else:
        work.remark(
            "prior-proper" if mass.condition is sp.true else "proper-if",
            what="prior",
            condition=mass.condition,
        )


def _own_factor(
    entry: sp.Expr, theta: sp.Symbol, parameters: Sequence[sp.Symbol], scope: Scope
) -> sp.Expr | None:
    factor = root_of(entry, [theta], scope)[1]
    return None if depends(factor, [other for other in parameters if other != theta]) else factor


def _refuse_entangled(entry: sp.Expr, theta: sp.Symbol, parameters: Sequence[sp.Symbol], work: Work) -> None:
    """An entry splits exactly when its logarithmic slope in θ is free of the other parameters."""
    slope, others = derivative(entry, theta) / entry, [other for other in parameters if other != theta]
    witness, _ = counterexample(slope, sp.S.One, work.scope, others)
    if witness is None:
        raise UndecidedError(f"Whether the information in {theta} splits into factors could not be decided.")
    work.state("entangled", Varies(slope, witness.points), entry=entry, parameter=theta)
    raise work.impossible(
        "no-solution",
        f"The information in {theta} is not a factor in {theta} times a factor in the other parameters, "
        "so the independence rule defines no prior.",
    )


def _compare_with_independence(kernel: sp.Expr, information: Information, model: Model, work: Work) -> None:
    scope, parameters = work.scope, model.parameters
    factors = [
        _own_factor(information.matrix[k, k], theta, parameters, scope) for k, theta in enumerate(parameters)
    ]
    if None in factors:
        return work.remark("no-independence-prior")
    other = tidy(sp.Mul(*factors), scope)
    if constant_factor(kernel / other, parameters, scope) is not None:
        return work.state("same-as-independence", FreeOf(kernel / other, parameters))
    return work.remark("differs-from-independence", other=other, ratio=tidy(kernel / other, scope))
