"""Whether the observations could have come from the model at all."""

from __future__ import annotations

import numpy as np
import sympy as sp

from symprior.algebra.kernels import depends
from symprior.core.context import Context
from symprior.core.observations import Observations, refuse
from symprior.numeric.floats import Floats
from symprior.numeric.membership import outside


def check_support(
    observed: Observations, data: tuple[sp.Symbol, ...], density: sp.Expr, context: Context
) -> None:
    """Refuse a value that no parameter could have produced. `context` gives the data their widest domains."""
    numbers = observed.numbers
    if numbers is None:
        numbers = np.array(
            [[float(v) if v.is_number else np.nan for v in row] for row in observed.entries or ()]
        )
    named = {s: float(value) for s, value in context.numbers.items()}
    values = {**named, **dict(zip(data, numbers.T, strict=True))}
    floats = Floats(values)
    for x in data:
        beyond = outside(
            values[x], context.stated(x), lambda e: floats(e) if e.free_symbols <= values.keys() else np.nan
        )
        refuse(beyond, numbers, f"is outside the support of {x}: {context.stated(x).described(x)}")
    for factor in sp.Mul.make_args(density):
        if depends(factor, data) and factor.free_symbols <= values.keys():
            refuse(
                np.isinf(floats.logged(factor)[1]),
                numbers,
                "has a density of 0 or infinity whatever the parameters",
            )
