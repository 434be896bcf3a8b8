"""What the conditionals, the marginals and the total of a joint density over arrays are."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from dataclasses import replace

import sympy as sp

from symprior.algebra.identities import constant_factor
from symprior.algebra.kernels import Variables
from symprior.analysis.extremes import with_bounds_apart
from symprior.analysis.holding import Split, split
from symprior.analysis.supports import restricted
from symprior.checking import trials
from symprior.checking.conditions import implied, same_support
from symprior.checking.outcomes import Outcome, combined, required, weakest
from symprior.checking.premises import Domains, Established, Premises, Unfounded, last
from symprior.checking.theories.arrays import by_their_names, statistics_hold
from symprior.checking.theories.base import (
    Judgement,
    Meaning,
    Theory,
    diverges,
    divided_by_total,
    given_line,
    has_its_tails,
    has_mass_one,
    is_about,
    tails,
    unproved,
)
from symprior.core.arrays import Index, IndexProduct, stem
from symprior.core.claims import (
    ByTheorem,
    Claim,
    Conditions,
    Converges,
    Decision,
    HasDensity,
    Line,
    ProperByItsLines,
    Statistics,
    Support,
)
from symprior.core.context import Context
from symprior.core.display import Label
from symprior.core.errors import Reason
from symprior.core.questions import OfHierarchy
from symprior.core.repeats import closed
from symprior.numeric.columns import Columns
from symprior.probability import proper_lines


class OfAJoint(Theory):
    """The first line is the joint density. What follows it keeps that line's constant, unless it says otherwise."""

    def __init__(self, question: OfHierarchy) -> None:
        self.question, self.joint, self.model = question, question.joint, question.joint.model
        self.whole = question.name(self.joint.unknowns)
        self.given_names = [] if self.model is None else [part.name for part in self.model.parts]

    def assumed(self, known: Established, at: Premises) -> Judgement:
        return ("failed", known) if self.model is None else given_line(self.model, known, at)

    def doubts(self) -> Conditions:
        parts = () if self.model is None else self.model.parts
        formulas = (part for part in parts if not proper_lines.is_named(part))
        return *(doubt for part in formulas for doubt in unproved(part)), *unproved(self.joint.prior)

    def needs(self, at: Premises) -> Iterable[sp.Basic]:
        return self.joint.prior.conditions

    def moving(self, at: Premises) -> Variables:
        """A line's own steps see earlier data as constants, and its own data on their true range."""
        return (
            ()
            if self.model is None
            else tuple(
                x
                for part in self.model.parts
                for x in part.context.declarations
                if stem(x) in map(stem, self.model.data) or not at.knows(self.whole)
            )
        )

    def is_a_density(self, at: Premises) -> bool:
        """Whether the model is one."""
        parts = () if self.model is None else self.model.parts
        return all(
            bool(part.data) and (proper_lines.is_named(part) or has_mass_one(part, at)) for part in parts
        )

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        if name.kind == "probability" and self.model is not None:
            return tails(self.model, name, at)
        if name.key != self.whole.key or at.knows(name):
            return []
        is_right = self.model is None or has_its_tails(self.model, at) != "failed"
        is_answer = self.question.topic == "posterior" or self.question.subject == self.joint.unknowns
        return [
            Meaning(self.joint.formula if is_right else sp.nan, is_answer, not self.question.keeps_constants)
        ]

    def statement(self, claim: Claim, at: Premises) -> Outcome:
        if isinstance(claim, Statistics):
            return statistics_hold(claim, at)
        if not isinstance(claim, ProperByItsLines):
            return super().statement(claim, at)
        needs_a_ceiling = claim.for_all_data and not self.joint.has_discrete_data
        weight = proper_lines.ceiling(self.joint) if needs_a_ceiling else sp.S.One
        rest, variables = proper_lines.left_of(self.joint.prior, weight, at.context)
        found = [required(self.is_a_density(at) and (claim.for_all_data or not self.joint.is_observed))]
        if variables:
            found += (
                required(last(at.claims(Converges)).condition is sp.true),
                is_about(rest, {x: at.context[x] for x in variables}, at),
            )
        return weakest(found)


