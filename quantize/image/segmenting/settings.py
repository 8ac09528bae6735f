"""The options of `segment`, checked once for any number of pictures."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Unpack

from quantize.cluster.options import KMeansOptions
from quantize.errors import InputError
from quantize.image.color.names import ColorsLike
from quantize.image.io.read import ImageLike
from quantize.image.segmenting.options import (
    Background,
    SegmentOptions,
    background_classes,
    check_segment_options,
    kmeans_options,
)
from quantize.support.limits import DEFAULT_SEED, MAX_COLORS

if TYPE_CHECKING:
    from quantize.cluster.models.saved import SavedModel
    from quantize.image.segmenting.classes import Examples
    from quantize.image.segmenting.merging import Merge


@dataclass(frozen=True, eq=False)
class Settings:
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
    def of(cls, k: int | None, shared: bool, **options: Unpack[SegmentOptions]) -> "Settings":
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
    ) -> "Settings":
        """With a model of the examples, or of the `shared` pictures, if there are either."""
        if not (self.example or shared):
            return self
        from quantize.cluster.models.saved import PictureSettings
        from quantize.image.segmenting.classes import fit_examples, fit_shared

        settings = PictureSettings(self.space, bool(self.flatten), float(self.smooth))
        if self.example:
            return self._with_model(fit_examples(self.example, settings, self.seed, max_pixels))
        assert shared and self.k
        saved = fit_shared(shared, self.k, settings, self.fitting, max_pixels, skip_faulty)
        if not saved and not skip_faulty:
            raise InputError("the shared pictures are wholly transparent")
        return self._with_model(saved) if saved else self

    def _with_model(self, saved: "SavedModel") -> "Settings":
        assert saved.picture
        method = replace(self, example=None, model=saved, flatten=saved.picture.flatten)
        method.background_numbers()  # Names are checked as soon as they are known.
        return replace(method, smooth=saved.picture.smooth)

    def background_numbers(self) -> frozenset[int]:
        names = self.model.class_names if self.model else ()
        count = self.k or (self.model.classes if self.model else MAX_COLORS)
        return background_classes(self.background, names, count)

    @property
    def seed(self) -> int:
        return self.fitting.get("seed", DEFAULT_SEED)

    @property
    def changes_labels(self) -> bool:
        """Whether a pixel's class depends on more than its own colour."""
        regions = self.superpixels or self.merge or self.min_size > 1
        return bool(regions or self.position or self.smooth or self.flatten)

    @property
    def looks_around(self) -> bool:
        return self.changes_labels or self.objects
