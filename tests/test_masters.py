"""The masters are taken on trust everywhere else, so each is held against mpmath here."""

import functools
import itertools
import random

import mpmath
import pytest
import sympy as sp

from symprior.algebra import masters
from symprior.algebra.masters import u
from symprior.core.context import Context

R = sp.Rational
ALL = [*masters.integrals(), *masters.series()]
NEAR = R(1, 16)  # how far from the edge of a condition a point is tried
TRIALS = [R(k, 7) for k in range(-20, 40) if k % 7]


def symbols_of(master):
    return sorted((master.integrand.free_symbols | master.domain.free_symbols) - {u}, key=str)


def orders_of(master):
    return list(itertools.product(range(3), repeat=len(master.tilts)))


def edges(master, orders):
    """What must be positive, less whatever a stricter condition hides. The polylogarithm has c ≠ 1."""
    gaps = [*master.conditions({}, orders), *master.needs]
    gaps = [gap.replace(sp.KroneckerDelta, lambda *_: sp.S.Zero) for gap in gaps]
    return [gap for gap in gaps if not any((gap - other).is_Number and gap - other > 0 for other in gaps)]


def draw(master, orders, rng, edge=None, gap=NEAR):
    """Arguments well inside the conditions, except that the condition `edge` has the value `gap`."""
    others = [c for c in edges(master, orders) if c != edge]
    for _ in range(5000):
        point = {
            s: sp.Integer(rng.randrange(7)) if s == masters.n else rng.choice(TRIALS)
            for s in symbols_of(master)
        }
        if edge is not None:
            symbol = min(edge.free_symbols, key=str)
            point[symbol] -= (edge.xreplace(point) - gap) / edge.diff(symbol)
        arguments = [g.args[0].xreplace({**point, u: 0}) for g in master.integrand.atoms(sp.gamma)]
        if all(c.xreplace(point) > R(1, 4) for c in others) and not any(
            a.is_Integer and a <= 0 for a in arguments
        ):
            return point
    raise AssertionError(f"No arguments were found for {edge}.")


def integrand(master, point, orders):
    tilts = (statistic**k for (statistic, _), k in zip(master.tilts, orders, strict=True))
    return sp.Mul(master.integrand, *tilts).xreplace(point)


def unrolled(master, point, orders):
    """The integrand in t, with each end of the range at an infinity, so that a power there becomes an exponential."""
    t, low, high = sp.Dummy("t", real=True), master.domain.low, master.domain.high
    expr, log1p = integrand(master, point, orders), sp.Function("log1p")
    if (low, high) == (0, 1):  # each formed directly, since 1 - u would round to 0
        logs = {sp.log(u): -log1p(sp.exp(-t)), sp.log(1 - u): -log1p(sp.exp(t))}
        expr = (expr * u * (1 - u)).xreplace({**logs, 1 - u: 1 / (1 + sp.exp(t)), u: 1 / (1 + sp.exp(-t))})
    elif low.is_finite:
        expr = expr.xreplace({sp.log(1 + u): log1p(u)}).xreplace({u: low + sp.exp(t)}) * sp.exp(t)
    else:
        expr = expr.xreplace({u: t})
    return sp.lambdify(t, expr, [{"log1p": mpmath.log1p}, "mpmath"])


def total(master, point, orders):
    function = sp.lambdify(u, integrand(master, point, orders), "mpmath")
    high = master.domain.high.xreplace(point)
    if master.domain.discrete:
        return series(function, high, is_geometric=masters.z in point or master.integrand.has(sp.exp))
    if high == sp.pi:
        return mpmath.quad(function, [-mpmath.pi, 0, mpmath.pi])
    # The trapezoidal rule converges geometrically for what is smooth and dies away at both ends.
    function = unrolled(master, point, orders)
    height = functools.cache(lambda s: function(mpmath.sinh(s)) * mpmath.cosh(s))
    sums = (
        mpmath.fsum(height(k / n) for k in range(-7 * n, 7 * n)) / n for n in (4, 8, 16, 32, 64, 128, 256)
    )
    return next(fine for rough, fine in itertools.pairwise(sums) if abs(rough - fine) < 1e-5 * abs(fine))


