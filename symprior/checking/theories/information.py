"""What the score, the information and the Cramér-Rao bound are."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Iterable
from dataclasses import replace

import sympy as sp

from symprior.algebra.blocks import for_one_entry, volume_of
from symprior.algebra.conditions import parts_of, where_not_zero
from symprior.algebra.derivatives import log_derivative
from symprior.analysis.convergence import at_one_end
from symprior.analysis.earlier_data import EarlierData
from symprior.analysis.information import added_up
from symprior.analysis.seams import moving_kinks, seams
from symprior.analysis.standardising import Standardised, standardised
from symprior.analysis.statistics import constant_beyond
from symprior.checking import trials
from symprior.checking.conditions import equivalent
from symprior.checking.outcomes import Outcome, combined, required, strongest, weakest
from symprior.checking.premises import Established, Premises, differentiated, last
from symprior.checking.theories.base import (
    Judgement,
    Meaning,
    Theory,
    diverges,
    divided_by_total,
    given_line,
    has_mass_one,
    tails,
    unproved,
)
from symprior.core.arrays import Blocks, IndexSum
from symprior.core.claims import ByTheorem, Claim, Conditions, HasValue, Regular, Sign
from symprior.core.display import (
    Assumed,
    Det,
    Expectation,
    Label,
    Partial,
    Terms,
    entries_of,
    number_or_matrix,
    plain,
)
from symprior.core.errors import Reason
from symprior.core.functions import unspecified_densities
from symprior.core.joint import Factor, Sampling
from symprior.core.questions import OfModel
from symprior.core.repeats import closed
from symprior.probability.linked import in_its_arguments


def _informations(at: Premises) -> dict[Hashable, sp.Basic]:
    """Those that the premises found for other models, by each model's key."""
    asked = ((at.behind(step)[0], answer) for answer, step in at.stating(HasValue))
    return {
        q.model.key: answer.formula for q, answer in asked if isinstance(q, OfModel) and q.topic == "fisher"
    }


def _for_an_example(expr: sp.Expr, found: Standardised) -> sp.Expr:
    """With a Gumbel density for f, carried onto its set."""
    u, ends = sp.Dummy(real=True), found.context.finite_ends(found.z)
    line = sp.Add(*(end.side * sp.log(end.gap(u)) for end in ends)) or u
    example = sp.Lambda(u, sp.exp(-line - sp.exp(-line)) * line.diff(u))
    return expr.replace(found.standard.func, example).replace(sp.Derivative, lambda f, *by: f.diff(*by))


