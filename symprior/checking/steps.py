"""Rechecking a derivation, step by step and in order."""

from __future__ import annotations

import itertools
from collections import Counter
from dataclasses import replace
from typing import Any

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.entries import written_out
from symprior.algebra.identities import are_equal, constant_factor
from symprior.algebra.limits import leading_term
from symprior.algebra.signs import is_nonnegative, sampled_signs
from symprior.base.data_product import DataProduct
from symprior.base.derivation import Derivation, Step, Verdict, Witness
from symprior.base.display import Expectation
from symprior.base.errors import UndecidedError
from symprior.base.evidence import Asserted, Sample
from symprior.base.scope import Scope
from symprior.base.work import Work, judged
from symprior.checking.integrals import move_is_proved
from symprior.checking.lemmas import Integrals, agree_inside_expectations, as_integrals
from symprior.checking.lines import Names
from symprior.checking.statements import Outcome, compared, statement, weakest


def verify(derivation: Derivation, *, time_limit: float) -> Verdict:
    report: list[tuple[Step, Outcome]] = []

    def judge(work: Work) -> Verdict:
        checker = _Checker(report)
        for step in derivation.steps:
            checker.check(step)
        counts = Counter(outcome for _, outcome in report)
        failed = next((k for k, (_, outcome) in enumerate(report, 1) if outcome == "failed"), None)
        work.remark(
            "verified",
            total=len(report),
            proved=counts["proved"],
            consistent=counts["numerically consistent"],
            unchecked=counts["unchecked"],
            failed=counts["failed"],
            first=failed and f'step {failed}, "{report[failed - 1][0].rule}"',
        )
        if failed:
            return work.verdict("refuted", Witness((), line=failed))
        return work.verdict("proved" if counts["proved"] == len(report) else "undecided")

    verdict = judged("verify", time_limit, judge)
    if verdict.status == "undecided" and any(outcome == "failed" for _, outcome in report):
        verdict = replace(verdict, status="refuted", witness=Witness(()))  # found before time ran out
    return replace(verdict, report=tuple(report))


