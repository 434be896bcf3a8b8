"""The public classes and calls. They read text, start the clock, and hand the rest down."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["resampling"])
