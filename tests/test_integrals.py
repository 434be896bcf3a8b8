"""Every master and every rule of integration earns its place on statistical problems, with values from mpmath."""

import re

import mpmath
import pytest
import sympy as sp

from symprior import Density
from symprior.algebra import masters
from symprior.calculus import antiderivatives, integrals, poles, rewrites, sums


class Problem:
    """The mass of a kernel in x, on "low, high" or "low..high". Each constant has a range and a trial value."""

    def __init__(self, name, kernel, over, **known):
        self.name, self.kernel, self.discrete = name, kernel, ".." in over
        self.ends = over.split(".." if self.discrete else ", ")
        self.known = [where for where, _ in known.values()]
        self.point = {symbol: value for symbol, (_, value) in known.items()}

    def mass(self):
        over = ("x in {}..{}" if self.discrete else "{} < x < {}").format(*self.ends)
        return Density(self.kernel, over=over, known=", ".join(self.known) or None).mass()

    def wanted(self):
        kernel, low, high = (sp.sympify(text).subs(self.point) for text in (self.kernel, *self.ends))
        function, ends = sp.lambdify("x", kernel, "mpmath"), [mpmath.mpf(float(end)) for end in (low, high)]
        if self.discrete:
            return mpmath.nsum(function, ends, method="e" if kernel.has(sp.log) else "r+s")
        with mpmath.workdps(25):
            ends = [mpmath.mpf(str(sp.N(end, 25)).replace("oo", "inf")) for end in (low, high)]
            return mpmath.quad(function, [ends[0], 0, ends[1]] if low < 0 < high else ends)


A, B, C = ("a > 0", 1.5), ("b > 0", 2.25), ("c > 0", 0.7)
N, P, M = ("n in 1..oo", 6), ("0 < p < 1", 0.3), ("m real", 0.8)

