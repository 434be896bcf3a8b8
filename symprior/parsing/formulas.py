"""Text to SymPy formulas."""

from __future__ import annotations

import difflib
import itertools
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import TYPE_CHECKING

import sympy as sp
from immutabledict import immutabledict

from symprior.core import shapes
from symprior.core.arrays import (
    Element,
    Index,
    IndexProduct,
    IndexSum,
    element_of,
    entries_in,
    letters_in,
    places_of,
    reindexed,
    stem,
    without_assumptions,
)
from symprior.core.context import Context
from symprior.core.errors import InputError
from symprior.core.functions import any_density
from symprior.core.matrices import Identity, Matrix, MatrixVariable, Space, Unit, described
from symprior.core.repeats import closed
from symprior.parsing import functions, matrices, syntax
from symprior.parsing.functions import ALSO_NAMES, CONSTANTS, FUNCTIONS, Large, Refused
from symprior.parsing.latex import lone
from symprior.parsing.syntax import branches, leaves, span

if TYPE_CHECKING:
    from lark import Token, Tree

RELATIONS = {
    "<": sp.Lt, "<=": sp.Le, "≤": sp.Le, ">": sp.Gt, ">=": sp.Ge, "≥": sp.Ge,
    "=": sp.Eq, "==": sp.Eq, "!=": sp.Ne, "≠": sp.Ne,
}  # fmt: skip
_LONGEST_LITERAL = 1_000

# A formula's coefficient, and the value of a 1 in its last decimal place.
Places = dict[sp.Rational, sp.Rational]


@dataclass(frozen=True)
class Vocabulary:
    """The declared names. Each of `squares`, such as sigma, is the root of a declared sigma2."""

    names: frozenset[str] = frozenset()
    squares: frozenset[str] = frozenset()
    closed: bool = False  # whether any other name is an error
    continuous: frozenset[str] = frozenset()  # the names that cannot be an index
    has_entries: bool = False  # whether y[i] may be written
    defined: frozenset[str] = frozenset()  # the names that earlier lines gave to formulas
    has_arrays: bool = False  # whether y[i] is an entry of a model's array, and so one symbol
    arrays: frozenset[str] = frozenset()
    letters: frozenset[str] | None = None  # the indices that a line binds; in a table, any letter will do
    subscripts: frozenset[str] = frozenset()  # the indices of all lines, for y_i
    spaces: Mapping[str, Space] = immutabledict()
    typical: Mapping[str, sp.Symbol] = immutabledict()
    densities: frozenset[str] = frozenset()  # the names of unspecified ones

    def adding(
        self, names: Iterable[str] = (), squares: Iterable[str] = (), continuous: Iterable[str] = ()
    ) -> Vocabulary:
        parts = [
            name.partition("[") for name in names if stem(name) not in self.spaces or stem(name) not in self
        ]
        return replace(
            self,
            names=self.names.union(stem for stem, _, _ in parts),
            arrays=self.arrays.union(stem for stem, bracket, _ in parts if bracket),
            squares=self.squares.union(squares),
            continuous=self.continuous.union(continuous),
        )

    def placing(self, spaces: Mapping[str, Space], entries: Iterable[sp.Symbol] = ()) -> Vocabulary:
        """With some columns and matrices, and their sizes."""
        sizes = (s.name for space in spaces.values() for s in space.free_symbols)
        own = {name: without_assumptions(space) for name, space in spaces.items()}
        typical = {**self.typical, **{stem(entry): entry for entry in entries if element_of(entry)}}
        return replace(
            self.adding(sizes), spaces=immutabledict({**self.spaces, **own}), typical=immutabledict(typical)
        )

    def without_matrices(self) -> Vocabulary:
        """For the names that a line draws or defines, which are plain symbols."""
        return replace(self, arrays=self.arrays.union(self.spaces), spaces=immutabledict())

    def space_of(self, symbol: sp.Symbol) -> Space:
        """The total of some counts may be an entry too, as n[j] is for y[j]."""
        places = zip(places_of(self.typical.get(stem(symbol), symbol)), places_of(symbol), strict=False)
        return reindexed(self.spaces[stem(symbol)], {str(old): new for old, new in places})

    def complete(self) -> Vocabulary:
        return replace(self, closed=True)

    def with_entries(self) -> Vocabulary:
        return replace(self, has_entries=True)

    def defining(self, names: Iterable[str]) -> Vocabulary:
        defined = self.defined.union(names)
        return replace(self.adding(defined), defined=defined)

    def is_defined(self, name: str) -> bool:
        return name in self.defined

    def is_function(self, name: str) -> bool:
        return (name in FUNCTIONS or name in matrices.FUNCTIONS or name in self.densities) and (
            name not in self or name in ("Gamma", "Γ")
        )

    def is_entry(self, name: str, inside: list[str]) -> bool:
        is_mean = name == "E" and name not in self
        return not is_mean and name not in inside and self.continuous.isdisjoint(inside)

    def is_array(self, name: str, inside: list[str]) -> bool:
        """Even if it is spelt like a function, as beta is."""
        may_be_one = name in ALSO_NAMES and self.letters != frozenset() and name not in self
        return name in self.spaces or (
            self.has_arrays
            and (name in self.arrays or (may_be_one and self.names.isdisjoint(set(inside) - self.subscripts)))
        )

    def as_text(self, text: str) -> str:
        """LaTeX in the text syntax, and other text as it is."""
        return lone.as_text(text, self.names | self.squares, self.arrays, self.spaces)

    def __contains__(self, name: str) -> bool:
        return stem(name) in self.names or name in self.squares


