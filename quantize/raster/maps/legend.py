"""The names and colours of classes, and the CSV that merges clusters into them."""

import colorsys
import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
from PIL import ImageColor

from quantize._typing import Array
from quantize.errors import InputError
from quantize.support.files import PathLike
from quantize.support.inputs import protect
from quantize.support.limits import MAX_PALETTE_FILE_BYTES
from quantize.support.text import decode_text, usual_spellings

# Well apart from each other.
DISTINCT_COLORS = [
    "#1b6b3a", "#1f4e9c", "#e6c84f", "#c62f2f", "#7cb342", "#4fb0d8",
    "#8d5a2b", "#e377a8", "#7b4fa3", "#f08c1d", "#00897b", "#b9b9b9",
]  # fmt: skip
# From dark to light, for a scene that is shown in grey and so has no hues to follow.
RAMP = np.array([(0x2B, 0x2A, 0x7A), (0x00, 0x89, 0x7B), (0x7C, 0xB3, 0x42), (0xF5, 0xE0, 0x5A)])
# A class's hue counts for so much more than its lightness, or a grey town would come out green.
HUE_WEIGHT = 3
# For a cluster's number, its class's name and its colour; of each, the likeliest first.
HEADINGS = (
    ("cluster", "簇", "聚类", "value", "编号", "id", "number", "code", "class"),
    ("name", "class name", "class_name", "名称", "类别名称", "label", "class", "类别"),
    ("colour", "color", "hex", "颜色"),
)


def class_colors(looks: Array) -> tuple[str, ...]:
    """Distinct colours, paired with classes that look like them: rows of RGB in 0..1."""
    if len(looks) <= len(DISTINCT_COLORS) and not np.ptp(looks, axis=1).any():
        ranks = looks[:, 0].argsort(kind="stable").argsort() / max(1, len(looks) - 1)
        stops = np.linspace(0, 1, len(RAMP))
        shades = np.transpose([np.interp(ranks, stops, channel) for channel in RAMP.T])
        return tuple("#" + bytes(shade).hex() for shade in shades.round().astype(np.uint8).tolist())
    colors = DISTINCT_COLORS.copy()
    for number in range(len(colors), len(looks)):
        shade = number * 0.382 % 1, 0.35 + number % 3 * 0.25, 0.95 - number % 2 * 0.35
        colors.append("#" + bytes(round(255 * part) for part in colorsys.hsv_to_rgb(*shade)).hex())
    if len(looks) > len(DISTINCT_COLORS):
        return tuple(colors)
    rgb = np.array([list(bytes.fromhex(color[1:])) for color in colors]) / 255
    looks = looks + (HUE_WEIGHT - 1) * (looks - looks.mean(axis=1, keepdims=True))
    gaps = np.zeros((len(colors), len(colors)))  # The last rows stand for colours left unused.
    gaps[: len(looks)] = np.square(looks[:, None] - rgb).sum(axis=2)
    order = list(range(len(colors)))
    for a, b in list(combinations(order, 2)) * len(order):
        if gaps[a, order[b]] + gaps[b, order[a]] < gaps[a, order[a]] + gaps[b, order[b]]:
            order[a], order[b] = order[b], order[a]
    return tuple(colors[at] for at in order[: len(looks)])


