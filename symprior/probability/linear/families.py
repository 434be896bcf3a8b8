"""The named laws of a column or a matrix. Each is a master's kernel over its total."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

import sympy as sp

from symprior.algebra.linear import masters
from symprior.algebra.linear.masters import Master
from symprior.core.display import NamedLaw
from symprior.core.errors import InputError
from symprior.core.matrices import NUMBER, Matrix, MatrixVariable, Space, described, shape_of
from symprior.core.shapes import inverse, zeros
from symprior.parsing.calls import Call
from symprior.probability.families import Family, letters_of, named_arguments

Role = Literal["number", "real", "definite", "positive", "simplex"]  # of an argument


class MatrixFamily(NamedTuple):
    master: type[Master]
    roles: Mapping[str, Role]
    spellings: str
    keywords: Mapping[str, str]
    named: tuple[str, ...] = ()  # the arguments on which books differ

    def law(self, call: Call) -> NamedLaw:
        keys = [key for key in self.roles if key != "precision"]
        call = replace(call, squares=frozenset(range(len(keys))))  # a second argument is the covariance
        instead = {"precision": ["covariance", "1/precision"]} if "precision" in self.roles else {}
        arguments = ", ".join(f"{key} real" for key in keys)
        family = Family(self.master.family, "", "", arguments, (), self.keywords, instead, named=self.named)
        return NamedLaw(family.name, named_arguments(family, call))

    def space(self, size: sp.Expr, law: NamedLaw) -> Space:
        kind = self.master.kind
        return Space.of(kind, size, size if kind == "definite" else sp.S.One, law.args.get("n", sp.S.Zero))


def space_for(role: Role, size: sp.Expr) -> Space:
    return Space.of("real" if role == "positive" else role, size, size if role == "definite" else sp.S.One)  # type: ignore[arg-type]


_OF_A_SCATTER: Mapping[str, Role] = {"df": "number", "scale": "definite"}
FAMILIES = (
    MatrixFamily(
        masters.Gaussian,
        {"mean": "real", "covariance": "definite", "precision": "definite"},
        "mvn mvnormal multinormal normal n gaussian",
        {"mu": "mean", "cov": "covariance", "sigma": "covariance", "variance": "covariance"},
    ),
    MatrixFamily(
        masters.Student,
        {"df": "number", "location": "real", "scale": "definite"},
        "mvt mvstudentt multivariatestudentt",
        {"nu": "df", "loc": "location", "mu": "location", "shape": "scale", "sigma": "scale"},
    ),
    MatrixFamily(masters.Wishart, _OF_A_SCATTER, "", {"nu": "df"}, ("scale",)),
    MatrixFamily(masters.InverseWishart, _OF_A_SCATTER, "invwishart iw", {"nu": "df"}, ("scale",)),
    MatrixFamily(masters.Dirichlet, {"alpha": "positive"}, "dir", {}),
    MatrixFamily(masters.Multinomial, {"n": "number", "p": "simplex"}, "mult", {"theta": "p"}),
)


def find(name: str) -> MatrixFamily | None:
    spelt = letters_of(re.sub(r"(?<=^[NW])(_cal)?(_\w)?$", "", name))  # N_p has its size below it
    return next((f for f in FAMILIES if spelt in (letters_of(f.master.family), *f.spellings.split())), None)


def fitted(law: NamedLaw, x: MatrixVariable) -> NamedLaw:
    """With 0 for a column of zeros. Any other argument must have the shape that x calls for."""
    family, args = find(law.name), dict(law.args)
    assert family is not None
    if x.space.kind != family.master.kind or x.shape != family.space(x.shape[0], law).shape:
        raise InputError(f"{x} is in {x.space}, and {law.name} is a law on {family.space(x.shape[0], law)}.")
    for key, value in args.items():
        role = family.roles[key]
        wanted = NUMBER if role == "number" else space_for(role, x.shape[0]).shape
        args[key] = value = zeros(wanted) if role == "real" and value == 0 else value
        if shape_of(value) != wanted:
            hint = f" For a number times the identity, write {value}*eye({wanted[0]})."
            raise InputError(
                f"{x} is {described(x)}, so {law.name}'s {key} must be {described(zeros(wanted))}, "
                f"and not {described(value)}." + hint * (role == "definite" and not isinstance(value, Matrix))
            )
    return NamedLaw(law.name, args)


def master_of(law: NamedLaw | None, x: sp.Expr) -> Master | None:
    """None for the law of a number, or of each entry of a column."""
    family = find(law.name) if law and isinstance(x, MatrixVariable) else None
    if law is None or family is None or law.name != family.master.family:
        return None
    args = {
        "covariance" if k == "precision" else k: inverse(v) if k == "precision" else v
        for k, v in law.args.items()
    }
    return family.master(x, *(args[key] for key in family.roles if key in args))
