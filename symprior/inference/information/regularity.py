"""Establishing that a model is regular enough to have a Fisher information."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.kernels import depends
from symprior.analysis.convergence import at_one_end
from symprior.analysis.seams import Seam, moving_kinks, seams
from symprior.core.claims import Regular
from symprior.core.errors import InputError, UndecidedError
from symprior.core.joint import Sampling
from symprior.core.run import Run


def require_continuous_parameters(model: Sampling, what: str) -> None:
    for theta in model.parameters:
        if model.context[model.context.typical(theta)].discrete:
            raise InputError(f"{what} differentiates by each parameter, and {theta} is discrete.")


def require_data_and_continuous_parameters(model: Sampling, what: str) -> None:
    if not model.data:
        raise InputError(
            f"{what} takes an expectation over the data, so the model needs `data` and a full density."
        )
    require_continuous_parameters(model, what)


def establish_regularity(density: sp.Expr, model: Sampling, run: Run) -> Regular:
    """Raise if the model is shown not to be regular. From here on, the run's context assumes the condition."""
    context = run.context
    conditions = [_survived(seam, run) for seam in seams(density, model, context)]
    claim, run.context = Regular(not moving_kinks(density, model), sp.And(*conditions)), context
    if depends(claim.condition, model.data):
        raise UndecidedError(
            f"The density dies away fast enough at its moving end only where {claim.condition}."
        )
    rule = (
        "fixed-support" if not conditions else "regular-end" if claim.condition is sp.true else "regular-if"
    )
    run.add(rule, claim, parameters=model.parameters)
    run.context = context.assuming(*positive_parts([claim.condition]))
    if not claim.is_smooth:
        run.remark("kink")
    return claim


def _survived(seam: Seam, run: Run) -> sp.Basic:
    """The condition under which the density dies away fast enough there."""
    place, run.context = seam.moves.expr, seam.context
    step = run.add(
        "moving-support" if seam.is_end else "moving-jump",
        seam.moves,
        place=place,
        parameters=seam.parameters,
    )
    if seam.fading is not None:
        end = seam.fading[1]
        run.remark("dies-away", distance=end.side * (end.variable - end.point))
        condition, comparison = at_one_end(*seam.fading)
        run.show(comparison)
        if condition is not sp.false:
            return condition
    run.remark("nonregular" if seam.fading is None else "dies-too-slowly")
    cause = f"the support ends at {place}" if seam.is_end else f"the density jumps at {place}"
    names = " and ".join(map(str, seam.parameters))
    message = f"The model is not regular: {cause}, which moves with {names}. It has no Fisher information."
    raise run.impossible("nonregular", message, [step])
