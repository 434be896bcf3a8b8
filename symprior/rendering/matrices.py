"""Columns and matrices as a book prints them: XᵀX, |Σ| and tr."""

from __future__ import annotations

import itertools
from typing import Protocol

import sympy as sp

from symprior.core import matrices as m
from symprior.core.arrays import Element, OverIndex
from symprior.core.context import Context
from symprior.core.display import Factors, SideBySide
from symprior.rendering import boxes
from symprior.rendering.boxes import (
    ATOM,
    EMPTY,
    MINUS,
    POWER,
    PRODUCT,
    SUM,
    Box,
    bracketed,
    call,
    letters,
    row,
    sign,
    tight,
)
from symprior.rendering.names import FormulaPrinter
from symprior.rendering.notation import symbol_box
from symprior.rendering.ordering import is_negative, ordered_terms

_TOP = Box(r"\top", "ᵀ", 0.7)
_D = letters(r"\mathrm{d}", "d")
_THIN = Box(r"\,", " ", 0.2)


class MatrixPrinter(FormulaPrinter, Protocol):
    def over_an_index(self, term: sp.Expr, limits: sp.Tuple) -> Box: ...


def printed(item: sp.Basic, printer: MatrixPrinter) -> Box:
    if isinstance(item, m.Named):
        name = printer.notation.symbol(item.args[0].name) or symbol_box(item.args[0].name)
        return printer.notation.in_its_weight(name, m.shape_of(item))
    if isinstance(item, m.Matrix):
        return _matrix(item, printer)
    if isinstance(item, m.Space):
        return _space(item, printer)
    first = printer(item.args[0])
    match item:
        case m.Inner():
            found = m.as_entry(item)
            return first if found is None else _entry(*found, printer)
        case m.Trace():
            return call(boxes.upright("tr"), first)
        case m.Determinant():
            return boxes.wrapped("{#}", bracketed(first, "||"))  # or MathML spaces its first bar as "given"
        case m.MultiGamma():
            return call(
                boxes.subscript(symbol_box("Gamma"), printer.small(item.args[1])), printer.small(item.args[0])
            )
        case m.Over():
            variable = printer(item.args[1])
            if (space := printer.context.space_of(item.args[1])) and space.kind == "counts":
                return row(
                    Box(rf"\sum_{{{variable.tex}}} ", f"Σ[{variable.text}] ", 2, tall=True),
                    first,
                    level=PRODUCT,
                )
            front, d = Box(r"\int ", "∫ ", 1.3, tall=True), Box(r"\,\mathrm{d}", " d", 0.8)
            return row(front, tight(first, PRODUCT), d, variable, level=PRODUCT)
        case m.Positive():
            return row(first, sign(">"), letters("0"), level=SUM)
    return row(
        first,
        boxes.words(" is positive definite" if isinstance(item, m.Definite) else " is invertible"),
        level=SUM,
    )


def transposed(box: Box) -> Box:
    base = tight(box, ATOM)
    return Box(f"{{{base.tex}}}^{{{_TOP.tex}}}" if base.tex.endswith("'") else f"{base.tex}^{{{_TOP.tex}}}",
               base.text + _TOP.text, base.width + 0.6, POWER, base.tall)  # fmt: skip


def _entry(matrix: m.Matrix, places: tuple[sp.Expr, ...], printer: MatrixPrinter) -> Box:
    if isinstance(matrix, m.Differential):
        return row(_D, _entry(m.MatrixVariable(*matrix.args[:2]), places, printer), level=PRODUCT)
    if isinstance(matrix, m.MatrixVariable) and matrix.symbol.is_Symbol and "[" not in matrix.symbol.name:
        return printer(Element.of(matrix.symbol.name, *places))
    return boxes.subscript(tight(printer(matrix), ATOM), boxes.separated(map(printer.small, places), EMPTY))


def _parted(term: sp.Expr) -> tuple[sp.Expr, list[sp.Expr]]:
    """The number in front, and the word. A name that the page gave to a long part may stand among its letters."""
    first, *rest = term.args if isinstance(term, m.MatrixProduct) else (sp.S.One, term)
    return (sp.S.One, [first, *rest]) if isinstance(first, m.Matrix) else (first, rest)


def signed_terms(total: m.MatrixSum, printer: MatrixPrinter) -> list[Box]:
    found = []
    for k, (number, word) in enumerate(map(_parted, total.args)):
        negative = is_negative(number)
        front = sign("−" if negative else "+") if k else MINUS if negative else EMPTY
        found.append(row(front, _product(-number if negative else number, word, printer)))
    return found


def _product(number: sp.Expr, word: list[sp.Expr], printer: MatrixPrinter) -> Box:
    if is_negative(number):
        return row(MINUS, _product(-number, word, printer), level=SUM)
    match word:
        case [m.Transposed(args=[m.Unit() as unit]), m.MatrixVariable() as table, *rest] if (
            table.shape[1] != 1
        ):
            word = [Element.of(str(table.symbol), unit.place), *rest]  # a row of X
    parts = [
        tight(printer(letter), PRODUCT if k + 1 == len(word) == 1 else POWER) for k, letter in enumerate(word)
    ]
    own = parts[0] if len(parts) == 1 else row(*_spaced(parts), level=PRODUCT)
    if number == 1:
        return own
    top, bottom = number.as_numer_denom()
    if printer.inline and bottom != 1 and not number.is_Rational and not own.tall:
        return boxes.fraction(_product(top, word, printer), printer(bottom), inline=True)
    front = printer(number)
    front = bracketed(front) if front.slashed and printer.inline else tight(front, PRODUCT)
    front = boxes.wrapped("#", front, text="({})") if front.slashed else front
    return row(front, _THIN if len(front.text) > 1 else EMPTY, own, level=PRODUCT)


