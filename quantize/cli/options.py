"""Options that mean the same in every verb."""

import math
import re
import unicodedata
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from quantize.cli.console import Console
from quantize.running.parallel import using_jobs
from quantize.support.choices import (
    ALGORITHMS,
    EMPTY_RULES,
    KERNELS,
    LANGUAGES,
    METRICS,
    SETTINGS,
    STARTS,
)
from quantize.support.inputs import guarding_inputs
from quantize.support.limits import (
    DEFAULT_MAX_ITER,
    DEFAULT_SEED,
    MAX_DEGREE,
    MAX_PIXELS,
    MAX_REGION_SIZE,
    MAX_SIGMA,
)

Verb = Callable[..., Any]
MOST_VALUES_OF_K = 64


def together(*options: Callable[[Verb], Verb]) -> Callable[[Verb], Verb]:
    def decorate(verb: Verb) -> Verb:
        for option in reversed(options):
            verb = option(verb)
        return verb

    return decorate


class ClusterCounts(click.ParamType):  # type: ignore[type-arg]
    """One k, a list such as 2,4,8, or a range such as 2..10."""

    name = "K"

    def __init__(self, largest: int) -> None:
        self.largest = largest

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[int, ...]:
        ks: list[int] = []
        for part in re.split(r"[,，、]", str(value).strip().rstrip(",")):
            match = re.fullmatch(r"\s*(\d{1,9})\s*(?:(?:\.\.|-)\s*(\d{1,9})\s*)?", part)
            if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]) <= self.largest:
                self.fail(
                    f"{part!r} is not a number from 1 to {self.largest}, or a range like 2..8"
                )
            ks += range(int(match[1]), int(match[2] or match[1]) + 1)[: MOST_VALUES_OF_K + 1]
        if len(set(ks)) > MOST_VALUES_OF_K:
            self.fail(f"give at most {MOST_VALUES_OF_K} values")
        return tuple(sorted(set(ks)))


class Number(click.FloatRange):
    """A finite number in a range."""

    name = "number"

    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        number = float(super().convert(value, param, ctx))
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number")
        return number


def _pixel_count(text: str) -> int:
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?(?:e\d\d?)?) ?(mp?)?", str(text).lower())):
        raise ValueError(f"{text!r} is not a number of pixels, such as 600000000 or 600MP")
    return int(float(match[1]) * (1e6 if match[2] else 1))


def parse_start(text: str) -> str | list[list[float]]:
    """The name of a start, or centres: 1,2;3,4 or (1, 2), (3, 4)."""
    if text in STARTS:
        return text
    rows = re.split(r";|[)\]][\s,]*+[(\[]", unicodedata.normalize("NFKC", text).strip("()[] ;"))
    try:
        return [
            [float(number) for number in re.split(r"[,\s]+", row.strip("()[] "))] for row in rows
        ]
    except ValueError:
        raise ValueError(
            f'{text!r} is not {", ".join(STARTS)}, or centres such as "1,2;3,4"'
        ) from None


def refuse_together(name: str, is_given: object, others: dict[str, object]) -> None:
    """Raise a usage error if an option is given with any of the others."""
    for other, value in others.items():
        if is_given and value:
            raise click.UsageError(f"{name} cannot be used with {other}")


def output(help: str) -> Callable[[Verb], Verb]:
    return click.option("-o", "--output", type=click.Path(readable=False), help=help)


inputs = click.argument("inputs", nargs=-1, required=True, type=click.Path(readable=False))
overwrite = click.option("--overwrite", is_flag=True, help="Replace outputs that exist.")
skip_existing = click.option(
    "--skip-existing", is_flag=True, help="Skip inputs whose outputs exist, to resume a batch."
)
max_pixels = click.option(
    "--max-pixels",
    type=_pixel_count,
    metavar="N",
    default=f"{MAX_PIXELS // 10**6}MP",
    show_default=True,
    help="Refuse pictures with more pixels.",
)


def _setting(name: str, kind: Any, help: str) -> Callable[[Verb], Verb]:
    owners = ", ".join(
        owner for owner, names in SETTINGS.items() if name.replace("-", "_") in names
    )
    return click.option(f"--{name}", type=kind, help=f"For {owners}: {help}")


