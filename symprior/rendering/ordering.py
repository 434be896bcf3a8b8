"""The order of terms and factors. It depends on the symbols' roles alone, so it is the same on every line."""

from __future__ import annotations

from typing import Any, TypeAlias

import sympy as sp

from symprior.core.arrays import Element, OverIndex, stem
from symprior.core.context import Context
from symprior.core.display import At, Expectation, Held, Label
from symprior.core.matrices import Determinant, MultiGamma, Named, Trace
from symprior.rendering.notation import GREEK

SortKey: TypeAlias = tuple[Any, ...]  # it holds SymPy's own keys, which have no type
_ROLES = {"known": 0, "parameter": 1, "data": 2}


def is_negative(term: sp.Expr) -> bool:
    return bool(term.as_coeff_Mul()[0].is_negative)


def _symbol_key(symbol: sp.Basic, context: Context, greek_first: bool) -> SortKey:
    declaration = context.declarations.get(symbol) or context.declarations.get(context.named.get(str(symbol)))
    role = 2 if declaration is None else _ROLES[declaration.role]
    role = max(role, 1) if greek_first else role  # in a sum, only the data come later
    is_statistic = declaration is not None and declaration.meaning is not None and str(symbol) not in "nN"
    is_greek = stem(symbol).rstrip("0123456789_") in GREEK
    return (
        role + is_statistic / 2,
        not (symbol.is_integer and not greek_first),
        is_greek != greek_first,
        str(symbol),
    )


def _symbols_key(expr: sp.Expr, context: Context, greek_first: bool) -> list[SortKey]:
    return sorted((_symbol_key(s, context, greek_first) for s in expr.free_symbols), reverse=True)


def ordered_terms(total: sp.Add, context: Context) -> list[sp.Expr]:
    """x − μ, 1 − p − q, α + y − 1, 1 + e^φ, and θ² + 4θ + 2."""
    is_univariate = len(total.free_symbols) == 1 and len(total.args) > 2 and total.is_polynomial()

    def key(term: sp.Expr) -> SortKey:
        if is_univariate:
            return (-sp.degree(term, *total.free_symbols),)
        number_first = term == 1 and all(_follows_one(other, context) for other in total.args if other != 1)
        place = (-1 if number_first else 2) if term.is_Rational else 0 if term.free_symbols else 1
        latest = _symbols_key(term, context, True)[:1]
        is_late = is_negative(term) or (
            place == 2 and sum(not is_negative(other) for other in total.args) > 1
        )
        return is_late, place, latest, len(term.free_symbols), sp.default_sort_key(term)

    terms = sorted(total.args, key=key)
    if is_negative(terms[0]) and not all(map(is_negative, terms)):
        terms.reverse()
    return terms


def _follows_one(term: sp.Expr, context: Context) -> bool:
    """We write n + 1 and ν + 1, but 1 + x and 1 + e^φ."""
    symbol = term.as_coeff_Mul()[1]
    if not symbol.is_Symbol:
        return not all(f.is_Symbol and f.is_integer for f in sp.Mul.make_args(symbol))
    return not symbol.is_integer and (
        symbol in context and (context.declarations[symbol].role == "data" or context[symbol].high == 1)
    )


def factor_key(base: sp.Expr, exponent: sp.Expr, context: Context) -> SortKey:
    """Numbers, counting coefficients, symbols, brackets, functions, exponentials, and logarithms last."""
    if isinstance(base, Label) and base.kind == "argument":  # βₙ stands where β did
        return 2, 0, not exponent.is_number, [(0.25,)], 0, 0, sp.default_sort_key(base)
    declaration = context.declarations.get(base)
    is_spread = (
        declaration is not None and declaration.is_square and declaration.meaning is not None
    )  # (n - 1)s²
    if isinstance(base, Held) and base.args[0].is_Number and exponent.is_number:
        return 0, 1, False, [], 0, 0, sp.default_sort_key(base)
    kinds = (
        base.is_number
        and base is not sp.E
        and not isinstance(base, sp.Function | Held)
        and not base.is_Add
        and exponent.is_number,
        isinstance(base, sp.binomial),
        (base.is_Atom and base is not sp.E and not is_spread)
        or isinstance(base, sp.Indexed | Element | Named),
        base.is_Add or base.is_Mul or is_spread or isinstance(base, Determinant),
        isinstance(base, Label | At | sp.gamma | sp.beta | sp.factorial | MultiGamma | Trace),
        base is sp.E,
        not isinstance(
            base,
            sp.log
            | sp.sin
            | sp.cos
            | Held
            | Expectation
            | sp.Integral
            | sp.Sum
            | sp.Product
            | sp.Piecewise
            | OverIndex,
        ),
        isinstance(base, sp.log | sp.sin | sp.cos),
        True,
    )
    position = (
        {"likelihood": 1, "density": 1, "jacobian": -1}.get(base.kind, 0) if isinstance(base, Label) else 0
    )
    negatives = sum(map(is_negative, sp.Add.make_args(base)))
    return (
        kinds.index(True),
        -position,
        base.is_Symbol and not exponent.is_number,
        _symbols_key(base, context, False)[:1],
        negatives,
        len(base.args),
        sp.default_sort_key(base),
    )
