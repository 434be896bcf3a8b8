"""Whether an integral or sum converges absolutely, by comparison at every end and singularity."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import sympy as sp

from symprior.algebra.cases import KINKS, breaks, in_order, pieces
from symprior.algebra.conditions import Values, condition_for, is_integrable
from symprior.algebra.kernels import depends
from symprior.algebra.limits import NoExpansion, leading_term, scale_at
from symprior.algebra.positivity import NEGATIVE, POSITIVE
from symprior.algebra.products import Product, factored, product
from symprior.algebra.signs import (
    UNDEFINED,
    NeedSign,
    compare,
    is_continuous,
    is_nonnegative,
    is_positive,
    sign,
)
from symprior.algebra.tidy import tidy
from symprior.base.data_product import DataProduct
from symprior.base.derivation import Claim, Step
from symprior.base.display import Relation
from symprior.base.domains import Span
from symprior.base.errors import UndecidedError
from symprior.base.evidence import Asserted, End, Integrable
from symprior.base.integrals import put
from symprior.base.scope import Scope, remembered
from symprior.calculus.data_product import order_of

_AT_A_TERM = 0  # the side of an End that is one infinite term of a sum
_ALWAYS_FINITE = (
    sp.Add, sp.Mul, sp.exp, sp.sin, sp.cos, sp.erf, sp.atan, sp.asin, sp.asinh, sp.acosh, sp.Abs,
)  # fmt: skip
_FINITE_FOR_POSITIVE_ARGUMENTS = (sp.gamma, sp.polygamma, sp.besseli, sp.besselk, sp.uppergamma, sp.expint)


@dataclass(frozen=True)
class Convergence:
    """`condition` holds exactly when the integral converges; `culprit` is an end where it never does."""

    condition: sp.Basic
    integrand: sp.Expr
    x: sp.Symbol
    scope: Scope

    def steps(self) -> tuple[list[Step], End | None]:
        """The comparison at each end, and the first end at which the integral never converges."""
        try:
            ends = list(_ends(self.integrand, self.x, self.scope))
        except NeedSign:
            return [], None  # which ends there are depends on the case
        steps, culprit = [], None
        for piece, end, cell in ends:
            condition, comparison = at_one_end(piece, end, cell)
            steps += comparison
            if condition is sp.false:
                return steps[-2:], end
        return steps, culprit


@remembered
def convergence(integrand: sp.Expr, scope: Scope, x: sp.Symbol) -> Convergence:
    def everywhere(values: Values, cell: Scope) -> bool:
        cell = cell.narrowed(x, cell[x].at(values))
        pinned, pending = integrand.xreplace(values), None
        if pinned.has(*UNDEFINED):
            raise UndecidedError(f"{integrand} is not defined where {dict(values)}.")
        for piece, end, part in _ends(pinned, x, cell):
            try:
                if not _at_end(piece, end, {}, part):
                    return False
            except UndecidedError as error:  # another end may still diverge
                pending = pending if isinstance(pending, NeedSign) else error
        if pending:
            raise pending
        return True

    scope = scope.with_last(x) if integrand.has(*KINKS) else scope
    condition = condition_for(everywhere, scope)
    if depends(condition, [x]):
        raise UndecidedError(f"Where {integrand} is singular could not be decided.")
    return Convergence(condition, integrand, x, scope)


def at_one_end(integrand: sp.Expr, end: End, scope: Scope) -> tuple[sp.Basic, list[Step]]:
    """Exactly when the integral converges at this end, and the comparison that shows it."""
    condition = condition_for(lambda values, cell: _at_end(integrand, end, values, cell), scope)
    return condition, _comparison(integrand, end, condition, scope)


def _ends(integrand: sp.Expr, x: sp.Symbol, scope: Scope) -> Iterator[tuple[sp.Expr, End, Scope]]:
    for cell, piece in pieces(integrand, [x], scope):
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


def _lattice_ends(term: sp.Expr, x: sp.Symbol, span: Span, scope: Scope) -> list[End]:
    if span.is_point:
        return [End(x, span.low, _AT_A_TERM)] * _is_infinite_term(term, x, span.low, scope)
    found = [End(x, end, side) for end, side in ((span.low, 1), (span.high, -1)) if end.is_infinite]
    for guard in _guards(product(term, scope), x, scope):
        for root in breaks(guard, x, scope, touching=True):
            gaps = [gap for gap in (root - span.low, span.high - root) if not gap.has(sp.oo, -sp.oo)]
            if any(sign(gap, scope) == NEGATIVE for gap in gaps):
                continue
            if undecided := [gap for gap in gaps if not is_nonnegative(gap, scope)]:
                raise NeedSign(undecided[0])
            steps = factored((gaps[0] if gaps else root) / span.step, scope)
            if steps.is_integer is None:
                raise UndecidedError(f"A term of the sum is infinite if {root} is one of the values of {x}.")
            found += [End(x, root, _AT_A_TERM)] * (
                steps.is_integer and _is_infinite_term(term, x, root, scope)
            )
    return found


def _is_infinite_term(term: sp.Expr, x: sp.Symbol, at: sp.Expr, scope: Scope) -> bool:
    value = put(term, {x: at})
    if value.has(sp.nan):
        raise UndecidedError(f"{term} is not defined at {x} = {at}.")
    for base, power in ((p.base, p.exp) for p in value.atoms(sp.Pow) if p.base.free_symbols):
        if power.is_negative and 0 in sign(base, scope):
            raise NeedSign(base)
    return bool(value.has(*UNDEFINED, sp.oo, -sp.oo))


def _guards(form: Product, x: sp.Symbol, scope: Scope) -> list[sp.Expr]:
    """Formulas at whose zeros alone the integrand can be unbounded."""
    found: list[sp.Expr] = []

    def visit(node: Any, power: sp.Expr = sp.S.One) -> None:
        if depends(power, [x]):
            visit(power)
        if not depends(node, [x]):
            return
        if isinstance(node, DataProduct) and power.is_positive:
            inside = node.inside(scope)
            if not is_continuous(node.term, x, inside) and _guards(product(node.term, inside), x, inside):
                raise UndecidedError(
                    f"Whether the likelihood stays finite for every {x} could not be decided."
                )
            return
        if isinstance(node, sp.gamma) and power.is_negative:
            visit(node.args[0])  # 1/Γ is finite everywhere
            return
        if not is_nonnegative(power, scope):
            found.append(node)
        if node.is_Pow:
            visit(*node.args)
            return
        if isinstance(node, sp.log):
            found.append(node.args[0])
        elif not (
            node == x
            or isinstance(node, _ALWAYS_FINITE)
            or (isinstance(node, sp.besseli) and node.args[0].is_integer)
            or (isinstance(node, _FINITE_FOR_POSITIVE_ARGUMENTS) and is_positive(node.args[-1], scope))
            or (isinstance(node, sp.zeta) and is_positive(node.args[0] - 1, scope))
        ):
            raise UndecidedError(f"Whether {node} stays finite could not be decided.")
        for arg in node.args:
            visit(arg)

    for base, exponent in form.powers.items():
        visit(base, exponent)
    return [guard for guard in dict.fromkeys(found) if 0 in sign(guard, scope)]


def _without_waves(integrand: sp.Expr, end: End, scope: Scope) -> tuple[sp.Expr, bool]:
    """At infinity, drop bounded oscillating factors; say whether they also keep away from 0."""
    form = product(integrand, scope)
    waves = {w: sp.Dummy() for w in integrand.atoms(sp.sin, sp.cos) if depends(w, [end.variable])}
    if not (end.point.is_infinite and waves):
        return integrand, True
    dropped, two_sided = [], True
    for base, power in form.powers.items():
        factor = (base**power).xreplace(waves)
        if factor != base**power and not depends(factor, [end.variable]):
            if sign(base, scope) == POSITIVE and len({w.args for w in waves}) == 1:
                dropped.append(base)
            elif power.is_positive and base.xreplace(waves).is_polynomial(*waves.values()):
                dropped, two_sided = [*dropped, base], False
    return form.without(*dropped).expr, two_sided


def _without_samples(integrand: sp.Expr, end: End, scope: Scope) -> tuple[sp.Expr, bool]:
    """With each product over observations replaced by its order; say whether that bounds it from below too."""
    factors, two_sided = [], True
    for factor in sp.Mul.make_args(integrand):
        base, power = factor.as_base_exp()
        if isinstance(base, DataProduct) and power.is_positive and depends(base, [end.variable]):
            order, is_exact = order_of(base, end, scope)
            factor, two_sided = order**power, two_sided and is_exact
        factors.append(factor)
    return sp.Mul(*factors), two_sided


def _at_end(integrand: sp.Expr, end: End, values: Values, scope: Scope) -> bool:
    if end.side == _AT_A_TERM:
        return False
    end = End(end.variable, end.point.xreplace(values), end.side)
    rest, is_exact = _without_samples(integrand.xreplace(values), end, scope)
    rest, two_sided = _without_waves(rest, end, scope)
    if not product(rest, scope).number:
        return True
    converges = is_integrable(leading_term(rest, end, scope)[1], end, scope)
    if not (converges or is_exact):
        raise NoExpansion(
            f"The likelihood was not shown to fall fast enough as {end.variable} tends to {end.point}."
        )
    if not (converges or two_sided):
        raise NoExpansion(f"{integrand} oscillates as {end.variable} tends to {end.point}.")
    return converges


def _comparison(integrand: sp.Expr, end: End, condition: sp.Basic, scope: Scope) -> list[Step]:
    if end.side == _AT_A_TERM:
        return [Step("infinite-term", Claim(), scope, {"place": Relation(end.variable, "=", end.point)})]
    place = Relation(end.variable, "→", end.point)
    rule = (
        "integrable"
        if condition is sp.true
        else "not-integrable"
        if condition is sp.false
        else "integrable-if"
    )
    try:
        bound = _without_samples(integrand, end, scope)[0]
        coefficient, growth = leading_term(bound, end, scope)
    except UndecidedError:  # no one comparison function serves every case
        leading, steps = integrand, []
    else:
        leading = tidy(coefficient * growth.expr(scale_at(end)), scope)
        claim = Claim("asymptotic", leading, source=integrand, evidence=end)
        steps = [Step("leading-term", claim, scope, {"place": place}, minor=leading == integrand)]
        if bound != integrand:
            notes = {"place": place, "function": leading}
            steps = [Step("factor-by-factor", Claim("statement", evidence=Asserted()), scope, notes)]
    notes = {"function": leading, "place": place, "condition": condition}
    verdict = Claim("statement", evidence=Integrable(leading, end, condition))
    return [*steps, Step(rule + ("-sum" if scope[end.variable].discrete else ""), verdict, scope, notes)]
