"""`classify`: from band files to a class map."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

from numpy.typing import ArrayLike

from quantize.cluster.models.saved import SavedModel
from quantize.cluster.options import KMeansOptions, require_known_options
from quantize.raster.classifying.classifier import Classifier
from quantize.raster.classifying.field_data import FieldDataLike, field_data_files
from quantize.raster.classifying.fitting import Fitted, fit_model
from quantize.raster.classifying.mapping import check_cleaning, map_scene
from quantize.raster.classifying.options import Fitting, model_or_fitting
from quantize.raster.classifying.result import Classification
from quantize.raster.io.files import absolute_paths
from quantize.raster.io.gdal import environment
from quantize.raster.maps.geotiff import check_tiff_output
from quantize.raster.maps.provenance import recorded
from quantize.raster.scenes.bands import BandsLike
from quantize.raster.scenes.halos import check_window
from quantize.raster.scenes.labelled import as_labelled, is_labelled
from quantize.raster.scenes.masks import MaskBits, MaskInversions, MasksLike, MaskValues, mask_rules
from quantize.raster.scenes.opening import on_cluster, open_scene
from quantize.raster.scenes.sources import SceneLike
from quantize.running.parallel import using_jobs
from quantize.support.choices import FittedPixels, Refinement, ScaleName, StartName
from quantize.support.files import PathLike
from quantize.support.inputs import guarding_inputs


@recorded
def classify(
    scene: SceneLike,
    k: int | Sequence[int] | None = None,
    *,
    bands: BandsLike | None = None,
    nodata: float | None = None,
    keep_zeros: bool = False,
    keep_clouds: bool = False,
    mask: MasksLike | None = None,
    mask_values: MaskValues | None = None,
    mask_bits: MaskBits | None = None,
    invert_mask: MaskInversions = False,
    scale: ScaleName | None = None,
    pca: int | None = None,
    smooth: float | None = None,
    fit: FittedPixels | None = None,
    init: StartName | ArrayLike | None = None,
    refine: Refinement | None = None,
    train: FieldDataLike | None = None,
    field: str | None = None,
    model: PathLike | SavedModel | None = None,
    majority: int = 0,
    min_size: int = 0,
    classes: PathLike | Mapping[int, str] | None = None,
    output: PathLike | None = None,
    window: int | None = None,
    client: Any = None,
    jobs: int | None = None,
    **options: Unpack[KMeansOptions],
) -> Classification:
    """Map a scene in classes 1..k from dark to bright, or in those of field data; 0 is nodata.

    Parameters
    ----------
    scene : path, list of paths, ndarray, xarray.DataArray or xarray.Dataset
        A file, a file for each band, a Landsat or Sentinel-2 product (its folder, archive or
        metadata file), or an array (bands, rows, columns).
    k : int or sequence of int, optional
        The number of classes for k-means [1]_. Of several, the best by their scores is mapped.
    bands : str or sequence, optional
        Names, numbers or ranges, such as "1-5,7", or common names and indices, such as "red,ndvi".
        By default, all that see the ground, less bad, empty or constant bands.
    nodata : float, optional
        A value that means no data, beside any that the file names.
    keep_zeros : bool
        Take an untagged border of zeros as data.
    keep_clouds : bool
        Classify what a product flags as cloud, cirrus or shadow, too.
    mask : path or ndarray, or a list of them, optional
        Use only the pixels where a raster is not 0, or inside the polygons of a GeoPackage,
        Shapefile or GeoJSON file. Of several masks, each must keep a pixel.
    mask_values : sequence of float, optional
        The values of a raster mask that count. For several masks, a list of such lists or None.
    mask_bits : sequence of int, optional
        Or its bits, from 0, of which one must be set.
    invert_mask : bool
        Leave those pixels out instead, as for clouds. For several masks, a list.
    scale : {"standard", "none", "range", "rank", "normal", "log"}, optional
        How each band is scaled: by default "standard", or "none" for the spectral angle.
    pca : int, optional
        Cluster so many principal components instead of the bands.
    smooth : float, optional
        The sigma, in pixels, of a bilateral filter [2]_ on the bands, which keeps edges.
    fit : {"sample", "all"}, optional
        Which pixels the centres are fitted to; by default a sample from all over the scene.
    init : str or array of shape (k, bands), optional
        A start that `kmeans` knows, or centres in the bands' own units, whose order is kept.
    refine : {"spatial", "likelihood", "none"}, optional
        Refine the clusters by maximum likelihood, by default with a prior from each pixel's
        neighbours. With an `init`, an `algorithm`, a `metric` or a k above 255, the default is
        "none", which is plain k-means.
    train : path or ndarray, optional
        Field data: polygons, points, or a raster in which 0 is unlabelled. Without `k`, the map has
        its classes. With `k`, it only names the clusters.
    field : str, optional
        The field of the polygons or points that holds the class; by default one with a likely name.
    model : path or SavedModel, optional
        Use a saved model. It takes the place of `k`, the options from `scale` on and `options`.
    majority : int
        Give each pixel the commonest class in a square of this odd side.
    min_size : int
        Merge regions of fewer pixels into their neighbours.
    classes : path or mapping, optional
        A CSV of cluster, name and colour, or names by cluster. Clusters of one name merge.
    output : path, optional
        Stream the map to this GeoTIFF instead of holding it. It cannot be an input.
    window : int, optional
        The side of the windows that are read. It never changes the map.
    client : distributed.Client or str, optional
        A Dask client or a scheduler's address, whose workers read the files.
    jobs : int, optional
        The number of threads; by default, one for each core.
    **options
        How to cluster, as for `kmeans`: `metric`, `algorithm`, `seed` and the others.

    Returns
    -------
    Classification
        The map, its class statistics and its model. A DataArray gives a DataArray instead, with
        the class table among its attributes.

    References
    ----------
    .. [1] S. Lloyd, "Least squares quantization in PCM", IEEE Transactions on Information Theory
       28 (1982).
    .. [2] C. Tomasi and R. Manduchi, "Bilateral filtering for gray and color images", ICCV (1998).

    Examples
    --------
    >>> import numpy as np
    >>> classify(np.array([[1, 2, 50], [np.nan, 51, 52]]), 2).labels.tolist()
    [[1, 1, 2], [0, 2, 2]]
    """
    require_known_options(classify, options)
    masks, notes = mask_rules(mask, mask_values, invert_mask, mask_bits), list[str]()
    check_cleaning(majority, min_size)
    check_window(window)
    named_files = [*absolute_paths(model, classes), *field_data_files(train)]
    plan = model_or_fitting(
        model,
        k,
        scale=scale,
        pca=pca,
        smooth=smooth,
        fit=fit,
        init=init,
        refine=refine,
        train=train,
        field=field,
        **options,
    )
    with using_jobs(jobs), guarding_inputs(*named_files), on_cluster(client, scene), environment():
        opened = open_scene(
            scene,
            notes,
            bands=bands,
            nodata=nodata,
            keep_zeros=keep_zeros,
            keep_clouds=keep_clouds,
            masks=masks,
            model=None if isinstance(plan, Fitting) else plan,
        )
        check_tiff_output(output)
        model, sweep, validation = (
            fit_model([opened], plan, notes, keep_bands=bands is not None)
            if isinstance(plan, Fitting)
            else Fitted(plan)
        )
        classifier = Classifier.of(model, classes, majority)
        notes.append(classifier.describe())
        opened = classifier.prepared(opened)
        result = map_scene(
            opened, classifier, notes, min_size=min_size, window=window, output=output
        )
    if is_labelled(scene):
        return as_labelled(result.labels, scene, classes=result.classes(), notes=list(result.notes))
    return replace(result, sweep=sweep, validation=validation, inputs=(*opened.files, *named_files))
