"""Whether a name before a bracket is a function or a factor, going by how the notes use it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from symprior.auditing.context.facts import Notebook, is_variable
from symprior.parsing.latex.commands import words
from symprior.parsing.latex.lexemes import Lexeme
from symprior.parsing.latex.nodes import Node, full_name

_ALWAYS = frozenset(("Gamma", "Phi", "E", "P", "O", "o"))
_USUALLY = words("f g h F G L l ell M I V H S p pi phi psi Psi K Q U")
_SOMETIMES = words("q A B C D J R T W u zeta eta delta Lambda")
_PRODUCT, _FUNCTION = (False,), (True,)


class Usage:
    """In one chain."""

    is_lenient = True

    def __init__(self, lexemes: Iterable[Sequence[Lexeme]], notebook: Notebook) -> None:
        self.notebook, self.bare, self.called = notebook, set[str](), set[str]()
        self.apart: set[str] = set()  # the letters that are used with no other touching them
        for side in lexemes:
            for k, lexeme in enumerate(side):
                if lexeme.kind == "NAME":
                    if not any(x.touches for x in side[k : k + 2]):
                        self.apart.add(lexeme.value)
                    end = _after_scripts(side, k + 1)
                    after = [x.kind for x in side[end : end + 3]]
                    if after[:1] != ["OPEN"]:
                        self.bare.add(lexeme.value)
                    elif after == ["OPEN", "NAME", "CLOSE"]:
                        self.called.add(lexeme.value)

    def is_function(self, head: Node, argument: Node, opening: str, is_alone: bool) -> Sequence[bool]:
        stem, is_bare = head.stem, head.stem in self.bare
        if (
            "'" in head.text
            or "_double" in head.text
            or argument == head
            or (stem in _ALWAYS and not is_bare)
        ):
            return _FUNCTION if stem in _USUALLY | _ALWAYS or not is_bare else (True, False)
        is_defined = any(self.notebook.newest_first("function", full_name(head)))
        if opening != "(" and (stem in ("V", "E", "P", "I") or (is_defined and not is_bare)):
            return True, False
        if opening != "(":
            may_be_a_sequence = opening == "[" and (stem in self.called or not is_bare)  # h[k]
            return (False, True) if may_be_a_sequence else _PRODUCT
        if is_variable(argument):
            return _FUNCTION if stem in _USUALLY or not is_bare else (True, False)
        if argument.mentions(head.text) and stem not in _ALWAYS:
            return _PRODUCT
        if stem in self.called or stem in _ALWAYS or (is_defined and (head.args or stem not in ("p", "pi"))):
            return (True, False) if is_bare else _FUNCTION
        if is_bare or (stem == "pi" and argument.kind == "add" and not head.args):
            return _PRODUCT
        if stem in _USUALLY:
            return (True, False)
        return (False, True) if stem in _SOMETIMES or argument.kind == "number" else _PRODUCT


def _after_scripts(lexemes: Sequence[Lexeme], k: int) -> int:
    depth = 0
    while k < len(lexemes) and (depth or lexemes[k].kind in ("SUB", "SUP", "PRIME", "BRACE", "END_BRACE")):
        if lexemes[k].kind == "BRACE" and not depth and lexemes[k - 1].kind not in ("SUB", "SUP"):
            break
        if lexemes[k].kind == "END_BRACE" and not depth and (k < 3 or lexemes[k - 3].kind != "ACCENT"):
            break
        depth = max(0, depth + (lexemes[k].kind == "BRACE") - (lexemes[k].kind == "END_BRACE"))
        k += 1
    return k


def has_a_word_in_letters(side: Sequence[Lexeme], apart: set[str]) -> bool:
    """SSE or df is probably one name, unless its letters are also used apart."""
    runs = "".join(
        " " * (not x.touches) + x.value for x in side if x.kind == "NAME" and len(x.value) == 1
    ).split()
    suspects = (
        run
        for run in runs
        if len(run) > 2 or (len(run) == 2 and (run.isupper() or run in ("df", "sd", "se")))
    )
    return any(len(set(run) - apart) > len(run) // 2 for run in suspects)
