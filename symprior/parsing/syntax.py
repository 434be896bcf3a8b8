"""The grammar, and the limits on what it reads."""

from __future__ import annotations

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol

from symprior.base.errors import InputError

if TYPE_CHECKING:
    from lark import Lark, Token, Tree

LONGEST_TEXT = 10_000
DEEPEST_NESTING = 40

_GRAMMAR = r"""
start: item (_SEPARATOR item)*
?item: chain | sum _IN sum [_DOTS sum] -> member | sum KIND -> kind
?chain: sum (RELATION sum)*
?sum: term (SIGN term)*
?term: signed ((TIMES | OVER) signed)*
?signed: SIGN signed -> negated | adjacent
?adjacent: power+
?power: postfix (_RAISE exponent)?
?exponent: SIGN exponent -> negated | power
?postfix: atom | postfix BANG -> factorial | postfix SUPERSCRIPT -> superscript
?atom: NUMBER -> number | NAME -> name | group | FUNCTION group -> call | ROOT atom -> root
     | INDEXED group -> entry | _OPEN_BAR sum _CLOSE_BAR -> absolute
group: OPEN chain (_SEPARATOR chain)* CLOSE

NUMBER: /([0-9]+(\.(?!\.)[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?(?![½⅓⅔¼¾])|[½⅓⅔¼¾]/
NAME: /[A-Za-zΑ-ω][\u0302-\u0304]|[ȳỹŷẑ]|[A-Za-z][A-Za-z0-9_₀-₉]*|[Α-ωϕϑϵµ](_[A-Za-z0-9]+|[0-9₀-₉]*)|[∞ℝℕℤ]/
DERIVATIVE.2: /[d∂](\/[d∂] ?([A-Za-z]\w*|[Α-ω])|(\^2|²)\/[d∂] ?([A-Za-z]+|[Α-ω])(\^2|²))(?=\s*[(\[{])/
SUPERSCRIPT: /⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+/
RELATION.2: /<=|>=|!=|==|[<>=≤≥≠∝]/
SIGN: /[-+−–]/
_RAISE.2: "^" | "**"
TIMES: /[*×·⋅∗]/
OVER: /[\/÷]/
BANG: "!"
ROOT: "√"
_DOTS.2: /\.\.\.?|…/
_SEPARATOR: /[,;]/
_IN: "∈"
OPEN: /[(\[{]/
CLOSE: /[)\]}]/
BAR: "|"
%declare FUNCTION INDEXED KIND _OPEN_BAR _CLOSE_BAR
%ignore /[\s\ufeff\u200b]+/
"""
_KEYWORDS = {"in": "_IN", "and": "_SEPARATOR", "real": "KIND", "positive": "KIND", "integer": "KIND"}
_ACCENTS = {"\u0302": "_hat", "\u0303": "_tilde", "\u0304": "_bar"}
_WITHOUT_BRACKETS = ("log", "ln", "sin", "cos", "tan")
_OPERAND_ENDS = ("NAME", "NUMBER", "CLOSE", "_CLOSE_BAR", "BANG", "SUPERSCRIPT")


def error_at(text: str, position: int, message: str) -> InputError:
    """An error that shows the place, with a caret under it."""
    start = max(0, position - 40)
    shown = "".join(c if c.isprintable() else " " for c in text[start : position + 30])
    return InputError(f"{message}\n    {shown}\n    {' ' * (position - start)}^")


def plain_name(spelling: str) -> str:
    """λ is lambda, and σ₁ is sigma1."""
    spelling = unicodedata.normalize("NFKD", "".join(spelling))  # a plain str, and not the lexer's token
    for mark, accent in _ACCENTS.items():
        spelling = spelling.replace(mark, "") + accent if mark in spelling else spelling
    greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (?:FINAL )?(\w+)", unicodedata.name(spelling[0], ""))
    if greek is None:
        return "oo" if spelling == "∞" else spelling
    letter = greek[2].lower().replace("lamda", "lambda")
    return (letter if greek[1] == "SMALL" else letter.capitalize()) + spelling[1:]


@functools.cache
def _parser() -> Lark:
    from lark import Lark  # loaded only when there is text to read

    class KeepRawTokens:
        always_accept = ("BAR", "DERIVATIVE")

        @staticmethod
        def process(stream: Iterator[Token]) -> Iterator[Token]:
            return stream

    return Lark(_GRAMMAR, parser="lalr", lexer="basic", propagate_positions=True, postlex=KeepRawTokens())