def parse_formula(text: str, vocabulary: Vocabulary = Vocabulary()) -> sp.Expr:
    return Reader(text, vocabulary).whole()


def undeclared_message(name: str, declared: Iterable[str]) -> str:
    if "[" in name:
        return f"{name} is not declared. If its values are given, list it as known, such as {name} real."
    declared = sorted(other for other in declared if "[" not in other)
    pattern = "|".join(map(re.escape, sorted(declared, key=len, reverse=True)))
    if pattern and "".join(parts := re.findall(pattern, name)) == name:
        return f"{name} is not declared. Did you mean {'*'.join(parts)}?"
    if len(name) > 3 and (close := difflib.get_close_matches(name, [*declared, *FUNCTIONS], n=1, cutoff=0.7)):
        return f"{name} is not declared. Did you mean {close[0]}?"
    return (
        f"{name} is not declared. If it is a constant, list it as known with its range, such as {name} > 0."
    )


def _applied(name: str, args: list[sp.Basic], vocabulary: Vocabulary) -> sp.Expr:
    if name in vocabulary.densities:
        if len(args) != 1 or isinstance(args[0], Matrix):
            raise Refused(f"{name} is a density on the line, so it takes one number.")
        return any_density(name)(*args)
    has_matrices = name in matrices.FUNCTIONS or any(isinstance(arg, Matrix) for arg in args)
    return (matrices if has_matrices else functions).applied(name, args)


def _is_power_of_e(tree: Tree) -> bool:
    return tree.data == "power" and branches(tree)[0].children == ["e"]


