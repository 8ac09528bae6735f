"""`compress` on files and folders."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from quantize.errors import InputError, OptionError, require_choice
from quantize.image.color.names import ColorsLike
from quantize.image.compressing.recipe import QualityLike, checked_recipe
from quantize.image.compressing.shared_palette import with_shared_palette
from quantize.image.jobs.compress_job import CompressJob
from quantize.image.jobs.compress_outcome import Policy, outcome_record, stored_format
from quantize.image.palettes.files import PaletteLike
from quantize.running.batch import Progress, Record
from quantize.running.outputs import Existing
from quantize.running.plan import Inputs, Plan
from quantize.running.targets import Target
from quantize.support.choices import EffortName, Language
from quantize.support.files import PathLike, real
from quantize.support.formats import PALETTE_FORMATS, PaletteFormat
from quantize.support.inputs import guarding_inputs
from quantize.support.limits import DEFAULT_EFFORT, MAX_PIXELS
from quantize.verbs.batches import batch_context, records_of
from quantize.verbs.reporting import report_file

CONFLICTS = {
    "in_place": ("output", "file_format", "compare", "copy_others"),
    "check": ("output", "file_format", "compare", "copy_others", "report"),
    "dry_run": ("compare", "report"),
    "shared_palette": ("palette",),
}


def compress_files(
    inputs: Inputs,
    output: PathLike | None = None,
    *,
    k: int | None = None,
    quality: QualityLike | None = None,
    lossless: bool = False,
    dither: float | None = None,
    effort: EffortName = DEFAULT_EFFORT,
    max_size: int | str | None = None,
    palette: PaletteLike | None = None,
    shared_palette: bool = False,
    lock: ColorsLike | None = None,
    file_format: PaletteFormat | None = None,
    keep_metadata: bool = False,
    in_place: bool = False,
    exclude: str | Sequence[str] = (),
    copy_others: bool = False,
    dry_run: bool = False,
    check: bool = False,
    compare: bool = False,
    max_pixels: int = MAX_PIXELS,
    report: PathLike | None = None,
    lang: Language = "en",
    overwrite: bool = False,
    skip_existing: bool = False,
    client: Any = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> list[Record]:
    """Compress files and folders, as `quantize compress` does.

    PNG, GIF and WebP keep their format. Lossy files keep their pixels too, and BMP, TIFF and PPM
    become PNG. A file that would not shrink is copied.

    Parameters
    ----------
    inputs : path or paths
        Pictures, and folders of them.
    output : path, optional
        A file for one input, or a folder. By default NAME-compressed, beside each input.
    k, quality, lossless, dither, effort, max_size, palette, lock, keep_metadata, max_pixels
        As for `compress`.
    shared_palette : bool
        Fit one palette to all the inputs.
    file_format : {"png", "gif", "webp"}, optional
        Write this format, whatever the input's.
    in_place : bool
        Replace each file that gets smaller. Links and read-only files are left alone.
    exclude : str or strs
        Leave out what these patterns match, as lines of a .gitignore would.
    copy_others : bool
        Copy what is excluded or is no picture, so that `output` holds the whole tree.
    dry_run : bool
        Write nothing, but report as usual.
    check : bool
        Write nothing, and let each file fail that `in_place` would shrink by more than a trifle.
    compare : bool
        Also write the original beside the result.
    report, lang, overwrite, skip_existing, client, jobs, progress
        As for `segment_files`.

    Returns
    -------
    list of dict
        What --json prints: a record for each input, with its `status`, `bytes` and `quality`.

    Examples
    --------
    >>> [record] = compress_files("images/coffee.png", "banner.png", max_size="60kB")
    >>> record["bytes"] <= 60_000, record["written"]
    (True, ['banner.png'])
    """
    _refuse_conflicts(locals())
    with guarding_inputs():
        recipe = checked_recipe(
            k, quality, lossless, dither, effort, max_size, palette, lock, shared_palette
        )
        policy = Policy(recipe, in_place or check, keep_metadata, max_pixels)
        named: str | None = file_format and require_choice(
            "the format", file_format, PALETTE_FORMATS
        )
        job = CompressJob(policy, named, compare, check=check)
        mark = None if policy.in_place else "-compressed"
        plan = Plan(inputs, output, job.outputs, mark, exclude, copy_others)
        if copy_others and not _is_apart(plan):
            raise OptionError("--copy-others needs -o with a folder that is not an input")
        named = job.format_of(next(iter(plan))) if plan.output_file else named
        existing, writes = Existing(overwrite, skip_existing), not (dry_run or check)
        with batch_context(plan, jobs, client, output if writes else None):
            page = report_file(report, lang, existing)
            if shared_palette:
                sources = (each.source.absolute() for each in plan.again() if not each.is_other)
                recipe = with_shared_palette(recipe, sources, named or "png", max_pixels)
                job = replace(job, policy=replace(policy, recipe=recipe))
            dry_job = None if writes else replace(job, dry_run=True)
            records = records_of(job, plan, existing, progress, dry_job)
            if page:
                from quantize.report.pictures import compression_report

                page.write(compression_report, records)
    return records


def compress_content(
    name: str,
    original: bytes,
    output: Path | None,
    *,
    file_format: PaletteFormat | None = None,
    keep_metadata: bool = False,
    max_pixels: int = MAX_PIXELS,
    **options: Any,
) -> tuple[bytes, Record]:
    """The same for a file's bytes, as from a pipe. `output` only tells the format."""
    unset = dict.fromkeys(["k", "quality", "dither", "max_size", "palette", "lock"])
    recipe = checked_recipe(**{**unset, "lossless": False, "effort": DEFAULT_EFFORT, **options})
    job = CompressJob(Policy(recipe, False, keep_metadata, max_pixels), file_format)
    source = Path(f"picture.{stored_format(original) or 'bmp'}")
    wanted = job.format_of(
        Target(source, (output or source).with_suffix(""), output.suffix if output else None)
    )
    try:
        outcome = job.policy.outcome(name, original, wanted)
        if outcome.reason and wanted not in (None, stored_format(original)):
            raise InputError(outcome.reason)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    return outcome.content, outcome_record(original, outcome, recipe)


def _refuse_conflicts(given: dict[str, Any]) -> None:
    def flag(name: str) -> str:
        return "--" + name.removeprefix("file_").replace("_", "-")

    for name, others in CONFLICTS.items():
        for other in others:
            if given[name] and given[other] is not None and given[other] is not False:
                raise OptionError(f"{flag(name)} cannot be used with {flag(other)}")


def _is_apart(plan: Plan) -> bool:
    return bool(plan.output_folder) and real(plan.output_folder or "") not in map(real, plan.inputs)
