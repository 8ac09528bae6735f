"""The reports of the verbs on pictures, made from their records and the files they wrote."""

import io
import sys
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageOps

from quantize.image.comparing.compare import Comparison
from quantize.image.comparing.sheet import MARGIN, on_checkers, preview, sheet_bytes
from quantize.image.io.read import read_picture
from quantize.image.picture import Picture
from quantize.report.blocks import Swatch
from quantize.report.charts import curves
from quantize.report.page import Report
from quantize.report.words import Words
from quantize.running.batch import Record
from quantize.support.units import format_bytes

# However large a batch is, only this many of its files are shown as pictures.
MOST_PICTURES = 8
SLIDER_SIZE = 800, 480
# Measured pictures are shown smaller, and so many of them.
MEASURED_SIDE, MOST_MEASURED = 400, 500
UNITS = {"mm2": "mm²", "mm3": "mm³"}


def compression_report(records: Sequence[Record], words: Words) -> Report:
    written = [record for record in records if "bytes" in record]
    before, after = (sum(record[key] for record in written) for key in ("input_bytes", "bytes"))
    report = _batch_report(words("Compression"), records, words)
    if before:
        sizes = {
            "before": format_bytes(before),
            "after": format_bytes(after),
            "share": after / before,
        }
        report.text(words("{before} became {after}, which is {share:.0%} of it.", **sizes))
    changed = [r for r in written if r["status"] == "done" and r["input"] != r["output"]]
    if largest := sorted(changed, key=lambda r: r["bytes"] - r["input_bytes"])[:MOST_PICTURES]:
        report.heading(words("The largest savings"))
        report.text(
            words(
                "Drag across a picture to compare. Of a large one, "
                "the middle is shown at full size."
            )
        )
    for record in largest:
        sizes = {
            "before": format_bytes(record["input_bytes"]),
            "after": format_bytes(record["bytes"]),
        }
        caption = words("{name}: from {before} to {after}", name=record["input"], **sizes)
        report.slider(_middle(record["input"]), _middle(record["output"]), caption)
    header = words.each(
        "File", "Bytes before", "Bytes after", "Share", "Colours", "Quality", "PSNR", "Remark"
    )
    rows = [
        [
            r["input"],
            r["input_bytes"],
            r["bytes"],
            f"{r['bytes'] / r['input_bytes']:.0%}",
            r.get("colors"),
            round(r["quality"]) if "quality" in r else None,
            _decibels(r, words),
            _remark(r, words),
        ]
        for r in written
    ]
    return _with_files(report, [header, *rows], records)


def _remark(record: Record, words: Words) -> str:
    if record.get("spoiled"):
        return words("visibly spoiled")
    if "best_with_palette" in record:
        return words("no palette was good enough")
    return words("kept") * (record["status"] == "kept")


def segmentation_report(records: Sequence[Record], words: Words) -> Report:
    report = _batch_report(words("Segmentation"), records, words)
    done = [record for record in records if record["status"] == "done"]
    results = [(record, result) for record in done for result in record.get("results", [record])]
    if measured := [record for record in done if _is_measured(record)]:
        return _measuring_report(report, measured, records)
    for record, result in results[:MOST_PICTURES]:
        report.heading(f"{Path(record['input']).name}, k = {result['k']}")
        if record["input"] != result["output"]:
            before, after = (
                _webp(preview(read_picture(path))) for path in (record["input"], result["output"])
            )
            report.slider(before, after, words("Drag across the picture to compare."))
        _add_palette(report, result)
        if errors := result.get("errors"):
            series = [("", range(1, len(errors) + 1), errors)]
            caption = words(
                "Convergence. The run ended because {reason}.",
                reason=words.stop_reason(result["stop_reason"]),
            )
            report.plot(
                partial(_curve, series, words("Pass"), words("Mean squared distance")), caption
            )
    for record in [record for record in done if "sweep" in record][:MOST_PICTURES]:
        scores = record["sweep"]
        caption = words(
            "{name}: the error for each k. The scores suggest k = {k}.",
            name=record["input"],
            k=scores["suggested"],
        )
        report.plot(partial(_curve, [("", scores["k"], scores["sse"])], "k", "MSE"), caption)
    rows = [
        [r["input"], s["k"], s["passes"], round(s["mse"], 2), _decibels(s, words), s["bytes"]]
        for r, s in results
    ]
    return _with_files(
        report, [words.each("File", "Colours", "Passes", "MSE", "PSNR", "Bytes"), *rows], records
    )


def _is_measured(record: Record) -> bool:
    has_background = any("background" in each for each in record.get("classes", ()))
    return has_background or "objects" in record or record.get("stop_reason") == "model"


