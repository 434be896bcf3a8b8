"""Each fact in the table of functions against mpmath, and the refusal of whatever is not in it."""

import functools
import itertools
import random

import mpmath
import pytest
import sympy as sp
from scipy import stats

from symprior import Density, InputError, Model, UndecidedError, check_proper, check_steps, fisher_information
from symprior.algebra.derivatives import derivative, log_derivative
from symprior.algebra.equations import solve
from symprior.algebra.identities import are_equal, constant_factor
from symprior.algebra.limits import leading_term, limit, value_or_limit
from symprior.algebra.polynomials import Ring
from symprior.algebra.products import expanded, product
from symprior.algebra.signs import is_continuous, sign
from symprior.core.context import Context, Variable
from symprior.core.domains import REAL_LINE, End
from symprior.core.functions import FUNCTIONS, LowerLambert
from symprior.numeric import balls
from symprior.numeric.floats import Floats
from symprior.numeric.precise import precise
from symprior.parsing.formulas import parse_formula
from symprior.parsing.functions import MOST_DIGITS
from symprior.rendering.notation import Notation
from symprior.rendering.printer import Printer
from symprior.rendering.wording import definitions

SCOPE = Context.of(Variable(sp.Symbol(name), REAL_LINE) for name in "xuvw")
x, u, v, w = SCOPE.declarations
R = sp.Rational
# Calls of the functions whose arguments are not all free to be any real number.
CALLS = {
    sp.polygamma: [(0, x), (1, x), (2, x)],
    sp.Heaviside: [(x, R(1, 2))],
    sp.LambertW: [(x,)],
    LowerLambert: [(-sp.exp(-1 - x**2), -1)],
    sp.hyper: [((R(1, 3),), (R(5, 2),), x)],
    sp.meijerg: [((), (), (R(1, 3),), (), x)],
    sp.besseli: [(u, x), (0, x), (1, x)],
    sp.lerchphi: [(x / 9, 2, R(3, 2))],
    sp.polylog: [(3, x / 9)],
    sp.appellf1: [(1, 2, 3, R(9, 2), x / 20, u / 20)],
    sp.betainc: [(2, R(3, 2), 0, x / 9)],
    sp.betainc_regularized: [(2, R(3, 2), 0, x / 9)],
    sp.harmonic: [(x,), (x, 2)],
    sp.elliptic_e: [(x,)],
    sp.jacobi: [(3, u, v, x)],
    sp.gegenbauer: [(3, u, x)],
    **{kind: [(3, x)] for kind in (sp.legendre, sp.hermite, sp.laguerre)},
}
ON_WHOLE_NUMBERS = (sp.fibonacci, sp.bell, sp.bernoulli, sp.stieltjes, sp.harmonic, sp.primepi)


@functools.cache
def samples(kind):
    """Calls, each with a seeded point, its arguments there, and SymPy's value: None unless real and finite."""
    rng, found = random.Random(kind.__name__), []
    for args in CALLS.get(kind) or [(x, u, v, w)[:count] for count in FUNCTIONS[kind].takes[:2]]:
        call = kind(*args) if kind is sp.betainc_regularized else kind(*args, evaluate=False)
        for k in range(24 if FUNCTIONS[kind].spellings else 10):
            reach = 1000 if k % 2 else 4000
            point = {s: R(rng.randint(-reach if k % 3 else 1, reach), 1009) for s in (x, u, v, w)}
            if kind in ON_WHOLE_NUMBERS:
                point[x] = sp.Integer(2 + k % 3)
            there = call.xreplace(point)
            try:
                value = (there.rewrite(sp.erfinv) if kind is sp.erfcinv else there.doit()).evalf(30)
            except ValueError:  # outside its domain
                value = sp.nan
            is_real = value.is_Number and value.is_finite
            found.append((call, point, sp.Tuple(*call.args).xreplace(point), value if is_real else None))
    return found


def real_samples(kind):
    return [sample for sample in samples(kind) if sample[-1] is not None]


def close(a, b, tolerance=1e-12):
    return abs(float(a) - float(b)) <= tolerance * (1e-3 + abs(float(b)))


def having(*facts):
    kinds = [kind for kind, entry in FUNCTIONS.items() if not facts or any(getattr(entry, f) for f in facts)]
    return pytest.mark.parametrize("kind", kinds, ids=lambda kind: kind.__name__)


@having()
def test_value_and_range(kind):
    span = FUNCTIONS[kind].values
    assert real_samples(kind)
    for call, point, _, value in real_samples(kind):
        assert close(precise(call, point), value), point
        assert span.low < value or (span.low_closed and close(value, span.low))
        assert value < span.high or (span.high_closed and close(value, span.high))


@having("floats", "logged")
def test_floats_agree_with_mpmath(kind):
    for call, point, _, value in real_samples(kind):
        floats = Floats({s: float(number) for s, number in point.items()})
        way, size = floats.logged(call)
        assert close(floats(call), value, 1e-9), point
        assert close(float(way) * mpmath.exp(float(size)), value, 1e-9), point


