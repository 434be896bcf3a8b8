"""Information that takes the rarer moves, against quadrature; each move just outside its hypotheses; plain results."""

from dataclasses import replace

import mpmath
import numpy as np
import pytest
import sympy as sp
from acceptance import foreign_classes
from scipy import integrate, stats
from scipy.special import polygamma
from tampering import with_claim

from symprior import Density, DoesNotExistError, Model, fisher_information, jeffreys_prior, posterior
from symprior.algebra import hypergeometric, special
from symprior.calculus import integrals
from symprior.calculus.integration import integrate as closed_form
from symprior.calculus.polar import polar_coordinates
from symprior.calculus.problems import Problem
from symprior.calculus.reciprocals import paired
from symprior.core import clock, moves
from symprior.core.claims import Integral
from symprior.core.context import Context, Variable
from symprior.core.domains import HALF_LINE, REAL_LINE, UNIT_INTERVAL, Domain
from symprior.core.slopes import Slope

R = sp.Rational
FATIGUE = "(x + b)/(2*a*sqrt(2*pi*b)*x**(3/2))*exp(-(x/b + b/x - 2)/(2*a**2))"
RANGES = {"x > 0": (0, 1, 4, 40), "0 < x < 1": (0, 1), "x in 0..oo": range(400)}
# The density, its support, and the parameters' ranges. They are tried at a = 2/5 and b = 7/4.
MODELS = {
    "Birnbaum-Saunders": (FATIGUE, "x > 0", "a > 0, b > 0"),
    "Gompertz": ("a*exp(b*x - a/b*(exp(b*x) - 1))", "x > 0", "a > 0, b > 0"),
    "truncated Weibull": ("a*b*(1 + x)**(b - 1)*exp(a - a*(1 + x)**b)", "x > 0", "a > 0, b > 0"),
    "exponential-Poisson": ("a*b/(1 - exp(-a))*exp(-a - b*x + a*exp(-b*x))", "x > 0", "a > 0, b > 0"),
    "xgamma": ("b**2/(1 + b)*(1 + b*x**2/2)*exp(-b*x)", "x > 0", "b > 0"),
    "shifted Gompertz": ("exp(-x - a*exp(-x))*(1 + a*(1 - exp(-x)))", "x > 0", "a > 0"),
    "Henyey-Greenstein": ("(1 - a**2)/((1 + a)**2 - 4*a*x)**(3/2)", "0 < x < 1", "0 < a < 1"),
    "generalised Poisson": (
        "(b/(1 + a*b))**x*(1 + a*x)**(x - 1)/factorial(x)*exp(-b*(1 + a*x)/(1 + a*b))", "x in 0..oo", "a > 0, b > 0"
    ),
    "negative binomial": (
        "gamma(x + 1/a)/(gamma(1/a)*factorial(x))*(1 + a*b)**(-x - 1/a)*(a*b)**x", "x in 0..oo", "a > 0, b > 0"
    ),
}  # fmt: skip
x, y, a, b, s = sp.symbols("x y a b s")
POINT = {a: R(2, 5), b: R(7, 4)}


def assert_closed(result):
    assert not result.matrix.has(sp.Integral, sp.Sum, sp.meijerg)
    assert not foreign_classes(result.matrix)
    assert result.derivation.verify(time_limit=60).status == "proved"


@pytest.mark.parametrize("name", MODELS)
def test_information_in_closed_form(name):
    text, data, params = MODELS[name]
    result, density = fisher_information(Model(text, data=data, params=params)), sp.sympify(text)
    assert_closed(result)
    scores = [sp.log(density).diff(theta) for theta in POINT if density.has(theta)]
    for i, j in zip(*np.triu_indices(len(scores)), strict=True):
        term = sp.lambdify(x, (scores[i] * scores[j] * density).subs(POINT), "mpmath")
        places = [mpmath.mpf(k) for k in RANGES[data]]
        wanted = mpmath.fsum(map(term, places)) if ".." in data else mpmath.quad(term, places)
        assert float(result.matrix[i, j].subs(POINT).evalf()) == pytest.approx(float(wanted), 1e-6, 1e-9)


