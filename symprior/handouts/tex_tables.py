"""Tables in LaTeX, with no package beyond graphicx."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from symprior.handouts.content import Cell, Table, Words
from symprior.rendering.boxes import Box
from symprior.rendering.layout import PAGE_WIDTH

_WIDEST_COLUMN = 14.0  # ems; a wider formula is scaled down
_NARROWEST_COLUMN = 9.0  # ems, for words that may wrap
_COLUMN_GAP = 1.28
_ROWS_KEPT_TOGETHER = 12


def tabulated(table: Table, inline: Callable[[Words], str]) -> str:
    """To stand in a centred paragraph, with its caption after it."""
    rows = [row for row in (table.header, *table.rows) if row]
    natural = sum(max(map(_natural_width, column)) + _COLUMN_GAP for column in zip(*rows, strict=True))
    if natural > PAGE_WIDTH or len(rows) > _ROWS_KEPT_TOGETHER:
        return _row_by_row(table, rows, inline)
    lines = [
        " & ".join(
            rf"$\displaystyle {cell.tex}$" if isinstance(cell, Box) else "{}" + inline(cell) for cell in row
        )
        + r" \\ \noalign{\smallskip}"
        + (r"\hline\noalign{\smallskip}" if row is table.header else "")
        for row in rows
    ]
    opening = rf"\withinmargins{{\begin{{tabular}}{{{''.join(side[0] for side in table.alignments)}}}"
    return "\n".join(
        [opening + r"\hline\noalign{\smallskip}", *lines, r"\hline\end{tabular}}\par\nopagebreak"]
    )


def _row_by_row(table: Table, rows: Sequence[Sequence[Cell]], inline: Callable[[Words], str]) -> str:
    """Each row is its own tabular, so that a long table breaks across pages."""
    needs = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    room = PAGE_WIDTH - _COLUMN_GAP * len(needs)
    size, shrink = ("", 1.0) if sum(needs) <= room else (r"\footnotesize", 0.85)
    has_math = [any(isinstance(cell, Box) for cell in column) for column in zip(*rows, strict=True)]
    fixed = shrink * sum(need for need, is_math in zip(needs, has_math, strict=True) if not is_math)
    scale = min(1.2, (room - fixed) / (sum(needs) - fixed / shrink)) if any(has_math) and fixed < room else 0
    widths = [
        need * (scale if is_math else shrink) if scale else need * min(1.2, room / sum(needs))
        for need, is_math in zip(needs, has_math, strict=True)
    ]
    columns = "".join(rf"p{{{width / PAGE_WIDTH:.3f}\linewidth}}" for width in widths)
    lines = []
    for k, row in enumerate(rows):
        cells = (
            rf"\ragged{'left' if side == 'right' else 'right'} {_cell(cell, width / shrink, inline)}"
            for cell, width, side in zip(row, widths, table.alignments, strict=True)
        )
        top = r"\hline\noalign{\smallskip}" if k == 0 else ""
        rule = r"\hline" if row is table.header or k + 1 == len(rows) else ""
        is_kept = len(rows) <= _ROWS_KEPT_TOGETHER or k < 2 or k + 1 == len(rows)
        lines.append(
            rf"\begin{{tabular}}[t]{{{columns}}}{top} {' & '.join(cells)} "
            rf"\tabularnewline\noalign{{\smallskip}}{rule}\end{{tabular}}\par" + r"\nopagebreak" * is_kept
        )
    return "\n".join([rf"{size}\setlength{{\parskip}}{{0pt}}\setlength{{\lineskip}}{{2pt}}", *lines])


def _cell(cell: Cell, room: float, inline: Callable[[Words], str]) -> str:
    if not isinstance(cell, Box):
        return inline(cell)
    formula = rf"\mbox{{$\displaystyle {cell.tex}$}}"
    return formula if cell.width <= room else rf"\resizebox{{\linewidth}}{{!}}{{{formula}}}"


def _natural_width(cell: Cell) -> float:
    return cell.width if isinstance(cell, Box) else 0.47 * len(cell.text)


def _width(cell: Cell) -> float:
    if isinstance(cell, Box):
        return min(cell.width + 0.5, _WIDEST_COLUMN)
    longest_word = max(map(len, cell.text.split()), default=0)
    return max(0.58 * longest_word + 0.3, min(0.5 * len(cell.text), _NARROWEST_COLUMN))
