"""Names for the large numbers in a formula, so that no factorial of one is ever worked out."""

from __future__ import annotations

import sympy as sp

from symprior.api.reading.inputs import Declarations
from symprior.core.contents import nodes_in
from symprior.core.context import Context, Variable
from symprior.core.domains import Domain
from symprior.core.sizes import large_part
from symprior.parsing.functions import Large

_NEAR = 12
_FINEST_EXPONENT = 20  # the largest denominator of an exponent that is left as it is


def with_names_declared(formula: sp.Expr, declarations: Declarations) -> sp.Expr:
    """Name each large number in an exponent or a factorial, in the formula and at the ends of the ranges."""
    places = [p.exp for p in nodes_in(formula, sp.Pow)]
    places += [
        arg for call in nodes_in(formula, sp.gamma, sp.factorial, sp.binomial, sp.beta) for arg in call.args
    ]
    large = {n: n for n in map(large_part, places) if n} | {s: s.value for s in nodes_in(formula, Large)}
    large |= {n: n for n in _fine_exponents(formula)}
    if not large:
        return formula
    names = {value: _in_names(value, declarations) for value in sorted(set(large.values()))}
    ends = {n + shift: name + shift for shift in (1, 0) for n, name in names.items()}
    for key, (symbol, values, role) in declarations.entries.items():
        if isinstance(values, sp.Range):
            declarations.entries[key] = symbol, values.xreplace(ends), role
    changes = {number: names[value] for number, value in large.items()}
    return formula.xreplace(changes | {-number: -name for number, name in changes.items()})


def _fine_exponents(formula: sp.Expr) -> list[sp.Rational]:
    """The sizes of the decimal exponents, if one is inside a sum: 1 + x^2.37 is a polynomial of degree 237."""
    if not any(is_fine(exponent) for exponent in inner_exponents(formula)):
        return []
    return [abs(power.exp) for power in nodes_in(formula, sp.Pow) if is_fine(power.exp)]


def inner_exponents(formula: sp.Expr) -> set[sp.Expr]:
    holders = [
        *nodes_in(formula, sp.exp),
        *(power.base for power in nodes_in(formula, sp.Pow) if power.base.is_Add),
    ]
    return {power.exp for holder in holders for power in nodes_in(holder, sp.Pow)}


def is_fine(number: sp.Expr) -> bool:
    return bool(number.is_Rational and number.q > _FINEST_EXPONENT)


def _in_names(value: sp.Rational, declarations: Declarations) -> sp.Expr:
    """N + 1 or N - M where those are near, so that the algebra sees how the numbers are related."""
    named = {s.name: v for s, v in declarations.inherited.numbers.items()} | declarations.meanings
    known = [
        (sp.Symbol(name), v) for name, v in named.items() if v.is_Rational and (abs(v) > _NEAR or v.q > 2)
    ]
    pairs = [(a + way * b, v + way * w) for a, v in known for b, w in known for way in (1, -1) if a != b]
    for name, near in (*known, *pairs):
        if (value - near).q <= 2 and abs(value - near) <= _NEAR:
            return name + value - near
    return declarations.name_number(
        value, "N", sp.S.Naturals if value.is_Integer else sp.Interval.open(0, sp.oo)
    )


def with_numbers_named(formula: sp.Expr, context: Context) -> tuple[sp.Expr, Context]:
    """A person's formula with its large numbers named, and `context` with those names."""
    declarations = Declarations(context)
    formula = with_names_declared(formula, declarations)
    if declarations.meanings:
        context = (
            Context.of(
                Variable(symbol, Domain.from_set(values), meaning=declarations.meanings[name])
                for name, (symbol, values, _) in declarations.entries.items()
            )
            .merged(context)
            .assuming(*context.facts)
        )
    return formula, context
