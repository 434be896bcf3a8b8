"""Checks a record. It shares algebra and analysis with the engine, but no integral search and no operation."""

from symprior.checking.records import Report, verify

__all__ = ["Report", "verify"]
