"""What the factorisation theorem and the test for minimality need of a model."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import mpmath
import sympy as sp

from symprior.algebra.derivatives import derivative, log_derivative
from symprior.algebra.elimination import determinant
from symprior.algebra.kernels import depends
from symprior.algebra.polynomials import Ring
from symprior.algebra.products import product
from symprior.algebra.signs import is_continuous, sign
from symprior.analysis.extremes import with_bounds_apart
from symprior.analysis.supports import restricted, where_positive, with_widest_data
from symprior.core.arrays import Index, IndexSum, element_of, letters_in, stem
from symprior.core.context import Context
from symprior.core.domains import Domain
from symprior.core.errors import UndecidedError
from symprior.core.functions import KINKS, STAIRS
from symprior.core.joint import Sampling
from symprior.core.repeats import closed, outermost
from symprior.numeric.points import points
from symprior.numeric.precise import precise


class Positive(NamedTuple):
    """The density is `formula` where all of `bounds` hold. The context gives the data their widest sets."""

    formula: sp.Expr
    bounds: tuple[sp.Basic, ...]
    context: Context


def positive_part(model: Sampling) -> Positive:
    own = model.context
    if not model.arrays:
        context = Context.of([*own.declarations.values(), *with_widest_data(model)])
        formula, bounds = where_positive(model.formula, model, context)
    else:
        fixed_sets = (
            d
            for s, d in own.declarations.items()
            if not (
                element_of(s)
                and depends(sp.Tuple(*own[s].free_symbols), model.parameters)
                and d.role == "data"
            )
        )
        context = Context.of(fixed_sets).having(*own.declarations)
        formula, bounds = with_bounds_apart(
            context.adopt(model.formula), list(map(context.adopt, model.parameters)), context
        )
    fixed = [bound for bound in bounds if not depends(bound, map(context.adopt, model.parameters))]
    return Positive(
        formula * sp.Piecewise((1, sp.And(*fixed)), (0, True)),
        tuple(b for b in bounds if b not in fixed),
        context,
    )


def edge_statistics(model: Sampling) -> list[sp.Expr]:
    """The ends that the data set to the parameters' ranges. Two samples allow the same values just if these agree."""
    _, bounds, own = positive_part(model)
    parameters, found = [own.adopt(theta) for theta in model.parameters], []
    names = {x: x for x in map(own.adopt, model.data) if not own.is_array(x)}
    for node in outermost(sp.Tuple(*bounds)):
        signs = sign(node, own)
        symbol, own = own.extended("edge", _range_of(signs))
        names[node] = symbol
    first = Context({s: own.declarations[s] for s in sorted(own.declarations, key=lambda s: s in parameters)})
    context, left, _ = restricted([bound.xreplace(names) for bound in bounds], parameters, first)
    if left != 1 or (any(map(own.is_array, parameters)) and bounds):
        raise UndecidedError(
            "The support moves with the parameters in a way that no few extremes were found to describe."
        )
    for end in (end for theta in parameters for end in (context[theta].low, context[theta].high)):
        if isinstance(end, sp.Max | sp.Min):
            end = end.func(*(arg for arg in end.args if not depends(arg, parameters)))
        if depends(end, parameters) and depends(end, names.values()):
            raise UndecidedError(
                "The support ties the parameters together, and no minimal statistic was found for it."
            )
        if depends(end, names.values()):
            (one, *others) = end.free_symbols.intersection(names.values())
            found.append(end if others or end.has(*KINKS, *STAIRS) else one)
    return [
        statistic.xreplace({symbol: node for node, symbol in names.items()})
        for statistic in dict.fromkeys(found)
    ]


def _range_of(signs: frozenset[int]) -> Domain:
    return Domain.interval(-sp.oo if -1 in signs else 0, sp.oo if 1 in signs else 0)


def own_indices(natural: sp.Expr, model: Sampling) -> tuple[Index, ...]:
    """A natural parameter that holds θ[j] has a statistic for each j."""
    indices = {index.symbol.name: index for factor in model.factors for index in factor.indices}
    return tuple(index for name, index in indices.items() if name in letters_in(natural))


def inner_product(
    natural: Sequence[sp.Expr], statistic: Sequence[sp.Expr], model: Sampling, context: Context
) -> list[sp.Expr]:
    pairs = zip(natural, statistic, strict=True)
    return [
        closed(IndexSum, eta * t, own_indices(eta, model), context) if own_indices(eta, model) else eta * t
        for eta, t in pairs
    ]


