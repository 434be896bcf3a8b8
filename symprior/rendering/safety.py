"""Keeping users' text as text in LaTeX."""

from __future__ import annotations

import functools
import re
import unicodedata
from typing import Any

from symprior.core.errors import InputError

_STRUCTURE = """
frac dfrac tfrac binom dbinom tbinom sqrt left right big Big bigg Bigg bigl bigr Bigl Bigr text textbf textit mathrm
mathbf mathit mathsf mathtt mathcal mathbb mathfrak boldsymbol operatorname hat widehat bar tilde widetilde vec dot
ddot overline underline overbrace underbrace overset underset stackrel boxed begin end quad qquad displaystyle
textstyle limits nolimits log ln exp sin cos tan cot sec csc sinh cosh tanh arcsin arccos arctan min max sup inf lim
liminf limsup det dim arg deg Pr bmod pmod dots ldots cdots vdots ddots le ge ne to gets lvert rvert lVert rVert not
iff implies phantom substack varepsilon vartheta varphi varrho ell infty mid sim
""".split()  # noqa: SIM905
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar"}
_ENVIRONMENTS = {"cases", "pmatrix", "bmatrix", "vmatrix", "matrix", "array", "aligned"}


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


def checked_math(tex: str) -> str:
    """A user's own LaTeX formula. Only commands that typeset mathematics are let through."""
    from latex2mathml.symbols_parser import convert_symbol

    for command in re.findall(r"\\([A-Za-z]+|.)", tex):
        if command.isalpha() and command not in _STRUCTURE and convert_symbol("\\" + command) is None:
            raise InputError(
                f"\\{command} in ${tex}$ is not a mathematics command that symprior can typeset."
            )
        if command in "()[]":
            raise InputError(f"\\{command} cannot stand inside the formula ${tex}$.")
    bare = re.sub(r"\\[^A-Za-z]", "", tex)
    opened = re.findall(r"\\(?:begin|end)(?![A-Za-z])\s*(?:\{(\w+)\})?", bare)
    depths = [0]
    for character in bare:
        depths.append(depths[-1] + (character == "{") - (character == "}"))
    if (
        "^^" in tex
        or "$" in bare
        or bare.endswith("\\")
        or min(depths) < 0
        or depths[-1]
        or not _ENVIRONMENTS.issuperset(opened)
    ):
        raise InputError(f"${tex}$ is not a well-formed formula. Check its braces and environments.")
    tex = re.sub(r"\\.|([%#])", lambda m: "\\" + m[1] if m[1] else m[0], " ".join(tex.split()))
    return re.sub(r"[^\x00-\x7f]", lambda m: _in_math(m[0]), tex)


def _in_math(character: str) -> str:
    tex = escaped(character).strip("{}") if character != "−" else "-"
    found = re.fullmatch(r"\\ensuremath\{(.*)", tex)
    return (
        found[1] + " "
        if found
        else tex
        if tex == "-"
        else rf"\text{{{character if character.isalpha() and ord(character) < 0x180 else escaped(character)}}}"
    )
