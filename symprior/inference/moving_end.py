"""The reference prior of one parameter that moves an end of the support.

By Ghosal and Samanta's theorem it is |E[∂ℓ/∂θ]|, if the supports are nested, the density is smooth and positive on
each, it has a positive finite limit at each moving end, and the score has a second moment.
"""

from __future__ import annotations

import sympy as sp

from symprior.algebra.cases import KINKS
from symprior.algebra.derivatives import derivative, log_derivative
from symprior.algebra.kernels import depends
from symprior.algebra.limits import value_or_limit
from symprior.algebra.positivity import NEGATIVE, POSITIVE
from symprior.algebra.signs import is_continuous, is_positive, sign
from symprior.algebra.tidy import tidy, tidy_kernel
from symprior.base.derivation import Claim
from symprior.base.display import Expectation, Label, Partial
from symprior.base.errors import UndecidedError
from symprior.base.evidence import End
from symprior.base.integrals import ranges_of
from symprior.base.numeric.crosscheck import cross_check
from symprior.base.scope import Scope
from symprior.base.work import Work
from symprior.calculus.integration import integrate
from symprior.calculus.mass import total_mass
from symprior.inference.priors import conclude_prior
from symprior.inference.supports import trimmed
from symprior.probability.density import Density
from symprior.probability.model import Model
from symprior.probability.totals import note_cross_check


def with_a_moving_end(model: Model, work: Work) -> Density:
    _require(
        len(model.parameters) == len(model.observables) == 1, "there is more than one parameter or variable"
    )
    (theta,), (x,) = model.parameters, model.observables
    density, scope = trimmed(model.formula, [x], model.scope)
    _require(not scope[x].discrete and len(scope[x].spans) == 1, "the support is not one interval")
    _require(theta in scope[x].free_symbols, "the support has no moving end")
    score = tidy(log_derivative(density, theta), scope)
    is_smooth = not density.has(*KINKS) and all(
        is_continuous(f, v, scope) for f in (density, score) for v in (x, theta)
    )
    _require(is_smooth and is_positive(density, scope), "the density was not shown to be smooth and positive")
    flow = _flow(density, x, theta, scope)
    moment = total_mass(score**2 * density, [x], scope, value=False)
    _require(moment.condition is sp.true, "the score was not shown to have a second moment")

    work.scope = model.scope
    work.remark("nested-supports", parameter=theta)
    mean = tidy(-flow, scope)
    note_cross_check(cross_check(density, ranges_of([x], scope), {score: mean}, scope, is_density=True), work)
    expected = Expectation(Partial(sp.log(model.name), theta))
    lemma = integrate(score * density, [x], scope)
    work.add("mass-through-ends", Claim("equal", mean, source=expected), substeps=[lemma] if lemma else [])
    constant, kernel = tidy_kernel(flow if is_positive(flow, scope) else -flow, (theta,), scope)
    name, size = Label.named("reference", [theta]), sp.Abs(expected, evaluate=False)
    claim = Claim("proportional", kernel, name, size, show_source=True, variables=(theta,))
    return conclude_prior(
        "drop-constant" if constant != 1 else "result", claim, model, (), work, dropped=constant
    )


def _flow(density: sp.Expr, x: sp.Symbol, theta: sp.Symbol, scope: Scope) -> sp.Expr:
    """The rate at which the ends take in mass. The total stays 1, so the mean score is its negative."""
    flows = []
    for end in (End(x, scope[x].low, 1), End(x, scope[x].high, -1)):
        if depends(end.point, [theta]):
            height = value_or_limit(density, end, scope)
            _require(
                not height.has(sp.oo) and is_positive(height, scope),
                "the density has no positive finite limit at its moving end",
            )
            flows.append(-end.side * derivative(end.point, theta) * height)
    _require(
        {sign(flow, scope) for flow in flows} in ({POSITIVE}, {NEGATIVE}),
        "the supports are not shown to be nested",
    )
    return sp.Add(*flows)


def _require(hypothesis: bool, failure: str) -> None:
    if not hypothesis:
        raise UndecidedError(
            "The model has no finite Fisher information. The one theorem that symprior has for a reference prior "
            f"without it does not apply: {failure}."
        )
