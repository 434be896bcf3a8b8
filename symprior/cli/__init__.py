"""The command line: arguments in, files out. SymPy is imported only once a command runs."""

from __future__ import annotations

import atexit
import gc
import io
import re
import sys
from collections.abc import Sequence

import click

from symprior.cli import auditing, building, likelihoods, marking, operations, summaries
from symprior.core.errors import FailedStep, InputError

_NUMBERS = re.compile(r"[-+−.]*\d[-+−\d.,;/eE]*]?|[,;]")


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="symprior")
def symprior() -> None:
    """Derive Fisher information, priors, posteriors and proofs, with every step shown.

    \b
    Examples:
      symprior fisher "theta*x^(theta-1)" --data "0 < x < 1" --params "theta > 0"
      symprior jeffreys "y ~ Binomial(n, p)" --params p -o jeffreys.tex

    \b
    Exit status: 0 done or proved; 1 refuted or does not exist; 2 bad input; 3 undecided or conditional.
    """


for _module in (operations, likelihoods, summaries, marking, auditing, building):
    for _command in vars(_module).values():
        if isinstance(_command, click.Command):
            symprior.add_command(_command)


def _with_observations_joined(arguments: Sequence[str]) -> list[str]:
    """--observed 3 4 1 as one value, since click has no option with any number of them."""
    found: list[str] = []
    for argument in arguments:
        is_open = found[-2:-1] == ["--observed"] or (found and found[-1].startswith("--observed="))
        if is_open and _NUMBERS.fullmatch(argument):
            found[-1] += " " + argument
        else:
            found.append(argument)
    return found


def main(arguments: Sequence[str] | None = None) -> None:
    gc.set_threshold(1_000_000)  # importing SymPy makes many objects, and none is garbage
    atexit.register(gc.freeze)  # nor need they be searched for any on the way out
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a console without Greek must not crash us
    # A formula may start with a minus sign; a space in front keeps it from being read as an option.
    given = sys.argv[1:] if arguments is None else arguments
    spaced = [" " + a if re.match(r"-(?!-|[ho]$|$)", a) else a for a in _with_observations_joined(given)]
    try:
        status = symprior.main(spaced, prog_name="symprior", standalone_mode=False)
    except (InputError, FailedStep) as error:
        click.echo(f"Error: {error}", err=True)
        status = 1 if isinstance(error, FailedStep) else 2
    except click.ClickException as error:
        error.show()
        status = 2
    except click.Abort:
        click.echo("Stopped.", err=True)
        status = 130
    sys.exit(status)
