"""Symbolic derivations for Bayesian statistics, with every step shown and checked.

The names in `__init__.pyi` are imported on first use, so that `symprior --help` does not wait for SymPy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
