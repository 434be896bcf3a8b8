"""Names, sets and laws: what stands in a line or a sentence without being a formula."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Protocol, TypeAlias

import sympy as sp
from sympy.core.symbol import Str

from symprior.core.context import Context
from symprior.core.display import At, Label, Member, NamedLaw, Relation
from symprior.core.domains import Domain, Span
from symprior.core.errors import InputError
from symprior.core.matrices import Space
from symprior.rendering import boxes
from symprior.rendering.boxes import (
    COMMA,
    POWER,
    SUM,
    Box,
    bracketed,
    call,
    letters,
    row,
    separated,
    sign,
    upright,
    words,
)
from symprior.rendering.laws import Conventions, law_box
from symprior.rendering.notation import Notation

Printable: TypeAlias = sp.Basic | Relation | Member | NamedLaw | int | tuple
_DOTS = letters(r"\dots", "…")
_PLAIN_LETTERS = {
    "block": "h",
    "rise": "r",
    "part": "A",
    "kernel": "g",
    "factor": "h",
    "other": "q",
    "cumulative": "F",
    "observed": "J",
    "curvature-at": "H",
    "base": "h",
    "log-partition": "A",
    "statistic": "T",
    "region": "C",
}
_SPARE_LETTERS = {"evidence": "f", "normaliser": "C"}  # for when the model has an m or a Z of its own
_PRIORS = {"prior": "", "jeffreys": "J", "independence": "IJ", "reference": "R", "laplace": "N"}


class FormulaPrinter(Protocol):
    """What sets the formulas inside a name."""

    context: Context
    notation: Notation
    inline: bool
    conventions: Conventions

    def __call__(self, item: Printable) -> Box: ...
    def by_name(self, item: Printable) -> Box: ...
    def rounds(self, item: Printable) -> bool: ...
    def small(self, item: Printable) -> Box: ...
    def but(self, *, inline: bool, random: bool) -> FormulaPrinter: ...
    def is_square(self, symbol: sp.Basic) -> bool: ...
    def derivative(self, inner: Box | None, by: Iterable[sp.Expr], d: Box | None = None) -> Box: ...


def printed(item: Printable, printer: FormulaPrinter) -> Box:
    if isinstance(item, Label):
        return _label(item, printer)
    if isinstance(item, At):
        values = dict(zip(item.args[1], item.args[2], strict=True))
        if isinstance(item.args[0], Label) and _PRIORS.get(item.args[0].kind):
            return _label(item.args[0], printer)  # its subscript is taken; the inverse is stated just above
        if isinstance(item.args[0], Label):  # π_p(g(φ)): the subscript says which density is meant
            return _label(item.args[0], printer, values)
        return printer(sp.Subs(*item.args))
    if isinstance(item, Relation):
        relation = "≈" if item.sign == "=" and printer.rounds(item) else item.sign
        return row(printer.by_name(item.left), sign(relation), printer(item.right), level=SUM)
    if isinstance(item, Member):
        return _member(printer(item.symbol), item.values, printer)
    if isinstance(item, NamedLaw):
        law = law_box(item, printer.small, printer.conventions)
        return row(law, words(", truncated to "), printer(item.within), level=SUM) if item.within else law
    if isinstance(item, sp.Contains):
        return _member(printer(item.args[0]), item.args[1], printer)
    raise InputError(f"symprior cannot typeset {type(item).__name__}.")


def primed(name: Box, order: sp.Expr, printer: FormulaPrinter) -> Box:
    if order.is_Integer and order <= 2:
        return row(name, Box("'" * order, ("", "′", "″")[order], 0.3 * int(order)))
    return boxes.superscript(name, bracketed(printer.small(order))).at(boxes.ATOM)


def _label(name: Label, printer: FormulaPrinter, values: dict[sp.Basic, sp.Basic] | None = None) -> Box:
    kind, notation = name.kind, printer.notation
    of = [printer.small(x.xreplace(values or {})) for x in name.of]
    given = [printer.small(x.xreplace(values or {})) for x in name.given]
    index = [printer.small(x) for x in name.index]
    inside = row(separated(of), *([sign("|"), separated(given)] if given else [])) if of else boxes.EMPTY
    if kind == "prior" and index and isinstance(name.index[0], Str):  # π(θ | data), with no symbol for them
        return call(notation.letter("prior"), row(separated(of), sign("|"), separated([*given, *index])))
    if kind == "share":  # its array only tells it from another array's
        return boxes.subscript(letters("Z"), separated(index, boxes.EMPTY))
    if kind == "estimate":
        hats = [_hatted(x, printer) for x in name.of]
        return row(bracketed(separated(hats)), Box(r"^{\top}", "ᵀ", 0.6)) if hats[1:] else hats[0]
    if kind == "natural":
        return call(letters(r"\eta", "η"), inside)
    if kind == "bayes-factor":
        return boxes.subscript(letters("B"), letters("12"))
    if kind == "precision":
        return call(letters("H"), upright("mode"))
    if kind == "spread":
        return letters(r"\Sigma", "Σ")
    if kind in ("profile-density", "profile-likelihood"):
        letter = notation.letter("prior" if kind == "profile-density" else "likelihood")
        return call(boxes.subscript(letter, upright("p")), inside)
    if kind == "best":
        return of[0]
    if kind == "divergence":
        first, second = (_letter(own.kind, 1, printer) for own in name.index)
        return call(upright("KL"), row(first, letters(r"\,\|\,", " ‖ "), second))
    if kind == "unnamed":
        return boxes.EMPTY
    if kind in ("answer", "claim"):
        return words(kind)
    if kind == "user":
        return (
            call(row(index[0], Box("'" * len(index[1:]), "′" * len(index[1:]), 0.3)), inside)
            if of
            else index[0]
        )
    if kind == "conditional":
        return inside
    if kind == "slope":
        likelihood = notation.letter("log-likelihood")
        return (
            call(primed(likelihood, sp.Integer(len(index)), printer), inside)
            if len(of) == 1 and not printer.context.spaces
            else printer.derivative(likelihood, name.index)
        )
    if kind == "gradient":
        return row(boxes.subscript(letters(r"\nabla", "∇"), separated(of)), notation.letter("log-likelihood"))
    if kind == "slopes":
        return letters(r"\boldsymbol{J}", "J")
    if kind == "curvature":
        return row(
            boxes.superscript(letters(r"\mathrm{d}", "d"), printer(2)), notation.letter("log-likelihood")
        )
    if kind in ("jacobian", "derivative"):
        return _jacobian(name, printer) if kind == "derivative" else bracketed(_jacobian(name, printer), "||")
    if kind == "argument":
        return index[0]
    if kind in ("mean", "variance", "covariance", "entropy", "mode", "probability", "bound"):
        word = {"mean": notation.letter("expectation"), "probability": notation.letter("probability")}.get(
            kind
        )
        words_for = {"variance": "Var", "covariance": "Cov", "entropy": "H", "mode": "mode", "bound": "CRB"}
        inside = row(
            separated(map(printer.but(random=not given, inline=True), name.of)),
            *([sign("|"), separated(given)] if given else []),
        )
        return call(word or upright(words_for[kind]), inside, pair="[]" if kind == "mean" else "()")
    letter = _letter(kind, len(of), printer)
    if (values and kind in _PRIORS and not _PRIORS[kind]) or (
        values and kind == "density" and not name.given
    ):
        index = [printer.small(x) for x in name.of]
    if _PRIORS.get(kind):
        index = [letters(_PRIORS[kind])]
    if index:
        letter = boxes.subscript(
            letter, separated(index, COMMA if any(i.level == POWER for i in index) else boxes.EMPTY)
        )
    return call(letter, inside) if of else letter


def _hatted(x: sp.Expr, printer: FormulaPrinter) -> Box:
    """The hat goes on the letter, and not over its subscript or its square."""
    own = printer(x)
    letter, rest = re.fullmatch(r"(\\[A-Za-z]+(?:\{[^{}]*\})?|[A-Za-z]|)(.*)", own.tex, re.DOTALL).groups()  # type: ignore[union-attr]
    tex = rf"\hat{{{letter}}}{rest}" if letter else rf"\widehat{{{rest}}}"
    return replace(own, tex=tex, text=own.text[0] + "\u0302" + own.text[1:])


def _letter(kind: str, count: int, printer: FormulaPrinter) -> Box:
    if kind in (*_PRIORS, "route"):
        return printer.notation.letter("prior")
    if kind in _PLAIN_LETTERS:
        return letters(_PLAIN_LETTERS[kind])
    letter = printer.notation.letter("information" if kind == "entry" else kind)
    if letter.text in printer.context.named and kind not in printer.notation.names:
        letter = letters(_SPARE_LETTERS.get(kind, letter.tex), _SPARE_LETTERS.get(kind, letter.text))
    return boxes.wrapped(r"\boldsymbol{#}", letter) if kind == "information" and count > 1 else letter


def _jacobian(name: Label, printer: FormulaPrinter) -> Box:
    old = [boxes.subscript(printer(x), printer(name.index[0])) if name.index else printer(x) for x in name.of]
    if len(old) == 1:
        return printer.derivative(old[0], name.given, letters(r"\mathrm{d}", "d"))
    top, bottom = (call(letters(r"\partial", "∂"), *side) for side in (old, map(printer, name.given)))
    return boxes.fraction(top, bottom, inline=printer.inline)


def _member(x: Box, values: sp.Set, printer: FormulaPrinter) -> Box:
    if isinstance(values, Space):
        return row(x, sign("∈"), printer(values), level=SUM)
    if isinstance(values, sp.ImageSet):
        (k,), counts = values.lamda.variables, Domain.from_set(values.base_set)
        first, second, last = (values.lamda.expr.xreplace({k: n}) for n in (sp.S.Zero, sp.S.One, counts.high))
        end = [] if counts.high == sp.oo else [printer(last)]
        return _one_of(x, [printer(first), printer(second), _DOTS, *end])
    domain = Domain.from_set(values)
    if domain.discrete:
        if (domain.low, domain.high) == (-sp.oo, sp.oo) and len(domain.spans) == 1:
            return row(x, sign("∈"), letters(r"\mathbb{Z}", "ℤ"), level=SUM)
        points = [box for span in domain.spans for box in _points(span, printer)]
        return _one_of(x, points if len(points) <= 12 else [*points[:8], _DOTS, points[-1]])
    if (
        len(domain.spans) == 2
        and (domain.low, domain.high) == (-sp.oo, sp.oo)
        and domain.spans[0].high == domain.spans[1].low
    ):
        return row(x, sign("≠"), printer(domain.spans[0].high), level=SUM)
    return separated((_between(x, span, printer) for span in domain.spans), words(" or "))


def _one_of(x: Box, points: list[Box]) -> Box:
    return row(x, sign("∈"), bracketed(separated(points), "{}"), level=SUM)


def _points(span: Span, printer: FormulaPrinter) -> list[Box]:
    count = (span.high - span.low) / span.step + 1
    if count.is_Integer and count <= 4:
        return [printer(span.low + k * span.step) for k in range(count)]
    if span.low == -sp.oo:
        return [_DOTS, printer(span.high - span.step), printer(span.high)]
    end = [] if span.high == sp.oo else [printer(span.high)]
    return [printer(span.low), printer(span.low + span.step), _DOTS, *end]


def _between(x: Box, span: Span, printer: FormulaPrinter) -> Box:
    if (span.low, span.high) == (-sp.oo, sp.oo):
        return row(x, sign("∈"), letters(r"\mathbb{R}", "ℝ"), level=SUM)
    if span.high == sp.oo:
        return row(x, sign("≥" if span.low_closed else ">"), printer(span.low), level=SUM)
    lower = [] if span.low == -sp.oo else [printer(span.low), sign("≤" if span.low_closed else "<")]
    return row(*lower, x, sign("≤" if span.high_closed else "<"), printer(span.high), level=SUM)
