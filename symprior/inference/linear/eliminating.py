"""Taking a joint density apart: one unknown at a time is recognised, and integrated out."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.algebra.linear.kernels import collected, separated
from symprior.algebra.linear.squares import as_one_trace, completed
from symprior.core.claims import ByTheorem, Conditions, Equal, HasLaw, Line, Proportional
from symprior.core.display import Factors, Label, NamedLaw, Relation
from symprior.core.errors import DoesNotExistError, UndecidedError
from symprior.core.joint import Factor, Law
from symprior.core.matrices import MatrixVariable, Over, numbers_of_matrices
from symprior.core.record import Step
from symprior.core.shapes import symbol_of
from symprior.inference.linear.single_numbers import solved
from symprior.inference.linear.working import Working
from symprior.probability.linear import lines, totals
from symprior.probability.linear.totals import Typical, require_mass_one

_DeadEnds = dict[frozenset[sp.Symbol], UndecidedError]


class Elimination:
    """`line` is the density of `variables`, which unless `is_exact` it gives only up to a constant."""

    def __init__(self, work: Working, *, is_exact: bool) -> None:
        self.work, self.question, self.is_exact = work, work.question, is_exact
        self.variables, self.given = self.question.variables, tuple[sp.Symbol, ...]()
        self.suffix = "n"  # of the names that it gives
        self.line = self._joint()

    def fork(self) -> Elimination:
        other = copy.copy(self)
        other.work = self.work.fork()
        return other

    def follow(self, fork: Elimination) -> None:
        self.work.follow(fork.work)
        self.variables, self.line = fork.variables, fork.line

    @property
    def name(self) -> Label:
        return self.question.name(self.variables, self.given)

    @property
    def formula(self) -> sp.Expr:
        return self.line.output

    def _claim(self, value: sp.Expr, source: sp.Expr | None) -> Line:
        if self.is_exact or not self.variables:
            return Equal(value, self.name, source)
        return Proportional(
            separated(value, self.variables, self.work.scope)[1], self.name, source, variables=self.variables
        )

    def _joint(self) -> Step:
        work, model, prior = self.work, self.question.model, self.question.prior
        assert prior is not None
        if model is None:
            name = (
                self.name
                if self.question.topic in ("mass", "propriety") or lines.has_mass_one(prior, work.scope)
                else Label.named("kernel", prior.variables)
            )
            steps, rule = [work.introduce(prior, name)], "collect"
        elif self.question.topic == "mle":
            steps, rule = [work.introduce_model(model)], "collect"
        else:
            steps, rule = [work.introduce_model(model), work.introduce(prior, prior.name, "prior")], "bayes"
        if moving := [c for c in work.scope.assumed if depends(c, prior.variables)]:
            raise UndecidedError(
                f"It was not shown, for all values of the unknowns, that {work.in_words(moving)}."
            )
        for factor in model.factors if model else ():
            require_mass_one(factor, work.scope, solved, is_needed=self.question.is_about_the_data)
        names = [step.line.name for step in steps]
        value = collected(sp.Mul(*(step.output for step in steps)), work.scope)
        source = Factors(*names) if names[1:] else names[0]
        return work.run.add(
            rule,
            self._claim(value, source),
            shows_source=model is not None,
            minor=model is None and self.is_exact and value == steps[0].output,
        )

    def in_order(self, unknowns: Iterable[sp.Symbol]) -> list[sp.Symbol]:
        """Arrays, columns, other matrices, and then numbers, as a book takes them."""
        context = self.work.scope.context

        def rank(x: sp.Symbol) -> tuple[bool, bool, bool]:
            space = context.space_of(x)
            return not context.is_array(x), space is None, space is not None and space.kind != "real"

        return sorted(unknowns, key=rank)

    def part(self, x: sp.Symbol) -> Typical:
        return totals.typical(self.formula, x, self.question.range_of(x), self.work.scope)

    def _others(self, x: sp.Symbol) -> tuple[sp.Symbol, ...]:
        return tuple(other for other in self.variables if other != x)

    def require(self, conditions: Conditions, x: sp.Symbol) -> None:
        """That the total over x is finite."""
        if sp.false in conditions:
            raise self._improper(x)
        if moving := [
            c for c in conditions if depends(c, self._others(x)) and self.question.topic != "conditional"
        ]:
            raise UndecidedError(f"The integral over {x} is finite only where {self.work.in_words(moving)}.")
        self.work.provide(conditions, "finite-when")

    def _improper(self, x: sp.Symbol) -> DoesNotExistError:
        run, what = self.work.run, self.work.what
        step = run.add("diverges", Equal(sp.oo, source=Over(self.name, x)), because=[self.line])
        run.remark("improper", what=what)
        has_data = run.context.has_values
        message = f"The {what} is improper{' for these data' * has_data}: its integral over {x} diverges."
        return run.impossible("improper", message, [step])

    def rewrite(self, x: sp.Symbol) -> None:
        """Bring the kernel in x to its master's form, with names for its parts."""
        work, part = self.work, self.part(x)
        fixed = self.question.data if self.question.topic == "evidence" else ()
        name = work.namer(x, [other for other in self._others(x) if other not in fixed], self.suffix)
        is_symmetric = isinstance(part.x, MatrixVariable) and part.x.space.kind == "definite"
        is_inside = any(node.has(part.x) for node in numbers_of_matrices(part.kernel))
        if part.is_linked or not is_inside:
            return
        kernel = (as_one_trace if is_symmetric else completed)(part.kernel, part.x, part.scope, name)
        value = collected(part.rest * part.for_all(kernel), work.scope)
        if (claim := self._claim(value, self.name)).value != self.formula:
            work.cross_check(self.formula, claim.value, claim.variables)
            self.line = work.run.add("one-trace" if is_symmetric else "complete-square", claim)
            work.define_names(claim.value)

    def condition_on_the_rest(self, x: sp.Symbol, *, is_result: bool) -> tuple[Step, Factor]:
        """Add the normalised density of x given the other variables, and its law if it has a name."""
        work, run = self.work, self.work.run
        if (part := self.part(x)).is_linked:
            raise UndecidedError(f"The entries of {x} are not independent given the rest.")
        if isinstance(part.x, MatrixVariable):  # the square needs the conditions, before it has any names
            self.require(self._given(x).conditions, x)
        self.rewrite(x)
        part, found = self.part(x), self._given(x)
        self.require(found.conditions, x)
        name, density = self.question.name([x], (*self._others(x), *self.given)), part.for_all(found.density)
        work.cross_check(self.formula, density, [x])
        claim = ByTheorem(density, name, theorem="given-the-rest")
        step = run.add("normalise", claim, because=[self.line], minor=not is_result and found.law is not None)
        if is_result or found.law is None:
            run.mark_result(step)
        if found.law is not None:
            self._state(found.law, symbol_of(part.x), name, is_result)
        return step, Factor(found.density, (symbol_of(part.x),), found.law, part.indices)

    def _given(self, x: sp.Symbol) -> totals.Given:
        if (found := totals.given(self.part(x), self.work.solve)) is None:
            raise self._improper(x)
        return found

    def _state(self, law: NamedLaw, x: sp.Symbol, name: Label, is_result: bool) -> None:
        run = self.work.run
        if not is_result:
            run.remark("as-a-function-of", variable=x)
        shown = Relation(Label.named("conditional", [x], name.given), "~", law)
        run.add("family", HasLaw(name, Law(law, (x,))), law=shown)
        run.mark_result()

    def integrate(self, x: sp.Symbol, *, is_rewritten: bool = False) -> None:
        work, others = self.work, self._others(x)
        data = [z for z in self.question.data if z in others and self.question.topic == "predictive"]
        found = totals.total(self.part(x), others, work.solve, data)
        self.require(found.conditions, x)
        if not is_rewritten and not (data and depends(self.part(x).kernel, data)):
            before = self.line
            self.rewrite(x)
            found = found if self.line is before else totals.total(self.part(x), others, work.solve, data)
            self.require(found.conditions, x)
        source, because, self.variables = Over(self.name, x), [self.line], others
        claim = self._claim(found.value, source)
        self.line = work.run.add(
            "integrate-out", claim, because=because, shows_source=True, method=found.method
        )

    def integrate_all(self, unknowns: Sequence[sp.Symbol], dead_ends: _DeadEnds | None = None) -> None:
        """In the first order that works. What is left is the same in any order, so a dead end is tried once."""
        dead_ends, left = {} if dead_ends is None else dead_ends, frozenset(unknowns)
        for x in self.in_order(unknowns):
            if left - {x} in dead_ends:
                dead_ends.setdefault(left, dead_ends[left - {x}])
                continue
            try:
                (attempt := self.fork()).integrate(x)
                attempt.integrate_all([other for other in unknowns if other != x], dead_ends)
            except UndecidedError as error:
                dead_ends.setdefault(left, error)
            else:
                return self.follow(attempt)
        if unknowns:
            raise dead_ends[left]
        return None

    def factorise(self, *, is_whole: bool = True) -> list[tuple[Step, Factor]]:
        """The density of each variable, given those that come after it in the list."""
        failure = None
        for x in self.in_order(self.variables):
            try:
                attempt, is_last = self.fork(), len(self.variables) == 1
                found = [attempt.condition_on_the_rest(x, is_result=is_last and is_whole)]
                if not is_last:
                    attempt.integrate(x, is_rewritten=True)
                    found += attempt.factorise(is_whole=False)
            except UndecidedError as error:
                failure = failure or error
            else:
                self.follow(attempt)
                return found
        assert failure is not None
        raise failure
