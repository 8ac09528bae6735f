"""`cluster_table`: cluster the rows of a table."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from quantize.cluster.fit import check_options
from quantize.cluster.metrics.base import Metric
from quantize.cluster.metrics.hamming import Mismatch
from quantize.cluster.metrics.registry import metric_kind
from quantize.cluster.models.saved import SavedModel, refuse_fitting
from quantize.cluster.models.scaling import Scaling
from quantize.cluster.options import KMeansOptions, require_known_options
from quantize.cluster.result import Clustering
from quantize.cluster.selection.sweep import best_of
from quantize.errors import InputError, OptionError
from quantize.running.parallel import using_jobs
from quantize.support.choices import SETTINGS, DecimalMark, ScaleName, StartName
from quantize.support.files import PathLike
from quantize.support.phrases import phrase
from quantize.support.units import counted
from quantize.table.agreement import known_classes
from quantize.table.io.columns import Columns
from quantize.table.io.formats import TableLike, read_table
from quantize.table.io.sheet import ReadOptions
from quantize.table.result import TableClustering
from quantize.table.selection import ColumnsLike, default_columns, find_columns, listed
from quantize.table.values import Values


def cluster_table(
    table: TableLike,
    k: int | Sequence[int] | None = None,
    *,
    columns: ColumnsLike | None = None,
    categorical: ColumnsLike | None = None,
    truth: str | int | None = None,
    scale: ScaleName | None = None,
    init: StartName | ArrayLike | None = None,
    model: PathLike | SavedModel | None = None,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
    header: bool | None = None,
    sheet: str | int | None = None,
    jobs: int | None = None,
    **options: Unpack[KMeansOptions],
) -> TableClustering:
    """Cluster the rows of a table.

    Parameters
    ----------
    table : path, DataFrame or array_like
        A CSV, TSV, text, Excel, ARFF, .mat or .npy file, whatever it is called.
    k : int or sequence of int, optional
        The number of clusters. Several are scored, and the suggested one is used.
    columns : str or sequence, optional
        Names, positions from 1, or ranges such as "2-5". By default the columns of numbers, less
        ids, known classes and dates.
    categorical : str or sequence, optional
        For the algorithm "prototypes": the columns whose numbers are codes.
    truth : str or int, optional
        The column of known classes, with which the clusters are compared. By default one with a
        name such as class, label or species.
    scale : {"standard", "range", "rank", "normal", "log", "none"}, optional
        By default "standard", or "none" with a metric that compares directions.
    init : {"auto", "k-means++", "random", "first"} or array_like, optional
        The start, as for `kmeans`. Centres are in the table's own units.
    model : path or SavedModel, optional
        Label the rows with this model instead of fitting one.
    encoding : str, optional
        Of a text file. Detected by default, as are the next two.
    decimal : {".", ","}, optional
        The decimal mark.
    header : bool, optional
        Whether a row names the columns.
    sheet : str or int, optional
        A workbook's sheet or a .mat file's variable, by name or from 1. By default the first sheet
        that holds a table, or the largest variable.
    jobs : int, optional
        Threads to use; by default one for each core.
    **options
        How to cluster, as for `kmeans`.

    Returns
    -------
    TableClustering

    References
    ----------
    .. [1] Z. Huang, "Extensions to the k-means algorithm for clustering large data sets with
       categorical values", Data Mining and Knowledge Discovery 2, 1998.

    Examples
    --------
    >>> import pandas as pd
    >>> people = pd.DataFrame({"id": [7, 8, 9], "height": [150, 154, 190], "weight": [40, 44, 90]})
    >>> result = cluster_table(people, 2)
    >>> result.columns, result.labels.tolist()
    (('height', 'weight'), [0, 0, 1])
    >>> result.centers.tolist()
    [[152.0, 42.0], [190.0, 90.0]]
    """
    require_known_options(cluster_table, options)
    reading = ReadOptions(encoding, decimal, header, sheet)
    if model is not None:
        refuse_fitting(k=k, categorical=categorical, scale=scale, init=init, **options)
        saved = SavedModel.load(model, "table")
        with using_jobs(jobs):
            return _apply_model(saved, read_table(table, reading), columns, truth)
    if k is None:
        raise OptionError("give the number of clusters, k, or a saved model")
    metric = metric_kind(check_options(**options))
    is_mixed = "categorical" in SETTINGS.get(options.get("algorithm", ""), ())
    if categorical is not None and not is_mixed:
        raise OptionError("the setting categorical belongs to the algorithm prototypes")

    source = read_table(table, reading)
    values, notes = _choose_values(source, columns, categorical, truth, metric, is_mixed)
    known = known_classes(values, truth)
    scale = scale or ("none" if metric.is_angle else "standard")
    scaling = Scaling.fitted(scale, values.numbers, values.numeric_names)
    fitting = options | _array_options(init, values, scaling, is_mixed)
    with using_jobs(jobs):
        ks = np.ravel(k).tolist()
        clustering, scores = best_of(values.points(scaling), ks, **fitting)
    saved = SavedModel("table", values.names, scaling, clustering.model)
    notes = [*source.sheet.notes, *notes, *_describe(values, scaling, clustering)]
    return TableClustering(
        values, clustering.labels, saved, clustering, scores, tuple(notes), known
    )


def _apply_model(
    saved: SavedModel, table: Columns, columns: ColumnsLike | None, truth: str | int | None
) -> TableClustering:
    try:
        places = find_columns(table, saved.names if columns is None else columns)
    except OptionError as error:
        raise InputError(f"the model needs {listed(saved.names)}, but {error}") from error
    if len(places) != len(saved.names):
        raise InputError(f"the model has {len(saved.names)} columns, but {len(places)} are chosen")
    metric = saved.model.metric
    levels = metric.categories if isinstance(metric, Mismatch) else [None] * len(places)
    values = Values.read(table, places, [each is not None for each in levels])
    labels = saved.model.predict(values.points(saved.scaling))
    notes = (*table.sheet.notes, *_describe(values, saved.scaling))
    return TableClustering(values, labels, saved, None, None, notes, known_classes(values, truth))


def _choose_values(
    table: Columns,
    columns: ColumnsLike | None,
    categorical: ColumnsLike | None,
    truth: str | int | None,
    metric: type[Metric],
    is_mixed: bool,
) -> tuple[Values, list[str]]:
    """What to cluster, with notes on the columns that are left out."""
    codes = [] if categorical is None else find_columns(table, categorical)
    if columns is None:
        places, notes = default_columns(table, metric.is_categorical, codes, truth)
    else:
        places, notes = find_columns(table, columns), []
    places = list(dict.fromkeys(places + codes))
    measured = set(table.numeric) - set(codes) if is_mixed else set()
    are_words = [metric.is_categorical and at not in measured for at in places]
    return Values.read(table, places, are_words), notes


def _array_options(
    init: StartName | ArrayLike | None,
    values: Values,
    scaling: Scaling,
    is_mixed: bool,
) -> dict[str, Any]:
    """The start and the columns of words, in terms of the scaled points."""
    options: dict[str, Any] = {}
    if is_mixed:
        options["categorical"] = np.flatnonzero(values.are_words).tolist()
    if init is not None:
        is_scaled = not (isinstance(init, str) or values.are_words.any())
        options["init"] = (
            scaling.starting_centers(init, listed(values.names)) if is_scaled else init
        )
    return options


def _describe(values: Values, scaling: Scaling, clustering: Clustering | None = None) -> list[str]:
    notes: list[str] = []
    if clustering and clustering.stop_reason == "few_points":
        rows = counted(len(clustering.centers), "distinct row")
        notes.append(phrase("The table has only {rows}, so each is a cluster.", rows=rows))
    names = listed(values.names)
    if values.numeric_names:
        notes.append(
            phrase("Clustered by {names}, {scaled}.", names=names, scaled=scaling.describe())
        )
    else:
        notes.append(phrase("Clustered by {names}.", names=names))
    return notes + values.describe_left_out()
