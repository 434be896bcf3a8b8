"""Which brackets of a LaTeX formula match."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence


def pairs(
    tokens: Sequence[str], opens: Callable[[int], object], closes: Callable[[int], object]
) -> Iterator[tuple[int, int]]:
    r"""The places of the brackets that match within one group and one cell, as \left and \right must."""
    opened = [list[int]()]
    for k, token in enumerate(tokens):
        if token in ("{", r"\left", r"\begin"):
            opened.append([])
        elif token in ("}", r"\right", r"\end") and len(opened) > 1:
            opened.pop()
        elif token in ("&", r"\\", r"\middle"):
            opened[-1].clear()
        elif opens(k):
            opened[-1].append(k)
        elif closes(k) and opened[-1]:
            yield opened[-1].pop(), k
