"""One reading, written in the text syntax."""

from __future__ import annotations

import re
from collections.abc import Collection
from decimal import Decimal

from symprior.core.errors import InputError
from symprior.parsing.latex.nodes import TOP, Node, full_name, listed

_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_BINDING = {"add": _SUM, "neg": _SUM, "mul": _PRODUCT, "div": _PRODUCT, "percent": _PRODUCT, "pow": _POWER,
            "relation": -1, "list": -1}  # fmt: skip
_SIGNS = {":=": "=", "~iid": "~"}
_SETS = {
    "R_double": "R", "Z_double": "Z", "E_double": "E", "N_cal": "N", "U_cal": "U", "Z_double_plus": "1..oo",
    "N_double_0": "0..oo", **dict.fromkeys(("R_double_plus", "R_double_+"), "(0, oo)"),
}  # fmt: skip
_FUNCTIONS = {
    "Gamma": "Gamma",
    "Phi": "Phi",
    "Phi_inverse": "probit",
    "psi": "psi",
    "psi'": "trigamma",
    "zeta": "zeta",
}
FUNCTION_LETTERS = ("Gamma", "Phi", "phi", "psi", "zeta")
_BESSEL = {"I": "besseli", "K": "besselk"}
_SPOKEN = {
    "limit": "a limit, or a maximum over a set,",
    "matrix": "a matrix in brackets, or this sign,",
    "accent": "an accent over a formula",
}


