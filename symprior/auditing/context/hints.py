"""The comments in which an author tells the audit what the notes leave unsaid."""

from __future__ import annotations

import re

import sympy as sp

from symprior.auditing.context.facts import Notebook
from symprior.auditing.context.gathering import Gatherer
from symprior.auditing.documents.sources import HINT
from symprior.core.errors import InputError
from symprior.parsing.calls import parse_laws
from symprior.parsing.formulas import Vocabulary
from symprior.parsing.latex.nodes import Node, name, number, with_keywords
from symprior.parsing.latex.tokens import place_of
from symprior.parsing.tables import parse_map, parse_table
from symprior.probability import families

_WORDS = ("over", "known", "model", "let", "check", "skip")
_MARKS = ("bar", "hat", "tilde", "star")


def take_hint(hint: str, notebook: Notebook) -> str:
    """File what it says, and return its first word."""
    word, _, rest = hint.removeprefix(HINT).strip().partition(" ")
    place = place_of(hint)
    try:
        if word not in _WORDS:
            raise InputError(f"A hint starts with one of {', '.join(_WORDS)}.")
        if bool(rest.strip()) == (word in ("check", "skip")):
            raise InputError(
                f"{word} takes nothing after it." if rest.strip() else f"{word} needs something after it."
            )
        if rest:
            _file(word, rest.strip(), Gatherer.at(notebook, place, hint, is_hint=True))
    except InputError as error:
        where = f"Line {place.line}" + (f" of {place.file}" if place.file else "")
        raise InputError(f"{where} has a hint that cannot be read. {error}") from None
    return word


def _file(word: str, text: str, gatherer: Gatherer) -> None:
    if word == "let":
        formulas, squares = parse_map(text, Vocabulary(has_entries=True))
        for symbol, formula in formulas.items():
            gatherer.define(_subject(symbol, squares), _formula(formula))
    elif word == "model":
        if not (laws := parse_laws(text, Vocabulary())) or not all(law.has_variables for law in laws):
            raise InputError("Write it as model y ~ Binomial(n, p).")
        for call in (law.call() for law in laws):
            _, law = families.bind(call, 1)
            node = with_keywords(law.name, **{key: _formula(value) for key, value in law.args.items()})
            for symbol in call.variables.sets:
                gatherer.law(_subject(symbol, call.variables.squares), [node], True)
    else:
        table = parse_table(text)
        subjects = {_subject(symbol, table.squares): values for symbol, values in table.sets.items()}
        for subject, values in subjects.items():
            if values is not None:
                gatherer.condition(subject, Node("relation", (subject, Node("set", value=values)), "in"))
        if word == "over":
            gatherer.notebook.variables = tuple(subjects)


def _formula(expr: sp.Expr) -> Node:
    """Its names are its args, and its value is a function of theirs."""
    if isinstance(expr, sp.Sum | sp.Product | sp.Integral):
        *inner, (variable, low, high) = expr.limits
        body = expr.func(expr.function, *inner) if inner else expr.function
        return Node(type(expr).__name__.lower(), tuple(map(_formula, (body, variable, low, high))))
    if isinstance(expr, sp.Indexed):
        return name(expr.base.name, *map(_formula, expr.indices))
    if expr.is_Symbol or expr.is_Integer:
        return name_of(expr.name) if expr.is_Symbol else number(expr)
    if not expr.has(sp.Sum, sp.Product, sp.Integral, sp.Indexed):
        symbols = sorted(expr.free_symbols, key=str)
        return Node("formula", tuple(map(_formula, symbols)), value=sp.Lambda(tuple(symbols), expr))
    return Node("formula", tuple(map(_formula, expr.args)), value=expr.func)


def _subject(symbol: sp.Symbol, squares: set[str]) -> Node:
    is_square = symbol.name[:-1] in squares and symbol.name.endswith("2")
    return Node("pow", (name_of(symbol.name[:-1]), number(2))) if is_square else name_of(symbol.name)


def name_of(spelling: str) -> Node:
    """The LaTeX name that is so spelt in the text syntax: mu0, x_bar, kappa_n."""
    stem, *parts = re.split(r"_|(?<=[A-Za-z])(?=\d)", spelling)
    below = (number(p) if p.isdecimal() else name(p) for p in parts if p and p not in _MARKS)
    return name("_".join([stem, *(p for p in parts if p in _MARKS)]), *below)