class Names(Protocol):
    """What the lexer must be told: f(x) from p(1 - p), and y[i] from p[1 - p]."""

    def is_function(self, name: str) -> bool: ...

    def is_entry(self, name: str, inside: list[str]) -> bool: ...


def parse(text: str, names: Names, start: int = 0, stop: int | None = None) -> list[Tree]:
    """The comma-separated items of text[start:stop]."""
    from lark import UnexpectedCharacters, UnexpectedToken

    if len(text) > LONGEST_TEXT:
        raise InputError(f"The text has {len(text):,} characters; the limit is {LONGEST_TEXT:,}.")
    part = " " * start + text[start:stop]
    try:
        tokens = _classified(list(_bracketed(list(_parser().lex(part)))), text, names)
        if not tokens:
            raise InputError("The text is empty.")
        reader = _parser().parse_interactive()
        for token in tokens:
            reader.feed_token(token)
        items = reader.feed_eof(tokens[-1]).children
    except UnexpectedCharacters as error:
        position = error.pos_in_stream or 0
        raise error_at(text, position, f"Syntax error: {part[position]!r} cannot be read here.") from None
    except UnexpectedToken as error:
        if error.token.type == "$END":
            raise error_at(text, len(part.rstrip()), "Syntax error: the text ends too soon.") from None
        message = f"Syntax error: {error.token.value!r} is not expected here."
        raise error_at(text, error.token.start_pos, message) from None
    _check_depth(items, text)
    return items


def _bracketed(tokens: list[Token]) -> Iterator[Token]:
    """Read "log p" as log(p), where nothing follows that could belong to the argument."""
    for k, token in enumerate(tokens):
        follows_function = k > 0 and tokens[k - 1] in _WITHOUT_BRACKETS and token.type in ("NAME", "NUMBER")
        ends_there = k + 1 == len(tokens) or tokens[k + 1].type in ("SIGN", "CLOSE", "RELATION", "_SEPARATOR")
        if follows_function and ends_there:
            yield from (token.update("OPEN", "("), token, token.update("CLOSE", ")"))
        else:
            yield token


def _classified(tokens: list[Token], text: str, names: Names) -> list[Token]:
    """Settle what the lexer cannot: keywords, function names, indices, and which bars open."""
    open_: list[Token] = []
    for k, token in enumerate(tokens):
        called = k + 1 < len(tokens) and tokens[k + 1].type == "OPEN"
        if token.type == "NAME" and token in _KEYWORDS:
            token.type = _KEYWORDS[token]
        elif token.type == "DERIVATIVE" or (
            token.type == "NAME" and called and names.is_function(plain_name(token))
        ):
            token.type = "FUNCTION"
        elif token.type == "NAME" and called and _is_indexed(tokens, k, names):
            token.type = "INDEXED"
        elif token.type == "BAR":
            closes = open_ and open_[-1] == "|" and tokens[k - 1].type in _OPERAND_ENDS
            token.type = "_CLOSE_BAR" if closes else "_OPEN_BAR"
        if token.type in ("OPEN", "_OPEN_BAR"):
            open_.append(token)
            if len(open_) > DEEPEST_NESTING:
                raise _too_deep(text, token.start_pos or 0)
        elif token.type in ("CLOSE", "_CLOSE_BAR") and open_:
            open_.pop()
    if open_:
        raise error_at(
            text, open_[-1].start_pos or 0, f"Syntax error: this {open_[-1].value!r} is never closed."
        )
    return tokens


def _is_indexed(tokens: list[Token], k: int, names: Names) -> bool:
    """Whether a name touches square brackets that hold what could be an index."""
    if tokens[k + 1] != "[" or tokens[k + 1].start_pos != tokens[k].end_pos:
        return False
    inside = list(itertools.takewhile(lambda token: token != "]", itertools.islice(tokens, k + 2, None)))
    is_whole = all(
        t.type in ("NAME", "SIGN", "TIMES", "_SEPARATOR") or t.isdecimal() or t == "[" for t in inside
    )
    used = [plain_name(token) for token in inside if token.type == "NAME"]
    return is_whole and names.is_entry(plain_name(tokens[k]), used if len(inside) > 1 else [])


def _check_depth(items: list[Tree], text: str) -> None:
    level = items
    for _ in range(3 * DEEPEST_NESTING):
        level = [child for tree in level for child in tree.children if hasattr(child, "children")]
    if level:
        raise _too_deep(text, level[0].meta.start_pos)


def _too_deep(text: str, position: int) -> InputError:
    return error_at(
        text, position, f"The formula is nested too deeply; the limit is {DEEPEST_NESTING} levels."
    )
