"""`cluster_table`: cluster the rows of a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from quantize.cluster.fit import check_options
from quantize.cluster.metrics.hamming import Mismatch
from quantize.cluster.models.saved import SavedModel, refuse_fitting
from quantize.cluster.models.scaling import Scaling
from quantize.cluster.selection.sweep import best_of
from quantize.errors import InputError, OptionError
from quantize.running.parallel import using_jobs
from quantize.support.choices import ANGLES
from quantize.support.files import PathLike
from quantize.support.phrases import phrase
from quantize.support.units import counted
from quantize.table.columns import Columns, ColumnsLike
from quantize.table.read import sheet_of
from quantize.table.result import TableClustering
from quantize.table.values import Values


def cluster_table(
    table: PathLike | Any,
    k: int | Sequence[int] | None = None,
    *,
    columns: ColumnsLike | None = None,
    categorical: ColumnsLike | None = None,
    scale: str | None = None,
    model: PathLike | SavedModel | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    sheet: str | int | None = None,
    jobs: int | None = None,
    **options: Any,
) -> TableClustering:
    """Cluster the rows of a CSV, TSV, text or xlsx file, or of a DataFrame.

    `columns` are names or positions from 1; by default the numeric ones, less obvious ids.
    `scale` is none, standard (the default), range, rank, normal or log. Several k are scored, and
    the suggested one is used. A saved `model` labels the rows instead. `options` go to `kmeans`.
    """
    if model is not None:
        refuse_fitting(k=k, categorical=categorical, scale=scale, **options)
    elif k is None:
        raise OptionError("give the number of clusters, k, or a saved model")
    metric = check_options(**options)
    saved = None if model is None else SavedModel.load(model, "table")
    reader = Columns(sheet_of(table, encoding, sheet, header, decimal), decimal)
    notes = list(reader.sheet.notes)
    clustering = scores = None
    with using_jobs(jobs):
        if saved:
            values = _values_for(saved, reader, columns)
            labels = saved.model.predict(values.points(saved.scaling))
        else:
            values = _chosen_values(reader, columns, categorical, metric, options, notes)
            scale = scale or ("none" if metric in ANGLES else "standard")
            scaling = Scaling.fitted(scale, values.numbers, values.numeric_names)
            options = _fitting_options(options, values, scaling, metric)
            ks = np.ravel(np.asarray(k)).tolist()
            clustering, scores = best_of(values.points(scaling), ks, **options)
            labels = clustering.labels
            saved = SavedModel("table", values.names, scaling, clustering.model)
    if clustering and clustering.stop_reason == "few_points":
        rows = counted(len(clustering.centers), "distinct row")
        notes.append(phrase("The table has only {rows}, so each is a cluster.", rows=rows))
    names = ", ".join(values.names)
    if values.numeric_names:
        notes.append(
            phrase("Clustered by {names}, {scaled}.", names=names, scaled=saved.scaling.describe())
        )
    else:
        notes.append(phrase("Clustered by {names}.", names=names))
    notes += values.describe_left_out()
    frame = table if hasattr(table, "to_csv") else None
    return TableClustering(values, labels, saved, clustering, scores, tuple(notes), frame)


def _chosen_values(
    reader: Columns,
    columns: ColumnsLike | None,
    categorical: ColumnsLike | None,
    metric: str,
    options: dict[str, Any],
    notes: list[str],
) -> Values:
    has_categories = metric == "hamming"
    is_mixed = options.get("algorithm") == "prototypes"
    if categorical is not None and not is_mixed:
        raise OptionError("the setting categorical belongs to the algorithm prototypes")
    named = [] if categorical is None else reader.find(categorical)
    places = reader.by_default(has_categories, notes) if columns is None else reader.find(columns)
    places += [at for at in named if at not in places]
    are_words = [
        has_categories and (not is_mixed or at in named or at not in reader.numeric)
        for at in places
    ]
    return Values.read(reader, places, are_words)


def _values_for(saved: SavedModel, reader: Columns, columns: ColumnsLike | None) -> Values:
    try:
        places = reader.find(list(saved.names) if columns is None else columns)
    except OptionError as error:
        raise InputError(f"the model needs {', '.join(saved.names)}, but {error}") from error
    if len(places) != len(saved.names):
        raise InputError(f"the model has {len(saved.names)} columns, but {len(places)} are chosen")
    metric = saved.model.metric
    levels = metric.categories if isinstance(metric, Mismatch) else [None] * len(places)
    return Values.read(reader, places, [each is not None for each in levels])


def _fitting_options(
    options: dict[str, Any], values: Values, scaling: Scaling, metric: str
) -> dict[str, Any]:
    if options.get("algorithm") == "prototypes":
        return {**options, "categorical": np.flatnonzero(values.are_words).tolist()}
    if isinstance(options.get("init", ""), str) or metric == "hamming":
        return options
    return {**options, "init": scaling.starting_centers(options["init"], ", ".join(values.names))}