@pytest.mark.parametrize(
    ("text", "data", "params", "ends"),
    [
        ("exp(-x - y)*(1 + a*(2*exp(-x) - 1)*(2*exp(-y) - 1))", "x > 0, y > 0", "-1 < a < 1", (0, 40)),
        ("exp(-sqrt((x**2 - 2*a*x*y + y**2)/(1 - a**2)))/(2*pi*sqrt(1 - a**2))",
         "x real, y real", "-1 < a < 1", (-30, 31)),
        ("exp(-(x**2 + y**2)**b/2)*b/(pi*gamma(1/b)*2**(1/b))", "x real, y real", "b > 0", (-3.5, 4)),
    ],
    ids=["Farlie-Gumbel-Morgenstern", "bivariate Laplace", "Kotz"],
)  # fmt: skip
def test_information_of_a_pair(text, data, params, ends):
    result, density = fisher_information(Model(text, data=data, params=params)), sp.sympify(text)
    assert_closed(result)
    (theta,) = density.free_symbols - {x, y}
    term = sp.lambdify((x, y), (density.diff(theta) ** 2 / density).subs(POINT).evalf(), "math")
    wanted = integrate.dblquad(term, *ends, *ends, epsabs=1e-6)[0]
    assert float(result.expr.subs(POINT).evalf()) == pytest.approx(wanted, rel=1e-4)


def test_a_jeffreys_prior_that_holds_a_slow_series():
    """The look at its propriety meets the series at 1, and where it is undefined."""
    model = Model("gamma(x + a)/(gamma(a)*x!)*b^a*(1 - b)^x", data="x in 0..oo", params="a > 0, 0 < b < 1")
    prior, counts = jeffreys_prior(model, time_limit=60), np.arange(400)

    def wanted(size, chance):
        first = polygamma(1, size) - stats.nbinom.pmf(counts, size, chance) @ polygamma(1, counts + size)
        return np.sqrt(first * size / (chance**2 * (1 - chance)) - 1 / chance**2)

    ratio = prior.at({"a": 2.5, "b": 0.3}) / prior.at({"a": 0.6, "b": 0.8})
    assert ratio == pytest.approx(wanted(2.5, 0.3) / wanted(0.6, 0.8))


def setting(text, domain):
    context = Context.of([Variable(a, HALF_LINE), Variable(x, domain, "data")])
    return context.adopt(sp.sympify(text)), context.adopt(x), context


@pytest.mark.parametrize(
    ("text", "domain", "applies"),
    [
        ("exp(-x - 1/x)/(sqrt(x)*(1 + x))", HALF_LINE, True),
        ("exp(-x - 1/x)/(sqrt(x)*(1 + x))", UNIT_INTERVAL, False),
        ("exp(-x - 2/x)/(sqrt(x)*(1 + x))", HALF_LINE, False),
        ("exp(-x - 1/x)/(sqrt(x)*(2 + x))", HALF_LINE, False),
        ("exp(-x - 1/x)*x**a/(1 + x)", HALF_LINE, False),
        ("exp(-x - 1/x)/(sqrt(x)*(x - 1))", HALF_LINE, False),  # the halves diverge, and cancel
    ],
)
def test_pairing_with_the_reciprocal(text, domain, applies):
    integrand, variable, context = setting(text, domain)
    problem = Problem(None, variable, context, context).with_integrand(integrand)[1]
    assert (integrals.justified(paired, problem) is not None) == applies


