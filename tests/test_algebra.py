"""The algebra may decline, but what it asserts must hold at every point."""

import mpmath
import pytest
import sympy as sp
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from symprior.algebra.cases import by_cases
from symprior.algebra.equations import solve
from symprior.algebra.identities import are_equal
from symprior.algebra.limits import limit
from symprior.algebra.signs import direction, sign
from symprior.algebra.tidy import tidy
from symprior.core.context import Context, Variable
from symprior.core.domains import HALF_LINE, REAL_LINE, UNIT_INTERVAL, Domain, End, Span
from symprior.numeric.crosscheck import Disagreement, cross_check
from symprior.numeric.points import points
from symprior.numeric.quadrature import estimate, loses_digits

DOMAINS = {
    "n": Domain.lattice(1, sp.oo),
    "y": Domain.lattice(0, sp.Symbol("n")),
    "a": HALF_LINE,
    "b": HALF_LINE,
    "p": UNIT_INTERVAL,
    "x": REAL_LINE,
}
SCOPE = Context.of(Variable(sp.Symbol(name), domain) for name, domain in DOMAINS.items())
n, y, a, b, p, x = SCOPE.declarations
POINTS = [
    {s: sp.Rational(repr(v)) for s, v in point.items()}
    for point in points(SCOPE, 3) + points(SCOPE, 3, wide=True)
]


def grown(parts):
    pairs = st.tuples(parts, parts)
    return st.one_of(
        pairs.map(lambda t: t[0] + t[1]),
        pairs.map(lambda t: t[0] - t[1]),
        pairs.map(lambda t: t[0] * t[1]),
        pairs.map(lambda t: t[0] / (1 + t[1] ** 2)),
        parts.map(lambda e: e**2),
        parts.map(sp.Abs),
        parts.map(lambda e: sp.sqrt(e**2)),
        parts.map(lambda e: sp.exp(e / (1 + e**2))),
        parts.map(lambda e: sp.log(1 + e**2)),
        parts.map(lambda e: (e**2 + p) ** p),
    )


FORMULAS = st.recursive(
    st.sampled_from([n, y, a, b, p, x, 1 - p, sp.S.One, sp.S.Half, sp.gamma(a + 1)]), grown, max_leaves=5
)


def value(expr, point):
    return sp.N(expr.xreplace(point), 40, chop=1e-200, maxn=400)


@settings(max_examples=120)
@given(FORMULAS)
def test_tidying_keeps_the_value_and_the_sign_is_never_too_narrow(expr):
    assume(not expr.has(sp.zoo, sp.nan))
    neat, signs = tidy(expr, SCOPE), sign(expr, SCOPE)
    for point in POINTS:
        wanted = value(expr, point)
        assert abs(value(neat, point) - wanted) <= 1e-20 * (1 + abs(wanted))
        assert abs(wanted) < 1e-60 or int(sp.sign(wanted)) in signs


@pytest.mark.parametrize(
    ("expr", "signs"),
    [
        (n - y, {0, 1}),
        (sp.exp(a) - 1 - a, {1}),
        (p + sp.log(1 - p), {-1}),
        (p * (1 - p) - sp.Rational(1, 4), {-1, 0}),
        (1 + p * sp.cos(x), {1}),
        (x**2 - 2 * a * x + a**2 + b, {1}),
        (a - b, {-1, 0, 1}),
        (1 - p**a, {1}),
    ],
)
def test_signs(expr, signs):
    assert sign(expr, SCOPE) == signs


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (sp.sqrt(x**2), x),
        (sp.log(x**2), 2 * sp.log(x)),
        ((x**2) ** p, x ** (2 * p)),
        (sp.asin(sp.sin(x)), x),
        (a + a / 10**40, a),
    ],
)
def test_false_identities_are_not_proved(left, right):
    assert not are_equal(left, right, SCOPE)