seed = click.option(
    "--seed", type=click.IntRange(0), help=f"For random choices.  [default: {DEFAULT_SEED}]"
)
smooth = click.option(
    "--smooth", type=Number(0, MAX_SIGMA), metavar="SIGMA", help="Smoothing, in pixels."
)
min_size = click.option(
    "--min-size",
    type=click.IntRange(0, MAX_REGION_SIZE),
    metavar="PIXELS",
    help="Merge smaller regions into their neighbours.",
)
scheduler = click.option(
    "--scheduler",
    "client",
    metavar="ADDRESS",
    help="Run on a Dask cluster; `local` starts one to try.",
)
models = together(
    click.option(
        "--save-model", metavar="JSON", help="Save the model, to number other data alike."
    ),
    click.option("--model", metavar="JSON", help="Use a saved model instead of fitting one."),
)
fitting = together(
    click.option(
        "--metric", type=click.Choice(METRICS), metavar="NAME", help=f"{', '.join(METRICS)}."
    ),
    click.option(
        "--algorithm",
        type=click.Choice(ALGORITHMS),
        metavar="NAME",
        help=f"{', '.join(ALGORITHMS)}.",
    ),
    click.option("--restarts", type=click.IntRange(1), help="Keep the best of this many starts."),
    click.option(
        "--max-iter", type=click.IntRange(1), help=f"Pass limit.  [default: {DEFAULT_MAX_ITER}]"
    ),
    click.option("--tol", type=Number(0), help="Stop once no centre moves further than this."),
    click.option(
        "--min-gain", type=Number(0), help="Stop once the error falls by no more than this share."
    ),
    click.option(
        "--min-moved", type=Number(0, 1), help="Stop once no more than this share changes cluster."
    ),
    click.option(
        "--empty",
        type=click.Choice(EMPTY_RULES),
        help="What an empty cluster's centre does.",
    ),
    seed,
    _setting("batch-size", click.IntRange(1), "points in a batch."),
    _setting("kernel", click.Choice(KERNELS), "its kind."),
    _setting("gamma", Number(0), "the weight of a mismatch, or the kernel's factor."),
    _setting("degree", click.IntRange(1, MAX_DEGREE), "the polynomial's degree."),
    _setting("temperature", Number(0), "how readily worse results are accepted at first."),
    _setting("min-points", Number(0), "drop smaller clusters."),
    _setting("max-spread", Number(0), "split clusters with a wider deviation."),
    _setting("min-distance", Number(0), "merge closer centres."),
)
init = click.option(
    "--init",
    type=parse_start,
    metavar="START",
    help=f'{", ".join(STARTS)}, or centres such as "1,2;3,4".',
)
table_reading = together(
    click.option(
        "--columns", metavar="LIST", help="Names or positions, such as age,income or 2-5."
    ),
    click.option("--encoding", metavar="NAME", help="Such as gbk or cp1252.  [default: detected]"),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark.  [default: detected]"
    ),
    click.option(
        "--header/--no-header",
        default=None,
        help="Whether a row names the columns.  [default: detected]",
    ),
    click.option("--sheet", metavar="NAME", help="A workbook's sheet, or a .mat file's variable."),
    click.option(
        "--truth", metavar="COLUMN", help="Known classes, to score against.  [default: by its name]"
    ),
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were typed; the library holds the defaults of the others."""
    return {name: value for name, value in options.items() if value is not None}


language = click.option(
    "--lang",
    type=click.Choice(LANGUAGES),
    default="en",
    show_default=True,
    help="The language of the report.",
)


report = together(
    click.option("--report", metavar="FILE.html", help="Also write a report."), language
)


def running(verb: Verb) -> Verb:
    """Adds --jobs, --json and --quiet, and hands the verb a `console`."""

    @click.option("--jobs", type=click.IntRange(1), help="Threads to use.  [default: all cores]")
    @click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each input.")
    @click.option("-q", "--quiet", is_flag=True, help="Print no progress or notes.")
    @wraps(verb)
    def wrapped(jobs: int | None, as_json: bool, quiet: bool, **arguments: Any) -> None:
        console = Console(as_json, quiet)
        with using_jobs(jobs), guarding_inputs():
            verb(console=console, **arguments)
        if console.has_failures:
            raise click.exceptions.Exit(1)

    return wrapped