def series(term, high, is_geometric):
    if high.is_finite or is_geometric:
        terms = []
        for k in map(mpmath.mpf, range(high + 1) if high.is_finite else itertools.count()):
            terms.append(term(k))
            if k > 20 and abs(terms[-1]) < 1e-14 * abs(terms[20]):
                break
        return mpmath.fsum(terms)
    # Terms that fall as a power: the tail is an integral, with Euler and Maclaurin's first correction.
    start = mpmath.mpf(99.5)

    def spread(t):
        with mpmath.workdps(20 + int(t / 2)):  # Γ(u + a) must still differ from Γ(u)
            return term(start * mpmath.exp(t)) * start * mpmath.exp(t)

    tail = mpmath.quad(spread, [0, 20, 450], method="gauss-legendre", maxdegree=3)
    return (
        mpmath.fsum(term(mpmath.mpf(k)) for k in range(100))
        + tail
        + (term(start + 0.5) - term(start - 0.5)) / 24
    )


def assert_value(master, point, orders):
    assert all(gap > 0 for gap in master.conditions(point, orders))
    found = complex(sp.N(master.evaluated(point, orders, Context()).doit(), 15))
    assert found == pytest.approx(complex(total(master, point, orders)), rel=1e-6), (point, orders)


@pytest.mark.parametrize("master", ALL, ids=lambda m: m.name)
def test_value_and_tilts(master):
    rng, tilts = random.Random(master.name), orders_of(master)
    for orders in itertools.islice(itertools.cycle(tilts), max(4, len(tilts))):
        assert_value(master, draw(master, orders, rng), orders)


@pytest.mark.parametrize("master", ALL, ids=lambda m: m.name)
def test_value_near_each_edge(master):
    rng, tilts = random.Random(master.name), orders_of(master)
    for orders in dict.fromkeys([tilts[0], tilts[-1]]):
        for edge in edges(master, orders):
            assert_value(master, draw(master, orders, rng, edge), orders)


@pytest.mark.parametrize("master", [m for m in ALL if m.converges], ids=lambda m: m.name)
def test_it_diverges_beyond_each_edge(master):
    """The engine says "improper" on the word of a condition, so none may be stricter than it must be."""
    rng, tilts = random.Random(master.name), orders_of(master)
    for orders in dict.fromkeys([tilts[0], tilts[-1]]):
        for edge in (gap for gap in edges(master, orders) if gap not in master.needs):
            point = draw(master, orders, rng, edge, -NEAR)
            if master.domain.discrete:
                term = sp.lambdify(u, u * integrand(master, point, orders), "mpmath")
                near, far = (abs(term(mpmath.mpf(k))) for k in (10**4, 10**8))
                assert far > near, (point, orders)
            elif edge == 1 - masters.c:  # a pole has moved inside the range
                assert 0 < 1 / point[masters.c] < 1
                assert integrand(master, point, orders).xreplace({u: 1 / point[masters.c]}).has(sp.zoo)
            else:
                function = unrolled(master, point, orders)
                ends = ([abs(function(mpmath.mpf(way * t))) for t in (1000, 2000)] for way in (-1, 1))
                assert any(far > near for near, far in ends), (point, orders)


@pytest.mark.parametrize("order", range(1, 5))
def test_the_polylogarithm_with_its_pole_at_the_end(order):
    master = masters.by_name(f"polylogarithm ({order})")
    point = {masters.a: R(9, 7), masters.c: sp.S.One}
    assert_value(master, {**point, masters.s: order + NEAR}, ())
    assert not all(gap > 0 for gap in master.conditions({**point, masters.s: sp.Integer(order)}, ()))
