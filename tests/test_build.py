"""The quick constructors and summaries of formulas, against SymPy's own."""

import pytest
import sympy as sp
from hypothesis import example, given, settings
from hypothesis import strategies as st

from symprior.core import build
from symprior.core.contents import has, is_whole, nodes_in, symbols_in

a, b = sp.symbols("a b", positive=True)
x, y = sp.symbols("x y", real=True)
n, z = sp.Symbol("n", integer=True, nonnegative=True), sp.Symbol("z")
R = sp.Rational

LEAVES = st.sampled_from(
    [a, b, x, y, n, z, sp.pi, sp.E, sp.sqrt(2), sp.sqrt(6), *map(sp.S, (0, 1, -1, 2, 3)), R(1, 2), R(-2, 3)]
)
EXPONENTS = st.sampled_from(
    [*map(sp.S, (0, 1, -1, 2, -3)), R(1, 2), R(-3, 2), R(1, 3), a, -x, n, a - 1, 2 * a, 1 / sp.log(a)]
)
FUNCTIONS = st.sampled_from([sp.exp, sp.log, sp.gamma, sp.Abs, sp.erf, sp.sin, sp.cos, sp.asin])
FORMULAS = st.recursive(
    LEAVES,
    lambda parts: st.one_of(
        st.builds(sp.Add, parts, parts),
        st.builds(sp.Mul, parts, parts),
        st.builds(sp.Pow, parts, EXPONENTS),
        st.builds(lambda function, part: function(part), FUNCTIONS, parts),
    ),
    max_leaves=5,
)
UNUSUAL = [
    sp.oo,
    -sp.oo,
    sp.zoo,
    sp.nan,
    sp.I,
    sp.Float(0.5),
    sp.Symbol("A", commutative=False),
    1 + sp.oo * x,
]
many = settings(max_examples=300)


@many
@given(st.lists(FORMULAS, max_size=4))
@example([x, -x, 2 * a, a])
@example([sp.sqrt(a), sp.sqrt(a), sp.S(2), x + 1])
@example([sp.exp(x), sp.exp(-x), sp.E, sp.exp(2)])
@example([sp.sqrt(x * y), sp.sqrt(x * y), x])
@example([sp.S(2) ** x, sp.S(3) ** x, sp.sqrt(2), sp.sqrt(6)])
def test_sums_and_products(parts):
    assert build.add(*parts) == sp.Add(*parts)
    assert build.mul(*parts) == sp.Mul(*parts)


@many
@given(FORMULAS, EXPONENTS)
@example(x**2, R(1, 2))
@example(sp.sqrt(2) / 4, R(-3, 2))
@example(a * x, R(1, 2))
@example(sp.exp(z), R(1, 2))
@example(sp.exp(x**2 / a) / a, R(-1, 2))
@example(sp.exp(1 / x), a)
def test_powers(base, exponent):
    assert build.power(base, exponent) == base**exponent


@many
@given(FUNCTIONS, FORMULAS, FORMULAS)
def test_calls_and_substitution(function, formula, value):
    assert build.call(function, formula) == function(formula)
    assert build.replaced(formula, {x: value, a: b}) == formula.xreplace({x: value, a: b})


@pytest.mark.parametrize("odd", UNUSUAL, ids=str)
def test_what_is_not_ordinary_is_left_to_sympy(odd):
    for other in (sp.S.Zero, x, 2 * a, odd):
        assert build.add(other, odd, -odd) == sp.Add(other, odd, -odd)
        assert build.mul(odd, other, a) == sp.Mul(odd, other, a)
        assert build.power(odd, other) == odd**other


@given(FORMULAS)
def test_contents(formula):
    nested = build.over(sp.Sum, build.over(sp.Sum, formula, x, sp.S.Zero, n), n, sp.S.Zero, x)
    assert nested == sp.Sum(formula, (x, 0, n), (n, 0, x))
    for expr in (formula, nested, build.over(sp.Integral, formula, a, b, sp.oo) + y):
        assert symbols_in(expr) == expr.free_symbols
        for kind in (sp.exp, sp.Function, sp.Pow, sp.Rational):
            assert has(expr, kind) == expr.has(kind)
            assert nodes_in(expr, kind) == expr.atoms(kind)
    assert not is_whole(formula) or formula.is_integer
