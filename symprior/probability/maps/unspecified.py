"""A map that is only named, such as φ = g(θ), or a = g(μ, σ), b = h(μ, σ)."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp
from sympy.core.function import AppliedUndef

from symprior.core.errors import InputError, UndecidedError
from symprior.core.questions import NewVariables


def require_unspecified(to: NewVariables, parameters: Sequence[sp.Symbol]) -> None:
    """That each formula is a parameter or a function of some, and that such a map can be one-to-one."""
    formulas = [formula for _, formula in to]
    if len(formulas) != len(parameters):
        raise InputError(
            f"A reparameterization needs {len(parameters)} new parameter(s), not {len(formulas)}."
        )
    uses = [formula.args if isinstance(formula, AppliedUndef) else (formula,) for formula in formulas]
    if not all(set(used) <= set(parameters) and len(set(used)) == len(used) for used in uses):
        names = ", ".join(map(str, parameters))
        raise UndecidedError(
            f"The general theorem takes for each new parameter an old one, or a function such as g({names}). "
            "Otherwise give the whole map."
        )
    if not _have_one_each([set(used) for used in uses]) or len(set(formulas)) < len(formulas):
        raise InputError("The new parameters are functions of one another, so the map is not one-to-one.")


def _have_one_each(uses: list[set[sp.Symbol]]) -> bool:
    """Whether each formula can be matched to a parameter of its own. If not, the Jacobian determinant is 0."""
    owners: dict[sp.Symbol, int] = {}

    def place(k: int, tried: set[sp.Symbol]) -> bool:
        for theta in uses[k]:
            if theta not in tried:
                tried.add(theta)
                if theta not in owners or place(owners[theta], tried):
                    owners[theta] = k
                    return True
        return False

    return all(place(k, set()) for k in range(len(uses)))


def where_volume_is_kept(to: NewVariables, parameters: Sequence[sp.Symbol]) -> sp.Basic:
    """That the Jacobian determinant is constant."""
    volume = sp.Matrix([formula for _, formula in to]).jacobian(parameters).det(method="laplace")
    return sp.And(*(sp.Eq(sp.Derivative(volume, theta), 0) for theta in parameters if volume.has(theta)))
