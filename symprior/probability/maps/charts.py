"""A map from old variables to new ones: its branches, its image and its Jacobian."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import mpmath
import sympy as sp

from symprior.algebra.derivatives import jacobian
from symprior.algebra.elimination import determinant
from symprior.algebra.kernels import depends, separate
from symprior.algebra.positivity import NONNEGATIVE, NONPOSITIVE
from symprior.algebra.products import product
from symprior.algebra.signs import NeedSign, is_nonnegative, sign
from symprior.algebra.tidy import tidy
from symprior.analysis.branches import Branch, branches
from symprior.analysis.inverse_slopes import with_slopes_apart
from symprior.analysis.regions import one_formula, region
from symprior.core.claims import Bijection, Equal, Sign
from symprior.core.contents import UNDEFINED
from symprior.core.context import Context
from symprior.core.display import Det, Label, Member, Partial, Relation
from symprior.core.domains import REAL_LINE, Domain
from symprior.core.errors import InputError, UndecidedError
from symprior.core.integrals import put
from symprior.core.inverses import Inverse, inverses_in
from symprior.core.joint import Sampling
from symprior.core.questions import NewVariables
from symprior.core.run import Run
from symprior.numeric.points import points
from symprior.numeric.precise import precise
from symprior.probability.negativity import require_real


@dataclass(frozen=True)
class Chart:
    """`context` declares the old variables and the new; `target` the new ones alone, on their outer bounds."""

    old: tuple[sp.Symbol, ...]
    new: tuple[sp.Symbol, ...]  # an old variable that is kept is among them
    forward: Mapping[sp.Symbol, sp.Expr]
    branches: tuple[Branch, ...]
    context: Context
    target: Context

    @staticmethod
    def of(variables: NewVariables, old: Sequence[sp.Symbol], context: Context) -> Chart:
        discrete, role = context[old[0]].discrete, context.declarations[old[0]].role
        if any(context[x].discrete != discrete for x in old) and not all(f in old for _, f in variables):
            raise UndecidedError("A map of discrete and continuous variables together is not supported.")
        constants = context.without(old).declarations.values()
        fresh = [
            replace(d, domain=outer_bounds(f, old, context), stated=None, role=role) for d, f in variables
        ]
        target = Context.of([*constants, *fresh])
        target = target.assuming(*map(target.adopt, context.facts))
        new = tuple(target.named[d.symbol.name] for d in fresh)
        # A kept variable may have changed its assumptions; it stays one symbol throughout.
        kept = {f: y for y, (_, f) in zip(new, variables, strict=True) if f.is_Symbol and f.name == y.name}
        renamed = {
            kept.get(s, s): replace(d, domain=d.domain.at(kept)) for s, d in context.declarations.items()
        }
        both = Context(renamed, context.facts).merged(target)
        old = tuple(kept.get(x, x) for x in old)
        forward = {y: f.xreplace(kept) for y, (_, f) in zip(new, variables, strict=True) if y not in old}
        if any(
            depends(formula, [s for s in context.declarations if s not in target and s not in old])
            for formula in forward.values()
        ):
            raise InputError("The map may use only the variables that it replaces, and known constants.")
        replaced = [x for x in old if x not in new]
        if forward and len(old) == len(variables) > 1 and not discrete:
            whole = jacobian([f.xreplace(kept) for _, f in variables], list(old))
            if determinant(whole, both) == 0:
                raise InputError(
                    "The new variables are functions of one another, so they have no joint density."
                )
        found = branches(forward, old, replaced, both)
        return Chart(old, new, forward, tuple(found), both, target)

    @property
    def discrete(self) -> bool:
        return self.context[self.old[0]].discrete

    def active(self, cell: Context) -> list[Branch]:
        return [branch for branch in self.branches if branch.is_active(cell, self.discrete)]

    def with_old(self, cell: Context) -> Context:
        """A cell of the new variables, with the old ones declared too, so that a step can show both."""
        return cell.merged(self.context)

    def stretch(self, branch: Branch, cell: Context) -> sp.Expr:
        """The absolute Jacobian determinant of one branch."""
        if not branch.inverse:
            return sp.S.One
        signed = determinant(jacobian(list(branch.inverse.values()), list(self.forward)), cell)
        constant = separate(product(signed, cell), self.new)[0]
        if signed == 0 or signed.has(*UNDEFINED):
            raise UndecidedError("The inverse of the map was not found in a usable form.")
        for base in constant.powers:
            if 0 in sign(base, cell):
                raise NeedSign(base)  # the map collapses where this is 0
        return with_slopes_apart(tidy(sp.Abs(product(signed, cell).expr, evaluate=False), cell), cell)

    def show_branch(
        self, branch: Branch, cell: Context, run: Run, number: int | None, where: tuple[object, ...] = ()
    ) -> sp.Expr:
        """Add the inverse and the Jacobian of a branch, and return the Jacobian's name."""
        run.context = self.with_old(cell)
        if not branch.inverse:
            return sp.S.One
        inverse = tuple(Relation(x, "=", tidy(value, cell)) for x, value in branch.inverse.items())
        show_monotony(branch.inverse, run)
        run.add(
            "inverse" if number is None else "branch",
            Bijection(
                self.forward, branch.inverse, tuple(n for n in branch.needs if not is_nonnegative(n, cell))
            ),
            minor=number is None and all(isinstance(value, Inverse) for value in branch.inverse.values()),
            inverse=inverse,
            number=number,
            where=where,
        )
        if self.discrete:
            return sp.S.One
        name = Label.named(
            "jacobian", branch.inverse, self.forward, [] if number is None else [sp.Integer(number)]
        )
        slopes = sp.ImmutableMatrix(
            [[Partial(value, y) for y in self.forward] for value in branch.inverse.values()]
        )
        source = sp.Abs(Det(slopes) if slopes.rows > 1 else slopes[0], evaluate=False)
        shown = tidy(jacobian(list(branch.inverse.values()), list(self.forward)), cell)
        via = sp.Abs(Det(shown), evaluate=False) if slopes.rows > 1 else None
        run.add("jacobian", Equal(self.stretch(branch, cell), name, source, via))
        return name

    def introduce(self, run: Run) -> None:
        run.context = self.context
        run.remark("map", map=tuple(Relation(y, "=", formula) for y, formula in self.forward.items()))


