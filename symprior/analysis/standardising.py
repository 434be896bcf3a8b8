"""The information of a model f(z) |dz/dx|, for any density f, where the parameters shift and scale z."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import sympy as sp

from symprior.algebra.derivatives import derivative, log_derivative
from symprior.algebra.equations import solve
from symprior.algebra.identities import are_equal
from symprior.algebra.kernels import depends
from symprior.algebra.limits import limit
from symprior.algebra.signs import is_continuous, sign
from symprior.algebra.tidy import tidy
from symprior.analysis.statistics import weights_in
from symprior.core.claims import Conditions
from symprior.core.context import Context, Variable
from symprior.core.display import Assumed, IsFinite, SideBySide
from symprior.core.domains import HALF_LINE, REAL_LINE, Domain
from symprior.core.errors import InputError, UndecidedError
from symprior.core.functions import unspecified_densities
from symprior.core.integrals import unevaluated
from symprior.core.joint import Sampling


@dataclass(frozen=True)
class Standardised:
    """`z` has the density `standard` whatever the parameters, so the mean of any function of it is a constant."""

    z: sp.Symbol
    argument: sp.Expr  # z, in the data
    standard: sp.Expr  # f(z)
    scores: tuple[sp.Expr, ...]  # in z
    constants: dict[sp.Symbol, sp.Expr]  # each with the integral that it stands for
    information: sp.ImmutableMatrix  # of one observation
    conditions: Conditions
    context: Context


def standardised(model: Sampling) -> Standardised:
    call, x, stretch = _parts(model)
    context, (argument,) = model.context, call.args
    context = context.declaring(
        Variable(sp.Symbol(context.fresh_name("z", "u", "w")), _image(argument, x, model), "data")
    )
    z = next(reversed(context.declarations))
    roots, (slope, wider) = solve(argument, z, x, context), context.extended("r", REAL_LINE)
    if len(roots) != 1:
        raise UndecidedError(f"{argument} could not be solved for {x}.")
    standard, weights = call.func(z), []
    for theta in model.parameters:
        score = log_derivative(stretch, theta) + slope * derivative(argument, theta)
        score = tidy(score.xreplace({x: roots[0].value}), wider)
        if (found := weights_in(score, [slope, 1 + z * slope], [z, slope], wider)) is None:
            raise UndecidedError(
                f"{theta} neither shifts nor scales {argument}, so its information depends on {call.func}."
            )
        weights.append(found)
    matrix, ratio = sp.Matrix(weights), sp.Derivative(standard, z) / standard
    used = [k for k in (0, 1) if any(matrix[:, k])]
    basis, matrix = [(ratio, 1 + z * ratio)[k] for k in used], matrix[:, used]
    means, constants = sp.zeros(len(used)), {}
    for number, (a, b) in enumerate(itertools.combinations_with_replacement(range(len(used)), 2), 1):
        name = sp.Symbol(
            context.fresh_name(*(f"{letter}_{number}" if used[1:] else letter for letter in "ckd"))
        )
        meaning = unevaluated(basis[a] * basis[b] * standard, [z], context)
        context = context.declaring(Variable(name, HALF_LINE if a == b else REAL_LINE, meaning=meaning))
        means[a, b] = means[b, a] = context.adopt(name)
        constants[means[a, b]] = meaning
    finite = (Assumed(IsFinite(constants[c]), sp.Tuple()) for c in means.diagonal())
    definite = (sp.Gt(means.det(), 0),) if used[1:] else ()  # by the Cauchy-Schwarz inequality
    context = context.assuming(*(condition.lhs for condition in definite))
    scores = tuple(
        sp.Add(*(w * t if w == 0 else SideBySide(w, t) for w, t in zip(row, basis, strict=True)))
        for row in matrix.tolist()
    )
    conditions = (Assumed(sp.Gt(standard, 0, evaluate=False), sp.Tuple(z)), *finite, *definite)
    information = tidy(sp.ImmutableMatrix(matrix * means * matrix.T), context)
    return Standardised(z, argument, standard, scores, constants, information, conditions, context)


def _parts(model: Sampling) -> tuple[sp.Expr, sp.Symbol, sp.Expr]:
    """The call of f, the observation, and |dz/dx|."""
    calls, context = unspecified_densities(model.formula), model.context
    if len(calls) > 1 or len(model.data) > 1 or model.is_structured or context[model.data[0]].discrete:
        raise UndecidedError(
            "With an unspecified density, the model must be f(z) |dz/dx|, for one continuous x."
        )
    (call,), (x,) = calls, model.data
    slope = derivative(call.args[0], x)
    if (
        sign(slope, context) not in ({1}, {-1})
        or not is_continuous(call.args[0], x, context)
        or len(context[x].spans) > 1
    ):
        raise UndecidedError(f"{call.args[0]} was not shown to be continuous and strictly monotone in {x}.")
    stretch = tidy(max(sign(slope, context)) * slope, context)
    if not are_equal(model.formula.xreplace({call: sp.S.One}), stretch, context) or (
        model.formula / call
    ).has(call):
        raise InputError(
            f"For a total of 1 whatever the density {call.func} is, the model must be {call * stretch}."
        )
    return call, x, stretch


def _image(argument: sp.Expr, x: sp.Symbol, model: Sampling) -> Domain:
    """The set on which f is a density."""
    context = model.context
    ends = [limit(argument, end, context) for end in context.ends(x)]
    if depends(sp.Tuple(*ends, context[x].low, context[x].high), model.parameters):
        raise UndecidedError(
            "The support moves with the parameters, so whether the model is regular depends on the density."
        )
    return Domain.interval(*ends[:: max(sign(derivative(argument, x), context))])