def _spaced(parts: list[Box]) -> list[Box]:
    """Words such as diag and vec need room."""
    found = parts[:1]
    for pair in itertools.pairwise(parts):
        is_spaced = any(part.tex.startswith((r"\mathrm", r"\operatorname")) for part in pair)
        found += [_THIN, pair[1]] if is_spaced else [pair[1]]
    return found


def _matrix(item: m.Matrix, printer: MatrixPrinter) -> Box:
    def bold(name: str) -> Box:
        return printer.notation.in_its_weight(letters(name), item.shape)

    match item:
        case m.Differential():
            return row(_D, printer(m.MatrixVariable(*item.args[:2])))
        case m.MatrixVariable():
            own = printer.by_name(item.symbol)
            return own if item.symbol.is_Symbol else printer.notation.in_its_weight(own, item.shape)
        case m.Identity():
            return boxes.subscript(bold("I"), printer.small(item.args[0]))
        case m.Zeros():
            return bold("0")
        case m.Unit():
            return boxes.subscript(bold("e"), printer.small(item.place))
        case m.Transposed():
            return transposed(printer(item.args[0]))
        case m.Inverse():
            return boxes.superscript(printer(item.args[0]), printer(-1))
        case m.MatrixSum():
            return row(*signed_terms(item, printer), level=SUM)
        case m.MatrixProduct():
            return _product(*_parted(item), printer)
        case m.MatrixIndexSum():
            return printer.over_an_index(item.term, item.limits)
        case m.Column() | m.Diagonal():
            return _by_entries(item, printer)
        case m.Kronecker():
            return boxes.separated((tight(printer(part), PRODUCT) for part in item.args), sign("⊗"))
        case m.Stacked():
            return call(boxes.upright("vec"), printer(item.args[0]))
        case m.Basis():
            space = item.args[0]
            return boxes.subscript(
                bold("D" if space.kind == "definite" else "E"), printer.small(space.shape[0])
            )
    return boxes.grid([[printer(block) for block in line] for line in item.args], "pmatrix")


def _by_entries(item: OverIndex, printer: MatrixPrinter) -> Box:
    found, bound = m.as_entry(item.term), item.limits[0]
    if isinstance(item, m.Diagonal):
        is_of_a_column = found is not None and found[1] == (bound,)
        return call(boxes.upright("diag"), printer.small(found[0] if found and is_of_a_column else item.term))
    if item.term == 1:
        return boxes.subscript(letters(r"\mathbf{1}", "1"), printer.small(item.limits[2]))
    if isinstance(item.term, Element) and item.term.places == (bound,):
        return printer.notation.in_its_weight(printer(sp.Symbol(item.term.name)), m.shape_of(item))
    return boxes.subscript(bracketed(printer.small(item.term), "[]"), printer(bound))


def _space(space: m.Space, printer: MatrixPrinter) -> Box:
    rows, columns = map(printer.small, space.shape)
    if space.kind == "real":
        sizes = (
            rows
            if space.shape[1] == 1
            else row(tight(rows, PRODUCT), Box(r"\times ", "×", 0.8), tight(columns, PRODUCT))
        )
        return boxes.superscript(letters(r"\mathbb{R}", "ℝ"), sizes)
    return call(boxes.upright({"definite": "PD", "simplex": "simplex"}.get(space.kind, "counts")), rows)


def halved(exponent: sp.Expr) -> sp.Expr:
    """A sum of quadratic forms and traces, with -1/2 and whatever else they share in front of a bracket."""
    totals = [f for f in sp.Mul.make_args(exponent) if f.is_Add and f.has(m.Trace)]
    if len(totals) != 1:
        return exponent
    front, terms = sp.Mul(*(f for f in sp.Mul.make_args(exponent) if f != totals[0])), totals[0].args
    parts = [term.as_content_primitive() for term in terms]
    scale = sp.S.Half if any(content.q == 2 for content, _ in parts) else sp.S.One
    scale *= -1 if all(map(is_negative, terms)) else 1
    inside = sp.Add(*(content / scale * rest for content, rest in parts))
    return exponent if front * scale == 1 else SideBySide(front * scale, inside)


def in_two_exponentials(formula: sp.Basic, context: Context) -> sp.Expr | None:
    """The same product, so that a line can be broken inside its longest exponent."""
    factors = list(formula.args if isinstance(formula, sp.Mul | Factors) else [formula])
    exponents = {
        k: f.args[0].as_independent(m.Trace, as_Add=False)
        for k, f in enumerate(factors)
        if isinstance(f, sp.exp)
    }
    sums = [k for k, (_, total) in exponents.items() if total.is_Add]
    if not sums:
        return None
    front, total = exponents[k := max(sums, key=lambda k: len(exponents[k][1].args))]
    terms, middle = ordered_terms(total, context), (len(total.args) + 1) // 2
    halves = [sp.exp(front * sp.Add(*part)) for part in (terms[:middle], terms[middle:])]
    if isinstance(formula, Factors):
        return Factors(*factors[:k], *halves, *factors[k + 1 :])
    rest = sp.Mul(*factors[:k], *factors[k + 1 :])
    return Factors(*halves) if rest == 1 else Factors(rest, *halves)