def show_monotony(inverse: Mapping[sp.Symbol, sp.Expr], run: Run) -> None:
    """Why each inverse that has no closed form exists. The map's own step is what the checker holds to this."""
    outer = run.context
    for call, curve, y in inverses_in(sp.Tuple(*inverse.values())):
        if isinstance(call, Inverse):
            x, run.context = outer.extended(call.name, Domain.interval(*curve.ends))
            slope = curve.slope.xreplace({curve.x: x})
            is_strict = 0 not in sign(slope, run.context) & sign(
                product(slope, run.context).expr, run.context
            )
            run.add(
                "monotone" if is_strict else "monotone-but-for-points",
                Sign(slope, frozenset({curve.way} if is_strict else {curve.way, 0})),
                slope=Relation(Label.named("derivative", [y], [x]), "=", slope),
                side="positive" if curve.way > 0 else "negative",
                trend="increasing" if curve.way > 0 else "decreasing",
                range=Member(x, run.context[x].as_set()),
                call=call,
            )
    run.context = outer


def outer_bounds(formula: sp.Expr, old: Sequence[sp.Symbol], context: Context) -> Domain:
    """A first bound on a new variable, which the branches' conditions then narrow."""
    if formula in old and context[formula].free_symbols.isdisjoint(old):
        return context[formula]
    if isinstance(formula, sp.atan2):
        return Domain.interval(-sp.pi, sp.pi)
    signs = sign(formula, context)
    low, high = (0 if signs <= NONNEGATIVE else -sp.oo), (0 if signs <= NONPOSITIVE else sp.oo)
    if context[old[0]].discrete:
        return Domain.lattice(low, high)
    return Domain.interval(low, high) if low != high else REAL_LINE


@dataclass(frozen=True)
class Reparameterization:
    """A one-to-one map: the context of the new parameters, and the old ones as formulas in them."""

    context: Context
    new: tuple[sp.Symbol, ...]
    inverse: Mapping[sp.Symbol, sp.Expr]

    @staticmethod
    def of(variables: NewVariables, old: Sequence[sp.Symbol], run: Run) -> Reparameterization:
        source = run.context
        source.require_single(old)
        if len(variables) != len(old):
            raise InputError(f"A reparameterization needs {len(old)} new parameter(s), not {len(variables)}.")
        for _, formula in variables:
            require_real(formula, sp.S.One, source)
        chart = Chart.of(variables, old, source)
        found = region(lambda cell: chart.active(cell) or None, chart.new, chart.target)
        if found is None:
            raise UndecidedError("The image of the map could not be found.")
        for cell, active in found.cells:
            if len(active) > 1:
                raise _collision(chart, active, cell)
            chart.stretch(active[0], cell)
        whole = chart.target.on(found.domains)
        inverse = {
            x: one_formula([(cell, tidy(active[0].inverse[x], cell)) for cell, active in found.cells], whole)
            for x in chart.branches[0].inverse
        }
        chart.introduce(run)
        run.context = chart.with_old(whole)
        show_monotony(inverse, run)
        run.add(
            "one-to-one",
            Bijection(chart.forward, inverse),
            old=tuple(Member(x, source[x].as_set()) for x in old),
            new=tuple(Member(y, whole[y].as_set()) for y in chart.new),
            inverse=tuple(Relation(x, "=", value) for x, value in inverse.items()),
        )
        by_name = {source.named[x.name]: value for x, value in inverse.items()}
        rest = [
            replace(d, domain=d.domain, stated=source.stated(s).at(by_name))
            for s, d in source.declarations.items()
            if s not in old and s.name not in whole.named
        ]
        context = Context.of([*whole.declarations.values(), *rest])
        return Reparameterization(
            context, tuple(map(context.adopt, chart.new)), {x: context.adopt(v) for x, v in by_name.items()}
        )

    def applied_to(self, model: Sampling) -> Sampling:
        if model.is_structured:
            inverse = self.inverse
            factors = tuple(factor.changed(lambda formula: put(formula, inverse)) for factor in model.factors)
            return replace(model, factors=factors, parameters=self.new, definitions=()).moved_to(self.context)
        formula = tidy(self.context.adopt(put(model.formula, self.inverse)), self.context)
        return replace(model.with_formula(formula), parameters=self.new).moved_to(self.context)


def _collision(chart: Chart, active: list[Branch], cell: Context) -> Exception:
    for point in points(cell, 1):
        first, second, image = (
            ", ".join(f"{s} = {mpmath.nstr(precise(value, point), 6)}" for s, value in values.items())
            for values in (active[0].inverse, active[1].inverse, {y: y for y in chart.new})
        )
        return InputError(
            f"The map is not one-to-one: {first} and {second} both give {image}. Narrow the range."
        )
    return UndecidedError("Whether the map is one-to-one could not be decided.")
