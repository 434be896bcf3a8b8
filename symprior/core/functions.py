"""All that symprior knows about each function. Every layer reads this table, and refuses a function not in it.

To add a function, add its entry; tests/test_functions.py then holds each fact against mpmath. A fact that is
left out is unknown, so `Function()` is a safe start.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import sympy as sp
from sympy import cos, exp, gamma, log, oo, pi, sin, sqrt
from sympy.core.function import AppliedUndef

from symprior.core import slow_series
from symprior.core.contents import nodes_in
from symprior.core.domains import REAL_LINE, Span

Untyped: TypeAlias = Any  # a numerical library, or one of its numbers or arrays
Formula = Callable[..., sp.Expr]  # of the function's arguments
Formulas = Callable[..., tuple[sp.Expr, ...]]
Form = str | Callable[..., Untyped]  # a name in a library, or a function of the library and the arguments

ODD, EVEN = -1, 1
RISES, FALLS = 1, -1
_LARGE, _HIGH_ORDER, _SHORT_SUM = 10**7, 50, 30


def _open(low: sp.Expr | int, high: sp.Expr | int) -> Span:
    return Span(sp.S(low), sp.S(high))


def _closed(low: sp.Expr | int, high: sp.Expr | int) -> Span:
    return Span(sp.S(low), sp.S(high), sp.S.Zero, True, high != oo)


@dataclass(frozen=True, kw_only=True)
class Function:
    """Each fact holds wherever the arguments and the value are real."""

    # Reading
    spellings: str = ""  # its names in text, with spaces between
    takes: range = range(1, 2)  # how many arguments
    largest: int | None = None  # number among them, since SymPy works out its value at sight
    # Printing, as sgn(x), log x, Γ(x), I_ν(x) or erf⁻¹(x)
    style: Literal["word", "bare", "letter", "subscript", "inverse"] = "word"
    printed: str = ""  # if not SymPy's name
    legend: tuple[str, ...] = ()  # what a page calls it, then its symbol in LaTeX and text if not `printed`
    # Values
    values: Span = REAL_LINE.spans[0]  # its range
    parity: int = 0
    trend: int = 0  # strictly, over its whole domain
    sign: Formula | None = None  # has the same sign; not needed if it is odd and rises
    positive: Formulas | None = None  # it is positive where all these are
    real: Formula | None = None  # it has no real value where this is negative
    # Continuity
    continuous: Formulas | bool = False  # everywhere, or where all these are positive
    breaks: Formula | None = None  # or else wherever this is not 0
    shape: Literal["kink", "stairs"] | None = None  # a split into cases removes a kink, but not endless jumps
    # Rewriting
    definition: Formula | None = None  # the canonical form uses this instead
    expansion: Formula | None = None  # only limits use this instead
    inverse: Formula | None = None  # on its values; if it is even, the root that is not negative
    slopes: Formulas | None = None  # in each argument, almost everywhere, if SymPy's will not do
    # Numbers
    mpmath: Form = ""  # if not SymPy's name
    floats: Form = ""  # in NumPy or scipy.special; without it, mpmath takes one point at a time
    logged: Form = ""  # the sign, and the logarithm of the size, if `floats` may overflow
    ball: Form = ""  # a method of FLINT's arb, or a function of its numbers; without it, `definition` serves

    @functools.cached_property
    def is_bounded(self) -> bool:
        return bool(self.values.low.is_finite and self.values.high.is_finite)


def _rounded_down(mp: Untyped, value: Untyped) -> Untyped:
    """A value that rounds to its limit makes 1 - erf(30) a steady, false 0. A visible error asks for digits."""
    return value * (1 - 64 * mp.eps)


def _gamma(mp: Untyped, x: Untyped) -> Untyped:
    return mp.inf if mp.isnpint(x) else mp.gamma(x)  # so that 1/(-1)! is 0, as in a probability function


def _log_binomial(np: Untyped, n: Untyped, k: Untyped) -> Untyped:
    if np.all((k > -1) & (n - k > -1) & (n >= 0) & (n < _SHORT_SUM)):  # so that the logarithms cancel little
        whole, first, second = (np.signed_log_gamma(u + 1)[1] for u in (n, k, n - k))
        return 1.0, whole - first - second
    direct, large = np.binom(n, k), -np.log1p(n) - np.betaln(k + 1, n - k + 1)
    return np.sign(direct), np.where(np.isinf(direct), large, np.log(np.abs(direct)))


def _log_besseli(np: Untyped, order: Untyped, x: Untyped) -> Untyped:
    scaled = np.ive(order, x)
    return np.sign(scaled), np.log(np.abs(scaled)) + np.abs(x)


def _polygamma_ball(order: Untyped, x: Untyped) -> Untyped:
    if not order.is_integer():
        return x.nan()
    return x.digamma() if order == 0 else -order.cos_pi() * (order + 1).gamma() * (order + 1).zeta(x)


class LowerLambert(sp.LambertW):
    """LambertW(z, -1). SymPy's own says that it is not real wherever z is known to be negative."""

    def _eval_is_extended_real(self) -> None:
        return None

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        return sp.LambertW(*self.args, evaluate=False)._eval_evalf(prec)

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return super().fdiff(argindex).replace(sp.LambertW, lambert)


