"""The steps of `segment`, with its options checked once for any number of pictures.

A step is imported when it is taken, so that plain repainting starts no later for the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from quantize._typing import Array
from quantize.cluster.options import KMeansOptions
from quantize.cluster.result import Clustering
from quantize.errors import InputError
from quantize.image.color.names import ColorsLike
from quantize.image.io.read import ImageLike
from quantize.image.picture import Picture
from quantize.image.segmenting.color_clusters import class_colors, cluster_colors, cluster_means
from quantize.image.segmenting.options import (
    Background,
    SegmentOptions,
    background_classes,
    check_segment_options,
    kmeans_options,
)
from quantize.image.segmenting.regions import label_map_of, merge_small_regions
from quantize.image.segmenting.result import Segmentation, repaint
from quantize.image.segmenting.spatial_clusters import PointSpace, cluster_pixels, cluster_regions
from quantize.image.segmenting.stacks import require_still
from quantize.image.segmenting.units import PixelSize
from quantize.support.limits import DEFAULT_SEED, MAX_COLORS

if TYPE_CHECKING:
    from quantize.cluster.models.saved import SavedModel
    from quantize.image.segmenting.classes import Examples
    from quantize.image.segmenting.merging import Merge, RegionTree


@dataclass(frozen=True, eq=False)
class Method:
    """The options of `segment`, which describes them. `fitting` holds those for `kmeans`."""

    k: int | None
    fitting: dict[str, Any] = field(default_factory=dict)
    space: str = "rgb"
    position: float = 0
    smooth: float = 0
    min_size: int = 0
    superpixels: int | None = None
    merge: "Merge | None" = None
    flatten: bool = False
    example: "Examples | None" = None
    model: "SavedModel | None" = None
    background: Background | None = None
    objects: bool = False
    pixel_size: str | None = None

    @classmethod
    def of(cls, k: int | None, shared: bool, **options: Unpack[SegmentOptions]) -> "Method":
        """Raises for any fault of the options, before a picture is read."""
        check_segment_options(k, shared, **options)
        own: dict[str, Any] = dict(options)
        fitting = {name: own.pop(name) for name in options if name in KMeansOptions.__annotations__}
        init: ColorsLike = own.pop("init", "auto")
        saved = own.pop("model", None)
        method = cls(k, kmeans_options(k, init, fitting), **own)
        if saved is None:
            return method
        from quantize.cluster.models.saved import SavedModel

        return method._with_model(SavedModel.load(saved, "picture"))

    def with_classes(
        self, shared: Sequence[ImageLike] | None, max_pixels: int, skip_faulty: bool = False
    ) -> "Method":
        """With a model of the examples, or of the `shared` pictures, if there are either."""
        if not (self.example or shared):
            return self
        from quantize.cluster.models.saved import PictureSettings
        from quantize.image.segmenting.classes import fit_examples, fit_shared

        settings = PictureSettings(self.space, bool(self.flatten), float(self.smooth))
        if self.example:
            return self._with_model(fit_examples(self.example, settings, self._seed, max_pixels))
        assert shared and self.k
        saved = fit_shared(shared, self.k, settings, self.fitting, max_pixels, skip_faulty)
        if not saved and not skip_faulty:
            raise InputError("the shared pictures are wholly transparent")
        return self._with_model(saved) if saved else self

    def segment(self, picture: Picture) -> Segmentation:
        """Even out the light, find any superpixels or regions, label, repaint and measure."""
        if self.model and self.model.picture:
            from quantize.image.segmenting.classes import comparable

            picture = comparable(picture, self.model.picture.white)
        if self._looks_around:
            require_still(picture)
        lit = picture
        if self.flatten:
            from quantize.image.segmenting.lighting import flattened

            lit = flattened(picture)
        if picture.is_blank or not (self.merge or self.superpixels):
            return self._finish(picture, lit, None)
        from quantize.image.segmenting.merging import RegionTree, starting_superpixels
        from quantize.image.segmenting.superpixels import superpixel_labels

        if not self.merge:
            return self._finish(picture, lit, superpixel_labels(lit, self.superpixels or 1))
        count = self.superpixels or starting_superpixels(picture, self.merge)
        return self._cut(picture, lit, RegionTree.of(lit, count, self._seed), self.merge)

    def _cut(
        self, picture: Picture, lit: Picture, tree: "RegionTree", merge: "Merge"
    ) -> Segmentation:
        result = self._finish(picture, lit, tree.cut(merge))
        return replace(result, _recut=partial(self._cut, picture, lit, tree))

    def _finish(self, picture: Picture, lit: Picture, regions: Array | None) -> Segmentation:
        return self._measured(picture, self._repainted(picture, lit, regions))

    def _repainted(self, picture: Picture, lit: Picture, regions: Array | None) -> Segmentation:
        if self.model:
            from quantize.image.segmenting.classes import label_classes

            labels, unmatched = label_classes(lit, self.model, regions)
            labels = merge_small_regions(labels, self.min_size)
            centers, indices, palette = class_colors(picture, labels, self.model.colors)
            result = repaint(picture, centers, indices, None, "model", palette)
            return replace(result, unmatched=unmatched)
        if picture.is_blank or not (self._changes_labels or self.space == "ab"):
            colors = PointSpace.of(picture, self.space).colors
            return repaint(picture, *cluster_colors(picture, self.k or 1, colors, self.fitting))
        labels, run = self._clustered(lit, regions)
        labels = merge_small_regions(labels, self.min_size)
        centers, indices = cluster_means(picture, labels, isinstance(self.fitting["init"], str))
        reason = None if self.k else "merged" if self.merge else "superpixels"
        return repaint(picture, centers, indices, run, reason)

    def _clustered(self, lit: Picture, regions: Array | None) -> tuple[Array, Clustering | None]:
        space, k = PointSpace.of(lit, self.space), self.k or 1
        if regions is not None and not self.k:
            return regions, None
        if regions is not None:
            return cluster_regions(lit, regions, k, space, self.position, self.fitting)
        if self.position or self.smooth or not space.has_lightness:
            return cluster_pixels(lit, k, space, self.smooth, self.position, self.fitting)
        centers, indices, run = cluster_colors(lit, k, space.colors, self.fitting)
        return label_map_of(centers, indices.reshape(lit.frames.shape[:3])), run

    def _measured(self, picture: Picture, result: Segmentation) -> Segmentation:
        background = self._background()
        size = PixelSize.parse(self.pixel_size) if self.pixel_size else None
        result = replace(result, background=background, pixel_size=size, model=self.model)
        if not self.objects:
            return result
        from quantize.image.segmenting.objects import border_class, find_objects

        classes = np.reshape(result.label_map(), result.frames.shape)
        left_out = background or {border_class(classes)}
        names = {n: name for n, name in enumerate(result.names, 1) if n not in left_out}
        return replace(result, objects=find_objects(picture, classes, names, size, self.min_size))

    def _with_model(self, saved: "SavedModel") -> "Method":
        assert saved.picture
        method = replace(self, example=None, model=saved, flatten=saved.picture.flatten)
        method._background()  # Names are checked as soon as they are known.
        return replace(method, smooth=saved.picture.smooth)

    def _background(self) -> frozenset[int]:
        names = self.model.class_names if self.model else ()
        count = self.k or (self.model.classes if self.model else MAX_COLORS)
        return background_classes(self.background, names, count)

    @property
    def _seed(self) -> int:
        return self.fitting.get("seed", DEFAULT_SEED)

    @property
    def _changes_labels(self) -> bool:
        """Whether a pixel's class depends on more than its own colour."""
        regions = self.superpixels or self.merge or self.min_size > 1
        return bool(regions or self.position or self.smooth or self.flatten)

    @property
    def _looks_around(self) -> bool:
        return self._changes_labels or self.objects
