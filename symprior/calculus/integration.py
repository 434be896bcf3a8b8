"""The way in: the integral or sum of a formula over the domains of some variables."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy as sp

from symprior.algebra.cases import by_cases, joined, listed, pieces
from symprior.algebra.kernels import depends
from symprior.algebra.polynomials import TooLarge
from symprior.algebra.products import Product, multiplied, product, written
from symprior.algebra.signs import NeedSign
from symprior.calculus.exceptions import exceptions
from symprior.calculus.integrals import Search, attempt
from symprior.calculus.polar import polar_coordinates
from symprior.calculus.problems import Diverges, Problem, Reduction
from symprior.calculus.sums import solve_sum
from symprior.core import build
from symprior.core.claims import Integral
from symprior.core.contents import has, is_undefined, nodes_in
from symprior.core.context import Context, remembered
from symprior.core.data_product import DataProduct
from symprior.core.functions import KINKS
from symprior.core.integrals import put, unevaluated
from symprior.core.moves import Cases, Enumeration, Iteration, Rewriting
from symprior.core.record import Finding, Lemma
from symprior.core.repeats import is_under_an_index

_WRITTEN_OUT_AT_ONCE = 12
_MOST_ORDERS = 3


def integrate(integrand: sp.Expr, variables: Sequence[sp.Symbol], context: Context) -> Lemma | None:
    """A step whose output is the value, valid under its conditions; None if no closed form was found.

    Over several variables the integrand must keep one sign. For any other, see `absolute.integrate_signed`.
    """
    if (polar := polar_coordinates(integrand, variables, context)) is not None:
        return polar.step(integrand, integrate(polar.of_weight(integrand), polar.move.new, polar.context))
    for order in itertools.islice(orders(integrand, variables, context), _MOST_ORDERS):
        lemmas: list[Lemma] = []
        for k, x in enumerate(order):
            step = over_one(lemmas[-1].output if lemmas else integrand, context, x)
            if step is None or any(depends(c, order[k + 1 :]) for c in step.conditions):
                break
            lemmas.append(step)
        else:
            return lemmas[0] if len(lemmas) == 1 else iterated(integrand, lemmas, variables, context)
    return None


def iterated(
    integrand: sp.Expr, lemmas: Sequence[Lemma], variables: Sequence[sp.Symbol], context: Context
) -> Lemma:
    conditions = tuple(dict.fromkeys(c for lemma in lemmas for c in lemma.conditions))
    source = unevaluated(integrand, variables, context)
    claim = Integral(lemmas[-1].output, source=source, move=Iteration(), conditions=conditions)
    return Finding("iterate", claim, context, lemmas=tuple(lemmas))


def orders(
    integrand: sp.Expr, variables: Sequence[sp.Symbol], context: Context
) -> Iterator[tuple[sp.Symbol, ...]]:
    """Orders of integration, innermost first. A location goes before a scale, as it would by hand.

    A variable inside |…| goes last, since cutting its range leaves error functions for the others.
    """
    context.require_single(variables)
    inner_first = context.ordered(variables)[::-1]
    if any(context[x].free_symbols.intersection(variables) for x in variables):
        return iter([tuple(inner_first)])
    cut = sp.Tuple(*nodes_in(integrand, sp.Abs)).free_symbols
    return itertools.permutations(sorted(inner_first, key=lambda x: (x in cut, context[x].low != -sp.oo)))


@remembered
def over_one(integrand: sp.Expr, context: Context, x: sp.Symbol) -> Lemma | None:
    context.require_single([x])
    if is_under_an_index(integrand, [x]) and listed(context[x]) is None:
        return None
    context = context.with_last(x) if has(integrand, *KINKS) else context
    others = [symbol for symbol in context.declarations if symbol != x]
    try:
        cases = by_cases(lambda cell: _on_cell(integrand, x, cell), context, others)
    except (NeedSign, Diverges, TooLarge):
        return None
    cells = (cell for cell, _ in cases if cell is not context)
    if any(x in cell[s].free_symbols - context[s].free_symbols for cell in cells for s in others):
        return None  # a case of the result cannot depend on the variable of integration
    lemmas = [step for _, step in cases if step is not None]
    if len(cases) == 1 or len(lemmas) < len(cases):
        return _but_for_exceptions(lemmas[0], integrand, x, context) if len(cases) == len(lemmas) else None
    if any(lemma.conditions for lemma in lemmas):
        return None
    value = joined([(cell, lemma.output) for (cell, _), lemma in zip(cases, lemmas, strict=True)], context)
    claim = Integral(value, source=unevaluated(integrand, [x], context), move=Cases())
    return _but_for_exceptions(Finding("cases", claim, context, {}, tuple(lemmas)), integrand, x, context)


def _but_for_exceptions(lemma: Lemma, integrand: sp.Expr, x: sp.Symbol, context: Context) -> Lemma:
    found = exceptions(lemma, integrand, x, context, lambda there: over_one(there, context, x))
    return (
        replace(lemma, claim=replace(lemma.claim, conditions=(*lemma.conditions, *found))) if found else lemma
    )


def _on_cell(integrand: sp.Expr, x: sp.Symbol, context: Context) -> Lemma | None:
    values = listed(context[x])
    if any(depends(sample, [x]) for sample in nodes_in(integrand, DataProduct)):
        if values is None:
            return None
    elif values is None or len(values) > _WRITTEN_OUT_AT_ONCE:
        try:
            step = _by_pieces(integrand, x, context)
        except NeedSign:
            if values is None:
                raise
            step = None
        if step is not None or values is None:
            return step
    total = build.add(*(put(integrand, {x: value}) for value in values))
    if is_undefined(total):
        return None
    source = unevaluated(integrand, [x], context)
    return Finding("write-out", Integral(total, source=source, move=Enumeration()), context)


def _by_pieces(integrand: sp.Expr, x: sp.Symbol, context: Context) -> Lemma | None:
    cells = pieces(integrand, [x], context)
    parts = []
    for cell, piece in cells:
        if cell[x].low == cell[x].high:
            piece = put(piece, {x: cell[x].low})  # before any cancelling, which may not hold at a point
        parts.append(Problem(Product(), x, cell, context).with_integrand(piece))
    parts = [(constant, part) for constant, part in parts if constant.number]
    solver = solve_sum if context[x].discrete else lambda part: Search().solve(part)
    source = unevaluated(integrand, [x], context)
    if len(cells) == len(parts) == 1:
        constant, problem = parts[0]
        step = solver(problem)
        return step and _scaled(step, constant, source, context)
    whole = attempt(Problem(Product(), x, context, context), Reduction("split", parts, Rewriting()), solver)
    return whole and replace(whole, claim=replace(whole.claim, source=source))


def _scaled(step: Lemma, constant: Product, source: sp.Expr, context: Context) -> Lemma:
    """The same step with the integrand's constant factor put back."""
    value = written(multiplied([constant, product(step.output, context)], context), context)
    via = None if step.claim.via is None else build.mul(constant.expr, step.claim.via)
    return replace(step, claim=replace(step.claim, source=source, via=via, value=value))