@pytest.mark.parametrize(
    ("text", "domain"),
    [
        ("(1 + 2*x)**x*exp(-2*x)/factorial(x)", Domain.lattice(0, sp.oo)),  # the other root of c e^-c is meant
        ("(1 + a*x)**x*exp(-a*x)/factorial(x)", Domain.lattice(0, sp.oo)),
        ("(1 + x/2)**x*exp(-x)/factorial(x)", Domain.lattice(0, sp.oo)),
        ("exp(x)/(2*x - 1)", UNIT_INTERVAL),  # a pole inside
        ("log(1 + x)/(2*x - 1)", UNIT_INTERVAL),
        ("log(2 + x)/x", UNIT_INTERVAL),
        ("log(1 + x)/(2 + x)", HALF_LINE),
        ("exp(x)/(1 + x**2)", HALF_LINE),
    ],
)  # fmt: skip
def test_no_value_just_outside_a_rule(text, domain):
    integrand, variable, context = setting(text, domain)
    assert closed_form(integrand, [variable], context) is None


def test_part_of_a_period_is_not_a_period():
    mass = Density("1/(2 - sin(x))", over="0 < x < 3*pi").mass()
    wanted = mpmath.quad(lambda t: 1 / (2 - mpmath.sin(t)), mpmath.linspace(0, 3 * mpmath.pi, 7))
    assert float(mass) == pytest.approx(float(wanted))


@pytest.mark.parametrize(
    ("text", "domain", "applies"),
    [
        ("exp(-sqrt(x**2 + x*y + y**2))", REAL_LINE, True),
        ("exp(-sqrt(x**2 + x*y + y**2))", HALF_LINE, False),
        ("exp(-sqrt(1 + x**2 + 2*x*y + y**2))", REAL_LINE, False),
        ("exp(-sqrt(x**2 + x**4 + y**2))", REAL_LINE, False),
    ],
)
def test_polar_coordinates_need_an_ellipse_and_the_whole_plane(text, domain, applies):
    context = Context.of([Variable(x, REAL_LINE, "data"), Variable(y, domain, "data")])
    found = polar_coordinates(context.adopt(sp.sympify(text)), list(context.declarations), context)
    assert (found is not None) == applies


def test_a_mean_that_does_not_exist_has_no_polar_value():
    density = Density("exp(-1/sqrt(1 + x^2 + y^2))/(1 + x^2 + y^2)^(3/2)", over="x real, y real")
    with pytest.raises(DoesNotExistError):
        density.normalized().mean("x")


@pytest.mark.parametrize(
    ("kernel", "over", "kind"),
    [
        ("exp(-x - 1/x)/(sqrt(x)*(1 + x))", "x > 0", moves.Inversion),
        ("a^2*exp(-a*sqrt(x^2 + 4*y^2))/pi", "x real, y real", moves.Polar),
        ("1/(2 - sin(2*x))", "0 < x < 2*pi", moves.PeriodShift),
    ],
)
def test_the_checker_redoes_the_move(kernel, over, kind):
    pair = kind is moves.Polar
    derivation = (
        fisher_information(Model(kernel, data=over, params="a > 0"))
        if pair
        else Density(kernel, over=over).mass()
    ).derivation
    step = next(
        t for t in derivation.steps if isinstance(t.claim, Integral) and isinstance(t.claim.move, kind)
    )
    doubled = replace(step.claim, via=2 * step.claim.via, value=2 * step.claim.value)
    assert derivation.verify().report[step.id][1] == "proved"
    assert with_claim(derivation, step, doubled).verify().report[step.id][1] == "failed"


@pytest.mark.parametrize(
    ("upper", "lower"),
    [
        *(([R(3, 2), R(k, 2)], []) for k in (-5, -1, 1, 3, 2, 6)),
        *(([k, R(j, 2)], [4]) for k in (1, 3) for j in (1, 4, 7)),
        *(([k] * order, [k + 1] * order) for k, order in ((1, 2), (2, 2), (3, 3))),
    ],
)
def test_hypergeometric_reductions(upper, lower):
    for z in (R(-2, 3), R(3, 7)) if lower else (R(-2, 3),):
        found = hypergeometric.elementary(list(sp.Tuple(*upper)), list(sp.Tuple(*lower)), z)
        wanted = mpmath.hyper(list(map(float, upper)), lower, float(z))
        assert float(found.evalf(20)) == pytest.approx(float(wanted))