def _measuring_report(report: Report, done: list[Record], records: Sequence[Record]) -> Report:
    """Each picture beside its classes, since a figure can only be trusted with a look."""
    words = report.words
    for record in done[:MOST_MEASURED]:
        report.heading(Path(record["input"]).name)
        numbered = [path for path in record.get("extras", ()) if path.endswith("-objects.png")]
        paths = [record["input"], record["output"], *numbered]
        caption = words("The picture and its classes")
        report.picture(_side_by_side(paths), caption, "webp")
        units = [unit for unit in UNITS if unit in record["classes"][0]] if record["k"] else []
        rows = [
            [
                _class_name(each, words),
                Swatch(each["hex"], each["hex"]),
                each["pixels"],
                *(each[unit] for unit in units),
                _share(each, words),
            ]
            for each in record["classes"]
        ]
        header = [*words.each("Class", "Colour", "Pixels"), *map(UNITS.get, units), words("Share")]
        report.table([header, *rows], words("The classes"))
    if len(done) > MOST_MEASURED:
        report.text(words("Only the first {count} pictures are shown.", count=MOST_MEASURED))
    # Only the classes of a model mean the same in every picture.
    count = done[0]["k"] if done[0]["stop_reason"] == "model" else 0
    has_objects = "objects" in done[0]
    header = [words("File"), *(_class_name(each, words) for each in done[0]["classes"][:count])]
    rows = [
        [r["input"], *(_share(each, words) for each in r["classes"][:count])]
        + ([len(r["objects"])] if has_objects else [])
        for r in done
    ]
    return _with_files(report, [header + [words("Objects")] * has_objects, *rows], records)


def _class_name(row: Record, words: Words) -> str:
    is_unnamed = row["name"] == f"class {row['class']}"
    return words("Class {number}", number=row["class"]) if is_unnamed else row["name"]


def _share(row: Record, words: Words) -> str:
    return words("background") if "background" in row else f"{row['share']:.1%}"


def _side_by_side(paths: Sequence[str]) -> bytes:
    """Small and lossy, since there may be hundreds. A stack shows its middle page."""
    images = []
    for picture in map(read_picture, paths):
        middle = len(picture.frames) // 2
        image = on_checkers(preview(Picture(picture.frames[middle : middle + 1], picture.display)))
        images.append(ImageOps.contain(image, (MEASURED_SIDE, MEASURED_SIDE)))
    step = images[0].width + MARGIN
    sheet = Image.new("RGB", (step * len(images) - MARGIN, images[0].height), "white")
    for number, image in enumerate(images):
        sheet.paste(image, (number * step, 0))
    buffer = io.BytesIO()
    sheet.save(buffer, "WEBP", quality=85)
    return buffer.getvalue()


def palette_report(records: Sequence[Record], words: Words) -> Report:
    report = _batch_report(words("Main colours"), records, words)
    done = [record for record in records if record["status"] == "done"]
    for record in done[:MOST_PICTURES]:
        report.heading(Path(record["input"]).name)
        report.picture(_webp(preview(read_picture(record["input"]))), record["input"], "webp")
        _add_palette(report, record)
    rows = [[record["input"], " ".join(record["palette"])] for record in done]
    return _with_files(report, [words.each("File", "Colours"), *rows], records)


def comparison_report(
    original: str, comparison: Comparison, records: Sequence[Record], words: Words
) -> Report:
    report = _batch_report(words("Comparison"), records, words)
    done = [record for record in records if record["status"] == "done"]
    report.picture(
        sheet_bytes(comparison.to_pil()), words("The results and their colour differences")
    )
    for record in done[:MOST_PICTURES]:
        report.slider(_middle(original), _middle(record["input"]), record["input"])
    rows = [[r["input"], r["bytes"], _decibels(r, words), r["ssim"], r["delta_e"]] for r in done]
    return _with_files(
        report, [[*words.each("File", "Bytes", "PSNR"), "SSIM", "ΔE"], *rows], records
    )


def _batch_report(title: str, records: Sequence[Record], words: Words) -> Report:
    counts = sorted(Counter(record["status"] for record in records).items())
    return Report(
        title,
        words,
        words.listed(
            words("{count:,} {status}", count=n, status=words(status)) for status, n in counts
        ),
    )


def _with_files(report: Report, rows: list[list[object]], records: Sequence[Record]) -> Report:
    words = report.words
    report.heading(words("Files"))
    if failed := [[record["input"], record["error"]] for record in records if "error" in record]:
        report.table([words.each("File", "Cause"), *failed], words("Files that failed"))
    report.table(rows, words("Each file's figures"))
    return report


def _add_palette(report: Report, result: Record) -> None:
    colors = enumerate(zip(result["palette"], result["shares"], strict=True), 1)
    rows = [[number, Swatch(code, code), f"{share:.1%}"] for number, (code, share) in colors]
    report.table(
        [report.words.each("Cluster", "Colour", "Share"), *rows], report.words("The palette")
    )


def _decibels(record: Record, words: Words) -> str | None:
    if "psnr" not in record:
        return None
    return words("exact") if record["psnr"] is None else f"{record['psnr']:.1f} dB"


def _curve(
    series: Sequence[tuple[str, Sequence[float], Sequence[float]]],
    x_name: str,
    y_name: str,
    figure: Figure,
) -> None:
    figure.set_size_inches(5, 2.6)
    curves(figure.add_subplot(), series, x_name, y_name)


def _middle(path: str) -> bytes:
    """Shrinking would hide the very faults that a slider is there to show."""
    picture = read_picture(path, sys.maxsize)  # The run's own limit has let it pass.
    sides = zip(picture.frames.shape[1:3], SLIDER_SIZE[::-1], strict=True)
    rows, columns = (slice(max(0, (side - most) // 2), (side + most) // 2) for side, most in sides)
    part = Picture(np.ascontiguousarray(picture.frames[:1, rows, columns]), picture.display)
    return _webp(preview(part))


def _webp(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    on_checkers(image).save(buffer, "WEBP", lossless=True, method=0, quality=20)
    return buffer.getvalue()
