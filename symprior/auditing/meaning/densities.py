"""p(… | …) under the laws that the notes have stated: as given, by Bayes' rule, averaged, or in a new variable."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import sympy as sp

from symprior.auditing.context import wording
from symprior.auditing.context.facts import INDEX_LETTERS, Fact, base_of, entry_of, is_variable, variable_of
from symprior.auditing.meaning import engine
from symprior.auditing.meaning.laws import Law, Laws, family_of
from symprior.auditing.meaning.ledger import Bound
from symprior.auditing.meaning.names import HELD, holding
from symprior.core.choices import Choices
from symprior.core.domains import HALF_LINE, Domain
from symprior.core.integrals import accumulated, put
from symprior.parsing.latex.commands import GREEK
from symprior.parsing.latex.nodes import Node, name, number, split_at_bar

REST = Node("word", (), "rest")


def _index_of(node: Node) -> Node | None:
    return next((below for below in base_of(node).args if below.text in INDEX_LETTERS), None)


class Densities(Laws):
    # The model

    def parents(self, fact: Fact) -> set[str]:
        """The names that a density depends on, through definitions too."""
        if fact not in (memo := self.setting.memo):
            definitions = (self._definition(part) for side in fact.bodies for part in side[0].names())
            found = fact.names.union(*(definition.names for definition in definitions if definition))
            memo[fact] = found - {base_of(subject).text for subject in fact.subjects}
        return memo[fact]

    @property
    def model(self) -> list[Fact]:
        """Newest first, and without the posteriors."""
        if "model" not in (memo := self.setting.memo):
            facts = [
                f
                for f in self.notebook.newest_first("density")
                if f.bodies and not f.slip and f.origin is not self.setting.chain
            ]
            memo["model"] = [
                fact for k, fact in enumerate(facts) if not self._is_posterior(fact, facts[k + 1 :])
            ]
        return memo["model"]

    def _is_posterior(self, fact: Fact, older: list[Fact]) -> bool:
        own = base_of(fact.subjects[0])
        is_on_data = own.stem in GREEK and any(base_of(g).stem in ("x", "y", "d", "z") for g in fact.given)
        return (
            is_on_data
            or any(g.kind == "word" for g in fact.given)
            or any(
                other.subjects[0] in fact.given
                and own.text in self.parents(other)
                and other.section == fact.section
                for other in older
            )
        )

    def law_of(self, variable: Node, parents: Sequence[Node] = ()) -> Fact | None:
        """The newest, which must depend on one of `parents` if any are given."""
        wanted = {base_of(parent).text for parent in parents}
        for fact in self.model:
            if (
                variable in fact.subjects
                and fact not in self._expanding
                and (not wanted or wanted & self.parents(fact))
            ):
                return fact if self.accepts(fact) else None
        return None

    def random_parents(self, fact: Fact) -> list[Node]:
        variables = dict.fromkeys(subject for other in self.model for subject in other.subjects)
        return [v for v in variables if base_of(v).text in self.parents(fact) and self.law_of(v) is not None]

    def children(self, variables: Sequence[Node]) -> Iterator[Fact]:
        for other in dict.fromkeys(fact.subjects[0] for fact in self.model):
            if other not in variables and (fact := self.law_of(other, variables)) is not None:
                yield fact

    def domain(self, node: Node, bound: Bound) -> Domain | None:
        """Its stated range, or else what its law allows, or else what a law allows of its arguments."""
        key = "domain", variable_of(node), self.sample, len(self.shape.counts)
        if key not in (memo := self.setting.memo):
            memo[key] = None  # for a law whose arguments lead back here
            aside = type(self)(self.setting, Choices({}), self.sample)
            memo[key] = aside._domain_from_a_law(variable_of(node)), aside.ledger.nodes
        own, nodes = memo[key] or (None, {})
        self.ledger.nodes |= nodes
        stated = super().domain(node, bound)
        return own if own and (stated is None or (own.discrete and not stated.discrete)) else stated

    def _domain_from_a_law(self, variable: Node) -> Domain | None:
        for fact in (f for f in self.facts("density") if f.is_law and f.bodies and variable.text in f.names):
            law = (
                self.one_entry(fact, fact.head.args[0], holding([variable], {}))
                if self.accepts(fact)
                else None
            )
            own = law and (
                law.support
                if variable in fact.subjects
                else self.ledger.domains.get(self.symbol(variable, HELD))
            )
            if own and not any(s.name[0] == HELD for s in own.free_symbols):
                return own.map(self.exact)
        return None

    # Factors

    def one_entry(self, fact: Fact, subject: Node, bound: Bound) -> Law | None:
        """The density of `subject`, which is held, and may be an entry such as y₂."""
        own, inner = split_at_bar(fact.head)[0], holding(fact.subjects, bound)
        inner = {**inner, **{key: value for key, value in bound.items() if key.text in INDEX_LETTERS}}
        index, place = _index_of(own[0]), next(iter(base_of(subject).args), None)
        if index is not None and place is not None and place != index:
            inner = {**inner, index: self.of(place, bound)}
        x = self.of(entry_of(subject), inner)
        if fact.is_law:
            with self.using(fact) as body:
                return body and self.named_law(body, x, inner, fact.words)
        value = own[0].args[1] if own[0].kind == "relation" else own[0]
        if len(own) == 1 and is_variable(value):
            inner = self.binding(value, x, inner) if value.kind == "name" else inner
        elif any(entry.kind == "relation" for entry in own):
            return None
        if len(fact.bodies[0]) == 1 and fact.bodies[0][0].kind == "apply" and family_of(fact.bodies[0][0]):
            with self.using(fact) as body:  # p(θ) = Beta(a, b)
                if body and (law := self.named_law(body, x, inner)) is not None:
                    return law
        return Law(self.stated(fact, inner), self.domain(base_of(value), bound))

    def factor(
        self, fact: Fact, bound: Bound, subject: Node | None = None, index: Node | None = None
    ) -> Law | None:
        """For all of a sample, unless `subject` or `index` picks an entry."""
        own = split_at_bar(fact.head)[0][0]
        own = own.args[0] if own.kind == "relation" else own
        letter, variable = _index_of(own), fact.subjects[0]
        if subject is not None and base_of(subject).args and base_of(subject).args != base_of(variable).args:
            return self.one_entry(fact, subject, bound)
        if letter is not None and index is not None:
            return self.one_entry(fact, own.replaced({letter: index}), bound)
        texts = {variable.text, variable.text.upper()}
        is_summed = texts & {*self.shape.arrays, *self.shape.means} and base_of(variable).stem not in GREEK
        is_sample = letter is not None or fact.is_sample or is_summed
        if (
            not is_sample
            or variable.kind != "name"
            or variable.args
            or not self.choices.whether(("sample", variable))
        ):
            return self.one_entry(fact, own if not subject and own in self.setting.names else variable, bound)
        letter, length = letter or name("i"), self.sample_size(letter or name("i"))
        entries = [part for side in fact.bodies for part in side[0].names() if letter in part.args]
        for text in (
            *texts & {n.text.removesuffix("_bar") for n in self.setting.names},
            variable.text,
            *(e.text for e in entries),
        ):
            self.declare_array(text, length)
        count = self.whole(length, bound, self.shape.counts)
        if not count.is_Integer or count > 60:
            return None
        laws = [self.one_entry(fact, name(variable.text, number(k)), bound) for k in range(1, count + 1)]
        for k, law in enumerate(laws, 1):
            if law is not None and law.support is not None:
                self.ledger.domains[self.symbol(name(variable.text, number(k)), HELD)] = law.support
        return None if None in laws else Law(sp.Mul(*(law.density for law in laws if law)), None)

    def total(self, integrand: sp.Expr, variable: Node, support: Domain, bound: Bound) -> sp.Expr:
        """Over a held variable."""
        u, x = self.dummy(bound, integrand), self.symbol(base_of(variable), HELD)
        inner = put(integrand, {x: sp.sqrt(u) if variable.kind == "pow" else u})
        return sp.Add(*(accumulated(inner, u, span) for span in support.spans))

    def normalised(self, law: Law, subjects: Sequence[Node], bound: Bound) -> Law:
        if law.support is None or len(subjects) > 1:
            self.ledger.lacks_constant = True
            return law
        return law._replace(density=law.density / self.total(law.density, subjects[0], law.support, bound))

    # Routes

    def conditional(
        self, subjects: Sequence[Node], given: Sequence[Node], bound: Bound, *, is_exact: bool
    ) -> Law | None:
        """In held variables. Unless `is_exact`, a constant factor may be missing."""
        variables = list(dict.fromkeys(map(variable_of, subjects)))
        inner = holding([v for v in (*variables, *given) if is_variable(v)], bound)
        was_lacking, self.ledger.lacks_constant = self.ledger.lacks_constant, False
        law = self.first_of(
            ("stated density", lambda: self._as_given(subjects, variables, given, inner)),
            ("Bayes' rule", lambda: self._by_bayes(subjects, variables, given, inner)),
            ("averaged", lambda: self._averaged(subjects[0], given, inner) if len(variables) == 1 else None),
            (
                "new variable",
                lambda: self._transformed(variables[0], given, inner) if len(variables) == 1 else None,
            ),
        )
        if (
            law is not None
            and self.ledger.lacks_constant
            and is_exact
            and (given or self.choices.whether("proper"))
        ):
            self.ledger.lacks_constant = False
            law = self.normalised(
                law, [base_of(s) if s.kind == "name" else s for s in map(entry_of, subjects)], inner
            )
        self.ledger.lacks_constant |= was_lacking
        return law

    def _data(self, variables: Sequence[Node], given: Sequence[Node]) -> list[Fact]:
        return [f for f in self.children(variables) if REST in given or f.subjects[0] in given]

    def _as_given(
        self, subjects: Sequence[Node], variables: list[Node], given: Sequence[Node], bound: Bound
    ) -> Law | None:
        facts = (f for f in self.facts("density") if f.bodies and set(f.subjects) == set(variables))
        laws = [(g, self.law_of(g)) for g in given]
        has_other_data = any(
            g.kind == "word" or (law and self.random_parents(law) and base_of(g).stem not in GREEK)
            for g, law in laws
        )
        is_plain = not has_other_data and not self._data(variables, given)
        fact = next((f for f in facts if set(f.given) == set(given) or (is_plain and f in self.model)), None)
        if fact is None or not self.accepts(fact):
            return None
        is_identified = (
            given
            or any(s.kind == "relation" for s in subjects)
            or self.setting.says(wording.DENSITY, wording.PRIOR_OR_LIKELIHOOD)
        )
        is_recent = self.notebook.display - fact.display <= 1
        is_restated = fact not in self.model and is_recent and self.notebook.section == fact.section
        self.ledger.is_derived |= bool(is_identified and fact.is_law and fact in self.model) or is_restated
        self.ledger.is_weak |= any(
            g not in fact.given and (base_of(g).args or base_of(g).text not in self.parents(fact))
            for g in given
        )
        return self.factor(fact, bound, entry_of(subjects[0]) if len(subjects) == 1 else None)

    def _joint(
        self, variables: Sequence[Node], facts: list[Fact], bound: Bound, index: Node | None
    ) -> sp.Expr | None:
        laws = [self.factor(fact, bound, index=index) for fact in dict.fromkeys(facts)]
        return None if None in laws else sp.Mul(*(law.density for law in laws if law))

    def _by_bayes(
        self, subjects: Sequence[Node], variables: list[Node], given: Sequence[Node], bound: Bound
    ) -> Law | None:
        priors, data = [self.law_of(v) for v in variables], self._data(variables, given)
        likelihood = None if data or not given else next(self.facts("function", "L"), None)
        if None in priors or not (data or likelihood or len(variables) > 1):
            return None
        facts = [*data, *filter(None, priors)]
        latent = [
            p
            for f in data
            for p in self.random_parents(f)
            if p not in (*variables, *given) and REST not in given
        ]
        latent = latent[:1] if latent and not self.choices.whether("others are known") else []
        facts += filter(None, map(self.law_of, latent))
        inner = holding([*latent, *(f.subjects[0] for f in data)], bound)
        kernel = self._joint(variables, facts, inner, _index_of(entry_of(subjects[0])))
        if kernel is None or (likelihood and not self.accepts(likelihood)):
            return None
        kernel *= self.stated(likelihood, inner) if likelihood else 1
        for variable in latent:
            if (support := self.support(variable, inner)) is None:
                return None
            kernel = self.total(kernel, variable, support, inner)
        known = {REST.text} | {name for fact in facts for name in fact.names}
        self.ledger.is_weak |= bool(likelihood) or any(base_of(g).text not in known for g in given)
        self.ledger.lacks_constant |= bool(data or likelihood)
        self.ledger.is_derived |= bool(data)
        self.ledger.notes += ["Bayes' rule"] if data or likelihood else []
        return Law(kernel, self.support(variables[0], bound) if len(variables) == 1 else None)

    def support(self, variable: Node, bound: Bound) -> Domain | None:
        return (
            self.domain(variable, bound)
            if variable.kind == "name"
            else self.domain(base_of(variable), bound) or HALF_LINE
        )

    def _averaged(self, subject: Node, given: Sequence[Node], bound: Bound) -> Law | None:
        """A marginal or a predictive."""
        variable = variable_of(subject)
        fact = next((f for f in self.model if f.subjects == (variable,) and self.random_parents(f)), None)
        if fact is None or not self.accepts(fact) or self._data([variable], given):
            return None
        latent = [parent for parent in self.random_parents(fact) if parent not in given]
        if len(latent) != 1 or Node("held", (base_of(latent[0]),)) in bound:
            return None
        inner = holding(latent, bound)
        law, weight = (
            self.factor(fact, inner, entry_of(subject)),
            self.conditional(latent, given, inner, is_exact=True),
        )
        if law is None or weight is None or weight.support is None:
            return None
        is_meant = bool(given) or self.setting.says(wording.MARGINAL)  # p(y) is often short for p(y | θ)
        self.ledger.is_derived |= is_meant
        self.ledger.is_weak |= not is_meant
        density = self.total(law.density * weight.density, latent[0], weight.support, inner)
        return Law(
            density,
            law.support
            if law.support and not any(s.name[0] == HELD for s in law.support.free_symbols)
            else None,
        )

    def _transformed(self, variable: Node, given: Sequence[Node], bound: Bound) -> Law | None:
        """By the engine, for φ = h(θ) where θ has a density."""
        new = base_of(variable)
        definition = self._definition(new) or self._definition(new._replace(text=new.text.upper()))
        if definition is None or given or not definition.bodies or not self.accepts(definition):
            return None
        laws = [
            f
            for f in self.model
            if len(f.subjects) == 1 and base_of(f.subjects[0]).text in definition.names - {new.text}
        ]
        if len({f.subjects for f in laws}) != 1 or not self.accepts(laws[0]):
            return None
        (old,), inner = laws[0].subjects, holding(laws[0].subjects, bound)
        law, forward = (
            self.one_entry(laws[0], old, inner),
            self.stated(definition, inner) ** (1 + (variable.kind == "pow")),
        )
        if law is None or law.support is None or self.ledger.is_opaque:
            return None
        x, v = self.symbol(base_of(old), HELD), sp.Symbol("_old", positive=True)
        in_old = {x: sp.sqrt(v) if old.kind == "pow" else (v := x)}
        density, forward = (self.exact(formula.xreplace(in_old)) for formula in (law.density, forward))
        found = engine.transformed(
            density, v, forward, self.sets(sp.Tuple(density, forward), {v: law.support}, bound)
        )
        if found is None:
            return None
        self.ledger.is_derived = True
        self.ledger.notes.append("a change of variables")
        return Law(found[0](self.of(variable, bound)), found[1])

    def sets(self, expr: sp.Basic, own: dict[sp.Symbol, Domain], bound: Bound) -> engine.Sets:
        """For the engine, which needs one for every symbol."""
        own = {x: domain.map(self.exact) for x, domain in own.items()}
        others = sorted(
            expr.free_symbols.union(*(d.free_symbols for d in own.values())) - own.keys(), key=str
        )
        found = {
            s: self.ledger.domains.get(s) or self.domain(self.ledger.nodes.get(s, name("")), bound)
            for s in others
        }
        plain = ((s, d.interior() if d and not d.free_symbols else HALF_LINE) for s, d in found.items())
        return (*plain, *own.items())
