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
from symprior.parsing.latex.writing import Writer, sign_of

_KEYWORDS = ("for", "in", "and", "real", "positive", "integer", "flat")
_DELIMITERS = re.compile(r"\\.|\$+")
_SPECIAL = ("Gamma", "Phi", "psi", "psi'", "zeta")


@dataclass(frozen=True)
class _Alone:
    """With nothing to go by, a(b + c) is a product."""

    declared: Collection[str]
    is_lenient: bool = False

    def is_function(self, head: Node, argument: Node, opening: str, is_alone: bool) -> Sequence[bool]:
        is_declared = full_name(head) in self.declared
        if head.text in _SPECIAL and not head.args:
            return [head.text == "Gamma" or not is_declared]
        if opening == "[" and (argument.kind in ("name", "number") or head.text == "E_double"):
            return [True]
        return [
            is_alone and opening == "(" and head.text not in FUNCTIONS
        ]  # I(p) may name a line: text will tell


def is_latex(text: str, declared: Collection[str]) -> bool:
    """x^{a - 1} is the same in both syntaxes, and rate^{2} only makes sense as text."""
    if "\\" in text or "$" in text:
        return (
            "\\" in text.replace("\\propto", "") or "$" in text or is_latex(text.replace("\\", " "), declared)
        )
    if "_{" in text or "^{" not in text:
        return "_{" in text
    tokens = syntax.tokens_of(text)
    return any(
        token.type == "STRAY" or (token.type == "NAME" and _is_a_product(syntax.plain_name(token), declared))
        for token in tokens
    )


def _is_a_product(word: str, declared: Collection[str]) -> bool:
    if word in (*declared, *GREEK, *CONSTANTS, *FUNCTIONS, *_KEYWORDS) or not word.isalpha() or len(word) < 2:
        return False
    return (len(word) == 2 and word.islower()) or all(letter in declared or letter == "e" for letter in word)


def as_text(text: str, declared: Collection[str] = (), arrays: Collection[str] = ()) -> str:
    """Any other text is returned as it is."""
    if not isinstance(text, str) or len(text) > syntax.LONGEST_TEXT or not is_latex(text, declared):
        return text
    bare = _DELIMITERS.sub(lambda m: " " * len(m[0]) if m[0][0] == "$" or m[0][1] in "()[]" else m[0], text)
    bare = re.sub(r"(?<!\\)#.*", lambda comment: " " * len(comment[0]), bare).replace(
        "~", "∼" if " ~ " in bare else "~"
    )
    if percent := re.search(r"\d%", bare):
        raise syntax.error_at(
            text, percent.end() - 1, r"In LaTeX, % starts a comment. Write \% for per cent."
        )
    if thousands := re.search(r"=\s*\d{1,3},\d{3}\b", bare):
        raise syntax.error_at(
            text, thousands.end() - 4, "This is ambiguous. Leave the comma out, or put a space after it."
        )
    tokens = (token for token in tokenised(bare) if token[0] != "%")
    names = {*_KEYWORDS, "oo", *(name for name in declared if len(name) > 1)}
    written = []
    for part in _parts(without_punctuation(lexemes_of(tokens, names))):
        written.append(part if isinstance(part, str) else _formula(part, text, Writer(declared, arrays)))
    return "".join(written).strip()


def _formula(lexemes: list[Lexeme], text: str, write: Writer) -> str:
    offset = next((x for x in lexemes if x.kind == "UNKNOWN"), lexemes[0]).place.offset
    try:
        found = readings(lexemes, _Alone(write.declared))
        first, *others = dict.fromkeys(map(write, found.nodes))
    except InputError as error:
        raise syntax.error_at(text, offset, f"This LaTeX cannot be read: {error}.") from None
    if others or not found.are_all:
        raise syntax.error_at(
            text, offset, f"This is ambiguous. Add brackets, to say {' or '.join([first, *others[:2]])}."
        )
    return first


def _parts(lexemes: list[Lexeme]) -> Iterator[list[Lexeme] | str]:
    """The formulas, and as text what stands between them."""
    outside = [lexeme for lexeme, depth in with_depths(lexemes) if not depth]
    has_sign = {lexeme.place.line for lexeme in outside if lexeme.kind == "RELATION"}
    formula: list[Lexeme] = []
    for (before, _), (lexeme, depth) in itertools.pairwise(with_depths([*lexemes[:1], *lexemes])):
        between = None if depth else _between(lexeme)
        is_new_line = lexeme.place.line > before.place.line and lexeme.place.line in has_sign
        starts = is_new_line and not depth and lexeme.kind in ("NAME", "ACCENT", "WORD", "RELATION")
        if between is not None or starts:
            yield from [formula] if formula else []
            yield "\n" * starts + (between or "")
            formula = []
        if between is None and (depth or lexeme.kind not in ("CELL", "GAP")):
            formula.append(lexeme)
    yield from [formula] if formula else []


def _between(lexeme: Lexeme) -> str | None:
    if lexeme.kind == "RELATION" and lexeme.value not in ("?", "→", "≈"):
        return f" {sign_of(lexeme.value)} "
    if lexeme.kind in ("NAME", "WORD", "TEXT") and lexeme.value.strip() in _KEYWORDS:
        return f" {lexeme.value.strip()} "
    return {"SEPARATOR": f"{lexeme.value} ", "DOTS": "...", "ROW": "\n"}.get(lexeme.kind)
