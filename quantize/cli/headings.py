"""A long --help, set out under headings."""

from collections.abc import Mapping
from typing import Any

import click

COMMON = "Options"
# These follow a verb's own headings. Each names its options, in the order in which they are shown.
SHARED = {
    "k-means": "--init --metric --algorithm --restarts --max-iter --tol --min-gain --min-moved "
    "--empty --seed",
    "Settings of single algorithms": "--batch-size --kernel --gamma --degree --temperature "
    "--min-points --max-spread --min-distance",
    "Running": "--overwrite --skip-existing --max-pixels --window --jobs --scheduler --json "
    "--quiet --help",
}


class HeadedCommand(click.Command):
    """Lists an option under the first heading that names it. Those that none names come first."""

    def __init__(self, *args: Any, headings: Mapping[str, str] | None = None, **kwargs: Any):
        super().__init__(*args, **kwargs)
        self.headings = headings or {}

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = {
            max(option.opts, key=len): row
            for option in self.get_params(ctx)
            if isinstance(option, click.Option) and (row := option.get_help_record(ctx))
        }
        sections = [
            (heading, [rows.pop(name) for name in names.split() if name in rows])
            for heading, names in (*self.headings.items(), *SHARED.items())
        ]
        for heading, section in [(COMMON, list(rows.values())), *sections]:
            if section:
                with formatter.section(heading):
                    formatter.write_dl(section)