MASTERS = {
    "polylogarithm (1)": Problem("Fermi-Dirac", "x^2/(exp(x) + 1)", "0, oo"),
    "polylogarithm (2)": Problem("half-logistic moment", "x^2*exp(-x)/(1 + exp(-x))^2", "0, oo"),
    "polylogarithm (3)": Problem("logistic selection", "x^2*exp(-x)/(1 + exp(-x))^3", "0, oo"),
    "polylogarithm (4)": Problem("half-logistic information", "x^2*exp(-x)/(1 + exp(-x))^4", "0, oo"),
    "gamma": Problem("Poisson rate", "x^(a - 1)*exp(-b*x)", "0, oo", a=A, b=B),
    "beta": Problem("proportion", "x^(a - 1)*(1 - x)^(b - 1)", "0, 1", a=A, b=B),
    "beta prime": Problem("odds", "x^(a - 1)/(1 + x)^(a + b)", "0, oo", a=A, b=B),
    "Gaussian": Problem("normal mean", "exp(-a*(x - m)^2)", "-oo, oo", a=A, m=M),
    "error function (tail)": Problem("positive normal mean", "exp(-(x - m)^2/2)", "0, oo", m=M),
    "error function": Problem("bounded normal mean", "exp(-(x - m)^2/2)", "0, 1", m=M),
    "Gaussian (skewed)": Problem("probit evidence", "exp(-(x - m)^2/2)*(1 + erf(a*x))", "-oo, oo", a=A, m=M),
    "incomplete gamma (lower)": Problem("bounded Poisson rate", "x^(a - 1)*exp(-x)", "0, b", a=A, b=B),
    "incomplete gamma (upper)": Problem("Gompertz second moment", "log(x)^2*exp(-b*x)", "1, oo", b=B),
    "Stieltjes": Problem("rate with a shrinkage prior", "x^(a - 1)*exp(-b*x)/(1 + x)", "0, oo", a=A, b=B),
    "Bessel K": Problem("generalised inverse Gaussian", "x^(m - 1)*exp(-a*x - b/x)", "0, oo", a=A, b=B, m=M),
    "Bessel I": Problem("von Mises", "exp(a*cos(x))", "-pi, pi", a=A),
    "Euler": Problem("Gauss hypergeometric", "x^(a - 1)*(1 - x)^(b - 1)/(1 + x/2)^c", "0, 1", a=A, b=B, c=C),
    "Kummer": Problem("Kummer beta", "x^(a - 1)*(1 - x)^(b - 1)*exp(-c*x)", "0, 1", a=A, b=B, c=C),
    "Kummer (logarithmic)": Problem("exponential-Poisson moment", "log(x)^2*x^2*exp(m*x)", "0, 1", m=M),
    "Tricomi": Problem("rate with a beta prime prior", "x^(a - 1)*exp(-b*x)/(1 + x)^c", "0, oo", a=A, b=B, c=C),
    "sine and cosine": Problem("rate with a half-Cauchy prior", "x^3*exp(-b*x)/(1 + x^2)", "0, oo", b=B),
    "exponential series": Problem("Poisson", "a^x/x!", "0..oo", a=A),
    "binomial series": Problem("binomial odds", "binomial(n, x)*a^x", "0..n", a=A, n=N),
    "geometric series": Problem("geometric mean", "x*p^x", "0..oo", p=P),
    "geometric series (finite)": Problem("queue with n places", "p^x", "0..n", p=P, n=N),
    "negative binomial series": Problem("negative binomial", "gamma(x + a)*p^x/x!", "0..oo", a=A, p=P),
    "logarithmic series": Problem("species abundance", "p^x/x", "1..oo", p=P),
    "zeta series": Problem("Zipf entropy", "log(x)/x^(a + 1)", "1..oo", a=A),
    "zeta series (Hurwitz)": Problem("Zipf-Mandelbrot", "(x + b)^(-a - 1)", "1..oo", a=("a > 0", 2), b=B),
    "Vandermonde sum": Problem(
        "beta-binomial", "binomial(n, x)*gamma(x + a)*gamma(n - x + b)", "0..n", a=A, b=B, n=N
    ),
    "Vandermonde sum (binomial)": Problem(
        "hypergeometric", "binomial(a, x)*binomial(b, n - x)", "0..n", n=N, a=("a in n..oo", 9), b=("b in n..oo", 7)
    ),
    "Gauss sum": Problem("Waring", "gamma(x + a)/gamma(x + a + b + 1)", "0..oo", a=A, b=("b > 0", 2)),
    "Bessel series": Problem("a tie between Poisson counts", "a^x/x!^2", "0..oo", a=A),
    "exponential series (tail)": Problem("hyper-Poisson", "b^x/gamma(x + a + 1)", "0..oo", a=A, b=B),
    "exponential series (finite)": Problem("Erlang's loss system", "a^x/x!", "0..n", a=A, n=N),
    "Lerch series": Problem("power law with a cutoff", "p^x/x^a", "1..oo", a=A, p=P),
    "hypergeometric series": Problem(
        "extended Waring", "gamma(x + a)*gamma(x + b)*p^x/(x!*gamma(x + c))", "0..oo", a=A, b=B, c=C, p=P
    ),
    "Kummer series": Problem("Poisson reciprocal moment", "a^x/(x!*(x + c))", "0..oo", a=A, c=C),
    "negative binomial series (trigamma)": Problem(
        "negative binomial size", "polygamma(1, x + a)*gamma(x + a)*p^x/x!", "0..oo", a=A, p=P
    ),
    "Abel series": Problem("generalised Poisson", "x^2*(a + p*x)^(x - 3)*exp(-p*x)/x!", "0..oo", a=A, p=P),
}  # fmt: skip

