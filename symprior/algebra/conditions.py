"""The exact condition under which a test holds, found by splitting on every sign that it asks for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

import numpy as np
import sympy as sp

from symprior.algebra.equations import Unsolved, solve
from symprior.algebra.growth import Growth, T
from symprior.algebra.kernels import separate
from symprior.algebra.positivity import NONPOSITIVE, Signs
from symprior.algebra.products import product
from symprior.algebra.signs import NeedSign, sign
from symprior.algebra.tidy import tidy
from symprior.base.data_product import NUMERICAL
from symprior.base.evidence import End
from symprior.base.numeric.floats import Floats
from symprior.base.numeric.points import sample
from symprior.base.scope import Scope

Values = Mapping[sp.Symbol, sp.Expr]
Test = Callable[[Values, Scope], bool]  # of the symbols that are pinned by an equality, and the scope

_MOST_SPLITS = 10
_RELATIONS = {
    frozenset({1}): sp.Gt, frozenset({0, 1}): sp.Ge, frozenset({0}): sp.Eq,
    frozenset({-1}): sp.Lt, frozenset({-1, 0}): sp.Le, frozenset({-1, 1}): sp.Ne,
}  # fmt: skip
_BORDERLINE = T * Growth.of(2) * Growth.of(3) * Growth.of(4)  # 1/(t log t log log t ...) just diverges


def is_integrable(growth: Growth, end: End, scope: Scope) -> bool:
    """Bertrand's test. At a finite end, x - end = ±1/t brings the factor 1/t²."""
    jacobian = Growth() if end.point.is_infinite else Growth.of(1, sp.Integer(-2))
    return (growth * jacobian * _BORDERLINE).trend(scope) < 0


def relation(expr: sp.Expr, signs: Signs = frozenset({1})) -> sp.Basic:
    """`expr` compared with 0, with its negative terms moved across: y < n."""
    terms = sp.Add.make_args(expr)
    right = -sp.Add(*(term for term in terms if term.could_extract_minus_sign()))
    left = expr + right
    if not right.free_symbols and left.is_Add:
        constant = left.as_coeff_Add()[0]
        left, right = left - constant, right - constant
    found = _RELATIONS[signs](left, right)
    return found.reversed if found.is_Relational and left.is_number else found


def positive_parts(conditions: Iterable[sp.Basic]) -> list[sp.Expr]:
    """The formulas that the strict inequalities among `conditions` make positive."""
    parts = [part for condition in conditions for part in sp.And.make_args(condition)]
    nonzero = [(part.lhs - part.rhs) ** 2 for part in parts if isinstance(part, sp.Ne)]
    return [part.gts - part.lts for part in parts if isinstance(part, sp.Gt | sp.Lt)] + nonzero


def undecided_part(expr: sp.Expr, scope: Scope) -> sp.Expr:
    """`expr` without its factors that are known to be positive."""
    form = product(expr, scope)
    open_ = {b: e for b, e in form.powers.items() if sign(b, scope) != frozenset({1})}
    return sp.sign(form.number) * tidy(form.only(open_).expr, scope)


def where_not_zero(expr: sp.Expr, variables: Iterable[sp.Symbol], scope: Scope) -> list[sp.Basic]:
    """Conditions that rule out the values of the other symbols at which a constant factor is 0."""
    constant = separate(product(expr, scope), tuple(variables))[0]
    return [
        relation(base, frozenset({-1, 1}))
        for base, power in constant.powers.items()
        if base.free_symbols and power.is_positive and 0 in sign(base, scope) and _has_zeros(base, scope)
    ]


def _has_zeros(base: sp.Expr, scope: Scope) -> bool:
    """Of a formula not shown to keep its sign. Most special functions do keep it, and want no condition."""
    if base.is_polynomial() or isinstance(base, sp.Abs):
        return True
    values = {} if base.has(*NUMERICAL) else sample(scope, wide=True)
    return bool(values) and {-1, 1} <= set(np.ravel(Floats(values).logged(base)[0]))


def condition_for(test: Test, scope: Scope, pinned: Values | None = None, depth: int = 0) -> sp.Basic:
    pinned = pinned or {}
    try:
        return sp.true if test(pinned, scope) else sp.false
    except NeedSign as need:
        open_ = [b for b in product(need.expr, scope).powers if len(sign(b, scope)) > 1]
        if depth == _MOST_SPLITS or not open_ or not open_[0].free_symbols:
            raise
        pivot = open_[0].args[0] if isinstance(open_[0], sp.Abs) else open_[0]
        outcomes: dict[sp.Basic, set[int]] = {}
        for side in sorted(sign(pivot, scope), reverse=True):
            for values, cell in _branches(pivot, side, pinned, scope, need):
                outcomes.setdefault(condition_for(test, cell, values, depth + 1), set()).add(side)
    if len(outcomes) == 1:
        return next(iter(outcomes))
    return sp.Or(*(sp.And(relation(pivot, frozenset(sides)), outcome) for outcome, sides in outcomes.items()))


def _branches(
    pivot: sp.Expr, side: int, pinned: Values, scope: Scope, need: NeedSign
) -> list[tuple[Values, Scope]]:
    if side:
        return [(pinned, scope.assuming(side * pivot))]
    for x in reversed(scope.ordered(pivot.free_symbols)):
        try:
            roots = solve(pivot, sp.S.Zero, x, scope)
        except Unsolved:
            continue
        if len(roots) == 1:
            value = {x: roots[0].value}
            facts = tuple(fact.xreplace(value) for fact in scope.facts)
            if any(sign(f, Scope(scope.declarations)) <= NONPOSITIVE for f in facts):
                return []
            earlier = {s: v.xreplace(value) for s, v in pinned.items()}
            return [
                ({**earlier, **value}, Scope(scope.declarations, tuple(f for f in facts if f.free_symbols)))
            ]
    raise need
