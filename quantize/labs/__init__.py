"""The course experiments. Each is a module with `load` and `run`, under its name in `LABS`."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from numpy.typing import ArrayLike

from quantize._typing import Array
from quantize.errors import require_choice
from quantize.labs.choices import Choices
from quantize.labs.experiment import Setup
from quantize.labs.outcome import Outcome
from quantize.running.parallel import using_jobs
from quantize.support.choices import (
    LABS,
    DecimalMark,
    LabName,
    LabStart,
    Language,
    MetricName,
    ScaleName,
    SourceLanguage,
)
from quantize.table.io.formats import TableLike
from quantize.table.io.sheet import ReadOptions
from quantize.table.selection import ColumnsLike

__all__ = ["load", "run"]


def run(
    name: LabName,
    data: TableLike | None = None,
    *,
    k: int | Sequence[int] | None = None,
    init: LabStart | ArrayLike | None = None,
    init_rows: str | Sequence[int | str] | None = None,
    scale: ScaleName | None = None,
    metric: MetricName | None = None,
    max_iter: int | None = None,
    tol: float | None = None,
    restarts: int | None = None,
    seed: int | None = None,
    dimensions: int | None = None,
    check: TableLike | None = None,
    source: SourceLanguage = "python",
    bands: str | Sequence[int | str] | None = None,
    columns: ColumnsLike | None = None,
    truth: str | int | None = None,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
    header: bool | None = None,
    sheet: str | int | None = None,
    lang: Language = "en",
    jobs: int | None = None,
) -> Outcome:
    """Run a course experiment. Each option that is left out follows the assignment.

    Parameters
    ----------
    name : {"image", "students", "beverages", "gaussians", "customers", "table"}
        The experiment.
    data : path, array_like, DataFrame or str, optional
        A picture, a scene, a table, or points typed as "A1(2, 10), A2(2, 5)".
        Without one, the sample scene or generated data.
    k : int or sequence of int, optional
        The number of clusters. The image lab compares up to four.
    init : {"first", "random", "k-means++"} or array_like, optional
        The start, by name or as centres in the data's own units.
    init_rows : str or sequence, optional
        The rows that are the start, by their numbers from 1 or by their names. It gives k too.
    scale : {"none", "standard", "range", "rank", "normal", "log"}, optional
        How each column is scaled first. The passes are then in scaled values.
    metric : {"euclidean", "manhattan", "cosine", "correlation", "mahalanobis"}, optional
        The distance.
    max_iter : int, optional
        Stop after this many passes. Like `tol`, it replaces the lab's own rule.
    tol : float, optional
        Stop once no centre moves further than this.
    restarts : int, optional
        How many starts to try, in a lab that tries several.
    seed : int, optional
        For random starts, and for the clouds of the gaussians lab.
    dimensions : {2, 3}, optional
        Of the gaussians lab.
    check : path, array_like or DataFrame, optional
        The student's own centres or labels. The verdict is under "check" in `figures`.
    source : {"python", "matlab", "c"}
        The language of the program that the report shows.
    bands : str or sequence, optional
        Of a scene in the image lab, as for `classify`. By default all.
    columns, truth, encoding, decimal, header, sheet, jobs
        As for `cluster_table`.
    lang : {"en", "zh"}
        The language of the report, the lines and the notes.

    Returns
    -------
    Outcome
        With `report`, `lines`, `figures`, `notes` and `plot`.

    References
    ----------
    .. [1] S. Lloyd, "Least squares quantization in PCM", IEEE Transactions on Information
       Theory 28, 1982.

    Examples
    --------
    >>> outcome = run("students", init=[[154, 62], [167, 68]], max_iter=2)
    >>> len(outcome.figures["passes"]), sum(outcome.figures["sizes"])
    (2, 86)
    >>> run("table", [[0, 0], [0, 2], [8, 8]], init_rows=[1, 2]).figures["passes"][-1]
    [[0.0, 1.0], [8.0, 8.0]]
    """
    choices = Choices.checked(
        name, data, k=k, init=init, metric=metric, max_iter=max_iter, tol=tol, restarts=restarts,
        seed=seed, dimensions=dimensions, columns=columns, lang=lang, init_rows=init_rows,
        scale=scale, check=check, source=source, bands=bands, truth=truth,
        reading=ReadOptions(encoding, decimal, header, sheet),
    )  # fmt: skip
    with using_jobs(jobs):
        return _lab(name).run(choices)


def load(
    name: LabName,
    data: TableLike | None = None,
    *,
    seed: int | None = None,
    dimensions: int | None = None,
    scale: ScaleName | None = None,
    bands: str | Sequence[int | str] | None = None,
    columns: ColumnsLike | None = None,
    truth: str | int | None = None,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
    header: bool | None = None,
    sheet: str | int | None = None,
) -> Array:
    """The points that a lab clusters.

    Parameters
    ----------
    name, data, seed, dimensions, scale, bands, columns, truth, encoding, decimal, header, sheet
        As for `run`.

    Returns
    -------
    ndarray of shape (points, columns)
        A row for each visible pixel, or for each complete row of the table.

    Examples
    --------
    >>> load("gaussians", dimensions=2).shape
    (150, 2)
    """
    reading = ReadOptions(encoding, decimal, header, sheet)
    choices = Choices.checked(
        name, data, seed=seed, dimensions=dimensions, scale=scale, bands=bands, columns=columns,
        truth=truth, reading=reading,
    )  # fmt: skip
    return Setup(choices, _lab(name).load(choices)).points


def _lab(name: LabName) -> Any:
    """Imported only when it is run."""
    return import_module(f"{__package__}.{require_choice('the lab', name, LABS)}")
