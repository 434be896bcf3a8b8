"""Integrals over the plane whose integrand is built on an ellipse, as exp(-√(x² + y²)) is."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sympy as sp

from symprior.algebra.kernels import coefficients
from symprior.algebra.products import factored
from symprior.algebra.signs import is_positive
from symprior.core.claims import Integral
from symprior.core.contents import nodes_in, symbols_in
from symprior.core.context import Context
from symprior.core.display import Relation
from symprior.core.domains import HALF_LINE, REAL_LINE, Domain
from symprior.core.integrals import unevaluated
from symprior.core.moves import Polar
from symprior.core.record import Finding, Lemma


@dataclass(frozen=True)
class PolarCoordinates:
    move: Polar
    context: Context  # with the radius and the angle
    outer: Context

    def of(self, formula: sp.Expr) -> sp.Expr:
        return factored(formula.xreplace(self.move.point), self.context)

    def of_weight(self, weight: sp.Expr) -> sp.Expr:
        """With the Jacobian."""
        return self.of(weight * self.move.new[0] * self.move.axes.det())

    def step(self, integrand: sp.Expr, lemma: Lemma | None) -> Lemma | None:
        """From the integral in these coordinates."""
        if lemma is None:
            return None
        source, via = unevaluated(integrand, self.move.variables, self.outer), lemma.claim.source
        claim = Integral(lemma.output, source=source, via=via, move=self.move, conditions=lemma.conditions)
        notes = {"change": tuple(Relation(x, "=", value) for x, value in self.move.point.items())}
        return Finding("substitute", claim, self.outer, notes, (lemma,))


def polar_coordinates(
    integrand: sp.Expr, variables: Sequence[sp.Symbol], context: Context
) -> PolarCoordinates | None:
    """Only where a root of the ellipse's formula is inside a function. Else one variable at a time will do."""
    if len(variables) != 2 or any(context[x] != REAL_LINE for x in variables):
        return None
    x, y = variables
    for quadratic in _under_roots(integrand, {x, y}):
        terms = coefficients(quadratic, (x, y), context)
        a, b, c, d, e = (terms.get(monomial, sp.S.Zero) for monomial in (x**2, x * y, y**2, x, y))
        room = factored(4 * a * c - b**2, context)
        if terms.keys() - {x**2, x * y, y**2, x, y, 1} or not all(is_positive(k, context) for k in (a, room)):
            continue
        centre = sp.ImmutableMatrix([b * e - 2 * c * d, b * d - 2 * a * e]) / room
        axes = sp.ImmutableMatrix([[1, -b / sp.sqrt(room)], [0, 2 * a / sp.sqrt(room)]]) / sp.sqrt(a)
        r, wider = context.extended(context.fresh_name("r", "rho"), HALF_LINE)
        angle, wider = wider.extended(wider.fresh_name("phi", "omega"), Domain.interval(-sp.pi, sp.pi))
        centre, axes = (part.applyfunc(lambda entry: factored(entry, context)) for part in (centre, axes))
        return PolarCoordinates(Polar((x, y), (r, angle), centre, axes), wider, context)
    return None


def _under_roots(integrand: sp.Expr, variables: set[sp.Symbol]) -> Iterator[sp.Expr]:
    powers = {power for call in nodes_in(integrand, sp.Function) for power in nodes_in(call, sp.Pow)}
    for power in sorted(powers, key=sp.default_sort_key):
        if not power.exp.is_Integer and variables <= symbols_in(power.base):
            yield power.base
