"""The command that builds handouts from scripts."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from symprior.handouts.composing import Version

_MOST_JOBS = 8  # by default, since each takes some 200 MB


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
@click.option(
    "--jobs",
    type=click.IntRange(1, 61),
    metavar="N",
    help="Scripts or variants to run at once. By default one for each core.",
)
def build(
    source: Path, out: Path, formats: tuple[str, ...], student: bool, solutions: bool, fragment: bool,
    variants: int | None, seed: int, jobs: int | None,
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
    versions = [version for version in wanted if wanted[version]]
    order = building.Order(
        out, formats, versions, fragment, variants, seed, jobs or min(os.cpu_count() or 1, _MOST_JOBS)
    )
    scripts, status = building.scripts_in(source), 0
    outcomes = building.build(scripts, order, lambda k: click.echo(f"  variant {k} of {variants}", err=True))
    for number, script in enumerate(scripts, 1):
        click.echo(f"[{number}/{len(scripts)}] {script}", err=True)
        if (made := next(outcomes)).fault:
            click.echo(f"  failed. {made.fault}", err=True)
            status = max(status, 1 if made.has_a_wrong_step else 2)
        else:
            names = (path.name for path in made.files if "-figure-" not in path.name)
            click.echo(f"  wrote {', '.join(names)}", err=True)
    return status
