"""What a formula means if some of its names are columns or matrices. Each choice of those is one meaning."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy import special

from symprior.auditing.context import wording
from symprior.auditing.context.facts import Fact, key_of
from symprior.auditing.meaning.arithmetic import is_a_constant
from symprior.auditing.meaning.ledger import Meaningless
from symprior.auditing.meaning.names import Setting
from symprior.auditing.meaning.random_matrices import ONE, Draw, Size, Term, constant, product
from symprior.core.choices import Choices
from symprior.core.clock import tick
from symprior.numeric.floats import Array
from symprior.numeric.linear import trials
from symprior.parsing.latex.nodes import TOP, Node, full_name, is_square, name

Kind = Literal["number", "column", "row", "matrix"]
SYMMETRIC_LETTERS = ("Sigma", "Lambda", "Omega", "Psi")
SIZE_LETTERS = frozenset("npdkmqrNDK")
_MAY_BE_NUMBERS, _MAY_BE_COLUMNS = frozenset("CKNZRSLD"), frozenset("XYZ")  # of the capitals
_FUNCTIONS = {"exp": np.exp, "log": np.log, "ln": np.log, "sqrt": np.sqrt, "Gamma": special.gamma}
_WORST_CONDITION = 1e7
_DEEPEST, _HIGHEST_POWER, _STEP = 4, 6, 1e-3


def transposed_in(node: Node) -> Node | None:
    """What the node is the transpose of, if it may be one."""
    if node.kind == "name" and "'" in node.text:
        return node._replace(text=node.text.replace("'", "", 1))
    if node.kind != "pow" or node.args[0] == name("e"):
        return None
    base, exponent = node.args
    is_capital = base.kind == "name" and base.stem[0].isupper()
    is_marked = exponent in (TOP, name("T"), name("T_bold")) or (
        exponent == name("t") and (is_capital or base.kind != "name")
    )
    return base if is_marked else None


class MatrixReading:
    """It raises NoFit if the shapes that it chose do not fit, and Meaningless if something is unknown."""

    def __init__(self, setting: Setting, choices: Choices, parts: list[Node]) -> None:
        self.setting, self.choices = setting, choices
        self.terms: dict[Node, Term] = {}  # of the names that are not defined
        self.met: set[Node] = set()  # those of them in the side that is being read
        self.sizes: list[Size] = []
        self.named_sizes: dict[Node, Size] = {}
        self.counts: set[Node] = set()  # the upper ends of sums
        self.facts: list[Fact] = []
        self.is_strained = False  # some shape is one that no author would mean
        self.is_doubtful = False  # something may not be what it was taken for
        self.has_constant = False
        self._not_numbers, self._indices, self._expanding = set[Node](), list[str](), list[Fact]()
        self._bare = {part.stem for node in parts for part in node.names()}
        powers = (part for node in parts for part in node.walk() if part.kind == "pow")
        self._has_tops = any(
            transposed_in(p) and (p.args[0].kind == "name" or p.args[1] != TOP) for p in powers
        )
        for node in parts:
            self._note(node)

    def _note(self, formula: Node) -> None:
        for node in formula.walk():
            is_of_a_matrix = node.kind == "call" and node.text in ("det", "tr", "norm")
            inner = node.args[0] if is_of_a_matrix else self._transposed_in(node)
            if inner is not None and inner.kind == "name":
                self._not_numbers.add(self._key(inner))
            self.counts.update(node.args[3:] if node.kind == "sum" else ())
            if node.kind == "mul":
                self.is_doubtful |= any(itertools.starmap(_may_act_on, itertools.pairwise(node.args)))

    def _transposed_in(self, node: Node) -> Node | None:
        """Beside a ᵀ, x′ is another point."""
        return None if node.kind == "name" and self._has_tops else transposed_in(node)

    def of(self, node: Node) -> Term:
        tick()
        if (inner := self._transposed_in(node)) is not None:
            return self.of(inner).transposed()
        if (meaning := getattr(self, f"_{node.kind}", None)) is None:
            raise Meaningless("matrices")
        return meaning(node)

    def size(self) -> Size:
        self.sizes.append(Size())
        return self.sizes[-1]

    def alike(self, *terms: Term) -> list[Term]:
        """As the terms of a sum must be. A number among matrices is taken for a multiple of the identity."""
        model = next((term for term in terms if not term.is_number), terms[0])
        for term in (term for term in terms if not term.is_number):
            model.rows.join(term.rows)
            model.columns.join(term.columns)

        def spread(number: Term) -> Term:
            self.is_strained = True
            return model._replace(value=lambda draw: number.value(draw) * np.eye(*draw.shape(model)))

        return [spread(term) if term.is_number and not model.is_number else term for term in terms]

    # Names

    @staticmethod
    def _key(node: Node) -> Node:
        """xᵢ and xⱼ have one shape."""
        return name(node.text, *(name("i") if part.text in tuple("ijt") else part for part in node.args))

    def _name(self, node: Node) -> Term:
        plain = node.text.replace("_bold", "")
        if plain in ("I", "I_double", "Id"):
            return self._identity_or_ones(
                node, is_square=plain != "I_double" or not self.choices.whether("ones")
            )
        if node == name("pi") and node not in self._not_numbers:
            return constant(np.pi)
        if node.text == "T" or node.text in self._indices:
            raise Meaningless("matrices")  # then ^T may be a power
        defined = self._defined(node)
        return defined or self._mean(node) or self._free(node)

    def _identity_or_ones(self, node: Node, *, is_square: bool) -> Term:
        size = self.size()
        for letter in node.args[:1]:
            size.join(self.named_sizes.setdefault(letter, size))
        if is_square:
            return Term(size, size, lambda draw: np.eye(draw.sizes[size.root]))
        return Term(size, ONE, lambda draw: np.ones((draw.sizes[size.root], 1)))

    def _definitions(self, node: Node) -> Iterator[Fact]:
        notebook, head = self.setting.notebook, node.args[0] if node.kind == "apply" else node
        for fact in (
            *notebook.newest_first("value", key_of(head)),
            *notebook.newest_first("function", full_name(head)),
        ):
            is_its_own = node in (fact.head, fact.head.args[0] if fact.kind == "function" else None)
            if is_its_own and fact.origin is not self.setting.chain and fact not in self._expanding:
                yield fact

    def _defined(self, node: Node) -> Term | None:
        fact = next(self._definitions(node), None)
        if fact is None or not fact.bodies or len(self._expanding) == _DEEPEST:
            return None
        if fact.is_proportional and not self.setting.is_proportion:
            return None
        self.is_doubtful |= fact.is_proportional  # it may have dropped another variable
        if node.kind == "name" and self.choices.whether(("as it stands", node)):
            return None
        body = self.choices.pick(("definition", node), [side[0] for side in fact.bodies])
        self.facts.append(fact)
        self._note(body)
        self._bare |= {part.stem for part in body.names()}
        self._expanding.append(fact)
        try:
            return self.of(body)
        finally:
            self._expanding.pop()

    def _mean(self, node: Node) -> Term | None:
        entry = name(node.text.replace("_bar", ""), name("i"))
        if "_bar" not in node.text or node.args or not any(self._key(n) == entry for n in self.setting.names):
            return None
        self._indices.append("i")
        term = self._free(entry)
        self._indices.pop()
        count = min(self.counts, key=full_name, default=name("n"))
        total = _summed(term, "i", count)
        return total._replace(value=lambda draw: total.value(draw) / draw.length(full_name(count)))

    def _free(self, node: Node) -> Term:
        key, bound = self._key(node), [part.text for part in node.args if part.text in self._indices]
        if key not in self.terms:
            kind, is_strained = self.choices.pick(("shape", key), self._kinds(key))
            self.is_strained |= is_strained
            rows, columns = (self.size() if kind in (own, "matrix") else ONE for own in ("column", "row"))
            self.terms[key] = Term(rows, columns, lambda draw: self._drawn(key, (), draw))
        self.met.add(key)
        self.is_doubtful |= any(
            part.mentions(index) for part in node.args if part.kind != "name" for index in self._indices
        )
        free = tuple(
            ord(part.text) for part in node.args if part.text in tuple("ijt") and part.text not in bound
        )
        return self.terms[key]._replace(
            value=lambda draw: self._drawn(key, (*free, *(draw.indices[index] for index in bound)), draw)
        )

    def _drawn(self, key: Node, places: tuple[int, ...], draw: Draw) -> Array:
        term = self.terms[key]
        if term.is_number and key in self.counts:
            return np.array([[draw.length(full_name(key))]], float)
        if term.is_number and (size := self.named_sizes.get(key)) is not None:
            return np.array([[draw.sizes[size.root]]], float)
        return draw.of(key, places, draw.shape(term))

    def _kinds(self, key: Node) -> list[tuple[Kind, bool]]:
        """The likeliest first, each with whether it is strained."""
        may_be_a_number = key not in self._not_numbers and "_bold" not in key.text
        if may_be_a_number and key in self.counts:
            return [("number", False)]
        if key.stem[0].isupper():
            kinds: list[tuple[Kind, bool]] = [("matrix", False), ("column", key.stem not in _MAY_BE_COLUMNS)]
            if may_be_a_number and (key.stem in _MAY_BE_NUMBERS or key.args[1:]):
                kinds.append(("number", key.stem != "N" and not key.args[1:]))
            return kinds
        if not may_be_a_number:
            return [("column", False), ("row", True)]
        if key.stem in SIZE_LETTERS - {"m", "r"} or key.stem in ("sigma", "tau", "lambda", "kappa", "nu"):
            return [("number", False), ("column", False)]
        return [("column", False), ("number", key == name("beta"))]

    def _apply(self, node: Node) -> Term:
        """Before a bracket, a name that also stands alone is a factor."""
        head, arguments = node.args
        if (defined := self._defined(node)) is not None:
            return defined
        if len(arguments.args) == 1 and head.text in ("Gamma", "Tr", "trace"):
            return self._call(Node("call", arguments.args, "Gamma" if head.text == "Gamma" else "tr"))
        if (
            head.kind != "name"
            or len(arguments.args) > 1
            or (head.stem in ("E", "P") and head.stem not in self._bare)
        ):
            raise Meaningless("matrices")
        self.is_doubtful |= head.stem not in self._bare
        return product([self.of(head), self.of(arguments.args[0])])

    # Arithmetic

    def _number(self, node: Node) -> Term:
        return constant(float(node.text))

    def _word(self, node: Node) -> Term:
        if not is_a_constant(node):
            raise Meaningless("matrices")
        self.has_constant = True
        return constant(0)

    def _accent(self, node: Node) -> Term:
        """In bold, X′X may be one argument."""
        if node.text != "bold":
            raise Meaningless("matrices")
        return self.of(_in_bold(node.args[0]))

    def _neg(self, node: Node) -> Term:
        return self.of(node.args[0]).mapped(np.negative)

    def _add(self, node: Node) -> Term:
        terms = self.alike(*map(self.of, node.args))
        return terms[0]._replace(value=lambda draw: sum(term.value(draw) for term in terms))

    def _mul(self, node: Node) -> Term:
        return product(map(self.of, node.args))

    def _div(self, node: Node) -> Term:
        return product([self.of(node.args[0]), self._scalar(node.args[1]).mapped(np.reciprocal)])

    def _scalar(self, node: Node) -> Term:
        """A function of each entry is not judged, so its shapes may fit in a way that was not tried."""
        if not (term := self.of(node)).is_number:
            raise Entrywise
        return term

    def _pow(self, node: Node) -> Term:
        base, exponent = node.args
        if exponent.kind == "neg" and transposed_in(own := Node("pow", (base, exponent.args[0]))):
            return self.of(own).squared_up().mapped(_regular).mapped(np.linalg.inv)
        if base == name("e"):
            return self._scalar(exponent).mapped(np.exp)
        term, digits = self.of(base), exponent.args[0] if exponent.kind == "neg" else exponent
        if term.is_number:
            power = self._scalar(exponent)
            return term._replace(value=lambda draw: term.value(draw) ** power.value(draw))
        if ONE in (term.rows, term.columns) or not (
            digits.text.isdecimal() and int(digits.text) <= _HIGHEST_POWER
        ):
            raise Entrywise
        order = int(digits.text) * (1 if digits is exponent else -1)
        term = term.squared_up().mapped(_regular) if order < 0 else term.squared_up()
        return term.mapped(functools.partial(np.linalg.matrix_power, n=order))

    def _call(self, node: Node) -> Term:
        if len(node.args) > 1 or node.text not in (*_FUNCTIONS, "tr", "det", "abs", "norm"):
            raise Meaningless("matrices")
        if node.text in _FUNCTIONS:
            return self._scalar(node.args[0]).mapped(_FUNCTIONS[node.text])
        term = self.of(node.args[0])
        if node.text == "norm" or (node.text == "abs" and ONE in (term.rows, term.columns)):
            self.is_doubtful |= ONE not in (term.rows, term.columns)
            return term.as_a_number(np.linalg.norm)
        if node.text == "tr":
            return term.squared_up().as_a_number(np.trace)
        return term.squared_up().mapped(_regular).as_a_number(np.linalg.det)

    def _sum(self, node: Node) -> Term:
        body, index, *ends = node.args
        if index.kind != "name" or len(ends) != 2 or ends[0].text != "1" or ends[1].kind != "name":
            raise Meaningless("matrices")
        self._indices.append(index.text)
        term = self.of(body)
        self._indices.pop()
        return _summed(term, index.text, ends[1])

    def _derivative(self, node: Node) -> Term:
        body, *variables = node.args
        self.is_strained |= transposed_in(body) is not None  # it reaches over the next factor too
        if body.kind == "name" and not any(self._definitions(body)):
            raise Meaningless("matrices")
        term = (body.kind == "name" and self._defined(body)) or self.of(body)
        if body.kind == "name" and not self.facts:
            raise Entrywise  # the name was left as it stands
        for variable in variables:
            term = self._slope(term, transposed_in(variable) or variable)
        return term

    def _slope(self, term: Term, variable: Node) -> Term:
        """Books differ on whether it is transposed, and on what it is for a symmetric matrix."""
        if is_square(variable):
            slope = self._slope(term, variable.args[0])
            return product([slope, self._scalar(variable.args[0]).mapped(lambda root: 1 / (2 * root))])
        if variable.kind != "name" or self._key(variable) not in self.terms:
            raise Meaningless("matrices")
        key, x = self._key(variable), self._free(variable)
        self.is_doubtful |= x.columns is not ONE and self.setting.section_says(wording.SYMMETRIC)
        self.is_doubtful |= bool(variable.args) or (
            x.columns is not ONE and variable.stem in (*SYMMETRIC_LETTERS, "S", "V")
        )

        def slopes(draw: Draw) -> Array:
            def nudged(unit: Array, t: float) -> Array:
                return term.value(replace(draw, nudges=(*draw.nudges, (key, t * unit))))

            units = np.eye(math.prod(draw.shape(x))).reshape(-1, *draw.shape(x))
            return np.array([trials.slope(functools.partial(nudged, unit), _STEP) for unit in units])

        if x.is_number:
            return term._replace(value=lambda draw: slopes(draw)[0])
        if term.is_number:
            found = x._replace(value=lambda draw: slopes(draw).reshape(draw.shape(x)))
        elif ONE in (term.rows, term.columns) and x.columns is ONE:
            width = term.rows if term.columns is ONE else term.columns
            found = Term(x.rows, width, lambda draw: slopes(draw).reshape(draw.shape(x)[0], -1))
        else:
            raise Entrywise
        return found if self.choices.whether("a gradient is a column") else found.transposed()


class Entrywise(Exception):
    """With these shapes, the formula has no meaning that is tried."""


def _regular(matrix: Array) -> Array:
    """Rounding would give a singular matrix any inverse, and any determinant."""
    if not np.linalg.cond(matrix) < _WORST_CONDITION:
        raise np.linalg.LinAlgError
    return matrix


def _may_act_on(first: Node, second: Node) -> bool:
    """As in dX, σ(wᵀx) and tr A Σᵢ …, which are no products."""
    is_in_brackets = (transposed_in(second) or second).kind in ("mul", "neg", "add")
    return (
        first in map(name, ("d", "Delta", "delta", "partial"))
        or (is_in_brackets and first in map(name, ("sigma", "K", "k", "kappa", "phi", "f", "g", "h")))
        or (first.kind == "call" and first.text in ("tr", "det") and second.kind == "sum")
    )


def _summed(term: Term, index: str, count: Node) -> Term:
    return term._replace(
        value=lambda draw: sum(term.value(draw.at(index, k)) for k in range(draw.length(full_name(count))))
    )


def _in_bold(node: Node) -> Node:
    if node.kind == "name":
        return node._replace(text=node.stem + "_bold" + node.text.removeprefix(node.stem))
    inside = 1 if node.kind == "pow" else len(node.args)
    return node._replace(args=(*map(_in_bold, node.args[:inside]), *node.args[inside:]))
