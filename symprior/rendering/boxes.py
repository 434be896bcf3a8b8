"""Pieces of typeset mathematics, each in LaTeX and in plain text, with an estimate of its width."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

SUM, PRODUCT, POWER, ATOM = range(4)  # how tightly a piece holds together
_SCRIPT = 0.75
_RAISED = str.maketrans("0123456789−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
_LOWERED = str.maketrans("0123456789n", "₀₁₂₃₄₅₆₇₈₉ₙ")
_SIGNS = {
    "+": "+", "−": "-", "=": "=", "≠": r"\neq", "<": "<", "≤": r"\leq", ">": ">", "≥": r"\geq", "∝": r"\propto",
    "→": r"\to", "~": r"\sim", "≈": r"\approx", "×": r"\times", "·": r"\cdot", "∈": r"\in", "|": r"\mid", "∪": r"\cup",
    "⊗": r"\otimes",
}  # fmt: skip


@dataclass(frozen=True)
class Box:
    tex: str
    text: str
    width: float  # in ems
    level: int = ATOM
    tall: bool = False
    slashed: bool = False  # its text ends in a division, which a following factor would confuse

    def at(self, level: int) -> Box:
        return replace(self, level=level)


EMPTY = Box("", "", 0)
MINUS = Box("-", "−", 0.8)
COMMA = Box(", ", ", ", 0.5)


def letters(tex: str, text: str | None = None) -> Box:
    text = tex if text is None else text
    return Box(tex, text, sum(0.8 if c.isupper() or c in "mw∞" else 0.56 for c in text))


def upright(word: str) -> Box:
    return letters(rf"\operatorname{{{word}}}", word)


def words(phrase: str) -> Box:
    """Our own words, never a user's."""
    return Box(rf"\text{{{phrase}}}", phrase, 0.5 * len(phrase))


def sign(symbol: str) -> Box:
    return Box(f" {_SIGNS[symbol]} ", f" {symbol} ", 1.35) if symbol else EMPTY


def row(*parts: Box, level: int = ATOM) -> Box:
    tex = ""
    for part in parts:
        tex += " " + part.tex if part.tex[:1].isalnum() and tex[-1:].isalpha() else part.tex
    text, width = "".join(p.text for p in parts), sum(p.width for p in parts)
    return Box(tex, text, width, level, any(p.tall for p in parts), bool(parts) and parts[-1].slashed)


def separated(parts: Iterable[Box], between: Box = COMMA, level: int = SUM) -> Box:
    parts = list(parts)
    if len(parts) == 1:
        return parts[0]
    return row(*[piece for part in parts for piece in (between, part)][1:], level=level)


def bracketed(inner: Box, pair: str = "()") -> Box:
    left, right = (c if c in "()[]" else "\\" + c if c in "{}" else c for c in pair)
    if pair == "||" and not inner.tall:
        left, right = r"\lvert ", r"\rvert "
    tex = rf"\left{left}{inner.tex}\right{right}" if inner.tall else left + inner.tex + right
    return Box(
        tex, pair[0] + inner.text + pair[1], inner.width + (1.8 if inner.tall else 0.85), ATOM, inner.tall
    )


def tight(box: Box, level: int) -> Box:
    """`box`, in brackets unless it holds together at least as tightly as `level`."""
    return box if box.level >= level else bracketed(box)


def _text_at(box: Box, level: int) -> str:
    return box.text if box.level >= level and not box.slashed else f"({box.text})"


def fraction(top: Box, bottom: Box, *, inline: bool = False) -> Box:
    text = f"{_text_at(top, PRODUCT)}/{_text_at(bottom, POWER)}"
    if inline:
        top = bracketed(top) if top.slashed else tight(top, PRODUCT)
        flat = row(top, letters("/"), bracketed(bottom) if bottom.slashed else tight(bottom, POWER))
        return Box(flat.tex, text, flat.width, PRODUCT, flat.tall, True)
    return Box(
        rf"\frac{{{top.tex}}}{{{bottom.tex}}}", text, max(top.width, bottom.width) + 0.3, PRODUCT, True, True
    )


def superscript(base: Box, exponent: Box) -> Box:
    base = tight(base, ATOM)
    base = wrapped("{#}", base) if base.tex.endswith("'") else base
    small = exponent.text.translate(_RAISED)
    is_small = all(c in "⁰¹²³⁴⁵⁶⁷⁸⁹⁻" for c in small)
    text = small if is_small else "^" + (exponent.text if len(exponent.text) == 1 else f"({exponent.text})")
    return Box(
        f"{base.tex}^{{{exponent.tex}}}",
        base.text + text,
        base.width + _SCRIPT * exponent.width,
        POWER,
        base.tall,
    )


def subscript(base: Box, index: Box) -> Box:
    is_small = index.text.isdigit() or (index.text == "n" and not base.text.isascii())
    plain = index.text.replace(" ", "")
    text = (
        plain.translate(_LOWERED) if is_small else f"_({plain})" if {"+", "−"} & {*plain[1:]} else f"_{plain}"
    )
    tex = f"{{{base.tex}}}" if "_" in base.tex or "^" in base.tex else base.tex
    return Box(f"{tex}_{{{index.tex}}}", base.text + text, base.width + _SCRIPT * index.width)


def root(inner: Box) -> Box:
    return Box(rf"\sqrt{{{inner.tex}}}", "√" + _text_at(inner, ATOM), inner.width + 1.1, POWER, inner.tall)


def call(name: Box, *args: Box, pair: str = "()") -> Box:
    return row(name, bracketed(separated(args), pair))


def grid(cells: Sequence[Sequence[Box]], environment: str) -> Box:
    """A matrix, or with `cases` a piecewise formula."""
    tall = any(cell.tall for line in cells for cell in line)
    style = r"\displaystyle " if tall else ""
    tex = (r" \\[2ex] " if tall else r" \\ ").join(" & ".join(style + c.tex for c in line) for line in cells)
    width = sum(max(c.width for c in column) + 1 for column in zip(*cells, strict=True)) + 1.2
    if environment == "cases":
        text = "{" + "; ".join(" ".join(c.text for c in line) for line in cells) + "}"
    else:
        text = "[" + ", ".join("[" + ", ".join(c.text for c in line) + "]" for line in cells) + "]"
    return Box(rf"\begin{{{environment}}} {tex} \end{{{environment}}}", text, width, ATOM, True)


def table(cells: Sequence[Sequence[Box]]) -> Box:
    """Its first row is the heading."""
    head, *body = (" & ".join(cell.tex for cell in line) for line in cells)
    tex = (
        rf"\begin{{array}}{{{'c' * len(cells[0])}}} {head} \\ \hline " + r" \\ ".join(body) + r" \end{array}"
    )
    sizes = [max(len(cell.text) for cell in column) for column in zip(*cells, strict=True)]
    text = "\n  ".join(
        "   ".join(c.text.ljust(size) for c, size in zip(line, sizes, strict=True)).rstrip() for line in cells
    )
    return Box(
        tex,
        text,
        sum(max(cell.width for cell in column) + 1 for column in zip(*cells, strict=True)),
        ATOM,
        True,
    )


def boxed(inner: Box) -> Box:
    return wrapped(r"\boxed{#}", inner, 0.8)


def wrapped(template: str, inner: Box, extra: float = 0, text: str = "{}") -> Box:
    """`inner` inside a LaTeX command; `#` marks its place."""
    return replace(
        inner, tex=template.replace("#", inner.tex), text=text.format(inner.text), width=inner.width + extra
    )
