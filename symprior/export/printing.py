"""What the printers of code share. No text of the user's is printed but names, which are cut down to identifiers."""

from __future__ import annotations

import re
import textwrap
import unicodedata
from collections.abc import Collection, Iterable, Mapping

import sympy as sp
from sympy.printing.codeprinter import CodePrinter
from sympy.printing.precedence import precedence

from symprior.core.arrays import Element, IndexProduct, IndexSum, OverIndex, element_of, start_of
from symprior.core.context import Context
from symprior.core.display import Indicator
from symprior.core.errors import UndecidedError
from symprior.core.inverses import Inverse
from symprior.core.slopes import Slope
from symprior.export.matrix_nodes import (
    MATRIX_HELPERS,
    MATRIX_SPELLINGS,
    Listed,
    RowOf,
    Size,
    SumOfMatrices,
    TraceOf,
    Whole,
)
from symprior.export.nodes import HELPERS, LOWER_LAMBERT, SPELLINGS, Call, Opaque, Switch
from symprior.export.program import Program

_SPELLINGS = SPELLINGS | MATRIX_SPELLINGS


class NotInTheTarget(UndecidedError):
    pass


def identifiers(names: Iterable[str], reserved: Collection[str]) -> dict[str, str]:
    """θ is theta, and lambda is lambda_ where that word is taken."""
    found: dict[str, str] = {}
    for name in sorted(dict.fromkeys(names), key=lambda name: not name.isascii()):
        spelt = "".join(c if c.isascii() else unicodedata.name(c, "x").split()[-1].lower() for c in name)
        word = re.sub(r"[\W_]+", "_", spelt.replace("lamda", "lambda") if spelt != name else name).strip("_")
        word = word if word[:1].isalpha() else "x" + word
        options = (word, word + "_", *(f"{word}_{k}" for k in range(1, len(found) + 2)))
        found[name] = next(
            option for option in options if option not in reserved and option not in found.values()
        )
    return found


def helpers_in(code: str, target: str) -> list[str]:
    """The definitions that the code calls."""
    texts = (getattr(helpers, target).strip() for helpers in (HELPERS, MATRIX_HELPERS))
    definitions = (own for text in texts if text for own in text.split("\n\n\n"))
    return [own for own in definitions if re.split(r"[ (]", own)[1] + "(" in code]


def calls_of(target: str) -> set[str]:
    """Every word that printed code may use."""
    spellings = (getattr(spelling, target) or "" for spelling in _SPELLINGS.values())
    return set(re.findall(r"(?<![.\w])[A-Za-z]\w*", " ".join(spellings)))