def are_independent(natural: Sequence[sp.Expr], model: Sampling, context: Context) -> bool:
    """Whether no combination is constant, by a determinant of differences that is not 0.

    Those that hold an entry of an array must be independent in that entry alone.
    """
    context = context.having(*natural)
    natural = [context.adopt(eta) for eta in natural]
    own = [
        s for s in context.declarations if stem(s) in map(stem, model.parameters) and not context.is_array(s)
    ]
    local = [eta for eta in natural if own_indices(eta, model)]
    groups = ((local, [s for s in own if element_of(s)]), ([eta for eta in natural if eta not in local], own))
    return all(
        _has_full_rank(group, moving, context) and _whatever_the_constants(group, moving, context)
        for group, moving in groups
        if group
    )


def _whatever_the_constants(
    functions: Sequence[sp.Expr], moving: Sequence[sp.Symbol], context: Context
) -> bool:
    """The rank was found at one value of any known symbols. A determinant of derivatives that is never 0 covers all."""
    parted = [f.as_independent(*moving, as_Add=False) for f in functions]
    if any(0 in sign(constant, context) for constant, _ in parted):
        return False
    shapes = [shape for _, shape in parted]
    if all(shape.free_symbols <= {*moving, *context.numbers} for shape in shapes):
        return True
    smooth = [x for x in moving if not context[x].discrete]
    jacobians = ([[x] for x in own] for own in itertools.combinations(smooth, len(shapes)))
    wronskians = ([[x] * (k + 1) for k in range(len(shapes))] for x in smooth)
    for rows in itertools.chain(jacobians, wronskians):
        slopes = sp.ImmutableMatrix(
            [[functools.reduce(derivative, by, shape) for shape in shapes] for by in rows]
        )
        form = product(determinant(slopes, context), context)
        if form.number and all(
            base.free_symbols <= set(moving) or 0 not in sign(base, context) for base in form.powers
        ):
            return True
    return False


def _has_full_rank(functions: Sequence[sp.Expr], moving: Sequence[sp.Symbol], context: Context) -> bool:
    first, *others = points(context, 4 * len(functions) + 8)
    tried = ({**first, **{x: point[x] for x in moving}} for point in others)
    rows = ([precise(f, point, 60) - precise(f, first, 60) for f in functions] for point in tried)
    with mpmath.workdps(60):
        table = mpmath.matrix(
            [row for row in rows if all(map(mpmath.isfinite, row))] or [[0] * len(functions)]
        )
        gram = table.T * table
        return bool(
            mpmath.det(gram) > mpmath.mpf(10) ** -40 * mpmath.fprod(gram[k, k] for k in range(gram.rows))
        )


def has_a_travelling_pole(model: Sampling) -> bool:
    """Whether the score is a rational function whose denominator ties an observation to a parameter.

    In an exponential family the score is a finite sum of products, each of a function of the data and one of the
    parameters. A rational function that is such a sum has a denominator that parts likewise. The observation and
    the parameter must each run over infinitely many values, and enter through one strictly monotone generator,
    such as x or eˣ.
    """
    context = model.context
    for x, theta in ((x, theta) for x in model.data for theta in model.parameters):
        if (
            model.is_structured
            or context[x].is_finite
            or context[theta].discrete
            or model.formula.has(*KINKS, *STAIRS)
        ):
            continue
        score = log_derivative(model.formula, theta)
        score = score if context[x].discrete else derivative(score, x)
        own = [[g for g in Ring([score]).generators if depends(g, [v])] for v in (x, theta)]
        if any(len(generators) != 1 for generators in own) or own[0] == own[1]:
            continue
        if not all(_is_monotone(g, v, context) for (g,), v in zip(own, (x, theta), strict=True)):
            continue
        form = product(score, context)
        for base in (b for b, power in form.powers.items() if power.is_negative and b.is_Add):
            constants = base.free_symbols.difference(model.data, model.parameters)
            if (
                depends(base, [x])
                and depends(base, [theta])
                and all(0 not in sign(c, context) for c in constants)
            ):
                return True
    return False


def _is_monotone(generator: sp.Expr, x: sp.Symbol, context: Context) -> bool:
    between = context.narrowed(x, Domain.interval(context[x].low, context[x].high))
    slope = derivative(generator, x)
    return (
        not slope.has(sp.I) and is_continuous(generator, x, between) and sign(slope, between) in ({1}, {-1})
    )
