"""What was asked. It is a record's first step, which the checker takes on trust, with its context."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

import sympy as sp
from sympy.core.symbol import Str

from symprior.core.arrays import Index
from symprior.core.claims import Claim, Conditions
from symprior.core.context import Context, Variable
from symprior.core.display import Label
from symprior.core.joint import Belief, Hierarchy, Joint, Sampling
from symprior.core.observations import Observations

NewVariables = tuple[tuple[Variable, sp.Expr], ...]  # each with its formula in the old ones
Means = Mapping[sp.Expr, sp.Expr]  # of some statistics


@dataclass(frozen=True)
class Question(Claim):
    topic: str
    stands = True

    @property
    def key(self) -> Hashable:
        """Equal for the same question, but for the sets of any symbols outside its densities."""
        return tuple(map(_key, vars(self).values()))

    @property
    def setting(self) -> Hashable:
        """Equal for questions about the same densities and data."""
        return tuple(
            part.key for part in vars(self).values() if isinstance(part, Joint | Hierarchy | Observations)
        )


def _key(part: object) -> Hashable:
    if isinstance(part, Joint | Hierarchy | Observations):
        return part.key
    return tuple(part.items()) if isinstance(part, Mapping) else part


@dataclass(frozen=True)
class OfModel(Question):
    model: Sampling
    target: sp.Expr | None = None  # what a bound is for, or which part of an exponential family
    groups: tuple[tuple[sp.Symbol, ...], ...] = ()  # the order of interest
    to: NewVariables = ()


@dataclass(frozen=True)
class OfDensity(Question):
    density: Belief
    subject: sp.Basic | None = None  # a statistic or an event
    to: NewVariables = ()


@dataclass(frozen=True)
class OfTwoDensities(OfDensity):
    other: Belief = field(kw_only=True)  # it has mass 1, and variables of the same names


@dataclass(frozen=True)
class OfUpdate(Question):
    model: Sampling
    prior: Belief
    observed: Observations | None = None


@dataclass(frozen=True)
class OfHierarchy(Question):
    joint: Hierarchy
    subject: tuple[sp.Symbol, ...] = ()  # the unknowns whose marginal or conditional is wanted

    @property
    def keeps_constants(self) -> bool:
        return self.topic in ("evidence", "predictive", "mass")

    def name(self, unknowns: Sequence[sp.Symbol]) -> Label:
        """Of what is left when all the other unknowns have been integrated out."""
        data = () if self.joint.model is None else tuple(map(self.joint.context.adopt, self.joint.model.data))
        earlier = [x for x in self.joint.given if x not in data]
        if self.keeps_constants:
            return Label.named(
                "density" if unknowns or self.topic == "predictive" else "evidence" if data else "normaliser",
                (*data, *unknowns),
                earlier,
            )
        return Label.named("prior", unknowns, self.joint.given) if unknowns else Label.named("normaliser")


@dataclass(frozen=True)
class OfMatrices(Question):
    """Of a model, a density or both, in one context that has columns or matrices."""

    model: Sampling | None = None
    prior: Belief | None = None
    kept: tuple[sp.Symbol, ...] = ()  # the unknowns whose marginal or conditional is wanted
    subject: sp.Basic | None = None  # a statistic or an event
    to: NewVariables = ()
    groups: tuple[tuple[sp.Symbol, ...], ...] = ()  # the order of interest
    symbols: Context | None = None  # of a person's work, which has neither a model nor a density
    granted: Conditions = ()  # those of the result that it is marked against

    @property
    def context(self) -> Context:
        found = self.symbols if (joint := self.prior or self.model) is None else joint.context
        assert found is not None
        return found

    @property
    def data(self) -> tuple[sp.Symbol, ...]:
        return () if self.model is None else self.model.data

    @property
    def is_about_the_data(self) -> bool:
        return self.topic in ("evidence", "predictive")

    @property
    def variables(self) -> tuple[sp.Symbol, ...]:
        """Of the joint density that it starts from."""
        unknowns = () if self.prior is None else self.prior.variables
        return (*self.data, *unknowns) if self.is_about_the_data else unknowns

    @property
    def rest(self) -> tuple[sp.Symbol, ...]:
        """What a full conditional is given. An entry is given the other entries too."""
        return tuple(x for x in self.variables if x not in self.kept)

    @property
    def highest(self) -> Label:
        """The name of the highest point."""
        given = () if self.prior is None else self.prior.name.given
        return Label.named("estimate" if self.topic == "mle" else "mode", self.variables, given)

    @property
    def summary(self) -> Label:
        """The name of a mean, a variance or the like."""
        assert self.prior is not None
        if self.topic == "divergence":
            return Label.named("divergence", index=[self.prior.name, Label.named("other")])
        of = {"entropy": self.variables, "covariance": self.subject}.get(self.topic, [self.subject])
        return Label.named(self.topic, of, self.prior.name.given)

    def range_of(self, x: sp.Symbol) -> tuple[Index, ...]:
        joint = self.model if x in self.data else self.prior
        return joint.range_of(x) if joint is not None and joint.context.is_array(x) else ()

    def name(self, variables: Sequence[sp.Symbol], given: Sequence[sp.Symbol] = ()) -> Label:
        """Of the density of some variables given others, with all the rest integrated out."""
        earlier = () if self.prior is None else self.prior.name.given
        if self.topic == "evidence" and tuple(variables) == self.data:
            return Label.named("evidence", variables, earlier)
        if self.topic in ("mle", "joint-mode") and tuple(variables) != self.variables:
            return Label.named("profile-likelihood" if self.topic == "mle" else "profile-density", variables)
        if self.topic == "mle":
            return Label.named("likelihood", variables)
        if self.topic in ("mass", "propriety") or not variables:
            return Label.named("kernel", variables) if variables else Label.named("normaliser")
        if self.is_about_the_data:
            return Label.named("density", variables, (*given, *earlier))
        observed = () if self.model is None else self.data or (Str("data"),)
        return Label.named("prior", variables, (*given, *earlier, *observed))


@dataclass(frozen=True)
class OfTwoModels(Question):
    """Each is the question whose answer is one model's marginal likelihood."""

    first: Question
    second: Question

    @staticmethod
    def evidences() -> list[Label]:
        """The names of the two marginal likelihoods."""
        return [Label.named("evidence", index=[sp.Integer(k)]) for k in (1, 2)]


@dataclass(frozen=True)
class OfMeans(Question):
    variables: tuple[sp.Symbol, ...]
    means: Means


@dataclass(frozen=True)
class OfWork(Question):
    """Whether a person's lines follow: an answer from the `right` one, or each from the line before."""

    formulas: int = 0  # in a chain
    right: sp.Basic | None = None
