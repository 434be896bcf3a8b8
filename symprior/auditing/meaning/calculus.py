"""The meaning of sums, integrals and derivatives, and of the functions that the notes define."""

from __future__ import annotations

import sympy as sp

from symprior.auditing.context.facts import DENSITY_LETTERS, Fact, base_of, is_variable, key_of, variable_of
from symprior.auditing.meaning.ledger import Bound, Meaningless
from symprior.auditing.meaning.names import Names
from symprior.core.domains import HALF_LINE, REAL_LINE, UNIT_INTERVAL, Domain, Span
from symprior.core.integrals import accumulated, put
from symprior.parsing import functions
from symprior.parsing.latex.nodes import Node, full_name, name

_MOST_TERMS = 60
_SPECIAL = {("Gamma", 1): "Gamma", ("B", 2): "B", ("Beta", 2): "B", ("beta", 2): "B", ("B_cal", 2): "B",
            ("Phi", 1): "Phi", ("Phi_inverse", 1): "probit", ("psi", 1): "digamma", ("psi'", 1): "trigamma",
            ("zeta", 1): "zeta", ("C", 2): "choose"}  # fmt: skip


class Calculus(Names):
    def dummy(self, bound: Bound, inside: sp.Expr = sp.S.Zero) -> sp.Symbol:
        """Named by its depth, so that equal integrals are equal formulas."""
        return sp.Symbol(f"_{len(bound)}_{len(inside.atoms(sp.Integral, sp.Sum))}", real=True)

    def domain(self, node: Node, bound: Bound) -> Domain | None:
        """Where the notes say that a name lies. x < 0 and x > -1 in one section are both kept."""
        facts = [*self.facts("range", key_of(node))] or [*self.facts("range", key_of(variable_of(node)))]
        domains = (
            self._range(f, bound) for f in facts[:2] if f.section == facts[0].section and self.accepts(f)
        )
        newest, *older = [*domains, None]
        if newest is None or newest.discrete or older[0] is None:
            return newest
        low, high = (
            own if own.is_finite is not False else other
            for own, other in ((newest.low, older[0].low), (newest.high, older[0].high))
        )
        is_empty = (high - low).is_positive is False  # x > 0 and then x < 0 are two cases
        return newest if is_empty or (low, high) == (newest.low, newest.high) else Domain.interval(low, high)

    def _range(self, fact: Fact, bound: Bound) -> Domain | None:
        with self.using(fact) as condition:
            assert condition is not None
            signs = condition.text.split()
            if signs == ["in"]:
                return self.members(condition.args[1], bound)
            if fact.head not in condition.args:
                return None
            at, ends = condition.args.index(fact.head), {"low": -sp.oo, "high": sp.oo}
            for k, sign in enumerate(signs):
                other = self.exact(self.of(condition.args[k + (k >= at)], bound))
                ends["low" if (sign[0] == "<") == (k < at) else "high"] = other
        return Domain.interval(ends["low"], ends["high"])

    def of_sum(self, node: Node, bound: Bound) -> sp.Expr:
        body, index, *ends = node.args
        if not ends:
            return self.over_all_values(node, bound)
        low = self.whole(ends[0], bound, self.shape.places)
        high = self.whole(ends[1], bound, self.shape.counts)
        if low.is_Integer and high.is_Integer and high - low < _MOST_TERMS:
            for entry in (
                n for n in body.walk() if n.kind == "name" and any(a.mentions(index.text) for a in n.args)
            ):
                self.declare_array(entry.text, ends[1] if len(entry.args) == 1 else Node("list"))
            self.ledger.is_weak |= bool(high < low)
            terms = (self.of(body, {**bound, index: sp.Integer(k)}) for k in range(low, high + 1))
            return (sp.Add if node.kind == "sum" else sp.Mul)(*terms)
        k = self.dummy(bound)
        term = self.of(body, {**bound, index: k})
        return (
            accumulated(term, k, Span.lattice(low, high))
            if node.kind == "sum"
            else sp.Product(term, (k, low, high))
        )

    of_product = of_sum

    def of_integral(self, node: Node, bound: Bound) -> sp.Expr:
        variable, *ends = node.args[1:]
        if not is_variable(variable) or len(ends) == 1:
            return self.opaque(node, bound)
        if not ends:
            return self.over_all_values(node, bound)
        low, high = self.each(ends, bound)
        if self.exact(high - low).is_negative:
            return -self._accumulated(node, Domain.interval(high, low), bound)
        return self._accumulated(node, Domain.interval(low, high), bound)

    def over_all_values(self, node: Node, bound: Bound) -> sp.Expr:
        variable = node.args[1]
        if node.kind == "product" or not is_variable(variable):
            return self.opaque(node, bound)
        domain = self.domain(base_of(variable), bound)
        self.ledger.is_weak = True
        if domain is None and node.kind == "integral":
            domain = self.choices.pick(("range", variable), (HALF_LINE, REAL_LINE, UNIT_INTERVAL))
        if domain is None or domain.discrete != (node.kind == "sum"):
            domain = Domain.lattice(1, 3)
            self.ledger.is_opaque = True
        return self._accumulated(node, domain, bound)

    def _accumulated(self, node: Node, domain: Domain, bound: Bound) -> sp.Expr:
        body, variable = node.args[:2]
        u, known = self.dummy(bound), len(self.ledger.facts)
        inner = self.of(body, self.binding(variable, u, bound))
        used = (
            fact
            for fact in self.ledger.facts[known:]
            if fact.kind not in ("value", "range") and not fact.is_law
        )
        self.ledger.is_weak |= not all(self._holds_on(fact, domain, bound) for fact in list(used))
        return sp.Add(*(accumulated(inner, u, span) for span in domain.spans))

    def _holds_on(self, fact: Fact, domain: Domain, bound: Bound) -> bool:
        """A definition may be meant for only part of the range."""
        if fact.head.kind != "apply" or not fact.bodies or fact.bodies[0][0].kind == "cases":
            return fact.head.kind == "apply" and bool(fact.bodies)
        own = self.domain(base_of(fact.head.args[1].args[0]), bound)
        return own is not None and (own.low, own.high) == (domain.low, domain.high)

    @staticmethod
    def binding(variable: Node, value: sp.Expr, bound: Bound) -> Bound:
        return {**bound, base_of(variable): sp.sqrt(value) if variable.kind == "pow" else value}

    def of_between(self, node: Node, bound: Bound) -> sp.Expr:
        body, variable, *places = node.args
        u = self.dummy(bound)
        inner = self.of(body, self.binding(variable, u, bound))
        values = []
        for place in self.each(places, bound):
            value = sp.nan if place.is_infinite else put(inner, {u: place})
            values.append(self._near(inner, u, place, 10**60) if value.has(sp.nan, sp.zoo) else value)
        return values[-1] - values[0] if len(values) > 1 else values[0]

    def of_limit(self, node: Node, bound: Bound) -> sp.Expr:
        body, under = node.args
        if under.text != "→" or under.args[0].kind != "name":
            return self.opaque(node, bound)
        u = self.dummy(bound)
        return self._near(
            self.of(body, {**bound, under.args[0]: u}), u, self.of(under.args[1], bound), 10**12
        )

    def _near(self, expr: sp.Expr, u: sp.Symbol, place: sp.Expr, closeness: int) -> sp.Expr:
        """For a limit, which may be approached too slowly for this to convict."""
        self.ledger.is_weak = True
        if any(part.has(u) for part in expr.atoms(sp.Integral, sp.Sum, sp.Product)):
            raise Meaningless("unknown function")
        return sp.Subs(
            expr, u, sp.sign(place) * closeness if place.is_infinite else place + sp.Rational(1, closeness)
        )

    def of_derivative(self, node: Node, bound: Bound) -> sp.Expr:
        found = self.first_of(
            ("as stated", lambda: self.as_stated(node, bound)), ("", lambda: self._slope(node, bound))
        )
        return self.opaque(node, bound) if found is None else found

    def _slope(self, node: Node, bound: Bound) -> sp.Expr | None:
        body, *others, variable = node.args
        body = Node("derivative", (body, *others)) if others else self._with_arguments(body, variable)
        inner = self._slope if others else self.of
        plain = base_of(variable)
        if plain.kind == "name":
            u = self.dummy(bound)
            entry = self._entry(plain, bound) or plain
            held = inner(body, {**bound, plain: u, entry: u})
            if held is not None and held.has(u):
                slope = _differentiated(held, u) / (2 * u if variable.kind == "pow" else 1)
                return put(slope, {u: self.of(plain, bound)})
        # By the chain rule, if the variable is itself a formula in one of the body's symbols.
        whole, scale = inner(body, bound), self.of(variable, bound)
        shared = (
            sorted(whole.free_symbols & scale.free_symbols - self.ledger.decimals.keys(), key=str)
            if whole is not None
            else []
        )
        if len(shared) != 1:
            return sp.S.Zero if others and whole is not None and whole.is_number else None
        return _differentiated(whole, shared[0]) / _differentiated(scale, shared[0])

    def _with_arguments(self, body: Node, variable: Node) -> Node:
        """In ∂ℓ/∂θ, ℓ is the function that the notes defined."""
        changes = {}
        for part in body.names():
            if (fact := next(self.facts("function", full_name(part)), None)) and not self._definition(part):
                changes[part] = (
                    fact.head if len(list(body.names())) == 1 and part.stem not in ("p", "pi") else part
                )
            elif part.text in ("ell", "L") and part == body:
                changes[part] = Node("apply", (part, Node("list", (variable,))), "(")
        return body.replaced(changes)

    def as_stated(self, node: Node, bound: Bound) -> sp.Expr | None:
        spellings = (node, node._replace(text="[" if node.text == "(" else "("))
        fact = next((f for spelling in spellings for f in self.facts("expression", spelling)), None)
        return None if fact is None or not fact.bodies or not self.accepts(fact) else self.stated(fact, bound)

    def of_call(self, node: Node, bound: Bound) -> sp.Expr:
        found = self.as_stated(node, bound) if node.args[0].kind == "apply" else None
        was_lacking = self.ledger.lacks_constant
        found = super().of_call(node, bound) if found is None else found
        if node.text in ("log", "ln") and self.ledger.lacks_constant != was_lacking:
            self.ledger.lacks_constant, self.ledger.lacks_term = was_lacking, True
        return found

    def defined_function(self, node: Node, bound: Bound) -> sp.Expr | None:
        head, arguments = node.args
        fact = next(self.facts("function", full_name(head)), None)
        if fact is None and head.text.endswith("'"):
            return self._primed(node, bound)
        if fact is None or not fact.bodies or not self.accepts(fact):
            return None
        parameters = fact.head.args[1]
        if not (
            parameters.text.startswith(arguments.text) or arguments.text.startswith(parameters.text + "|")
        ):
            return None
        moved = [
            (own, value) for own, value in zip(parameters.args, arguments.args, strict=False) if own != value
        ]
        if any(value.kind in ("relation", "word", "dots") for _, value in moved):
            return None
        is_renamed = any(
            is_variable(value) and base_of(value).stem != base_of(own).stem for own, value in moved
        )
        if is_renamed and head.stem in DENSITY_LETTERS - {"f"}:
            return None  # p(θ) and p(y) are different functions
        # MSE(P*) is not MSE(P) at P*, though ℓ(θ̂) is ℓ(θ) at θ̂.
        is_other = any(is_variable(value) and value.text != own.text + "_hat" for own, value in moved)
        self.ledger.is_weak |= (is_other and not fact.is_general) or (bool(moved) and self._is_partial(fact))
        self.ledger.is_weak |= head.stem in ("F", *DENSITY_LETTERS) and any(
            value.kind in ("number", "neg") for _, value in moved
        )
        self.ledger.is_derived |= bool(moved)
        inner = bound
        for own, value in moved:
            inner = self.binding(own, self.of(value, bound), inner)
        return self.stated(fact, inner)

    def _is_partial(self, fact: Fact) -> bool:
        """Whether it was defined on only some range, or as one of several in its section."""
        ranges = (f for own in fact.head.args[1].args for f in self.facts("range", key_of(base_of(own))))
        rivals = (f for f in self.facts("function", full_name(fact.head.args[0])) if f is not fact)
        return any(f.display == fact.display for f in ranges) or any(
            f.section == fact.section for f in rivals
        )

    def _primed(self, node: Node, bound: Bound) -> sp.Expr | None:
        head, arguments = node.args
        plain, at = head._replace(text=head.text[:-1]), arguments.args[0]
        fact = next(self.facts("function", full_name(plain._replace(text=plain.text.rstrip("'")))), None)
        own = fact.head.args[1].args[0] if fact else at
        variable = at if is_variable(at) and base_of(at).text == base_of(at).stem else own
        variable = variable if is_variable(variable) else name("argument")
        whole = Node("apply", (plain, arguments._replace(args=(variable, *arguments.args[1:]))), "(")
        slope = Node("derivative", (whole, variable))
        self.ledger.is_derived = True
        return (
            self._slope(slope, bound)
            if variable == at
            else self.of_between(Node("", (slope, variable, at)), bound)
        )

    def special_function(self, node: Node, bound: Bound) -> sp.Expr | None:
        head, arguments = node.args
        known = _SPECIAL.get((head.text, len(arguments.args)))
        if known is None or head.args or set(arguments.text) - {","}:
            return None
        self.ledger.is_weak |= head.text not in ("Gamma", "B", "Phi", "Phi_inverse")
        self.ledger.is_derived |= head.text == "Gamma" or not all(map(is_variable, arguments.args))
        return functions.applied(known, self.each(arguments.args, bound))


def _differentiated(expr: sp.Expr, x: sp.Symbol) -> sp.Expr:
    slope = sp.diff(expr, x)
    if slope.has(sp.Derivative, sp.DiracDelta):
        raise Meaningless("unknown function")
    return slope
