"""Formulas as a textbook prints them."""

from __future__ import annotations

import copy
import math
import re
from collections.abc import Hashable, Iterable

import sympy as sp
from sympy.core.symbol import Str

from symprior.core import arrays, display
from symprior.core.context import Context, Variable
from symprior.core.data_product import DataProduct
from symprior.core.functions import FUNCTIONS, Function, facts
from symprior.core.inverses import Inverse
from symprior.core.matrices import (
    Condition,
    Determinant,
    Matrix,
    MatrixSum,
    OfMatrix,
    Space,
)
from symprior.core.repeats import is_unnamed, spelt_out
from symprior.core.slopes import as_slope
from symprior.numeric.publishing import with_spreads_gathered
from symprior.rendering import boxes, matrices, names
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
    separated,
    sign,
    tight,
    upright,
    words,
)  # fmt: skip
from symprior.rendering.defined import in_defined_names
from symprior.rendering.forms import NormalCdf, SumOver, as_in_books
from symprior.rendering.laws import Conventions, in_usual_arguments
from symprior.rendering.names import Printable
from symprior.rendering.notation import Notation, symbol_box
from symprior.rendering.numbers import Numbers, has_rounding, with_numbers
from symprior.rendering.ordering import is_negative, ordered_terms
from symprior.rendering.products import Arrangement, Power, set_out

_LONGEST_EXPONENT = 7.5  # in ems; beyond it e^u is written exp{u}
_WIDEST_FRACTION, _WIDEST_CONDITION = 24.0, 20.0
_LONGEST_INTEGER = 16
_CONSTANTS = {
    sp.pi: (r"\pi", "π"), sp.E: ("e", "e"), sp.EulerGamma: (r"\gamma", "γ"), sp.oo: (r"\infty", "∞"),
    sp.Catalan: ("G", "G"),
}  # fmt: skip
_COMPARISONS = {sp.Eq: "=", sp.Ne: "≠", sp.Lt: "<", sp.Le: "≤", sp.Gt: ">", sp.Ge: "≥"}


def function_name(kind: type) -> Box:
    """Without its arguments: Γ, I or arcsin."""
    function = FUNCTIONS.get(kind, Function())
    name = function.printed or kind.__name__.replace("_", "")
    return symbol_box(name) if function.style in ("letter", "subscript") else upright(name)


def _needs_space(left: str, right: str) -> bool:
    """In plain text 2x, λx and p(1 − p) are clear, but np would read as one name."""
    is_short = len(left) == 1 and (len(right.rstrip("⁰¹²³⁴⁵⁶⁷⁸⁹")) == 1 or right[0] == "(")
    return not is_short or ((left + right[0]).isascii() and (left + right[0]).isalpha())


def _is_deep(exponent: sp.Expr) -> bool:
    """Whether it has an exponential or a squared bracket of its own, which would be too small to read."""
    return exponent.has(sp.exp, display.SideBySide) or any(
        p.base.is_Add and p.exp == 2 for p in exponent.atoms(sp.Pow)
    )


def _runs_on(factor: sp.Basic) -> bool:
    """Whether the next factor would seem to be under its sign."""
    return any(
        isinstance(part, sp.Product | sp.Sum | DataProduct | arrays.OverIndex)
        for part in sp.Mul.make_args(factor)
    )


