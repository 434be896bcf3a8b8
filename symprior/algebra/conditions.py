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
from symprior.core.arrays import IndexSum, OverIndex
from symprior.core.context import Context
from symprior.core.data_product import NUMERICAL
from symprior.core.domains import End
from symprior.core.joint import Belief
from symprior.numeric.floats import Floats
from symprior.numeric.points import sample

Values = Mapping[sp.Symbol, sp.Expr]
Test = Callable[[Values, Context], bool]  # of the symbols that are pinned by an equality, and the context

_MOST_SPLITS = 10
_RELATIONS = {
    frozenset({1}): sp.Gt, frozenset({0, 1}): sp.Ge, frozenset({0}): sp.Eq,
    frozenset({-1}): sp.Lt, frozenset({-1, 0}): sp.Le, frozenset({-1, 1}): sp.Ne,
}  # fmt: skip
_BORDERLINE = T * Growth.of(2) * Growth.of(3) * Growth.of(4)  # 1/(t log t log log t ...) just diverges


def is_integrable(growth: Growth, end: End, context: Context) -> bool:
    """Bertrand's test. At a finite end, x - end = ±1/t brings the factor 1/t²."""
    jacobian = Growth() if end.point.is_infinite else Growth.of(1, sp.Integer(-2))
    return (growth * jacobian * _BORDERLINE).trend(context) < 0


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


def parts_of(*conditions: sp.Basic) -> tuple[sp.Basic, ...]:
    """Each of the conditions that must all hold, once."""
    return tuple(
        dict.fromkeys(
            p for c in conditions for p in (c.args if isinstance(c, sp.And) else [c]) if p is not sp.true
        )
    )


def positive_parts(conditions: Iterable[sp.Basic]) -> list[sp.Expr]:
    """The formulas that the strict inequalities among `conditions` make positive."""
    parts = beyond_the_design(part for condition in conditions for part in sp.And.make_args(condition))
    nonzero = [(part.lhs - part.rhs) ** 2 for part in parts if isinstance(part, sp.Ne)]
    return [part.gts - part.lts for part in parts if isinstance(part, sp.Gt | sp.Lt)] + nonzero


def where_defined(density: Belief) -> Context:
    return density.context.assuming(*positive_parts(density.conditions))


def undecided_part(expr: sp.Expr, context: Context) -> sp.Expr:
    """`expr` without its factors that are known to be positive."""
    form = product(expr, context)
    open_ = {b: e for b, e in form.powers.items() if sign(b, context) != frozenset({1})}
    return sp.sign(form.number) * tidy(form.only(open_).expr, context)


def where_not_zero(expr: sp.Expr, variables: Iterable[sp.Symbol], context: Context) -> list[sp.Basic]:
    """Conditions that rule out the values of the other symbols at which a constant factor is 0."""
    constant, kernel = separate(product(expr, context), tuple(variables))
    designs = {
        base: power for base, power in kernel.powers.items() if base.has(OverIndex)
    }  # as if all xᵢ are equal
    return [
        relation(base, frozenset({-1, 1}))
        for base, power in {**constant.powers, **designs}.items()
        if base.free_symbols and power.is_positive and 0 in sign(base, context) and _has_zeros(base, context)
    ]


def beyond_the_design(conditions: Iterable[sp.Basic]) -> list[sp.Basic]:
    """Without those that say the covariates vary enough. Where they do not, there is no prior on any scale."""
    return [
        condition
        for condition in conditions
        if not (isinstance(condition, sp.Ne) and condition.has(OverIndex))
    ]


def _has_zeros(base: sp.Expr, context: Context) -> bool:
    """Of a formula not shown to keep its sign. Most special functions do keep it, and want no condition."""
    if base.is_polynomial() or isinstance(base, sp.Abs) or base.has(OverIndex):
        return True
    values = {} if base.has(*NUMERICAL) else sample(context, wide=True)
    return bool(values) and {-1, 1} <= set(np.ravel(Floats(values).logged(base)[0]))


def condition_for(test: Test, context: Context, pinned: Values | None = None, depth: int = 0) -> sp.Basic:
    pinned = pinned or {}
    try:
        return sp.true if test(pinned, context) else sp.false
    except NeedSign as need:
        open_ = [b for b in product(need.expr, context).powers if len(sign(b, context)) > 1]
        if depth == _MOST_SPLITS or not open_ or not open_[0].free_symbols:
            raise
        pivot = open_[0].args[0] if isinstance(open_[0], sp.Abs) else open_[0]
        outcomes: dict[sp.Basic, set[int]] = {}
        for side in sorted(sign(pivot, context), reverse=True):
            for values, cell in _branches(pivot, side, pinned, context, need):
                outcomes.setdefault(condition_for(test, cell, values, depth + 1), set()).add(side)
    if len(outcomes) == 1:
        return next(iter(outcomes))
    return sp.Or(*(sp.And(relation(pivot, frozenset(sides)), outcome) for outcome, sides in outcomes.items()))


def _branches(
    pivot: sp.Expr, side: int, pinned: Values, context: Context, need: NeedSign
) -> list[tuple[Values, Context]]:
    if side:
        return [(pinned, context.assuming(side * pivot))]
    if isinstance(pivot, IndexSum):
        return [({**pinned, pivot: sp.S.Zero}, context)]
    for x in reversed(context.ordered(pivot.free_symbols)):
        try:
            roots = solve(pivot, sp.S.Zero, x, context)
        except Unsolved:
            continue
        if len(roots) == 1:
            value = {x: roots[0].value}
            facts = tuple(fact.xreplace(value) for fact in context.facts)
            if any(sign(f, Context(context.declarations)) <= NONPOSITIVE for f in facts):
                return []
            earlier = {s: v.xreplace(value) for s, v in pinned.items()}
            return [
                (
                    {**earlier, **value},
                    Context(context.declarations, tuple(f for f in facts if f.free_symbols)),
                )
            ]
    raise need
