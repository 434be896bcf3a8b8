"""The reference prior of one parameter that moves an end of the support, by Ghosal and Samanta's theorem."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.signs import is_positive
from symprior.algebra.tidy import tidy, tidy_kernel
from symprior.analysis.moving_end import nested_supports, require_hypothesis
from symprior.calculus.checked import confirm
from symprior.calculus.integration import integrate
from symprior.calculus.mass import total_mass
from symprior.core.claims import ByTheorem, Equal
from symprior.core.display import Expectation, Label, Partial
from symprior.core.joint import Sampling
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.inference.priors.concluding import state_prior
from symprior.probability.beliefs import derived


def with_a_moving_end(model: Sampling, run: Run) -> Record:
    density, score, flow, context = nested_supports(model)
    moment = total_mass(score**2 * density, model.data, context, value=False)
    require_hypothesis(moment.condition is sp.true, "the score was not shown to have a second moment")
    (theta,), run.context = model.parameters, context
    run.stand_on(run.add("nested-supports", moment.claim, because=moment.grounds, parameter=theta))
    confirm(density, model.data, {score: (mean := tidy(-flow, context))}, run)
    expected = Expectation(Partial(sp.log(model.name), theta))
    lemma = integrate(score * density, model.data, context)
    run.stand_on(run.add("mass-through-ends", Equal(mean, source=expected), because=[lemma]))
    constant, kernel = tidy_kernel(flow if is_positive(flow, context) else -flow, (theta,), context)
    name, size = Label.named("reference", [theta]), sp.Abs(expected, evaluate=False)
    claim = ByTheorem(kernel, name, size, variables=(theta,), theorem="moving-end")
    kernel = state_prior("drop-constant" if constant != 1 else "result", claim, run, dropped=constant)
    return derived(run, kernel, name, up_to_constant=True, context=model.context)
