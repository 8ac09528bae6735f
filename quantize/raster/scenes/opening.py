"""Open what the user names as a scene, with the bands and nodata that were asked for."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from quantize.errors import InputError, OptionError
from quantize.raster.scenes.bands import (
    Band,
    BandsLike,
    SceneLike,
    choose_bands,
    describe_names,
    is_nameless,
    list_bands,
    named,
)
from quantize.raster.scenes.labelled import is_labelled, labelled_bands
from quantize.raster.scenes.scene import Mask, Scene
from quantize.raster.scenes.zero_border import has_zero_border, without_zeros
from quantize.running.remote import using_cluster
from quantize.support.phrases import phrase


def on_cluster(client: Any, *sources: SceneLike) -> AbstractContextManager[None]:
    """Files are read by the workers. An array is here already, or has a scheduler of its own."""
    if any(hasattr(source, "shape") for source in sources):
        return using_cluster(None)
    groups = ([source] if isinstance(source, str | os.PathLike) else source for source in sources)
    return using_cluster(client, chain.from_iterable(groups))


@dataclass(frozen=True, eq=False)
class Opening:
    """The options that every verb on scenes shares."""

    bands: BandsLike | None = None
    nodata: float | None = None
    keep_zeros: bool = False
    mask: SceneLike | None = None
    mask_values: Sequence[float] | None = None
    invert_mask: bool = False

    def __post_init__(self) -> None:
        if self.mask is None and (self.mask_values or self.invert_mask):
            raise OptionError("mask values and an inverted mask need a mask")

    def unmasked(
        self, source: SceneLike, notes: list[str], names: Sequence[str] = (), hold: bool = False
    ) -> Scene:
        """`names` are those of a model's bands. For `hold`, see `Scene.held`."""
        every = named(labelled_bands(source)) if is_labelled(source) else list_bands(source, notes)
        bands = choose_bands(every, self.bands, [] if names else notes)
        if names:
            bands = self._matched(every if self.bands is None else bands, bands, names, notes)
        scene = Scene.of([replace(band, also_nodata=self.nodata) for band in bands], notes)
        scene = scene.held() if hold else scene
        has_rule = self.nodata is not None or self.keep_zeros
        if has_rule or not has_zero_border(scene):
            return scene
        scene = without_zeros(scene, notes)
        return scene.held() if hold else scene

    def masked(self, scene: Scene) -> Scene:
        if self.mask is None:
            return scene
        try:
            return replace(
                scene, mask=Mask.read(self.mask, scene.grid, self.mask_values, self.invert_mask)
            )
        except InputError as error:
            raise InputError(f"the mask does not suit the scene: {error}") from error

    def _matched(
        self, every: list[Band], chosen: list[Band], names: Sequence[str], notes: list[str]
    ) -> list[Band]:
        by_name = {band.name: band for band in every}
        are_unknown = any(map(is_nameless, [*names, *by_name]))
        # "band 2 of 6" is only a position, which the order of --bands overrides.
        is_reordered = are_unknown and self.bands is not None and len(chosen) == len(names)
        if all(name in by_name for name in names):
            by_name |= dict(zip(names, chosen, strict=True)) if is_reordered else {}
            return [replace(by_name[name], name=name) for name in names]
        if len(chosen) != len(names) or not (are_unknown or self.bands is not None):
            raise InputError(
                f"the model has {describe_names(names)}, "
                f"but the scene has {describe_names(chosen)}; "
                "list the matching ones, in the model's order, with --bands"
            )
        notes.append(
            phrase(
                "The bands have other names than the model's, so they are matched by their order."
            )
        )
        return [replace(band, name=name) for band, name in zip(chosen, names, strict=True)]
