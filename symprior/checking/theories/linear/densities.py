"""What a posterior, a marginal, a conditional, a predictive and a total are."""

from __future__ import annotations

import numpy as np
import sympy as sp

from symprior.algebra.linear import masters
from symprior.algebra.linear.scopes import Scope
from symprior.algebra.linear.squares import have_one_square
from symprior.checking.outcomes import Outcome, combined, required, weakest
from symprior.checking.premises import Established, Premises, last
from symprior.checking.theories.base import Judgement, Meaning
from symprior.checking.theories.linear.base import Linear
from symprior.core.claims import ByTheorem, Claim, Decision, HasDensity, ProperByItsLines
from symprior.core.display import Label
from symprior.core.errors import Reason
from symprior.core.matrices import MatrixVariable, Over
from symprior.core.questions import OfMatrices
from symprior.core.shapes import symbol_of
from symprior.numeric.linear import trials
from symprior.numeric.linear.scipy_laws import frozen
from symprior.numeric.linear.values import MatrixValues
from symprior.probability.linear import lines, totals
from symprior.probability.linear.totals import Solver, Typical


class Densities(Linear):
    def asked(self) -> Label:
        question = self.question
        if question.topic == "conditional":
            return question.name(list(map(question.context.typical, question.kept)), question.rest)
        return question.name(question.kept)

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        question, own = self.question, tuple(name.of)
        if name.key != question.name(own).key or self.prior is None:
            return []
        wider = (
            (x, [v for v in question.variables if v == x or v in own])
            for x in question.variables
            if x not in own
        )
        found = [Meaning(Over(question.name(variables), x)) for x, variables in wider]
        if own == question.variables:
            is_a_posterior = name.kind == "prior" and self.model is not None
            starts = [self.prior.name, Label.named("kernel", self.prior.variables)]
            found += (
                Meaning(s * (self.model.name if self.model else 1), up_to_constant=is_a_posterior)
                for s in starts
            )
        names = [known.line.name for known in at.lines if known.line.name and len(known.line.name.of) == 1]
        order = [one.of[0] for one in names]
        chain = [question.name([x], [v for v in own if v in order[k + 1 :]]).key for k, x in enumerate(order)]
        if sorted(order, key=str) == sorted(own, key=str) and chain == [one.key for one in names]:
            found.append(Meaning(sp.Mul(*names)))
        return found

    def link(
        self, left: sp.Basic, right: sp.Basic, at: Premises, variables: tuple[sp.Symbol, ...]
    ) -> Outcome:
        if not isinstance(left, Over) or isinstance(right, Over):
            is_open = isinstance(left, Over) or isinstance(right, Over)
            return required(left == right) if is_open else super().link(left, right, at, variables)
        integrand, x = left.args
        kept = [v for v in self.question.variables if v != x and v in integrand.free_symbols]
        data = [z for z in self.question.data if z in kept and self.question.topic == "predictive"]

        def worked_out(scope: Scope, solve: Solver) -> totals.Total:
            return totals.total(
                totals.typical(integrand, x, self.question.range_of(x), scope), kept, solve, data
            )

        found = self.with_lemmas(worked_out, at)
        if found is totals.INFINITE or right == sp.oo:
            return required(found.value == right)
        part = totals.typical(integrand, x, self.question.range_of(x), self.scope(at))
        outcomes = [self.are_stated(found.conditions, at), super().link(found.value, right, at, variables)]
        return weakest([*outcomes, _tried(part, found.value)])

    def is_proved(
        self, left: sp.Expr, right: sp.Expr, variables: tuple[sp.Symbol, ...], scope: Scope
    ) -> bool:
        unknowns = variables or self.question.variables
        return super().is_proved(left, right, variables, scope) or any(
            self._has_the_square_completed(left, right, x, variables, scope) for x in unknowns
        )

    def _has_the_square_completed(
        self, left: sp.Expr, right: sp.Expr, x: sp.Symbol, variables: tuple[sp.Symbol, ...], scope: Scope
    ) -> bool:
        a, b = (totals.typical(side, x, self.question.range_of(x), scope) for side in (left, right))
        if a.is_linked or (least := have_one_square(a.kernel, b.kernel, a.x, a.scope)) is None:
            return False
        return super().is_proved(a.rest * a.for_all(least[0]), b.rest * b.for_all(least[1]), variables, scope)

    def by_keep(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        """A conditional density is proportional to the factors of the joint that hold its variable."""
        (x,), joint = self.question.kept, at.resolved(self.question.name(self.question.variables))
        part = totals.typical(joint, x, self.question.range_of(x), self.scope(at))
        own = (symbol_of(part.x),)
        is_named = line.name is not None and line.name.key == self.asked().key and line.variables == own
        tried = trials.agree(joint, first, at.context, part.scope.assumed, own)
        return weakest(
            [required(is_named), self.link(part.kernel, first, at, own), combined(True, tried)]
        ), known

    def by_given_the_rest(
        self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises
    ) -> Judgement:
        """It is the kernel in its variable over that kernel's total."""
        joint, name = last(at.lines), line.name
        if (
            name is None
            or joint.line.name is None
            or len(name.of) != 1
            or name.of[0] not in joint.line.name.of
        ):
            return "failed", known
        x, question = name.of[0], self.question
        rest = question.rest if question.topic == "conditional" else ()
        others = [v for v in joint.line.name.of if v != x]
        names = question.name([x], (*others, *rest)), question.name(tuple(joint.line.name.of), rest)

        def worked_out(scope: Scope, solve: Solver) -> totals.Given | None:
            return totals.given(totals.typical(joint.value, x, self.question.range_of(x), scope), solve)

        part = totals.typical(joint.value, x, self.question.range_of(x), self.scope(at))
        if (found := self.with_lemmas(worked_out, at)) is None or part.is_linked:
            return "failed", known
        is_named = [own.key for own in names] == [name.key, joint.line.name.key] and not line.variables
        outcomes = [required(is_named), self.are_stated(found.conditions, at), _tried(part, None)]
        return weakest([*outcomes, self.link(part.for_all(found.density), first, at, ())]), known

    def statement(self, claim: Claim, at: Premises) -> Outcome:
        if not isinstance(claim, ProperByItsLines):
            return super().statement(claim, at)
        is_for_all = self.model is None or lines.is_discrete(self.model)
        return required(lines.is_proper(self.question, self.scope(at)) and claim.for_all_data == is_for_all)

    def decision(self, answer: Decision, at: Premises) -> Outcome:
        if answer.status == "refuted":
            return self.does_not_exist("improper", at)
        totalled = [k for k in at.lines if k.line.name is not None and k.line.name.kind == "normaliser"]
        is_finite = bool(at.claims(ProperByItsLines)) or any(k.value != sp.oo for k in totalled)
        return weakest([required(is_finite), self.are_stated(self._requirements(self.scope(at)), at)])

    def does_not_exist(self, reason: Reason, at: Premises) -> Outcome:
        known = last(at.lines)
        is_of_the_joint = isinstance(known.line.source, Over) and isinstance(known.line.source.args[0], Label)
        return required(reason == "improper" and known.value == sp.oo and is_of_the_joint)

    def has_every_conditional(self, at: Premises) -> Outcome:
        asked = (at.behind(step)[0] for _, step in at.stating(HasDensity))
        own = [
            q.kept
            for q in asked
            if isinstance(q, OfMatrices) and q.topic == "conditional" and q.setting == self.question.setting
        ]
        return required(own == [(x,) for x in self.question.variables])


def _tried(part: Typical, value: sp.Expr | None) -> Outcome:
    """SciPy's density has a total of 1, so a kernel over it is the kernel's total, at any point."""
    scope = part.scope
    if (
        not isinstance(part.x, MatrixVariable)
        or (found := masters.matched(part.kernel, part.x, scope)) is None
    ):
        return "proved"  # by a lemma in single numbers, which has trials of its own
    total = found[0] * found[1].total()

    def sides(numbers: MatrixValues) -> trials.Pair:
        law, x = (
            frozen(found[1].family, map(numbers.value, found[1].arguments.values())),
            numbers.value(part.x),
        )
        density = (law.logpmf if found[1].kind == "counts" else law.logpdf)(np.squeeze(x))
        return trials.log_of(part.kernel, numbers) - density, trials.log_of(total, numbers)

    wider = scope.supposing(found[1].conditions())
    outcomes = [trials.tried(sides, scope.context, wider.assumed)]
    if value is not None:
        outcomes.append(trials.agree(part.rest * part.for_all(total), value, scope.context, wider.assumed))
    return weakest(combined(True, outcome) for outcome in outcomes)
