"""What the theories of matrices share: the given lines, the links between formulas, named laws, and answers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import sympy as sp

from symprior.algebra.conditions import parts_of
from symprior.algebra.linear.identities import are_the_same
from symprior.algebra.linear.scopes import Scope
from symprior.checking.outcomes import Outcome, combined, required, weakest
from symprior.checking.premises import Established, Premises, Unfounded, last
from symprior.checking.theories.base import Judgement, Theory
from symprior.core.arrays import stem
from symprior.core.claims import Answer, Claim, Decision, Define, HasDensity, HasLaw, HasValue, Provided
from symprior.core.display import Label
from symprior.core.domains import Domain
from symprior.core.joint import Belief, Law
from symprior.core.matrices import Named
from symprior.core.questions import OfMatrices, Question
from symprior.core.record import Record
from symprior.core.shapes import whole
from symprior.numeric.linear import trials
from symprior.probability import families
from symprior.probability.linear import lines, totals
from symprior.probability.linear.families import master_of
from symprior.probability.linear.totals import Solver

T = TypeVar("T")


class Linear(Theory):
    cites_other_questions = True  # those in single numbers

    def __init__(self, question: OfMatrices) -> None:
        self.question, self.model, self.prior = question, question.model, question.prior

    def asked(self) -> Label | None:
        """The name of the answer."""
        joint = self.prior or self.model
        return None if joint is None else joint.name

    def scope(self, at: Premises) -> Scope:
        """With the conditions that the record has stated so far, for this question."""
        own = [
            s for s in at.record.steps[: at.step.id] if s.premises and s.premises[0] == at.step.premises[0]
        ]
        return Scope(at.step.context).assuming(
            *(s.claim.condition for s in own if isinstance(s.claim, Provided))
        )

    def solver(self, at: Premises) -> Solver:
        """It only looks among the premises."""

        def found(question: Question) -> Record:
            for step in (step for step in at.steps if isinstance(step.claim, Answer)):
                first = at.record.steps[step.premises[0]]
                if isinstance(first.claim, Question) and first.claim.key == question.key:
                    return Record(question.topic, at.record.steps[first.id : step.id + 1], ())
            raise Unfounded

        return found

    def with_lemmas(self, work: Callable[[Scope, Solver], T], at: Premises) -> T:
        """A lemma may have been found before the last few conditions were stated."""
        scope = self.scope(at)
        for count in reversed(range(len(scope.assumed) + 1)):
            try:
                return work(replace(scope, assumed=scope.assumed[:count]), self.solver(at))
            except Unfounded:
                continue
        raise Unfounded

    def are_stated(self, conditions: tuple[sp.Basic, ...], at: Premises) -> Outcome:
        scope = self.scope(at)
        return required(not scope.supposing(conditions).beyond(scope))

    # Lines

    def gives(self, name: Label) -> bool:
        return name.kind != "argument"

    def defines(self, line: Define) -> bool:
        named = line.name.index[0] if line.name is not None and line.name.index else None
        return isinstance(named, Named) and named.definition == line.value

    def assumed(self, known: Established, at: Premises) -> Judgement:
        name, scope = known.line.name, self.scope(at)
        if name is not None and self.model is not None and name.key == self.model.name.key:
            return self.link(known.value, self.model.formula, at, ()), known
        if name is None or self.prior is None:
            return "failed", known
        has_mass_one = lines.has_mass_one(self.prior, scope)
        names = [self.prior.name, Label.named("kernel", self.prior.variables)]
        if has_mass_one and self.model is None:
            names.append(self.question.name(self.prior.variables))
        is_exact = has_mass_one or self.question.topic in ("mass", "propriety", "density", "transform")
        outcome = [
            required(name.key in [own.key for own in names]),
            self.link(known.value, self.prior.formula, at, ()),
        ]
        return weakest(outcome), replace(known, is_exact=is_exact)

    def link(
        self, left: sp.Basic, right: sp.Basic, at: Premises, variables: tuple[sp.Symbol, ...]
    ) -> Outcome:
        if left == right:
            return "proved"
        if sp.oo in (left, right):
            return "failed"
        scope = self.scope(at)
        if (tried := trials.agree(left, right, scope.context, scope.assumed, variables)) is False:
            return "failed"
        return combined(self.is_proved(left, right, variables, scope), tried)

    def is_proved(
        self, left: sp.Expr, right: sp.Expr, variables: tuple[sp.Symbol, ...], scope: Scope
    ) -> bool:
        return are_the_same(left, right, variables, scope)

    def statement(self, claim: Claim, at: Premises) -> Outcome:
        if not isinstance(claim, HasLaw):
            return "unchecked"
        (x,), scope, value = claim.law.variables, self.scope(at), at.resolved(claim.density)
        if scope.context.is_array(array := scope.context.named.get(stem(x))) and array in claim.density.of:
            value = totals.typical(value, array, self.question.range_of(array), scope).kernel
        if (master := master_of(claim.law.family, whole(x, scope.context))) is not None:
            is_whole = scope.context.is_whole_space(x) and master.kind == master.x.space.kind
            found = [required(is_whole), self.are_stated(master.conditions(), at)]
            return weakest([*found, self.link(master.density, value, at, (x,))])
        if (family := families.find(claim.law.family.name)) is None:
            return "failed"
        density, supports = family.at([x], claim.law.family.args)
        support = Domain.from_set(supports[x]).interior()
        is_whole = support == scope.context[x].interior()
        return weakest([required(is_whole), self.link(scope.context.adopt(density), value, at, (x,))])

    # Answers

    def answer(self, answer: Answer, at: Premises) -> Outcome | None:
        if not isinstance(answer, HasValue | HasDensity):
            return self._verdict(answer, at) if isinstance(answer, Decision) else None
        known, asked, scope = last(at.lines), self.asked(), self.scope(at)
        name, density = known.line.name, answer.density if isinstance(answer, HasDensity) else None
        own = answer.density if isinstance(answer, HasDensity) else answer
        formula, conditions = own.formula, own.conditions
        is_loose = density is not None and density.up_to_constant and not density.is_normalised
        found = [
            required(
                name is not None
                and asked is not None
                and name.key == asked.key
                and (known.is_exact or is_loose)
            ),
            required(set(scope.assumed) <= set(parts_of(*conditions)) or self.question.topic == "density"),
            self.link(known.value, formula, at, ()),
        ]
        if self.question.topic not in ("model", "density", "flat"):
            found.append(self.are_stated((*self._requirements(scope), *scope.where_defined(formula)), at))
        return weakest([*found, *(self._of_a_density(density, known, at) if density else ())])

    def _requirements(self, scope: Scope) -> tuple[sp.Basic, ...]:
        return tuple(
            c for joint in (self.model, self.prior) if joint for c in lines.requirements(joint, scope)
        )

    def _of_a_density(self, density: Belief, known: Established, at: Premises) -> list[Outcome]:
        if self.question.topic == "density":
            return [required(self.prior is not None and density.key == self.prior.key)]
        stated, context = [claim.law for claim in at.record.claims(HasLaw)], at.step.context
        name = known.line.name
        return [
            required(
                name is not None and density.name.key == name.key and density.variables == tuple(name.of)
            ),
            required(density.context.key(density.variables) == context.key(density.variables)),
            required(all(Law(law.family, law.variables) in stated for law in density.laws)),
            required(not density.is_normalised or self.has_mass_one(known, at)),
        ]

    def has_mass_one(self, known: Established, at: Premises) -> bool:
        return known.is_exact

    def _verdict(self, answer: Decision, at: Premises) -> Outcome:
        if answer.status == "undecided":
            return "unchecked"
        if answer.status == "refuted":
            return weakest([required(bool(answer.witness)), self.decision(answer, at)])
        scope = self.scope(at)
        is_carried = set(totals.beyond_the_data(scope)) == set(parts_of(answer.condition))
        is_consistent = (answer.status == "conditional") == (answer.condition is not sp.true)
        return weakest([required(is_carried and is_consistent), self.decision(answer, at)])
