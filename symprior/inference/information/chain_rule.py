"""The information of a line whose parameters enter through a link, from that in its family's own arguments."""

from __future__ import annotations

import functools

import sympy as sp

from symprior.algebra.derivatives import jacobian
from symprior.algebra.kernels import depends
from symprior.core.claims import ByTheorem, HasValue
from symprior.core.display import Relation
from symprior.core.joint import Sampling
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.inference.information.expected import Information
from symprior.inference.information.over_indices import without_set_up
from symprior.probability.linked import Linked
from symprior.probability.validity import checked_density


def has_an_awkward_link(model: Sampling) -> bool:
    """A single exponential cancels as the density is differentiated. Any other function would fill the page."""
    arguments = sp.Tuple(*(value for law in model.laws for value in law.family.args.values()))
    calls = (call for call in arguments.atoms(sp.Function) if depends(call, model.parameters))
    return any(not isinstance(call, sp.exp) or call.args[0].has(sp.exp) for call in calls)


def through_the_link(model: Sampling, linked: Linked, inner: Record, run: Run) -> Information:
    checked_density(model, run)
    run.remark("link", links=tuple(Relation(s, "=", formula) for s, formula in linked.links.items()))
    run.stand_on(run.include(inner, functools.partial(without_set_up, record=inner), keeps_names=True))
    own = inner.answer(HasValue).formula
    slopes = jacobian(list(linked.links.values()), list(model.parameters)).applyfunc(sp.factor_terms)
    weights = sp.ImmutableMatrix(own if own.is_Matrix else [own]).xreplace(linked.links)
    matrix = (slopes.T * weights * slopes).applyfunc(sp.powsimp)
    claim = ByTheorem(matrix if matrix.rows > 1 else matrix[0], model.information, theorem="chain-rule")
    run.add("through-links", claim, arguments=tuple(linked.links))
    return Information(matrix, model.information, (), not matrix.has(sp.Integral, sp.Sum))
