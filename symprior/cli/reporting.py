"""Running one operation, and reporting it in the terminal, as JSON or in a file."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

import symprior
from symprior.core.errors import DoesNotExistError, InputError, UndecidedError

if TYPE_CHECKING:  # --help does not wait for SymPy or Matplotlib
    from matplotlib.figure import Figure

    from symprior.rendering.outline import Detail

    Outcome = (
        symprior.Result | symprior.Verdict | symprior.FullConditionals | DoesNotExistError | UndecidedError
    )

_EXIT_STATUS = {"done": 0, "proved": 0, "refuted": 1, "does-not-exist": 1, "undecided": 3, "conditional": 3}
_DOCUMENTS, _PICTURES = (".tex", ".pdf", ".docx", ".html", ".md"), (".svg", ".pdf", ".png")
_CODE = (".stan", ".py")
Command = Callable[..., int]  # it returns the exit status
Decorator = Callable[[Command], Command]


def together(*decorators: Decorator) -> Decorator:
    def decorate(function: Command) -> Command:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


output_options = together(
    click.option(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="Write a .tex, .pdf, .docx, .html or .md page; or a density as .stan or .py code.",
    ),
    click.option("--fragment", is_flag=True, help="With -o: no preamble, for \\input."),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
    click.option(
        "--detail", type=click.Choice(["result", "lecture", "full"]), default="lecture", show_default=True
    ),
    click.option("--time-limit", type=float, default=10.0, show_default=True, help="In seconds."),
)
claim_option = click.option("--claim", metavar="FORMULA", help="Mark your own answer, a formula or a family.")
plot_option = click.option("--plot", type=Path, metavar="FILE", help="Draw a .svg, .pdf or .png figure.")


@dataclass(frozen=True)
class Report:
    """The options that every operation shares."""

    output: Path | None
    fragment: bool
    as_json: bool
    detail: Detail
    time_limit: float
    claim: str | None = None
    plot: Path | None = None

    def __post_init__(self) -> None:
        for path, suffixes in ((self.output, (*_DOCUMENTS, *_CODE)), (self.plot, _PICTURES)):
            if path is not None and path.suffix.lower() not in suffixes:
                raise InputError(f"{path.name} must end in one of {', '.join(suffixes)}.")
        if self.fragment and (self.output is None or self._writes_code):
            raise InputError("--fragment needs -o, with the page to write.")
        if self.output is not None and self.output == self.plot:
            raise InputError("-o and --plot name the same file.")

    @property
    def _writes_code(self) -> bool:
        return self.output is not None and self.output.suffix.lower() in _CODE

    def run(
        self,
        operation: Callable[..., Outcome],
        *args: object,
        draw: Callable[..., Figure] = lambda density: symprior.figures.densities(density),
        preface: Sequence[Outcome] = (),
        **keywords: object,
    ) -> int:
        """Report the outcome after the results in `preface`, and return the exit status. `draw` is for --plot."""
        try:
            outcome = operation(*args, time_limit=self.time_limit, **keywords)
            figure = None if self.plot is None else draw(outcome)
        except (DoesNotExistError, UndecidedError) as error:
            if not hasattr(error, "derivation"):  # it is the figure that could not be drawn
                raise InputError(str(error)) from None
            outcome, figure = error, None
        shown = [outcome]
        if self.claim is not None and isinstance(outcome, symprior.Result):
            shown.append(symprior.check_answer(outcome, self.claim, time_limit=self.time_limit))
        status = _status(shown[-1])
        has_nothing_to_export = self._writes_code and isinstance(outcome, Exception)
        is_written = (self.output or figure) and not has_nothing_to_export
        written = self._write([*preface, *shown], figure, outcome) if is_written else []
        if self.as_json:
            click.echo(json.dumps(_as_object(shown, status)))
        else:
            detail = "result" if self.output else self.detail
            click.echo("\n\n".join(item.derivation.text(detail=detail) for item in (*preface, *shown)))
        for path in written:
            click.echo(f"Wrote {path}", err=True)
        if isinstance(outcome, Exception):
            click.echo(str(outcome), err=True)
        return _EXIT_STATUS[status]

    def _write(self, shown: list[Outcome], figure: Figure | None, outcome: Outcome) -> list[Path]:
        from symprior.handouts import files, writers
        from symprior.handouts.rechecking import Rechecker

        made: dict[Path, bytes] = {}
        if self.output is not None and not self._writes_code:
            handout = symprior.Handout(detail=self.detail)
            for item in shown:
                handout.derivation(item, title="" if self.fragment else None)
            if figure is not None:
                handout.figure(figure)
            made |= handout.files(self.output, fragment=self.fragment)
        else:
            rechecker = Rechecker()
            for item in shown:
                rechecker.add(item.derivation)
            rechecker.require_all_to_hold()
        if self.output is not None and self._writes_code:
            made[self.output] = self._as_code(outcome, self.output).encode()
        if figure is not None and self.plot is not None:
            made[self.plot] = writers.image(figure, self.plot.suffix.lower()[1:])
        files.write_all(made)
        return list(made)

    def _as_code(self, outcome: Outcome, path: Path) -> str:
        """The file's name is the function's."""
        if not isinstance(outcome, symprior.Density):
            raise InputError(f"Only a density can be written as {path.suffix} code.")
        write = outcome.to_stan if path.suffix.lower() == ".stan" else outcome.to_python
        try:
            return write(path.stem, time_limit=self.time_limit)
        except UndecidedError as error:
            raise InputError(str(error)) from None


def _status(outcome: Outcome) -> str:
    if isinstance(outcome, Exception):
        return "does-not-exist" if isinstance(outcome, DoesNotExistError) else "undecided"
    return str(getattr(outcome, "status", "done"))


def _law(density: symprior.Density) -> dict[str, object]:
    family = density.family
    return {
        "support": {str(x): str(values) for x, values in density.support.items()},
        "family": family and {"name": family.name, "args": {k: str(v) for k, v in family.args.items()}},
    }


def _as_object(shown: list[Outcome], status: str) -> dict[str, object]:
    import sympy as sp

    from symprior import rendering

    first, last = shown[0], shown[-1]
    expr, condition = getattr(first, "expr", None), getattr(last, "condition", None)
    found: dict[str, object] = {
        "status": status,
        "expr": None if expr is None else str(expr),
        "srepr": None if expr is None else sp.srepr(expr),
        "latex": first.formula_in_latex() if isinstance(first, symprior.Result) else None,
        "conditions": [
            str(c) for c in (getattr(first, "conditions", ()) if condition is None else [condition])
        ],
        "steps": [step for item in shown for step in rendering.as_data(item.record)],
    }
    if isinstance(first, symprior.Density):
        found |= _law(first)
    if isinstance(first, symprior.FullConditionals):
        verdict = first.propriety
        found["conditionals"] = {name: {"expr": str(own.expr), **_law(own)} for name, own in first.items()}
        found["propriety"] = verdict.status
        found["conditions"] = [] if verdict.condition is None else [str(verdict.condition)]
    if isinstance(first, Exception):
        found |= {"reason": getattr(first, "reason", None), "message": str(first)}
    if (witness := getattr(last, "witness", None)) is not None:
        points = [{str(x): str(value) for x, value in point.items()} for point in witness.points]
        sides = {side: [str(value) for value in getattr(witness, side)] for side in ("left", "right")}
        found["witness"] = {"points": points, **sides, "line": witness.line, "slip": witness.slip}
    return found