class Fisher(Theory):
    def __init__(self, question: OfModel) -> None:
        self.question, self.model = question, question.model
        self.parameters, self.given_names = self.model.parameters, [part.name for part in self.model.parts]
        self.one, self.cites_other_questions = (
            self.model.information,
            self.cites_other_questions or bool(self.model.arrays or self.model.subscript),
        )
        size = self.model.size
        self.whole = self.one if size is None else Label.named("information", self.parameters, index=[size])

    def assumed(self, known: Established, at: Premises) -> Judgement:
        outcome, known = given_line(self.model, known, at)
        return outcome, replace(
            known, is_answer=self.question.topic == "model" and not self.model.is_structured
        )

    def doubts(self) -> Conditions:
        is_exempt = self.question.topic in ("model", "flat", "any-map-flat", "invariance")
        if not is_exempt and unspecified_densities(self.model.formula):
            return tuple(c for c in standardised(self.model).conditions if isinstance(c, Assumed))
        return () if is_exempt or self.model.arrays else unproved(self.model)

    def needs(self, at: Premises) -> Iterable[sp.Basic]:
        """A bound, or a prior that is a root of the information, needs that not to be a multiple of 0."""
        own = [c for answer in at.claims(HasValue) for c in answer.conditions] if self.model.arrays else []
        has_information = any((at.claims(Regular), at.claims(HasValue)))
        if self.question.topic in ("fisher", "invariance") or not has_information:
            return own
        is_whole = self.question.topic != "independence-jeffreys"
        sizes = [volume_of(self._as_a_matrix(at), at.context)] if is_whole else self.matrix(at).diagonal()
        return [
            *own,
            *(c for size in sizes for c in where_not_zero(size, self.parameters, self.model.context)),
        ]

    def score(self, *by: sp.Symbol) -> Label:
        return Label.named("slope", self.parameters, index=by)

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        model, index = self.model, tuple(name.index)
        if (
            name.key == model.name.key and not model.arrays
        ):  # a constant that was rounded is mended by the total
            return [divided_by_total(model.name, model.domains, at)]
        if name.kind == "answer" or name == model.whole_name:
            return [Meaning(model.formula, self.question.topic == "model")]
        if name.kind == "probability":
            return tails(model, name, at)
        if name.kind == "log-likelihood":
            return [Meaning(sp.log(model.name))]
        if name.kind == "slope":
            before = self.score(*index[:-1]) if index[1:] else Label.named("log-likelihood", self.parameters)
            return [Meaning(Partial(before, index[-1])), Meaning(Partial(sp.log(model.whole_name), *index))]
        if name.kind == "bound":
            return [Meaning(self._bound(at), name.of == sp.Tuple(self.question.target))]
        if name.kind not in ("entry", "information"):
            return []
        is_answer = self.question.topic == "fisher" and name.key == self.whole.key
        return [Meaning(formula, is_answer) for formula in self._information(name, at)]

    def _information(self, name: Label, at: Premises) -> list[sp.Basic]:
        if self.model.arrays:
            return [name]  # it comes from the theorem that scores add, and from nothing else
        if name.key == self.whole.key != self.one.key:
            return [self.model.size * self.one]
        is_smooth = last(at.claims(Regular)).is_smooth
        if name.kind == "information" and len(self.parameters) > 1:

            def entry(*places: int) -> Label:
                return Label.named("entry", index=[self.parameters[k] for k in sorted(places)])

            return [sp.ImmutableMatrix(len(self.parameters), len(self.parameters), entry)]
        a, b = name.index if name.kind == "entry" else self.parameters * 2
        if self.model.is_structured:
            return [self._censored(a, b, is_smooth, at)]
        by_score = Expectation(self.score(a) * self.score(b))
        return [by_score, -Expectation(self.score(a, b))] if is_smooth else [by_score]

    def _censored(self, a: sp.Symbol, b: sp.Symbol, is_smooth: bool, at: Premises) -> sp.Expr:
        """The expectation is an integral inside the limits, and a term for each limit."""
        (x,), limits = self.model.data, self.model.factors[0].censoring

        def weighted(name: Label) -> sp.Expr:
            log = sp.log(name)
            return name * (-Partial(log, a, b) if is_smooth else Partial(log, a) * Partial(log, b))

        inside = functools.reduce(lambda domain, limit: limit.rest_of(domain), limits, self.model.context[x])
        return Terms(
            at.total(weighted(self.model.name), {x: inside}), *(weighted(limit.name(x)) for limit in limits)
        )

    def by_scores_add(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        """Each observation's score has mean 0 given those before it, so their informations add, once averaged."""
        model, context = self.model, at.context
        answers = _informations(at)

        def one_step(statistic: sp.Expr, factor: Factor) -> sp.Expr:
            mean = at.total(statistic * factor.density, {x: context[x] for x in factor.variables})
            return last(premise.value for premise in at.lines if premise.source == mean)

        def averaged(factor: Factor, part: Sampling) -> sp.MatrixBase:
            given = (
                last(answers[key] for key in answers if key == part.key)
                if part.parameters
                else sp.ImmutableMatrix()
            )
            matrix = given if given.is_Matrix else sp.ImmutableMatrix([given])
            return context.adopt(matrix).applyfunc(lambda entry: earlier.mean(entry, factor.indices))

        earlier = EarlierData(model, one_step)
        lines = list(map(averaged, model.factors, model.parts))
        whole = added_up(model, lines, functools.partial(closed, IndexSum), context)
        is_named = line.name == self.whole and not line.variables
        return weakest([required(is_named), self.link(whole, first, at, ())]), replace(
            known, is_answer=self.question.topic == "fisher"
        )

    def by_chain_rule(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        """The score in the parameters is that in the arguments, times the links' derivatives."""
        linked, answers = in_its_arguments(self.model), _informations(at)
        if (
            linked is None
            or linked.model.key not in answers
            or any(a.conditions for a in at.claims(HasValue))
        ):
            return "failed", known
        slopes = sp.Matrix(
            [[differentiated(link, theta) for theta in self.parameters] for link in linked.links.values()]
        )
        own = answers[linked.model.key]
        whole = sp.ImmutableMatrix(
            slopes.T * sp.Matrix(own if own.is_Matrix else [own]).xreplace(linked.links) * slopes
        )
        outcome = self.link(number_or_matrix(whole), first, at, ())
        return weakest([required(line.name == self.whole and not line.variables), outcome]), replace(
            known, is_answer=True
        )

    def by_standard_score(
        self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises
    ) -> Judgement:
        found = standardised(self.model)
        theta = last(theta for theta in self.parameters if line.name == self.score(theta))
        ours, theirs = (_for_an_example(side, found) for side in (self.model.formula, first))
        score = differentiated(ours, theta) / ours
        is_it = plain(found.scores[self.parameters.index(theta)]) == first
        return combined(
            is_it, trials.agree(score, theirs.xreplace({found.z: found.argument}), self.model.context)
        ), known

    def by_standardising(
        self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises
    ) -> Judgement:
        """The scores are formulas in z, whose law is free of the parameters. One skewed density tries that."""
        found, matrix = standardised(self.model), sp.ImmutableMatrix(entries_of(first))
        are_meant = all(at.context.abbreviations.get(c) == meaning for c, meaning in found.constants.items())
        if line.name != self.one or not are_meant or len(matrix) != len(found.information):
            return "failed", known
        density = _for_an_example(self.model.formula, found)
        scores = [differentiated(density, theta) / density for theta in self.parameters]
        means = (at.total(a * b * density, self.model.domains) for a in scores for b in scores)
        claimed = (_for_an_example(entry.xreplace(found.constants), found) for entry in matrix)
        tried = trials.summed_up(
            trials.agree(a, b, self.model.context) for a, b in zip(means, claimed, strict=True)
        )
        same = self.link(found.information.reshape(len(matrix), 1), matrix, at, ())
        return weakest([same, combined(True, tried)]), replace(
            known, is_answer=self.question.topic == "fisher" and self.one == self.whole
        )

    def _as_a_matrix(self, at: Premises) -> sp.ImmutableMatrix | Blocks:
        value = at.resolved(self.whole)
        return value if isinstance(value, sp.MatrixBase | Blocks) else sp.ImmutableMatrix([[value]])

    def matrix(self, at: Premises) -> sp.ImmutableMatrix:
        """For an array, its typical entry stands in its place."""
        value = self._as_a_matrix(at)
        return value.typical if isinstance(value, Blocks) else value

    def _bound(self, at: Premises) -> sp.Expr:
        """gᵀI⁻¹g, for the gradient g of what is estimated."""
        slopes = sp.Matrix(
            [differentiated(self.question.target, at.context.typical(theta)) for theta in self.parameters]
        )
        matrix, name = self._as_a_matrix(at), self.whole
        if isinstance(matrix, Blocks):
            matrix = for_one_entry(matrix, at.context)
            name = matrix if matrix.rows > 1 else matrix[0]
        if len(slopes) == 1:
            return slopes[0] ** 2 / name
        return -Det(sp.ImmutableMatrix([[sp.zeros(1), slopes.T], [slopes, matrix]])) / Det(name)

    def true_score(self, theta: sp.Symbol, at: Premises) -> sp.Expr:
        return log_derivative(at.resolved(self.model.name), theta)

    def by_mean_score(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        """In a regular model every score has mean 0."""
        if not isinstance(first, Expectation) or line.name is not None or not at.claims(Regular):
            return "failed", known
        scores = [self.true_score(theta, at) for theta in self.parameters]
        if (mean := constant_beyond(first.args[0], scores, self.model.data, at.context)) is None:
            return "failed", known
        integral = at.total(first.args[0] * at.resolved(self.model.name), self.model.domains)
        tried = trials.agree(integral, known.value, at.context)
        return weakest([self.link(mean, known.value, at, ()), combined(True, tried)]), known

    def statement(self, claim: Claim, at: Premises) -> Outcome:
        if not isinstance(claim, Regular):
            return super().statement(claim, at)
        density = at.resolved(self.model.name)
        condition = self._where_regular(density, at)
        is_smooth = not moving_kinks(density, self.model)
        found = [equivalent(condition, claim.condition, at.context), required(claim.is_smooth == is_smooth)]
        if not density.atoms(sp.core.function.AppliedUndef):
            mean = at.total(self.true_score(self.parameters[0], at) * density, self.model.domains)
            tried = trials.agree(mean, sp.S.Zero, at.context, conditions=parts_of(condition))
            found += required(has_mass_one(self.model, at)), combined(True, tried)
        return weakest(found)

    def _where_regular(self, density: sp.Expr, at: Premises) -> sp.Basic:
        conditions = []
        for seam in seams(density, self.model, self.model.context):
            conditions.append(sp.false if seam.fading is None else at_one_end(*seam.fading)[0])
            if conditions[-1] is sp.false:
                break
        return sp.And(*conditions)

    def does_not_exist(self, reason: Reason, at: Premises) -> Outcome:
        if reason == "nonregular":
            return required(self._where_regular(at.resolved(self.model.name), at) is sp.false)
        if reason == "infinite":
            density = at.resolved(self.model.name)
            squares = (self.true_score(theta, at) ** 2 * density for theta in self.parameters)
            return strongest(diverges(square, self.model.domains, at) for square in squares)
        zero = last(at.claims(Sign))
        is_volume = zero.expr in (self.whole, Det(self.whole)) and zero.signs == {0}
        return required(reason == "singular" and is_volume)
