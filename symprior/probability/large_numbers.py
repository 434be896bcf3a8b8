"""Names for the large numbers in a formula, so that no factorial of one is ever worked out."""

from __future__ import annotations

import sympy as sp

from symprior.base.domains import Domain
from symprior.base.scope import Declaration, Scope
from symprior.base.sizes import large_part
from symprior.parsing.functions import Large
from symprior.probability.inputs import Declarations

_NEAR = 12


def with_names_declared(formula: sp.Expr, declarations: Declarations) -> sp.Expr:
    """Name each large number in an exponent or a factorial, in the formula and at the ends of the ranges."""
    places = [p.exp for p in formula.atoms(sp.Pow)]
    places += [
        arg for call in formula.atoms(sp.gamma, sp.factorial, sp.binomial, sp.beta) for arg in call.args
    ]
    large = {n: n for n in map(large_part, places) if n} | {s: s.value for s in formula.atoms(Large)}
    names = {value: _in_names(value, declarations) for value in sorted(set(large.values()))}
    ends = {n + shift: name + shift for shift in (1, 0) for n, name in names.items()}
    for key, (symbol, values, role) in declarations.entries.items():
        if isinstance(values, sp.Range):
            declarations.entries[key] = symbol, values.xreplace(ends), role
    changes = {number: names[value] for number, value in large.items()}
    return formula.xreplace(changes | {-number: -name for number, name in changes.items()})


def _in_names(value: sp.Rational, declarations: Declarations) -> sp.Expr:
    """N + 1 or N - M where those are near, so that the algebra sees how the numbers are related."""
    named = {s.name: v for s, v in declarations.inherited.numbers.items()} | declarations.meanings
    known = [(sp.Symbol(name), v) for name, v in named.items() if v.is_Rational and abs(v) > _NEAR]
    pairs = [(a + way * b, v + way * w) for a, v in known for b, w in known for way in (1, -1) if a != b]
    for name, near in (*known, *pairs):
        if (value - near).q <= 2 and abs(value - near) <= _NEAR:
            return name + value - near
    return declarations.name_number(
        value, "N", sp.S.Naturals if value.is_Integer else sp.Interval.open(0, sp.oo)
    )


def with_numbers_named(formula: sp.Expr, scope: Scope) -> tuple[sp.Expr, Scope]:
    """A person's formula with its large numbers named, and `scope` with those names."""
    declarations = Declarations(scope)
    formula = with_names_declared(formula, declarations)
    if declarations.meanings:
        scope = (
            Scope.of(
                Declaration(symbol, Domain.from_set(values), meaning=declarations.meanings[name])
                for name, (symbol, values, _) in declarations.entries.items()
            )
            .merged(scope)
            .assuming(*scope.facts)
        )
    return formula, scope