class Reader:
    """Builds formulas from the syntax trees of one text."""

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self.text, self.vocabulary = vocabulary.as_text(text), vocabulary
        self.places: dict[str, Tree] = {}
        self.decimals: Places = {}  # 0 for a coefficient that was given exactly
        self.indices: list[str] = []  # of the sums that are being read
        # As typed, even where they then cancel:
        self.accumulations: list[sp.Expr] = []  # the outermost integrals and sums
        self.radicands: list[sp.Expr] = []  # what stands under a root or in a logarithm

    def items(self) -> list[Tree]:
        return branches(syntax.parse(self.text, self.vocabulary))

    def whole(self) -> sp.Expr:
        first, *others = self.items()
        if others:
            raise self.error(
                others[0], "One formula is expected. For a decimal, write a point and not a comma."
            )
        return self.formula(first)

    def error(self, node: Tree | Token, message: str) -> InputError:
        return syntax.error_at(self.text, span(node)[0], message)

    def source(self, tree: Tree) -> str:
        return self.text[slice(*span(tree))]

    def formula(self, tree: Tree) -> sp.Expr:
        """A whole formula, with every name in it accounted for."""
        value = self._value(tree)
        names = sorted(s.name for s in value.free_symbols if s.is_Symbol and not isinstance(s, Large))
        for name in names if self.vocabulary.closed else ():
            if name not in self.vocabulary:
                raise self.error(
                    self.places.get(name) or tree, undeclared_message(name, self.vocabulary.names)
                )
        size, place = abs(value.as_coeff_Mul()[0]), self._last_place(tree, value)
        self.decimals[size] = min(place, self.decimals.get(size, place))
        return value

    def _last_place(self, tree: Tree, value: sp.Expr) -> sp.Rational:
        """For a formula that opens with a decimal, which is its coefficient but for a power of ten."""
        first = tree
        while first.data in ("negated", "term", "adjacent"):
            first = branches(first)[0]
        if first.data != "number" or "." not in (token := str(first.children[0])):
            return sp.S.Zero
        typed, place = self._number(first, token), sp.Integer(10) ** Decimal(token).as_tuple().exponent
        scale = abs(value.as_coeff_Mul()[0]) / typed if typed else sp.S.One
        size = max(scale, 1 / scale) if scale else scale
        is_scientific = "10^" in self.source(tree) and size.is_Integer and str(size).rstrip("0") == "1"
        return place * scale if scale == 1 or is_scientific else sp.S.Zero

    def condition(self, chain: Tree) -> sp.Basic:
        """A comparison such as 0 < p < 1/2."""
        for side in branches(chain):
            self.formula(side)
        return self._build(chain)

    def _value(self, tree: Tree) -> sp.Expr:
        value = self._build(tree)
        if not isinstance(value, sp.Expr):
            raise self.error(tree, "A formula is expected here, not a comparison.")
        return value

    def _build(self, tree: Tree) -> sp.Basic:
        if tree.data in ("member", "kind"):
            raise self.error(tree, "A formula is expected here, not a declaration.")
        try:
            value = getattr(self, f"_{tree.data}")(tree, *tree.children)
        except (Refused, shapes.Misfit) as refusal:
            raise self.error(tree, str(refusal)) from None
        except (TypeError, ValueError, ZeroDivisionError, OverflowError, NotImplementedError):
            value = sp.nan  # SymPy's ways of refusing, say, the maximum of complex numbers
        if value.has(sp.nan, sp.zoo, sp.I, sp.AccumBounds) or (
            value.is_Pow and value.is_number and value.base.is_negative
        ):
            raise self.error(tree, "This has no real value.")
        if any(
            functions.digits(n) > functions.MOST_DIGITS for n in (value, *value.args[:1]) if n.is_Rational
        ):
            raise self.error(tree, f"This number has more than {functions.MOST_DIGITS:,} digits.")
        for factor in sp.Mul.make_args(value) if tree.data in ("call", "root", "power") else ():
            if isinstance(factor, sp.log) or (factor.is_Pow and factor.exp.is_Rational and factor.exp.q > 1):
                self.radicands.append(factor.args[0])
        return value

    def _number(self, tree: Tree, token: str) -> sp.Expr:
        if not token.isascii():  # ½
            return sp.Rational(*map(int, unicodedata.normalize("NFKC", token).split("⁄")))
        mantissa, _, exponent = token.lower().partition("e")
        if len(token) > _LONGEST_LITERAL or len(mantissa) + abs(int(exponent or 0)) > _LONGEST_LITERAL:
            raise Refused(f"A number may be written with at most {_LONGEST_LITERAL:,} digits.")
        return sp.Rational(*Decimal(str(token)).as_integer_ratio())

    def _name(self, tree: Tree, token: str) -> sp.Expr:
        name = syntax.plain_name(token)
        self.places.setdefault(name, tree)
        stem, _, subscript = name.rpartition("_")
        if stem and subscript in self.indices:
            return self._indexed(stem, [sp.Symbol(subscript)], name)
        if stem and subscript and self.vocabulary.subscripts.issuperset(subscript):
            return self._indexed(stem, list(map(sp.Symbol, subscript)), name)
        if name in self.vocabulary.squares:
            return sp.sqrt(sp.Symbol(name + "2"))
        if name in self.vocabulary.spaces and name not in self.vocabulary.arrays:
            return MatrixVariable(sp.Symbol(name), self.vocabulary.spaces[name])
        if stem == "I" and name not in self.vocabulary and self.vocabulary.spaces:
            return Identity(matrices.as_size(sp.Symbol(subscript)))
        if name not in self.vocabulary.names:
            if name in CONSTANTS:
                return CONSTANTS[name]
            if name in FUNCTIONS and name not in ALSO_NAMES:
                raise Refused(
                    f"{name} is a function: put its argument in brackets, as in {name}(x) or {name}(x)^2."
                )
        return sp.Symbol(name)

    def _gap(self, tree: Tree) -> sp.Expr:
        raise Refused(f"Syntax error: {self.source(tree)!r} is not expected here.")

    def _entry(self, tree: Tree, token: str, group: Tree) -> sp.Expr:
        name = syntax.plain_name(token)
        self.places.setdefault(name, tree)
        return self._indexed(name, [self._value(part) for part in self.inside(group)], self.source(tree))

    def _indexed(self, name: str, indices: list[sp.Expr], spelling: str) -> sp.Expr:
        as_product = f"For a product, write {name}*({indices[0]})."
        if name in self.vocabulary.spaces:
            return self._of_a_matrix(self._of_an_array(name, indices, as_product), indices)
        if self.vocabulary.has_arrays:
            return self._of_an_array(name, indices, as_product)
        if not self.vocabulary.has_entries:
            raise Refused(f"{spelling} has an index, and there is no array {name} here. {as_product}")
        if any(
            s.name in self.vocabulary.continuous - set(self.indices) for i in indices for s in i.free_symbols
        ):
            raise Refused(f"An index must be a whole number. {as_product}")
        return sp.IndexedBase(name)[tuple(indices)]

    def _of_a_matrix(self, symbol: sp.Symbol, places: list[sp.Expr]) -> sp.Expr:
        """One of an array of matrices, or an entry of one matrix."""
        words, name = self.vocabulary, stem(symbol)
        if name in words.arrays:
            return MatrixVariable(symbol, words.space_of(symbol))
        whole = MatrixVariable(sp.Symbol(name), words.spaces[name])
        gaps = [gap for k, size in zip(places, whole.shape, strict=False) for gap in (k - 1, size - k)]
        if len(places) > 1 + (whole.shape[1] != 1) or any(gap.is_Integer and gap < 0 for gap in gaps):
            raise Refused(
                f"{name} is {described(whole)}, and its entries count from 1, so it has no {symbol}."
            )
        return shapes.entry(whole, *places)

    def _transposed(self, tree: Tree, operand: Tree, mark: Token) -> sp.Expr:
        value = self._value(operand)
        if not value.has(Matrix):
            raise self.error(
                mark, f"Syntax error: {mark.value!r} is a transpose, and follows no column or matrix."
            )
        return shapes.transposed(value)

    def _of_an_array(self, name: str, places: list[sp.Expr], as_product: str) -> sp.Symbol:
        words = self.vocabulary
        for place in places:
            letter = place.as_coeff_Add()[1]
            if not (place.is_Integer or (letter.is_Symbol and (place - letter).is_Integer)):
                raise Refused(
                    f"An index is a letter, a whole number, or their sum, as in {name}[t - 1]. {as_product}"
                )
            if (
                words.letters is None
                or not letter.is_Symbol
                or letter.name in {*words.letters, *self.indices}
            ):
                continue
            if letter.name in words.subscripts or (letter.name not in words and element_of(letter) is None):
                own = f"Its indices are {', '.join(sorted(words.letters))}." if words.letters else ""
                raise Refused(
                    f"{letter} is not an index of this line. "
                    + (own or f'End it with "for {letter} in 1..n".')
                )
            if letter.name in words.continuous or (
                name in words and name not in words.arrays and "[" not in letter.name
            ):
                raise Refused(
                    f"{name} is not declared with an index, or {letter} is not a whole number. {as_product}"
                )
        symbol = Element.of(name, *places).symbol
        if name in self.places:
            self.places.setdefault(symbol.name, self.places[name])
        if str(element_of(symbol)) != symbol.name:
            raise Refused("An index may be an entry of another array, but no deeper.")
        return symbol

    def _chain(self, tree: Tree, *_: Tree | Token) -> sp.Basic:
        values, signs = [self._value(side) for side in branches(tree)], leaves(tree)
        if any(isinstance(value, Matrix) for value in values):
            raise Refused("Only numbers can be compared. Take an entry, as in beta[1] > 0.")
        if unknown := [sign for sign in signs if sign not in RELATIONS]:
            raise self.error(unknown[0], f"{unknown[0]} is not expected here.")
        return sp.And(*(RELATIONS[sign](a, b) for a, sign, b in zip(values, signs, values[1:], strict=False)))

    def _sum(self, tree: Tree, first: Tree, *_: Tree | Token) -> sp.Expr:
        terms = (self._negated(tree, *pair) for pair in zip(leaves(tree), branches(tree)[1:], strict=True))
        return shapes.plus(self._value(first), *terms)

    def _negated(self, tree: Tree, sign: str, operand: Tree) -> sp.Expr:
        value = self._value(operand)
        return (
            value
            if sign == "+"
            else shapes.times(sp.S.NegativeOne, value)
            if isinstance(value, Matrix)
            else -value
        )

    def _term(self, tree: Tree, first: Tree, *_: Tree | Token) -> sp.Expr:
        factors, left = [self._value(first)], first
        for sign, operand in zip(leaves(tree), branches(tree)[1:], strict=True):
            bare = branches(operand)[0] if operand.data == "negated" else operand
            if (
                sign.type == "OVER"
                and operand.data == "adjacent"
                and self._ends_divisor(*branches(operand)[:2])
            ):
                below, *after = branches(operand)
                factors += [self._reciprocal(below), self._adjacent(operand, *after)]
                left = operand
                continue
            if sign.type == "OVER" and bare.data == "adjacent":
                top, head = self.text[span(tree)[0] : span(sign)[0]].strip(), self.source(branches(bare)[0])
                tail = self.text[span(branches(bare)[1])[0] : span(bare)[1]]
                raise self.error(
                    sign, f"This is ambiguous. Write ({top}/{head})*{tail} or {top}/({head}*{tail})."
                )
            self._refuse_loose_exponent(left, sign, operand)
            left = operand
            factors.append(self._value(operand) if sign.type == "TIMES" else self._reciprocal(operand))
        return self._product(factors)

    def _reciprocal(self, tree: Tree) -> sp.Expr:
        if isinstance(value := self._value(tree), Matrix):
            raise self.error(tree, f"A {described(value)} cannot be a divisor. For an inverse, write A^-1.")
        return 1 / value

    def _ends_divisor(self, below: Tree, after: Tree) -> bool:
        """In 1/(2 pi) x and 1/sqrt(2 pi) e^x the divisor is plainly over; in 1/(1 + x) (1 - x) it is not."""
        following = self.source(after)
        if below.meta.end_pos == after.meta.start_pos or following[0] in "0123456789.":
            return False
        if below.data == "group":
            return after.data != "group"
        while after.data in ("power", "superscript", "factorial") and not _is_power_of_e(after):
            after = branches(after)[0]
        return below.data in ("call", "derivative") and (_is_power_of_e(after) or after.children[0] == "exp")

    def _refuse_loose_exponent(self, left: Tree, sign: Token, right: Tree) -> None:
        """x^1/2 and e^-x/s were probably meant to have the fraction in the exponent; x^2/2 was not."""
        while left.data in ("adjacent", "negated"):
            left = branches(left)[-1]
        if sign.type != "OVER" or left.data != "power" or left.meta.end_pos != sign.start_pos:
            return
        (base, exponent), below = map(self.source, branches(left)), self.source(right)
        is_loose = exponent == "1" or branches(left)[1].data == "negated"
        if is_loose and (right.data == "number" or (base == "e" and right.data != "factorial")):
            raise self.error(
                sign, f"This is ambiguous. Write {base}^({exponent}/{below}) or {base}^({exponent})/{below}."
            )

    def _adjacent(self, tree: Tree, *factors: Tree) -> sp.Expr:
        for left, right in itertools.pairwise(factors):
            a, b, touching = self.source(left), self.source(right), left.meta.end_pos == right.meta.start_pos
            if left.data == "name":
                self._value(left)  # a function without its brackets has a message of its own
            if b[0] in "0123456789." and (touching or right.data != "power" or left.data == "number"):
                raise self.error(right, f"An operator is missing before {b}. For a product, write {a}*{b}.")
            if left.data == "power" and touching and b[0].isalpha() and self._ends_in_digits(left):
                base, exponent = map(self.source, branches(left))
                raise self.error(right, f"This is ambiguous. Write {base}^({exponent}*{b}) or {a}*{b}.")
            if _is_power_of_e(left) and right.data == "name" and a[1] != " ":
                power = self.source(above := branches(left)[1])
                if self._after_minus(above) and self._is_tight(above) and power[1] not in "([{":
                    raise self.error(right, f"This is ambiguous. Write e^({power}*{b}) or {a}*{b}.")
            if left.data == "root" and touching and branches(left)[0].data != "group":
                raise self.error(right, f"This is ambiguous. Write √({a[1:]}*{b}) or {a}*{b}.")
            name = syntax.plain_name(a) if left.data == "name" else ""
            if name and touching and right.data == "group" and b[1:-1].strip() in self.indices:
                raise self.error(right, f"This is ambiguous. Write {a}[{b[1:-1]}] or {a}*{b[1:-1]}.")
            is_call = touching and b[0] == "(" and len(name) > 2 and name not in self.vocabulary
            if is_call and (close := difflib.get_close_matches(name.lower(), FUNCTIONS, n=1, cutoff=0.74)):
                raise self.error(left, f"{name} is not a function. Did you mean {close[0]}?")
        return self._product([self._value(factor) for factor in factors])

    def _ends_in_digits(self, power: Tree) -> bool:
        """x^2 and x^-2, whose exponent a letter might be meant to continue."""
        exponent = branches(power)[1]
        last = self._after_minus(exponent) or exponent
        if last.data == "power":
            return self._ends_in_digits(last)
        is_plain = last.data == "number" and leaves(last)[0].replace(".", "").isdecimal()
        return is_plain and self._is_tight(exponent) and self._is_tight(last)

    @staticmethod
    def _after_minus(tree: Tree) -> Tree | None:
        return branches(tree)[0] if tree.data == "negated" and tree.children[0] in ("-", "−") else None

    def _is_tight(self, tree: Tree) -> bool:
        return not self.text[span(tree)[0] - 1].isspace()

    @staticmethod
    def _product(factors: list[sp.Expr]) -> sp.Expr:
        if (
            sum(functions.digits(f.as_coeff_Mul(rational=True)[0]) for f in factors)
            > 2 * functions.MOST_DIGITS
        ):
            raise Refused(f"This number has more than {functions.MOST_DIGITS:,} digits.")
        return shapes.times(*factors) if any(isinstance(f, Matrix) for f in factors) else sp.Mul(*factors)

    def _power(self, tree: Tree, base: Tree, exponent: Tree) -> sp.Expr:
        value = self._value(base)
        if isinstance(value, Matrix) and self.source(exponent).strip("({})") in ("T", "top"):
            return shapes.transposed(value)
        return self._raised(value, self._value(exponent))

    @staticmethod
    def _raised(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        if isinstance(exponent, Matrix):
            raise Refused(f"An exponent must be a number, and this is {described(exponent)}.")
        return (shapes.raised if isinstance(base, Matrix) else functions.power)(base, exponent)

    def _superscript(self, tree: Tree, base: Tree, digits: str) -> sp.Expr:
        exponent = int(unicodedata.normalize("NFKC", digits[:12]).replace("−", "-"))
        return self._raised(self._value(base), sp.Integer(exponent))

    def _factorial(self, tree: Tree, operand: Tree, bang: Token) -> sp.Expr:
        if operand.data == "factorial":
            raise self.error(bang, "!! is ambiguous. For the factorial of a factorial, write (x!)!.")
        return _applied("factorial", [self._value(operand)], self.vocabulary)

    def _root(self, tree: Tree, sign: str, operand: Tree) -> sp.Expr:
        return _applied("sqrt", [self._value(operand)], self.vocabulary)

    def _absolute(self, tree: Tree, operand: Tree) -> sp.Expr:
        value = self._value(operand)
        return shapes.determinant(value) if isinstance(value, Matrix) else sp.Abs(value)

    def inside(self, group: Tree) -> list[Tree]:
        opening, closing = leaves(group)[-2:]
        if opening + closing not in ("()", "[]", "{}"):
            raise self.error(closing, f"Syntax error: {closing} does not close {opening}.")
        return branches(group)

    def _group(self, tree: Tree, *_: Tree | Token) -> sp.Expr:
        first, *others = self.inside(tree)
        if others:
            raise self.error(
                others[0], "A comma stands only between a function's arguments; a decimal has a point."
            )
        return self._build(first)

    def _call(self, tree: Tree, token: str, group: Tree) -> sp.Expr:
        build = self._build if token == "piecewise" else self._value
        parts, outer, earlier = self.inside(group), self.indices, len(self.accumulations)
        if token in ("sum", "prod") and len(parts) > 1:
            self.indices = [*outer, syntax.plain_name(self.source(parts[1]))]
        args = [build(part) for part in parts]
        self.indices = outer
        if token == "sum" and len(args) == 4 and args[1].is_Symbol and isinstance(args[0], Matrix):
            return shapes.summed(args[0], (Index(args[1], args[3], args[2]),), Context())
        value = _applied(syntax.plain_name(token), args, self.vocabulary)
        if token in ("sum", "prod") and args[1].name in letters_in(
            sp.Tuple(*entries_in(args[0]), *args[0].atoms(Unit))
        ):
            kind = IndexSum if token == "sum" else IndexProduct
            return closed(kind, args[0], [Index(args[1], args[3], args[2])], Context())
        if token in ("integral", "int", "sum"):
            cancelled = [part for part in self.accumulations[earlier:] if not value.has(part.limits[-1])]
            self.accumulations[earlier:] = [*cancelled, value]
        return value

    def _derivative(self, tree: Tree, mark: Token, variable: Token, *_: Tree | Token) -> sp.Expr:
        args = [self._value(part) for part in self.inside(branches(tree)[0])]
        order = sp.Integer(2 if mark.type == "D2_BY" else 1)
        return _applied("diff", [*args, self._name(tree, variable), order], self.vocabulary)
