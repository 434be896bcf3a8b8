"""The command that builds handouts from scripts."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from symprior.core.errors import FailedStep, SympriorError

if TYPE_CHECKING:
    from symprior.handouts.composing import Version


@click.command()
@click.argument("source", type=click.Path(exists=True, path_type=Path), metavar="FILE_OR_FOLDER")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="build", show_default=True)
@click.option(
    "--format",
    "formats",
    type=click.Choice(["tex", "pdf", "docx", "beamer", "html", "md"]),
    multiple=True,
    help="May be repeated. By default tex and html, and pdf where TeX or symprior[pdf] is installed.",
)
@click.option("--student", is_flag=True, help="Also write NAME-student, with blanks and no answers.")
@click.option("--solutions", is_flag=True, help="Also write NAME-solutions.")
@click.option("--fragment", is_flag=True, help="No preamble, for \\input.")
@click.option(
    "--variants",
    type=click.IntRange(1, 999),
    metavar="N",
    help="Write NAME-01 to NAME-N, each with its solutions.",
)
@click.option("--seed", type=int, default=0, show_default=True, help="For symprior.variant() in the scripts.")
def build(
    source: Path, out: Path, formats: tuple[str, ...], student: bool, solutions: bool, fragment: bool,
    variants: int | None, seed: int,
) -> int:  # fmt: skip
    """Run handout scripts, recheck every step, and write the documents.

    \b
    symprior build derivations/proportions.py --out build --format pdf --solutions
    """
    from symprior.handouts import building, files

    formats = formats or (
        ("tex", "html", "pdf") if files.can_make_pdf() and not fragment else ("tex", "html")
    )
    wanted: dict[Version, bool] = {
        "handout": True,
        "student": student,
        "solutions": solutions or bool(variants),
    }
    order = building.Order(
        out, formats, [version for version in wanted if wanted[version]], fragment, variants, seed
    )
    scripts, status = building.scripts_in(source), 0
    for number, script in enumerate(scripts, 1):
        click.echo(f"[{number}/{len(scripts)}] {script}", err=True)
        try:
            written = building.build(
                script, order, lambda k: click.echo(f"  variant {k} of {variants}", err=True)
            )
        except SympriorError as error:
            click.echo(f"  failed. {error}", err=True)
            status = max(status, 1 if isinstance(error, FailedStep) else 2)
        else:
            click.echo(
                f"  wrote {', '.join(path.name for path in written if '-figure-' not in path.name)}", err=True
            )
    return status
