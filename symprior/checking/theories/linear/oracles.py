"""The densities of the masters' laws, from SciPy, which shares nothing with ours."""

from __future__ import annotations

import numpy as np

from symprior.algebra.linear.masters import Master
from symprior.numeric.floats import Array
from symprior.numeric.linear.values import Matrices


def log_density(master: Master, numbers: Matrices) -> Array:
    from scipy import stats  # slow to import

    laws = {
        "Multivariate normal": stats.multivariate_normal,
        "Multivariate t": lambda df, location, scale: stats.multivariate_t(location, scale, df),
        "Wishart": stats.wishart,
        "Inverse Wishart": stats.invwishart,
        "Dirichlet": stats.dirichlet,
        "Multinomial": stats.multinomial,
    }
    x, *args = (np.squeeze(numbers.value(part))[()] for part in (master.x, *master.arguments.values()))
    law = laws[master.family](*args)
    return law.logpmf(x) if master.kind == "counts" else law.logpdf(x)
