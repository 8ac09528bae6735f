"""A map beside the scene that it was made from, with a legend."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from quantize._typing import Array
from quantize.image.comparing.sheet import Panel, draw_sheet, preview
from quantize.image.picture import Picture
from quantize.raster.maps.class_map import ClassMap
from quantize.support.units import format_area

MOST_LEGEND_LINES = 40


def map_preview(class_map: ClassMap, title: str, names: Sequence[str]) -> Image.Image:
    """`names` are those of its scenes."""
    rows = class_map.classes()
    lines = [
        f"{row['name']}: {format_area(row['hectares'], row['pixels'])}, {row['share']:.1%}"
        for row in rows
    ]
    if len(lines) > MOST_LEGEND_LINES:
        lines[MOST_LEGEND_LINES:] = [f"and {len(lines) - MOST_LEGEND_LINES} more"]
    legend = Panel(
        _shown(class_map.thumbnail()),
        title,
        lines,
        line_colors=[row["color"] for row in rows[:MOST_LEGEND_LINES]],
    )
    scenes = zip(class_map.quicklooks, names, strict=True)
    return draw_sheet([*(Panel(_shown(each.picture()), name) for each, name in scenes), legend])


def _shown(rgba: Array) -> Image.Image:
    return preview(Picture(np.ascontiguousarray(rgba)[None]))
