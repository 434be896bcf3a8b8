"""The calls that exported code may make, with each one's spelling in NumPy, PyTensor and Stan."""

from __future__ import annotations

from typing import NamedTuple

import sympy as sp
from sympy.codegen.cfunctions import expm1, log1p


class Call(sp.Function):
    """SymPy leaves it as it is."""

    is_real = True


class LogSumExp(Call):
    """log(eᵃ + eᵇ)"""


class Log1pExp(Call):
    """log(1 + eᵃ)"""


class Log1mExp(Call):
    """log(1 - eᵃ)"""


class LogPhi(Call):
    """The logarithm of the standard normal distribution function."""


class LogGamma(Call):
    pass


class LogBeta(Call):
    pass


class LogBesselI(Call):
    pass


class LogBesselK(Call):
    pass


class Trigamma(Call):
    pass


class Digamma(Call):
    pass


class UpperShare(Call):
    """Γ(a, x)/Γ(a)"""


class LowerShare(Call):
    """γ(a, x)/Γ(a)"""


class Weighted(Call):
    """Weighted(a, b) is ab, and 0 where a is 0 even if b is infinite."""


class Larger(Call):
    pass


class Smaller(Call):
    pass


class Opaque(sp.Function):
    """Its argument, of which SymPy then knows nothing."""


class Switch(Call):
    """Switch(x, low, high, series, direct): the series serves for low ≤ x ≤ high, of which one may be infinite."""


class Spelling(NamedTuple):
    """None where a target has no such function."""

    numpy: str | None
    pytensor: str | None
    stan: str | None


def _everywhere(name: str, in_arrays: str = "") -> Spelling:
    return Spelling(f"np.{in_arrays or name}({{0}})", f"pt.{in_arrays or name}({{0}})", f"{name}({{0}})")


SPELLINGS: dict[type, Spelling] = {
    **{
        kind: _everywhere(kind.__name__)
        for kind in (
            sp.exp,
            sp.log,
            log1p,
            expm1,
            sp.sin,
            sp.cos,
            sp.tan,
            sp.sinh,
            sp.cosh,
            sp.tanh,
            sp.floor,
        )
    },
    **{
        kind: _everywhere(kind.__name__, "arc" + kind.__name__[1:])
        for kind in (sp.asin, sp.acos, sp.atan, sp.asinh, sp.acosh, sp.atanh)
    },
    Opaque: Spelling("{0}", "{0}", "{0}"),
    sp.Abs: _everywhere("abs"),
    sp.ceiling: _everywhere("ceil"),
    sp.sign: Spelling("np.sign({0})", "pt.sign({0})", "(1.0 * (({0}) > 0) - (({0}) < 0))"),
    sp.atan2: Spelling("np.arctan2({0}, {1})", "pt.arctan2({0}, {1})", "atan2({0}, {1})"),
    sp.erf: Spelling("special.erf({0})", "pt.erf({0})", "erf({0})"),
    sp.erfc: Spelling("special.erfc({0})", "pt.erfc({0})", "erfc({0})"),
    sp.erfinv: Spelling("special.erfinv({0})", "pt.erfinv({0})", "inv_erfc(1 - ({0}))"),
    sp.gamma: Spelling("special.gamma({0})", "pt.gamma({0})", "tgamma({0})"),
    sp.polygamma: Spelling("special.polygamma({0}, {1})", "pt.polygamma(int({0}), {1})", None),
    sp.besseli: Spelling(
        "special.iv({0}, {1})", "pt.iv({0}, {1})", "exp(log_modified_bessel_first_kind({0}, {1}))"
    ),
    sp.LambertW: Spelling("special.lambertw({0}).real", None, "lambert_w0({0})"),
    sp.Ei: Spelling("special.expi({0})", None, None),
    LogSumExp: Spelling("np.logaddexp({0}, {1})", "log_sum_exp({0}, {1})", "log_sum_exp({0}, {1})"),
    Log1pExp: Spelling("np.logaddexp(0, {0})", "pt.softplus({0})", "log1p_exp({0})"),
    Log1mExp: Spelling("log1m_exp({0})", "pt.log1mexp({0})", "log1m_exp({0})"),
    LogPhi: Spelling("special.log_ndtr({0})", "log_phi({0})", "std_normal_lcdf({0} | )"),
    LogGamma: Spelling("special.gammaln({0})", "pt.gammaln({0})", "lgamma({0})"),
    LogBeta: Spelling("special.betaln({0}, {1})", "pt.special.betaln({0}, {1})", "lbeta({0}, {1})"),
    LogBesselI: Spelling(
        "(np.log(special.ive({0}, {1})) + ({1}))",
        "(pt.log(pt.ive({0}, {1})) + ({1}))",
        "log_modified_bessel_first_kind({0}, {1})",
    ),
    LogBesselK: Spelling(
        "(np.log(special.kve({0}, {1})) - ({1}))", "(pt.log(pt.kve({0}, {1})) - ({1}))", None
    ),
    Digamma: Spelling("special.digamma({0})", "precise_digamma({0})", "digamma({0})"),
    Trigamma: Spelling("special.polygamma(1, {0})", "precise_trigamma({0})", "precise_trigamma({0})"),
    UpperShare: Spelling("special.gammaincc({0}, {1})", "pt.gammaincc({0}, {1})", "gamma_q({0}, {1})"),
    LowerShare: Spelling("special.gammainc({0}, {1})", "pt.gammainc({0}, {1})", "gamma_p({0}, {1})"),
    Weighted: Spelling(
        "np.where(({0}) == 0, 0.0, ({0}) * ({1}))",
        "pt.switch(pt.eq({0}, 0), 0.0, ({0}) * ({1}))",
        "(({0}) == 0 ? 0.0 : ({0}) * ({1}))",
    ),
    Larger: Spelling("np.maximum({0}, {1})", "pt.maximum({0}, {1})", "fmax({0}, {1})"),
    Smaller: Spelling("np.minimum({0}, {1})", "pt.minimum({0}, {1})", "fmin({0}, {1})"),
}

# The code for each name above that its target lacks. The libraries' own digamma and trigamma keep about nine
# digits, which a cancelling formula soon spends; after forty steps of the recurrence they keep them all.
HELPERS = Spelling(
    numpy="""
def log1m_exp(x):
    return np.where(x > -0.7, np.log(-np.expm1(x)), np.log1p(-np.exp(x)))
""",
    pytensor="""
def log_phi(x):
    below, above = pt.minimum(x, 0) / 2**0.5, pt.maximum(x, 0) / 2**0.5
    return pt.switch(x < 0, pt.log(pt.erfcx(-below) / 2) - below**2, pt.log1p(-pt.erfc(above) / 2))


def log_sum_exp(a, b):
    return pt.switch(pt.eq(a, b), (a + b) / 2 + 0.6931471805599453, pt.maximum(a, b) + pt.softplus(-abs(a - b)))


def precise_digamma(x):
    return pt.psi(x + 40) - pt.sum(1 / (x[..., None] + pt.arange(40.0, dtype="float64")), axis=-1)


def precise_trigamma(x):
    return pt.polygamma(1, x + 40) + pt.sum(1 / (x[..., None] + pt.arange(40.0, dtype="float64")) ** 2, axis=-1)
""",
    stan="""
real precise_trigamma(real x) {
  real total = trigamma(x + 40);
  for (k in 1:40) total += inv_square(x + (40 - k));
  return total;
}
""",
)
LOWER_LAMBERT = Spelling("special.lambertw({0}, -1).real", None, "lambert_wm1({0})")
