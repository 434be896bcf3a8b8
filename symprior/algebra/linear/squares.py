"""The rewrites that bring a kernel to a master's form: completing a square, and gathering a trace."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import sympy as sp

from symprior.algebra.linear.coefficients import common_factor, divided, is_negative
from symprior.algebra.linear.differentials import degree, gradient, hessian
from symprior.algebra.linear.identities import are_equal
from symprior.algebra.linear.kernels import Power, gathered, powers_of, terms_in
from symprior.algebra.linear.normal import built, monomial, terms_of
from symprior.algebra.linear.scopes import Scope
from symprior.core import matrices as m
from symprior.core.arrays import IndexSum
from symprior.core.caches import cached
from symprior.core.matrices import Named, shape_of, written_out
from symprior.core.shapes import form, inverse, minus, substituted, symbol_of, times, trace, zeros

Namer = Callable[[str, sp.Expr], sp.Expr]  # of what a part is for and the part; it may give it a name


class Square(NamedTuple):
    """A quadratic is its value at the centre, plus (x - centre)′ weight (x - centre)."""

    weight: sp.Expr
    pull: sp.Expr  # weight times centre

    def centre(self, scope: Scope) -> sp.Expr:
        return scope.tidy(times(inverse(self.weight), self.pull))


def put_in(expr: sp.Expr, x: sp.Expr, value: sp.Expr, scope: Scope) -> sp.Expr:
    return scope.tidy(substituted(expr, symbol_of(x), value))


@cached
def square_of(quadratic: sp.Expr, x: sp.Expr, scope: Scope) -> Square | None:
    """In a number or a column."""
    if degree(quadratic, x) != 2 or shape_of(x)[1] != 1:
        return None
    weight = scope.tidy(times(sp.S.Half, hessian(quadratic, x, scope.context)))
    slope = put_in(gradient(quadratic, x, scope.context), x, zeros(shape_of(x)), scope)
    return None if weight == zeros(shape_of(weight)) else Square(weight, scope.tidy(times(-sp.S.Half, slope)))


def _parted(total: sp.Expr, x: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
    """a, c and q, for a + cq: only q holds x, and c is what its terms share."""
    terms = list(terms_in(total))
    own = [term for term in terms if term.has(x)]
    shared = common_factor([term.as_independent(x, as_Add=False)[0] for term in own])
    shared *= -1 if all(is_negative(divided(term, shared)) for term in own) else 1
    return sp.Add(*(t for t in terms if t not in own)), shared, sp.Add(*(divided(t, shared) for t in own))


def completed(kernel: sp.Expr, x: sp.Expr, scope: Scope, name: Namer) -> sp.Expr:
    """With the square in x completed, in its exponent or in the base of a power."""

    def in_a_sum(total: sp.Expr) -> sp.Expr:
        if degree(total, x) != 2 or not (total.is_Add or power.base is sp.E):
            return total
        others, shared, quadratic = _parted(total, x)
        return others + sp.Add(*(shared * term for term in terms_in(_completed(quadratic, x, scope, name))))

    found = []
    for power in powers_of(kernel, scope):
        if power.base is sp.E:
            power = power._replace(exponent=gathered(in_a_sum(power.exponent)))
        elif not power.indices:
            power = power._replace(base=in_a_sum(power.base))
        found.append(power.whole(scope))
    return sp.Mul(*found)


def _completed(quadratic: sp.Expr, x: sp.Expr, scope: Scope, name: Namer) -> sp.Expr:
    """A sample is first taken about its own mean, as a book does."""
    terms = sp.Add.make_args(quadratic)
    for sample in (term for term in terms if term.has(IndexSum) and len(terms) > 1):
        square = square_of(sample, x, scope)
        if square and _is_a_mean(square.centre(scope)) and scope.is_definite(square.weight):
            spread, about_the_mean = _about_its_centre(sample, square, x, scope, name)
            return spread + _completed(quadratic - sample + about_the_mean, x, scope, name)
    if (square := square_of(quadratic, x, scope)) is None:
        return quadratic
    least, own = _about_its_centre(quadratic, square, x, scope, name)
    return name("least", least) + own


def _is_a_mean(centre: sp.Expr) -> bool:
    total = centre.args[-1] if isinstance(centre, m.MatrixProduct) else None
    return (
        isinstance(total, m.MatrixIndexSum) and type(total.term) is m.MatrixVariable and len(centre.args) == 2
    )


def _about_its_centre(
    quadratic: sp.Expr, square: Square, x: sp.Expr, scope: Scope, name: Namer
) -> tuple[sp.Expr, sp.Expr]:
    size, word = monomial(square.weight, scope.context)
    if len(word) == 1 and isinstance(word[0], m.MatrixSum):
        square = square._replace(weight=times(size, inverse(name("spread", inverse(word[0])))))
    centre = square.centre(scope)
    named = name("mean" if _is_a_mean(centre) else "centre" if quadratic.is_Add else "fit", centre)
    leasts = (gathered(put_in(quadratic, x, value, scope)) for value in (named, centre))
    return min(leasts, key=ink), scope.tidy(form(minus(x, named), square.weight))


def have_one_square(a: sp.Expr, b: sp.Expr, x: sp.Expr, scope: Scope) -> tuple[sp.Expr, sp.Expr] | None:
    """Two kernels at their centres, if they are one function of quadratics with the same weight and centre."""
    quadratics, outsides = [], []
    for powers in (powers_of(kernel, scope) for kernel in (a, b)):
        if len(powers) != 1 or powers[0].indices:
            return None
        quadratics.append(powers[0].exponent if powers[0].base is sp.E else powers[0].base)
        outsides.append(powers[0].base if powers[0].base is sp.E else powers[0].exponent)
    first, second = (square_of(quadratic, x, scope) for quadratic in quadratics)
    if (
        not (first and second)
        or outsides[0] != outsides[1]
        or not are_equal(first.weight, second.weight, scope)
    ):
        return None
    centre = second.centre(scope)
    if not (are_equal(first.centre(scope), centre, scope) or are_equal(first.pull, second.pull, scope)):
        return None
    leasts = [put_in(quadratic, x, centre, scope) for quadratic in quadratics]
    if outsides[0] is not sp.E and not are_equal(leasts[0], leasts[1], scope):
        return None  # only an exponential turns a shift into a factor
    return put_in(a, x, centre, scope), put_in(b, x, centre, scope)


def ink(expr: sp.Basic) -> int:
    """A name counts as one letter."""
    return 1 if isinstance(expr, Named | m.MatrixVariable) else 1 + sum(map(ink, expr.args))


class Traced(NamedTuple):
    """An exponent is `rest` - tr(matrix x^power)/2."""

    matrix: sp.Expr
    power: int
    rest: sp.Expr


@cached
def trace_of(exponent: sp.Expr, x: m.MatrixVariable, scope: Scope) -> Traced | None:
    """The trace trick, for a symmetric x."""
    stand_in = m.MatrixVariable(sp.Symbol("_inverse"), x.space)
    exponent = scope.tidy(written_out(exponent, x.symbol)).xreplace({m.Inverse(x): stand_in})
    for power, own, other in ((1, x, stand_in), (-1, stand_in, x)):
        if degree(exponent, own) == 1 and not exponent.has(other):
            matrix = scope.tidy(times(sp.S(-2), gradient(exponent, own, scope.context)))
            return Traced(matrix, power, put_in(exponent, own, zeros(x.shape), scope))
    return None


def as_one_trace(kernel: sp.Expr, x: m.MatrixVariable, scope: Scope, name: Namer) -> sp.Expr:
    def rewritten(power: Power) -> sp.Expr:
        if power.base is not sp.E or (found := trace_of(power.exponent, x, scope)) is None:
            return power.whole(scope)
        matrix = found.matrix
        if isinstance(matrix, m.MatrixSum | m.MatrixIndexSum):
            matrix = (
                name("scatter", matrix) if found.power < 0 else inverse(name("precision", inverse(matrix)))
            )
        own = scope.tidy(trace(times(matrix, x if found.power > 0 else inverse(x))))
        return sp.exp(gathered(found.rest - own / 2))

    return sp.Mul(*map(rewritten, powers_of(kernel, scope)))


def without_rank_one(formula: sp.Expr, x: sp.Symbol, scope: Scope) -> sp.Expr:
    """|A + c uu′| = |A| (1 + c u′A⁻¹u), where only the last term holds x and A is positive definite."""

    def expanded(node: m.Determinant) -> sp.Expr:
        matrix = scope.tidy(written_out(node.args[0], x))
        terms = terms_of(matrix, scope.context)
        own = [word for word, number in terms.items() if sp.Tuple(number, *word).has(x)]
        rest = built({w: c for w, c in terms.items() if w not in own}, matrix.shape, scope.context)
        cuts = [k for k, letter in enumerate(own[0]) if letter.shape[0] == 1] if len(own) == 1 else []
        if not cuts or not scope.is_definite(rest):
            return node
        column, row = times(*own[0][: cuts[0]]), times(*own[0][cuts[0] :])
        return scope.tidy(m.Determinant(rest)) * (
            1 + scope.tidy(times(terms[own[0]], row, inverse(rest), column))
        )

    return formula.xreplace({node: expanded(node) for node in formula.atoms(m.Determinant) if node.has(x)})
