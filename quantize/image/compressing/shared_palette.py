"""One palette for many pictures, in memory that does not grow with their number."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from quantize._typing import Array
from quantize.errors import QuantizeError
from quantize.image.compressing.compress import Compressor, Recipe
from quantize.image.compressing.coverage import Survey
from quantize.image.compressing.palette import distinct, fit_to_survey
from quantize.image.io.read import read_picture
from quantize.running.parallel import ordered_map


def with_shared_palette(
    recipe: Recipe, sources: Iterable[Path], file_format: str, max_pixels: int
) -> Recipe:
    """The recipe with a palette fitted to all the sources that can be read."""
    count = recipe.colors_at(recipe.quality)
    total: Survey | None = None
    own: Array | None = recipe.locked
    look_at = partial(_look_at, file_format, max_pixels)
    for found in ordered_map(look_at, sources, portable=True, if_fatal=lambda *_: None):
        if found:
            survey, colors = found
            total = survey if total is None else total + survey
            own = None if own is None or colors is None else distinct(np.vstack([own, colors]))
            own = own if own is not None and len(own) <= count else None
    if total is None:
        return recipe
    return replace(
        recipe, palette=fit_to_survey(total, count, recipe.locked).colors if own is None else own
    )


def _look_at(file_format: str, max_pixels: int, source: Path) -> tuple[Survey, Array | None] | None:
    try:
        compressor = Compressor(
            read_picture(source, max_pixels).in_srgb(), Recipe.of(), file_format
        )
        return compressor.survey, compressor.few_colors
    except QuantizeError:
        return None  # The file is reported when its turn comes to be compressed.
