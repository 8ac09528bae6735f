"""`assess`: how well a map agrees with reference data."""

from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np

from quantize.errors import require_choice
from quantize.raster.assessing.design import (
    Samples,
    by_map_value,
    by_own_strata,
    describe_strata,
    unstratified,
)
from quantize.raster.assessing.estimates import OFF_THE_MAP
from quantize.raster.assessing.matching import matched, shares_names
from quantize.raster.assessing.pairs import (
    feature_pairs,
    labelled_pairs,
    on_mapped_pixels,
    raster_pairs,
)
from quantize.raster.assessing.result import Assessment
from quantize.raster.assessing.strata import Strata, class_names, open_map
from quantize.raster.geometry.shapes import Shapes
from quantize.raster.io.gdal import environment
from quantize.raster.maps.class_map import ClassMap
from quantize.raster.maps.provenance import current_provenance, recorded
from quantize.raster.scenes.sources import SceneLike
from quantize.raster.vectors.fields import class_labels
from quantize.raster.vectors.reading import is_vector_file, read_vectors
from quantize.running.parallel import using_jobs
from quantize.support.choices import DESIGNS, MATCHINGS, Design, Matching
from quantize.support.inputs import protect
from quantize.support.limits import DEFAULT_UNLABELLED


@recorded
def assess(
    class_map: ClassMap | SceneLike,
    reference: ClassMap | SceneLike,
    *,
    matching: Matching | None = None,
    design: Design | None = None,
    field: str | None = None,
    nodata: float = DEFAULT_UNLABELLED,
    jobs: int | None = None,
) -> Assessment:
    """Compare a map with a reference raster or array, or with polygons or points.

    Parameters
    ----------
    class_map : Classification, Change, path, ndarray or xarray.DataArray
        The map, in which 0 is nodata.
    reference : the same, or the path of a GeoPackage, Shapefile, GeoJSON or table of points
        The true classes. A raster on another grid is resampled to the map's.
    matching : {"majority", "one-to-one", "none"}, optional
        How each value of the map gets a class: the one that it meets most, one of its own, or
        that of its own name or number. The default is "none" for a map that shares a class name
        with the reference, and "majority" otherwise.
    design : {"stratified", "simple"}, optional
        How the reference was drawn: at random within each class of the map, which is then weighted
        by its area [3]_, or at random from the whole map. By default points are stratified, and
        the pixels of polygons or a raster are only counted, without margins or areas.
    field : str, optional
        The field that holds the class; by default, one with a likely name.
    nodata : float
        The value of a reference raster's unlabelled pixels.
    jobs : int, optional
        The number of threads; by default, one for each core.

    Returns
    -------
    Assessment
        The confusion matrix, with the accuracies [1]_, kappa [2]_ and the corrected areas.

    References
    ----------
    .. [1] R. G. Congalton, "A review of assessing the accuracy of classifications of remotely
       sensed data", Remote Sensing of Environment 37 (1991).
    .. [2] J. Cohen, "A coefficient of agreement for nominal scales", Educational and
       Psychological Measurement 20 (1960).
    .. [3] P. Olofsson et al., "Good practices for estimating area and assessing accuracy of land
       change", Remote Sensing of Environment 148 (2014).

    Examples
    --------
    >>> import numpy as np
    >>> assess(np.array([[1, 1, 2, 3]]), np.array([[7, 7, 9, 9]])).matches
    {1: '7', 2: '9', 3: '9'}
    """
    if matching is not None:
        require_choice("matching", matching, MATCHINGS)
    if design is not None:
        require_choice("design", design, DESIGNS)
    notes: list[str] = []
    with using_jobs(jobs), environment(), closing(open_map(class_map, notes)) as scene:
        own_strata = None
        if is_vector_file(reference):
            vectors = read_vectors(reference)
            labels = class_labels(vectors, field, notes)
            found = feature_pairs(scene, Shapes.on(scene.grid, vectors, notes))
            pairs, files = labelled_pairs(found, labels, notes), vectors.files
            design = design or (None if vectors.polygons else "stratified")
            own_strata = partial(by_own_strata, vectors, labels, found)
        else:
            with closing(open_map(reference, notes).on(scene.grid)) as truth:
                pairs, files = raster_pairs(scene, truth, nodata), truth.files
        pairs = on_mapped_pixels(pairs, notes)
        strata = Strata.of(scene) if design else None
        names = class_names(class_map, scene)
    protect(*scene.files, *files)
    if strata and design == "stratified":
        samples = (own_strata and own_strata(strata)) or by_map_value(pairs, strata, notes)
        notes += describe_strata(samples)
    else:
        samples = unstratified(pairs, strata)
    result = _assessment(samples, strata, names, matching, design or "simple")
    provenance = current_provenance()
    return replace(result, notes=(*notes,), inputs=(*scene.files, *files), provenance=provenance)


def _assessment(
    samples: Samples,
    strata: Strata | None,
    names: list[str],
    matching: Matching | None,
    design: Design,
) -> Assessment:
    """Give each value of the map a class, and tally. `names` are those of the map's values."""
    on_map = [(value, kind) for _, value, kind in samples.counts if value]
    values = sorted({value for value, _ in on_map} | set(strata.pixels if strata else ()))
    kinds = sorted({kind for _, kind in on_map}, key=lambda kind: (isinstance(kind, str), kind))
    classes = [str(kind) for kind in kinds]
    by_value = samples.tally(values, kinds)
    areas = np.zeros((len(values) + 1, len(classes)))  # The last row takes what is off the map.
    np.add.at(areas, (by_value.mapped, by_value.reference), by_value.weights)

    def under(rule: Matching) -> Assessment:
        chosen = matched(areas[:-1], values, classes, names, rule)
        cells = by_value.cells.copy()
        cells[:, 1] = np.append(chosen, OFF_THE_MAP)[by_value.mapped]
        matches = {value: [*classes, None][at] for value, at in zip(values, chosen, strict=True)}
        sizes = None
        if strata:
            sizes = np.bincount(chosen, [strata.sizes[value] for value in values], len(classes))
        return Assessment((*classes,), rule, matches, design, replace(by_value, cells=cells), sizes)

    matching = matching or ("none" if shares_names(names, values, classes) else "majority")
    other = under("one-to-one") if matching == "majority" else None
    return replace(under(matching), one_to_one=other)