@pytest.mark.parametrize(
    ("expr", "end", "wanted"),
    [
        ((1 - 1 / a) ** a, End(a, sp.oo, -1), sp.exp(-1)),
        (a**2 * sp.polygamma(1, a), End(a, sp.S.Zero, 1), 1),
        (sp.gamma(a + b) / (sp.gamma(a) * a**b), End(a, sp.oo, -1), 1),
        ((1 - p**a) / (1 - p), End(p, sp.S.One, -1), a),
        (x * sp.exp(x**2) * sp.erfc(x), End(x, sp.oo, -1), 1 / sp.sqrt(sp.pi)),
        (sp.log(p), End(p, sp.S.Zero, 1), -sp.oo),
    ],
)
def test_limits(expr, end, wanted):
    assert limit(expr, end, SCOPE) == wanted


def test_no_branch_of_a_solution_is_lost():
    roots = solve(sp.Abs(sp.Abs(x - 3) - 1), sp.S.Half, x, SCOPE)
    assert {root.value for root in roots} == {sp.Rational(k, 2) for k in (3, 5, 7, 9)}


def test_a_factor_free_of_the_last_variable_splits_the_earlier_one():
    cells = by_cases(lambda cell: direction(b * (1 - a), cell), SCOPE)
    assert [(cell[a], way) for cell, way in cells] == [(UNIT_INTERVAL, 1), (Domain.interval(1, sp.oo), -1)]


@pytest.mark.parametrize(
    ("integrand", "ranges", "wanted"),
    [
        (sp.exp(-((x - 100) ** 2) / 2), [(x, REAL_LINE)], mpmath.sqrt(2 * mpmath.pi)),
        (1 / sp.sqrt(p * (1 - p)), [(p, UNIT_INTERVAL)], mpmath.pi),
        (1 / n**2, [(n, SCOPE[n])], mpmath.pi**2 / 6),
        (a * sp.exp(-a - sp.Abs(x - a)), [(a, HALF_LINE), (x, REAL_LINE)], 2),
    ],
)
def test_quadrature(integrand, ranges, wanted):
    (found,) = estimate(integrand, ranges, {})
    assert found.trusted
    assert float(found.number()) == pytest.approx(float(wanted), rel=1e-7)


def test_quadrature_does_not_trust_a_divergent_integral():
    assert not estimate(1 / (1 + a), [(a, HALF_LINE)], {})[0].trusted


def test_a_loss_of_digits_is_reported_only_where_it_is_seen():
    x, *others = sp.symbols("x:4", real=True)
    big = sp.Symbol("big", positive=True)
    cancelling = sp.Integral(sp.exp(-sp.sqrt(big**2 + x) * big + big**2), (x, 0, 1))
    assert loses_digits(cancelling, {big: 1e7})
    assert not loses_digits(cancelling, {big: 1.0})
    assert not loses_digits(sp.Integral(sp.Mul(x, *others), *((v, 0, 1) for v in (x, *others))), {})


@settings(max_examples=150)
@given(st.lists(st.integers(-3, 3), min_size=4, max_size=4), st.booleans())
def test_a_linear_form_on_a_simplex_has_the_signs_of_its_corners(amounts, is_closed):
    first, second = sp.symbols("p1 p2")
    tops = {first: sp.S.One, second: 1 - first, sp.Symbol("p3"): 1 - first - second}
    scope = Context.of(
        Variable(s, Domain((Span(sp.S.Zero, top, sp.S.Zero, is_closed, is_closed),)))
        for s, top in tops.items()
    )
    form = amounts[0] + sum(amount * s for amount, s in zip(amounts[1:], scope.declarations, strict=True))
    low, *_, high = sorted(amounts[0] + amount for amount in (0, *amounts[1:]))
    has_zero = low < 0 < high or low == high == 0 or (is_closed and 0 in (low, high))
    assert sign(sp.S(form), scope) == {
        s for s, is_taken in ((-1, low < 0), (0, has_zero), (1, high > 0)) if is_taken
    }


@pytest.mark.parametrize("centre", [0, 40, 10**4])
def test_the_cross_check_finds_a_peak_wherever_it_is(centre):
    density = sum(sp.exp(-50 * (x - m) ** 2) for m in (0, centre)) * sp.sqrt(50 / sp.pi) / 2

    def compared(mean):
        return cross_check(density, [(x, REAL_LINE)], {x**2: mean}, SCOPE, is_density=True)

    assert compared(sp.Rational(1, 100) + sp.Rational(centre**2, 2)) == 1
    with pytest.raises(Disagreement):
        compared(sp.Rational(1, 200))  # what the peak at 0 alone would give
