"""`classify`: from band files to a class map."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, overload

from quantize.cluster.models.saved import SavedModel, refuse_fitting
from quantize.cluster.selection.sweep import Sweep
from quantize.raster.classifying.mapping import Classification, Cleaning, Mapper
from quantize.raster.classifying.method import Method
from quantize.raster.classifying.training import train
from quantize.raster.io.gdal import environment
from quantize.raster.maps.geotiff import require_tiff
from quantize.raster.maps.legend import Legend
from quantize.raster.scenes.bands import SceneLike, describe_names
from quantize.raster.scenes.halos import checked_window
from quantize.raster.scenes.labelled import as_labelled, is_labelled
from quantize.raster.scenes.opening import Opening, on_cluster
from quantize.raster.scenes.scene import Scene
from quantize.raster.scenes.zero_border import without_zeros
from quantize.running.parallel import using_jobs
from quantize.support.files import PathLike
from quantize.support.phrases import phrase


@overload
def classify(
    scene: SceneLike, k: int | Sequence[int] | None = None, **options: Any
) -> Classification: ...
@overload
def classify(scene: Any, k: int | Sequence[int] | None = None, **options: Any) -> Any: ...
def classify(
    scene: SceneLike,
    k: int | Sequence[int] | None = None,
    *,
    output: PathLike | None = None,
    client: Any = None,
    jobs: int | None = None,
    **options: Any,
) -> Any:
    """Cluster the pixels of a scene into classes 1..k, from dark to bright; 0 is nodata.

    `scene` is a file, a list of band files, a product's folder, or an array (bands, rows,
    columns). With `output`, the map is streamed to that GeoTIFF instead of being held. Several k
    are scored, and the suggested one is mapped. An xarray DataArray gives a DataArray. `client` is
    a Dask client or a scheduler's address. The other options are those of the command:

    - input: `bands`, `nodata`, `keep_zeros`, `mask`, `mask_values`, `invert_mask`
    - method: `scale`, `pca`, `smooth`, `fit` and those of `kmeans`; or a saved `model` instead
    - map: `majority`, `min_size`, `classes`, `window`

    >>> import numpy as np
    >>> classify(np.array([[1, 2, 50], [np.nan, 51, 52]]), 2).labels.tolist()
    [[1, 1, 2], [0, 2, 2]]
    """
    request, notes = Request.of(k, **options), list[str]()
    if output is not None:
        require_tiff(output)
    with using_jobs(jobs), on_cluster(client, scene), environment():
        opened = request.open(scene, notes, hold=True)
        opened.require_other_file(output)
        mapper, scores = request.mapper([opened], notes)
        result = mapper.map(opened.with_bands(mapper.model.names), output, notes)
    return as_labelled(result, scene) if is_labelled(scene) else replace(result, sweep=scores)


@dataclass(frozen=True, eq=False)
class Request:
    """The checked options of `classify`."""

    opening: Opening
    fitting: Method | SavedModel
    cleaning: Cleaning
    classes: PathLike | Mapping[int, str] | None
    window: int | None
    has_zero_border: bool = False  # known from another tile

    @classmethod
    def of(
        cls,
        k: int | Sequence[int] | None,
        model: PathLike | SavedModel | None = None,
        majority: int = 0,
        min_size: int = 0,
        classes: PathLike | Mapping[int, str] | None = None,
        window: int | None = None,
        **options: Any,
    ) -> "Request":
        opening = Opening(
            **{f.name: options.pop(f.name) for f in fields(Opening) if f.name in options}
        )
        if model is not None:
            refuse_fitting(k=k, **options)
        fitting = Method.of(k, **options) if model is None else SavedModel.load(model, "scene")
        window = checked_window(window)
        classes = (
            classes if classes is None or isinstance(classes, Mapping) else Path(classes).absolute()
        )
        return cls(opening, fitting, Cleaning(majority, min_size), classes, window)

    def open(self, source: SceneLike, notes: list[str], hold: bool = False) -> Scene:
        names = self.fitting.names if isinstance(self.fitting, SavedModel) else ()
        scene = self.opening.unmasked(source, notes, names, hold)
        if self.has_zero_border:
            scene = without_zeros(scene, notes)
        return self.opening.masked(scene)

    def mapper(self, scenes: Sequence[Scene], notes: list[str]) -> tuple[Mapper, Sweep | None]:
        model, scores = self.fitting, None
        if isinstance(model, Method):
            model, scores = train(
                scenes, model, notes, keep_constant=self.opening.bands is not None
            )
        notes.append(
            phrase(
                "Classified {bands}, {scaled}.",
                bands=describe_names(model.names),
                scaled=model.scaling.describe(),
            )
        )
        colors = model.colors
        legend = (
            Legend.plain(colors) if self.classes is None else Legend.merged(self.classes, colors)
        )
        return Mapper(model, legend, self.cleaning, self.window), scores
