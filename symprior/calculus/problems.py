"""An integral or sum in one variable, and the steps that solve one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import sympy as sp

from symprior.algebra.kernels import separate
from symprior.algebra.products import Product, multiplied, product, summed, written
from symprior.core import build
from symprior.core.caches import cached
from symprior.core.claims import Integral
from symprior.core.context import Context
from symprior.core.display import Terms
from symprior.core.domains import Domain, Span
from symprior.core.integrals import accumulated
from symprior.core.moves import Move
from symprior.core.record import Finding, Lemma, Notes


class Diverges(Exception):
    """A standard integral applies and its condition fails. That settles nothing about a sum of terms."""


@dataclass(frozen=True)
class Problem:
    """The integral of `kernel` over the one span that `context` gives x. `outer` is the context it sits in."""

    kernel: Product
    x: sp.Symbol
    context: Context = field(repr=False)
    outer: Context = field(repr=False)

    @property
    def span(self) -> Span:
        return self.context[self.x].spans[0]

    @property
    def expr(self) -> sp.Expr:
        return accumulated(self.kernel.expr, self.x, self.span)

    def with_integrand(self, integrand: sp.Expr | Product) -> Part:
        form = integrand if isinstance(integrand, Product) else product(integrand, self.context)
        constant, kernel = separate(form, (self.x,))
        return constant, replace(self, kernel=kernel)

    def over(self, span: Span) -> Problem:
        return replace(self, context=self.outer.merged(self.context).narrowed(self.x, Domain((span,))))

    def in_new_variable(self, span: Span) -> Problem:
        """The same setting with a new variable on `span`; its integrand is still to be given."""
        letters = ("k", "j", "m") if span.discrete else ("u", "v", "w", "t")
        name = self.outer.fresh_name(*letters, avoid=[self.x.name])
        x, context = self.outer.extended(name, Domain((span,)))
        return Problem(Product(), x, context, self.outer)

    def solved(
        self, rule: str, value: sp.Expr, move: Move, conditions: Sequence[sp.Basic] = (), **notes: object
    ) -> Lemma:
        value = written(product(value, self.outer), self.outer)
        claim = Integral(value, source=self.expr, move=move, conditions=tuple(conditions))
        return Finding(rule, claim, self.context, notes)


def once_per_integrand(solver: Callable[[Problem], Lemma | None]) -> Callable[[Problem], Lemma | None]:
    return cached(
        solver, lambda problem: (problem.kernel.expr, problem.x, problem.span, problem.context.lineage)
    )


Part = tuple[Product, Problem]  # a constant, times a problem


@dataclass(frozen=True)
class Reduction:
    """A problem rewritten as a combination of others."""

    rule: str
    parts: Sequence[Part]
    move: Move
    notes: Notes = field(default_factory=dict)
    conditions: tuple[sp.Basic, ...] = ()

    def step(self, source: sp.Expr, lemmas: Sequence[Lemma], context: Context, outer: Context) -> Lemma:
        constants = [constant for constant, _ in self.parts]
        pairs = list(zip(constants, lemmas, strict=True))
        value = summed([multiplied([c, product(lemma.output, outer)], outer) for c, lemma in pairs], outer)
        terms = [build.mul(c.expr, lemma.claim.source) for c, lemma in pairs]
        via = Terms(*terms) if len(terms) > 1 else sp.Add(*terms)
        conditions = dict.fromkeys((*self.conditions, *(c for lemma in lemmas for c in lemma.conditions)))
        claim = Integral(
            written(value, outer), source=source, via=via, move=self.move, conditions=tuple(conditions)
        )
        return Finding(self.rule, claim, context, self.notes, tuple(lemmas))
