"""Whether a density has a finite total."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.conditions import positive_parts, where_not_zero
from symprior.algebra.products import product
from symprior.algebra.tidy import tidy
from symprior.base import clock
from symprior.base.derivation import Claim, Verdict, Witness
from symprior.base.errors import InputError, UndecidedError
from symprior.base.evidence import End
from symprior.base.integrals import ranges_of, unevaluated
from symprior.base.numeric.crosscheck import cross_check
from symprior.base.scope import Scope
from symprior.base.work import Work, judged
from symprior.calculus.mass import Mass, total_mass
from symprior.probability.density import Density
from symprior.probability.results import affirmed, public


def check_proper(density: Density, *, time_limit: float = clock.DEFAULT_TIME_LIMIT) -> Verdict:
    """Proved, refuted with the place where the integral diverges, or the exact condition."""

    def judge(work: Work) -> Verdict:
        if not isinstance(density, Density):
            raise InputError('check_proper needs a Density, such as Density("1/sigma", over="sigma > 0").')
        formula, scope = density.open_in(work), work.scope
        if not product(formula, scope).number:
            raise InputError("The density is 0 everywhere.")
        mass = total_mass(formula, density.variables, scope, value=False)
        work.include(mass.comparisons)
        if mass.condition is sp.false:
            work.remark("improper", what="density")
            return work.verdict("refuted", _place(mass.culprit, scope))
        _show_value(formula, density, mass, work)
        if mass.condition is sp.true:
            work.remark("proper")
            return affirmed(work, (*density.assumed, *where_not_zero(formula, density.variables, scope)))
        work.remark("proper-if", what="density", condition=mass.condition)
        return work.verdict("conditional", condition=public(sp.And(mass.condition, *work.assumed), scope))

    return judged("propriety", time_limit, judge)


def _place(culprit: End | None, scope: Scope) -> Witness:
    return Witness(({public(culprit.variable, scope): public(culprit.point, scope)},) if culprit else ())


def _show_value(formula: sp.Expr, density: Density, mass: Mass, work: Work) -> None:
    """The verdict stands without the value, unless the value is what proved it."""
    scope, variables = work.scope.assuming(*positive_parts(mass.conditions)), density.variables
    integral = mass.integral
    if integral is None:
        with clock.optional():
            try:
                integral = total_mass(formula, variables, scope).integral
            except UndecidedError:
                return
    if integral is not None:
        work.scope, value = scope, tidy(integral.output, scope)
        cross_check(formula, ranges_of(variables, scope), {sp.S.One: value}, scope, mass.conditions)
        method = next((step.notes["name"] for step in integral.walk() if "name" in step.notes), None)
        claim = Claim("equal", value, source=unevaluated(density.name, variables, scope))
        work.add("total", claim, substeps=[integral], conditions=mass.conditions, method=method)
