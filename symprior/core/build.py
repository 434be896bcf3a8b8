"""The trees that SymPy's constructors give, at a fraction of their cost.

Those spend most of their time asking whether a part may be infinite, complex or secretly 0. For ordinary parts the
answer is known, and the node is made directly. Anything else is left to SymPy. tests/test_build.py compares the two.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping

import sympy as sp

from symprior.core.caches import as_sympy_does
from symprior.core.contents import has, is_ordinary, symbols_in

_ZERO, _ONE, _MINUS_ONE = sp.S.Zero, sp.S.One, sp.S.NegativeOne
_IN_ORDER = functools.cmp_to_key(as_sympy_does(sp.Basic.compare))


# When SymPy leaves a call as it is, given that its last argument has a symbol.
_LEFT_ALONE: dict[type, Callable[..., bool]] = {
    sp.exp: lambda u: not has(u, sp.log),
    sp.log: lambda u: not isinstance(u, sp.exp),
    **dict.fromkeys(
        (sp.sin, sp.cos, sp.erf),
        lambda u: not (has(u, type(sp.pi), sp.Function) or u.could_extract_minus_sign()),
    ),
    sp.gamma: lambda u: True,
    sp.factorial: lambda u: True,
    sp.polygamma: lambda order, u: order.is_Integer and order.p >= 0,
    # SymPy would first simplify u, to see if it is 1.
    sp.polylog: lambda order, u: order.is_Integer and order.p >= 2,
}


def _joined(kind: type[sp.Add | sp.Mul], number: sp.Rational, parts: list[sp.Expr]) -> sp.Expr:
    parts.sort(key=_IN_ORDER)
    return _node(kind, *parts) if number is kind.identity else _node(kind, number, *parts)


@as_sympy_does
def _node(kind: type[sp.Add | sp.Mul], *args: sp.Expr) -> sp.Expr:
    """One object for equal formulas, which are then compared at a glance."""
    return kind._from_args(args, True)


@as_sympy_does
def add(*terms: sp.Expr) -> sp.Expr:
    if len(terms) == 1:
        return terms[0]
    if len(terms) == 2 and (terms[0] is _ZERO or terms[1] is _ZERO):
        return terms[terms[0] is _ZERO]
    if len(terms) == 2 and terms[0].is_Rational and terms[1].is_Rational:
        return terms[0] + terms[1]
    if not is_ordinary(*terms):
        return sp.Add(*terms)
    number = _ZERO
    alike: dict[sp.Expr, list[sp.Expr]] = {}
    pending = list(terms)
    for term in pending:
        if term.is_Add:
            pending += term.args
        elif term.is_Rational:
            number = term if number is _ZERO else number + term
        else:
            alike.setdefault(term.as_coeff_Mul()[1], []).append(term)
    parts = []
    for monomial, group in alike.items():
        if len(group) == 1:
            parts += group
        elif monomial.is_Add:
            return sp.Add(*terms)
        elif amount := sum(term.as_coeff_Mul()[0] for term in group):
            parts.append(mul(amount, monomial))
    return _joined(sp.Add, number, parts)


@as_sympy_does
def mul(*factors: sp.Expr) -> sp.Expr:
    if len(factors) == 1:
        return factors[0]
    if len(factors) == 2 and (factors[0] is _ONE or factors[1] is _ONE):
        return factors[factors[0] is _ONE]
    if len(factors) == 2 and factors[0].is_Rational and factors[1].is_Rational:
        return factors[0] * factors[1]
    found = _product(list(factors)) if is_ordinary(*factors) else None
    return sp.Mul(*factors) if found is None else found


def _product(pending: list[sp.Expr]) -> sp.Expr | None:
    number, numeric = _ONE, []
    alike: dict[tuple[sp.Expr, sp.Expr], list[sp.Expr]] = {}
    for factor in pending:
        if factor.is_Mul:
            pending += factor.args
        elif factor.is_Rational:
            number = factor if number is _ONE else number * factor
        elif factor.is_Pow and factor.base.is_Rational:
            numeric.append(factor)
        else:
            base, exponent = base_and_exponent(factor)
            alike.setdefault((base, _ONE if exponent.is_Rational else exponent.as_coeff_Mul()[1]), []).append(
                factor
            )
    if number is _ZERO:
        return _ZERO
    if not all(factor.base.is_Integer and factor.base.p > 1 for factor in numeric):
        return None
    amount, roots = sp.Mul(*numeric).as_coeff_mul() if len(numeric) > 1 else (_ONE, numeric)
    number, parts = number if amount is _ONE else number * amount, list(roots)
    for (base, _), group in alike.items():
        if len(group) > 1:
            if base.is_Mul or base.is_Pow or isinstance(base, sp.exp | sp.Abs | sp.sign):
                return None  # its power may come apart, and merge with other factors
            group = [power(base, add(*(base_and_exponent(factor)[1] for factor in group)))]
        parts += [factor for factor in group if factor is not _ONE]
    if len(parts) == 1 and parts[0].is_Add and number is not _ONE:
        return add(*(_scaled(number, term) for term in parts[0].args))
    return _joined(sp.Mul, number, parts)


def _scaled(number: sp.Rational, term: sp.Expr) -> sp.Expr:
    amount, factors = term.as_coeff_mul()
    return _joined(sp.Mul, number * amount, list(factors))


def base_and_exponent(expr: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    if expr.is_Pow:
        return expr.args
    return (sp.E, expr.args[0]) if type(expr) is sp.exp else (expr, _ONE)


def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    return base if exponent is _ONE else _power(base, exponent)


@as_sympy_does
def _power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    if exponent is _ZERO:
        return _ONE
    if base.is_Rational and base.p and exponent is _MINUS_ONE:
        return sp.Rational(base.q, base.p)
    if base is _ONE and exponent.is_Rational:
        return _ONE
    if not is_ordinary(base, exponent):
        return sp.Pow(base, exponent)
    if base is sp.E:
        return call(sp.exp, exponent)
    if has(exponent, sp.log):  # b^(u/log b) is e^u
        return sp.Pow(base, exponent)
    if exponent.is_Integer or ((exponent.is_Rational or not base.is_Mul) and _is_positive_monomial(base)):
        if base.is_Mul:
            return mul(*(power(factor, exponent) for factor in base.args))
        if (inner := base_and_exponent(base))[0] is not base and not inner[0].is_Rational:
            return power(inner[0], mul(inner[1], exponent))
    if not _stays_as_it_is(base, exponent):
        return sp.Pow(base, exponent)
    node = sp.Expr.__new__(sp.Pow, base, exponent)
    node.is_commutative = True
    return node


def _is_positive_monomial(expr: sp.Expr) -> bool:
    powers = map(base_and_exponent, sp.Mul.make_args(expr))
    return all(
        base.is_Atom and base.is_positive and (exponent is _ONE if base.is_Rational else _is_real(exponent))
        for base, exponent in powers
    )


def _is_real(expr: sp.Expr) -> bool:
    if expr.is_Atom:
        return expr.is_Rational or bool(expr.is_real)
    if expr.is_Add or expr.is_Mul:
        return all(map(_is_real, expr.args))
    is_polynomial = expr.is_Pow and expr.exp.is_Integer and expr.exp.p > 0
    return _is_real(expr.base) if is_polynomial else _is_positive_monomial(expr)


def _stays_as_it_is(base: sp.Expr, exponent: sp.Expr) -> bool:
    if base.is_Add:
        return True
    if base.is_Mul or (base.is_Integer and base.p > 1):
        return bool(symbols_in(exponent))
    return type(base)._eval_power is sp.Expr._eval_power


def neg(expr: sp.Expr) -> sp.Expr:
    return mul(_MINUS_ONE, expr)


def sub(first: sp.Expr, second: sp.Expr) -> sp.Expr:
    return add(first, neg(second))


def div(top: sp.Expr, bottom: sp.Expr) -> sp.Expr:
    return mul(top, power(bottom, _MINUS_ONE))


@as_sympy_does
def call(function: type[sp.Function], *args: sp.Basic) -> sp.Expr:
    if any(arg is sp.nan for arg in args):  # as most of SymPy's functions give; `hyper` would raise
        return sp.nan
    is_left_alone = function in _LEFT_ALONE and is_ordinary(*args) and symbols_in(args[-1])
    return bare_call(function, *args) if is_left_alone and _LEFT_ALONE[function](*args) else function(*args)


@as_sympy_does
def bare_call(function: sp.FunctionClass, *args: sp.Expr) -> sp.Expr:
    """`function(*args, evaluate=False)`."""
    node = sp.Expr.__new__(function, *args)
    node.nargs = _counts(function)
    return node


@functools.cache
def _counts(function: sp.FunctionClass) -> sp.Set:
    return function.nargs


def over(
    kind: type[sp.Integral | sp.Sum], term: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr
) -> sp.Expr:
    """An integral or a sum that is not worked out."""
    inner = term.args if type(term) is kind else (term,)
    if has(inner[0], sp.Piecewise) or not is_ordinary(inner[0]):
        return kind(term, (x, low, high))
    node = sp.Expr.__new__(kind, *inner, sp.Tuple(x, low, high, sympify=False))
    node.is_commutative = True
    return node


def rebuilt(node: sp.Basic, args: list[sp.Basic]) -> sp.Basic:
    """`node.func(*args)`."""
    kind = type(node)
    if kind in _OPERATIONS:
        return _OPERATIONS[kind](*args)
    return call(kind, *args) if isinstance(node, sp.Function) else node.func(*args)


def replaced(expr: sp.Basic, changes: Mapping[sp.Basic, sp.Basic]) -> sp.Basic:
    """`expr.xreplace(changes)`."""
    if not changes:
        return expr
    if (found := changes.get(expr)) is not None:
        return found if isinstance(found, sp.Basic) else sp.sympify(found, strict=True)
    if type(expr) not in _OPERATIONS and not isinstance(expr, sp.Function):
        return expr.xreplace(changes) if expr.args else expr
    args = [replaced(arg, changes) for arg in expr.args]
    return expr if all(new is old for new, old in zip(args, expr.args, strict=True)) else rebuilt(expr, args)


_OPERATIONS = {sp.Add: add, sp.Mul: mul, sp.Pow: power}
