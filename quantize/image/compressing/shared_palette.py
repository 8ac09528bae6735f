"""One palette for many pictures, in memory that does not grow with their number."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from quantize._typing import Array
from quantize.errors import QuantizeError
from quantize.image.compressing.compress import markers_of
from quantize.image.compressing.painter import Painter
from quantize.image.compressing.recipe import Recipe
from quantize.image.io.read import read_picture
from quantize.image.palettes.coverage import Coverage
from quantize.image.palettes.perceptual import distinct, fit_to_coverage
from quantize.running.parallel import ordered_map


def with_shared_palette(
    recipe: Recipe, sources: Iterable[Path], file_format: str, max_pixels: int
) -> Recipe:
    """The recipe with a palette fitted to all the sources that can be read."""
    total: Coverage | None = None
    own: Array | None = recipe.locked
    look_at = partial(_look_at, recipe, file_format, max_pixels)
    for found in ordered_map(look_at, sources, portable=True, if_fatal=lambda *_: None):
        if found:
            coverage, colors, markers = found
            recipe = recipe.with_locked(markers)
            total = coverage if total is None else total + coverage
            own = None if own is None or colors is None else distinct(np.vstack([own, colors]))
            own = own if own is not None and len(own) <= recipe.k else None
    if total is None:
        return recipe
    colors = fit_to_coverage(total, recipe.k, recipe.locked).colors if own is None else own
    return replace(recipe, palette=colors)


def _look_at(
    recipe: Recipe, file_format: str, max_pixels: int, source: Path
) -> tuple[Coverage, Array | None, Array] | None:
    """What a picture needs of a palette, its colours if they are few, and those to lock."""
    try:
        painter = Painter(read_picture(source, max_pixels).in_srgb(), recipe, file_format)
        return painter.coverage, painter.few_colors, markers_of(source, painter.picture)
    except QuantizeError:
        return None  # The file is reported when its turn comes to be compressed.
