"""Numerical values of formulas: fast, precise, and by quadrature."""
