"""The numbers that multiply matrices. SymPy works on them with every node of ours hidden from it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

import sympy as sp

from symprior.core.caches import cached
from symprior.core.matrices import numbers_of_matrices


def through_symbols(work: Callable[[sp.Expr], sp.Expr], expr: sp.Expr) -> sp.Expr:
    others = expr.atoms(sp.Piecewise, sp.Integral, sp.Sum, sp.Product)  # nothing may be taken out of these
    whole = [*numbers_of_matrices(expr), *sorted(others, key=sp.default_sort_key)]
    hidden = {node: sp.Symbol(f"_node{k}", real=True) for k, node in enumerate(whole)}
    return work(expr.xreplace(hidden)).xreplace({symbol: node for node, symbol in hidden.items()})


@cached
def neat(number: sp.Expr) -> sp.Expr:
    """0 if it cancels; otherwise factored, unless that is longer."""
    if not any(part.is_Add for part in sp.preorder_traversal(number)):
        return number
    return through_symbols(lambda e: min(_factored(e), e, key=sp.count_ops), number)


def _factored(expr: sp.Expr) -> sp.Expr:
    """With no new minus sign in front: 1 - p² does not become -(p - 1)(p + 1)."""
    powers = {p: sp.Dummy() for p in expr.atoms(sp.Pow) if not p.exp.is_Integer}
    hidden = expr.xreplace(powers)
    number, rest = sp.factor(hidden).as_coeff_mul()
    factors = [factor.as_base_exp() for factor in rest]
    differences = [b for b, e in factors if e.is_odd and len(set(map(is_negative, sp.Add.make_args(b)))) > 1]
    turned = [base for base in differences if -base in hidden.atoms(sp.Add)]
    if is_negative(number * (-1) ** len(turned)) and not is_negative(hidden):
        turned += [base for base in differences if base not in turned][:1]
    found = sp.Mul(number * (-1) ** len(turned), *((-b if b in turned else b) ** e for b, e in factors))
    return found.xreplace({dummy: power for power, dummy in powers.items()})


def common_factor(numbers: Sequence[sp.Expr]) -> sp.Expr:
    """What all of them plainly have. Fractions are not cleared: P + A/v stays as it is."""
    rationals, powers = zip(*(_powers(number) for number in numbers), strict=True)
    size = abs(rationals[0]) if len(set(map(abs, rationals))) == 1 else sp.S.One
    shared = (
        base ** min((own[base] for own in powers), key=abs)
        for base in powers[0]
        if all(base in own and own[base] * powers[0][base] > 0 for own in powers)
    )
    return sp.Mul(size, *shared)


def _powers(number: sp.Expr) -> tuple[sp.Expr, dict[sp.Expr, sp.Expr]]:
    rational, factors = number.as_coeff_mul()
    pairs = (f.args if f.is_Pow and f.exp.is_Rational else (f, sp.S.One) for f in factors)
    return rational, dict(pairs)


def divided(number: sp.Expr, factor: sp.Expr) -> sp.Expr:
    """Factor by factor, since SymPy would multiply 2(a + b) out before it could cancel."""
    return functools.reduce(lambda left, part: left / part, reversed(sp.Mul.make_args(factor)), number)


def is_negative(number: sp.Expr) -> bool:
    """As it is written."""
    return all(term.as_coeff_Mul()[0] < 0 for term in sp.Add.make_args(number))
