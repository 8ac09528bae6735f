"""Lay captioned pictures out side by side."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from quantize._typing import Array
from quantize.image.indexed import IndexedImage
from quantize.image.picture import Picture
from quantize.support.files import PathLike, write_bytes
from quantize.support.fonts import FONT_FILE, SIMPLIFIED_CHINESE_FACE
from quantize.support.formats import format_of

SMALLEST_SIDE, LARGEST_SIDE = 320, 800
MARGIN, TITLE_LINE, TEXT_LINE, SWATCH_HEIGHT, CHECKER = 16, 26, 20, 28, 8
INK, FAINT_INK, EDGE = "#111111", "#555555", "#cccccc"
MOST_IN_A_ROW = 4


@dataclass(frozen=True, eq=False)
class Panel:
    """An sRGB picture at the size at which it is shown, with what goes under it."""

    image: Image.Image
    title: str
    lines: Sequence[str] = ()
    colors: Array | None = None  # a strip of colours, each as wide as its share
    shares: Array | None = None
    line_colors: Sequence[str] = ()  # make the first lines a legend


def preview(picture: Picture | IndexedImage) -> Image.Image:
    """The first frame in sRGB, at the size of a panel."""
    frame = picture.frames[0]
    # Skipping rows and columns first saves copying a huge picture; the rest is averaged.
    step = max(1, max(frame.shape[:2]) // (3 * LARGEST_SIDE))
    frame = frame[::step, ::step]
    pixels = picture.palette.take(frame, axis=0) if isinstance(picture, IndexedImage) else frame
    image = Image.fromarray(pixels)
    size = panel_size(picture.frames.shape[2], picture.frames.shape[1])
    image = image.resize(
        size, Image.Resampling.NEAREST if size > image.size else Image.Resampling.BOX
    )
    return Image.fromarray(picture.display.profile.to_srgb(np.asarray(image)))


def panel_size(width: int, height: int) -> tuple[int, int]:
    """Large pictures shrink; small ones grow by a whole factor, so their pixels stay square."""
    side = max(width, height)
    scale = LARGEST_SIDE / side if side > LARGEST_SIDE else max(1, SMALLEST_SIDE // side)
    return max(1, round(width * scale)), max(1, round(height * scale))


def result_panel(result: IndexedImage, title: str, lines: Sequence[str]) -> Panel:
    """A repainted picture with its palette under it."""
    colors = result.display.profile.to_srgb(result.palette)
    return Panel(preview(result), title, lines, colors, result.shares)


def draw_sheet(panels: Sequence[Panel | None], columns: int | None = None) -> Image.Image:
    """Panels in rows of equal length; None leaves a gap."""
    columns = columns or math.ceil(len(panels) / math.ceil(len(panels) / MOST_IN_A_ROW))
    drawn = [panel and _draw_panel(panel) for panel in panels]
    rows = [drawn[first : first + columns] for first in range(0, len(drawn), columns)]
    width = max(image.width for image in drawn if image) + MARGIN
    heights = [max(image.height for image in row if image) + MARGIN for row in rows]
    sheet = Image.new("RGB", (MARGIN + columns * width, MARGIN + sum(heights)), "white")
    for number, row in enumerate(rows):
        for column, image in enumerate(row):
            if image:
                sheet.paste(image, (MARGIN + column * width, MARGIN + sum(heights[:number])))
    return sheet


def sheet_bytes(sheet: Image.Image, file_format: str = "png") -> bytes:
    buffer = io.BytesIO()
    sheet.save(buffer, file_format, compress_level=3, quality=95, lossless=True)
    return buffer.getvalue()


def save_sheet(sheet: Image.Image, path: PathLike) -> None:
    write_bytes(path, sheet_bytes(sheet, format_of(path)))


def _draw_panel(panel: Panel) -> Image.Image:
    width = max(panel.image.width, SMALLEST_SIDE)
    top = panel.image.height + MARGIN // 2
    strip_height = 0 if panel.colors is None else SWATCH_HEIGHT + MARGIN // 2
    height = top + TITLE_LINE + TEXT_LINE * len(panel.lines) + strip_height
    canvas = Image.new("RGB", (width, height), "white")
    pen = ImageDraw.Draw(canvas)
    canvas.paste(on_checkers(panel.image))
    if panel.colors is not None:
        canvas.paste(on_checkers(_color_strip(panel.colors, panel.shares, width)), (0, top))
        pen.rectangle((0, top, width - 1, top + SWATCH_HEIGHT - 1), outline=EDGE)
    top += strip_height
    _write(pen, panel.title, (0, top), width, 17, INK)
    for number, line in enumerate(panel.lines):
        left, down = 0, top + TITLE_LINE + number * TEXT_LINE
        for color in panel.line_colors[number : number + 1]:
            pen.rectangle((0, down, 14, down + 14), color, EDGE)
            left = TEXT_LINE + 2
        _write(pen, line, (left, down), width - left, 14, FAINT_INK)
    return canvas


def _write(
    pen: ImageDraw.ImageDraw, text: str, at: tuple[int, int], width: int, size: int, ink: str
) -> None:
    font = ImageFont.truetype(FONT_FILE, size, SIMPLIFIED_CHINESE_FACE)
    whole = text = "".join(letter if letter.isprintable() else "?" for letter in text)
    kept = min(len(text) // 2, width // 4)
    while kept > 1 and font.getlength(text) > width:
        kept -= 1
        text = f"{whole[:kept]}…{whole[-kept:]}"
    pen.text((at[0], at[1] - 3), text, ink, font)


def _color_strip(colors: Array, shares: Array | None, width: int) -> Image.Image:
    shares = np.ones(len(colors)) if shares is None or not shares.any() else shares
    # Part of the width is shared equally, so that a rare colour still shows.
    edges = np.cumsum(2 * shares / shares.sum() + (shares > 0) / np.count_nonzero(shares))
    shown = np.searchsorted(edges, (np.arange(width) + 0.5) / width * edges[-1])
    return Image.fromarray(np.tile(colors[shown], (SWATCH_HEIGHT, 1, 1)))


def on_checkers(image: Image.Image) -> Image.Image:
    if image.mode != "RGBA":
        return image
    rows, columns = np.ogrid[: image.height, : image.width]
    squares = np.where((rows // CHECKER + columns // CHECKER) % 2, 224, 255).astype(np.uint8)
    return Image.alpha_composite(Image.fromarray(squares).convert("RGBA"), image)
