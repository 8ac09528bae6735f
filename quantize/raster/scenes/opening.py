"""Open what the user names as a scene, with the bands, nodata and masks that were asked for."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from itertools import chain
from typing import Any, TypedDict

from quantize.cluster.models.saved import SavedModel
from quantize.errors import InputError
from quantize.raster.geometry.grid import Grid
from quantize.raster.io.gdal import shrink_cache
from quantize.raster.products.product import Product
from quantize.raster.products.sensors import NOT_GROUND
from quantize.raster.scenes.bands import Band, BandsLike, choose_bands, describe_names
from quantize.raster.scenes.labelled import is_labelled
from quantize.raster.scenes.masks import (
    MaskBits,
    MaskInversions,
    MaskRule,
    MasksLike,
    MaskValues,
    mask_rules,
)
from quantize.raster.scenes.matching import bands_for
from quantize.raster.scenes.quality import quality_masks
from quantize.raster.scenes.scene import Scene
from quantize.raster.scenes.sources import SceneLike, list_bands
from quantize.raster.scenes.zero_border import has_zero_border, without_zeros
from quantize.running.remote import using_cluster
from quantize.support.inputs import protect
from quantize.support.phrases import phrase


class PixelOptions(TypedDict, total=False):
    """Which bands and pixels of a scene to use; `classify` describes each option."""

    bands: BandsLike | None
    nodata: float | None
    keep_zeros: bool
    keep_clouds: bool
    mask: MasksLike | None
    mask_values: MaskValues | None
    mask_bits: MaskBits | None
    invert_mask: MaskInversions


def masks_of(options: PixelOptions) -> tuple[MaskRule, ...]:
    values, bits = options.get("mask_values"), options.get("mask_bits")
    return mask_rules(options.get("mask"), values, options.get("invert_mask", False), bits)


def open_scene(
    source: SceneLike,
    notes: list[str],
    *,
    bands: BandsLike | None,
    nodata: float | None,
    keep_zeros: bool,
    keep_clouds: bool = False,
    masks: Sequence[MaskRule] = (),
    model: SavedModel | None = None,
    hold: bool = True,
) -> Scene:
    """Open a scene, and protect its files from the present run. For `hold`, see `Scene.held`."""
    every = list_bands(source, notes)
    chosen = None if model and bands is None else choose_bands(every, bands, notes)
    if model:
        chosen = bands_for(model, every, chosen, notes)
    assert chosen
    chosen = [band.with_nodata(nodata) for band in chosen]
    if model and model.takes_stored_values:
        scene = _as_in_version_1(chosen, notes)
    else:
        products = _products(chosen, notes, needs_all=bands is None and not model)
        scene = Scene.of(chosen, notes, _product_grid(every, chosen))
        scene = replace(scene, quality=quality_masks(products, keep_clouds, notes))
    if bands is None and not model:
        scene = replace(scene, bad_bands=tuple(band.name for band in every if band.is_bad))
    if scene.shares_blocks:
        shrink_cache()
    protect(*(file for band in every for file in band.source.files))
    scene = scene.held() if hold else scene
    if nodata is None and not keep_zeros and has_zero_border(scene):
        scene = without_zeros(scene, notes)
        scene = scene.held() if hold else scene
    scene = replace(scene, other_files=tuple({file for b in every for file in b.source.files}))
    return masked(scene, masks, notes)


def _as_in_version_1(bands: Sequence[Band], notes: list[str]) -> Scene:
    """Such a model gives the classes that it gave then only with the grid and pixels of then."""
    if any(band.product for band in bands):
        notes.append(
            phrase(
                "The model is of version 1, so it takes the stored values, with the clouds; "
                "fit it again to use it on other products."
            )
        )
    return Scene.of(bands, notes)


def _products(bands: Sequence[Band], notes: list[str], *, needs_all: bool) -> list[Product]:
    """The products that the bands are from. With `needs_all`, none may lack a default band."""
    firsts = {band.product: (band.terms or [band])[0] for band in bands[::-1] if band.product}
    for product, band in reversed(firsts.items()):
        if needs_all and product.is_whole and product.missing:
            raise InputError(
                f"{product.identifier} lacks the files of {describe_names(product.missing)}; "
                "add them, or choose among the others with --bands"
            )
        notes.append(
            phrase(
                "Read {satellite} {level} of {date} as {unit}.",
                satellite=product.satellite,
                level=product.level,
                date=product.date,
                unit=phrase(band.unit),
            )
        )
    return list(reversed(firsts))


def _product_grid(every: Sequence[Band], chosen: Sequence[Band]) -> Grid | None:
    """The finest grid of a product's bands of the ground, if any of those is used."""

    def sees_ground(band: Band) -> bool:
        return bool(band.product and not (band.channel and band.channel.name in NOT_GROUND))

    if not any(map(sees_ground, chosen)):
        return None
    return min((b.source.grid for b in every if sees_ground(b)), key=lambda grid: grid.pixel_size)


def masked(scene: Scene, masks: Sequence[MaskRule], notes: list[str]) -> Scene:
    """The scene with only those pixels that every mask keeps."""
    placed = tuple(rule.on(scene.grid, notes) for rule in masks)
    protect(*(file for mask in placed for file in mask.files))
    return replace(scene, masks=placed)


def without_bad_bands(scenes: Sequence[Scene]) -> list[Scene]:
    """Scenes that are to be compared, less each band that any of them marks as bad."""
    bad = {name for scene in scenes for name in scene.bad_bands}
    return [scene.without_bands(bad) for scene in scenes]


def protect_rasters(*sources: SceneLike) -> None:
    """Protect the files behind scenes or masks before they are opened, or if they cannot be."""
    for source in sources:
        protect(source)
        with suppress(InputError):
            protect(*{file for band in list_bands(source, []) for file in band.source.files})


def on_cluster(client: Any, *sources: SceneLike) -> AbstractContextManager[None]:
    """Files are read by the workers. An array is here already, or has a scheduler of its own."""
    if any(hasattr(source, "shape") or is_labelled(source) for source in sources):
        return using_cluster(None)
    groups = ([source] if isinstance(source, str | os.PathLike) else source for source in sources)
    return using_cluster(client, chain.from_iterable(groups))
