"""The way in: the integral or sum of a formula over the domains of some variables."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy as sp

from symprior.algebra.cases import KINKS, by_cases, joined, listed, pieces
from symprior.algebra.kernels import depends
from symprior.algebra.polynomials import TooLarge
from symprior.algebra.products import Product, multiplied, product
from symprior.algebra.signs import UNDEFINED, NeedSign
from symprior.base.data_product import DataProduct
from symprior.base.derivation import Claim, Step
from symprior.base.evidence import Cases, Enumeration, Iteration, Rewriting
from symprior.base.integrals import put, unevaluated
from symprior.base.scope import Scope, remembered
from symprior.calculus.integrals import Search, attempt
from symprior.calculus.problems import Diverges, Problem, Reduction
from symprior.calculus.sums import solve_sum

_WRITTEN_OUT_AT_ONCE = 12
_MOST_ORDERS = 3


def integrate(integrand: sp.Expr, variables: Sequence[sp.Symbol], scope: Scope) -> Step | None:
    """A step whose output is the value, valid under its conditions; None if no closed form was found.

    Over several variables the integrand must keep one sign. For any other, see `absolute.integrate_signed`.
    """
    for order in itertools.islice(orders(integrand, variables, scope), _MOST_ORDERS):
        lemmas: list[Step] = []
        for k, x in enumerate(order):
            step = over_one(lemmas[-1].output if lemmas else integrand, scope, x)
            if step is None or any(depends(c, order[k + 1 :]) for c in step.conditions):
                break
            lemmas.append(step)
        else:
            return lemmas[0] if len(lemmas) == 1 else iterated(integrand, lemmas, variables, scope)
    return None


def iterated(
    integrand: sp.Expr, lemmas: Sequence[Step], variables: Sequence[sp.Symbol], scope: Scope
) -> Step:
    claim = Claim(
        "integral", lemmas[-1].output, source=unevaluated(integrand, variables, scope), evidence=Iteration()
    )
    conditions = dict.fromkeys(c for lemma in lemmas for c in lemma.conditions)
    return Step("iterate", claim, scope, {}, tuple(lemmas), tuple(conditions))


def orders(
    integrand: sp.Expr, variables: Sequence[sp.Symbol], scope: Scope
) -> Iterator[tuple[sp.Symbol, ...]]:
    """Orders of integration, innermost first. A location goes before a scale, as it would by hand.

    A variable inside |…| goes last, since cutting its range leaves error functions for the others.
    """
    inner_first = scope.ordered(variables)[::-1]
    if any(scope[x].free_symbols.intersection(variables) for x in variables):
        return iter([tuple(inner_first)])
    cut = sp.Tuple(*integrand.atoms(sp.Abs)).free_symbols
    return itertools.permutations(sorted(inner_first, key=lambda x: (x in cut, scope[x].low != -sp.oo)))


@remembered
def over_one(integrand: sp.Expr, scope: Scope, x: sp.Symbol) -> Step | None:
    scope = scope.with_last(x) if integrand.has(*KINKS) else scope
    others = [symbol for symbol in scope.declarations if symbol != x]
    try:
        cases = by_cases(lambda cell: _on_cell(integrand, x, cell), scope, others)
    except (NeedSign, Diverges, TooLarge):
        return None
    if any(x in cell[s].free_symbols - scope[s].free_symbols for cell, _ in cases for s in others):
        return None  # a case of the result cannot depend on the variable of integration
    lemmas = [step for _, step in cases if step is not None]
    if len(cases) == 1 or len(lemmas) < len(cases):
        return cases[0][1] if len(cases) == 1 else None
    if any(lemma.conditions for lemma in lemmas):
        return None
    value = joined([(cell, lemma.output) for (cell, _), lemma in zip(cases, lemmas, strict=True)], scope)
    claim = Claim("integral", value, source=unevaluated(integrand, [x], scope), evidence=Cases())
    return Step("cases", claim, scope, {}, tuple(lemmas))


def _on_cell(integrand: sp.Expr, x: sp.Symbol, scope: Scope) -> Step | None:
    values = listed(scope[x])
    if any(depends(sample, [x]) for sample in integrand.atoms(DataProduct)):
        if values is None:
            return None
    elif values is None or len(values) > _WRITTEN_OUT_AT_ONCE:
        try:
            step = _by_pieces(integrand, x, scope)
        except NeedSign:
            if values is None:
                raise
            step = None
        if step is not None or values is None:
            return step
    total = sp.Add(*(put(integrand, {x: value}) for value in values))
    if total.has(*UNDEFINED):
        return None
    source = unevaluated(integrand, [x], scope)
    return Step("write-out", Claim("integral", total, source=source, evidence=Enumeration()), scope)


def _by_pieces(integrand: sp.Expr, x: sp.Symbol, scope: Scope) -> Step | None:
    cells = pieces(integrand, [x], scope)
    parts = []
    for cell, piece in cells:
        if cell[x].low == cell[x].high:
            piece = put(piece, {x: cell[x].low})  # before any cancelling, which may not hold at a point
        parts.append(Problem(Product(), x, cell, scope).with_integrand(piece))
    parts = [(constant, part) for constant, part in parts if constant.number]
    solver = solve_sum if scope[x].discrete else lambda part: Search().solve(part)
    source = unevaluated(integrand, [x], scope)
    if len(cells) == len(parts) == 1:
        constant, problem = parts[0]
        step = solver(problem)
        return step and _scaled(step, constant, source, scope)
    whole = attempt(Problem(Product(), x, scope, scope), Reduction("split", parts, Rewriting()), solver)
    return whole and replace(whole, claim=replace(whole.claim, source=source))


def _scaled(step: Step, constant: Product, source: sp.Expr, scope: Scope) -> Step:
    """The same step with the integrand's constant factor put back."""
    value = multiplied([constant, product(step.output, scope)], scope).expr
    via = None if step.claim.via is None else constant.expr * step.claim.via
    return replace(step, claim=replace(step.claim, source=source, via=via, value=value))
