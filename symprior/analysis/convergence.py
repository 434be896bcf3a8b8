"""Whether an integral or sum converges absolutely, by comparison at every end and singularity."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sympy as sp

from symprior.algebra.cases import breaks, in_order, pieces
from symprior.algebra.conditions import Values, condition_for, is_integrable
from symprior.algebra.kernels import depends, separate
from symprior.algebra.limits import NoExpansion, leading_term, scale_at
from symprior.algebra.positivity import NEGATIVE, POSITIVE
from symprior.algebra.products import Product, factored, product
from symprior.algebra.signs import (
    NeedSign,
    compare,
    is_continuous,
    is_nonnegative,
    is_positive,
    sign,
)
from symprior.algebra.tidy import tidy
from symprior.analysis.data_product import order_of
from symprior.analysis.index_orders import order_over_indices
from symprior.analysis.unwinding import unwound
from symprior.core.arrays import OverIndex
from symprior.core.claims import Asymptotic, Claim, Equal, Integrable, OfOrder
from symprior.core.contents import UNDEFINED
from symprior.core.context import Context, remembered
from symprior.core.data_product import DataProduct
from symprior.core.display import Relation
from symprior.core.domains import End, Span
from symprior.core.errors import UndecidedError
from symprior.core.functions import KINKS, facts
from symprior.core.integrals import put
from symprior.core.record import Finding
from symprior.core.repeats import is_under_an_index

AT_A_TERM = 0  # the side of an End that is one infinite term of a sum


@dataclass(frozen=True)
class Convergence:
    """`condition` holds exactly when the integral converges; `culprit` is an end where it never does."""

    condition: sp.Basic
    integrand: sp.Expr
    x: sp.Symbol
    context: Context

    def steps(self) -> tuple[list[Finding[Claim]], End | None]:
        """The comparison at each end, and the first end at which the integral never converges."""
        if (new := unwound(self.integrand, self.x, self.context)) is not None:
            found = convergence(new.integrand, new.context, new.t)
            steps, end = found.steps()
            notes = {"change": Relation(self.x, "=", new.old), "range": new.context.members([new.t])}
            claim = Equal(new.integrand, source=new.source)
            return [Finding("on-the-curve", claim, new.context, notes), *steps], end and new.ends.get(end)
        try:
            ends = list(_ends(self.integrand, self.x, self.context))
        except NeedSign:
            return [], None  # which ends there are depends on the case
        steps, culprit = [], None
        for piece, end, cell in ends:
            condition, comparison = at_one_end(piece, end, cell)
            steps += comparison
            if condition is sp.false:
                return comparison, end
        return steps, culprit


@remembered
def convergence(integrand: sp.Expr, context: Context, x: sp.Symbol) -> Convergence:
    def everywhere(values: Values, cell: Context) -> bool:
        cell = cell.narrowed(x, cell[x].at(values))
        pinned, pending = _pinned(integrand, x, values, context), None
        if pinned.has(*UNDEFINED):
            raise UndecidedError(f"{integrand} is not defined where {dict(values)}.")
        for piece, end, part in _ends(pinned, x, cell):
            try:
                if not _at_end(
                    piece, end, {s: v for s, v in values.items() if isinstance(s, OverIndex)}, part
                ):
                    return False
            except UndecidedError as error:  # another end may still diverge
                pending = pending if isinstance(pending, NeedSign) else error
        if pending:
            raise pending
        return True

    context.require_single([x])
    if (new := unwound(integrand, x, context)) is not None:
        return Convergence(convergence(new.integrand, new.context, new.t).condition, integrand, x, context)
    context = context.with_last(x) if integrand.has(*KINKS) else context
    condition = condition_for(everywhere, context)
    if depends(condition, [x]):
        raise UndecidedError(f"Where {integrand} is singular could not be decided.")
    return Convergence(condition, integrand, x, context)


def _pinned(integrand: sp.Expr, x: sp.Symbol, values: Values, context: Context) -> sp.Expr:
    """A positive constant decides nothing, and would hide its sign: √m is not plainly real as √(2 - n)."""
    factors = sp.Mul.make_args(integrand)
    kept = (f for f in factors if depends(f, [x]) or not is_positive(f, context))
    return sp.Mul(*kept).xreplace(values) if values else integrand


def at_one_end(integrand: sp.Expr, end: End, context: Context) -> tuple[sp.Basic, list[Finding[Claim]]]:
    """Exactly when the integral converges at this end, and the comparison that shows it."""
    condition = condition_for(lambda values, cell: _at_end(integrand, end, values, cell), context)
    return condition, _comparison(integrand, end, condition, context)


def _ends(integrand: sp.Expr, x: sp.Symbol, context: Context) -> Iterator[tuple[sp.Expr, End, Context]]:
    for cell, piece in pieces(integrand, [x], context):
        (span,) = cell[x].spans
        if not product(piece, cell).number:
            continue
        if span.discrete:
            yield from ((piece, end, cell) for end in _lattice_ends(piece, x, span, cell))
            continue
        poles = [
            root
            for guard in _guards(product(piece, cell), x, cell)
            for root in breaks(guard, x, cell, touching=True)
        ]
        inside = in_order(
            (r for r in poles if compare(r, span.low, cell) > 0 > compare(r, span.high, cell)), cell
        )
        for low, high in zip([span.low, *inside], [*inside, span.high], strict=True):
            yield from ((piece, End(x, low, 1), cell), (piece, End(x, high, -1), cell))


def _lattice_ends(term: sp.Expr, x: sp.Symbol, span: Span, context: Context) -> list[End]:
    if span.is_point:
        return [End(x, span.low, AT_A_TERM)] if is_infinite_term(term, x, span.low, context) else []
    found = [End(x, end, side) for end, side in ((span.low, 1), (span.high, -1)) if end.is_infinite]
    for guard in _guards(product(term, context), x, context):
        for root in breaks(guard, x, context, touching=True):
            gaps = [gap for gap in (root - span.low, span.high - root) if not gap.has(sp.oo, -sp.oo)]
            if any(sign(gap, context) == NEGATIVE for gap in gaps):
                continue
            if undecided := [gap for gap in gaps if not is_nonnegative(gap, context)]:
                raise NeedSign(undecided[0])
            steps = factored((gaps[0] if gaps else root) / span.step, context)
            if steps.is_integer is None:
                raise UndecidedError(f"A term of the sum is infinite if {root} is one of the values of {x}.")
            if steps.is_integer and is_infinite_term(term, x, root, context):
                found.append(End(x, root, AT_A_TERM))
    return found


def is_infinite_term(term: sp.Expr, x: sp.Symbol, at: sp.Expr, context: Context) -> bool:
    value = put(term, {x: at})
    if value.has(sp.nan):
        raise UndecidedError(f"{term} is not defined at {x} = {at}.")
    for base, power in ((p.base, p.exp) for p in value.atoms(sp.Pow) if p.base.free_symbols):
        if power.is_negative and 0 in sign(base, context):
            raise NeedSign(base)
    return bool(value.has(*UNDEFINED, sp.oo, -sp.oo))


def _guards(form: Product, x: sp.Symbol, context: Context) -> list[sp.Expr]:
    """Formulas at whose zeros alone the integrand can be unbounded."""
    found: list[sp.Expr] = []

    def visit(node: sp.Expr, power: sp.Expr = sp.S.One) -> None:
        if depends(power, [x]):
            visit(power)
        if not depends(node, [x]):
            return
        if isinstance(node, DataProduct) and power.is_positive:
            inside = node.inside(context)
            if not is_continuous(node.term, x, inside) and _guards(product(node.term, inside), x, inside):
                raise UndecidedError(
                    f"Whether the likelihood stays finite for every {x} could not be decided."
                )
            return
        if isinstance(node, OverIndex):
            if not is_continuous(node, x, context):
                raise UndecidedError(f"Whether every term stays finite for every {x} could not be decided.")
            found.extend([] if is_nonnegative(power, context) else [node])
            return
        if isinstance(node, sp.gamma) and power.is_negative:
            visit(node.args[0])  # 1/Γ is finite everywhere
            return
        if not is_nonnegative(power, context):
            found.append(node)
        if node.is_Pow:
            visit(*node.args)
            return
        function = facts(node)
        if function.breaks:
            found.append(function.breaks(*node.args))
        elif not (
            all(is_positive(part, context) for part in function.continuous(*node.args))
            if callable(function.continuous)
            else function.continuous or node == x or node.is_Add or node.is_Mul
        ):
            raise UndecidedError(f"Whether {node} stays finite could not be decided.")
        for arg in node.args:
            visit(arg)

    for base, exponent in form.powers.items():
        visit(base, exponent)
    return [guard for guard in dict.fromkeys(found) if 0 in sign(guard, context)]


def _without_waves(integrand: sp.Expr, end: End, context: Context) -> tuple[sp.Expr, bool]:
    """At infinity, drop bounded oscillating factors; say whether they also keep away from 0."""
    form = product(integrand, context)
    waves = {w: sp.Dummy() for w in integrand.atoms(sp.sin, sp.cos) if depends(w, [end.variable])}
    if not (end.point.is_infinite and waves):
        return integrand, True
    dropped, two_sided = [], True
    for base, power in form.powers.items():
        factor = (base**power).xreplace(waves)
        if factor != base**power and not depends(factor, [end.variable]):
            if sign(base, context) == POSITIVE and len({w.args for w in waves}) == 1:
                dropped.append(base)
            elif power.is_positive and base.xreplace(waves).is_polynomial(*waves.values()):
                dropped, two_sided = [*dropped, base], False
    return form.without(*dropped).expr, two_sided


def without_samples(integrand: sp.Expr, end: End, context: Context) -> tuple[sp.Expr, bool]:
    """With each product over observations replaced by its order; say whether that bounds it from below too."""
    factors, two_sided = [], True
    for factor in sp.Mul.make_args(integrand):
        base, power = factor.as_base_exp()
        if isinstance(base, DataProduct) and power.is_positive and depends(base, [end.variable]):
            order, is_exact = order_of(base, end, context)
            factor, two_sided = order**power, two_sided and is_exact
        elif is_under_an_index(factor, [end.variable]):
            factor, is_exact = order_over_indices(factor, end, context)
            two_sided &= is_exact
        factors.append(factor)
    return sp.Mul(*factors), two_sided


def _at_end(integrand: sp.Expr, end: End, values: Values, context: Context) -> bool:
    if end.side == AT_A_TERM:
        return False
    end = End(end.variable, end.point.xreplace(values), end.side)
    rest, is_exact = without_samples(_pinned(integrand, end.variable, values, context), end, context)
    rest, two_sided = _without_waves(rest.xreplace(values), end, context)  # an order may hold new sums
    if not product(rest, context).number:
        return True
    converges = is_integrable(leading_term(rest, end, context)[1], end, context)
    if not (converges or is_exact):
        raise NoExpansion(
            f"The likelihood was not shown to fall fast enough as {end.variable} tends to {end.point}."
        )
    if not (converges or two_sided):
        raise NoExpansion(f"{integrand} oscillates as {end.variable} tends to {end.point}.")
    return converges


def _comparison(integrand: sp.Expr, end: End, condition: sp.Basic, context: Context) -> list[Finding[Claim]]:
    if end.side == AT_A_TERM:
        term = Relation(end.variable, "=", end.point)
        return [Finding("infinite-term", Integrable(integrand, end, sp.false), context, {"place": term})]
    notes, steps = {"place": Relation(end.variable, "→", end.point)}, list[Finding[Claim]]()
    rule = (
        "integrable"
        if condition is sp.true
        else "not-integrable"
        if condition is sp.false
        else "integrable-if"
    )
    try:
        bound = without_samples(integrand, end, context)[0]
        coefficient, growth = leading_term(bound, end, context)
    except UndecidedError:  # no one comparison function serves every case
        leading = integrand
    else:
        leading = tidy(coefficient * growth.expr(scale_at(end)), context)
        if bound != integrand:
            steps.append(Finding("factor-by-factor", OfOrder(integrand, leading, end), context, notes))
        elif leading != integrand:
            steps.append(
                Finding("leading-term", Asymptotic(leading, source=integrand, end=end), context, notes)
            )
    rule += "-sum" if context[end.variable].discrete else ""
    return [*steps, Finding(rule, Integrable(leading, end, condition), context, notes)]


def own_factor(
    integrand: sp.Expr, x: sp.Symbol, others: Sequence[sp.Symbol], context: Context
) -> sp.Expr | None:
    """The factor in x, if x is independent of the other variables."""
    kernel = separate(product(integrand, context), (x,))[1].expr
    tied = context[x].free_symbols.intersection(others) or any(x in context[v].free_symbols for v in others)
    return None if tied or depends(kernel, others) else kernel