class Conditional(OfAJoint):
    def __init__(self, question: OfHierarchy) -> None:
        super().__init__(question)
        (self.unknown,) = question.subject
        self.x, self.ranges = self.joint.context.typical(self.unknown), self.joint.range_of(self.unknown)

    def moving(self, at: Premises) -> Variables:
        return *super().moving(at), self.x

    def _kept(self, at: Premises) -> tuple[sp.Expr, list[sp.Basic]]:
        kept = split(at.resolved(self.whole), self.unknown, self.ranges, self.joint.context)
        formula, bounds = with_bounds_apart(sp.Mul(*kept.kept), [self.x], kept.context)
        return formula, by_their_names(bounds, at)

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        if name.kind != "prior" or name.key == self.whole.key:
            return super().meanings(name, at)
        return [divided_by_total(name, self.support(at), at, is_answer=at.named(name).is_answer)]

    def statement(self, claim: Claim, at: Premises) -> Outcome:
        if not isinstance(claim, Support):
            return super().statement(claim, at)
        context, indicator, _ = restricted(
            self._kept(at)[1], [self.x], at.context.narrowed(self.x, self.joint.context[self.x])
        )
        return weakest(
            [
                required(indicator == claim.indicator),
                same_support(claim.domains, {self.x: context[self.x]}, at.context),
            ]
        )

    def by_keep(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        """A conditional density is a multiple of the joint, and so of the factors that hold its variable."""
        kept = self._kept(at)[0] * last(at.claims(Support)).indicator
        tried = trials.is_the_conditional(
            at.resolved(self.whole),
            first,
            self.x,
            self.ranges,
            self.joint.context.merged(at.context).of_any_size,
        )
        outcomes = [
            required(line.variables == (self.x,)),
            self.link(kept, first, at, (self.x,)),
            combined(True, tried),
        ]
        return weakest(outcomes), replace(known, is_answer=True)

    def does_not_exist(self, reason: Reason, at: Premises) -> Outcome:
        kernel = self._kept(at)[0] * last(at.claims(Support)).indicator
        return weakest([required(reason == "improper"), diverges(kernel, self.support(at), at)])


class Sampler(OfAJoint):
    cites_other_questions = True

    def has_every_conditional(self, at: Premises) -> Outcome:
        asked = (at.behind(step)[0] for _, step in at.stating(HasDensity))
        done = [
            q.subject
            for q in asked
            if isinstance(q, OfHierarchy) and q.topic == "conditional" and q.joint is self.joint
        ]
        return required(done == [(x,) for x in self.joint.unknowns])


class Marginals(OfAJoint):
    """Each line in the chain is named for the unknowns that it still has."""

    def _left(self, name: Label) -> tuple[sp.Symbol, ...] | None:
        """None for a name that is not in the chain."""
        unknowns = tuple(x for x in name.of if x.is_Symbol and stem(x) in map(stem, self.joint.unknowns))
        return unknowns if self.question.name(unknowns).key == name.key else None

    def _latest(self, at: Premises, other_than: Label | None = None) -> tuple[Label, tuple[sp.Symbol, ...]]:
        names = (known.line.name for known in at.lines if known.line.name not in (None, other_than))
        return last(
            (name, left) for name in names if name is not None and (left := self._left(name)) is not None
        )

    def support(self, at: Premises) -> Domains:
        model, context = self.model, at.context
        variables = (
            model.data
            if model and self.question.topic == "predictive"
            else self.question.subject or self.joint.unknowns
        )
        return {x: context[x] for x in map(context.adopt, variables)}

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        if name.kind == "factor":
            return [Meaning(sp.Mul(*self._split(name.of[0], at).kept))]
        if name.kind == "share":
            x = at.context.typical(name.given[0])
            return [Meaning(at.total(Label.named("factor", [x]), {x: at.context[x]}))]
        if (left := self._left(name)) is None or not (at.knows(self.whole) or name.key != self.whole.key):
            return super().meanings(name, at)
        return self._finished(name, left, at) if at.knows(name) else [self._integrated(name, left, at)]

    def _split(self, x: sp.Symbol, at: Premises) -> Split:
        array = at.context.named[stem(x)]
        found = split(at.resolved(self._latest(at)[0]), array, self.joint.range_of(array), at.context)
        if found.is_linked:
            raise Unfounded
        return found

    def _integrated(self, name: Label, left: tuple[sp.Symbol, ...], at: Premises) -> Meaning:
        context, (before, earlier), topic = at.context, self._latest(at, name), self.question.topic
        gone = [x for x in earlier if x not in left]
        is_answer = (
            self.question.keeps_constants
            and not left
            and (topic == "mass" or proper_lines.prior_is_a_law(self.joint))
        )
        mass = self.support(at) if is_answer and topic == "predictive" and self.is_a_density(at) else None
        is_answer |= topic == "marginal" and set(left) == set(self.question.subject)
        if not any(map(context.is_array, gone)):
            return Meaning(at.total(before, {x: context[x] for x in gone}), is_answer, has_mass_one_on=mass)
        x = last(gone if len(gone) == 1 else ())
        ranges, factor = self.joint.range_of(x), Label.named("factor", [context.typical(x)])
        share = Label.named("share", index=[index.symbol for index in ranges], given=[x])
        one = factor / share if context.typical(x) in left else 1
        whole = self._split(x, at).rest * closed(IndexProduct, at.resolved(share), ranges, context) * one
        return Meaning(whole, is_answer, has_mass_one_on=mass)

    def _is_exact(self, at: Premises) -> bool:
        """Whether no line in the chain but the first has dropped a constant."""
        lines = (step.claim for step in at.record.steps[: at.step.id] if isinstance(step.claim, Line))
        return (
            sum(
                bool(line.variables)
                for line in lines
                if line.name is not None and self._left(line.name) is not None
            )
            <= 1
        )

    def _finished(self, name: Label, left: tuple[sp.Symbol, ...], at: Premises) -> list[Meaning]:
        """The ways to give the constant to a line that has none."""
        support, constant, is_answer = self.support(at), Label.named("normaliser"), at.named(name).is_answer
        if self.question.topic != "marginal":
            return (
                [Meaning(name / constant, True, has_mass_one_on=support)]
                if name.key == self.whole.key and self._is_exact(at)
                else []
            )
        is_proper, found = proper_lines.prior_is_a_law(self.joint), []
        if is_proper and not any(map(at.context.is_array, left)):
            found.append(divided_by_total(name, support, at, is_answer=is_answer))
        if self._is_exact(at) and not self.joint.prior.up_to_constant:
            scale = constant_factor(
                self.joint.formula / at.resolved(self.whole), self.joint.unknowns, at.context
            )
            found += (
                []
                if scale is None
                else [Meaning(scale * name, is_answer, has_mass_one_on=support if is_proper else {})]
            )
        return found

    def _about(self, at: Premises) -> tuple[Label, Domains]:
        """The line that the last premise on convergence must be about, with the variables that it runs over."""
        order = last(at.claims(Converges)).order
        factor = Label.named("factor", order)
        return factor if at.knows(factor) else self._latest(at)[0], {
            x: at.context[x] for x in at.context.ordered(order)
        }

    def does_not_exist(self, reason: Reason, at: Premises) -> Outcome:
        claim = last(at.claims(Converges))
        ranges = (i for x in claim.order for i in self.joint.range_of(self.joint.context.named[stem(x)]))
        is_infinite = (
            claim.condition is sp.false or self._on_the_data(claim.condition, tuple(ranges), at) is False
        )
        return weakest([required(reason == "improper" and is_infinite), is_about(*self._about(at), at)])

    def _on_the_data(self, condition: sp.Basic, ranges: tuple[Index, ...], at: Premises) -> bool | None:
        context = functools.reduce(Context.merged, (step.context for step in at.record.steps), at.context)
        return Columns(context).for_every_entry(condition, ranges) if context.has_data else None

    def settled(self, condition: sp.Basic, at: Premises) -> sp.Basic:
        ranges = map(self.joint.range_of, self.joint.unknowns)
        return sp.true if any(self._on_the_data(condition, own, at) for own in ranges) else condition

    def decision(self, answer: Decision, at: Premises) -> Outcome:
        if answer.status == "refuted":
            return self.does_not_exist("improper", at)
        if at.claims(ProperByItsLines) or not (left := self._latest(at)[1]):
            return "proved"
        finite = last(at.claims(Converges))
        return weakest([
            required(set(finite.order) == set(left)),
            is_about(*self._about(at), at),
            implied(finite.condition, (answer.condition,), Context(at.context.declarations)),
        ])  # fmt: skip
