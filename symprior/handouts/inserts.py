"""Results, formulas and numbers, as they stand in prose and in tables."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from symprior.algebra.linear.scopes import Scope
from symprior.api.family import NamedFamily
from symprior.api.model import Model
from symprior.api.results import Result
from symprior.core.context import Context
from symprior.core.data_product import NUMERICAL
from symprior.core.display import Assumed, NamedLaw
from symprior.core.errors import InputError
from symprior.core.matrices import written_out
from symprior.numeric.publishing import public
from symprior.probability.linear.totals import beyond_the_data
from symprior.rendering import boxes, wording
from symprior.rendering.boxes import Box
from symprior.rendering.endings import is_short
from symprior.rendering.layout import Typesetter
from symprior.rendering.numbers import Numbers, is_simple

_KINDS = (Result, Model, NamedLaw, sp.Basic, sp.MatrixBase, numbers.Real, str)


def require_insertable(value: object) -> None:
    for part in value if isinstance(value, tuple | list) else [value]:
        if not isinstance(part, _KINDS) or (part is not value and isinstance(part, str)):
            raise InputError(
                f"{value!r} is not a result, a formula, a number, a list or pair of those, or text."
            )


def _formula_of(result: Result) -> sp.Basic:
    """With matrices, its numbers if the data give them; and otherwise without names that the page may not have."""
    if not result.context.spaces:
        return result.formula
    return written_out(result.formula) if result.expr.free_symbols else result.expr


def is_a_number(value: object) -> bool:
    if isinstance(value, tuple | list):
        return all(map(is_a_number, value))
    formula = _formula_of(value) if isinstance(value, Result) else value
    named = value.context.numbers.keys() if isinstance(value, Result) else set()
    is_closed = isinstance(formula, sp.Expr) and not formula.is_Matrix and formula.free_symbols <= named
    return isinstance(value, numbers.Real) or (
        is_closed and not (isinstance(value, Result) and value.variables)
    )


@dataclass(frozen=True)
class Inserter:
    typesetter: Typesetter
    inline: bool

    def box(self, value: object, spec: str = "") -> Box:
        """`spec` is as in Python's `format`."""
        if isinstance(value, tuple | list):
            listed = boxes.separated(self.box(part, spec or _telling_apart(value)) for part in value)
            return boxes.bracketed(listed) if isinstance(value, tuple) else listed
        if spec:
            return _formatted(value, spec)
        if isinstance(value, Result):
            return self._result(value)
        context, style = Context(), Numbers()
        if isinstance(value, NamedFamily):
            context, style, value = value.context, Numbers(value.places), value.shown
        elif isinstance(value, Model):
            context, style, value = value.joint.context, Numbers(value.places), value.expr
        elif isinstance(value, numbers.Real):
            value = sp.sympify(value)
        return self.typesetter.printer(context, style).but(inline=self.inline)(value)

    def _result(self, result: Result) -> Box:
        context, variables = result.context, result.variables
        printer = self.typesetter.printer(context, Numbers(result.places), variables).but(inline=self.inline)
        shown = _formula_of(result)
        if is_a_number(result):
            exact = printer.prepared(shown)
            is_kept = (
                self.inline and not result.places and not shown.has(*NUMERICAL) and is_short(exact, printer)
            )
            if not (is_kept or is_simple(exact) or exact.is_Integer):
                return printer(sp.Float(result.at({}), 15))
        if any(
            context.declarations[s].meaning
            for s in context.ordered(shown.free_symbols - context.numbers.keys())
        ):
            shown = context.adopt(public(shown, context))  # the page may not have said what S or μₙ is
        needed = (
            beyond_the_data(Scope(context, result.requirements)) if context.spaces else result.requirements
        )
        conditions = [] if variables else [c for c in needed if not isinstance(c, Assumed)]
        spelt = (written_out(c) if context.spaces else context.adopt(public(c, context)) for c in conditions)
        proviso = wording.proviso(list(spelt), printer)
        return printer(shown) if proviso is None else boxes.row(printer(shown), proviso, level=boxes.SUM)


def _telling_apart(ends: Sequence[object]) -> str:
    """A format for an interval whose width three decimals would hide."""
    floats = [end for end in ends if isinstance(end, float)]
    if not (isinstance(ends, tuple) and len(floats) == len(ends) == 2):
        return ""
    low, high = floats
    is_narrow = 0 < high - low < 0.02 * min(1, abs(high))
    return f".{1 - math.floor(math.log10(high - low))}f" if is_narrow and high - low > 1e-12 else ""


def _formatted(value: object, spec: str) -> Box:
    if not is_a_number(value):
        raise InputError(f"The format {spec!r} is for a number, and this still has symbols: {value}")
    exact = value.expr if isinstance(value, Result) else value
    is_whole = isinstance(exact, numbers.Integral) and not re.search(r"\.\d+$", spec)
    try:
        text = format(int(exact) if is_whole else float(value), spec).strip()  # type: ignore[arg-type]
    except ValueError as error:
        raise InputError(f"{spec!r} is not a format for this number: {error}.") from None
    if not (found := re.fullmatch(r"([-+]?)([\d.,_]+)(?:[eE]([-+]\d+))?(%?)", text)):
        raise InputError(f"The format {spec!r} gives {text!r}, which is not a number.")
    sign, digits, power, percent = found.groups()
    sign = "" if sign == "-" and not digits.strip("0.,") else sign
    tex = digits.replace(",", "{,}").replace("_", r"\,")
    parts = [boxes.letters(sign, sign.replace("-", "−")), boxes.letters(tex, digits)]
    if power:
        exponent = boxes.letters(str(int(power)), str(int(power)).replace("-", "−"))
        parts += [boxes.sign("×"), boxes.superscript(boxes.letters("10"), exponent)]
    level = boxes.SUM if sign else boxes.PRODUCT if power or percent else boxes.ATOM
    return boxes.row(*parts, boxes.letters(r"\%", "%") if percent else boxes.EMPTY, level=level)
