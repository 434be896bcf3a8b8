"""What the Jeffreys, independence, flat, reference and conjugate priors are."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symprior.algebra.kernels import Variables, constant_and_kernel, depends
from symprior.analysis.compact_sets import at_divergent_ends, is_tied
from symprior.analysis.moving_end import nested_supports
from symprior.analysis.supports import where_positive
from symprior.checking.conditions import equivalent, implied, is_inside, membership
from symprior.checking.outcomes import Outcome, required, strongest, weakest
from symprior.checking.premises import (
    Domains,
    Established,
    Premises,
    Unfounded,
    adopted,
    differentiated,
    last,
)
from symprior.checking.theories.base import Judgement, Meaning, divided_by_total, has_mass_one, is_about
from symprior.checking.theories.information import Fisher
from symprior.core.arrays import IndexProduct
from symprior.core.claims import ByTheorem, Converges, Integral, Varies
from symprior.core.display import Det, Expectation, Label, Partial
from symprior.core.errors import Reason
from symprior.core.repeats import closed


class Priors(Fisher):
    def support(self, at: Premises) -> Domains:
        return {theta: self.model.context[theta] for theta in self.parameters}

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        topic, is_whole = self.question.topic, len(name.of) == len(self.parameters)
        if name.kind == "jeffreys":
            volume = (
                Det(self.whole)
                if len(self.parameters) > 1 or at.context.is_array(self.parameters[0])
                else self.whole
            )
            return [Meaning(sp.sqrt(volume), topic == "jeffreys" and is_whole, up_to_constant=True)]
        if name.kind == "prior" and topic == "flat":
            return [Meaning(sp.S.One, is_whole, up_to_constant=True)]
        if name.kind == "block":
            return [Meaning(self._block(tuple(name.index), at))]
        if name.kind == "prior" and topic == "reference":  # it starts from the theorem on averages
            return [divided_by_total(name, {x: self.model.context[x] for x in name.of}, at)]
        if name.kind == "reference":
            parts = self._conditionals()
            is_settled = all(self._is_settled(part, at) for part in parts)
            return [Meaning(sp.Mul(*parts), is_settled and is_whole, up_to_constant=True)]
        return super().meanings(name, at)

    def by_independence(
        self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises
    ) -> Judgement:
        """The prior is a product of one factor in each parameter, and each is that of the root of its own entry."""
        found, entries = [required(set(line.variables) == set(self.parameters))], self.matrix(at).diagonal()
        for theta, entry in zip(self.parameters, entries, strict=True):
            factor = constant_and_kernel(first, [theta], at.context)[1]
            if at.context.is_array(theta):
                entry = closed(IndexProduct, entry, self.model.range_of(theta), at.context)
            found += (
                required(not depends(factor, set(self.parameters) - {theta})),
                self.link(entry, factor**2, at, (theta,)),
            )
        return weakest(found), replace(known, is_answer=self.question.topic == "independence-jeffreys")

    def does_not_exist(self, reason: Reason, at: Premises) -> Outcome:
        if reason != "no-solution":
            return super().does_not_exist(reason, at)
        # An entry splits only if its logarithmic slope is free of the others.
        varies = last(at.claims(Varies))
        pairs = zip(self.parameters, self.matrix(at).diagonal(), strict=True)
        fixed = [(theta, entry) for theta, entry in pairs if len({p.get(theta) for p in varies.points}) == 1]
        return strongest(
            self.link(differentiated(entry, theta) / entry, varies.expr, at, ()) for theta, entry in fixed
        )

    def _conditionals(self) -> list[Label]:
        groups = self.question.groups
        return [Label.named("prior", group, sum(groups[:k], ())) for k, group in enumerate(groups)]

    def _block(self, group: Variables, at: Premises) -> sp.Expr:
        """The information in a group, allowing for the later ones."""
        if group not in self.question.groups:
            raise Unfounded
        later = sum(self.question.groups[self.question.groups.index(group) + 1 :], ())
        places = ([self.parameters.index(theta) for theta in part] for part in ((*group, *later), later))
        above, below = (Det(self.matrix(at).extract(rows, rows)) if rows else sp.S.One for rows in places)
        return above / below

    def _is_tied(self, name: Label, others: Variables, at: Premises) -> bool:
        return is_tied(at.named(name).value, tuple(name.of), others, self.model.context)

    def _is_settled(self, name: Label, at: Premises) -> bool:
        """A conditional prior's constant matters if it moves with the earlier groups."""
        return at.named(name).has_mass_one_on is not None or not self._is_tied(name, name.given, at)

    def by_average(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        """A group's prior is exp E[log √h], over the later groups' priors, where h is its block."""
        names, group, context = self._conditionals(), line.variables, at.context
        if line.name not in names or tuple(line.name.of) != group:
            return "failed", known
        factor = sp.sqrt(at.resolved(Label.named("block", index=group)))
        for later in reversed(names[names.index(line.name) + 1 :]):
            constant, moving = constant_and_kernel(factor, later.of, context)
            weight, domains = at.resolved(later), {x: context[x] for x in later.of}
            tied = self._is_tied(later, group, at)
            if moving == 1 or not (tied or depends(moving, group)):
                factor = constant
            elif any(isinstance(premise.line, Integral) for premise in at.lines):
                mean = at.total(sp.log(moving) * weight, domains) / at.total(weight, domains)
                factor = constant * sp.exp(mean)
            elif not tied:
                factor = constant * at_divergent_ends(moving, weight, tuple(later.of), group, context)
        return self.link(factor, first, at, group), known

    def by_limit(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        """An improper conditional prior is normalised on compact sets, which then grow."""
        name = last(name for name in self._conditionals() if name == line.name == line.source)
        limit = first / at_divergent_ends(first, first, tuple(name.of), tuple(name.given), at.context)
        return self.link(limit, known.value, at, ()), replace(known, has_mass_one_on={})

    def by_moving_end(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        """Ghosal and Samanta's theorem."""
        density, score, _, inside = nested_supports(self.model)
        size = sp.Abs(Expectation(Partial(sp.log(self.model.name), *self.parameters)), evaluate=False)
        is_finite = last(at.claims(Converges)).condition is sp.true
        moment = is_about(score**2 * density, {x: inside[x] for x in self.model.data}, at)
        is_stated = line.source == size and line.variables == self.parameters and has_mass_one(self.model, at)
        return weakest([required(is_finite and is_stated), moment]), replace(known, is_answer=True)


class Conjugacy(Fisher):
    def moving(self, at: Premises) -> Variables:
        return self.parameters

    def support(self, at: Premises) -> Domains:
        return {theta: at.context[theta] for theta in map(at.context.adopt, self.parameters)}

    def by_closure(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        """The likelihood times the prior is the prior at other values, in formula and in support."""
        context, before = at.context, self.support(at)
        density, conditions = where_positive(at.resolved(self.model.name), self.model, context)
        after = membership({}, {theta: domain.at(line.values) for theta, domain in before.items()})
        data = map(context.adopt, self.model.data)
        is_free = not depends(sp.Tuple(*line.values.values()), before) and not depends(first, data)
        wide = context.on(adopted({theta: self.model.context[theta] for theta in self.parameters}, context))
        return weakest([
            required(is_free and before.keys().isdisjoint(line.values)),
            self.link(density * first, first.xreplace(line.values), at, tuple(before)),
            implied(membership(line.values, {h: context[h] for h in line.values}), (), context),
            equivalent(sp.And(*conditions, membership({}, before)), after, wide),
            is_inside(before, {theta: wide[theta] for theta in before}, context),
        ]), replace(known, is_answer=True)  # fmt: skip