def lambert(z: sp.Expr, branch: sp.Expr | int = 0) -> sp.Expr:
    return LowerLambert(z, -1) if branch == -1 else sp.LambertW(z, branch)


def _lambert(mp: Untyped, z: Untyped, branch: Untyped = 0) -> Untyped:
    if branch not in (0, -1):
        return mp.nan  # no other is real
    is_the_turn = abs(z * mp.e + 1) < 8 * mp.eps  # rounding may put -1/e out of reach
    return mp.mpf(-1) if is_the_turn else mp.lambertw(z, int(branch))


def _lambert_floats(np: Untyped, z: Untyped, branch: Untyped = 0) -> Untyped:
    value = np.lambertw(z, np.where(branch == -1, -1, 0), 1e-15)
    return np.where((value.imag == 0) & np.isin(branch, (0, -1)), value.real, np.nan)


def _lambert_slopes(*args: sp.Expr) -> tuple[sp.Expr, ...]:
    """SymPy's is 0/0 at 0."""
    return exp(-lambert(*args)) / (1 + lambert(*args)), *_flat(*args[1:])


def _hyper_positive(upper: sp.Tuple, lower: sp.Tuple, z: sp.Expr) -> tuple[sp.Expr, ...]:
    """Either it is a mean of something positive under a beta law, or every term of its series is positive."""
    if len(upper) > len(lower) + 1:
        return (sp.S.Zero,)
    within = (1 - z,) if len(upper) > len(lower) else ()
    shapes = [a for a in upper if len(lower) == 1 and a.is_positive and (lower[0] - a).is_positive]
    return within if shapes else (*upper, *lower, z, *within)


def _hyper_continuous(upper: sp.Tuple, lower: sp.Tuple, z: sp.Expr) -> tuple[sp.Expr, ...]:
    excess = len(upper) - len(lower)
    return (*lower, sp.S.One if excess < 1 else 1 - z if excess == 1 else sp.S.Zero)


def _flat(*args: sp.Expr) -> tuple[sp.Expr, ...]:
    return (sp.S.Zero,) * len(args)


