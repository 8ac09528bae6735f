"""Open what the user names as a scene, with the bands, nodata and masks that were asked for."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from quantize.errors import InputError
from quantize.raster.scenes.bands import Band, BandsLike, choose_bands, describe_names, is_nameless
from quantize.raster.scenes.masks import MaskRule
from quantize.raster.scenes.scene import Scene
from quantize.raster.scenes.sources import SceneLike, list_bands
from quantize.raster.scenes.zero_border import has_zero_border, without_zeros
from quantize.running.remote import using_cluster
from quantize.support.inputs import protect
from quantize.support.phrases import phrase


def open_scene(
    source: SceneLike,
    notes: list[str],
    *,
    bands: BandsLike | None,
    nodata: float | None,
    keep_zeros: bool,
    keep_clouds: bool = False,
    masks: Sequence[MaskRule] = (),
    model_bands: Sequence[str] = (),
    hold: bool = True,
) -> Scene:
    """Open a scene, and protect its files from the present run. For `hold`, see `Scene.held`."""
    every = list_bands(source, notes)
    chosen = choose_bands(every, bands, [] if model_bands else notes)
    if model_bands:
        chosen = _matched(model_bands, every if bands is None else None, chosen, notes)
    scene = Scene.of([replace(band, also_nodata=nodata) for band in chosen], notes)
    if bands is None and not model_bands:
        scene = replace(scene, bad_bands=tuple(band.name for band in every if band.is_bad))
    protect(*(file for band in every for file in band.source.files))
    scene = scene.held() if hold else scene
    if nodata is None and not keep_zeros and has_zero_border(scene):
        scene = without_zeros(scene, notes)
        scene = scene.held() if hold else scene
    scene = replace(scene, other_files=tuple({file for b in every for file in b.source.files}))
    return masked(scene, masks, notes)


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
    if any(hasattr(source, "shape") for source in sources):
        return using_cluster(None)
    groups = ([source] if isinstance(source, str | os.PathLike) else source for source in sources)
    return using_cluster(client, chain.from_iterable(groups))


def _matched(
    names: Sequence[str], every: list[Band] | None, chosen: list[Band], notes: list[str]
) -> list[Band]:
    """The bands that a model names. `every` is None if the user has chosen among them."""
    by_name = {band.name: band for band in every or chosen}
    are_unknown = any(map(is_nameless, [*names, *by_name]))
    # "band 2 of 6" is only a position, which the order of --bands overrides.
    is_reordered = are_unknown and every is None and len(chosen) == len(names)
    if all(name in by_name for name in names):
        by_name |= dict(zip(names, chosen, strict=True)) if is_reordered else {}
        return [replace(by_name[name], name=name) for name in names]
    if len(chosen) != len(names) or not (are_unknown or every is None):
        raise InputError(
            f"the model has {describe_names(names)}, "
            f"but the scene has {describe_names(chosen)}; "
            "list the matching ones, in the model's order, with --bands"
        )
    notes.append(
        phrase("The bands have other names than the model's, so they are matched by their order.")
    )
    return [replace(band, name=name) for band, name in zip(chosen, names, strict=True)]
