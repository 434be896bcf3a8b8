"""What every theory provides, and the parts that they share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import sympy as sp

from symprior.algebra.conditions import where_defined
from symprior.algebra.kernels import Variables
from symprior.checking import links
from symprior.checking.conditions import same_support
from symprior.checking.outcomes import Outcome, required, weakest
from symprior.checking.premises import Domains, Established, Premises, last
from symprior.checking.statements import statement
from symprior.core.claims import (
    Answer,
    Bijection,
    ByTheorem,
    Claim,
    Conditions,
    Converges,
    Decision,
    Define,
    Line,
    Support,
)
from symprior.core.display import Label
from symprior.core.errors import Reason
from symprior.core.integrals import put, unevaluated
from symprior.core.joint import Belief, Sampling
from symprior.core.questions import NewVariables
from symprior.probability.negativity import doubts_about, nonnegative

Judgement = tuple[Outcome, Established]
T = TypeVar("T")
Theorem = Callable[[T, ByTheorem, sp.Basic, Established, Premises], Judgement]


@dataclass(frozen=True)
class Meaning:
    """A formula, in other names, that a name stands for."""

    formula: sp.Basic
    is_answer: bool = False
    up_to_constant: bool = False
    has_mass_one_on: Domains | None = None
    ignores_constants: bool = False  # as the derivative of a logarithm does

    def of(self, known: Established, at: Premises) -> Established:
        """What a line that starts from here establishes."""
        uses_exact = all(at.named(name).is_exact for name in self.formula.atoms(Label))
        is_scale_free = self.ignores_constants or (
            self.has_mass_one_on is not None and not isinstance(self.formula, Label)
        )
        is_exact = known.is_exact and not self.up_to_constant and (uses_exact or is_scale_free)
        mass = self.has_mass_one_on if is_exact else None
        return replace(known, is_exact=is_exact, has_mass_one_on=mass, is_answer=self.is_answer)


def giving(*kinds: str) -> Callable[[Theorem[T]], Theorem[T]]:
    """For a theorem's method: its line must have a name of one of these kinds, and so cannot stand for another."""

    def guarded(theorem: Theorem[T]) -> Theorem[T]:
        def method(
            theory: T, line: ByTheorem, first: sp.Basic, known: Established, at: Premises
        ) -> Judgement:
            is_its_own = line.name is not None and line.name.kind in kinds
            return theorem(theory, line, first, known, at) if is_its_own else ("failed", known)

        return method

    return guarded


