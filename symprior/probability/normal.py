"""The normal density of several numbers."""

from __future__ import annotations

import itertools
from collections.abc import Mapping

import sympy as sp


def normal_density(
    means: Mapping[sp.Symbol, sp.Expr], precision: sp.MatrixBase, determinant: sp.Expr
) -> sp.Expr:
    gaps = [x - mean for x, mean in means.items()]
    pairs = itertools.combinations_with_replacement(range(len(gaps)), 2)
    square = sp.Add(*(sp.Mul(precision[j, k] / (2 if j == k else 1), gaps[j], gaps[k]) for j, k in pairs))
    return sp.sqrt(determinant) / (2 * sp.pi) ** sp.Rational(len(gaps), 2) * sp.exp(-square)
