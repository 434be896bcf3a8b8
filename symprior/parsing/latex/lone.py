"""LaTeX with no document around it, rewritten in the text syntax, so that it is accepted wherever text is."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from symprior.core.errors import InputError
from symprior.parsing import syntax
from symprior.parsing.functions import CONSTANTS, FUNCTIONS
from symprior.parsing.latex.commands import GREEK
from symprior.parsing.latex.lexemes import Lexeme, with_depths, without_punctuation
from symprior.parsing.latex.lexer import lexemes_of
from symprior.parsing.latex.nodes import Node, full_name
from symprior.parsing.latex.reader import readings
from symprior.parsing.latex.tokens import tokenised
from symprior.parsing.latex.writing import FUNCTION_LETTERS, Writer, function_name, sign_of

_KEYWORDS = ("for", "in", "and", "real", "positive", "integer", "flat")
_NOT_READ = re.compile(r"\\[][()]|\$+|#.*|(?P<kept>\\.)")
_CONDITIONS = re.compile(r"(\||\\mid\b)[^~∼;\n]{0,200}?(?=[~∼]|\\sim\b)")  # of a law, for the reader alone
_EQUATION_NUMBER = re.compile(r"\\q?quad\s*\([\d.]+\)[\s.,]*(?=$|\\\\)", re.MULTILINE)
_LOST_BACKSLASH = re.compile("\frac|\theta|\times|\beta|\alpha|\binom|\bar")
# What is easily typed, and would be misread. The second group is the place.
_PITFALLS = {
    r"(\d)(%)": r"In LaTeX, % starts a comment. Write \% for per cent.",
    r"(=\s*\d{1,3})(,)\d{3}\b": "This is ambiguous. Leave the comma out, or put a space after it.",
    r"(\d)([eE])[-+]?\d": r"This is ambiguous. For a power of ten, write \times 10^{…}.",
}
_WORD = re.compile(r"(?<![\\A-Za-z])[A-Za-z]+\d*")
_RANGE_OF_AN_INDEX = re.compile(r"(~.*\)), +(?=\w+ = \d+, +(\d+, +)?\.\.\.)")


@dataclass(frozen=True)
class _Alone:
    """With nothing to go by, a(b + c) is a product."""

    declared: Collection[str]
    is_lenient: bool = False

    def is_function(self, head: Node, argument: Node, opening: str, is_alone: bool) -> Sequence[bool]:
        is_declared = full_name(head) in self.declared
        if head.text != "Gamma" and head.stem in FUNCTION_LETTERS and argument.kind == "add":
            is_declared |= head in argument.names()  # ψ(1 - ψ)
        if function_name(head):
            return [head.text == "Gamma" or not is_declared]
        is_a_factor = head.stem == "phi" and argument.kind == "add" and not self.declared
        if head.stem in FUNCTION_LETTERS and opening == "(" and not (is_declared or is_a_factor):
            return [True]  # Γ'(a) or φ(x), which the writer refuses
        if opening == "[" and (argument.kind in ("name", "number") or (head.stem == "E" and not is_declared)):
            return [True]
        return [
            is_alone and opening == "(" and head.text not in FUNCTIONS
        ]  # I(p) may name a line: text will tell


def is_latex(text: str, declared: Collection[str]) -> bool:
    """x^{a - 1} is the same in both syntaxes, and rate^{2} only makes sense as text."""
    text = _CONDITIONS.sub("", text).replace(r"\propto", "∝")
    if any(mark in text for mark in ("\\", "$", "_{", "&=")):
        return True
    tokens = syntax.tokens_of(text) if "^{" in text else []
    return any(
        t.type == "STRAY" or (t.type == "NAME" and _is_a_product(syntax.plain_name(t), declared))
        for t in tokens
    )


def _is_a_product(word: str, declared: Collection[str]) -> bool:
    if word in (*declared, *GREEK, *CONSTANTS, *FUNCTIONS, *_KEYWORDS) or not word.isalpha() or len(word) < 2:
        return False
    return (len(word) == 2 and word.islower()) or all(letter in declared or letter == "e" for letter in word)


def as_text(
    text: str, declared: Collection[str] = (), arrays: Collection[str] = (), matrices: Collection[str] = ()
) -> str:
    """Any other text is returned as it is."""
    if not isinstance(text, str) or len(text) > syntax.LONGEST_TEXT:
        return text
    if lost := _LOST_BACKSLASH.search(text):
        raise syntax.error_at(
            text, lost.start(), 'Python has taken a backslash for its own. Write LaTeX as r"…".'
        )
    if not is_latex(text, declared):
        return text
    for pattern, message in _PITFALLS.items():
        if found := re.search(pattern, text):
            raise syntax.error_at(text, found.start(2), message)
    bare = _NOT_READ.sub(lambda part: part["kept"] or " " * len(part[0]), text)
    bare = bare.replace(" ~ ", " ∼ ")
    for ignored in (_EQUATION_NUMBER, _CONDITIONS):
        bare = ignored.sub(lambda part: " " * len(part[0]), bare)
    lexemes = lexemes_of(
        (token for token in tokenised(bare) if token[0] != "%"), _whole_words(bare, declared)
    )
    write = Writer(declared, arrays, matrices)
    write.in_both_weights = _in_both_weights(lexemes)
    parts = (
        p if isinstance(p, str) else _formula(p, text, write) for p in _parts(without_punctuation(lexemes))
    )
    return _RANGE_OF_AN_INDEX.sub(r"\1 for ", "".join(parts).strip())


def _in_both_weights(lexemes: Sequence[Lexeme]) -> set[str]:
    """The letters that are set both in bold and not, and so are two names."""
    weights: dict[bool, set[str]] = {True: set(), False: set()}
    for k, lexeme in enumerate(lexemes):
        before = itertools.takewhile(
            lambda x: x.kind in ("ACCENT", "BRACE"), reversed(lexemes[max(0, k - 6) : k])
        )
        if lexeme.kind == "NAME":
            weights[any(x.value == "bold" for x in before)].add(lexeme.value)
    return weights[True] & weights[False]


def _whole_words(text: str, declared: Collection[str]) -> set[str]:
    """The runs of letters that are names as the text syntax spells them: x1, mu, and rate in rate > 0."""
    found = {*_KEYWORDS, "oo", *(name for name in declared if len(name) > 1)}
    for word in _WORD.finditer(text):
        is_whole_side = re.match(r"\s*(=|[<>]|\\(in|[lg]eq?)\b)", text[word.end() :]) and re.search(
            r"(^|[,(<])\s*$", text[max(0, word.start() - 9) : word.start()]
        )
        is_spelt = word[0] in GREEK and len(word[0]) == 2
        is_numbered = word[0][-1].isdigit() and text[word.start() - 1 : word.start()] not in ("^", "_")
        if is_numbered or (
            (is_spelt or (is_whole_side and len(word[0]) > 1)) and not set(word[0]) <= set(declared)
        ):
            found.add(word[0])
    return found


def _formula(lexemes: list[Lexeme], text: str, write: Writer) -> str:
    offset = next((x for x in lexemes if x.kind == "UNKNOWN"), lexemes[0]).place.offset
    try:
        found = readings(lexemes, _Alone(write.declared))
        first, *others = dict.fromkeys(map(write, found.nodes))
    except InputError as error:
        raise syntax.error_at(text, offset, f"This LaTeX cannot be read: {error}.") from None
    if others or not found.are_all:
        choices = " or ".join([first, *others[:2]])
        raise syntax.error_at(text, offset, f"This is ambiguous. Add brackets, to say {choices}.")
    return first


def _parts(lexemes: list[Lexeme]) -> Iterator[list[Lexeme] | str]:
    """The formulas, and as text what stands between them."""
    has_sign = {x.place.line for x, depth in with_depths(lexemes) if x.kind == "RELATION" and not depth}
    formula: list[Lexeme] = []
    for k, (lexeme, depth) in enumerate(with_depths(lexemes)):
        between, line = None if depth else _between(lexeme), lexeme.place.line
        is_new_line = not depth and k > 0 and line > lexemes[k - 1].place.line and line in has_sign
        starts = is_new_line and lexeme.kind in ("NAME", "ACCENT", "WORD", "RELATION")
        if between is not None or starts:
            yield from _without_gaps(formula)
            yield "\n" * starts + (between or "")
            formula = []
        if between is None and (depth or lexeme.kind != "CELL"):
            formula.append(lexeme)
    yield from _without_gaps(formula)


def _without_gaps(formula: list[Lexeme]) -> Iterator[list[Lexeme]]:
    """A wide space beside an operator is nothing. One between two operands stays, and is refused."""
    kinds = ["SIGN", *(lexeme.kind for lexeme in formula), "SIGN"]
    neighbours = ({before, after} for before, after in zip(kinds, kinds[2:], strict=False))
    is_kept = (
        x.kind != "GAP" or not near & {"SIGN", "TIMES", "GAP"}
        for x, near in zip(formula, neighbours, strict=True)
    )
    if kept := list(itertools.compress(formula, is_kept)):
        yield kept


def _between(lexeme: Lexeme) -> str | None:
    if lexeme.kind == "RELATION" and lexeme.value not in ("?", "→", "≈"):
        return f" {sign_of(lexeme.value)} "
    if lexeme.kind in ("NAME", "WORD", "TEXT") and lexeme.value.strip() in _KEYWORDS:
        return f" {lexeme.value.strip()} "
    return {"SEPARATOR": f"{lexeme.value} ", "DOTS": "...", "ROW": "\n"}.get(lexeme.kind)
