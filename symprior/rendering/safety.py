"""Keeping users' text as text in LaTeX."""

from __future__ import annotations

import functools
import re
import unicodedata
from typing import Any

_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar"}


@functools.cache
def _encoder() -> Any:
    from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

    own = {"−": r"\ensuremath{-}", "|": r"\textbar{}", '"': r"\textquotedbl{}", "[": "{[}", "]": "{]}"}
    own |= {c: rf"\textsuperscript{{{k}}}" for k, c in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
    own |= {c: rf"\textsubscript{{{k}}}" for k, c in enumerate("₀₁₂₃₄₅₆₇₈₉")}
    own |= {
        chr(code): f"[U+{code:04X}]" for code in range(0x400, 0x530)
    }  # Cyrillic needs fonts that we do not load
    rules = [UnicodeToLatexConversionRule(RULE_DICT, {ord(c): tex for c, tex in own.items()}), "defaults"]
    return UnicodeToLatexEncoder(
        conversion_rules=rules, unknown_char_policy="unihex", unknown_char_warning=False
    )


def escaped(text: str) -> str:
    """Any text, as LaTeX that prints it."""
    pieces = re.split("([A-Za-zα-ω][\u0302-\u0304])", unicodedata.normalize("NFC", text))
    encode = _encoder().unicode_to_latex
    return "".join(
        rf"\ensuremath{{\{_ACCENTS[p[1]]}{{{encode(p[0])}}}}}" if k % 2 else encode(p)
        for k, p in enumerate(pieces)
    )


def in_math(character: str) -> str:
    """One character that is not ASCII, inside a formula."""
    if found := re.fullmatch(r"\\ensuremath\{(.*)\}", tex := escaped(character)):
        return f"{{{found[1]}}}" if re.search("[_^']", found[1]) else found[1] + " "
    return rf"\text{{{character if character.isalpha() and ord(character) < 0x100 else tex}}}"


def is_beyond_tex(tex: str) -> bool:
    """Whether `escaped` had to give some character by its code point."""
    return "U+" in tex and bool(re.search(r"U\+[0-9A-F]{4}", tex))
