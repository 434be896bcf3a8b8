"""What a mode, a maximum likelihood estimate, the observed information and a Laplace approximation are."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from dataclasses import replace

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.elimination import determinant
from symprior.algebra.kernels import Variables, depends
from symprior.algebra.signs import UNDEFINED, sign
from symprior.analysis.array_curvature import minus_the_hessian_in_blocks
from symprior.analysis.holding import of_one_entry, with_every_entry
from symprior.analysis.peaks import course_of, height_at
from symprior.analysis.smoothness import requirements_of_a_bell
from symprior.analysis.supports import where_it_counts
from symprior.checking import links, trials
from symprior.checking.conditions import implied
from symprior.checking.outcomes import Outcome, combined, required, weakest
from symprior.checking.premises import Domains, Established, Premises, last
from symprior.checking.theories.arrays import UpdatingOverIndices
from symprior.checking.theories.base import Judgement, Meaning, Theory
from symprior.checking.theories.summaries import Summaries
from symprior.checking.theories.updating import Updating
from symprior.core.arrays import stem
from symprior.core.claims import ByTheorem, Claim, Conditions, Peak, Support
from symprior.core.display import Label, Partial, entries_of
from symprior.core.domains import REAL_LINE
from symprior.core.errors import Reason
from symprior.core.questions import Question
from symprior.core.repeats import spelt_out
from symprior.core.sizes import as_printed
from symprior.numeric.crosscheck import value_at
from symprior.probability.normal import normal_density

Point = dict[sp.Symbol, sp.Expr]


def minus_the_hessian(logged: sp.Expr, variables: Variables) -> sp.Basic:
    rows = [[-Partial(logged, a, b) for b in variables] for a in variables]
    return sp.ImmutableMatrix(rows) if len(rows) > 1 else rows[0][0]


class Climbing(Theory):
    """The supremum over several variables is that of the profile, in which the first is at its best."""

    def height(self, at: Premises) -> tuple[sp.Expr, Variables, Domains]:
        """What is maximised, in which variables, and over what."""
        raise NotImplementedError

    def allowed(self, at: Premises) -> Conditions | None:
        """What the highest point must meet. With None, any finite end counts, even at a pole."""
        return None

    def statement(self, claim: Claim, at: Premises) -> Outcome:
        if not isinstance(claim, Peak):
            return super().statement(claim, at)
        x, context = claim.variable, at.context
        options = (
            course_of(claim.function, x, context, ends) for ends in _subsets(context[x].low, context[x].high)
        )
        is_proved = any((own.tops, own.conditions) == (claim.tops, claim.conditions) for own in options)
        inside = context.assuming(*positive_parts(claim.conditions))
        tried = (
            trials.is_highest(claim.function, x, top, inside) for top in claim.tops if not top.is_infinite
        )
        return combined(is_proved, trials.summed_up(tried))

    def _profile(self, at: Premises) -> tuple[list[Outcome], sp.Expr, Point]:
        """Whether the premises climb in turn; the height that they leave, which may be ∞; and the places so far."""
        (formula, variables, domains), context = self.height(at), at.context
        outcomes, found, named = list[Outcome](), Point(), {context.typical(y): y for y in variables}
        domains = {x: context[x] if context.is_array(y) else domains[y] for x, y in named.items()}
        for peak, step in at.stating(Peak):
            left, x = tuple(y for y in named if y not in found), peak.variable
            if x not in left or any(x in domains[y].free_symbols for y in left):
                return ["failed"], formula, found
            is_an_entry = context.is_array(named[x])
            own = of_one_entry(formula, named[x], context)[0] if is_an_entry else formula
            conditions = spelt_out(sp.Tuple(*peak.conditions), context)
            outcomes += [
                required(step.context[x] == domains[x] and not depends(conditions, map(named.get, left))),
                links.link(own, peak.function, at, (x,) if is_an_entry else left),
                implied(sp.And(*peak.conditions), (), context),
            ]
            if len(peak.tops) > 1 or peak.tops[0].is_infinite:
                return outcomes, sp.oo, found
            found[x] = peak.tops[0]
            is_a_mode = self.allowed(at) is None and len(variables) == 1
            height = sp.S.One if is_a_mode else height_at(peak.function, x, found[x], context)
            if height.has(sp.oo, *UNDEFINED):
                return outcomes, sp.oo, found
            formula = with_every_entry(formula, x, found[x], variables, context) if is_an_entry else height
        return outcomes, formula, found

    def by_one_entry(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        (outcomes, formula, _), (x,) = self._profile(at), line.variables
        own = of_one_entry(formula, at.context.named[stem(x)], at.context)[0]
        return weakest([*outcomes, links.link(own, first, at, (x,))]), known

    def by_profile(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        outcomes, formula, found = self._profile(at)
        left = tuple(y for y in self.height(at)[1] if at.context.typical(y) not in found)
        return weakest(
            [*outcomes, required(line.variables == left), links.link(formula, first, at, left)]
        ), known

    def by_highest(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        outcomes, formula, found = self._profile(at)
        variables = tuple(map(at.context.typical, self.height(at)[1]))
        claimed = dict(zip(variables, entries_of(first), strict=False))
        if (
            formula is sp.oo
            or len(entries_of(first)) != len(variables)
            or line.name is None
            or tuple(line.name.of) != variables
        ):
            return "failed", known
        if searched := {x: place for x, place in claimed.items() if x not in found}:
            outcomes.append(combined(False, trials.is_a_summit(formula, searched, at.context)))
        for x, place in found.items():
            outcomes.append(
                _agree(_in_full(spelt_out(place, at.context), {**found, **searched}), claimed[x], at)
            )
        exact = {x: as_printed(place) for x, place in claimed.items()}
        outcomes += (implied(c.xreplace(exact), (), at.context) for c in self.allowed(at) or ())
        return weakest(outcomes), replace(known, is_answer=last(at.claims(Question)).topic in ("mode", "mle"))

    def does_not_exist(self, reason: Reason, at: Premises) -> Outcome:
        if reason != "no-solution":
            return super().does_not_exist(reason, at)
        outcomes, formula, found = self._profile(at)
        point = {x: _in_full(place, found) for x, place in found.items()}
        if formula is not sp.oo:
            is_whole = len(found) == len(self.height(at)[1])
            outside = implied(
                sp.Not(sp.And(*(c.xreplace(point) for c in self.allowed(at) or ()))), (), at.context
            )
            outcomes += required(is_whole), outside
        return weakest([*outcomes, required(not any(peak.conditions for peak in at.claims(Peak)))])


def _subsets(low: sp.Expr, high: sp.Expr) -> Iterable[tuple[sp.Expr, ...]]:
    return (), (low, high), (low,), (high,)


def _in_full(place: sp.Expr, found: Point) -> sp.Expr:
    return functools.reduce(lambda value, _: value.xreplace(found), found, place)


def _agree(right: sp.Expr, claimed: sp.Expr, at: Premises) -> Outcome:
    """To rounding, where a number came from a search."""
    if not (right.has(sp.Float) or claimed.has(sp.Float)):
        return links.link(right, claimed, at)
    a, b = (value_at(side, at.context.numbers) for side in (right, claimed))
    return combined(False, bool(abs(a - b) <= 1e-7 * abs(a)))


class Modes(Climbing, Summaries):
    def height(self, at: Premises) -> tuple[sp.Expr, Variables, Domains]:
        return self.density.formula, self.density.variables, self.density.domains


class Laplace(Modes):
    outgrows_its_lines = True

    def moving(self, at: Premises) -> Variables:
        return self.density.variables if at.knows(Label.named("precision", self.density.variables)) else ()

    def support(self, at: Premises) -> Domains:
        return dict.fromkeys(self.density.variables, REAL_LINE)

    def _mode(self, at: Premises) -> Point:
        places = entries_of(at.resolved(Label.named("mode", self.density.variables, self.density.name.given)))
        variables = map(at.context.adopt, self.density.variables)
        return {x: as_printed(place) for x, place in zip(variables, places, strict=True)}

    def _precision(self, at: Premises) -> sp.ImmutableMatrix:
        value = at.resolved(Label.named("precision", self.density.variables))
        return value if value.is_Matrix else sp.ImmutableMatrix([value])

    def _needs(self, at: Premises) -> list[sp.Expr]:
        """Each must be positive."""
        own = self.density.context.merged(at.context.without(map(at.context.adopt, self.density.variables)))
        mode = {own.adopt(x): place for x, place in self._mode(at).items()}
        needs = [need for need, _ in requirements_of_a_bell(self.density.formula, mode, own)]
        if not at.knows(Label.named("precision", self.density.variables)):
            return needs
        matrix = self._precision(at)
        return [*needs, *(determinant(matrix[:k, :k], at.context) for k in range(1, matrix.rows + 1))]

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        if name.kind == "curvature-at":
            return [Meaning(minus_the_hessian(sp.log(self.density.name), self.density.variables))]
        return super().meanings(name, at)

    def gives(self, name: Label) -> bool:
        return name.kind in ("mode", "precision", "spread", "laplace") or super().gives(name)

    def by_at_the_mode(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        variables = self.density.variables
        is_rounded = at.resolved(Label.named("mode", variables, self.density.name.given)).has(sp.Float)
        entries = entries_of(at.resolved(Label.named("curvature-at", variables)).xreplace(self._mode(at)))
        claimed = [value.evalf(15) if is_rounded else value for value in entries_of(first)]
        if len(entries) != len(claimed) or line.name != Label.named("precision", variables):
            return "failed", known
        return weakest(_agree(a, b, at) for a, b in zip(entries, claimed, strict=True)), known

    def by_inverse(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        matrix = self._precision(at)
        if not (first.is_Matrix and first.shape == matrix.shape and line.name == Label.named("spread")):
            return "failed", known
        return self.link(matrix * first, sp.ImmutableMatrix.eye(matrix.rows), at, ()), known

    def by_normal(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        matrix = self._precision(at)
        normal = normal_density(self._mode(at), matrix, matrix.det(method="berkowitz"))
        holds = (implied(sp.Gt(at.context.adopt(need), 0), (), at.context) for need in self._needs(at))
        outcome = weakest([self.link(normal, first, at, ()), *holds])
        return outcome, replace(known, is_answer=True, has_mass_one_on=self.support(at))

    def does_not_exist(self, reason: Reason, at: Premises) -> Outcome:
        if reason != "nonregular":
            return super().does_not_exist(reason, at)
        return required(any(1 not in sign(need, at.context) for need in self._needs(at)))


class Estimates(Climbing, Updating):
    """The second support among the premises is where the likelihood is positive."""

    def height(self, at: Premises) -> tuple[sp.Expr, Variables, Domains]:
        support = last(at.claims(Support)[1:])
        return at.resolved(self.likelihood) * support.indicator, tuple(support.domains), support.domains

    def allowed(self, at: Premises) -> Conditions:
        return where_it_counts(self.model, self._positive_where(at), at.context)

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        logged = Label.named("log-likelihood", self.model.parameters)
        if name.kind == "log-likelihood":
            return [Meaning(sp.log(self.likelihood))]
        if name.kind == "slope":
            return [Meaning(Partial(logged, *name.index))]
        if name.kind == "observed":
            hessian = minus_the_hessian(logged, tuple(map(at.context.adopt, self.model.parameters)))
            return [Meaning(hessian, self.topic == "observed-information", ignores_constants=True)]
        return [Meaning(name)] if name.kind == "estimate" else super().meanings(name, at)


class EstimatesOverIndices(Estimates, UpdatingOverIndices):
    def gives(self, name: Label) -> bool:
        return name.kind in ("likelihood", "observed") or super().gives(name)

    def by_typical_entries(
        self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises
    ) -> Judgement:
        parameters = tuple(map(at.context.adopt, self.model.parameters))
        matrix = minus_the_hessian_in_blocks(at.resolved(self.likelihood), parameters, at.context)[0]
        is_asked = self.topic == "observed-information" and line.name == Label.named("observed", parameters)
        return required(matrix == first), replace(known, is_answer=is_asked)
