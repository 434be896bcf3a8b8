"""Totals, moments, modes and quantiles of a density."""
