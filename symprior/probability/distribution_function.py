"""The density of one new variable by way of its distribution function, for maps such as max(x, y)."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symprior.algebra.cases import smoothed
from symprior.algebra.derivatives import derivative
from symprior.algebra.identities import are_equal
from symprior.algebra.products import product
from symprior.algebra.tidy import tidy
from symprior.base.derivation import Claim
from symprior.base.display import At, Label, Partial, Relation
from symprior.base.integrals import put, unevaluated
from symprior.base.scope import Declaration, Scope
from symprior.base.work import Work
from symprior.calculus.integration import integrate
from symprior.probability.charts import outer_bounds
from symprior.probability.density import Density
from symprior.probability.regions import one_formula, region
from symprior.probability.results import members


def by_distribution_function(
    density: Density, declaration: Declaration, formula: sp.Expr, work: Work
) -> tuple[sp.Expr, tuple[sp.Symbol, ...]] | None:
    old, source = density.variables, work.scope
    is_discrete = source[old[0]].discrete
    if any(source[x].discrete != is_discrete for x in old) or (is_discrete and not formula.is_integer):
        return None
    # The new variable is declared before the old, which are integrated inside it.
    own = replace(
        declaration, domain=outer_bounds(formula, old, source), role=source.declarations[old[0]].role
    )
    scope = Scope.of([*source.without(old).declarations.values(), own, *source.declarations.values()])
    scope, z = scope.assuming(*source.facts), scope.named[declaration.symbol.name]
    inside = sp.Piecewise((1, formula <= z), (0, True))
    below, whole = (integrate(density.formula * part, old, scope) for part in (inside, sp.S.One))
    if below is None or whole is None or below.conditions or whole.conditions:
        return None
    cumulative, label = tidy(below.output, scope), Label.named("user", [z], index=[sp.Symbol("F")])
    if is_discrete:
        first = sp.Piecewise((0, sp.Eq(z, scope[z].low)), (1, True)) if scope[z].low.is_finite else sp.S.One
        slope = cumulative - first * put(cumulative, {z: z - 1})
        shown = label - first * At(label, sp.Tuple(z), sp.Tuple(z - 1))
    else:
        slope, shown = derivative(cumulative, z), Partial(label, z)

    def height(cell: Scope) -> sp.Expr | None:
        value = smoothed(slope, [z], cell)
        value = put(value, {z: cell[z].low}) if cell[z].spans[0].is_point else value
        return tidy(value, cell) if product(value, cell).number else None

    if (found := region(height, [z], scope)) is None:
        return None
    final = scope.narrowed(z, found.domains[z])
    value = one_formula(found.cells, final)
    total = integrate(value, [z], final)
    if total is None or not are_equal(total.output, whole.output, final):
        return None  # some mass sits on a single point, which no density describes
    work.scope = scope
    work.remark("map", map=(Relation(z, "=", formula),))
    claim = Claim(
        "equal", cumulative, label, unevaluated(density.name * inside, old, scope), show_source=True
    )
    work.add("distribution-function", claim, substeps=[below])
    work.scope = final
    work.remark("new-values" if is_discrete else "new-support", support=members([z], final))
    work.add(
        "difference" if is_discrete else "differentiate",
        Claim("equal", value, density.name_for([z], final), shown),
    )
    work.mark_result()
    work.scope = final.without(old)
    return value, (z,)
