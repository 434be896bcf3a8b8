"""What the likelihood, the posterior, the evidence and the predictive are."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import sympy as sp

from symprior.algebra.kernels import Variables
from symprior.analysis.supports import (
    for_every_observation,
    indicator,
    parameter_space,
    where_positive,
    with_widest_data,
    without_indicators,
)
from symprior.checking.conditions import implied, is_inside, membership, same_support, vanishes
from symprior.checking.outcomes import Outcome, required, weakest
from symprior.checking.premises import Domains, Established, Premises, adopted, last
from symprior.checking.theories import samples
from symprior.checking.theories.base import (
    Judgement,
    Meaning,
    Theory,
    diverges,
    divided_by_total,
    given,
    has_mass_one,
    is_about,
    unproved,
)
from symprior.core.arrays import Index
from symprior.core.claims import Claim, Conditions, Converges, Statistics, Support
from symprior.core.data_product import DataProduct
from symprior.core.display import At, Label, SampleMax
from symprior.core.errors import Reason
from symprior.core.integrals import put
from symprior.core.observations import Observation
from symprior.core.questions import OfUpdate
from symprior.core.sizes import is_unwieldy

_MOST_LISTED = 60


class Updating(Theory):
    """The first support among the premises is the prior's. The second allows for the data."""

    def __init__(self, question: OfUpdate) -> None:
        self.topic, self.observed = question.topic, question.observed
        self.model, self.prior = question.model, question.prior
        self.given_names = [self.model.name, self.prior.name]
        self.is_sample = self.observed is not None or self.model.size is not None
        self.likelihood = (
            Label.named("likelihood", self.model.parameters) if self.is_sample else self.model.name
        )

    def assumed(self, known: Established, at: Premises) -> Judgement:
        joint = self.prior if at.knows(self.model.name) else self.model
        return given(joint, joint.name, known, at)

    def moving(self, at: Premises) -> Variables:
        is_trimmed = isinstance(at.step.claim, Support) or len(at.claims(Support)) > 1
        data = self.model.data if is_trimmed and self.topic == "predictive" else ()
        return *self.model.parameters, *data

    def doubts(self) -> Conditions:
        return *unproved(self.model), *unproved(self.prior)

    def needs(self, at: Premises) -> Iterable[sp.Basic]:
        return self.prior.conditions

    def support(self, at: Premises) -> Domains:
        supports = at.claims(Support)
        if self.topic == "predictive" and len(supports) == 1:
            return {at.context.adopt(x.symbol): x.stated or x.domain for x in with_widest_data(self.model)}
        return last(supports[1:]).domains

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        if name.key == self.model.name.key and not at.claims(Support):
            return [divided_by_total(name, self.model.domains, at)]
        if name.kind == "likelihood" and self.is_sample:
            return [Meaning(self._product(at))]
        if name.kind == "normaliser" or not (supports := at.claims(Support)):
            return []
        joint = self.likelihood * self.prior.name * supports[-1].indicator
        if len(supports) == 1 and name.key == self.prior.name.key:
            return [divided_by_total(name * supports[0].indicator, supports[0].domains, at)]
        if name.kind == "prior" and len(supports) > 1:
            if at.knows(name) and at.named(name).is_answer:
                return [divided_by_total(name, supports[1].domains, at, is_answer=True)]
            return [Meaning(joint * supports[0].indicator, self.topic == "posterior", up_to_constant=True)]
        if name.kind not in ("evidence", "density"):
            return []
        prior_mass = at.named(self.prior.name).has_mass_one_on or {}
        is_proper = same_support(prior_mass, supports[0].domains, at.context) == "proved"
        is_asked = (name.kind == "evidence") == (self.topic == "evidence")
        is_answer = is_proper and has_mass_one(self.model, at) and is_asked
        if name.kind == "evidence":
            return [Meaning(at.total(joint, last(supports[1:]).domains), is_answer)]
        weighted = self.likelihood * self.prior.name * indicator(self._positive_where(at))
        average = at.total(weighted, supports[0].domains)
        is_answer = is_answer and at.named(self.likelihood).is_exact
        return [Meaning(average, is_answer, has_mass_one_on=self.support(at))]

    def _rows(self, at: Premises) -> dict[Observation, int]:
        """A large count goes by its name."""
        assert self.observed is not None
        named = {value: s for s, value in at.context.numbers.items()} if len(self.observed) == 1 else {}
        rows = self.observed.counted().items()
        return {
            tuple(
                named.get(v, at.context.adopt(v)) if is_unwieldy(v) else at.context.adopt(v) for v in row
            ): n
            for row, n in rows
        }

    def _product(self, at: Premises) -> sp.Expr:
        """Of the density over the observations: written out, or as a line may have it, over their number."""
        data = sp.Tuple(*map(at.context.adopt, self.model.data))
        if (index := self._index(at)) is None:
            return sp.Mul(
                *(At(self.model.name, data, sp.Tuple(*row)) ** n for row, n in self._rows(at).items())
            )
        entries = sp.Tuple(*(sp.IndexedBase(x.name)[index.symbol] for x in data))
        return sp.Product(At(self.model.name, data, entries), (index.symbol, 1, index.last))

    def _index(self, at: Premises) -> Index | None:
        """None where the line writes out the observations."""
        source = at.step.line.source
        if self.observed is None:
            return Index(self.model.index, at.context.adopt(self.model.size))
        if not isinstance(source, sp.Product):
            return None
        ((i, _, size),), count = source.limits, sp.Integer(len(self.observed))
        return Index(i, size if at.context.numbers.get(size) == count else count)

    def link(self, left: sp.Basic, right: sp.Basic, at: Premises, variables: Variables) -> Outcome:
        line = at.step.line
        is_likelihood = self.is_sample and line.name is not None and line.name.kind == "likelihood"
        if not is_likelihood or left == right or right != at.resolved(line.value):
            return super().link(left, right, at, variables)
        model = self.model.moved_to(at.context)
        density = without_indicators(at.resolved(model.name))[0]  # the support allows for them
        if (index := self._index(at)) is None:
            rows = self._rows(at).items()
            factors = (put(density, dict(zip(model.data, row, strict=True))) ** n for row, n in rows)
            return super().link(sp.Mul(*factors), right, at, variables)
        if isinstance(right, DataProduct) and not (
            self.observed and np.array_equal(right.table.rows, self.observed.numbers)
        ):
            return "failed"
        return samples.product_is(density, model.data, index, right, variables, at)

    def _positive_where(self, at: Premises) -> list[sp.Basic]:
        """The conditions under which every observation has a density that is not 0."""
        context, data = at.context, [at.context.adopt(x) for x in self.model.data]
        conditions = where_positive(at.resolved(self.model.name), self.model, context)[1]
        if not self.is_sample or not conditions:
            return conditions
        if self.observed is not None and self.observed.distinct <= _MOST_LISTED:
            return [
                c.xreplace(dict(zip(data, row, strict=True))) for row in self._rows(at) for c in conditions
            ]

        def extreme(x: sp.Symbol, kind: type[SampleMax]) -> sp.Expr:
            if self.observed is not None:
                return self.observed.extreme(data.index(x), kind.pick)
            defined = (item for claim in at.claims(Statistics) for item in claim.definitions.items())
            i, size = self.model.index, context.adopt(self.model.size)
            wanted = kind(sp.IndexedBase(x.name)[i], sp.Tuple(i, 1, size))
            return last(symbol for symbol, definition in defined if definition == wanted)

        return [for_every_observation(c, data, context, extreme) for c in conditions]

    def statement(self, claim: Claim, at: Premises) -> Outcome:
        if isinstance(claim, Statistics):
            return samples.statistics_hold(claim, self.model, self.observed, at.context)
        if isinstance(claim, Support):
            return self._supports(claim, at)
        if isinstance(claim, Converges) and len(at.claims(Support)) > 1 and at.claims(Converges):
            return self._is_finite_by_the_prior(claim, at)
        return super().statement(claim, at)

    def _supports(self, claim: Support, at: Premises) -> Outcome:
        """Within the support before it, the claimed one is just where the next factor is positive."""
        context, earlier = at.context, at.claims(Support)
        wide: Domains
        if not earlier:
            wide, height = self.prior.domains, at.resolved(self.prior.name)
            conditions = [*without_indicators(height)[1], *parameter_space(self.model, context)]
        elif self.topic == "predictive":
            wide, conditions, height = self.support(at), [], at.resolved(claim.name)
        else:
            wide, conditions = earlier[0].domains, self._positive_where(at)
            height = at.resolved(self.likelihood * self.prior.name * earlier[0].indicator)
        wide = adopted(wide, context)
        if wide.keys() != claim.domains.keys():
            return "failed"
        on_wide = context.on(wide)
        condition = claim.indicator.args[0].cond if isinstance(claim.indicator, sp.Piecewise) else sp.true
        inside = sp.And(
            *(membership({}, {x: d}) for x, d in claim.domains.items() if d.interior() != wide[x].interior()),
            condition,
        )
        outcomes = [
            is_inside(claim.domains, wide, context),
            required(claim.indicator == indicator([condition])),
            implied(sp.And(*conditions), (inside,), on_wide),
        ]
        if (covers := implied(inside, tuple(conditions), on_wide)) != "proved":
            covers = vanishes(height, sp.And(*conditions, ~inside), on_wide)
        return weakest([*outcomes, covers])

    def _is_finite_by_the_prior(self, claim: Converges, at: Premises) -> Outcome:
        """Under a proper prior the evidence is finite for all discrete data, and for almost all other data."""
        supports, is_discrete = at.claims(Support), all(d.discrete for d in self.model.domains.values())
        is_general = self.observed is None or all(
            v.is_Symbol for row in self.observed.entries or [(sp.S.One,)] for v in row
        )
        is_proper = last(at.claims(Converges)).condition is sp.true and claim.condition is sp.true
        joint = at.resolved(self.likelihood * self.prior.name * supports[1].indicator)
        return weakest([
            required(is_proper and (is_discrete or is_general) and has_mass_one(self.model, at)),
            is_about(self.prior.name * supports[0].indicator, supports[0].domains, at),
            super().link(joint, claim.integrand, at, claim.order),
        ])  # fmt: skip

    def does_not_exist(self, reason: Reason, at: Premises) -> Outcome:
        supports = at.claims(Support)
        kernel = self.prior.name * last(supports).indicator * (self.likelihood if len(supports) > 1 else 1)
        is_needed = len(supports) > 1 or self.topic != "posterior"
        return weakest(
            [required(reason == "improper" and is_needed), diverges(kernel, supports[-1].domains, at)]
        )
