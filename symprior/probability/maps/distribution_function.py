"""The density of one new variable by way of its distribution function, for maps such as max(x, y)."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symprior.algebra.cases import smoothed
from symprior.algebra.derivatives import derivative
from symprior.algebra.identities import are_equal
from symprior.algebra.products import product
from symprior.algebra.tidy import tidy
from symprior.analysis.regions import one_formula, region
from symprior.calculus.integration import integrate
from symprior.core.claims import ByTheorem, Equal
from symprior.core.context import Context, Variable
from symprior.core.display import At, Label, Partial, Relation
from symprior.core.integrals import put, unevaluated
from symprior.core.joint import Belief
from symprior.core.run import Run
from symprior.probability.maps.charts import outer_bounds


def by_distribution_function(
    density: Belief, declaration: Variable, formula: sp.Expr, run: Run
) -> tuple[sp.Expr, tuple[sp.Symbol, ...]] | None:
    old, source = density.variables, run.context
    is_discrete = source[old[0]].discrete
    if any(source[x].discrete != is_discrete for x in old) or (is_discrete and not formula.is_integer):
        return None
    # The new variable is declared before the old, which are integrated inside it.
    own = replace(
        declaration, domain=outer_bounds(formula, old, source), role=source.declarations[old[0]].role
    )
    context = Context.of([*source.without(old).declarations.values(), own, *source.declarations.values()])
    context, z = context.assuming(*source.facts), context.named[declaration.symbol.name]
    inside = sp.Piecewise((1, formula <= z), (0, True))
    below, whole = (integrate(density.formula * part, old, context) for part in (inside, sp.S.One))
    if below is None or whole is None or below.conditions or whole.conditions:
        return None
    cumulative, label = tidy(below.output, context), Label.named("user", [z], index=[sp.Symbol("F")])
    if is_discrete:
        first = (
            sp.Piecewise((0, sp.Eq(z, context[z].low)), (1, True)) if context[z].low.is_finite else sp.S.One
        )
        slope = cumulative - first * put(cumulative, {z: z - 1})
        shown = label - first * At(label, sp.Tuple(z), sp.Tuple(z - 1))
    else:
        slope, shown = derivative(cumulative, z), Partial(label, z)

    def height(cell: Context) -> sp.Expr | None:
        value = smoothed(slope, [z], cell)
        value = put(value, {z: cell[z].low}) if cell[z].spans[0].is_point else value
        return tidy(value, cell) if product(value, cell).number else None

    if (found := region(height, [z], context)) is None:
        return None
    final = context.narrowed(z, found.domains[z])
    value = one_formula(found.cells, final)
    total = integrate(value, [z], final)
    if total is None or not are_equal(total.output, whole.output, final):
        return None  # some mass sits on a single point, which no density describes
    run.context = context
    run.remark("map", map=(Relation(z, "=", formula),))
    claim = Equal(cumulative, label, unevaluated(density.name * inside, old, context))
    step = run.add("distribution-function", claim, because=[below], shows_source=True)
    run.context, name = final, density.name_for([z], final)
    run.add("new-values" if is_discrete else "new-support", run.support(name), support=final.members([z]))
    line = ByTheorem(value, name, shown, theorem="distribution-function")
    run.add("difference" if is_discrete else "differentiate", line, because=[step, whole, total])
    run.mark_result()
    run.context = final.without(old)
    return value, (z,)
