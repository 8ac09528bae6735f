"""Read and write palettes: JSON, GIMP, CSS and pictures."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from quantize._typing import Array
from quantize.errors import InputError, OptionError, QuantizeError, require_choice, unknown_version
from quantize.image.color.names import ColorsLike, hex_color, parse_colors
from quantize.image.encoding.encode import encode
from quantize.image.io.read import read_picture
from quantize.image.palettes.coverage import coverage_of
from quantize.image.palettes.histogram import exact_histogram
from quantize.image.palettes.perceptual import distinct, fit_to_coverage
from quantize.image.palettes.vision import texture_of
from quantize.image.picture import Display
from quantize.support.files import PathLike, write_bytes
from quantize.support.formats import PALETTE_SUFFIXES, READABLE
from quantize.support.inputs import protect
from quantize.support.limits import MAX_PALETTE_FILE_BYTES
from quantize.support.text import decode_text

FORMAT_NAME, FORMAT_VERSION = "quantize-palette", 1
SWATCH_SIDE = 64
GIMP_HEADER = re.compile(r"GIMP Palette|Name:|Columns:|Channels:|#|$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Palette:
    """A picture's main colours, the most common first. It shows itself in a notebook.

    Attributes
    ----------
    colors : uint8 array of shape (k, 3)
        In sRGB. `hex` has the same as texts.
    shares : array of shape (k,)
        The share of the picture that is nearest to each.

    Examples
    --------
    >>> Palette(np.array([[255, 0, 0]], np.uint8), np.ones(1)).hex
    ['#ff0000']
    """

    colors: Array
    shares: Array

    @property
    def hex(self) -> list[str]:
        return [hex_color(color) for color in self.colors]

    def to_bytes(self, file_format: str) -> bytes:
        """The content of a json, css, gpl or png file."""
        require_choice("the palette's format", file_format, PALETTE_SUFFIXES)
        entries = list(zip(self.hex, self.colors.tolist(), self.shares.tolist(), strict=True))
        if file_format == "png":
            row = np.arange(len(entries), dtype=np.uint8).repeat(SWATCH_SIDE)
            return encode(self.colors, np.tile(row, (1, SWATCH_SIDE, 1)), Display(), "png")
        if file_format == "json":
            colors = [{"hex": code, "share": round(share, 6)} for code, _, share in entries]
            document = {"format": FORMAT_NAME, "version": FORMAT_VERSION, "colors": colors}
            lines = [json.dumps(document, indent=2)]
        elif file_format == "css":
            lines = [f"  --color-{n}: {e[0]}; /* {e[2]:.1%} */" for n, e in enumerate(entries, 1)]
            lines = [":root {", *lines, "}"]
        else:
            lines = ["{:3} {:3} {:3}\t{}".format(*color, code) for code, color, _ in entries]
            lines = ["GIMP Palette", "Name: quantize", "#", *lines]
        return "\n".join([*lines, ""]).encode()

    def save(self, path: PathLike) -> None:
        """Write the format that the suffix names: .json, .css, .gpl or .png."""
        write_bytes(path, self.to_bytes(Path(path).suffix.lower()[1:]))

    def _repr_html_(self) -> str:
        style = "display:inline-block;margin:4px;border-top:48px solid {0}"
        swatch = f'<span style="{style}">' + "{0}<br>{1:.1%}</span>"
        return "".join(map(swatch.format, self.hex, self.shares))


PaletteLike = Palette | ColorsLike | PathLike | Image.Image


def read_palette(source: PaletteLike, k: int) -> Array:
    """RGBA colours in their order. A picture with more than k colours gives the best k."""
    if isinstance(source, Palette):
        return parse_colors(source.colors)
    if isinstance(source, Image.Image):
        return _from_picture(source, k)
    if not (isinstance(source, os.PathLike) or (isinstance(source, str) and _names_a_file(source))):
        return parse_colors(source)
    path = Path(source)
    protect(path)
    try:
        if path.suffix.lower() in READABLE:
            return _from_picture(path, k)
        with path.open("rb") as file:
            content = file.read(MAX_PALETTE_FILE_BYTES + 1)
        if len(content) > MAX_PALETTE_FILE_BYTES:
            raise InputError("it is too large to be a palette")
        return parse_colors(_listed_colors(decode_text(content).strip()))
    except (OSError, QuantizeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise OptionError(f"the palette {path}: {cause}") from error


def _names_a_file(text: str) -> bool:
    """No list of colours ends in a suffix or holds a slash outside its brackets."""
    return bool(re.search(r"\.[a-zA-Z]\w*$|^[^(]*[/\\]", text))


def _listed_colors(text: str) -> Any:
    if text.startswith(("{", "[")):
        return _from_json(text)
    if text.lower().startswith("gimp palette"):
        return _from_gimp(text)
    if text.startswith(":root"):
        return re.findall(r":\s*(#\w+)", text)
    return text


def _from_json(text: str) -> list[Any]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid JSON: {error}") from error
    if isinstance(document, dict):
        if document.get("format") == FORMAT_NAME and document.get("version") != FORMAT_VERSION:
            raise InputError(unknown_version(document.get("version"), FORMAT_VERSION))
        document = document.get("colors", document.get("palette", document))
    entries = list(document.values()) if isinstance(document, dict) else document
    if not isinstance(entries, list):
        raise InputError("it holds no list of colours")
    return [entry.get("hex", str(entry)) if isinstance(entry, dict) else entry for entry in entries]


def _from_gimp(text: str) -> list[list[int]]:
    channels = 4 if re.search(r"^Channels:\s*RGBA", text, re.MULTILINE) else 3
    colors = []
    for number, line in enumerate(text.splitlines(), 1):
        if not GIMP_HEADER.match(line.strip()):
            words = line.split()[:channels]
            if len(words) < channels or not all(re.fullmatch(r"\d{1,3}", w) for w in words):
                raise InputError(
                    f"line {number} does not start with {channels} numbers: {line[:40]!r}"
                )
            colors.append([int(word) for word in words])
    return colors


def _from_picture(source: Path | Image.Image, k: int) -> Array:
    stored = read_picture(source)
    histogram = exact_histogram(stored.pixels, k)
    if histogram is None:
        picture = stored.in_srgb()
        coverage = coverage_of(picture, [texture_of(frame) for frame in picture.frames])
        return fit_to_coverage(coverage, k, np.empty((0, 4), np.uint8)).colors
    if not len(histogram.colors):
        raise OptionError("the palette's picture is fully transparent")
    colors = histogram.colors
    if table := _color_table(source):
        colors = colors[np.argsort([table.get(bytes(c[:3]), 256) for c in colors], kind="stable")]
    return distinct(stored.display.profile.to_srgb(colors))


def _color_table(source: Path | Image.Image) -> dict[bytes, int]:
    """Where each colour first stands in an indexed picture's own palette."""
    if isinstance(source, Path):
        with Image.open(source) as image:
            return _color_table(image)
    table = bytes(source.getpalette() or ())
    return {table[at : at + 3]: at // 3 for at in reversed(range(0, len(table), 3))}
