"""`quantize compile`."""

import logging

import click

from quantize.cli import options
from quantize.cli.console import Console


@click.command()
@options.output("A folder, for NUMBA_CACHE_DIR to name.  [default: one in this installation]")
@click.option("-q", "--quiet", is_flag=True, help="Print no progress or notes.")
def compile(output: str | None, quiet: bool) -> None:
    """Compile for every verb now, so that no later run has to.

    For a container image or a classroom. The code serves every user, and any processor of this
    architecture.

    \b
    Example:
      quantize compile
    """
    from quantize.verbs.compile import compiling_steps

    console = Console(quiet=quiet)
    folder, steps = compiling_steps(output)
    logging.getLogger("quantize").disabled = True  # Its notes would be about made-up data.
    console.note("Compiling for every verb. This takes about two minutes.")
    with console.progress(lambda: len(steps), "job") as advance:
        for step in steps:
            step()
            advance()
    console.wrote(folder)
