"""Text to tokens and to the trees of grammar.lark, within the limits on length and nesting."""

from __future__ import annotations

import functools
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol, cast

from symprior.core.errors import InputError

if TYPE_CHECKING:
    from lark import Lark, Token, Tree

LONGEST_TEXT = 10_000
DEEPEST_NESTING = 40

Start = Literal["items", "laws", "mixture"]

_KEYWORDS = {"in": "_IN", "and": "_SEPARATOR", "real": "KIND", "positive": "KIND", "integer": "KIND"}
_ACCENTS = {"\u0302": "_hat", "\u0303": "_tilde", "\u0304": "_bar"}
_WITHOUT_BRACKETS = ("log", "ln", "sin", "cos", "tan")
_AFTER_AN_ARGUMENT = ("SIGN", "CLOSE", "RELATION", "_SEPARATOR", "_DRAWN", "FAMILY")
_OPERAND_ENDS = ("NAME", "NUMBER", "CLOSE", "_CLOSE_BAR", "BANG", "SUPERSCRIPT", "TRANSPOSE")
_TRANSPOSES = ("'", "′", "’", "ᵀ", "⊤")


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


def branches(tree: Tree) -> list[Tree]:
    return [child for child in tree.children if child is not None and not isinstance(child, str)]


def leaves(tree: Tree) -> list[Token]:
    return [cast("Token", child) for child in tree.children if isinstance(child, str)]


def span(node: Tree | Token) -> tuple[int, int]:
    place = node if isinstance(node, str) else node.meta
    return place.start_pos or 0, place.end_pos or 0


class _KeepRawTokens:
    """Lark drops the terminals that no rule mentions, unless a post-lexer asks for them."""

    always_accept = ("BAR", "STRAY")

    @staticmethod
    def process(stream: Iterator[Token]) -> Iterator[Token]:
        return stream


def _built(**options: object) -> Lark:
    from lark import Lark  # loaded only when there is text to read

    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", propagate_positions=True, **options)


@functools.cache
def _parser() -> Lark:
    return _built(start=["items", "laws", "mixture"], lexer="basic", postlex=_KeepRawTokens())


@functools.cache
def _heading_parser() -> Lark:
    return _built(start="heading")


class Names(Protocol):
    """What the lexer must be told: f(x) from p(1 - p), y[i] from p[1 - p], and l(p) from l times p."""

    def is_function(self, name: str) -> bool: ...

    def is_entry(self, name: str, inside: list[str]) -> bool: ...

    def is_array(self, name: str, inside: list[str]) -> bool: ...

    def is_defined(self, name: str) -> bool: ...


def tokens_of(text: str) -> list[Token]:
    """This never fails. Text that is too long has no tokens, and is left for `parse` to refuse."""
    if len(text) > LONGEST_TEXT:
        return []
    lexer = _parser().parse_interactive(text, "items").lexer_thread  # Lark.lex would build a new one
    return list(lexer.lex(None))


def with_depths(tokens: Iterable[Token]) -> Iterator[tuple[Token, int]]:
    """Each token, and the number of brackets around it."""
    depth = 0
    for token in tokens:
        depth = max(0, depth - (token.type == "CLOSE"))
        yield token, depth
        depth += token.type == "OPEN"


def has_form_of_laws(text: str) -> bool:
    """Whether the text has a ~, or is one name with its arguments."""
    tokens = _with_families(tokens_of(text), text, "laws")
    outline = [token.type for token, depth in with_depths(tokens) if not depth]
    return outline == ["FAMILY", "OPEN", "CLOSE"] or any(token.type == "_DRAWN" for token in tokens)


def parse(text: str, names: Names, start: Start = "items") -> Tree:
    from lark import UnexpectedToken

    if len(text) > LONGEST_TEXT:
        raise InputError(f"The text has {len(text):,} characters; the limit is {LONGEST_TEXT:,}.")
    tokens = tokens_of(text) if start == "items" else _with_families(tokens_of(text), text, start)
    if not tokens:
        raise InputError("The text is empty.")
    for token in tokens:
        token.type = "TRANSPOSE" if token.type == "STRAY" and token in _TRANSPOSES else token.type
        if token.type == "STRAY" or (token.type == "_DRAWN" and start != "laws"):
            raise error_at(text, span(token)[1] - 1, f"Syntax error: {token[-1]!r} cannot be read here.")
    tokens = _classified(list(_bracketed(_without_arguments(tokens, names))), text, names)
    reader = _parser().parse_interactive(start=start)
    try:
        for token in tokens:
            reader.feed_token(token)
        tree = reader.feed_eof(tokens[-1])
    except UnexpectedToken as error:
        found = error.token
        is_inside = found.type == "CLOSE" or any(t is found and depth for t, depth in with_depths(tokens))
        hint = " A law has the form y ~ Family(arguments)." if start == "laws" and not is_inside else ""
        if found.type == "$END":
            raise error_at(text, len(text.rstrip()), f"Syntax error: the text ends too soon.{hint}") from None
        message = f"Syntax error: {found.value!r} is not expected here.{hint}"
        raise error_at(text, found.start_pos, message) from None
    _check_depth(branches(tree), text)
    return tree


def parse_heading(text: str) -> Tree | None:
    from lark import UnexpectedInput

    try:
        return _heading_parser().parse(text)
    except UnexpectedInput:
        return None


