"""An integral or sum in one variable, and the steps that solve one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sympy as sp

from symprior.algebra.kernels import separate
from symprior.algebra.products import Product, multiplied, product, summed
from symprior.base.derivation import Claim, Step
from symprior.base.display import Terms
from symprior.base.domains import Domain, Span
from symprior.base.integrals import accumulated
from symprior.base.scope import Scope


class Diverges(Exception):
    """A standard integral applies and its condition fails. That settles nothing about a sum of terms."""


@dataclass(frozen=True)
class Problem:
    """The integral of `kernel` over the one span that `scope` gives x. `outer` is the scope it sits in."""

    kernel: Product
    x: sp.Symbol
    scope: Scope = field(repr=False)
    outer: Scope = field(repr=False)

    @property
    def span(self) -> Span:
        return self.scope[self.x].spans[0]

    @property
    def expr(self) -> sp.Expr:
        return accumulated(self.kernel.expr, self.x, self.span)

    def with_integrand(self, integrand: sp.Expr | Product) -> Part:
        form = integrand if isinstance(integrand, Product) else product(integrand, self.scope)
        constant, kernel = separate(form, (self.x,))
        return constant, replace(self, kernel=kernel)

    def over(self, span: Span) -> Problem:
        return replace(self, scope=self.outer.merged(self.scope).narrowed(self.x, Domain((span,))))

    def in_new_variable(self, span: Span) -> Problem:
        """The same setting with a new variable on `span`; its integrand is still to be given."""
        letters = ("k", "j", "m") if span.discrete else ("u", "v", "w", "t")
        name = self.outer.fresh_name(*letters, avoid=[self.x.name])
        x, scope = self.outer.extended(name, Domain((span,)))
        return Problem(Product(), x, scope, self.outer)

    def solved(
        self, rule: str, value: sp.Expr, evidence: Any, conditions: Sequence[sp.Basic] = (), **notes: Any
    ) -> Step:
        claim = Claim("integral", product(value, self.outer).expr, source=self.expr, evidence=evidence)
        return Step(rule, claim, self.scope, notes, conditions=tuple(conditions))


Part = tuple[Product, Problem]  # a constant, times a problem


@dataclass(frozen=True)
class Reduction:
    """A problem rewritten as a combination of others."""

    rule: str
    parts: Sequence[Part]
    evidence: Any
    notes: dict[str, Any] = field(default_factory=dict)
    conditions: tuple[sp.Basic, ...] = ()

    def step(self, source: sp.Expr, lemmas: Sequence[Step], scope: Scope, outer: Scope) -> Step:
        constants = [constant for constant, _ in self.parts]
        pairs = list(zip(constants, lemmas, strict=True))
        value = summed([multiplied([c, product(lemma.output, outer)], outer) for c, lemma in pairs], outer)
        terms = [c.expr * lemma.claim.source for c, lemma in pairs]
        via = Terms(*terms) if len(terms) > 1 else sp.Add(*terms)
        conditions = dict.fromkeys((*self.conditions, *(c for lemma in lemmas for c in lemma.conditions)))
        claim = Claim("integral", value.expr, source=source, via=via, evidence=self.evidence)
        return Step(self.rule, claim, scope, self.notes, tuple(lemmas), tuple(conditions))