@dataclass(frozen=True, eq=False)
class Legend:
    """For classes 1 and up. `of_cluster` gives the class of each cluster, counted from 0.

    A number that is no class, between those of classes that keep their own, has an empty name.
    """

    names: tuple[str, ...]
    colors: tuple[str, ...]
    of_cluster: Array
    is_named: bool = True

    @classmethod
    def plain(cls, colors: tuple[str, ...]) -> "Legend":
        numbers = np.arange(1, len(colors) + 1, dtype=np.min_scalar_type(len(colors)))
        return cls(tuple(f"class {number}" for number in numbers), colors, numbers, is_named=False)

    @classmethod
    def of_values(
        cls, values: Sequence[int], names: Sequence[str], colors: Sequence[str]
    ) -> "Legend":
        """A class for each cluster, with that value in the map."""
        entries = dict(zip(values, zip(names, colors, strict=True), strict=True))
        rows = (entries.get(value, ("", "#000000")) for value in range(1, max(values) + 1))
        every_name, every_color = zip(*rows, strict=True)
        return cls(every_name, every_color, np.array(values, np.min_scalar_type(max(values))))

    @property
    def used(self) -> list[int]:
        """The positions in `names` of the classes."""
        return [at for at, name in enumerate(self.names) if name]

    def merged(self, source: PathLike | Mapping[int, str]) -> "Legend":
        """With new names for its classes, numbered in the order in which they first appear."""
        colors, clusters = self.colors, self.of_cluster.tolist()
        rows = (
            [(n, name, "") for n, name in source.items()]
            if isinstance(source, Mapping)
            else _read(Path(source))
        )
        usual = usual_spellings(name for _, name, _ in rows)
        rows = [(number, usual[name], color) for number, name, color in rows]
        named: dict[int, str] = {}
        for number, name, _ in rows:
            if number not in clusters:
                raise InputError(
                    f"the classes name cluster {number}, but there are {len(clusters)}"
                )
            if named.setdefault(number, name) != name:
                raise InputError(f"cluster {number} is named both {named[number]} and {name}")
        if missing := [str(number) for number in clusters if number not in named]:
            raise InputError(f"the classes give no name to cluster {', '.join(missing[:20])}")
        names = list(dict.fromkeys(named.values()))
        # A class has the first colour that is given for it, or else that of its first cluster.
        given = {name: colors[number - 1] for number, name, _ in rows[::-1]}
        given |= {name: color for _, name, color in rows[::-1] if color}
        numbers = [names.index(named[number]) + 1 for number in clusters]
        return Legend(
            tuple(names),
            tuple(given[name] for name in names),
            np.array(numbers, np.min_scalar_type(len(names))),
        )

    @property
    def rgba(self) -> Array:
        """A row for each class, after a transparent one for nodata."""
        return np.array(
            [(0, 0, 0, 0), *((*bytes.fromhex(color[1:]), 255) for color in self.colors)], np.uint8
        )


def _read(path: Path) -> list[tuple[int, str, str]]:
    """Rows of cluster, name and colour. Those before the first number are a title or header."""
    protect(path)
    try:
        if path.stat().st_size > MAX_PALETTE_FILE_BYTES:
            raise InputError("it is too large to be a list of classes")
        text = decode_text(path.read_bytes())
    except (OSError, InputError) as error:
        raise InputError(
            f"cannot read {path}: {getattr(error, 'strerror', None) or error}"
        ) from error
    delimiter = max(",;\t", key=lambda mark: sum(mark in line for line in text.splitlines()))
    rows: list[tuple[int, str, str]] = []
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    places = [0, 1, 2]
    for cells in ([cell.strip() for cell in row] for row in reader):
        place = f"{path}, line {reader.line_num}"
        first, name, color = (cells[at] if 0 <= at < len(cells) else "" for at in places)
        if (numbers := _cluster_numbers(first)) and name:
            if re.fullmatch(r"#[0-9a-fA-F]{6}", name):
                raise InputError(f"{place}: {name} is a colour; the class's name comes first")
            rows += [(number, name, _hex(color, place)) for number in numbers]
        elif not rows:
            places = _headed_places(cells) or places
        elif any(cell.strip("`") for cell in cells):
            raise InputError(f"{place}: expected a cluster's number, a name and a colour")
    if not rows:
        raise InputError(
            f"{path} needs rows of a cluster's number, a name and a colour, in that order "
            "or under those headings"
        )
    return rows


def _cluster_numbers(cell: str) -> list[int]:
    """Such as 3, 3.0 or "4 5 6"; none if the cell holds anything else."""
    try:
        numbers = [float(word.replace(",", ".")) for word in cell.split()]
    except ValueError:
        return []
    return list(map(int, numbers)) if all(map(float.is_integer, numbers)) else []


def _headed_places(cells: Sequence[str]) -> list[int] | None:
    """The columns of the number, the name and the colour (or -1), if the headings name them."""
    free = {cell.casefold(): at for at, cell in enumerate(cells)}
    places = [next((free.pop(word) for word in words if word in free), -1) for words in HEADINGS]
    if places == [0, 1, -1]:  # The colours may have a heading that is not known.
        places[2] = 2
    return places if min(places[:2]) >= 0 else None


def _hex(color: str, place: str) -> str:
    try:
        is_bare = re.fullmatch(r"[0-9a-fA-F]{6}", color)
        return color and "#" + bytes(ImageColor.getrgb("#" + color if is_bare else color)[:3]).hex()
    except ValueError:
        raise InputError(f"{place}: {color!r} is no colour; write #rrggbb or a name") from None
