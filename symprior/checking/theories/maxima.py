"""What a mode, a maximum likelihood estimate, the observed information and a Laplace approximation are."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.elimination import determinant
from symprior.algebra.kernels import Variables, depends
from symprior.algebra.signs import is_continuous, sign
from symprior.analysis.array_curvature import minus_the_hessian_in_blocks
from symprior.analysis.holding import of_one_entry, with_every_entry
from symprior.analysis.peaks import are_apart, course_of, height_at
from symprior.analysis.smoothness import requirements_of_a_bell
from symprior.analysis.supports import where_it_counts
from symprior.checking import links, trials
from symprior.checking.conditions import implied
from symprior.checking.outcomes import Outcome, combined, required, weakest
from symprior.checking.premises import Domains, Established, Premises, last
from symprior.checking.theories.arrays import UpdatingOverIndices
from symprior.checking.theories.base import Judgement, Meaning, Theory, giving
from symprior.checking.theories.summaries import Summaries
from symprior.checking.theories.updating import Updating
from symprior.core.arrays import stem
from symprior.core.claims import ByTheorem, Claim, Conditions, Peak, Support
from symprior.core.context import Context
from symprior.core.display import Label, Partial, entries_of, number_or_matrix
from symprior.core.domains import REAL_LINE
from symprior.core.errors import Reason
from symprior.core.questions import Question
from symprior.core.repeats import spelt_out
from symprior.core.sizes import as_printed
from symprior.numeric.crosscheck import value_at
from symprior.probability.normal import normal_density

Point = dict[sp.Symbol, sp.Expr]


def minus_the_hessian(logged: sp.Expr, variables: Variables) -> sp.Basic:
    return number_or_matrix([[-Partial(logged, a, b) for b in variables] for a in variables])


@dataclass
class Climb:
    """How far the premises have got, one variable after another."""

    height: sp.Expr  # in the variables that are left
    outcomes: list[Outcome] = field(default_factory=list)
    tops: dict[sp.Symbol, tuple[sp.Expr, ...]] = field(default_factory=dict)
    is_endless: bool = False  # whether it runs off to an infinite end, or to an infinite height

    @property
    def found(self) -> Point:
        return {x: tops[0] for x, tops in self.tops.items()}

    def in_full(self, place: sp.Expr, context: Context, searched: Point | None = None) -> sp.Expr:
        found = self.found | (searched or {})
        place = whole if depends(whole := spelt_out(place, context), found) else place
        return functools.reduce(lambda value, _: value.xreplace(found), found, place)

    def ties(self, context: Context) -> list[bool | None]:
        return [
            are_apart([self.in_full(top, context) for top in tops], context) for tops in self.tops.values()
        ]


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
        # At a jump the height is a limit, which no trial at the point itself would see.
        tops = claim.tops if context[x].discrete or is_continuous(claim.function, x, context) else ()
        tried = (trials.is_highest(claim.function, x, top, inside) for top in tops if not top.is_infinite)
        return combined(is_proved, trials.summed_up(tried))

    def _climb(self, at: Premises) -> Climb:
        (formula, variables, domains), context = self.height(at), at.context
        climb, named = Climb(formula), {context.typical(y): y for y in variables}
        domains = {x: context[x] if context.is_array(y) else domains[y] for x, y in named.items()}
        may_be_a_pole = self.allowed(at) is None and len(variables) == 1
        for peak, step in at.stating(Peak):
            left, x, top = tuple(y for y in named if y not in climb.tops), peak.variable, peak.tops[0]
            if x not in left or any(x in domains[y].free_symbols for y in left):
                return Climb(formula, ["failed"])
            is_an_entry = context.is_array(named[x])
            own = of_one_entry(climb.height, named[x], context)[0] if is_an_entry else climb.height
            conditions = spelt_out(sp.Tuple(*peak.conditions), context)
            climb.outcomes += [
                required(step.context[x] == domains[x] and not depends(conditions, (named[y] for y in left))),
                links.link(own, peak.function, at, (x,) if is_an_entry else left),
                implied(sp.And(*peak.conditions), (), context),
            ]
            if (top.is_infinite and len(peak.tops) == 1) or (
                height := sp.S.One if may_be_a_pole else height_at(peak.function, x, top, context)
            ) is sp.oo:
                return replace(climb, is_endless=True)
            climb.tops[x] = peak.tops
            climb.height = (
                with_every_entry(climb.height, x, top, variables, context) if is_an_entry else height
            )
        return climb

    @giving("likelihood")
    def by_one_entry(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        climb, (x,) = self._climb(at), line.variables
        own = of_one_entry(climb.height, at.context.named[stem(x)], at.context)[0]
        is_named = line.name == Label.named("likelihood", [x])
        return weakest([*climb.outcomes, required(is_named), links.link(own, first, at, (x,))]), known

    @giving("profile-likelihood")
    def by_profile(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        climb = self._climb(at)
        left = tuple(y for y in self.height(at)[1] if at.context.typical(y) not in climb.tops)
        same = links.link(climb.height, first, at, left)
        return weakest([*climb.outcomes, required(line.variables == left), same]), known

    @giving("mode", "estimate")
    def by_highest(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        climb, variables = self._climb(at), tuple(map(at.context.typical, self.height(at)[1]))
        is_named = line.name is not None and tuple(line.name.of) == variables
        is_single = not climb.is_endless and all(tie is False for tie in climb.ties(at.context))
        if not (is_named and is_single and len(entries_of(first)) == len(variables)):
            return "failed", known
        outcomes, claimed = climb.outcomes, dict(zip(variables, entries_of(first), strict=True))
        if searched := {x: place for x, place in claimed.items() if x not in climb.tops}:
            outcomes.append(combined(False, trials.is_a_summit(climb.height, searched, at.context)))
        for x, place in climb.found.items():
            outcomes.append(_agree(climb.in_full(place, at.context, searched), claimed[x], at))
        exact = {x: as_printed(place) for x, place in claimed.items()}
        outcomes += (implied(c.xreplace(exact), (), at.context) for c in self.allowed(at) or ())
        return weakest(outcomes), replace(known, is_answer=last(at.claims(Question)).topic in ("mode", "mle"))

    def does_not_exist(self, reason: Reason, at: Premises) -> Outcome:
        if reason != "no-solution":
            return super().does_not_exist(reason, at)
        climb = self._climb(at)
        outcomes = [*climb.outcomes, required(not any(peak.conditions for peak in at.claims(Peak)))]
        if not climb.is_endless:
            outcomes.append(required(len(climb.tops) == len(self.height(at)[1])))
        if not climb.is_endless and not any(climb.ties(at.context)):
            inside = sp.And(*(climb.in_full(c, at.context) for c in self.allowed(at) or ()))
            outcomes.append(implied(sp.Not(inside), (), at.context))
        return weakest(outcomes)


def _subsets(low: sp.Expr, high: sp.Expr) -> Iterable[tuple[sp.Expr, ...]]:
    return (), (low, high), (low,), (high,)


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

    def _is_rounded(self, at: Premises) -> bool:
        return bool(
            at.resolved(Label.named("mode", self.density.variables, self.density.name.given)).has(sp.Float)
        )

    def _precision(self, at: Premises) -> sp.ImmutableMatrix:
        value = at.resolved(Label.named("precision", self.density.variables))
        return value if value.is_Matrix else sp.ImmutableMatrix([value])

    def _needs(self, at: Premises) -> list[sp.Expr]:
        """Each must be positive."""
        own = self.density.context.merged(at.context.without(map(at.context.adopt, self.density.variables)))
        mode = {own.adopt(x): place for x, place in self._mode(at).items()}
        needs = [
            need for need, _ in requirements_of_a_bell(self.density.formula, mode, own, self._is_rounded(at))
        ]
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
        is_rounded = self._is_rounded(at)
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

    @giving("laplace")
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

    @giving("observed")
    def by_typical_entries(
        self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises
    ) -> Judgement:
        parameters = tuple(map(at.context.adopt, self.model.parameters))
        matrix = minus_the_hessian_in_blocks(at.resolved(self.likelihood), parameters, at.context)[0]
        is_asked = self.topic == "observed-information" and line.name == Label.named("observed", parameters)
        return required(matrix == first), replace(known, is_answer=is_asked)
