"""The acceptance cases in tests/cases, as calls to symprior."""

import tomllib
from pathlib import Path

import sympy as sp

import symprior

CASES = Path(__file__).with_name("cases")
KINDS = ("fisher", "reference", "transform", "invariance", "propriety", "posterior", "conjugate", "maxent")


class Case:
    def __init__(self, kind, raw):
        self.kind, self.raw, self.id, self.tier = kind, raw, f"{kind}/{raw['id']}", raw["tier"]
        tables = ("known", "hyper", "params", "data", "over", "to")
        self.names = {
            name: sp.Symbol(name) for name in ["z", *(n for key in tables for n in raw.get(key, {}))]
        }

    def __repr__(self):
        return self.id

    def parse(self, text):
        return sp.sympify(text, locals=self.names)  # our own files, and not a user's text

    def table(self, *keys):
        return {self.parse(k): self.parse(v) for key in keys for k, v in self.raw.get(key, {}).items()}

    def points(self, key="points"):
        return [{self.names[n]: self.parse(v) for n, v in row.items()} for row in self.raw.get(key, [{}])]

    def model(self):
        return symprior.Model(
            self.parse(self.raw["density"]), **{k: self.table(k) for k in ("data", "params", "known")}
        )

    def density(self, key="density", over="over"):
        return symprior.Density(
            self.parse(self.raw[key]), over=self.table(over), known=self.table("known", "hyper")
        )

    def observed(self):
        return self.parse(self.raw["observed"]) if "observed" in self.raw else None

    def run(self, **limit):
        """The case's main result, verdict or error."""
        try:
            return self._run(limit)
        except symprior.SympriorError as error:
            return error

    def _run(self, limit):
        match self.kind:
            case "fisher":
                return symprior.fisher_information(self.model(), **limit)
            case "reference":
                return symprior.reference_prior(self.model(), order=self.parse(self.raw["order"]), **limit)
            case "transform":
                return symprior.change_variables(self.density(), self.table("to"), **limit)
            case "invariance":
                rule = getattr(symprior, self.raw["rule"].replace("-", "_") + "_prior")
                return symprior.check_invariance(rule, self.model(), self.table("to"), **limit)
            case "propriety":
                return symprior.check_proper(self.density(), **limit)
            case "posterior":
                return symprior.posterior(
                    self.model(), self.density("prior", "params"), self.observed(), **limit
                )
            case "conjugate":
                return symprior.conjugate_prior(self.model(), **limit)
            case "maxent":
                return symprior.maximum_entropy(
                    **{k: self.table(k) for k in ("over", "constraints", "known")}, **limit
                )


def load(*kinds, tier=3, folder=CASES):
    files = ((kind, tomllib.loads((folder / f"{kind}.toml").read_text("utf-8"))) for kind in kinds or KINDS)
    return [Case(kind, raw) for kind, file in files for raw in file["case"] if raw["tier"] <= tier]


def foreign_classes(formula):
    """The classes in a formula or a matrix that are not SymPy's own."""
    entries = formula if isinstance(formula, sp.MatrixBase) else [formula]
    kinds = {type(node) for entry in entries for node in sp.preorder_traversal(entry)}
    return {kind for kind in kinds if not (kind.__module__ or "sympy.").startswith("sympy.")}