def test_an_exponential_of_a_square_that_grows():
    mass = Density("x^2*exp(a*x^2)", over="0 < x < 1", known="a > 0").mass()
    assert mass.expr.has(sp.erfi)
    assert mass.at({"a": 1.5}) == pytest.approx(
        float(mpmath.quad(lambda t: t**2 * mpmath.exp(1.5 * t**2), [0, 1]))
    )


@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize("shape", [-2, 0, 1, 3])
def test_derivatives_of_the_incomplete_gamma_function(order, shape):
    slope = Slope.with_orders(sp.uppergamma, (order, 0), sp.Integer(shape), R(5, 4))
    wanted = mpmath.quad(lambda t: t ** (shape - 1) * mpmath.log(t) ** order / mpmath.exp(t), [1.25, 9, 90])
    assert float(special.slope_by_recurrence(slope).evalf(20)) == pytest.approx(float(wanted))


@pytest.mark.parametrize("shift", [0, 1])
def test_derivatives_of_zeta_are_plain_sympy_and_evaluate(shift):
    model = Model(f"x^(-s - {shift})/zeta(s + {shift})", data="x in 1..oo", params="s > 1")
    wanted = float(mpmath.diff(lambda t: mpmath.log(mpmath.zeta(t)), 2.5 + shift, 2))
    information = fisher_information(model)
    assert_closed(information)
    for formula in (information.expr, jeffreys_prior(model).expr ** 2):
        assert not foreign_classes(formula)
        assert float(formula.subs(s, R(5, 2)).evalf()) == pytest.approx(wanted)
        assert float(formula.subs(s, 2.5).doit().evalf()) == pytest.approx(wanted)
    assert r"\zeta''" in information.formula_in_latex() and r"\xi" not in information.formula_in_latex()
    assert float(sp.zeta(s).diff(s).subs(s, 2).evalf()) == pytest.approx(float(mpmath.zeta(2, derivative=1)))
    assert sp.Subs(s**2, s, 3).evalf() == 9.0


@pytest.mark.parametrize(
    ("text", "data", "params"),
    [
        ("exp(-(x - m)^2/(2*s^2))*erfc(-a*(x - m)/(s*sqrt(2)))/(s*sqrt(2*pi))", "x real", "m real, s > 0, a real"),
        ("exp(-x - y - t*x*y)*((1 + t*x)*(1 + t*y) - t)", "x > 0, y > 0", "0 < t < 1"),
        ("B(a + 1, b + x)/B(a, b)", "x in 0..oo", "a > 0, b > 0"),
    ],
    ids=["skew normal", "Gumbel's bivariate exponential", "Waring"],
)  # fmt: skip
def test_a_hopeless_search_is_short(text, data, params):
    """Counted in ticks, so that the machine does not matter."""
    model = Model(text, data=data, params=params)
    assert clock.within(40_000, lambda: fisher_information(model)).matrix.has(sp.Integral, sp.Sum)


def test_a_jeffreys_prior_with_a_series_has_a_posterior():
    data, sizes = [1, 4, 2, 7], np.linspace(1e-3, 15, 3000)[:, None]
    counts = np.arange(400)
    information = polygamma(1, sizes[:, 0]) - (
        stats.nbinom(sizes, 1 / 3).pmf(counts) * polygamma(1, sizes + counts)
    ).sum(1)
    weights = np.sqrt(information) * stats.nbinom(sizes, 1 / 3).pmf(data).prod(1)
    belief = posterior(Model("x ~ NB(r=r, p=1/3)", params="r"), "jeffreys", data, time_limit=60)
    assert float(belief.mean(time_limit=60)) == pytest.approx(weights @ sizes[:, 0] / weights.sum(), rel=1e-5)