# The module and name of a rule, and the words that it leaves in a derivation.
RULES = {
    (integrals, "substituted", "put"): [
        Problem("Weibull", "x^(a - 1)*exp(-x^a)", "0, oo", a=A),
        Problem("logistic variance", "x^2/cosh(x/2)^2", "-oo, oo"),
        Problem("lognormal mean", "exp(-log(x)^2/2)", "0, oo"),
        Problem("skew t", "(x + sqrt(b + x^2))^p/(b + x^2)^2", "-oo, oo", b=B, p=P),
        Problem("uniform and a power", "x/(x + b*x^(a + 1))", "0, 1", a=A, b=B),
    ],
    (rewrites, "multiplied_out", "multiply out"): [
        Problem("Lindley", "(1 + x)*exp(-a*x)", "0, oo", a=A),
        Problem("Gram-Charlier", "(1 + x^2 + x^4)*exp(-x^2/2)", "-oo, oo"),
        Problem("two Poissons", "(a^x + b^x)/x!", "0..oo", a=A, b=B),
    ],
    (rewrites, "_in_components", "multiply out"): [
        Problem("Jeffreys and a hump", "1/sqrt(x*(1 - x)) + 30*x^2*(1 - x)^2", "0, 1"),
        Problem("correlation", "1/sqrt(1 - x^2) + 1 - x^2", "-1, 1"),
        Problem("two kinds of odds", "x^(a - 1)/(1 + x)^(a + b) + x/(1 + x)^4", "0, oo", a=A, b=B),
        Problem("Poisson with a heavy tail", "3^x/x! + 1/(x + 1)^2", "0..oo"),
        Problem("a logarithmic component", "-log(x)/(1 - x)^(4/3) + x*(1 - x)^(2/3)", "0, 1"),
    ],
    (integrals, "_by_weighted_beta", "Euler|Kummer"): [
        Problem("Libby-Novick", "x^(a - 1)*(1 - x)^(b - 1)/(1 + c*x)^(a + b)", "0, 1", a=A, b=B, c=C),
        Problem("Marchenko-Pastur", "sqrt((x - 1)*(4 - x))/x", "1, 4"),
        Problem("tilted arcsine", "exp(a*x)/sqrt(x*(1 - x))", "0, 1", a=A),
    ],
    (rewrites, "in_powers_of", "multiply out"): [
        Problem("McCullagh", "(x - p)^2*(1 - x^2)^(a - 1/2)/(1 + p^2 - 2*p*x)^(a + 2)", "-1, 1", a=A, p=P),
        Problem("Marchenko-Pastur moment", "(x - 2)^2*sqrt((x - 1)*(4 - x))/x", "1, 4"),
        Problem("Libby-Novick moment", "(2 + x)*x^(a - 1)*(1 - x)^(b - 1)/(1 + x)^(a + b + 1)", "0, 1", a=A, b=B),
    ],
    (rewrites, "in_partial_fractions", "partial fractions"): [
        Problem("two shrinkage factors", "x^(p - 1)/((1 + x)*(2 + x))", "0, oo", p=("0 < p < 1", 0.6)),
        Problem("rate with two poles", "exp(-x)/((1 + x)*(2 + x))", "0, oo"),
        Problem("damped Yule", "p^x/((x + 1)*(x + 3))", "0..oo", p=P),
    ],
    (rewrites, "folded", "even|fold about 0"): [
        Problem("Student", "(1 + x^2)^(-a - 1/2)", "-oo, oo", a=A),
        Problem("quartic well", "exp(-x^4)", "-oo, oo"),
        Problem("squared error under a t", "(x - m)^2/(1 + x^2)^(5/2)", "-oo, oo", m=M),
    ],
    (rewrites, "cut_at_zero", "split the range"): [
        Problem("difference of normals", "(exp(-x^2/2) - exp(-x^2))/x^2", "-oo, oo"),
        Problem("discrete Cauchy with a gap", "1/(2*x + 1)^2", "-oo..oo"),
        Problem("discrete quartic tails", "1/(3*x + 1)^4", "-oo..oo"),
    ],
    (rewrites, "turned", "a whole period"): [
        Problem("von Mises direction", "exp(a*cos(x - m))", "0, 2*pi", a=A, m=M),
        Problem("wrapped Cauchy", "1/(1 + p^2 - 2*p*cos(x - m))", "-pi, pi", p=P, m=M),
        Problem("angular Gaussian", "1/(1 - p*sin(2*x))", "0, 2*pi", p=P),
        Problem("Cartwright", "(1 + cos(x - m))^a", "-pi, pi", a=("a > 0", 2), m=M),
    ],
    (integrals, "paired", "with its reciprocal"): [
        Problem("Birnbaum-Saunders scale", "exp(-a*(x + 1/x))/(sqrt(x)*(1 + x))", "0, oo", a=A),
        Problem("root of a fatigue life", "exp(-a*(x^2 + 1/x^2))/(1 + x^2)", "0, oo", a=A),
        Problem("fatigue life with t errors", "(x + b)*x^p/(x^2 + a*x + b^2)^(p + 3/2)", "0, oo", a=A, b=B, p=P),
    ],
    (poles, "_of_exponential", "antiderivative"): [
        Problem("shifted Gompertz", "exp(-a*x)/(2 - x)", "0, 1", a=A),
        Problem("bounded rate with shrinkage", "x*exp(m*x)/(b + x)^3", "0, 1", b=B, m=M),
        Problem("bounded rate with two poles", "exp(x)/((1 + x)*(2 + x))", "0, 3"),
    ],
    (poles, "_of_logarithm", "antiderivative"): [
        Problem("Farlie-Gumbel-Morgenstern", "log(1 + p*x)/x", "0, 1", p=P),
        Problem("Bradford log mean", "log(1 + x)/(2 + x)", "0, b", b=B),
        Problem("Lomax log mean", "log(2 + x)/((1 + x)*(3 + x)^2)", "0, oo"),
    ],
    (sums, "by_abel", "Abel series"): [
        Problem("Borel", "(p*x)^(x - 1)*exp(-p*x)/x!", "1..oo", p=P),
        Problem("Borel-Tanner", "x^(x - 4)*(p*exp(-p))^x/(x - 3)!", "3..oo", p=P),
        Problem("linear function Poisson", "(1 + x)*(a + p*x)^x*exp(-p*x)/x!", "0..oo", a=A, p=P),
    ],
    (integrals, "_regulated", "insert a power"): [
        Problem("uniform mixture of rates", "(exp(-x) - exp(-b*x))/x", "0, oo", b=("b > 1", 2.25)),
        Problem("tempered stable jumps", "(1 - exp(-x))*exp(-x)/x^(3/2)", "0, oo"),
        Problem("Haldane, given a success", "(1 - x^a)/(1 - x)", "0, 1", a=A),
    ],
    (antiderivatives, "_of_power", "antiderivative"): [
        Problem("truncated Pareto", "x^(-a - 1)", "1, 5", a=A),
        Problem("truncated Lomax", "(b + x)^(-a - 1)", "0, 3", a=A, b=B),
        Problem("imperfect test", "x*(1 - x)*(1/10 + 4*x/5)^a", "0, 1", a=A),
    ],
    (antiderivatives, "_of_rational", "antiderivative"): [
        Problem("truncated Cauchy", "1/(1 + (x - m)^2)", "0, 2", m=M),
        Problem("two Cauchy observations", "1/((1 + x^2)*(1 + (x - 3)^2))", "-oo, oo"),
        Problem("log-uniform", "1/x", "1, b", b=("b > 1", 2.25)),
    ],
    (antiderivatives, "_of_waves", "antiderivative"): [
        Problem("cardioid", "1 + p*cos(x)", "0, 1", p=P),
        Problem("damped oscillation", "exp(-a*x)*(1 + cos(x))", "0, oo", a=A),
        Problem("raised cosine moment", "x^2*(1 + cos(x))", "0, pi"),
    ],
    (antiderivatives, "_of_logarithm", "antiderivative"): [
        Problem("horseshoe bound", "log(1 + 4/x^2)", "-oo, oo"),
        Problem("log return of a Pareto", "log(1 + x)/x^2", "1, oo"),
        Problem("Cauchy selection", "atan(x)", "0, 1"),
    ],
    (sums, "_completed", "the whole series"): [
        Problem("Poisson from two", "x^2*a^x/x!", "2..oo", a=A),
        Problem("binomial without zero", "binomial(n, x)*p^x*(1 - p)^(n - x)", "1..n", n=N, p=P),
        Problem("negative binomial without zero", "gamma(x + a)*p^x/x!", "1..oo", a=A, p=P),
    ],
    (sums, "_from_zero", "put"): [
        Problem("trials to a success", "p^(x - 1)", "1..oo", p=P),
        Problem("tramcars", "1/x^3", "3..oo"),
        Problem("displaced Poisson", "a^x/(x - 2)!", "2..oo", a=A),
    ],
    (sums, "_telescoped", "differences of"): [
        Problem("population size", "1/(x*(x + 1))", "1..oo"),
        Problem("truncated Yule", "gamma(x + 1)/gamma(x + a + 2)", "0..n", a=A, n=N),
        Problem("first descent", "x/(x + 1)!", "0..n", n=N),
    ],
}  # fmt: skip


