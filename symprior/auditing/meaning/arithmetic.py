"""The meaning of numbers, operations and conditions. The classes built on this one add names, calculus and laws."""

from __future__ import annotations

import random
from collections.abc import Sequence

import sympy as sp

from symprior.auditing.meaning.ledger import Bound, Decimal, Ledger, Meaningless
from symprior.core.choices import Choices
from symprior.core.clock import tick
from symprior.core.domains import REAL_LINE, Domain, Span
from symprior.parsing import functions
from symprior.parsing.formulas import RELATIONS
from symprior.parsing.latex.nodes import Node, full_name, listed, name, number

_LOG_BASES = (sp.E, sp.Integer(10), sp.Integer(2))
_NAMED_SETS = {
    "R_double": REAL_LINE, "R_double_plus": Domain.interval(0, sp.oo), "N_double": Domain.lattice(1, sp.oo),
    "Z_double": Domain.lattice(-sp.oo, sp.oo), "Z_double_plus": Domain.lattice(1, sp.oo),
}  # fmt: skip


def is_a_constant(word: Node) -> bool:
    return word.text.strip(" .").lower() in ("const", "constant", "cst")


class Arithmetic:
    def __init__(self, choices: Choices) -> None:
        self.choices, self.ledger = choices, Ledger()
        self.work = 0  # in nodes
        self._has_a_hundred = False
        self.side = ""  # a decimal on one side is rounded apart from its twin on the other

    def of(self, node: Node, bound: Bound) -> sp.Expr:
        tick()
        self.work += 1
        if node.kind in ("add", "mul") and any(part.kind == "dots" for part in node.args):
            return self._with_dots(node, bound)
        meaning = getattr(self, f"of_{node.kind}", None)
        return self.opaque(node, bound) if meaning is None else meaning(node, bound)

    def each(self, nodes: Sequence[Node], bound: Bound) -> list[sp.Expr]:
        return [self.of(node, bound) for node in nodes]

    def opaque(self, node: Node, bound: Bound) -> sp.Expr:
        """Some smooth function of what is in it, with no special property, and the same one each time."""
        self.ledger.is_opaque = True
        self.ledger.opaque_count += 1
        entries = node.args[1].args if node.kind == "apply" else (node,)
        plain = ("list", "relation", "tuple", "and", "or", "not", "dots", "word", "accent", "limit")
        if node.kind == "apply" and not any(entry.kind in plain for entry in entries):
            inner, key = entries, repr((node.args[0], node.args[1].text))
        else:
            inner = tuple(node.names())
            key = repr(
                node.replaced(dict.fromkeys(inner, name("")))._replace(text=node.text.replace("[", "("))
            )
        hidden = [bound[part] for part in node.walk() if part in bound and part not in inner]
        values = (
            self.each([part._replace(text=part.text.replace("_bold", "")) for part in inner], bound) + hidden
        )
        draw = random.Random(key).randint
        slope = sp.Add(sp.Rational(draw(3, 30), 31), *(sp.Rational(draw(3, 30), 47) * u for u in values))
        bowl = sp.Add(*(sp.Rational(draw(3, 30), 211) * u**2 for u in values))
        return sp.Rational(draw(300, 900), 997) * sp.exp(-bowl) / (1 + slope**2)

    def of_number(self, node: Node, bound: Bound) -> sp.Expr:
        _, point, places = node.text.partition(".")
        if not point:
            return sp.Integer(node.text)
        symbol = sp.Symbol(f"#{node.text}{self.side}", positive=True)
        digits = len(node.text.replace(".", "").lstrip("0"))
        self.ledger.decimals[symbol] = Decimal(
            sp.Rational(node.text), sp.Rational(1, 10 ** len(places)), digits
        )
        return symbol

    def exact(self, expr: sp.Basic) -> sp.Basic:
        return expr.xreplace({symbol: decimal.value for symbol, decimal in self.ledger.decimals.items()})

    def of_word(self, node: Node, bound: Bound) -> sp.Expr:
        if not is_a_constant(node):
            return self.opaque(node, bound)
        self.ledger.has_free_constant = self.ledger.is_weak = True
        return sp.Rational(7 + len(self.side), 11)

    def of_formula(self, node: Node, bound: Bound) -> sp.Expr:
        return node.value(*self.each(node.args, bound))

    def of_matrix(self, node: Node, bound: Bound) -> sp.Expr:
        raise Meaningless("matrices")

    def of_add(self, node: Node, bound: Bound) -> sp.Expr:
        return sp.Add(*self.each(node.args, bound))

    def of_mul(self, node: Node, bound: Bound) -> sp.Expr:
        self._has_a_hundred |= number(100) in node.args
        return sp.Mul(*self.each(node.args, bound))

    def of_neg(self, node: Node, bound: Bound) -> sp.Expr:
        return -self.of(node.args[0], bound)

    def of_div(self, node: Node, bound: Bound) -> sp.Expr:
        above, below = self.each(node.args, bound)
        return above / below

    def of_percent(self, node: Node, bound: Bound) -> sp.Expr:
        """As in 0.25 × 100 = 25%, it may be a mere unit."""
        return self.of(node.args[0], bound) / self.choices.pick(
            ("percent", node), (100, 1) if self._has_a_hundred else (100,)
        )

    def of_pow(self, node: Node, bound: Bound) -> sp.Expr:
        base, exponent = node.args
        is_capital = base.kind == "name" and len(base.stem) == 1 and base.stem.isupper()
        if (exponent.text == "T" and base != name("e")) or (is_capital and exponent.text == "t"):
            raise Meaningless("matrices")
        self.ledger.is_weak |= is_capital and exponent == Node("neg", (number(1),))
        if base == name("e") and base not in bound:
            return functions.power(sp.E, self.of(exponent, bound))
        return functions.power(*self.each(node.args, bound))

    def of_call(self, node: Node, bound: Bound) -> sp.Expr:
        if node.text in ("det", "tr", "norm"):
            raise Meaningless("matrices")
        args = self.each(node.args, bound)
        if node.text == "log" and len(args) == 1:
            if self.exact(args[0]).is_Rational:
                self.choices.pick("base", _LOG_BASES)
            base = _LOG_BASES[self.choices.answers.get("base", 0)]
            self.ledger.notes += [f"logarithms to base {base}"] if base is not sp.E else []
            return sp.log(args[0]) / sp.log(base)
        if node.text in ("sin", "cos", "tan") and args[0].is_Integer and not self.choices.whether("radians"):
            args[0] *= sp.pi / 180
        if node.text == "ceiling":
            return -sp.floor(-args[0])
        if len(args) not in functions.FUNCTIONS[node.text].counts:
            return self.opaque(node, bound)
        if node.text in ("choose", "factorial"):  # their arguments are whole, and not rounded
            args = [self.exact(arg) for arg in args]
        return functions.applied(node.text, args)

    def _with_dots(self, node: Node, bound: Bound) -> sp.Expr:
        """x₁ + … + xₙ, if the first term is the last with a number for its n."""
        at, last = [part.kind for part in node.args].index("dots"), node.args[-1]
        index = name("dots")
        for end in dict.fromkeys(below for part in last.names() for below in part.args):
            subscripted = {p: p.replaced({end: index}) for p in last.names() if end in p.args}
            term = last.replaced(subscripted)
            for start, first in ((k, number(v)) for k in range(at) for v in (1, 0)):
                if term.replaced({index: first}) == node.args[start] and at == len(node.args) - 2:
                    self.ledger.is_weak = True
                    repeated = Node("sum" if node.kind == "add" else "product", (term, index, first, end))
                    return self.of(node._replace(args=(*node.args[:start], repeated)), bound)
        return self.opaque(node, bound)

    def of_indicator(self, node: Node, bound: Bound) -> sp.Expr:
        return sp.Piecewise((1, self.condition(node.args[0], bound)), (0, True))

    def of_cases(self, node: Node, bound: Bound) -> sp.Expr:
        pairs = zip(node.args[::2], node.args[1::2], strict=True)
        return sp.Piecewise(
            *((self.of(value, bound), self.condition(holds, bound)) for value, holds in pairs)
        )

    def condition(self, node: Node, bound: Bound) -> sp.Basic:
        if node.text == "otherwise":
            return sp.true
        if node.kind in ("and", "or", "not") or (node.kind == "list" and set(node.text) <= {","}):
            join = {"or": sp.Or, "not": sp.Not}.get(node.kind, sp.And)
            return join(*(self.condition(part, bound) for part in node.args))
        signs = node.text.split() if node.kind == "relation" else [""]
        if signs == ["in"] and (domain := self.members(node.args[1], bound)) is not None:
            return domain.contains(self.of(node.args[0], bound))
        if not set(signs) <= RELATIONS.keys():
            raise Meaningless("unknown function")
        sides = [self.exact(side) for side in self.each(node.args, bound)]
        return sp.And(*(RELATIONS[sign](a, b) for a, sign, b in zip(sides, signs, sides[1:], strict=False)))

    def members(self, node: Node, bound: Bound) -> Domain | None:
        """The set that (0, 1], {0, 1, …, n} or ℝ is."""
        if node.kind == "set":
            domain = Domain.from_set(node.value)
            return domain.at({s: self.of(name(s.name), bound) for s in domain.free_symbols})
        if node.kind != "tuple":
            plus = "_plus" * bool(node.args)
            return _NAMED_SETS.get(node.text + plus if node.text[:1] != "N" else node.text)
        entries = listed(node.args[0])
        values = [self.exact(self.of(entry, bound)) for entry in entries.args if entry.kind != "dots"]
        if set(entries.text) != {","} or not values:
            return None
        if node.text != "{}":
            is_closed = [bracket in "[]" for bracket in node.text]
            return (
                Domain((Span(values[0], values[1], sp.S.Zero, is_closed[0], is_closed[1]),))
                if len(values) == 2
                else None
            )
        if len(values) == len(entries.args):
            return Domain(tuple(map(Span.point, values)))
        return Domain.lattice(values[0], sp.oo if entries.args[-1].kind == "dots" else values[-1])

    def symbol(self, node: Node, prefix: str = "") -> sp.Symbol:
        symbol = sp.Symbol(prefix + full_name(node), real=True)
        self.ledger.nodes[symbol] = node
        return symbol
