"""The course experiments. Each is a module with `load` and `run`, under its name in `LABS`."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from numpy.typing import ArrayLike

from quantize._typing import Array
from quantize.errors import require_choice
from quantize.labs.choices import Choices
from quantize.labs.outcome import Outcome
from quantize.running.parallel import using_jobs
from quantize.support.choices import LABS, DecimalMark, LabName, LabStart, Language, MetricName
from quantize.support.files import PathLike
from quantize.table.io.sheet import ReadOptions
from quantize.table.selection import ColumnsLike

__all__ = ["load", "run"]


def run(
    name: LabName,
    data: PathLike | None = None,
    *,
    k: int | Sequence[int] | None = None,
    init: LabStart | ArrayLike | None = None,
    metric: MetricName | None = None,
    max_iter: int | None = None,
    tol: float | None = None,
    restarts: int | None = None,
    seed: int | None = None,
    dimensions: int | None = None,
    columns: ColumnsLike | None = None,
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
    name : {"image", "students", "beverages", "gaussians", "customers"}
        The experiment.
    data : path, optional
        A picture or a table. Without one, the sample scene or generated data.
    k : int or sequence of int, optional
        The number of clusters. The image lab compares up to four.
    init : {"first", "random", "k-means++"} or array_like, optional
        The start, by name or as centres.
    metric : {"euclidean", "manhattan", "cosine", "correlation", "mahalanobis"}, optional
        The distance, which is taken on unscaled values.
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
    columns, encoding, decimal, header, sheet, jobs
        As for `cluster_table`.
    lang : {"en", "zh"}
        The language of the report.

    Returns
    -------
    Outcome
        With `report`, `lines`, `figures` and `notes`.

    References
    ----------
    .. [1] S. Lloyd, "Least squares quantization in PCM", IEEE Transactions on Information
       Theory 28, 1982.

    Examples
    --------
    >>> outcome = run("students", init=[[154, 62], [167, 68]], max_iter=2)
    >>> len(outcome.figures["passes"]), sum(outcome.figures["sizes"])
    (2, 86)
    """
    choices = Choices.checked(
        name, data, k=k, init=init, metric=metric, max_iter=max_iter, tol=tol, restarts=restarts,
        seed=seed, dimensions=dimensions, columns=columns, lang=lang,
        reading=ReadOptions(encoding, decimal, header, sheet),
    )  # fmt: skip
    with using_jobs(jobs):
        return _lab(name).run(choices)


def load(
    name: LabName,
    data: PathLike | None = None,
    *,
    seed: int | None = None,
    dimensions: int | None = None,
    columns: ColumnsLike | None = None,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
    header: bool | None = None,
    sheet: str | int | None = None,
) -> Array:
    """The points that a lab clusters.

    Parameters
    ----------
    name, data, seed, dimensions, columns, encoding, decimal, header, sheet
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
        name, data, seed=seed, dimensions=dimensions, columns=columns, reading=reading
    )
    return _lab(name).load(choices).points


def _lab(name: LabName) -> Any:
    """Imported only when it is run, since the image lab loads the picture libraries."""
    return import_module(f"{__package__}.{require_choice('the lab', name, LABS)}")
