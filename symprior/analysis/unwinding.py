"""An integral over an inverse, such as W(y) or m(u), with that inverse as its variable."""

from __future__ import annotations

from typing import NamedTuple

import sympy as sp

from symprior.algebra.derivatives import derivative
from symprior.algebra.equations import solve
from symprior.algebra.kernels import depends
from symprior.algebra.limits import limit
from symprior.algebra.tidy import tidy
from symprior.analysis.monotone import curve_of
from symprior.core.context import Context
from symprior.core.data_product import NUMERICAL
from symprior.core.display import Factors, plain
from symprior.core.domains import Domain, End
from symprior.core.errors import UndecidedError
from symprior.core.integrals import put
from symprior.core.inverses import Inverse, inverses_in


class Unwound(NamedTuple):
    integrand: sp.Expr
    source: sp.Expr  # the old integrand times the absolute slope, before they are tidied into that
    t: sp.Symbol
    old: sp.Expr  # the old variable, in the new
    context: Context
    ends: dict[End, End]  # the old end that each new one is


def unwound(integrand: sp.Expr, x: sp.Symbol, context: Context) -> Unwound | None:
    """None if no inverse moves with x. UndecidedError if it cannot serve as a variable."""
    calls = [found for found in inverses_in(integrand) if depends(found[0], [x])]
    if not calls or context[x].discrete:
        return None
    call, curve, height = calls[0]
    is_tangled = any(other != call and not other.has(call) for other, _, _ in calls)
    if is_tangled or len(context[x].spans) > 1 or depends(curve.parts, [x]):
        raise UndecidedError(
            f"Whether an integral over {x} that holds {call} converges could not be decided."
        )
    way = curve.way * curve_of(height, x, (context[x].low, context[x].high), context).way
    old_ends = context.ends(x)[::way]
    span = Domain.interval(*(limit(call, end, context) for end in old_ends))
    t, inside = context.extended(
        call.name if isinstance(call, Inverse) else context.fresh_name("w", "t"), span
    )
    roots = solve(height, curve.at(t), x, inside)
    if len(roots) != 1 or any(part.has(call) for part in integrand.atoms(*NUMERICAL)):
        raise UndecidedError(f"{call} could not be made the variable of integration.")
    old = tidy(roots[0].value, inside)
    new = Factors(put(integrand.xreplace({call: t}), {x: old}), way * derivative(old, t))
    return Unwound(
        tidy(plain(new), inside), new, t, old, inside, dict(zip(inside.ends(t), old_ends, strict=True))
    )


def on_the_old_scale(end: End, integrand: sp.Expr, x: sp.Symbol, context: Context) -> End | None:
    """The end of the range of x that an end of the wholly unwound integral is; None for a place inside."""
    if (new := unwound(integrand, x, context)) is None:
        return End(x, end.point, end.side)
    inner = on_the_old_scale(end, new.integrand, new.t, new.context)
    return inner and new.ends.get(inner)