@having("ball")
def test_balls_hold_the_value_or_are_unsure(kind):
    sure = 0
    for call, point, _, value in samples(kind):
        found = balls.formula(call)(
            {s: balls.of_ratio(int(number.p), int(number.q)) for s, number in point.items()}
        )
        if found.is_finite():
            assert value is not None, point
            assert close(found, value, 1e-9), point
            sure += 1
    assert sure


@having()
def test_sign(kind):
    entry = FUNCTIONS[kind]
    for call, point, args, value in real_samples(kind):
        if entry.sign:
            assert sp.sign(entry.sign(*args).evalf()) == sp.sign(value), point
        if entry.positive and all(part > 0 for part in entry.positive(*args)):
            assert value > 0, point
        orthant = SCOPE.assuming(*(sp.sign(number) * s for s, number in point.items()))
        assert sp.sign(value) in sign(call, orthant), point


@having("real")
def test_real_domain(kind):
    for call, point, args, _ in samples(kind):
        if FUNCTIONS[kind].real(*args) < 0:
            assert mpmath.isnan(precise(call, point)), point


@having("parity")
def test_parity(kind):
    for call, point, _, value in real_samples(kind):
        assert close(precise(call, {x: -point[x]}), FUNCTIONS[kind].parity * value)


@having("trend")
def test_trend(kind):
    pairs = sorted({(point[x], value) for _, point, _, value in real_samples(kind)})
    assert len(pairs) > 1
    assert all(FUNCTIONS[kind].trend * (b[1] - a[1]) > 0 for a, b in itertools.pairwise(pairs))


@having("inverse")
def test_inverse(kind):
    for call, point, _, value in real_samples(kind):
        roots = solve(call, u, x, SCOPE)
        assert any(close(precise(root.value, {u: value}), point[x]) for root in roots), point
        assert all(precise(need, {u: value}) >= 0 for root in roots for need in root.needs)


@having("definition", "expansion")
def test_definition(kind):
    for formula in filter(None, (FUNCTIONS[kind].definition, FUNCTIONS[kind].expansion)):
        for call, point, _, value in real_samples(kind):
            assert close(precise(formula(*call.args), point), value), point


@pytest.mark.parametrize(
    "kind", [k for k in FUNCTIONS if k not in ON_WHOLE_NUMBERS], ids=lambda k: k.__name__
)
def test_derivative(kind):
    step = R(1, 10**12)
    for call, point, _, _ in real_samples(kind)[::3]:
        for s in call.free_symbols:
            above, below = (precise(call, point | {s: point[s] + way * step}) for way in (1, -1))
            with mpmath.workdps(40):
                slope = (mpmath.mpf(above) - mpmath.mpf(below)) * 10**12 / 2
            assert close(precise(derivative(call, s), point), slope, 1e-8), (s, point)


@having("continuous", "breaks")
def test_continuity(kind):
    """Jumps and poles lie at round numbers and quarter turns, so those are the places to look."""
    entry, step = FUNCTIONS[kind], R(1, 10**14)
    places = [*map(sp.Integer, range(-2, 3)), sp.pi / 2, sp.pi]
    for call in {sample[0] for sample in samples(kind)}:
        symbols = SCOPE.ordered(call.free_symbols)[:2]
        for at in itertools.product(places, repeat=len(symbols)):
            point = {v: sp.S.One} | dict(zip(symbols, at, strict=True))
            args = sp.Tuple(*call.args).xreplace(point)
            if entry.breaks and entry.breaks(*args) == 0:
                continue
            needs = entry.continuous(*call.args) if callable(entry.continuous) else ()
            if not all(need.subs(point) > 0 for need in needs):
                continue
            for s in symbols:
                near = [precise(call, point | {s: point[s] + way * step}, 20) for way in (1, -1)]
                assert any(map(mpmath.isnan, near)) or abs(near[0] - near[1]) < 1e-6, point


@having()
def test_reading_and_printing(kind):
    entry, call, printer = FUNCTIONS[kind], samples(kind)[0][0], Printer(SCOPE, Notation())
    assert printer(call).tex
    for name in entry.spellings.split():
        assert SCOPE.adopt(parse_formula(f"{name}({', '.join(map(str, call.args))})")) == kind(*call.args)
    if entry.legend:
        defined = {}
        assert f" is {entry.legend[0]}" in definitions([call], defined)
        assert definitions([call], defined) == ()


@pytest.mark.parametrize("rate", [sp.elliptic_k, sp.erfi, lambda t: sp.besselj(0, t), sp.Ei])
def test_a_model_may_use_a_function_that_text_cannot_name(rate):
    t, y = sp.symbols("t y")
    model = Model(sp.exp(-((y - rate(t)) ** 2) / 2) / sp.sqrt(2 * sp.pi), data="y real", params="0 < t < 1")
    expected = rate(t).diff(t).subs(t, R(1, 2)).evalf() ** 2
    assert close(fisher_information(model).at({t: 0.5}), expected)