def answers_of(owner, name, monkeypatch):
    """The first argument of each call of a function that returns something."""
    function, calls = getattr(owner, name), []

    def watched(*arguments):
        if (answer := function(*arguments)) is not None:
            calls.append(arguments[0])
        return answer

    monkeypatch.setattr(owner, name, watched)
    return calls


def assert_solved(problem, mass):
    assert not mass.expr.has(sp.Integral, sp.Sum)
    assert mass.at(problem.point) == pytest.approx(float(problem.wanted()), rel=1e-7)
    assert mass.derivation.verify().status == "proved"


@pytest.mark.parametrize("master", [*masters.integrals(), *masters.series()], ids=lambda m: m.name)
def test_a_problem_needs_the_master(master, monkeypatch):
    problem = MASTERS[master.name]
    mass = problem.mass()
    checked = answers_of(masters.Master, "evaluated", monkeypatch)  # the checker sees no dead ends
    assert_solved(problem, mass)
    assert master in checked


@pytest.mark.parametrize(
    ("module", "rule", "words", "problem"),
    [pytest.param(*key, p, id=f"{key[1]}: {p.name}") for key, problems in RULES.items() for p in problems],
)
def test_a_rule_serves_unlike_problems(module, rule, words, problem, monkeypatch):
    used = answers_of(module, rule, monkeypatch)
    mass = problem.mass()
    assert used
    assert re.search(words, " ".join(mass.derivation.text(detail="full").split()), re.IGNORECASE)
    assert_solved(problem, mass)
