"""One step in the light of its premises, which are all that it may use."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import sympy as sp

from symprior.algebra.blocks import volume_of
from symprior.algebra.conditions import positive_parts
from symprior.algebra.elimination import determinant
from symprior.algebra.limits import limit
from symprior.core import build
from symprior.core.arrays import Blocks, OverIndex
from symprior.core.caches import cached
from symprior.core.claims import Bijection, ByTheorem, Claim, Conditions, Line
from symprior.core.contents import has, nodes_in
from symprior.core.context import Context
from symprior.core.display import At, Det, Label, Partial, plain
from symprior.core.domains import Domain, End
from symprior.core.integrals import put, unevaluated
from symprior.core.record import Record, Step
from symprior.core.repeats import closed, opened

C = TypeVar("C", bound=Claim)
T = TypeVar("T")
Domains = Mapping[sp.Symbol, Domain]


@dataclass(frozen=True)
class Established:
    """What a checked line established, with the names in it replaced by their values."""

    line: Line
    context: Context
    value: sp.Basic
    source: sp.Basic | None = None
    is_exact: bool = True  # and not only up to a constant
    has_mass_one_on: Domains | None = None
    is_answer: bool = False  # its name has been shown to mean what the question asks for

    def needs(self, context: Context) -> Conditions:
        """Beyond what `context` assumes."""
        facts = (fact for fact in map(context.adopt, self.context.facts) if fact not in context.facts)
        return *self.line.conditions, *(sp.Gt(fact, 0) for fact in facts)


class Premises:
    def __init__(self, step: Step, record: Record, known: Mapping[int, Established]) -> None:
        self.step, self.record, self.context = step, record, step.context
        if isinstance(step.claim, Line):
            self.context = step.context.assuming(*positive_parts(step.claim.conditions))
        elif isinstance(step.claim, Bijection):
            self.context = step.context.assuming(*step.claim.needs)
        self.steps = [record.steps[k] for k in step.premises]
        self.lines = [known[k] for k in sorted(step.premises) if k in known]
        self._named = {line.line.name.key: line for line in self.lines if line.line.name is not None}

    @property
    def cases(self) -> Conditions:
        """Of a theorem's piecewise line, whose lemmas may each serve one piece."""
        source = self.step.claim.source if isinstance(self.step.claim, ByTheorem) else None
        return tuple(piece.cond for piece in source.args) if isinstance(source, sp.Piecewise) else ()

    def stating(self, kind: type[C]) -> list[tuple[C, Step]]:
        """The premises of one kind, in the order of the record."""
        return [(s.claim, s) for s in sorted(self.steps, key=lambda s: s.id) if isinstance(s.claim, kind)]

    def claims(self, kind: type[C]) -> list[C]:
        return [claim for claim, _ in self.stating(kind)]

    def behind(self, step: Step) -> list[Claim]:
        """What one of the premises rests on in its turn, its question first."""
        return [self.record.steps[k].claim for k in step.premises]

    def knows(self, formula: sp.Basic) -> bool:
        return all(name.key in self._named for name in nodes_in(formula, Label))

    def named(self, name: Label) -> Established:
        if name.key not in self._named:
            raise Unfounded
        return self._named[name.key]

    def resolved(self, shown: sp.Basic) -> sp.Basic:
        """Names become their values, and inert nodes are carried out."""
        return self._carried_out(self.context.adopt(plain(shown)))

    def _carried_out(self, expr: sp.Basic) -> sp.Basic:
        if isinstance(expr, Label):
            return self.context.adopt(self.named(expr).value)
        if not expr.has(Label, Partial, Det, At, sp.Limit, sp.Derivative):
            return expr
        if isinstance(expr, sp.MatrixBase):
            return expr.applyfunc(self._carried_out)
        if isinstance(expr, OverIndex) and has(expr, Label):
            term, indices, _ = opened(expr, self.context)
            return closed(type(expr), self._carried_out(term), indices, self.context)
        args = [self._carried_out(arg) for arg in expr.args]
        if isinstance(expr, Partial):
            return differentiated(*args)
        if isinstance(expr, sp.Derivative):
            return differentiated(args[0], *expr.variables)
        if isinstance(expr, Det) and isinstance(args[0], Blocks):
            return volume_of(args[0], self.context)
        if isinstance(expr, Det):
            return args[0].det(method="berkowitz") if args[0].rows < 4 else determinant(args[0], self.context)
        if isinstance(expr, At):
            return put(args[0], dict(zip(args[1], args[2], strict=True)))
        if isinstance(expr, sp.Limit):
            return limit(args[0], End(args[1], args[2], -1), self.context)
        if expr.is_Mul and any(isinstance(arg, sp.MatrixBase) for arg in args):
            return sp.prod(args)
        return build.rebuilt(expr, args)

    def total(self, integrand: sp.Expr, domains: Domains) -> sp.Expr:
        """The integral or sum over these domains."""
        context = self.context.on(adopted(domains, self.context))
        return unevaluated(context.adopt(integrand), [context.adopt(x) for x in domains], context)


class Unfounded(Exception):
    """The step uses something that none of its premises gives."""


def last(found: Iterable[T]) -> T:
    if not (items := list(found)):
        raise Unfounded
    return items[-1]


def adopted(domains: Domains, context: Context) -> Domains:
    """In the context's own symbols."""
    return {context.adopt(x): domain.map(context.adopt) for x, domain in domains.items()}


def differentiated(expr: sp.Expr, *by: sp.Symbol) -> sp.Expr:
    """By SymPy's own rules, almost everywhere."""
    expr = expr.replace(
        lambda node: isinstance(node, sp.Max | sp.Min), lambda node: node.rewrite(sp.Piecewise)
    )
    for x in by:
        expr = _derivative(expr, x)
    return expr


@cached
def _derivative(expr: sp.Expr, x: sp.Symbol) -> sp.Expr:
    # SymPy differentiates |u| through re and im unless it can see that u is real.
    real = {node: sp.Dummy(real=True) for node in nodes_in(expr, sp.Abs, sp.sign) if node.has_free(x)}
    outermost = {
        node: d for node, d in real.items() if not any(node != other and other.has(node) for other in real)
    }
    hidden = expr.xreplace(outermost)
    total = hidden.diff(x)
    for node, dummy in outermost.items():
        if isinstance(node, sp.Abs):
            total += hidden.diff(dummy) * sp.sign(node.args[0]) * _derivative(node.args[0], x)
    return total.xreplace({dummy: node for node, dummy in outermost.items()})
