"""Markdown rewritten as the LaTeX that has the same mathematics on the same lines."""

from __future__ import annotations

import re

from markdown_it import MarkdownIt

_PARAGRAPH = r"(?:(?!\n[ \t>]*\n).)"
_PART = re.compile(
    rf"""(?P<front>\A\s*---[ \t]*\n.*?\n(?:---|\.\.\.)[ \t]*$)
    |^[ \t>]*(?P<fence>(?P<marks>`{{3,}}+|~{{3,}}+)(?P<info>[^`\n]*+)\n
        (?P<code>.*?)(?:^[ \t>]*(?P=marks)[`~]*[ \t]*$|\Z))
    |<!--(?P<comment>.*?)(?:-->|\Z)
    |(?P<inline_code>(?<!`)(?P<ticks>`++){_PARAGRAPH}{{1,2000}}?(?P=ticks)
        |(?<!~)~~[^~\n]{{1,500}}~~|<(?P<tag>pre|code|script|style)\b.*?(?:</(?P=tag)>|\Z))
    |\{{\{{<\s*include\s+(?P<include>[^\n]+?)\s*>\}}\}}
    |(?P<heading>^(?:\#{{1,6}}[ \t]|:::+[ \t]*[^\s:]|\d+\.[ \t])|^(?<=\S\n)(?:===+|---+)[ \t]*$)
    |(?P<maths>\$\$(?:(?!\n\#+[ ]|\n```).){{1,20000}}?\$\$
        |\\\[{_PARAGRAPH}{{1,20000}}?\\\]|\\\({_PARAGRAPH}{{1,2000}}?\\\)
        |\\begin\{{(?P<name>\w+\*?)\}}.{{1,20000}}?\\end\{{(?P=name)\}}
        |\$(?=[^\s$])(?:\\text\{{[^{{}}]*\}}|\\.|(?![\\$]){_PARAGRAPH}){{1,2000}}+(?<=\S)\$(?!\d)
        |\$[ ]?(?=[^$\n]*[\\^_])(?!\d+[ ,.])[^$\n`]{{1,500}}\$(?!\d))
    |(?P<escaped>\\[][$%()\\]|[$%])""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_HOLDS_PROSE = re.compile(
    r"\s*\{(=latex|=tex|theorem|lemma|corollary|proposition|definition|example|exercise|proof|solution)\b"
)
_QUOTE = re.compile(r"[ \t]*>")
_CHILD = re.compile(r"""child\s*[=:]\s*['"]([^'"]+)""")


def as_latex(text: str) -> str:
    blocks = MarkdownIt("commonmark").disable("inline").parse(text)
    indented = {k for block in blocks if block.type == "code_block" and block.map for k in range(*block.map)}
    written, at, line = [], 0, 0
    for part in _PART.finditer(text):
        line += text.count("\n", at, part.start())
        is_code = line in indented and not part["fence"]
        written += [text[at : part.start()], _blank(part[0]) if is_code else _rewritten(part)]
        at, line = part.end(), line + part[0].count("\n")
    return "".join([*written, text[at:]])


def _blank(text: str) -> str:
    return " " + "%\n" * text.count("\n")


def _rewritten(part: re.Match[str]) -> str:
    if part["maths"]:
        return _maths(part["maths"], is_quoted=_is_quoted(part))
    if part["front"]:  # its header-includes may define macros
        macro = re.compile(r"\\(?:(?:re)?newcommand|DeclareMathOperator|def).*\}")
        return "\n".join("".join(macro.findall(line)) for line in part[0].split("\n"))
    if part["fence"]:
        return _fence(part)
    if part["comment"] and (hint := " ".join(part["comment"].split())).startswith("symprior:"):
        return f"\\hint{{{hint.encode().hex()}}}" + _blank(part[0])
    if part["include"]:
        return rf"\input{{{part['include'].strip(chr(34))}}}"
    if part["heading"]:
        return r"\item "
    return {"$": r"\$", "%": r"\%"}.get(part[0][-1], " ") if part["escaped"] else _blank(part[0])


def _is_quoted(part: re.Match[str]) -> bool:
    return "\n" in part[0] and bool(_QUOTE.match(part.string, part.string.rfind("\n", 0, part.start()) + 1))


def _fence(part: re.Match[str]) -> str:
    if part["info"].strip() in ("math", "{math}"):
        return f"$$\n{_maths(part['code'], is_quoted=False)}$$"
    if _HOLDS_PROSE.match(part["info"]):
        return "\\item\n" + as_latex(part["code"])
    child = _CHILD.search(part["info"])
    return (rf"\input{{{child[1]}}}" if child else "") + _blank(part[0])


def _maths(text: str, is_quoted: bool) -> str:
    """A comment in it must not take its closing sign, nor an empty line end it."""
    text = re.sub(r"\n[ \t]*>", "\n", text) if is_quoted else text
    text = re.sub(r"\(\\#[\w:-]+\)", "", text)  # a label of bookdown's
    text = re.sub(r"(?<=[\d}])%(?! ?[A-Za-z]{3})", r"\\%", text)
    text = re.sub(r"(?<!\\)%.*?(?=\$+\Z|\\[])]\Z|\n)", "", text)
    return re.sub(r"\n[ \t]*(?=\n)", "\n%", text)