def _is_word(token: Token, marks: str) -> bool:
    return all(c.isalnum() or c in marks for c in token)


def _with_families(tokens: list[Token], text: str, start: Start) -> list[Token]:
    """Make one token of the words before a law's arguments. After a weight, they start at a capital."""
    ahead, found, is_before_tilde = list(with_depths(tokens)), [], False
    while ahead:  # from the right, where a law is known by its bracket
        token, depth = ahead.pop()
        found.append(token)
        if token == ";" and not depth:
            token.type, is_before_tilde = "_END", False
        is_before_tilde |= token.type == "_DRAWN"
        if token != "(" or depth or is_before_tilde:
            continue
        first = len(ahead)
        for k in itertools.takewhile(lambda k: _is_word(tokens[k], "_'’-"), reversed(range(len(ahead)))):
            if "A" <= tokens[k][0] <= "Z" or (start == "laws" and tokens[k][0].isalpha()):
                first = k
        if first < len(ahead):
            name = text[span(tokens[first])[0] : span(token)[0]].rstrip()
            found.append(tokens[first].update("FAMILY", name))
            del ahead[first:]
            if start == "mixture" and ahead and (ahead[-1][0].type == "TIMES" or ahead[-1][0] == "**"):
                ahead.pop()  # or the weight's own rule would claim it
    return found[::-1]


def _without_arguments(tokens: list[Token], names: Names) -> list[Token]:
    """Once l is defined, l(p) is l itself, and not l times p."""
    kept, k = [], 0
    while k < len(tokens):
        kept.append(token := tokens[k])
        k += 1
        if token.type == "NAME" and names.is_defined(plain_name(token)) and _touches(tokens, k - 1, "("):
            end = next((j for j in range(k + 1, len(tokens)) if not _is_word(tokens[j], "_,")), k)
            k = end + 1 if tokens[end] == ")" else k
    return kept


def _touches(tokens: list[Token], k: int, bracket: str) -> bool:
    return tokens[k + 1 : k + 2] == [bracket] and tokens[k + 1].start_pos == tokens[k].end_pos


def _bracketed(tokens: list[Token]) -> Iterator[Token]:
    """Read "log p" as log(p), where nothing follows that could belong to the argument."""
    for k, token in enumerate(tokens):
        follows_function = k > 0 and tokens[k - 1] in _WITHOUT_BRACKETS and token.type in ("NAME", "NUMBER")
        ends_there = k + 1 == len(tokens) or tokens[k + 1].type in _AFTER_AN_ARGUMENT
        if follows_function and ends_there:
            yield from (token.update("OPEN", "("), token, token.update("CLOSE", ")"))
        else:
            yield token


def _classified(tokens: list[Token], text: str, names: Names) -> list[Token]:
    """Settle what the lexer cannot: keywords, function names, indices, and which bars open."""
    open_: list[Token] = []
    for k, token in enumerate(tokens):
        is_variable = k > 0 and tokens[k - 1].type in ("D_BY", "D2_BY")
        called = k + 1 < len(tokens) and tokens[k + 1].type == "OPEN" and not is_variable
        if token.type == "NAME" and token in _KEYWORDS:
            token.type = _KEYWORDS[token]
        elif token.type == "NAME" and called and _is_indexed(tokens, k, names.is_array):
            token.type = "INDEXED"
        elif token.type == "NAME" and called and names.is_function(plain_name(token)):
            token.type = "FUNCTION"
        elif token.type == "NAME" and called and _is_indexed(tokens, k, names.is_entry):
            token.type = "INDEXED"
        elif token.type == "BAR":
            closes = open_ and open_[-1] == "|" and tokens[k - 1].type in _OPERAND_ENDS
            token.type = "_CLOSE_BAR" if closes else "_OPEN_BAR"
        if token.type in ("OPEN", "_OPEN_BAR"):
            open_.append(token)
            if len(open_) > DEEPEST_NESTING:
                raise _too_deep(text, span(token)[0])
        elif token.type in ("CLOSE", "_CLOSE_BAR") and open_:
            open_.pop()
    if open_:
        raise error_at(text, span(open_[-1])[0], f"Syntax error: this {open_[-1].value!r} is never closed.")
    return tokens


def _is_indexed(tokens: list[Token], k: int, takes: Callable[[str, list[str]], bool]) -> bool:
    """Whether a name touches square brackets that hold what could be an index."""
    if not _touches(tokens, k, "["):
        return False
    inside = list(itertools.takewhile(lambda token: token != "]", itertools.islice(tokens, k + 2, None)))
    is_whole = all(
        t.type in ("NAME", "SIGN", "TIMES", "_SEPARATOR") or t.isdecimal() or t == "[" for t in inside
    )
    used = [plain_name(token) for token in inside if token.type == "NAME"]
    return is_whole and takes(plain_name(tokens[k]), used if len(inside) > 1 else [])


def _check_depth(items: list[Tree], text: str) -> None:
    level = items
    for _ in range(3 * DEEPEST_NESTING):
        level = [child for tree in level for child in branches(tree)]
    if level:
        raise _too_deep(text, level[0].meta.start_pos)


def _too_deep(text: str, position: int) -> InputError:
    return error_at(
        text, position, f"The formula is nested too deeply; the limit is {DEEPEST_NESTING} levels."
    )