class Homemade(sp.Function):
    pass


A, C = sp.MatrixSymbol("A", 2, 2), sp.MatrixSymbol("C", 2, 2)
P, Q = sp.symbols("P Q", commutative=False)
t, (i, j) = sp.IndexedBase("t"), sp.symbols("i j", integer=True)
UNKNOWN = {
    "MatMul|MatrixSymbol": x * A * C,
    "Trace": x * sp.Trace(A),
    "P, which does not commute": x * P,
    "Q, which does not commute": sp.Piecewise((sp.exp(Q), x > 0), (0, True)),
    "DiracDelta": sp.DiracDelta(x),
    "Homemade": sp.Integral(Homemade(x * u), (u, 0, 1)),
    "Order": x + sp.O(x**2),
}
OPERATIONS = {
    "product": lambda e: product(e, SCOPE),
    "expanded": lambda e: expanded(e, SCOPE),
    "Ring": lambda e: Ring([e]),
    "sign": lambda e: sign(e, SCOPE),
    "is_continuous": lambda e: is_continuous(e, x, SCOPE),
    "are_equal": lambda e: are_equal(e, 2 * e, SCOPE),
    "constant_factor": lambda e: constant_factor(e, [x], SCOPE),
    "derivative": lambda e: derivative(e, x),
    "derivative of a constant": lambda e: derivative(e, w),
    "log_derivative": lambda e: log_derivative(e, x),
    "limit": lambda e: limit(e, End(w, sp.S.Zero, 1), SCOPE),
    "leading_term": lambda e: leading_term(e, End(x, sp.S.Zero, 1), SCOPE),
    "value_or_limit": lambda e: value_or_limit(e, End(x, sp.S.One, 1), SCOPE),
    "precise": lambda e: precise(e, {x: 1}),
    "Floats": lambda e: Floats({x: 1.0})(e),
    "Floats.logged": lambda e: Floats({x: 1.0}).logged(e),
}


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize("name", UNKNOWN)
def test_an_unknown_node_is_refused_by_name(name, operation):
    with pytest.raises(UndecidedError, match=name):
        OPERATIONS[operation](UNKNOWN[name])


@pytest.mark.parametrize(("a", "b"), [(A, C), (P, Q), (sp.exp(P), sp.exp(Q))])
def test_factors_are_not_taken_to_commute(a, b):
    with pytest.raises(UndecidedError):
        are_equal(a * b, b * a, SCOPE)


def test_matrices_of_different_shapes_differ():
    assert not are_equal(sp.ImmutableMatrix([[1, 2]]), sp.ImmutableMatrix([1, 2]), SCOPE)


@pytest.mark.parametrize(
    ("expr", "by"),
    [
        (sp.Sum(sp.log(t[i]), (i, 1, 5)), t[j]),
        (sp.Sum(t[i + 1], (i, 1, 5)), t[i]),
        (sp.log(t[i]), t[j]),
        (t[i], sp.Symbol("t", real=True)),
        (t[i], i),
        (x**4, x**2),
    ],
)
def test_no_derivative_where_two_spellings_may_be_one_variable(expr, by):
    with pytest.raises(UndecidedError):
        derivative(expr, by)


def test_entries_that_are_plainly_distinct_have_derivatives():
    assert derivative(t[1] * t[2] ** 2, t[2]) == 2 * t[1] * t[2]


def test_an_entry_is_found_by_all_its_indices_which_are_whole():
    with pytest.raises(UndecidedError):
        precise(t[x], {t[1]: 3, x: 1.5})
    assert precise(t[i, 2], {t[1]: 3, t[1, 2]: 5, i: 1}) == 5
    assert check_steps(["y[1, 2]", "= y[1]"], known="y[i] real").status == "refuted"


def test_a_beta_function_that_sympy_turns_into_a_catalan_number():
    assert Density("Beta(2.5, 3.5)", over="p").at({"p": 0.3}) == pytest.approx(stats.beta(2.5, 3.5).pdf(0.3))


def test_a_jump_has_no_taylor_series():
    with pytest.raises(UndecidedError):
        limit(sp.acot(x), End(x, sp.S.Zero, -1), SCOPE)


LONG = "((10^999)^4 + 1)"


@pytest.mark.parametrize("text", [LONG, f"1/{LONG}", f"{LONG}/7 + x", f"x^2 {LONG}"])
def test_a_number_near_the_limit_prints(text):
    expr = parse_formula(text)
    assert len(str(expr)) > MOST_DIGITS - 10
    assert Printer(Context(), Notation())(expr).tex


def test_a_number_near_the_limit_gives_messages():
    with pytest.raises(InputError, match="negative"):
        check_proper(Density(f"-{LONG} x", over="0 < x < 1"))
    verdict = check_steps([f"({LONG} x + 1)^2", "= x"], over="x > 0")
    assert verdict.status == "refuted" and str(verdict)
    with pytest.raises(InputError, match="4,000 digits"):
        parse_formula(f"{LONG} * 10^400")