class Printer:
    """`focus` holds the variables of the line. In an exponent or a sentence, fractions are `inline`."""

    def __init__(
        self, context: Context, notation: Notation, focus: Iterable[sp.Basic] = (), numbers: Numbers | None = None,
        conventions: Conventions | None = None,
    ) -> None:  # fmt: skip
        self.context, self.notation, self.focus = context, notation, set(focus)
        self.numbers, self.conventions = numbers or Numbers(), {} if conventions is None else conventions
        self.inline = self.random = self.is_prepared = False
        self._boxes: dict[Hashable, Box] = {}
        self.defined: tuple[display.Relation, ...] = ()  # the names that the model's author gave to formulas

    def but(
        self,
        *,
        inline: bool | None = None,
        random: bool | None = None,
        focus: set[sp.Basic] | None = None,
        is_prepared: bool | None = None,
    ) -> Printer:
        other = copy.copy(self)
        changes = {"inline": inline, "random": random, "focus": focus, "is_prepared": is_prepared}
        vars(other).update((key, value) for key, value in changes.items() if value is not None)
        return other

    def prepared(self, expr: sp.Basic) -> sp.Basic:
        """With its numbers and its functions as the page has them."""
        if self.is_prepared:
            return expr
        expr = in_defined_names(spelt_out(expr, self.context, is_unnamed), self.defined, self.context)
        expr = with_numbers(with_spreads_gathered(expr, self.context), self.context.numbers)
        if not self.numbers.is_exact:
            expr = as_in_books(expr, places=self.numbers.places)
        return self.numbers.shown(expr)

    def rounds(self, item: Printable) -> bool:
        if isinstance(item, tuple | display.NamedLaw):
            return any(
                map(self.rounds, item if isinstance(item, tuple) else in_usual_arguments(item).args.values())
            )
        if isinstance(item, display.Relation):
            return self.rounds(item.right) or (
                isinstance(item.left, display.NamedLaw) and self.rounds(item.left)
            )
        return isinstance(item, sp.Basic) and has_rounding(self.prepared(item))

    def by_name(self, item: Printable) -> Box:
        """A symbol as itself, even if it names a number."""
        return (
            self._print_Symbol(item) if isinstance(item, sp.Symbol) and not is_unnamed(item) else self(item)
        )

    def __call__(self, item: Printable) -> Box:
        if isinstance(item, int):
            item = sp.Integer(item)
        if isinstance(item, sp.Basic) and not self.is_prepared:
            return self.but(is_prepared=True)(self.prepared(item))
        if isinstance(item, sp.Basic) and item in _CONSTANTS:
            return letters(*_CONSTANTS[item])
        if isinstance(item, Matrix | OfMatrix | Space | Condition):
            return matrices.printed(item, self)
        if type(item) in (sp.Add, sp.Mul):  # a line that is too wide is set many times over
            key = item, self.inline, self.random, frozenset(self.focus)
            if key not in self._boxes:
                self._boxes[key] = self._set(item)
            return self._boxes[key]
        return self._set(item)

    def _set(self, item: Printable) -> Box:
        for kind in type(item).__mro__:
            if (method := getattr(self, f"_print_{kind.__name__}", None)) is not None:
                return method(item)
        return names.printed(item, self)

    def small(self, item: Printable) -> Box:
        return self.but(inline=True)(item)

    # Atoms

    def _print_Integer(self, number: sp.Integer) -> Box:
        if number < 0:
            return row(MINUS, self(-number), level=SUM)
        return letters(str(number)) if number < 10 ** (4 * _LONGEST_INTEGER) else self(sp.Float(number, 15))

    def _print_Rational(self, number: sp.Rational) -> Box:
        if number < 0:
            return row(MINUS, self(-number), level=SUM)
        return boxes.fraction(self(number.p), self(number.q), inline=self.inline)

    def _print_Float(self, number: sp.Float) -> Box:
        if number < 0:
            return row(MINUS, self(-number), level=SUM)
        digits, power = self.numbers.digits(number)
        if power is None:
            return letters(digits)
        return row(letters(digits), sign("×"), boxes.superscript(letters("10"), self(power)), level=PRODUCT)

    def _print_NegativeInfinity(self, _: sp.Expr) -> Box:
        return row(MINUS, self(sp.oo), level=SUM)

    def is_square(self, symbol: sp.Basic) -> bool:
        return (
            symbol.is_Symbol
            and self.notation.symbol(symbol.name) is None
            and self.context.is_square(symbol.name)
        )

    def _print_Symbol(self, symbol: sp.Symbol) -> Box:
        space = self.context.space_of(symbol) if self.context.spaces else None
        return (
            self._symbol(symbol)
            if space is None
            else self.notation.in_its_weight(self._symbol(symbol), space.shape)
        )

    def _symbol(self, symbol: sp.Symbol) -> Box:
        if (entry := arrays.element_of(symbol)) is not None:
            return self._print_Element(entry, self.context.declarations.get(symbol))
        if self.is_square(symbol):
            return boxes.superscript(self._named(symbol.name[:-1]), self(2))
        name, own = symbol.name, self.context.declarations.get(self.context.named.get(symbol.name))
        if self.random and own and own.role == "data" and re.fullmatch(r"[a-z](\d+|_\w+)?", name):
            name = name.capitalize() if name.capitalize() not in self.context.named else name
        return self.notation.symbol(symbol.name) or self._named(name)

    def _named(self, name: str) -> Box:
        return self.notation.symbol(name) or symbol_box(name)

    def _print_Indexed(self, item: sp.Indexed) -> Box:
        return boxes.subscript(self._named(item.base.name), separated(map(self.small, item.indices)))

    def _print_Element(self, entry: arrays.Element, own: Variable | None = None) -> Box:
        is_random = (
            self.random
            and own is not None
            and own.role == "data"
            and entry.name.upper() not in self.context.named
        )
        name = entry.name.upper() if is_random and len(entry.name) == 1 else entry.name
        places = [self.but(inline=True, random=False)(place) for place in entry.places]
        if (
            numbered := re.fullmatch(r"([^\W\d_]+)_?(\d+)", name)
            if self.notation.symbol(name) is None
            else None
        ):
            name, places = numbered[1], [letters(numbered[2]), *places]
        are_letters = (
            all(len(place.text) == 1 for place in places) and sum(p.text.isdigit() for p in places) < 2
        )
        return boxes.subscript(
            self._named(name), separated(places, EMPTY if are_letters else Box(",", ",", 0.3))
        )

    def _print_Listed(self, sample: display.Listed) -> Box:
        x, size = sample.args
        places = range(1, size + 1) if size.is_Integer and size <= 3 else (1, None, size)
        return separated(
            letters(r"\dots", "…") if k is None else boxes.subscript(self(x), self.small(k)) for k in places
        )

    # Sums and products

    def chunks(self, expr: Printable) -> list[Box]:
        """The pieces between which a long line may be broken: at + or −, or failing that between factors."""
        if isinstance(expr, sp.Basic) and not self.is_prepared:
            return self.but(is_prepared=True).chunks(self.prepared(expr))
        if isinstance(expr, display.Held):
            return self.chunks(expr.args[0])
        if isinstance(expr, sp.Add | display.Terms):
            return self._signed_terms(expr)
        if isinstance(expr, MatrixSum):
            return matrices.signed_terms(expr, self)
        if isinstance(expr, display.Factors):
            parts = [
                tight(self(f), ATOM if _runs_on(f) and k + 1 < len(expr.args) else PRODUCT)
                for k, f in enumerate(expr.args)
            ]
        elif isinstance(expr, sp.Mul):
            form = set_out(expr, self.focus, self._squares(expr), self.context)
            parts = self._in_front(form)
            constant = self._fraction(form.above, form.below) if form.below else None
            if constant is not None and constant.width <= _WIDEST_FRACTION:
                parts.append(constant)
            else:
                parts += [tight(self.power(*p), PRODUCT) for p in form.above]
                parts += [boxes.fraction(self(1), self.power(*p)) for p in form.below]
            parts += [tight(self.power(*p), PRODUCT) for p in form.after]
            parts[0] = row(MINUS, parts[0]) if form.negative else parts[0]
        else:
            return [self(expr)]
        return [parts[0], *(row(sign("×"), part) for part in parts[1:])]

    def _signed_terms(self, total: sp.Expr) -> list[Box]:
        found = []
        for k, term in enumerate(ordered_terms(total, self.context) if total.is_Add else total.args):
            negative = is_negative(term)
            number, rest = term.as_coeff_Mul()
            if negative and rest.is_Add:  # SymPy would multiply it out
                box = self(sp.Mul(-number, rest, evaluate=False)) if number != -1 else bracketed(self(rest))
            else:
                box = self(-term if negative else term)
                is_grouped = negative or isinstance(term, display.Held) or (k and box.tex.startswith("-"))
                box = tight(box, PRODUCT) if is_grouped else box
            found.append(row(sign("−" if negative else "+") if k else MINUS if negative else EMPTY, box))
        return found

    def _print_Terms(self, total: sp.Expr) -> Box:
        return row(*self._signed_terms(total), level=SUM)

    def _print_Add(self, total: sp.Add) -> Box:
        numbers = [term.as_coeff_Mul()[0] for term in total.args]
        if all(n.is_Rational for n in numbers) and not total.has(sp.Function, display.Inert):
            common = sp.Rational(math.gcd(*(n.p for n in numbers)), math.gcd(*(n.q for n in numbers)))
            if self.context.spaces and sum(n.q == 2 for n in numbers) > 1 and all(n.q < 3 for n in numbers):
                falls_with_n = any(str(-2 * term) == "n" for term in total.args)
                common = -sp.S.Half if falls_with_n else sp.S.Half  # as in v^(-(n - p + 2)/2)
            common = -abs(common) if all(n < 0 for n in numbers) else common
            if common != 1 and all(not t.as_numer_denom()[1].free_symbols for t in total.args):
                return self._print_Mul(
                    sp.Mul(common, sp.Add(*(t / common for t in total.args)), evaluate=False)
                )
        return self._print_Terms(total)

    def _squares(self, expr: sp.Expr) -> set[sp.Basic]:
        return set(filter(self.is_square, expr.free_symbols))

    def _print_Mul(self, expr: sp.Expr) -> Box:
        form = set_out(expr, self.focus, self._squares(expr), self.context)
        parts = [self.power(*power) for power in form.after]
        if form.below and self.inline and parts:
            parts = [self._fraction([*form.above, *form.after], form.below)]
        elif form.below:
            parts.insert(0, self._fraction(form.above, form.below))
        parts[:0] = self._in_front(form)
        box = self._side_by_side(parts)
        return row(MINUS, tight(box, PRODUCT), level=SUM) if form.negative else box

    _print_Pow = _print_exp = _print_Mul

    def _fraction(self, above: list[Power], below: list[Power]) -> Box:
        flat = self.but(inline=True)  # no fraction is stacked inside another
        top, bottom = (self._side_by_side([flat.power(*p) for p in side]) for side in (above, below))
        return boxes.fraction(top, bottom, inline=self.inline)

    def _in_front(self, form: Arrangement) -> list[Box]:
        return [tight(self.power(*power), PRODUCT) for power in form.before]

    def _print_SideBySide(self, product: sp.Expr) -> Box:
        first, *others = product.args
        factors = [
            self(factor) for factor in (-first if is_negative(first) else first, *others) if factor != 1
        ]
        factors = [bracketed(f, "[]") if f.level == SUM and "(" in f.tex else f for f in factors]
        box = self._side_by_side(factors)
        return row(MINUS, tight(box, PRODUCT), level=SUM) if is_negative(first) else box

    def _side_by_side(self, factors: list[Box]) -> Box:
        if len(factors) < 2:
            return factors[0] if factors else self(1)
        parts: list[Box] = []
        for factor in factors:
            factor = bracketed(factor) if factor.slashed and self.inline else tight(factor, PRODUCT)
            if parts and parts[-1].tex.startswith(
                (r"\sum", r"\prod")
            ):  # or this would seem to be under its sign
                parts[-1], factor = (
                    bracketed(parts[-1]),
                    bracketed(factor) if factor.tex.startswith(r"\sum") else factor,
                )
            if parts and parts[-1].slashed:
                parts[-1] = boxes.wrapped("#", parts[-1], text="({})")
            if parts and re.match(r"\d|\\frac", factor.tex) and not parts[-1].tex.startswith(r"\binom"):
                parts.append(sign("·"))
            elif parts and (parts[-1].tex.endswith("!") or r"\mathrm" in parts[-1].tex[:8] + factor.tex[:8]):
                parts.append(Box(r"\,", " ", 0.2))
            elif parts and _needs_space(parts[-1].text, factor.text):
                parts.append(Box("", " ", 0.1))
            parts.append(factor)
        return row(*parts, level=PRODUCT)

    def power(self, base: sp.Expr, exponent: sp.Expr) -> Box:
        if exponent == 1:
            return self(base)
        if base is sp.E:
            small = self.small(exponent)
            if small.width <= _LONGEST_EXPONENT and not small.tall and not _is_deep(exponent):
                return boxes.superscript(self(base), small)
            return call(upright("exp"), self.but(focus=set())(matrices.halved(exponent)), pair="{}")
        if self.is_square(base) and (exponent.is_Integer or abs(exponent) == sp.S.Half):
            stem = self._named(base.name[:-1])
            return stem if exponent == sp.S.Half else boxes.superscript(stem, self.small(2 * exponent))
        if exponent == sp.S.Half:
            return boxes.root(self.but(focus=set())(base))
        if base.is_Add and base.is_number and exponent.is_even and base.is_negative:
            base = -base
        if (
            isinstance(base, sp.sin | sp.cos | sp.tan | sp.cosh | sp.sech)
            and exponent.is_Integer
            and exponent > 0
        ):
            return self._bare(boxes.superscript(upright(type(base).__name__), self(exponent)), base.args[0])
        return boxes.superscript(self(base), self.small(exponent))

    def _print_Factors(self, product: sp.Expr) -> Box:
        return row(*self.chunks(product), level=PRODUCT)

    def _print_InOrder(self, product: sp.Expr) -> Box:
        return separated((tight(self(part), PRODUCT) for part in product.args), Box(r"\,", " ", 0.2)).at(
            PRODUCT
        )

    def _print_Transposed(self, matrix: sp.Expr) -> Box:
        inner = self(matrix.args[0])
        return matrices.transposed(inner if len(inner.text) == 1 else bracketed(inner))

    def _print_Held(self, held: sp.Expr) -> Box:
        return self(held.args[0])

    def _print_Braced(self, braced: sp.Expr) -> Box:
        inner, caption = self(braced.args[0]), words(braced.args[1].name)
        extra = max(0, 0.75 * caption.width - inner.width)
        return boxes.wrapped(rf"\underbrace{{#}}_{{{caption.tex}}}", inner, extra)

    # Functions

    def _bare(self, name: Box, argument: sp.Expr) -> Box:
        """log p, but log(1 − p)."""
        inner = self(argument)
        if ((argument.is_Atom or isinstance(argument, OfMatrix)) and inner.level >= POWER) or isinstance(
            argument, sp.Indexed | arrays.Element | sp.binomial | display.Label | sp.Abs | sp.gamma
        ):
            return row(name, boxes.wrapped(" #", inner, 0.2, "({})"), level=PRODUCT)
        return call(name, inner).at(PRODUCT)

    def _print_Function(self, applied: sp.Function) -> Box:
        name, style, args = function_name(type(applied)), facts(applied).style, applied.args
        if isinstance(applied, sp.core.function.AppliedUndef):
            name = self._named(applied.name)
        if style == "bare":
            return self._bare(name, args[0])
        if style == "subscript":
            return call(boxes.subscript(name, self.small(args[0])), self(args[1]))
        if style == "inverse":
            name = boxes.superscript(name, self(-1))
        return call(name, *map(self.small if style == "letter" else self, args))

    _print_MinMaxBase = _print_Function

    def _print_LambertW(self, lambert: sp.LambertW) -> Box:
        name, (z, *branch) = letters("W"), lambert.args
        return call(boxes.subscript(name, self.small(branch[0])) if branch else name, self.small(z))

    def _print_Inverse(self, inverse: Inverse) -> Box:
        """As m(u), with any other variable that it depends on, and without the constants."""
        known = set(self.context.with_role("known"))
        others = (arg for arg in inverse.args[1:-1] if not arg.free_symbols <= known)
        return call(self._symbol(sp.Symbol(inverse.name)), *map(self.small, (inverse.args[-1], *others)))

    def _print_NormalCdf(self, phi: NormalCdf) -> Box:
        return call(symbol_box("Phi"), self(phi.args[0]))

    def _print_polygamma(self, psi: sp.polygamma) -> Box:
        return call(names.primed(symbol_box("psi"), psi.args[0], self), self.small(psi.args[1]))

    def _print_hyper(self, series: sp.hyper) -> Box:
        p, q = len(series.ap), len(series.bq)
        groups = [separated(map(self.small, part)) for part in (series.ap, series.bq, [series.argument])]
        return call(Box(rf"\,{{}}_{p}F_{q}", f"{p}F{q}", 1.6), separated(groups, Box("; ", "; ", 0.5)))

    def _print_Abs(self, absolute: sp.Abs) -> Box:
        inner = absolute.args[0]
        return bracketed(
            call(upright("det"), self(inner.args[0])) if isinstance(inner, Determinant) else self(inner), "||"
        )

    def _print_floor(self, floor: sp.floor) -> Box:
        return boxes.wrapped(r"\left\lfloor #\right\rfloor", self(floor.args[0]), 1.2, "⌊{}⌋").at(ATOM)

    def _print_ceiling(self, ceiling: sp.ceiling) -> Box:
        return boxes.wrapped(r"\left\lceil #\right\rceil", self(ceiling.args[0]), 1.2, "⌈{}⌉").at(ATOM)

    def _print_factorial(self, factorial: sp.factorial) -> Box:
        return row(tight(self.small(factorial.args[0]), ATOM), letters("!"), level=POWER)

    def _print_binomial(self, binomial: sp.binomial) -> Box:
        n, k = map(self.small, binomial.args)
        return Box(
            rf"\binom{{{n.tex}}}{{{k.tex}}}",
            f"C({n.text}, {k.text})",
            max(n.width, k.width) + 1.6,
            ATOM,
            True,
        )

    def _print_Indicator(self, indicator: sp.Expr) -> Box:
        return call(letters(r"\mathbf{1}", "1"), self.small(indicator.args[0]), pair="{}")

    def _print_Piecewise(self, piecewise: sp.Piecewise) -> Box:
        (first, condition), *others = piecewise.args
        if first == 1 and others == [(0, True)]:
            return self._print_Indicator(display.Indicator(condition))
        when = lambda holds: words("otherwise") if holds is sp.true else row(words("if "), self.small(holds))  # noqa: E731
        return boxes.grid([[self(piece), when(holds)] for piece, holds in piecewise.args], "cases")

    def _print_MatrixBase(self, matrix: sp.MatrixBase) -> Box:
        return boxes.grid([[self(entry) for entry in line] for line in matrix.tolist()], "pmatrix")

    _print_ImmutableDenseMatrix = _print_MatrixBase

    def _print_Tabulated(self, table: display.Tabulated) -> Box:
        return boxes.table([[self.small(cell) for cell in line] for line in table.args])

    def _print_Str(self, word: Str) -> Box:
        return letters(r"\dots", "…") if word.name == "…" else words(word.name)

    def _print_Tuple(self, items: sp.Tuple) -> Box:
        return bracketed(separated(map(self, items)))

    def _print_tuple(self, items: tuple[Printable, ...]) -> Box:
        return separated(map(self, items))

    # Calculus

    def _print_Integral(self, integral: sp.Integral) -> Box:
        box = tight(self.but(focus=set(integral.variables))(integral.function), PRODUCT)
        for x, low, high in integral.limits:
            a, b, variable = self.small(low), self.small(high), self(x)
            front = Box(
                rf"\int_{{{a.tex}}}^{{{b.tex}}} ",
                f"∫[{a.text}, {b.text}] ",
                1.3 + 0.75 * max(a.width, b.width),
                tall=True,
            )
            box = row(front, box, Box(r"\,\mathrm{d}", " d", 0.8), variable, level=PRODUCT)
        return box

    def _big(self, tex: str, text: str, term: sp.Expr, limits: Iterable[sp.Tuple]) -> Box:
        box = tight(self(term), PRODUCT)
        for index, low, high in limits:
            a, b = row(self(index), letters("="), self.small(low)), self.small(high)
            width = max(1.7, 0.75 * a.width, 0.75 * b.width) + 0.3
            box = row(
                Box(rf"{tex}_{{{a.tex}}}^{{{b.tex}}} ", f"{text}[{a.text}..{b.text}] ", width, tall=True),
                box,
                level=PRODUCT,
            )
        return box

    def _print_Sum(self, total: sp.Sum) -> Box:
        return self._big(r"\sum", "Σ", total.function, total.limits)

    def _print_IndexSum(self, total: arrays.OverIndex) -> Box:
        return self._big(r"\sum", "Σ", total.term, [total.limits])

    def over_an_index(self, term: sp.Expr, limits: sp.Tuple) -> Box:
        return self._big(r"\sum", "Σ", term, [limits])

    def _print_IndexProduct(self, product: arrays.OverIndex) -> Box:
        return self._big(r"\prod", "Π", product.term, [product.limits])

    def _print_OverIndex(self, extreme: arrays.OverIndex) -> Box:
        name = boxes.subscript(function_name(extreme.combine), self(extreme.limits[0]))
        return row(name, Box(" ", " ", 0.2), tight(self(extreme.term), PRODUCT), level=PRODUCT)

    def _print_Blocks(self, matrix: arrays.Blocks) -> Box:
        def block(entry: sp.Expr, above: tuple[arrays.Index, ...], beside: tuple[arrays.Index, ...]) -> Box:
            shared = [index for index in above if index in beside]
            if entry == 0 or not (indices := shared or [*above, *beside]):
                return self(entry)
            places = separated((self(index.symbol) for index in indices), EMPTY)
            return (
                call(boxes.subscript(upright("diag"), places), self(entry))
                if shared
                else boxes.subscript(bracketed(self(entry), "[]"), places)
            )

        cells = [
            [block(matrix.typical[a, b], above, beside) for b, beside in enumerate(matrix.rows)]
            for a, above in enumerate(matrix.rows)
        ]
        return boxes.grid(cells, "pmatrix") if len(cells) > 1 else cells[0][0]

    def _print_SumOver(self, total: SumOver) -> Box:
        x = row(self(total.args[1]), sign("∈"), bracketed(separated(map(self.small, total.args[2])), "{}"))
        front = Box(rf"\sum_{{{x.tex}}} ", f"Σ[{x.text}] ", max(2.0, 0.7 * x.width), tall=True)
        return row(front, tight(self(total.args[0]), PRODUCT), level=PRODUCT)

    def _print_Product(self, product: sp.Product) -> Box:
        return self._big(r"\prod", "Π", product.function, product.limits)

    def _print_DataProduct(self, product: DataProduct) -> Box:
        return self(product.by_name())

    def _print_SampleMax(self, extreme: display.SampleMax) -> Box:
        name = boxes.subscript(function_name(extreme.pick), self(extreme.args[1][0]))
        return row(name, Box(" ", " ", 0.2), self(extreme.args[0]), level=PRODUCT)

    def _print_Expectation(self, mean: sp.Expr) -> Box:
        return call(
            self.notation.letter("expectation"), self.but(random=True, focus=set())(mean.args[0]), pair="[]"
        )

    def derivative(self, inner: Box | None, by: Iterable[sp.Expr], d: Box | None = None) -> Box:
        """∂²f/∂x∂y, or without `inner` the operator alone."""
        by, d = list(by), d or letters(r"\partial", "∂")
        top = row(d if len(by) == 1 else boxes.superscript(d, self(len(by))), inner or EMPTY)
        if len(by) == 2 and self.context.space_of(by[1]) is not None:
            return boxes.fraction(
                top, row(d, self(by[0]), d, matrices.transposed(self(by[1]))), inline=self.inline
            )
        counts = {x: by.count(x) for x in by}
        bottom = row(
            *(row(d, self(x) if k == 1 else boxes.superscript(self(x), self(k))) for x, k in counts.items())
        )
        return boxes.fraction(top, bottom, inline=self.inline)

    def _print_Partial(self, partial: sp.Expr) -> Box:
        inner = self(partial.args[0])
        return self._side_by_side(
            [self.derivative(None, partial.args[1:]), bracketed(inner) if inner.slashed else inner]
        )

    def _print_Derivative(self, derivative: sp.Derivative) -> Box:
        inner, by = derivative.expr, [x for x, k in derivative.variable_count for _ in range(k)]
        if isinstance(inner, sp.Function) and len(inner.args) == 1 and inner.args[0] == by[0]:
            name = (
                function_name(type(inner)) if type(inner) in FUNCTIONS else symbol_box(type(inner).__name__)
            )
            return call(names.primed(name, sp.Integer(len(by)), self), self(by[0]))
        return self(display.Partial(inner, *by))

    def _print_Slope(self, slope: sp.Function) -> Box:
        name, orders, *arguments = slope.args
        letter = function_name(getattr(sp, name.name))
        marked = (
            names.primed(letter, orders[0], self)
            if len(orders) == 1
            else boxes.superscript(letter, self(orders))
        )
        return call(marked, *map(self, arguments))

    def _print_Subs(self, subs: sp.Subs) -> Box:
        if (slope := as_slope(subs)) is not None:
            return self(slope)
        where = separated(
            row(self(x), letters("="), self.small(v)) for x, v in zip(subs.variables, subs.point, strict=True)
        )
        return boxes.subscript(bracketed(self(subs.expr), "[]"), where)

    def _print_Limit(self, limit: sp.Limit) -> Box:
        term, x, point, _ = limit.args
        under = row(self(x), sign("→"), self.small(point))
        front = Box(rf"\lim_{{{under.tex}}} ", f"lim[{under.text}] ", max(1.6, 0.75 * under.width))
        return row(front, tight(self(term), PRODUCT), level=PRODUCT)

    def _print_Det(self, determinant: sp.Expr) -> Box:
        inner = self(determinant.args[0])
        return row(
            upright("det"),
            Box(" ", " ", 0.2),
            bracketed(inner) if isinstance(determinant.args[0], display.InOrder) else inner,
            level=PRODUCT,
        )

    # Conditions

    def _print_Relational(self, relation: sp.Rel) -> Box:
        if relation.lhs.is_number and not relation.rhs.is_number:
            relation = relation.reversed
        return row(self(relation.lhs), sign(_COMPARISONS[type(relation)]), self(relation.rhs), level=SUM)

    def _print_And(self, both: sp.And) -> Box:
        if len(both.args) == 2 and all(isinstance(c, sp.Lt | sp.Le | sp.Gt | sp.Ge) for c in both.args):
            for a, b in (both.args, both.args[::-1]):
                if a.gts == b.lts and not a.gts.is_number:  # 0 < y < n
                    first, second = (sign("<" if isinstance(c, sp.Lt | sp.Gt) else "≤") for c in (a, b))
                    return row(self(a.lts), first, self(a.gts), second, self(b.gts), level=SUM)
        return separated(
            (bracketed(self(c)) if isinstance(c, sp.Or) else self(c) for c in both.args), words(" and ")
        )

    def _print_Or(self, either: sp.Or) -> Box:
        return separated(
            map(self, either.args), row(boxes.COMMA, words("or ")) if either.has(sp.And) else words(" or ")
        )

    def _print_Assumed(self, assumed: display.Assumed) -> Box:
        return row(self(assumed.args[0]), words(" throughout") if assumed.args[1] else EMPTY, level=SUM)

    def _print_IsFinite(self, finite: display.IsFinite) -> Box:
        in_full = self(finite.doit())
        return in_full if in_full.width < _WIDEST_CONDITION else words("that its integral converges")

    def _print_BooleanAtom(self, truth: sp.Basic) -> Box:
        return words("always" if truth else "never")

    def _print_Not(self, negation: sp.Not) -> Box:
        return row(words("not "), bracketed(self(negation.args[0])))
