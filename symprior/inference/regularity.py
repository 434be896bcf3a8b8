"""Whether a model is regular enough to have a Fisher information, read from its support and density."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import sympy as sp

from symprior.algebra.cases import KINKS, by_cases, smoothed
from symprior.algebra.derivatives import derivative
from symprior.algebra.identities import are_equal
from symprior.algebra.kernels import depends
from symprior.algebra.limits import value_or_limit
from symprior.algebra.products import product
from symprior.algebra.refutation import counterexample
from symprior.base.errors import DoesNotExistError, InputError, UndecidedError
from symprior.base.evidence import End, FreeOf, Varies
from symprior.base.work import Work
from symprior.probability.model import Model


def require_data_and_continuous_parameters(model: Model, what: str) -> None:
    if not isinstance(model, Model):
        raise InputError(f"{what} needs a Model, not {type(model).__name__}.")
    if not model.observables:
        raise InputError(
            f"{what} takes an expectation over the data, so the model needs `data` and a full density."
        )
    for theta in model.parameters:
        if model.scope[theta].discrete:
            raise InputError(f"{what} differentiates by each parameter, and {theta} is discrete.")


def moving_kinks(density: sp.Expr, model: Model) -> list[sp.Expr]:
    def place(kink: sp.Expr) -> sp.Basic:
        return sp.Tuple(*(holds for _, holds in kink.args)) if isinstance(kink, sp.Piecewise) else kink

    kinks = sorted(density.atoms(*KINKS), key=sp.default_sort_key)
    return [k for k in kinks if depends(place(k), model.parameters) and depends(place(k), model.observables)]


def establish_regularity(density: sp.Expr, model: Model, work: Work) -> bool:
    """Raise if the support or a jump moves. Return whether the density is smooth, with no moving kink."""
    scope, data, parameters = work.scope, model.observables, model.parameters
    ends = sp.Tuple(
        *(end for x in data for span in scope[x].spans for end in (span.low, span.high, span.step))
    )
    for end in ends:
        _refuse_if_moving(end, "moving-support", parameters, work)
    if any(depends(step, parameters) for step in density.atoms(sp.floor, sp.ceiling, sp.Mod)):
        raise UndecidedError(
            "The density has steps that move with a parameter, which symprior cannot locate."
        )
    kinks = moving_kinks(density, model)
    if any(not isinstance(kink, sp.Abs) for kink in kinks):
        _inspect_seams(density, model, work)
    work.state("fixed-support", FreeOf(ends, parameters), parameters=parameters)
    if kinks:
        work.remark("kink", parameters=parameters)
    return not kinks


def _refuse_if_moving(place: sp.Expr, rule: str, parameters: Sequence[sp.Symbol], work: Work) -> None:
    moving = [
        theta
        for theta in parameters
        if not place.is_infinite and product(derivative(place, theta), work.scope).number
    ]
    if not moving:
        return
    witness, _ = counterexample(place, sp.S.One, work.scope, moving)
    if witness is None:
        raise UndecidedError(f"Whether {place} moves with {moving[0]} could not be decided.")
    work.state(rule, Varies(place, witness.points), place=place, parameters=tuple(moving))
    work.remark("nonregular")
    raise _nonregular(rule, place, moving, work)


def _nonregular(rule: str, place: sp.Expr, moving: list[sp.Symbol], work: Work) -> DoesNotExistError:
    cause = "the support ends" if rule == "moving-support" else "the density jumps"
    names = " and ".join(map(str, moving))
    message = f"The model is not regular: {cause} at {place}, which moves with {names}. It has no Fisher information."
    return work.impossible("nonregular", message)


def _inspect_seams(density: sp.Expr, model: Model, work: Work) -> None:
    """Where two pieces meet at a moving point, neither may be zero and the density may not jump."""
    scope, data = work.scope, model.observables
    for x in data:
        others = [symbol for symbol in scope.declarations if symbol != x]
        row_of = lambda outer, x=x: by_cases(lambda cell: smoothed(density, [x], cell), outer, [x])  # noqa: E731
        for outer, row in by_cases(row_of, scope, others):
            work.scope = outer
            for (before, left), (after, right) in itertools.pairwise(row):
                seam = before[x].high
                if not depends(seam, model.parameters) or left == right:
                    continue
                if left == 0 or right == 0 or scope[x].discrete:
                    _refuse_if_moving(seam, "moving-support", model.parameters, work)
                heights = (
                    value_or_limit(left, End(x, seam, -1), before),
                    value_or_limit(right, End(x, seam, 1), after),
                )
                if not are_equal(*heights, outer):
                    if counterexample(*heights, outer)[0] is None:
                        raise UndecidedError(
                            f"Whether the density is continuous at {x} = {seam} could not be decided."
                        )
                    _refuse_if_moving(seam, "moving-jump", model.parameters, work)
    work.scope = scope
