"""`assess`: how well a map agrees with reference data."""

from contextlib import closing
from dataclasses import replace

from quantize.errors import require_choice
from quantize.raster.assessing.pairs import on_mapped_pixels, raster_pairs, vector_pairs
from quantize.raster.assessing.result import Assessment, matched
from quantize.raster.io.gdal import environment
from quantize.raster.maps.class_map import ClassMap
from quantize.raster.maps.geotiff import class_names_in
from quantize.raster.scenes.scene import Scene
from quantize.raster.scenes.sources import SceneLike
from quantize.raster.vectors.reading import is_vector_file, read_vectors
from quantize.running.parallel import using_jobs
from quantize.support.choices import MATCHINGS, Matching
from quantize.support.inputs import protect
from quantize.support.limits import DEFAULT_UNLABELLED


def assess(
    class_map: ClassMap | SceneLike,
    reference: ClassMap | SceneLike,
    *,
    matching: Matching | None = None,
    field: str | None = None,
    nodata: float = DEFAULT_UNLABELLED,
    jobs: int | None = None,
) -> Assessment:
    """Compare a map with a reference raster or array, or with GeoJSON polygons or points.

    Parameters
    ----------
    class_map : Classification, Change, path, ndarray or xarray.DataArray
        The map, in which 0 is nodata.
    reference : the same, or the path of a GeoJSON file
        The true classes. A raster on another grid is resampled to the map's.
    matching : {"majority", "one-to-one", "none"}, optional
        How each value of the map gets a class: the one that it meets most, one of its own, or
        that of its own name or number. The default is "none" for a map that shares a class name
        with the reference, and "majority" otherwise.
    field : str, optional
        The GeoJSON property that holds the class; by default, one with a likely name.
    nodata : float
        The value of a reference raster's unlabelled pixels.
    jobs : int, optional
        The number of threads; by default, one for each core.

    Returns
    -------
    Assessment
        The confusion matrix, with the accuracies [1]_ and kappa [2]_.

    References
    ----------
    .. [1] R. G. Congalton, "A review of assessing the accuracy of classifications of remotely
       sensed data", Remote Sensing of Environment 37 (1991).
    .. [2] J. Cohen, "A coefficient of agreement for nominal scales", Educational and
       Psychological Measurement 20 (1960).

    Examples
    --------
    >>> import numpy as np
    >>> assess(np.array([[1, 1, 2, 3]]), np.array([[7, 7, 9, 9]])).matches
    {1: '7', 2: '9', 3: '9'}
    """
    if matching is not None:
        require_choice("matching", matching, MATCHINGS)
    notes: list[str] = []
    with using_jobs(jobs), environment(), closing(_open_map(class_map, notes)) as scene:
        if is_vector_file(reference):
            vectors = read_vectors(reference)
            pairs, files = vector_pairs(scene, vectors, field, notes), vectors.files
        else:
            with closing(_open_map(reference, notes).on(scene.grid)) as truth:
                pairs, files = raster_pairs(scene, truth, nodata), truth.files
        names = _class_names(class_map, scene)
    protect(*scene.files, *files)
    result = matched(on_mapped_pixels(pairs, notes), names, matching)
    return replace(result, notes=tuple(notes), inputs=(*scene.files, *files))


def _open_map(source: ClassMap | SceneLike, notes: list[str]) -> Scene:
    return source.as_scene() if isinstance(source, ClassMap) else Scene.of_classes(source, notes)


def _class_names(class_map: ClassMap | SceneLike, scene: Scene) -> list[str]:
    """Empty if the classes have only numbers."""
    if isinstance(class_map, ClassMap):
        return list(class_map.legend.names) if class_map.legend.is_named else []
    return class_names_in(scene)
