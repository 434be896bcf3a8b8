"""Integrals, sums and their convergence."""
