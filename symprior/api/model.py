"""A sampling model."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sympy as sp

from symprior.api.derivation import Derivation, Derived, calling
from symprior.api.family import NamedFamily
from symprior.api.linear import operations as linear
from symprior.api.quick_values import QuickValues
from symprior.api.reading import inputs
from symprior.api.reading.arguments import read_event
from symprior.api.reading.averages import read_average, with_new_lines
from symprior.api.reading.decimals import places_in
from symprior.api.reading.inputs import FormulaLike, MapLike, TableLike
from symprior.api.reading.joints import read_model, read_sample
from symprior.api.reading.matrix_files import read_tables
from symprior.api.reading.observed_arrays import read_file
from symprior.api.results import Given, value_on_arrays
from symprior.core.errors import InputError
from symprior.core.joint import Sampling
from symprior.core.questions import OfModel
from symprior.core.record import Record
from symprior.inference.hierarchies.averaged_models import integrated_out
from symprior.inference.linear import transforms, updating
from symprior.numeric.linear.publishing import published, published_table
from symprior.probability import derived_models
from symprior.probability.indexing import as_indexed
from symprior.probability.maps.entrywise import reparameterization
from symprior.probability.validity import model_as_given


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Model(Derived):
    """A density for `data`, given `params`. Without data it is a bare likelihood kernel. A Path is a file of text.

    >>> Model("theta*x^(theta-1)", data="0 < x < 1", params="theta > 0").expr
    theta*x**(theta - 1)
    """

    joint: Sampling
    _places: int
    _origin: Record | None = None  # the derivation that made it from another model

    def __init__(
        self,
        density: FormulaLike | Path,
        *,
        data: TableLike = None,
        params: TableLike = None,
        known: TableLike = None,
        densities: object = None,
    ) -> None:
        """`densities` names functions that stand for any density, as the f of "f(x - mu)" does."""
        if isinstance(density, Path):
            density, (data, params, known) = inputs.from_file(density, data=data, params=params, known=known)
        object.__setattr__(self, "joint", read_model(density, data, params, known, densities))
        object.__setattr__(self, "_places", places_in([density, data, params]))

    @staticmethod
    def of(joint: Sampling, places: int = 0, origin: Record | None = None) -> Model:
        model = object.__new__(Model)
        object.__setattr__(model, "_origin", origin)
        object.__setattr__(model, "joint", joint)
        object.__setattr__(model, "_places", places)
        return model

    @property
    def record(self) -> Record:  # type: ignore[override]
        if self.joint.context.spaces:
            return updating.as_given(self.joint, None, places=self.places)
        return model_as_given(self.joint, places=self.places)

    @property
    def derivation(self) -> Derivation:
        return Derivation(self._origin or self.record)

    @property
    def places(self) -> int:
        return self._places

    @property
    def expr(self) -> sp.Expr:
        """The density of all the data."""
        return published((whole := self._in_full).formula, whole.context)

    @property
    def _in_full(self) -> Sampling:
        return self.joint if self.joint.size is None else as_indexed(self.joint)

    def at(self, point: Given, *, time_limit: float | None = None) -> Any:
        """The density of all the data, or a probability where the law has an atom."""
        if self.joint.size is None and not (
            self.joint.is_structured or self.joint.context.arrays or self.joint.context.spaces
        ):
            return self._quick_values.at(point, time_limit)
        with calling("value", time_limit):
            return self._at(point)

    @functools.cached_property
    def _quick_values(self) -> QuickValues:
        own = self.joint
        needed = {*own.data, *own.constants}
        return QuickValues(
            own.formula, (), own.data, needed, own.context, self._at, functools.partial(calling, "value")
        )

    def _at(self, point: Given) -> float | sp.Basic:
        joint = self._in_full
        context = joint.context
        if joint.is_structured and not (joint.arrays or context.spaces):
            (x,) = joint.data
            context = context.narrowed(x, joint.factors[0].recorded(context.stated(x)))
        return value_on_arrays(joint.formula, (), joint.data, point, context)

    def __getstate__(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if key != "_quick_values"}

    @property
    def family(self) -> NamedFamily | None:
        """The family that the model was named by, if it was."""
        if len(self.joint.factors) != 1 or not self.joint.laws or self.joint.factors[0].censoring:
            return None
        law, own = self.joint.laws[0].shown, self.joint.context
        args = {key: published(value, own) for key, value in law.args.items()}
        return NamedFamily(law.name, args, law, own, self.places)

    @property
    def data(self) -> dict[sp.Symbol, sp.Set]:
        return published_table(self.joint.data, self.joint.context)

    @property
    def params(self) -> dict[sp.Symbol, sp.Set]:
        return published_table(self.joint.parameters, self.joint.context)

    @property
    def known(self) -> dict[sp.Symbol, sp.Set]:
        return published_table(self.joint.context.with_role("known"), self.joint.context)

    def read_data(
        self,
        path: str | Path,
        *,
        columns: Mapping[str, str] | None = None,
        sheet: str | None = None,
        given: Mapping[str, Any] | None = None,
    ) -> dict[str, Any]:
        """An indexed or matrix model's data, from the columns of a CSV or a workbook, ready for `observed` or `.at`.

        `columns` gives the heading for a name, where they differ, and a matrix's headings, as in "ones, dose".
        The file need not have what is `given`.
        """
        if self.joint.context.spaces:
            return {**read_tables(self.joint, Path(path), columns or {}, sheet, given or {}), **(given or {})}
        if not self.joint.arrays:
            raise InputError("read_data goes by the names of arrays, and this model has no index.")
        return {**read_file(self.joint, Path(path), columns or {}, sheet, given or {}), **(given or {})}

    def iid(self, n: FormulaLike) -> Model:
        """The model of n independent observations, x[1] to x[n]."""
        return Model.of(read_sample(self.joint, n), self.places)

    def truncated(self, event: object, *, time_limit: float | None = None) -> Model:
        """The model given an event such as "x > c". With an index, as in "y[i] > 0", it applies to each entry."""
        with calling("normalise", time_limit, self, event) as run:
            joint, record = derived_models.truncated(self.joint, read_event(event, self.joint), run)
            return Model.of(joint, run.places, record)

    def censored(
        self, *, below: FormulaLike = None, above: FormulaLike = None, time_limit: float | None = None
    ) -> Model:
        """The model that records a limit in place of any value beyond it."""
        given = {side: limit for side, limit in ((-1, below), (1, above)) if limit is not None}
        if not given:
            raise InputError('Give a limit, as in censored(above="c").')
        with calling("model", time_limit, self, given) as run:
            joint = self._in_full
            limits = {side: inputs.formula_in(limit, joint.context) for side, limit in given.items()}
            return Model.of(derived_models.censored(joint, limits, run), run.places)

    def integrate_out(
        self,
        lines: FormulaLike,
        *,
        params: TableLike,
        known: TableLike = None,
        time_limit: float | None = None,
    ) -> Model:
        """The model that is left when the parameters that `lines` draw are averaged over.

        `params` lists all of the new model's parameters, and `known` adds to this one's.
        """
        with calling("predictive", time_limit, self, lines) as run:
            model, prior, parameters = read_average(self._in_full, lines, params, known)
            if prior.context.spaces:
                left, record = linear.integrated_out(model, prior, parameters, run)
                return Model.of(left, run.places, record)
            factors, supports, record = integrated_out(model, prior, run)
            return Model.of(with_new_lines(model, prior, factors, supports, parameters), run.places, record)

    def reparameterize(self, to: MapLike, *, time_limit: float | None = None) -> Model:
        """The same model in new parameters. The map must be one-to-one."""
        with calling("reparameterize", time_limit, self, to) as run:
            new = inputs.read_map(to, self.joint.parameters, self.joint.context)
            if self.joint.context.spaces:
                return Model.of(transforms.reparameterized(self.joint, new, run), run.places)
            run.ask(OfModel(run.topic, self.joint, to=new), self.joint.context)
            joint = reparameterization(new, self.joint, run).applied_to(self.joint)
            return Model.of(joint, run.places)
