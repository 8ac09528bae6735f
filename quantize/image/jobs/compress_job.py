"""`compress` as a job in a batch: which name each file gets, and what may be touched."""

import os
import shutil
import stat
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from quantize.errors import InputError, OptionError, OutputError
from quantize.image.containers.signatures import HEAD_BYTES
from quantize.image.io.read import check_header
from quantize.image.jobs.compress_outcome import (
    Outcome,
    Policy,
    outcome_record,
    stored_format,
)
from quantize.running.batch import REPLACEMENT, Record
from quantize.running.targets import Target
from quantize.support.files import replacing, write_bytes
from quantize.support.folders import copy_link, is_link
from quantize.support.formats import LOSSY, PALETTE_FORMATS, UNPACKED, WRITABLE
from quantize.support.units import counted, format_bytes

# A check lets a file pass that would save no more than this share, or this many bytes.
TRIFLING_SHARE, TRIFLING_BYTES = 0.02, 64
WRITABLE_BY_ANYONE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


@dataclass(frozen=True, eq=False)
class CompressJob:
    """What to make of each picture."""

    policy: Policy
    file_format: str | None = None  # if the user named one
    compare: bool = False
    dry_run: bool = False
    check: bool = False

    def outputs(self, target: Target) -> list[list[Path]]:
        if self.policy.in_place:
            return []
        if target.is_other:
            return [[target.stem]]
        names = [target.path("", self.suffix_of(target))]
        if self._may_keep_pages(target):
            names.append(target.path("", target.source.suffix))
        return [names, [target.path("-compare", ".png")]] if self.compare else [names]

    def suffix_of(self, target: Target) -> str:
        """It follows from the input's name and the options, so a build can rely on it."""
        own = target.source.suffix
        if target.named_suffix or self.file_format:
            return target.named_suffix or f".{self.file_format}"
        is_repainted = (
            self.policy.recipe.names_colors and WRITABLE.get(own.lower()) not in PALETTE_FORMATS
        )
        return ".png" if own.lower() in UNPACKED or is_repainted else own

    def format_of(self, target: Target) -> str | None:
        """The format to write; None for the input's own. Raises if the options conflict."""
        named = (target.named_suffix or "").lower()
        if self.policy.in_place:
            return None
        if not named:
            is_renamed = self.suffix_of(target) != target.source.suffix
            return self.file_format or ("png" if is_renamed else None)
        wanted, name = (WRITABLE | LOSSY).get(named), target.path("", named).name
        if self.file_format and wanted != self.file_format:
            raise OptionError(f"{name} does not end in .{self.file_format}, as --format asks")
        own = LOSSY.get(target.source.suffix.lower())
        if wanted in PALETTE_FORMATS or (
            own and own == wanted and not self.policy.recipe.names_colors
        ):
            return wanted if wanted in PALETTE_FORMATS else None
        raise OptionError(
            f"{name} must end in .png, .gif or .webp; only a JPEG, AVIF or HEIC file that keeps "
            "its colours can keep its own format"
        )

    def __call__(self, target: Target) -> Record:
        if target.is_other:
            return self._copy_other(target)
        source, in_place = target.source, self.policy.in_place
        original = self._content_of(source)
        if in_place and (reason := _reason_to_leave(source)):
            outcome = Outcome(original, reason)
        else:
            outcome = self.policy.outcome(source.name, original, self.format_of(target))
        path = source if in_place else self._path_of(target, original, outcome)
        record = {"output": str(path), **outcome_record(original, outcome, self.policy.recipe)}
        if self.check:
            return _checked(record)
        if self.dry_run:
            return record | {"dry_run": True}
        if self.compare and outcome.result:
            sheet = target.path("-compare", ".png")
            target.write(sheet, partial(_save_comparison, source.name, record, outcome))
            record["comparison"] = str(sheet)
        if not in_place:
            target.write(path, partial(write_bytes, content=outcome.content))
        elif not outcome.reason:
            record[REPLACEMENT] = outcome.content
        return record

    def _may_keep_pages(self, target: Target) -> bool:
        is_named = target.named_suffix or self.file_format or self.policy.recipe.names_colors
        return not is_named and WRITABLE.get(target.source.suffix.lower()) == "tiff"

    def _path_of(self, target: Target, original: bytes, outcome: Outcome) -> Path:
        wanted = self.format_of(target)
        if outcome.reason and wanted not in (None, stored_format(original)):
            if not self._may_keep_pages(target):
                raise InputError(outcome.reason)
            return target.path("", target.source.suffix)
        return target.path("", self.suffix_of(target))

    def _content_of(self, source: Path) -> bytes:
        with source.open("rb") as stream:
            head = stream.read(HEAD_BYTES)
            if source.is_file() and not stored_format(head):
                # A foreign file or a huge bitmap is refused before it is held in memory.
                check_header(source, self.policy.max_pixels)
            return head + stream.read()

    def _copy_other(self, target: Target) -> Record:
        source, path = target.source, target.stem
        if self.dry_run:
            source.stat()
        elif not source.is_dir():
            with source.open("rb"), replacing(path) as scratch:
                shutil.copy2(source, scratch)
        elif not (is_link(path) and path.readlink() == source.readlink()):
            try:  # A link to a folder is made again, since following it could loop.
                path.parent.mkdir(parents=True, exist_ok=True)
                if is_link(path):  # It has come to lead elsewhere, as `latest` does.
                    path.unlink()
                copy_link(source, path)
            except OSError as error:
                raise OutputError(f"cannot write {path}: {error.strerror}") from error
        return {"status": "copied", "output": str(path)}


def _reason_to_leave(source: Path) -> str:
    """Why replacing a file would do more than the user plainly asked."""
    status = source.stat()
    if source.is_symlink():
        return "it is a link; name the file that it leads to"
    if not stat.S_ISREG(status.st_mode):
        return "it is no ordinary file"
    if status.st_nlink > 1:
        return "it has other hard links"
    if not (status.st_mode & WRITABLE_BY_ANYONE and os.access(source, os.W_OK)):
        return "it is read-only"
    return ""


def _checked(record: Record) -> Record:
    before, after = record["input_bytes"], record["bytes"]
    if before - after > max(TRIFLING_SHARE * before, TRIFLING_BYTES):
        return {
            "status": "failed",
            "error": f"it would shrink from {describe_saving(before, after)}",
        }
    kept = {"bytes": before, "reason": record.get("reason", "it would save only a trifle")}
    names = {key: record[key] for key in ("output", "input_bytes")}
    return {"status": "kept", **names, **kept, "location_removed": False}


def describe_saving(before: int, after: int) -> str:
    change = f"{after / before:.0%}" if after <= before else f"larger: {after / before:.0%}"
    return f"{format_bytes(before)} to {format_bytes(after)} ({change})"


def _save_comparison(name: str, record: Record, outcome: Outcome, path: Path) -> None:
    from quantize.image.comparing.compare import describe_error, original_panel
    from quantize.image.comparing.sheet import draw_sheet, result_panel, save_sheet

    assert outcome.result and outcome.picture
    lines = [f"{describe_error(record['mse'])}, {format_bytes(record['bytes'])}"]
    title = f"{counted(record['colors'], 'colour')}, quality {record['quality']:.0f}"
    panels = [
        original_panel(outcome.picture, name, record["input_bytes"]),
        result_panel(outcome.result, title, lines),
    ]
    save_sheet(draw_sheet(panels), path)
