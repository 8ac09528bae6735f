"""The `quantize` command."""

import gc
import io
import logging
import os
import sys
import warnings
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

import click

from quantize import __version__
from quantize.cli.console import NoteHandler, printable
from quantize.cli.wildcards import expanded
from quantize.errors import OptionError
from quantize.running.batch import describe_failure
from quantize.running.memory import keep_freed_memory

INTERRUPTED = 130
VERBS = (
    *("segment", "compress", "palette", "compare", "classify", "change", "sample", "assess"),
    *("cluster", "lab", "compile"),
)


class _Commands(Mapping[str, click.Command]):
    """Loads a verb's module only when it is asked for."""

    def __getitem__(self, verb: str) -> click.Command:
        if verb not in VERBS:
            raise KeyError(verb)
        return getattr(import_module(f"quantize.cli.{verb}"), verb)

    def __iter__(self) -> Iterator[str]:
        return iter(VERBS)

    def __len__(self) -> int:
        return len(VERBS)


class _Verbs(click.Group):
    """Turns every error into one line and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except OptionError as error:
            raise click.UsageError(printable(str(error))) from error
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(INTERRUPTED)
        except Exception as error:
            raise click.ClickException(printable(describe_failure(error))) from error


@click.group(
    cls=_Verbs,
    commands=_Commands(),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="quantize")
def main() -> None:
    """Fast k-means for pictures, satellite scenes and tables.

    \b
    Example:
      quantize segment photo.jpg -k 8 --compare
    """


def run() -> None:
    """Set the process up for a short, parallel job, and run the command."""
    # Idle BLAS threads spin on the cores that the kernels need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Collecting while modules load costs more than it frees.
    gc.set_threshold(100_000)
    keep_freed_memory()
    # Decoders warn of damaged tags, which users can do nothing about.
    warnings.simplefilter("ignore")
    logging.getLogger().addHandler(logging.NullHandler())
    logging.getLogger("quantize").addHandler(NoteHandler())
    logging.getLogger("quantize").setLevel(logging.INFO)
    _prepare_standard_output()
    words = sys.argv[1:]
    try:
        main(list(expanded(words)) if sys.platform == "win32" else words, prog_name="quantize")
    except OSError as error:  # Even the help may not fit on the disk.
        sys.exit(f"Error: {describe_failure(error)}")
    finally:
        # Every line was flushed as it was printed. What failed then must not fail again at exit.
        sys.stdout = None
        gc.freeze()  # Spares a last collection at exit.


def _prepare_standard_output() -> None:
    """Make it write all or raise, and escape the letters that its encoding lacks."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Under `python -u` there is no buffer, and only a buffer notices a short write.
        sys.stdout = open(  # noqa: SIM115
            sys.stdout.fileno(),
            "w",
            encoding=sys.stdout.encoding,
            errors="backslashreplace",
            closefd=False,
        )
