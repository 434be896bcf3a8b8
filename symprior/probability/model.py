"""A sampling model."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from symprior.algebra.tidy import tidy
from symprior.base import clock
from symprior.base.derivation import Claim, Derivation, Displayed
from symprior.base.display import Label, NamedLaw, Relation
from symprior.base.errors import InputError
from symprior.base.integrals import put
from symprior.base.scope import Scope
from symprior.base.work import Work, working
from symprior.probability import inputs
from symprior.probability.charts import Reparameterization
from symprior.probability.inputs import Declarations, FormulaLike, MapLike, TableLike
from symprior.probability.laws import Laws, read_density
from symprior.probability.results import members, public, public_table


def _subscript(symbol: sp.Symbol) -> str | None:
    return symbol.name[-1] if symbol.name[-2:] in ("_i", "_j", "_k", "_t") else None


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Model(Displayed):
    """A density for `data`, given `params`. Without data it is a bare likelihood kernel.

    >>> Model("theta*x^(theta-1)", data="0 < x < 1", params="theta > 0").expr
    theta*x**(theta - 1)
    """

    formula: sp.Expr  # of one observation, in the scope's private symbols
    scope: Scope
    parameters: tuple[sp.Symbol, ...]
    observables: tuple[sp.Symbol, ...]
    laws: Laws
    has_floats: bool
    size: sp.Expr | None  # of an independent sample

    def __init__(
        self,
        density: FormulaLike,
        *,
        data: TableLike = None,
        params: TableLike = None,
        known: TableLike = None,
    ) -> None:
        inputs.refuse_namesakes(density, data, params, known)
        declarations = Declarations()
        declarations.add_table(known, "known")
        declarations.add_table(params, "parameter")
        declarations.add_table(data, "data")
        formula, laws = read_density(density, declarations, "data", improper=False)
        scope = declarations.scope(formula)
        if not declarations.with_role("parameter"):
            raise InputError('A model needs its parameters, as in params="0 < p < 1".')
        self._set(
            formula=scope.adopt(formula),
            scope=scope,
            parameters=tuple(map(scope.adopt, declarations.with_role("parameter"))),
            observables=tuple(map(scope.adopt, declarations.with_role("data"))),
            laws=laws,
            has_floats=isinstance(density, sp.Basic) and density.has(sp.Float),
            size=None,
        )

    def _set(self, **fields: Any) -> Model:
        for name, value in fields.items():
            object.__setattr__(self, name, value)
        return self

    def moved_to(self, scope: Scope, **changes: Any) -> Model:
        """The same model in another scope that declares its symbols."""
        moved = copy.copy(self)._set(scope=scope, **changes)
        return moved._set(
            formula=scope.adopt(moved.formula),
            parameters=tuple(map(scope.adopt, moved.parameters)),
            observables=tuple(map(scope.adopt, moved.observables)),
            size=None if moved.size is None else scope.adopt(moved.size),
        )

    def with_data_named(self, names: Sequence[sp.Symbol]) -> Model:
        changes = dict(zip(self.observables, names, strict=True))
        laws = tuple((tuple(map(self.scope.adopt, xs)), law) for xs, law in self.laws)
        return self.moved_to(
            self.scope.renamed(changes),
            formula=self.formula.xreplace(changes),
            observables=tuple(names),
            laws=tuple((tuple(changes.get(x, x) for x in xs), law) for xs, law in laws),
        )

    @property
    def expr(self) -> sp.Expr:
        """The density of all the data."""
        one = public(self.formula, self.scope)
        if self.size is None:
            return one
        i = self.index
        each = one.xreplace(
            {self.scope.declarations[x].symbol: sp.IndexedBase(x.name)[i] for x in self.observables}
        )
        return sp.Product(each, (i, 1, public(self.size, self.scope)))

    @property
    def family(self) -> NamedLaw | None:
        """The family that the model was named by, if it was."""
        return self.laws[0][1] if len(self.laws) == 1 else None

    @property
    def index(self) -> sp.Symbol:
        return sp.Symbol(self.scope.fresh_name("i", "j", "k"), integer=True)

    @property
    def data(self) -> dict[sp.Symbol, sp.Set]:
        return public_table(self.observables, self.scope)

    @property
    def params(self) -> dict[sp.Symbol, sp.Set]:
        return public_table(self.parameters, self.scope)

    @property
    def known(self) -> dict[sp.Symbol, sp.Set]:
        return public_table(self.scope.with_role("known"), self.scope)

    @property
    def name(self) -> Label:
        if not self.observables:
            return Label.named("likelihood", self.parameters)
        return Label.named("density", self.observables, self.parameters)

    @property
    def derivation(self) -> Derivation:
        work = Work("model", self.scope)
        self.introduce(work)
        work.mark_result()
        return work.derivation

    def introduce(self, work: Work) -> sp.Expr:
        """Add the set-up, which every derivation opens with, and return the density."""
        scope = work.scope
        used = self.formula.free_symbols.union(*(self.scope[x].free_symbols for x in self.observables))
        constants = [s for s in self.scope.with_role("known") if s in used]
        work.remark(
            "likelihood-kernel" if not self.observables else "named-model" if self.laws else "model",
            laws=tuple(Relation(variables, "~", law) for variables, law in self.laws),
            data=self.observables,
            parameters=members(self.parameters, self.scope),
            known=members(constants, self.scope),
            size=self.size,
        )
        rule = "density" if self.observables else "given"
        claim = Claim("given", scope.adopt(self.formula), scope.adopt(self.name))
        return work.add(rule, claim, support=members(self.observables, self.scope))

    def iid(self, n: FormulaLike) -> Model:
        """The model of n independent observations, x[1] to x[n]."""
        if self.size is not None or not self.observables:
            raise InputError("iid needs the model of one observation, with its data declared.")
        declarations = Declarations(self.scope)
        size = inputs.as_formula(n, declarations.vocabulary)
        if size.is_Symbol and size.name in self.scope.named:
            symbol = self.scope.named[size.name]
            in_use = self.formula.has(symbol) or any(
                symbol in self.scope[s].free_symbols for s in self.scope.named.values()
            )
            if in_use or not (symbol.is_integer and symbol.is_positive):
                raise InputError(
                    f"{size} already has a meaning in this model. Give the sample size another name."
                )
        elif size.is_Symbol:
            declarations.add_table({size: sp.S.Naturals}, "known")
        elif not (size.is_Integer and size > 0):
            raise InputError(f"The sample size must be a positive whole number or a symbol, not {n}.")
        return self.moved_to(declarations.scope(), size=size).as_one_of_many()

    def as_one_of_many(self) -> Model:
        """With data y_i called y. A sample shares its constants, so x_i among them would silently be one number."""
        indices = {"i", *(_subscript(x) for x in self.observables)} - {None}
        for symbol in self.scope.declarations:
            if symbol not in self.observables and _subscript(symbol) in indices:
                raise InputError(
                    f"{symbol} reads as {symbol.name[:-2]}[{symbol.name[-1]}], one value for each observation, but "
                    "the observations of a sample all have the same density. If it is one constant, rename it."
                )
        stems = [
            x.name[:-2] if _subscript(x) and x.name[:-2] not in self.scope.named else x.name
            for x in self.observables
        ]
        if stems == [x.name for x in self.observables]:
            return self
        return self.with_data_named([sp.Symbol(stem) for stem in stems])

    def reparameterize(self, to: MapLike, *, time_limit: float = clock.DEFAULT_TIME_LIMIT) -> Model:
        """The same model in new parameters. The map must be one-to-one."""
        with working("reparameterize", time_limit) as work:
            work.scope = self.scope
            return self.in_terms_of(
                Reparameterization.of(inputs.read_map(to, self.scope), self.parameters, work)
            )

    def in_terms_of(self, change: Reparameterization) -> Model:
        formula = tidy(change.scope.adopt(put(self.formula, change.inverse)), change.scope)
        return self.moved_to(change.scope, formula=formula, parameters=change.new, laws=())
