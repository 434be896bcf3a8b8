"""LaTeX as MathML that browsers set as TeX would."""

from __future__ import annotations

import contextlib
import html
import re
import unicodedata
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element
from latex2mathml.symbols_parser import convert_symbol

from symprior.core.errors import InputError

_FENCES = set("()[]{}|")
_SPACED_FUNCTIONS = {"log", "exp", "sin", "cos", "tan", "det", "max", "min", "cosh", "sinh", "tanh"}


def mathml(tex: str, *, display: bool = False) -> str:
    source = (r"\displaystyle " if display else "") + tex.replace(r"\\[2ex]", r"\\")
    source = source.replace(r"\mathrm{d}", r"\text{d}").replace(r"\operatorname*", r"\operatorname")
    source = source.replace(r"\begin{aligned}", r"\begin{array}{rl}").replace(
        r"\end{aligned}", r"\end{array}"
    )
    try:
        root = convert_to_element(source)
    except Exception as error:  # latex2mathml has a class of its own for each fault
        raise InputError(f"${tex}$ is not a well-formed formula ({type(error).__name__}).") from error
    del root.attrib["xmlns"]
    for element in root.iter():
        element.text = html.unescape(element.text or "")  # it holds entities as text; ours are escaped below
    _spell_out_variants(root, None)
    for element in root.iter():
        _stretch_around_tables(element)
    for element in root.iter():
        _set_as_tex_would(element)
    return ElementTree.tostring(root, encoding="unicode", short_empty_elements=False)


def _spell_out_variants(element: ElementTree.Element, variant: str | None) -> None:
    """Chromium ignores mathvariant, so a bold letter must be Unicode's own bold letter."""
    if element.get("mathvariant", "normal") != "normal":
        variant = element.attrib.pop("mathvariant")
    if variant and element.text:
        element.text = "".join(_in_variant(character, variant) for character in element.text)
    for child in element:
        _spell_out_variants(child, variant)


def _in_variant(character: str, variant: str) -> str:
    name = re.sub(r"^(LATIN|GREEK) | LETTER", "", unicodedata.name(character, ""))
    style = variant.upper().replace("BOLD-", "BOLD ")
    older = {"FRAKTUR": "BLACK-LETTER"}.get(style, style)  # ℝ and ℭ were encoded before the rest
    for candidate in (
        f"MATHEMATICAL {style} {name}",
        f"{older} {name}",
        f"MATHEMATICAL {style.split()[0]} {name}",
    ):
        with contextlib.suppress(KeyError):
            return unicodedata.lookup(candidate)
    return character


def _stretch_around_tables(element: ElementTree.Element) -> None:
    for trio in zip(element, element[1:], [*element[2:], element], strict=False):
        for fence in trio[::2] if trio[1].tag == "mtable" else ():
            if fence.tag == "mo" and fence.text in _FENCES:
                fence.set("fence", "true")


def _set_as_tex_would(element: ElementTree.Element) -> None:
    """Mend what browsers would space, stretch or raise differently."""
    text = element.text or ""
    if element.tag == "mo" and text.startswith("\\") and (code := convert_symbol(text.strip())):
        element.text = chr(int(code, 16))  # the bracket after \big is left as it was typed
    elif element.tag == "mi" and text == "~":
        element.tag, element.text = "mo", "∼"
    elif element.tag == "mi" and element.get("mathvariant") == "normal" and len(text) > 1:
        del element.attrib["mathvariant"]
    elif element.tag == "msup" and element[-1].text in ("′", "″", "‴"):
        element.tag = "mrow"  # the font's prime is raised already
    elif element.tag == "mtd" and (side := element.get("columnalign", "center")) != "center":
        element.set(
            "style", f"text-align: -webkit-{side}; justify-items: {side}"
        )  # Chromium ignores columnalign
    elif element.tag in ("msub", "msubsup") and element[0].text in ("∑", "∏"):
        element.tag = (
            "munder" if element.tag == "msub" else "munderover"
        )  # in a sentence the browser moves the limits aside again
    elif element.tag == "mo" and text in _FENCES and not {"fence", "minsize"} & set(element.attrib):
        element.set("stretchy", "false")
    elif element.tag == "mo" and (text.isalpha() or text == "/"):
        element.attrib.update(lspace="0", rspace="0")
    for k in reversed(range(len(element) - 1) if element.tag in ("mrow", "mstyle") else []):
        left, right = element[k], element[k + 1]
        if right.text == "−" and left.tag == "mo" and (left.text or "") not in ")]}|!":
            right.attrib.update(lspace="0", rspace="0")
        is_bare = left.text in _SPACED_FUNCTIONS and right.text not in _FENCES
        if is_bare or (right.text in _SPACED_FUNCTIONS and (left.tag != "mo" or left.text == ")")):
            element.insert(k + 1, ElementTree.Element("mspace", width="0.17em"))
