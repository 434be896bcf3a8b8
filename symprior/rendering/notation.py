"""What things are called: symbols, and names such as ℓ(p) and π(p | y)."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import sympy as sp

from symprior.core.errors import InputError
from symprior.core.matrices import NUMBER, Shape
from symprior.rendering import boxes
from symprior.rendering.boxes import Box, letters
from symprior.rendering.mathematics import checked_math

_GREEK_NAMES = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi
chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega""".split()  # noqa: SIM905
GREEK = {
    name: unicodedata.lookup(
        f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name.replace('ambda', 'amda')}"
    )
    for name in _GREEK_NAMES
}
_SPELLINGS = {"lam": "lambda", "lamda": "lambda", "lmbda": "lambda", "eps": "epsilon"} | {
    v: k for k, v in GREEK.items()
}
_ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303"}
_STAR = letters(r"\ast", "*")
_IN_MATH = {c: "\\" + c for c in "%&_#${}"} | {
    "\\": r"\backslash ",
    "~": r"\sim ",
    "^": r"\wedge ",
    " ": r"\ ",
}
_LETTERS = {
    "density": ("f", "f"), "likelihood": ("L", "L"), "log-likelihood": (r"\ell", "ℓ"), "information": ("I", "I"),
    "normaliser": ("Z", "Z"), "evidence": ("m", "m"), "expectation": (r"\mathbb{E}", "E"),
    "probability": (r"\Pr", "Pr"),
}  # fmt: skip


@dataclass(frozen=True)
class Notation:
    r"""Choices made once for a whole document. Letters and symbols are LaTeX.

    >>> Notation(prior="p", symbols={"theta": r"\vartheta"}, names={"information": r"\mathcal{I}"}).prior
    'p'
    """

    prior: str = r"\pi"
    symbols: Mapping[sp.Symbol | str, str] = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)
    bold: Literal["none", "columns", "all"] = "none"  # "all" is columns and matrices

    def __post_init__(self) -> None:
        if self.bold not in ("none", "columns", "all"):
            raise InputError(f'bold must be "none", "columns" or "all", not {self.bold!r}.')
        if unknown := set(self.names) - set(_LETTERS):
            raise InputError(f"{min(unknown)!r} cannot be renamed. The choices are {', '.join(_LETTERS)}.")
        for tex in (self.prior, *self.symbols.values(), *self.names.values()):
            if tex != r"\pi":
                checked_math(tex)

    def letter(self, kind: str) -> Box:
        if kind == "prior":
            return symbol_box("pi") if self.prior in (r"\pi", "pi", "π") else _own(self.prior)
        return _own(self.names[kind]) if kind in self.names else letters(*_LETTERS[kind])

    def in_its_weight(self, name: Box, shape: Shape) -> Box:
        is_bold = shape != NUMBER and (self.bold == "all" or (self.bold == "columns" and 1 in shape))
        if not is_bold:
            return name
        letter, mark, subscript = name.tex.partition("_")
        is_whole = letter.count("{") != letter.count("}") or letter.endswith("\\")
        tex = rf"\boldsymbol{{{name.tex}}}" if is_whole else rf"\boldsymbol{{{letter}}}{mark}{subscript}"
        return replace(name, tex=tex, width=name.width + 0.1)

    def symbol(self, name: str) -> Box | None:
        return next((_own(tex) for key, tex in self.symbols.items() if str(key) == name), None)


def _own(tex: str) -> Box:
    text = (
        re.sub(r"\\(?:var)?([A-Za-z]+)", lambda m: GREEK.get(m[1], ""), tex).replace("{", "").replace("}", "")
    )
    safe = checked_math(tex)
    return letters(f"{{{safe}}}" if re.search(r"[_^']", safe) else safe, text.strip() or tex)


def symbol_box(name: str) -> Box:
    """theta_hat is θ̂, x1 is x₁, lam is λ, and a longer name is upright."""
    if (found := re.fullmatch(r"(.+?)_?(hat|bar|tilde)", name)) and _is_letter(found[1].rstrip("0123456789")):
        inner = symbol_box(found[1])
        return Box(
            rf"\{found[2]}{{{inner.tex}}}", inner.text[0] + _ACCENTS[found[2]] + inner.text[1:], inner.width
        )
    if found := re.fullmatch(r"([^\W\d_]+)_?(\d+)_star", name):
        return boxes.subscript(symbol_box(found[1]), boxes.row(letters(found[2]), _STAR))
    if (found := re.fullmatch(r"(.+?)((?:_prime)+)", name)) and _is_letter(found[1].rstrip("0123456789")):
        count = found[2].count("_")
        return boxes.row(symbol_box(found[1]), Box("'" * count, "′" * count, 0.3 * count))
    found = re.fullmatch(r"([^\W\d_]+)(?:_?([0-9]+)|_([^\W_]+))", name)
    if found and found[3] == "star" and _is_letter(found[1]):
        return boxes.subscript(symbol_box(found[1]), _STAR)
    if found and (found[2] or _is_letter(found[1])):
        return boxes.subscript(symbol_box(found[1]), letters(found[2]) if found[2] else symbol_box(found[3]))
    name = _SPELLINGS.get(name, name)
    if name in GREEK:
        return letters("\\" + name, GREEK[name])
    if re.fullmatch("[A-Za-z]", name):
        return letters(name)
    return letters(
        rf"\mathrm{{{''.join(map(_literal, name))}}}", "".join(c if c.isprintable() else "?" for c in name)
    )


def _is_letter(name: str) -> bool:
    name = name.replace("_prime", "")
    return len(name) == 1 or _SPELLINGS.get(name, name) in GREEK


def _literal(character: str) -> str:
    if not character.isprintable():
        return "?"
    return _IN_MATH.get(character, character) if character.isascii() else checked_math(character)