class Writer:
    """`declared` settles whether μ₀ is mu0 or mu_0, and `arrays` whether y₁ is y[1]."""

    def __init__(
        self, declared: Collection[str] = (), arrays: Collection[str] = (), matrices: Collection[str] = ()
    ) -> None:
        self.declared, self.arrays, self.matrices = declared, arrays, matrices
        self.in_both_weights: Collection[str] = ()  # any other letter is the same in bold
        self.indices: list[str] = []
        self.changes: dict[Node, str] = {}

    def __call__(self, node: Node, at_least: int = -1) -> str:
        if node in self.changes:
            return self.changes[node]
        if (write := getattr(self, f"_{node.kind}", None)) is None:
            raise InputError(f"{_SPOKEN.get(node.kind, node.kind)} cannot be read here")
        text = write(node, *node.args)
        may_be_a_product = (
            node.kind == "apply" and node.args[0].kind == "name" and not function_name(node.args[0])
        )
        binding = (
            _PRODUCT if may_be_a_product and len(node.args[1].args) == 1 else _BINDING.get(node.kind, _ATOM)
        )
        return f"({text})" if binding < at_least else text

    def _number(self, node: Node) -> str:
        return node.text

    def _dots(self, node: Node) -> str:
        return "..."

    def _word(self, node: Node, *subscripts: Node) -> str:
        if subscripts or not re.fullmatch(r"[A-Za-z][\w' -]*", node.text):
            raise InputError(f"{node.text} cannot be read here")
        return node.text

    def _name(self, node: Node, *subscripts: Node) -> str:
        if (
            "_bold" in node.text
            and node.stem not in self.in_both_weights
            and full_name(node) not in self.declared
        ):
            return self(node._replace(text=node.text.replace("_bold", "")))
        plain = node._replace(text=node.text.removesuffix("'"))
        if (
            plain != node
            and full_name(node) not in self.declared
            and {plain.text, full_name(plain), self(plain)} & {*self.matrices}
        ):
            return self(plain) + "'"
        is_shifted = any(part.kind == "add" or (part.kind == "name" and part.args) for part in subscripts)
        if subscripts and (node.text in self.arrays or is_shifted or any(map(node.mentions, self.indices))):
            return f"{node.text}[{', '.join(map(self, subscripts))}]"
        spelling = full_name(node)
        if spelling in _SETS:
            return _SETS[spelling]
        other = f"{node.text}_{spelling.removeprefix(node.text)}"
        if not spelling.isidentifier():
            raise InputError(f"the subscript of {node.text} cannot be read")
        return other if other in self.declared and spelling not in self.declared else spelling

    def _add(self, node: Node, first: Node, *others: Node) -> str:
        terms = (
            f" - {self(t.args[0], _PRODUCT)}" if t.kind == "neg" else f" + {self(t, _SUM)}" for t in others
        )
        return self(first, _SUM) + "".join(terms)

    def _neg(self, node: Node, inner: Node) -> str:
        return "-" + self(inner, _PRODUCT)

    def _mul(self, node: Node, *factors: Node) -> str:
        return "*".join(self(factor, _POWER) for factor in factors)

    def _div(self, node: Node, above: Node, below: Node) -> str:
        return f"{self(above, _ATOM if above.kind == 'pow' else _PRODUCT)}/{self(below, _POWER)}"

    def _percent(self, node: Node, inner: Node) -> str:
        return (
            f"{Decimal(inner.text).scaleb(-2):f}" if inner.kind == "number" else f"{self(inner, _ATOM)}/100"
        )

    def _pow(self, node: Node, base: Node, exponent: Node) -> str:
        if exponent == Node("neg", (TOP,)):
            return f"({self(base, _ATOM)}')^(-1)"
        if exponent == TOP:
            return f"{self(base, _ATOM)}'"
        named = base.args[0] if base.kind == "apply" else base
        if named.text == "chi" and exponent.text == "2" and (given := named.args or base.args[1:]):
            return f"Chi2({self(given[0])})"
        return f"{self(base, _ATOM)}^{self(exponent, _ATOM)}"

    def _call(self, node: Node, *args: Node) -> str:
        if node.text == "ceiling":
            return f"(-floor(-{self(args[0], _ATOM)}))"
        if node.text == "norm":
            return f"sqrt(({self(args[0])})'*({self(args[0])}))"
        if node.text == "abs" and args[0].kind == "name":
            return f"|{self(args[0])}|"  # so that |x| < 1 declares x
        return f"{node.text}({', '.join(map(self, args))})"

    def _apply(self, node: Node, head: Node, arguments: Node) -> str:
        if node.text == "{":
            raise InputError(f"{head.stem} is followed by a set, and not by arguments in round brackets")
        if (known := function_name(head)) and full_name(head) not in self.declared:
            return f"{known}({', '.join(map(self, (*head.args, arguments)))})"
        if (
            head.stem in FUNCTION_LETTERS
            and len(arguments.args) == 1
            and full_name(head) not in self.declared
        ):
            raise InputError(
                rf"{full_name(head)}(…) may be a function. Write it out, or put \cdot before the bracket"
            )
        word = self(head._replace(text=head.text.rstrip("'"))) + "'" * head.text.count("'")
        is_square = node.text == "[" and head.kind == "name" and word != "U"
        return f"{word}[{self(arguments)}]" if is_square else f"{word}({self(arguments)})"

    def _list(self, node: Node, first: Node, *others: Node) -> str:
        marks = (" | " if mark == "|" else f"{mark} " for mark in node.text)
        return self(first) + "".join(mark + self(entry) for mark, entry in zip(marks, others, strict=True))

    def _tuple(self, node: Node, entries: Node) -> str:
        return node.text[0] + self(entries) + node.text[-1]

    def _relation(self, node: Node, first: Node, *others: Node) -> str:
        pairs = zip(node.text.split(), others, strict=True)
        return self(first) + "".join(f" {sign_of(sign)} {self(side)}" for sign, side in pairs)

    def _indicator(self, node: Node, event: Node) -> str:
        conditions = event.args if event.kind == "and" else (event,)
        return "(" + "*".join(f"piecewise(1, {self(as_comparison(c))}, 0)" for c in conditions) + ")"

    def _cases(self, node: Node, *parts: Node) -> str:
        written = []
        for value, condition in zip(parts[::2], parts[1::2], strict=True):
            if len(listed(condition).args) > 1:
                raise InputError("a case may have only one condition, such as 0 < x < 1")
            written += [value] if condition.text == "otherwise" else [value, as_comparison(condition)]
        return f"piecewise({', '.join(map(self, written))})"

    def _sum(self, node: Node, body: Node, variable: Node, *ends: Node) -> str:
        if len(ends) != 2 or variable.kind != "name":
            raise InputError(f"this {node.kind} needs one variable and both of its ends")
        self.indices.append(variable.text if node.kind != "integral" else "")
        inside = self(body)
        self.indices.pop()
        return f"{node.kind.replace('product', 'prod')}({inside}, {', '.join(map(self, (variable, *ends)))})"

    _product = _integral = _sum

    def _derivative(self, node: Node, body: Node, *variables: Node) -> str:
        text = self(body)
        for variable in dict.fromkeys(variables):
            is_square = variable.kind == "pow" and variable.args[1].text == "2"
            declared = self(variable.args[0]) + "2" if is_square else ""
            spelling = declared if declared in self.declared else self(variable)
            text = f"diff({text}, {spelling}, {variables.count(variable)})"
        return text

    def _between(self, node: Node, body: Node, variable: Node, *places: Node) -> str:
        if body.has("derivative", "integral", "sum", "product"):
            raise InputError("a value cannot be put into a derivative, a sum or an integral here")
        values, outer = [], self.changes
        for place in reversed(places):
            self.changes = {**outer, variable: f"({self(place)})"}
            values.append(self(body, _PRODUCT))
            self.changes = outer
        return f"({' - '.join(values)})"


def function_name(head: Node) -> str:
    """Of the special function that a letter stands for, unless it is declared."""
    if head.args:
        return _BESSEL.get(head.text, "") if [part.kind for part in head.args] == ["number"] else ""
    return _FUNCTIONS.get(head.text, "")


def sign_of(relation: str) -> str:
    if relation in ("?", "→", "≈"):
        raise InputError("only =, ∝, ∼, ∈ and comparisons can be read here")
    return _SIGNS.get(relation, relation)


def as_comparison(condition: Node) -> Node:
    """x in (0, 1] as 0 < x <= 1."""
    if condition.kind != "relation" or condition.text != "in":
        return condition
    member, interval = condition.args
    if interval.kind != "tuple" or len(interval.args[0].args) != 2 or interval.text == "{}":
        return condition
    (low, high), signs = (
        interval.args[0].args,
        ("<=" if bracket in "[]" else "<" for bracket in interval.text),
    )
    return Node("relation", (low, member, high), " ".join(signs))