class Printer(CodePrinter):
    """Every number is printed as a real one, so that no division is a whole-number division."""

    target: str
    title: str
    printmethod = "_as_code"  # which no node has, so that none prints itself as text
    _default_settings = CodePrinter._default_settings | {"human": True}

    def __init__(self, names: Mapping[str, str], context: Context) -> None:
        super().__init__()
        self.names, self.context = names, context
        self.bound: dict[sp.Symbol, str] = {}  # the indices of the sums that are open, outermost first

    def _print(self, expr: sp.Basic, **settings: object) -> str:
        if isinstance(expr, Inverse):
            raise NotInTheTarget(
                f"The density needs {expr}, an inverse with no closed form. Export it on the old scale."
            )
        if (
            isinstance(expr, sp.Expr)
            and expr.is_number
            and not expr.has(Element, Switch)
            and not expr.atoms(Call, Opaque)
        ):
            return self.number(float(expr))
        if (spelling := _SPELLINGS.get(type(expr))) is not None or (
            isinstance(expr, sp.Function) and not isinstance(expr, sp.Piecewise | Switch | Whole | Size)
        ):
            if isinstance(expr, sp.LambertW) and expr.args[1:]:
                spelling = LOWER_LAMBERT
            if (template := spelling and getattr(spelling, self.target)) is None:
                name = (
                    f"a derivative of {expr.args[0]}"
                    if isinstance(expr, Slope)
                    else type(expr).__name__.removeprefix("Log")
                )
                raise NotInTheTarget(f"The density needs {name}, which {self.title} does not have.")
            return template.format(*map(self._print, expr.args))
        return super()._print(expr, **settings)

    def number(self, value: float) -> str:
        raise NotImplementedError

    def choice(self, holds: str, then: str, otherwise: str) -> str:
        raise NotImplementedError

    def entry(self, name: str, places: list[sp.Expr]) -> str:
        """`places` count from 0."""
        raise NotImplementedError

    def matrix(self, name: str, places: list[sp.Expr], is_a_column: bool) -> str:
        """With `places`, it is one of an array."""
        raise NotImplementedError

    def single(self, symbol: sp.Symbol) -> str:
        raise NotImplementedError

    def parenthesize(self, item: sp.Basic, level: int, strict: bool = False) -> str:
        is_a_number = isinstance(item, sp.Expr) and item.is_number and not item.atoms(Call, Opaque, Element)
        if is_a_number and float(item) >= 0:
            return self._print(item)
        return super().parenthesize(item, level, strict)

    def _print_Symbol(self, symbol: sp.Symbol) -> str:
        entry = None if symbol.name in self.names or symbol in self.bound else element_of(symbol)
        return self.single(symbol) if entry is None else self._print_Element(entry)

    _print_Dummy = _print_Symbol

    def _print_Element(self, entry: Element) -> str:
        if entry.name not in self.context.arrays:  # of a column
            return self._print(TraceOf(RowOf(Whole(sp.Symbol(entry.name)), Size(*entry.places))))
        return self.entry(entry.name, self._from_zero(entry))

    def _from_zero(self, entry: Element) -> list[sp.Expr]:
        array = self.context.arrays[entry.name]
        starts = {index.symbol.name: start_of(index) for index in array.indices}
        return [p - starts[str(letter)] for p, letter in zip(entry.places, array.entry.places, strict=True)]

    def _print_Whole(self, whole: Whole) -> str:
        entry = element_of(whole.args[0]) or whole.args[0]
        places = self._from_zero(entry) if isinstance(entry, Element) else []
        return self.matrix(entry.name, places, self.context.spaces[entry.name].shape[1] == 1)

    def _print_Size(self, size: Size) -> str:
        return self.whole(size.args[0])

    def _print_Piecewise(self, cases: sp.Piecewise) -> str:
        (piece, holds), *others = cases.args
        if holds is sp.true:
            return self._print(piece)
        rest = sp.Piecewise(*others, evaluate=False) if others else -sp.oo
        return self.choice(self._print(holds), self._print(piece), self._print(rest))

    def _print_Indicator(self, indicator: Indicator) -> str:
        return self.choice(self._print(indicator.args[0]), "1.0", "0.0")

    def _print_Switch(self, switch: Switch) -> str:
        x, low, high, series, direct = switch.args
        return self.choice(self._print(between(x, low, high)), self._print(series), self._print(direct))

    def _print_Relational(self, relation: sp.Rel) -> str:
        left, right = (self.parenthesize(side, precedence(relation)) for side in relation.args)
        return f"{left} {relation.rel_op} {right}"

    def _print_BooleanTrue(self, _: sp.Basic) -> str:
        return "(1 > 0)"

    def _print_BooleanFalse(self, _: sp.Basic) -> str:
        return "(1 < 0)"

    def _print_OverIndex(self, node: OverIndex) -> str:
        if not isinstance(node, IndexSum | IndexProduct | SumOfMatrices | Listed):
            raise NotInTheTarget(
                "The density needs the largest or the smallest entry of an array, which is not exported."
            )
        index, first, last = node.limits
        if last.has(Element, *self.bound):
            raise NotInTheTarget("An index runs to a bound that moves with another, which is not exported.")
        return self.over(node, index, first, last)

    def over(self, node: OverIndex, index: sp.Symbol, first: sp.Expr, last: sp.Expr) -> str:
        raise NotImplementedError

    def whole(self, expr: sp.Expr) -> str:
        """A place or a size, in whole numbers."""
        if isinstance(entry := element_of(expr) or expr, Element):
            return self.whole_entry(entry)
        if expr.is_Add or expr.is_Mul:
            parts = (
                (
                    self.whole(arg) if not arg.is_Add else f"({self.whole(arg)})"
                    for arg in expr.as_ordered_terms()
                )
                if expr.is_Add
                else (f"({self.whole(arg)})" for arg in expr.args)
            )
            return (" + " if expr.is_Add else " * ").join(parts).replace("+ -", "- ")
        if expr.is_Integer:
            return str(expr)
        if not expr.is_Symbol:
            raise NotInTheTarget(f"{expr} is an index, and is not exported.")
        return self.whole_symbol(expr)

    def whole_entry(self, entry: Element) -> str:
        raise NotImplementedError

    def whole_symbol(self, symbol: sp.Symbol) -> str:
        return self.bound.get(symbol) or self.names[symbol.name]


def between(x: sp.Expr, low: sp.Expr, high: sp.Expr) -> sp.Basic:
    return sp.And(
        *(order(Opaque(x), end) for order, end in ((sp.Ge, low), (sp.Le, high)) if not end.is_infinite)
    )


def comment_lines(program: Program) -> list[str]:
    """In printable ASCII, so that no name can end the comment."""
    text = " ".join(["The logarithm of a density, written by symprior.", *program.notes])
    return textwrap.wrap(re.sub(r"[^ -~]", "?", text), 100)
