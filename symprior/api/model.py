"""A sampling model."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from symprior.api.derivation import Derived, calling
from symprior.api.family import NamedFamily
from symprior.api.reading import inputs
from symprior.api.reading.decimals import places_in
from symprior.api.reading.inputs import FormulaLike, MapLike, TableLike
from symprior.api.reading.joints import read_model, read_sample
from symprior.core.joint import Sampling
from symprior.core.questions import OfModel
from symprior.core.record import Record
from symprior.numeric.publishing import public, public_table
from symprior.probability.maps.charts import Reparameterization
from symprior.probability.validity import model_as_given


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Model(Derived):
    """A density for `data`, given `params`. Without data it is a bare likelihood kernel.

    >>> Model("theta*x^(theta-1)", data="0 < x < 1", params="theta > 0").expr
    theta*x**(theta - 1)
    """

    joint: Sampling
    _places: int

    def __init__(
        self,
        density: FormulaLike,
        *,
        data: TableLike = None,
        params: TableLike = None,
        known: TableLike = None,
    ) -> None:
        object.__setattr__(self, "joint", read_model(density, data, params, known))
        object.__setattr__(self, "_places", places_in([density, data, params]))

    @staticmethod
    def of(joint: Sampling, places: int = 0) -> Model:
        model = object.__new__(Model)
        object.__setattr__(model, "joint", joint)
        object.__setattr__(model, "_places", places)
        return model

    @property
    def record(self) -> Record:  # type: ignore[override]
        return model_as_given(self.joint, places=self.places)

    @property
    def places(self) -> int:
        return self._places

    @property
    def expr(self) -> sp.Expr:
        """The density of all the data."""
        own, found = self.joint.context, []
        for factor in self.joint.factors:
            density, places = public(factor.density, own), tuple(index.symbol for index in factor.indices)
            if places:
                entries = {
                    own.declarations[x].symbol: sp.IndexedBase(x.name)[places] for x in self.joint.data
                }
                limits = ((index.symbol, 1, public(index.size, own)) for index in factor.indices)
                density = sp.Product(density.xreplace(entries), *limits)
            found.append(density)
        return sp.Mul(*found)

    @property
    def family(self) -> NamedFamily | None:
        """The family that the model was named by, if it was."""
        if len(self.joint.laws) != 1:
            return None
        law, own = self.joint.laws[0].family, self.joint.context
        args = {key: public(value, own) for key, value in law.args.items()}
        return NamedFamily(law.name, args, law, own, self.places)

    @property
    def data(self) -> dict[sp.Symbol, sp.Set]:
        return public_table(self.joint.data, self.joint.context)

    @property
    def params(self) -> dict[sp.Symbol, sp.Set]:
        return public_table(self.joint.parameters, self.joint.context)

    @property
    def known(self) -> dict[sp.Symbol, sp.Set]:
        return public_table(self.joint.context.with_role("known"), self.joint.context)

    def iid(self, n: FormulaLike) -> Model:
        """The model of n independent observations, x[1] to x[n]."""
        return Model.of(read_sample(self.joint, n), self.places)

    def reparameterize(self, to: MapLike, *, time_limit: float | None = None) -> Model:
        """The same model in new parameters. The map must be one-to-one."""
        with calling("reparameterize", time_limit, self, to) as run:
            new = inputs.read_map(to, self.joint.context)
            run.ask(OfModel(run.topic, self.joint, to=new), self.joint.context)
            joint = Reparameterization.of(new, self.joint.parameters, run).applied_to(self.joint)
            return Model.of(joint, run.places)
