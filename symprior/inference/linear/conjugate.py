"""A family of priors that a likelihood with matrices maps into itself."""

from __future__ import annotations

from symprior.core.errors import UndecidedError
from symprior.core.joint import Sampling
from symprior.core.record import Record
from symprior.core.run import Run


def conjugate_prior(model: Sampling, run: Run) -> Record:
    raise UndecidedError("With matrices, no conjugate family was found. Try a prior in `posterior`.")
