"""Find a border of zeros that no tag marks as nodata, and leave it out."""

from contextlib import closing
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from quantize._typing import Array
from quantize.raster.geometry.grid import Window
from quantize.raster.products.folders import band_name
from quantize.raster.products.sensors import sensor_of_file
from quantize.raster.scenes.bands import Band
from quantize.raster.scenes.scene import Scene
from quantize.support.phrases import phrase

# An untagged border is a run of this many zeros along an edge, from a corner.
BORDER_RUN = 8
# A band counts as finer than the scene's grid from this ratio of pixel sizes on.
FINER = 1.2


def has_zero_border(scene: Scene) -> bool:
    if not _may_be_zero_filled(scene):
        return False
    scene = scene.without_indices()
    ends = [
        (slice(0, min(BORDER_RUN, side)), slice(max(0, side - BORDER_RUN), side))
        for side in scene.grid.whole.shape
    ]
    with closing(scene):
        for down, across in np.ndindex(2, 2):
            chip = scene.read(Window(ends[0][down], ends[1][across]))
            # A band without any data is left out later, and must not hide the border.
            has_data = [np.any(chip.causes.get(name, True)) for name in scene.names]
            is_zero: Array = ~np.asarray(chip.raw[has_data].any(axis=0)) & any(has_data)
            for name in compress(scene.names, has_data):
                is_zero &= chip.causes.get(name, True)
            if is_zero[-down].all() or is_zero[:, -across].all():
                return True
    return False


def without_zeros(scene: Scene, notes: list[str]) -> Scene:
    """The scene with zeros as nodata, if they may be fill."""
    if scene.zero_is_nodata or not _may_be_zero_filled(scene):
        return scene
    in_any_band = all(map(_is_of_zero_filled_product, scene.stored_bands))
    notes.append(
        phrase(
            "A border of zeros has no nodata tag, so pixels that are zero in {bands} count as "
            "nodata; --keep-zeros turns that off.",
            bands=phrase("any band") if in_any_band else phrase("every band"),
        )
    )
    # Zeros must also stay out of the averages of finer reflectances, which are never zero.
    finer = scene.grid.pixel_size / FINER
    bands = tuple(
        band.with_nodata(0)
        if in_any_band or (band.source.grid.pixel_size < finer and band.dtype == np.uint16)
        else band
        for band in scene.bands
    )
    decoded = scene.decoded if bands == scene.bands == scene.stored_bands else None
    return replace(scene, bands=bands, zero_is_nodata=True, decoded=decoded)


def _may_be_zero_filled(scene: Scene) -> bool:
    bands = scene.stored_bands
    is_tagged = any(b.nodata is not None or b.source.alpha or b.source.has_mask for b in bands)
    # In one or two tagged bands, as in an elevation model, zero is a likely value.
    may_be_fill = scene.grid.is_georeferenced and not (is_tagged and len(bands) < 3)
    return may_be_fill and all(band.nodata != 0 for band in bands)


def _is_of_zero_filled_product(band: Band) -> bool:
    """Landsat and Sentinel-2 store no measurement as 0, and their bands end at different pixels."""
    return bool(
        band.source.is_file
        and sensor_of_file(Path(band.source.data).name)
        and band_name(band.name)
        and band.dtype.kind == "u"
    )
