"""Rechecks derivations. It shares the algebra with the code that derives, and nothing above it."""

from symprior.checking.steps import verify

__all__ = ["verify"]
