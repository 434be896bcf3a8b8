"""The last lines of a prior's derivation: its kernel, and whether it is proper."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from symprior.algebra.kernels import separate
from symprior.algebra.products import product, raised
from symprior.algebra.tidy import arranged
from symprior.calculus.mass import Mass, total_mass
from symprior.core import clock
from symprior.core.claims import Decision, Line, Proportional
from symprior.core.context import Context
from symprior.core.display import Label, Relation
from symprior.core.joint import Belief, Factor
from symprior.core.run import Run
from symprior.inference.hierarchies.propriety import verdict
from symprior.probability.naming import as_on_a_page
from symprior.probability.recognition import Recognised, recognise
from symprior.probability.textbook import Form, starred


def root_of(square: sp.Expr, variables: Sequence[sp.Symbol], context: Context) -> tuple[sp.Expr, sp.Expr]:
    """The square root, as a constant and a kernel."""
    constant, kernel = separate(raised(product(square, context), sp.S.Half, context), tuple(variables))
    return arranged(constant, context), arranged(kernel, context)


def state_prior(rule: str, claim: Line, run: Run, dropped: sp.Expr | None = None) -> sp.Expr:
    """Add a prior's line, and say whether it is proper and what it is called."""
    assert claim.name is not None
    variables, context = tuple(claim.name.of), run.context
    shows_source = rule in ("drop-constant", "take-root", "result")
    kernel = run.add(rule, claim, shows_source=shows_source, parameters=variables, dropped=dropped).output
    run.mark_result()

    if any(map(context.is_array, variables)):
        _describe_over_arrays(
            Belief((Factor(kernel, variables),), variables, context, claim.name, is_derived=True), run
        )
        return kernel

    def examined() -> tuple[Mass, Recognised | None]:
        mass = total_mass(kernel, variables, context, value=False)
        return mass, recognise(kernel, variables, context) if mass.condition is sp.true else None

    if (outcome := clock.if_quick(examined)) is None:
        run.remark("propriety-undecided")
    else:
        _describe(kernel, claim.name, *outcome, run)
    return kernel


def _describe_over_arrays(prior: Belief, run: Run) -> None:
    record = verdict(prior, Run("propriety"))
    if (status := record.answer(Decision).status) in ("proved", "refuted"):
        run.include(replace(record, page=()), keeps_names=True)
    run.remark({"proved": "prior-proper", "refuted": "prior-improper"}.get(status, "propriety-undecided"))


def _describe(kernel: sp.Expr, name: Label, mass: Mass, found: Recognised | None, run: Run) -> None:
    run.show(mass.comparisons, minor=True)
    if found is None:
        rule = {sp.true: "prior-proper", sp.false: "prior-improper"}.get(mass.condition, "proper-if")
        place = mass.culprit and Relation(mass.culprit.variable, "→", mass.culprit.point)
        run.add(rule, mass.claim, because=mass.grounds, what="prior", place=place)
        return
    proper = run.establish(mass.claim, mass.grounds)
    if not found.truncated and found.family.name in ("Beta", "Dirichlet"):
        form = Form(found, starred(found, run.context))
        form.define(run)
        run.add("family-kernel", Proportional(form.kernel, name, name, variables=tuple(name.of)))
    claim = found.claim(name)
    run.add("proper-family", claim, because=[proper], law=as_on_a_page(claim.law, run.context))
    run.mark_result()
