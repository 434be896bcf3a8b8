"""Expectations, variances and probabilities under the laws that the notes have stated."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

import sympy as sp

from symprior.auditing.context import wording
from symprior.auditing.context.facts import Fact, base_of, entry_of, is_a_parameter, is_variable, variable_of
from symprior.auditing.meaning.densities import Densities
from symprior.auditing.meaning.laws import Law
from symprior.auditing.meaning.ledger import Bound
from symprior.auditing.meaning.names import HELD, holding
from symprior.parsing.latex.nodes import Node, joined, listed, number, split_at_bar

_MOST_TERMS = 300
_KINDS = {
    "E": "mean",
    **dict.fromkeys(("Var", "var", "V"), "variance"),
    **dict.fromkeys(("SD", "sd"), "spread"),
    **dict.fromkeys(("Cov", "cov"), "covariance"),
    **dict.fromkeys(("Corr", "corr", "Cor"), "correlation"),
}


def is_moment(node: Node) -> bool:
    if (
        node.kind != "apply"
        or node.args[0].stem not in _KINDS
        or "'" in node.args[0].text
        or "_hat" in node.args[0].text
    ):
        return False
    return len(split_at_bar(node.args[1])[0]) == 1 + _KINDS[node.args[0].stem].startswith("co")


def in_means(node: Node, mean: Callable[[Node], sp.Expr | None]) -> sp.Expr | None:
    """Any moment, from the means of formulas."""
    first, *others = split_at_bar(node.args[1])[0]

    def covariance(a: Node, b: Node) -> sp.Expr | None:
        both, of_a, of_b = map(mean, (Node("pow", (a, number(2))) if a == b else Node("mul", (a, b)), a, b))
        return None if both is None or of_a is None or of_b is None else both - of_a * of_b

    kind = _KINDS[node.args[0].stem]
    if kind == "mean":
        return mean(first)
    second = others[0] if others else first
    pairs = [(first, second), *([(first, first), (second, second)] if kind == "correlation" else [])]
    found, *variances = (covariance(*pair) for pair in pairs)
    if found is None or None in variances:
        return None
    return sp.sqrt(found) if kind == "spread" else found / sp.sqrt(sp.Mul(*variances))


def is_capital(node: Node) -> bool:
    return node.kind == "name" and len(node.stem) == 1 and node.stem.isupper()


class Moments(Densities):
    def moment(self, node: Node, bound: Bound) -> sp.Expr | None:
        if not is_moment(node) or not any(self.facts("density")):
            return None
        below, given = node.args[0].args, split_at_bar(node.args[1])[1]
        # E_θ[y] is the mean for that θ, but any other subscript may stand for another law.
        self.ledger.is_weak |= any(
            entry.kind != "name"
            or entry.args
            or not is_a_parameter(entry)
            or node.args[1].mentions(entry.text)
            for entry in below
        )
        given += tuple(part for entry in below for part in split_at_bar(listed(entry))[1])
        return in_means(node, lambda formula: self.mean(formula, given, bound))

    def probability(self, node: Node, bound: Bound) -> sp.Expr | None:
        """Of an event such as X > a."""
        events, given = split_at_bar(node.args[1])
        if (
            node.args[0].stem not in ("P", "Pr")
            or not any(self.facts("density"))
            or any(e.kind != "relation" for e in events)
        ):
            return None
        conditions = [entry for entry in given if entry.kind == "relation" and entry.text != "="]
        others = [entry for entry in given if entry not in conditions]
        self.ledger.is_weak |= bool(node.args[0].args)
        above, below = (
            self.mean(Node("indicator", (joined("and", part),)), others, bound) if part else sp.S.One
            for part in ([*events, *conditions], conditions)
        )
        return None if above is None or below is None else above / below

    def mean(self, formula: Node, given: Sequence[Node], bound: Bound) -> sp.Expr | None:
        if not all(is_variable(entry) or entry.kind in ("word", "dots") for entry in given):
            return None
        known = [variable_of(entry) for entry in given if entry.kind != "dots"]
        variables = [
            v for v in dict.fromkeys(s for f in self.facts("density") for s in f.subjects) if v not in known
        ]
        typed = set(formula.names())
        # Beside X, x is one of its values.
        values = {
            n: self.of(n, bound)
            for n in typed
            if not is_capital(n) and n._replace(text=n.text.upper()) in typed
        }
        inner = {**holding([*variables, *filter(is_variable, known)], bound), **values}
        body = self.of(formula, inner)
        nodes = self.ledger.nodes
        if any(
            s in nodes and s.name[0] != HELD and is_capital(nodes[s]) and nodes[s].stem not in "NMKJC"
            for s in body.free_symbols
        ):
            return None  # a random variable with no law
        averaged = self._averaged_over_all(body, known, inner)
        if averaged is None:
            return None
        self.ledger.is_derived = True
        return self.released(averaged, bound, self.values_given(given, bound))

    def values_given(self, entries: Sequence[Node], bound: Bound) -> Bound:
        """The k of X = k."""
        found: dict[Node, sp.Expr] = {}
        for entry in (entry for entry in entries if entry.kind == "relation"):
            found |= self.binding(entry_of(entry), self.of(entry.args[1], bound), {})
        return found

    def _random(self, body: sp.Expr, known: Sequence[Node]) -> dict[sp.Symbol, Node]:
        """Each held symbol that is not given, with its variable."""
        subjects = {base_of(s): s for fact in reversed(list(self.facts("density"))) for s in fact.subjects}
        held = ((s, self.ledger.nodes[s]) for s in sorted(body.free_symbols, key=str) if s.name[0] == HELD)
        found = ((s, subjects.get(node) or subjects.get(node._replace(args=()))) for s, node in held)
        return {
            s: variable for s, variable in found if variable and base_of(variable) not in map(base_of, known)
        }

    def _averaged_over_all(self, body: sp.Expr, known: list[Node], bound: Bound) -> sp.Expr | None:
        """The data first, and then perhaps the parameters."""
        for level in range(3):
            random = self._random(body, known)
            facts = {variable: self.law_of(variable) for variable in random.values()}
            above = [parent for fact in facts.values() if fact for parent in self.random_parents(fact)]
            last = {s: variable for s, variable in random.items() if variable not in above}
            if not last or (level and not self.choices.whether("parameters are random")):
                return body if level else None
            laws = {}
            for symbol, variable in last.items():
                node, fact = self.ledger.nodes[symbol], facts[variable]
                subject = variable if variable.kind == "pow" else node
                is_observed = (
                    fact is None or self._data([variable], known) or any(g.kind == "word" for g in known)
                )
                is_observed = is_observed or any(
                    set(f.given) == set(known) and known
                    for f in self.facts("density")
                    if variable in f.subjects
                )
                law = (
                    self._law_given(subject, known, bound)
                    if is_observed or not fact
                    else self._prior(fact, subject, bound)
                )
                if law is None or law.support is None:
                    return None
                laws[symbol] = subject, law
                # After the data, E[θ] is often short for the posterior mean.
                later = itertools.takewhile(lambda f, fact=fact: f is not fact, self.facts("density"))  # type: ignore[misc]
                self.ledger.is_weak |= not known and (
                    self.setting.says(wording.POSTERIOR) or any(variable in f.subjects for f in later)
                )
            is_one_sample = len(set(last.values())) == 1 and all(
                fact and fact.is_sample for fact in facts.values()
            )
            self.ledger.is_weak |= len(laws) > 1 and not is_one_sample
            self.ledger.notes += ["independence"] if len(laws) > 1 else []
            if (body := self._averaged_over(body, laws, bound)) is None:
                return None
        return body

    def _law_given(self, subject: Node, known: list[Node], bound: Bound) -> Law | None:
        law = self.conditional([subject], known, bound, is_exact=True)
        return None if self.ledger.lacks_constant else law

    def _prior(self, fact: Fact, subject: Node, bound: Bound) -> Law | None:
        if len(fact.subjects) > 1:
            return None
        was_lacking, law = self.ledger.lacks_constant, self.one_entry(fact, subject, bound)
        self.ledger.is_weak |= not fact.is_law  # its range may be an older one
        self.ledger.lacks_constant = was_lacking
        return self.normalised(law, [subject], bound) if law and fact.is_proportional else law

    def _averaged_over(
        self, body: sp.Expr, laws: dict[sp.Symbol, tuple[Node, Law]], bound: Bound
    ) -> sp.Expr | None:
        """Independent variables are taken one at a time wherever a term is a product."""
        terms = sp.Add.make_args(sp.expand(body) if len(laws) > 1 else body) if len(laws) > 1 else (body,)
        if len(terms) > _MOST_TERMS:
            return None
        found = []
        for term in terms:
            depth = 0
            for symbol, (subject, law) in laws.items():
                assert law.support is not None
                constant, rest = term.as_independent(symbol, as_Add=False)
                depth += bool(rest.free_symbols & laws.keys() - {symbol})
                term = (
                    constant * self.total(rest * law.density, subject, law.support, bound)
                    if rest != 1
                    else term
                )
            if depth > 1:
                return None
            found.append(term)
        return sp.Add(*found)