_TWO, _THREE, _ONE_OR_TWO, _SEVERAL = range(2, 3), range(3, 4), range(1, 3), range(2, 9)
FUNCTIONS: dict[type, Function] = {
    # Exponentials
    exp: Function(spellings="exp", values=_open(0, oo), trend=RISES, continuous=True, inverse=log, floats="exp",
                  ball="exp",
                  logged=lambda np, x: (1.0, x)),
    log: Function(spellings="log ln", style="bare", trend=RISES, sign=lambda u: u - 1, real=lambda u: u,
                  breaks=lambda u: u, inverse=exp, floats="log", ball="log"),
    sp.sinh: Function(spellings="sinh", style="bare", parity=ODD, trend=RISES, continuous=True, inverse=sp.asinh,
                      definition=lambda u: (exp(u) - exp(-u)) / 2, floats="sinh", ball="sinh"),
    sp.cosh: Function(spellings="cosh", style="bare", values=_closed(1, oo), parity=EVEN, continuous=True,
                      inverse=sp.acosh, definition=lambda u: (exp(u) + exp(-u)) / 2, floats="cosh", ball="cosh",
                      logged=lambda np, x: (1.0, np.logaddexp(x, -x) - np.log(2))),
    sp.tanh: Function(spellings="tanh", style="bare", values=_open(-1, 1), parity=ODD, trend=RISES, continuous=True,
                      inverse=sp.atanh, definition=lambda u: (exp(2 * u) - 1) / (exp(2 * u) + 1), floats="tanh",
                      ball="tanh"),
    sp.coth: Function(breaks=lambda u: u, definition=lambda u: 1 / sp.tanh(u)),
    sp.sech: Function(spellings="sech", style="bare", values=Span(sp.S.Zero, sp.S.One, high_closed=True),
                      continuous=True, definition=lambda u: 1 / sp.cosh(u), floats=lambda np, x: 1 / np.cosh(x)),
    sp.csch: Function(breaks=lambda u: u, definition=lambda u: 1 / sp.sinh(u)),
    sp.asinh: Function(spellings="asinh arcsinh", printed="arsinh", parity=ODD, trend=RISES, continuous=True,
                       inverse=sp.sinh, expansion=lambda u: log(u + sqrt(u**2 + 1)), floats="arcsinh", ball="asinh"),
    sp.acosh: Function(spellings="acosh", printed="arcosh", values=_closed(0, oo), trend=RISES, sign=lambda u: u - 1,
                       real=lambda u: u - 1, continuous=True, inverse=sp.cosh,
                       expansion=lambda u: log(u + sqrt(u**2 - 1)), floats="arccosh"),
    sp.atanh: Function(spellings="atanh arctanh", printed="artanh", parity=ODD, trend=RISES, real=lambda u: 1 - u**2,
                       breaks=lambda u: 1 - u**2, inverse=sp.tanh, definition=lambda u: (log(1 + u) - log(1 - u)) / 2,
                       floats="arctanh"),
    sp.LambertW: Function(spellings="LambertW lambertw", takes=_ONE_OR_TWO, printed="W",  # then the branch, if any
                          legend=("the principal branch of Lambert's function", "W", "W"),
                          sign=lambda u, k=0: sp.S.NegativeOne if k else u,
                          real=lambda u, k=0: -u * (u + exp(-1)) if k else u + exp(-1),
                          breaks=lambda u, k=0: u if k else sp.S.One, slopes=_lambert_slopes, mpmath=_lambert,
                          floats=_lambert_floats),
    # Angles
    sin: Function(spellings="sin", style="bare", values=_closed(-1, 1), continuous=True, floats="sin", ball="sin"),
    cos: Function(spellings="cos", style="bare", values=_closed(-1, 1), continuous=True, floats="cos", ball="cos"),
    sp.tan: Function(spellings="tan", style="bare", sign=lambda u: sin(u) * cos(u), breaks=cos,
                     definition=lambda u: sin(u) / cos(u), floats="tan", ball="tan"),
    sp.cot: Function(spellings="cot", style="bare", sign=lambda u: sin(u) * cos(u), breaks=sin,
                     definition=lambda u: cos(u) / sin(u), floats=lambda np, x: 1 / np.tan(x)),
    sp.sec: Function(spellings="sec", breaks=cos, definition=lambda u: 1 / cos(u)),
    sp.csc: Function(spellings="csc", breaks=sin, definition=lambda u: 1 / sin(u)),
    sp.asin: Function(spellings="asin arcsin", printed="arcsin", values=_closed(-pi / 2, pi / 2), parity=ODD,
                      trend=RISES, real=lambda u: 1 - u**2, continuous=True, inverse=sin,
                      expansion=lambda u: 2 * sp.atan(u / (1 + sqrt(1 - u**2))), floats="arcsin", ball="asin"),
    sp.acos: Function(spellings="acos arccos", printed="arccos", values=_closed(0, pi), trend=FALLS,
                      sign=lambda u: 1 - u, real=lambda u: 1 - u**2, continuous=True, inverse=cos,
                      definition=lambda u: pi / 2 - sp.asin(u), floats="arccos"),
    sp.atan: Function(spellings="atan arctan", printed="arctan", values=_open(-pi / 2, pi / 2), parity=ODD,
                      trend=RISES, continuous=True, inverse=sp.tan, floats="arctan", ball="atan"),
    sp.acot: Function(values=_closed(-pi / 2, pi / 2), breaks=lambda u: u),
    sp.atan2: Function(spellings="atan2", takes=_TWO, breaks=lambda y, x: y, floats="arctan2",
                       values=_open(-pi, pi)),  # π itself is taken on a set of measure 0
    # Kinks and jumps
    sp.Abs: Function(spellings="abs Abs", values=_closed(0, oo), parity=EVEN, continuous=True, shape="kink",
                     inverse=lambda y: y, slopes=lambda u: (sp.sign(u),), mpmath="fabs", floats="abs", ball="__abs__"),
    sp.sign: Function(spellings="sign", printed="sgn", values=_closed(-1, 1), sign=lambda u: u, breaks=lambda u: u,
                      shape="kink", definition=lambda u: u / sp.Abs(u), slopes=_flat, floats="sign"),
    sp.Max: Function(spellings="max Max", takes=_SEVERAL, printed="max", continuous=True, shape="kink",
                     mpmath=lambda mp, *xs: max(xs), floats=lambda np, *xs: functools.reduce(np.maximum, xs)),
    sp.Min: Function(spellings="min Min", takes=_SEVERAL, printed="min", continuous=True, shape="kink",
                     mpmath=lambda mp, *xs: min(xs), floats=lambda np, *xs: functools.reduce(np.minimum, xs)),
    sp.floor: Function(spellings="floor", shape="stairs", slopes=_flat, floats="floor", ball="floor"),
    sp.ceiling: Function(shape="stairs", slopes=_flat, mpmath="ceil", floats="ceil"),
    sp.frac: Function(shape="stairs", slopes=lambda u: (sp.S.One,)),
    sp.Mod: Function(takes=_TWO, printed="mod", shape="stairs", slopes=lambda a, b: (sp.S.One, -sp.floor(a / b)),
                     mpmath="fmod", floats="mod"),
    sp.Heaviside: Function(takes=_ONE_OR_TWO, values=_closed(0, 1), breaks=lambda u, _: u, slopes=_flat,
                           mpmath=lambda mp, x, at_zero: mp.mpf(x > 0) if x else at_zero),
    sp.KroneckerDelta: Function(takes=_TWO, values=_closed(0, 1), breaks=lambda a, b: a - b, slopes=_flat,
                                mpmath=lambda mp, a, b: mp.mpf(a == b)),
    # The gamma function and its kin
    gamma: Function(spellings="Gamma gamma", largest=_LARGE, style="letter", printed="Gamma", positive=lambda a: (a,),
                    continuous=lambda a: (a,), mpmath=_gamma, floats="gamma", ball="gamma",
                    logged="signed_log_gamma"),
    sp.loggamma: Function(real=lambda a: a, continuous=lambda a: (a,), definition=lambda a: log(gamma(a)),
                          floats="gammaln"),
    sp.factorial: Function(spellings="factorial", largest=_LARGE, positive=lambda n: (n + 1,),
                           continuous=lambda n: (n + 1,), definition=lambda n: gamma(n + 1),
                           mpmath=lambda mp, n: _gamma(mp, n + 1), floats=lambda np, n: np.gamma(n + 1),
                           logged=lambda np, n: np.signed_log_gamma(n + 1)),
    sp.binomial: Function(spellings="choose binomial C", takes=_TWO, largest=_LARGE,
                          positive=lambda n, k: (n + 1, k + 1, n - k + 1), continuous=lambda n, k: (n + 1,),
                          definition=lambda n, k: gamma(n + 1) / (gamma(k + 1) * gamma(n - k + 1)),
                          floats="binom", logged=_log_binomial),
    sp.beta: Function(spellings="B Beta beta", takes=_TWO, largest=_LARGE, style="letter", printed="B",
                      legend=("the beta function",), positive=lambda a, b: (a, b), continuous=lambda a, b: (a, b),
                      definition=lambda a, b: gamma(a) * gamma(b) / gamma(a + b), floats="beta",
                      logged=lambda np, a, b: (np.where(np.signbit(np.beta(a, b)), -1.0, 1.0), np.betaln(a, b))),
    sp.catalan: Function(definition=lambda n: gamma(2 * n + 1) / (gamma(n + 1) * gamma(n + 2)),  # SymPy's B(n, n + 1)
                         positive=lambda n: (2 * n + 1,), continuous=lambda n: (2 * n + 1,),
                         mpmath=lambda mp, n: mp.binomial(2 * n, n) / (n + 1)),
    sp.RisingFactorial: Function(takes=_TWO, definition=lambda a, k: gamma(a + k) / gamma(a), mpmath="rf",
                                 positive=lambda a, k: (a, a + k)),
    sp.FallingFactorial: Function(takes=_TWO, definition=lambda a, k: gamma(a + 1) / gamma(a - k + 1), mpmath="ff"),
    sp.polygamma: Function(spellings="polygamma", takes=_TWO, largest=_HIGH_ORDER, continuous=lambda n, u: (u,),
                           mpmath="psi", floats="polygamma", ball=_polygamma_ball),
    sp.digamma: Function(spellings="digamma psi", largest=_LARGE, legend=("the digamma function", r"\psi", "ψ")),
    sp.trigamma: Function(spellings="trigamma", largest=_LARGE, legend=("the trigamma function", r"\psi'", "ψ′"),
                          mpmath=lambda mp, x: mp.psi(1, x)),
    sp.uppergamma: Function(spellings="uppergamma", takes=_TWO, largest=_HIGH_ORDER, style="letter", printed="Gamma",
                            legend=("the upper incomplete gamma function", r"\Gamma(a, x)", "Γ(a, x)"),
                            positive=lambda a, u: (u,), continuous=lambda a, u: (u,), mpmath="gammainc",
                            ball=lambda a, x: x.gamma_upper(a)),
    sp.lowergamma: Function(spellings="lowergamma", takes=_TWO, largest=_HIGH_ORDER, style="letter", printed="gamma",
                            legend=("the lower incomplete gamma function", r"\gamma(a, x)", "γ(a, x)"),
                            positive=lambda a, u: (a, u), continuous=lambda a, u: (a, u),
                            definition=lambda a, u: gamma(a) - sp.uppergamma(a, u),
                            mpmath=lambda mp, a, x: _rounded_down(mp, mp.gammainc(a, 0, x))),
    sp.expint: Function(takes=_TWO, style="subscript", printed="E", legend=("the exponential integral", "E_n", "E_n"),
                        positive=lambda n, u: (u,), continuous=lambda n, u: (u,),
                        expansion=lambda n, u: u ** (n - 1) * sp.uppergamma(1 - n, u, evaluate=False)),
    # Error functions
    sp.erf: Function(spellings="erf", legend=("the error function",), values=_open(-1, 1), parity=ODD, trend=RISES,
                     continuous=True, inverse=sp.erfinv, mpmath=lambda mp, x: _rounded_down(mp, mp.erf(x)),
                     floats="erf", ball="erf"),
    sp.erfc: Function(spellings="erfc", legend=("the complementary error function",), values=_open(0, 2), trend=FALLS,
                      continuous=True, inverse=lambda y: sp.erfinv(1 - y), definition=lambda u: 1 - sp.erf(u),
                      floats="erfc", ball="erfc", logged=lambda np, x: (1.0, np.log_ndtr(-x * np.sqrt(2)) + np.log(2))),
    sp.erfi: Function(legend=("the imaginary error function",), parity=ODD, trend=RISES, continuous=True),
    sp.erfinv: Function(spellings="erfinv", style="inverse", printed="erf", parity=ODD, trend=RISES,
                        real=lambda u: 1 - u**2, breaks=lambda u: 1 - u**2, inverse=sp.erf, floats="erfinv",
                        ball="erfinv"),
    sp.erfcinv: Function(style="inverse", printed="erfc", trend=FALLS, real=lambda u: u * (2 - u),
                         breaks=lambda u: u * (2 - u), inverse=sp.erfc, definition=lambda u: sp.erfinv(1 - u),
                         mpmath=lambda mp, x: mp.erfinv(1 - x), floats="erfcinv"),
    # Bessel functions and series
    sp.besseli: Function(spellings="besseli", takes=_TWO, style="subscript", printed="I",
                         legend=("the modified Bessel function of the first kind", r"I_\nu", "I_ν"),
                         positive=lambda v, u: () if v == 0 else (v + 1, u),
                         continuous=lambda v, u: () if v.is_integer else (u,), floats="iv", logged=_log_besseli,
                         ball=lambda v, x: x.bessel_i(v)),
    sp.besselk: Function(spellings="besselk", takes=_TWO, style="subscript", printed="K",
                         legend=("the modified Bessel function of the second kind", r"K_\nu", "K_ν"),
                         positive=lambda v, u: (u,), continuous=lambda v, u: (u,), floats="kv",
                         logged=lambda np, v, x: (1.0, np.log(np.kve(v, x)) - x), ball=lambda v, x: x.bessel_k(v)),
    sp.besselj: Function(takes=_TWO, style="subscript", printed="J", floats="jv"),
    sp.zeta: Function(spellings="zeta", takes=_ONE_OR_TWO, largest=_HIGH_ORDER, style="letter", printed="zeta",
                      legend=("the zeta function",), positive=lambda s, *a: (s - 1, *a),
                      continuous=lambda s, *a: (s - 1, *a), ball="zeta"),
    sp.dirichlet_eta: Function(definition=lambda s: (1 - 2 ** (1 - s)) * sp.zeta(s), mpmath="altzeta"),
    sp.polylog: Function(takes=_TWO, style="subscript", printed="Li",
                         legend=("the polylogarithm", r"\operatorname{Li}", "Li"),
                         positive=lambda s, z: (z, 1 - z), continuous=lambda s, z: (1 - z,),
                         ball=lambda s, z: z.polylog(s)),
    sp.lerchphi: Function(takes=_THREE, style="letter", printed="Phi", legend=("the Lerch transcendent",),
                          positive=lambda z, s, a: (z, 1 - z, a)),
    sp.hyper: Function(takes=_THREE, legend=("the hypergeometric function", "{}_pF_q", "pFq"),
                       positive=_hyper_positive, continuous=_hyper_continuous, mpmath=slow_series.hyper,
                       ball=lambda upper, lower, z: z.hypgeom(upper, lower)),
    # Known by their values and derivatives alone
    sp.Ei: Function(legend=("the exponential integral",), mpmath="ei", floats="expi", ball="ei"),
    sp.elliptic_k: Function(real=lambda m: 1 - m, mpmath="ellipk"),
    sp.elliptic_e: Function(takes=_ONE_OR_TWO, mpmath="ellipe"),
    sp.elliptic_f: Function(takes=_TWO, mpmath="ellipf"),
    sp.harmonic: Function(takes=_ONE_OR_TWO,
                          mpmath=lambda mp, n, m=1: mp.harmonic(n) if m == 1 else mp.zeta(m) - mp.zeta(m, n + 1)),
    sp.laguerre: Function(takes=_TWO, mpmath=lambda mp, n, x: mp.laguerre(n, 0, x)),
    sp.betainc_regularized: Function(takes=range(4, 5), mpmath=lambda mp, *xs: mp.betainc(*xs, regularized=True)),
    sp.Si: Function(legend=("the sine integral",), mpmath="si"),
    sp.Ci: Function(legend=("the cosine integral",), mpmath="ci"),
    **{kind: Function(mpmath=kind.__name__.lower()) for kind in (sp.Shi, sp.Chi)},
    **dict.fromkeys((sp.asec, sp.acsc, sp.acoth, sp.asech, sp.acsch, sp.sinc, sp.li, sp.fresnels, sp.fresnelc,
                     sp.airyai, sp.airybi, sp.fibonacci, sp.re, sp.im, sp.arg, sp.conjugate), Function()),
    **{kind: Function(mpmath=lambda mp, x, name=name: getattr(mp, name)(x, derivative=1))
       for kind, name in ((sp.airyaiprime, "airyai"), (sp.airybiprime, "airybi"))},
    **dict.fromkeys((sp.bessely, sp.legendre, sp.hermite), Function(takes=_TWO)),
    **dict.fromkeys((sp.gegenbauer, sp.meijerg), Function(takes=_THREE)),
    **dict.fromkeys((sp.jacobi, sp.betainc), Function(takes=range(4, 5))),
    **dict.fromkeys((sp.bell, sp.bernoulli, sp.stieltjes), Function()),
    sp.appellf1: Function(takes=range(6, 7)),
    sp.primepi: Function(shape="stairs", slopes=_flat, mpmath=lambda mp, x: mp.mpf(mp.primepi(x))),
}  # fmt: skip
FUNCTIONS[LowerLambert] = replace(
    FUNCTIONS[sp.LambertW], spellings="", legend=("the lower branch of Lambert's function", "W_{-1}", "W₋₁")
)
KINKS = (sp.Piecewise, *(kind for kind, function in FUNCTIONS.items() if function.shape == "kink"))
STAIRS = tuple(kind for kind, function in FUNCTIONS.items() if function.shape == "stairs")
_NOTHING_KNOWN = Function()


def facts(node: sp.Basic) -> Function:
    """The entry for a call; for any other node, one that says nothing."""
    return FUNCTIONS.get(type(node), _NOTHING_KNOWN)


def calls(expr: sp.Basic) -> Iterator[tuple[Function, tuple[sp.Expr, ...]]]:
    """The entry and the arguments of each call inside `expr`."""
    return ((facts(call), call.args) for call in nodes_in(expr, sp.Function))


def evaluated(form: Form, library: Untyped, *args: Untyped) -> Untyped:
    return getattr(library, form)(*args) if isinstance(form, str) else form(library, *args)


def any_density(name: str) -> type[AppliedUndef]:
    """A function that stands for an unspecified density."""
    return sp.Function(name, real=True, is_a_density=True)


def unspecified_densities(expr: sp.Basic) -> set[AppliedUndef]:
    return {call for call in nodes_in(expr, AppliedUndef) if getattr(call, "is_a_density", False)}