class _Checker:
    def __init__(self, report: list[tuple[Step, Outcome]]) -> None:
        self.report, self.names = report, Names()
        self.previous: Any = None
        self.chain: Any = None  # the name that a continued line goes on defining
        self.expectations: list[Step] = []
        self.done: dict[int, Outcome] = {}

    def check(self, step: Step) -> None:
        claim = step.claim
        for lemma in step.substeps:
            self._check_lemma(lemma)
        if claim.kind == "remark":
            return
        self.report.append((step, self._outcome(step)))
        if claim.value is not None and claim.kind != "asymptotic":
            self.chain = claim.name if claim.name is not None or claim.source is not None else self.chain
            try:
                self.previous = self.names.resolved(claim.value, step.scope)
            except UndecidedError:
                self.previous = None
            else:
                density = self.names.density
                self.names.define(self.chain, self.previous)
                if self.names.density is not density:
                    self.expectations.clear()  # they were taken under another model

    def _check_lemma(self, lemma: Step) -> None:
        for step in lemma.walk():
            if id(step) not in self.done:
                self.done[id(step)] = self._outcome(step)
                self.report.append((step, self.done[id(step)]))
        if lemma.claim.source.has(Expectation):
            self.expectations.append(lemma)

    def _outcome(self, step: Step) -> Outcome:
        claim, scope = step.claim, step.scope.assuming(*positive_parts(step.conditions))
        if claim.kind == "given":
            return "unchecked" if isinstance(claim.evidence, Asserted) else "proved"
        try:
            if claim.kind == "statement":
                return statement(claim.evidence, lambda shown: self.names.resolved(shown, scope), scope)
            if claim.source is None and self.previous is None:
                return "unchecked"
            source = (
                scope.adopt(self.previous)
                if claim.source is None
                else self.names.resolved(claim.source, scope)
            )
            line = [
                source,
                *(self.names.resolved(f, scope) for f in (claim.via, claim.value) if f is not None),
            ]
            if claim.kind == "asymptotic":
                coefficient, growth = leading_term(line[0] / line[1], claim.evidence, scope)
                return (
                    "failed"
                    if growth.trend(scope)
                    else compared(coefficient, sp.S.One, scope, are_equal(coefficient, 1, scope))
                )
            if isinstance(claim.evidence, Sample):
                return _for_a_small_sample(line[0], line[-1], step, scope)
            if claim.kind == "integral":
                return self._integral(step, line, scope)
            return weakest(self._link(a, b, step, scope) for a, b in itertools.pairwise(line))
        except UndecidedError:
            return "unchecked"

    def _integral(self, step: Step, line: list[Any], scope: Scope) -> Outcome:
        try:
            is_proved = move_is_proved(step, scope)
        except (UndecidedError, ValueError):  # ValueError: the line has not the shape that its evidence needs
            is_proved = False
        move = compared(line[0], line[1], scope, is_proved, conditions=step.conditions)
        return weakest([move, self._link(line[1], line[2], step, scope)]) if len(line) == 3 else move

    def _link(self, left: Any, right: Any, step: Step, scope: Scope) -> Outcome:
        """Whether one formula of a line follows from the one before it."""
        if isinstance(left, sp.MatrixBase) or isinstance(right, sp.MatrixBase):
            if getattr(left, "shape", None) != getattr(right, "shape", None):
                return "failed"
            return weakest(self._link(a, b, step, scope) for a, b in set(zip(left, right, strict=True)))
        variables = step.claim.variables if step.claim.kind == "proportional" else None
        data = tuple(map(scope.adopt, self.names.data))
        has_means = left.has(Expectation) or right.has(Expectation)
        if has_means and variables is None and agree_inside_expectations(left, right, data, scope):
            return "proved"
        if not (has_means or left.has(sp.Integral, sp.Sum) or right.has(sp.Integral, sp.Sum)):
            return _closed(left, right, variables, step, scope, Integrals(scope))
        outcome: Outcome = "unchecked"
        for spread in (False, True) if has_means else (False,):

            def written(expr: Any, spread: bool = spread) -> Any:
                return (
                    as_integrals(expr, scope.adopt(self.names.density), data, scope, spread=spread)
                    if has_means
                    else expr
                )

            integrals = Integrals(scope)
            lemmas = [*step.substeps, *(self.expectations if spread else ())]
            integrals.learn((written(scope.adopt(m.claim.source)), scope.adopt(m.output)) for m in lemmas)
            a, b = (integrals.hidden(written(side)) for side in (left, right))
            if has_means and not spread and not are_equal(a, b, scope):
                continue
            if (outcome := _closed(a, b, variables, step, scope, integrals)) == "proved":
                break
        return outcome


def _closed(
    left: sp.Expr, right: sp.Expr, variables: Any, step: Step, scope: Scope, integrals: Integrals
) -> Outcome:
    if variables is None:
        is_proved = are_equal(left, right, scope)
    else:
        constant = constant_factor(left / right, variables, scope)
        is_proved = constant is not None and integrals.restored(constant).free_symbols.isdisjoint(variables)
        if is_proved and sampled_signs(constant, scope) == {-1}:
            return "failed"  # a density is never a negative multiple of its kernel
        is_proved = is_proved and any(
            all(is_nonnegative(integrals.restored(part), scope) for part in parts)
            for parts in ([constant], [left, right])
        )
    return compared(
        integrals.restored(left), integrals.restored(right), scope, is_proved, variables, step.conditions
    )


def _for_a_small_sample(left: sp.Expr, right: sp.Expr, step: Step, scope: Scope) -> Outcome:
    """Write the product and the statistics out for three observations, and compare numerically."""
    sample = step.claim.evidence
    count = {sample.size: sp.Integer(3)} if sample.size.is_Symbol else {}
    right = right.xreplace({product: product.by_name(sample.size) for product in right.atoms(DataProduct)})
    (a, b), _, wider = written_out(sp.Tuple(left, right).xreplace(dict(sample.definitions)), count, scope)
    return compared(a, b, wider, False, step.claim.variables if step.claim.kind == "proportional" else None)
