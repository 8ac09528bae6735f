"""What the command prints: results on standard output, all else on standard error."""

import json
import logging
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any
from unicodedata import east_asian_width

import click

from quantize.errors import OutputError
from quantize.running.batch import Countable, Progress, Record


def printable(text: str) -> str:
    """Text on one line, with nothing that a terminal would obey."""
    return "".join(c if c.isprintable() or c in "\u3000\xa0" else ascii(c)[1:-1] for c in text)


class NoteHandler(logging.Handler):
    """Shows the library's notes."""

    def emit(self, record: logging.LogRecord) -> None:
        click.echo(printable(record.getMessage()), err=True)


@dataclass
class Console:
    """Prints as --json and --quiet say."""

    as_json: bool = False
    quiet: bool = False
    has_failures: bool = False

    def __post_init__(self) -> None:
        self._pause: Callable[[], AbstractContextManager[object]] = nullcontext
        logging.getLogger("quantize").disabled = self.quiet

    def note(self, text: str) -> None:
        if not self.quiet:
            self._write(printable(text))

    def notes(self, texts: Iterable[str]) -> None:
        for text in texts:
            self.note(text)

    def wrote(self, *paths: object) -> None:
        if names := [str(path) for path in paths if path]:
            self.note(f"Wrote {', '.join(names)}")

    def lines(self, lines: Iterable[str]) -> None:
        """Results for people, which --json replaces."""
        for line in () if self.as_json else lines:
            self.result(printable(line))

    def table(self, rows: Sequence[Sequence[Any]], floats: str = "") -> None:
        """Aligned columns: figures to the right, words to the left. `floats` is their format."""
        rows = [[format(c, floats) if isinstance(c, float) else c for c in row] for row in rows]
        cells = [["-" if cell is None else printable(str(cell)) for cell in row] for row in rows]
        columns = []
        for column in zip(*cells, strict=True):
            widths = [sum(1 + (east_asian_width(c) in "WF") for c in cell) for cell in column]
            is_words = any(cell[:1].isalpha() for cell in column[1:])
            gaps = (" " * (max(widths) - width) for width in widths)
            columns.append(
                [
                    cell + gap if is_words else gap + cell
                    for cell, gap in zip(column, gaps, strict=True)
                ]
            )
        self.lines("  ".join(row).rstrip() for row in zip(*columns, strict=True))

    def result(self, content: str | bytes) -> None:
        """Print a line or a file's bytes on standard output, above any progress bar."""
        try:
            with self._pause():
                click.echo(content, nl=isinstance(content, str))
        except BrokenPipeError:
            raise  # The reader has seen enough, as `head` does.
        except OSError as error:
            raise OutputError(f"cannot write to standard output: {error.strerror}") from error

    def record(self, record: Record) -> None:
        """Print a record as JSON if asked to, and name a failure in any case."""
        if self.as_json:
            self.result(json.dumps(record, allow_nan=False))
        if record["status"] == "failed":
            self.has_failures = True
            self._write(printable(f"Error: {record['input']}: {record['error']}"))

    def follow(
        self,
        plan: Countable,
        records: Iterable[Record],
        describe: Callable[[Record], Iterable[str]],
        total: Callable[[], str] = str,
    ) -> None:
        """Print a batch as it goes, then its summary."""
        counts: Counter[str] = Counter()
        with self.progress(plan.count, "file") as advance:
            for record in records:
                counts[record["status"]] += 1
                self.record(record)
                if record["status"] not in ("failed", "skipped"):
                    for line in describe(record):
                        self.note(line)
                advance()
        if counts.total() != 1 or counts["skipped"] or plan.passed_over:
            parts = [f"{count:,} {status}" for status, count in sorted(counts.items())]
            parts = parts or ["No pictures found"]
            if plan.passed_over:
                parts.append(f"{plan.passed_over:,} passed over (not pictures, or earlier outputs)")
            self.note(f"{', '.join(parts)}. {total()}".strip())

    def following(
        self,
        describe: Callable[[Record], Iterable[str]],
        keep: object,
        total: Callable[[], str] = str,
    ) -> Progress:
        """Prints a batch as it goes. Its records are held only with `keep`, as for a report."""

        def progress(plan: Countable, records: Iterator[Record]) -> list[Record]:
            kept: list[Record] = []
            if keep:
                records = (kept.append(record) or record for record in records)  # type: ignore[func-returns-value]
            self.follow(plan, records, describe, total)
            return kept

        return progress

    @contextmanager
    def progress(self, count: Callable[[], int], unit: str) -> Iterator[Callable[[], object]]:
        """A bar, if standard error is a terminal and there is more than one step."""
        if self.quiet or not sys.stderr.isatty() or (total := count()) < 2:
            yield lambda: None
            return
        from tqdm import tqdm

        with tqdm(total=total, unit=unit, leave=False) as bar:
            self._pause = bar.external_write_mode
            yield bar.update

    def _write(self, line: str) -> None:
        with self._pause():
            click.echo(line, err=True)