class Theory:
    """With no question, as for a lemma, no name has a meaning and nothing is an answer."""

    given_names: Sequence[Label] = ()  # which only `Assume` may introduce
    cites_other_questions = False
    has_definitions = True  # to hold an answer to
    outgrows_its_lines = False  # whether the answer is a density on a wider set than the steps worked on
    may_quote = False  # a person's line, without asserting it
    grants_its_facts = False  # what the question's context assumes, so that an answer need not carry it

    def gives(self, name: Label) -> bool:
        return any(name.key == given.key for given in self.given_names)

    def assumed(self, known: Established, at: Premises) -> Judgement:
        """Whether the question gives this line."""
        return "failed", known

    def defines(self, line: Define) -> bool:
        """Whether the line may say this of its name."""
        return True

    def line(self, line: Line, at: Premises) -> Judgement | None:
        """None leaves it to `lines.py`."""
        return None

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        """A name that has none is a mere abbreviation."""
        return []

    def by_theorem(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        """The theorem "a-b" is the method `by_a_b`. `first` is the line's first formula, resolved."""
        theorem = getattr(self, "by_" + line.theorem.replace("-", "_"), None)
        return ("failed", known) if theorem is None else theorem(line, first, known, at)

    def statement(self, claim: Claim, at: Premises) -> Outcome:
        return statement(claim, at)

    def link(self, left: sp.Basic, right: sp.Basic, at: Premises, variables: Variables) -> Outcome:
        return links.link(left, right, at, variables)

    def support(self, at: Premises) -> Domains:
        """Of the density that is asked for."""
        return last(at.claims(Support)).domains

    def moving(self, at: Premises) -> Variables:
        """The symbols whose ranges the steps work out. Every other keeps the range that the question gave it."""
        return ()

    def doubts(self) -> Conditions:
        """That the question's densities are never negative, wherever that cannot be shown."""
        return ()

    def needs(self, at: Premises) -> Iterable[sp.Basic]:
        """Any other conditions that the question itself puts on an answer."""
        return ()

    def settled(self, condition: sp.Basic, at: Premises) -> sp.Basic:
        """A condition in the symbols that the answer has."""
        return condition

    def answer(self, answer: Answer, at: Premises) -> Outcome | None:
        """None leaves it to `answers.py`."""
        return None

    def decision(self, answer: Decision, at: Premises) -> Outcome:
        return "failed"

    def has_every_conditional(self, at: Premises) -> Outcome:
        return "failed"

    def does_not_exist(self, reason: Reason, at: Premises) -> Outcome:
        return "failed"


class Modelless(Theory):
    """For an argument by counting, which has no model to be held to."""

    has_definitions = False

    def by_counting(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        return "unchecked", known

    def decision(self, answer: Decision, at: Premises) -> Outcome:
        return "unchecked"


def given(joint: Belief | Sampling, name: Label, known: Established, at: Premises) -> Judgement:
    """Whether the line states this density under this name."""
    is_named = known.line.name is not None and known.line.name.key == name.key
    outcome = weakest([required(is_named), links.link(known.value, at.context.adopt(joint.formula), at)])
    is_normalised = isinstance(joint, Belief) and joint.is_normalised
    return outcome, replace(known, has_mass_one_on=joint.domains if is_normalised else None)


def given_line(model: Sampling, known: Established, at: Premises) -> Judgement:
    """Whether the line states the density of one of the model's lines."""
    name = known.line.name
    part = next(
        (part for part in model.parts if name is not None and part.name.key == name.key), model.parts[0]
    )
    return given(part.uncensored, part.name, known, at)


def tails(model: Sampling, name: Label, at: Premises) -> list[Meaning]:
    """What the probability of reaching a limit means."""
    limits = ((part, x, c) for part in model.parts for c in part.factors[0].censoring for x in part.data)
    return [
        Meaning(at.total(part.name, {x: c.tail_of(part.context[x])}))
        for part, x, c in limits
        if c.name(x).key == name.key
    ]


def has_its_tails(model: Sampling, at: Premises) -> Outcome:
    """Whether each tail that the model holds is the one that a premise worked out."""
    limits = ((x, c) for factor in model.factors for c in factor.censoring for x in factor.variables)
    return weakest(
        links.link(at.resolved(put(c.tail, {x: c.limit})), at.resolved(c.name(x)), at) for x, c in limits
    )


def unproved(joint: Belief | Sampling) -> Conditions:
    if joint.is_derived:
        return ()
    if isinstance(joint, Sampling) and joint.is_structured:
        return tuple(doubt for part in joint.parts for doubt in unproved(part.uncensored))
    if isinstance(joint, Sampling):
        variables, context = (*joint.parameters, *joint.data), joint.context
    else:
        variables, context = joint.variables, where_defined(joint)
    return tuple(
        nonnegative(doubt, variables) for doubt in doubts_about(joint.formula, context, "The density")
    )


def is_the_map(claim: Bijection, to: NewVariables, at: Premises) -> Outcome:
    """Whether the claim is about the map that was asked for."""
    asked = {new.symbol.name: at.context.adopt(formula) for new, formula in to}
    return required(
        all(asked.get(y.name) == at.context.adopt(formula) for y, formula in claim.forward.items())
    )


def has_mass_one(model: Sampling, at: Premises) -> bool:
    if model.is_derived:
        return True
    if model.is_structured:
        return all(has_mass_one(part.uncensored, at) for part in model.parts)
    if at.named(model.name).has_mass_one_on is not None:
        return True
    total = unevaluated(model.name, model.data, model.context)
    return any(known.line.source == total and known.value == 1 for known in at.lines)


def divided_by_total(kernel: sp.Expr, domains: Domains, at: Premises, *, is_answer: bool = False) -> Meaning:
    return Meaning(kernel / at.total(kernel, domains), is_answer, has_mass_one_on=domains)


def diverges(integrand: sp.Expr, domains: Domains, at: Premises) -> Outcome:
    """Whether the last premise says that this total is infinite."""
    return weakest(
        [required(last(at.claims(Converges)).condition is sp.false), is_about(integrand, domains, at)]
    )


def is_about(integrand: sp.Expr, domains: Domains, at: Premises) -> Outcome:
    """Whether the last premise on convergence is about a multiple of this total."""
    (claim, step), variables = last(at.stating(Converges)), tuple(map(at.context.adopt, domains))
    same = links.link(at.resolved(integrand), at.resolved(claim.integrand), at, variables)
    return weakest([same, same_support({x: step.context[x] for x in claim.order}, domains, at.context)])
