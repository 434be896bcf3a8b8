"""The usual mistakes, each as the answer that it would lead to. They name a slip; they never decide a verdict."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence

import sympy as sp

from symprior.algebra.derivatives import derivative
from symprior.algebra.kernels import constant_and_kernel, depends
from symprior.algebra.products import product
from symprior.algebra.refutation import counterexample
from symprior.calculus.integration import integrate
from symprior.core.claims import Assume, Bijection
from symprior.core.context import Context
from symprior.core.display import plain
from symprior.core.questions import OfModel
from symprior.core.record import Record

Candidate = tuple[str, sp.Expr]


def named_slip(
    claimed: sp.Expr, candidates: Iterable[Candidate], variables: Sequence[sp.Symbol] | None, context: Context
) -> str | None:
    for name, wrong in () if claimed.has(sp.Indexed) else candidates:
        if wrong.free_symbols <= context.declarations.keys():
            witness, compared = counterexample(claimed, wrong, context, variables, tries=4)
            if compared and witness is None:
                return name
    return None


def algebraic(right: sp.Expr, variables: Sequence[sp.Symbol], context: Context) -> Iterator[Candidate]:
    """Slips that need nothing but the right answer."""
    yield "wrong sign", -right
    yield "no square root", right**2
    yield "a square root too many", sp.sqrt(right)
    form = product(right, context)
    for base, exponent in form.powers.items() if len(form.powers) > 1 else ():
        if exponent.is_Integer and exponent.is_even:
            yield "a square lost", right / base ** (exponent / 2)
        elif (exponent.is_Integer and isinstance(base, sp.Abs)) or exponent == 1:
            yield "no square root", right * base**exponent
        elif exponent == sp.S.Half:
            yield "no square root", right * sp.sqrt(base)
    bases = [base for base in form.powers if depends(base, variables) and not base.is_Function][:4]
    for shift in (1, -1):
        for count in range(len(bases), 0, -1):
            for chosen in itertools.combinations(bases, count):
                yield "exponents off by one", right * sp.Mul(*chosen) ** shift
    if sp.E in form.powers and variables:
        rate, statistic = constant_and_kernel(-form.powers[sp.E], variables, context)
        if rate != 1:
            yield "rate for scale", form.without(sp.E).expr * sp.exp(-statistic / rate)
            yield "rate for scale", right.subs(rate, 1 / rate)


def of_map(record: Record, right: sp.Expr, context: Context) -> Iterator[Candidate]:
    """Slips in a change of variables, rebuilt from the steps that got it right."""
    inverses = record.claims(Bijection)
    stretches = [context.adopt(step.output) for step in record.steps if step.rule == "jacobian"]
    if stretches:
        yield "Jacobian dropped", right / stretches[0]
        yield "Jacobian inverted", right / stretches[0] ** 2
    if len(inverses) == 1 and len(inverses[0].inverse) == 1 and stretches:
        ((y, forward),), (x,) = inverses[0].forward.items(), inverses[0].inverse
        forward = forward.xreplace({x: y})
        yield "the map given as the density", context.adopt(y)
        misplaced = context.adopt(plain(record.claims(Assume)[0].value).xreplace({x: forward}))
        for factor in (stretches[0], sp.Abs(context.adopt(derivative(forward, y))), sp.S.One):
            yield "the forward map used for the inverse", misplaced * factor
    if len(inverses) > 1:
        yield "a branch of the inverse lost", right / len(inverses)


def of_information(record: Record, context: Context) -> Iterator[Candidate]:
    """What comes of differentiating the density itself, and not its logarithm."""
    model = record.claims(OfModel)[0].model
    (theta, *others), data = model.parameters, model.data
    if not others:
        density, slip = model.formula, "the likelihood used for the log-likelihood"
        slope = derivative(density, theta)
        curvature = derivative(slope, theta)
        yield from ((slip, wrong) for wrong in (sp.S.Zero, -curvature, slope**2))
        for inner in (slope**2, -curvature):
            if (mean := integrate(inner * density, data, context)) is not None:
                yield slip, mean.output
