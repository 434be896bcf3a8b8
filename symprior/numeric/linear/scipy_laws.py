"""The laws of columns and matrices in SciPy, which shares nothing with ours."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from symprior.numeric.floats import Array


def frozen(family: str, arguments: Iterable[Array]) -> Any:
    from scipy import stats  # slow to import

    laws = {
        "Multivariate normal": stats.multivariate_normal,
        "Multivariate t": lambda df, location, scale: stats.multivariate_t(location, scale, df),
        "Wishart": stats.wishart,
        "Inverse Wishart": stats.invwishart,
        "Dirichlet": stats.dirichlet,
        "Multinomial": stats.multinomial,
    }
    return laws[family](*(np.squeeze(argument)[()] for argument in arguments))
