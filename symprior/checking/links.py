"""Whether one formula of a line follows from the one before it."""

from __future__ import annotations

import functools
from collections.abc import Callable

import sympy as sp

from symprior.algebra.cases import listed
from symprior.algebra.identities import are_equal, constant_factor
from symprior.algebra.kernels import Variables, depends
from symprior.algebra.signs import is_nonnegative, is_positive
from symprior.checking import trials
from symprior.checking.conditions import implied, membership
from symprior.checking.lemmas import Integrals, as_integrals, inside_expectations
from symprior.checking.outcomes import Outcome, combined, weakest
from symprior.checking.premises import Established, Premises, last
from symprior.core.arrays import Blocks, OverIndex, stem
from symprior.core.claims import Conditions, Disputed, Line, Statistics
from symprior.core.contents import has
from symprior.core.context import Context
from symprior.core.display import Expectation
from symprior.core.integrals import put
from symprior.core.questions import OfModel
from symprior.core.repeats import spelt_out


def link(left: sp.Basic, right: sp.Basic, at: Premises, variables: Variables = ()) -> Outcome:
    """Equal, or given `variables` proportional. Both have been resolved."""
    if isinstance(left, Blocks) and isinstance(right, Blocks) and left.rows == right.rows:
        return link(left.typical, right.typical, at, variables)
    if isinstance(left, sp.MatrixBase) or isinstance(right, sp.MatrixBase):
        if getattr(left, "shape", None) != getattr(right, "shape", None):
            return "failed"
        return weakest(link(a, b, at, variables) for a, b in dict.fromkeys(zip(left, right, strict=True)))
    if left == right:
        return "proved"
    both, context = sp.Tuple(left, right), at.context
    if not has(both, Expectation):
        left, right = (_piece_by_piece(side, at) for side in (left, right))
        integrals = _learnt(at) if has(both, sp.Integral, sp.Sum) else Integrals(context)
        return _closed(integrals.hidden(left), integrals.hidden(right), variables, at, integrals)
    model = last(at.claims(OfModel)).model
    density, data = at.resolved(model.whole_name), tuple(map(context.adopt, model.data))
    if not variables and (gap := inside_expectations(left, right, data)) and are_equal(*gap, context):
        return combined(True, trials.agree(*gap, context))
    for spread in (False, True):
        written = functools.partial(as_integrals, density=density, data=data, context=context, spread=spread)
        integrals = _learnt(at, written)
        a, b = (integrals.hidden(written(side)) for side in (left, right))
        if spread or are_equal(a, b, context):
            break
    return _closed(a, b, variables, at, integrals)


def _piece_by_piece(expr: sp.Expr, at: Premises) -> sp.Expr:
    """In a piecewise line, each piece's integrals take their values from the lemmas that hold on all of it."""
    if not (at.cases and has(expr, sp.Integral, sp.Sum)):
        return expr
    pieces: list[tuple[sp.Expr, sp.Basic]] = []
    for piece, holds in expr.args if isinstance(expr, sp.Piecewise) else ((expr, c) for c in at.cases):
        integrals = _learnt(at, where=(holds, *(~earlier for _, earlier in pieces)))
        pieces.append((integrals.restored(integrals.hidden(piece)), holds))
    return sp.Piecewise(*pieces)


def _holds_on(lemma: Established, where: Conditions, at: Premises) -> bool:
    """As to the symbols that a piecewise line is cut in. `ranges.py` sees to all the others."""
    if not (cut := sp.Tuple(*at.cases).free_symbols):
        return True
    # Neighbouring cells with one formula make one piece, so lemmas that agree serve it together.
    alike = (
        k.context for k in at.lines if k.source == lemma.source and are_equal(k.value, lemma.value, k.context)
    )
    cells = (membership({}, {x: cell[x] for x in cell.ordered(map(cell.adopt, cut))}) for cell in alike)
    return implied(sp.Or(*cells, *map(sp.Not, where)), (), at.context) == "proved"


def _learnt(
    at: Premises, written: Callable[[sp.Expr], sp.Expr] | None = None, where: Conditions = ()
) -> Integrals:
    """With the values that the premises give to integrals, and to expectations if those can be `written` as such."""
    integrals = Integrals(at.context)
    for known in at.lines:
        source, line = known.source, known.line
        if (
            not isinstance(source, sp.Expr)
            or source.is_Matrix
            or line.variables
            or isinstance(line, Disputed)
        ):
            continue
        if (
            has(source, sp.Integral, sp.Sum, Expectation)
            and not has(source, sp.Product)
            and _holds_on(known, where, at)
        ):
            sides = map(at.context.adopt, (source, known.value))
            if written:
                integrals.learn(*map(written, sides))
            elif not has(source, Expectation):
                integrals.learn(*sides)
    return integrals


def _closed(
    left: sp.Expr, right: sp.Expr, variables: Variables, at: Premises, integrals: Integrals
) -> Outcome:
    context, restored = at.context, integrals.restored
    if sp.Tuple(left, right).has(OverIndex):
        left, right = (_without_positive_factors(side, variables, at, integrals) for side in (left, right))
    if sp.Tuple(left, right).has(OverIndex) and not integrals.originals:
        left, right, context = _in_sums_alone(left, right, at)
    conditions = at.step.claim.conditions if isinstance(at.step.claim, Line) else ()
    if (tried := trials.agree(restored(left), restored(right), context, variables, conditions)) is False:
        return "failed"  # a proof would be sought in vain, and perhaps at length
    if not variables:
        return combined(are_equal(left, right, context), tried)
    constant = _ratio(left, right, variables, context)
    if constant is None or depends(restored(constant), variables):
        return combined(False, tried)
    options = ([constant], [left, right])
    keeps_sign = any(all(is_nonnegative(restored(part), context) for part in parts) for parts in options)
    return combined(keeps_sign, tried)


def _without_positive_factors(
    side: sp.Expr, variables: Variables, at: Premises, integrals: Integrals
) -> sp.Expr:
    """∝ ignores them, and they may hold statistics of observed data, which mean nothing at another size."""
    factors = ((f, integrals.restored(f)) for f in sp.Mul.make_args(side))
    return sp.Mul(
        *(
            f
            for f, own in factors
            if not variables or depends(own, variables) or not is_positive(own, at.context)
        )
    )


def _in_sums_alone(left: sp.Expr, right: sp.Expr, at: Premises) -> tuple[sp.Expr, sp.Expr, Context]:
    """For any size. A statistic that both sides have need not be opened."""
    context = at.context
    definitions = {s: meaning for claim in at.claims(Statistics) for s, meaning in claim.definitions.items()}
    shared = context.behind(left.free_symbols) & context.behind(right.free_symbols)
    both = spelt_out(
        sp.Tuple(left, right), context, lambda s: context.named.get(stem(s)) not in shared, definitions
    )
    return both[0], both[1], context.of_any_size


def _ratio(left: sp.Expr, right: sp.Expr, variables: Variables, context: Context) -> sp.Expr | None:
    constant = constant_factor(left / right, variables, context)
    if constant is None and len(variables) == 1 and (values := listed(context[variables[0]])):
        constant = put(left / right, {variables[0]: values[0]})
        return constant if are_equal(left, constant * right, context) else None
    return constant
